// rmm's memory resources, each as the kind of memory that it gives. One that is left out may give any.
namespace rmm {
struct __resource {
  int __memory;
  __unknown_layout __state;
  explicit __resource(int memory) : __memory(memory) {}
  void *allocate_sync(size_t size, size_t = 0) const {
    __cudalint_device_work();
    return __cudalint_allocate(size, (void *)0, __cudalint_known_or(__memory, __any_memory));
  }
  void deallocate_sync(void *block, size_t, size_t = 0) const { __cudalint_device_work(); __cudalint_release(block); }
  // Earlier releases have the stream last, and those calls are not followed.
  template <class S, class... R> void *allocate(const S &, size_t size, const R &...) const {
    if (__cudalint_is_certain(!std::is_integral_v<S>)) return allocate_sync(size);
    __cudalint_device_work();
    return __cudalint_unknown();
  }
  template <class S, class P, class... R> void deallocate(const S &first, const P &block, const R &...) const {
    __cudalint_device_work();
    if (__cudalint_is_certain(std::is_pointer_v<P>)) __cudalint_release(block); else __cudalint_call(first, block);
  }
};

struct device_async_resource_ref : __resource {
  template <class R> device_async_resource_ref(const R &resource) : __resource(__cudalint_memory_in(resource)) {}
};

namespace mr {
struct cuda_memory_resource : __resource { cuda_memory_resource() : __resource(__device_memory) {} };
struct managed_memory_resource : __resource { managed_memory_resource() : __resource(__managed_memory) {} };
struct pinned_host_memory_resource : __resource { pinned_host_memory_resource() : __resource(__pinned_memory) {} };
struct cuda_async_memory_resource : __resource {
  template <class... A> cuda_async_memory_resource(const A &...) : __resource(__pool_memory) {}
};
// It is a template in earlier releases.
template <class Upstream = void> struct pool_memory_resource : __resource {
  template <class R, class... A> pool_memory_resource(const R &upstream, const A &...) : __resource(__cudalint_memory_in(upstream)) {}
};

// What the path has last set. Code out of sight, or a change of device, may give another resource.
int __current_memory = __device_memory;
inline int __usual_memory() { return __cudalint_known_or(__current_memory, __device_memory) | __assumed_memory; }
inline device_async_resource_ref get_current_device_resource_ref() { return __resource(__usual_memory()); }
template <class R> auto set_current_device_resource(const R &resource) {
  __current_memory = __cudalint_memory_in(resource);
  return __cudalint_unknown();
}
template <class R> auto set_current_device_resource_ref(const R &resource) { return set_current_device_resource(resource); }
template <class D, class R> auto set_per_device_resource(const D &, const R &resource) { return set_current_device_resource(resource); }
inline auto reset_current_device_resource() { __current_memory = __device_memory; return __cudalint_unknown(); }

// It may be given any resource.
template <class T> struct thrust_allocator : thrust::__allocator<T, __device_memory | __assumed_memory> {};
}  // namespace mr
template <class T> using device_vector = thrust::device_vector<T, mr::thrust_allocator<T>>;
}  // namespace rmm
