use cudalint_cuda::facts::Misuse;
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::Observation;

use crate::report::Report;
use crate::{Rule, schedule};

pub static RULE: Rule = Rule {
    name: "graph-allocation-not-freed",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A graph is launched again while its allocation is live",
    explanation: "\
A graph's allocation node returns the same address at every launch, so the driver refuses a launch while the memory
from the last one is still allocated.

Free the memory in the graph or between launches, or instantiate with `cudaGraphInstantiateFlagAutoFreeOnLaunch`.

The rule is silent where code out of sight may have freed it.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in schedule::observations(event) {
        let Observation::AllocationLive(task) = observation else { continue };
        report
            .error(site, "this graph is launched again before the memory that it allocated is freed")
            .related(task.site.span, "every launch makes this allocation")
            .returns(Misuse::RelaunchWithLiveAllocation.status())
            .caused_by_text(task.site.span)
            .help("free it first, or instantiate with `cudaGraphInstantiateFlagAutoFreeOnLaunch`");
    }
}
