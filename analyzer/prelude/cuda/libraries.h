// The libraries' handles and pointer modes.
typedef struct cublasContext *cublasHandle_t;
typedef struct cublasLtContext *cublasLtHandle_t;
typedef int cufftHandle;
typedef struct curandGenerator_st *curandGenerator_t;
typedef struct cusolverDnContext *cusolverDnHandle_t;
typedef struct cusolverSpContext *cusolverSpHandle_t;
typedef struct cusparseContext *cusparseHandle_t;
typedef struct cudnnContext *cudnnHandle_t;
typedef struct ncclComm *ncclComm_t;
typedef struct _nvrtcProgram *nvrtcProgram;
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cusparsePointerMode_t { CUSPARSE_POINTER_MODE_HOST, CUSPARSE_POINTER_MODE_DEVICE };

// Arrays of generator states are allocated by `sizeof`, so the common ones have their layouts.
struct curandStateXORWOW {
  unsigned d, v[5]; int boxmuller_flag, boxmuller_flag_double; float boxmuller_extra; double boxmuller_extra_double;
};
struct curandStatePhilox4_32_10 {
  uint4 ctr, output; uint2 key; unsigned STATE;
  int boxmuller_flag, boxmuller_flag_double; float boxmuller_extra; double boxmuller_extra_double;
};
typedef curandStateXORWOW curandState;
typedef curandStateXORWOW curandState_t;
typedef curandStateXORWOW curandStateXORWOW_t;
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;
