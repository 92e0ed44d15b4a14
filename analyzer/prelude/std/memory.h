// Smart pointers. A `weak_ptr` is of an unknown type, so the owners of what it is given are no longer counted.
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
  unique_ptr(element_type *owned, D deleter) : __owned(owned), __deleter((D &&)deleter) {}
  // It cannot be copied, so whatever it is made from is moved.
  unique_ptr(const unique_ptr &other) : __owned(other.__take()), __deleter((D &&)other.__deleter) {}
  template <class U, class E> unique_ptr(const unique_ptr<U, E> &other) : __owned(other.__take()), __deleter((E &&)other.__deleter) {}
  ~unique_ptr() { if (__owned) __deleter(__owned); }
  unique_ptr &operator=(unique_ptr other) { reset(other.release()); __deleter = (D &&)other.__deleter; return *this; }
  unique_ptr &operator=(decltype(nullptr)) { reset(); return *this; }
  element_type *get() const { return __owned; }
  element_type *operator->() const { return __owned; }
  element_type &operator*() const { return *__owned; }
  element_type &operator[](size_t at) const { return __owned[at]; }
  D &get_deleter() { return __deleter; }
  element_type *__take() const { element_type *owned = __owned; (element_type *&)__owned = nullptr; return owned; }
  element_type *release() { element_type *owned = __owned; __owned = nullptr; return owned; }
  void reset(element_type *owned = nullptr) { element_type *old = __owned; __owned = owned; if (old) __deleter(old); }
  void swap(unique_ptr &other) { std::swap(__owned, other.__owned); std::swap(__deleter, other.__deleter); }
  explicit operator bool() const { return __owned != nullptr; }
  // Without these, a comparison would go through `operator bool`.
  bool operator==(const unique_ptr &other) const { return __owned == other.__owned; }
  bool operator!=(const unique_ptr &other) const { return __owned != other.__owned; }
  bool operator==(decltype(nullptr)) const { return __owned == nullptr; }
  bool operator!=(decltype(nullptr)) const { return __owned != nullptr; }
  template <class U> bool operator<(const U &) const;
};
template <class T> struct __maker {
  template <class... Ts> static T *make(Ts &&...values) { return new T(forward<Ts>(values)...); }
};
template <class T> struct __maker<T[]> { static T *make(size_t count) { return new T[count](); } };
template <class T, class... Ts> unique_ptr<T> make_unique(Ts &&...values) {
  return unique_ptr<T>(__maker<T>::make(forward<Ts>(values)...));
}

struct __count { long owners; virtual void dispose(); };
template <class P, class D> struct __counted : __count {
  P owned; D deleter;
  __counted(P owned, D &deleter) : owned(owned), deleter(move(deleter)) {
    owners = 1;
    // The base may be `enable_shared_from_this`, which adds owners out of sight.
    if (__cudalint_has_unknown_base(owned)) __cudalint_escape(this);
  }
  void dispose() { deleter(owned); }
};
template <class T, class U> struct __deleter_for { typedef default_delete<U> type; };
template <class T, class U> struct __deleter_for<T[], U> { typedef default_delete<U[]> type; };
template <class T> class shared_ptr {
 public:
  typedef typename __pointee<T>::type element_type;
  element_type *__owned; __count *__shared;
  shared_ptr() : __owned(nullptr), __shared(nullptr) {}
  shared_ptr(element_type *owned) : shared_ptr(owned, default_delete<T>()) {}
  template <class U> explicit shared_ptr(U *owned) : __owned(owned) {
    typename __deleter_for<T, U>::type deleter;
    __shared = new __counted<U *, decltype(deleter)>(owned, deleter);
  }
  template <class U, class D> shared_ptr(U *owned, D deleter) : __owned(owned), __shared(new __counted<U *, D>(owned, deleter)) {}
  shared_ptr(const shared_ptr &other) : __owned(other.__owned), __shared(other.__shared) { __cudalint_share(__shared); }
  shared_ptr(shared_ptr &&other) : __owned(other.__owned), __shared(other.__shared) { other.__owned = nullptr; other.__shared = nullptr; }
  template <class U> shared_ptr(const shared_ptr<U> &other) : __owned(other.__owned), __shared(other.__shared) { __cudalint_share(__shared); }
  template <class U> shared_ptr(shared_ptr<U> &&other) : __owned(other.__owned), __shared(other.__shared) { other.__owned = nullptr; other.__shared = nullptr; }
  template <class U> shared_ptr(const shared_ptr<U> &other, element_type *part) : __owned(part), __shared(other.__shared) { __cudalint_share(__shared); }
  template <class U, class D> shared_ptr(const unique_ptr<U, D> &only) : __owned(only.__owned), __shared(nullptr) {
    if (only.__owned) __shared = new __counted<typename __pointee<U>::type *, D>(only.__take(), (D &)only.__deleter);
  }
  ~shared_ptr() { if (__cudalint_is_last(__shared)) __shared->dispose(); }
  shared_ptr &operator=(shared_ptr other) {
    __count *old = __shared;
    __owned = other.__owned; __shared = other.__shared; other.__shared = nullptr;
    if (__cudalint_is_last(old)) old->dispose();
    return *this;
  }
  element_type *get() const { return __owned; }
  element_type *operator->() const { return __owned; }
  element_type &operator*() const { return *__owned; }
  element_type &operator[](size_t at) const { return __owned[at]; }
  long use_count() const { return __cudalint_unknown(); }
  void reset() { *this = shared_ptr(); }
  template <class U> void reset(U owned) { *this = shared_ptr(owned); }
  template <class U, class D> void reset(U owned, D deleter) { *this = shared_ptr(owned, move(deleter)); }
  void swap(shared_ptr &other) { std::swap(__owned, other.__owned); std::swap(__shared, other.__shared); }
  explicit operator bool() const { return __owned != nullptr; }
  // Without these, a comparison would go through `operator bool`.
  bool operator==(const shared_ptr &other) const { return __owned == other.__owned; }
  bool operator!=(const shared_ptr &other) const { return __owned != other.__owned; }
  bool operator==(decltype(nullptr)) const { return __owned == nullptr; }
  bool operator!=(decltype(nullptr)) const { return __owned != nullptr; }
  template <class U> bool operator<(const U &) const;
};
template <class T, class... Ts> shared_ptr<T> make_shared(Ts &&...values) {
  return shared_ptr<T>(__maker<T>::make(forward<Ts>(values)...), default_delete<T>());
}
}  // namespace std
