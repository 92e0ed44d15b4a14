//! Long loops: what is known in their later passes, and after them.

use crate::check;

#[test]
fn a_counter_that_goes_from_zero_to_one_is_no_flag() {
    check(
        r"
        void bump(int* count) { *count += 1; }
        int main() {
            int plain = 0, with_cuda = 0;
            for (int i = 0; i < 100; i++) bump(&plain);
            for (int i = 0; i < 100; i++) { bump(&with_cuda); cudaDeviceSynchronize(); }
            return 0; // probe: reached
        }
        void after() {
            int count = 0;
            for (int i = 0; i < 100; i++) { bump(&count); cudaDeviceSynchronize(); } // probe: count = ?
        }",
    );
}

#[test]
fn a_flag_that_no_later_pass_changes_is_kept() {
    check(
        r"
        int main() {
            bool first = true;
            char* p;
            for (int i = 0; i < 100; i++) {
                if (first) cudaMalloc(&p, 4);
                first = false;
            }
            cudaFree(0); // probe: first = 0, p = device[4]
        }",
    );
}

#[test]
fn a_value_that_takes_several_passes_to_change_is_not_kept() {
    check(
        r"
        struct Line { int a = 0, b = 0, c = 0; void shift() { c = b; b = a; a = 1; } };
        int main() {
            Line line;
            for (int i = 0; i < 100; i++) { line.shift(); cudaDeviceSynchronize(); }
            char* p;
            cudaMalloc(&p, 4 + 4 * line.c);
            cudaMemset(p, 0, 8);
        }",
    );
}

#[test]
fn buffers_of_two_sizes_that_a_loop_exchanges_are_unknown() {
    check(
        r"
        int main() {
            char *a, *b;
            cudaMalloc(&a, 4);
            cudaMalloc(&b, 8);
            for (int i = 0; i < 101; i++) { cudaMemset(a, 0, 4); char* t = a; a = b; b = t; }
            cudaMemset(a, 0, 8); // probe: a = ?
        }",
    );
}

#[test]
fn a_loop_that_exits_never_has_its_last_pass() {
    check(
        r"
        int main() {
            char* p;
            cudaMalloc(&p, 50);
            for (int i = 1; i < 100; i++) {
                cudaMemset(p, 0, i); // probe: reached
                if (i == 50) exit(0);
            }
            cudaFree(p);
        }",
    );
}

#[test]
fn passes_of_unknown_number_are_assumed() {
    check(
        r"
        int rounds();
        int main() {
            char* p;
            cudaMalloc(&p, 4);
            for (int i = 0, n = rounds(); i < n; i++)
                cudaMemset(p, 0, 8); // expect: copy-out-of-bounds:warning
            cudaMemset(p, 0, 9); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn each_size_of_a_table_is_tried() {
    check(
        r"
        int main() {
            char* p;
            cudaMalloc(&p, 1000);
            const int sizes[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 2000, 512};
            for (int n : sizes)
                cudaMemset(p, 0, n); // expect: copy-out-of-bounds
            for (int i = 0; i < 10; i++)
                cudaMemset(p, 0, sizes[i] + 1); // expect: copy-out-of-bounds
            for (int i = 0; i < 9; i++)
                cudaMemset(p, 0, sizes[i]);
        }",
    );
}

#[test]
fn a_size_that_doubles_is_tried_at_its_largest() {
    check(
        r"
        int main() {
            char* p;
            cudaMalloc(&p, 1 << 20);
            for (int n = 1; n <= 1 << 20; n *= 2)
                cudaMemset(p, 0, n);
            for (int n = 1; n <= 1 << 21; n <<= 1)
                cudaMemset(p, 0, n); // expect: copy-out-of-bounds
            size_t bytes = 3;
            while (bytes < 1 << 22) {
                cudaMemset(p, 0, bytes); // expect: copy-out-of-bounds
                bytes *= 2;
            }
        }",
    );
}

#[test]
fn a_counter_that_is_returned_is_no_longer_free() {
    check(
        r"
        int search(int wanted) { for (int i = 0; i < 300; i++) if (i >= wanted) return i; return 0; }
        int main() {
            char* p;
            cudaMalloc(&p, 2);
            cudaMemset(p, 0, search(2));
        }",
    );
}

#[test]
fn stores_through_a_moving_pointer_are_not_lost() {
    check(
        r"
        int main() {
            int* sizes = (int*)calloc(100, 4);
            for (int* it = sizes; it != sizes + 100; ++it) *it = 32;
            cudaMemset(0, 0, 0 * sizes[70]); // probe: sizes[70] = ?
        }",
    );
}

#[test]
fn a_test_with_an_effect_runs_once_a_pass() {
    check(
        r"
        void run() {
            for (int a = 0; a < 4; a++)
                for (int b = 0; b < 4; b++) {
                    int passes = 0, done = 0;
                    do passes++; while (++done < 2);
                    cudaFree(0); // probe: passes = 2, done = 2
                }
        }",
    );
}

#[test]
fn a_pointer_that_a_loop_moves_rests_on_the_loop_having_run() {
    check(
        r"
        void run(int n) {
            char *large, *small;
            cudaMalloc(&large, 64);
            cudaMalloc(&small, 4);
            char* held = large;
            for (int i = 0; i < n; i++) held = small;
            cudaMemset(held, 0, 64); // expect: copy-out-of-bounds:warning
        }",
    );
}

#[test]
fn a_pointer_that_a_loop_moves_within_its_buffer_rests_on_the_loop_having_run() {
    check(
        r"
        int passes();
        int main() {
            char* cells;
            cudaMalloc(&cells, 3);
            char* held = cells;
            for (int i = 0, n = passes(); i < n; i++) held = cells + 1;
            cudaMemset(held, 0, 3); // expect: copy-out-of-bounds:warning
        }",
    );
}
