//! Loads, stores and copies, and invalidating what code out of sight may have changed.

use std::rc::Rc;

use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{
    Allocation, Allocator, Assumption, Birth, Cause, Cell, Claim, Ending, Life, Pointer, Region, RegionId, Rest, Value,
    typed,
};
use cudalint_events::{Access, Event};
use cudalint_sema::{Category, Type};
use cudalint_symbolic::{Poly, Range, Source};

use super::Executor;
use super::conversion::reinterpreted;
use super::operand::Operand;
use super::paths::Run;
use crate::track::{Flow, MemoryAccess};

impl Executor<'_, '_> {
    /// A region for a variable or a temporary, on the side where the code runs.
    pub(crate) fn make_storage(&mut self, id: RegionId, ty: &Type, birth: Birth) {
        let kind = self.context.kind_of_locals();
        let extent = if ty.is_reference() {
            Some(8.into())
        } else {
            self.resolver().size_of(ty).filter(|_| ty.innermost().is_complete() || ty.pointee().is_some())
        };
        // How much of an object of unknown type its initializer sets is unknown too.
        let rest = if ty.innermost().is_unknown() { Rest::default() } else { Rest::Unset };
        self.state.regions.insert(id.0, Region::new(kind, extent, birth, rest));
    }

    pub(crate) fn unknown(&mut self, ty: Type, span: Span) -> Operand {
        let (id, ty) = (self.fresh(), ty.split_const().0);
        match ty {
            Type::Reference(_) | Type::RvalueReference(_) | Type::Array(..) => {
                Operand::place(RegionId(id).start(), ty.target().clone(), span)
            }
            Type::Class(..) => {
                Operand { category: Category::Expiring, ..Operand::place(RegionId(id).start(), ty, span) }
            }
            _ => Operand::value(typed(Value::Unknown(id), &ty), ty, span),
        }
    }

    pub(crate) fn opaque(&mut self, range: Range) -> Poly {
        Poly::symbol(self.fresh(), Source::Opaque, range)
    }

    /// The value in a place. An array gives its address, and an object stays where it is.
    pub(crate) fn load(&mut self, operand: Operand) -> Run<Operand> {
        let Operand { ty, span, .. } = &operand;
        match ty {
            _ if !operand.is_place() => Ok(operand),
            Type::Class(..) => Ok(operand),
            Type::Array(..) => Ok(Operand::value(operand.value.clone(), operand.qualified_type().decayed(), *span)),
            _ => {
                if let Some(value) = self.plain_variable(&operand) {
                    self.on_escape(&value);
                    return Ok(Operand::value(value, operand.ty, operand.span));
                }
                let address = operand.value.address();
                self.touch_as(&address, ty, false, *span);
                let value = match self.read(&address, ty) {
                    Value::Unset if self.context.launch.is_some() && ty.is_arithmetic() => {
                        let value = typed(Value::Unknown(self.fresh()), ty);
                        self.on_flow(&Flow::LoadedUnset { region: address.region, value: &value, span: *span });
                        value
                    }
                    // A copy of a number that was never set is itself set. An address stays unset wherever it goes.
                    Value::Unset if ty.integer().is_some_and(|int| int.bits < 64) => {
                        typed(Value::Unknown(self.fresh()), ty)
                    }
                    value => value,
                };
                self.on_escape(&value);
                self.on_flow(&Flow::Loaded { address: &address, value: &value });
                self.rely_on(address.region, &value);
                if matches!(ty, Type::Pointer(_)) {
                    self.name_entry(&address, &value);
                }
                Ok(Operand::value(value, operand.ty, operand.span))
            }
        }
    }

    /// The number or address in a variable that only the running code has. Most loads are of these.
    fn plain_variable(&self, place: &Operand) -> Option<Value> {
        let Value::Pointer(address) = &place.value else { return None };
        let region = self.state.region(address.region).filter(|region| self.is_private_variable(region))?;
        let ([cell], None) = (&region.cells[..], &region.contents_assumed) else { return None };
        let size = match (&place.ty, &cell.value) {
            (Type::Int(int), Value::Int(_)) => int.bits / 8,
            (Type::Float(bits), Value::Float(_) | Value::Unknown(_)) => bits / 8,
            (Type::Pointer(_), Value::Pointer(_)) => 8,
            _ => return None,
        };
        (address.offset.is_zero() && cell.offset.is_zero() && cell.size == u32::from(size)).then(|| cell.value.clone())
    }

    fn is_private_variable(&self, region: &Region) -> bool {
        let own = self.context.kind_of_locals();
        matches!(region.birth, Birth::Local(..) | Birth::Unnamed | Birth::Global(..))
            && region.kind == Some(own)
            && !region.seen_by_cuda
    }

