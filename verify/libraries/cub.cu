// CUB's device algorithms. A query uses no operand, and a real call stays within its ranges.
#include <cub/cub.cuh>

struct Positive { __device__ bool operator()(int x) const { return x > 0; } };

int main() {
    int *in, *out, *count, *none = nullptr;
    void *workspace = nullptr;
    size_t bytes = 0;
    cub::DeviceReduce::Sum(workspace, bytes, none, none, 1 << 20); // probe: bytes = ?, workspace = null
    cub::DeviceScan::ExclusiveSum(workspace, bytes, none, none, 1 << 20);
    cub::DeviceRadixSort::SortKeys(workspace, bytes, none, none, 1 << 20);
    cub::DeviceSelect::If(workspace, bytes, none, none, none, 1 << 20, Positive());
    if (cudaDeviceSynchronize() != cudaSuccess || bytes == 0) return 1;

    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    bytes = 1 << 20;
    cudaMalloc(&workspace, bytes); cudaMalloc(&in, 64); cudaMalloc(&out, 64); cudaMallocHost(&count, 4);
    cudaMemsetAsync(in, 1, 64, stream);
    cub::DeviceScan::ExclusiveSum(workspace, bytes, in, out, 16, stream); // probe: bytes = 1048576, out = device[64]
    cub::DeviceScan::InclusiveSum(workspace, bytes, out, 16, stream);
    cub::DeviceRadixSort::SortKeys(workspace, bytes, in, out, 16, 0, 32, stream);
    cub::DeviceReduce::Max(workspace, bytes, in, count, 16, stream);
    cub::DeviceSelect::If(workspace, bytes, in, out, count, 16, Positive(), stream); // probe: bytes = 1048576, count = pinned[4]
    if (cudaStreamSynchronize(stream) != cudaSuccess) return 1;
    return *count != 16;
}
