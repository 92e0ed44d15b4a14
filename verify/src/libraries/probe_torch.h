// Lists the memory of CPU tensors. PyTorch does not take it from `operator new`, which it calls too often to be listed.
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

namespace probe {
struct TensorAllocator : c10::Allocator {
  TensorAllocator() { c10::SetCPUAllocator(this, /*priority=*/1); }

  c10::DataPtr allocate(size_t size) override {
    void *made = size ? add_block(c10::alloc_cpu(size + 1), size) : nullptr;
    return {made, made, end_block, c10::Device(c10::kCPU)};
  }
  void copy_data(void *to, const void *from, size_t size) const override { default_copy_data(to, from, size); }
} tensor_allocator;
}  // namespace probe
