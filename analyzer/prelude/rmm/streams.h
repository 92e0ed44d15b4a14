// rmm's streams. It throws where a call of CUDA fails, so no status is left to check.
namespace rmm {
struct cuda_stream_view {
  cudaStream_t __stream;
  cuda_stream_view() : __stream(nullptr) {}
  cuda_stream_view(cudaStream_t stream) : __stream(stream) {}
  cudaStream_t value() const { return __stream; }
  operator cudaStream_t() const { return __stream; }
  bool is_default() const { return __cudalint_unknown(); }
  bool is_per_thread_default() const { return __cudalint_unknown(); }
  void synchronize() const { __cudalint_succeeds(cudaStreamSynchronize(__stream)); }
  void synchronize_no_throw() const { synchronize(); }
};
constexpr cuda_stream_view cuda_stream_default{};
constexpr cuda_stream_view cuda_stream_legacy{cudaStreamLegacy};
constexpr cuda_stream_view cuda_stream_per_thread{cudaStreamPerThread};

class cuda_stream {
  cudaStream_t __stream;
  __unknown_layout __state;
 public:
  enum class flags : unsigned { sync_default, non_blocking };
  cuda_stream(flags how = flags::sync_default) {
    __cudalint_succeeds(cudaStreamCreateWithFlags(&__stream, (unsigned)how));
    __cudalint_escape(__stream);
  }
  cuda_stream(cuda_stream &&other) : __stream(other.__stream) { other.__stream = nullptr; }
  ~cuda_stream() { if (!__cudalint_is_certain(__stream == nullptr)) __cudalint_succeeds(cudaStreamDestroy(__stream)); }
  cuda_stream &operator=(cuda_stream &&other) { cuda_stream taken(std::move(other)); std::swap(__stream, taken.__stream); return *this; }
  bool is_valid() const { return __stream != nullptr; }
  cudaStream_t value() const { return __stream; }
  cuda_stream_view view() const { return cuda_stream_view(__stream); }
  operator cuda_stream_view() const { return cuda_stream_view(__stream); }
  explicit operator cudaStream_t() const { return __stream; }
  void synchronize() const { __cudalint_succeeds(cudaStreamSynchronize(__stream)); }
  void synchronize_no_throw() const { synchronize(); }
};

// Which of its streams a call gives is not followed.
class cuda_stream_pool {
  size_t __size;
  __unknown_layout __state;
 public:
  static constexpr size_t default_size = 16;
  explicit cuda_stream_pool(size_t size = 16, cuda_stream::flags = cuda_stream::flags::sync_default) : __size(size) {}
  cuda_stream_view get_stream(size_t = 0) const { return cuda_stream_view((cudaStream_t)__cudalint_unknown()); }
  size_t get_pool_size() const { return __size; }
};

struct exec_policy : thrust::__policy<thrust::__on_device> {
  explicit exec_policy(cuda_stream_view stream = cuda_stream_view()) : thrust::__policy<thrust::__on_device>(stream.value()) {}
  template <class R> exec_policy(cuda_stream_view stream, const R &) : exec_policy(stream) {}
};
struct exec_policy_nosync : thrust::__policy<thrust::__on_device_without_waiting> {
  explicit exec_policy_nosync(cuda_stream_view stream = cuda_stream_view())
    : thrust::__policy<thrust::__on_device_without_waiting>(stream.value()) {}
  template <class R> exec_policy_nosync(cuda_stream_view stream, const R &) : exec_policy_nosync(stream) {}
};
}  // namespace rmm
