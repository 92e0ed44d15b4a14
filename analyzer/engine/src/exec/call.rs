//! Works out what a call calls, and evaluates its arguments.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::source::Span;
use cudalint_cuda::api;
use cudalint_domain::{RegionId, Value};
use cudalint_sema::{ArgumentType, Candidate, Choice, ClassId, Entity, Found, ItemType, Packs, Scope, Type};
use cudalint_syntax::ir::{Call, Expr, ExprKind, Path};
use cudalint_syntax::walk;

use super::Executor;
use super::callable::Callable;
use super::list::Item;
use super::names::{Request, types_of};
use super::operand::Operand;
use super::paths::Run;
use crate::model::Own;

/// An argument or an initializer.
#[derive(Clone)]
pub(crate) struct CallArgument<'p> {
    pub operand: Operand,
    pub expr: Option<&'p Expr>,
    /// Its type before any cast to an untyped pointer.
    pub uncast: Type,
    /// The elements of a brace list, which has no type or value of its own.
    items: Option<Rc<[Item<'p>]>>,
}

impl<'p> CallArgument<'p> {
    pub fn of(operand: Operand) -> CallArgument<'p> {
        CallArgument { uncast: operand.ty.clone(), operand, expr: None, items: None }
    }

    pub fn of_list(items: Rc<[Item<'p>]>, span: Span) -> CallArgument<'p> {
        CallArgument { items: Some(items), ..CallArgument::of(Operand::value(Value::Unset, Type::Unknown, span)) }
    }

    pub fn written(self, expr: &'p Expr) -> CallArgument<'p> {
        CallArgument { expr: Some(expr), ..self }
    }

    pub fn list(&self) -> Option<&[Item<'p>]> {
        self.items.as_deref()
    }

    pub fn argument_type(&self) -> ArgumentType {
        let item = |item: &Item| ItemType { designator: item.designator, given: item.given.argument_type() };
        ArgumentType {
            operand: self.operand.expr_type(),
            is_zero_literal: self.expr.is_some_and(|expr| matches!(expr.kind, ExprKind::Int(0, _))),
            items: self.list().map(|items| items.iter().map(item).collect()),
        }
    }

    /// It is written as `0` or `nullptr`, with or without a cast.
    pub fn is_null_literal(&self) -> bool {
        self.expr.is_some_and(|it| matches!(walk::without_casts(it).kind, ExprKind::Null | ExprKind::Int(0, _)))
    }

    /// Moves the argument to another place in the source, as a default argument is moved to its call.
    pub fn at(mut self, span: Span) -> CallArgument<'p> {
        self.operand.span = span;
        self
    }
}

/// A pointer that says nothing of what it points to.
pub(super) fn is_untyped(ty: &Type) -> bool {
    matches!(ty, Type::Pointer(_)) && ty.pointee().is_some_and(|inner| *inner == Type::Void || is_untyped(inner))
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn evaluate_argument(&mut self, expr: &'p Expr) -> Run<CallArgument<'p>> {
        let (operand, uncast) = match &expr.kind {
            ExprKind::List(elements) => {
                return Ok(CallArgument {
                    expr: Some(expr),
                    ..CallArgument::of_list(self.items(elements)?.into(), expr.span)
                });
            }
            ExprKind::Cast(ty, inner) => {
                let (ty, inner) = (self.local_type(ty), self.evaluate_argument(inner)?);
                let holds_address = ty.integer().is_some() && inner.uncast.pointee().is_some();
                let uncast = (is_untyped(&ty) || holds_address).then(|| inner.uncast.clone());
                (Operand { span: expr.span, ..self.cast(inner, &ty)? }, uncast)
            }
            _ => {
                let uncast = walk::name(expr).and_then(|name| match self.frame.scope.own(name)? {
                    Entity::Local(local) => local.uncast.clone(),
                    _ => None,
                });
                (self.evaluate(expr)?, uncast)
            }
        };
        Ok(CallArgument {
            uncast: uncast.unwrap_or_else(|| operand.ty.clone()),
            operand,
            expr: Some(expr),
            items: None,
        })
    }

    pub(crate) fn arguments(&mut self, exprs: &'p [Expr]) -> Run<Vec<CallArgument<'p>>> {
        let mut given = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match &expr.kind {
                ExprKind::Expand(pattern) => given.extend(self.expand(pattern)?),
                _ => given.push(self.evaluate_argument(expr)?),
            }
        }
        Ok(given)
    }

    /// The pattern once for each element of the packs that it names.
    pub(super) fn expand(&mut self, pattern: &'p Expr) -> Run<Vec<CallArgument<'p>>> {
        let (scope, packs) = (self.frame.scope.clone(), Packs::in_expression(pattern, &self.frame.scope));
        let Some(length) = packs.length() else {
            return Ok(vec![CallArgument::of(self.unknown_expansion(pattern))]);
        };
        let elements = (0..length).map(|at| {
            packs.bind(at, &mut self.frame.scope);
            self.evaluate_argument(pattern).map(|given| CallArgument { expr: None, ..given })
        });
        let elements = elements.collect();
        self.frame.scope = scope;
        elements
    }

    /// A pattern that runs an unknown number of times.
    pub(super) fn unknown_expansion(&mut self, pattern: &'p Expr) -> Operand {
        let mut named = Vec::new();
        walk::expression(pattern, &mut |expr| named.extend(walk::name(expr)));
        for name in named.into_iter().filter(|_| !walk::is_pure(pattern)) {
            if let Some(Entity::Local(local)) = self.frame.scope.own(name) {
                self.invalidate(RegionId::of(local));
            }
        }
        self.unknown(Type::Unknown, pattern.span)
    }

    /// Through how many wrappers the variables in an expression have all been passed.
    pub(crate) fn hops(&self, expr: &Expr) -> u8 {
        let mut least = None;
        if self.frame.is_wrapper {
            walk::expression(expr, &mut |inner| {
                if let Some(Entity::Local(local)) = walk::name(inner).and_then(|name| self.frame.scope.own(name)) {
                    least = Some(least.unwrap_or(u8::MAX).min(local.hops));
                }
            });
        }
        least.unwrap_or(0)
    }

    pub(crate) fn explicit_arguments(&mut self, path: &'p Path) -> Vec<Entity<'p>> {
        let written = path.segments.last().and_then(|last| last.args.as_deref());
        written.map(|written| self.local_arguments(written)).unwrap_or_default()
    }

    pub(super) fn function_value(&mut self, found: Rc<[Found<'p>]>, path: &'p Path, span: Span) -> Operand {
        let explicit = self.explicit_arguments(path);
        let key =
            explicit.iter().map(Entity::key).fold(mix(name_key(&found[0].name), found[0].scope.instance.key()), mix);
        let value = self
            .unit
            .callables
            .intern((found[0].scope.namespace.key() as usize, key), Callable::Overloads { found, explicit });
        self.note_function_named(&value);
        Operand::value(value, Type::Function, span)
    }

    pub(super) fn api_function(&mut self, name: Name, span: Span) -> Option<Operand> {
        let api = api::lookup(name).filter(|api| !api.by_convention)?;
        Some(Operand::value(
            self.unit.callables.intern((usize::MAX, name_key(&name)), Callable::Api(api)),
            Type::Function,
            span,
        ))
    }

    pub(super) fn call(&mut self, call: &'p Call, span: Span) -> Run<Operand> {
        if let Some(configuration) = &call.launch {
            return self.launch_by_chevrons(call, configuration, span);
        }
        match &call.callee.kind {
            ExprKind::Name(path) => self.call_by_name(call, path, span),
            ExprKind::Member { object, arrow, member } => {
                let is_indirect = self.context.launch.is_some() && (*arrow || self.is_indirect(object));
                let object = self.object(object, *arrow)?;
                let given = self.arguments(&call.args)?;
                self.call_member(object, is_indirect, member, given, call, span)
            }
            _ => {
                let callee = self.evaluate(&call.callee)?;
                let given = self.arguments(&call.args)?;
                self.call_value(callee, given, Some(call), span)
            }
        }
    }

    fn call_by_name(&mut self, call: &'p Call, path: &'p Path, span: Span) -> Run<Operand> {
        let (name, entity) = (path.last_name(), self.find(path));
        let modelled = self.models_of(call, path, entity.as_ref(), None, span);
        if let Some(result) = self.call_as_written(&modelled)? {
            return Ok(result);
        }
        let outer = std::mem::replace(&mut self.context.literals_matter, modelled.is_api());
        let given = self.arguments(&call.args);
        self.context.literals_matter = outer;
        let mut given = given?;
        if let Some(result) = self.call_configured(&modelled, &given)? {
            return Ok(result);
        }
        let is_bare = path.segments.len() == 1 && !path.global;
        let named = match entity {
            Some(Entity::Type(ty)) => return self.construct_from(&ty.split_const().0, given, span),
            Some(Entity::Template(template)) => {
                return match self.resolver().deduce_class(&template, &types_of(&given), false) {
                    ty @ Type::Class(..) => self.construct_from(&ty, given, span),
                    _ => Ok(self.call_unseen(None, &given, false, span)),
                };
            }
            Some(Entity::Functions(found)) => Some(found),
            Some(entity @ (Entity::Local(_) | Entity::Constant(..) | Entity::Global(_) | Entity::Field(..))) => {
                let callee = self.entity_operand(entity, path, span)?;
                return self.call_value(callee, given, Some(call), span);
            }
            Some(_) => return Ok(self.call_unseen(None, &given, false, span)),
            None => None,
        };
        let is_method = named.as_ref().is_some_and(|found| found[0].scope.class.is_some());
        let overloads = if is_bare && !is_method { self.with_associated(named, name, &given, span) } else { named };
        let this = self.frame.this.clone().filter(|_| is_method);
        let this = this.map(|this| self.part_named(&this, path).unwrap_or(this));
        let explicit = if overloads.is_some() { self.explicit_arguments(path) } else { Vec::new() };
        let request = Request { explicit: &explicit, object: this.as_ref(), ..Request::of(&given) };
        let mut candidate = overloads.as_ref().and_then(|found| self.select_at(found, request, span).one());
        let defined = candidate.as_ref().filter(|it| it.has_body() && !self.is_running(it.function));
        let own = Own { is_declared: overloads.is_some(), is_method, defined };
        if let Some(result) = self.call_library(&modelled, &own, &mut given)? {
            return Ok(result);
        }
        if is_bare && let Some(this) = &this {
            if let Some(method) = candidate.as_ref().filter(|_| self.context.launch.is_some()) {
                self.note_method_call(this, method, span);
            }
            candidate = self.dispatched(this, name, candidate, &given);
        }
        match (candidate, overloads) {
            (Some(candidate), _) => self.invoke(&candidate, this, given, span),
            (None, Some(found)) => Ok(self.call_undecided(&found, this, given, span)),
            (None, None) => Ok(self.call_undeclared(call, path, &modelled, &given, span)),
        }
    }

    fn call_member(
        &mut self,
        object: Operand,
        is_indirect: bool,
        member: &'p Path,
        given: Vec<CallArgument<'p>>,
        call: &'p Call,
        span: Span,
    ) -> Run<Operand> {
        let name = member.last_name();
        let Some(object) = self.part_named(&object, member) else {
            return Ok(self.call_unknown_method(&object, name, &given, span));
        };
        if name.starts_with('~') {
            return self.destroy(&object.value.address(), &object.ty, span).map(|()| Operand::void(span));
        }
        let declared = object.ty.class().and_then(|class| self.resolver().member(class, name));
        if !span.is_built_in() && object.ty.class().is_none_or(|class| !self.unit.sema.class(class).is_built_in()) {
            let modelled = self.models_of(call, member, declared.as_ref(), Some(&object.ty), span);
            if let Some(result) = self.call_configured(&modelled, &given)? {
                return Ok(result);
            }
        }
        match declared {
            Some(Entity::Functions(found)) => {
                let explicit = self.explicit_arguments(member);
                let request = Request { explicit: &explicit, object: Some(&object), ..Request::of(&given) };
                let mut candidate = self.select(&found, request).one();
                if member.segments.len() == 1 {
                    if let Some(method) = candidate.as_ref().filter(|_| is_indirect) {
                        self.note_method_call(&object, method, span);
                    }
                    candidate = self.dispatched(&object, name, candidate, &given);
                }
                match candidate {
                    Some(candidate) => self.invoke(&candidate, Some(object), given, span),
                    None => self.call_through_interface(&found, object, given, span),
                }
            }
            Some(Entity::Field(..)) => {
                let callee = self.field_of(&object, name, span);
                self.call_value(callee, given, Some(call), span)
            }
            _ => Ok(self.call_unknown_method(&object, name, &given, span)),
        }
    }

    pub(super) fn dynamic_class(&mut self, object: &Operand) -> Option<ClassId> {
        let cell = self.state.region(object.value.region()?)?.cell(&object.value.address().offset)?;
        if let Value::Class(ty) = cell.value { Some(ty.class) } else { None }
    }

    /// The overrider that a virtual call reaches, or `None` if the object's type is not known.
    fn dispatched(
        &mut self,
        object: &Operand,
        name: Name,
        named: Option<Candidate<'p>>,
        given: &[CallArgument<'p>],
    ) -> Option<Candidate<'p>> {
        let named = named?;
        if !named.declared.qualifiers.is_virtual && !self.resolver().has_virtual(named.scope.class?, name) {
            return Some(named);
        }
        match self.dynamic_class(object).and_then(|class| self.resolver().member(class, name))? {
            Entity::Functions(found) => {
                let object = Operand { is_const: named.declared.qualifiers.is_const_method, ..object.clone() };
                self.select(&found, Request { object: Some(&object), ..Request::of(given) }).one()
            }
            _ => None,
        }
    }

    /// Calls a method by its name. `None` where the object has no such method.
    pub(super) fn call_method(
        &mut self,
        object: &Operand,
        name: Name,
        given: Vec<CallArgument<'p>>,
        span: Span,
    ) -> Run<Option<Operand>> {
        self.call_method_for(name, Request { object: Some(object), ..Request::of(&given) }, span)
    }

    pub(super) fn call_method_for(&mut self, name: Name, request: Request<'_, 'p>, span: Span) -> Run<Option<Operand>> {
        let Some(object) = request.object else { return Ok(None) };
        let Some(Entity::Functions(found)) = object.ty.class().and_then(|class| self.resolver().member(class, name))
        else {
            return Ok(None);
        };
        let named = match self.select(&found, request) {
            Choice::NoneFits => return Ok(None),
            choice => choice.one(),
        };
        let (this, given) = (Some(object.clone()), request.given.to_vec());
        match self.dispatched(object, name, named, &given) {
            Some(candidate) => self.invoke(&candidate, this, given, span).map(Some),
            None => Ok(Some(self.call_undecided(&found, this, given, span))),
        }
    }

    /// Calls the operator that is defined for a class or an enum. `None` where the built-in one applies.
    pub(super) fn overloaded(&mut self, symbol: &str, given: &[CallArgument<'p>], span: Span) -> Run<Option<Operand>> {
        let has_class = given.iter().any(|it| it.operand.ty.class().is_some());
        let name = Name::from(format!("operator{symbol}").as_str());
        let as_method = Request { object: Some(&given[0].operand), ..Request::of(&given[1..]) };
        if let Some(result) = self.call_method_for(name, as_method.strict(), span)? {
            return Ok(Some(result));
        }
        // An operator for some other class could be mistaken for this one's.
        if given.iter().all(|it| !it.operand.ty.is_unknown()) {
            let scope = Scope::of_namespace(self.frame.scope.unit, self.frame.scope.namespace);
            let visible = if let Some(Entity::Functions(found)) = self.resolver().lookup(&scope, name) {
                Some(found)
            } else {
                None
            };
            if let Some(found) = self.with_associated(visible, name, given, span) {
                match self.select(&found, Request::of(given).strict()) {
                    // A built-in operator takes an enum better than one that needs a conversion.
                    Choice::One(candidate)
                        if !has_class && !self.resolver().takes_exactly(&candidate, &types_of(given)) => {}
                    Choice::Undecided if !has_class => {}
                    Choice::One(candidate) => return self.invoke(&candidate, None, given.to_vec(), span).map(Some),
                    Choice::Undecided => return Ok(Some(self.call_undecided(&found, None, given.to_vec(), span))),
                    Choice::NoneFits => {}
                }
            }
        }
        self.call_method_for(name, as_method, span)
    }

    pub(super) fn call_value(
        &mut self,
        callee: Operand,
        given: Vec<CallArgument<'p>>,
        call: Option<&'p Call>,
        span: Span,
    ) -> Run<Operand> {
        if let Some(class) = callee.ty.class() {
            if self.context.launch.is_some()
                && self.resolver().layout(class).polymorphic
                && call.is_some_and(|it| self.is_indirect(&it.callee))
                && let Some(Entity::Functions(found)) = self.resolver().member(class, "operator()".into())
                && let Some(method) =
                    self.select(&found, Request { object: Some(&callee), ..Request::of(&given) }).one()
            {
                self.note_method_call(&callee, &method, span);
            }
            let result = self.call_method(&callee, "operator()".into(), given.clone(), span)?;
            return Ok(result.unwrap_or_else(|| self.call_unknown_method(&callee, "operator()".into(), &given, span)));
        }
        let Value::Function(id) = self.load(callee.clone())?.value else {
            return Ok(self.call_unknown_value(&callee.ty, &given, span));
        };
        if self.context.launch.is_some() {
            self.note_indirect_call(id, &callee, span);
        }
        match self.unit.callables[id].clone() {
            Callable::Api(api) => self.call_api(api, given, call, span),
            callable => match self.resolve_callable(&callable, &given) {
                Some((candidate, this)) => self.invoke(&candidate, this, given, span),
                None => {
                    self.make_stale(None);
                    Ok(self.call_unseen(None, &given, true, span))
                }
            },
        }
    }

    /// The function that a callable means for these arguments, and the `this` that a closure has captured.
    pub(crate) fn resolve_callable(
        &mut self,
        callable: &Callable<'p>,
        given: &[CallArgument<'p>],
    ) -> Option<(Candidate<'p>, Option<Operand>)> {
        match callable {
            Callable::Overloads { found, explicit } => {
                Some((self.select(found, Request { explicit, ..Request::of(given) }).one()?, None))
            }
            Callable::Closure { lambda, scope, this, .. } => {
                let function = &lambda.function;
                let candidate =
                    Candidate { decl: None, function, declared: function, scope: scope.clone(), arguments: Vec::new() };
                Some((candidate, this.clone()))
            }
            Callable::Api(_) => None,
        }
    }
}
