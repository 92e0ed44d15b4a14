use cudalint_events::finding::Severity;
use cudalint_events::{Event, StatusEvent};

use crate::Rule;
use crate::draft::Basis;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "status-type-mismatch",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A status is compared with another API's constants",
    explanation: "\
Each API numbers its statuses in its own way. Success is 0 in all of them, so a comparison with the wrong API's
success works by accident, and a comparison with any other value tests for a different failure.

Compare with a constant of the status's own type.

The rule is silent where one side has been cast.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Status(site, StatusEvent::Compared(left, right)) = event else { return };
    report
        .warning(site, format!("a `{}` is compared with a `{}`", left.usual_name(), right.usual_name()))
        .based_on(Basis::Text)
        .help(format!("compare a `{}` with its own constants, such as `{}`", left.usual_name(), left.success()));
}
