// The C and C++ libraries, as far as they hold, move or own memory. What is left out is an unknown callee.
//
// The models are built on primitives of the engine:
//   __cudalint_allocate(bytes, (T *)0)     host memory that a container owns; also __cudalint_allocate_device
//   __cudalint_resize(p, bytes)            changes its extent in place; -1 makes the extent unknown
//   __cudalint_release(p)
//   __cudalint_read(p, bytes)              an access by the host; also __cudalint_write
//   __cudalint_copy(to, from, bytes)       moves what is known of the contents
//   __cudalint_escape(p)                   something out of sight may keep what p points to; also __cudalint_forget
//   __cudalint_is_object(p)                whether *p has a destructor, or may have
//   __cudalint_share(count)                adds an owner; __cudalint_is_last removes one, and is true only for certain
//   __cudalint_device_work(...)            a library queues work and may wait for it
//   __cudalint_unknown()
typedef unsigned long size_t;
typedef long ssize_t;
typedef long ptrdiff_t;
typedef long off_t;
typedef long intptr_t;
typedef unsigned long uintptr_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;
typedef unsigned char u_int8_t;
typedef unsigned int u_int32_t;
typedef unsigned long u_int64_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace std {
typedef unsigned long size_t;
typedef long ptrdiff_t;
typedef long intptr_t;
typedef unsigned long uintptr_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;
enum class byte : unsigned char {};
extern istream cin;
}  // namespace std
