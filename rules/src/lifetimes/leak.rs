use cudalint_events::finding::Severity;
use cudalint_events::{Event, Leak};

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "leak",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A CUDA resource is lost, or forgotten beside others that are released",
    explanation: "\
Device memory, streams, events and graphs stay allocated until they are released. One whose last pointer is
overwritten or goes out of scope is lost for the rest of the run, and a function that is called often then exhausts
the device.

Release it on every path, or give it to an owner such as `std::unique_ptr`.

The rule also reports a resource that a program leaves out of its final clean-up, and a member that no code releases,
except to allocate it again, while others are. It is silent on anything that code out of sight may hold, and on error paths, which `leak-on-exit` reports.",
};

pub fn check(event: &Event, report: &mut Report) {
    match event {
        Event::Leak { region, how: Leak::Lost } => super::leaked(region, "is never released", report),
        Event::Leak { region, how: Leak::Forgotten } => super::leaked(region, "is left out of the clean-up", report),
        Event::Leak { region, how: Leak::ByOwner(clean_up) } => {
            super::leaked(region, "is left out of the clean-up", report);
            if let Some(draft) = report.drafts.last_mut() {
                draft.related(*clean_up, "this releases other members").is_inferred = true;
            }
        }
        _ => {}
    }
}
