//! CUB's device algorithms.

use crate::harness::check;

#[test]
fn the_query_sets_the_size_and_uses_nothing() {
    check(
        r"
        int main(int argc, char **argv) {
            int host[8], *in, *out;
            void *workspace = nullptr;
            size_t bytes = 0;
            cub::DeviceReduce::Sum(workspace, bytes, host, host, 8); // probe: bytes = ?, workspace = null
            cudaMalloc(&workspace, bytes); cudaMalloc(&in, 32); cudaMalloc(&out, 4);
            if (cub::DeviceReduce::Sum(workspace, bytes, in, out, 8) != cudaSuccess) exit(1);
            cub::DeviceReduce::Sum(workspace, bytes, in, host, 8); // expect: wrong-pointer-kind
        }",
    );
}

#[test]
fn operands_must_fit_and_be_live() {
    check(
        r"
        int main(int argc, char **argv) {
            int *in, *few, *count, *gone;
            void *workspace;
            size_t bytes = 1024;
            cudaMalloc(&workspace, bytes); cudaMalloc(&in, 64); cudaMalloc(&few, 32); cudaMalloc(&count, 4); cudaMalloc(&gone, 64);
            cudaFree(gone);
            cub::DeviceSelect::If(workspace, bytes, in, few, count, 16, Positive());
            cub::DeviceScan::ExclusiveSum(workspace, bytes, few, 8);
            cub::DoubleBuffer<int> keys(in, few);
            cub::DeviceRadixSort::SortKeys(workspace, bytes, keys, 8, 0, 32);
            cub::DeviceScan::ExclusiveSum(workspace, bytes, in, few, 16); // expect: copy-out-of-bounds
            cub::DeviceRadixSort::SortKeys(workspace, bytes, in, gone, 16); // expect: use-after-free
        }",
    );
}

#[test]
fn the_work_is_queued_on_its_stream() {
    check(
        r"
        int main(int argc, char **argv) {
            int *in, *sum;
            void *workspace;
            size_t bytes = 1024;
            cudaStream_t stream;
            cudaStreamCreate(&stream);
            cudaMalloc(&workspace, bytes); cudaMalloc(&in, 64); cudaMallocHost(&sum, 4);
            cub::DeviceReduce::Sum(workspace, bytes, in, sum, 16, stream);
            cudaStreamSynchronize(stream);
            int waited = *sum;
            cub::DeviceReduce::Sum(nullptr, bytes, in, sum, 16, stream);
            int asked = *sum;
            cub::DeviceReduce::Max(workspace, bytes, in, sum, 16, stream);
            int early = *sum; // expect: host-access-before-sync
        }",
    );
}

#[test]
fn a_workspace_that_may_be_null_proves_nothing() {
    check(
        r"
        void sum(void *workspace, size_t &bytes, int *in) {
            int host;
            cudaFree(0);
            cub::DeviceReduce::Sum(workspace, bytes, in, &host, 16);
        }",
    );
}
