//! Functions of namespace `std` that the engine evaluates itself.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_sema::{Category, Entity};
use cudalint_symbolic::Op;
use cudalint_syntax::ir::{Call, ExprKind, Path};

use crate::exec::Executor;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;

impl<'p> Executor<'_, 'p> {
    /// `None`, with no argument evaluated, where the call is of none of them.
    pub(super) fn call_standard(&mut self, name: Name, call: &'p Call, span: Span) -> Run<Option<Operand>> {
        let ExprKind::Name(path) = &call.callee.kind else { return Ok(None) };
        let written = path.segments.last().and_then(|last| last.args.as_deref());
        let is_simple = || call.args.iter().all(|it| !matches!(it.kind, ExprKind::List(_) | ExprKind::Expand(_)));
        match (&*name, &call.args[..], written) {
            ("move", [argument], _) if is_simple() && self.names_standard_function(path) => {
                let operand = self.evaluate(argument)?;
                let moves = operand.category == Category::Place;
                Ok(Some(if moves { Operand { category: Category::Expiring, ..operand } } else { operand }))
            }
            // `std::min<int>(a, b)` converts both before it compares them.
            ("min" | "max", [a, b], Some(written)) if is_simple() && is_qualified_by_std(path) => {
                let arguments = self.local_arguments(written);
                let [Entity::Type(ty)] = &arguments[..] else { return Ok(None) };
                if !ty.is_arithmetic() {
                    return Ok(None);
                }
                let mut load = |expr| self.evaluate(expr).and_then(|operand| self.scalar(operand));
                let (a, b) = (load(a)?, load(b)?);
                Ok(Some(self.extreme(if name == "min" { Op::Min } else { Op::Max }, [&a, &b], ty.clone(), span)))
            }
            _ => Ok(None),
        }
    }

    fn names_standard_function(&mut self, path: &'p Path) -> bool {
        is_qualified_by_std(path)
            || matches!(self.find(path), Some(Entity::Functions(found)) if found.iter().all(|it| it.decl.span.is_built_in()))
    }
}

/// As in `std::move` and `cuda::std::move`.
fn is_qualified_by_std(path: &Path) -> bool {
    matches!(&path.segments[..], [.., namespace, _] if namespace.name == "std")
}
