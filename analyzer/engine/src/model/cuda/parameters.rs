//! Reads the structs that calls take their parameters in.

use std::cell::RefCell;
use std::rc::Rc;

use cudalint_base::Name;
use cudalint_cuda::api::Role;
use cudalint_domain::{Pointer, Site, Value};
use cudalint_events::{Argument, Event};
use cudalint_sema::Type;
use cudalint_symbolic::Poly;

use super::{ApiCall, Passed};
use crate::exec::Executor;
use crate::exec::operand::Operand;

/// A struct, or a struct inside it.
#[derive(Clone)]
pub(crate) struct Parameters {
    pub argument: Argument,
    pub address: Pointer,
    pub ty: Type,
    /// The fields that were read and found unset.
    unset: Rc<RefCell<Vec<Name>>>,
}

impl Parameters {
    pub fn has(&self, exec: &mut Executor, name: &str) -> bool {
        self.ty.class().is_some_and(|class| exec.resolver().field(class, name.into()).is_some())
    }
}

impl<'p> Executor<'_, 'p> {
    pub(crate) fn parameters(&mut self, passed: &Passed<'p>, by_pointer: bool) -> Parameters {
        let ty = if by_pointer { passed.given.uncast.pointee() } else { Some(&passed.given.operand.ty) };
        let (argument, ty) = (passed.argument.clone(), ty.cloned().unwrap_or_default());
        Parameters { address: argument.pointer(), argument, ty, unset: Rc::default() }
    }

    /// The struct that a call is given a pointer to, if it takes one.
    pub(super) fn parameters_given(&mut self, call: &ApiCall<'p>) -> Option<Parameters> {
        call.passed(Role::Params).map(|passed| self.parameters(passed, true))
    }

    fn member_place(&mut self, of: &Parameters, name: &str) -> Operand {
        self.field_of(
            &Operand::place(of.address.clone(), of.ty.clone(), of.argument.span),
            name.into(),
            of.argument.span,
        )
    }

    pub(crate) fn inner(&mut self, of: &Parameters, name: &str) -> Parameters {
        let place = self.member_place(of, name);
        Parameters { address: place.value.address(), ty: place.ty, ..of.clone() }
    }

    /// A struct of the array that a field points to.
    pub(crate) fn element(&mut self, of: &Parameters, name: &str, index: i128) -> Option<Parameters> {
        let field = self.member_place(of, name);
        let (start, ty) = (self.peek(&field).address(), field.ty.pointee()?.clone());
        Some(Parameters { address: start.plus(&self.resolver().size_of(&ty)?.times(index)), ty, ..of.clone() })
    }

    /// Reads a field. An unset one is noted for [`Self::report_unset`], and given as unknown.
    pub(crate) fn member_argument(&mut self, of: &Parameters, name: &str) -> Argument {
        let place = self.member_place(of, name);
        let mut value = self.read(&place.value.address(), &place.ty);
        if value == Value::Unset {
            // A constructor has set it, whatever the engine saw.
            if !of.ty.class().is_some_and(|class| self.unit.sema.has_constructors(class)) {
                of.unset.borrow_mut().push(name.into());
            }
            value = Value::Unknown(self.fresh());
        }
        Argument { value, element: None, ..of.argument.clone() }
    }

    pub(crate) fn member_number(&mut self, of: &Parameters, name: &str) -> Poly {
        let member = self.member_argument(of, name);
        self.number(&member)
    }

    /// A field's value, if that is a constant. An unset field is not noted.
    pub(crate) fn member_constant(&mut self, of: &Parameters, name: &str) -> Option<i128> {
        let place = self.member_place(of, name);
        let value = self.read(&place.value.address(), &place.ty);
        self.state.facts.constant(value.poly()?)
    }

    pub(crate) fn report_unset(&mut self, site: &Site, of: &Parameters) {
        let mut fields = of.unset.take();
        fields.dedup();
        if !fields.is_empty() {
            self.emit(&Event::UnsetFields { site, parameters: &of.argument, fields: &fields });
        }
    }
}
