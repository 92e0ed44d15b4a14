//! Where a Thrust algorithm runs. Its policy says so, or else the types of its iterators do.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::Value;
use cudalint_sema::{Entity, Type, UnitId};

use super::device::Work;
use super::operands::{Iter, Operands};
use super::table::{Algorithm, Job};
use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;
use crate::track::Call;

/// With this macro, a build may have Thrust's "device" be the host's threads.
const DEVICE_SYSTEM: &str = "THRUST_DEVICE_SYSTEM";

enum System {
    Host,
    Device {
        stream: Value,
        waits: bool,
    },
    /// Also a copy between a raw pointer and a `device_ptr`, which the driver makes wherever the two lie.
    Unknown,
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn call_thrust(
        &mut self,
        name: Name,
        algorithm: Algorithm,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Run<Option<Operand>> {
        let policy = self.policy_in(given)?;
        let rest = &given[usize::from(policy.is_some())..];
        // A first argument of unknown type may be a policy too.
        let is_placed = |exec: &mut Self| match rest.first() {
            Some(first) if policy.is_none() => Ok(!matches!(exec.iterator(first)?, Iter::Unknown)),
            first => Ok(first.is_some()),
        };
        let form = if is_placed(self)? { self.form_for(algorithm.forms, rest) } else { None };
        let Some(form) = form else { return Ok(None) };
        let operands = self.operands(&form, rest)?;
        let system = match policy {
            Some(System::Unknown) => {
                self.call_unseen(None, &given[..1], false, span);
                System::Unknown
            }
            Some(known) => known,
            None => system_of(&operands),
        };

        let mut work = Work::new(&self.context.site(name, span));
        for sequence in &operands.sequences {
            match (&system, &sequence.start) {
                (System::Host, Iter::Raw(_)) => self.use_on_host(name, &operands, sequence, span),
                (System::Device { .. }, start) => {
                    let is_on_device = start.pointer().is_some_and(|it| !self.may_stay_on_host(it));
                    self.use_range(&mut work, &operands, sequence, is_on_device);
                }
                _ => self.use_range(&mut work, &operands, sequence, false),
            }
        }
        self.use_functions(&mut work, &operands);
        if !matches!(system, System::Host) {
            self.on_call(&Call::CheckedLaunch);
        }
        let is_raw = operands.sequences.iter().all(|it| matches!(it.start, Iter::Raw(_)));
        let is_plain = is_raw && matches!(system, System::Host);
        if !(is_plain && self.carry_values(algorithm.job, &operands, span)?) {
            self.change_operands(&operands, span);
        }
        match system {
            // Any other work may allocate and free storage, which orders all streams.
            System::Device { stream, waits }
                if algorithm.job != Job::Other && self.state.graphs.captures.is_empty() =>
            {
                self.assumed.unseen_calls += 1;
                self.submit_library_work(&stream, work.task, waits);
            }
            _ if is_plain => {}
            _ => self.library_ran(),
        }
        Ok(Some(self.result_of(algorithm.gives, &operands, span)))
    }

    /// `None` where the first argument is not known to be a policy.
    fn policy_in(&mut self, given: &[CallArgument<'p>]) -> Run<Option<System>> {
        let [first, second, ..] = given else { return Ok(None) };
        let class = first.operand.ty.class().filter(|it| self.unit.sema.class(*it).is_built_in());
        let Some(Entity::Constant(system, _)) = class.and_then(|it| self.resolver().member(it, "__system".into()))
        else {
            // The two ends of a range have one type, so what stands before two such ends is a policy.
            let are_unknown = [self.iterator(first)?, self.iterator(second)?].map(|it| matches!(it, Iter::Unknown));
            let has_end = given.get(2).is_some_and(|third| third.operand.ty.decayed() == second.operand.ty.decayed());
            return Ok((are_unknown == [true, false] && has_end).then_some(System::Unknown));
        };
        let stream = self.built_in_field(&first.operand, "__stream").map(|it| self.read(&it.value.address(), &it.ty));
        let stream = stream.unwrap_or_else(|| self.unknown(Type::Unknown, first.operand.span).value);
        // As `thrust/execution.h` numbers them.
        Ok(Some(match system.constant() {
            Some(0) => System::Host,
            Some(which @ (1 | 2)) => System::Device { stream, waits: which == 1 },
            _ => System::Unknown,
        }))
    }

    fn may_stay_on_host(&mut self, pointer: &Operand) -> bool {
        self.apply_invariant(pointer.value.address().region);
        let (project, root) = (self.unit.sema.program.project, self.unit.sema.program.root(UnitId::OWN));
        self.state.region(pointer.value.address().region).is_some_and(|it| it.kind == Some(MemoryKind::Pageable))
            && (project.unit_mentions(root, DEVICE_SYSTEM) || project.is_predefined(root, DEVICE_SYSTEM.into()))
    }
}

/// Where an algorithm with no policy runs, by its iterators.
fn system_of(operands: &Operands) -> System {
    let any = |is_it: fn(&Iter) -> bool| operands.sequences.iter().any(|it| is_it(&it.start));
    match (any(|it| matches!(it, Iter::Raw(_))), any(|it| matches!(it, Iter::Device(_)))) {
        _ if any(|it| matches!(it, Iter::Unknown)) => System::Unknown,
        (true, false) => System::Host,
        (false, true) => System::Device { stream: Value::ZERO, waits: true },
        _ => System::Unknown,
    }
}
