//! Forgets what the passes of a loop that are not followed may have changed.

use std::rc::Rc;

use super::Loop;
use crate::engine::region::Birth;
use crate::engine::resolve::Entity;
use crate::engine::state::State;
use crate::engine::value::{Int, Notes, Pointer, RegionId, Unit, Value};
use crate::engine::{Engine, walk};
use crate::program::{LONG, Type};
use crate::symbolic::{Poly, Range, Source};

impl<'p> Engine<'p> {
    fn widened(&mut self, value: &Value, keeps_pointers: bool) -> Value {
        let id = self.fresh();
        self.note_statuses_read(value);
        match value {
            Value::Int(int) => {
                let notes = int.notes.as_ref().map(|_| Rc::new(Notes { unit: Unit::Mixed, ..int.notes() }));
                Int { poly: Poly::symbol(id, Source::Widened, Range::of(LONG)), notes }.into()
            }
            _ if keeps_pointers && value.is_identity() => value.clone(),
            Value::Pointer(pointer) => {
                self.escape(pointer.region);
                Value::Unknown(id)
            }
            _ => Value::Unknown(id),
        }
    }

    /// The variables that the loop assigns may hold anything by now.
    pub(super) fn widen_variables(&mut self, plan: &Loop<'p>, keeps_pointers: bool) {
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
    pub(super) fn widen_changes(&mut self, before: &State, state: &mut State, plan: &Loop<'p>) {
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
