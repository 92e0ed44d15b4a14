//! Loops. A short one is unrolled. Any other runs once as written, and once more as any later pass.

use std::rc::Rc;

use super::Engine;
use super::block::Pass;
use super::call::Given;
use super::declaration::deduced;
use super::paths::Run;
use super::region::{Birth, Cell, Region};
use super::resolve::Entity;
use super::shortcuts::changed_numbers;
use super::state::State;
use super::statement::Jump;
use super::value::{Int, Operand, Pointer, RegionId, Value};
use super::walk;
use crate::Name;
use crate::ir::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, UnaryOp, Variable};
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

/// What a loop's text says about it.
pub(super) struct Shape<'p> {
    /// Variables that it gives values other than literals.
    assigned: Vec<Name>,
    /// Variables whose fields or elements it assigns, or whose address it takes.
    changed: Vec<Name>,
    counter: Option<Counter<'p>>,
    reaches_cuda: bool,
    /// It can end before its condition fails.
    leaves_early: bool,
}

/// The `i`, `<`, `n` and `+= k` of a counting loop.
struct Counter<'p> {
    variable: &'p Expr,
    test: BinaryOp,
    bound: &'p Expr,
    step: Option<&'p Expr>,
    downwards: bool,
    /// The condition tests nothing else.
    is_whole: bool,
}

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

/// The hidden variables of a range-based `for`.
struct Traversal<'p> {
    variable: &'p Variable,
    storage: RegionId,
    element: Type,
}

impl Traversal<'_> {
    const START: u64 = 0;
    const LENGTH: u64 = 8;
    const INDEX: u64 = 16;

    fn place(&self, field: u64) -> Operand {
        let ty = if field == Self::START { self.element.clone().pointer() } else { Type::Int(LONG) };
        Operand::place(self.storage.start().at(field), ty, self.variable.span)
    }
}

fn counter_of<'p>(condition: &'p Expr, step: &'p Expr) -> Option<Counter<'p>> {
    let tests = walk::operands_of(BinaryOp::And, condition);
    walk::operands_of(BinaryOp::Comma, step).into_iter().find_map(|change| {
        let variable = walk::written(change)?;
        let name = walk::name(variable)?;
        let (step, downwards) = match &change.kind {
            ExprKind::Unary(op, _) => (None, matches!(op, UnaryOp::PreDecrement | UnaryOp::PostDecrement)),
            ExprKind::Assign(Some(op @ (BinaryOp::Add | BinaryOp::Sub)), _, by) => (Some(&**by), *op == BinaryOp::Sub),
            ExprKind::Assign(None, _, sum) => match &sum.kind {
                ExprKind::Binary(BinaryOp::Add, same, by) if walk::name(same) == Some(name) => (Some(&**by), false),
                _ => return None,
            },
            _ => return None,
        };
        tests.iter().find_map(|test| {
            use BinaryOp::{Ge, Gt, Le, Lt, Ne};
            let ExprKind::Binary(op, a, b) = &test.kind else { return None };
            let is_variable = |side: &Expr| walk::name(walk::without_casts(side)) == Some(name);
            let (test, bound) = match (op, is_variable(a), is_variable(b)) {
                (Lt | Le | Gt | Ge | Ne, true, false) => (*op, b),
                (Lt, false, true) => (Gt, a),
                (Le, false, true) => (Ge, a),
                (Gt, false, true) => (Lt, a),
                (Ge, false, true) => (Le, a),
                _ => return None,
            };
            let agrees = if test == Ne { step.is_none() } else { matches!(test, Gt | Ge) == downwards };
            agrees.then_some(Counter { variable, test, bound, step, downwards, is_whole: tests.len() == 1 })
        })
    })
}

/// The last statement of a body that every pass runs to its end: what a `while` has for a step.
fn closing_step(body: &Stmt) -> Option<&Expr> {
    let StmtKind::Block(statements) = &body.kind else { return None };
    let StmtKind::Expr(last) = &statements.last()?.kind else { return None };
    let mut skips = false;
    walk::statements(body, &mut |inner| skips |= matches!(inner.kind, StmtKind::Continue));
    (!skips).then_some(last)
}

fn root_name(mut expr: &Expr) -> Option<Name> {
    while let ExprKind::Member { object: inner, arrow: false, .. } = &expr.kind {
        expr = inner;
    }
    walk::name(expr)
}

