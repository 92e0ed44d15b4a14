//! The built-in functions of device code: barriers, shuffles, votes and atomic operations.

use cudalint_base::Name;
use cudalint_base::integer::IntType;
use cudalint_base::source::Span;
use cudalint_domain::Value;
use cudalint_events::Event;
use cudalint_sema::{INT, Type, UNSIGNED};
use cudalint_symbolic::{AtomKind, Op, Poly, Source};

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;
use crate::track::Call;

/// Whether all the lanes of a warp have one value, as with `threadIdx.x / 32`.
fn is_same_in_warp(value: &Poly) -> bool {
    value.as_constant().is_none()
        && value.atoms().all(|atom| match atom.kind() {
            AtomKind::Op(Op::Div | Op::Shr, index, by)
                if index.as_atom().is_some_and(|it| it.sources().has(Source::Thread)) =>
            {
                let is_shift = matches!(atom.kind(), AtomKind::Op(Op::Shr, ..));
                by.as_constant().is_some_and(|by| if is_shift { by >= 5 } else { by % 32 == 0 })
            }
            _ => false,
        })
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Collective {
    Barrier,
    /// Its first argument is a mask of lanes.
    Masked,
    /// From before masks.
    Unmasked,
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn call_collective(
        &mut self,
        name: Name,
        kind: Collective,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Run<Operand> {
        let values = given.iter().map(|it| self.load(it.operand.clone())).collect::<Run<Vec<_>>>()?;
        let site = self.context.site(name, span);
        let mask = values.first().filter(|_| kind == Collective::Masked).and_then(|mask| mask.value.poly());
        self.on_call(&match kind {
            Collective::Barrier => Call::Barrier(&site),
            _ => Call::Warp { site: &site, mask },
        });
        if let Some(Value::Pointer(predicate)) =
            values.get(2).filter(|_| name == "__match_all_sync").map(|it| &it.value)
        {
            self.invalidate_range(predicate, None);
        }
        let operands = &values[values.len().min(usize::from(kind == Collective::Masked))..];
        if let Some(width) = operands.get(2).filter(|_| name.starts_with("__shfl")).and_then(|it| it.value.constant()) {
            self.emit(&Event::Shuffle { site: &site, width });
        }
        if let Some(same) =
            operands.first().filter(|it| name == "__shfl_sync" && it.value.poly().is_some_and(is_same_in_warp))
        {
            return Ok(same.clone());
        }
        let ty = match values.get(usize::from(kind == Collective::Masked)) {
            Some(value) if name.starts_with("__shfl") || name.starts_with("__reduce") => value.ty.clone(),
            _ if name.starts_with("__ballot") || name.starts_with("__match") => Type::Int(UNSIGNED),
            _ => Type::Int(INT),
        };
        Ok(self.unknown(ty, span))
    }

    /// A function that gives what its first argument points to. An atomic one changes that too, in a way that is not
    /// followed.
    pub(super) fn call_load(
        &mut self,
        pointer: &CallArgument<'p>,
        others: &[CallArgument<'p>],
        is_atomic: bool,
        span: Span,
    ) -> Run<Operand> {
        let pointer = self.scalar(pointer.operand.clone())?;
        for other in others {
            self.load(other.operand.clone())?;
        }
        let place = Operand::place(pointer.value.address(), pointer.ty.pointee().cloned().unwrap_or_default(), span);
        self.context.is_atomic = is_atomic;
        let loaded = self.load(place);
        self.context.is_atomic = false;
        loaded
    }

    /// `load_matrix_sync` or `store_matrix_sync`, of which only the first element is followed.
    pub(super) fn call_on_matrix(&mut self, given: &[CallArgument<'p>], writes: bool, span: Span) -> Run<Operand> {
        let site = self.context.site_at(span);
        self.on_call(&Call::Warp { site: &site, mask: None });
        if let Some(pointer) = given.get(usize::from(!writes)) {
            let address = self.scalar(pointer.operand.clone())?.value;
            if self.is_shared_address(&address) {
                self.touch_as(&address.address(), &Type::Int(IntType::CHAR), writes, span);
            }
        }
        self.on_call(&Call::Warp { site: &site, mask: None });
        Ok(self.call_unseen(None, given, false, span))
    }

    /// Only the state's first byte is sure to be used, since its type may be unknown.
    pub(super) fn use_generator(&mut self, given: &[CallArgument<'p>]) {
        if let Some(state) = given.iter().rfind(|it| it.operand.ty.pointee().is_some()) {
            let address = self.peek(&state.operand).address();
            self.touch_as(&address, &Type::Int(IntType::CHAR), false, state.operand.span);
        }
    }
}
