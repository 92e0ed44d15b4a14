//! What a class does wrong with its members as a whole: a resource that no code releases, and a release of a pointer
//! that a constructor leaves unset.

use cudalint_base::source::Span;
use cudalint_domain::{Allocation, Allocator, Birth, Claim, Pointer, Region, Site, Value};
use cudalint_events::{Argument, Event, Leak};
use cudalint_sema::ClassId;

use super::names::{Place, holds_address};
use super::records::{Record, Slot, Variable};
use super::search::Search;
use crate::exec::Executor;
use crate::state::State;

impl Executor<'_, '_> {
    /// Before a store, which may give a field a resource.
    pub(crate) fn note_member_store(&mut self, address: &Pointer, value: &Value) {
        if value.region().and_then(|id| self.state.region(id)).is_some_and(Region::is_resource)
            && let Some(Place { slot, object: Some(object), .. }) = self.names.pointer_at(address)
            && !self.is_muted()
            && !self.names.filled.contains(&(object.class, slot.variable))
        {
            self.names.filled.push((object.class, slot.variable));
        }
    }

    /// At the end of an entry point, for the fields that it has given resources.
    pub(crate) fn judge_members(&mut self) {
        for (class, field) in std::mem::take(&mut self.names.filled) {
            let mut search = Search::new(self.unit.facts, &self.unit.sema.program);
            if search.records(field, |it| *it == Record::Leaves).is_some()
                && let Some(invariant) = self.invariant(Slot::of(field)).filter(|it| it.owns)
                && matches!(invariant.made.allocator, Some(Allocator::Cuda | Allocator::Handle(_)))
                && let Some(clean_up) = self.clean_up_of(class, field)
            {
                let made = invariant.made.allocation(self.unit.sema.program.project);
                let birth = Birth::Allocated(Allocation { receiver: Some(field.name), ..made }.into());
                let region = Region { kind: invariant.made.kind, birth, ..Region::default() };
                self.state = State::default();
                self.emit(&Event::Leak { region: &region, how: Leak::ByOwner(clean_up) });
            }
        }
    }

    /// A destructor that releases another field, or any function that releases two. Without one, that is left to
    /// others.
    fn clean_up_of(&mut self, class: ClassId, left_out: Variable) -> Option<Span> {
        let mut seen = Vec::new();
        for field in self.resolver().layout(class).fields.iter().filter(|it| holds_address(&it.ty)) {
            let variable = self.field_variable(class, field);
            // The members of a union are released through each other.
            (variable != left_out || !field.is_variant).then_some(())?;
            let records = Search::new(self.unit.facts, &self.unit.sema.program).records(variable, |_| false);
            for record in records.unwrap_or_default() {
                if let Record::Released { by, is_destructor } = record
                    && !seen.contains(&(by, is_destructor, variable))
                {
                    seen.push((by, is_destructor, variable));
                }
            }
        }
        seen.iter()
            .find(|it| it.1 || seen.iter().filter(|other| other.0 == it.0).count() > 1)
            .map(|it| self.locate(it.0))
    }

    /// Before a release by a destructor that runs on an unknown object. Returns the path on which the object has only
    /// been constructed, with the argument as it is there, if the pointer was then never set.
    pub(crate) fn as_constructed(&mut self, site: &Site, target: &Argument) -> Option<(State, Argument)> {
        let id = target.pointer().region;
        let place = self.names.read_from.get(&id).filter(|_| !self.is_muted() && !self.context.is_syntactic)?.clone();
        let class = self.entry.class().filter(|class| place.object.as_ref().is_some_and(|it| it.class == *class))?;
        site.stack.chain().last().filter(|entry| entry.function.starts_with('~'))?;
        // A test of anything but the pointer itself may say whether it has been set.
        let is_there = self.truth(&target.value);
        let is_unconditional = self.state.decisions_since(0).all(|it| *it == is_there);
        (is_unconditional && place.untouched(&place.address, 8) == Value::Unknown(id.0)).then_some(())?;
        let instances = self.instances(class)?;
        let records = Search::new(self.unit.facts, &self.unit.sema.program).records(instances, |_| false)?;
        let constructor = records.into_iter().find_map(|record| match record {
            Record::LeavesUnset(field, constructor) if field == place.slot.variable.id => Some(constructor),
            _ => None,
        })?;
        let mut state = State::default();
        self.assume(&mut state, Claim::AsConstructed, self.locate(constructor));
        Some((state, Argument { value: Value::Unset, ..target.clone() }))
    }
}
