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

template <class T> struct complex { T __real, __imaginary; };
template <class A, class B> struct pair { A first; B second; };
template <class A, class B> pair<A, B> make_pair(A a, B b) { return {move(a), move(b)}; }
template <class A, class B> struct is_same { static constexpr bool value = false; };
template <class A> struct is_same<A, A> { static constexpr bool value = true; };
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;
template <bool C, class A, class B> struct conditional { typedef A type; };
template <class A, class B> struct conditional<false, A, B> { typedef B type; };
template <bool C, class A, class B> using conditional_t = typename conditional<C, A, B>::type;
template <bool C, class T = void> struct enable_if { typedef T type; };
template <bool C, class T = void> using enable_if_t = T;
template <class T> using remove_cv_t = T;
template <class T> using remove_const_t = T;
template <class T> using decay_t = T;
template <class T> using remove_reference_t = T;

template <class T> T *addressof(T &object) { return &object; }
template <class T> void swap(T &a, T &b) { T held(move(a)); a = move(b); b = move(held); }
template <class T, class U> T exchange(T &object, U &&value) { T old(move(object)); object = forward<U>(value); return old; }

template <class T> struct initializer_list {
  T *__begin; size_t __size;
  initializer_list() : __begin(nullptr), __size(0) {}
  template <size_t N> initializer_list(T (&all)[N]) : __begin(all), __size(N) {}
  T *begin() const { return __begin; }
  T *end() const { return __begin + __size; }
  size_t size() const { return __size; }
};

template <class T, size_t N> struct array {
  T __all[N];
  typedef T value_type;
  T *data() { return __all; }
  T *begin() { return __all; }
  T *end() { return __all + N; }
  T &operator[](size_t at) { return __all[at]; }
  T &at(size_t at) { return __all[at]; }
  T &front() { return __all[0]; }
  T &back() { return __all[N - 1]; }
  size_t size() const { return N; }
  void fill(const T &) { __cudalint_write(__all, N * sizeof(T)); }
};

template <class T> struct allocator {};
template <class T, class A> struct __storage {
  // Another allocator may give any kind of memory.
  static T *make(size_t) { return __cudalint_unknown(); }
};
template <class T> struct __storage<T, void> {
  static T *make(size_t count) { return __cudalint_allocate(count * sizeof(T), (T *)0); }
};
template <class T> struct __storage<T, allocator<T>> : __storage<T, void> {};

// The block never moves, so a pointer that growth would invalidate stays valid here.
template <class T, class A = void> class vector {
  T *__begin; size_t __size, __reserved;
  void __set(size_t count) { __size = count; __cudalint_resize(__begin, count * sizeof(T)); }
 public:
  typedef T value_type;
  typedef size_t size_type;
  typedef T *iterator;
  typedef T *const_iterator;
  vector() : __begin(__storage<T, A>::make(0)), __size(0) {}
  vector(size_t count) : __begin(__storage<T, A>::make(count)), __size(count) {}
  vector(size_t count, const T &) : __begin(__storage<T, A>::make(count)), __size(count) {}
  template <class U> vector(U *first, U *last) : __begin(__storage<T, A>::make(last - first)), __size(last - first) {
    __cudalint_read(first, __size * sizeof(U));
  }
  vector(initializer_list<T> all) : __begin(__storage<T, A>::make(all.__size)), __size(all.__size) {
    if (!__cudalint_is_object(__begin)) __cudalint_copy(__begin, all.__begin, __size * sizeof(T));
  }
  vector(const vector &other) : __begin(__storage<T, A>::make(other.__size)), __size(other.__size) {
    if (!__cudalint_is_object(__begin)) __cudalint_copy(__begin, other.__begin, __size * sizeof(T));
  }
  vector(vector &&other) : __begin(other.__begin), __size(other.__size) { other.__begin = __storage<T, A>::make(0); other.__size = 0; }
  ~vector() { if (__cudalint_is_object(__begin)) __cudalint_escape(__begin); __cudalint_release(__begin); }
  vector &operator=(vector other) { swap(other); return *this; }
  void swap(vector &other) {
    T *begin = __begin; size_t size = __size;
    __begin = other.__begin; __size = other.__size; other.__begin = begin; other.__size = size;
  }
  T *data() const { return __begin; }
  T *begin() const { return __begin; }
  T *end() const { return __begin + __size; }
  T *cbegin() const { return __begin; }
  T *cend() const { return __begin + __size; }
  T &operator[](size_t at) const { return __begin[at]; }
  T &at(size_t at) const { return __begin[at]; }
  T &front() const { return __begin[0]; }
  T &back() const { return __begin[__size - 1]; }
  size_t size() const { return __size; }
  size_t capacity() const { return __cudalint_unknown(); }
  bool empty() const { return __size == 0; }
  void reserve(size_t) { __cudalint_resize(__begin, -1); }
  void clear() { __size = 0; __cudalint_resize(__begin, -1); __cudalint_forget(__begin); }
  void resize(size_t count) { __set(count); }
  void resize(size_t count, const T &) { __set(count); }
  void assign(size_t count, const T &) { __set(count); __cudalint_forget(__begin); }
  void push_back(T value) { __set(__size + 1); new (__begin + (__size - 1)) T(move(value)); }
  template <class... Ts> T &emplace_back(Ts &&...values) {
    __set(__size + 1);
    return *new (__begin + (__size - 1)) T(forward<Ts>(values)...);
  }
};

