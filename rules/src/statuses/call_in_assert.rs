use cudalint_cuda::api::Action;
use cudalint_events::finding::Severity;
use cudalint_events::{Event, StatusEvent};

use crate::Rule;
use crate::draft::Basis;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "call-in-assert",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A CUDA call is inside an assertion, which `NDEBUG` removes",
    explanation: "\
With `NDEBUG` defined, as in most release builds, `assert` does not evaluate its argument. A CUDA call inside it is
then never made.

Make the call first and assert on its status, or use a check that stays in every build.

The rule is silent on calls that only ask about the last error or about progress.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Status(site, StatusEvent::InAssertion(assertion)) = event else { return };
    let only_asks = |action| {
        matches!(action, Action::GetLastError | Action::PeekLastError | Action::QueryStream | Action::QueryEvent)
    };
    let is_direct = site.stack.id == assertion.stack.id;
    // A helper inside an assertion is often a test of its own, which is meant to go.
    let lasts =
        |action| matches!(action, Action::Allocate(_) | Action::Release(_) | Action::Create(_) | Action::Destroy(_));
    if site.api.is_some_and(|api| {
        !only_asks(api.action) && (is_direct || lasts(api.action) && site.stack.depth == assertion.stack.depth + 1)
    }) {
        report
            .warning(
                if is_direct { site } else { assertion },
                format!("`{}` is not called when `NDEBUG` is defined", site.name),
            )
            .based_on(Basis::Text)
            .related(site.span, "called here")
            .help("make the call outside the assertion, and check its status");
    }
}
