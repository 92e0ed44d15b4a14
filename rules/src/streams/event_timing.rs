use cudalint_cuda::facts::Misuse;
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::{Observation, Untimeable};

use crate::report::Report;
use crate::{Rule, schedule};

pub static RULE: Rule = Rule {
    name: "event-timing",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "The elapsed time is asked of an event that cannot give it",
    explanation: "\
`cudaEventElapsedTime` needs two events that were made with timing, have been recorded, and have finished. Otherwise
it fails and leaves the time as it was.

Record both events, and call `cudaEventSynchronize` on the second before asking.

The rule is silent after any call that may have waited or recorded.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in schedule::observations(event) {
        let Observation::Untimeable { event: id, argument, why } = observation else { continue };
        let Some(region) = report.region(*id) else { continue };
        let (fault, misuse, help) = match why {
            Untimeable::TimingDisabled => (
                "was made without timing",
                Misuse::TimeOfUntimedEvent,
                "create it without the flag that disables timing",
            ),
            Untimeable::Unrecorded => {
                ("has not been recorded", Misuse::TimeOfUnrecordedEvent, "record both events first")
            }
            Untimeable::Unfinished(_) => {
                ("may not have finished", Misuse::TimeOfUnfinishedEvent, "synchronize the event first")
            }
        };
        let name = report.quote(*argument, site, "an event");
        let draft = report.error(site, format!("the time is asked of {name}, which {fault}"));
        if let Untimeable::Unfinished(task) = why {
            draft.related(task.site.span, "it comes after this work, which nothing has waited for");
        }
        draft.history(region).returns(misuse.status()).help(help);
    }
}
