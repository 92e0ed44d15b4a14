//! What CUDA calls do to a path. The API table gives each call its action and each argument its role, so nothing here
//! knows a function's name.

mod allocation;
mod arguments;
mod attributes;
pub(crate) mod launch;
mod lending;
mod parameters;
mod schedule;
mod threads;
mod transfer;

use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, Api, Parameter, Role, StatusType};
use cudalint_cuda::facts::Side;
use cudalint_domain::{Birth, Pointer, Region, Site, Value};
use cudalint_events::{Argument, Event, Use};
use cudalint_sema::{INT, Type};
use cudalint_symbolic::{Poly, Range, Source};
use cudalint_syntax::ir::{Call, Expr, ExprKind, UnaryOp};
use cudalint_syntax::walk;

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;
use crate::track;

/// A call with its arguments evaluated.
pub(crate) struct ApiCall<'p> {
    pub api: &'static Api,
    pub site: Site,
    pub arguments: Vec<Passed<'p>>,
    /// `None` for a call that the source does not show, as through a model.
    pub written: Option<&'p Call>,
}

pub(crate) struct Passed<'p> {
    pub parameter: Parameter,
    pub argument: Argument,
    pub given: CallArgument<'p>,
}

impl<'p> ApiCall<'p> {
    pub fn all(&self, role: Role) -> impl Iterator<Item = &Passed<'p>> {
        self.arguments.iter().filter(move |passed| passed.parameter.role == role)
    }

    pub fn passed(&self, role: Role) -> Option<&Passed<'p>> {
        self.all(role).next()
    }

    pub fn get(&self, role: Role) -> Option<&Argument> {
        self.passed(role).map(|passed| &passed.argument)
    }

    /// Whether it is a call of a library such as cuBLAS, and not of the runtime or the driver.
    pub fn is_of_library(&self) -> bool {
        !matches!(self.api.status, Some(StatusType::Runtime | StatusType::Driver))
    }

    /// Whether it is `cudaGetLastError` or `cudaPeekAtLastError`.
    pub fn reads_last_error(&self) -> bool {
        matches!(self.api.action, Action::GetLastError | Action::PeekLastError)
    }

    /// Stands for an argument that was left to its default, which is zero.
    pub fn or_zero(&self, role: Role) -> Argument {
        let zero = || Argument::new(Value::ZERO, self.site.span);
        self.get(role).cloned().unwrap_or_else(zero)
    }
}

