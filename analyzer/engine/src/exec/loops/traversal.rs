//! The hidden variables of a range-based `for`.

use cudalint_domain::{Birth, RegionId, Value};
use cudalint_sema::{LONG, Type};
use cudalint_symbolic::Range;
use cudalint_syntax::ir::{BinaryOp, Expr, ExprKind, Variable};

use crate::exec::Executor;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;
use crate::exec::statement::Cleanup;

pub(super) struct Traversal<'p> {
    pub variable: &'p Variable,
    pub storage: RegionId,
    pub element: Type,
}

impl Traversal<'_> {
    pub const START: u64 = 0;
    pub const LENGTH: u64 = 8;
    pub const INDEX: u64 = 16;

    pub fn place(&self, field: u64) -> Operand {
        let ty = if field == Self::START { self.element.clone().pointer() } else { Type::Int(LONG) };
        Operand::place(self.storage.start().at(field), ty, self.variable.span)
    }
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn begin_traversal(&mut self, range: &'p Expr, traversal: &mut Traversal<'p>) -> Run<()> {
        let whole = match &range.kind {
            ExprKind::List(elements) => self.list_as_array(elements, None, range.span)?,
            _ => self.evaluate(range)?,
        };
        self.keep_alive(&whole);
        let start = match &whole.ty {
            Type::Array(..) => Some(self.load(whole.clone())?),
            _ => self.call_method(&whole, "begin".into(), Vec::new(), range.span)?,
        };
        let start = start.filter(|start| start.ty.pointee().is_some());
        let length = match (&whole.ty, &start) {
            (Type::Array(_, length), _) => length.as_deref().cloned(),
            (_, Some(start)) => match self.call_method(&whole, "end".into(), Vec::new(), range.span)? {
                Some(end) => self.binary(BinaryOp::Sub, &end, start, range.span).value.poly().cloned(),
                None => None,
            },
            (_, None) => {
                self.invalidate(whole.value.address().region);
                None
            }
        };
        let start = start.unwrap_or_else(|| self.unknown(Type::Unknown.pointer(), range.span));
        let length = length.unwrap_or_else(|| self.opaque(Range::new(0, 1 << 48)));
        traversal.element = self.dereference(&start, range.span).qualified_type();
        self.make_storage(traversal.storage, &Type::Unknown, Birth::Unnamed);
        for (field, value) in
            [(Traversal::START, start.value), (Traversal::LENGTH, length.into()), (Traversal::INDEX, Value::ZERO)]
        {
            self.write(&traversal.storage.start().at(field), &Type::Int(LONG), value);
        }
        self.frame.cleanups.push(Cleanup { region: traversal.storage, ty: Type::Unknown });
        Ok(())
    }
}
