//! Whether device code that is not followed may hold a barrier.
//!
//! The project's own code is judged by its text. Of any other, only what looks like a collective is taken to have one:
//! it is given shared memory or a group, or it is called for its effect and given nothing to work on.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::Value;
use cudalint_sema::ClassId;
use cudalint_syntax::{Decl, DeclKind};
use rustc_hash::FxHashSet;

use super::Executor;
use super::call::CallArgument;
use super::operand::Operand;
use crate::track::{Call, Unseen};

/// The words of CUDA's own barriers, and of CUB's collectives.
const WAITS: [&str; 12] = [
    "__syncthreads",
    "__syncthreads_and",
    "__syncthreads_or",
    "__syncthreads_count",
    "sync",
    "arrive_and_wait",
    "wait",
    "BlockReduce",
    "BlockScan",
    "BlockLoad",
    "BlockStore",
    "BlockRadixSort",
];

impl<'p> Executor<'_, 'p> {
    /// Tells the trackers that unseen code has run, and in a kernel, whether it may hold a barrier. `callees` are the
    /// project's functions that it may be, if any.
    pub(super) fn unseen_code_ran(
        &mut self,
        callees: &[&'p Decl],
        this: Option<&Operand>,
        given: &[CallArgument<'p>],
        span: Span,
    ) {
        let has_body = |decl: &&Decl| decl.names.iter().any(|it| matches!(it.1, DeclKind::Function | DeclKind::Type));
        let may_wait = match () {
            () if self.context.launch.is_none() => true,
            () if callees.is_empty() => self.looks_collective(this, given, span),
            () => {
                !callees.iter().any(has_body) || callees.iter().any(|it| it.is_virtual) || self.text_may_wait(callees)
            }
        };
        match may_wait {
            true => self.on_call(&Call::Unseen(Unseen::Code)),
            false => self.on_call(&Call::Warp { site: &self.context.site_at(span), mask: None }),
        }
    }

    /// A method of an object whose type is unknown may be that of any class in the unit which has one of this name.
    pub(super) fn unknown_method_ran(&mut self, object: &Operand, name: Name, given: &[CallArgument<'p>], span: Span) {
        let is_open = self.context.launch.is_some() && object.ty.is_unknown() && !self.may_hold_shared(object, given);
        let classes = if is_open {
            self.unit.sema.program.classes_with_member(name, self.frame.scope.unit)
        } else {
            Rc::from([])
        };
        self.unseen_code_ran(&classes, Some(object), given, span);
    }

    /// A class's declarations, with those of its specializations.
    pub(super) fn texts_of(&self, class: ClassId) -> Vec<&'p Decl> {
        let class = self.unit.sema.class(class);
        self.unit.sema.program.named(class.scope.unit, class.name).iter().map(|it| it.decl).collect()
    }

    /// An object of unknown type may have kept the shared memory that it was made with.
    fn may_hold_shared(&self, object: &Operand, given: &[CallArgument<'p>]) -> bool {
        let region = object.value.address().region;
        self.kernels.holders.contains(&region) || (self.state.region(region).is_none() && !given.is_empty())
    }

    fn looks_collective(&mut self, this: Option<&Operand>, given: &[CallArgument<'p>], span: Span) -> bool {
        let operands = Vec::from_iter(given.iter().filter(|it| it.list().is_none()).map(|it| &it.operand).chain(this));
        let values = Vec::from_iter(operands.iter().map(|it| self.peek(it)));
        let roots = operands
            .iter()
            .filter(|it| !it.ty.is_arithmetic())
            .map(|it| &it.value)
            .chain(&values)
            .filter_map(Value::region);
        let is_given_shared = self.reachable(roots).iter().any(|id| self.is_shared_address(&id.start().into()));
        let is_group = |it: &&Operand| {
            let class = it.ty.class().map(|class| self.unit.sema.class(class));
            class.is_some_and(|it| it.is_built_in() && matches!(it.name.as_str(), "thread_block" | "grid_group"))
        };
        let may_hold_shared = this.is_some_and(|it| self.may_hold_shared(it, given));
        let has_nothing =
            given.iter().all(|it| it.operand.ty.integer().is_some() || it.operand.value.constant().is_some());
        is_given_shared
            || may_hold_shared
            || operands.iter().any(is_group)
            || (self.context.discarded.is_some_and(|it| it.span == span) && has_nothing)
    }

    fn text_may_wait(&mut self, callees: &[&'p Decl]) -> bool {
        let (program, unit) = (&self.unit.sema.program, self.frame.scope.unit);
        let (mut pending, mut seen, mut read) = (callees.to_vec(), FxHashSet::<Name>::default(), 0);
        while let Some(decl) = pending.pop() {
            read += usize::from(!callees.iter().any(|it| std::ptr::eq(*it, decl)));
            if decl.mentions().iter().any(|it| WAITS.contains(&it.as_str())) || decl.has_barrier_in_assembly() {
                return true;
            }
            for (name, _) in decl.calls().iter().filter(|it| seen.insert(it.0)) {
                let found = program.named(unit, *name).iter().filter(|it| !it.decl.span.is_built_in());
                pending.extend(found.map(|it| it.decl));
            }
            if Limit::Declarations.is_passed(read) {
                return true;
            }
        }
        false
    }
}
