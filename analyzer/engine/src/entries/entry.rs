//! The entry point that is running, and what all its paths have in common.

use std::cell::OnceCell;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::{Region, RegionId};
use cudalint_project::Topic;
use cudalint_sema::{ClassId, Found, UnitId};
use cudalint_syntax::DeclKind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::exec::context::Context;
use crate::exec::globals::Global;
use crate::unit::UnitAnalysis;

#[derive(Default)]
pub(crate) struct Entry<'p> {
    /// `None` while only names are resolved.
    found: Option<Found<'p>>,
    is_root: OnceCell<bool>,
    /// It takes tensors.
    pub is_op: bool,
    /// The answers of [`Entry::callers_may`], by topic.
    callers_may: [OnceCell<bool>; 3],
    /// In a trial, the function whose arguments to its callees may be anything.
    pub masked: Option<Span>,
    /// What each global holds on a path that has not touched it.
    pub initial_globals: FxHashMap<RegionId, Region>,
    /// The static objects that are complete before the path has started CUDA, and so outlive it.
    pub early_statics: Vec<Global<'p>>,
    /// The values of the names that nothing declares, each with the count of unseen calls and the place at its first
    /// use.
    pub undeclared: FxHashMap<u64, (u64, Span)>,
    /// Where each input is read.
    pub inputs: FxHashMap<u64, Span>,
}

impl<'p> Entry<'p> {
    pub fn new(found: &Found<'p>, masked: Option<Span>) -> Entry<'p> {
        Entry { found: Some(found.clone()), masked, ..Entry::default() }
    }

    pub fn class(&self) -> Option<ClassId> {
        self.found.as_ref()?.scope.class
    }

    /// Whether this is a piece of its own text.
    pub fn contains(&self, span: Span) -> bool {
        self.found.as_ref().is_some_and(|found| found.decl.span.contains(span))
    }

    /// Whether a function that leads to it may do something for it.
    pub fn callers_may(&self, unit: &UnitAnalysis<'p>, context: &Context, topic: Topic) -> bool {
        let Some(found) = self.found.as_ref().filter(|_| !context.has_no_caller) else { return true };
        let search = || !context.in_main && unit.sema.program.project.callers_may(found.name, topic);
        *self.callers_may[topic as usize].get_or_init(search)
    }

    /// Whether nothing in the project calls it.
    pub fn is_root(&self, unit: &UnitAnalysis<'p>, context: &Context) -> bool {
        let found = self.found.as_ref().filter(|_| !context.has_no_caller);
        found.is_some_and(|found| *self.is_root.get_or_init(|| context.in_main || !unit.is_called(found)))
    }
}

impl<'p> UnitAnalysis<'p> {
    fn is_called(&self, found: &Found<'p>) -> bool {
        let program = &self.sema.program;
        let called: &FxHashSet<Name> = self.called.get_or_init(|| {
            let calls =
                program.declarations(UnitId::OWN).iter().filter(|it| it.kind == DeclKind::Function).map(|it| it.decl);
            let methods = program
                .declarations(UnitId::OWN)
                .iter()
                .filter(|it| it.kind != DeclKind::Function)
                .flat_map(|it| it.decl.calls());
            let by_functions = calls
                .flat_map(|decl| decl.mentions().iter().filter(|name| decl.names.iter().all(|own| own.0 != **name)));
            by_functions.copied().chain(methods.map(|(name, _)| *name)).collect()
        });
        let is_implicit = found.name.starts_with("operator") || found.name.starts_with('~');
        is_implicit
            || called.contains(&found.name)
            || !program.project.mentioners(found.name, program.root(UnitId::OWN)).is_empty()
    }
}
