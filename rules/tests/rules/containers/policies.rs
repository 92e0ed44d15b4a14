//! Thrust's algorithms, and where they run.

use crate::harness::check;

#[test]
fn raw_pointers_run_on_the_host_unless_a_policy_says_otherwise() {
    check(
        r"
        int main(int argc, char **argv) {
            float *a, *b, *c, host[8];
            cudaStream_t stream;
            cudaStreamCreate(&stream);
            cudaMalloc(&a, 32); cudaMalloc(&b, 32); cudaMalloc(&c, 32);
            thrust::sort(thrust::device, a, a + 8);
            thrust::fill(thrust::cuda::par.on(stream), a, a + 8, 1.f);
            thrust::reduce(thrust::system::cuda::par(Arena()).on(stream), a, a + 8);
            thrust::reduce(thrust::device_pointer_cast(a), thrust::device_pointer_cast(a + 8));
            thrust::sort(unseen_policy(), a, a + 8);
            thrust::copy(a, a + 8, thrust::device_pointer_cast(b));
            thrust::copy(unseen_begin(), unseen_end(), a);
            thrust::sort(thrust::seq, host, host + 8);
            thrust::count(a, a + 8, 1.f); // expect: host-access-to-device-memory
            thrust::sequence(thrust::host, b, b + 8); // expect: host-access-to-device-memory
            thrust::copy_n(thrust::make_counting_iterator(0), 8, c); // expect: host-access-to-device-memory
            thrust::sort(thrust::device, host, host + 8); // expect: wrong-pointer-kind
        }",
    );
}

#[test]
fn the_device_may_be_the_hosts_threads() {
    check(
        r"
        #define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_OMP
        int main(int argc, char **argv) {
            float host[8];
            cudaFree(0);
            thrust::sort(thrust::device, host, host + 8);
        }",
    );
}

#[test]
fn ranges_on_the_device_must_fit_and_be_live() {
    check(
        r"
        int main(int argc, char **argv) {
            thrust::device_vector<int> in(16), few(8), some(8);
            int *d, *gone;
            cudaMalloc(&d, 32); cudaMalloc(&gone, 32); cudaFree(gone);
            thrust::copy_if(in.begin(), in.end(), some.begin(), Positive());
            thrust::copy(in.begin() + 8, in.end(), few.begin());
            thrust::fill(thrust::device, gone, gone, 0);
            thrust::inclusive_scan(in.begin(), in.end(), few.begin()); // expect: copy-out-of-bounds
            auto first = thrust::make_counting_iterator(0);
            thrust::transform(thrust::device, first, first + 9, d, [] __device__(int at) { return at; }); // expect: copy-out-of-bounds
            thrust::fill_n(thrust::device, gone, 8, 0); // expect: use-after-free
        }",
    );
}

#[test]
fn iterators_move_and_are_returned() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            thrust::device_vector<int> in(4), out(8);
            auto end = thrust::copy(in.begin(), in.end(), out.begin());
            long n = end - out.begin(), m = thrust::unique(out.begin(), out.end()) - out.begin() < 9; // probe: n = 4, m = 0..1
            ++end; end += 2; end--;
            int *p = end.get(), *q = (out.end() - 1).get(); // probe: p = device[32]+24, q = device[32]+28
            auto block = thrust::device_malloc<short>(3);
            short *r = block.get(); // probe: r = device[6]
            thrust::device_free(block); // probe: r = freed
        }",
    );
}

#[test]
fn only_nosync_leaves_its_work_unfinished() {
    check(
        r"
        int main(int argc, char **argv) {
            int *a, *b;
            cudaStream_t stream;
            cudaStreamCreate(&stream);
            cudaMallocHost(&a, 32); cudaMallocHost(&b, 32);
            cudaMemsetAsync(a, 0, 32, stream);
            thrust::sort(thrust::cuda::par.on(stream), a, a + 8);
            int sorted = a[0];
            thrust::fill(thrust::cuda::par.on(stream), a, a + 8, 1);
            int filled = a[0];
            thrust::fill(thrust::cuda::par_nosync.on(stream), b, b + 8, 1);
            int early = b[0]; // expect: host-access-before-sync
        }",
    );
}
