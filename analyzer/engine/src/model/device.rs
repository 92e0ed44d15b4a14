//! The built-in functions by which threads wait for each other.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::Value;
use cudalint_sema::{INT, Type, UNSIGNED};

use crate::exec::Executor;
use crate::exec::call::Given;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;
use crate::track::Call;

const ALL_LANES: i128 = 0xffff_ffff;

#[derive(Clone, Copy, PartialEq)]
enum Collective {
    Barrier,
    /// Its first argument is a mask of lanes.
    Masked,
    /// From before masks.
    Unmasked,
}

fn collective(name: &str) -> Option<Collective> {
    Some(match name.strip_prefix("__")? {
        "syncthreads" | "syncthreads_count" | "syncthreads_and" | "syncthreads_or" => Collective::Barrier,
        "syncwarp" | "shfl_sync" | "shfl_up_sync" | "shfl_down_sync" | "shfl_xor_sync" | "all_sync" | "any_sync"
        | "uni_sync" | "ballot_sync" | "match_any_sync" | "match_all_sync" | "reduce_add_sync" | "reduce_min_sync"
        | "reduce_max_sync" | "reduce_and_sync" | "reduce_or_sync" | "reduce_xor_sync" => Collective::Masked,
        "shfl" | "shfl_up" | "shfl_down" | "shfl_xor" | "all" | "any" | "ballot" => Collective::Unmasked,
        // A fence orders nothing between threads, but code that counts on a warp's lockstep uses it so.
        "threadfence_block" | "threadfence" => Collective::Unmasked,
        _ => return None,
    })
}

impl<'p> Executor<'_, 'p> {
    /// `None` where the name is not that of a barrier, a shuffle or a vote.
    pub(crate) fn call_collective(&mut self, name: Name, given: &[Given<'p>], span: Span) -> Run<Option<Operand>> {
        let Some(kind) = collective(&name).filter(|_| self.context.launch.is_some()) else { return Ok(None) };
        let values = given.iter().map(|it| self.load(it.operand.clone())).collect::<Run<Vec<_>>>()?;
        let site = self.context.site(name, span);
        let mask = values.first().filter(|_| kind == Collective::Masked).and_then(|mask| mask.value.poly());
        let mask = mask.filter(|mask| mask.as_constant().is_none_or(|bits| bits & ALL_LANES != ALL_LANES));
        self.on_call(&match kind {
            Collective::Barrier => Call::Barrier(&site),
            _ => Call::Warp { site: &site, mask },
        });
        if let Some(Value::Pointer(predicate)) =
            values.get(2).filter(|_| name == "__match_all_sync").map(|it| &it.value)
        {
            self.scramble(predicate, None);
        }
        let ty = match values.get(usize::from(kind == Collective::Masked)) {
            Some(value) if name.starts_with("__shfl") || name.starts_with("__reduce") => value.ty.clone(),
            _ if name.starts_with("__ballot") || name.starts_with("__match") => Type::Int(UNSIGNED),
            _ => Type::Int(INT),
        };
        Ok(Some(self.unknown(ty, span)))
    }

    /// CUDA's own device functions. `None` where the name is not one of them.
    pub(super) fn call_device_library(&mut self, name: Name, given: &[Given<'p>], span: Span) -> Run<Option<Operand>> {
        if let Some(result) = self.call_collective(name, given, span)? {
            return Ok(Some(result));
        }
        let is_atomic = name.strip_prefix("atomic").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        let Some(first) = given.first().filter(|_| self.context.launch.is_some() && (is_atomic || name == "__ldg"))
        else {
            return Ok(None);
        };
        let pointer = self.scalar(first.operand.clone())?;
        for other in &given[1..] {
            self.load(other.operand.clone())?;
        }
        let place = Operand::place(pointer.value.address(), pointer.ty.pointee().cloned().unwrap_or_default(), span);
        self.atomically(is_atomic, |exec| exec.load(place)).map(Some)
    }

    /// Makes the accesses of `run` atomic ones.
    pub(crate) fn atomically<T>(&mut self, is_atomic: bool, run: impl FnOnce(&mut Self) -> T) -> T {
        self.context.is_atomic = is_atomic;
        let result = run(self);
        self.context.is_atomic = false;
        result
    }
}
