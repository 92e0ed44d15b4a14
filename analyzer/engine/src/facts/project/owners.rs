//! The resources that a class makes for its members and never releases.

use cudalint_base::source::Span;
use cudalint_domain::{Allocator, Birth, Region, Rest};
use cudalint_events::{Event, Leak};
use cudalint_sema::ClassId;

use super::names::holds_address;
use super::records::{Record, Slot};
use super::search::Search;
use crate::exec::Executor;
use crate::state::State;

impl Executor<'_, '_> {
    /// After a destructor has run as an entry point. One that releases no member leaves that to others.
    pub(crate) fn judge_destructor(&mut self, class: ClassId, ends: &[State], destructor: Span) {
        let has_released = |end: &State| {
            self.names.read_from.iter().any(|(id, place)| {
                place.object.as_ref().is_some_and(|it| it.class == class)
                    && end.region(*id).is_some_and(|it| !it.is_live())
            })
        };
        if self.is_muted() || self.context.is_syntactic || !ends.iter().any(has_released) {
            return;
        }
        for field in self.resolver().layout(class).fields.iter().filter(|it| holds_address(&it.ty) && !it.is_variant) {
            let variable = self.field_variable(class, field);
            let Some(invariant) = self.invariant(Slot::of(variable)).filter(|it| it.owns) else { continue };
            let records =
                Search::new(self.unit.facts, &self.unit.sema.program).records(variable, |it| *it == Record::Leaves);
            if matches!(invariant.made.allocator, Some(Allocator::Cuda | Allocator::Handle(_))) && records.is_some() {
                let birth = Birth::Allocated(invariant.made.allocation().into());
                let region = Region { kind: invariant.made.kind, birth, rest: Rest::default(), ..Region::default() };
                self.state = State::default();
                self.emit(&Event::Leak { region: &region, how: Leak::ByOwner(destructor) });
            }
        }
    }
}
