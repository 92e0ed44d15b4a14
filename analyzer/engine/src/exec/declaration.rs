//! Declarations inside a function.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::Derived;
use cudalint_base::source::Span;
use cudalint_domain::{Birth, RegionId};
use cudalint_sema::{Category, Entity, Field, Found, INT, Local, Scope, Type, deduced_from, has_auto, shaped_like};
use cudalint_symbolic::{Atom, Poly, Range, Source};
use cudalint_syntax::ir::{Declaration, Element, Expr, ExprKind, Init, TypeExpr, Variable};
use cudalint_syntax::walk;

use super::Executor;
use super::call::CallArgument;
use super::names::types_of;
use super::operand::Operand;
use super::paths::Run;
use super::statement::Cleanup;
use crate::state::State;
use crate::track::Flow;

/// A variable's type, with an array's length taken from its initializer where it is not written.
fn with_length(ty: Type, variable: &Variable) -> Type {
    let (Type::Array(element, None), Init::Braces(init) | Init::Copy(init)) = (&ty, &variable.init) else {
        return ty;
    };
    let is_flat = element.class().is_none() && element.pointee().is_none() || matches!(**element, Type::Pointer(_));
    let length = match &init.kind {
        ExprKind::List(elements) if elements.iter().any(|it| matches!(it.value.kind, ExprKind::Expand(_))) => None,
        ExprKind::List(elements) if is_flat || elements.iter().all(|it| matches!(it.value.kind, ExprKind::List(_))) => {
            Some(elements.len() as u64).filter(|_| {
                !matches!(elements[..], [Element { value: Expr { kind: ExprKind::String { .. }, .. }, .. }])
            })
        }
        ExprKind::LongList(length) if is_flat => Some(*length),
        ExprKind::String { length } => length.map(u64::from),
        _ => None,
    };
    Type::Array(element.clone(), length.map(|length| Rc::new(i128::from(length).into())))
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn declare(&mut self, declaration: &'p Declaration, states: Vec<State>) -> Vec<State> {
        let names: Vec<Name> = match declaration {
            Declaration::Variable(variable) => return self.declare_variable(variable, states),
            Declaration::Bindings { names, ty, value } => return self.declare_bindings(names, ty, value, states),
            Declaration::UsingNamespace(path) => {
                if let Some(Entity::Namespace(namespace)) = self.find(path) {
                    self.frame.scope.use_namespace(namespace);
                }
                return states;
            }
            _ if states.is_empty() => return states,
            Declaration::Function(_) => return states,
            Declaration::Class(class) => class.name.into_iter().collect(),
            Declaration::Enum(declared) => {
                let enumerators = declared.enumerators.iter().filter(|_| !declared.scoped);
                declared.name.into_iter().chain(enumerators.map(|(name, _)| *name)).collect()
            }
            Declaration::Alias { name, .. } => vec![*name],
            Declaration::Using(path) => path.segments.last().map(|last| last.name).into_iter().collect(),
        };
        self.state = states[0].clone();
        let scope = self.frame.scope.clone();
        for name in names {
            if let Some(entity) = self.resolver().declared_as(declaration, name, &scope) {
                self.frame.scope.bind(name, entity);
            }
        }
        states
    }

    /// Brings a variable into scope, to be destroyed at the end of its block. `ty` may be `const`.
    pub(super) fn bind_local(&mut self, name: Name, region: RegionId, ty: Type) {
        self.frame.cleanups.push(Cleanup { region, ty: ty.unqualified().clone() });
        self.frame.scope.bind(name, Entity::Local(Local::new(region, ty)));
    }

    fn declare_variable(&mut self, variable: &'p Variable, states: Vec<State>) -> Vec<State> {
        let qualifiers = variable.qualifiers;
        if qualifiers.is_extern && !qualifiers.shared {
            return states;
        }
        self.state = states.first().cloned().unwrap_or_default();
        let scope = self.frame.scope.clone();
        let (ty, is_const) = self.resolver().qualified_type(&variable.ty, &scope).split_const();
        let (mut ty, is_const) = (with_length(ty, variable), is_const || qualifiers.is_constexpr);
        if qualifiers.shared || qualifiers.is_static {
            return self.declare_static(variable, ty, states);
        }
        let template = if ty == Type::Unknown { self.bare_template(&variable.ty) } else { None };
        let (region, is_deduced) = (RegionId(self.fresh()), has_auto(&variable.ty) || template.is_some());
        let birth = Birth::Local(variable.name, variable.span);
        if !is_deduced {
            self.bind_local(variable.name, region, ty.clone().const_if(is_const));
        }
        let (mut first, mut held) =
            (true, Cleanup { region: RegionId(Derived::HeldTemporary.of(region.0)), ty: Type::Unknown });
        let writes_last = (ty.is_arithmetic() || matches!(ty, Type::Pointer(_)))
            && walk::initializers(&variable.init).iter().all(walk::is_pure);
        let states = self.on_each_of(writes_last, states, |exec| {
            if is_deduced {
                return exec.initialize_deduced(variable, template.as_ref(), region, &mut ty, &mut held);
            }
            // The length of an array may differ from path to path.
            let own = match !std::mem::take(&mut first) && matches!(ty, Type::Array(..)) {
                true => exec.variable_type(variable, &exec.frame.scope.clone()),
                false => ty.clone(),
            };
            exec.make_storage(region, &own, birth.clone());
            match walk::initializers(&variable.init) {
                [only] if own.is_reference() && !matches!(only.kind, ExprKind::Expand(_)) => {
                    let given = exec.evaluate_argument(only)?;
                    exec.on_flow(&Flow::Assigned {
                        source: &given,
                        place: &Operand::place(region.start(), own.clone(), variable.span),
                    });
                    exec.bind_reference(region, &own, given, &mut held)
                }
                _ => {
                    exec.initialize(&region.start(), &own, &variable.init, variable.span)?;
                    if exec.construct_foreign(&variable.ty, &own, &variable.init) {
                        exec.escape(region);
                    }
                    if own.is_unknown()
                        && exec.context.launch.is_some()
                        && matches!(variable.init, Init::Args(_) | Init::Braces(_))
                    {
                        exec.kernels.holders.insert(region);
                    }
                    if qualifiers.is_constexpr && exec.context.launch.is_some() {
                        exec.mark_as_constant(region, &own);
                    }
                    Ok(())
                }
            }
        });
        self.frame.cleanups.extend((!held.ty.is_unknown()).then_some(held));
        if is_deduced {
            self.bind_local(variable.name, region, ty.clone().const_if(is_const));
        }
        let hops = match &variable.init {
            Init::Copy(expr) if matches!(ty.unqualified(), Type::Pointer(_)) => self.hops(expr),
            _ => 0,
        };
        if hops > 0 {
            self.frame
                .scope
                .bind(variable.name, Entity::Local(Local { hops, ..Local::new(region, ty.const_if(is_const)) }));
        }
        states
    }

    /// What a `constexpr` integer holds is the same for every thread, even where it comes from code out of sight.
    pub(super) fn mark_as_constant(&mut self, variable: RegionId, ty: &Type) {
        let Some(int) = ty.integer().or(ty.is_unknown().then_some(INT)) else { return };
        let value = self.read(&variable.start(), ty);
        let is_opaque = |atom: &Atom| atom.is_symbol(Source::Opaque);
        if let Some(poly) = value.poly().filter(|it| it.find(&is_opaque).is_some()) {
            let range = poly.bounds().meet(Range::of(int));
            let constant = Poly::symbol(Derived::OpenParameter.of(poly.id()), Source::Constant, range);
            self.write(&variable.start(), ty, constant.into());
        }
    }

    /// Gives `ty` the type that `auto`, or a class template's name, turns out to stand for.
    fn initialize_deduced(
        &mut self,
        variable: &'p Variable,
        template: Option<&Rc<[Found<'p>]>>,
        region: RegionId,
        ty: &mut Type,
        held: &mut Cleanup,
    ) -> Run<()> {
        let exprs = walk::initializers(&variable.init);
        let (mut given, is_list) = (self.arguments(exprs)?, matches!(variable.init, Init::Braces(_)));
        if let (None, Some([only])) = (template, given.first().and_then(CallArgument::list)) {
            given = vec![only.given.clone()];
        }
        *ty = match (template, &given[..], &variable.ty) {
            (Some(template), ..) => self
                .resolver()
                .deduce_class(template, &types_of(&given), is_list)
                .const_if(matches!(variable.ty, TypeExpr::Const(_))),
            (None, [only], TypeExpr::DecltypeAuto) => {
                self.declared_type(&exprs[0], &only.operand, &self.frame.scope.clone())
            }
            (None, [only], written) => shaped_like(written, &only.operand.expr_type()),
            _ => Type::Unknown,
        };
        let own = ty.unqualified();
        self.make_storage(region, own, Birth::Local(variable.name, variable.span));
        match template {
            Some(_) if own.is_unknown() => drop(self.call_unseen(None, &given, false, variable.span)),
            None if own.is_reference() && given.len() == 1 => {
                self.bind_reference(region, own, given.remove(0), held)?
            }
            _ if given.len() == 1 && (is_list || template.is_none()) => {
                self.initialize_from(&region.start(), own, given.remove(0))?
            }
            _ => self.initialize_with(&region.start(), own, given, variable.span)?,
        }
        Ok(())
    }

    pub(crate) fn variable_type(&mut self, variable: &'p Variable, scope: &Scope<'p>) -> Type {
        with_length(self.resolver().resolve_type(&variable.ty, scope), variable)
    }

    /// `decltype(expr)`, where `expr` has given `operand`.
    pub(super) fn declared_type(&mut self, expr: &'p Expr, operand: &Operand, scope: &Scope<'p>) -> Type {
        let own = operand.qualified_type();
        if expr.names_entity() {
            return self.entity_type(expr, scope).unwrap_or(own);
        }
        // An object that unseen code returns by value has no storage, and is marked as expiring too.
        let has_storage = self.state.region(operand.value.address().region).is_some();
        match operand.category {
            _ if own.is_unknown() => own,
            Category::Place => own.reference(),
            Category::Expiring if has_storage => own.rvalue_reference(),
            _ => own,
        }
    }

    /// The type that a local variable or a field is declared with.
    fn entity_type(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Option<Type> {
        let entity = match &expr.kind {
            ExprKind::Name(path) => self.resolver().lookup_path(scope, path)?,
            ExprKind::Member { object, arrow, member } => {
                let (_, object) = self.speculate(scope, |exec| exec.object(object, *arrow))?;
                let class = self.part_named(&object, member)?.ty.class()?;
                self.resolver().member(class, member.last_name())?
            }
            _ => return None,
        };
        match entity {
            Entity::Local(local) if local.is_binding => Some(local.ty.target().clone()),
            Entity::Local(local) => Some(local.declared_type()),
            Entity::Field(class, name) => {
                let Field { ty, is_const, .. } = self.resolver().field(class, name)?;
                Some(if let Type::Int(int) = ty { Type::Int(int.declared()) } else { ty }.const_if(is_const))
            }
            _ => None,
        }
    }

    /// The result type of the running function, if it is to be deduced from this `return`.
    pub(super) fn deduced_result(&mut self, expr: &'p Expr, returned: &Operand) -> Type {
        let ty = match self.frame.written_result {
            Some(TypeExpr::DecltypeAuto) => self.declared_type(expr, returned, &self.frame.scope.clone()),
            Some(TypeExpr::Decltype(written)) if !written.names_entity() => {
                let is_lvalue = matches!(written.kind, ExprKind::Name(_) | ExprKind::Member { .. })
                    && returned.category == Category::Place;
                let own = self.declared_type(expr, returned, &self.frame.scope.clone());
                Some(if is_lvalue && !own.is_unknown() { returned.qualified_type().reference() } else { own })
                    .filter(Type::is_reference)
                    .unwrap_or_else(|| returned.ty.decayed())
            }
            written => written
                .and_then(|it| deduced_from(it, &returned.expr_type()))
                .unwrap_or_else(|| returned.qualified_type().decayed()),
        };
        ty.split_const().0
    }

    /// Makes a variable's storage and initializes it.
    pub(super) fn define(
        &mut self,
        region: RegionId,
        ty: &Type,
        name: Name,
        span: Span,
        given: CallArgument<'p>,
    ) -> Run<()> {
        self.make_storage(region, ty, Birth::Local(name, span));
        self.initialize_from(&region.start(), ty, given)
    }
}
