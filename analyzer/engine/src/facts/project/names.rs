//! Which variable an object is, and which one an unknown pointer was read from.

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::integer::{IntKind, IntType};
use cudalint_base::source::Span;
use cudalint_domain::{Birth, Pointer, Region, RegionId, Rest, Value, typed};
use cudalint_project::Anchor;
use cudalint_sema::{Candidate, ClassId, Field, Type};
use cudalint_symbolic::{AtomKind, Poly};
use cudalint_syntax::DeclKind;
use cudalint_syntax::ir::{Class, TypeExpr};
use rustc_hash::FxHashMap;

use super::records::{Slot, Sort, Variable, VariableId};
use super::tables::Table;
use crate::exec::Executor;
use crate::exec::globals::Global;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Object {
    pub address: Pointer,
    pub class: ClassId,
}

impl Object {
    fn key(&self) -> (RegionId, u64, ClassId) {
        (self.address.region, self.address.offset.id(), self.class)
    }
}

/// Where a pointer is kept.
#[derive(Clone)]
pub(super) struct Place {
    pub slot: Slot,
    pub address: Pointer,
    pub ty: Type,
    /// The object that it is a field of.
    pub object: Option<Object>,
    /// What the untouched bytes round it held when it was named.
    pub rest: Rest,
    /// Surveys see all that is stored there. They do not for a container's own block.
    pub is_watched: bool,
}

impl Place {
    /// A place that is no field, such as a parameter, a result or an entry of a table.
    pub fn without_object(slot: Slot, address: Pointer, ty: Type) -> Place {
        Place { slot, address, ty, object: None, rest: Rest::Unset, is_watched: true }
    }

    /// It is one of the project's fields or globals.
    pub fn is_kept(&self) -> bool {
        matches!(self.slot.variable.sort, Sort::Field | Sort::Global) && self.is_watched
    }

    /// What lay at an address of the same region when the pointer was named, if the path had stored nothing there.
    pub fn untouched(&self, address: &Pointer, size: u32) -> Value {
        Region { rest: self.rest, ..Region::default() }.read(address.region, &address.offset, size)
    }
}

/// Where an unknown number was read from.
#[derive(Clone)]
pub(super) struct NamedNumber {
    pub slot: Slot,
    pub object: Option<Object>,
    /// It is a global, or a field of a class with methods.
    pub is_kept: bool,
    /// The path has read it, and has not only been given an extent in terms of it.
    pub is_read: bool,
}

impl NamedNumber {
    pub fn unread(slot: Slot, object: Option<Object>) -> NamedNumber {
        NamedNumber { slot, object, is_kept: false, is_read: false }
    }
}

/// The variable behind each object, unknown pointer and unknown number that one entry point has met.
#[derive(Default)]
pub(crate) struct Names {
    /// The objects that are parameters, or fields of another.
    objects: FxHashMap<(RegionId, u64, ClassId), (Variable, Option<Object>)>,
    pub(super) read_from: FxHashMap<RegionId, Place>,
    /// The project's fields and globals that hold pointers, by their addresses.
    pointers: FxHashMap<(RegionId, u64), Place>,
    pub(super) tables: FxHashMap<RegionId, Vec<Table>>,
    /// The fields that have been given resources.
    pub(super) filled: Vec<(ClassId, Variable)>,
    /// Where each unknown number was read from, by the id of its atom.
    pub(super) numbers: FxHashMap<u64, NamedNumber>,
}

impl Names {
    pub(super) fn pointers_in(&self, region: RegionId) -> Vec<Slot> {
        self.pointers.values().filter(|it| it.address.region == region).map(|it| it.slot).collect()
    }

    pub(super) fn pointer_at(&self, address: &Pointer) -> Option<&Place> {
        self.pointers.get(&(address.region, address.offset.id()))
    }

    /// Whether it is a pointer that was read from a field or a global.
    pub fn is_kept_pointer(&self, value: &Value) -> bool {
        let place = if let Value::Unknown(id) = value { self.read_from.get(&RegionId(*id)) } else { None };
        place.is_some_and(|it| matches!(it.ty, Type::Pointer(_)) && it.is_kept())
    }

    /// Whether the project's own code sets this number, and so may keep it within any bounds. A field of a local struct
    /// counts too, since it may be unknown only because it was invalidated.
    pub fn is_kept_by_project(&self, id: u64) -> bool {
        self.numbers.get(&id).is_some_and(|it| it.is_kept || it.slot.object.is_some_and(|it| it.sort == Sort::Local))
    }

