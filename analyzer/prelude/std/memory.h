// Smart pointers.
namespace std {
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
}  // namespace std
