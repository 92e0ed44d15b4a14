//! Which handler takes an exception, and what is destroyed on the way.

use crate::check;

#[test]
fn a_handler_takes_its_type_and_what_derives_from_it() {
    check(
        r"
        struct Base {};
        struct Derived : Base {};
        struct Other {};
        int main() {
            int taken = 0;
            try {
                try { throw Derived(); } catch (const Other&) { taken += 1; } catch (const Base&) { taken += 10; throw; }
            } catch (int) { taken += 100; } catch (Derived&) { taken += 1000; } catch (...) { taken += 10000; }
            cudaFree(0); // probe: taken = 1010
        }",
    );
}

#[test]
fn a_type_out_of_sight_may_be_taken_by_any_handler() {
    check(
        r"
        struct Own {};
        int main() {
            void* p;
            cudaMalloc(&p, 4);
            try { throw Unseen(); } catch (const Own&) { cudaFree(p); } catch (...) {}
            cudaFree(p);
        }",
    );
}

#[test]
fn a_constructor_that_throws_destroys_its_members_and_not_itself() {
    check(
        r"
        int members = 0, wholes = 0;
        struct Member { ~Member() { members++; } };
        struct Whole { Member member; Whole() { throw 1; } ~Whole() { wholes++; } };
        Whole make() { throw 2; }
        int main() {
            try { Whole whole; } catch (int) {}
            try { Whole whole = make(); } catch (int) {}
            cudaFree(members + wholes ? 0 : 0); // probe: members = 1, wholes = 0
        }",
    );
}

#[test]
fn a_handler_is_analyzed_when_only_unseen_code_throws() {
    check(
        r"
        void load();
        void run() {
            char *steady, *moving;
            cudaMalloc(&steady, 4);
            cudaMalloc(&moving, 4);
            try {
                cudaMalloc(&moving, 8);
                load();
            } catch (...) {
                cudaMemset(moving, 0, 8);
                cudaMemset(steady, 0, 8); // expect: copy-out-of-bounds:warning
            }
        }",
    );
}

#[test]
fn a_path_that_breaks_out_rests_on_what_the_passes_before_it_assumed() {
    check(
        r"
        void parse();
        int main() {
            int failures = 0;
            for (int i = 0;; i++) {
                if (i >= 8) break;
                try { parse(); } catch (...) { auto& same = failures; same = failures + 1; }
            }
            char* p;
            cudaMalloc(&p, failures);
            cudaMemset(p, 0, 8); // expect: copy-out-of-bounds:warning
        }",
    );
    check(
        r"
        int main() {
            char host[8], *device, *held = host;
            cudaMalloc(&device, 8);
            for (int i = 0;; i++) {
                if (i >= 1) break;
                assign(held, device);
            }
            cudaMemset(held, 0, 8); // expect: wrong-pointer-kind:warning
        }",
    );
}
