//! Works out what a call calls, and evaluates its arguments.

use std::rc::Rc;

use smallvec::SmallVec;

use super::library::is_primitive;
use super::paths::Run;
use super::resolve::{Candidate, Entity, Found, Scope};
use super::value::{FunctionId, Operand, RegionId, Value};
use super::{Engine, walk};
use crate::Name;
use crate::cuda::api::{self, Api};
use crate::ir::{Call, Element, Expr, ExprKind, Lambda, Path};
use crate::program::{ClassId, Type};
use crate::source::Span;
use crate::trie::{mix, name_key};

/// An argument or an initializer. A brace list is not evaluated until its type is known.
#[derive(Clone)]
pub(super) struct Given<'p> {
    pub operand: Operand,
    pub expr: Option<&'p Expr>,
    /// Its type before any cast to an untyped pointer.
    pub uncast: Type,
}

impl<'p> Given<'p> {
    pub fn of(operand: Operand) -> Given<'p> {
        Given { uncast: operand.ty.clone(), operand, expr: None }
    }

    pub fn list(&self) -> Option<&'p [Element]> {
        match &self.expr?.kind {
            ExprKind::List(elements) => Some(elements),
            _ => None,
        }
    }
}

pub(super) fn operands(given: &[Given]) -> SmallVec<[Operand; 4]> {
    given.iter().map(|given| given.operand.clone()).collect()
}

