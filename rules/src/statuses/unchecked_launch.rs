use cudalint_events::finding::{Caution, Severity, Wanted};
use cudalint_events::{Event, StatusEvent};

use crate::Rule;
use crate::draft::Basis;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "unchecked-launch",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "Nothing looks at the last error after a kernel launch",
    explanation: "\
A launch with `<<<>>>` returns no status. If it is refused, for a block that is too large or an architecture that
was not compiled for, only `cudaGetLastError` or `cudaPeekAtLastError` says so. A checked `cudaDeviceSynchronize`
returns success.

Check `cudaGetLastError()` after the launch, or after a batch of launches. `--fix` adds that line with the project's
own check, where it is safe.

The rule is silent where a check follows anywhere, also in a caller, and where code that cudalint cannot see into
may be one.",
};

pub fn check(event: &Event, report: &mut Report) {
    match event {
        Event::Status(site, StatusEvent::Launched) => {
            let kernel = if site.name.is_empty() { "this kernel".into() } else { format!("`{}`", site.name) };
            let draft = report.warning(site, format!("nothing checks whether the launch of {kernel} was refused"));
            draft
                .based_on(Basis::Text)
                .help("check `cudaGetLastError()` after it; a synchronize does not report a refused launch")
                .fix(Wanted::check(site));
        }
        Event::Status(site, StatusEvent::Cleared) if site.api.is_none() => report.caution(site, Caution::Intended),
        Event::Status(site, StatusEvent::FollowsFailure) => report.caution(site, Caution::FollowsFailure),
        Event::Status(site, StatusEvent::FollowsCaller) => report.caution(site, Caution::FollowsCaller),
        Event::Status(site, StatusEvent::LeavesFailure) => report.caution(site, Caution::LeavesFailure),
        Event::Status(site, StatusEvent::Covered) if site.api.is_none() => report.retract(site),
        _ => {}
    }
}
