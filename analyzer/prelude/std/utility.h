// Small classes that hold other values.
namespace std {
template <class T> struct complex { T __real, __imaginary; };
template <class A, class B> struct pair { A first; B second; };
template <class A, class B> pair<A, B> make_pair(A a, B b) { return {move(a), move(b)}; }
template <class T> T *addressof(T &object) { return &object; }
template <class T> void swap(T &a, T &b) { T held(move(a)); a = move(b); b = move(held); }
template <class T, class U> T exchange(T &object, U &&value) { T old(move(object)); object = forward<U>(value); return old; }
template <class F> using function = void (*)();
}  // namespace std
