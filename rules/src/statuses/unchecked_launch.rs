use crate::draft::Basis;
use cudalint_analyzer::event::{Event, StatusEvent};

use crate::fixes::Wanted;
use crate::report::Report;
use crate::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "unchecked-launch",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "Nothing looks at the last error after a kernel launch",
    explanation: "\
A launch with `<<<>>>` returns no status. If it is refused, for a block that is too large or an architecture that
was not compiled for, only `cudaGetLastError` or `cudaPeekAtLastError` says so. A checked `cudaDeviceSynchronize`
returns success.

Check `cudaGetLastError()` after the launch, or after a batch of launches. `--fix` adds that line where the file has
a check of its own.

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
                .help("check `cudaGetLastError()` after it; a synchronize does not report a refused launch");
            if Wanted::suits(site) {
                draft.fix(Wanted::CheckAfter(site.span, site.stack.function));
            }
        }
        Event::Status(site, StatusEvent::Covered) if site.api.is_none() => report.retract(site),
        _ => {}
    }
}
