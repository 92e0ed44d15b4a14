//! Finds the body that goes with a prototype.

use cudalint_symbolic::Answer;
use cudalint_syntax::{Decl, DeclKind};

use super::overload::is_specialization;
use super::scope::keys;
use super::{Candidate, Deduction, Found, Scope};
use crate::{ClassId, Declared, Resolver, UnitId};

impl<'p> Resolver<'_, 'p> {
    /// The body that goes with a prototype: in the unit that sees it, or else in the nearest that has only one.
    pub fn definition(&mut self, prototype: &Candidate<'p>) -> Option<Candidate<'p>> {
        let key = (prototype.decl? as *const Decl, prototype.scope.instance);
        if let Some(known) = self.resolved.definitions.get(&key) {
            return known.clone();
        }
        let name = prototype.function.name.segments.last()?.name;
        let near = self.program.named(self.0.running_unit(), name).to_vec();
        let own = self.program.named(UnitId::OWN, name).to_vec();
        let mut found = [near, own].iter().find_map(|group| self.definition_among(prototype, group));
        if found.is_none() && !prototype.function.span.is_built_in() {
            let groups = self.program.defined_elsewhere(name, prototype.scope.unit);
            found = groups.iter().find_map(|group| self.definition_among(prototype, group));
        }
        self.resolved.definitions.insert(key, found.clone().flatten());
        found.flatten()
    }

    /// The definition of a prototype in one group. `None` where the group has none, and `Some(None)` where several fit.
    fn definition_among(&mut self, prototype: &Candidate<'p>, group: &[Declared<'p>]) -> Option<Option<Candidate<'p>>> {
        let class = prototype.scope.class;
        let mut matching = Vec::new();
        for declared in group.iter().filter(|declared| declared.kind == DeclKind::Function) {
            let belongs = match class {
                Some(class) => declared.is_member && declared.decl.qualifier.last() == Some(&self.class(class).name),
                None => !declared.is_member,
            };
            if belongs && declared.namespace == prototype.scope.namespace {
                matching.extend(self.as_definition_of(prototype, declared, class));
            }
        }
        // A C function is linked by its name alone, and its prototype may be a little off.
        let unit = prototype.scope.unit;
        let may_be_c = class.is_none() && self.program.named(unit, prototype.function.name.last_name()).len() == 1;
        matching.retain(|it| !self.differ_in_parameters(it, prototype, may_be_c));
        if matching.len() > 1 {
            let wanted = self.signature(prototype);
            let is_specialized = matching.iter().any(|it| is_specialization(it.function));
            matching.retain(
                |it| if is_specialized { is_specialization(it.function) } else { self.signature(it) == wanted },
            );
            return Some(matching.pop().filter(|_| matching.is_empty()));
        }
        matching.pop().map(Some)
    }

    /// Whether two functions surely have different parameters. Types that print alike do not differ, since two units
    /// may each define a class of one name. `by_kind` takes all integers as one type, and all pointers.
    fn differ_in_parameters(&mut self, a: &Candidate<'p>, b: &Candidate<'p>, by_kind: bool) -> bool {
        a.function.parameters.iter().zip(&b.function.parameters).any(|(x, y)| {
            let (x, y) = (self.resolve_type(&x.ty, &a.scope).decayed(), self.resolve_type(&y.ty, &b.scope).decayed());
            let is_one_kind = x.integer().and(y.integer()).is_some() || x.pointee().and(y.pointee()).is_some();
            !(by_kind && is_one_kind)
                && x != y
                && self.are_same_types(&x, &y) == Answer::No
                && x.to_string() != y.to_string()
        })
    }

    fn as_definition_of(
        &mut self,
        prototype: &Candidate<'p>,
        declared: &Declared<'p>,
        class: Option<ClassId>,
    ) -> Option<Candidate<'p>> {
        let outer = class.map(|class| self.class(class).scope.clone());
        let mut scope = outer.unwrap_or_else(|| Scope::of_namespace(declared.unit, declared.namespace));
        scope.unit = declared.unit;
        let function = self.function_in(&Found { decl: declared.decl, name: declared.name, scope: scope.clone() })?;
        if function.parameters.len() != prototype.function.parameters.len()
            || (class.is_none() && function.qualifiers.is_static && declared.unit != prototype.scope.unit)
        {
            return None;
        }
        let of_class = class.map(|class| self.class(class).arguments.clone()).filter(|it| !it.is_empty());
        let of_function = (!prototype.function.templates.is_empty()).then(|| prototype.arguments.clone().into());
        let lists: Vec<_> = of_class.into_iter().chain(of_function).collect();
        if is_specialization(function) {
            let written = function.name.segments.iter().rev().find_map(|segment| segment.args.as_deref())?;
            (keys(&self.template_arguments(&scope, written)) == keys(lists.last()?)).then_some(())?;
        } else if function.templates.len() != lists.len() {
            return None;
        }
        for (parameters, arguments) in function.templates.iter().zip(&lists) {
            self.bind_template(Deduction::new(parameters, arguments), &mut scope);
        }
        let arguments = prototype.arguments.clone();
        Some(Candidate { decl: Some(declared.decl), function, declared: prototype.function, scope, arguments })
    }
}
