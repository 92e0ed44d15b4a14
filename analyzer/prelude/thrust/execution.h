// Thrust's execution policies. Its algorithms are rows of engine/src/model/algorithm/table.rs.
namespace thrust {
enum __systems { __on_host, __on_device, __on_device_without_waiting };
template <int System> struct __policy {
  enum { __system = System };
  cudaStream_t __stream;
  __policy(cudaStream_t stream) : __stream(stream) {}
  __policy on(cudaStream_t stream) const { return __policy(stream); }
  // The allocator of temporary storage.
  template <class A> __policy operator()(A &&allocator) const { __cudalint_call(allocator); return *this; }
};
constexpr __policy<__on_host> host(nullptr);
constexpr __policy<__on_host> seq(nullptr);
constexpr __policy<__on_device> device(nullptr);
namespace cuda {
constexpr __policy<__on_device> par(nullptr);
constexpr __policy<__on_device_without_waiting> par_nosync(nullptr);
}
namespace system { namespace cuda = thrust::cuda; }

// These let a call with no qualifier find the common algorithms.
template <class T, class... R> void sort(T *, T *, R...);
template <class T, class... R> void stable_sort(T *, T *, R...);
template <class T, class U, class... R> void sort_by_key(T *, T *, U *, R...);
template <class T, class V> void fill(T *, T *, const V &);
template <class T, class... R> void sequence(T *, T *, R...);
template <class T, class... R> auto reduce(T *, T *, R...);
template <class T, class U, class... R> U *inclusive_scan(T *, T *, U *, R...);
template <class T, class U, class... R> U *exclusive_scan(T *, T *, U *, R...);
template <class T, class U> U *copy(T *, T *, U *);
template <class T> T *max_element(T *, T *);
template <class T> T *min_element(T *, T *);
}  // namespace thrust
