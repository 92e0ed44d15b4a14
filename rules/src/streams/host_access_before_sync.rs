use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::{Conflict, Mode, Observation};

use crate::report::Report;
use crate::{Rule, schedule, wording};

pub static RULE: Rule = Rule {
    name: "host-access-before-sync",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "The host uses memory that queued work is still using",
    explanation: "\
A launch, and an asynchronous copy of pinned or managed memory, return before the work is done. If the host then reads
what that work writes, it gets old data. If it overwrites what the work reads, the device gets the new data. Neither
returns an error.

Wait for the stream, or for an event recorded after the work, before the access.

The rule is silent on pageable memory, on other parts of the same buffer, and after any call that may have waited.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in schedule::observations(event) {
        let Observation::HostConflict(Conflict { earlier, region: id, modes }) = observation else { continue };
        let Some(region) = report.region(*id).filter(|region| region.is_live()) else { continue };
        let verb = if modes[1] == Mode::Read { "reads" } else { "overwrites" };
        let memory = report.quote(site.span, site, wording::noun(region));
        let (work, doing) = (wording::task(earlier), super::doing(modes[0]));
        report
            .error(site, format!("the host {verb} {memory} while a queued {work} may still be {doing} it"))
            .related(earlier.site.span, "queued here, and not waited for")
            .after(&earlier.site)
            .history(region)
            .caused_by(*id, earlier.site.id().key())
            .help("synchronize the stream, or an event recorded after that work, first");
    }
}