    /// An operand's value with no event; for an object or an array, its address.
    pub(crate) fn peek(&mut self, operand: &Operand) -> Value {
        match operand.is_place() && !matches!(operand.ty, Type::Class(..) | Type::Array(..)) {
            true => self.read(&operand.value.address(), &operand.ty),
            false => operand.value.clone(),
        }
    }

    /// Reads a scalar, with no event.
    pub(crate) fn read(&mut self, address: &Pointer, ty: &Type) -> Value {
        let size = self.resolver().footprint(ty).size as u32;
        let Some(region) = self.state.region(address.region) else {
            let value = match self.context.launch {
                Some(_) => Value::Unknown(self.fresh()),
                None => Region::default().read(address.region, &address.offset, size),
            };
            return typed(value, ty);
        };
        let is_shared = self.is_shared_by_threads(region);
        let is_address = |value: &Value| value.region().is_some() || matches!(value, Value::Function(_));
        if is_shared && !region.cells.iter().any(|cell| is_address(&cell.value)) {
            return typed(Value::Unknown(self.fresh()), ty);
        }
        let mut value = reinterpreted(region.read(address.region, &address.offset, size), ty);
        let is_own_store = || address.offset.as_constant().is_none() && region.cell(&address.offset).is_some();
        if self.context.loops.open_rounds > 0 && !matches!(value, Value::Unknown(_)) && !is_own_store() {
            self.context.loops.known_reads.insert(address.region);
        }
        if is_shared && !is_address(&value) {
            value = Value::Unknown(self.fresh());
        } else if let Value::Unknown(id) = value
            && !ty.is_arithmetic()
            && region.pointees().next().is_some()
        {
            self.read_from_table(address, RegionId(id));
        } else if matches!(value, Value::Unknown(_)) && address.offset.sources().has(Source::Counter) {
            let is_size = |cell: &Cell| cell.value.poly().is_some_and(|it| it.sources().is_free());
            self.context.loops.has_read_table |=
                region.cells.iter().any(|it| is_size(it) && it.may_overlap(&address.offset, Some(size.into())));
        }
        typed(value, ty)
    }

    pub(crate) fn is_shared_address(&self, value: &Value) -> bool {
        value.region().and_then(|id| self.state.region(id)).is_some_and(|it| it.kind == Some(MemoryKind::Shared))
    }

    /// Whether other threads of the running kernel may write the region, so that the numbers in it are never known.
    fn is_shared_by_threads(&self, region: &Region) -> bool {
        // A variable that lies on neither side is a constant, or a closure's own copy.
        let is_variable = matches!(region.birth, Birth::Global(..) | Birth::Local(..));
        self.context.launch.is_some() && region.kind.map_or(!is_variable, |kind| kind != MemoryKind::Local)
    }

    /// A pointer read at an index that matches no cell is like the table's entries, if those are all that it can hold.
    fn read_from_table(&mut self, address: &Pointer, read: RegionId) {
        let Some(table) = self.state.region(address.region) else { return };
        let cells = table.cells.iter().filter(|cell| cell.may_overlap(&address.offset, Some(8)));
        let is_filled_by_loop = cells
            .clone()
            .any(|cell| [Source::Counter, Source::Widened].into_iter().any(|it| cell.offset.sources().has(it)));
        let (is_whole, entries) =
            (!matches!(table.rest, Rest::Unknown(_)), cells.map(|cell| cell.value.clone()).collect::<Vec<_>>());
        let regions: Option<Vec<_>> = entries
            .iter()
            .map(|entry| self.state.region(entry.region().filter(|_| entry.address().offset.is_zero())?))
            .collect();
        if let Some([first, others @ ..]) = regions.as_deref()
            && let Some(made) = first.allocation()
            && (is_whole || is_filled_by_loop)
            && others.iter().all(|other| other.kind == first.kind && other.allocator() == first.allocator())
            && self.state.region(read).is_none()
        {
            let is_common = |extent: &Poly| {
                !extent.sources().has_index() && others.iter().all(|other| other.extent.as_ref() == Some(extent))
            };
            let birth = Birth::Allocated(Rc::new(Allocation { size: None, shape: None, flags: None, ..made.clone() }));
            let assumed = [first].into_iter().chain(others).find_map(|entry| entry.assumed.clone()).or_else(|| {
                (!is_whole).then(|| Rc::new(Assumption { claim: Claim::LikeOtherEntries, span: made.site.span }))
            });
            // A table filled by a loop may hold other sizes than the ones seen.
            let extent = first.extent.clone().filter(|extent| {
                is_common(extent)
                    && (extent.sources().is_free() || self.is_made_twice(made, extent))
                    && first.allocator() != Some(Allocator::Container)
            });
            let region = Region { kind: first.kind, extent, birth, assumed, escaped: true, ..Region::default() };
            self.state.regions.insert(read.0, region);
        }
        for entry in entries.iter().filter_map(Value::region) {
            self.invalidate(entry);
            let region = self.state.region_mut(entry);
            // A container may be resized through the pointer that was read.
            region.extent = region.extent.take().filter(|_| region.allocator() != Some(Allocator::Container));
        }
    }