    /// An object and those that it is a part of, from the inside, each with the name that it has in the next.
    pub(super) fn owners(&self, object: &Object) -> Vec<(Object, Option<Name>)> {
        let (mut all, mut next) = (Vec::new(), Some(object));
        while let Some(object) = next.filter(|next| all.iter().all(|(seen, _)| seen != *next)) {
            let known = self.objects.get(&object.key());
            all.push((object.clone(), known.map(|(variable, _)| variable.name)));
            next = known.and_then(|(_, owner)| owner.as_ref());
        }
        all
    }
}

fn has_methods(class: &Class) -> bool {
    let mut kinds = class.members.iter().flat_map(|member| &member.names).map(|(_, kind)| kind);
    kinds.any(|kind| matches!(kind, DeclKind::Function | DeclKind::Prototype))
}

/// How many pointers and arrays a type is made of, which tells most overloads apart however their types are spelled.
fn depth(ty: &TypeExpr) -> u64 {
    match ty {
        TypeExpr::Pointer(inner) | TypeExpr::Array(inner, _) => 1 + depth(inner),
        TypeExpr::Const(inner) | TypeExpr::Reference(inner) => depth(inner),
        _ => 0,
    }
}

/// The driver's pointers are `unsigned long long`.
pub(super) fn holds_address(ty: &Type) -> bool {
    matches!(ty, Type::Pointer(_))
        || matches!(ty, Type::Int(IntType { bits: 64, signed: false, kind: IntKind::LongLong }))
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn variable(&self, sort: Sort, name: Name, span: Span) -> Variable {
        Variable::declared(self.unit.sema.program.project, sort, name, self.anchor(span))
    }

    pub(super) fn anchor(&self, span: Span) -> Anchor {
        self.unit.sema.program.project.anchor(span)
    }

    pub(super) fn locate(&self, anchor: Anchor) -> Span {
        self.unit.sema.program.project.locate(anchor)
    }

    pub(super) fn field_variable(&self, class: ClassId, field: &Field<'p>) -> Variable {
        let mut known = self.unit.invariants.fields.borrow_mut();
        *known.entry((class, field.variable.span, field.name)).or_insert_with(|| self.new_field_variable(class, field))
    }

    fn new_field_variable(&self, class: ClassId, field: &Field<'p>) -> Variable {
        let info = self.unit.sema.class(class);
        let aggregate = (info.ir.private.is_empty() && !self.unit.sema.has_constructors(class)).then_some(info.name);
        let class = info.ir.private.contains(&field.name).then_some(info.name);
        Variable {
            namesake: mix(name_key(&info.name), name_key(&field.name)),
            class,
            aggregate,
            owner: Some((info.name, self.anchor(info.ir.span))),
            is_open: class.is_none() && !has_methods(info.ir),
            ..self.variable(Sort::Field, field.name, field.variable.span)
        }
    }

    pub(super) fn result(&mut self, callee: &Candidate<'p>) -> Variable {
        Variable { sort: Sort::Result, ..self.parameter(callee, Some(callee.declared.parameters.len())) }
    }

    /// What a call that is not followed has returned.
    pub(crate) fn name_result(&mut self, callee: &Candidate<'p>, answer: &Value) {
        if let Value::Unknown(id) = *answer
            && matches!(callee.declared.result, TypeExpr::Pointer(_))
            && self.context.launch.is_none()
            && !callee.declared.span.is_built_in()
        {
            let (slot, ty) =
                (Slot::of(self.result(callee)), self.resolver().resolve_type(&callee.declared.result, &callee.scope));
            self.names.read_from.insert(RegionId(id), Place::without_object(slot, RegionId::UNSET.start(), ty));
        }
    }

    /// The parameter at this position, or without one, `this`.
    pub(super) fn parameter(&mut self, callee: &Candidate<'p>, position: Option<usize>) -> Variable {
        let (function, name) = (callee.declared, callee.declared.name.last_name());
        let class = callee.scope.class.filter(|class| !self.resolver().has_virtual(*class, name));
        let class = class.map(|class| self.unit.sema.class(class).name);
        let parts = [
            class.map_or(0, |it| name_key(&it)),
            function.parameters.iter().map(|it| depth(&it.ty)).fold(1, mix),
            position.map_or(0, |at| at as u64 + 1),
        ];
        let sort = if position.is_some() { Sort::Parameter } else { Sort::This };
        let key = parts.into_iter().fold(name_key(&name), mix);
        Variable {
            id: VariableId(key),
            namesake: key,
            sort,
            name,
            class,
            is_open: false,
            aggregate: None,
            owner: None,
            anchor: self.anchor(function.span),
        }
    }

    pub(super) fn variable_of(&self, object: &Object) -> Option<Variable> {
        if let Some((variable, _)) = self.names.objects.get(&object.key()) {
            return Some(*variable);
        }
        match self.state.region(object.address.region).filter(|_| object.address.offset.is_zero())?.birth {
            Birth::Local(name, span) => Some(self.variable(Sort::Local, name, span)),
            Birth::Global(name, span) => Some(self.variable(Sort::Global, name, span)),
            _ => None,
        }
    }

    /// The user's name for the place of a pointer: its field's, or else that of the variable which it is in.
    pub(crate) fn name_at(&self, address: &Pointer) -> Option<Name> {
        let field = self.names.pointer_at(address).map(|it| it.slot.variable).filter(|it| !it.anchor.is_built_in());
        let name = field.map(|it| it.name).or_else(|| match self.state.region(address.region)?.birth {
            Birth::Local(name, span) | Birth::Global(name, span) if !span.is_built_in() => Some(name),
            _ => None,
        });
        name.filter(|it| !it.is_empty())
    }

    /// Notes which variable an object is. Its bases go by the same name.
    fn name_object(&mut self, object: Object, variable: Variable, owner: Option<&Object>) {
        if self.names.objects.insert(object.key(), (variable, owner.cloned())).is_none() {
            for (base, offset) in &self.resolver().layout(object.class).bases {
                if let Some(class) = base.class() {
                    self.name_object(Object { address: object.address.at(*offset), class }, variable, owner);
                }
            }
        }
    }

    /// The `this` of the entry point.
    pub(crate) fn name_this(&mut self, entry: &Candidate<'p>, address: Pointer) {
        if let Some(class) = entry.scope.class {
            let variable = self.parameter(entry, None);
            self.name_object(Object { address: address.clone(), class }, variable, None);
            if let Some(instances) = self.instances(class) {
                let place = Place::without_object(Slot::of(instances), RegionId::UNSET.start(), Type::Unknown);
                self.names.read_from.insert(address.region, place);
            }
        }
    }

    /// Stands for the places of all the objects of a class, if none can be had without running a constructor.
    pub(super) fn instances(&mut self, class: ClassId) -> Option<Variable> {
        let is_constructed = self.unit.sema.has_constructors(class) || self.resolver().layout(class).polymorphic;
        let info = self.unit.sema.class(class);
        (is_constructed && !info.ir.span.is_built_in()).then(|| self.variable(Sort::Instances, info.name, info.ir.span))
    }

    /// A parameter of the entry point, which is kept at this address.
    pub(crate) fn name_parameter(&mut self, entry: &Candidate<'p>, position: usize, address: Pointer, ty: &Type) {
        let variable = self.parameter(entry, Some(position));
        match (ty.class(), ty.pointee().unwrap_or(ty.referent()).class()) {
            (Some(class), _) => self.name_object(Object { address: address.clone(), class }, variable, None),
            (_, Some(class)) => {
                let address = self.read(&address, ty).address();
                self.name_object(Object { address, class }, variable, None);
            }
            _ => {}
        }
        if ty.integer().is_some() {
            self.name_number(Slot::of(variable), &address, ty, None, false);
        } else if matches!(ty, Type::Pointer(_)) {
            self.note_unknown(&Place::without_object(Slot::of(variable), address, ty.clone()));
        }
    }

    /// The program names a field of an object of this class. `address` is the field's.
    pub(crate) fn name_field(&mut self, class: ClassId, field: &Field<'p>, address: &Pointer) {
        let is_wanted = field.ty.integer().is_some() || field.ty.pointee().is_some() || field.ty.class().is_some();
        if self.context.launch.is_some() || !is_wanted {
            return;
        }
        let object = Object { address: address.plus(&(-i128::from(field.offset)).into()), class };
        let variable = self.field_variable(class, field);
        if let Some(class) = field.ty.class() {
            return self.name_object(Object { address: address.clone(), class }, variable, Some(&object));
        }
        let is_own = !field.variable.span.is_built_in();
        let slot = Slot { object: self.variable_of(&object), variable };
        if field.ty.integer().is_some() && (is_own || slot.object.is_some()) {
            let is_kept = is_own && has_methods(self.unit.sema.class(class).ir);
            self.name_number(slot, address, &field.ty, Some(&object), is_kept);
        }
        if is_own && field.ty.integer().is_some() {
            self.watch_number(slot, Some(&object), address, &field.ty);
        }
        if let Some(table) = if is_own { Some(variable) } else { slot.object } {
            self.name_table(table, address, &field.ty);
        }
        // The object that it points to goes by its name.
        if let Some(class) = field.ty.pointee().and_then(Type::class).filter(|_| is_own && holds_address(&field.ty))
            && let Value::Unknown(id) = self.held_at(address, 8)
        {
            let pointee = Object { address: RegionId(id).start(), class };
            if !self.names.objects.contains_key(&pointee.key()) {
                self.name_object(pointee, variable, None);
            }
        }
        if matches!(field.ty, Type::Pointer(_)) || is_own && holds_address(&field.ty) {
            self.name_pointer(slot, address, &field.ty, Some(object));
        }
    }

    pub(crate) fn name_global(&mut self, global: &Global<'p>) {
        if self.context.launch.is_some() || !(global.ty.integer().is_some() || global.ty.pointee().is_some()) {
            return;
        }
        let slot = Slot::of(self.variable(Sort::Global, global.variable.name, global.variable.span));
        if global.ty.integer().is_some() {
            self.name_number(slot, &global.id.start(), &global.ty, None, true);
            self.watch_number(slot, None, &global.id.start(), &global.ty);
        }
        self.name_table(slot.variable, &global.id.start(), &global.ty);
        if holds_address(&global.ty) {
            self.name_pointer(slot, &global.id.start(), &global.ty, None);
        }
    }

    fn name_pointer(&mut self, slot: Slot, address: &Pointer, ty: &Type, object: Option<Object>) {
        let rest = self.state.region(address.region).map_or_else(Rest::default, |region| region.rest);
        // A smart pointer holds what it is given, and a container what its model says.
        let is_container = |it: &Object| self.resolver().member(it.class, "__size".into()).is_some();
        let is_watched = !slot.variable.anchor.is_built_in()
            || slot.object.is_some() && !slot.variable.is_open && !object.as_ref().is_some_and(is_container);
        let place = Place { slot, address: address.clone(), ty: ty.clone(), object, rest, is_watched };
        self.note_unknown(&place);
        if is_watched || slot.object.is_some_and(|it| it.sort == Sort::Field) {
            self.names.pointers.insert((address.region, address.offset.id()), place);
        }
    }

    /// A pointer that has been copied here keeps the name that it had first.
    fn note_unknown(&mut self, place: &Place) {
        let value = self.held_at(&place.address, 8);
        // A pointer that is null on one of two joined paths is a choice of numbers.
        if matches!(value, Value::Unknown(_))
            || matches!(place.ty, Type::Pointer(_)) && value.poly().is_some_and(|it| it.sources().has_choice())
        {
            self.names.read_from.entry(value.address().region).or_insert_with(|| place.clone());
        }
    }

    /// A number keeps the name that it had first.
    fn name_number(&mut self, slot: Slot, address: &Pointer, ty: &Type, object: Option<&Object>, is_kept: bool) {
        let size = self.resolver().footprint(ty).size as u32;
        let held = self.held_at(address, size);
        let (is_kept, held) = (is_kept && matches!(held, Value::Unknown(_)), typed(held, ty));
        if let Some(atom) = held.poly().and_then(Poly::as_atom)
            && matches!(atom.kind(), AtomKind::Symbol(_) | AtomKind::Choice(..))
        {
            let name = || NamedNumber::unread(slot, object.cloned());
            let named = self.names.numbers.entry(atom.id()).or_insert_with(name);
            (named.is_read, named.is_kept) = (true, named.is_kept || is_kept);
        }
    }

    pub(super) fn held_at(&self, address: &Pointer, size: u32) -> Value {
        self.state.region(address.region).unwrap_or(&Region::default()).read(address.region, &address.offset, size)
    }
}
