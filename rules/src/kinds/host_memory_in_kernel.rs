use cudalint_cuda::{MemoryKind, facts};
use cudalint_events::finding::Severity;
use cudalint_events::{Event, Launch};
use cudalint_symbolic::{Condition, Poly};

use crate::Rule;
use crate::draft::Basis;
use crate::report::Report;
use crate::wording;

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

It is a warning where only some data leads the kernel to the pointer. The rule is silent in a program that asks the device about `pageableMemoryAccess`, and with the `pageable-access`
setting, which is for systems with HMM or ATS.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Access(access) = event else { return };
    let Some((launch, region)) = access.launch.as_ref().zip(report.region(access.pointer.region)) else { return };
    let is_refused = facts::kernel_access(MemoryKind::Pageable, launch.pageable_access).refusal().is_some();
    if region.kind == Some(MemoryKind::Pageable) && is_refused {
        let given = launch.arguments.iter().find(|argument| argument.pointer().region == access.pointer.region);
        let what = match given.and_then(|it| report.own_text(it.span, &launch.site)) {
            Some(pointer) => format!("dereferences {pointer}, which points to pageable host memory"),
            None => {
                let memory = wording::which_is(report.own_text(access.site.span, &access.site), "pageable host memory");
                format!("{} {memory}", wording::verb(access.writes))
            }
        };
        let (severity, basis, when) = match given.is_some() && is_behind_data(launch, report) {
            true => (Severity::Warning, Basis::Witness, ", for some data"),
            false => (Severity::Error, Basis::Values, ""),
        };
        let message = format!("the kernel {what}{when}");
        report
            .draft(severity, &launch.site, message)
            .based_on(basis)
            .up(given.map_or(0, |argument| argument.hops))
            .related(access.site.span, "the kernel uses it here")
            .history(region)
            .caused_by(access.pointer.region, 0)
            .help("copy the data to the device, or allocate it as pinned or managed memory");
    }
}

/// Whether only tests of data that the kernel has read lead to the access. A flag among its arguments may say that a
/// pointer is not in use, and data does not:
///
/// ```text
/// if (values[i] < 0) *errors += 1;  // behind data
/// if (has_bias) x += bias[i];       // behind a flag
/// ```
fn is_behind_data(launch: &Launch, report: &Report) -> bool {
    let objects = launch.arguments.iter().filter(|it| it.element.is_none()).filter_map(|it| report.path.target(it));
    let fields = objects.flat_map(|it| &it.cells).map(|cell| &cell.value);
    let numbers = launch.arguments.iter().map(|it| &it.value).chain(fields).filter_map(|it| it.poly());
    let given = Vec::from_iter(numbers.flat_map(Poly::symbols));
    let is_open = |it: &&Condition| it.poly().sources().has_unknown() && !it.poly().sources().has_index();
    let tests = Vec::from_iter(report.path.decisions_since(launch.decisions).filter(is_open));
    let is_of_data = |test: &&Condition| test.poly().symbols().iter().any(|it| !given.contains(it));
    !tests.is_empty() && tests.iter().all(is_of_data)
}