fn is_address(role: Role) -> bool {
    use Role::*;
    !matches!(
        role,
        Value
            | DstOffset
            | SrcOffset
            | DstRow
            | SrcRow
            | DstPitch
            | SrcPitch
            | Bytes
            | Count
            | Granules
            | Height
            | Extent
            | Direction
            | FillValue
            | Flags
            | ContextFlags
            | DependencyCount
            | Kernel
            | Grid
            | Block
            | SharedBytes
            | Attribute
            | AttributeValue
            | DstPitched
            | Variadic
    )
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn argument(&mut self, given: CallArgument<'p>) -> Run<Argument> {
        let written = self.object_argument(&given);
        let operand = self.scalar(given.operand)?;
        let ty = if given.uncast.class().is_some() { &operand.ty } else { &given.uncast };
        let element = self.element_of(ty);
        Ok(Argument { value: operand.value, element, ..written })
    }

    /// An argument of class type, given by its address.
    pub(super) fn object_argument(&mut self, given: &CallArgument<'p>) -> Argument {
        let hops = given.expr.map_or(0, |expr| self.hops(expr));
        Argument {
            hops,
            is_null_literal: given.is_null_literal(),
            ..Argument::new(given.operand.value.clone(), given.operand.span)
        }
    }

    pub(crate) fn call_api(
        &mut self,
        api: &'static Api,
        given: Vec<CallArgument<'p>>,
        call: Option<&'p Call>,
        span: Span,
    ) -> Run<Operand> {
        let site = Site { api: Some(api), ..self.context.call_site(api.name, call, span) };
        let signature = api.signature(given.len()).unwrap_or_default();
        let mut arguments = Vec::new();
        for (at, mut given) in given.into_iter().enumerate() {
            let unknown = Parameter { role: Role::Opaque, nullable: true, optional: false };
            let parameter = signature.get(at).or(signature.last()).copied().unwrap_or(unknown);
            let argument = match parameter.role {
                Role::DstSymbol | Role::SrcSymbol => self.symbol_argument(&given)?,
                Role::Variadic => self.object_argument(&given),
                Role::Extent | Role::DstPitched | Role::Grid | Role::Block => {
                    if given.list().is_some() {
                        let name = if parameter.role == Role::Extent { "cudaExtent" } else { "dim3" };
                        let ty = self.resolver().built_in_type(name);
                        given = CallArgument::of(self.convert(given, &ty)?);
                    }
                    if given.operand.ty.class().is_some() {
                        self.object_argument(&given)
                    } else {
                        self.argument(given.clone())?
                    }
                }
                _ if given.list().is_some() => Argument {
                    value: self.call_unseen(None, &[given.clone()], false, span).value,
                    ..self.object_argument(&given)
                },
                _ => self.argument(given.clone())?,
            };
            self.on_escape(&argument.value);
            // A release of memory is watched where it takes effect.
            if api.cleanup && !matches!(api.action, Action::Release(_)) {
                self.watch_leaving(&argument.value);
            }
            arguments.push(Passed { parameter, argument, given });
        }
        if api.status.is_none() {
            return Ok(self.unknown(Type::Unknown, span));
        }
        self.note_call(&site, api.name);
        let call = ApiCall { api, site, arguments, written: call };
        self.on_call(&track::Call::Api(&call));
        let made = if self.context.launch.is_some() {
            self.hand_to_unknown_call(&call);
            None
        } else {
            self.act(&call)?
        };
        let status = self.new_status(&call.site, made);
        self.on_call(&track::Call::Returned { call: &call, status });
        let ty = api.status.map(|status| self.resolver().built_in_type(status.type_name())).unwrap_or_default();
        let status = self
            .status_after_main(&call)
            .unwrap_or_else(|| Poly::symbol(status, Source::Status, Range::new(0, 1 << 16)));
        Ok(Operand::value(status, ty, call.site.span))
    }

    /// Carries out a call on the host. Returns the memory or the handle that it has made, if any.
    fn act(&mut self, call: &ApiCall<'p>) -> Run<Option<Pointer>> {
        self.use_arguments(call);
        self.judge_arguments(call);
        if call.api.action == Action::HostCallback {
            self.run_host_function(call);
        }
        self.judge_call_in_captures(call);
        self.order_before(call);
        let mut made = None;
        match call.api.action {
            Action::Allocate(kind) => {
                let memory = made.insert(self.allocate_by(call, kind));
                self.submit_allocation(call, memory);
            }
            Action::Release(releaser) => self.submit_release(call, releaser),
            Action::Create(kind) => {
                let handle = made.insert(self.create(call, kind));
                self.note_created(call, handle, kind);
            }
            Action::Destroy(kind) => self.destroy_handle(call, kind),
            Action::Register | Action::Unregister => self.register(call),
            Action::Alias | Action::SymbolAddress => self.lend_address(call),
            Action::Lend(kind) => self.lend_memory(call, kind),
            Action::Reserve => self.reserve_addresses(call),
            Action::GrantAccess => self.grant_access(),
            Action::ResetDevice => self.reset_device(&call.site),
            Action::Copy | Action::Fill => {
                if let Some(transfer) = self.transfer_of(call)? {
                    self.submit_transfer(call, transfer);
                } else {
                    self.invalidate_work(false);
                }
            }
            Action::Launch => self.launch_by_call(call)?,
            // Only a tracker has a use for it.
            Action::SetFunctionAttribute => {}
            Action::SetPointerMode => self.set_pointer_mode(call),
            _ => made = self.act_on_schedule(call)?,
        }
        self.give_device(call);
        self.order_after(call);
        let hops = call.arguments.iter().map(|passed| passed.argument.hops).min();
        self.tell_observations(&call.site, hops.unwrap_or(self.frame.is_wrapper.into()));
        Ok(made)
    }

    fn use_arguments(&mut self, call: &ApiCall<'p>) {
        let ends_target = matches!(call.api.action, Action::Release(_) | Action::Destroy(_));
        let mut operands = Vec::new();
        for (position, Passed { parameter, argument, .. }) in call.arguments.iter().enumerate() {
            let role = parameter.role;
            if matches!(role, Role::Dst | Role::Src | Role::DeviceIn | Role::DeviceOut) {
                self.apply_invariant(argument.pointer().region);
            } else if role == Role::Target && matches!(call.api.action, Action::Release(_)) {
                self.apply_before_release(argument.pointer().region);
            }
            if !is_address(role) || (ends_target && role == Role::Target) {
                self.note_operand(&call.site, position, argument, role == Role::Target);
                continue;
            }
            let is_operand = matches!(role, Role::Dst | Role::Src | Role::DeviceIn | Role::DeviceOut | Role::Target);
            self.note_operand(&call.site, position, argument, is_operand);
            let side = (role == Role::Scalar).then(|| self.pointer_mode(call)).flatten();
            let required = !parameter.nullable && !parameter.optional;
            self.emit(&Event::Use(&Use { site: &call.site, argument, position, role, required, side }));
            if matches!(role, Role::DeviceIn | Role::DeviceOut) {
                self.show_to_cuda(&argument.value);
                operands.push(argument);
            }
        }
        if let Some(count) = call.get(Role::Count).filter(|_| !operands.is_empty()) {
            self.emit(&Event::Count { site: &call.site, count, operands: &operands });
        }
    }

    pub(super) fn show_to_cuda(&mut self, value: &Value) {
        if let Some(id) = value.region().filter(|id| self.state.region(*id).is_some_and(|region| !region.seen_by_cuda))
        {
            self.state.region_mut(id).seen_by_cuda = true;
        }
    }

    /// What any call may do to what it is given, by the roles alone. CUDA never takes over the duty to release.
    pub(super) fn hand_to_unknown_call(&mut self, call: &ApiCall<'p>) {
        for Passed { parameter, argument, given } in &call.arguments {
            let Some(id) = self.state.pointee(&argument.value) else {
                if matches!(argument.value, Value::Function(_)) {
                    self.call_unseen(None, std::slice::from_ref(given), false, call.site.span);
                }
                continue;
            };
            let is_variable = |region: &Region| matches!(region.birth, Birth::Local(..) | Birth::Global(..));
            match parameter.role {
                Role::Opaque if call.api.signatures.is_empty() && !call.api.cleanup => {
                    let size = argument.element.as_ref().filter(|it| it.ty.class().is_none()).map(|it| it.size.clone());
                    let is_field =
                        given.expr.is_some_and(is_address_of_one) && self.state.region(id).is_none_or(is_variable);
                    self.invalidate_range(&argument.pointer(), size.as_ref().filter(|_| is_field));
                }
                Role::Opaque => self.invalidate(id),
                Role::Writes | Role::Out | Role::OutPitch | Role::OutCount => {
                    let size = argument
                        .element
                        .as_ref()
                        .map(|it| it.size.clone())
                        .filter(|_| given.expr.is_some_and(is_address_of_one));
                    self.invalidate_range(&argument.pointer(), size.as_ref());
                }
                Role::DeviceOut | Role::Dst => self.invalidate_range(&argument.pointer(), None),
                Role::Scalar if call.arguments.last().is_some_and(|last| std::ptr::eq(&last.argument, argument)) => {
                    self.invalidate_range(&argument.pointer(), argument.element.as_ref().map(|it| &it.size))
                }
                Role::Target if call.api.cleanup => self.escape(id),
                _ => {}
            }
        }
    }

    fn set_pointer_mode(&mut self, call: &ApiCall<'p>) {
        if let Some((handle, mode)) = call.get(Role::Handle).zip(call.get(Role::Flags)) {
            self.write(&handle.pointer(), &Type::Int(INT), mode.value.clone());
        }
    }

    /// A handle's region holds its pointer mode, and starts as zero, which is the host's.
    fn pointer_mode(&mut self, call: &ApiCall<'p>) -> Option<Side> {
        let mode = self.read(&call.get(Role::Handle)?.pointer(), &Type::Int(INT));
        match self.state.facts.constant(mode.poly()?)? {
            0 => Some(Side::Host),
            _ => Some(Side::Device),
        }
    }

    /// A symbol is taken by reference, except through the C interface, which takes its address as a `void*`.
    fn symbol_argument(&mut self, given: &CallArgument<'p>) -> Run<Argument> {
        let operand = &given.operand;
        let home = self.state.region(operand.value.address().region).and_then(|region| region.kind);
        let is_symbol = operand.is_place() && matches!(home, Some(MemoryKind::Symbol | MemoryKind::Managed));
        if !is_symbol && (operand.ty == Type::Void.pointer() || operand.ty.is_unknown()) {
            let argument = self.argument(given.clone())?;
            let is_doubtful = operand.ty.is_unknown() || argument.value.region().is_none();
            return Ok(if is_doubtful {
                Argument { value: Value::Unknown(self.fresh()), ..argument }
            } else {
                argument
            });
        }
        let place = if operand.is_place() { operand.clone() } else { self.temporary(&operand.ty, operand.span) };
        let element = self.element_of(&place.ty.clone().pointer());
        Ok(Argument { value: place.value, element, ..self.object_argument(given) })
    }

    pub(super) fn number(&mut self, argument: &Argument) -> Poly {
        self.int(&argument.value).poly
    }
}

/// `&x` or `&x.y`, as against an array or a pointer into one.
fn is_address_of_one(expr: &Expr) -> bool {
    matches!(&walk::without_casts(expr).kind, ExprKind::Unary(UnaryOp::AddressOf, inner) if !matches!(inner.kind, ExprKind::Index(..)))
}
