//! The allocators, releasers and checkers that the user has declared.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::api::Releaser;
use cudalint_domain::{Allocation, Allocator, Rest};
use cudalint_sema::{Entity, Type};
use cudalint_syntax::ir::{Call, Path};

use crate::exec::Executor;
use crate::exec::call::Given;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;

impl<'p> Executor<'_, 'p> {
    /// Whether a name in the settings, with as many of its qualifiers as it has, is that of what a call calls.
    fn is_declared_as(&self, declared: &str, path: &Path, entity: Option<&Entity<'p>>) -> bool {
        if declared.rsplit("::").next() != Some(&path.last_name()) {
            return false;
        }
        let wanted: Vec<_> = declared.rsplit("::").skip(1).filter(|name| !name.is_empty()).collect();
        let written: Vec<_> = path.segments.iter().rev().skip(1).map(|segment| segment.name).collect();
        let agrees = |own: &[Name]| own.iter().zip(&wanted).all(|(own, wanted)| own == wanted);
        let Some(Entity::Functions(found)) = entity else { return agrees(&written) };
        let is_named = |own: &[Name]| own.len() >= wanted.len() && agrees(own);
        is_named(&written)
            || found.iter().any(|it| {
                let classes =
                    it.scope.levels().filter_map(|level| level.class).map(|class| self.unit.sema.class(class).name);
                is_named(
                    &classes.chain(self.unit.sema.program.namespaces.names(it.scope.namespace)).collect::<Vec<_>>(),
                )
            })
    }

    /// `None` where the callee is none of them.
    pub(crate) fn call_configured(
        &mut self,
        path: &Path,
        entity: Option<&Entity<'p>>,
        given: &[Given<'p>],
        call: &'p Call,
        span: Span,
    ) -> Run<Option<Operand>> {
        let settings = &self.unit.sema.program.project.settings;
        let (name, is_it) = (path.last_name(), |declared: &str| self.is_declared_as(declared, path, entity));
        if settings.status_checkers.iter().any(|checker| is_it(checker)) {
            return Ok(Some(self.call_unseen(None, given, true, span)));
        }
        if let Some(releaser) = settings.releasers.iter().find(|it| is_it(&it.name) && it.pointer < given.len()) {
            let target = self.argument(given[releaser.pointer].clone())?;
            self.release(&self.context.call_site(name, Some(call), span), Releaser::Other, &target);
            return Ok(Some(self.unknown(Type::Unknown, span)));
        }
        let Some(allocator) = settings.allocators.iter().find(|it| is_it(&it.name)) else { return Ok(None) };
        let mut argument =
            |at: Option<usize>| at.and_then(|at| given.get(at)).map(|it| self.argument(it.clone())).transpose();
        let (size, out) = (argument(allocator.size)?, argument(allocator.out)?);
        let size = size.map(|size| self.int(&size.value));
        let allocation =
            Allocation { size, ..Allocation::new(self.context.call_site(name, Some(call), span), Allocator::Other) };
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