impl<'p> Engine<'p> {
    fn shape(&mut self, stmt: &'p Stmt, body: &'p Stmt) -> Rc<Shape<'p>> {
        if let Some(known) = self.loop_shapes.get(&(stmt as *const Stmt)) {
            return known.clone();
        }
        let (mut assigned, mut changed, mut callees, mut launches) = (Vec::new(), Vec::new(), Vec::new(), false);
        walk::statement(stmt, &mut |expr| match (&expr.kind, walk::written(expr)) {
            (ExprKind::Assign(None, _, value), _)
                if matches!(value.kind, ExprKind::Int(..) | ExprKind::Bool(_) | ExprKind::Null) => {}
            (_, Some(target)) if walk::name(target).is_some() => assigned.extend(walk::name(target)),
            (_, Some(target)) => changed.extend(root_name(target)),
            (ExprKind::Call(call), _) => {
                launches |= call.launch.is_some();
                callees.extend(walk::callee_name(&call.callee));
            }
            _ => {}
        });
        let (mut leaves_early, mut writes_counter) = (false, false);
        walk::statements(body, &mut |inner| {
            leaves_early |= matches!(inner.kind, StmtKind::Break | StmtKind::Return(_) | StmtKind::Goto(_));
        });
        let mut closing = None;
        let counter = match &stmt.kind {
            StmtKind::Loop { condition: Some(condition), step: Some(step), .. } => counter_of(condition, step),
            StmtKind::Loop { condition: Some(condition), test_first: true, .. } if self.launch.is_some() => {
                closing = closing_step(body);
                closing.and_then(|step| counter_of(condition, step))
            }
            _ => None,
        };
        if let Some(counter) = &counter {
            let name = walk::name(counter.variable);
            walk::statement(body, &mut |expr| {
                writes_counter |= walk::written(expr).is_some_and(|it| walk::name(it) == name)
                    && !closing.is_some_and(|step| std::ptr::eq(step, expr))
            });
            for part in [counter.bound].into_iter().chain(counter.step) {
                walk::expression(part, &mut |expr| {
                    writes_counter |=
                        walk::written(expr).is_some() || walk::name(expr).is_some_and(|it| assigned.contains(&it));
                });
            }
        }
        let scope = self.frame.scope.clone();
        let reaches_cuda = launches || callees.iter().any(|&name| self.may_call_cuda(name, &scope));
        let shape =
            Shape { assigned, changed, counter: counter.filter(|_| !writes_counter), reaches_cuda, leaves_early };
        self.loop_shapes.entry(stmt).or_insert(Rc::new(shape)).clone()
    }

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

    fn begin_traversal(&mut self, range: &'p Expr, traversal: &mut Traversal<'p>) -> Run<()> {
        let whole = match &range.kind {
            ExprKind::List(elements) => self.list_as_array(elements, None, range.span)?,
            _ => self.evaluate(range)?,
        };
        self.keep_alive(&whole);
        let start = match &whole.ty {
            Type::Array(..) => Some(self.load(whole.clone())?),
            _ => self.call_method(&whole, "begin".into(), Vec::new(), range.span)?,
        };
        let start = start.filter(|start| start.ty.pointee().is_some());
        let length = match (&whole.ty, &start) {
            (Type::Array(_, length), _) => length.as_deref().cloned(),
            (_, Some(start)) => match self.call_method(&whole, "end".into(), Vec::new(), range.span)? {
                Some(end) => self.binary(BinaryOp::Sub, &end, start, range.span).value.poly().cloned(),
                None => None,
            },
            (_, None) => {
                self.forget(whole.value.address().region);
                None
            }
        };
        let start = start.unwrap_or_else(|| self.unknown(Type::Unknown.pointer(), range.span));
        let length = length.unwrap_or_else(|| self.opaque(Range::new(0, 1 << 48)));
        traversal.element = start.ty.pointee().cloned().unwrap_or_default();
        self.make_storage(traversal.storage, &Type::Unknown, Birth::Unnamed);
        for (field, value) in
            [(Traversal::START, start.value), (Traversal::LENGTH, length.into()), (Traversal::INDEX, Value::ZERO)]
        {
            self.write(&traversal.storage.start().at(field), &Type::Int(LONG), value);
        }
        self.frame.cleanups.push(super::statement::Cleanup { region: traversal.storage, ty: Type::Unknown });
        Ok(())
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
            Some(step) => self.on_each(states, |engine| engine.discard_result(step)),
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

    fn widened(&mut self, value: &Value, keeps_pointers: bool) -> Value {
        let id = self.fresh();
        self.note_statuses_read(value);
        match value {
            Value::Int(int) => {
                let notes = int
                    .notes
                    .as_ref()
                    .map(|_| Rc::new(super::value::Notes { unit: super::value::Unit::Mixed, ..int.notes() }));
                Int { poly: Poly::symbol(id, Source::Widened, Range::of(LONG)), notes }.into()
            }
            Value::Pointer(_) | Value::Function(_) | Value::Class(_) if keeps_pointers => value.clone(),
            Value::Pointer(pointer) => {
                self.escape(pointer.region);
                Value::Unknown(id)
            }
            _ => Value::Unknown(id),
        }
    }

    /// The variables that the loop assigns may hold anything by now.
    fn widen_variables(&mut self, plan: &Loop<'p>, keeps_pointers: bool) {
        for &name in plan.shape.assigned.iter().chain(&plan.shape.changed) {
            let Some(Entity::Local(local)) = self.frame.scope.own(name).cloned() else { continue };
            let place = self.variable_at(local.region.start(), &local.ty, plan.body.span);
            let address = place.value.address();
            if place.ty.class().is_some() {
                let cells = self.state.region(address.region).map(|region| region.cells.clone()).unwrap_or_default();
                for cell in cells.iter().filter(|cell| cell.value.poly().is_some() && !keeps_pointers) {
                    let value = self.widened(&cell.value, true);
                    self.state.region_mut(address.region).write(&cell.offset, cell.size, value, 0);
                }
            } else if place.ty.pointee().is_none() || (!keeps_pointers && matches!(place.ty, Type::Pointer(_))) {
                let old = self.read(&address, &place.ty);
                let new = self.widened(&old, keeps_pointers);
                self.write(&address, &place.ty, new);
            }
        }
    }

    /// What one pass has changed, further passes may change again.
    fn widen_changes(&mut self, before: &State, state: &mut State, plan: &Loop<'p>) {
        let counter = match (&plan.range, &plan.shape.counter) {
            (Some(range), _) => Some(range.storage),
            (_, Some(counter)) => match walk::name(counter.variable).and_then(|name| self.frame.scope.own(name)) {
                Some(Entity::Local(local)) => Some(local.region),
                _ => None,
            },
            _ => None,
        };
        let is_flag = |old: &Value, new: &Value| [old, new].iter().all(|it| matches!(it.constant(), Some(0 | 1)));
        self.state = state.clone();
        for (key, old, new) in before.regions.differences(&state.regions) {
            let id = RegionId(key);
            let Some(new) = new.filter(|_| Some(id) != counter) else { continue };
            let untouched = self.initial_globals.get(&id).cloned().unwrap_or_default();
            let Some(old) = old.or(matches!(new.birth, Birth::Foreign | Birth::Global(..)).then_some(&untouched))
            else {
                continue;
            };
            if old.extent != new.extent {
                self.state.region_mut(id).extent = None;
            }
            let is_assigned = matches!(new.birth, Birth::Local(name, _) | Birth::Global(name, _) if plan.shape.assigned.contains(&name));
            for cell in &new.cells {
                let earlier = old.read(id, &cell.offset, cell.size);
                let value = match (&earlier, &cell.value) {
                    (earlier, now) if earlier == now => continue,
                    (earlier, now) if cell.size == 1 && is_flag(earlier, now) && !is_assigned => continue,
                    (earlier, now)
                        if is_flag(earlier, now)
                            && matches!(new.birth, Birth::Local(..))
                            && !is_assigned
                            && new.cells.len() == 1
                            && cell.size < 8 =>
                    {
                        continue;
                    }
                    (Value::Pointer(earlier), Value::Pointer(now)) if earlier.region == now.region => Pointer {
                        region: now.region,
                        offset: Poly::symbol(self.fresh(), Source::Widened, Range::of(LONG)),
                    }
                    .into(),
                    (Value::Pointer(_), now) if *now == Value::ZERO => continue,
                    (_, now) => self.widened(now, true),
                };
                self.state.region_mut(id).write(&cell.offset, cell.size, value, 0);
            }
        }
        *state = std::mem::take(&mut self.state);
    }
}
