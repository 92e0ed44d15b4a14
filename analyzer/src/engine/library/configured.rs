//! The allocators, releasers and checkers that the user has declared.

use crate::Name;
use crate::cuda::api::Releaser;
use crate::engine::Engine;
use crate::engine::call::Given;
use crate::engine::paths::Run;
use crate::engine::region::{Allocation, Allocator, Rest};
use crate::engine::value::Operand;
use crate::ir::Call;
use crate::program::Type;
use crate::source::Span;

impl<'p> Engine<'p> {
    /// `None` where the name is none of them.
    pub(in crate::engine) fn call_configured(
        &mut self,
        name: Name,
        given: &[Given<'p>],
        call: &'p Call,
        span: Span,
    ) -> Run<Option<Operand>> {
        let settings = &self.program.project.settings;
        let is_it = |declared: &str| declared.rsplit("::").next() == Some(&name);
        if settings.status_checkers.iter().any(|checker| is_it(checker)) {
            return Ok(Some(self.call_unseen(None, given, true, span)));
        }
        if let Some(releaser) = settings.releasers.iter().find(|it| is_it(&it.name) && it.pointer < given.len()) {
            let target = self.argument(given[releaser.pointer].clone())?;
            self.release(&self.call_site(name, Some(call), span), Releaser::Other, &target);
            return Ok(Some(self.unknown(Type::Unknown, span)));
        }
        let Some(allocator) = settings.allocators.iter().find(|it| is_it(&it.name)) else { return Ok(None) };
        let mut argument =
            |at: Option<usize>| at.and_then(|at| given.get(at)).map(|it| self.argument(it.clone())).transpose();
        let (size, out) = (argument(allocator.size)?, argument(allocator.out)?);
        let size = size.map(|size| self.int(&size.value));
        let allocation =
            Allocation { size, ..Allocation::new(self.call_site(name, Some(call), span), Allocator::Other) };
        let made = self.allocate(allocator.kind, allocation, Rest::default());
        Ok(Some(match out {
            Some(out) => {
                self.store(&out.pointer(), &Type::Void.pointer(), made.into(), out.span);
                self.unknown(Type::Unknown, span)
            }
            None => Operand::value(made, Type::Void.pointer(), span),
        }))
    }
}
