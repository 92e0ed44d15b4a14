// Algorithms on raw pointers, as the accesses that they make.
namespace std {
template <class T, class V> void fill(T *first, T *last, const V &value) {
  __cudalint_write(first, (last - first) * sizeof(T));
  __cudalint_fill(first, last - first, &value);
}
template <class T, class V> T *fill_n(T *first, size_t count, const V &value) { fill(first, first + count, value); return first + count; }
template <class T, class V> void iota(T *first, T *last, V) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class F> void generate(T *first, T *last, F make) {
  __cudalint_call(make);
  __cudalint_write(first, (last - first) * sizeof(T));
}
template <class T, class... F> void sort(T *first, T *last, F... is_less) {
  __cudalint_call(is_less...);
  __cudalint_write(first, (last - first) * sizeof(T));
}
template <class T> void reverse(T *first, T *last) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class U> U *copy(T *first, T *last, U *to) {
  __cudalint_read(first, (last - first) * sizeof(T));
  __cudalint_escape(first);
  __cudalint_write(to, (last - first) * sizeof(U));
  return to + (last - first);
}
template <class T, class U> U *copy_n(T *first, size_t count, U *to) { return copy(first, first + count, to); }
template <class T, class V, class... F> V accumulate(T *first, T *last, V, F... add) {
  __cudalint_call(add...);
  __cudalint_read(first, (last - first) * sizeof(T));
  return __cudalint_unknown();
}
template <class T, class U> bool equal(T *first, T *last, U *other) {
  __cudalint_read(first, (last - first) * sizeof(T));
  return __cudalint_unknown();
}
template <class T> T *max_element(T *first, T *last) {
  __cudalint_read(first, (last - first) * sizeof(T));
  return first + (size_t)__cudalint_unknown();
}
template <class T> T *min_element(T *first, T *last) {
  __cudalint_read(first, (last - first) * sizeof(T));
  return first + (size_t)__cudalint_unknown();
}
}  // namespace std