    /// Two passes of a loop have allocated this much at one place, so the size does not depend on the pass.
    fn is_made_twice(&self, made: &Allocation, extent: &Poly) -> bool {
        let is_alike = |it: &Allocation| {
            it.site.id() == made.site.id()
                && it.site.stack.id == made.site.stack.id
                && it.size.as_ref().is_some_and(|size| size.poly == *extent)
        };
        let regions = self.state.regions.entries();
        !extent.sources().has(Source::Widened)
            && regions.iter().filter(|(_, it)| it.allocation().is_some_and(is_alike)).count() > 1
    }

    pub(crate) fn store(&mut self, address: &Pointer, ty: &Type, value: Value, span: Span) {
        self.touch_as(address, ty, true, span);
        self.take_as_constant(&value);
        self.on_flow(&Flow::Stored { address, value: &value, span });
        self.write(address, ty, value);
        // How much a value of unknown type fills is unknown too.
        if ty.is_unknown() {
            self.state.take_as_written(address.region);
        }
        if ty.is_unknown() && self.state.region(address.region).is_some_and(|it| it.rest == Rest::Unset) {
            self.state.region_mut(address.region).rest = Rest::Unknown(self.fresh());
        }
    }

    /// Writes a scalar, with no event.
    pub(crate) fn write(&mut self, address: &Pointer, ty: &Type, value: Value) {
        let size = self.resolver().footprint(ty).size as u32;
        self.write_cell(address, size, value);
    }

    fn write_cell(&mut self, address: &Pointer, size: u32, value: Value) {
        if !address.region.is_real() {
            return;
        }
        self.watch_store(address, Some(&value));
        self.note_member_store(address, &value);
        // A kernel's store stands for those of all its threads, which only its whole run shows.
        if self.context.launch.is_none() {
            self.state.note_write(address, Some(&i128::from(size).into()));
        }
        if self.is_never_read_back(address.region, &value) {
            return self.on_escape(&value);
        }
        if !self.state.store(address, size, &value, &mut self.ids) {
            self.on_escape(&value);
        }
    }

    /// Whether a store need not be kept: a kernel stores a number where all threads can, and overwrites no pointer
    /// there.
    fn is_never_read_back(&self, id: RegionId, value: &Value) -> bool {
        let holds_numbers = |region: &Region| {
            self.is_shared_by_threads(region)
                && !matches!(region.kind, None | Some(MemoryKind::Symbol))
                && matches!(region.rest, Rest::Unknown(_))
                && region.cells.is_empty()
        };
        self.context.launch.is_some() && !value.is_identity() && self.state.region(id).is_some_and(holds_numbers)
    }

    /// Tells the rules of a load or a store of this type, unless it lies safely within one of the running code's own
    /// variables.
    pub(crate) fn touch_as(&mut self, address: &Pointer, ty: &Type, writes: bool, span: Span) {
        let room = self.own_room(address);
        if room.is_none() && ty.is_arithmetic() {
            self.apply_before_access(address.region);
            self.note_dereference(address.region, None, span);
        }
        if room.is_none() && self.context.launch.is_some() && address.region.is_real() && !self.is_muted() {
            let is_bounded = |it: &Region| it.extent.is_some() || matches!(it.birth, Birth::Local(..) | Birth::Unnamed);
            self.kernels.lacks_extent |= !self.state.region(address.region).is_some_and(is_bounded);
        }
        if room.is_some() && address.offset.is_zero() {
            return;
        }
        // An object of a class out of sight may be empty, as functors are. To call or copy that reads nothing.
        let is_object = |it: &Region| {
            matches!(it.birth, Birth::Local(..) | Birth::Unnamed)
                && it.extent.as_ref().and_then(Poly::as_constant).is_none()
        };
        if !writes
            && ty.is_unknown()
            && self.context.launch.is_some()
            && address.offset.is_zero()
            && self.state.region(address.region).is_some_and(is_object)
        {
            return;
        }
        let size = match ty {
            _ if ty.is_reference() => 8.into(),
            _ => {
                self.resolver().size_of(ty).filter(|_| ty.is_complete() || ty.pointee().is_some()).unwrap_or(Poly::ONE)
            }
        };
        // An access that is in order speaks against the same one on a rival path.
        let is_in_order = room.zip(size.as_constant()).is_some_and(|(room, size)| size <= room);
        if (self.state.region(address.region).is_some() || !address.region.is_real())
            && (!is_in_order || self.state.assumptions.has_rival())
        {
            let alignment = self.alignment_in_kernel(ty);
            self.touch(address, size, alignment, writes, span);
        }
    }

