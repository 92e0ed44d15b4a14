//! The types of variables and parameters that take theirs from an initializer or an argument.

use cudalint_syntax::ir::TypeExpr;

use crate::Resolver;
use crate::argument::{ArgumentType, Category, ExprType};
use crate::scope::Scope;
use crate::types::Type;

pub fn has_auto(ty: &TypeExpr) -> bool {
    match ty {
        TypeExpr::Auto | TypeExpr::DecltypeAuto => true,
        TypeExpr::Const(inner)
        | TypeExpr::Pointer(inner)
        | TypeExpr::Reference(inner)
        | TypeExpr::RvalueReference(inner)
        | TypeExpr::Expand(inner) => has_auto(inner),
        _ => false,
    }
}

/// `from`, with the `const` that is written at each level of a pattern such as `const auto*`.
fn with_written_const(pattern: &TypeExpr, from: &Type) -> Type {
    match (pattern, from.unqualified()) {
        (TypeExpr::Const(inner), _) => with_written_const(inner, from).const_if(true),
        (TypeExpr::Pointer(inner), Type::Pointer(pointee)) => with_written_const(inner, pointee).pointer(),
        _ => from.clone(),
    }
}

/// The type of a variable, parameter or result that is declared with `auto`, or `None` if it is not.
pub fn deduced(written: &TypeExpr, from: &Type) -> Option<Type> {
    deduced_from(written, &ExprType::place(from.clone())).map(|it| it.split_const().0)
}

/// [`deduced`], with its `const`.
pub fn deduced_from(written: &TypeExpr, from: &ExprType) -> Option<Type> {
    has_auto(written).then(|| shaped_like(written, from))
}

/// The type that a pattern such as `auto&&` or `const T&` has for an operand.
pub fn shaped_like(pattern: &TypeExpr, from: &ExprType) -> Type {
    let own = from.qualified_type();
    match pattern {
        TypeExpr::RvalueReference(inner) if from.category != Category::Place => {
            with_written_const(inner, &own).rvalue_reference()
        }
        TypeExpr::Reference(inner) | TypeExpr::RvalueReference(inner) => with_written_const(inner, &own).reference(),
        _ => with_written_const(pattern, &own.decayed()),
    }
}

fn without_array(ty: Type) -> Type {
    if matches!(ty.unqualified(), Type::Array(..)) { ty.decayed() } else { ty }
}

impl<'p> Resolver<'_, 'p> {
    /// With its `const`, and with an array taken as a pointer.
    pub fn parameter_type(&mut self, written: &'p TypeExpr, scope: &Scope<'p>, given: Option<&ArgumentType>) -> Type {
        let deduced = given.and_then(|given| deduced_from(written, &given.operand));
        without_array(deduced.unwrap_or_else(|| self.qualified_type(written, scope)))
    }

    /// The types of the parameters that `pattern...` declares.
    pub fn pack_types(&mut self, pattern: &'p TypeExpr, scope: &Scope<'p>, given: &[ArgumentType]) -> Vec<Type> {
        let is_unknown = |it: &ArgumentType| it.list().is_none() && it.operand.ty.is_unknown();
        let is_counted = |types: &Vec<Type>| {
            types.len() == given.len()
                || !(given.iter().any(is_unknown) || types.iter().any(|it| it.referent().is_unknown()))
        };
        match self.expanded_types(pattern, scope).filter(is_counted) {
            Some(types) => types.into_iter().map(without_array).collect(),
            None => given.iter().map(|it| shaped_like(pattern, &it.operand)).collect(),
        }
    }
}
