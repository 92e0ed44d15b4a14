//! Where execution stands. Whatever enters a scope sets its part of this, and puts it back on leaving.

use std::rc::Rc;
use std::sync::LazyLock;

use cudalint_base::Name;
use cudalint_base::source::{Origin, Span};
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::Api;
use cudalint_domain::{RegionId, Site, Stack, StackFrame};
use cudalint_events::Launch;
use cudalint_sema::{ClassId, Type};
use cudalint_syntax::ir::Call;
use rustc_hash::FxHashSet;

/// Interning a name takes a lock, and this one is needed for every load and store.
static UNNAMED: LazyLock<Name> = LazyLock::new(Name::default);

pub(crate) struct Context {
    pub stack: Stack,
    pub statement_span: Span,
    /// The running code is on a path from the start of the program.
    pub in_main: bool,
    /// The lambda that is running was not given to anything in sight.
    pub has_no_caller: bool,
    /// A static object is being destroyed, and CUDA has shut down.
    pub is_after_main: bool,
    /// Every branch is taken and no call is followed, to reach the calls that no path did.
    pub is_syntactic: bool,
    /// How many speculative evaluations are open.
    pub speculations: u32,
    /// The launch whose kernel is running.
    pub launch: Option<Rc<Launch>>,
    pub discarded: Option<Discarded>,
    /// The `assert` whose condition is being evaluated.
    pub assertion: Option<Site>,
    /// The classes whose converting constructors are being given their argument.
    pub converting: Vec<ClassId>,
    /// A string literal needs a region, since a CUDA call may be given it.
    pub literals_matter: bool,
    /// The arguments that are being handed over go to code of which nothing is known.
    pub is_out_of_sight: bool,
    /// An argument is being converted to its parameter's type.
    pub is_passing: bool,
    /// The load that is being made is an atomic operation's.
    pub is_atomic: bool,
    pub loops: Loops,
    pub exceptions: Exceptions,
}

/// The open loops, in all the running functions.
#[derive(Default)]
pub(crate) struct Loops {
    /// An id for the current pass of all the open loops.
    pub pass: u64,
    /// The product of the numbers of passes for which the loops are unrolled.
    pub nest: u32,
    /// How many loops are in a widened pass that stands for the passes after the first.
    pub later_passes: u32,
    /// How many loops are in a widened pass, whether or not it stands for the first pass too.
    pub open_rounds: u32,
    /// How many loops have no counter and no CUDA call, like one that polls a flag.
    pub polling: u32,
    /// A known number has been read from a table at a loop's counter.
    pub has_read_table: bool,
    /// The arrays from which a widened pass has read what an earlier store or initializer left.
    pub known_reads: FxHashSet<RegionId>,
}

#[derive(Default)]
pub(crate) struct Exceptions {
    pub open_tries: u32,
    /// The types of the exceptions whose handlers are running.
    pub caught: Vec<Type>,
    /// Counts the failed paths that have thrown outside any `try`.
    pub uncaught: u64,
}

/// A call whose result nobody takes.
#[derive(Clone, Copy)]
pub(crate) struct Discarded {
    pub call: *const Call,
    pub span: Span,
    /// The result is cast to `void`.
    pub on_purpose: bool,
    /// Where the callee is the project's own and may return a failure that nothing has reported: a stand-in for a row
    /// of the API table.
    pub failing: Option<&'static Api>,
}

impl Default for Context {
    fn default() -> Context {
        Context {
            stack: Rc::new(StackFrame::root(*UNNAMED, Span::BUILT_IN)),
            statement_span: Span::BUILT_IN,
            in_main: false,
            has_no_caller: false,
            is_after_main: false,
            is_syntactic: false,
            speculations: 0,
            launch: None,
            discarded: None,
            assertion: None,
            converting: Vec::new(),
            literals_matter: false,
            is_out_of_sight: false,
            is_passing: false,
            is_atomic: false,
            loops: Loops { nest: 1, ..Loops::default() },
            exceptions: Exceptions::default(),
        }
    }
}

impl Context {
    /// The memory that the running code's variables and temporaries lie in.
    pub fn kind_of_locals(&self) -> MemoryKind {
        if self.launch.is_some() { MemoryKind::Local } else { MemoryKind::Pageable }
    }

    /// A place in the running function, or the user's call that led there if that is the prelude's.
    pub fn site(&self, name: Name, mut span: Span) -> Site {
        let mut stack = &self.stack;
        while let Some((call, caller)) = stack.caller.as_ref().filter(|_| span.is_built_in()) {
            (span, stack) = (*call, caller);
        }
        let span = if span.is_built_in() { self.statement_span } else { span };
        Site { span, name, name_span: span, origin: Origin::Plain, api: None, stack: stack.clone() }
    }

    /// The same for an expression that is no call.
    pub fn site_at(&self, span: Span) -> Site {
        self.site(*UNNAMED, span)
    }

    pub fn call_site(&self, name: Name, call: Option<&Call>, span: Span) -> Site {
        let site = self.site(name, span);
        match call.filter(|_| !span.is_built_in()) {
            Some(call) => Site { name_span: call.name_span, origin: call.origin, ..site },
            None => site,
        }
    }

    /// The outermost of the prelude's functions that are running.
    pub fn library_function(&self) -> Name {
        let mut stack = &self.stack;
        while let Some((_, caller)) = stack.caller.as_ref().filter(|(call, _)| call.is_built_in()) {
            stack = caller;
        }
        stack.function
    }

    pub fn discarding(&self, call: Option<&Call>) -> Option<Discarded> {
        self.discarded.filter(|discarded| call.is_some_and(|call| std::ptr::eq(call, discarded.call)))
    }
}
