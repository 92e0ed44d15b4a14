use std::cmp::Ordering;

use cudalint_cuda::facts::Misuse;
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::Observation;

use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "graph-update-topology",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "An executable graph is updated from a graph of another shape",
    explanation: "\
`cudaGraphExecUpdate` changes the parameters of nodes, and nothing else. It fails if the new graph has more or fewer
nodes, nodes of other types, or other edges, as when a capture takes another branch the second time.

Test the update's status, and instantiate again when it fails. Or capture the same work every time, and switch nodes
off with `cudaGraphNodeSetEnabled`.

The rule is silent where the program has that fallback, and on graphs with nodes that cudalint cannot see.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in super::updates(event, report) {
        let Observation::TopologyChanged { instantiated, removed, added } = observation else { continue };
        let has_kinds_of_both = added.iter().any(|new| removed.iter().any(|old| old.kind == new.kind));
        let what = match added.len().cmp(&removed.len()) {
            Ordering::Greater => "more nodes",
            Ordering::Less => "fewer nodes",
            Ordering::Equal if has_kinds_of_both => "other edges",
            Ordering::Equal => "other types of node",
        };
        let draft = report.error(site, format!("the new graph has {what} than the executable graph that it updates"));
        for (tasks, graph) in [(added, "new"), (removed, "executable")] {
            for task in tasks.iter().take(2) {
                draft.related(
                    task.site.span,
                    format!("this {} has no match, in the {graph} graph", wording::task(task)),
                );
            }
        }
        draft
            .related(instantiated.span, "instantiated here")
            .returns(Misuse::UpdateOfTopology.status())
            .help("test the update's status, and instantiate the new graph when it fails");
    }
}
