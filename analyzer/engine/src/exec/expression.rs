//! Evaluates expressions on one path.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::integer::IntType;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Int, Notes, Pointer, Region, RegionId, Rest, Scale, Unit, Value};
use cudalint_sema::{Category, Entity, INT, Local, SIZE, Type};
use cudalint_symbolic::{Condition, Poly, Range, Source};
use cudalint_syntax::ir::{BinaryOp, Expr, ExprKind, Path, Stmt, StmtKind, TypeExpr};

use super::Executor;
use super::call::CallArgument;
use super::operand::Operand;
use super::paths::{Run, Stop};
use crate::track::Flow;

/// A constant whose value and type are unknown.
fn constant(id: u64, span: Span) -> Operand {
    Operand::value(Poly::symbol(id, Source::Constant, Range::of(INT)), Type::Unknown, span)
}

impl<'p> Executor<'_, 'p> {
    pub(crate) fn rvalue(&mut self, expr: &'p Expr) -> Run<Operand> {
        let operand = self.evaluate(expr)?;
        self.load(operand)
    }

    pub(crate) fn condition(&mut self, expr: &'p Expr) -> Run<Condition> {
        let operand = self.evaluate(expr)?;
        let scalar = self.scalar_as(operand, Some(&Type::Bool))?;
        let condition = self.truth(&scalar.value);
        self.assumed.tested = Some((expr.span, condition.clone()));
        Ok(condition)
    }

    pub(super) fn test(&mut self, expr: &'p Expr) -> Run<bool> {
        let condition = self.condition(expr)?;
        self.branch(&condition)
    }

    pub(crate) fn evaluate(&mut self, expr: &'p Expr) -> Run<Operand> {
        self.budget.steps += 1;
        let span = expr.span;
        let number = |value: i128, ty| Operand::value(Value::number(value), ty, span);
        Ok(match &expr.kind {
            ExprKind::Int(value, ty) => number((*value).into(), Type::Int(*ty)),
            ExprKind::Bool(value) => number((*value).into(), Type::Bool),
            ExprKind::Float { value, bits } => Operand::value(Value::Float(*value), Type::Float(*bits), span),
            ExprKind::Null => number(0, Type::Nothing.pointer()),
            ExprKind::String { length } => self.string(*length, span),
            ExprKind::This => match self.frame.this.clone() {
                Some(this) => Operand::value(this.value.clone(), this.qualified_type().pointer(), span),
                None => self.unknown(Type::Unknown, span),
            },
            ExprKind::Name(path) => self.name(path, span)?,
            ExprKind::Unary(op, operand) => self.unary(*op, operand, span)?,
            ExprKind::Binary(BinaryOp::Comma, first, second) => {
                self.discard_result(first)?;
                self.evaluate(second)?
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
                self.logical(*op == BinaryOp::And, a, b, span)?
            }
            ExprKind::Binary(op, a, b) => {
                let left = self.evaluate(a)?;
                let left = if matches!(op, BinaryOp::Shl | BinaryOp::Shr) && left.ty.is_unknown() {
                    left
                } else {
                    self.load(left)?
                };
                let right = self.evaluate(b)?;
                self.operate(*op, CallArgument::of(left).written(a), CallArgument::of(right).written(b), span)?
            }
            ExprKind::Assign(op, target, value) => self.assign(*op, target, value, span)?,
            ExprKind::Conditional(test, yes, no) => self.conditional(test, yes.as_deref(), no, span)?,
            ExprKind::Call(call) => self.call(call, span)?,
            ExprKind::Member { object, arrow, member } => {
                let object = self.object(object, *arrow)?;
                self.member_of(object, member, span)?
            }
            ExprKind::Index(base, index) => {
                let (base, index) = (self.rvalue(base)?, self.rvalue(index)?);
                self.index(base, index, span)?
            }
            ExprKind::Cast(..) => self.evaluate_argument(expr)?.operand,
            ExprKind::Construct(ty, init) => self.construct_value(ty, init, span)?,
            ExprKind::SizeOfType(ty) => {
                let is_value = matches!(&**ty, TypeExpr::Named(path)
                    if matches!(self.find(path), Some(Entity::Local(_) | Entity::Global(_) | Entity::Field(..))));
                let ty = match &**ty {
                    TypeExpr::Named(path) if is_value => self.name(path, span)?.ty,
                    written => self.local_type(written),
                };
                self.size_operand(ty, is_value, span)
            }
            ExprKind::SizeOfExpr(operand) => {
                let named = if let ExprKind::Name(path) = &operand.kind { Some((path, self.find(path))) } else { None };
                match named {
                    Some((_, Some(Entity::Type(ty)))) => self.size_operand(ty, false, span),
                    Some((path, None)) if path.segments.len() == 1 => {
                        self.size_operand(Type::Named(path.segments[0].name), false, span)
                    }
                    _ => {
                        let ty = self.type_of(operand, &self.frame.scope.clone());
                        self.size_operand(ty, true, span)
                    }
                }
            }
            ExprKind::SizeOfPack(name) => match self.pack_length(*name) {
                Some(length) => number(length as i128, Type::Int(SIZE)),
                None => self.unknown(Type::Int(SIZE), span),
            },
            ExprKind::New(new) => self.new_object(new, span)?,
            ExprKind::Delete { array, operand } => self.delete(*array, operand, span)?,
            ExprKind::Lambda(lambda) => self.closure(lambda, span)?,
            ExprKind::Throw(operand) => {
                let thrown = operand.as_ref().map(|operand| self.evaluate(operand)).transpose()?;
                return self.throw(thrown.map(|thrown| thrown.ty));
            }
            ExprKind::Fold { op, pattern, init, is_right } => {
                self.fold(*op, pattern, init.as_deref(), *is_right, span)?
            }
            ExprKind::Block(body) => self.block_value(body, span)?,
            ExprKind::List(_) => {
                let given = self.evaluate_argument(expr)?;
                self.call_unseen(None, &[given], false, span)
            }
            ExprKind::Unknown(operands) => {
                let given = self.arguments(operands)?;
                self.call_unseen(None, &given, self.context.launch.is_none(), span)
            }
            ExprKind::LongList(_) | ExprKind::Expand(_) => self.unknown(Type::Unknown, span),
        })
    }

    fn local(&self, path: &Path) -> Option<&Local> {
        let [only] = &path.segments[..] else { return None };
        match self.frame.scope.own(only.name)? {
            Entity::Local(local) if !path.global => Some(local),
            _ => None,
        }
    }

    pub(crate) fn find(&mut self, path: &'p Path) -> Option<Entity<'p>> {
        if let Some(local) = self.local(path) {
            return Some(Entity::Local(local.clone()));
        }
        let scope = self.frame.scope.clone();
        self.resolver().lookup_path(&scope, path)
    }

    fn string(&mut self, length: Option<u32>, span: Span) -> Operand {
        let id = RegionId(self.fresh());
        let length = length.map(|length| Poly::from(i128::from(length)));
        let kind = self.context.kind_of_locals();
        // A literal is only remembered where a CUDA call may be given it.
        if self.context.literals_matter {
            self.state.regions.insert(id.0, Region::new(kind, length.clone(), Birth::Unnamed, Rest::default()));
        }
        Operand::place(
            id.start(),
            Type::Array(Rc::new(Type::Int(IntType::CHAR)), length.map(Rc::new)).const_if(true),
            span,
        )
    }

    pub(crate) fn size_operand(&mut self, ty: Type, of_expression: bool, span: Span) -> Operand {
        let size = self
            .resolver()
            .size_of(&ty)
            .unwrap_or_else(|| Poly::symbol(self.fresh(), Source::SizeOf, Range::new(1, 1 << 24)));
        let unit = Unit::Bytes(Rc::new(Scale { ty: ty.referent().clone(), size: size.clone(), span, of_expression }));
        Operand::value(Int::noted(size, Notes { unit, ..Notes::default() }), Type::Int(SIZE), span)
    }

    fn name(&mut self, path: &'p Path, span: Span) -> Run<Operand> {
        if let Some(local) = self.local(path).filter(|local| !local.ty.is_reference()) {
            return Ok(Operand {
                is_const: local.is_const,
                ..Operand::place(RegionId::of(local).start(), local.ty.clone(), span)
            });
        }
        if let Some(entity) = self.find(path) {
            return self.entity_operand(entity, path, span);
        }
        let name = path.last_name();
        if let Some(operand) = self.built_in_variable(name, span).or_else(|| self.api_function(name, span)) {
            return Ok(operand);
        }
        // A name from a header out of sight is the same thing each time.
        Ok(match &path.segments[..] {
            [_] if self.context.launch.is_some() && self.frame.this.is_none() => constant(name_key(&name), span),
            [_, _, ..] => self.unknown_member(path, span),
            [_] => {
                let place = Operand::place(RegionId(name_key(&name)).start(), Type::Unknown, span);
                let value = self.peek(&place);
                self.entry.undeclared.entry(value.key()).or_insert((self.assumed.unseen_calls, span));
                place
            }
            _ => self.unknown(Type::Unknown, span),
        })
    }

    pub(super) fn entity_operand(&mut self, entity: Entity<'p>, path: &'p Path, span: Span) -> Run<Operand> {
        Ok(match entity {
            Entity::Local(local) => self.variable_at(RegionId::of(&local).start(), &local.declared_type(), span),
            Entity::Constant(value, ty) => match Value::from(&value) {
                Value::Unknown(id) if ty.integer().is_some() || ty.is_unknown() => Operand { ty, ..constant(id, span) },
                value => Operand::value(value, ty, span),
            },
            Entity::Global(found) => self.global(&found, path, span),
            Entity::Functions(found) => self.function_value(found, path, span),
            Entity::Field(class, name) => {
                let this = self
                    .frame
                    .this
                    .clone()
                    .filter(|this| this.ty.class().is_some_and(|own| self.resolver().derives(own, class)));
                match (this, self.resolver().field(class, name)) {
                    (Some(this), _) => {
                        let part = self.part_named(&this, path).unwrap_or(this);
                        self.field_of(&part, name, span)
                    }
                    (None, field) => self.unknown(field.map(|field| field.ty).unwrap_or_default(), span),
                }
            }
            _ if path.segments.len() > 1 => self.unknown_member(path, span),
            _ => self.unknown(Type::Unknown, span),
        })
    }

    /// `Traits::width`, where `Traits` is open or out of sight. What a kernel names in this way is a constant.
    fn unknown_member(&mut self, path: &Path, span: Span) -> Operand {
        let is_of_parameter = self.is_type_parameter(path.segments[0].name);
        if !is_of_parameter && self.context.launch.is_none() {
            return self.unknown(Type::Unknown, span);
        }
        let instance = if is_of_parameter { 0 } else { self.frame.scope.instance.key() };
        let place = if path.segments.iter().all(|it| it.args.is_none()) { 0 } else { span.start.into() };
        constant(path.segments.iter().map(|it| name_key(&it.name)).fold(mix(instance, place), mix), span)
    }

    /// A variable or a field; a reference is followed.
    pub(crate) fn variable_at(&mut self, address: Pointer, ty: &Type, span: Span) -> Operand {
        if ty.is_reference() {
            self.touch_as(&address, ty, false, span);
            let referent = match self.read(&address, ty) {
                Value::Unset => Value::Unknown(self.fresh()),
                known => known,
            };
            return Operand::place(referent.address(), ty.target().clone(), span);
        }
        Operand::place(address, ty.clone(), span)
    }

    /// The object of `a.b` or `a->b`.
    pub(super) fn object(&mut self, expr: &'p Expr, arrow: bool) -> Run<Operand> {
        let mut object = self.evaluate(expr)?;
        if !arrow {
            return Ok(object);
        }
        let mut passed = Vec::new();
        while let Some(class) = object.ty.class() {
            let span = object.span;
            let next =
                if passed.contains(&class) { None } else { self.overloaded("->", &[CallArgument::of(object)], span)? };
            object = next.unwrap_or_else(|| self.unknown(Type::Unknown, span));
            passed.push(class);
        }
        let pointer = self.load(object)?;
        Ok(self.dereference(&pointer, expr.span))
    }

    pub(crate) fn dereference(&mut self, pointer: &Operand, span: Span) -> Operand {
        match (&pointer.ty, &pointer.value) {
            (Type::Pointer(pointee), value) => Operand::place(value.address(), (**pointee).clone(), span),
            (Type::Function, _) => pointer.clone(),
            (_, Value::Pointer(_) | Value::Unknown(_)) if pointer.ty.is_unknown() => {
                Operand::place(pointer.value.address(), Type::Unknown, span)
            }
            _ => Operand::place(RegionId(self.fresh()).start(), Type::Unknown, span),
        }
    }

    /// The part of an object in which a member is looked up: the `Base` of `object.Base::member`, or else the whole.
    /// `None` where that base is out of sight.
    pub(super) fn part_named(&mut self, object: &Operand, member: &'p Path) -> Option<Operand> {
        let (Some(class), [qualifier @ .., _]) = (object.ty.class(), &member.segments[..]) else {
            return Some(object.clone());
        };
        let Some(first) = qualifier.first() else { return Some(object.clone()) };
        let is_inside =
            qualifier.iter().all(|it| it.args.is_none()) && self.resolver().member(class, first.name).is_some();
        let scope = if is_inside { &self.unit.sema.class(class).scope } else { &self.frame.scope }.clone();
        let Entity::Type(ty) = self.resolver().lookup_segments(&scope, member.global, qualifier)? else { return None };
        ty.class().filter(|base| self.resolver().derives(class, *base))?;
        let value = self.convert_address(object.value.clone(), &object.ty, &ty);
        Some(Operand { value, ty: ty.split_const().0, ..object.clone() })
    }

    fn member_of(&mut self, object: Operand, member: &'p Path, span: Span) -> Run<Operand> {
        let name = member.last_name();
        let Some(object) = self.part_named(&object, member) else {
            // It may be any member of that name.
            self.invalidate(object.value.address().region);
            return Ok(Operand::place(RegionId(self.fresh()).start(), Type::Unknown, span));
        };
        match object.ty.class().and_then(|class| self.resolver().member(class, name)) {
            Some(entity @ (Entity::Constant(..) | Entity::Global(_))) => self.entity_operand(entity, member, span),
            _ => Ok(self.field_of(&object, name, span)),
        }
    }

    pub(crate) fn field_of(&mut self, object: &Operand, name: Name, span: Span) -> Operand {
        let address = object.value.address();
        match object.ty.class().and_then(|class| Some((class, self.resolver().field(class, name)?))) {
            Some((class, field)) => {
                let address = address.at(field.offset);
                if field.variable.span.is_built_in() {
                    self.on_flow(&Flow::BuiltInField(name));
                }
                self.name_field(class, &field, &address);
                let place = self.variable_at(address, &field.ty, span);
                if field.ty.is_reference() {
                    return place;
                }
                let is_const = field.is_const || (object.is_const && !field.variable.qualifiers.is_mutable);
                let expires = matches!(object.category, Category::Expiring | Category::Temporary);
                Operand { is_const, category: if expires { Category::Expiring } else { Category::Place }, ..place }
            }
            None => {
                let member = self.state.unknown_member(&address, &name);
                // In a kernel, it matters whether other threads have it too.
                let kind = self.state.region(address.region).and_then(|it| it.kind).filter(|kind| {
                    self.context.launch.is_some() && matches!(kind, MemoryKind::Local | MemoryKind::Shared)
                });
                if let Some(kind) = kind.filter(|_| self.state.region(member.region).is_none()) {
                    self.state
                        .regions
                        .insert(member.region.0, Region::new(kind, None, Birth::Global(name, span), Rest::default()));
                    self.on_flow(&Flow::Member { object: &address, member: member.region });
                }
                Operand::place(member, Type::Unknown, span)
            }
        }
    }

    fn index(&mut self, base: Operand, index: Operand, span: Span) -> Run<Operand> {
        if base.ty.class().is_some() {
            if let Some(result) =
                self.overloaded("[]", &[CallArgument::of(base.clone()), CallArgument::of(index.clone())], span)?
            {
                return Ok(result);
            }
            let pointer = self.scalar(base)?;
            return self.index(pointer, index, span);
        }
        let index = self.scalar(index)?;
        if base.ty.pointee().is_none() && base.value.region().is_none() {
            let key = mix(base.value.key(), index.value.key());
            return Ok(Operand::place(RegionId(key).start(), Type::Unknown, span));
        }
        let element = self.advance(&base, &index, 1, span);
        Ok(self.dereference(&element, span))
    }

    pub(super) fn cast(&mut self, given: CallArgument<'p>, ty: &Type) -> Run<Operand> {
        let operand = &given.operand;
        match ty {
            Type::Void => {
                let operand = if operand.ty.integer().is_some() { self.load(given.operand)? } else { given.operand };
                self.on_escape(&operand.value);
                Ok(Operand::void(operand.span))
            }
            // A constant reference to a number of another type is bound to a converted copy.
            Type::Reference(referent)
                if referent.is_const()
                    && referent.is_arithmetic()
                    && operand.ty.is_arithmetic()
                    && referent.unqualified() != operand.ty.unqualified() =>
            {
                self.convert(given, referent)
            }
            Type::Reference(referent) | Type::RvalueReference(referent) if operand.is_place() => {
                let (value, is_const) =
                    (self.convert_address(operand.value.clone(), &operand.ty, referent), referent.is_const());
                let category = if matches!(ty, Type::Reference(_)) { Category::Place } else { Category::Expiring };
                Ok(Operand { value, ty: ty.referent().clone(), is_const, category, span: operand.span })
            }
            _ => self.convert(given, ty.referent()),
        }
    }

    /// `({ a; b; })`
    fn block_value(&mut self, body: &'p Stmt, span: Span) -> Run<Operand> {
        let StmtKind::Block(statements) = &body.kind else { return Err(Stop) };
        let (last, before) = match statements.split_last() {
            Some((Stmt { kind: StmtKind::Expr(last), .. }, before)) => (Some(last), before),
            _ => (None, &statements[..]),
        };
        self.choose(|exec| {
            let scope = exec.frame.scope.clone();
            let start = std::mem::take(&mut exec.state);
            let states = exec.run_sequence(before, vec![start]);
            let value = |exec: &mut Self| last.map_or(Ok(Operand::void(span)), |last| exec.rvalue(last));
            let outcomes = states.into_iter().flat_map(|state| exec.explore(state, value)).collect();
            exec.frame.scope = scope;
            outcomes
        })
    }
}
