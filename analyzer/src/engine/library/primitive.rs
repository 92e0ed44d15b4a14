//! The `__cudalint_*` functions that the prelude's C++ models are built on.

use crate::Name;
use crate::cuda::MemoryKind;
use crate::cuda::api::Releaser;
use crate::engine::Engine;
use crate::engine::call::Given;
use crate::engine::paths::{Run, Stop};
use crate::engine::region::{Allocation, Allocator, Rest};
use crate::engine::value::{Operand, Value};
use crate::ir::Call;
use crate::program::{LONG, Type};
use crate::source::Span;
use crate::symbolic::Source;

impl<'p> Engine<'p> {
    /// Calls whose arguments are not simply evaluated.
    pub(in crate::engine) fn call_special_form(
        &mut self,
        name: Name,
        call: &'p Call,
        span: Span,
    ) -> Run<Option<Operand>> {
        let Some(claim) = call.args.first().filter(|_| name == "__cudalint_assert") else { return Ok(None) };
        let site = self.site("assert".into(), span);
        let outer = self.assertion.replace(site);
        let condition = self.condition(claim);
        self.assertion = outer;
        let condition = condition?;
        if condition.poly().sources().has(Source::Status) {
            self.assume_success(&condition);
        }
        self.record_claim(&condition);
        if self.blind || self.state.facts.assume(&condition) { Ok(Some(Operand::void(span))) } else { Err(Stop) }
    }

    /// The prelude's `__cudalint_*` functions, which `prelude/std/types.h` describes.
    pub(super) fn call_primitive(
        &mut self,
        name: Name,
        given: &[Given<'p>],
        values: &[Operand],
        span: Span,
    ) -> Run<Operand> {
        let site = self.site(self.library_function(), span);
        let region = values.first().map(|first| first.value.address().region);
        match (name.trim_start_matches("__cudalint_"), values, region) {
            (verb @ ("allocate" | "allocate_device"), [size, like], _) => {
                let kind = if verb == "allocate" { MemoryKind::Pageable } else { MemoryKind::Device };
                let (size, element) = (Some(self.int(&size.value)), self.element_of(&like.ty));
                let made = self.allocate(
                    kind,
                    Allocation { size, element, ..Allocation::new(site, Allocator::Container) },
                    Rest::default(),
                );
                return Ok(Operand::value(made, like.ty.clone(), span));
            }
            ("resize", [_, size], Some(region)) if self.state.region(region).is_some() => {
                let extent = size.value.poly().cloned().filter(|size| size.as_constant() != Some(-1));
                let region = self.state.region_mut(region);
                region.extent = region.extent.take().and(extent);
            }
            ("release", [_], _) => {
                let target = self.argument(given[0].clone())?;
                self.release(&site, Releaser::Other, &target);
            }
            (verb @ ("read" | "write"), [pointer, size], _) => {
                let size = self.int(&size.value).poly;
                self.touch_by(site.name, &pointer.value, &size, verb == "write", span);
                if verb == "write" {
                    self.scramble(&pointer.value.address(), Some(&size));
                }
            }
            ("copy", [to, from, size], _) => {
                let size = self.int(&size.value).poly;
                self.copy_contents(&to.value.address(), &from.value.address(), &size);
            }
            (verb @ ("share" | "is_last"), [count], Some(region)) => {
                let (owners, ty) = (count.value.address().at(8), Type::Int(LONG));
                let before = self
                    .read(&owners, &ty)
                    .constant()
                    .filter(|_| self.state.region(region).is_some_and(|it| !it.escaped));
                let after = before.map(|before| before + if verb == "share" { 1 } else { -1 });
                match after {
                    Some(after) => self.write(&owners, &ty, Value::number(after)),
                    None => self.escape(region),
                }
                return Ok(Operand::value(Value::number((after == Some(0)).into()), Type::Bool, span));
            }
            ("escape", [_], Some(region)) => self.escape(region),
            ("forget", [_], Some(region)) => self.forget(region),
            ("is_object", [pointer], _) => {
                let owns = pointer.ty.pointee().is_some_and(|ty| ty.is_unknown() || self.needs_destruction(ty));
                return Ok(Operand::value(Value::number(owns.into()), Type::Bool, span));
            }
            ("device_work", ..) => self.unseen_work_ran(given),
            _ => return Ok(self.unknown(Type::Unknown, span)),
        }
        Ok(Operand::void(span))
    }
}
