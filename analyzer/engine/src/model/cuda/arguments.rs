//! Tells the rules of the arguments that have a demand of their own: a kind of memory, a width, a granularity, an
//! alignment.

use cudalint_cuda::api::Role;
use cudalint_cuda::facts::arguments as facts;
use cudalint_domain::{Allocation, Allocator, Birth, Pointer, Region, RegionId, Site, Value};
use cudalint_events::arguments::{ArgumentEvent, Purpose};
use cudalint_events::{Argument, Event};
use cudalint_sema::Type;
use cudalint_symbolic::Poly;

use super::{ApiCall, Passed, is_address_of_one};
use crate::exec::Executor;

/// The values of `cudaResourceType` and of `CUresourcetype`.
const LINEAR: i128 = 2;
const PITCHED: i128 = 3;

impl<'p> Executor<'_, 'p> {
    pub(super) fn judge_arguments(&mut self, call: &ApiCall<'p>) {
        let site = &call.site;
        let is_unasked = |it: &&Argument| !self.trackers.devices.queried.contains(&it.pointer().region);
        if let Some((takes, argument)) =
            call.api.takes.zip(call.get(Role::Target).or(call.get(Role::Opaque)).filter(is_unasked))
        {
            let reaches_pageable = self.has_pageable_access();
            self.emit(&Event::Argument(site, ArgumentEvent::Kind { argument, takes, reaches_pageable }));
        }
        if let Some(set) = call.api.attributes
            && let Some(wanted) = facts::attribute_width(set, call.or_zero(Role::Attribute).value.constant())
            && let Some(value) = call.passed(Role::Writes).or(call.passed(Role::Reads))
            && let Some(given) = width_behind(value)
        {
            let (argument, purpose) = (&value.argument, Purpose::Attribute);
            self.emit(&Event::Argument(site, ArgumentEvent::Width { argument, purpose, given, wanted }));
        }
        for (Passed { parameter, argument, .. }, position) in call.arguments.iter().zip(0..) {
            let bytes = match parameter.role {
                Role::Granules => argument.value.poly().cloned(),
                Role::Mapped => self.offset_in_reservation(&argument.value),
                _ => None,
            };
            let maps = parameter.role == Role::Granules && call.all(Role::Granules).count() > 1;
            if let Some(bytes) = &bytes {
                self.emit(&Event::Argument(site, ArgumentEvent::Granules { argument, bytes, maps, position }));
            }
        }
        if let Some(resource) = call.passed(Role::Resource) {
            self.use_resource(site, resource);
        }
    }

    pub(super) fn has_pageable_access(&self) -> bool {
        self.trackers.devices.asks_pageable_access || self.unit.sema.program.project.settings.pageable_access
    }

    fn offset_in_reservation(&self, address: &Value) -> Option<Poly> {
        self.state.region(address.region()?)?.is_reservation().then(|| address.address().offset)
    }

    /// Makes the region of a reserved range of addresses. It has no kind, since what is mapped there later may be of
    /// any.
    pub(super) fn reserve_addresses(&mut self, call: &ApiCall<'p>) {
        let birth = Birth::Allocated(Allocation::new(call.site.clone(), Allocator::Other).into());
        let id = RegionId(self.fresh());
        self.state.regions.insert(id.0, Region { birth, ..Region::default() });
        self.give_out(call, id.start().into());
    }

    /// Lets every reserved range escape. That is how access is noted: a range that has not escaped is one that nothing
    /// has given access to.
    pub(super) fn grant_access(&mut self) {
        let ranges =
            self.state.regions.entries().into_iter().filter(|it| it.1.is_reservation()).map(|it| RegionId(it.0));
        Vec::from_iter(ranges).into_iter().for_each(|range| self.escape(range));
    }

    /// A texture keeps its memory, which kernels then use unseen.
    fn use_resource(&mut self, site: &Site, resource: &Passed<'p>) {
        let described = self.parameters(resource, true);
        if !described.has(self, "res") {
            return self.invalidate(described.address.region);
        }
        let (form, forms) = (self.member_constant(&described, "resType"), self.inner(&described, "res"));
        let pitched = self.inner(&forms, "pitch2D");
        let start = self.member_argument(&pitched, "devPtr");
        if matches!(form, Some(LINEAR | PITCHED)) {
            let pitch = (form == Some(PITCHED)).then(|| self.member_number(&pitched, "pitchInBytes"));
            self.emit(&Event::Argument(site, ArgumentEvent::Texture { start: &start, pitch: pitch.as_ref() }));
        }
        start.value.region().into_iter().for_each(|memory| self.invalidate(memory));
    }

    /// Before a kernel's parameter of this type is read from a place that a table points to.
    pub(super) fn judge_width(&mut self, site: &Site, table: &Argument, place: &Pointer, ty: &Type, purpose: Purpose) {
        let bytes = |size: &Poly| u64::try_from(size.as_constant()?).ok();
        let wanted = self.resolver().size_of(ty).filter(|_| ty.innermost().is_complete());
        let Some((region, wanted)) = self.state.region(place.region).zip(wanted.as_ref().and_then(bytes)) else {
            return;
        };
        if !matches!(region.birth, Birth::Local(..) | Birth::Global(..)) {
            return;
        }
        let stored = region.cell(&place.offset).filter(|_| ty.class().is_none());
        let given = match stored {
            Some(cell) if u64::from(cell.size) < wanted || matches!(cell.value, Value::Float(_)) => {
                Some(cell.size.into())
            }
            _ => region.extent.as_ref().and_then(|it| bytes(&(it - &place.offset))).filter(|room| *room < wanted),
        };
        if let Some(given) = given {
            self.emit(&Event::Argument(site, ArgumentEvent::Width { argument: table, purpose, given, wanted }));
        }
    }
}

/// The size of the number that `&x` points to.
fn width_behind(value: &Passed) -> Option<u64> {
    let element = value.argument.element.as_ref().filter(|it| it.ty.is_arithmetic())?;
    u64::try_from(element.size.as_constant()?).ok().filter(|_| value.given.expr.is_some_and(is_address_of_one))
}
