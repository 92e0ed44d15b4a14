//! Code out of sight that runs with no call in the text: a macro that is a whole statement, and the constructors,
//! destructors and operators of a class that nothing declares. Like any library, it may queue work or wait.

use cudalint_base::Name;
use cudalint_cuda::api::is_cuda_type;
use cudalint_sema::{Entity, Type};
use cudalint_syntax::ir::{Init, TypeExpr};

use super::Executor;
use crate::track::{self, Unseen};

impl Executor<'_, '_> {
    /// The type is declared out of sight, and may be a class. A kernel's open type parameter is taken for that of its
    /// data.
    pub(super) fn may_have_code(&self, ty: &Type) -> bool {
        matches!(ty, Type::Named(name) if !(is_cuda_type(name) || (self.context.launch.is_some() && self.is_type_parameter(*name))))
    }

    pub(crate) fn foreign_code_ran(&mut self) {
        self.on_call(&track::Call::Unseen(Unseen::Code));
        self.unseen_work_ran(&[]);
    }

    /// After an object has been made, with the type that is `written`. Returns whether a constructor out of sight may
    /// have run. An object that is copied from a value is taken for a number:
    ///
    /// ```text
    /// Timer timer(stream);   // may run code
    /// index_t n = 4;         // does not
    /// ```
    pub(super) fn construct_foreign(&mut self, written: &TypeExpr, ty: &Type, init: &Init) -> bool {
        let is_foreign = matches!(written, TypeExpr::Named(path) if path.segments[0].name != "std");
        let may_run = is_foreign && self.may_have_code(ty) && !matches!(init, Init::Copy(_));
        let may_run = may_run && !self.context.statement_span.is_built_in();
        if may_run {
            self.foreign_code_ran();
        }
        may_run
    }

    /// Whether the name is that of a template's type parameter with no argument, which stands for a class of whoever
    /// uses the template.
    pub(super) fn is_type_parameter(&self, name: Name) -> bool {
        self.frame
            .scope
            .levels()
            .any(|level| matches!(level.own(name), Some(Entity::Type(Type::Named(own))) if *own == name))
    }

    /// Whether a call on an open type parameter may be a check for errors. One whose result is dropped is made for its
    /// effect.
    pub(super) fn may_check_through(&self, ty: &Type) -> bool {
        self.context.discarded.is_some() && matches!(ty, Type::Named(name) if self.is_type_parameter(*name))
    }
}
