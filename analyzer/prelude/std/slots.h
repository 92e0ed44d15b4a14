// Containers that do not keep their elements side by side. One has a model if its keys are whole numbers and its elements
// plain data, and is of an unknown type otherwise. A method that is left out, as are all that give an iterator, makes the
// elements unknown for good.
namespace std {
template <class T> class __slots {
 protected:
  T *__block;
  __unknown_layout __state;
  template <class K> T &__at(const K &key) const { return *__cudalint_slot(__block, key); }
 public:
  typedef size_t size_type;
  __slots() : __block(__cudalint_allocate(0, (T *)0, __any_memory)) { __cudalint_resize(__block, -1); }
  __slots(const __slots &other) : __block(__cudalint_unknown()) { __cudalint_call(other.__block); }
  __slots &operator=(const __slots &other) { __cudalint_call(__block, other.__block); return *this; }
};

template <class T> constexpr bool __is_plain = __cudalint_is_certain(!__cudalint_is_object((T *)0));
template <class T> constexpr bool __is_whole = __cudalint_is_certain(is_integral_v<T>) || __cudalint_is_certain(is_enum_v<T>);

template <class K, class V, bool IsOrdered, size_t Options> struct __map : __slots<V> {
  typedef K key_type;
  typedef V mapped_type;
  // Under the program's own comparison, two numbers may be one key.
  __map() { if (Options > 0) __cudalint_escape(this->__block); }
  V &operator[](const K &key) { return this->__at(key); }
  V &at(const K &key) const { return this->__at(key); }
  size_t count(const K &) const { return __cudalint_unknown(); }
  bool contains(const K &) const { return __cudalint_unknown(); }
};
template <class K, class V, class... Options> using map =
  conditional_t<__is_whole<K> && __is_plain<V>, __map<K, V, true, sizeof...(Options)>, __unknown_map>;
template <class K, class V, class... Options> using unordered_map =
  conditional_t<__is_whole<K> && __is_plain<V>, __map<K, V, false, sizeof...(Options)>, __unknown_unordered_map>;

template <class T> class __list : public __slots<T> {
 protected:
  long __first, __size;
 public:
  typedef T value_type;
  __list() : __first(0), __size(0) {}
  void push_back(const T &value) { new (&this->__at(__first + __size)) T(value); __size += 1; }
  void push_front(const T &value) { new (&this->__at(__first - 1)) T(value); __first -= 1; __size += 1; }
  void pop_back() { __size -= 1; }
  void pop_front() { __first += 1; __size -= 1; }
  T &front() const { return this->__at(__first); }
  T &back() const { return this->__at(__first + __size - 1); }
  size_t size() const { return __size; }
  bool empty() const { return __size == 0; }
};
template <class T> struct __deque : __list<T> {
  __deque() {}
  T &operator[](size_t at) const { return this->__at(this->__first + (long)at); }
  T &at(size_t at) const { return this->__at(this->__first + (long)at); }
};
template <class T, class... Options> using list = conditional_t<__is_plain<T>, __list<T>, __unknown_list>;
template <class T, class... Options> using deque = conditional_t<__is_plain<T>, __deque<T>, __unknown_deque>;
}  // namespace std
