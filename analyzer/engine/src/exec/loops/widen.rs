//! Invalidates what the passes of a loop that are not followed may have changed.

use std::rc::Rc;

use cudalint_domain::widen::{self, are_alike};
use cudalint_domain::{Assumption, Cell, Claim, Pointer, Region, RegionId, Rest, Value};
use cudalint_sema::{Entity, Type};
use cudalint_symbolic::{Poly, Source};
use cudalint_syntax::walk;

use super::Loop;
use crate::exec::Executor;
use crate::state::State;

impl<'p> Executor<'_, 'p> {
    fn widened(&mut self, value: &Value, keeps_pointers: bool) -> Value {
        let id = self.fresh();
        self.on_escape(value);
        match value {
            Value::Int(int) => widen::any_number(int, id).into(),
            _ if keeps_pointers && value.is_identity() => value.clone(),
            // Stores through it are no longer seen.
            Value::Pointer(pointer) => {
                self.invalidate(pointer.region);
                Value::Unknown(id)
            }
            _ => Value::Unknown(id),
        }
    }

    /// The variables that the loop assigns may hold anything by now.
    pub(super) fn widen_variables(&mut self, plan: &Loop<'p>, keeps_pointers: bool) {
        for &name in plan.shape.assigned.iter().chain(&plan.shape.changed) {
            let Some(Entity::Local(local)) = self.frame.scope.own(name).cloned() else { continue };
            let place = self.variable_at(RegionId::of(&local).start(), &local.ty, plan.body.span);
            let address = place.value.address();
            if place.ty.class().is_some() {
                let cells = self.state.region(address.region).map(|region| region.cells.clone()).unwrap_or_default();
                for cell in cells.iter().filter(|cell| cell.value.poly().is_some() && !keeps_pointers) {
                    let value = self.widened(&cell.value, true);
                    self.state.region_mut(address.region).write(&cell.offset, cell.size, value, 0);
                }
            } else if place.ty.pointee().is_none() || (!keeps_pointers && matches!(place.ty, Type::Pointer(_))) {
                let old = self.read(&address, &place.ty);
                // In a kernel this pass is the first too, and an unset number reads as any.
                if old == Value::Unset && place.ty.is_arithmetic() && self.context.launch.is_some() {
                    continue;
                }
                let new = self.widened(&old, keeps_pointers);
                self.write(&address, &place.ty, new);
            }
        }
    }

    /// The cells of `after` whose values are not those of `before`, each with the earlier one. The counter is left out.
    fn changes(&self, before: &State, after: &State, plan: &Loop<'p>) -> Vec<(RegionId, Value, Cell)> {
        let counter = match (&plan.range, &plan.shape.counter) {
            (Some(range), _) => Some(range.storage),
            (_, Some(counter)) => match walk::name(counter.variable).and_then(|name| self.frame.scope.own(name)) {
                Some(Entity::Local(local)) => Some(RegionId::of(local)),
                _ => None,
            },
            _ => None,
        };
        widen::changes(before, after, counter, &self.entry.initial_globals)
    }

    /// What one pass has changed, further passes may change again. Where a pass that stands for many `follows`, a value
    /// that looks like a flag is kept, for that pass to bear out.
    pub(super) fn widen_changes(&mut self, before: &State, state: &mut State, plan: &Loop<'p>, follows: bool) {
        let changes = self.changes(before, state, plan);
        self.state = state.clone();
        if self.context.launch.is_none() {
            self.state.widen_writes(before, state);
        }
        for (key, old, new) in before.regions.differences(&state.regions) {
            if old.zip(new).is_some_and(|(old, new)| old.extent != new.extent) {
                self.state.region_mut(RegionId(key)).extent = None;
            }
        }
        for (id, earlier, cell) in changes {
            // A pointer that moves from buffer to buffer may lead a later pass to write any of them.
            if let Some(buffers) = earlier.region().zip(cell.value.region()) {
                <[_; 2]>::from(buffers).into_iter().for_each(|buffer| self.state.take_as_written(buffer));
            }
            let value = match (&earlier, &cell.value) {
                (_, Value::Unknown(_)) => continue,
                (_, now) if follows && matches!(now.constant(), Some(0 | 1)) => continue,
                (Value::Pointer(earlier), Value::Pointer(now)) if earlier.region == now.region => {
                    widen::anywhere_in(now, &mut self.ids)
                }
                (Value::Pointer(earlier), Value::Pointer(now)) if !follows && before.region(now.region).is_some() => {
                    self.exchanged(earlier, now, plan)
                }
                (_, now) => self.widened(now, true),
            };
            self.state.region_mut(id).write(&cell.offset, cell.size, value, 0);
        }
        *state = std::mem::take(&mut self.state);
    }

    /// Makes unknown in `state` the arrays that are `wanted` and that a pass from `start` to `end` writes at its
    /// counter. Returns whether anything was known there.
    pub(super) fn widen_elements(
        &mut self,
        start: &State,
        end: &State,
        state: &mut State,
        plan: &Loop<'p>,
        wanted: &dyn Fn(RegionId) -> bool,
    ) -> bool {
        let mut has_widened = false;
        self.state = state.clone();
        for (id, _, cell) in self.changes(start, end, plan) {
            let is_known = |region: &Region| {
                !matches!(region.rest, Rest::Unknown(_))
                    || region.cells.iter().any(|it| it.may_overlap(&cell.offset, Some(cell.size.into())))
            };
            if cell.offset.as_constant().is_none() && wanted(id) && self.state.region(id).is_some_and(is_known) {
                self.widen_range(&Pointer { region: id, offset: cell.offset }, Some(&i128::from(cell.size).into()));
                has_widened = true;
            }
        }
        *state = std::mem::take(&mut self.state);
        has_widened
    }

    /// What a `return` takes out of a loop is no longer its counter.
    pub(super) fn widen_result(&mut self) {
        self.state.result = match self.state.result.clone() {
            Value::Pointer(pointer) if pointer.offset.sources().has(Source::Counter) => {
                widen::anywhere_in(&pointer, &mut self.ids)
            }
            result if result.poly().is_some_and(|it| it.sources().has(Source::Counter)) => self.widened(&result, true),
            result => result,
        };
    }

    /// A pointer that each pass moves to another buffer. It is kept only where the two are alike.
    fn exchanged(&mut self, earlier: &Pointer, now: &Pointer, plan: &Loop<'p>) -> Value {
        let regions = [earlier.region, now.region];
        if !are_alike(regions.map(|id| self.state.region(id))) || earlier.offset != now.offset {
            self.escape(earlier.region);
            return self.widened(&now.clone().into(), false);
        }
        let assumption = Rc::new(Assumption { claim: Claim::SameOrder, span: plan.span });
        regions.into_iter().for_each(|id| self.state.region_mut(id).assumed = Some(assumption.clone()));
        now.clone().into()
    }

    /// Takes out of `state` what a pass from `start` to `end` has relied on and then changed. Returns whether there was
    /// any.
    pub(super) fn widen_unsteady(&mut self, start: &State, end: &State, state: &mut State, plan: &Loop<'p>) -> bool {
        let reads = self.context.loops.known_reads.clone();
        let mut has_widened = self.widen_elements(start, end, state, plan, &|id| reads.contains(&id));
        let mut changes = self.changes(start, end, plan);
        changes.retain(|(_, _, cell)| cell.offset.as_constant().is_some());
        self.state = state.clone();
        let is_open = |poly: &Poly| poly.as_atom().is_some_and(|it| it.is_symbol(Source::Widened));
        for (id, earlier, cell) in changes {
            let value = match (&earlier, &cell.value) {
                (Value::Unknown(_), _) => continue,
                (Value::Unset, now) if !now.is_identity() => continue,
                (Value::Int(int), _) if is_open(&int.poly) => continue,
                (Value::Pointer(earlier), Value::Pointer(now)) if earlier.region == now.region => {
                    if is_open(&earlier.offset) { continue } else { widen::anywhere_in(now, &mut self.ids) }
                }
                (Value::Pointer(earlier), Value::Pointer(now)) => {
                    let (old, new) = (start.region(earlier.region), end.region(now.region));
                    if are_alike([old, new]) || old.is_none() {
                        continue;
                    }
                    // A buffer that each pass makes anew, of another size.
                    if start.region(now.region).is_none() && old.map(widen::sort) == new.map(widen::sort) {
                        has_widened |= self.state.region(earlier.region).is_some_and(|it| it.extent.is_some());
                        self.state.region_mut(earlier.region).extent = None;
                        continue;
                    }
                    self.widened(&earlier.clone().into(), false)
                }
                (earlier, now) if now.is_identity() => {
                    self.widened(if earlier.is_identity() { earlier } else { &Value::Unset }, false)
                }
                (earlier, _) => self.widened(earlier, false),
            };
            if self.state.region(id).is_none() {
                self.state.regions.insert(id.0, self.entry.initial_globals.get(&id).cloned().unwrap_or_default());
            }
            self.state.region_mut(id).write(&cell.offset, cell.size, value, 0);
            has_widened = true;
        }
        for (key, old, new) in start.regions.differences(&end.regions) {
            if old.zip(new).is_some_and(|(old, new)| old.rest == Rest::Zero && new.rest != Rest::Zero) {
                let epoch = self.fresh();
                self.state.region_mut(RegionId(key)).rest = Rest::Unknown(epoch);
                has_widened |= reads.contains(&RegionId(key)) || plan.shape.leaves_early;
            }
            if old.zip(new).is_some_and(|(old, new)| old.extent.is_some() && old.extent != new.extent) {
                self.state.region_mut(RegionId(key)).extent = None;
                has_widened = true;
            }
        }
        *state = std::mem::take(&mut self.state);
        has_widened
    }
}
