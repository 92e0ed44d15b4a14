//! What overload resolution and deduction need to know of an expression: its type and its category, never its value.

use std::rc::Rc;

use cudalint_base::Name;

use crate::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Value,
    Place,
    /// A place that may be moved from.
    Expiring,
    /// A new object of class type, which may be relocated instead of copied.
    Temporary,
}

#[derive(Clone, Debug)]
pub struct ExprType {
    /// Never a reference, and never `const`.
    pub ty: Type,
    pub is_const: bool,
    pub category: Category,
}

impl ExprType {
    pub fn value(ty: Type) -> ExprType {
        ExprType { ty: ty.split_const().0, is_const: false, category: Category::Value }
    }

    /// `ty` may be `const`.
    pub fn place(ty: Type) -> ExprType {
        let (ty, is_const) = ty.split_const();
        ExprType { ty, is_const, category: Category::Place }
    }

    /// The type that a template or `auto` sees.
    pub fn qualified_type(&self) -> Type {
        self.ty.as_seen(self.is_const)
    }
}

/// An argument or an initializer.
#[derive(Clone, Debug)]
pub struct ArgumentType {
    pub operand: ExprType,
    /// It is the integer that converts to a null pointer.
    pub is_zero_literal: bool,
    /// Of a brace list, which has no type of its own.
    pub items: Option<Rc<[ItemType]>>,
}

/// An element of a brace list.
#[derive(Clone, Debug)]
pub struct ItemType {
    pub designator: Option<Name>,
    pub given: ArgumentType,
}

impl ArgumentType {
    pub fn of(operand: ExprType) -> ArgumentType {
        ArgumentType { operand, is_zero_literal: false, items: None }
    }

    pub fn of_list(items: Rc<[ItemType]>) -> ArgumentType {
        ArgumentType { items: Some(items), ..ArgumentType::of(ExprType::value(Type::Unknown)) }
    }

    pub fn list(&self) -> Option<&[ItemType]> {
        self.items.as_deref()
    }
}

pub(crate) fn values_of(items: &[ItemType]) -> Vec<ArgumentType> {
    items.iter().map(|item| item.given.clone()).collect()
}
