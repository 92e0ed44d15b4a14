use cudalint_cuda::api::NodeKind;
use cudalint_cuda::facts::{Misuse, Update};
use cudalint_domain::Site;
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::{Foreign, Observation, Task};

use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "graph-update-invalid-node",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "An update names a node that the executable graph cannot change",
    explanation: "\
An executable graph knows its nodes by the handles of the graph that it was instantiated from, and only while that
graph exists. It refuses a node of another graph or of a clone, parameters for another type of node, and a copy of
zero bytes.

Keep the graph until the last update, and find a clone's nodes with `cudaGraphNodeFindInClone`. To skip a copy, switch
it off with `cudaGraphNodeSetEnabled`.

The rule is silent where the program tests the update and instantiates again.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in super::updates(event, report) {
        match observation {
            Observation::ForeignNode { why, node, instantiated } => foreign(site, why, node, instantiated, report),
            Observation::NodeUpdated { how: Update::Node, old, new } => unfit(site, old, new, report),
            _ => {}
        }
    }
}

fn foreign(site: &Site, why: &Foreign, node: &Site, instantiated: &Site, report: &mut Report) {
    let (fault, help) = match why {
        Foreign::OtherGraph => ("belongs to another graph", "name a node of the graph that was instantiated"),
        Foreign::Clone => ("belongs to another copy of the graph", "find its twin with `cudaGraphNodeFindInClone`"),
        Foreign::Destroyed(_) => ("was destroyed with its graph", "destroy the graph after the last update"),
        Foreign::AddedLater => ("was added after the instantiation", "instantiate the graph again"),
    };
    let draft = report.error(site, format!("the node to update {fault}"));
    draft.related(node.span, "the node").related(instantiated.span, "instantiated here").help(help);
    match why {
        Foreign::AddedLater => return,
        Foreign::Destroyed(at) => _ = draft.related(at.span, "destroyed here"),
        Foreign::OtherGraph | Foreign::Clone => {}
    }
    draft.returns(Misuse::UpdateOfForeignNode.status());
}

fn unfit(site: &Site, old: &Task, new: &Task, report: &mut Report) {
    let is_empty_copy =
        |task: &Task| task.transfer.as_ref().is_some_and(|it| it.source.is_some() && report.is_empty(it));
    if old.kind != new.kind && old.kind != NodeKind::Other {
        report
            .error(
                site,
                format!("`{}` updates a {}, but the node is a {}", site.name, wording::task(new), wording::task(old)),
            )
            .related(old.site.span, "the node")
            .help("name the right node, or use the function for this node's type");
    } else if is_empty_copy(new) {
        report
            .error(site, "a copy node cannot be updated to zero bytes")
            .returns(Misuse::UpdateToZeroBytes.status())
            .help("switch the node off with `cudaGraphNodeSetEnabled`");
    }
}
