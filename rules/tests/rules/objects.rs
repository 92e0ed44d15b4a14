//! Owners, containers, and fields that are known across functions.

use crate::{check, check_files, check_with};

const OWNER: &str = "struct Owner {
    float* data = nullptr;
    explicit Owner(int n) { cudaMalloc(&data, n * sizeof(float)); }
    Owner(Owner&& other) : data(std::exchange(other.data, nullptr)) {}
    Owner& operator=(Owner&& other) { std::swap(data, other.data); return *this; }
    ~Owner() { cudaFree(data); }
};";

fn check_owner(source: &str) {
    check_with(&["leak"], &[("main.cu", &format!("{OWNER}{source}"))]);
}

#[test]
fn moves_and_returned_objects_release_once() {
    check_owner(
        r"
        Owner make(int n) { Owner made(n); return made; }
        void run() {
            Owner a = make(4), b(std::move(a));
            b = make(8);
            std::vector<Owner> all;
            all.push_back(std::move(b));
            all.emplace_back(2);
            cudaMemset(all[0].data, 0, 32);
            cudaMemset(all[1].data, 0, 32); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn a_temporary_ends_with_its_statement() {
    check_owner(
        r"
        void run() {
            float* raw = Owner(4).data;
            cudaMemset(raw, 0, 16); // expect: use-after-free
        }",
    );
}

#[test]
fn a_result_survives_the_destructors_after_it() {
    check_owner(
        r"
        float* make() { Owner scratch(1); float* made; cudaMalloc(&made, 4); return made; }
        void run() { float* p = make(); cudaMemset(p, 0, 4); cudaFree(p); }",
    );
}

#[test]
fn an_exception_runs_destructors() {
    check_owner(
        r"
        void run() {
            float* raw = nullptr;
            try { Owner owner(4); raw = owner.data; throw 1; } catch (int) {}
            cudaMemset(raw, 0, 16); // expect: use-after-free
        }",
    );
}

#[test]
fn smart_pointers_call_their_deleters() {
    check_with(
        &["leak"],
        &[(
            "main.cu",
            r"
        struct Free { void operator()(void* p) const { cudaFree(p); } };
        float* device() { float* p; cudaMalloc(&p, 64); return p; }
        void unique() { std::unique_ptr<float, Free> p(device()); cudaMemset(p.get(), 0, 64); }
        void by_function() { std::unique_ptr<float, decltype(&cudaFree)> p(device(), &cudaFree); }
        void by_default() {
            std::unique_ptr<float> p(device());
        } // expect: mismatched-free
        void shared() {
            std::shared_ptr<float> first(device(), [](float* p) { cudaFree(p); });
            float* raw = first.get();
            { auto second = first; }
            cudaMemset(raw, 0, 64);
            first.reset();
            cudaMemset(raw, 0, 64); // expect: use-after-free
        }",
        )],
    );
}

#[test]
fn a_virtual_call_reaches_the_overrider() {
    check(
        r"
        struct Memory { virtual void* get(size_t bytes) = 0; virtual ~Memory() {} };
        struct Pinned : Memory { void* get(size_t bytes) override { void* p; cudaMallocHost(&p, bytes); return p; } };
        void run() {
            std::unique_ptr<Memory> memory = std::make_unique<Pinned>();
            cudaFree(memory->get(8)); // expect: mismatched-free
        }",
    );
}

#[test]
fn a_field_has_the_kind_that_its_writers_agree_on() {
    check_files(&[
        (
            "grid.h",
            "struct Grid { void open(int n); void close(); void clear(); void adopt(float* p); float *cells, *either; };",
        ),
        (
            "open.cu",
            r#"#include "grid.h"
            void Grid::open(int n) { cudaMalloc(&cells, n); cudaMalloc(&either, n); }
            void Grid::adopt(float* p) { either = p; cudaMemset(cells, 0, 1); }"#,
        ),
        (
            "close.cu",
            r#"#include "grid.h"
            void Grid::close() {
                cudaFreeHost(either);
                cudaFreeHost(cells); // expect: mismatched-free:warning
                cells = nullptr;
            }"#,
        ),
    ]);
}

#[test]
fn a_global_has_the_kind_that_its_writers_agree_on() {
    check(
        r"
        static float* table;
        void open(int n) { cudaMalloc(&table, n); }
        void clear(int n) { memset(table, 0, n); cudaDeviceSynchronize(); } // expect: host-access-to-device-memory:warning
    ",
    );
}

#[test]
fn an_entry_of_a_table_has_the_kind_of_the_others() {
    check(
        r"
        void run(int devices, int chosen) {
            float* buffers[16];
            for (int i = 0; i < devices; i++) cudaMalloc(&buffers[i], 64);
            cudaFreeHost(buffers[chosen]); // expect: mismatched-free:warning
        }",
    );
}

#[test]
fn thrust_vectors_have_extents() {
    check(
        r"
        void run(int n) {
            thrust::device_vector<float> device(n);
            std::vector<float> host(2 * n);
            cudaMemcpy(host.data(), thrust::raw_pointer_cast(device.data()), 8 * n, cudaMemcpyDeviceToHost); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn a_sizing_call_gives_the_size_of_temporary_storage() {
    check_with(
        &["leak"],
        &[(
            "main.cu",
            r"
        void total(const int* in, int* out, int n) {
            void* storage = nullptr;
            size_t bytes = 0;
            cub::DeviceReduce::Sum(storage, bytes, in, out, n);
            cudaMalloc(&storage, bytes);
            cudaMemset(storage, 0, bytes + 1); // expect: copy-out-of-bounds
            cub::DeviceReduce::Sum(storage, bytes, in, out, n);
            cudaFree(storage);
        }",
        )],
    );
}

#[test]
fn a_template_constructor_that_takes_its_class_by_value_is_no_endless_copy() {
    check(
        r"
        template <int N> struct Tile {
            int threads;
            Tile() {}
            template <int M> Tile(Tile<M> other) : threads(other.threads) {}
        };
        __global__ void idle() {}
        int main() {
            Tile<1> first;
            first.threads = 2048;
            Tile<1> second(first);
            idle<<<1, second.threads>>>(); // expect: launch-limit
        }",
    );
}
