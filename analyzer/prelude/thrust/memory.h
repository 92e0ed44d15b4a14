// Thrust's allocators and its functions that allocate.
namespace thrust {
template <class T, int Kind> struct __allocator {
  enum { __kind = Kind };
  typedef T value_type;
  typedef size_t size_type;
  typedef device_ptr<T> pointer;
  pointer allocate(size_t count) { return pointer(__cudalint_allocate(count * sizeof(T), (T *)0, Kind)); }
  void deallocate(pointer block, size_t) { __cudalint_device_work(); __cudalint_release(block.__on_device); }
};
template <class T> struct device_allocator : __allocator<T, __device_memory> {};
template <class T> struct device_malloc_allocator : __allocator<T, __device_memory> {};
template <class T> struct universal_allocator : __allocator<T, __managed_memory> {};
template <class T> struct universal_host_pinned_allocator : __allocator<T, __pinned_memory> {};

template <class T> device_ptr<T> device_malloc(size_t count) { __cudalint_device_work(); return device_allocator<T>().allocate(count); }
template <class T> void device_free(device_ptr<T> block) { __cudalint_device_work(); __cudalint_release(block.__on_device); }
}  // namespace thrust
