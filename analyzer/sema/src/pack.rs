//! Finds the parameter packs that a pattern names, and expands it.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_syntax::ir::{Expr, ExprKind, Path, TemplateArg, TypeExpr};
use cudalint_syntax::walk;

use super::{Entity, Scope};
use crate::{Resolver, Type};

/// The packs that are expanded together.
#[derive(Default)]
pub struct Packs<'p>(Vec<(Name, Rc<[Entity<'p>]>)>);

impl<'p> Packs<'p> {
    pub fn in_expression(pattern: &'p Expr, scope: &Scope<'p>) -> Packs<'p> {
        let mut packs = Packs::default();
        packs.add_expression(pattern, scope);
        packs
    }

    pub fn in_type(pattern: &'p TypeExpr, scope: &Scope<'p>) -> Packs<'p> {
        let mut packs = Packs::default();
        packs.add_type(pattern, scope);
        packs
    }

    /// `None` where no pack is known.
    pub fn length(&self) -> Option<usize> {
        self.0.iter().map(|(_, pack)| pack.len()).min()
    }

    /// Makes each pack's name stand for one of its elements.
    pub fn bind(&self, at: usize, scope: &mut Scope<'p>) {
        for (name, pack) in &self.0 {
            scope.bind(*name, pack[at].clone());
        }
    }

    fn add_expression(&mut self, pattern: &'p Expr, scope: &Scope<'p>) {
        walk::expression(pattern, &mut |expr| match &expr.kind {
            ExprKind::Name(path) | ExprKind::Member { member: path, .. } => self.add_path(path, scope),
            ExprKind::Cast(ty, _) | ExprKind::Construct(ty, _) | ExprKind::SizeOfType(ty) => self.add_type(ty, scope),
            ExprKind::SizeOfExpr(operand) => self.add_expression(operand, scope),
            _ => {}
        });
    }

    fn add_type(&mut self, pattern: &'p TypeExpr, scope: &Scope<'p>) {
        match pattern {
            TypeExpr::Named(path) => self.add_path(path, scope),
            TypeExpr::Const(inner)
            | TypeExpr::Pointer(inner)
            | TypeExpr::Reference(inner)
            | TypeExpr::RvalueReference(inner)
            | TypeExpr::Array(inner, _) => self.add_type(inner, scope),
            TypeExpr::Decltype(expr) => self.add_expression(expr, scope),
            _ => {}
        }
    }

    fn add_path(&mut self, path: &'p Path, scope: &Scope<'p>) {
        let name = path.segments[0].name;
        if let Some(Entity::Pack(pack)) = scope.levels().find_map(|level| level.own(name)) {
            self.0.push((name, pack.clone()));
        }
        for argument in path.segments.iter().flat_map(|segment| segment.args.iter().flatten()) {
            match argument {
                TemplateArg::Type(ty) => self.add_type(ty, scope),
                TemplateArg::Expr(expr) => self.add_expression(expr, scope),
            }
        }
    }
}

impl<'p> Resolver<'_, 'p> {
    /// The types that `pattern...` stands for, if its packs are known.
    pub fn expanded_types(&mut self, pattern: &'p TypeExpr, scope: &Scope<'p>) -> Option<Vec<Type>> {
        let (packs, mut inside) = (Packs::in_type(pattern, scope), scope.clone());
        let each = (0..packs.length()?).map(|at| {
            packs.bind(at, &mut inside);
            self.qualified_type(pattern, &inside)
        });
        Some(each.collect())
    }
}
