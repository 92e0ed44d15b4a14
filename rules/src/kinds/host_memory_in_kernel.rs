use cudalint_cuda::{MemoryKind, facts};
use cudalint_events::Event;
use cudalint_events::finding::Severity;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "host-memory-in-kernel",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A kernel dereferences ordinary host memory",
    explanation: "\
On most systems a kernel cannot reach memory from `malloc`, `new` or the stack. The launch succeeds, and the next
call that waits returns `cudaErrorIllegalAddress`. The pointer may come as an argument, a field of a struct, a
reference or a captured `this`.

Copy the data to the device, or allocate pinned or managed memory.

The rule is silent in a program that asks the device about `pageableMemoryAccess`, and with the `pageable-access`
setting, which is for systems with HMM or ATS.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Access(access) = event else { return };
    let Some((launch, region)) = access.launch.as_ref().zip(report.region(access.pointer.region)) else { return };
    let is_refused = facts::kernel_access(MemoryKind::Pageable, launch.pageable_access).refusal().is_some();
    if region.kind == Some(MemoryKind::Pageable) && is_refused {
        let given = launch.arguments.iter().find(|argument| argument.pointer().region == access.pointer.region);
        let what = given.map_or("a pointer".into(), |it| report.quote(it.span, &launch.site, "a pointer"));
        report
            .error(&launch.site, format!("the kernel dereferences {what}, which points to pageable host memory"))
            .up(given.map_or(0, |argument| argument.hops))
            .related(access.site.span, "the kernel uses it here")
            .history(region)
            .caused_by(access.pointer.region, 0)
            .help("copy the data to the device, or allocate it as pinned or managed memory");
    }
}
