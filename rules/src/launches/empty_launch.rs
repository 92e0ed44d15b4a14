use cudalint_events::finding::Severity;
use cudalint_events::{Event, TensorEvent};
use cudalint_symbolic::{Condition, Poly};

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "empty-launch",
    severity: Severity::Warning,
    enabled_by_default: false,
    summary: "A grid is empty for an empty tensor",
    explanation: "\
A grid that is rounded up from a count has no blocks when the count is 0, and such a launch is refused. Empty tensors are
common: a batch with no detections is one.

Return before the launch when there is nothing to do.

The rule is off by default, since many ops are never given an empty tensor. It is silent where any test on the way rules
that size out.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Tensor(site, TensorEvent::SizedLaunch { grid, sizes }) = event else { return };
    let is_empty_without = |size: &Poly| {
        let Some((atom, facts)) = size.as_atom().zip(report.facts().given(&Condition::Zero(size.clone()))) else {
            return false;
        };
        let is_allowed = |test: &Condition| test.replace(atom, &Poly::ZERO).as_constant() != Some(false);
        grid.iter().any(|blocks| blocks.replace(atom, &Poly::ZERO).is_zero())
            && !facts.is_restricted(size)
            && report.path.decisions_since(0).all(is_allowed)
    };
    if sizes.iter().any(is_empty_without) {
        report
            .warning(site, "this grid has no blocks for an empty tensor, and the launch is then refused")
            .help("return before the launch when the tensor is empty");
    }
}
