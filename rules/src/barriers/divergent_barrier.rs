use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::hazard::Hazard;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "divergent-barrier",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "Only some threads of a block reach a barrier",
    explanation: "\
`__syncthreads()` may stand under a condition only if the whole block decides that condition alike. Otherwise the
kernel may hang, or threads may pair up at different barriers and read data that is not ready.

Move the barrier out of the branch, and give every thread the same number of passes of a loop that holds one. Guard
the work, not the barrier.

A thread that has exited no longer counts for a barrier, so an early `return` is reported only where the others go on
to read shared memory that it would have filled. The rule is silent where a condition depends on data, and where both
arms of a branch have as many barriers.

A barrier that part of a warp skips can hang a GPU, so that form is not confirmed on one.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Hazard(hazard, launch) = event else { return };
    let of_block = |block: &[i64; 3]| if *block == [0; 3] { "" } else { " of the last block" };
    let draft = match hazard {
        Hazard::Skipped { barrier, waits, skips, block } => report
            .warning(
                barrier,
                format!("{waits}{} waits at this barrier, and {skips} goes on without it", of_block(block)),
            )
            .help("make every thread of the block reach the barrier, and guard only the work"),
        Hazard::Abandoned { barrier, reader, writer, block } => {
            let absent = format!("{}{}", writer.thread, of_block(block));
            report
                .warning(barrier, format!("{absent} never reaches this barrier, and the others depend on it"))
                .related(writer.site.span, format!("{} does not make this store", writer.thread))
                .related(reader.site.span, format!("{} reads its place", reader.thread))
                .help("let every thread fill its place and reach the barrier before any returns")
        }
        _ => return,
    };
    draft
        .callers_in_kernel(hazard.site(), launch)
        .related(launch.site.span, "in this launch")
        .caused_by_text(hazard.site().span);
}
