//! What each function of the C library does.

use crate::engine::region::Rest;
use crate::engine::value::Category;
use crate::symbolic::Op;

/// What a function of the C library, or a primitive, does.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    /// Takes its size from these arguments, multiplied.
    Allocate(&'static [usize], Rest),
    AllocateInto,
    Reallocate,
    Free,
    Copy,
    Set,
    Compare,
    /// `fread` or `fwrite`
    Stream {
        writes: bool,
    },
    /// Stores input through its arguments from this one on.
    Scan(usize),
    Parse,
    Exit,
    Extreme(Op),
    Round {
        up: bool,
    },
    /// Returns its argument, in this category if it has one.
    Pass(Option<Category>),
    /// Looks at its arguments and changes none.
    Harmless,
    /// Writes text into its first argument.
    Format,
    /// A function of numbers alone.
    Mathematical,
    Primitive,
}

pub(super) fn effect_of(name: &str) -> Option<Effect> {
    Some(match name {
        "malloc" | "valloc" | "_mm_malloc" | "_aligned_malloc" => Effect::Allocate(&[0], Rest::Unset),
        "aligned_alloc" | "memalign" => Effect::Allocate(&[1], Rest::Unset),
        "calloc" => Effect::Allocate(&[0, 1], Rest::Zero),
        "posix_memalign" => Effect::AllocateInto,
        "realloc" => Effect::Reallocate,
        "free" | "_mm_free" | "_aligned_free" => Effect::Free,
        "memcpy" | "memmove" | "__builtin_memcpy" => Effect::Copy,
        "memset" | "__builtin_memset" => Effect::Set,
        "memcmp" => Effect::Compare,
        "fread" => Effect::Stream { writes: true },
        "fwrite" => Effect::Stream { writes: false },
        "scanf" => Effect::Scan(1),
        "fscanf" | "sscanf" => Effect::Scan(2),
        "atoi" | "atol" | "atoll" | "strtol" | "strtoll" | "strtoul" | "strtoull" | "stoi" | "stol" | "stoll"
        | "stoul" | "stoull" => Effect::Parse,
        "exit"
        | "_exit"
        | "_Exit"
        | "quick_exit"
        | "abort"
        | "terminate"
        | "__builtin_unreachable"
        | "__builtin_trap"
        | "__trap"
        | "longjmp"
        | "err"
        | "errx"
        | "MPI_Abort"
        | "pthread_exit" => Effect::Exit,
        "min" | "umin" | "llmin" | "ullmin" => Effect::Extreme(Op::Min),
        "max" | "umax" | "llmax" | "ullmax" => Effect::Extreme(Op::Max),
        "ceil" | "ceilf" => Effect::Round { up: true },
        "floor" | "floorf" => Effect::Round { up: false },
        "move" => Effect::Pass(Some(Category::Expiring)),
        "forward" | "ref" | "cref" | "__builtin_expect" | "launder" | "as_const" => Effect::Pass(None),
        "printf"
        | "fprintf"
        | "vprintf"
        | "vfprintf"
        | "puts"
        | "fputs"
        | "putchar"
        | "fputc"
        | "perror"
        | "fflush"
        | "fopen"
        | "fclose"
        | "fseek"
        | "ftell"
        | "rewind"
        | "feof"
        | "strlen"
        | "strcmp"
        | "strncmp"
        | "strcasecmp"
        | "strncasecmp"
        | "strstr"
        | "strchr"
        | "strrchr"
        | "strerror"
        | "getenv"
        | "atof"
        | "strtod"
        | "strtof"
        | "stof"
        | "stod"
        | "rand"
        | "srand"
        | "random"
        | "srandom"
        | "drand48"
        | "srand48"
        | "clock"
        | "sleep"
        | "usleep"
        | "getchar"
        | "system"
        | "to_string"
        | "setw"
        | "setprecision"
        | "setfill"
        | "omp_get_wtime"
        | "omp_get_thread_num"
        | "omp_get_num_threads"
        | "omp_get_max_threads"
        | "omp_set_num_threads"
        | "static_assert"
        | "__builtin_offsetof"
        | "alignof"
        | "__alignof__"
        | "nvtxRangePush"
        | "nvtxRangePushA"
        | "nvtxRangePop"
        | "MPI_Finalize"
        | "MPI_Barrier"
        | "MPI_Wtime" => Effect::Harmless,
        "sprintf" | "snprintf" | "vsnprintf" | "strcpy" | "strncpy" | "strcat" | "fgets" => Effect::Format,
        "abs" | "fabs" | "fabsf" | "sqrt" | "sqrtf" | "rsqrtf" | "pow" | "powf" | "exp" | "expf" | "log" | "logf"
        | "log2" | "log2f" | "log10" | "sin" | "sinf" | "cos" | "cosf" | "tan" | "tanh" | "tanhf" | "fmin"
        | "fminf" | "fmax" | "fmaxf" | "fmod" | "round" | "roundf" | "isnan" | "isinf" => Effect::Mathematical,
        _ if is_primitive(name) => Effect::Primitive,
        _ => return None,
    })
}

pub fn is_primitive(name: &str) -> bool {
    name.starts_with("__cudalint_")
}
