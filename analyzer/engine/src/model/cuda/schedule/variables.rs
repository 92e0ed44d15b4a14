//! The variables that a node's arguments were copied from, and whether they have changed since.

use cudalint_base::limits::Limit;
use cudalint_domain::{Birth, Pointer, RegionId, Value};
use cudalint_events::schedule::{Observation, Watched};
use cudalint_sema::{Entity, Type};
use cudalint_symbolic::{Answer, Condition, Source};
use cudalint_syntax::ir::{BinaryOp, Expr, ExprKind};
use cudalint_syntax::walk;

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::track::graphs::executable::Watch;
use crate::track::graphs::graph::Node;

impl<'p> Executor<'_, 'p> {
    pub(super) fn sources_of<'a>(&mut self, arguments: impl Iterator<Item = &'a CallArgument<'p>>) -> Vec<Watched>
    where
        'p: 'a,
    {
        let mut sources = Vec::new();
        for given in arguments {
            let mut variables = Vec::from_iter(Some(given.operand.clone()).filter(Operand::is_place));
            given.expr.filter(|_| variables.is_empty()).inspect(|expr| self.terms_of(expr, &mut variables));
            for Operand { value, ty, .. } in variables {
                if !ty.is_arithmetic() && ty.pointee().is_none() || matches!(ty, Type::Array(..)) {
                    continue;
                }
                let origin =
                    |place: &Pointer| Some(self.trackers.graphs.origins.get(&place.region)?.plus(&place.offset));
                let places = std::iter::successors(Some(value.address()), origin).zip(1..);
                let places: Vec<_> =
                    places.map_while(|(place, count)| (!Limit::Hops.is_passed(count)).then_some(place)).collect();
                let value = self.read(&value.address(), &ty);
                let watched =
                    |place| Watched { place, ty: ty.clone(), value: value.clone(), argument: given.operand.span };
                sources.extend(places.into_iter().map(watched));
            }
        }
        sources
    }

    /// The local variables in a sum or a product, which changes when one of them does.
    fn terms_of(&mut self, expr: &'p Expr, found: &mut Vec<Operand>) {
        let expr = walk::without_casts(expr);
        if let ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, a, b) = &expr.kind {
            self.terms_of(a, found);
            self.terms_of(b, found);
        } else if let Some(Entity::Local(local)) = walk::name(expr).and_then(|it| self.frame.scope.own(it)).cloned() {
            found.push(self.variable_at(RegionId::of(&local).start(), &local.ty, expr.span));
        }
    }

    /// A variable that has moved on by the time that the graph is instantiated was never meant to be followed.
    pub(super) fn watches_for(&mut self, node: &Node) -> Vec<Watch> {
        let mut sources = node.task.sources.clone();
        sources.retain(|source| self.current(source).as_ref() == Some(&source.value));
        sources
            .into_iter()
            .map(|source| Watch { node: node.id, task: node.task.clone(), source, launched_with: None })
            .collect()
    }

    fn current(&mut self, source: &Watched) -> Option<Value> {
        self.state.region(source.place.region).filter(|region| region.is_live())?;
        Some(self.read(&source.place, &source.ty))
    }

    /// At a launch, reports each argument whose variable has changed since the last launch, and drops its watch.
    pub(super) fn compare_watches(&mut self, watches: &mut Vec<Watch>) {
        watches.retain_mut(|watch| {
            let Some(now) = self.current(&watch.source) else { return false };
            let (place, before) = (watch.source.place.region, watch.launched_with.replace(now.clone()));
            if !before
                .is_some_and(|before| [&before, &watch.source.value].iter().all(|it| self.differs(it, &now, place)))
            {
                return true;
            }
            let variable = self.state.region(place).and_then(|region| match region.birth {
                Birth::Local(name, _) | Birth::Global(name, _) => Some(name),
                _ => None,
            });
            self.observe(Observation::StaleArgument {
                task: watch.task.clone(),
                argument: watch.source.argument,
                variable,
            });
            false
        });
    }

    /// Whether the program's own code has changed the value, and the engine has not merely invalidated it.
    fn differs(&self, old: &Value, new: &Value, place: RegionId) -> bool {
        let is_in_sight = self.state.region(place).is_some_and(|region| !region.escaped);
        match (old, new) {
            _ if old == new => false,
            (Value::Pointer(old), Value::Pointer(new)) if old.region != new.region => true,
            (Value::Pointer(Pointer { offset: old, .. }), Value::Pointer(Pointer { offset: new, .. })) => {
                self.differs(&old.clone().into(), &new.clone().into(), place)
            }
            (Value::Int(old), Value::Int(new)) => {
                let sources = (&new.poly - &old.poly).sources();
                self.state.facts.decide(&Condition::equal(&old.poly, &new.poly)) == Answer::No
                    || (is_in_sight && (sources.has(Source::Widened) || sources.has(Source::Counter)))
            }
            (Value::Float(_), Value::Float(_)) => true,
            (Value::Float(_), Value::Unknown(_)) => is_in_sight && self.context.loops.later_passes > 0,
            _ => false,
        }
    }
}
