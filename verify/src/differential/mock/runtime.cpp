// The table of allocations, and the check of each call against it.
#undef malloc
#undef free
#include <sys/mman.h>

namespace mock {

// These are in runner.cpp.
void reach(int line);
[[noreturn]] void fail(int line, const char* fault);

// Malloc, New, NewArray and Automatic are pageable.
enum Kind { Malloc, New, NewArray, Automatic, Pinned, Managed, Device, Pool };

struct Allocation {
  char* start;
  size_t bytes;
  Kind kind;
  bool is_live;
  // Of the call to CUDA that made it, or 0.
  int line;
};

// No address is used twice, and the gap after each allocation is wider than any offset that the programs use. So every
// pointer belongs to one allocation for good.
constexpr size_t gap = 4096, arena_bytes = size_t(4) << 30;
static char *arena, *next_free;
static Allocation allocations[arena_bytes / gap];
static size_t allocation_count;

static void* add(size_t bytes, Kind kind, int line = 0) {
  if (!arena) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    arena = next_free = (char*)mmap(nullptr, arena_bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  }
  if (arena == MAP_FAILED || bytes > arena_bytes || next_free - arena + bytes + 2 * gap > arena_bytes) abort();
  char* start = next_free;
  allocations[allocation_count++] = {start, bytes, kind, true, line};
  next_free += (bytes + 15) / 16 * 16 + gap;
  return start;
}

// Null for a variable of the program.
static Allocation* find(const void* pointer, int line) {
  if (pointer >= never_set() && pointer < never_set() + gap / sizeof(float)) fail(line, "pointer never set");
  if (size_t(pointer) < gap) fail(line, "null pointer");
  if (pointer < arena || pointer >= next_free) return nullptr;
  auto is_before = [](const void* pointer, const Allocation& allocation) { return pointer < allocation.start; };
  return std::upper_bound(allocations, allocations + allocation_count, pointer, is_before) - 1;
}

static Kind use(const void* pointer, size_t bytes, int line) {
  Allocation* allocation = find(pointer, line);
  if (!allocation) return Automatic;
  if (!allocation->is_live) fail(line, "use after free");
  size_t offset = (const char*)pointer - allocation->start;
  if (bytes > allocation->bytes || offset > allocation->bytes - bytes) fail(line, "overrun");
  return allocation->kind;
}

static void use_on_device(const void* pointer, size_t bytes, int line) {
  reach(line);
  if (bytes && use(pointer, bytes, line) < Pinned) fail(line, "pageable memory on the device");
}

static cudaError_t allocate_into(void* out, size_t bytes, Kind kind, int line) {
  reach(line);
  *(void**)out = bytes ? add(bytes, kind, line) : nullptr;
  return cudaSuccess;
}

static cudaError_t release_one_of(std::initializer_list<Kind> kinds, void* pointer, int line) {
  reach(line);
  if (!pointer) return cudaSuccess;
  Allocation* allocation = find(pointer, line);
  if (allocation && !allocation->is_live) fail(line, "double free");
  if (!allocation || allocation->start != pointer || !std::count(kinds.begin(), kinds.end(), allocation->kind))
    fail(line, "wrong free");
  allocation->is_live = false;
  return cudaSuccess;
}

float* never_set() { return (float*)(2 * gap); }
float* automatic(size_t count) { return (float*)add(count * sizeof(float), Automatic); }
void* allocate(size_t bytes) { return add(bytes, Malloc); }
void release(void* pointer, int line) { release_one_of({Malloc}, pointer, line); }

void expect_no_leak() {
  for (size_t index = 0; index < allocation_count; index++)
    if (allocations[index].is_live && allocations[index].line) fail(allocations[index].line, "leak");
}

void touch(const float* pointer, long first, long count, int line) {
  reach(line);
  if (count && use(pointer, (first + count) * sizeof(float), line) >= Device)
    fail(line, "host access to device memory");
}

void launch(unsigned grid, unsigned block, float* cells, int count, int line) {
  if (grid == 0 || block == 0 || block > 1024) fail(line, "launch limit");
  use_on_device(cells, std::min<long>(long(grid) * block, count) * sizeof(float), line);
}

}  // namespace mock

void* operator new(size_t bytes) { return mock::add(bytes, mock::New); }
void* operator new[](size_t bytes) { return mock::add(bytes, mock::NewArray); }
void operator delete(void* pointer) noexcept { mock::release_one_of({mock::New}, pointer, 0); }
void operator delete[](void* pointer) noexcept { mock::release_one_of({mock::NewArray}, pointer, 0); }
void operator delete(void* pointer, size_t) noexcept { operator delete(pointer); }
void operator delete[](void* pointer, size_t) noexcept { operator delete[](pointer); }

using namespace mock;

cudaError_t cudaMalloc(void* out, size_t bytes, int line) { return allocate_into(out, bytes, Device, line); }
cudaError_t cudaMallocHost(void* out, size_t bytes, int line) { return allocate_into(out, bytes, Pinned, line); }
cudaError_t cudaMallocManaged(void* out, size_t bytes, int line) { return allocate_into(out, bytes, Managed, line); }
cudaError_t cudaMallocAsync(void* out, size_t bytes, cudaStream_t, int line) {
  return allocate_into(out, bytes, Pool, line);
}

cudaError_t cudaFree(void* pointer, int line) { return release_one_of({Device, Pool, Managed}, pointer, line); }
cudaError_t cudaFreeHost(void* pointer, int line) { return release_one_of({Pinned}, pointer, line); }
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t, int line) {
  return release_one_of({Device, Pool}, pointer, line);
}

cudaError_t cudaMemset(void* to, int value, size_t bytes, int line) {
  use_on_device(to, bytes, line);
  if (bytes) memset(to, value, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height, int line) {
  if (width > pitch) fail(line, "row wider than its pitch");
  for (size_t row = 0; row < height; row++) cudaMemset((char*)to + row * pitch, value, width, line);
  return cudaSuccess;
}

// A driver refuses a direction only if it has pageable memory on a side that it calls device.
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, int line) {
  reach(line);
  if (!bytes) return cudaSuccess;
  bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  bool to_pageable = use(to, bytes, line) < Pinned, from_pageable = use(from, bytes, line) < Pinned;
  if ((to_device && to_pageable) || (from_device && from_pageable)) fail(line, "wrong direction");
  memmove(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t, int line) {
  return cudaMemcpy(to, from, bytes, kind, line);
}

cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
cudaError_t cudaGetLastError() { return cudaSuccess; }

// Each device can reach the other's memory.
constexpr int device_count = 2;

cudaError_t cudaGetDeviceCount(int* count) {
  *count = device_count;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device, int line) {
  if (device < 0 || device >= device_count) fail(line, "no such device");
  return cudaSuccess;
}
