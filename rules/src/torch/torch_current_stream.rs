use cudalint_events::finding::{Severity, Wanted};
use cudalint_events::{Event, TensorEvent};

use crate::draft::Basis;
use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "torch-current-stream",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "Work on tensors goes to the default stream",
    explanation: "\
PyTorch queues a tensor's work on its current stream, which a caller changes with `torch.cuda.stream()`. Those streams do
not wait for the default stream. A kernel on the default stream then reads what is not yet written, and is left out of a
captured graph.

Give the launch, copy, fill or library call `at::cuda::getCurrentCUDAStream()`. `--fix` adds it to a launch. A launcher
whose stream is left at a null default counts too, as does code out of sight that is given a null stream.

The rule is silent on any other stream, after the op has waited for the device, a stream or an event, and in a program with
a `main` that sets no stream.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Tensor(site, TensorEvent::OnDefaultStream { data, launch, choice }) = event else { return };
    let what = match launch.is_none() && site.name.is_empty() {
        true => "this call queues an op's work".into(),
        false => format!("{} uses {}", wording::subject(site), super::tensor_at(data, report)),
    };
    let draft = report
        .warning(site, format!("{what} on the default stream, and not on the framework's current one"))
        .related(data.span, "the tensor's memory")
        .help(wording::move_to_stream(site, "`at::cuda::getCurrentCUDAStream()`"));
    if let Some(choice) = choice {
        draft.up(choice.hops).help("give this call `at::cuda::getCurrentCUDAStream()`");
        draft.based_on(if choice.is_written { Basis::Text } else { Basis::Values });
        return;
    }
    // What a launch leaves out has the launch's own place.
    if let Some(launch) = launch.filter(|it| site.api.is_none() && it.stream.span == site.span) {
        draft.fix(Wanted::CurrentStream {
            launch: site.span,
            arguments: if launch.shared_bytes.span == site.span { 2 } else { 3 },
        });
    }
}
