// What every question may use. A failure here has a line beyond any question's, and so reads as no answer.
#line 1000
constexpr size_t N = 4096;

__global__ void nothing() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void with_scratch(char* out) {
  __shared__ volatile char scratch[1024];
  scratch[threadIdx.x] = 1;
  if (out) *out = scratch[0];
}
__global__ void store(char* address) { *address = 1; }
__global__ void allocate_on_device(char** out) { *out = (char*)malloc(N); }
__global__ void linger() {
  for (const long long start = clock64(); clock64() - start < 200000000;) {}
}
__device__ char symbol[N];

// Each gives N bytes.
static char* Pageable() { return (char*)calloc(2, N); }
static char* Pinned() { char* p; CHECK(cudaMallocHost(&p, N)); return p; }
static char* Registered() { char* p = (char*)aligned_alloc(N, 2 * N); CHECK(cudaHostRegister(p, N, 0)); return p; }
static char* Device() { char* p; CHECK(cudaMalloc(&p, N)); return p; }
static char* Pool() { char* p; CHECK(cudaMallocAsync(&p, N, 0)); CHECK(cudaDeviceSynchronize()); return p; }
static char* Managed() { char* p; CHECK(cudaMallocManaged(&p, N)); return p; }
static char* Symbol() { void* p; CHECK(cudaGetSymbolAddress(&p, symbol)); return (char*)p; }
static char* DeviceHeap() {
  char** slot = (char**)Pinned();
  allocate_on_device<<<1, 1>>>(slot);
  CHECK(cudaDeviceSynchronize());
  return *slot;
}
static char* Large() { char* p; CHECK(cudaMalloc(&p, 4 * N)); return p; }

// The arguments are the values of a type of allocation and of a type of location.
static char* from_pool(int allocation, int location) {
  cudaMemPoolProps properties = {};
  properties.allocType = (cudaMemAllocationType)allocation;
  properties.location.type = (cudaMemLocationType)location;
  cudaMemPool_t pool;
  CHECK(cudaMemPoolCreate(&pool, &properties));
  char* p;
  CHECK(cudaMallocFromPoolAsync(&p, N, pool, 0));
  CHECK(cudaDeviceSynchronize());
  return p;
}

// A kernel's first launch loads it, which may wait for other work.
static void keep_busy(cudaStream_t stream) {
  nothing<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize());
  linger<<<1, 1, 0, stream>>>();
}

static size_t larger_stack() {
  size_t bytes;
  CHECK(cudaDeviceGetLimit(&bytes, cudaLimitStackSize));
  return bytes + 1024;
}

static CUcontext context() {
  CUcontext current;
  CHECK(cuCtxGetCurrent(&current));
  return current;
}

static cudaStream_t new_stream(unsigned flags = 0) {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

static cudaEvent_t new_event(unsigned flags = 0) {
  cudaEvent_t event;
  CHECK(cudaEventCreateWithFlags(&event, flags));
  return event;
}

static cudaGraph_t new_graph() {
  cudaGraph_t graph;
  CHECK(cudaGraphCreate(&graph, 0));
  return graph;
}

static cudaStream_t capturing(cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal, unsigned flags = 0) {
  cudaStream_t stream = new_stream(flags);
  CHECK(cudaStreamBeginCapture(stream, mode));
  return stream;
}

static cudaGraph_t finish(cudaStream_t stream) {
  cudaGraph_t graph;
  CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

// The graph of one call, which uses the stream `s`.
#define CAPTURED(call) [&] { cudaStream_t s = capturing(); CHECK(call); return finish(s); }()
#define LAUNCH(kernel, ...) (kernel<<<__VA_ARGS__>>>(), cudaGetLastError())

static cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t exec;
  CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  return exec;
}

static cudaGraphNode_t only_node(cudaGraph_t graph) {
  cudaGraphNode_t node;
  size_t count = 1;
  CHECK(cudaGraphGetNodes(graph, &node, &count));
  return node;
}

static cudaError_t update_whole(cudaGraph_t before, cudaGraph_t after) {
  cudaGraphExecUpdateResultInfo info;
  return cudaGraphExecUpdate(instantiate(before), after, &info);
}

// Gives the one node of `before`'s executable the parameters of the one node of `after`.
static cudaError_t update_node(cudaGraph_t before, cudaGraph_t after) {
  cudaGraphNodeType type;
  CHECK(cudaGraphNodeGetType(only_node(after), &type));
  if (type == cudaGraphNodeTypeMemset) {
    cudaMemsetParams fill;
    CHECK(cudaGraphMemsetNodeGetParams(only_node(after), &fill));
    return cudaGraphExecMemsetNodeSetParams(instantiate(before), only_node(before), &fill);
  }
  cudaMemcpy3DParms copy;
  CHECK(cudaGraphMemcpyNodeGetParams(only_node(after), &copy));
  return cudaGraphExecMemcpyNodeSetParams(instantiate(before), only_node(before), &copy);
}

// What questions write their results to.
static void* pointer;
static size_t pitch;
static float milliseconds;
static cudaGraph_t graph;
static cudaGraphNode_t node;
