//! What the gate makes of a fault that rests on something unproved: an error, a warning, or silence.

use crate::check;

#[test]
fn a_fault_under_a_guess_is_a_warning() {
    check(
        r"
        bool wanted();
        int main() {
            char* p;
            cudaMalloc(&p, 4);
            if (wanted()) cudaMemset(p, 0, 8); // expect: copy-out-of-bounds:warning
            cudaMemset(p, 0, 9); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn a_test_that_ends_the_program_is_a_precondition() {
    check(
        r"
        bool ready();
        void require(bool holds) { if (!holds) exit(1); }
        int main() {
            char* p;
            cudaMalloc(&p, 4);
            require(ready());
            if (!ready()) return 1;
            cudaMemset(p, 0, 8); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn a_callee_that_may_decline_is_an_assumption() {
    check(
        r"
        bool fits(int);
        void clear(char* p, int n) {
            if (!fits(n)) return;
            cudaMemset(p, 0, n);
        }
        int main() {
            char* p;
            cudaMalloc(&p, 4);
            clear(p, 8); // expect: copy-out-of-bounds:warning
        }",
    );
}

#[test]
fn a_function_s_own_fault_owes_nothing_to_its_caller_s_guess() {
    check(
        r"
        bool wanted();
        void work() { char* p; cudaMalloc(&p, 4); cudaMemset(p, 0, 8); } // expect: copy-out-of-bounds
        void run() { if (wanted()) work(); }",
    );
}

#[test]
fn a_rival_s_fault_on_a_path_that_no_input_takes_proves_nothing() {
    check(
        r"
        int main(int argc, char** argv) {
            int input = atoi(argv[1]);
            if (input < 0 || input > 3) return 0;
            float *cells, *stale;
            cudaMalloc(&cells, 32);
            if (is_done()) cudaFree(cells);
            cudaMalloc(&stale, 32);
            cudaFree(stale);
            std::optional<float*> chosen;
            for (int pass = 0; pass < 5; pass++) if (pass == input % 2) chosen = cells;
            cudaMemset(chosen ? *chosen : stale, 0, 32); // expect: use-after-free:warning
        }",
    );
}

#[test]
fn a_fault_that_all_rivals_share_is_proved() {
    check(
        r"
        bool managed();
        int main() {
            char *p, *q;
            cudaMalloc(&q, 4);
            if (managed()) cudaMallocManaged(&p, 4); else cudaMalloc(&p, 4);
            p[0] = 1;
            cudaMemset(q, 0, 8); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn a_guess_inside_one_expression_has_a_rival() {
    check(
        r"
        bool uploaded();
        __global__ void fill(int* out) { out[threadIdx.x] = 3; }
        int main() {
            static int spare[32];
            int* cells;
            cudaMalloc(&cells, sizeof spare);
            fill<<<1, 32>>>(uploaded() ? cells : spare);
            cudaMemset(uploaded() ? cells : spare, 0, 4);
        }",
    );
}

#[test]
fn an_input_that_unseen_code_has_passed_is_not_free() {
    check(
        r"
        bool is_allowed(int);
        int main(int argc, char** argv) {
            int n = 100;
            if (argc > 1) n = atoi(argv[1]);
            if (!is_allowed(n)) return 0;
            char* p;
            cudaMalloc(&p, 64);
            cudaMemset(p, 0, n);
        }",
    );
}

#[test]
fn a_path_that_no_input_takes_has_no_faults() {
    check(
        r"
        int main(int, char** argv) {
            int n = atoi(argv[1]);
            if (n < 0 || n > 9) return 0;
            char* p;
            cudaMalloc(&p, 4);
            if (n * n == 8) cudaMemset(p, 0, 8);
            if (n * n == 9) cudaMemset(p, 0, 9); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn an_entry_at_an_unknown_index_is_not_the_last_one_stored() {
    check(
        r"
        int slot(char);
        int main() {
            void* wires[2];
            const int large = slot('l'), small = slot('s');
            cudaMalloc(&wires[large], 64);
            cudaMallocHost(&wires[small], 4);
            void* chosen = wires[large]; // probe: chosen = ?
        }",
    );
}

#[test]
fn an_allocation_that_a_guess_makes_is_assumed() {
    check(
        r"
        bool wanted();
        int main() {
            void* p = nullptr;
            if (wanted()) cudaMalloc(&p, 4);
            cudaFreeHost(p); // expect: mismatched-free:warning
        }",
    );
}

#[test]
fn a_size_that_the_project_keeps_is_not_free() {
    check(
        r"
        __global__ void ones(float* out, int n) { if (threadIdx.x < n) out[threadIdx.x] = 1; }
        int width;
        struct Mixer {
            void set(int wanted);
            void reset(float* out) { ones<<<1, channels>>>(out, channels); }
            int channels;
        };
        void by_global(float* out) { ones<<<1, width>>>(out, width); }
        void by_caller(float* out, int n) { ones<<<1, n>>>(out, n); } // expect: launch-limit:warning",
    );
}

#[test]
fn a_function_that_has_exited_may_return_the_next_time() {
    check(
        r"
        void say(int level, const char* format, ...) { if (level >= 3) exit(2); }
        int main(int argc, char**) {
            if (argc == 2) say(3, 0);
            if (argc == 3) say(3, 0);
            if (argc == 4) say(3, 0);
            say(0, 0);
            cudaFree(0); // probe: reached
        }",
    );
}

#[test]
fn a_logger_that_always_returns_changes_only_its_own_globals() {
    check(
        r"
        int lines = 0, size = 4;
        void say(int level, const char* format, ...) { if (level > 1) lines++; }
        int main() {
            say(2, 0);
            cudaMemset(0, 0, 0 * (lines + size)); // probe: lines = ?, size = 4
        }",
    );
}

#[test]
fn a_release_in_a_branch_that_falls_through() {
    check(
        r"
        void fatal();
        void careless(bool failed) {
            void* p;
            cudaMalloc(&p, 4);
            if (failed) cudaFree(p);
            cudaFree(p); // expect: double-free:warning
        }
        void careful(bool failed) {
            void* p;
            cudaMalloc(&p, 4);
            if (failed) { cudaFree(p); fatal(); }
            cudaFree(p);
        }",
    );
}

#[test]
fn an_undeclared_call_with_a_condition_may_not_return() {
    check(
        r"
        __global__ void nothing() {}
        void launch(int threads) { REQUIRE(threads <= 1024); nothing<<<1, threads>>>(); }
        void clear(char* p) { RETURN_IF(p == nullptr); cudaMemset(p, 0, 4); }
        void large() { launch(2048); }
        void none() { clear(nullptr); }
        void run(int argc, char** argv) { cudaFree(0); }",
    );
}

#[test]
fn each_of_three_kinds_has_its_own_case() {
    check(
        r"
        int kind_of(void*);
        void run() {
            void* p;
            cudaMalloc(&p, 4);
            switch (kind()) {
                case 0: free(p); break;
                case 1: cudaFree(p); break;
                case 2: cudaFreeHost(p); break;
            }
            return;
        }",
    );
}

#[test]
fn unseen_code_may_use_an_address_that_it_was_given_earlier() {
    check(
        r"
        void keep(int*), later();
        int main() {
            int n = 0, other = 1;
            keep(&n);
            n = 1;
            later(); // probe: n = ?, other = 1
            char* p;
            cudaMalloc(&p, 4);
            undeclared(other);
            cudaMemset(p, 0, 8 * other); // expect: copy-out-of-bounds:warning
        }",
    );
}

#[test]
fn a_size_that_sweeps_a_buffer_counts_bytes() {
    check(
        r"
        int main() {
            float* p;
            cudaMalloc(&p, 1 << 20);
            for (size_t n = 1024; n <= 1 << 20; n *= 2) cudaMemset(p, 0, n);
        }",
    );
}

#[test]
fn a_condition_that_may_hold_lets_an_undeclared_call_return() {
    check(
        r"
        __global__ void nothing() {}
        void launch(Tensor t) {
            REQUIRE(t.size(0) == 8 && t.size(1) == 3);
            nothing<<<1, 2048>>>(); // expect: launch-limit
        }",
    );
}

#[test]
fn a_pointer_that_the_first_pass_releases_and_clears() {
    check(
        r"
        void run(Clock& clock, const float* device) {
            float* host = (float*)malloc(64);
            while (clock.is_running()) {
                cudaMemcpy(host, device, 64, cudaMemcpyDeviceToHost); // expect: unallocated-pointer:warning
                free(host);
                host = nullptr;
                if (clock.is_capped()) break;
            }
        }",
    );
}

#[test]
fn an_undeclared_call_may_change_a_variable_that_is_defined_out_of_sight() {
    check(
        r"
        extern int calls;
        int main() {
            int before = calls;
            next();
            int made = calls - before;
            cudaFree(0); // probe: made = ?
        }",
    );
}

#[test]
fn a_merge_that_holds_only_for_some_inputs_keeps_its_assumption() {
    check(
        r"
        int level();
        void maybe_free(char*& p) {
            if (level() > 2) return;
            cudaFree(p);
        }
        int main(int argc, char** argv) {
            int n = argc > 1 ? atoi(argv[1]) : 0;
            if (n < 0 || n > 3) return 0;
            char* p;
            cudaMalloc(&p, 64);
            maybe_free(p);
            if (n < 2) cudaFree(p);
            if (n >= 2) cudaFree(p);
        }",
    );
}

#[test]
fn a_function_that_only_dead_code_calls() {
    check(
        r"
        void twice(void* p) { cudaFree(p); cudaFree(p); } // expect: double-free:warning
        void through(void* p) { twice(p); }
        void never_named(void* p) { cudaFree(p); cudaFree(p); } // expect: double-free
        int main() {
            bool is_on = false;
            if (is_on) through(nullptr);
        }",
    );
}

#[test]
fn a_program_must_be_sure_to_call_a_function_for_its_fault_to_be_an_error() {
    check(
        r"
        bool undecided();
        void perhaps(void* p) { cudaFree(p); cudaFree(p); } // expect: double-free:warning
        void surely(void* p) { cudaFree(p); cudaFree(p); } // expect: double-free
        int main() {
            void *a, *b;
            cudaMalloc(&a, 4);
            cudaMalloc(&b, 4);
            if (undecided()) perhaps(a);
            surely(b);
        }",
    );
}

#[test]
fn a_size_is_only_what_some_input_makes_it() {
    check(
        r"
        int main(int argc, char** argv) {
            int n = atoi(argv[1]);
            if (n < 0) n = 0;
            if (n > 3) n = 3;
            char* p;
            cudaMalloc(&p, 16);
            cudaMemset(p, 0, 17 + (-5 - 4 * n) % 4);
            cudaMemset(p, 0, 17 + (-5 - 4 * std::clamp(atoi(argv[2]), 0, 3)) % 4);
            unsigned wrapped = -1;
            wrapped += 3 * n + 4;
            cudaMemset(p, 0, (int)wrapped);
        }",
    );
}

#[test]
fn a_rival_whose_fault_is_assumed_proves_nothing() {
    check(
        r"
        static float* current;
        int main() {
            float *device, host[4], spare[4];
            cudaMalloc(&device, 16);
            current = spare;
            assign(current, device);
            auto direction = is_upload() ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
            cudaMemcpy(current, host, 16, direction); // expect: copy-direction-mismatch:warning
        }",
    );
}
