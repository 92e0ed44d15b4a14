//! Gives a pointer of which a path knows nothing what is known of the variable that it was read from.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::mix;
use cudalint_base::source::{Origin, Span};
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{self, Action};
use cudalint_domain::{
    Allocation, Allocator, Assumption, Birth, Claim, Region, RegionId, Site, StackFrame, Value, typed,
};
use cudalint_project::Project;
use cudalint_sema::{Entity, Type, UnitId};
use cudalint_symbolic::{Answer, Condition, Poly, Range, Source};

use super::formula::{Formula, Sibling};
use super::names::{NamedNumber, Names, Object, Place};
use super::records::{self, Made, Slot, Sort};
use super::search::{Search, Stored};
use super::solve::Invariant;
use crate::exec::Executor;
use crate::model::primitive::memory_kind;
use crate::track::Flow;
use crate::unit::UnitAnalysis;

/// What a pointer is about to be used for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Any,
    Release,
    /// A launch or a copy.
    Device,
}

impl Made {
    /// The allocation, as far as it can be told without the path that made it.
    pub(super) fn allocation(&self, project: &Project) -> Allocation {
        let (name, span) = (self.call.0, project.locate(self.call.1));
        let (function, outermost) = (self.caller.0, self.caller.1.map(|it| project.locate(it)));
        let root = || StackFrame::root(function, outermost.unwrap_or(span));
        let stack = StackFrame { caller: outermost.map(|call| (call, Rc::new(root()))), ..root() };
        let site = Site { span, name, name_span: span, origin: Origin::Plain, api: None, stack: Rc::new(stack) };
        Allocation {
            hops: outermost.is_some().into(),
            ..Allocation::new(site, self.allocator.unwrap_or(Allocator::Other))
        }
    }
}

impl Executor<'_, '_> {
    fn unknown_place(&self, id: RegionId) -> Option<&Place> {
        let is_unknown = |it: &Region| matches!(it.birth, Birth::Foreign) && it.like.is_none() && it.is_live();
        let place = self.names.read_from.get(&id).filter(|_| self.state.region(id).is_none_or(is_unknown));
        place.filter(|_| !self.context.is_syntactic && self.context.launch.is_none())
    }

    /// Before host code reads or writes through a pointer. That is so common that only a field or a global is worth a
    /// survey.
    pub(crate) fn apply_before_access(&mut self, id: RegionId) {
        match self.unknown_place(id) {
            Some(place) if place.is_kept() => self.apply_invariant(id),
            Some(place) if !place.is_watched => self.apply_container(id, |kind| kind != MemoryKind::Pageable),
            _ => {}
        }
    }

    /// After all that is known of a pointer has been applied.
    pub(crate) fn note_dereference(&mut self, region: RegionId, by: Option<Name>, span: Span) {
        let is_named = self.names.read_from.get(&region).is_some_and(|it| it.slot.variable.sort != Sort::Instances);
        if (is_named || self.state.region(region).is_some_and(Region::is_of_tensor))
            && self.state.region(region).is_none_or(|it| it.kind.is_none() && matches!(it.birth, Birth::Foreign))
            && !self.is_surveying()
        {
            self.on_flow(&Flow::DereferencedUnknown { region, by: by.unwrap_or_default(), span });
        }
    }

    /// Before a pointer is used.
    pub(crate) fn apply_invariant(&mut self, id: RegionId) {
        self.apply(id, Purpose::Any);
    }

    /// Before a launch or a copy uses these pointers with these counts.
    pub(crate) fn apply_for_device(&mut self, pointers: &[RegionId], counts: &[&Poly]) {
        for id in pointers {
            self.apply(*id, Purpose::Device);
            if !self.is_muted() && !self.context.is_syntactic {
                self.align_extent(*id, counts);
            }
        }
    }

    /// Before a pointer is released. Code that releases a field of plain data takes it to be the project's own.
    pub(crate) fn apply_before_release(&mut self, id: RegionId) {
        self.apply(id, Purpose::Release);
    }

