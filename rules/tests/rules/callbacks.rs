//! Code that no path calls: lambdas that go out of sight, and initializers at namespace scope.

use crate::check;

#[test]
fn a_lambda_keeps_what_it_captured() {
    check(
        r"
        __global__ void nothing() {}
        void run(Tensor t) {
            int threads = 2048;
            DISPATCH(t.type(), [&] { nothing<<<1, threads>>>(); }); // expect: launch-limit
            DISPATCH(t.type(), [&] { nothing<<<2, threads>>>(); }); // expect: launch-limit
        }",
    );
}

#[test]
fn a_variable_that_changes_later_is_unknown_in_the_lambda() {
    check(
        r"
        void run() {
            char* p;
            int bytes = 8;
            defer([&] { cudaMemset(p, 0, bytes); }); // probe: reached
            cudaMalloc(&p, 4);
            bytes = 4;
        }",
    );
}

#[test]
fn a_variable_that_the_lambda_changes_is_unknown_after_it() {
    check(
        r"
        void run() {
            int written = 1, read = 2;
            each([&] { written = read; cudaFree(0); });
            cudaFree(0); // probe: written = ?, read = 2
        }",
    );
}

#[test]
fn a_lambda_that_is_only_returned() {
    check(
        r"
        auto cleaner(void* p) {
            return [=] {
                cudaFree(p);
                cudaFree(p); // expect: double-free:warning
            };
        }",
    );
}

#[test]
fn a_check_after_the_call_covers_the_lambda_s_launch() {
    check(
        r"
        __global__ void nothing() {}
        void checked() { DISPATCH([&] { nothing<<<1, 1>>>(); }); if (cudaGetLastError()) exit(1); }
        void unchecked() { DISPATCH([&] { nothing<<<1, 1>>>(); }); } // expect: unchecked-launch",
    );
}

#[test]
fn initializers_at_namespace_scope() {
    check(
        r"
        struct Pool { char* block; Pool(int bytes) { cudaMalloc(&block, 4); cudaMemset(block, 0, bytes); } };
        static Pool pool(8); // expect: copy-out-of-bounds
        static const bool ready = [] {
            void* p;
            cudaMalloc(&p, 4);
            cudaFree(p);
            return cudaFree(p) == cudaSuccess; // expect: double-free
        }();",
    );
}

#[test]
fn an_initializer_may_change_other_globals_before_main() {
    check(
        r"
        int size = 4, untouched = 4;
        bool grow() { size = 8; return true; }
        static bool grown = grow();
        int main() { cudaMemset(0, 0, 0 * (size + untouched)); } // probe: size = ?, untouched = 4",
    );
}

#[test]
fn main_finds_what_initializers_have_made() {
    check(
        r"
        char* make(int bytes) { char* p; cudaMalloc(&p, bytes); return p; }
        int count = 4;
        char* block = make(count);
        int main() {
            count = 8;
            cudaMemset(block, 0, count); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn a_thread_may_wait_for_the_device() {
    check(
        r"
        __global__ void answer(int* p) { *p = 42; }
        int main() {
            int* p;
            cudaMallocHost(&p, 4);
            answer<<<1, 1>>>(p);
            std::thread waiter([] { cudaDeviceSynchronize(); });
            waiter.join();
            return *p;
        }",
    );
}

#[test]
fn a_block_that_an_unseen_macro_makes_a_lambda_of_does_not_run_on_the_spot() {
    check(
        r"
        void run() {
            char* p;
            cudaMalloc(&p, 4);
            ON_EXIT { cudaFree(p); };
            cudaMemset(p, 0, 4); // probe: reached
        }",
    );
}
