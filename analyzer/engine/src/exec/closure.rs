//! Lambdas, and what they capture.

use cudalint_base::Name;
use cudalint_base::hash::{Derived, mix, name_key};
use cudalint_base::source::Span;
use cudalint_domain::{Birth, Region, RegionId, Value};
use cudalint_sema::{Category, Entity, Local, Type};
use cudalint_syntax::ir::{Body, CaptureMode, Lambda};
use cudalint_syntax::walk;

use super::Executor;
use super::call::CallArgument;
use super::callable::Callable;
use super::operand::Operand;
use super::paths::Run;

impl<'p> Executor<'_, 'p> {
    pub(super) fn closure(&mut self, lambda: &'p Lambda, span: Span) -> Run<Operand> {
        let key = mix(mix(self.frame.result_region.0, self.context.loops.pass), span.start.into());
        // A copy that the body never names still keeps what it owns alive.
        let copies = lambda.captures.iter().filter(|it| it.mode == CaptureMode::Value && it.name != "this");
        let mut mentioned: Vec<Name> = copies.map(|it| it.name).collect();
        if let Body::Code(body) = &lambda.function.body {
            walk::statement(body, &mut |expr| {
                mentioned.extend(walk::name(expr).filter(|name| !mentioned.contains(name)))
            });
        }
        let (mut scope, mut captured) = (self.frame.scope.clone(), Vec::new());
        for name in mentioned {
            let capture = lambda.captures.iter().find(|capture| capture.name == name);
            let source = match (capture.and_then(|capture| capture.init.as_ref()), self.frame.scope.own(name).cloned())
            {
                (Some(init), _) => self.evaluate(init)?,
                (None, Some(Entity::Local(local))) => {
                    self.variable_at(RegionId::of(&local).start(), &local.declared_type(), span)
                }
                _ => continue,
            };
            let by_value = capture.map(|capture| capture.mode).or(lambda.default) != Some(CaptureMode::Reference);
            let region = RegionId(mix(key, name_key(&name)));
            let ty = if by_value { source.ty.clone() } else { source.qualified_type().reference() };
            self.make_storage(region, &ty, Birth::Local(name, span));
            // A copy lies wherever the closure does, which may be on the device.
            self.state.region_mut(region).kind = None;
            if by_value && source.is_place() {
                let size = self.room_for(&ty);
                self.copy_contents(&region.start(), &source.value.address(), &size);
            } else {
                self.write(&region.start(), &ty, source.value);
            }
            if by_value && ty.class().is_some() {
                self.escape(region);
            }
            captured.push(region);
            let is_const = source.is_const || !lambda.function.qualifiers.is_mutable;
            let is_parameter = matches!(self.frame.scope.own(name), Some(Entity::Local(it)) if it.is_parameter);
            scope.bind(name, Entity::Local(Local { is_parameter, ..Local::new(region, ty.const_if(is_const)) }));
        }
        let mut this = self.frame.this.clone();
        let copies_this =
            lambda.captures.iter().any(|capture| capture.name == "this" && capture.mode == CaptureMode::Value);
        if let Some(this) = this.as_mut().filter(|_| copies_this) {
            let (copy, size) = (RegionId(Derived::CopyOfThis.of(key)).start(), self.room_for(&this.ty));
            self.copy_contents(&copy, &this.value.address(), &size);
            this.value = copy.into();
        }
        captured.extend(this.as_ref().and_then(|this| this.value.region()));
        let value = self
            .unit
            .callables
            .intern((lambda as *const Lambda as usize, key), Callable::Closure { lambda, scope, this, captured });
        self.note_closure(lambda, &value);
        Ok(Operand::value(value, Type::Function, span))
    }

    /// What an argument converts to, where it initializes or is assigned to a variable. The copy of a mutable lambda
    /// has captures of its own:
    ///
    /// ```text
    /// auto count = [n = 0]() mutable { return n++; };
    /// auto other = count;
    /// ```
    pub(super) fn copy_of(&mut self, given: CallArgument<'p>, ty: &Type) -> Run<Value> {
        let is_copied = given.operand.category == Category::Place;
        let value = self.convert(given, ty)?.value;
        if let Value::Function(id) = value
            && let Callable::Closure { lambda, scope, this, captured } = &self.unit.callables[id]
            && is_copied
            && lambda.function.qualifiers.is_mutable
        {
            let (lambda, mut scope, this, mut captured) = (*lambda, scope.clone(), this.clone(), captured.clone());
            let key = self.fresh();
            for id in &mut captured {
                if let Some(region @ Region { birth: Birth::Local(name, _), .. }) = self.state.region(*id)
                    && let Some(Entity::Local(local)) = scope.own(*name).cloned()
                    && RegionId::of(&local) == *id
                {
                    *id = RegionId(mix(key, name_key(name)));
                    scope.bind(*name, Entity::Local(Local { id: (*id).into(), ..local }));
                    let region = region.clone();
                    self.state.regions.insert(id.0, region);
                }
            }
            let copy = Callable::Closure { lambda, scope, this, captured };
            return Ok(self.unit.callables.intern((lambda as *const Lambda as usize, key), copy));
        }
        Ok(value)
    }
}
