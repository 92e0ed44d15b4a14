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
  typedef size_t size_type;
  T *data() { return __all; }
  T *begin() { return __all; }
  T *end() { return __all + N; }
  T &operator[](size_t at) { return __all[at]; }
  T &at(size_t at) { if (__cudalint_is_certain(at >= N)) throw out_of_range(); return __all[at]; }
  T &front() { return __all[0]; }
  T &back() { return __all[N - 1]; }
  const T *data() const { return __all; }
  const T *begin() const { return __all; }
  const T *end() const { return __all + N; }
  const T *cbegin() const { return __all; }
  const T *cend() const { return __all + N; }
  const T &operator[](size_t at) const { return __all[at]; }
  const T &at(size_t at) const { if (__cudalint_is_certain(at >= N)) throw out_of_range(); return __all[at]; }
  const T &front() const { return __all[0]; }
  const T &back() const { return __all[N - 1]; }
  size_t size() const { return N; }
  bool empty() const { return N == 0; }
  void fill(const T &value) { __cudalint_write(__all, N * sizeof(T)); __cudalint_fill(__all, N, &value); }
};
template <class T, class... Ts> array(T, Ts...) -> array<T, 1 + sizeof...(Ts)>;

template <class T> struct allocator { enum { __kind = __pageable_memory }; };
template <class A> struct __memory_of { enum { kind = __cudalint_memory_of((A *)0) }; };

// The block's extent is that of the elements, until `reserve` or `clear` leaves room of an unknown size. It moves only where
// it is sure to have no room: libstdc++, libc++ and MSVC give a vector's first block just the room that is asked for.
template <class T, class A = allocator<T>> class vector {
 protected:
  T *__begin; size_t __size, __reserved;
  enum { __kind = __memory_of<A>::kind };
  static T *__make(size_t count) { return __cudalint_allocate(count * sizeof(T), (T *)0, __memory_of<A>::kind); }
  void __set(size_t count) { T *old = __begin; __begin = __cudalint_grow_to(old, __size = count); __cudalint_leave(old, __begin); }
  T *__shift(T *at, long by) {
    T *old = __begin;
    __begin = __cudalint_grow(old, __size += by); __cudalint_invalidate(__begin); __cudalint_leave(old, __begin);
    return __begin + (at - old);
  }
 public:
  typedef T value_type;
  typedef size_t size_type;
  typedef T *iterator;
  typedef const T *const_iterator;
  vector() : __begin(__make(0)), __size(0) {}
  explicit vector(size_t count) : __begin(__make(count)), __size(count) { __cudalint_construct(__begin, count); }
  // One template stands for two overloads, here and in `push_back`, so that an argument of unknown type still chooses it.
  template <class V = T> vector(size_t count, const V &second) : __begin(__make(count)), __size(count) {
    if (__cudalint_is_certain(is_same_v<V, A>)) __cudalint_construct(__begin, count);
    else { const T &value = second; __cudalint_construct(__begin, count, &value); }
  }
  vector(size_t count, const T &value, const A &) : vector(count, value) {}
  template <class U> vector(U *first, U *last) : __begin(__make(last - first)), __size(last - first) {
    __cudalint_read(first, __size * sizeof(U));
    __cudalint_copy(__begin, __size, first);
  }
  vector(initializer_list<T> all) : __begin(__make(all.__size)), __size(all.__size) { __cudalint_copy(__begin, __size, all.__begin); }
  vector(const vector &other) : __begin(__make(other.__size)), __size(other.__size) { __cudalint_copy(__begin, __size, other.__begin); }
  vector(vector &&other) : __begin(other.__begin), __size(other.__size) { other.__begin = __make(0); other.__size = 0; }
  ~vector() { __cudalint_destroy(__begin, __size); __cudalint_release(__begin); }

  vector &operator=(const vector &other) { __set(other.__size); __cudalint_assign(__begin, __size, other.__begin); return *this; }
  vector &operator=(vector &&other) {
    // Where allocators differ, the elements are moved one by one and both blocks stay.
    if (!__cudalint_is_certain(__memory_of<A>::kind != __any_memory)) { __cudalint_call(*this, other); return *this; }
    __cudalint_destroy(__begin, __size); __cudalint_release(__begin);
    __begin = other.__begin; __size = other.__size; other.__begin = __make(0); other.__size = 0;
    return *this;
  }
  vector &operator=(initializer_list<T> all) { __set(all.__size); __cudalint_assign(__begin, __size, all.__begin); return *this; }
  void assign(initializer_list<T> all) { *this = all; }
  void assign(size_t count, const T &value) { __set(count); __cudalint_invalidate(__begin); __cudalint_fill(__begin, count, &value); }
  template <class U> void assign(U *first, U *last) {
    __set(last - first);
    __cudalint_read(first, __size * sizeof(U));
    __cudalint_assign(__begin, __size, first);
  }
  void swap(vector &other) {
    T *begin = __begin; size_t size = __size;
    __begin = other.__begin; __size = other.__size; other.__begin = begin; other.__size = size;
  }

  T *data() { return __begin; }
  T *begin() { return __begin; }
  T *end() { return __begin + __size; }
  T &operator[](size_t at) { return __begin[at]; }
  T &at(size_t at) { if (__cudalint_is_certain(at >= __size)) throw out_of_range(); return __begin[at]; }
  T &front() { return __begin[0]; }
  T &back() { return __begin[__size - 1]; }
  const T *data() const { return __begin; }
  const T *begin() const { return __begin; }
  const T *end() const { return __begin + __size; }
  const T *cbegin() const { return __begin; }
  const T *cend() const { return __begin + __size; }
  const T &operator[](size_t at) const { return __begin[at]; }
  const T &at(size_t at) const { if (__cudalint_is_certain(at >= __size)) throw out_of_range(); return __begin[at]; }
  const T &front() const { return __begin[0]; }
  const T &back() const { return __begin[__size - 1]; }
  size_t size() const { return __size; }
  bool empty() const { return __size == 0; }
  size_t capacity() const { return __cudalint_unknown(); }

  void reserve(size_t count) { size_t size = __size; __set(count); __size = size; __cudalint_resize(__begin, -1); }
  void shrink_to_fit() {}
  void clear() { __cudalint_recount(__begin, __size, 0); __cudalint_resize(__begin, -1); __size = 0; }
  // An argument may lie in the old block, so that is left last.
  void resize(size_t count) {
    T *old = __begin;
    __cudalint_recount(__begin = __cudalint_grow_to(old, count), __size, count); __size = count; __cudalint_leave(old, __begin);
  }
  void resize(size_t count, const T &value) {
    T *old = __begin;
    __cudalint_recount(__begin = __cudalint_grow_to(old, count), __size, count, &value); __size = count; __cudalint_leave(old, __begin);
  }
  template <class V = T> void push_back(V &&value) {
    T *old = __begin;
    __begin = __cudalint_grow(old, ++__size); new (__begin + (__size - 1)) T(forward<V>(value)); __cudalint_leave(old, __begin);
  }
  template <class... Ts> T &emplace_back(Ts &&...values) {
    T *old = __begin;
    __begin = __cudalint_grow(old, ++__size); new (__begin + (__size - 1)) T(forward<Ts>(values)...); __cudalint_leave(old, __begin);
    return __begin[__size - 1];
  }
  void pop_back() { __cudalint_recount(__begin, __size, __size - 1); __size -= 1; }
  T *insert(const T *at, const T &value) { __cudalint_keep(&value); return __shift((T *)at, 1); }
  T *insert(const T *at, size_t count, const T &value) { __cudalint_keep(&value); return __shift((T *)at, count); }
  T *insert(const T *at, initializer_list<T> all) { __cudalint_escape(all.__begin); return __shift((T *)at, all.__size); }
  template <class U> T *insert(const T *at, U *first, U *last) { __cudalint_escape(first); return __shift((T *)at, last - first); }
  T *erase(const T *at) { return __shift((T *)at, -1); }
  T *erase(const T *first, const T *last) { return __shift((T *)first, first - last); }
};

