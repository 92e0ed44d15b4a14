//! A bounded, path-sensitive symbolic execution of the IR. `docs/architecture.md` gives its invariants.

mod arithmetic;
mod assume;
mod binding;
mod block;
mod budget;
mod call;
mod callable;
mod callback;
mod changes;
mod closure;
mod coverage;
mod cuda;
mod declaration;
mod decomposition;
mod effects;
mod entry;
mod exception;
mod expression;
mod globals;
mod heap;
mod indexing;
mod initialize;
mod invoke;
mod kernel;
mod leaks;
mod leaving;
mod library;
mod list;
mod liveness;
mod loops;
mod memory;
mod merge;
mod names;
mod new_delete;
mod object;
mod operand;
mod operator;
mod paths;
mod provenance;
mod roots;
mod shortcuts;
mod startup;
mod state;
mod statement;
mod trial;
mod unseen;

mod watch;

use std::rc::Rc;
use std::sync::LazyLock;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::{Origin, Span};
use cudalint_domain::{Assumption, Claim, Ids, Region, RegionId, Site, Stack, StackFrame};
use cudalint_events::{Event, Launch, Moment, Observer, Surroundings};
use cudalint_sema::{ClassId, InstanceId, NamespaceId, Program, Scope, Sema, Type, UnitId};
use cudalint_syntax::ir::{Call, Expr, Function, Stmt, TypeExpr};
use cudalint_syntax::{Decl, walk};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::coverage::{LaunchCheck, Summary};
use self::operand::Operand;
pub use self::roots::analyze;
use self::state::State;
use self::statement::{Cleanup, Jump};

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
    /// Nothing in sight runs after it returns.
    is_entry: bool,
    body: Option<&'p Stmt>,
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
            is_entry: false,
            body: None,
        }
    }
}

/// Analyzes one unit. Its methods are spread over this folder, by job.
pub(crate) struct Engine<'p> {
    sema: Sema<'p>,
    observer: &'p mut dyn Observer,

    // What is known of the program, whatever the path.
    /// Of the arms of `?:` that a path does not take.
    arm_types: FxHashMap<(*const Expr, InstanceId), Type>,
    globals: FxHashMap<(*const Decl, u64), Option<Rc<globals::Global<'p>>>>,
    loop_shapes: FxHashMap<*const Stmt, Rc<loops::Shape<'p>>>,
    callables: callable::Callables<'p>,
    /// What each initializer that runs code may change, beside its own variable.
    changed_before_main: Vec<effects::Globals>,
    /// The names that the unit's functions call, or take the address of.
    called: Option<FxHashSet<Name>>,
    /// The values of the names that nothing declares, each with the count of unseen calls and the place at its first use.
    undeclared: FxHashMap<u64, (u64, Span)>,
    provenance: provenance::Provenance<'p>,
    loggers: effects::Loggers,
    coverage: coverage::Coverage,
    liveness: liveness::Liveness,

    // The entry point.
    in_main: bool,
    entry: Option<entry::Entry<'p>>,
    /// Every branch is taken and no call is followed, to reach the calls that no path did.
    blind: bool,
    /// In a trial, the function whose arguments to its callees may be anything.
    masked: Option<Span>,
    budget: budget::Budget,
    guesses: assume::Guesses,
    shortcuts: shortcuts::Shortcuts,
    callbacks: callback::Callbacks<'p>,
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
    /// The step at which the running code is given up.
    limit: u64,
    ids: Ids,
    aside_ids: Ids,

    // The place that execution has reached.
    state: State,
    frame: Frame<'p>,
    stack: Stack,
    /// The functions on the stack, with the keys of their scopes.
    running: Vec<(*const Function, InstanceId)>,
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
    /// The arguments that are being handed over go to code of which nothing is known.
    is_out_of_sight: bool,
    asides: u32,
    open_tries: u32,
    /// The types of the exceptions whose handlers are running.
    caught: Vec<Type>,
    /// Counts the failed paths that have thrown outside any `try`.
    uncaught: u64,
    /// Tells apart the passes of the open loops.
    pass: u64,
    /// How many times the open loops are unrolled, all together.
    nest: u32,
    /// How many of the open loops are in a pass that stands for many.
    later_passes: u32,
    /// How many are in such a pass, be it the first.
    open_rounds: u32,
    /// A known number has been read from a table at a loop's counter.
    has_read_table: bool,
    /// The arrays from which the open loops have read what an earlier store or initializer left.
    known_reads: FxHashSet<RegionId>,
}

impl<'p> Engine<'p> {
    fn new(program: Program<'p>, observer: &'p mut dyn Observer) -> Engine<'p> {
        Engine {
            sema: Sema::new(program),
            observer,
            arm_types: Default::default(),
            globals: Default::default(),
            loop_shapes: Default::default(),
            callables: Default::default(),
            changed_before_main: Vec::new(),
            called: None,
            shortcuts: Default::default(),
            undeclared: Default::default(),
            provenance: Default::default(),
            loggers: Default::default(),
            coverage: Default::default(),
            liveness: Default::default(),
            in_main: false,
            entry: None,
            blind: false,
            masked: None,
            budget: budget::Budget::new(Limit::Steps),
            guesses: Default::default(),
            callbacks: Default::default(),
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
            limit: Limit::AllSteps.steps(),
            ids: Ids::default(),
            aside_ids: Ids::SPECULATIVE,
            state: State::default(),
            frame: Frame::new(Scope::of_namespace(UnitId::OWN, NamespaceId::GLOBAL)),
            stack: Rc::new(StackFrame::root(Name::default(), Span::BUILT_IN)),
            running: Vec::new(),
            replay: Default::default(),
            temporaries: Vec::new(),
            statement_span: Span::BUILT_IN,
            discarded: None,
            assertion: None,
            launch: None,
            converting: Vec::new(),
            literals_matter: false,
            is_out_of_sight: false,
            known_reads: Default::default(),
            asides: 0,
            open_tries: 0,
            caught: Vec::new(),
            uncaught: 0,
            pass: 0,
            nest: 1,
            later_passes: 0,
            open_rounds: 0,
            has_read_table: false,
        }
    }

    /// An id for a region, a symbol or an unknown value.
    fn fresh(&mut self) -> u64 {
        self.ids.fresh()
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
            self.tell(|observer, moment| observer.event(event, moment));
        }
    }

    fn tell(&mut self, tell: impl FnOnce(&mut dyn Observer, &Moment)) {
        let premise = match &self.state.failure {
            _ if self.blind => Some(Assumption { claim: Claim::EveryBranch, span: self.statement_span }),
            Some(failure) => Some(Assumption { claim: Claim::CallFailed, span: failure.site.span }),
            None => None,
        };
        let project = self.sema.program.project;
        let surroundings = Surroundings {
            sources: &project.sources,
            pageable_access: project.settings.pageable_access,
            pass: self.pass,
            inputs: &self.inputs,
        };
        tell(self.observer, &Moment::new(&self.state, premise, surroundings));
    }
}
