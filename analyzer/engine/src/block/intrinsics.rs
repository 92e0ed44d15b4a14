//! The built-in functions by which threads wait for each other.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::Value;
use cudalint_sema::{INT, Type, UNSIGNED};
use cudalint_syntax::ir::Path;

use super::trace::Action;
use crate::Engine;
use crate::call::Given;
use crate::operand::Operand;
use crate::paths::Run;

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

impl<'p> Engine<'p> {
    /// `None` where the name is not that of a barrier, a shuffle or a vote.
    pub(crate) fn call_collective(&mut self, name: Name, given: &[Given<'p>], span: Span) -> Run<Option<Operand>> {
        let Some(kind) = collective(&name).filter(|_| self.launch.is_some()) else { return Ok(None) };
        let values = given.iter().map(|it| self.load(it.operand.clone())).collect::<Run<Vec<_>>>()?;
        let site = self.site(name, span);
        let mask = values.first().filter(|_| kind == Collective::Masked).and_then(|mask| mask.value.poly());
        let mask = mask.filter(|mask| mask.as_constant().is_none_or(|bits| bits & ALL_LANES != ALL_LANES));
        self.record(match kind {
            Collective::Barrier => Action::Barrier(site),
            _ => Action::Warp(mask.map(|mask| Box::new((site, mask.clone())))),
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

    /// Makes the accesses of `run` atomic ones.
    pub(crate) fn atomically<T>(&mut self, is_atomic: bool, run: impl FnOnce(&mut Self) -> T) -> T {
        self.recorder.is_atomic = is_atomic;
        let result = run(self);
        self.recorder.is_atomic = false;
        result
    }

    /// A function with no declaration may wait for other threads, unless it is one of CUDA's own that do not, or only
    /// turns numbers into a number.
    pub(crate) fn record_undeclared(&mut self, path: &Path, given: &[Given<'p>], is_statement: bool) {
        let Some(name) = path.segments.last().map(|last| last.name) else { return };
        let waits = ["sync", "barrier", "pipeline", "wait"].iter().any(|word| name.contains(word));
        let is_own = ["__", "make_", "curand", "tex", "surf", "sincos", "clock"].iter().any(|it| name.starts_with(it));
        let takes_numbers = !given.is_empty() && given.iter().all(|it| it.operand.ty.pointee().is_none());
        let takes_numbers = takes_numbers && (path.segments.len() == 1 || path.segments[0].name == "std");
        if waits || !(is_own || (takes_numbers && !is_statement)) {
            self.record_unseen();
        }
    }
}
