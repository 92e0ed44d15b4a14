use cudalint_base::source::{Origin, Span};
use cudalint_events::finding::Severity;
use cudalint_events::{Event, StatusEvent};

use crate::Rule;
use crate::draft::Basis;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "check-repeats-call",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A check macro evaluates its CUDA call a second time",
    explanation: "\
A macro that names its parameter twice makes the call twice when it fails. The second call may succeed, or return
another status, so the message is wrong. With `cudaGetLastError`, it always reports success.

Store the status in a variable inside the macro, and use that.

The rule reports each macro once, and is silent on one that only turns its argument into a string.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Status(site, StatusEvent::Repeated) = event else { return };
    let Origin::Argument(definition) = site.origin else { return };
    let definition = Span::from(definition);
    let name = report.path.sources().snippet(definition).to_owned();
    report
        .warning(site, format!("when `{}` fails, `{name}` calls it again", site.name))
        .based_on(Basis::Failure)
        .caused_by_text(definition)
        .related(definition, "this macro evaluates its argument more than once")
        .help("store the status in a variable inside the macro");
}
