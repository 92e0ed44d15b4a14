//! Maps, deques and lists.

use crate::harness::check;

#[test]
fn a_map_gives_back_what_a_number_was_given() {
    check(
        r"
        enum Side { Left, Right };
        int main(int argc, char **argv) {
            std::map<int, float *> buffers;
            std::unordered_map<Side, float *> sides;
            cudaMalloc(&buffers[7], 16);
            cudaMallocHost(&buffers[-1], 32);
            sides[Left] = buffers[7];
            float *a = buffers[7], *b = buffers.at(-1), *c = sides[Left], *d = buffers[3]; // probe: a = device[16], b = pinned[32], c = device[16], d = ?
            if (buffers.count(7)) {}
            cudaFree(buffers[7]);
            cudaMemset(sides[Left], 0, 16); // expect: use-after-free
        }",
    );
}

#[test]
fn an_iterator_or_another_key_makes_a_map_unknown() {
    check(
        r#"
        int main(int argc, char **argv) {
            float *d, *h;
            cudaMalloc(&d, 16); cudaMallocHost(&h, 16);
            std::map<int, float *> found, any, erased, original;
            std::map<int, float *, ByTens> coarse;
            std::map<std::string, float *> named;
            auto at = found.find(1);
            found[1] = d; at->second = h;
            any[1] = d; any[rand()] = h;
            erased[1] = d; erased.erase(1);
            coarse[1] = d; coarse[2] = h;
            named["a"] = d;
            original[1] = d;
            auto copy = original;
            copy[1] = h;
            float *a = found[1], *b = any[1], *c = erased[1], *e = coarse[1], *f = named["b"], *g = original[1]; // probe: a = ?, b = ?, c = ?, e = ?, f = ?, g = ?
        }"#,
    );
}

#[test]
fn a_queue_is_followed_at_both_ends() {
    check(
        r"
        int main(int argc, char **argv) {
            float *d, *h;
            cudaMalloc(&d, 16); cudaMallocHost(&h, 32);
            std::deque<float *> queue;
            std::list<float *> chain;
            queue.push_back(d); queue.push_front(h); chain.push_back(h); chain.push_back(d);
            float *a = queue[0], *b = queue.back(); long n = queue.size(); // probe: a = pinned[32], b = device[16], n = 2
            chain.pop_front();
            float first = *chain.front(); // expect: host-access-to-device-memory
            chain.push_back(h); chain.reverse();
            std::deque<int> sized(4);
            float *c = chain.front(); long m = sized.size(); // probe: c = ?, m = ?
        }",
    );
}

#[test]
fn a_loop_over_the_elements_may_release_them() {
    check(
        r"
        void run() {
            std::map<int, float *> buffers, lost;
            std::list<float *> chain;
            float *d;
            cudaMalloc(&buffers[0], 16);
            cudaMalloc(&d, 16);
            cudaMalloc(&lost[0], 16); // expect: leak
            chain.push_back(d);
            for (auto &entry : buffers) cudaFree(entry.second);
            for (float *each : chain) cudaFree(each);
        }",
    );
}
