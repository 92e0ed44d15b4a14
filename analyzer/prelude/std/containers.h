// Containers that keep their elements side by side.
namespace std {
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
}  // namespace std
