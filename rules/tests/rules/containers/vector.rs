//! `std::vector`, `std::array` and `std::span`.

use crate::harness::check;

#[test]
fn constructors_give_sizes_and_elements() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            std::vector<int> zeros(6), sevens(3, 7), listed{4, 5, 6};
            int a = zeros[5], b = sevens[2], c = listed[1], *p = zeros.data(); // probe: a = 0, b = 7, c = 5, p = pageable[24]
            std::vector<long> ranged(listed.begin() + 1, listed.end());
            long d = ranged[1], n = ranged.size(); // probe: d = 6, n = 2
            std::vector<int> copied(listed), moved(std::move(zeros));
            long e = copied[2], left = zeros.size(), is_same = moved.data() == p; // probe: e = 6, left = 0, is_same = 1
            std::vector<int> allocated(5, std::allocator<int>()), both(2, 9, std::allocator<int>{});
            long f = allocated.size(), g = both[1]; // probe: f = 5, g = 9
        }",
    );
}

#[test]
fn a_copy_reuses_the_storage_and_a_move_hands_it_over() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            std::vector<int> to(4), from(4, 3), other(2);
            int *old = to.data(), *given = other.data();
            to = from;
            int a = old[3]; // probe: a = 3, old = pageable[16]
            to = std::move(other);
            long n = to.size(), left = other.size(); // probe: n = 2, left = 0, old = freed, given = pageable[8]
            to = {1, 2, 3};
            long b = to[2], m = to.size(); // probe: b = 3, m = 3
            to.swap(from);
            long k = to.size(); // probe: k = 4
        }",
    );
}

#[test]
fn elements_that_are_added_again_do_not_hold_their_old_values() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            std::vector<int> v{64, 4096};
            v.resize(1);
            v.resize(2, 128);
            int a = v[0], b = v[1]; // probe: a = 64, b = 128
            v.pop_back();
            v.resize(2);
            int c = v[1]; // probe: c = 0
            v.assign(3, 9);
            int d = v[0]; // probe: d = 9
            v.clear();
            v.resize(1);
            int e = v[0]; // probe: e = 0
        }",
    );
}

#[test]
fn a_resize_to_an_unknown_size_keeps_no_element_that_it_may_replace() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            std::vector<int> v{1, 2, 3};
            v.resize(rand() % 4);
            v.resize(3, 8);
            int a = v[2]; // probe: a = ?
        }",
    );
}

#[test]
fn insert_and_erase_count_their_elements() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            std::vector<int> v{1, 2, 3}, w(4);
            v.insert(v.begin(), 9);
            long first = v[0], a = v.size(); // probe: first = ?, a = 4
            v.insert(v.end(), w.begin(), w.end());
            v.insert(v.end(), 2, 5);
            v.erase(v.begin());
            v.erase(v.begin(), v.begin() + 2);
            v.shrink_to_fit();
            long b = v.size(); // probe: b = 7
            v.emplace(v.begin(), 1);
            long c = v.size(); // probe: c = ?
        }",
    );
}

#[test]
fn elements_are_constructed_and_destroyed() {
    check(
        r"
        struct Counted {
            int *live, value;
            Counted(int *live, int value) : live(live), value(value) { ++*live; }
            Counted(const Counted &other) : live(other.live), value(other.value) { ++*live; }
            ~Counted() { --*live; }
        };
        int main(int argc, char **argv) {
            cudaFree(0);
            int live = 0;
            {
                Counted one(&live, 5);
                std::vector<Counted> v(3, one);
                int value = v[2].value; // probe: live = 4, value = 5
                v.push_back(one);
                v.emplace_back(&live, 6);
                v.pop_back(); // probe: live = 5
                std::vector<Counted> copy = v; // probe: live = 9
            }
            int after = live; // probe: after = 0
        }",
    );
}

