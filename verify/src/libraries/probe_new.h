// Lists the memory of `operator new`.
#ifndef __CUDA_ARCH__
void *operator new(size_t size) { return probe::add_block(malloc(size + 1), size); }
void operator delete(void *pointer) noexcept { probe::end_block(pointer); }
void operator delete(void *pointer, size_t) noexcept { probe::end_block(pointer); }
#endif
