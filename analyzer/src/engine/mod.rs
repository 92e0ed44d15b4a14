//! A bounded, path-sensitive symbolic execution of the IR. `docs/architecture.md` gives its invariants.

mod arithmetic;
mod binding;
mod block;
mod call;
mod closure;
mod cuda;
mod declaration;
mod decomposition;
mod entry;
mod expression;
mod globals;
mod heap;
mod indexing;
mod initialize;
mod invoke;
mod kernel;
mod leaks;
mod library;
mod list;
mod loops;
mod memory;
mod merge;
mod merger;
mod new_delete;
mod object;
mod operator;
mod paths;
mod provenance;
mod region;
mod resolve;
mod shared;
mod shortcuts;
mod state;
mod statement;
mod unseen;
mod value;
mod walk;
mod watch;

use std::rc::Rc;
use std::sync::LazyLock;

pub(crate) use cuda::Watched;
pub use entry::{Summary, analyze};
pub use kernel::dynamic_shared;
pub use region::{Allocation, Allocator, Birth, Cause, Ending, Life, Region, Shape};
use resolve::Scope;
use rustc_hash::{FxHashMap, FxHashSet};
pub use state::{Failure, State};
use statement::{Cleanup, Jump};
use value::Operand;
pub use value::{FunctionId, Int, Notes, Overflow, Pointer, RegionId, Scale, Unit, Value};

use crate::Name;
use crate::event::{Event, Footing, Launch, Moment, Observer, Site, Stack, StackFrame};
use crate::ir::{Call, Function, Origin, Stmt, TypeExpr};
use crate::program::{ClassId, NamespaceId, Program, Type, UnitId};
use crate::source::{Skipped, Span};
use crate::syntax::Decl;
use crate::trie::mix;

/// The steps after which an entry point is given up.
const BUDGET: u64 = 1_000_000;

/// Interning a name takes a lock, and this one is needed for every load and store.
static UNNAMED: LazyLock<Name> = LazyLock::new(Name::default);

/// One call's own variables.
struct Frame<'p> {
    scope: Scope<'p>,
    this: Option<Operand>,
    /// `None` until an `auto` result is deduced.
    result: Option<Type>,
    written_result: Option<&'p TypeExpr>,
    /// Where a result of class type is made.
    result_region: RegionId,
    /// The paths that have left their statement and not yet arrived.
    jumps: Vec<(Jump, State)>,
    cleanups: Vec<Cleanup>,
    /// How many loops are open.
    loops: u32,
    /// So small that its faults belong to its callers.
    is_wrapper: bool,
}

impl<'p> Frame<'p> {
    fn new(scope: Scope<'p>) -> Frame<'p> {
        Frame {
            scope,
            this: None,
            result: None,
            written_result: None,
            result_region: RegionId::UNSET,
            jumps: Vec::new(),
            cleanups: Vec::new(),
            loops: 0,
            is_wrapper: false,
        }
    }
}

/// Analyzes one unit. Its methods are spread over this folder, by job.
pub(crate) struct Engine<'p> {
    program: Program<'p>,
    observer: &'p mut dyn Observer,
    skipped: Vec<Skipped>,

    // What is known of the program, whatever the path.
    resolved: resolve::Resolved<'p>,
    specials: FxHashMap<ClassId, object::Specials>,
    special_members: FxHashMap<ClassId, Rc<object::SpecialMembers<'p>>>,
    globals: FxHashMap<(*const Decl, u64), Option<Rc<globals::Global<'p>>>>,
    loop_shapes: FxHashMap<*const Stmt, Rc<loops::Shape<'p>>>,
    callables: Vec<call::Callable<'p>>,
    callable_ids: FxHashMap<(usize, u64), FunctionId>,
    too_costly: FxHashSet<*const Function>,
    shortcuts: shortcuts::Shortcuts,
    /// The values of the names that nothing declares.
    undeclared: FxHashSet<u64>,
    provenance: provenance::Provenance<'p>,
    coverage: entry::Coverage,

    // The entry point.
    in_main: bool,
    entry: Option<entry::Entry<'p>>,
    /// Every branch is taken and no call is followed, to reach the calls that no path did.
    blind: bool,
    /// Some path was given up, so what holds on all the others may not hold on all.
    incomplete: bool,
    /// The program has asked whether kernels can reach pageable memory.
    asks_pageable_access: bool,
    initial_globals: FxHashMap<RegionId, Region>,
    /// Where each input is read.
    inputs: FxHashMap<u64, Span>,
    statuses: cuda::Statuses,
    kernels: kernel::Kernels,
    recorder: block::Recorder,
    scheduling: cuda::Scheduling,
    /// The paths that have called `exit`.
    exited: Vec<State>,
    steps: u64,
    /// The objects whose parts have been gone through.
    parts: u64,
    /// Past this many steps, paths are merged at once. Past half as many again, calls are no longer followed.
    patience: u64,
    limit: u64,
    /// Numbers everything that is made, in the same way in every run.
    serial: u64,
    aside_serial: u64,