    fn apply(&mut self, id: RegionId, purpose: Purpose) {
        self.apply_container(id, |_| true);
        let Some(place) =
            self.unknown_place(id).filter(|_| !self.is_surveying() && self.context.speculations == 0).cloned()
        else {
            return;
        };
        if place.slot.variable.sort == Sort::Instances && purpose != Purpose::Device {
            return;
        }
        // What holds for all the objects of a class is cheaper to find, and one object's own sizes say more.
        let general = (purpose == Purpose::Release || !place.slot.variable.is_open)
            .then(|| self.invariant(Slot::of(place.slot.variable)))
            .flatten();
        let wants_own = general.is_none() || place.slot.object.is_some_and(|it| it.sort == Sort::Field);
        let own = (wants_own && place.slot.object.is_some()).then(|| self.invariant(place.slot)).flatten();
        let Some(made) = own.as_ref().or(general.as_ref()).map(|it| &it.made).filter(|it| it.kind.is_some()) else {
            return;
        };
        // A pointer that the path has not touched goes with what the fields round it held at first.
        let is_untouched = place.untouched(&place.address, 8) == Value::Unknown(id.0);
        let is_held = is_untouched || self.held_at(&place.address, 8) == Value::Unknown(id.0);
        let formulas =
            own.iter().chain(&general).flat_map(|it| &it.made.extents).filter(|it| is_held || it.leaves().is_empty());
        let extents = Vec::from_iter(
            formulas.filter_map(|it| Some((self.extent_by(it, &place, is_untouched)?, it.needs_owner()))),
        );
        // The path has found two of them to differ, so at least one is not the extent, as with a count and a capacity.
        let differ = |a: &Poly, b: &Poly| self.state.facts.decide(&Condition::equal(a, b)) == Answer::No;
        let is_in_doubt = extents.iter().any(|a| extents.iter().any(|b| differ(&a.0, &b.0)));
        // The extent is of most use in terms of numbers that the function has read.
        let is_read = |extent: &Poly| {
            extent.symbols().iter().all(|it| self.names.numbers.get(&it.id()).is_some_and(|it| it.is_read))
        };
        let extent =
            extents.into_iter().max_by_key(|(it, is_owners)| (is_read(it), it.as_constant().is_none(), *is_owners));
        let counted = made.counted.as_ref().filter(|_| is_held);
        let extent =
            extent.map(|it| it.0).or_else(|| self.extent_counted(counted?, id, &place)).filter(|_| !is_in_doubt);
        let claim =
            if place.slot.variable.sort == Sort::Instances { Claim::LikeOtherObjects } else { Claim::LikeItsWriters };
        self.take_as(id, made.kind, extent, made.allocation(self.unit.sema.program.project), claim);
    }

    pub(super) fn invariant(&mut self, slot: Slot) -> Option<Rc<Invariant>> {
        let mut search = Search::new(self.unit.facts, &self.unit.sema.program);
        self.unit.invariants.pointers.get(slot, || search.invariant(slot).map(Rc::new))
    }

    /// A model of a container says what kind of memory it has, with `__kind`, and for how many elements, with `__size`.
    /// With `__takes_resource`, the kind is only the usual one.
    pub(super) fn apply_container(&mut self, id: RegionId, is_wanted: fn(MemoryKind) -> bool) {
        let Some(Place { slot, object: Some(object), address, ty, .. }) =
            self.unknown_place(id).filter(|it| !it.is_watched).cloned()
        else {
            return;
        };
        let Some(Entity::Constant(kind, _)) = self.resolver().member(object.class, "__kind".into()) else { return };
        let Some(kind) = memory_kind(&Value::from(&kind)).filter(|it| is_wanted(*it)) else { return };
        let takes_resource = self.resolver().member(object.class, "__takes_resource".into()).is_some();
        if takes_resource && !self.is_surveying() && self.is_given_other_memory(slot, kind) {
            return;
        }
        let is_still_held = self.held_at(&address, 8) == Value::Unknown(id.0);
        let size = self.resolver().field(object.class, "__size".into()).filter(|_| is_still_held);
        let count = size.map(|size| {
            let address = object.address.at(size.offset);
            self.name_field(object.class, &size, &address);
            self.read(&address, &size.ty)
        });
        let extent =
            count.as_ref().and_then(Value::poly).zip(self.element_size(&ty)).map(|(count, each)| count * &each);
        let span = self.variable_span(&object);
        let site = Site {
            stack: Rc::new(StackFrame::root(Default::default(), span)),
            ..self.context.site(self.unit.sema.class(object.class).name, span)
        };
        self.take_as(id, Some(kind), extent, Allocation::new(site, Allocator::Container), Claim::AsMade);
    }

    /// Whether code in sight may give a container that is a member another kind of memory than its usual one.
    fn is_given_other_memory(&mut self, slot: Slot, usual: MemoryKind) -> bool {
        let mut search = Search::new(self.unit.facts, &self.unit.sema.program);
        let is_other =
            |stored: Stored| !matches!(stored.source, records::Source::Made(made) if made.kind == Some(usual));
        slot.object.is_some_and(|it| it.sort == Sort::Field)
            && self
                .unit
                .invariants
                .has_other_memory
                .get(slot, || search.stores(slot, |_| false).into_iter().flatten().any(is_other))
    }

