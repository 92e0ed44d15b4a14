//! Calls in a kernel that go through an address which the host has taken. Each side has its own code, at its own
//! addresses.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Cell, DynamicType, FunctionId, Pointer, RegionId, Value};
use cudalint_events::contents::{ContentsEvent, HostCallee};
use cudalint_events::{Event, Launch};
use cudalint_sema::{Candidate, ClassId, Entity, Type};
use cudalint_symbolic::Source;
use cudalint_syntax::ir::{Expr, ExprKind, Function, UnaryOp};
use rustc_hash::FxHashSet;

use super::Executor;
use super::callable::Callable;
use super::operand::Operand;

/// Which side has taken the address of each function, in one entry point. A function is the same value on both sides,
/// so its side is told from where it has been.
#[derive(Default)]
pub(crate) struct Addresses {
    /// The functions that the running kernel has been given.
    given: Vec<FunctionId>,
    /// Those that device code has named, or that the host has fetched from a `__device__` variable.
    on_device: FxHashSet<FunctionId>,
}

impl<'p> Executor<'_, 'p> {
    /// Gives a polymorphic object its class. A constant is made by the compiler, for the side that it lies on.
    pub(super) fn set_dynamic_type(&mut self, address: &Pointer, class: ClassId) {
        let is_from_host = self.context.launch.is_none() && self.context.speculations == 0;
        self.write(address, &Type::Void.pointer(), Value::Class(DynamicType { class, is_from_host }));
    }

    pub(super) fn note_functions_given(&mut self, launch: &Launch, reached: &[RegionId]) {
        let held = reached.iter().filter_map(|id| self.state.region(*id)).filter(|it| it.kind.is_some());
        let values =
            launch.arguments.iter().map(|it| &it.value).chain(held.flat_map(|it| &it.cells).map(|it| &it.value));
        let functions = values.filter_map(|it| if let Value::Function(id) = it { Some(*id) } else { None });
        self.kernels.addresses.given = functions.collect();
    }

    pub(super) fn note_function_named(&mut self, function: &Value) {
        if let (Value::Function(id), Some(_)) = (function, &self.context.launch) {
            self.kernels.addresses.on_device.insert(*id);
        }
    }

    /// A value as a copy from this region leaves it. A copy in a kernel may stand for a copy constructor.
    pub(super) fn as_copied(&mut self, value: Value, from: RegionId) -> Value {
        match value {
            Value::Class(ty) if self.context.launch.is_some() => {
                Value::Class(DynamicType { is_from_host: false, ..ty })
            }
            Value::Function(id) if self.state.region(from).is_some_and(|it| it.kind == Some(MemoryKind::Symbol)) => {
                self.kernels.addresses.on_device.insert(id);
                value
            }
            value => value,
        }
    }

    /// A kernel calls through a function pointer, which the host may have taken. `callee` is the variable or the value
    /// that holds it.
    pub(super) fn note_indirect_call(&mut self, id: FunctionId, callee: &Operand, span: Span) {
        let Callable::Overloads { found, .. } = &self.unit.callables[id] else { return };
        let home = self.state.region(callee.value.address().region).and_then(|it| it.kind);
        // A `__device__` variable may have got it from its initializer.
        let is_from_host = home != Some(MemoryKind::Symbol) && self.kernels.addresses.given.contains(&id);
        if is_from_host && !self.kernels.addresses.on_device.contains(&id) {
            self.tell_host_code(HostCallee::Function(found[0].name), span);
        }
    }

    /// Whether an expression reaches its object through a pointer or a reference. Any other object is complete, and the
    /// compiler knows its class.
    pub(super) fn is_indirect(&mut self, object: &'p Expr) -> bool {
        let is_pointer = |ty: &Type| matches!(ty.referent().unqualified(), Type::Pointer(_));
        let mut type_of = |expr: &'p Expr| {
            let ExprKind::Name(path) = &expr.kind else { return None };
            match self.find(path)? {
                Entity::Local(local) => Some(local.ty.clone()),
                Entity::Field(class, name) => self.resolver().field(class, name).map(|field| field.ty),
                _ => None,
            }
        };
        match &object.kind {
            ExprKind::Unary(UnaryOp::Deref, _) => true,
            ExprKind::Index(base, _) => type_of(base).is_some_and(|ty| is_pointer(&ty)),
            _ => type_of(object).is_some_and(|ty| ty.is_reference()),
        }
    }

    /// A kernel calls a method by its bare name, on an object that it has through a pointer or a reference.
    pub(super) fn note_method_call(&mut self, object: &Operand, method: &Candidate<'p>, span: Span) {
        let (address, name) = (object.value.address(), method.declared.name.last_name());
        let Some((class, region)) = object.ty.class().zip(self.state.region(address.region)) else { return };
        let is_from_host = |cell: &Cell| matches!(cell.value, Value::Class(DynamicType { is_from_host: true, .. }));
        let mut cells = region.cells.iter().filter(|cell| cell.may_overlap(&address.offset, Some(8))).peekable();
        if cells.peek().is_some()
            && cells.all(is_from_host)
            && ![Source::Opaque, Source::Widened].into_iter().any(|it| address.offset.sources().has(it))
            && self.is_dispatched(class, method, name)
        {
            self.tell_host_code(HostCallee::Method(name, address.region), span);
        }
    }

    /// Whether a call is sure to go through the virtual table. One in a destructor does not count, since that sets the
    /// table anew before its body runs.
    fn is_dispatched(&mut self, class: ClassId, method: &Candidate<'p>, name: Name) -> bool {
        let own = self.unit.sema.class(class).name;
        let is_final =
            self.texts_of(class).iter().any(|it| it.has_words(&[&own, "final"]) || it.has_words(&[">", "final"]));
        let Some(Entity::Functions(overloads)) = self.resolver().member(class, name) else { return false };
        // Of several overloads, only one that says so is sure to be virtual.
        let is_virtual =
            method.declared.qualifiers.is_virtual || (overloads.len() == 1 && self.overrides(class, method, name));
        is_virtual
            && !is_final
            && !overloads.iter().any(|it| it.decl.has_word("final"))
            && !self.context.stack.chain().any(|frame| frame.function.starts_with('~'))
    }

    /// Whether a base has a virtual method with the same name and parameters.
    fn overrides(&mut self, class: ClassId, method: &Candidate<'p>, name: Name) -> bool {
        let signature = |exec: &mut Self, function: &'p Function, scope: &_| {
            let types = function.parameters.iter().map(|it| exec.resolver().resolve_type(&it.ty, scope));
            (Vec::from_iter(types), function.qualifiers.is_const_method)
        };
        let own = signature(self, method.declared, &method.scope);
        self.resolver().bases(class).iter().filter_map(Type::class).any(|base| {
            let Some(Entity::Functions(found)) = self.resolver().member(base, name) else { return false };
            let is_it = found.iter().filter(|it| it.decl.is_virtual).any(|it| {
                self.resolver().function_in(it).is_some_and(|function| signature(self, function, &it.scope) == own)
            });
            is_it || self.overrides(base, method, name)
        })
    }

    fn tell_host_code(&mut self, callee: HostCallee, span: Span) {
        if let Some(launch) = self.context.launch.clone().filter(|it| !it.is_imagined()) {
            let site = self.context.site_at(span);
            self.emit(&Event::Contents(&site, ContentsEvent::HostCode { launch: &launch, callee }));
        }
    }
}
