// Moves and swaps, and small classes that stand for one other value.
namespace std {
// The engine evaluates these two itself.
template <class T> T &&move(T &&);
template <class T> T &&forward(T &&);

template <class T> T *addressof(T &object) { return &object; }
template <class T> T *launder(T *pointer) { return pointer; }
template <class T> const T &as_const(T &object) { return object; }
template <class T> void swap(T &a, T &b) {
  if (__cudalint_is_certain(__cudalint_is_array(&a))) { __cudalint_invalidate(&a); __cudalint_invalidate(&b); return; }
  T held(move(a)); a = move(b); b = move(held);
}
template <class T, class U = T> T exchange(T &object, U &&value) { T old(move(object)); object = forward<U>(value); return old; }

template <class T> struct reference_wrapper {
  T *__at;
  reference_wrapper(T &object) : __at(&object) {}
  operator T &() const { return *__at; }
  T &get() const { return *__at; }
};
template <class T> reference_wrapper<T> ref(T &object) { return reference_wrapper<T>(object); }
template <class T> reference_wrapper<const T> cref(const T &object) { return reference_wrapper<const T>(object); }

template <class F> using function = void (*)();

struct nullopt_t {};
constexpr nullopt_t nullopt{};
template <class T> union __slot { T value; };
template <class T> class optional {
  __slot<T> __held = __cudalint_blank((__slot<T> *)0);
  bool __is_set;
 public:
  typedef T value_type;
  optional() : __is_set(false) {}
  optional(nullopt_t) : __is_set(false) {}
  optional(const T &value) : __is_set(true) { new (&__held.value) T(value); }
  optional(T &&value) : __is_set(true) { new (&__held.value) T(move(value)); }
  optional(const optional &other) : __is_set(other.__is_set) { if (__is_set) new (&__held.value) T(other.__held.value); }
  optional(optional &&other) : __is_set(other.__is_set) { if (__is_set) new (&__held.value) T(move(other.__held.value)); }
  template <class U> optional(const optional<U> &other) : __is_set(other.__is_set) { if (__is_set) new (&__held.value) T(*other); }
  ~optional() { if (__cudalint_is_object(&__held.value) && __is_set) __cudalint_destroy(&__held.value, 1); }
  optional &operator=(optional other) {
    if (!other.__is_set) reset();
    else if (__cudalint_is_object(&__held.value) && __is_set) __held.value = move(other.__held.value);
    else { new (&__held.value) T(move(other.__held.value)); __is_set = true; }
    return *this;
  }
  template <class... Ts> T &emplace(Ts &&...values) { reset(); __is_set = true; return *new (&__held.value) T(forward<Ts>(values)...); }
  void reset() { if (__cudalint_is_object(&__held.value) && __is_set) __cudalint_destroy(&__held.value, 1); __is_set = false; }
  bool has_value() const { return __is_set; }
  explicit operator bool() const { return __is_set; }
  T &operator*() const { return (T &)__held.value; }
  T *operator->() const { return (T *)&__held.value; }
  T &value() const { if (__cudalint_is_certain(!__is_set)) throw bad_optional_access(); return (T &)__held.value; }
  T value_or(T otherwise) const { if (__is_set) return __held.value; return otherwise; }
  bool operator==(nullopt_t) const { return !__is_set; }
  bool operator!=(nullopt_t) const { return __is_set; }
  // Without these, a comparison would go through `operator bool`.
  template <class U> bool operator==(const U &) const;
  template <class U> friend bool operator==(const U &, const optional &);
  template <class U> bool operator!=(const U &) const;
  template <class U> friend bool operator!=(const U &, const optional &);
  template <class U> bool operator<(const U &) const;
  template <class U> friend bool operator<(const U &, const optional &);
  template <class U> bool operator<=(const U &) const;
  template <class U> friend bool operator<=(const U &, const optional &);
  template <class U> bool operator>(const U &) const;
  template <class U> friend bool operator>(const U &, const optional &);
  template <class U> bool operator>=(const U &) const;
  template <class U> friend bool operator>=(const U &, const optional &);
};
template <class T> optional<T> make_optional(T value) { return optional<T>(move(value)); }
}  // namespace std