    fn variable_span(&self, object: &Object) -> Span {
        self.variable_of(object).map_or(self.context.statement_span, |it| self.locate(it.anchor))
    }

    fn take_as(
        &mut self,
        id: RegionId,
        kind: Option<MemoryKind>,
        extent: Option<Poly>,
        like: Allocation,
        claim: Claim,
    ) {
        let is_on_host = kind == Some(MemoryKind::Pageable) && self.unit.may_register();
        let (kind, region) = (kind.filter(|_| !is_on_host), self.state.region_mut(id));
        region.is_on_host = is_on_host;
        region.assumed = Some(Rc::new(Assumption { claim, span: like.site.span }));
        (region.kind, region.extent, region.like) = (kind, extent, Some(Rc::new(like)));
    }

    pub(super) fn element_size(&mut self, pointer: &Type) -> Option<Poly> {
        pointer.pointee().filter(|ty| **ty != Type::Void).and_then(|ty| self.resolver().size_of(ty))
    }

    /// An extent in symbols of its own, which [`Executor::align_extent`] can relate to the path's.
    fn extent_counted(&mut self, formula: &Formula<Slot>, id: RegionId, place: &Place) -> Option<Poly> {
        let element = self.element_size(&place.ty);
        formula.value(element.as_ref(), &mut |&slot| {
            let symbol = mix(id.0, slot.key());
            let value = Poly::symbol(symbol, Source::Opaque, Range::new(0, i64::MAX.into()));
            let number = NamedNumber::unread(slot, place.object.clone());
            self.names.numbers.insert(symbol, number);
            Some(value)
        })
    }

    fn extent_by(&mut self, formula: &Formula<Sibling>, place: &Place, is_untouched: bool) -> Option<Poly> {
        let element = self.element_size(&place.ty);
        formula.value(element.as_ref(), &mut |sibling| self.value_beside(place, sibling, is_untouched))
    }

    /// What a field held when the pointer beside it was last set. The path may have stored another value there since.
    fn value_beside(&mut self, place: &Place, sibling: &Sibling, is_untouched: bool) -> Option<Poly> {
        let (mut object, _) = self.names.owners(place.object.as_ref()?).into_iter().nth(sibling.up)?;
        let (last, parts) = sibling.path.split_last()?;
        for name in parts {
            let part = self.resolver().field(object.class, *name)?;
            object = Object { address: object.address.at(part.offset), class: part.ty.class()? };
        }
        let field = self.resolver().field(object.class, *last)?;
        (self.field_variable(object.class, &field) == sibling.field).then_some(())?;
        let (address, size) = (object.address.at(field.offset), self.resolver().footprint(&field.ty).size as u32);
        let held = if is_untouched { place.untouched(&address, size) } else { self.held_at(&address, size) };
        let value = typed(held, &field.ty).poly()?.clone();
        let slot = Slot { object: self.variable_of(&object), variable: sibling.field };
        if let Some(atom) = value.as_atom() {
            self.names.numbers.entry(atom.id()).or_insert(NamedNumber::unread(slot, Some(object)));
        }
        Some(value)
    }
}

impl UnitAnalysis<'_> {
    pub(crate) fn device_memory_behind(&mut self, names: &Names, pointer: RegionId) -> Option<Region> {
        let slot = names.read_from.get(&pointer)?.slot;
        let mut search = Search::new(self.facts, &self.sema.program);
        let made = self.invariants.device_memory.get(slot, || search.device_memory_in(slot))?;
        let like = made.allocation(self.sema.program.project);
        let assumed = Some(Rc::new(Assumption { claim: Claim::FromWriter, span: like.site.span }));
        (!self.may_register()).then(|| Region {
            kind: made.kind,
            like: Some(Rc::new(like)),
            assumed,
            ..Region::default()
        })
    }

    /// Whether any code of the program may register host memory, which changes its kind.
    fn may_register(&mut self) -> bool {
        let program = &self.sema.program;
        let (project, root) = (program.project, program.root(UnitId::OWN));
        *self.invariants.may_register.get_or_insert_with(|| {
            let mut names = api::rows().filter(|api| api.action == Action::Register).map(|api| api.name);
            names.any(|name| project.unit_mentions(root, &name) || !project.mentioners(name, root).is_empty())
        })
    }
}
