//! Functions of namespace `std` that the engine evaluates itself.

use cudalint_base::source::Span;
use cudalint_sema::{Category, Entity, Type};
use cudalint_symbolic::Op;
use cudalint_syntax::ir::{Expr, Path};

use crate::exec::Executor;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;

impl<'p> Executor<'_, 'p> {
    /// `std::move(argument)`
    pub(super) fn call_move(&mut self, argument: &'p Expr) -> Run<Operand> {
        let operand = self.evaluate(argument)?;
        let moves = operand.category == Category::Place;
        Ok(if moves { Operand { category: Category::Expiring, ..operand } } else { operand })
    }

    /// `std::forward<T>(x)`
    pub(super) fn call_forward(&mut self, path: &'p Path, operand: &Operand) -> Operand {
        let moves = matches!(&self.explicit_arguments(path)[..],
            [Entity::Type(ty)] if !matches!(ty, Type::Reference(_) | Type::Unknown));
        let category = if moves && operand.is_place() { Category::Expiring } else { operand.category };
        Operand { category, ..operand.clone() }
    }

    /// `std::min<int>(a, b)` converts both before it compares them. `None`, with nothing evaluated, for any other type.
    pub(super) fn call_typed_extreme(
        &mut self,
        op: Op,
        path: &'p Path,
        operands: [&'p Expr; 2],
        span: Span,
    ) -> Run<Option<Operand>> {
        let arguments = self.explicit_arguments(path);
        let [Entity::Type(ty)] = &arguments[..] else { return Ok(None) };
        if !ty.is_arithmetic() {
            return Ok(None);
        }
        let mut load = |expr| self.evaluate(expr).and_then(|operand| self.scalar(operand));
        let (a, b) = (load(operands[0])?, load(operands[1])?);
        Ok(Some(self.extreme(op, [&a, &b], ty.clone(), span)))
    }
}
