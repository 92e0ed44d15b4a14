//! What an algorithm that runs on the device asks of its operands, and the task that it makes.

use cudalint_cuda::api::{NodeKind, Role};
use cudalint_domain::{Birth, Captures, Site, Value};
use cudalint_events::schedule::{Mode, Task, Touch};
use cudalint_events::{Argument, Event, Use};
use cudalint_sema::{Entity, Type};
use cudalint_symbolic::Poly;

use super::operands::{Operands, Sequence};
use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::track::Call;

/// A task that is being put together.
pub(super) struct Work {
    pub task: Task,
    /// How many pointers it has been given.
    given: usize,
}

impl Work {
    pub fn new(site: &Site) -> Work {
        Work { task: Task::new(site, NodeKind::Kernel), given: 0 }
    }
}

impl<'p> Executor<'_, 'p> {
    /// Tells the rules that the work uses a pointer, and adds that to its task. `size` is the bytes that are sure to be
    /// used. With [`Role::Opaque`], the memory may lie on either side.
    pub(super) fn use_pointer(
        &mut self,
        work: &mut Work,
        (pointer, given): (&Operand, &CallArgument<'p>),
        role: Role,
        size: Option<Poly>,
        writes: bool,
    ) {
        let (address, site, position) = (pointer.value.address(), &work.task.site, work.given);
        let (hops, element) = (given.expr.map_or(0, |expr| self.hops(expr)), self.element_of(&pointer.ty));
        let argument = &Argument {
            hops,
            element,
            is_null_literal: given.is_null_literal(),
            ..Argument::new(pointer.value.clone(), given.operand.span)
        };
        work.given += 1;
        self.apply_invariant(address.region);
        self.emit(&Event::Use(&Use { site, argument, position, role, required: true, side: None }));
        if let Some(size) = &size {
            self.emit(&Event::Range { site, argument, position, size, writes });
        }
        if role == Role::DeviceIn && size.is_some() && !site.name.contains("copy") {
            self.on_call(&Call::Reads { site, argument, size: size.as_ref() });
        }
        if address.region.is_real() {
            self.show_to_cuda(&pointer.value);
            let range = size.map(|size| (address.offset.clone(), &address.offset + &size));
            let mode = if writes { Mode::Write } else { Mode::Read };
            work.task.touches.push(Touch { region: address.region, range, mode });
            work.task.holds.push(address.region);
        }
    }

    /// `is_on_device` says that the device is sure to be the side that uses it.
    pub(super) fn use_range(&mut self, work: &mut Work, all: &Operands, range: &Sequence<'_, 'p>, is_on_device: bool) {
        let Some(pointer) = range.start.pointer().filter(|_| !self.is_empty_range(all)) else { return };
        let role = match is_on_device {
            true if range.is_written() => Role::DeviceOut,
            true => Role::DeviceIn,
            false => Role::Opaque,
        };
        let size = self.sure_size(all, range);
        self.use_pointer(work, (pointer, range.given), role, size, range.is_written());
    }

    /// The pointers in a function are given to the device, as a kernel's arguments are.
    pub(super) fn use_functions(&mut self, work: &mut Work, operands: &Operands<'_, 'p>) {
        let is_run = !self.is_empty_range(operands);
        for (_, given) in operands.others.iter().filter(|(letter, _)| *letter == b'f' && is_run) {
            for value in self.pointers_in(&given.operand) {
                let (site, position) = (&work.task.site, work.given);
                let argument = &Argument::new(value, given.operand.span);
                work.given += 1;
                self.emit(&Event::Use(&Use {
                    site,
                    argument,
                    position,
                    role: Role::Opaque,
                    required: false,
                    side: None,
                }));
            }
        }
    }

    /// The pointers that a lambda has copied, or the pointer fields of an object that its `operator()` names.
    fn pointers_in(&mut self, function: &Operand) -> Vec<Value> {
        let mut values = Vec::new();
        if let Value::Function(id) = self.peek(function) {
            let copies = self.unit.callables.captured_by(id).into_iter().filter_map(|id| self.state.region(id));
            let is_pointer = |extent: &Poly| extent.as_constant() == Some(8);
            let copies = copies.filter(|it| matches!(it.birth, Birth::Local(..)) && it.kind.is_none());
            let copies = copies.filter(|it| it.extent.as_ref().is_some_and(is_pointer));
            values.extend(copies.flat_map(|it| &it.cells).map(|cell| cell.value.clone()));
        } else if let Some(class) = function.ty.class()
            && let Some(Entity::Functions(calls)) = self.resolver().member(class, "operator()".into())
        {
            for field in &self.resolver().layout(class).fields {
                let is_named = calls.iter().all(|it| it.decl.mentions().contains(&field.name));
                if is_named && matches!(field.ty, Type::Pointer(_)) {
                    values.push(self.read(&function.value.address().at(field.offset), &field.ty));
                }
            }
        }
        values.retain(|value| value.region().is_some());
        values
    }
}
