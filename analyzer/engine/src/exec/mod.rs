//! Evaluates C++ on a set of paths.
//!
//! Nothing here knows of a rule or of a single tracker. What happens is told to all the trackers, through the hooks of
//! [`crate::track`].

mod arithmetic;
mod assume;
pub(crate) mod binding;
pub(crate) mod budget;
pub(crate) mod call;
pub(crate) mod callable;
mod callback;
pub(crate) mod changes;
mod closure;
pub(crate) mod context;
pub(crate) mod conversion;
mod declaration;
mod decomposition;
mod elsewhere;
mod exception;
mod expression;
pub(crate) mod failure;
mod foreign;
pub(crate) mod frame;
pub(crate) mod globals;
pub(crate) mod hand_over;
mod heap;
mod hidden_barriers;
mod host_code;
mod initialize;
mod inspect;
mod interface;
mod invoke;
mod join;
mod kernel;
mod leaving;
mod list;
pub(crate) mod loops;
mod memory;
pub(crate) mod names;
mod new_delete;
mod object;
pub(crate) mod operand;
mod operator;
pub(crate) mod paths;
mod products;
pub(crate) mod statement;
mod unseen;

use cudalint_base::limits::Limit;
use cudalint_domain::Ids;
use cudalint_events::Event;
use cudalint_sema::{InstanceId, NamespaceId, Scope, UnitId};
use cudalint_syntax::ir::Function;

use self::assume::AssumptionLog;
use self::budget::Budget;
use self::callback::Callbacks;
use self::context::Context;
use self::failure::Failures;
use self::frame::Frame;
use self::kernel::Kernels;
use self::paths::Replay;
use self::statement::Cleanup;
use crate::entries::entry::Entry;
use crate::facts::project::names::Names;
use crate::facts::shortcuts::Shortcuts;
use crate::state::State;
use crate::track::{Cx, Trackers};
use crate::unit::UnitAnalysis;

/// Runs one entry point. Each gets a new one, so that it owes nothing to those before it.
pub(crate) struct Executor<'u, 'p> {
    pub unit: &'u mut UnitAnalysis<'p>,
    pub entry: Entry<'p>,
    pub budget: Budget,
    pub trackers: Trackers,
    pub context: Context,

    /// The path that is being followed.
    pub state: State,
    pub frame: Frame<'p>,
    /// The functions on the stack.
    pub running: Vec<(*const Function, InstanceId)>,
    replay: Replay,
    temporaries: Vec<Cleanup>,
    /// The paths that have called `exit`.
    pub exited: Vec<State>,

    ids: Ids,
    pub assumed: AssumptionLog,
    callbacks: Callbacks<'p>,
    pub failures: Failures,
    pub kernels: Kernels,
    pub shortcuts: Shortcuts,
    pub names: Names,
}

impl<'u, 'p> Executor<'u, 'p> {
    /// With no entry point yet, it serves to resolve names.
    pub fn new(unit: &'u mut UnitAnalysis<'p>) -> Executor<'u, 'p> {
        Executor {
            unit,
            entry: Entry::default(),
            budget: Budget::new(Limit::Steps),
            trackers: Trackers::default(),
            context: Context::default(),
            state: State::default(),
            frame: Frame::new(Scope::of_namespace(UnitId::OWN, NamespaceId::GLOBAL)),
            running: Vec::new(),
            replay: Default::default(),
            temporaries: Vec::new(),
            exited: Vec::new(),
            ids: Ids::default(),
            assumed: Default::default(),
            callbacks: Default::default(),
            failures: Default::default(),
            kernels: Default::default(),
            shortcuts: Default::default(),
            names: Default::default(),
        }
    }

    /// An id for a region, a symbol or an unknown value.
    pub fn fresh(&mut self) -> u64 {
        self.ids.fresh()
    }

    /// Whether no events are emitted: in a replay, a speculation or a survey.
    pub fn is_muted(&self) -> bool {
        self.is_repeating() || self.is_surveying()
    }

    /// Whether this is a replay or a speculation.
    fn is_repeating(&self) -> bool {
        self.context.speculations > 0 || self.replay.is_replaying()
    }

    /// The trackers, and what they may see.
    #[inline]
    pub fn tracking(&mut self) -> (&mut Trackers, Cx<'_, 'p>) {
        Cx::new(self)
    }

    pub fn emit(&mut self, event: &Event) {
        self.tracking().1.emit(event);
    }
}
