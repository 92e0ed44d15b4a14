//! What each function of the C library takes and does.

use cudalint_base::integer::IntType;
use cudalint_domain::Rest;
use cudalint_sema::{INT, LONG, SIZE, UNSIGNED};
use cudalint_symbolic::Op;

#[derive(Clone, Copy)]
pub(crate) enum Effect {
    /// Takes its size from these arguments, multiplied.
    Allocate(&'static [usize], Rest),
    AllocateInto,
    Reallocate,
    Free,
    Copy,
    Set,
    Compare,
    /// `fread`, which `writes` to its buffer, or `fwrite`, which does not.
    Stream {
        writes: bool,
    },
    /// Stores input through its arguments from this one on.
    Scan(usize),
    /// `sscanf`
    ScanText,
    /// Reads a number of this type from text.
    Parse(IntType),
    /// Returns text from outside the program.
    Environment,
    /// Writes text from outside the program into its first argument.
    ReadLine,
    /// `getopt`, which sets `optarg`.
    NextOption,
    Exit,
    /// Compares in this type, or else in its arguments' common type.
    Extreme(Op, Option<IntType>),
    Absolute,
    GreatestDivisor,
    /// `ceil_div`
    RoundedQuotient,
    Round {
        up: bool,
    },
    /// Returns its first argument.
    Pass,
    /// Looks at its arguments and changes none.
    Harmless,
    /// Looks at its first argument, and may store where it stopped through its second.
    ParseFloat,
    /// Returns a pointer into its first argument.
    Search,
    /// Writes text into its first argument.
    Format,
    /// A function of numbers alone.
    Mathematical,
}

/// Names, their parameters and their effect. Each parameter is a letter: `n` is a number, `p` a pointer and `?`
/// anything. Those after a `|` may be left out, and `*` stands for any more.
pub(super) const FUNCTIONS: &[(&str, &str, Effect)] = {
    use Effect::*;
    &[
        ("malloc valloc", "n", Allocate(&[0], Rest::Unset)),
        ("_mm_malloc _aligned_malloc", "nn", Allocate(&[0], Rest::Unset)),
        ("aligned_alloc memalign", "nn", Allocate(&[1], Rest::Unset)),
        ("calloc", "nn", Allocate(&[0, 1], Rest::Zero)),
        ("posix_memalign", "pnn", AllocateInto),
        ("realloc", "pn", Reallocate),
        ("free _mm_free _aligned_free", "p", Free),
        ("memcpy memmove __builtin_memcpy", "ppn", Copy),
        ("memset __builtin_memset", "pnn", Set),
        ("memcmp", "ppn", Compare),
        ("fread", "pnnp", Stream { writes: true }),
        ("fwrite", "pnnp", Stream { writes: false }),
        ("scanf", "p*", Scan(1)),
        ("fscanf", "pp*", Scan(2)),
        ("sscanf", "pp*", ScanText),
        ("atoi", "p", Parse(INT)),
        ("atol atoll", "p", Parse(LONG)),
        ("strtol strtoll", "ppn", Parse(LONG)),
        ("strtoul strtoull", "ppn", Parse(SIZE)),
        ("stoi", "p|pn", Parse(INT)),
        ("stol stoll", "p|pn", Parse(LONG)),
        ("stoul stoull", "p|pn", Parse(SIZE)),
        ("strtod strtof stof stod atof", "p|p", ParseFloat),
        ("getenv", "p", Environment),
        ("fgets", "pnp", ReadLine),
        ("getopt", "npp", NextOption),
        ("getopt_long getopt_long_only", "npppp", NextOption),
        ("exit _exit _Exit quick_exit", "n", Exit),
        ("abort __builtin_unreachable __builtin_trap __trap", "", Exit),
        ("longjmp MPI_Abort", "?n", Exit),
        ("pthread_exit", "p", Exit),
        ("err errx", "np*", Exit),
        ("min", "nn", Extreme(Op::Min, None)),
        ("max", "nn", Extreme(Op::Max, None)),
        ("umin", "nn", Extreme(Op::Min, Some(UNSIGNED))),
        ("umax", "nn", Extreme(Op::Max, Some(UNSIGNED))),
        ("llmin", "nn", Extreme(Op::Min, Some(LONG))),
        ("llmax", "nn", Extreme(Op::Max, Some(LONG))),
        ("ullmin", "nn", Extreme(Op::Min, Some(SIZE))),
        ("ullmax", "nn", Extreme(Op::Max, Some(SIZE))),
        ("abs labs llabs", "n", Absolute),
        ("ceil ceilf", "n", Round { up: true }),
        ("floor floorf", "n", Round { up: false }),
        ("__builtin_expect", "??", Pass),
        ("printf vprintf", "p*", Harmless),
        ("fprintf vfprintf", "pp*", Harmless),
        ("puts perror fflush fclose ftell rewind feof strlen system", "p", Harmless),
        ("nvtxRangePush nvtxRangePushA", "p", Harmless),
        ("fputs fopen strcmp strcasecmp", "pp", Harmless),
        ("strncmp strncasecmp", "ppn", Harmless),
        ("fseek", "pnn", Harmless),
        ("fputc", "np", Harmless),
        ("putchar strerror srand srandom srand48 sleep usleep", "n", Harmless),
        ("to_string setw setprecision setfill omp_set_num_threads", "n", Harmless),
        ("rand random drand48 clock getchar nvtxRangePop", "", Harmless),
        ("omp_get_wtime omp_get_thread_num omp_get_num_threads omp_get_max_threads", "", Harmless),
        ("MPI_Finalize MPI_Barrier MPI_Wtime", "|?", Harmless),
        ("static_assert __builtin_offsetof alignof __alignof__", "*", Harmless),
        ("strstr strchr strrchr", "p?", Search),
        ("sprintf strcpy strncpy strcat", "pp*", Format),
        ("snprintf vsnprintf", "pnp*", Format),
        (
            "fabs fabsf sqrt sqrtf rsqrtf exp expf log logf log2 log2f log10 sin sinf cos cosf tan tanh tanhf \
        round roundf isnan isinf",
            "n",
            Mathematical,
        ),
        ("pow powf fmin fminf fmax fmaxf fmod", "nn", Mathematical),
    ]
};
