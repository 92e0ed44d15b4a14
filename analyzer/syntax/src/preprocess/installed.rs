//! Which header names belong to the system or the toolkit. The prelude stands in for the installed ones.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// The order matters: [`is_toolkit`] takes the toolkit's headers to start at `builtin_types.h`.
const FILES: &str = "
    aio.h alloca.h assert.h complex.h conio.h ctype.h direct.h dirent.h dlfcn.h elf.h endian.h err.h errno.h error.h
    execinfo.h fcntl.h features.h fenv.h float.h getopt.h glob.h ifaddrs.h inttypes.h io.h iso646.h libgen.h limits.h
    link.h locale.h malloc.h math.h memory.h mpi.h netdb.h omp.h poll.h process.h pthread.h pwd.h regex.h sched.h
    search.h semaphore.h setjmp.h signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h
    string.h strings.h syslog.h termios.h tgmath.h threads.h time.h unistd.h values.h wchar.h wctype.h windows.h
    builtin_types.h channel_descriptor.h cooperative_groups.h cuComplex.h cuda.h cudaGL.h cudaProfiler.h cudaTypedefs.h
    cuda_awbarrier.h cuda_bf16.h cuda_bf16.hpp cuda_device_runtime_api.h cuda_fp16.h cuda_fp16.hpp cuda_fp4.h
    cuda_fp6.h cuda_fp8.h cuda_gl_interop.h cuda_occupancy.h cuda_pipeline.h cuda_profiler_api.h cuda_runtime.h
    cuda_runtime_api.h cuda_texture_types.h device_atomic_functions.h device_functions.h device_launch_parameters.h
    device_types.h driver_functions.h driver_types.h host_defines.h library_types.h math_constants.h math_functions.h
    mma.h texture_types.h vector_functions.h vector_types.h cublas.h cublasLt.h cublasXt.h cublas_api.h cublas_v2.h
    cudnn.h cufft.h cufftXt.h cufile.h cupti.h curand.h curand_kernel.h cusolverDn.h cusolverSp.h cusparse.h
    cusparse_v2.h cutensor.h nccl.h npp.h nvToolsExt.h nvjpeg.h nvml.h nvrtc.h";

const FOLDERS: &str = "arpa asm bits cooperative_groups crt cub linux net netinet nv nvtx3 sys thrust";

/// Whether no project would give this name to a header of its own. Such a header is never looked for on the
/// search path or across the project; in quotes, it is still found beside its includer.
pub fn is_toolkit(name: &str) -> bool {
    static TOOLKIT: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let toolkit = FILES.split_ascii_whitespace().skip_while(|&file| file != "builtin_types.h");
        toolkit.filter(|file| file.starts_with("cu") || file.contains('_')).collect()
    });
    TOOLKIT.contains(name) || ["thrust/", "cub/", "cuda/std/"].iter().any(|folder| name.starts_with(folder))
}

/// Whether `<name>` is a header of the C or C++ library, of POSIX or of the toolkit.
pub fn is_installed(name: &str) -> bool {
    static ALL: LazyLock<FxHashSet<&str>> = LazyLock::new(|| FILES.split_ascii_whitespace().collect());
    // `<vector>`, `<cuda/atomic>`: projects give their own headers an extension.
    !name.contains('.')
        || ALL.contains(name)
        || name.split_once('/').is_some_and(|(first, _)| FOLDERS.split(' ').any(|folder| folder == first))
}
