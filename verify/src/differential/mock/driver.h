// What the driver of a library chooses its calls with. Every run makes the same choices.
#include <csignal>

namespace mock {

// This is in runner.cpp.
[[noreturn]] void fail(int line, const char* fault);

// A fault can leave an object in a state that crashes the library's own code before it calls the mock.
inline void start() {
  for (int number : {SIGSEGV, SIGFPE, SIGABRT}) signal(number, [](int) { fail(0, "crash"); });
}

inline unsigned long long random_state = 1;

// From 0 to `count - 1`.
inline int pick(int count) {
  random_state = random_state * 6364136223846793005 + 1442695040888963407;
  return (random_state >> 33) % count;
}

inline bool coin() { return pick(2); }

// From 1 to `most`, which is the likeliest, or 1 if that is 0.
inline int up_to(int most) { return most < 1 ? 1 : coin() ? most : 1 + pick(most); }

inline int size() {
  const int sizes[] = {1, 2, 3, 5, 8, 16, 21};
  return sizes[pick(std::size(sizes))];
}

// A buffer of the driver's own, which is never freed and is no leak.
inline float* lend(cudaError_t (*allocator)(void*, size_t, int), int count) {
  float* cells;
  allocator(&cells, count * sizeof(float), 0);
  return cells;
}

// The globals of all the libraries of a unit are in the process, so their destructors are not run.
[[noreturn]] inline void finish() {
  expect_no_leak();
  _Exit(0);
}

}  // namespace mock
