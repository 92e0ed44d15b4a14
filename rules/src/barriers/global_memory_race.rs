use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::hazard::Hazard;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "global-memory-race",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "Two threads of a launch update one address with no atomic operation",
    explanation: "\
`total[0] += x` is a load and then a store. When two threads do it at once, one of the updates is lost. The same happens in
a grid-stride loop whose stride is `blockDim.x` or `gridDim.x` alone, since several threads then visit each element.

Use `atomicAdd` or its kin, or give each thread an address of its own. The stride of a grid is `blockDim.x * gridDim.x`.

Each finding names two threads. The rule is silent on plain stores, on indices that are read from memory, on updates under a
test of data, and on threads of one block that a barrier or a warp function lies between.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Hazard(Hazard::Update { first, second }, launch) = event else { return };
    let [one, other] = [first, second].map(|(party, block)| match block {
        _ if first.1 == second.1 => party.thread.to_string(),
        [x, 0, 0] => format!("{} of block {x}", party.thread),
        [x, y, z] => format!("{} of block ({x}, {y}, {z})", party.thread),
    });
    let site = &second.0.site;
    let place = report.quote(site.span, site, "this address");
    report
        .warning(site, format!("{one} and {other} both update {place}, and one update may be lost"))
        .up(u8::from(site.stack.function.starts_with("operator")))
        .related(first.0.site.span, format!("{one} updates it here"))
        .callers_in_kernel(site, launch)
        .related(launch.site.span, "in this launch")
        .caused_by_text(site.span)
        .help(
            "use an atomic operation, or give each thread its own address; a grid's stride is `blockDim.x * gridDim.x`",
        );
}
