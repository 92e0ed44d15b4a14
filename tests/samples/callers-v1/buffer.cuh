#pragma once
#include <cuda_runtime.h>
#include <vector>
class Buffer {
 public:
  explicit Buffer(size_t n) { (void)cudaMalloc(&p, n * sizeof(float)); }
  ~Buffer() { (void)cudaFree(p); }
  void upload(const std::vector<float>& h) {
    (void)cudaMemcpy(p, h.data(), h.size() * sizeof(float), cudaMemcpyHostToDevice);
  }
  float* p;
};
inline __global__ void fill(float* p) { p[threadIdx.x] = 0; }
