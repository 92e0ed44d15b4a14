//! Names the entries of a table of pointers, such as one buffer for each device. All the entries go by one name.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::{Cell, Pointer, Value};
use cudalint_sema::Type;
use cudalint_symbolic::Poly;

use super::names::{Names, Place};
use super::records::{Slot, Sort, Variable};
use crate::exec::Executor;

/// An array of pointers, or the block of a container of them.
pub(super) struct Table {
    offset: Poly,
    /// In bytes; `None` for a whole block.
    size: Option<u32>,
    slot: Slot,
    entry: Type,
}

impl Names {
    /// Where an address lies in a table.
    pub(super) fn entry_at(&self, address: &Pointer) -> Option<Place> {
        // An index is taken to stay within its array.
        let holds = |table: &&Table| {
            let start = Poly::from((&address.offset - &table.offset).constant_part());
            table
                .size
                .is_none_or(|size| Cell { offset: Poly::ZERO, size, value: Value::Unset }.may_overlap(&start, Some(1)))
        };
        let Table { slot, entry, .. } = self.tables.get(&address.region)?.iter().find(holds)?;
        Some(Place::without_object(*slot, address.clone(), entry.clone()))
    }
}

impl Executor<'_, '_> {
    /// If what lies at this address is an array of pointers or points to some, they are the entries of `variable`.
    pub(super) fn name_table(&mut self, variable: Variable, address: &Pointer, ty: &Type) {
        let Some(entry) = ty.pointee().filter(|it| matches!(it, Type::Pointer(_))).cloned() else { return };
        let (start, size) = match ty {
            Type::Array(..) => (address.clone(), Some(self.resolver().footprint(ty).size as u32)),
            _ => (self.held_at(address, 8).address(), None),
        };
        let entries = Variable { is_open: true, ..self.variable(Sort::Field, Name::default(), Span::BUILT_IN) };
        let (slot, tables) =
            (Slot { object: Some(variable), variable: entries }, self.names.tables.entry(start.region).or_default());
        if start.region.is_real() && tables.iter().all(|it| it.offset != start.offset) {
            tables.push(Table { offset: start.offset, size, slot, entry });
        }
    }

    /// After a pointer has been read.
    pub(crate) fn name_entry(&mut self, address: &Pointer, value: &Value) {
        if let Value::Unknown(_) = value
            && let Some(place) = self.names.entry_at(address).filter(|_| self.context.launch.is_none())
        {
            self.names.read_from.entry(value.address().region).or_insert(place);
        }
    }
}
