// The containers and algorithms of the standard library.
#include <algorithm>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

void vectors() {
    std::vector<int> zeros(6), listed{4, 5, 6}, copied(listed);
    int *a = zeros.data(), *b = &copied[1], c = zeros[5], d = *b; // probe: a = pageable[24], b = pageable[12]+4, c = 0, d = 5
    zeros = listed; // probe: a = pageable
    copied = std::move(zeros);
    long is_same = copied.data() == a, left = zeros.size(); // probe: b = freed, is_same = 1, left = 0
}

void growth() {
    std::vector<int> pushed(4, 7), resized, reserved(4), inserted(4), assigned(2), shrunk(8), listed{1, 2}, copied(listed);
    resized.resize(4);
    int *a = pushed.data(), *b = resized.data(), *c = reserved.data(), *d = inserted.data(), *e = assigned.data(); // probe: b = pageable[16]
    int *f = shrunk.data(), *g = listed.data(), *h = copied.data();
    pushed.push_back(pushed[0]); // probe: a = freed
    resized.resize(5); // probe: b = freed
    reserved.reserve(5); // probe: c = freed
    inserted.insert(inserted.begin(), 3); // probe: d = freed
    assigned = pushed; // probe: e = freed
    shrunk.resize(2);
    shrunk.resize(8); // probe: f = pageable[32]
    shrunk.reserve(8); // probe: f = pageable
    listed.emplace_back(3); // probe: g = freed
    copied.assign(3, 1); // probe: h = freed
    int last = pushed[4], first = listed[0]; // probe: last = 7, first = 1
}

std::vector<int> made() { return std::vector<int>(4); }

void temporaries() {
    std::vector<int> own(4), other(2);
    int *a = made().data(); // probe: a = freed
    int *b = (own.empty() ? made() : own).data(); // probe: b = freed
    int *c = (own.empty() ? other : own).data(); // probe: c = pageable[16]
}

void strings() {
    std::string text(32, 'x'), copy = text, part(text.data(), 20);
    const char *a = text.c_str(), *b = &copy[2]; long n = part.size(); // probe: a = pageable[33], b = pageable[33]+2, n = 20
    part.resize(64);
    copy = part;
    std::string moved = std::move(text);
    long m = copy.length(), k = moved.size(); // probe: m = 64, k = 32, a = pageable
}

void spans() {
    std::vector<short> all(10);
    std::span<short> view(all);
    short *a = view.subspan(2).last(3).data(); long n = view.first(4).size_bytes(); // probe: a = pageable[20]+14, n = 8
}

void keyed() {
    std::unique_ptr<int[]> small(new int[2]), large(new int[8]);
    std::map<int, int *> ordered;
    std::unordered_map<long, int *> hashed;
    ordered[3] = small.get(); ordered[-3] = large.get(); hashed[1] = small.get(); hashed[1] = large.get();
    int *a = ordered[3], *b = ordered.at(-3), *c = hashed[1]; // probe: a = pageable[8], b = pageable[32], c = pageable[32]
    small.reset();
    int *d = ordered[3]; // probe: d = freed
}

void queues() {
    std::deque<int> queue;
    std::list<int> chain;
    queue.push_back(1); queue.push_front(2); queue.push_back(3); queue.pop_back();
    chain.push_back(4); chain.push_back(5); chain.push_front(6); chain.pop_front();
    long a = queue[0], b = queue.back(), n = queue.size(), c = chain.front(), m = chain.size(); // probe: a = 2, b = 1, n = 2, c = 4, m = 2
}

void algorithms() {
    std::vector<int> from{4, 5, 6}, to(8);
    int *all = to.data(), *a = std::copy(from.data(), from.data() + 3, all), b = to[2]; // probe: a = pageable[32]+12, b = 6
    int *c = std::fill_n(all + 4, 2, 9), d = to[5]; // probe: c = pageable[32]+24, d = 9
    int *e = std::transform(all, all + 2, all + 2, [](int x) { return x; }); // probe: e = pageable[32]+16
    int *f = std::partial_sum(all, all + 5, all), *g = std::max_element(all, all + 8); // probe: f = pageable[32]+20, g = pageable
    int *h = std::reverse_copy(all, all + 2, all + 5), *i = std::swap_ranges(all, all + 1, all + 1); // probe: h = pageable[32]+28, i = pageable[32]+8
    std::function<int(int)> twice = [](int x) { return 2 * x; };
    int j = twice(4); // probe: j = 8
}

int main() {
    vectors();
    growth();
    temporaries();
    strings();
    spans();
    keyed();
    queues();
    algorithms();
}
