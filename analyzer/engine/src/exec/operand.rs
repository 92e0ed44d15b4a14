//! The result of an expression: a value or a place, with its type.

use cudalint_base::source::Span;
use cudalint_domain::{Pointer, Value};
use cudalint_sema::{Category, ExprType, Type};

/// The result of an expression.
#[derive(Clone, Debug)]
pub(crate) struct Operand {
    /// The address, for every category but [`Category::Value`].
    pub value: Value,
    /// Never a reference, and never `const`.
    pub ty: Type,
    pub is_const: bool,
    pub category: Category,
    pub span: Span,
}

impl Operand {
    pub fn value(value: impl Into<Value>, ty: Type, span: Span) -> Operand {
        Operand { value: value.into(), ty: ty.split_const().0, is_const: false, category: Category::Value, span }
    }

    /// `ty` may be `const`.
    pub fn place(address: Pointer, ty: Type, span: Span) -> Operand {
        let (ty, is_const) = ty.split_const();
        Operand { value: address.into(), ty, is_const, category: Category::Place, span }
    }

    /// The type that a template or `auto` sees.
    pub fn qualified_type(&self) -> Type {
        self.ty.as_seen(self.is_const)
    }

    pub fn expr_type(&self) -> ExprType {
        ExprType { ty: self.ty.clone(), is_const: self.is_const, category: self.category }
    }

    pub fn void(span: Span) -> Operand {
        Operand::value(Value::ZERO, Type::Void, span)
    }

    pub fn is_place(&self) -> bool {
        self.category != Category::Value
    }
}
