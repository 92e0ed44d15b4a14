//! The bridge between the evaluator and sema. It evaluates constants and `decltype` for sema, and asks sema for names,
//! types and overloads.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::{Element, Int, Value};
use cudalint_sema::{ArgumentType, Choice, Constant, Entity, Evaluator, Found, Resolver, Scope, Sema, Type, UnitId};
use cudalint_syntax::ir::{Expr, Path, TemplateArg, TypeExpr};
use cudalint_syntax::walk;
use smallvec::SmallVec;

use super::Executor;
use super::call::CallArgument;
use super::operand::Operand;

impl<'p> Evaluator<'p> for Executor<'_, 'p> {
    fn sema(&self) -> &Sema<'p> {
        &self.unit.sema
    }

    fn sema_mut(&mut self) -> &mut Sema<'p> {
        &mut self.unit.sema
    }

    fn constant_of(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Option<(Constant, Type)> {
        self.constant(expr, scope).map(|operand| self.as_constant(operand))
    }

    fn constant_in(&mut self, entity: Entity<'p>, path: &'p Path, scope: &Scope<'p>) -> Option<(Constant, Type)> {
        let loaded = self.speculate(scope, |exec| {
            let named = exec.entity_operand(entity.clone(), path, Span::BUILT_IN)?;
            exec.load(named)
        });
        loaded.map(|(_, operand)| self.as_constant(operand))
    }

    fn decltype(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Type {
        match self.speculate(scope, |exec| exec.evaluate(expr)) {
            Some((_, operand)) => self.declared_type(expr, &operand, scope),
            None => Type::Unknown,
        }
    }

    fn running_unit(&self) -> UnitId {
        self.frame.scope.unit
    }

    fn is_speculating(&self) -> bool {
        self.context.speculations > 0
    }

    fn is_exhausted(&self) -> bool {
        self.is_over_budget()
    }
}

/// All that chooses among overloads.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request<'a, 'p> {
    pub given: &'a [CallArgument<'p>],
    /// The template arguments that are written.
    pub explicit: &'a [Entity<'p>],
    /// What a method is called on.
    pub object: Option<&'a Operand>,
    /// There are other things to try, so a conversion that C++ forbids is not taken as a last resort.
    pub is_strict: bool,
}

impl<'a, 'p> Request<'a, 'p> {
    pub fn of(given: &'a [CallArgument<'p>]) -> Request<'a, 'p> {
        Request { given, ..Request::default() }
    }

    pub fn strict(self) -> Request<'a, 'p> {
        Request { is_strict: true, ..self }
    }

    fn in_types<T>(self, ask: impl FnOnce(cudalint_sema::Request<'_, 'p>) -> T) -> T {
        let Request { given, explicit, object, is_strict } = self;
        let (given, object) = (types_of(given), object.map(Operand::expr_type));
        ask(cudalint_sema::Request { given: &given, explicit, object: object.as_ref(), is_strict })
    }
}

pub(crate) fn types_of(given: &[CallArgument]) -> SmallVec<[ArgumentType; 6]> {
    given.iter().map(CallArgument::argument_type).collect()
}

impl<'p> Executor<'_, 'p> {
    pub(crate) fn resolver(&mut self) -> Resolver<'_, 'p> {
        Resolver::new(self)
    }

    fn as_constant(&self, Operand { value, ty, .. }: Operand) -> (Constant, Type) {
        let key = if let Value::Function(id) = value { self.unit.callables.key(id) } else { value.key() };
        let constant = match value {
            Value::Int(Int { poly, notes: None }) => poly.into(),
            _ => Constant::wrapping(value.clone(), value.poly().cloned(), key),
        };
        (constant, ty)
    }

    pub(crate) fn select(&mut self, overloads: &[Found<'p>], request: Request<'_, 'p>) -> Choice<'p> {
        request.in_types(|request| self.resolver().select(overloads, request))
    }

    /// Chooses among the overloads that are declared before a call in the running function.
    pub(crate) fn select_at(&mut self, overloads: &[Found<'p>], request: Request<'_, 'p>, call: Span) -> Choice<'p> {
        let scope = self.frame.scope.clone();
        request.in_types(|request| self.resolver().select_at(overloads, request, &scope, call))
    }

    /// Adds the functions of this name in the namespaces of the arguments' classes.
    pub(crate) fn with_associated(
        &mut self,
        named: Option<Rc<[Found<'p>]>>,
        name: Name,
        given: &[CallArgument<'p>],
        call: Span,
    ) -> Option<Rc<[Found<'p>]>> {
        let unit = self.frame.scope.unit;
        self.resolver().with_associated(named, name, &types_of(given), unit, call)
    }

    pub(crate) fn local_type(&mut self, written: &'p TypeExpr) -> Type {
        let scope = self.frame.scope.clone();
        self.resolver().resolve_type(written, &scope)
    }

    /// Template arguments that are written in the running function.
    pub(crate) fn local_arguments(&mut self, written: &'p [TemplateArg]) -> Vec<Entity<'p>> {
        let scope = self.frame.scope.clone();
        self.resolver().template_arguments(&scope, written)
    }

    /// The value of an expression that should have no effects.
    pub(crate) fn constant(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Option<Operand> {
        self.speculate(scope, |exec| exec.rvalue(expr)).map(|(_, operand)| operand)
    }

    pub(crate) fn type_of(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Type {
        self.speculate(scope, |exec| exec.evaluate(expr)).map_or(Type::Unknown, |(_, operand)| operand.ty)
    }

    /// The type of an arm of `?:`, in the running function. It is unknown for one that makes a call.
    pub(crate) fn arm_type(&mut self, arm: &'p Expr) -> Type {
        let key = (std::ptr::from_ref(arm), self.frame.scope.instance);
        if let Some(known) = self.unit.arm_types.get(&key) {
            return known.clone();
        }
        let ty =
            if walk::is_pure(arm) { self.type_of(arm, &self.frame.scope.clone()).decayed() } else { Type::Unknown };
        self.unit.arm_types.entry(key).or_insert(ty).clone()
    }

    /// What a pointer of this type points to, unless that is `void` or unknown.
    pub(crate) fn element_of(&mut self, pointer: &Type) -> Option<Element> {
        let ty = pointer.pointee().map(Type::innermost).filter(|ty| **ty != Type::Void)?;
        Some(Element { size: self.resolver().size_of(ty)?, ty: ty.clone() })
    }

    /// `sizeof...(name)`. An element of unknown type may stand for any number of them.
    pub(crate) fn pack_length(&self, name: Name) -> Option<usize> {
        let Entity::Pack(pack) = self.frame.scope.levels().find_map(|level| level.own(name))? else { return None };
        let is_counted = |element: &Entity| match element {
            Entity::Type(ty) => !matches!(ty.referent(), Type::Unknown),
            Entity::Local(local) => !matches!(local.ty.referent(), Type::Unknown),
            other => !matches!(other, Entity::Unknown),
        };
        pack.iter().all(is_counted).then_some(pack.len())
    }

    /// The class template that a type names without arguments.
    pub(crate) fn bare_template(&mut self, written: &'p TypeExpr) -> Option<Rc<[Found<'p>]>> {
        let is_bare = |path: &Path| path.segments.last().is_some_and(|last| last.args.is_none());
        match written {
            TypeExpr::Const(inner) => self.bare_template(inner),
            TypeExpr::Named(path) if is_bare(path) => match self.find(path)? {
                Entity::Template(template) => Some(template),
                _ => None,
            },
            _ => None,
        }
    }
}
