//! The conditions under which a template takes part in a choice. `std::enable_if` is evaluated; concepts are not.

use cudalint_symbolic::Answer;
use cudalint_syntax::ir::{TemplateArg, TemplateParameter, TypeExpr};

use super::deduction::stripped;
use super::specialization::all;
use super::{Candidate, Entity, Scope};
use crate::Resolver;

impl<'p> Resolver<'_, 'p> {
    pub fn is_enabled(&mut self, candidate: &Candidate<'p>) -> Answer {
        let (function, scope) = (candidate.function, &candidate.scope);
        if function.qualifiers.is_constrained {
            return Answer::Unknown;
        }
        let Some(parameters) = function.templates.last() else { return Answer::Yes };
        let mut answers = vec![self.parameters_allow(parameters, scope)];
        for ty in function.parameters.iter().map(|it| &it.ty).chain([&function.result]) {
            answers.extend(self.switch_in(ty, scope));
        }
        all(answers)
    }

    pub fn parameters_allow(&mut self, parameters: &'p [TemplateParameter], scope: &Scope<'p>) -> Answer {
        all(parameters.iter().map(|parameter| {
            let written = match (&parameter.ty, &parameter.default) {
                (Some(ty), _) | (None, Some(TemplateArg::Type(ty))) => ty,
                _ => return Answer::Yes,
            };
            let is_concept = parameter.ty.is_some()
                && parameter.name.is_some_and(|name| !matches!(scope.own(name), Some(Entity::Constant(..))))
                && self.resolve_type(written, scope).is_unknown();
            // An unnamed parameter with a default is there only for its substitution to fail.
            let may_fail = is_concept || (parameter.name.is_none() && parameter.default.is_some());
            self.switch_in(written, scope).unwrap_or(if may_fail { Answer::Unknown } else { Answer::Yes })
        }))
    }

    /// Whether a type exists, if it is of a form that switches a template off.
    pub fn switch_in(&mut self, ty: &'p TypeExpr, scope: &Scope<'p>) -> Option<Answer> {
        let path = match stripped(ty) {
            TypeExpr::Pointer(inner) => return self.switch_in(inner, scope),
            TypeExpr::Decltype(_) => return Some(Answer::Unknown),
            TypeExpr::Named(path) => path,
            _ => return None,
        };
        let switch = path.segments.iter().find(|it| matches!(&*it.name, "enable_if" | "enable_if_t" | "void_t"))?;
        Some(match self.template_argument(scope, switch.args.as_ref()?.first()?) {
            Entity::Constant(value, _) => value.constant().map_or(Answer::Unknown, |value| Answer::from(value != 0)),
            _ => Answer::Unknown,
        })
    }
}
