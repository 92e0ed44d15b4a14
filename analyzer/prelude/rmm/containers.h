// The containers of RAPIDS' rmm. Their memory comes from the current device resource, which gives device memory unless
// the program sets another, or from a resource that they are given, whose kind is not known.
namespace rmm {
template <class T> class __block {
protected:
    T *__begin; size_t __size;
    enum { __kind = __device_memory };
    static T *__make(size_t count, int kind) {
        __cudalint_device_work();
        T *made = __cudalint_allocate(count * sizeof(T), (T *)0, kind);
        if (kind == __device_memory) __cudalint_is_usual(made);
        return made;
    }
    void __take(__block &other) {
        __begin = other.__begin; __size = other.__size;
        other.__begin = __make(0, __any_memory); other.__size = 0;
    }
public:
    __block(size_t count, int kind) : __begin(__make(count, kind)), __size(count) {}
    __block(__block &&other) { __take(other); }
    __block &operator=(__block &&other) { __cudalint_device_work(); __cudalint_release(__begin); __take(other); return *this; }
    ~__block() { __cudalint_device_work(); __cudalint_release(__begin); }
    size_t size() const { return __size; }
    long ssize() const { return __size; }
    bool is_empty() const { return __size == 0; }
    size_t capacity() const { return __cudalint_unknown(); }
    auto stream() const { return __cudalint_unknown(); }
    template <class S> void set_stream(const S &) {}
    template <class S> void reserve(size_t, const S &) { __cudalint_device_work(); __cudalint_resize(__begin, -1); }
    template <class S> void shrink_to_fit(const S &) { __cudalint_device_work(); __cudalint_has_grown(__begin); }
    template <class S> void resize(size_t count, const S &) {
        __cudalint_device_work();
        __cudalint_invalidate(__begin);
        if (__cudalint_is_outgrown(__begin, count * sizeof(T))) { __cudalint_release(__begin); __begin = __make(count, __any_memory); }
        __size = count; __cudalint_resize(__begin, count * sizeof(T));
    }
};

class device_buffer : public __block<char> {
public:
    device_buffer() : __block<char>(0, __device_memory) {}
    template <class S> device_buffer(size_t size, const S &) : __block<char>(size, __device_memory) {}
    void *data() const { return __begin; }
};

template <class T> class device_uvector : public __block<T> {
public:
    typedef T value_type;
    typedef size_t size_type;
    typedef T *pointer;
    typedef T *iterator;
    template <class S> device_uvector(size_t count, const S &) : __block<T>(count, __device_memory) {}
    template <class S, class R> device_uvector(size_t count, const S &, const R &) : __block<T>(count, __any_memory) {}
    template <class S> device_uvector(const device_uvector &other, const S &) : __block<T>(other.__size, __device_memory) {
        __cudalint_escape(other.__begin);
    }
    T *data() const { return this->__begin; }
    T *begin() const { return this->__begin; }
    T *end() const { return this->__begin + this->__size; }
    const T *cbegin() const { return this->__begin; }
    const T *cend() const { return this->__begin + this->__size; }
    T *element_ptr(size_t at) const { return this->__begin + at; }
    template <class S> T element(size_t, const S &) const { __cudalint_device_work(); return __cudalint_unknown(); }
    template <class S> T front_element(const S &stream) const { return element(0, stream); }
    template <class S> T back_element(const S &stream) const { return element(0, stream); }
};

template <class T> class device_scalar : public __block<T> {
public:
    typedef T value_type;
    template <class S> explicit device_scalar(const S &) : __block<T>(1, __device_memory) {}
    // The last of two arguments may be the stream or a resource.
    template <class A, class B> device_scalar(const A &first, const B &) : __block<T>(1, __any_memory) { __cudalint_keep(&first); }
    T *data() const { return this->__begin; }
    template <class S> T value(const S &) const { __cudalint_device_work(); return __cudalint_unknown(); }
};
}  // namespace rmm
