use cudalint_events::finding::Severity;
use cudalint_events::{Event, TensorEvent};

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "large-size",
    severity: Severity::Warning,
    enabled_by_default: false,
    summary: "A count of a tensor's elements is cut to 32 bits",
    explanation: "\
`numel()` has 64 bits, and a GPU has room for tensors of more than 2,147,483,647 elements. A count that is stored in an
`int` is then negative or too small, and the kernel leaves elements out.

Keep the count in `int64_t`, or check that it fits.

The rule is off by default, since many ops never see so large a tensor. It reports a count of all the elements and a
product of sizes, and is silent on the size of one axis and where a test bounds the number.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Tensor(site, TensorEvent::Narrowed(count)) = event else { return };
    if report.facts().range(count).high > u32::MAX.into() && !report.facts().is_restricted(count) {
        report
            .warning(site, "this cuts a count of elements to 32 bits, which may not hold 2,147,483,648 or more")
            .help("keep the count in `int64_t`, or check that it fits");
    }
}
