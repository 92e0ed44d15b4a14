use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::hazard::Hazard;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "warp-mask",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A lane calls a warp function with a mask that leaves it out",
    explanation: "\
The first argument of `__shfl_sync`, `__ballot_sync`, `__syncwarp` and their kin has one bit for each lane that takes
part. A lane that makes the call must have its own bit set, or the result is undefined. A common slip is to pass a
count of lanes, such as 31, or too few digits, as in `0xffff`.

Pass `0xffffffff` for a whole warp, or keep the other lanes away from the call.

Such a call can hang a GPU, so this rule is not confirmed on one.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Hazard(Hazard::Mask { call, mask, thread }, launch) = event else { return };
    let (name, lane) = (call.name, thread.lane());
    report
        .error(call, format!("{thread} calls `{name}` with the mask {mask:#010x}, which leaves out its lane, {lane}"))
        .callers(call, super::calls_in_kernel(call, launch), "through this call")
        .related(launch.site.span, "in this launch")
        .caused_by_text(call.span)
        .help("give the mask a bit for every lane that makes the call: `0xffffffff` is a whole warp");
}
