// What the models of tensor libraries share. A tensor and a shape are each known by a number that stands for attributes which
// never change. Those of a number from out of sight are unknown, and the same at each look.
//   __cudalint_tensor_now(t, owners)                  t, or one of another shape if its owners' first field is no longer 0
//   __cudalint_tensor_get(t, attribute)
//   __cudalint_tensor_with(t, attribute, value, ...)  another tensor over the same storage
//   __cudalint_tensor_made(t, attribute, value, ...)  another over storage of its own; `t` is 0 for one that is like no other
//   __cudalint_tensor_part(t, attribute, value, ...)  another over some part of the same storage
//   __cudalint_tensor_data(t, (T *)0, bytes, dtype)   its first element; `bytes` is the size of one, and `dtype` is -1 for any
//   __cudalint_tensor_accessed(t, (T *)0, dtype)      the same, for an accessor, which knows its strides
//   __cudalint_tensor_dtype_of((T *)0)                -1 for a type that is none; __cudalint_tensor_bytes_of(dtype)
//   __cudalint_tensor_stride(t, axis)
//   __cudalint_tensor_release(t)                      the last owner of its storage is gone
//   __cudalint_tensor_note(t, what)                   the program does this with it
//   __cudalint_shape_of(sizes, count)                 one size may be -1, if `__cudalint_shape_filled` follows
//   __cudalint_shape_filled(s, count)                 the same with that -1 worked out from the count of elements
//   __cudalint_shape_rank(s), __cudalint_shape_size(s, axis), __cudalint_shape_count(s)
//   __cudalint_shape_swapped(s, a, b), __cudalint_shape_without(s, axis), __cudalint_shape_inserted(s, axis),
//   __cudalint_shape_resized(s, axis, size)
//   __cudalint_device_guard(change)                   a guard begins with 1, or ends with -1
//   __cudalint_device_stream(index)                   the current stream of this device is taken; -1 is the current device
//   __cudalint_raise()                                a check has failed, and throws to the library's caller
enum __tensor_attribute {
  __tensor_side, __tensor_index, __tensor_dtype, __tensor_shape, __tensor_is_dense, __tensor_is_defined, __tensor_is_pinned,
  __tensor_layout
};
enum __tensor_side { __on_cpu, __on_cuda };
// Why a tensor may not be dense.
enum __tensor_layout { __no_sign_of_strides, __strided_by_view, __strided_like_source };
enum __tensor_note { __asks_density, __asks_strides, __makes_dense };

// DLPack's plain structs, which projects use outside any namespace.
enum DLDeviceType : int { kDLCPU = 1, kDLCUDA = 2, kDLCUDAHost = 3, kDLCUDAManaged = 13 };
struct DLDevice { DLDeviceType device_type; int device_id; };
