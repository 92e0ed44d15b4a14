//! A call of a pure virtual method on an object whose class is not known, where the project has one implementation.

use std::rc::Rc;

use cudalint_base::source::Span;
use cudalint_domain::{Assumption, Birth, Claim, RegionId, Value};
use cudalint_sema::{Candidate, Entity, Found, Type};

use super::Executor;
use super::call::CallArgument;
use super::names::Request;
use super::operand::Operand;
use super::paths::Run;
use crate::state::State;

impl<'p> Executor<'_, 'p> {
    /// Code out of sight may derive other classes, so all that the call does rests on an assumption.
    pub(super) fn call_through_interface(
        &mut self,
        overloads: &[Found<'p>],
        object: Operand,
        given: Vec<CallArgument<'p>>,
        span: Span,
    ) -> Run<Operand> {
        let Some(method) = self.sole_implementation(overloads, &object, &given) else {
            return Ok(self.call_undecided(overloads, Some(object), given, span));
        };
        let assumption = Assumption { claim: Claim::SoleImplementation, span: method.function.span };
        let before = self.state.clone();
        self.assume_here(assumption.claim.clone(), assumption.span);
        let result = self.invoke(&method, Some(object), given, span)?;
        // A result that is neither unknown nor a new allocation cannot carry the assumption, so the path keeps it.
        let is_carried = match self.peek(&result) {
            _ if result.ty == Type::Void => true,
            Value::Unknown(_) => true,
            Value::Int(number) => number.poly.sources().has_unknown(),
            other => other.region().is_some_and(|id| before.region(id).is_none()),
        };
        if is_carried && before.assumptions.iter().all(|it| *it != assumption) {
            self.state.assumptions.discharge(0, |it| *it == assumption);
            self.rest_changes_on(&before, assumption);
        }
        Ok(result)
    }

    /// The project's only overrider of a pure virtual method. Only one that leads to CUDA is worth an assumption.
    fn sole_implementation(
        &mut self,
        overloads: &[Found<'p>],
        object: &Operand,
        given: &[CallArgument<'p>],
    ) -> Option<Candidate<'p>> {
        (self.context.launch.is_none() && !self.context.is_syntactic && !self.is_surveying()).then_some(())?;
        let (name, request) = (overloads.first()?.name, Request { object: Some(object), ..Request::of(given) });
        let is_pure =
            |found: &Found| found.decl.is_virtual && found.decl.has_words(&["=", "0"]) && !found.decl.has_word("{");
        let base = object.ty.class().filter(|_| overloads.iter().all(is_pure))?;
        let class = match self.unit.implementations.get(&(base, name)) {
            Some(known) => *known,
            None => {
                let class = self.resolver().sole_overrider(base, name);
                *self.unit.implementations.entry((base, name)).or_insert(class)
            }
        };
        let Entity::Functions(found) = self.resolver().member(class?, name)? else { return None };
        let method = self.select(&found, request).one().filter(Candidate::has_body)?;
        self.unit.sema.program.reach(method.decl?, method.scope.unit).is_certain.then_some(method)
    }

    /// Moves an assumption from the path to the regions that have changed under it.
    fn rest_changes_on(&mut self, before: &State, assumption: Assumption) {
        let (after, assumption) = (self.state.clone(), Rc::new(assumption));
        for (id, old, new) in before.regions.differences(&after.regions) {
            let Some(new) = new else { continue };
            let region = self.state.region_mut(RegionId(id));
            if old.map_or(matches!(new.birth, Birth::Allocated(_)) || !new.is_live(), |old| {
                old.is_live() != new.is_live() || old.kind != new.kind || old.extent != new.extent
            }) {
                region.assumed.get_or_insert_with(|| assumption.clone());
            }
            if old.map_or(!new.cells.is_empty(), |old| old.cells != new.cells) {
                region.contents_assumed.get_or_insert_with(|| assumption.clone());
            }
        }
    }
}
