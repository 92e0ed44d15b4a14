//! What a call that is not followed may do to one of its arguments: change it, keep it, or run it.

use std::rc::Rc;

use cudalint_cuda::MemoryKind;
use cudalint_domain::{Assumption, Birth, Captures, Claim, Region, RegionId, Value};
use cudalint_sema::{NamespaceId, Type};
use cudalint_syntax::ir::TypeExpr;

use super::Executor;
use super::changes::Part;
use super::operand::Operand;
use crate::track;

/// What a parameter lets the callee do to what it is given.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ParameterAccess {
    /// The callee has no declaration, so it may take a reference or be a macro.
    Undeclared,
    Value,
    /// A pointer or reference to something constant.
    Constant,
    Reference,
}

pub(crate) fn access_of(ty: &TypeExpr) -> ParameterAccess {
    match ty {
        TypeExpr::Const(inner) | TypeExpr::Expand(inner) => access_of(inner),
        TypeExpr::Pointer(inner) | TypeExpr::Reference(inner) | TypeExpr::Array(inner, _)
            if matches!(**inner, TypeExpr::Const(_)) =>
        {
            ParameterAccess::Constant
        }
        TypeExpr::Reference(_) | TypeExpr::RvalueReference(_) => ParameterAccess::Reference,
        _ => ParameterAccess::Value,
    }
}

impl Executor<'_, '_> {
    pub(super) fn hand_over(&mut self, operand: &Operand, access: ParameterAccess, may_use_cuda: bool) {
        let is_object = matches!(operand.ty, Type::Class(..) | Type::Array(..));
        let value = self.peek(operand);
        self.on_escape(&value);
        let names_device = self.has_mark(&operand.ty, "__names_device");
        self.on_flow(&track::Flow::HandedOver { value: &value, names_device });
        let is_spent = value.region().and_then(|id| self.state.region(id)).is_some_and(|region| !region.is_live());
        let awaits_value = matches!(value, Value::Unset)
            || value == Value::ZERO
            || is_spent
            || (operand.ty.is_unknown() && !matches!(value, Value::Unknown(_)));
        let is_changed =
            access == ParameterAccess::Reference || (access == ParameterAccess::Undeclared && awaits_value);
        if operand.is_place() && !is_object && is_changed {
            let size = self.room_for(&operand.ty);
            self.invalidate_range(&operand.value.address(), Some(&size));
        } else if operand.is_place() && !is_object && access == ParameterAccess::Undeclared {
            self.take_as_by_value(operand, &value);
        }
        let roots: Vec<_> = match &value {
            Value::Function(id) => {
                self.lend_function(*id);
                // It may be run before the call returns, and wait.
                self.unseen_work_ran(&[]);
                self.state.has_lent_function |= self.context.is_out_of_sight;
                self.make_stale(None);
                // A variable that the lambda only reads keeps its value.
                let steady = self.steady_captures(*id, Part::Nothing);
                let captured = self.unit.callables.captured_by(*id).into_iter().filter(|id| !steady.contains(id));
                let held = steady.iter().flat_map(|id| self.state.held_by(*id, &self.unit.callables));
                held.filter(|id| !steady.contains(id)).chain(captured).collect()
            }
            other => self.state.pointee(other).into_iter().collect(),
        };
        if may_use_cuda {
            for id in self.reachable(roots.clone()) {
                // It may be registered or released.
                if self
                    .state
                    .region(id)
                    .is_some_and(|it| it.kind == Some(MemoryKind::Pageable) && it.allocation().is_some())
                {
                    self.state.region_mut(id).kind = None;
                }
            }
        }
        // Few functions put another tensor in the place of one that they are given.
        let is_handle = access == ParameterAccess::Undeclared && self.has_mark(&operand.ty, "__is_handle");
        let is_kept = is_handle
            || access == ParameterAccess::Constant
            || (access == ParameterAccess::Value && operand.ty.class().is_some());
        // Such as a `dim3`, which is passed by value wherever it goes.
        let class = operand.ty.class().map(|class| self.unit.sema.class(class));
        let is_library_object =
            class.is_some_and(|it| it.ir.span.is_built_in() && it.scope.namespace == NamespaceId::GLOBAL);
        if matches!(value, Value::Pointer(_) | Value::Unknown(_))
            && access != ParameterAccess::Constant
            && operand.ty.pointee().unwrap_or(&operand.ty).class().is_none()
        {
            self.watch_store(&value.address(), None);
        }
        if access == ParameterAccess::Undeclared && is_object {
            self.watch_invalidated_variable(value.address().region);
        }
        self.watch_leaving(&value);
        for root in roots {
            if is_kept
                || (is_library_object
                    && access == ParameterAccess::Undeclared
                    && !self.resolver().needs_destruction(&operand.ty))
            {
                self.escape(root);
                let inner: Vec<_> = self.state.region(root).into_iter().flat_map(|region| region.pointees()).collect();
                inner.into_iter().filter(|inner| *inner != root).for_each(|inner| self.invalidate(inner));
            } else {
                self.lend(root);
                self.invalidate(root);
            }
        }
    }

    /// Hands an object to a method that is not known. The prelude declares all the methods that change one of its
    /// handles, so a handle only escapes, as the result may share what it owns.
    pub(super) fn hand_over_object(&mut self, object: &Operand, may_use_cuda: bool) {
        if self.has_mark(&object.ty, "__is_handle") {
            self.escape(object.value.address().region);
            self.unseen_work_ran(&[]);
        } else {
            self.hand_over(object, ParameterAccess::Reference, may_use_cuda);
        }
    }

    /// Code out of sight may keep the address of a region, and those of the variables that it refers to.
    fn lend(&mut self, root: RegionId) {
        for id in if self.context.is_out_of_sight { self.reachable([root]) } else { Vec::new() } {
            let is_kept = |it: &Region| !it.matters() && (id == root || matches!(it.birth, Birth::Local(..)));
            if self.state.region(id).is_some_and(is_kept) {
                self.state.lent.insert(id.0, ());
            }
        }
    }

    /// A function with no declaration may take a reference. Few change a variable that has a value, so the value is
    /// kept, on an assumption:
    ///
    /// ```text
    /// int n = 256;
    /// report(n);   // `n` is taken to stay 256
    /// ```
    fn take_as_by_value(&mut self, variable: &Operand, value: &Value) {
        let holder = match value {
            Value::Pointer(pointer) => pointer.region,
            Value::Int(int) if !int.poly.sources().has_unknown() => variable.value.address().region,
            _ => return,
        };
        if self.context.is_out_of_sight && !variable.is_const && self.state.region(holder).is_some() {
            let assumption = Some(Rc::new(Assumption { claim: Claim::ByValue, span: variable.span }));
            let region = self.state.region_mut(holder);
            match value {
                Value::Pointer(_) => region.assumed = region.assumed.take().or(assumption),
                _ => region.contents_assumed = assumption,
            }
        }
    }
}
