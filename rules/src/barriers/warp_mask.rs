use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::hazard::Hazard;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "warp-mask",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A warp function's mask or width does not fit the lanes that call it",
    explanation: "\
The first argument of `__shfl_sync`, `__ballot_sync`, `__syncwarp` and their kin has one bit for each lane that takes
part. A lane that makes the call must have its own bit set, or the result is undefined. A common slip is to pass a
count of lanes, such as 31, or too few digits, as in `0xffff`.

Pass `0xffffffff` for a whole warp, or keep the other lanes away from the call.

A lane that the mask names must make the call too, or exit. It is a warning where one passes the call by and waits at a
barrier, since each then waits for the other. A shuffle's width must be a power of two, up to 32.

A wrong mask can hang a GPU, so only the width is confirmed on one.",
};

pub fn check(event: &Event, report: &mut Report) {
    let (call, launch, draft) = match event {
        Event::Hazard(Hazard::Mask { call, mask, thread }, launch) => {
            let (name, lane) = (call.name, thread.lane());
            let severity = if launch.is_imagined() { Severity::Warning } else { Severity::Error };
            let message =
                format!("{thread} calls `{name}` with the mask {mask:#010x}, which leaves out its lane, {lane}");
            let draft = report
                .draft(severity, call, message)
                .help("give the mask a bit for every lane that makes the call: `0xffffffff` is a whole warp");
            (call, launch, draft)
        }
        Event::Hazard(Hazard::Awaited { call, mask, absent, barrier }, launch) => {
            let draft = report
                .warning(call, format!("the mask {mask:#010x} names {absent}, which never calls this `{}`", call.name))
                .related(barrier.span, format!("{absent} waits here instead"))
                .help("let the whole warp make the call, or take the mask from `__ballot_sync` before the branch");
            (call, launch, draft)
        }
        Event::Shuffle { site, width } if !matches!(width, 1 | 2 | 4 | 8 | 16 | 32) => {
            report
                .error(site, format!("`{}` is given a width of {width}, which is no power of two up to 32", site.name))
                .callers(site, 1, "through this call")
                .caused_by_text(site.span)
                .help("round the width up to a power of two, and give the spare lanes a neutral value");
            return;
        }
        _ => return,
    };
    draft.callers_in_kernel(call, launch).related(launch.site.span, "in this launch").caused_by_text(call.span);
}
