//! Loops. A short one is unrolled. Any other runs once as written, and once more as any later pass.

mod shape;
mod traversal;
mod widen;

use std::rc::Rc;

pub(super) use shape::Shape;
use traversal::Traversal;

use super::block::Pass;
use super::call::Given;
use super::declaration::deduced;
use super::paths::Run;
use super::region::{Cell, Region};
use super::resolve::Entity;
use super::shortcuts::changed_numbers;
use super::state::State;
use super::statement::Jump;
use super::value::{Operand, RegionId, Value};
use super::{Engine, walk};
use crate::Name;
use crate::ir::{BinaryOp, Expr, ExprKind, Stmt, StmtKind};
use crate::program::{LONG, Type};
use crate::symbolic::{Answer, Atom, Condition, Op, Poly, Range, Source};
use crate::trie::mix;

const MAX_UNROLLED: i128 = 8;
/// For a loop with no counter, such as one that halves a number.
const MAX_UNCOUNTED: u32 = 12;
/// The most passes that nested loops are unrolled to, all together.
const MAX_NEST: u32 = 64;

/// Steps past which a loop is no longer unrolled, nor run again if a pass left every pointer as it was.
const COSTLY: u64 = 2_000;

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
    body: &'p Stmt,
    range: Option<Traversal<'p>>,
    shape: Rc<Shape<'p>>,
}