#[test]
fn an_element_that_is_moved_in_is_released_once() {
    check(
        r"
        struct Buffer {
            float *data = nullptr;
            Buffer() { cudaMalloc(&data, 40); }
            Buffer(const Buffer &) = delete;
            Buffer(Buffer &&other) : data(other.data) { other.data = nullptr; }
            ~Buffer() { cudaFree(data); }
        };
        int main(int argc, char **argv) {
            cudaFree(0);
            float *made, *moved;
            {
                std::vector<Buffer> v(1);
                made = v[0].data; // probe: made = device[40]
                {
                    Buffer a, b;
                    moved = a.data;
                    v.emplace_back(std::move(a));
                    v.push_back(std::move(b));
                }
                cudaMemset(moved, 0, 40); // probe: moved = device[40]
            }
            int end = 0; // probe: made = freed, moved = freed
        }",
    );
}

#[test]
fn an_unknown_allocator_gives_unknown_memory() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            std::vector<int, Pinned<int>> v(8);
            int a = v[0], n = v.size(); // probe: a = ?, n = 8
            cudaHostGetDevicePointer((void **)&argv, v.data(), 0);
            int *d;
            cudaMalloc(&d, 64);
            cudaMemcpy(d, v.data(), 64, cudaMemcpyDefault); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn an_array_is_filled_and_measured() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            std::array<int, 3> a{1, 2, 3};
            int plain[5];
            long b = std::get<1>(a), n = std::size(a), m = std::end(plain) - std::begin(plain); // probe: b = 2, n = 3, m = 5
            a.fill(7);
            int c = a.at(2); // probe: c = 7
        }",
    );
}

#[test]
fn a_span_views_what_it_is_made_from() {
    check(
        r"
        long count(std::span<const int> all) { return all.size(); }
        int main(int argc, char **argv) {
            cudaFree(0);
            std::vector<int> v(10);
            std::array<int, 3> a{};
            int plain[5];
            std::span<int> s(v), t(a), u(plain), w(v.data() + 1, 4);
            long b = s.size_bytes(), c = t.size(), d = u.size(), e = w.size(); // probe: b = 40, c = 3, d = 5, e = 4
            int *p = s.subspan(2).last(3).data(); // probe: p = pageable[40]+28
            long f = s.subspan(2, 5).size(), g = s.first(2).size(), h = count(s), i = count(v); // probe: f = 5, g = 2, h = 10, i = 10
        }",
    );
}

#[test]
fn an_algorithm_calls_what_it_is_given() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            std::vector<int> v(4);
            int calls = 0;
            std::generate(v.begin(), v.end(), [&] { return ++calls; });
            int a = v[0]; // probe: a = ?, calls = ?
            std::fill(v.begin(), v.end(), 3);
            int b = v[1]; // probe: b = 3
            *std::max_element(v.begin(), v.end()) = 9;
            int c = v[0]; // probe: c = ?
        }",
    );
}

#[test]
fn a_value_of_unknown_type_keeps_the_size_known() {
    check(
        r#"
        int main() {
            cudaFree(0);
            auto value = unseen();
            std::vector<float> v(10, value);
            v.push_back(value);
            v.emplace_back(value);
            std::vector<std::string> names(3);
            names.push_back("x");
            long n = v.size(), m = names.size(); // probe: n = 12, m = 4
        }"#,
    );
}

#[test]
fn arrays_and_spans_deduce_their_arguments() {
    check(
        r#"
        int main() {
            cudaFree(0);
            std::vector v{1, 2, 3};
            std::array a{1L, 2L};
            std::span s(v), t(a);
            long n = s.size_bytes(), m = t.size_bytes(); // probe: n = 12, m = 16
        }"#,
    );
}

#[test]
fn a_loop_over_iterators_leaves_no_first_value_standing() {
    check(
        r#"
        int main() {
            cudaFree(0);
            std::vector<int> many(100), few(8);
            for (auto at = many.begin(); at != many.end(); ++at) *at = 32;
            for (auto at = few.begin(); at != few.end(); ++at) *at = 32;
            int a = many[70], b = few[7]; // probe: a = ?, b = 32
        }"#,
    );
}
