// Prints what a variable really holds. The driver tells of its own memory, and `blocks` lists the rest.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>
#ifdef __CUDACC__
#include <cuda.h>
#endif

namespace probe {
struct Block { uintptr_t start; size_t size; bool is_live; };
Block blocks[1 << 16];
size_t block_count;

void *add_block(void *made, size_t size) {
  if (!made || block_count == sizeof blocks / sizeof *blocks) abort();
  blocks[__atomic_fetch_add(&block_count, 1, __ATOMIC_RELAXED)] = {(uintptr_t)made, size, true};
  return made;
}

// The memory is kept. No address is given out twice, so that a dangling pointer stays so.
void end_block(void *start) {
  for (size_t at = 0; at < block_count; at++) blocks[at].is_live &= blocks[at].start != (uintptr_t)start;
}

void print(int line, const char *name, long long number) { printf("probe %d %s %lld\n", line, name, number); }

void print_memory(const char *kind, uintptr_t at, uintptr_t start, size_t size) {
  printf("%s[%zu]", kind, size);
  if (at != start) printf("+%zu", (size_t)(at - start));
}

bool print_if_known_to_driver(uintptr_t at) {
#ifdef __CUDACC__
  unsigned type = 0, is_managed = 0;
  CUdeviceptr start = 0;
  size_t size = 0;
  CUmemoryPool pool = nullptr;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                 CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
  void *answers[] = {&type, &is_managed, &start, &size, &pool};
  if (cuPointerGetAttributes(5, asked, answers, at) == CUDA_SUCCESS && type != 0) {
    print_memory(is_managed ? "managed" : pool ? "pool" : type == CU_MEMORYTYPE_HOST ? "pinned" : "device", at, start, size);
    return true;
  }
#endif
  return false;
}

// An address that neither knows is taken as freed, so a probe is never about the stack.
void print(int line, const char *name, const void *pointer) {
  uintptr_t at = (uintptr_t)pointer;
  const Block *block = blocks, *end = blocks + block_count;
  while (block != end && !(block->is_live && block->start <= at && at <= block->start + block->size)) block++;
  printf("probe %d %s ", line, name);
  if (!pointer) printf("null");
  else if (print_if_known_to_driver(at)) {}
  else if (block != end) print_memory("pageable", at, block->start, block->size);
  else printf("freed");
  printf("\n");
}
}  // namespace probe
