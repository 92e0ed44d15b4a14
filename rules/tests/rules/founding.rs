//! The founding faults of size, heap and direction, each written in other ways.

use crate::{check, check_files};

#[test]
fn elements_for_bytes_through_a_template_allocator() {
    check(
        r"
        template <class T> T* make(int n) { T* p; cudaMalloc(&p, n); return p; }
        void fill(int n) {
            cudaMemset(make<float>(n), 0, n * sizeof(float)); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn elements_for_bytes_through_a_class_in_another_file() {
    check_files(&[
        (
            "image.h",
            "#include <cuda.h>
            struct Image { Image(unsigned w, unsigned h); void to(CUarray array); CUdeviceptr at; unsigned w, h; };",
        ),
        (
            "image.cpp",
            r#"#include "image.h"
            Image::Image(unsigned w, unsigned h) : w(w), h(h) { cuMemAllocManaged(&at, w * h, 1); }
            void Image::to(CUarray array) {
                CUDA_MEMCPY2D copy = {};
                copy.srcMemoryType = CU_MEMORYTYPE_UNIFIED; copy.srcDevice = at; copy.srcPitch = 4 * w;
                copy.dstMemoryType = CU_MEMORYTYPE_ARRAY; copy.dstArray = array;
                copy.WidthInBytes = 4 * w; copy.Height = h;
                cuMemcpy2D(&copy); // expect: copy-out-of-bounds
            }"#,
        ),
        (
            "main.cu",
            r#"#include "image.h"
            void upload(CUarray array) { Image image(5, 3); image.to(array); }"#,
        ),
    ]);
}

#[test]
fn elements_for_bytes_through_a_macro_and_a_lambda() {
    check(
        r"
        #define GRAB(pointer, amount) cudaMallocManaged((void**)&(pointer), (amount))
        int main(int argc, char** argv) {
            const int count = argc > 1 ? atoi(argv[1]) : 9;
            double* cells;
            GRAB(cells, count);
            auto number = [&] { for (int i = 0; i < count; ++i) cells[i] = i; }; // expect: access-out-of-bounds
            number();
        }",
    );
}

#[test]
fn kernel_heap_through_a_struct_and_a_device_function() {
    check(
        r"
        struct Box { int size; float* items; };
        __device__ void grow(Box& box, int size) { box.size = size; box.items = new float[size]; }
        __global__ void make(Box* box) { if (threadIdx.x == 0) grow(*box, 8); }
        int main() {
            Box *device, host;
            float out[8];
            cudaMalloc(&device, sizeof(Box));
            make<<<1, 32>>>(device);
            cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost);
            cudaMemcpy(out, host.items, sizeof out, cudaMemcpyDeviceToHost); // expect: device-heap-in-host-call
        }",
    );
}

#[test]
fn kernel_heap_through_a_device_variable() {
    check(
        r"
        __device__ char* block;
        __global__ void make(size_t bytes) { block = (char*)malloc(bytes); }
        template <class T> T* fetch() { T* p; cudaMemcpyFromSymbol(&p, block, sizeof p); return p; }
        int main() {
            make<<<1, 1>>>(64);
            cudaFree(fetch<char>()); // expect: device-heap-in-host-call
        }",
    );
}

#[test]
fn a_table_that_a_kernel_leaves_alone_keeps_its_pointers() {
    check(
        r"
        __global__ void touch(char** slot) { (*slot)[0] = 1; }
        int main() {
            char **slot, *block, *back, out[4];
            cudaMalloc(&slot, sizeof *slot);
            cudaMalloc(&block, 4);
            cudaMemcpy(slot, &block, sizeof block, cudaMemcpyHostToDevice);
            touch<<<1, 1>>>(slot);
            cudaMemcpy(&back, slot, sizeof back, cudaMemcpyDeviceToHost);
            cudaMemcpy(out, back, 4, cudaMemcpyDeviceToHost);
            cudaFreeHost(back); // expect: mismatched-free
        }",
    );
}

#[test]
fn direction_from_a_container_on_memory_that_a_flag_chooses() {
    check(
        r"
        struct Staging {
            int* data;
            Staging(bool pinned, size_t bytes) { if (pinned) cudaMallocHost(&data, bytes); else data = (int*)malloc(bytes); }
        };
        int main(int argc, char**) {
            Staging staging(argc == 1, 64);
            int* device;
            cudaMalloc(&device, 64);
            const std::vector<cudaMemcpyKind> kinds = {cudaMemcpyHostToDevice, cudaMemcpyDeviceToDevice};
            for (auto kind : kinds)
                cudaMemcpyAsync(device, staging.data, 64, kind); // expect: copy-direction-mismatch
        }",
    );
}

#[test]
fn direction_from_a_switch() {
    check(
        r"
        cudaMemcpyKind kind_of(int pass) {
            switch (pass) { case 0: return cudaMemcpyDefault; case 1: return cudaMemcpyDeviceToHost; }
            return cudaMemcpyHostToDevice;
        }
        void passes() {
            float host[4], *device;
            cudaMalloc(&device, sizeof host);
            for (int pass = 0; pass < 2; pass++) cudaMemcpy(host, device, sizeof host, kind_of(pass));
            int pass = 0;
            while (pass < 3) cudaMemcpy(host, device, sizeof host, kind_of(pass++)); // expect: copy-direction-mismatch
        }",
    );
}

#[test]
fn a_sizeof_that_multiplies_one_term_of_a_sum() {
    check(
        r"
        void upload(int n, int margin) {
            double* host = (double*)malloc((n + 2 * margin) * sizeof(double));
            char* packet = (char*)malloc(sizeof(double) * n + margin);
            void* device;
            cudaMalloc(&device, sizeof(double) * n + 2 * margin);
            cudaMemcpy(device, packet, sizeof(double) * n + margin, cudaMemcpyHostToDevice);
            cudaMemcpy(device, host, sizeof(double) * n + 2 * margin, cudaMemcpyHostToDevice); // expect: size-unit-mismatch
        }",
    );
}
