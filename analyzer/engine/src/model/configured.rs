//! The allocators and releasers that the user has declared.

use cudalint_base::source::Span;
use cudalint_cuda::api::Releaser;
use cudalint_domain::{Allocation, Allocator, Rest, Site};
use cudalint_project::settings;
use cudalint_sema::Type;

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;

impl<'p> Executor<'_, 'p> {
    pub(super) fn call_releaser(&mut self, site: &Site, pointer: &CallArgument<'p>, span: Span) -> Run<Operand> {
        let target = self.argument(pointer.clone())?;
        self.release(site, Releaser::Other, &target);
        Ok(self.unknown(Type::Unknown, span))
    }

    pub(super) fn call_allocator(
        &mut self,
        site: Site,
        allocator: &settings::Allocator,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Run<Operand> {
        let mut argument =
            |at: Option<usize>| at.and_then(|at| given.get(at)).map(|it| self.argument(it.clone())).transpose();
        let (size, out) = (argument(allocator.size)?, argument(allocator.out)?);
        let size = size.map(|size| self.int(&size.value));
        let allocation = Allocation { size, ..Allocation::new(site, Allocator::Other) };
        let made = self.allocate(allocator.kind, allocation, Rest::default());
        Ok(match out {
            Some(out) => {
                self.store(&out.pointer(), &Type::Void.pointer(), made.into(), out.span);
                self.unknown(Type::Unknown, span)
            }
            None => Operand::value(made, Type::Void.pointer(), span),
        })
    }
}
