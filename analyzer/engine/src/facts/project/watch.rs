//! What the evaluator tells a survey. Outside one, none of these does anything.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Pointer, Region, RegionId, Site, Value, typed};
use cudalint_sema::{Candidate, ClassId, Type};
use cudalint_symbolic::{Atom, AtomKind, Poly};
use cudalint_syntax::ir::TypeExpr;

use super::names::Object;
use super::records::{Made, Record, Slot, Source, Variable};
use super::survey::{CountStore, Number, Release, Store};
use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::hand_over::{ParameterAccess, access_of};
use crate::exec::operand::Operand;
use crate::state::State;

impl<'p> Executor<'_, 'p> {
    pub(crate) fn is_surveying(&self) -> bool {
        self.unit.survey.is_some()
    }

    fn is_watching(&self) -> bool {
        self.is_surveying() && self.state.failure.is_none() && self.context.speculations == 0
    }

    pub(super) fn watch_number(&mut self, slot: Slot, object: Option<&Object>, address: &Pointer, ty: &Type) {
        let key = (address.region, address.offset.id());
        if self.unit.survey.as_ref().is_some_and(|survey| !survey.function.number_at.contains_key(&key)) {
            let size = self.resolver().footprint(ty).size as u32;
            let first = typed(self.held_at(address, size), ty).poly().cloned();
            let Some(seen) = self.unit.survey.as_mut().map(|survey| &mut survey.function) else { return };
            seen.number_at.insert(key, seen.numbers.len());
            seen.numbers.push(Number {
                slot,
                object: object.cloned(),
                first,
                stored: Vec::new(),
                stores_before: 0,
                is_changed: false,
            });
        }
    }

    /// Before a store. `value` is `None` where the contents are only invalidated.
    pub(crate) fn watch_store(&mut self, address: &Pointer, value: Option<&Value>) {
        if !self.is_watching() || matches!(value, Some(it) if *it == Value::ZERO || *it == Value::Unset) {
            return;
        }
        let is_variable = |it: &Region| matches!(it.birth, Birth::Local(..)) && it.extent == Some(8.into());
        if let Some(value) = value.filter(|_| !self.state.region(address.region).is_some_and(is_variable)) {
            self.watch_leaving(value);
            self.watch_address_leaving(value);
        }
        if let Some(choice) = address.offset.atoms().find(|it| matches!(it.kind(), AtomKind::Choice(..)))
            && let AtomKind::Choice(_, yes, no) = choice.kind()
        {
            for arm in [yes, no] {
                self.watch_store(
                    &Pointer { region: address.region, offset: address.offset.replace(choice, arm) },
                    None,
                );
            }
        }
        self.watch_number_store(address, value);
        let Some(place) = self.names.pointer_at(address).cloned().or_else(|| self.names.entry_at(address)) else {
            return;
        };
        if let Some(class) = place.ty.pointee().and_then(Type::class) {
            let pointee = value.and_then(|it| self.variable_of(&Object { address: it.address(), class }));
            self.record(place.slot.variable, Record::Receives(pointee));
        }
        let source = value.map_or(Source::Unknown, |value| self.source_of(value));
        let id = value.filter(|it| it.address().offset.is_zero()).and_then(Value::region);
        let region = id.and_then(|id| self.state.region(id));
        let (extent, is_shared) = (region.and_then(|it| it.extent.clone()), region.is_some_and(|it| it.escaped));
        if is_shared {
            self.record(place.slot.variable, Record::Leaves);
        }
        if let Some(survey) = &mut self.unit.survey {
            // With no test since the release, this store follows it on every path.
            let is_renewed =
                |it: &Release| it.address.as_ref() == Some(address) && self.state.trail.part(&it.trail).1[0].is_empty();
            survey.function.final_releases.retain(|it| !(matches!(source, Source::Made(_)) && is_renewed(it)));
            survey.function.holders.extend(id.map(|id| (id, place.slot.variable)));
            survey.function.stores.push(Store { place, source, extent });
        }
    }

    fn watch_number_store(&mut self, address: &Pointer, value: Option<&Value>) {
        let Some(seen) = self.unit.survey.as_mut().map(|survey| &mut survey.function) else { return };
        let at = seen.number_at.get(&(address.region, address.offset.id()));
        let Some(number) = at.map(|at| &mut seen.numbers[*at]) else { return };
        let value = value.and_then(Value::poly).cloned();
        let held = self.state.region(address.region).and_then(|it| it.cell(&address.offset)?.value.poly().cloned());
        // What was allocated for the first of two values that a function gives it is not for the second.
        let is_replaced = held.as_ref().is_some_and(|it| it.as_constant().is_none())
            && held != value
            && number.stored.contains(&held);
        if is_replaced {
            number.stores_before = seen.stores.len();
        }
        let is_lowered =
            is_replaced || value.as_ref().zip(number.first.as_ref()).is_some_and(|(new, old)| may_lower(old, new));
        if is_lowered || !number.stored.contains(&value) {
            number.stored.push(value.clone());
            if (value.is_none() || value != number.first) && self.names.pointer_at(address).is_none() {
                seen.counts.push(CountStore { slot: number.slot, value, is_lowered });
            }
        }
        let owners = number.object.iter().flat_map(|object| self.names.owners(object));
        let classes = Vec::from_iter(owners.map(|it| self.unit.sema.class(it.0.class).name));
        number.is_changed |= is_replaced || !self.context.stack.chain().any(|frame| classes.contains(&frame.function));
    }

    /// The value is released, or goes where it may be.
    pub(crate) fn watch_leaving(&mut self, value: &Value) {
        if let Some(holder) = self.holder_of(value) {
            self.record(holder, Record::Leaves);
        }
    }

    /// Whoever has the address of a variable may release what it holds.
    fn watch_address_leaving(&mut self, value: &Value) {
        if let Some(place) = self.names.pointer_at(&value.address()) {
            self.record(place.slot.variable, Record::Leaves);
        }
    }

    /// Code with no declaration may set any field of this region, if it is a local variable.
    pub(crate) fn watch_invalidated_variable(&mut self, id: RegionId) {
        if self.is_watching() && self.state.region(id).is_some_and(|it| matches!(it.birth, Birth::Local(..))) {
            for Slot { object, variable } in self.names.pointers_in(id) {
                object
                    .into_iter()
                    .for_each(|object| self.record(object, Record::StoresIn(variable.id, Box::new(Source::Unknown))));
            }
        }
    }

    pub(crate) fn watch_release(&mut self, value: &Value, site: &Site) {
        let id = value.address().region;
        let release = self.holder_of(value).map(|holder| Release {
            holder,
            address: self.names.read_from.get(&id).map(|place| place.address.clone()),
            trail: self.state.trail.clone(),
            record: (self.context.stack.chain().last()).map(|entry| Record::Released {
                by: self.anchor(entry.span),
                is_destructor: entry.function.starts_with('~'),
            }),
        });
        let is_told =
            release.is_some() || !id.is_real() || self.state.region(id).is_some_and(|it| it.allocation().is_some());
        if let Some(survey) = &mut self.unit.survey {
            survey.function.releases.extend(is_told.then_some(site.name_span));
            survey.function.final_releases.extend(release);
        }
    }

    /// A constructor that is the entry point has returned on these paths.
    fn watch_constructed(&mut self, class: ClassId, ends: &[State], constructor: Span) {
        let Some((instances, this)) = self.instances(class).zip(self.frame.this.clone()) else { return };
        // A factory or a derived class may then finish the object.
        if self.unit.sema.class(class).ir.hides_constructor {
            return;
        }
        for field in
            self.resolver().layout(class).fields.iter().filter(|it| it.ty.pointee().is_some() && !it.is_variant)
        {
            let address = this.value.address().at(field.offset);
            let read =
                |region: Option<&Region>| region.unwrap_or(&Region::default()).read(address.region, &address.offset, 8);
            let is_unset = |end: &State| [Value::Unset, read(None)].contains(&read(end.region(address.region)));
            if !ends.is_empty() && ends.iter().all(is_unset) {
                let variable = self.field_variable(class, field);
                self.record(instances, Record::LeavesUnset(variable.id, self.anchor(constructor)));
            }
        }
    }

    /// The entry point has returned on these paths.
    pub(crate) fn watch_return(&mut self, entry: &Candidate<'p>, ends: &[State]) {
        if !self.is_surveying() {
            return;
        }
        if let Some(class) = self.constructed_by(entry) {
            self.watch_constructed(class, ends, entry.function.span);
        }
        let is_constant = access_of(&entry.function.result) == ParameterAccess::Constant
            || self.frame.result.as_ref().is_some_and(|ty| ty.pointee().unwrap_or(ty.referent()).class().is_some());
        for end in ends.iter().filter(|it| it.failure.is_none() && it.result != Value::ZERO) {
            self.watch_leaving(&end.result);
            self.watch_address_leaving(&end.result);
            // Whoever has the address of a variable may store anything there.
            if let Value::Pointer(address) = &end.result
                && !is_constant
            {
                self.state = end.clone();
                self.watch_store(address, None);
            }
            if matches!(entry.function.result, TypeExpr::Pointer(_)) {
                self.state = end.clone();
                let (result, source) = (self.result(entry), self.source_of(&end.result));
                self.record(result, Record::Stores(Box::new(source)));
            }
        }
    }

    /// The bytes of one object are copied to another.
    pub(crate) fn watch_copy(&mut self, to: &Operand, from: &Operand) {
        let objects = self.is_watching().then(|| self.object_in(to).zip(self.object_in(from))).flatten();
        if let Some((target, source)) =
            objects.and_then(|(to, from)| Some((self.variable_of(&to)?, self.variable_of(&from))))
        {
            self.record(target, Record::Receives(source));
        }
    }

    fn holder_of(&self, value: &Value) -> Option<Variable> {
        let (survey, id) = (self.unit.survey.as_ref()?, value.address().region);
        survey.function.holders.get(&id).copied().or_else(|| Some(self.names.read_from.get(&id)?.slot.variable))
    }

    fn source_of(&mut self, value: &Value) -> Source {
        let pointer = value.address();
        self.apply_container(pointer.region, |_| true);
        let made = self.state.region(pointer.region).filter(|it| it.kind.is_some() || it.handle().is_some());
        let Some(region) = made.filter(|it| it.kind != Some(MemoryKind::Symbol) && it.ending().is_none()) else {
            let place = self.names.read_from.get(&pointer.region).filter(|it| it.is_watched);
            return place.map_or(Source::Unknown, |place| Source::Copied(place.slot));
        };
        let entry = self.context.stack.chain().last().map(|frame| frame.function).unwrap_or_default();
        let (call, outermost) = match (region.allocation().map(|it| &it.site), &region.birth) {
            (Some(site), _) => {
                ((site.name, site.span), site.stack.chain().filter_map(|it| Some(it.caller.as_ref()?.0)).last())
            }
            (_, Birth::Local(name, span) | Birth::Global(name, span)) => ((*name, *span), None),
            _ => return Source::Unknown,
        };
        let allocator = region.allocator().filter(|_| pointer.offset.is_zero());
        let is_variable = region.allocation().is_none() && pointer.offset.is_zero();
        Source::Made(Made {
            kind: region.kind,
            allocator,
            is_variable,
            call: (call.0, self.anchor(call.1)),
            caller: (entry, outermost.map(|it| self.anchor(it))),
            extents: Vec::new(),
            counted: None,
        })
    }

    /// Before a call of one of the project's functions. The calls in a callee are recorded when that is surveyed.
    pub(crate) fn watch_call(
        &mut self,
        callee: &Candidate<'p>,
        this: Option<&Operand>,
        given: &[CallArgument<'p>],
        span: Span,
    ) {
        if !self.is_watched_call(callee) || !self.entry.contains(self.context.site_at(span).span) {
            return;
        }
        if let Some((class, this)) = self.constructed_by(callee).zip(this) {
            self.watch_construction(class, &this.value.address());
        }
        for (at, CallArgument { operand, .. }) in given.iter().enumerate() {
            if let Some(object) = self.object_in(operand) {
                let (parameter, argument) = (self.parameter(callee, Some(at)), self.variable_of(&object));
                self.record(parameter, Record::Receives(argument));
            }
            let value = self.peek(operand);
            if value != Value::ZERO && operand.ty.is_arithmetic() {
                let slot = Slot::of(self.parameter(callee, Some(at)));
                let store = CountStore { slot, value: value.poly().cloned(), is_lowered: false };
                if let Some(counts) =
                    self.unit.survey.as_mut().map(|it| &mut it.function.counts).filter(|it| !it.contains(&store))
                {
                    counts.push(store);
                }
            } else if value != Value::ZERO {
                let source = if operand.ty.class().is_some() { Source::Unknown } else { self.source_of(&value) };
                let parameter = self.parameter(callee, Some(at));
                self.record(parameter, Record::Stores(Box::new(source)));
            }
        }
    }

    fn constructed_by(&self, callee: &Candidate<'p>) -> Option<ClassId> {
        callee.scope.class.filter(|it| self.unit.sema.class(*it).name == callee.declared.name.last_name())
    }

    /// An object is made at this address.
    pub(crate) fn watch_construction(&mut self, class: ClassId, address: &Pointer) {
        if let Some(instances) = self.is_watching().then(|| self.instances(class)).flatten() {
            let source = match self.source_of(&address.clone().into()) {
                Source::Made(made) => {
                    // An array, or an object that has it as a part, may hold more.
                    let size = self.resolver().size_of(&Type::Class(class, Name::default()));
                    let is_whole =
                        self.state.region(address.region).is_some_and(|it| it.extent.is_none() || it.extent == size);
                    let Some(others) = self.unit.survey.as_mut().map(|it| &mut it.function.objects) else { return };
                    let is_beside = |it: &(ClassId, RegionId)| {
                        it.0 == class && it.1 != address.region && self.state.region(it.1).is_some_and(Region::is_live)
                    };
                    let is_variable = made.is_variable && is_whole && !others.iter().any(is_beside);
                    others.push((class, address.region));
                    Source::Made(Made { allocator: None, is_variable, ..made })
                }
                other => other,
            };
            self.record(instances, Record::Stores(Box::new(source)));
        }
    }

    /// The call is not followed, so what the callee does to its objects is found under its parameters.
    pub(crate) fn watch_skipped_call(
        &mut self,
        callee: &Candidate<'p>,
        this: Option<&Operand>,
        given: &[CallArgument<'p>],
    ) {
        if !self.is_watched_call(callee) {
            return;
        }
        let arguments = given.iter().enumerate().map(|(at, it)| (Some(at), &it.operand));
        for (position, operand) in this.map(|this| (None, this)).into_iter().chain(arguments) {
            let is_constant = match position {
                Some(at) => {
                    callee.declared.parameters.get(at).is_some_and(|it| access_of(&it.ty) == ParameterAccess::Constant)
                }
                None => callee.declared.qualifiers.is_const_method,
            };
            if let Some(object) =
                self.object_in(operand).filter(|_| !is_constant).and_then(|object| self.variable_of(&object))
            {
                let parameter = self.parameter(callee, position);
                self.record(object, Record::GoesTo(parameter));
            }
        }
    }

    fn is_watched_call(&self, callee: &Candidate<'p>) -> bool {
        self.is_watching() && callee.decl.is_some_and(|decl| !decl.span.is_built_in())
    }

    /// The object that an operand is, or points to.
    fn object_in(&mut self, operand: &Operand) -> Option<Object> {
        let class = operand.ty.pointee().unwrap_or(&operand.ty).class()?;
        Some(Object { address: self.peek(operand).address(), class })
    }
}

/// Whether a number is computed from an unknown one by more than adding and multiplying.
fn may_lower(old: &Poly, new: &Poly) -> bool {
    let is_old = |atom: &Atom| old.as_atom() == Some(atom);
    let is_operand = |atom: &Atom| !is_old(atom) && Poly::from(atom.clone()).find(&is_old).is_some();
    new.find(&is_old).is_some()
        && (new.constant_part() < 0 || new.monomials().any(|term| term.0 < 0) || new.atoms().any(is_operand))
}