impl<'p> Engine<'p> {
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
                body,
                range: None,
                shape: self.shape(stmt, body),
            },
            StmtKind::RangeFor { variable, range, body } => {
                let mut traversal = Traversal { variable, storage: RegionId(self.fresh()), element: Type::Unknown };
                states = self.on_each(states, |engine| engine.begin_traversal(range, &mut traversal));
                Loop { condition: None, step: None, body, range: Some(traversal), shape: self.shape(stmt, body) }
            }
            _ => return states,
        };
        let outer_pass = self.pass;
        self.frame.loops += 1;
        let may_poll = u32::from(plan.step.is_none() && plan.range.is_none() && !plan.shape.reaches_cuda);
        self.scheduling.polling_loops += may_poll;
        if matches!(stmt.kind, StmtKind::Loop { test_first: false, .. }) {
            states = self.run_body(&plan, states);
        }
        let mut after = Vec::new();
        for state in states {
            self.pass = outer_pass;
            after.extend(self.run_passes(&plan, state));
        }
        self.frame.loops -= 1;
        self.scheduling.polling_loops -= may_poll;
        self.pass = outer_pass;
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
        self.pass = mix(self.pass, 1);
        let since = self.frame.jumps.len();
        let states = self.in_block(plan.body.span, |engine| {
            let Some(range) = &plan.range else { return engine.run(plan.body, states) };
            let (variable, region) = (range.variable, RegionId(engine.fresh()));
            let ty = deduced(&variable.ty, &range.element).unwrap_or_else(|| engine.local_type(&variable.ty));
            let states = engine.on_each(states, |engine| {
                let (start, index) =
                    (engine.load(range.place(Traversal::START))?, engine.load(range.place(Traversal::INDEX))?);
                let element = engine.advance(&start, &index, 1, variable.span).value.address();
                let element = Operand::place(element, range.element.clone(), variable.span);
                let next = engine.int(&index.value).poly.plus(1);
                engine.write(&range.storage.start().at(Traversal::INDEX), &index.ty, next.into());
                engine.define(region, &ty, variable.name, variable.span, Given::of(element))
            });
            engine.bind_local(variable.name, region, ty);
            engine.run(plan.body, states)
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
        let counted = self.aside(&scope, |engine| {
            let (place, bound, step, test, downwards) = match (&plan.range, &plan.shape.counter) {
                (Some(range), _) => {
                    (range.place(Traversal::INDEX), range.place(Traversal::LENGTH), None, BinaryOp::Lt, false)
                }
                (None, Some(it)) => {
                    (engine.evaluate(it.variable)?, engine.evaluate(it.bound)?, it.step, it.test, it.downwards)
                }
                (None, None) => return Ok(None),
            };
            let step = step.map(|step| engine.rvalue(step)).transpose()?.map_or(Value::number(1), |step| step.value);
            let (first, bound) = (engine.load(place.clone())?, engine.scalar(bound)?);
            if place.ty.integer().is_none() || matches!(bound.ty, Type::Float(_)) {
                return Ok(None);
            }
            let [first, bound, step] = [first.value, bound.value, step].map(|value| engine.int(&value).poly);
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
        if self.blind {
            let (entering, _) = self.split(vec![state.clone()], |engine| engine.loop_condition(plan).map(|_| true));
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
        let allowance = match passes {
            Some(passes) if passes <= MAX_UNROLLED => passes.max(0) as u32 + 1,
            None if count.is_none() && is_tested => MAX_UNCOUNTED,
            _ => 0,
        };
        let allowance =
            if self.nest * allowance.saturating_sub(1) <= MAX_NEST && !self.is_hurried() { allowance } else { 0 };
        let (mut states, mut after, outer_nest) = (vec![state], Vec::new(), self.nest);
        self.nest *= allowance.saturating_sub(1).max(1);
        let mut made = 0;
        let start = self.steps;
        while made < allowance
            && !states.is_empty()
            && (made < 2 || self.steps < start + COSTLY || (self.launch.is_some() && count.is_none()))
        {
            let (mut entering, mut undecided) = (Vec::new(), false);
            let mut leaving = Vec::new();
            for state in states.iter().cloned() {
                for (state, condition) in self.explore(state, |engine| engine.loop_condition(plan)) {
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
        self.nest = outer_nest;
        for state in states {
            after.extend(self.run_open(plan, state, made > 0));
        }
        after
    }

    /// A loop in a kernel that hands nothing from pass to pass but its counter and numbers that are not followed, such
    /// as a sum of floats. One pass for any value of the counter then shows all that the others would.
    fn are_passes_alike(&self, plan: &Loop<'p>, count: &Count, before: &State, after: &State) -> bool {
        let counter = count.place.value.address().region;
        let is_harmless = |name: &Name| match self.frame.scope.own(*name) {
            Some(Entity::Local(local)) => local.region == counter || matches!(local.ty, Type::Float(_)),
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
        self.launch.is_some()
            && !plan.shape.leaves_early
            && plan.shape.counter.as_ref().is_some_and(|counter| counter.is_whole)
            && plan.shape.assigned.iter().all(is_harmless)
            && before.regions.differences(&after.regions).iter().all(is_alike)
    }

    /// A loop whose passes are too many or unknown.
    fn run_open(&mut self, plan: &Loop<'p>, state: State, has_run: bool) -> Vec<State> {
        let follows_first = plan.shape.reaches_cuda && !has_run && self.launch.is_none() && !self.is_hurried();
        let known = self.launch.is_some().then(|| state.facts.clone());
        let is_counted = plan.shape.counter.is_some() || plan.range.is_some();
        // A counting loop is taken to run, unless the user decides, as over a program's arguments.
        let (entering, mut after) = self.split(vec![state], |engine| {
            let condition = engine.loop_condition(plan)?;
            let is_optional = !is_counted || (!plan.shape.reaches_cuda && condition.poly().sources().is_free());
            if is_optional { engine.branch(&condition) } else { Ok(engine.state.facts.assume(&condition)) }
        });
        for state in entering {
            if follows_first {
                let start = self.steps;
                for mut next in self.run_body(plan, vec![state.clone()]) {
                    if next.failure.is_none() && next.schedule.has_used_graphs_since(&state.schedule) {
                        self.look_ahead(plan, next.clone());
                    }
                    let is_settled = self.steps > start + COSTLY
                        && changed_numbers(&state, &next).is_some()
                        && self.leaves_queues_alone(&state, &next);
                    self.widen_changes(&state, &mut next, plan);
                    if is_settled && plan.shape.counter.is_some() {
                        self.state = next;
                        self.widen_variables(plan, true);
                        after.push(std::mem::take(&mut self.state));
                    } else {
                        after.extend(self.run_any_pass(plan, next, true));
                    }
                }
            } else {
                after.extend(self.run_any_pass(plan, state, has_run));
            }
        }
        // Some threads of a kernel may make no pass at all.
        known.iter().for_each(|known| after.iter_mut().for_each(|state| state.facts.join(known)));
        after
    }

    /// A graph often takes another form every few passes, which a pass that stands for many cannot show. So the next
    /// few are run as written, for their events alone.
    fn look_ahead(&mut self, plan: &Loop<'p>, state: State) {
        const PASSES: usize = 10;
        let (start, jumps, exited, pass) = (self.steps, self.frame.jumps.len(), self.exited.len(), self.pass);
        let mut states = vec![state];
        for _ in 0..PASSES {
            if self.later_passes > 0 || self.is_hurried() || self.steps > start + 2 * COSTLY {
                break;
            }
            states.retain(|state| state.failure.is_none());
            let goes_on = |engine: &mut Self| engine.loop_condition(plan).map(|it| engine.state.facts.assume(&it));
            let (entering, _) = self.split(states, goes_on);
            states = self.run_body(plan, entering);
        }
        self.frame.jumps.truncate(jumps);
        self.exited.truncate(exited);
        self.pass = mix(pass, 2);
    }

    /// One pass that stands for all that are left, and then the way out.
    fn run_any_pass(&mut self, plan: &Loop<'p>, state: State, is_later: bool) -> Vec<State> {
        self.state = state.clone();
        let count = self.count(plan);
        let scope = self.frame.scope.clone();
        let goes_on = self.aside(&scope, |engine| engine.loop_condition(plan));
        if goes_on.is_some_and(|(state, condition)| state.facts.decide(&condition) == Answer::No) {
            return vec![state];
        }
        self.widen_variables(plan, plan.shape.reaches_cuda);
        let mut within = None;
        if let Some(count) = &count {
            let index = self.any_value_of(count, plan);
            let room = if count.downwards { &index - &count.limit } else { &count.limit - &index };
            within = Some(Condition::NonNegative(room));
            self.write(&count.place.value.address(), &count.place.ty, index.into());
        }
        let (before, since) = (self.state.clone(), self.frame.jumps.len());
        let (mark, mut tests) = (self.pass_begins(), Vec::new());
        let assume = |engine: &mut Self| {
            let test = engine.loop_condition(plan)?;
            tests.push(test.clone());
            Ok(engine.state.facts.assume(&test))
        };
        let (entering, _) = self.split(vec![before.clone()], assume);
        let mark = mark.zip(self.pass_begins()).map(|(test, body)| test..body);
        let is_shaky = u32::from((is_later || plan.shape.reaches_cuda) && self.launch.is_none());
        self.later_passes += is_shaky;
        let mut states = self.run_body(plan, entering);
        self.later_passes -= is_shaky;
        let breaks = self.take_jumps(Jump::Break, since);
        let ends = if mark.is_some() { states.clone() } else { Vec::new() };
        let is_endless = plan.range.is_none()
            && plan.condition.is_none_or(|it| matches!(it.kind, ExprKind::Int(..) | ExprKind::Bool(_)));
        if is_endless {
            states.clear();
        } else if states.is_empty() && breaks.is_empty() {
            states.push(before.clone());
        }
        let mut after: Vec<State> = Vec::new();
        for mut next in states.into_iter().chain(breaks) {
            self.widen_changes(&before, &mut next, plan);
            std::mem::swap(&mut self.state, &mut next);
            if let Some(count) = &count {
                let last =
                    Poly::symbol(self.fresh(), Source::Widened, Range::of(count.place.ty.integer().unwrap_or(LONG)));
                self.write(&count.place.value.address(), &count.place.ty, last.into());
            }
            self.state.facts.join(&state.facts);
            let next = std::mem::take(&mut self.state);
            match after.last_mut() {
                Some(last)
                    if (next.shaky.is_some() || last.shaky.is_some())
                        && next.failure.is_none()
                        && last.failure.is_none() =>
                {
                    *last = self.merge_anyway(last, &next)
                }
                _ => after.push(next),
            }
        }
        after.iter_mut().for_each(|next| next.shaky = state.shaky);
        if let Some(mark) = mark {
            let is_plain = tests.len() == 1 && plan.condition.is_none_or(walk::assigns_nothing);
            tests.extend(within);
            let tests = is_plain.then_some(tests);
            self.record_pass(Pass { mark, entry: &state, start: &before, tests, ends: &ends, after: &after });
        }
        after
    }

    fn any_value_of(&mut self, count: &Count, plan: &Loop<'p>) -> Poly {
        let is_whole = plan.shape.counter.as_ref().is_none_or(|counter| counter.is_whole);
        let attained = is_whole && !plan.shape.leaves_early;
        let Count { first, step, limit, .. } = count;
        let (low, high) = if count.downwards { (limit, first) } else { (first, limit) };
        if *step == Poly::ONE {
            return Atom::index(self.fresh(), Source::Counter, low.clone(), high.clone(), attained || count.downwards)
                .into();
        }
        let last = Poly::apply(Op::Div, &(high - low), step);
        let taken = &Poly::from(Atom::index(self.fresh(), Source::Counter, Poly::ZERO, last, attained)) * step;
        if count.downwards { first - &taken } else { first + &taken }
    }
}
