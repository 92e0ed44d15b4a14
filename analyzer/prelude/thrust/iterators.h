// Thrust's pointers to device memory, and its counting iterator. Any other iterator is of an unknown type.
namespace thrust {
// An element on the device, which is read and written by copies.
template <class T> struct device_reference {
  T *__at;
  device_reference(T &element) : __at(&element) {}
  operator T() const { __cudalint_device_work(); return __cudalint_unknown(); }
  void operator=(const T &value) { __cudalint_device_work(); __cudalint_keep(&value); __cudalint_invalidate(__at); }
  void operator=(const device_reference &other) { __cudalint_device_work(); __cudalint_escape(other.__at); __cudalint_invalidate(__at); }
};

template <class T> struct device_ptr {
  T *__on_device;
  device_ptr() : __on_device(nullptr) {}
  device_ptr(T *at) : __on_device(at) {}
  // The address of a `device_reference` is that of its element.
  device_ptr(device_reference<T> *element) : __on_device(element->__at) {}
  template <class U> device_ptr(const device_ptr<U> &other) : __on_device((T *)other.__on_device) {}
  T *get() const { return __on_device; }
  device_ptr operator+(long by) const { return device_ptr(__on_device + by); }
  device_ptr operator-(long by) const { return device_ptr(__on_device - by); }
  template <class U> long operator-(const device_ptr<U> &other) const { return __on_device - other.__on_device; }
  device_ptr &operator+=(long by) { __on_device += by; return *this; }
  device_ptr &operator-=(long by) { __on_device -= by; return *this; }
  device_ptr &operator++() { ++__on_device; return *this; }
  device_ptr &operator--() { --__on_device; return *this; }
  device_ptr operator++(int) { return device_ptr(__on_device++); }
  device_ptr operator--(int) { return device_ptr(__on_device--); }
  device_reference<T> operator[](long at) const { return __on_device[at]; }
  device_reference<T> operator*() const { return *__on_device; }
};
template <class T> device_ptr<T> device_pointer_cast(T *at) { return device_ptr<T>(at); }
template <class T> device_ptr<T> device_pointer_cast(device_reference<T> *element) { return device_ptr<T>(element->__at); }
template <class T> T *raw_pointer_cast(const device_ptr<T> &pointer) { return pointer.__on_device; }
template <class T> T *raw_pointer_cast(device_reference<T> *element) { return element->__at; }
template <class T> T *raw_pointer_cast(T *pointer) { return pointer; }

template <class T, class... Options> struct counting_iterator {
  T __number;
  counting_iterator() : __number() {}
  explicit counting_iterator(T number) : __number(number) {}
  counting_iterator operator+(long by) const { return counting_iterator(__number + by); }
  counting_iterator &operator+=(long by) { __number += by; return *this; }
  counting_iterator &operator-=(long by) { __number -= by; return *this; }
  counting_iterator &operator++() { ++__number; return *this; }
  counting_iterator &operator--() { --__number; return *this; }
  counting_iterator operator++(int) { return counting_iterator(__number++); }
  counting_iterator operator--(int) { return counting_iterator(__number--); }
  T operator*() const { return __number; }
  T operator[](long at) const { return __number + at; }
};
template <class T> counting_iterator<T> make_counting_iterator(T number) { return counting_iterator<T>(number); }
}  // namespace thrust