constexpr size_t dynamic_extent = -1;
template <class T, size_t Extent = dynamic_extent> class span {
  T *__begin; size_t __size;
 public:
  typedef T element_type;
  typedef size_t size_type;
  typedef T *pointer;
  typedef T *iterator;
  span() : __begin(nullptr), __size(0) {}
  span(T *first, size_t count) : __begin(first), __size(count) {}
  template <class U> span(U *first, U *last) : __begin(first), __size(last - first) {}
  template <class Range> span(Range &&all) : __begin((T *)std::data(all)), __size(std::size(all)) {}
  T *data() const { return __begin; }
  T *begin() const { return __begin; }
  T *end() const { return __begin + __size; }
  T &operator[](size_t at) const { return __begin[at]; }
  T &front() const { return __begin[0]; }
  T &back() const { return __begin[__size - 1]; }
  size_t size() const { return __size; }
  size_t size_bytes() const { return __size * sizeof(T); }
  bool empty() const { return __size == 0; }
  span<T> first(size_t count) const { return span<T>(__begin, count); }
  span<T> last(size_t count) const { return span<T>(__begin + (__size - count), count); }
  span<T> subspan(size_t offset) const { return span<T>(__begin + offset, __size - offset); }
  span<T> subspan(size_t offset, size_t count) const {
    return span<T>(__begin + offset, __cudalint_is_certain(count == dynamic_extent) ? __size - offset : count);
  }
};
template <class T, class A> span(vector<T, A> &) -> span<T>;
template <class T, class A> span(const vector<T, A> &) -> span<const T>;
template <class T, size_t N> span(array<T, N> &) -> span<T, N>;
template <class T, size_t N> span(T (&)[N]) -> span<T, N>;

template <class Range> auto data(Range &&all) { if constexpr (__cudalint_is_certain(__cudalint_is_array(&all))) return &all[0]; else return all.data(); }
template <class Range> auto begin(Range &&all) { if constexpr (__cudalint_is_certain(__cudalint_is_array(&all))) return &all[0]; else return all.begin(); }
template <class Range> auto end(Range &&all) {
  if constexpr (__cudalint_is_certain(__cudalint_is_array(&all))) return all + __cudalint_length(&all); else return all.end();
}
template <class Range> size_t size(Range &&all) {
  if constexpr (__cudalint_is_certain(__cudalint_is_array(&all))) return __cudalint_length(&all); else return all.size();
}
}  // namespace std