    /// The bytes that are sure to follow an address in a variable which only the running code has.
    fn own_room(&self, address: &Pointer) -> Option<i128> {
        let region = self.state.region(address.region).filter(|region| self.is_private_variable(region))?;
        let offset = address.offset.as_constant().filter(|offset| *offset >= 0)?;
        Some(match &region.extent {
            Some(extent) => extent.as_constant().map_or(0, |extent| extent - offset),
            // Nothing can be said against an access to an object whose layout is not known.
            None => i128::MAX,
        })
    }

    /// The alignment that an access to this type needs. It is 1 on the host, which reads at any address.
    pub(super) fn alignment_in_kernel(&mut self, ty: &Type) -> u64 {
        let footprint = self.context.launch.is_some().then(|| self.resolver().footprint(ty));
        footprint.filter(|it| it.exact).map_or(1, |it| it.align.min(16))
    }

    /// Tells the rules of a load or a store.
    pub(crate) fn touch(&mut self, address: &Pointer, size: Poly, alignment: u64, writes: bool, span: Span) {
        self.on_access(&MemoryAccess { address, size: &size, writes, span });
        if !self.is_muted() {
            let site = self.context.site_at(span);
            let access =
                Access { site, pointer: address.clone(), size, alignment, writes, launch: self.context.launch.clone() };
            self.emit(&Event::Access(&access));
        }
    }

    /// Makes a range's contents unknown; `None` is the rest of the region.
    pub(crate) fn invalidate_range(&mut self, address: &Pointer, size: Option<&Poly>) {
        self.watch_store(address, None);
        self.widen_range(address, size);
    }

    /// Makes a range's contents unknown without telling a survey, since the path has seen all that is stored there.
    pub(super) fn widen_range(&mut self, address: &Pointer, size: Option<&Poly>) {
        let invalidated = self.state.invalidate_range(address, size, &mut self.ids);
        invalidated.iter().for_each(|value| self.on_escape(value));
    }

    /// Something out of sight may have changed the region, and all that it points to.
    pub(crate) fn invalidate(&mut self, region: RegionId) {
        let invalidated = self.state.invalidate(region, &self.unit.callables, &mut self.ids);
        invalidated.iter().for_each(|value| self.on_escape(value));
    }

    pub(crate) fn zero(&mut self, address: &Pointer, size: &Poly) {
        self.state.zero(address, size, &mut self.ids);
    }

    /// Moves what is known of a range to another.
    pub(crate) fn copy_contents(&mut self, to: &Pointer, from: &Pointer, size: &Poly) {
        if to.region.is_real() {
            let (cells, invalidated) = self.state.begin_copy(to, from, size, &mut self.ids);
            invalidated.iter().for_each(|value| self.on_escape(value));
            for cell in cells {
                let value = self.as_copied(cell.value, from.region);
                self.write_cell(&to.plus(&(&cell.offset - &from.offset)), cell.size, value);
            }
        }
    }

    /// Something out of sight may keep a pointer to the region, and so to all that it points to.
    pub(crate) fn escape(&mut self, region: RegionId) {
        // A path that does not change stays shared with its copies.
        if self.state.region(region).is_some_and(|it| !it.escaped) {
            self.state.escape(region);
        }
    }

    /// The regions and all that they point to, directly or not.
    pub(crate) fn reachable(&self, roots: impl IntoIterator<Item = RegionId>) -> Vec<RegionId> {
        self.state.reachable(roots, &self.unit.callables)
    }

    /// Ends a variable's life. It is remembered only if CUDA may still point to it.
    pub(super) fn end_variable(&mut self, id: RegionId, span: Span) {
        match self.state.region(id) {
            Some(region) if region.seen_by_cuda && self.context.launch.is_none() => {
                let ending = Ending { site: self.context.site_at(span), cause: Cause::OutOfScope };
                let region = self.state.region_mut(id);
                (region.life, region.cells) = (Life::Ended(Rc::new(ending)), Default::default());
            }
            Some(_) => self.state.regions.remove(id.0),
            None => {}
        }
    }
}
