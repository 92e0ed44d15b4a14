// The tensors of TVM's FFI, which are DLPack's. `std/tensors.h` lists the primitives. Their dtypes are not followed.
namespace tvm {
namespace ffi {
struct TensorView {
  long __id;
  enum { __is_handle, __is_tensor };
  TensorView(const TensorView &other) : __id(other.__id) {}
  void *data_ptr() const { return __cudalint_tensor_data(__id, (void *)0, -1, -1); }
  DLDevice device() const {
    return DLDevice{(DLDeviceType)(kDLCPU + __cudalint_tensor_get(__id, __tensor_side)), (int)__cudalint_tensor_get(__id, __tensor_index)};
  }
  int ndim() const { return __cudalint_shape_rank(__cudalint_tensor_get(__id, __tensor_shape)); }
  int dim() const { return ndim(); }
  long size(long axis) const { return __cudalint_shape_size(__cudalint_tensor_get(__id, __tensor_shape), axis); }
  long numel() const { return __cudalint_shape_count(__cudalint_tensor_get(__id, __tensor_shape)); }
  bool IsContiguous() const { __cudalint_tensor_note(__id, __asks_density); return __cudalint_tensor_get(__id, __tensor_is_dense); }
  bool is_contiguous() const { return IsContiguous(); }
  long stride(long axis) const { __cudalint_tensor_note(__id, __asks_strides); return __cudalint_tensor_stride(__id, axis); }
  auto strides() const { __cudalint_tensor_note(__id, __asks_strides); return __cudalint_unknown(); }
};
struct Tensor : TensorView {};

struct CUDADeviceGuard {
  explicit CUDADeviceGuard(int) { __cudalint_device_guard(1); }
  ~CUDADeviceGuard() { __cudalint_device_guard(-1); }
};
inline void *__stream_of(int, int index) { __cudalint_device_stream(index); return __cudalint_unknown(); }
}  // namespace ffi
}  // namespace tvm
