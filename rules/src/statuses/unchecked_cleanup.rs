use cudalint_events::Event;
use cudalint_events::finding::Severity;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "unchecked-cleanup",
    severity: Severity::Warning,
    enabled_by_default: false,
    summary: "The status of a free or a destroy is dropped",
    explanation: "\
A release fails when it is given the wrong pointer, and it also returns any fault that an earlier kernel left
behind. Where nothing reads its status, both go unseen.

Check the status, or cast the call to `void`.

The rule is off by default, because most programs cannot act on a failed release. It is silent in the same places as
`unchecked-status`.",
};

pub fn check(event: &Event, report: &mut Report) {
    super::unchecked(event, report, true);
}
