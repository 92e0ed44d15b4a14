use cudalint_events::Event;
use cudalint_events::finding::Severity;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "stream-ignored",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A function is given a stream, and puts work on the default stream",
    explanation: "\
A caller that passes a stream expects the function's work to be in order with its own there. The default stream does not
wait for a stream that was made with `cudaStreamNonBlocking`, as those of PyTorch and of most frameworks are. Work on it is
also left out of a capture.

Give the stream to each launch, fill and copy, and to Thrust and CUB.

The rule is silent where the stream is known to be a blocking one, and on work that a wait orders before or after it. A copy
that the host waits for is reported only if it reads back while the stream still has work.",
};

pub fn check(event: &Event, report: &mut Report) {
    match *event {
        Event::IgnoredStream { site, stream: Some((name, span)) } => {
            let help = match site.api.filter(|api| !api.asynchronous) {
                Some(_) => format!("use its `Async` form, on `{name}`"),
                None => format!("give it `{name}`"),
            };
            let what = crate::wording::subject(site);
            report
                .warning(site, format!("{what} goes to the default stream, though the function is given `{name}`"))
                .related(span, "the caller's stream")
                .help(help);
        }
        Event::IgnoredStream { site, stream: None } => report.retract(site),
        _ => {}
    }
}