/// What a [`FunctionId`] stands for.
#[derive(Clone)]
pub(super) enum Callable<'p> {
    Overloads { found: Rc<[Found<'p>]>, explicit: Vec<Entity<'p>> },
    Closure { lambda: &'p Lambda, scope: Scope<'p>, this: Option<Operand>, captured: Vec<RegionId> },
    Api(&'static Api),
}

/// A pointer that says nothing of what it points to.
pub(super) fn is_untyped(ty: &Type) -> bool {
    match ty {
        Type::Pointer(inner) => **inner == Type::Void || (inner.pointee().is_some() && is_untyped(inner)),
        _ => false,
    }
}

impl<'p> Engine<'p> {
    pub(super) fn given(&mut self, expr: &'p Expr) -> Run<Given<'p>> {
        let (operand, uncast) = match &expr.kind {
            ExprKind::List(_) => (Operand::value(Value::Unset, Type::Unknown, expr.span), None),
            ExprKind::Cast(ty, inner) => {
                let (ty, inner) = (self.local_type(ty), self.given(inner)?);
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
        Ok(Given { uncast: uncast.unwrap_or_else(|| operand.ty.clone()), operand, expr: Some(expr) })
    }

    pub(super) fn arguments(&mut self, exprs: &'p [Expr]) -> Run<Vec<Given<'p>>> {
        let mut given = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match &expr.kind {
                ExprKind::Expand(pattern) => given.extend(self.expand(pattern)?),
                _ => given.push(self.given(expr)?),
            }
        }
        Ok(given)
    }

    /// The pattern once for each element of the packs that it names.
    pub(super) fn expand(&mut self, pattern: &'p Expr) -> Run<Vec<Given<'p>>> {
        let (scope, mut packs) = (self.frame.scope.clone(), Vec::new());
        walk::expression(pattern, &mut |expr| {
            if let Some((name, Entity::Pack(pack))) = walk::name(expr).and_then(|name| Some((name, scope.own(name)?))) {
                packs.push((name, pack.clone()));
            }
        });
        let Some(length) = packs.iter().map(|(_, pack)| pack.len()).min() else {
            return Ok(vec![Given::of(self.unknown(Type::Unknown, pattern.span))]);
        };
        let elements = (0..length).map(|at| {
            packs.iter().for_each(|(name, pack)| self.frame.scope.bind(*name, pack[at].clone()));
            self.given(pattern).map(|given| Given { expr: None, ..given })
        });
        let elements = elements.collect();
        self.frame.scope = scope;
        elements
    }

    /// Through how many wrappers the variables in an expression have all been passed.
    pub(super) fn hops(&self, expr: &Expr) -> u8 {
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

    pub(super) fn intern(&mut self, key: (usize, u64), callable: Callable<'p>) -> Value {
        let next = FunctionId(self.callables.len() as u32);
        let id = *self.callable_ids.entry(key).or_insert(next);
        match self.callables.get_mut(id.0 as usize) {
            Some(known) => *known = callable,
            None => self.callables.push(callable),
        }
        Value::Function(id)
    }

    fn explicit_arguments(&mut self, path: &'p Path) -> Vec<Entity<'p>> {
        let written = path.segments.last().and_then(|last| last.args.as_deref());
        written.map(|written| self.template_arguments(&self.frame.scope.clone(), written)).unwrap_or_default()
    }

    pub(super) fn function_value(&mut self, found: Rc<[Found<'p>]>, path: &'p Path, span: Span) -> Operand {
        let explicit = self.explicit_arguments(path);
        let key = explicit.iter().map(Entity::key).fold(mix(name_key(&found[0].name), found[0].scope.key), mix);
        let value =
            self.intern((found[0].scope.namespace.key() as usize, key), Callable::Overloads { found, explicit });
        Operand::value(value, Type::Function, span)
    }

    pub(super) fn api_function(&mut self, name: Name, span: Span) -> Option<Operand> {
        let api = api::lookup(name).filter(|api| !api.by_convention)?;
        Some(Operand::value(self.intern((usize::MAX, name_key(&name)), Callable::Api(api)), Type::Function, span))
    }

    pub(super) fn call(&mut self, call: &'p Call, span: Span) -> Run<Operand> {
        if let Some(configuration) = &call.launch {
            return self.launch_by_chevrons(call, configuration, span);
        }
        match &call.callee.kind {
            ExprKind::Name(path) => self.call_by_name(call, path, span),
            ExprKind::Member { object, arrow, member } => {
                let object = self.object(object, *arrow)?;
                let given = self.arguments(&call.args)?;
                self.call_member(object, member, given, call, span)
            }
            _ => {
                let callee = self.evaluate(&call.callee)?;
                let given = self.arguments(&call.args)?;
                self.call_value(callee, given, Some(call), span)
            }
        }
    }

    fn call_by_name(&mut self, call: &'p Call, path: &'p Path, span: Span) -> Run<Operand> {
        let name = path.last_name();
        if let Some(result) = self.call_special_form(name, call, span)? {
            return Ok(result);
        }
        let entity = if is_primitive(&name) { None } else { self.find(path) };
        let api = api::lookup(name).filter(|api| api.accepts(call.args.len()));
        let outer = std::mem::replace(&mut self.literals_matter, api.is_some());
        let given = self.arguments(&call.args);
        self.literals_matter = outer;
        let given = given?;
        if let Some(result) = self.call_configured(name, &given, call, span)? {
            return Ok(result);
        }
        let is_bare = path.segments.len() == 1;
        let overloads = match entity {
            Some(Entity::Type(ty)) => return self.construct_from(&ty, given, span),
            Some(Entity::Functions(found)) => Some(found),
            Some(entity @ (Entity::Local(_) | Entity::Constant(..) | Entity::Global(_) | Entity::Field(..))) => {
                let callee = self.entity_operand(entity, path, span)?;
                return self.call_value(callee, given, Some(call), span);
            }
            Some(_) => return Ok(self.call_unseen(None, &given, false, span)),
            None if is_bare && given.iter().any(|it| it.operand.ty.class().is_some()) => {
                self.found_by_arguments(name, &operands(&given))
            }
            None => None,
        };
        let explicit = if overloads.is_some() { self.explicit_arguments(path) } else { Vec::new() };
        let mut candidate = overloads.as_ref().and_then(|found| self.select(found, &explicit, &operands(&given)));
        let is_defined = candidate.as_ref().is_some_and(|it| it.has_body() && !self.is_running(it.function));
        if let Some(api) = api.filter(|api| !is_defined && (overloads.is_none() || !api.by_convention)) {
            return self.call_api(api, given, Some(call), span);
        }
        let is_standard = is_bare || path.segments.iter().any(|segment| matches!(&*segment.name, "std" | "thrust"));
        let is_method = overloads.as_ref().is_some_and(|found| found[0].scope.class.is_some());
        if !is_defined
            && is_standard
            && !is_method
            && let Some(result) = self.call_library(name, &given, span)?
        {
            return Ok(result);
        }
        let this = self.frame.this.clone().filter(|_| is_method);
        if is_bare && let Some(this) = &this {
            candidate = self.dispatched(this, name, candidate, &given);
        }
        match (candidate, overloads) {
            (Some(candidate), _) => self.invoke(&candidate, this, given, span),
            (None, Some(found)) => Ok(self.call_undecided(&found, this, given, span)),
            (None, None) => Ok(self.call_undeclared(call, path, &given, span)),
        }
    }

    /// Functions of this name in the namespaces of the arguments' classes.
    fn found_by_arguments(&mut self, name: Name, operands: &[Operand]) -> Option<Rc<[Found<'p>]>> {
        operands.iter().filter_map(|operand| operand.ty.class()).find_map(|class| {
            let scope = self.class(class).scope.clone();
            let friends =
                self.class(class).ir.members.iter().filter(|it| it.is_friend && it.names.iter().any(|it| it.0 == name));
            let friends: Rc<[_]> = friends.map(|decl| Found { decl, name, scope: scope.clone() }).collect();
            match self.in_namespace(self.frame.scope.unit, scope.namespace, name) {
                _ if !friends.is_empty() => Some(friends),
                Some(Entity::Functions(found)) => Some(found),
                _ => None,
            }
        })
    }

    fn call_member(
        &mut self,
        object: Operand,
        member: &'p Path,
        given: Vec<Given<'p>>,
        call: &'p Call,
        span: Span,
    ) -> Run<Operand> {
        let name = member.last_name();
        if name.starts_with('~') {
            return self.destroy(&object.value.address(), &object.ty, span).map(|()| Operand::void(span));
        }
        let entity = match object.ty.class() {
            Some(_) if member.segments.len() > 1 => self.find(member),
            Some(class) => self.member(class, name),
            None => None,
        };
        match entity {
            Some(Entity::Functions(found)) => {
                let explicit = self.explicit_arguments(member);
                let mut candidate = self.select(&found, &explicit, &operands(&given));
                if member.segments.len() == 1 {
                    candidate = self.dispatched(&object, name, candidate, &given);
                }
                match candidate {
                    Some(candidate) => self.invoke(&candidate, Some(object), given, span),
                    None => Ok(self.call_undecided(&found, Some(object), given, span)),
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
        if let Value::Class(class) = cell.value { Some(class) } else { None }
    }

    /// The overrider that a virtual call reaches, or `None` if the object's type is not known.
    fn dispatched(
        &mut self,
        object: &Operand,
        name: Name,
        named: Option<Candidate<'p>>,
        given: &[Given],
    ) -> Option<Candidate<'p>> {
        let named = named?;
        let is_virtual = |engine: &mut Self, class: ClassId| {
            let found = engine.member(class, name);
            matches!(found, Some(Entity::Functions(found)) if found.iter().any(|it| it.decl.is_virtual))
        };
        let class = named.scope.class?;
        if !is_virtual(self, class)
            && !self.bases(class).iter().filter_map(Type::class).any(|base| is_virtual(self, base))
        {
            return Some(named);
        }
        match self.dynamic_class(object).and_then(|class| self.member(class, name))? {
            Entity::Functions(found) => self.select(&found, &[], &operands(given)),
            _ => None,
        }
    }

    /// `None` where the object has no such method.
    pub(super) fn call_method(
        &mut self,
        object: &Operand,
        name: Name,
        given: Vec<Given<'p>>,
        span: Span,
    ) -> Run<Option<Operand>> {
        let Some(Entity::Functions(found)) = object.ty.class().and_then(|class| self.member(class, name)) else {
            return Ok(None);
        };
        let Some(candidate) = self.select(&found, &[], &operands(&given)) else { return Ok(None) };
        match self.dispatched(object, name, Some(candidate), &given) {
            Some(candidate) => self.invoke(&candidate, Some(object.clone()), given, span).map(Some),
            None => Ok(Some(self.call_undecided(&found, Some(object.clone()), given, span))),
        }
    }

    /// An operator that a class defines.
    pub(super) fn overloaded(&mut self, symbol: &str, operands: &[Operand], span: Span) -> Run<Option<Operand>> {
        if operands.iter().all(|operand| operand.ty.class().is_none()) {
            return Ok(None);
        }
        let name = Name::from(format!("operator{symbol}").as_str());
        let given: Vec<_> = operands.iter().cloned().map(Given::of).collect();
        if let Some(result) = self.call_method(&operands[0], name, given[1..].to_vec(), span)? {
            return Ok(Some(result));
        }
        // An operator for some other class could be mistaken for this one's.
        if operands.iter().any(|operand| operand.ty.is_unknown()) {
            return Ok(None);
        }
        let scope = Scope::of_namespace(self.frame.scope.unit, self.frame.scope.namespace);
        let visible = if let Some(Entity::Functions(found)) = self.lookup(&scope, name) { Some(found) } else { None };
        let sets = [self.found_by_arguments(name, operands), visible];
        let candidate = sets.iter().flatten().find_map(|found| self.select(found, &[], operands));
        candidate.map(|candidate| self.invoke(&candidate, None, given, span)).transpose()
    }

    pub(super) fn call_value(
        &mut self,
        callee: Operand,
        given: Vec<Given<'p>>,
        call: Option<&'p Call>,
        span: Span,
    ) -> Run<Operand> {
        if callee.ty.class().is_some() {
            let result = self.call_method(&callee, "operator()".into(), given.clone(), span)?;
            return Ok(result.unwrap_or_else(|| self.call_unknown_method(&callee, "operator()".into(), &given, span)));
        }
        let is_function = callee.ty == Type::Function;
        let Value::Function(id) = self.load(callee)?.value else {
            if is_function {
                self.make_stale(None);
            }
            return Ok(self.call_unseen(None, &given, is_function, span));
        };
        match self.callables[id.0 as usize].clone() {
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

    /// With the object that a closure has captured.
    pub(super) fn resolve_callable(
        &mut self,
        callable: &Callable<'p>,
        given: &[Given],
    ) -> Option<(Candidate<'p>, Option<Operand>)> {
        match callable {
            Callable::Overloads { found, explicit } => Some((self.select(found, explicit, &operands(given))?, None)),
            Callable::Closure { lambda, scope, this, .. } => {
                let function = &lambda.function;
                let candidate =
                    Candidate { decl: None, function, declared: function, scope: scope.clone(), arguments: Vec::new() };
                Some((candidate, this.clone()))
            }
            Callable::Api(_) => None,
        }
    }

    /// Whether a call by this name, from this scope, may lead to CUDA.
    pub(super) fn may_call_cuda(&mut self, name: Name, scope: &Scope<'p>) -> bool {
        if let Some(Entity::Local(_) | Entity::Constant(..)) = scope.own(name) {
            return true;
        }
        let unit = scope.unit;
        self.program.name_reaches_cuda(name, unit) || self.program.is_cuda_method(name, unit)
    }
}
