// Algorithms on raw pointers, as the accesses that they make.
namespace std {
template <class T, size_t N> T *begin(T (&all)[N]) { return all; }
template <class T, size_t N> T *end(T (&all)[N]) { return all + N; }
template <class T, size_t N> size_t size(T (&)[N]) { return N; }
template <class T, class V> void fill(T *first, T *last, V) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class V> void fill_n(T *first, size_t count, V) { __cudalint_write(first, count * sizeof(T)); }
template <class T, class V> void iota(T *first, T *last, V) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class F> void generate(T *first, T *last, F) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class... F> void sort(T *first, T *last, F...) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T> void reverse(T *first, T *last) { __cudalint_write(first, (last - first) * sizeof(T)); }
template <class T, class U> U *copy(T *first, T *last, U *to) {
  __cudalint_read(first, (last - first) * sizeof(T));
  __cudalint_escape(first);
  __cudalint_write(to, (last - first) * sizeof(U));
  return to + (last - first);
}
template <class T, class U> U *copy_n(T *first, size_t count, U *to) { return copy(first, first + count, to); }
template <class T, class V, class... F> V accumulate(T *first, T *last, V, F...) {
  __cudalint_read(first, (last - first) * sizeof(T));
  return __cudalint_unknown();
}
template <class T, class U> bool equal(T *first, T *last, U *other) {
  __cudalint_read(first, (last - first) * sizeof(T));
  return __cudalint_unknown();
}
template <class T> T *max_element(T *first, T *last) { __cudalint_read(first, (last - first) * sizeof(T)); return __cudalint_unknown(); }
template <class T> T *min_element(T *first, T *last) { __cudalint_read(first, (last - first) * sizeof(T)); return __cudalint_unknown(); }
}  // namespace std
