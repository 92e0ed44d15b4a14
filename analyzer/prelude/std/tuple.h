// Pairs, and tuples of two to four elements. Any other tuple is of an unknown type.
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

template <class... Ts> struct tuple;
template <class A, class B> struct tuple<A, B> {
  A __0; B __1;
  tuple() : __0(), __1() {}
  tuple(A a, B b)
    : __0((A &&)a), __1((B &&)b) {}
  template <class W, class X> tuple(const tuple<W, X> &o)
    : __0(o.__0), __1(o.__1) {}
  template <class W, class X> tuple(tuple<W, X> &&o)
    : __0((W &&)o.__0), __1((X &&)o.__1) {}
  template <class W, class X> tuple &operator=(const tuple<W, X> &o) {
    __0 = o.__0; __1 = o.__1; return *this;
  }
  template <class W, class X> tuple &operator=(tuple<W, X> &&o) {
    __0 = (W &&)o.__0; __1 = (X &&)o.__1; return *this;
  }
  template <class W, class X> tuple(const pair<W, X> &o)
    : __0(o.first), __1(o.second) {}
  template <class W, class X> tuple(pair<W, X> &&o)
    : __0((W &&)o.first), __1((X &&)o.second) {}
  template <class W, class X> tuple &operator=(const pair<W, X> &o) {
    __0 = o.first; __1 = o.second; return *this;
  }
  template <class W, class X> tuple &operator=(pair<W, X> &&o) {
    __0 = (W &&)o.first; __1 = (X &&)o.second; return *this;
  }
};
template <class A, class B> tuple<A, B> make_tuple(A a, B b) {
  return tuple<A, B>(move(a), move(b));
}
template <class A, class B> tuple<A &, B &> tie(A &a, B &b) {
  return tuple<A &, B &>(a, b);
}

template <class A, class B, class C> struct tuple<A, B, C> {
  A __0; B __1; C __2;
  tuple() : __0(), __1(), __2() {}
  tuple(A a, B b, C c)
    : __0((A &&)a), __1((B &&)b), __2((C &&)c) {}
  template <class W, class X, class Y> tuple(const tuple<W, X, Y> &o)
    : __0(o.__0), __1(o.__1), __2(o.__2) {}
  template <class W, class X, class Y> tuple(tuple<W, X, Y> &&o)
    : __0((W &&)o.__0), __1((X &&)o.__1), __2((Y &&)o.__2) {}
  template <class W, class X, class Y> tuple &operator=(const tuple<W, X, Y> &o) {
    __0 = o.__0; __1 = o.__1; __2 = o.__2; return *this;
  }
  template <class W, class X, class Y> tuple &operator=(tuple<W, X, Y> &&o) {
    __0 = (W &&)o.__0; __1 = (X &&)o.__1; __2 = (Y &&)o.__2; return *this;
  }
};
template <class A, class B, class C> tuple<A, B, C> make_tuple(A a, B b, C c) {
  return tuple<A, B, C>(move(a), move(b), move(c));
}
template <class A, class B, class C> tuple<A &, B &, C &> tie(A &a, B &b, C &c) {
  return tuple<A &, B &, C &>(a, b, c);
}

template <class A, class B, class C, class D> struct tuple<A, B, C, D> {
  A __0; B __1; C __2; D __3;
  tuple() : __0(), __1(), __2(), __3() {}
  tuple(A a, B b, C c, D d)
    : __0((A &&)a), __1((B &&)b), __2((C &&)c), __3((D &&)d) {}
  template <class W, class X, class Y, class Z> tuple(const tuple<W, X, Y, Z> &o)
    : __0(o.__0), __1(o.__1), __2(o.__2), __3(o.__3) {}
  template <class W, class X, class Y, class Z> tuple(tuple<W, X, Y, Z> &&o)
    : __0((W &&)o.__0), __1((X &&)o.__1), __2((Y &&)o.__2), __3((Z &&)o.__3) {}
  template <class W, class X, class Y, class Z> tuple &operator=(const tuple<W, X, Y, Z> &o) {
    __0 = o.__0; __1 = o.__1; __2 = o.__2; __3 = o.__3; return *this;
  }
  template <class W, class X, class Y, class Z> tuple &operator=(tuple<W, X, Y, Z> &&o) {
    __0 = (W &&)o.__0; __1 = (X &&)o.__1; __2 = (Y &&)o.__2; __3 = (Z &&)o.__3; return *this;
  }
};
template <class A, class B, class C, class D> tuple<A, B, C, D> make_tuple(A a, B b, C c, D d) {
  return tuple<A, B, C, D>(move(a), move(b), move(c), move(d));
}
template <class A, class B, class C, class D> tuple<A &, B &, C &, D &> tie(A &a, B &b, C &c, D &d) {
  return tuple<A &, B &, C &, D &>(a, b, c, d);
}

template <size_t N, class T> decltype(auto) get(T &&whole) { return __cudalint_field(forward<T>(whole), N); }
}  // namespace std
