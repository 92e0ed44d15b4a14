//! Text and numbers from outside the program. Only such a number is an input, which may be any number at all.

use cudalint_base::hash::{Derived, name_key};
use cudalint_base::integer::IntType;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{Birth, RegionId, Value};
use cudalint_sema::{Entity, INT, NamespaceId, Type, UnitId};
use cudalint_symbolic::{Poly, Range, Source};

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;

impl<'p> Executor<'_, 'p> {
    /// What a pointer points to is read from outside. `None` is one object, or text of any length.
    pub(super) fn take_input(&mut self, pointer: &Operand, size: Option<&Poly>) {
        let (address, ty) = (pointer.value.address(), pointer.ty.pointee().cloned().unwrap_or_default());
        let is_one = |int: &IntType| size.is_none_or(|size| size.as_constant() == Some((int.bits / 8).into()));
        if let Some(int) = ty.integer().filter(|int| int.bits > 8 && is_one(int)) {
            let id = self.fresh();
            self.entry.inputs.insert(id, pointer.span);
            return self.write(&address, &ty, Poly::symbol(id, Source::Input, Range::of(int)).into());
        }
        if let Some(field) = self.built_in_field(&Operand::place(address.clone(), ty.clone(), pointer.span), "__text") {
            self.invalidate(address.region);
            let text = self.read(&field.value.address(), &field.ty).address().region;
            self.entry.inputs.insert(self.text_in(text), pointer.span);
            return;
        }
        match size {
            Some(size) => self.invalidate_range(&address, Some(size)),
            None => self.overwrite(pointer),
        }
        if ty.innermost().integer().is_some_and(|int| int.bits == 8) {
            self.entry.inputs.insert(self.text_in(address.region), pointer.span);
        } else if ty.is_unknown() && size.is_none() {
            // It may be some library's string.
            let text = self.read(&address, &ty).address().region;
            self.entry.inputs.insert(self.text_in(text), pointer.span);
        }
    }

    /// One object, or text of any length, is stored through a pointer.
    pub(super) fn overwrite(&mut self, pointer: &Operand) {
        let address = pointer.value.address();
        match pointer.ty.pointee() {
            Some(Type::Class(..)) => self.invalidate(address.region),
            Some(ty) if *ty != Type::Void && ty.integer().is_none_or(|int| int.bits > 8) => {
                self.invalidate_object(&address, ty)
            }
            _ => self.invalidate_range(&address, None),
        }
    }

    /// An id for what a region holds, which changes when the region is written again.
    fn text_in(&self, region: RegionId) -> u64 {
        self.state.unknown_member(&region.start(), "").region.0
    }

    /// A pointer to new text from outside.
    pub(super) fn outside_text(&mut self, span: Span) -> Value {
        let id = self.fresh();
        self.entry.inputs.insert(self.text_in(RegionId(id)), span);
        Value::Unknown(id)
    }

    /// A block gets a copy of some text, and so is from outside if that is. `from` is the value of `argument`.
    pub(super) fn copy_text(&mut self, to: RegionId, argument: &Operand, from: &Value, span: Span) {
        if self.is_outside_text(argument, from) {
            self.entry.inputs.insert(self.text_in(to), span);
        }
    }

    pub(super) fn next_option(&mut self, given: &[CallArgument<'p>], span: Span) -> Operand {
        self.call_unseen(None, given, false, span);
        let variable = |name: &str| RegionId(name_key(name)).start();
        let text = self.outside_text(span);
        self.write(&variable("optarg"), &Type::Unknown, text);
        ["optind", "optopt"].iter().for_each(|name| self.invalidate_range(&variable(name), None));
        self.unknown(Type::Int(INT), span)
    }

    /// Whether text comes from outside the program, as `argv[1]` does. `text` is the value of `argument`.
    pub(super) fn is_outside_text(&mut self, argument: &Operand, text: &Value) -> bool {
        let region = text.address().region;
        if self.entry.inputs.contains_key(&self.text_in(region)) {
            return true;
        }
        let Some(table) = self.arguments_of_main() else { return false };
        let is_in_table = argument.is_place() && argument.value.address().region == table;
        let pointer = Type::Void.pointer();
        is_in_table
            || (0..Limit::Arguments.value() as u64)
                .any(|at| self.read(&table.start().at(8 * at), &pointer).address().region == region)
    }

    /// What `argv` points to, while `main` is the entry point.
    fn arguments_of_main(&mut self) -> Option<RegionId> {
        self.context.in_main.then_some(())?;
        let Entity::Functions(found) = self.resolver().in_namespace(UnitId::OWN, NamespaceId::GLOBAL, "main".into())?
        else {
            return None;
        };
        let parameters = found.iter().filter_map(|main| self.resolver().function_in(main)?.parameters.get(1));
        let spans: Vec<_> = parameters.map(|parameter| parameter.span).collect();
        let regions = self.state.regions.entries();
        let (id, _) =
            regions.iter().find(|(_, it)| matches!(it.birth, Birth::Local(_, span) if spans.contains(&span)))?;
        Some(self.read(&RegionId(*id).start(), &Type::Void.pointer()).address().region)
    }

    pub(super) fn parse_number(&mut self, argument: &Operand, text: &Value, ty: IntType, span: Span) -> Operand {
        // One text gives one number.
        let id = Derived::ParsedNumber.of(self.state.unknown_member(&text.address(), "").region.0);
        let source = if self.is_outside_text(argument, text) {
            self.entry.inputs.insert(id, span);
            Source::Input
        } else {
            Source::Opaque
        };
        Operand::value(Poly::symbol(id, source, Range::of(ty)), Type::Int(ty), span)
    }

    /// `<<` or `>>` on something that is no number, and so may be a stream. The prelude has those that give input.
    pub(crate) fn stream_operator(&mut self, reads: bool, stream: Operand, item: Operand, span: Span) -> Run<Operand> {
        let is_manipulator = item.ty.is_unknown();
        match item.ty {
            Type::Class(..) if reads => self.invalidate(item.value.address().region),
            _ if reads && item.is_place() => self.invalidate_object(&item.value.address(), &item.ty),
            _ => drop(self.load(item)?),
        }
        if matches!(stream.ty, Type::Named(_)) && is_manipulator {
            self.foreign_code_ran();
        }
        Ok(self.unknown(if stream.ty.is_unknown() { stream.ty } else { Type::Unknown }, span))
    }
}
