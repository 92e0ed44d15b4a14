//! The algorithms of `std`.

use crate::harness::check;

#[test]
fn an_algorithm_on_device_memory_is_a_host_access() {
    check(
        r"
        int main(int argc, char **argv) {
            float *a, *b, *c, *d, *m, host[8];
            cudaMalloc(&a, 32); cudaMalloc(&b, 32); cudaMalloc(&c, 32); cudaMalloc(&d, 32); cudaMallocManaged(&m, 32);
            std::transform(host, host + 8, a, [](float x) { return 2 * x; }); // expect: host-access-to-device-memory
            std::find(b, b + 8, 1.f); // expect: host-access-to-device-memory
            std::copy(c, c + 8, std::back_inserter(argv)); // expect: host-access-to-device-memory
            std::sort(d, d);
            std::fill_n(d, 0, 1.f);
            std::partial_sum(m, m + 8, host);
        }",
    );
}

#[test]
fn a_range_past_the_end_is_an_overrun_unless_it_may_stop_early() {
    check(
        r"
        int main(int argc, char **argv) {
            int *m, *few, many[16];
            cudaMallocManaged(&m, 32); cudaMallocManaged(&few, 32);
            std::copy_if(many, many + 16, few, [](int x) { return x > 0; });
            std::find(few, few + 16, 0);
            std::iota(m, m + 9, 0); // expect: access-out-of-bounds
        }",
    );
}

#[test]
fn values_and_ends_are_followed() {
    check(
        r"
        int main(int argc, char **argv) {
            int from[3] = {4, 5, 6}, to[4] = {};
            float *d, *table[2], *copies[2];
            cudaMalloc(&d, 16);
            int *end = std::copy(from, from + 3, to), a = to[2]; // probe: end = pageable[16]+12, a = 6
            std::fill_n(table, 2, d);
            std::copy_n(table, 2, copies);
            float *p = copies[1]; // probe: p = device[16]
            std::for_each(from, from + 3, [](int &x) { x = 0; });
            int b = from[0], c = to[0]; // probe: b = ?, c = 4
        }",
    );
}

#[test]
fn a_call_with_no_qualifier_is_found() {
    check(
        r"
        using namespace std;
        int main(int argc, char **argv) {
            float *d;
            cudaMalloc(&d, 32);
            sort(d, d + 8); // expect: host-access-to-device-memory
        }",
    );
}

#[test]
fn a_function_holds_what_it_is_given() {
    check(
        r"
        struct Counter { int *calls; int operator()(int by) { return *calls += by; } };
        int main(int argc, char **argv) {
            float *d;
            cudaMalloc(&d, 32);
            std::function<void(float *)> drop = [](float *p) { cudaFree(p); }, copy = drop;
            copy(d); // probe: d = freed
            int calls = 0;
            std::function<int(int)> counted = Counter{&calls};
            counted(1);
            int after = calls; // probe: after = ?
        }",
    );
}
