// PyTorch's dtypes, devices, shapes and options. `std/tensors.h` lists the primitives.
namespace c10 {
struct Half { unsigned short x; Half() = default; Half(float); operator float() const; };
struct BFloat16 { unsigned short x; BFloat16() = default; BFloat16(float); operator float() const; };
template <class T> using optional = std::optional<T>;
using std::nullopt;

enum class ScalarType : signed char {
  Byte, Char, Short, Int, Long, Half, Float, Double, ComplexHalf, ComplexFloat, ComplexDouble, Bool, QInt8, QUInt8, QInt32, BFloat16,
  QUInt4x2, QUInt2x4, Float8_e5m2 = 23, Float8_e4m3fn, Float8_e5m2fnuz, Float8_e4m3fnuz, UInt16, UInt32, UInt64
};
constexpr ScalarType kByte = ScalarType::Byte, kChar = ScalarType::Char, kShort = ScalarType::Short, kInt = ScalarType::Int,
  kLong = ScalarType::Long, kHalf = ScalarType::Half, kFloat = ScalarType::Float, kDouble = ScalarType::Double,
  kBool = ScalarType::Bool, kBFloat16 = ScalarType::BFloat16, kComplexFloat = ScalarType::ComplexFloat,
  kComplexDouble = ScalarType::ComplexDouble, kFloat8_e5m2 = ScalarType::Float8_e5m2, kFloat8_e4m3fn = ScalarType::Float8_e4m3fn,
  kUInt16 = ScalarType::UInt16, kUInt32 = ScalarType::UInt32, kUInt64 = ScalarType::UInt64;
inline size_t elementSize(ScalarType dtype) { return __cudalint_tensor_bytes_of(dtype); }

#define __DTYPE_OF(T) __cudalint_tensor_dtype_of((T *)0)

// `AT_DISPATCH_*` runs its lambda for the narrowest and the widest of its types, or once for any other that is known.

template <class Narrow, class Wide, class F> auto __dispatch(ScalarType dtype, F run) {
  if (__cudalint_is_certain((int)dtype != __DTYPE_OF(Narrow) && (int)dtype != __DTYPE_OF(Wide))) return run(__cudalint_unknown());
  if ((int)dtype == __DTYPE_OF(Narrow)) return run((Narrow *)0);
  if ((int)dtype != __DTYPE_OF(Wide)) __cudalint_raise();
  return run((Wide *)0);
}

enum class DeviceType : signed char { CPU, CUDA };
constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA;
typedef signed char DeviceIndex;
struct Device {
  DeviceType __side; DeviceIndex __index;
  enum { __names_device };
  Device(DeviceType side, DeviceIndex index = -1) : __side(side), __index(index) {}
  Device(const char *) : __side(__cudalint_unknown()), __index(__cudalint_unknown()) {}
  DeviceType type() const { return __side; }
  DeviceIndex index() const { return __index; }
  bool has_index() const { return __index != -1; }
  bool is_cuda() const { return __side == kCUDA; }
  bool is_cpu() const { return __side == kCPU; }
  bool operator==(const Device &other) const { return __side == other.__side && __index == other.__index; }
  bool operator!=(const Device &other) const { return !(*this == other); }
};

struct IntArrayRef {
  long __shape;
  enum { __is_handle };
  IntArrayRef() : __shape(__cudalint_shape_of((long *)0, 0)) {}
  IntArrayRef(const IntArrayRef &other) : __shape(other.__shape) {}
  IntArrayRef(std::initializer_list<long> sizes) : __shape(__cudalint_shape_of(sizes.__begin, sizes.__size)) {}
  IntArrayRef(long size) : __shape(__cudalint_shape_of(&size, 1)) {}
  IntArrayRef(const std::vector<long> &sizes) : __shape(__cudalint_shape_of(sizes.data(), sizes.size())) {}
  IntArrayRef(long shape, __tensor_attribute) : __shape(shape) {}
  long operator[](size_t axis) const { return __cudalint_shape_size(__shape, axis); }
  long at(size_t axis) const { return __cudalint_shape_size(__shape, axis); }
  long front() const { return __cudalint_shape_size(__shape, 0); }
  long back() const { return __cudalint_shape_size(__shape, -1); }
  size_t size() const { return __cudalint_shape_rank(__shape); }
  bool operator==(const IntArrayRef &) const { return __cudalint_unknown(); }
  bool operator!=(const IntArrayRef &) const { return __cudalint_unknown(); }
};

struct DeprecatedTypeProperties {
  long __id;
  enum { __is_handle };
  DeprecatedTypeProperties(long id) : __id(id) {}
  bool is_cuda() const { return __cudalint_tensor_get(__id, __tensor_side) == __on_cuda; }
  ScalarType scalarType() const { return (ScalarType)__cudalint_tensor_get(__id, __tensor_dtype); }
  operator ScalarType() const { return scalarType(); }
};

// What is not set is -1, and is then taken from another tensor or from PyTorch's defaults.
struct TensorOptions {
  int __side, __index, __dtype, __is_pinned;
  // No method that is left out here, such as `memory_format`, has gone into it.
  bool __is_plain = true;
  enum { __is_handle };
  bool __keeps(bool is_dense) const { return __cudalint_is_certain(__is_plain) ? is_dense : (bool)__cudalint_unknown(); }
  TensorOptions __with(int side, int index, int dtype, int is_pinned) const {
    TensorOptions changed(side, index, dtype, is_pinned);
    changed.__is_plain = __is_plain;
    return changed;
  }
  TensorOptions(int side, int index, int dtype, int is_pinned) : __side(side), __index(index), __dtype(dtype), __is_pinned(is_pinned) {}
  TensorOptions() : __side(-1), __index(-1), __dtype(-1), __is_pinned(0) {}
  TensorOptions(ScalarType dtype) : __side(-1), __index(-1), __dtype((int)dtype), __is_pinned(0) {}
  TensorOptions(Device device) : __side((int)device.__side), __index(device.__index), __dtype(-1), __is_pinned(0) {}
  TensorOptions(DeviceType side) : __side((int)side), __index(-1), __dtype(-1), __is_pinned(0) {}
  TensorOptions(const DeprecatedTypeProperties &type)
    : __side(__cudalint_tensor_get(type.__id, __tensor_side)), __index(-1), __dtype((int)type.scalarType()), __is_pinned(0) {}
  TensorOptions dtype(ScalarType dtype) const { return __with(__side, __index, (int)dtype, __is_pinned); }
  TensorOptions device(Device device) const { return __with((int)device.__side, device.__index, __dtype, __is_pinned); }
  TensorOptions device(DeviceType side, DeviceIndex index) const { return __with((int)side, index, __dtype, __is_pinned); }
  TensorOptions pinned_memory(bool is_pinned) const { return __with(__side, __index, __dtype, is_pinned); }
  TensorOptions requires_grad(bool) const { return __with(__side, __index, __dtype, __is_pinned); }
};
inline TensorOptions dtype(ScalarType dtype) { return TensorOptions(dtype); }
inline TensorOptions device(Device device) { return TensorOptions(device); }
}  // namespace c10

namespace at { using namespace c10; }
namespace torch {
using namespace at;
typedef at::ScalarType Dtype;
constexpr Dtype kUInt8 = c10::kByte, kInt8 = c10::kChar, kInt16 = c10::kShort, kInt32 = c10::kInt, kInt64 = c10::kLong,
  kFloat16 = c10::kHalf, kFloat32 = c10::kFloat, kFloat64 = c10::kDouble, kU8 = c10::kByte, kI8 = c10::kChar, kI16 = c10::kShort,
  kI32 = c10::kInt, kI64 = c10::kLong, kF16 = c10::kHalf, kF32 = c10::kFloat, kF64 = c10::kDouble;
}  // namespace torch
