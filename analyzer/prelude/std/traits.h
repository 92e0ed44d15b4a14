// Type traits and the limits of the integer types.
namespace std {
template <class T, T Value> struct integral_constant {
  typedef T value_type;
  static constexpr T value = Value;
  constexpr operator T() const { return Value; }
  constexpr T operator()() const { return Value; }
};
template <bool Value> using bool_constant = integral_constant<bool, Value>;
typedef integral_constant<bool, true> true_type;
typedef integral_constant<bool, false> false_type;

template <class A, class B> struct is_same : false_type {};
template <class A> struct is_same<A, A> : true_type {};
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;
template <class T> constexpr bool is_void_v = __cudalint_is_void((T *)0);
template <class T> struct is_void : bool_constant<is_void_v<T>> {};
template <class T> constexpr bool is_integral_v = __cudalint_is_integral((T *)0);
template <class T> struct is_integral : bool_constant<is_integral_v<T>> {};
template <class T> constexpr bool is_floating_point_v = __cudalint_is_floating_point((T *)0);
template <class T> struct is_floating_point : bool_constant<is_floating_point_v<T>> {};
template <class T> constexpr bool is_arithmetic_v = __cudalint_is_arithmetic((T *)0);
template <class T> struct is_arithmetic : bool_constant<is_arithmetic_v<T>> {};
template <class T> constexpr bool is_signed_v = __cudalint_is_signed((T *)0);
template <class T> struct is_signed : bool_constant<is_signed_v<T>> {};
template <class T> constexpr bool is_unsigned_v = __cudalint_is_unsigned((T *)0);
template <class T> struct is_unsigned : bool_constant<is_unsigned_v<T>> {};
template <class T> constexpr bool is_enum_v = __cudalint_is_enum((T *)0);
template <class T> struct is_enum : bool_constant<is_enum_v<T>> {};
template <class T> constexpr bool is_pointer_v = __cudalint_is_pointer((T *)0);
template <class T> struct is_pointer : bool_constant<is_pointer_v<T>> {};
template <class T> constexpr bool is_array_v = __cudalint_is_array((T *)0);
template <class T> struct is_array : bool_constant<is_array_v<T>> {};

template <bool C, class A, class B> struct conditional { typedef A type; };
template <class A, class B> struct conditional<false, A, B> { typedef B type; };
template <bool C, class A, class B> using conditional_t = typename conditional<C, A, B>::type;
template <bool C, class T = void> struct enable_if { typedef T type; };
template <bool C, class T = void> using enable_if_t = T;
template <class T> struct remove_const { typedef T type; };
template <class T> struct remove_const<const T> { typedef T type; };
template <class T> using remove_const_t = typename remove_const<T>::type;
template <class T> struct remove_cv : remove_const<T> {};
template <class T> using remove_cv_t = typename remove_const<T>::type;
template <class T> struct remove_reference { typedef T type; };
template <class T> struct remove_reference<T &> { typedef T type; };
template <class T> struct remove_reference<T &&> { typedef T type; };
template <class T> using remove_reference_t = typename remove_reference<T>::type;
template <class T> using remove_cvref_t = remove_const_t<remove_reference_t<T>>;
template <class T> struct __decayed : remove_const<T> {};
template <class T, size_t N> struct __decayed<T[N]> { typedef T *type; };
template <class T> struct decay : __decayed<remove_reference_t<T>> {};
template <class T> using decay_t = typename __decayed<remove_reference_t<T>>::type;
template <class T> struct remove_pointer { typedef T type; };
template <class T> struct remove_pointer<T *> { typedef T type; };
template <class T> struct remove_pointer<T *const> { typedef T type; };
template <class T> using remove_pointer_t = typename remove_pointer<T>::type;

template <class T> struct numeric_limits {
  static constexpr T max() { return __cudalint_largest((T *)0); }
  static constexpr T min() { return __cudalint_smallest((T *)0); }
  static constexpr T lowest() { return __cudalint_smallest((T *)0); }
};
}  // namespace std
