//! Pairs, tuples, `optional` and the smart pointers.

use crate::harness::check;

#[test]
fn pairs_and_tuples_hold_their_values() {
    check(
        r"
        std::tuple<float *, size_t> make() { float *p; cudaMalloc(&p, 40); return {p, 40}; }
        int main(int argc, char **argv) {
            cudaFree(0);
            std::pair<int *, int> empty;
            std::pair<int, long> pair(1, 2);
            int *null = empty.first, a = pair.second; // probe: null = null, a = 2
            auto [p, size] = make();
            int b = size; // probe: p = device[40], b = 40
            std::tuple<long, long, long> wide = std::make_tuple(3, 4, 5);
            std::get<0>(wide) = 9;
            long c = std::get<0>(wide), d = std::get<2>(wide), e = std::get<1>(make()); // probe: c = 9, d = 5, e = 40
            std::tie(a, b) = std::make_pair(7, 8); // probe: a = 7, b = 8
            std::tie(a, std::ignore, b) = wide; // probe: a = 9, b = 5
        }",
    );
}

#[test]
fn what_a_tuple_does_not_model_is_unknown() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            std::tuple<int, float> two(1, 2);
            std::get<int>(two) = 5;
            int a = std::get<0>(two); // probe: a = ?
            std::tuple<int, int, int, int, int> five(1, 2, 3, 4, 5);
            auto [b, c, d, e, f] = five;
            int g = f; // probe: g = ?
        }",
    );
}

#[test]
fn an_element_of_a_temporary_tuple_is_moved() {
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
            Buffer kept = std::get<0>(std::make_tuple(Buffer(), 1));
            float *p = kept.data; // probe: p = device[40]
        }",
    );
}

#[test]
fn an_optional_is_empty_or_holds_a_value() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            std::optional<int> none, some = 4, reset = std::nullopt;
            int a = none.has_value(), b = *some, c = reset.value_or(7), d = none == std::nullopt; // probe: a = 0, b = 4, c = 7, d = 1
            none = 5;
            some = std::nullopt;
            std::optional<long> wide = none;
            int e = none.value(), f = !some, g = *wide, h = none == 1; // probe: e = 5, f = 1, g = 5, h = 0..1
        }",
    );
}

#[test]
fn an_optional_constructs_and_destroys_only_what_it_holds() {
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
                std::optional<Counted> a, b;
                a.emplace(&live, 3); // probe: live = 1
                b = a;
                int value = b->value; // probe: live = 2, value = 3
                a.reset(); // probe: live = 1
            }
            int after = live; // probe: after = 0
        }",
    );
}

#[test]
fn a_unique_ptr_releases_through_its_deleter() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            float *a, *b;
            cudaMalloc(&a, 4);
            cudaMalloc(&b, 8);
            std::unique_ptr<float, cudaError_t (*)(void *)> first(a, cudaFree), second(b, cudaFree);
            int is_same = first == second; // probe: is_same = 0
            first.swap(second);
            first = nullptr; // probe: a = device[4], b = freed
            first = std::move(second);
            float *left = second.get(); // probe: a = device[4], left = null
            first.reset(); // probe: a = freed
            auto array = std::make_unique<int[]>(5);
            int *kept = array.release(); // probe: kept = pageable[20]
            delete[] kept;
        }",
    );
}

#[test]
fn a_shared_ptr_releases_with_its_last_owner() {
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
            float *p;
            cudaMalloc(&p, 16);
            std::shared_ptr<float> first(p, [](float *owned) { cudaFree(owned); });
            std::shared_ptr<float> second = std::move(first), part(second, p + 1);
            float *left = first.get(), *inner = part.get(); // probe: left = null, inner = device[16]+4
            first = second;
            second.reset();
            first = nullptr; // probe: p = device[16]
            part.reset(); // probe: p = freed
            std::shared_ptr<void> erased(new Buffer);
            std::shared_ptr<Buffer> taken = std::make_unique<Buffer>(), made = std::make_shared<Buffer>();
            float *a = ((Buffer *)erased.get())->data, *b = taken->data, *c = made->data; // probe: a = device[40], b = device[40]
            erased.reset();
            made.reset();
            taken.reset(); // probe: a = freed, b = freed, c = freed
        }",
    );
}

#[test]
fn owners_out_of_sight_keep_a_shared_object() {
    check(
        r"
        struct Buffer {
            float *data = nullptr;
            Buffer() { cudaMalloc(&data, 40); }
            Buffer(const Buffer &) = delete;
            Buffer(Buffer &&other) : data(other.data) { other.data = nullptr; }
            ~Buffer() { cudaFree(data); }
        };
        struct Node : Buffer, std::enable_shared_from_this<Node> { std::shared_ptr<Node> self() { return shared_from_this(); } };
        int main(int argc, char **argv) {
            cudaFree(0);
            auto node = std::make_shared<Node>();
            auto other = node->self();
            float *p = node->data;
            node.reset();
            cudaMemset(p, 0, 40);
            auto buffer = std::make_shared<Buffer>();
            float *q = buffer->data;
            std::weak_ptr<Buffer> weak = buffer;
            auto locked = weak.lock();
            buffer.reset();
            cudaMemset(q, 0, 40);
        }",
    );
}

#[test]
fn swap_exchange_and_ref_change_their_arguments() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            int a = 1, b = 2, x[2] = {1, 2}, y[2] = {3, 4};
            std::swap(a, b);
            int old = std::exchange(a, 5); // probe: a = 5, b = 1, old = 2
            std::swap(x, y);
            int c = x[0]; // probe: c = ?
            auto wrapper = std::ref(a);
            wrapper.get() = 6; // probe: a = 6
            std::thread([](int &n) { n = 7; }, std::ref(a)).join(); // probe: a = ?
        }",
    );
}

#[test]
fn the_type_of_a_structured_binding_is_no_reference() {
    check(
        r"
        int main() {
            cudaFree(0);
            auto [count, weight] = std::make_pair(1, 2.f);
            decltype(count) copy = count;
            copy = 5;
            int kept = count; // probe: kept = 1
        }",
    );
}
