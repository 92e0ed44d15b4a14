// Pairs. A tuple is of an unknown type.
namespace std {
template <class A, class B> struct pair {
  A first; B second;
  pair() : first(), second() {}
  pair(A a, B b)
    : first((A &&)a), second((B &&)b) {}
  template <class W, class X> pair(const pair<W, X> &o)
    : first(o.first), second(o.second) {}
  template <class W, class X> pair(pair<W, X> &&o)
    : first((W &&)o.first), second((X &&)o.second) {}
  template <class W, class X> pair &operator=(const pair<W, X> &o) {
    first = o.first; second = o.second; return *this;
  }
  template <class W, class X> pair &operator=(pair<W, X> &&o) {
    first = (W &&)o.first; second = (X &&)o.second; return *this;
  }
};
template <class A, class B> pair<A, B> make_pair(A a, B b) { return pair<A, B>(move(a), move(b)); }

template <size_t N, class T> struct tuple_element { typedef decltype(*__cudalint_field((T *)0, N)) type; };
template <size_t N, class T> auto &get(T &whole) { return *__cudalint_field(&whole, N); }
template <size_t N, class T> typename tuple_element<N, T>::type &&get(const T &&whole) { return move(*__cudalint_field(&whole, N)); }
}  // namespace std