    // The place that execution has reached.
    state: State,
    frame: Frame<'p>,
    stack: Stack,
    /// The functions on the stack, with the keys of their scopes.
    running: Vec<(*const Function, u64)>,
    replay: paths::Replay,
    temporaries: Vec<Cleanup>,
    statement_span: Span,
    discarded: Option<statement::Discarded>,
    assertion: Option<Site>,
    /// The launch whose kernel is running.
    launch: Option<Rc<Launch>>,
    /// The classes whose converting constructors are being given their argument.
    converting: Vec<ClassId>,
    literals_matter: bool,
    asides: u32,
    open_tries: u32,
    /// Counts the failed paths that have thrown outside any `try`.
    uncaught: u64,
    /// Tells apart the passes of the open loops.
    pass: u64,
    /// How many times the open loops are unrolled, all together.
    nest: u32,
    /// How many of the open loops are in a pass that stands for many.
    later_passes: u32,
}

impl<'p> Engine<'p> {
    fn new(program: Program<'p>, observer: &'p mut dyn Observer) -> Engine<'p> {
        Engine {
            program,
            observer,
            skipped: Vec::new(),
            resolved: Default::default(),
            specials: Default::default(),
            special_members: Default::default(),
            globals: Default::default(),
            loop_shapes: Default::default(),
            callables: Vec::new(),
            callable_ids: Default::default(),
            too_costly: Default::default(),
            shortcuts: Default::default(),
            undeclared: Default::default(),
            provenance: Default::default(),
            coverage: Default::default(),
            in_main: false,
            entry: None,
            blind: false,
            incomplete: false,
            asks_pageable_access: false,
            initial_globals: Default::default(),
            inputs: Default::default(),
            statuses: Default::default(),
            kernels: Default::default(),
            recorder: Default::default(),
            scheduling: Default::default(),
            exited: Vec::new(),
            steps: 0,
            parts: 0,
            patience: BUDGET,
            limit: BUDGET,
            serial: 0,
            aside_serial: 1 << 62,
            state: State::default(),
            frame: Frame::new(Scope::of_namespace(UnitId::OWN, NamespaceId::GLOBAL)),
            stack: Rc::new(StackFrame {
                function: Name::default(),
                caller: None,
                key: 0,
                depth: 0,
                is_device_code: false,
            }),
            running: Vec::new(),
            replay: Default::default(),
            temporaries: Vec::new(),
            statement_span: Span::BUILT_IN,
            discarded: None,
            assertion: None,
            launch: None,
            converting: Vec::new(),
            literals_matter: false,
            asides: 0,
            open_tries: 0,
            uncaught: 0,
            pass: 0,
            nest: 1,
            later_passes: 0,
        }
    }

    /// An id for a region, a symbol or an unknown value.
    fn fresh(&mut self) -> u64 {
        self.serial += 1;
        mix(self.serial, 0)
    }

    fn is_hurried(&self) -> bool {
        self.blind || self.steps > self.patience || self.provenance.is_probing()
    }

    fn is_nearly_spent(&self) -> bool {
        self.steps > self.patience + self.patience / 2
    }

    fn is_over_budget(&self) -> bool {
        self.steps > self.limit
    }

    fn is_muted(&self) -> bool {
        self.asides > 0 || self.replay.is_replaying() || self.provenance.is_probing()
    }

    /// A place in the running function, or the user's call that led there if that is the prelude's.
    fn site(&self, name: Name, mut span: Span) -> Site {
        let mut stack = &self.stack;
        while let Some((call, caller)) = stack.caller.as_ref().filter(|_| span.is_built_in()) {
            (span, stack) = (*call, caller);
        }
        let span = if span.is_built_in() { self.statement_span } else { span };
        Site { span, name, name_span: span, origin: Origin::Plain, api: None, stack: stack.clone() }
    }

    /// The same for an expression that is no call.
    fn site_at(&self, span: Span) -> Site {
        self.site(*UNNAMED, span)
    }

    fn call_site(&self, name: Name, call: Option<&Call>, span: Span) -> Site {
        let site = self.site(name, span);
        match call.filter(|_| !span.is_built_in()) {
            Some(call) => Site { name_span: call.name_span, origin: call.origin, ..site },
            None => site,
        }
    }

    /// The outermost of the prelude's functions that are running.
    fn library_function(&self) -> Name {
        let mut stack = &self.stack;
        while let Some((_, caller)) = stack.caller.as_ref().filter(|(call, _)| call.is_built_in()) {
            stack = caller;
        }
        stack.function
    }

    fn emit(&mut self, event: &Event) {
        if !self.is_muted() {
            let pass = self.pass;
            self.tell(|observer, moment| {
                let visit = (moment.footing == Footing::Doubtful).then(|| mix(event.key(), pass));
                observer.event(event, &Moment { visit, ..*moment })
            });
        }
    }

    fn tell(&mut self, tell: impl FnOnce(&mut dyn Observer, &Moment)) {
        let footing = match &self.state {
            state if self.blind || state.shaky.is_some() => Footing::Shaky,
            state if state.failure.is_some() => Footing::Failed,
            state if state.doubt.is_some() => Footing::Doubtful,
            _ => Footing::Firm,
        };
        let moment = Moment {
            state: &self.state,
            project: self.program.project,
            footing,
            inputs: &self.inputs,
            guess: self.state.trail.guess(),
            visit: None,
        };
        tell(self.observer, &moment);
    }
}
