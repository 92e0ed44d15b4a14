//! Which overloads a call can see: those declared before it, and those that its arguments bring along.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::Span;

use crate::Resolver;
use crate::argument::ArgumentType;
use crate::lookup::add_functions;
use crate::overload::{Choice, Request};
use crate::program::UnitId;
use crate::scope::{Found, Scope};
use crate::types::Type;

impl<'p> Resolver<'_, 'p> {
    /// Chooses among the overloads that are declared before the call.
    pub fn select_at(
        &mut self,
        overloads: &[Found<'p>],
        request: Request<'_, 'p>,
        scope: &Scope<'p>,
        call: Span,
    ) -> Choice<'p> {
        let unit = scope.unit;
        // A template also finds, through its arguments' classes, what is declared before it is instantiated.
        let has_class = |given: &ArgumentType| {
            let ty = given.operand.ty.pointee().unwrap_or(&given.operand.ty);
            matches!(ty, Type::Class(..) | Type::Enum(..)) || ty.is_unknown()
        };
        let sees_all = overloads.len() < 2 || (scope.is_dependent && request.given.iter().any(has_class));
        let Some(caller) = (!sees_all && !call.is_built_in()).then(|| self.program.position_of(unit, call)).flatten()
        else {
            return self.select(overloads, request);
        };
        let later = |resolver: &mut Self, found: &Found<'p>| {
            let named = resolver.program.named(unit, found.name);
            named.iter().any(|it| it.position > caller && std::ptr::eq(it.decl, found.decl))
                && !(found.decl.is_template
                    && resolver.function_in(found).is_some_and(crate::overload::is_specialization))
        };
        if !overloads.iter().any(|found| later(self, found)) {
            return self.select(overloads, request);
        }
        let earlier: Vec<_> = overloads.iter().filter(|found| !later(self, found)).cloned().collect();
        match self.select(&earlier, request) {
            // A header that is out of sight has declared it.
            Choice::NoneFits => self.select(overloads, request),
            choice => choice,
        }
    }

    /// Adds the functions of this name in the namespaces of the arguments' classes.
    pub fn with_associated(
        &mut self,
        named: Option<Rc<[Found<'p>]>>,
        name: Name,
        given: &[ArgumentType],
        unit: UnitId,
        call: Span,
    ) -> Option<Rc<[Found<'p>]>> {
        let mut all = Vec::new();
        for ArgumentType { operand, .. } in given {
            if let Some(class) = operand.ty.pointee().unwrap_or(&operand.ty).class() {
                add_functions(&mut all, &self.associated_functions(class, name, unit));
            }
        }
        // The models call each other without `std::`. Only their operators are the program's.
        all.retain(|found| !call.is_built_in() || found.decl.span.is_built_in() || name.starts_with("operator"));
        if all.is_empty() {
            return named;
        }
        let mut merged = named.map(|named| named.to_vec()).unwrap_or_default();
        add_functions(&mut merged, &all);
        Some(merged.into())
    }
}
