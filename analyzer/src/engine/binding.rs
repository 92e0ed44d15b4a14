//! Gives a callee's parameters their values.

use std::rc::Rc;

use super::Engine;
use super::call::{Given, is_untyped};
use super::declaration::deduced;
use super::invoke::is_wrapper;
use super::paths::Run;
use super::region::Birth;
use super::resolve::{Candidate, Entity, Local, Scope};
use super::statement::Cleanup;
use super::value::{Operand, RegionId};
use crate::ir::{Parameter, TypeExpr};
use crate::program::Type;
use crate::source::Span;

/// A callee's scope with its parameters bound.
pub(super) struct Binding<'p> {
    pub scope: Scope<'p>,
    pub parameters: Vec<Cleanup>,
}

impl<'p> Engine<'p> {
    pub(super) fn bind_parameters(
        &mut self,
        candidate: &Candidate<'p>,
        given: &[Given<'p>],
        span: Span,
    ) -> Run<Binding<'p>> {
        let mut binding = Binding { scope: candidate.scope.clone(), parameters: Vec::new() };
        for (at, parameter) in candidate.function.parameters.iter().enumerate() {
            let entity = if let TypeExpr::Expand(pattern) = &parameter.ty {
                let elements = given.iter().skip(at).map(|given| {
                    let is_reference = matches!(**pattern, TypeExpr::Reference(_) | TypeExpr::RvalueReference(_));
                    let own = &given.operand.ty;
                    let ty = if is_reference { Type::Reference(Rc::new(own.clone())) } else { own.decayed() };
                    self.bind_parameter(candidate, parameter, ty, given.clone(), &mut binding)
                });
                Entity::Pack(elements.collect::<Run<_>>()?)
            } else {
                let default = candidate.declared.parameters.get(at).and_then(|declared| declared.default.as_ref());
                let given = match (given.get(at), default) {
                    (Some(given), _) => given.clone(),
                    (None, Some(default)) => {
                        let outer = std::mem::replace(&mut self.frame.scope, candidate.scope.clone());
                        let given = self.given(default);
                        self.frame.scope = outer;
                        given.map(|given| Given { operand: Operand { span, ..given.operand }, ..given })?
                    }
                    (None, None) => Given::of(self.unknown(Type::Unknown, span)),
                };
                let ty = match deduced(&parameter.ty, &given.operand.ty)
                    .unwrap_or_else(|| self.resolve_type(&parameter.ty, &binding.scope))
                {
                    array @ Type::Array(..) => array.decayed(),
                    other => other,
                };
                self.bind_parameter(candidate, parameter, ty, given, &mut binding)?
            };
            if let Some(name) = parameter.name {
                binding.scope.bind(name, entity);
            }
        }
        if candidate.function.variadic {
            let rest = given.get(candidate.function.parameters.len()..).unwrap_or_default();
            self.call_unseen(Some(candidate.function), rest, false, span);
        }
        Ok(binding)
    }

    fn bind_parameter(
        &mut self,
        candidate: &Candidate<'p>,
        parameter: &'p Parameter,
        ty: Type,
        given: Given<'p>,
        binding: &mut Binding<'p>,
    ) -> Run<Entity<'p>> {
        let region = RegionId(self.fresh());
        let hops =
            if is_wrapper(candidate) { given.expr.map_or(0, |expr| self.hops(expr)).saturating_add(1) } else { 0 };
        let uncast = is_untyped(&ty).then(|| given.uncast.clone());
        self.make_storage(region, &ty, Birth::Local(parameter.name.unwrap_or_default(), parameter.span));
        if ty.is_reference() {
            let referent = self.referent(given, ty.referent())?;
            self.write(&region.start(), &ty, referent.value);
        } else {
            self.note_origin(region, &given.operand);
            self.initialize_from(&region.start(), &ty, given)?;
        }
        // As in the Itanium ABI, the caller destroys an object that is passed by value.
        let owner = if ty.class().is_some() { &mut self.temporaries } else { &mut binding.parameters };
        owner.push(Cleanup { region, ty: ty.clone() });
        Ok(Entity::Local(Local { region, ty, hops, uncast }))
    }
}
