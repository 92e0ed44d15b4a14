//! What lives as long as the analysis of one unit. None of it depends on a path.

use std::cell::OnceCell;
use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::Ids;
use cudalint_events::Observer;
use cudalint_sema::{ClassId, InstanceId, Program, Sema, Type};
use cudalint_syntax::Decl;
use cudalint_syntax::ir::{Expr, Stmt};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::coverage::Coverage;
use crate::exec::callable::Callables;
use crate::exec::changes::Changes;
use crate::exec::globals::Global;
use crate::exec::loops::Shape;
use crate::facts::effects::{Globals, Loggers};
use crate::facts::failing::Failing;
use crate::facts::liveness::Liveness;
use crate::facts::project::ProjectFacts;
use crate::facts::project::solve::Invariants;
use crate::facts::project::survey::Survey;
use crate::model::registry::Registry;

pub(crate) struct UnitAnalysis<'p> {
    pub sema: Sema<'p>,
    pub observer: &'p mut dyn Observer,
    pub coverage: Coverage,
    pub callables: Callables<'p>,
    pub models: Registry<'p>,
    /// What speculative evaluations make may be cached, so their ids differ from entry point to entry point.
    pub speculative_ids: Ids,
    /// The types of the arms of `?:` that a path does not take.
    pub arm_types: FxHashMap<(*const Expr, InstanceId), Type>,
    pub globals: FxHashMap<(*const Decl, u64), Option<Rc<Global<'p>>>>,
    pub loop_shapes: FxHashMap<*const Stmt, Rc<Shape<'p>>>,
    /// What each initializer that runs code may change, beside its own variable.
    pub changed_before_main: Vec<Globals>,
    /// Some code that runs before `main` may use CUDA.
    pub may_start_early: bool,
    /// The names that the unit's functions call, or take the address of.
    pub called: OnceCell<FxHashSet<Name>>,
    pub facts: &'p ProjectFacts,
    pub invariants: Invariants,
    /// The one class that overrides each pure virtual method, if there is only one.
    pub implementations: FxHashMap<(ClassId, Name), Option<ClassId>>,
    /// Set while the unit is run for surveys, and not for findings.
    pub survey: Option<Box<Survey>>,
    pub loggers: Loggers,
    pub failing: Failing,
    pub liveness: Liveness,
    /// The launches whose kernels have stored a pointer or a function, in the last entry point.
    pub storing_launches: FxHashSet<Span>,
    pub changes: Changes,
    /// The statement at which the last entry point ended.
    pub last_place: Span,
}

impl<'p> UnitAnalysis<'p> {
    pub fn new(program: Program<'p>, facts: &'p ProjectFacts, observer: &'p mut dyn Observer) -> UnitAnalysis<'p> {
        UnitAnalysis {
            models: Registry::new(&program.project.settings),
            sema: Sema::new(program),
            observer,
            coverage: Default::default(),
            callables: Default::default(),
            speculative_ids: Ids::SPECULATIVE,
            arm_types: Default::default(),
            globals: Default::default(),
            loop_shapes: Default::default(),
            changed_before_main: Vec::new(),
            may_start_early: false,
            called: OnceCell::new(),
            facts,
            invariants: Default::default(),
            implementations: Default::default(),
            survey: None,
            loggers: Default::default(),
            failing: Default::default(),
            liveness: Default::default(),
            storing_launches: Default::default(),
            changes: Default::default(),
            last_place: Span::BUILT_IN,
        }
    }
}
