use cudalint_events::finding::Severity;
use cudalint_events::{Event, StatusEvent};

use crate::Rule;
use crate::draft::Basis;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "stale-last-error",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A failure that was handled is left for the next last-error check",
    explanation: "\
The runtime keeps every failure as the last error until `cudaGetLastError` is called. A program that expects a
failure and recovers from it will see that failure again at its next launch check, and blame the launch.

Call `(void)cudaGetLastError()` where the failure is handled.

A failure counts as handled where the program tests for that very status, or tries another way to do the same thing.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Status(reader, StatusEvent::Stale(failed)) = event else { return };
    report
        .warning(failed, format!("a failure of `{}` is handled, but stays as the last error", failed.name))
        .based_on(Basis::Failure)
        .related(reader.span, "this check then reports it")
        .help("call `(void)cudaGetLastError()` where the failure is handled");
}
