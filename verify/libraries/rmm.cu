// rmm's streams, resources and containers.
#include <rmm/cuda_stream.hpp>
#include <rmm/cuda_stream_pool.hpp>
#include <rmm/device_scalar.hpp>
#include <rmm/device_uvector.hpp>
#include <rmm/device_vector.hpp>
#include <rmm/exec_policy.hpp>
#include <rmm/mr/cuda_async_memory_resource.hpp>
#include <rmm/mr/managed_memory_resource.hpp>
#include <rmm/mr/pinned_host_memory_resource.hpp>
#include <rmm/mr/pool_memory_resource.hpp>
#include <thrust/fill.h>

void streams() {
    rmm::cuda_stream_pool pool(3);
    long a = (long)rmm::cuda_stream_default.value(), b = (long)rmm::cuda_stream_legacy.value(); // probe: a = 0, b = 1
    long c = (long)rmm::cuda_stream_per_thread.value(), n = pool.get_pool_size(); // probe: c = 2, n = 3
    rmm::cuda_stream owner;
    rmm::device_uvector<int> numbers(4, owner);
    int *end = thrust::fill_n(rmm::exec_policy_nosync(owner), numbers.data(), 3, 1); // probe: end = device[16]+12
    owner.synchronize();
    long is_same = numbers.stream().value() == owner.value(); // probe: is_same = 1
}

void resources() {
    auto stream = rmm::cuda_stream_default;
    rmm::mr::cuda_memory_resource plain;
    rmm::mr::managed_memory_resource managed;
    rmm::mr::pinned_host_memory_resource pinned;
    rmm::mr::cuda_async_memory_resource ordered(1 << 20);
    rmm::mr::pool_memory_resource pool{managed, 1 << 20};
    rmm::device_async_resource_ref named = pinned;
    rmm::device_uvector<int> a(4, stream, plain), b(4, stream, managed), c(4, stream, named), d(4, stream, pool);
    void *p = a.data(), *q = b.data(), *r = c.data(), *s = d.data(); // probe: p = device[16], q = managed[16], r = pinned, s = managed
    rmm::device_buffer e(8, stream, ordered);
    rmm::device_scalar<int> f(stream, managed);
    void *t = e.data(), *u = f.data(), *v = plain.allocate(stream, 64); // probe: t = pool, u = managed[4], v = device[64]
    plain.deallocate(stream, v, 64); // probe: v = freed
    b.resize(8, stream);
    void *w = b.data(); // probe: q = freed, w = managed[32]
    rmm::mr::set_current_device_resource(managed);
    rmm::device_buffer g(24, stream);
    rmm::mr::reset_current_device_resource();
    rmm::device_buffer h(24, stream);
    void *x = g.data(), *y = h.data(); // probe: x = managed[24], y = device[24]
}

void containers() {
    auto stream = rmm::cuda_stream_default;
    int host[4] = {};
    rmm::device_uvector<int> grown(0, stream), reserved(4, stream), shrunk(8, stream);
    rmm::device_buffer copied(host, 12, stream);
    rmm::device_vector<short> vector(5);
    grown.resize(4, stream);
    void *a = grown.data(), *b = reserved.data(), *c = shrunk.data(), *d = copied.data(), *e = vector.data().get(); // probe: a = device[16], d = device[12], e = device[10]
    grown.resize(5, stream); // probe: a = freed
    reserved.reserve(5, stream); // probe: b = freed
    shrunk.resize(2, stream);
    shrunk.resize(8, stream); // probe: c = device[32]
    rmm::device_buffer released = shrunk.release();
    long n = released.size(), left = shrunk.size(); // probe: c = device[32], n = 32, left = 0
    copied = std::move(released); // probe: c = device[32], d = freed
}

int main() {
    streams();
    resources();
    containers();
}
