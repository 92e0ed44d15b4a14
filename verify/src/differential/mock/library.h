// A library that the programs use and cudalint cannot see.

enum { LIB_FAST = 1, LIB_EXACT = 2, LIB_DEFAULT = LIB_FAST, LIB_OFF = 0, LIB_LANES = 4 };
using lib_size = int;
inline int lib_calls = 0;

inline bool lib_has(int feature) { return feature % 2 == 1; }
inline bool lib_lacks(int feature) { return !lib_has(feature); }
inline bool lib_is_below(int value, int limit) { return value < limit; }
inline int lib_number(int value) { return value; }
inline int lib_next() { return lib_calls++; }
inline void lib_note(int) {}
inline void lib_parse(int depth) {
  if (depth > 1) throw std::runtime_error("too deep");
}
[[noreturn]] inline void lib_fatal() { exit(0); }

template <class T> T lib_same(T value) { return value; }
template <class T> T lib_second(T, T value) { return value; }
template <class T> void lib_set(T* out, T value) { *out = value; }
template <class T> void lib_assign(T& out, T value) { out = value; }
template <class T> void lib_look(T*) {}

template <class T> inline T* lib_kept;
template <class T> void lib_keep(T* place) { lib_kept<T> = place; }
template <class T> void lib_write_kept(T value) { *lib_kept<T> = value; }

template <class T> struct LibBox {
  T held;
  void put(T value) { held = value; }
  T get() const { return held; }
};

template <class F> void lib_call(F function) { function(); }
template <class F> void lib_call_if(bool wanted, F function) {
  if (wanted) function();
}

inline void (*lib_callback)(void*);
inline void* lib_context;
inline void lib_register(void (*callback)(void*), void* context) {
  lib_callback = callback;
  lib_context = context;
}
inline void lib_fire() { lib_callback(lib_context); }

inline float* lib_allocate(int count) {
  float* cells;
  cudaMalloc(&cells, count * sizeof(float), 0);
  return cells;
}
inline void lib_release(float* cells) { cudaFree(cells, 0); }
inline void lib_close(float** cells) {
  lib_release(*cells);
  *cells = nullptr;
}
inline void lib_resize(float** cells, int count) {
  lib_release(*cells);
  *cells = lib_allocate(count);
}
