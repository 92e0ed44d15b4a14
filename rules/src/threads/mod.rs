//! Rules about the thread that makes a call: its device, its context, and the time at which it runs.

pub mod call_after_fork;
pub mod call_after_main;
pub mod call_in_callback;
pub mod no_current_context;
pub mod wrong_device;

use cudalint_domain::Site;

use crate::draft::Draft;

/// Unlike [`crate::wording::subject`], it never names a launch by its kernel.
fn api_call_or_launch(site: &Site) -> String {
    if site.api.is_some() { format!("`{}`", site.name) } else { "this launch".into() }
}

/// Points at the calls that lead to the site from the function that has `start`, and keeps the finding from moving to a
/// caller.
fn reached_from<'d>(draft: &'d mut Draft, site: &Site, start: &Site) -> &'d mut Draft {
    let calls = site.stack.depth.saturating_sub(site.stack.depth_in_common(&start.stack)).min(4) as u8;
    draft.stays = true;
    draft.callers(site, calls, "reached through this call")
}
