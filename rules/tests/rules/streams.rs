//! The order of work among streams, events and the host.

use crate::check;

#[test]
fn the_host_reads_managed_memory_that_a_kernel_writes() {
    check(
        r"
        __global__ void fill(float* x, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) x[i] = 1; }
        float first(int n) {
            float* x; cudaMallocManaged(&x, n * sizeof(float));
            fill<<<(n + 255) / 256, 256>>>(x, n);
            return x[0]; // expect: host-access-before-sync
        }",
    );
}

#[test]
fn a_blocking_copy_or_unseen_code_waits() {
    check(
        r"
        void wait_for(cudaStream_t s);
        int run(int* device) {
            int *pinned, word; cudaMallocHost(&pinned, 4);
            cudaStream_t s; cudaStreamCreate(&s);
            cudaMemcpyAsync(pinned, device, 4, cudaMemcpyDeviceToHost, s);
            cudaMemcpy(&word, device, 4, cudaMemcpyDeviceToHost);
            word += *pinned;
            cudaMemcpyAsync(pinned, device, 4, cudaMemcpyDeviceToHost, s);
            wait_for(s);
            return word + *pinned;
        }",
    );
}

#[test]
fn a_flag_may_be_polled_from_either_side() {
    check(
        r"
        __global__ void hold(volatile int* flag) { while (!*flag) {} }
        __global__ void raise(int* flag) { *flag = 2; }
        int main() {
            int* flag; cudaMallocHost(&flag, 4); *flag = 0;
            hold<<<1, 1>>>(flag); *flag = 1;
            cudaDeviceSynchronize();
            raise<<<1, 1>>>(flag); while (*flag != 2) {}
        }",
    );
}

#[test]
fn chunks_on_their_own_streams_do_not_race() {
    check(
        r"
        __global__ void twice(float* x, int n, int from) {
            int i = from + blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) x[i] *= 2;
        }
        void run(float* host, int chunk) {
            float* x; cudaMalloc(&x, 2 * chunk * sizeof(float));
            cudaStream_t s[2]; for (auto& one : s) cudaStreamCreate(&one);
            for (int i = 0; i < 2; i++) {
                cudaMemcpyAsync(x + i * chunk, host + i * chunk, chunk * sizeof(float), cudaMemcpyHostToDevice, s[i]);
                twice<<<chunk / 64, 64, 0, s[i]>>>(x, 2 * chunk, i * chunk);
            }
        }",
    );
}

#[test]
fn only_the_legacy_stream_orders_blocking_streams_and_atomics_need_no_order() {
    check(
        r"
        __global__ void set(int* x) { *x = 1; }
        __global__ void count(int* x) { atomicAdd(x, 1); }
        int main() {
            int* x; cudaMalloc(&x, 4);
            cudaStream_t a, b, apart; cudaStreamCreate(&a); cudaStreamCreate(&b);
            cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
            set<<<1, 1>>>(x);
            count<<<1, 1, 0, a>>>(x); count<<<1, 1, 0, b>>>(x);
            set<<<1, 1>>>(x);
            set<<<1, 1, 0, apart>>>(x); // expect: stream-race
        }",
    );
}

#[test]
fn a_timer_must_wait_for_its_second_event() {
    check(
        r"
        __global__ void stage() {}
        struct Timer {
            cudaEvent_t a, b; float ms;
            Timer() { cudaEventCreate(&a); cudaEventCreate(&b); cudaEventRecord(a); }
            void waited() { cudaEventRecord(b); cudaEventSynchronize(b); cudaEventElapsedTime(&ms, a, b); }
            void hasty() { cudaEventRecord(b); cudaEventSynchronize(a); cudaEventElapsedTime(&ms, a, b); } // expect: event-timing
        };
        int main() { Timer timer; stage<<<1, 1>>>(); timer.waited(); stage<<<1, 1>>>(); timer.hasty(); }",
    );
}
