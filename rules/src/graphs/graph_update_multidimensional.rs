use cudalint_cuda::facts::{self, Change};
use cudalint_events::finding::Severity;
use cudalint_events::schedule::Observation;
use cudalint_events::{Event, Transfer};
use cudalint_symbolic::{Answer, Condition, Facts, Poly};

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "graph-update-multidimensional",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "An update changes a 2D or 3D node of an executable graph",
    explanation: "\
A copy of more than one row cannot be updated in an executable graph, even to the parameters that it already has. A
fill of more than one row may move, but must keep its width and height.

Change the node in the graph, and instantiate it again. Rows that are contiguous can be one flat copy instead.

Two cases are warnings. A `cudaGraphExecUpdate` that leaves such a copy as it was passes only sometimes, and turning a
flat copy into one of several rows is forbidden by the documentation. The rule is silent on a height of 1, and where
the program tests the update and instantiates again.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in super::updates(event, report) {
        let Observation::NodeUpdated { how, old, new } = observation else { continue };
        let Some(before) = old.transfer.as_ref().filter(|_| old.kind == new.kind) else { continue };
        let (is_tall, is_copy) = (is_multidimensional(report.facts(), before), before.source.is_some());
        let change = new.transfer.as_ref().map_or(Change::Nothing, |after| change(report.facts(), before, after));
        let judge = if is_copy { facts::update_copy_shape } else { facts::update_fill_shape };
        let becomes_tall = !is_tall
            && [&before.height, &before.depth].iter().all(|size| report.facts().constant(size) == Some(1))
            && new.transfer.as_ref().is_some_and(|after| is_multidimensional(report.facts(), after));
        let draft = match judge(*how, is_tall, change).refusal() {
            Some(status) if is_copy => {
                report.error(site, "a copy of several rows cannot be updated in an executable graph").returns(status)
            }
            Some(status) => {
                report.error(site, "this update changes the shape of a fill of several rows").returns(status)
            }
            None if is_copy && facts::update_copy_shape_is_unstable(is_tall, change) => {
                report.warning(site, "this graph has a copy of several rows, so its update passes only sometimes")
            }
            None if is_copy && becomes_tall => {
                report.warning(site, "this update gives a flat copy several rows, which the documentation forbids")
            }
            None => continue,
        };
        super::both_versions(draft, old, new).help("change the graph, and instantiate it again");
    }
}

/// Whether the height or the depth is above 1. One that the program's user chooses counts, since it is in some run.
fn is_multidimensional(facts: &Facts, transfer: &Transfer) -> bool {
    [&transfer.height, &transfer.depth].into_iter().any(|size| match facts.decide(&Condition::less(&Poly::ONE, size)) {
        Answer::Unknown => facts.is_free(size),
        known => known == Answer::Yes,
    })
}

/// What an update is known to change in a copy or a fill.
fn change(facts: &Facts, before: &Transfer, after: &Transfer) -> Change {
    let differ = |a: &Poly, b: &Poly| {
        let sizes = facts.with_sizes(&[a, b]);
        sizes.proves_less(a, b) || sizes.proves_less(b, a)
    };
    let sizes = [(&before.width, &after.width), (&before.height, &after.height), (&before.depth, &after.depth)];
    let has_moved = before.ends().zip(after.ends()).any(|(was, is)| {
        let (a, b) = (was.argument.pointer(), is.argument.pointer());
        let are_known = [was, is].iter().all(|end| end.argument.value.region().is_some());
        if a.region == b.region {
            facts.decide(&Condition::equal(&a.offset, &b.offset)) == Answer::No
        } else {
            are_known
        }
    });
    match sizes.into_iter().any(|(a, b)| differ(a, b)) {
        true => Change::Shape,
        false if has_moved => Change::Pointer,
        false => Change::Nothing,
    }
}
