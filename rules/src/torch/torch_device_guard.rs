use cudalint_domain::RegionId;
use cudalint_events::finding::{Severity, Wanted};
use cudalint_events::{Event, TensorEvent};

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "torch-device-guard",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "An op works on its tensors while their device may not be current",
    explanation: "\
PyTorch does not make a tensor's device current before it calls an extension. A launch goes to the current device, and
`getCurrentCUDAStream()` gives that device's stream. With a tensor on another GPU, the kernel fails with
`cudaErrorIllegalAddress`, or with peer access runs out of order with the tensor's other work.

Declare `const c10::cuda::CUDAGuard guard(tensor.device());` before the op takes its stream. `--fix` starts the op
with a guard.

The rule reports once for each op. It is silent where the op, or any function that leads to it, has a guard or sets or asks
for the current device, and where code out of sight may have.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Tensor(site, TensorEvent::Unguarded { data, input }) = event else { return };
    let message = match data {
        Some(data) => {
            format!("a launch uses {} before anything has made its device current", super::tensor_at(data, report))
        }
        None => "this op takes a stream before anything has made its tensors' device current".into(),
    };
    let draft = report.warning(site, message).caused_by(RegionId::NULL, 0);
    if let Some(data) = data {
        draft.related(data.span, "the tensor's memory");
    }
    if let Some(input) = input {
        draft.fix(Wanted::Guard { body: input.body, tensor: input.name });
    }
    // The guard belongs in the op, and not in a helper that several share.
    if site.stack.chain().last().is_some_and(|entry| entry.function != "main") {
        draft.up(u8::MAX);
    }
    draft.help("declare a `CUDAGuard` for the tensors' device at the start of the op");
}
