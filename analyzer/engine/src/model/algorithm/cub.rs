//! CUB's device algorithms. With a null workspace, one only tells how large a workspace it needs.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::api::Role;
use cudalint_domain::Value;
use cudalint_sema::{SIZE, Type};

use super::device::Work;
use super::table::Algorithm;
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
}
