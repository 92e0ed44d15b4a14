//! The names of the standard library that checks use, and the headers that declare them.

use cudalint_base::Name;
use cudalint_project::Sight;

/// Every implementation's C++ streams and strings bring the C library's `stdio.h` and `stdlib.h` with them.
const STREAMS: &str = "iostream sstream fstream string";

const MEMORY_ORDERS: &str = "memory_order_relaxed memory_order_consume memory_order_acquire memory_order_release \
    memory_order_acq_rel memory_order_seq_cst";

/// How the names that the compiler itself declares begin.
const BUILT_IN: [&str; 4] = ["__builtin_", "__atomic_", "__ATOMIC_", "__sync_"];

/// Names, their headers, and whether [`STREAMS`] declare them too.
const GROUPS: [(&str, &str, bool); 9] = [
    ("printf fprintf snprintf sprintf puts fputs fflush perror stderr stdout", "stdio.h cstdio", true),
    ("exit abort _Exit quick_exit", "stdlib.h cstdlib cuda_runtime.h cuda.h", true),
    ("__cudalint_assert", "assert.h cassert", false),
    ("cerr clog cout", "iostream", false),
    ("endl flush", "iostream ostream sstream fstream", false),
    ("string to_string", "", true),
    ("stringstream ostringstream", "sstream", false),
    ("runtime_error logic_error terminate", "stdexcept iostream sstream fstream", false),
    (MEMORY_ORDERS, "atomic", false),
];

/// What PyTorch's checks of a status expand to. They are candidates only where the file shows that they are in scope.
pub const THROWS_ON_FAILURE: &str = "__cudalint_succeeds";

const EXITS: [&str; 7] = ["exit", "abort", "_Exit", "quick_exit", "terminate", "__builtin_trap", "__cudalint_assert"];

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own == word)
}

pub fn is_known(name: &str) -> bool {
    GROUPS.iter().any(|(names, ..)| has(names, name))
}

pub fn exits(name: &str) -> bool {
    EXITS.contains(&name)
}

/// Whether the compiler, or a header that is surely included, declares it.
pub fn is_declared(path: &[Name], sight: &Sight) -> bool {
    let name = match path {
        [name] if BUILT_IN.iter().any(|start| name.starts_with(start)) => return true,
        [name] if *name == THROWS_ON_FAILURE => return true,
        [name] if has("size_t __func__ __FUNCTION__ __PRETTY_FUNCTION__", name) => {
            return true;
        }
        // The first three groups are C's. Without `std::`, the names of C++ need a `using`.
        [name] if GROUPS[..3].iter().any(|(names, ..)| has(names, name)) => name,
        [namespace, name] if *namespace == "std" => name,
        _ => return false,
    };
    let is_included = |headers: &str| sight.installed.iter().any(|header| has(headers, header));
    GROUPS.iter().any(|&(names, headers, with_streams)| {
        has(names, name) && (is_included(headers) || with_streams && is_included(STREAMS))
    })
}
