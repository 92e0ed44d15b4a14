use cudalint_events::finding::Severity;
use cudalint_events::{Event, Ignored};

use crate::report::Report;
use crate::{Rule, wording};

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

The rule also reports a function that uses one buffer on the default stream and on another, in a source that
makes non-blocking streams. It is silent where the stream is known to be a blocking one, and on work that a wait orders before or after it. A copy
that the host waits for is reported only if it reads back while the stream still has work.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::IgnoredStream(site, ignored) = event else { return };
    let (stream, though, (span, note)) = match *ignored {
        Ignored::Parameter(name, span) => {
            (format!("`{name}`"), format!("is given `{name}`"), (span, "the caller's stream"))
        }
        Ignored::SameBuffer(other) => (
            "that stream".into(),
            "uses its buffer on another".into(),
            (other.span, "this uses the buffer on another stream"),
        ),
        Ignored::Awaited => return report.retract(site),
    };
    let help = wording::move_to_stream(site, &stream);
    report
        .warning(site, format!("{} goes to the default stream, though the function {though}", wording::subject(site)))
        .related(span, note)
        .caused_by_text(site.span)
        .help(help);
}
