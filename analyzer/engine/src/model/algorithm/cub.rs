//! CUB's device algorithms. With a null workspace, one only tells how large a workspace it needs.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::api::Role;
use cudalint_domain::{Site, Value};
use cudalint_events::library::{Demand, LibraryEvent, Stretch};
use cudalint_events::{Argument, Event};
use cudalint_sema::{SIZE, Type};
use cudalint_symbolic::Poly;

use super::device::Work;
use super::operands::Operands;
use super::table::{Algorithm, Overlap};
use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;

impl<'p> Executor<'_, 'p> {
    pub(super) fn call_cub(
        &mut self,
        name: Name,
        algorithm: Algorithm,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Run<Option<Operand>> {
        let [workspace, bytes, rest @ ..] = given else { return Ok(None) };
        let is_size = bytes.operand.is_place() && bytes.operand.ty.integer().is_some();
        let Some(form) = self.form_for(algorithm.forms, rest).filter(|_| is_size) else { return Ok(None) };
        let storage = self.scalar(workspace.operand.clone())?;
        let is_null = self.truth(&storage.value).negated();
        let (asks, works) = (self.is_certain(&is_null), self.is_certain(&is_null.negated()));
        if !works {
            let size = self.unknown(Type::Int(SIZE), span);
            self.store(&bytes.operand.value.address(), &size.ty, size.value, bytes.operand.span);
        }
        if asks {
            return Ok(Some(self.unknown(Type::Unknown, span)));
        }
        let operands = self.operands(&form, rest)?;
        let stream = operands.stream.map(|it| self.scalar(it.operand.clone())).transpose()?;
        let mut work = Work::new(&self.context.site(name, span));
        if algorithm.overlap != Overlap::Unstated && !self.is_empty_range(&operands) {
            self.demand_apart(&work.task.site, &operands, algorithm.overlap == Overlap::InPlace);
        }
        if works && !self.is_empty_range(&operands) {
            self.use_pointer(&mut work, (&storage, workspace), Role::DeviceOut, None, true);
            // A small problem may leave the workspace alone.
            work.task.touches.clear();
            operands.sequences.iter().for_each(|sequence| self.use_range(&mut work, &operands, sequence, true));
            self.use_functions(&mut work, &operands);
        }
        self.invalidate_range(&storage.value.address(), None);
        self.change_operands(&operands, span);
        if works && !self.is_empty_range(&operands) {
            self.submit_library_work(&stream.map_or(Value::ZERO, |it| it.value), work.task, false);
        } else {
            self.unseen_work_ran(&[]);
        }
        Ok(Some(self.unknown(Type::Unknown, span)))
    }

    /// Each output must be apart from every other range.
    fn demand_apart(&mut self, site: &Site, operands: &Operands, may_coincide: bool) {
        let mut ranges = Vec::new();
        for sequence in &operands.sequences {
            let Some(pointer) = sequence.start.pointer() else { continue };
            let start = Argument::new(pointer.value.clone(), sequence.given.operand.span);
            // A range of unknown length is taken to have its first byte.
            let bytes = self.sure_size(operands, sequence).unwrap_or(Poly::ONE);
            let stretch = Stretch { start, bytes, dimensions: Vec::from_iter(operands.count.clone()) };
            ranges.push((stretch, sequence.is_written() && sequence.letter != b'm'));
        }
        let mut demands = Vec::new();
        for (at, (output, _)) in ranges.iter().enumerate().filter(|(_, (_, is_output))| *is_output) {
            let others = ranges.iter().enumerate().filter(|(other, _)| *other != at);
            demands.extend(
                others
                    .map(|(_, (other, _))| Demand::Apart { stretches: [output.clone(), other.clone()], may_coincide }),
            );
        }
        self.emit(&Event::Library(site, LibraryEvent::Demands { demands: &demands, refusal: None }));
    }
}
