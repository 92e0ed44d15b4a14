//! Loops. A short one is unrolled. Any other runs once as written, and once more as any later pass.

mod open;
mod sample;
mod shape;
mod traversal;
mod widen;

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::Derived;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{Cell, Region, RegionId, Value};
use cudalint_sema::{Entity, Type, deduced};
use cudalint_symbolic::{Answer, Condition, Poly};
use cudalint_syntax::ir::{BinaryOp, Expr, ExprKind, Stmt, StmtKind};

pub(crate) use self::shape::Shape;
use self::traversal::Traversal;
use super::Executor;
use super::call::CallArgument;
use super::operand::Operand;
use super::paths::Run;
use super::statement::Jump;
use crate::state::State;

/// A counter's values on one path.
struct Count {
    place: Operand,
    first: Poly,
    step: Poly,
    /// No value lies beyond it.
    limit: Poly,
    downwards: bool,
}

struct Loop<'p> {
    condition: Option<&'p Expr>,
    step: Option<&'p Expr>,
    span: Span,
    body: &'p Stmt,
    range: Option<Traversal<'p>>,
    shape: Rc<Shape<'p>>,
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn run_loop(&mut self, stmt: &'p Stmt, mut states: Vec<State>) -> Vec<State> {
        let since = self.frame.jumps.len();
        let plan = match &stmt.kind {
            StmtKind::Loop {
                condition: Some(Expr { kind: ExprKind::Int(0, _) | ExprKind::Bool(false), .. }),
                body,
                test_first: false,
                ..
            } => {
                let states = self.run(body, states);
                let states = self.land(Jump::Continue, since, states);
                return self.land(Jump::Break, since, states);
            }
            StmtKind::Loop { condition, step, body, .. } => Loop {
                condition: condition.as_ref(),
                step: step.as_ref(),
                span: condition.as_ref().map_or(stmt.span, |it| it.span),
                body,
                range: None,
                shape: self.shape(stmt, body),
            },
            StmtKind::RangeFor { variable, range, body } => {
                let mut traversal = Traversal { variable, storage: RegionId(self.fresh()), element: Type::Unknown };
                states = self.on_each(states, |exec| exec.begin_traversal(range, &mut traversal));
                Loop {
                    condition: None,
                    step: None,
                    span: range.span,
                    body,
                    range: Some(traversal),
                    shape: self.shape(stmt, body),
                }
            }
            _ => return states,
        };
        let outer_pass = self.context.loops.pass;
        self.frame.loops += 1;
        let may_poll = u32::from(plan.step.is_none() && plan.range.is_none() && !plan.shape.reaches_cuda);
        self.context.loops.polling += may_poll;
        if matches!(stmt.kind, StmtKind::Loop { test_first: false, .. }) {
            states = self.run_body(&plan, states);
        }
        let mut after = Vec::new();
        for state in states {
            self.context.loops.pass = outer_pass;
            after.extend(self.run_passes(&plan, state));
        }
        self.frame.loops -= 1;
        self.context.loops.polling -= may_poll;
        self.context.loops.pass = outer_pass;
        after.extend(self.take_jumps(Jump::Break, since));
        self.join(after)
    }

    fn loop_condition(&mut self, plan: &Loop<'p>) -> Run<Condition> {
        if let Some(range) = &plan.range {
            let (index, length) =
                (self.load(range.place(Traversal::INDEX))?, self.load(range.place(Traversal::LENGTH))?);
            return Ok(Condition::less(&self.int(&index.value).poly, &self.int(&length.value).poly));
        }
        plan.condition.map_or(Ok(Condition::NonZero(Poly::ONE)), |condition| self.condition(condition))
    }

    /// The body and the step.
    fn run_body(&mut self, plan: &Loop<'p>, states: Vec<State>) -> Vec<State> {
        if states.is_empty() {
            return states;
        }
        self.context.loops.pass = Derived::NextPass.of(self.context.loops.pass);
        let since = self.frame.jumps.len();
        let states = self.in_block(plan.body.span, |exec| {
            let Some(range) = &plan.range else { return exec.run(plan.body, states) };
            let (variable, region) = (range.variable, RegionId(exec.fresh()));
            let ty = deduced(&variable.ty, &range.element).unwrap_or_else(|| exec.local_type(&variable.ty));
            let states = exec.on_each(states, |exec| {
                let (start, index) =
                    (exec.load(range.place(Traversal::START))?, exec.load(range.place(Traversal::INDEX))?);
                let element = exec.advance(&start, &index, 1, variable.span).value.address();
                let element = Operand::place(element, range.element.clone(), variable.span);
                let next = exec.int(&index.value).poly.plus(1);
                exec.write(&range.storage.start().at(Traversal::INDEX), &index.ty, next.into());
                exec.define(region, &ty, variable.name, variable.span, CallArgument::of(element))
            });
            exec.bind_local(variable.name, region, ty);
            exec.run(plan.body, states)
        });
        let states = self.land(Jump::Continue, since, states);
        match plan.step {
            Some(step) => self.run_expression(step, states),
            None => states,
        }
    }

    /// The counter on the path that the engine is on.
    fn count(&mut self, plan: &Loop<'p>) -> Option<Count> {
        let scope = self.frame.scope.clone();
        let counted = self.speculate(&scope, |exec| {
            let (place, bound, step, test, downwards) = match (&plan.range, &plan.shape.counter) {
                (Some(range), _) => {
                    (range.place(Traversal::INDEX), range.place(Traversal::LENGTH), None, BinaryOp::Lt, false)
                }
                (None, Some(it)) => {
                    (exec.evaluate(it.variable)?, exec.evaluate(it.bound)?, it.step, it.test, it.downwards)
                }
                (None, None) => return Ok(None),
            };
            let step = step.map(|step| exec.rvalue(step)).transpose()?.map_or(Value::number(1), |step| step.value);
            let (first, bound) = (exec.load(place.clone())?, exec.scalar(bound)?);
            if place.ty.integer().is_none() || matches!(bound.ty, Type::Float(_)) {
                return Ok(None);
            }
            let [first, bound, step] = [first.value, bound.value, step].map(|value| exec.int(&value).poly);
            let margin = if matches!(test, BinaryOp::Le | BinaryOp::Ge) { 0 } else { 1 };
            Ok(Some(Count {
                place,
                first,
                step,
                limit: bound.plus(if downwards { margin } else { -margin }),
                downwards,
            }))
        });
        counted?.1
    }

    fn run_passes(&mut self, plan: &Loop<'p>, state: State) -> Vec<State> {
        if self.context.is_syntactic {
            let (entering, _) = self.split(vec![state.clone()], |exec| exec.loop_condition(plan).map(|_| true));
            return [self.run_body(plan, entering), vec![state]].concat();
        }
        self.state = state.clone();
        let count = self.count(plan);
        let passes = count.as_ref().and_then(|count| {
            let distance = if count.downwards { &count.first - &count.limit } else { &count.limit - &count.first };
            let step = count.step.as_constant().filter(|step| *step > 0)?;
            Some(self.state.facts.constant(&distance)?.div_euclid(step) + 1)
        });
        let is_tested = plan.condition.is_some_and(|it| !matches!(it.kind, ExprKind::Int(..) | ExprKind::Bool(_)));
        let (limit, wanted) = match passes {
            Some(passes) => (Limit::Passes, usize::try_from(passes.max(0)).unwrap_or(usize::MAX)),
            None if count.is_none() && is_tested => (Limit::UncountedPasses, Limit::UncountedPasses.value() - 1),
            None => (Limit::Passes, 0),
        };
        let is_unrolled = (passes.is_some() || wanted > 0)
            && !self.is_degraded()
            && !limit.is_passed(wanted)
            && !Limit::NestedPasses.is_passed(self.context.loops.nest as usize * wanted);
        let allowance = if is_unrolled { wanted as u32 + 1 } else { 0 };
        let (mut states, mut after, outer_nest) = (vec![state], Vec::new(), self.context.loops.nest);
        self.context.loops.nest *= allowance.saturating_sub(1).max(1);
        let mut made = 0;
        let start = self.budget.steps;
        while made < allowance
            && !states.is_empty()
            && (made < 2
                || (self.context.launch.is_some() && count.is_none())
                || !Limit::StepsOfLoop.is_passed((self.budget.steps - start) as usize))
        {
            let (mut entering, mut undecided) = (Vec::new(), false);
            let mut leaving = Vec::new();
            for state in states.iter().cloned() {
                for (state, condition) in self.explore(state, |exec| exec.loop_condition(plan)) {
                    match state.facts.decide(&condition) {
                        Answer::Yes => entering.push(state),
                        Answer::No => leaving.push(state),
                        Answer::Unknown => undecided = true,
                    }
                }
            }
            if undecided {
                break;
            }
            after.extend(leaving);
            let first = entering.first().filter(|_| made == 0 && passes > Some(2)).cloned();
            states = self.run_body(plan, entering);
            made += 1;
            if let (Some(before), [only], Some(count)) = (&first, &states[..], &count)
                && self.are_passes_alike(plan, count, before, only)
            {
                break;
            }
        }
        self.context.loops.nest = outer_nest;
        if made == allowance && made > 0 && !states.is_empty() {
            limit.note();
        }
        for state in states {
            after.extend(self.run_open(plan, state, made > 0));
        }
        after
    }

    /// A loop in a kernel that hands nothing from pass to pass but its counter and numbers that are not followed,
    /// such as a sum of floats. One pass for any value of the counter then shows all that the others would.
    fn are_passes_alike(&self, plan: &Loop<'p>, count: &Count, before: &State, after: &State) -> bool {
        let counter = count.place.value.address().region;
        let is_harmless = |name: &Name| match self.frame.scope.own(*name) {
            Some(Entity::Local(local)) => RegionId::of(local) == counter || matches!(local.ty, Type::Float(_)),
            _ => true,
        };
        let followed = |region: &Region| -> Vec<Cell> {
            let is_followed =
                |cell: &&Cell| !matches!(cell.value, Value::Float(_) | Value::Ratio(_) | Value::Unknown(_));
            region.cells.iter().filter(is_followed).cloned().collect()
        };
        let is_alike = |&(id, old, new): &(u64, Option<&Region>, Option<&Region>)| {
            id == counter.0 || old.map(followed).unwrap_or_default() == new.map(followed).unwrap_or_default()
        };
        self.context.launch.is_some()
            && !plan.shape.leaves_early
            && plan.shape.counter.as_ref().is_some_and(|counter| counter.is_whole)
            && plan.shape.assigned.iter().all(is_harmless)
            && before.regions.differences(&after.regions).iter().all(is_alike)
    }
}
