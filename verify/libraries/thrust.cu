// Thrust's vectors, allocators, policies and algorithms.
#include <thrust/copy.h>
#include <thrust/device_free.h>
#include <thrust/device_malloc.h>
#include <thrust/device_malloc_allocator.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/host_vector.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/universal_vector.h>

void kinds() {
    thrust::device_vector<int> plain(4);
    thrust::universal_vector<int> managed(2);
    thrust::host_vector<int> host(3);
    thrust::device_vector<int, thrust::device_malloc_allocator<int>> other(5);
    int *a = plain.data().get(), *b = thrust::raw_pointer_cast(managed.data()), *c = host.data(); // probe: a = device[16], b = managed[8], c = pageable[12]
    int *d = thrust::raw_pointer_cast(&other[1]); // probe: d = device[20]+4
    auto block = thrust::device_malloc<short>(3);
    short *e = block.get(); // probe: e = device[6]
    thrust::device_free(block); // probe: e = freed
}

void growth() {
    thrust::device_vector<int> resized, pushed(4), reserved(4), shrunk(8), assigned(2);
    resized.resize(4);
    int *a = resized.data().get(), *b = pushed.data().get(), *c = reserved.data().get(), *d = shrunk.data().get(); // probe: a = device[16]
    int *e = assigned.data().get();
    resized.resize(5); // probe: a = freed
    pushed.push_back(1); // probe: b = freed
    reserved.reserve(5); // probe: c = freed
    shrunk.resize(2);
    shrunk.resize(8); // probe: d = device[32]
    assigned = std::move(shrunk); // probe: d = device[32], e = freed
    int *f = thrust::device_vector<int>(4).data().get(); // probe: f = freed
}

void algorithms() {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    thrust::device_vector<int> in(4), out(8);
    thrust::host_vector<int> host(4), sums(4);
    int *from = in.data().get(), *to = out.data().get(), *h = host.data();
    thrust::sequence(thrust::cuda::par.on(stream), from, from + 4);
    auto first = thrust::make_counting_iterator(1);
    int *b = thrust::inclusive_scan(thrust::device, from, from + 4, to + 1); // probe: b = device[32]+20
    int *c = thrust::copy_n(thrust::device, first, 3, to), *d = thrust::fill_n(thrust::device, to, 7, 0); // probe: c = device[32]+12, d = device[32]+28
    int *e = thrust::gather(thrust::device, from, from + 2, to, to + 4); // probe: e = device[32]+24
    int *f = thrust::transform(thrust::cuda::par_nosync.on(stream), first, first + 6, to, [] __device__(int x) { return x; }); // probe: f = device[32]+24
    cudaStreamSynchronize(stream);
    long n = thrust::copy(in.begin(), in.end(), out.begin()) - out.begin(); // probe: n = 4
    thrust::fill(h, h + 4, 3);
    thrust::copy(thrust::host, h, h + 4, sums.data());
    int g = sums[3]; // probe: g = 3
    cudaStreamDestroy(stream);
}

int main() {
    kinds();
    growth();
    algorithms();
}
