// Thrust's vectors and pointers. An algorithm given raw pointers and no policy runs on the host; its other forms are
// unknown callees.
namespace thrust {
template <class T> using complex = std::complex<T>;
template <class T, class A = void> using host_vector = std::vector<T, A>;

// An element on the device, which is read and written by copies.
template <class T> struct device_reference {
  T *__at;
  operator T() const { __cudalint_device_work(); return __cudalint_unknown(); }
  void operator=(const T &) { __cudalint_device_work(); }
};

template <class T> struct device_ptr {
  T *__at;
  device_ptr() : __at(nullptr) {}
  device_ptr(T *at) : __at(at) {}
  T *get() const { return __at; }
  device_ptr operator+(long by) const { return device_ptr(__at + by); }
  device_reference<T> operator[](long at) const { return {__at + at}; }
  device_reference<T> operator*() const { return {__at}; }
};
template <class T> device_ptr<T> device_pointer_cast(T *at) { return device_ptr<T>(at); }
template <class T> T *raw_pointer_cast(const device_ptr<T> &pointer) { return pointer.__at; }
template <class T> T *raw_pointer_cast(device_reference<T> *element) { return element->__at; }
template <class T> T *raw_pointer_cast(T *pointer) { return pointer; }

template <class T, class A = void> class device_vector {
  T *__begin; size_t __size;
  static T *__make(size_t count) { __cudalint_device_work(); return __cudalint_allocate_device(count * sizeof(T), (T *)0); }
 public:
  typedef T value_type;
  device_vector() : __begin(__cudalint_allocate_device(0, (T *)0)), __size(0) {}
  device_vector(size_t count) : __begin(__make(count)), __size(count) {}
  device_vector(size_t count, const T &) : __begin(__make(count)), __size(count) {}
  template <class U> device_vector(U *first, U *last) : __begin(__make(last - first)), __size(last - first) {}
  template <class U, class B> device_vector(const std::vector<U, B> &host) : __begin(__make(host.size())), __size(host.size()) {}
  device_vector(const device_vector &other) : __begin(__make(other.__size)), __size(other.__size) {}
  device_vector(device_vector &&other) : __begin(other.__begin), __size(other.__size) { other.__begin = nullptr; other.__size = 0; }
  ~device_vector() { __cudalint_device_work(); __cudalint_release(__begin); }
  device_vector &operator=(const device_vector &other) { resize(other.__size); return *this; }
  template <class U, class B> device_vector &operator=(const std::vector<U, B> &host) { resize(host.size()); return *this; }
  device_ptr<T> data() const { return device_ptr<T>(__begin); }
  device_ptr<T> begin() const { return device_ptr<T>(__begin); }
  device_ptr<T> end() const { return device_ptr<T>(__begin + __size); }
  device_reference<T> operator[](size_t at) const { return {__begin + at}; }
  size_t size() const { return __size; }
  bool empty() const { return __size == 0; }
  void resize(size_t count) { __cudalint_device_work(); __size = count; __cudalint_resize(__begin, count * sizeof(T)); }
  void resize(size_t count, const T &) { resize(count); }
};

template <class T, class... R> void sort(T *first, T *last, R...) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class... R> void stable_sort(T *first, T *last, R...) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class U, class... R> void sort_by_key(T *first, T *last, U *values, R...) {
  __cudalint_write(first, (last - first) * sizeof(T));
  __cudalint_write(values, (last - first) * sizeof(U));
}
template <class T, class V> void fill(T *first, T *last, V) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class... R> void sequence(T *first, T *last, R...) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class... R> auto reduce(T *first, T *last, R...) { __cudalint_read(first, (last - first) * sizeof(T)); return __cudalint_unknown(); }
template <class T, class U, class... R> void inclusive_scan(T *first, T *last, U *to, R...) { std::copy(first, last, to); }
template <class T, class U, class... R> void exclusive_scan(T *first, T *last, U *to, R...) { std::copy(first, last, to); }
template <class T, class U> U *copy(T *first, T *last, U *to) { return std::copy(first, last, to); }
template <class T> T *max_element(T *first, T *last) { return std::max_element(first, last); }
template <class T> T *min_element(T *first, T *last) { return std::min_element(first, last); }
}  // namespace thrust
