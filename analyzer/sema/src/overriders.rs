//! The classes of the project that override a virtual method.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_syntax::DeclKind;
use cudalint_syntax::ir::Declaration;

use crate::{ClassId, Found, Resolver, Scope, UnitId};

impl Resolver<'_, '_> {
    /// The one class that derives from `base` and declares a method of this name, where it is no template.
    pub fn sole_overrider(&mut self, base: ClassId, name: Name) -> Option<ClassId> {
        let roots = self.program.project.declarers_of_member(name, self.program.root(UnitId::OWN));
        (!Limit::UnitsOfDefinitions.is_passed(roots.len())).then_some(())?;
        let others: Vec<_> = roots.into_iter().map(|root| self.program.open(root)).collect::<Option<_>>()?;
        let mut sole = None;
        for unit in [UnitId::OWN].into_iter().chain(others) {
            let classes = self.program.declarations(unit).iter().filter(|it| it.kind == DeclKind::Type);
            for declared in Vec::from_iter(classes.filter(|it| it.decl.mentions().contains(&name)).copied()) {
                let scope = Scope::of_namespace(unit, declared.namespace);
                let found = Found { decl: declared.decl, name: declared.name, scope };
                let Some(Declaration::Class(written)) = self.parse(found.decl, &found.scope).first() else { continue };
                let class = self.open_instance(&found, written).class()?;
                let overrides = class != base && self.class(class).members_named(name).next().is_some();
                if overrides && self.derives(class, base) {
                    (!found.decl.is_template && *sole.get_or_insert(class) == class).then_some(())?;
                }
            }
        }
        sole
    }
}
