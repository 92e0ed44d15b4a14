// Thrust's vectors and pointers. An algorithm given raw pointers and no policy runs on the host; its other forms are
// unknown callees.
namespace thrust {
template <class T, int Kind> struct __allocator {
    enum { __kind = Kind };
    typedef T value_type;
    typedef size_t size_type;
    typedef device_ptr<T> pointer;
    pointer allocate(size_t count) { return pointer(__cudalint_allocate(count * sizeof(T), (T *)0, Kind)); }
    void deallocate(pointer block, size_t) { __cudalint_device_work(); __cudalint_release(block.__at); }
};
template <class T> struct device_allocator : __allocator<T, __device_memory> {};
template <class T> struct device_malloc_allocator : __allocator<T, __device_memory> {};
template <class T> struct universal_allocator : __allocator<T, __managed_memory> {};
template <class T> struct universal_host_pinned_allocator : __allocator<T, __pinned_memory> {};

// It is aligned to its size.
template <class T> struct alignas(2 * sizeof(T)) complex { T __real, __imaginary; };
template <> struct alignas(8) complex<float> { float __real, __imaginary; };
template <> struct alignas(16) complex<double> { double __real, __imaginary; };

// An element on the device, which is read and written by copies.
template <class T> struct device_reference {
  T *__at;
  device_reference(T &element) : __at(&element) {}
  operator T() const { __cudalint_device_work(); return __cudalint_unknown(); }
  void operator=(const T &value) { __cudalint_device_work(); __cudalint_keep(&value); __cudalint_invalidate(__at); }
  void operator=(const device_reference &other) { __cudalint_device_work(); __cudalint_escape(other.__at); __cudalint_invalidate(__at); }
};
template <class T, class A> struct __reference { typedef device_reference<T> type; };
template <class T, class U> struct __reference<T, universal_allocator<U>> { typedef T &type; };
template <class T, class U> struct __reference<T, universal_host_pinned_allocator<U>> { typedef T &type; };

template <class T> struct device_ptr {
  T *__at;
  device_ptr() : __at(nullptr) {}
  device_ptr(T *at) : __at(at) {}
  // The address of a `device_reference` is that of its element.
  device_ptr(device_reference<T> *element) : __at(element->__at) {}
  T *get() const { return __at; }
  device_ptr operator+(long by) const { return device_ptr(__at + by); }
  device_reference<T> operator[](long at) const { return __at[at]; }
  device_reference<T> operator*() const { return *__at; }
};
template <class T> device_ptr<T> device_pointer_cast(T *at) { return device_ptr<T>(at); }
template <class T> device_ptr<T> device_pointer_cast(device_reference<T> *element) { return device_ptr<T>(element->__at); }
template <class T> T *raw_pointer_cast(const device_ptr<T> &pointer) { return pointer.__at; }
template <class T> T *raw_pointer_cast(device_reference<T> *element) { return element->__at; }
template <class T> T *raw_pointer_cast(T *pointer) { return pointer; }

// Its elements are made and changed on the device, so nothing is known of them.
template <class T, class A = device_allocator<T>> class device_vector {
 public:
  T *__begin; size_t __size;
    enum { __kind = std::__memory_of<A>::kind };
  static T *__make(size_t count) { return __cudalint_allocate(count * sizeof(T), (T *)0, std::__memory_of<A>::kind); }
  void __set(size_t count, const void *from) {
    __cudalint_device_work();
    if (__cudalint_is_outgrown(__begin, count * sizeof(T))) {
            T *old = __begin;
            __begin = __make(count); __cudalint_has_grown(__begin);
            __cudalint_invalidate(old); __cudalint_release(old);
        }
        __size = count; __cudalint_resize(__begin, count * sizeof(T));
    __cudalint_escape(from); __cudalint_invalidate(__begin);
  }
  typedef T value_type;
  typedef size_t size_type;
  typedef typename __reference<T, A>::type reference;
  device_vector() : __begin(__make(0)), __size(0) {}
  explicit device_vector(size_t count) : __begin(__make(count)), __size(count) { __cudalint_device_work(); }
  device_vector(size_t count, const T &value) : device_vector(count) { __cudalint_keep(&value); }
  template <class U> device_vector(U *first, U *last) : device_vector(last - first) { __cudalint_escape(first); }
  template <class U> device_vector(device_ptr<U> first, device_ptr<U> last) : device_vector(first.__at, last.__at) {}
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
  reference operator[](size_t at) const { return __begin[at]; }
  reference front() const { return __begin[0]; }
  reference back() const { return __begin[__size - 1]; }
  size_t size() const { return __size; }
  bool empty() const { return __size == 0; }

  void reserve(size_t) { __cudalint_device_work(); __cudalint_resize(__begin, -1); }
  void clear() { __set(0, nullptr); __cudalint_resize(__begin, -1); }
  void resize(size_t count) { __set(count, nullptr); }
  void resize(size_t count, const T &value) { __set(count, nullptr); __cudalint_keep(&value); }
  void push_back(const T &value) { resize(__size + 1, value); }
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

template <class T, class... R> void sort(T *first, T *last, R...) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class... R> void stable_sort(T *first, T *last, R...) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class U, class... R> void sort_by_key(T *first, T *last, U *values, R...) {
  __cudalint_write(first, (last - first) * sizeof(T));
  __cudalint_write(values, (last - first) * sizeof(U));
}
template <class T, class V> void fill(T *first, T *last, const V &value) { std::fill(first, last, value); }
template <class T, class... R> void sequence(T *first, T *last, R...) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class... R> auto reduce(T *first, T *last, R...) { __cudalint_read(first, (last - first) * sizeof(T)); return __cudalint_unknown(); }
template <class T, class U, class... R> U *inclusive_scan(T *first, T *last, U *to, R...) { return std::copy(first, last, to); }
template <class T, class U, class... R> U *exclusive_scan(T *first, T *last, U *to, R...) { return std::copy(first, last, to); }
template <class T, class U> U *copy(T *first, T *last, U *to) { return std::copy(first, last, to); }
template <class T> T *max_element(T *first, T *last) { return std::max_element(first, last); }
template <class T> T *min_element(T *first, T *last) { return std::min_element(first, last); }
}  // namespace thrust
