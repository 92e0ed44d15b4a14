//! Code that calls CUDA at another time or in another process: host functions, the child of a `fork`, and static
//! destructors.

use cudalint_cuda::api::{ContextUse, Role, StatusType};
use cudalint_cuda::facts::threads as facts;
use cudalint_domain::{Site, Value};
use cudalint_events::Event;
use cudalint_events::threads::ThreadEvent;
use cudalint_sema::{INT, Type};
use cudalint_symbolic::{Poly, Range, Source};

use super::ApiCall;
use crate::exec::Executor;
use crate::exec::globals::Global;
use crate::exec::operand::Operand;
use crate::state::State;
use crate::track::{Call, Start, threads};

impl<'p> Executor<'_, 'p> {
    /// The callback of `cudaStreamAddCallback` is given the stream and a status first.
    pub(super) fn run_host_function(&mut self, call: &ApiCall<'p>) {
        let mut given = call.all(Role::Opaque).map(|it| it.argument.value.clone());
        let (Some(function), Some(data)) = (given.next(), given.next()) else { return };
        let mut before = Vec::new();
        if call.get(Role::Flags).is_some() {
            let [stream, status] = ["cudaStream_t", call.api.status.map_or("cudaError", StatusType::type_name)]
                .map(|it| self.resolver().built_in_type(it));
            before.push(Operand::value(call.or_zero(Role::Stream).value, stream, call.site.span));
            before.push(Operand::value(Value::ZERO, status, call.site.span));
        }
        self.run_callback(&call.site, &function, before, data);
    }

    pub(super) fn run_callback(&mut self, site: &Site, function: &Value, mut given: Vec<Operand>, data: Value) {
        given.push(Operand::value(data, Type::Void.pointer(), site.span));
        self.run_elsewhere(Start::Callback(site), function, given, site.span);
    }

    /// Gives `fork` an input as its result. Both processes go on, so a branch on it needs no assumption.
    pub(crate) fn call_fork(&mut self, site: &Site) -> Operand {
        let result = Poly::symbol(self.fresh(), Source::Input, Range::new(-1, 1 << 22));
        self.on_call(&Call::Fork(site, &result));
        Operand::value(result, Type::Int(INT), site.span)
    }

    pub(super) fn give_device(&mut self, call: &ApiCall<'p>) {
        if call.api.context == ContextUse::GetsDevice
            && let Some((out, device)) = call.get(Role::Writes).zip(threads::current_device(&self.tracking().1))
        {
            self.write(&out.pointer(), &Type::Int(INT), device.into());
        }
    }

    /// The status of a call that is made after CUDA has shut down.
    pub(super) fn status_after_main(&mut self, call: &ApiCall<'p>) -> Option<Poly> {
        (self.context.is_after_main && facts::after_main(call.api).refusal().is_some()).then_some(())?;
        self.state.threads.is_refused = true;
        self.trackers.threads.refused.get_or_insert_with(|| call.site.clone());
        Some(facts::UNLOADING.into())
    }

    /// At the ends of `main`, reports each static object whose destructor does not survive a call after CUDA has shut
    /// down.
    pub(crate) fn destroy_statics(&mut self, ends: &[State]) {
        if self.unit.may_start_early || self.is_degraded() || self.is_muted() {
            return;
        }
        // A function that was given to `atexit` may release the object first.
        let is_sound = |end: &State| end.failure.is_none() && end.calls > 0 && !end.has_lent_function;
        for object in std::mem::take(&mut self.entry.early_statics) {
            for end in ends.iter().filter(|it| is_sound(it) && it.region(object.id).is_some()) {
                self.state = end.clone();
                if let Some(call) = self.fatal_call_in_destructor(&object) {
                    self.emit(&Event::Thread(
                        &call,
                        ThreadEvent::AfterMain(object.variable.name, object.variable.span),
                    ));
                }
            }
        }
    }

    /// The destructor is run with its calls failing. A failure is fatal if no path that has one gets to the end.
    fn fatal_call_in_destructor(&mut self, object: &Global<'p>) -> Option<Site> {
        let mut survives = false;
        self.context.is_after_main = true;
        self.speculate(&object.scope, |exec| {
            exec.bring_in(object);
            exec.destroy(&object.id.start(), &object.ty, object.variable.span)?;
            survives |= exec.state.threads.is_refused;
            Ok(())
        });
        self.context.is_after_main = false;
        self.trackers.threads.refused.take().filter(|_| !survives)
    }
}
