// Type traits.
namespace std {
template <class A, class B> struct is_same { static constexpr bool value = false; };
template <class A> struct is_same<A, A> { static constexpr bool value = true; };
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;
template <bool C, class A, class B> struct conditional { typedef A type; };
template <class A, class B> struct conditional<false, A, B> { typedef B type; };
template <bool C, class A, class B> using conditional_t = typename conditional<C, A, B>::type;
template <bool C, class T = void> struct enable_if { typedef T type; };
template <bool C, class T = void> using enable_if_t = T;
template <class T> using remove_cv_t = T;
template <class T> using remove_const_t = T;
template <class T> using decay_t = T;
template <class T> using remove_reference_t = T;
}  // namespace std
