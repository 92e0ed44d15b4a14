//! Which calls a survey follows. Each function is surveyed by itself, so only those count to which a caller's values
//! may matter.

use cudalint_base::limits::Limit;
use cudalint_sema::{Candidate, Type};
use rustc_hash::FxHashSet;

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::hand_over::{ParameterAccess, access_of};
use crate::exec::operand::Operand;

impl<'p> Executor<'_, 'p> {
    pub(crate) fn is_worth_surveying(
        &mut self,
        callee: &Candidate<'p>,
        this: Option<&Operand>,
        given: &[CallArgument<'p>],
    ) -> bool {
        let Some(decl) = callee.decl else { return true };
        let is_on_part = this.is_some() && callee.scope.class != self.entry.class();
        // Nothing that a destructor leaves in its object is used again.
        if is_on_part && callee.function.name.last_name().starts_with('~') {
            return false;
        }
        let tokens = decl.token_count();
        match self.unit.sema.program.reach(decl, callee.scope.unit).is_certain {
            true => {
                tokens <= Limit::SizeOfPlainCallee.value() * if is_on_part { 3 } else { 1 }
                    && self.exchanges_pointers(callee, this, given)
            }
            false => tokens <= Limit::SizeOfAccessor.value(),
        }
    }

    /// Whether a pointer or a handle may go into a call or come out of it, or a number come out through a reference.
    /// None does with `int current_device()`, or with a guard that holds the number of a device.
    fn exchanges_pointers(
        &mut self,
        callee: &Candidate<'p>,
        this: Option<&Operand>,
        given: &[CallArgument<'p>],
    ) -> bool {
        let is_own = this.is_some() && callee.scope.class == self.entry.class();
        let has_output = callee.function.parameters.iter().any(|it| access_of(&it.ty) == ParameterAccess::Reference);
        let result = self.resolver().resolve_type(&callee.function.result, &callee.scope);
        let operands = this.into_iter().chain(given.iter().map(|it| &it.operand));
        is_own || has_output || self.may_hold_pointer(operands.map(Operand::qualified_type).chain([result]).collect())
    }

    fn may_hold_pointer(&mut self, mut types: Vec<Type>) -> bool {
        let mut seen = FxHashSet::default();
        while let Some(ty) = types.pop() {
            match *ty.unqualified() {
                Type::Void | Type::Bool | Type::Int(_) | Type::Float(_) | Type::Enum(..) => {}
                // Text, as `__FILE__` is.
                Type::Array(ref element, _) if element.integer().is_some_and(|it| it.bits == 8) && ty.is_const() => {}
                Type::Class(class, _) if seen.insert(class) => {
                    let layout = self.resolver().layout(class);
                    types.extend(
                        layout.bases.iter().map(|it| &it.0).chain(layout.fields.iter().map(|it| &it.ty)).cloned(),
                    );
                }
                Type::Class(..) => {}
                _ => return true,
            }
        }
        false
    }
}
