// Thrust's vectors and complex numbers.
namespace thrust {
// It is aligned to its size.
template <class T> struct alignas(2 * sizeof(T)) complex { T __real, __imaginary; };
template <> struct alignas(8) complex<float> { float __real, __imaginary; };
template <> struct alignas(16) complex<double> { double __real, __imaginary; };

template <class T, class A> struct __reference { typedef device_reference<T> type; };
template <class T, class U> struct __reference<T, universal_allocator<U>> { typedef T &type; };
template <class T, class U> struct __reference<T, universal_host_pinned_allocator<U>> { typedef T &type; };

// Its elements are made and changed on the device, so nothing is known of them.
template <class T, class A = device_allocator<T>> class device_vector {
 public:
  T *__begin; size_t __size;
  enum { __kind = std::__memory_of<A>::kind };
  static T *__make(size_t count) { return __cudalint_allocate(count * sizeof(T), (T *)0, std::__memory_of<A>::kind); }
  void __set(size_t count, const void *from) {
    T *old = __begin;
    __cudalint_device_work(); __cudalint_escape(from); __cudalint_invalidate(old);
    __begin = __cudalint_grow_to(old, __size = count); __cudalint_leave(old, __begin);
  }
  typedef T value_type;
  typedef size_t size_type;
  typedef typename __reference<T, A>::type reference;
  device_vector() : __begin(__make(0)), __size(0) {}
  explicit device_vector(size_t count) : __begin(__make(count)), __size(count) { __cudalint_device_work(); }
  device_vector(size_t count, const T &value) : device_vector(count) { __cudalint_keep(&value); }
  template <class U> device_vector(U *first, U *last) : device_vector(last - first) { __cudalint_escape(first); }
  template <class U> device_vector(device_ptr<U> first, device_ptr<U> last) : device_vector(first.__on_device, last.__on_device) {}
  device_vector(std::initializer_list<T> all) : device_vector(all.__size) { __cudalint_escape(all.__begin); }
  template <class U, class B> device_vector(const std::vector<U, B> &host) : device_vector(host.size()) { __cudalint_escape(host.data()); }
  template <class U, class B> device_vector(const device_vector<U, B> &other) : device_vector(other.__size) { __cudalint_escape(other.__begin); }
  device_vector(const device_vector &other) : device_vector(other.__size) { __cudalint_escape(other.__begin); }
  device_vector(device_vector &&other) : __begin(other.__begin), __size(other.__size) { other.__begin = __make(0); other.__size = 0; }
  ~device_vector() { __cudalint_device_work(); __cudalint_release(__begin); }

  device_vector &operator=(const device_vector &other) { __set(other.__size, other.__begin); return *this; }
  device_vector &operator=(device_vector &&other) {
    __cudalint_device_work(); __cudalint_release(__begin);
    __begin = other.__begin; __size = other.__size; other.__begin = __make(0); other.__size = 0;
    return *this;
  }
  device_vector &operator=(std::initializer_list<T> all) { __set(all.__size, all.__begin); return *this; }
  template <class U, class B> device_vector &operator=(const std::vector<U, B> &host) { __set(host.size(), host.data()); return *this; }
  template <class U, class B> device_vector &operator=(const device_vector<U, B> &other) { __set(other.__size, other.__begin); return *this; }
  void swap(device_vector &other) { std::swap(__begin, other.__begin); std::swap(__size, other.__size); }

  device_ptr<T> data() const { return device_ptr<T>(__begin); }
  device_ptr<T> begin() const { return device_ptr<T>(__begin); }
  device_ptr<T> end() const { return device_ptr<T>(__begin + __size); }
  device_ptr<T> cbegin() const { return begin(); }
  device_ptr<T> cend() const { return end(); }
  reference operator[](size_t at) const { return __begin[at]; }
  reference front() const { return __begin[0]; }
  reference back() const { return __begin[__size - 1]; }
  size_t size() const { return __size; }
  bool empty() const { return __size == 0; }

  void reserve(size_t count) { size_t size = __size; __set(count, nullptr); __size = size; __cudalint_resize(__begin, -1); }
  void clear() { __set(0, nullptr); __cudalint_resize(__begin, -1); }
  void resize(size_t count) { __set(count, nullptr); }
  void resize(size_t count, const T &value) { __set(count, nullptr); __cudalint_keep(&value); }
  void push_back(const T &value) { resize(__size + 1, value); __cudalint_has_grown(__begin); }
};

template <class T, class A = universal_allocator<T>> struct universal_vector : device_vector<T, A> {
  typedef device_vector<T, A> __base;
  universal_vector() {}
  explicit universal_vector(size_t count) : __base(count) {}
  universal_vector(size_t count, const T &value) : __base(count, value) {}
  universal_vector(std::initializer_list<T> all) : __base(all) {}
  template <class U, class B> universal_vector(const std::vector<U, B> &host) : __base(host) {}
};

template <class T, class A = std::allocator<T>> struct host_vector : std::vector<T, A> {
  typedef std::vector<T, A> __base;
  host_vector() {}
  explicit host_vector(size_t count) : __base(count) {}
  host_vector(size_t count, const T &value) : __base(count, value) {}
  template <class U> host_vector(U *first, U *last) : __base(first, last) {}
  host_vector(std::initializer_list<T> all) : __base(all) {}
  template <class U, class B> host_vector(const std::vector<U, B> &other) : __base(other.begin(), other.end()) {}
  host_vector(const host_vector &other) : __base((const __base &)other) {}
  host_vector(host_vector &&other) : __base((__base &&)other) {}
  template <class U, class B> host_vector(const device_vector<U, B> &device) { *this = device; }
  host_vector &operator=(const host_vector &other) { (__base &)*this = (const __base &)other; return *this; }
  host_vector &operator=(host_vector &&other) { (__base &)*this = (__base &&)other; return *this; }
  host_vector &operator=(std::initializer_list<T> all) { this->assign(all); return *this; }
  template <class U, class B> host_vector &operator=(const std::vector<U, B> &other) { this->assign(other.begin(), other.end()); return *this; }
  template <class U, class B> host_vector &operator=(const device_vector<U, B> &device) {
    __cudalint_device_work();
    this->__set(device.__size); __cudalint_escape(device.__begin); __cudalint_invalidate(this->__begin);
    return *this;
  }
};
}  // namespace thrust
