//! Rules about what calls return.

pub mod call_in_assert;
pub mod check_repeats_call;
pub mod stale_last_error;
pub mod status_type_mismatch;
pub mod unchecked_cleanup;
pub mod unchecked_launch;
pub mod unchecked_status;

use cudalint_events::finding::{Caution, Wanted};
use cudalint_events::{Event, StatusEvent};

use crate::draft::Basis;
use crate::report::Report;

/// Reports a status that nothing reads: with `cleanup`, that of a call which releases something, and without it, that
/// of any other.
fn unchecked(event: &Event, report: &mut Report, cleanup: bool) {
    let Event::Status(site, what) = event else { return };
    let Some(status) = site.api.filter(|api| api.cleanup == cleanup).and_then(|api| api.status) else { return };
    let fate = match what {
        StatusEvent::Dropped => "is dropped",
        StatusEvent::Unread => "is stored and never read",
        StatusEvent::Covered => return report.retract(site),
        StatusEvent::Cleared => return report.caution(site, Caution::Intended),
        _ => return,
    };
    let draft = report.warning(site, format!("the status of `{}` {fate}", site.name));
    draft.based_on(Basis::Text).help(format!("compare it with `{}`, or cast the call to `void`", status.success()));
    draft.fix(match what {
        StatusEvent::Dropped => Wanted::check(site),
        _ => Wanted::Refused("the status is stored"),
    });
}
