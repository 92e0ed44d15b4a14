use cudalint_events::finding::Severity;
use cudalint_events::{Event, Leak};

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "leak-on-exit",
    severity: Severity::Warning,
    enabled_by_default: false,
    summary: "A CUDA resource is not released on an error path, or at the end of the program",
    explanation: "\
The driver takes everything back when a process ends, so these leaks do little harm. They do hide real ones from
`compute-sanitizer --leak-check`, and they matter once the code moves into a library.

Release each resource on every path, or give it to an owner.

The rule is off by default.",
};

pub fn check(event: &Event, report: &mut Report) {
    match event {
        Event::Leak { region, how: Leak::HeldAtExit } => {
            super::leaked(region, "is still allocated when the program ends", report)
        }
        Event::Leak { region, how: Leak::OnSomePaths } => {
            super::leaked(region, "is not released on every path", report)
        }
        _ => {}
    }
}
