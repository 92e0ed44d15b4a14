// The mock of the CUDA runtime, as a program sees it. A call that a driver refuses, or that corrupts memory, ends the
// run as a failure; every other call succeeds, and its work is done when it returns.
#include <cstddef>
#include <cstdlib>

#define MOCK_LINE int line = __builtin_LINE()

enum cudaError_t { cudaSuccess };
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
using cudaStream_t = struct CUstream_st*;

cudaError_t cudaMalloc(void* out, size_t bytes, MOCK_LINE);
cudaError_t cudaMallocHost(void* out, size_t bytes, MOCK_LINE);
cudaError_t cudaMallocManaged(void* out, size_t bytes, MOCK_LINE);
cudaError_t cudaMallocAsync(void* out, size_t bytes, cudaStream_t, MOCK_LINE);
cudaError_t cudaFree(void* pointer, MOCK_LINE);
cudaError_t cudaFreeHost(void* pointer, MOCK_LINE);
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t, MOCK_LINE);
cudaError_t cudaMemset(void* to, int value, size_t bytes, MOCK_LINE);
cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height, MOCK_LINE);
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind, MOCK_LINE);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind, cudaStream_t = 0, MOCK_LINE);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaGetLastError();
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaSetDevice(int device, MOCK_LINE);

namespace mock {

struct Program {
  int number;
  int (*main)(int, char**);
};
// Ends with an empty entry.
extern const Program programs[];

// Says that the program reads input 1 or 2, so that it is run for each value of it.
void reads(int input);
// What a pointer holds before it is set.
float* never_set();
// An array on the stack, which has an extent and cannot be freed.
float* automatic(size_t count);
// The host reads or writes these elements.
void touch(const float* pointer, long first, long count, MOCK_LINE);
// A launch in which each thread below `count` writes its element.
void launch(unsigned grid, unsigned block, float* cells, int count, MOCK_LINE);
// Fails at the first allocation by CUDA that is still live, unless its line is 0.
void expect_no_leak();
void* allocate(size_t bytes);
void release(void* pointer, MOCK_LINE);

}  // namespace mock

#define malloc mock::allocate
#define free mock::release
