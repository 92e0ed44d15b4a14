// Runs many programs in one process, since a new context costs far more than a program does.
// Each program follows this text in a namespace of its own, where `main` is an ordinary function.
#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>
#include <cuda.h>
#include <cuda_runtime.h>

namespace harness {

static jmp_buf escape;
static std::vector<cudaStream_t> capturing;

static cudaError_t begin_capture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  const cudaError_t status = cudaStreamBeginCapture(stream, mode);
  if (status == cudaSuccess) capturing.push_back(stream);
  return status;
}

static cudaError_t end_capture(cudaStream_t stream, cudaGraph_t* graph) {
  capturing.erase(std::remove(capturing.begin(), capturing.end(), stream), capturing.end());
  return cudaStreamEndCapture(stream, graph);
}

// Ends what a program left open, and tells whether the context can serve another.
static bool settle() {
  cudaGraph_t graph;
  while (!capturing.empty()) end_capture(capturing.back(), &graph);
  cudaGetLastError();
  return cudaDeviceSynchronize() == cudaSuccess;
}

// Like `exit`, this runs no destructor. It settles first, while the program's stack is still there for queued work.
[[noreturn]] static void leave(int) {
  settle();
  longjmp(escape, 1);
}

static void run_one(int (*program)()) {
  if (setjmp(escape) == 0) program();
}

// The arguments are the numbers of the programs to run.
static int run(int (*const* programs)(), int argc, char** argv) {
  if (const cudaError_t status = cudaFree(nullptr)) {
    fprintf(stderr, "no context: %s\n", cudaGetErrorName(status));
    return 1;
  }
  for (int i = 1; i < argc; ++i) {
    fputs("@begin\n", stderr);
    run_one(programs[atoi(argv[i])]);
    fputs("@end\n", stderr);
    if (!settle()) break;
  }
  return 0;
}

}  // namespace harness

#define cudaStreamBeginCapture harness::begin_capture
#define cudaStreamEndCapture harness::end_capture
#define exit harness::leave
