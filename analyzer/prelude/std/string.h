// A string, as a buffer. What its characters are is not followed, and a method that is left out makes the buffer unknown.
//
// Most strings never come near CUDA, so one is plain data here, which costs no steps to copy or destroy. It gets its block
// when that is first asked for, and the block never ends.
namespace std {
class string {
  // `__text` is the string's own block if `__owner` stands for this very object, and else what it was made from.
  const char *__text; size_t __length, __owner, __capacity;
 public:
  typedef char value_type;
  typedef size_t size_type;
  static constexpr size_t npos = -1;
  string() : __text(nullptr), __length(0), __owner(0) {}
  string(const char *text) : __text(text), __length(__cudalint_unknown()), __owner(0) {}
  string(const char *text, size_t length) : __text(nullptr), __length(length), __owner(0) { __cudalint_read(text, length); }
  string(size_t length, char) : __text(nullptr), __length(length), __owner(0) {}
  template <class C> string(C *first, C *last) : string((const char *)first, last - first) {}
  string(const string &, size_t, size_t = npos);
  string(initializer_list<char>);
  template <class T> string &operator+=(const T &);
  void resize(size_t length, char = 0) { __cudalint_call(*this); __length = length; __owner = 0; }

  char *data() const { return __cudalint_text(*this); }
  const char *c_str() const { return __cudalint_text(*this); }
  char *begin() const { return __cudalint_text(*this); }
  char *end() const { return __cudalint_text(*this) + __length; }
  char &operator[](size_t at) const { return __cudalint_text(*this)[at]; }
  size_t size() const { return __length; }
  size_t length() const { return __length; }
  bool empty() const { return __length == 0; }
};
}  // namespace std
