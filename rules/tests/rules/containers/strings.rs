//! `std::string`.

use crate::harness::check;

#[test]
fn a_string_is_a_pageable_buffer() {
    check(
        r#"
        __global__ void first(const char *text, char *out) { *out = text[0]; }
        int main(int argc, char **argv) {
            char *d;
            cudaMalloc(&d, 64);
            std::string text(16, 'x'), copy = text, named = "name";
            const char *p = text.c_str(), *q = copy.data(); long n = copy.size(); // probe: p = pageable[17], q = pageable[17], n = 16
            cudaMemcpy(d, named.c_str(), named.size() + 1, cudaMemcpyHostToDevice);
            cudaMemcpy(d, text.c_str(), text.size() + 1, cudaMemcpyHostToDevice);
            cudaMemcpy(&text[0], d, 64, cudaMemcpyDeviceToHost); // expect: copy-out-of-bounds
            first<<<1, 1>>>(named.c_str(), d); // expect: host-memory-in-kernel
        }"#,
    );
}

#[test]
fn a_string_that_grows_has_room() {
    check(
        r#"
        int main(int argc, char **argv) {
            char *d;
            cudaMalloc(&d, 64);
            std::string a(4, 'x'), b(4, 'x'), c(4, 'x'), e(4, 'x'), f(4, 'x'), listed{64, 'x'};
            a.resize(64); b += "more"; c.append(60, 'y'); std::getline(std::cin, e); f = a + b;
            long n = a.size(), m = b.size(), k = c.size(), i = e.size(), j = f.size(), l = listed.size(); // probe: n = 64, m = ?, k = ?, i = ?, j = ?, l = ?
            cudaMemcpy(d, a.data(), 64, cudaMemcpyHostToDevice);
            cudaMemcpy(d, b.data(), 8, cudaMemcpyHostToDevice);
            cudaMemcpy(d, c.data(), 64, cudaMemcpyHostToDevice);
        }"#,
    );
}

#[test]
fn a_copy_has_a_block_of_its_own() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            char *source = (char *)malloc(8), *d;
            cudaMalloc(&d, 64);
            std::string text(16, 'x'), made = source;
            char *p = text.data();
            std::string copy = text;
            long is_shared = copy.data() == p, is_kept = text.data() == p; // probe: is_shared = 0, is_kept = 1
            free(source);
            cudaMemcpy(d, made.c_str(), made.size(), cudaMemcpyHostToDevice);
            const char *gone = std::string(64, ' ').c_str();
            cudaMemcpy(d, gone, 64, cudaMemcpyHostToDevice); // missed: use-after-free
        }",
    );
}

#[test]
fn text_from_outside_stays_an_input() {
    check(
        r#"
        __global__ void run(int n) {}
        int main(int argc, char **argv) {
            std::string given = argv[1], typed, own = "64";
            std::cin >> typed;
            int a = std::stoi(own), b = std::stoi(given), c = atoi(typed.c_str());
            run<<<1, a>>>(a);
            run<<<1, b>>>(b); // expect: launch-limit:warning
            run<<<1, c>>>(c); // expect: launch-limit:warning
        }"#,
    );
}