template <class T> struct default_delete { void operator()(T *owned) const { delete owned; } };
template <class T> struct default_delete<T[]> { void operator()(T *owned) const { delete[] owned; } };
template <class T> struct __pointee { typedef T type; };
template <class T> struct __pointee<T[]> { typedef T type; };

template <class T, class D = default_delete<T>> class unique_ptr {
 public:
  typedef typename __pointee<T>::type element_type;
  element_type *__owned; D __deleter;
  unique_ptr() : __owned(nullptr) {}
  unique_ptr(element_type *owned) : __owned(owned) {}
  unique_ptr(element_type *owned, D deleter) : __owned(owned), __deleter(deleter) {}
  unique_ptr(unique_ptr &&other) : __owned(other.release()), __deleter(other.__deleter) {}
  template <class U> unique_ptr(unique_ptr<U> &&other) : __owned(other.release()) {}
  ~unique_ptr() { if (__owned) __deleter(__owned); }
  unique_ptr &operator=(unique_ptr other) { reset(other.release()); __deleter = other.__deleter; return *this; }
  element_type *get() const { return __owned; }
  element_type *operator->() const { return __owned; }
  element_type &operator*() const { return *__owned; }
  element_type &operator[](size_t at) const { return __owned[at]; }
  operator bool() const { return __owned != nullptr; }
  element_type *release() { element_type *owned = __owned; __owned = nullptr; return owned; }
  void reset(element_type *owned = nullptr) { element_type *old = __owned; __owned = owned; if (old) __deleter(old); }
};
template <class T> struct __maker {
  template <class... Ts> static T *make(Ts &&...values) { return new T(forward<Ts>(values)...); }
};
template <class T> struct __maker<T[]> { static T *make(size_t count) { return new T[count](); } };
template <class T, class... Ts> unique_ptr<T> make_unique(Ts &&...values) {
  return unique_ptr<T>(__maker<T>::make(forward<Ts>(values)...));
}

struct __count { long owners; virtual void dispose(); };
template <class T, class D> struct __counted : __count {
  T *owned; D deleter;
  __counted(T *owned, D deleter) : owned(owned), deleter(deleter) { owners = 1; }
  void dispose() { deleter(owned); }
};
template <class T> class shared_ptr {
  void __leave() { if (__cudalint_is_last(__shared)) __shared->dispose(); }
 public:
  typedef typename __pointee<T>::type element_type;
  element_type *__owned; __count *__shared;
  shared_ptr() : __owned(nullptr), __shared(nullptr) {}
  shared_ptr(element_type *owned) : shared_ptr(owned, default_delete<T>()) {}
  template <class D> shared_ptr(element_type *owned, D deleter) : __owned(owned), __shared(new __counted<element_type, D>(owned, deleter)) {}
  shared_ptr(const shared_ptr &other) : __owned(other.__owned), __shared(other.__shared) { __cudalint_share(__shared); }
  template <class U> shared_ptr(const shared_ptr<U> &other) : __owned(other.__owned), __shared(other.__shared) { __cudalint_share(__shared); }
  ~shared_ptr() { __leave(); }
  shared_ptr &operator=(shared_ptr other) { __leave(); __owned = other.__owned; __shared = other.__shared; other.__shared = nullptr; return *this; }
  element_type *get() const { return __owned; }
  element_type *operator->() const { return __owned; }
  element_type &operator*() const { return *__owned; }
  element_type &operator[](size_t at) const { return __owned[at]; }
  operator bool() const { return __owned != nullptr; }
  void reset() { *this = shared_ptr(); }
  void reset(element_type *owned) { *this = shared_ptr(owned); }
  template <class D> void reset(element_type *owned, D deleter) { *this = shared_ptr(owned, deleter); }
};
template <class T, class... Ts> shared_ptr<T> make_shared(Ts &&...values) { return shared_ptr<T>(new T(forward<Ts>(values)...)); }

template <class F> using function = void (*)();

template <class T, size_t N> T *begin(T (&all)[N]) { return all; }
template <class T, size_t N> T *end(T (&all)[N]) { return all + N; }
template <class T, size_t N> size_t size(T (&)[N]) { return N; }
template <class T, class V> void fill(T *first, T *last, V) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class V> void fill_n(T *first, size_t count, V) { __cudalint_write(first, count * sizeof(T)); }
template <class T, class V> void iota(T *first, T *last, V) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class F> void generate(T *first, T *last, F) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class... F> void sort(T *first, T *last, F...) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T> void reverse(T *first, T *last) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class U> U *copy(T *first, T *last, U *to) {
  __cudalint_read(first, (last - first) * sizeof(T));
  __cudalint_escape(first);
  __cudalint_write(to, (last - first) * sizeof(U));
  return to + (last - first);
}
template <class T, class U> U *copy_n(T *first, size_t count, U *to) { return copy(first, first + count, to); }
template <class T, class V, class... F> V accumulate(T *first, T *last, V, F...) {
  __cudalint_read(first, (last - first) * sizeof(T));
  return __cudalint_unknown();
}
template <class T, class U> bool equal(T *first, T *last, U *other) {
  __cudalint_read(first, (last - first) * sizeof(T));
  return __cudalint_unknown();
}
template <class T> T *max_element(T *first, T *last) { __cudalint_read(first, (last - first) * sizeof(T)); return __cudalint_unknown(); }
template <class T> T *min_element(T *first, T *last) { __cudalint_read(first, (last - first) * sizeof(T)); return __cudalint_unknown(); }
}  // namespace std
