//! What the standard library's functions that have no model may do to the variables that they are given.

use cudalint_syntax::ir::Path;

/// Of a function of the standard library, or of its likenesses for CUDA.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Manner {
    /// It changes no variable that it is given by name.
    Reads,
    /// It takes references.
    Changes,
    /// It keeps a function and its arguments for later.
    Keeps,
}

/// `None` for a function of another library.
pub(crate) fn manner(path: &Path) -> Option<Manner> {
    let [first, .., last] = &path.segments[..] else { return None };
    matches!(&*first.name, "std" | "thrust" | "cuda").then_some(())?;
    match &*last.name {
        "swap" | "exchange" | "from_chars" | "getline" | "advance" | "tie" | "forward_as_tuple" | "invoke"
        | "apply" | "visit" | "call_once" | "ref" | "atomic_ref" | "addressof" => Some(Manner::Changes),
        "bind" | "bind_front" | "bind_back" | "not_fn" | "async" | "thread" | "jthread" => Some(Manner::Keeps),
        _ => (first.name == "std").then_some(Manner::Reads),
    }
}
