//! Rules about when a resource exists.

pub mod double_free;
pub mod leak;
pub mod leak_on_exit;
pub mod mismatched_free;
pub mod unallocated_pointer;
pub mod use_after_free;

use cudalint_domain::Region;

use crate::report::Report;
use crate::wording;

fn leaked(region: &Region, fate: &str, report: &mut Report) {
    let Some(allocation) = region.allocation() else { return };
    let (allocator, noun) = (allocation.site.name, wording::noun(region));
    let message = match allocation.receiver {
        Some(name) => format!("`{allocator}` gives `{name}` {noun} that {fate}"),
        None => format!("{noun} from `{allocator}` {fate}"),
    };
    let draft = report.warning(&allocation.site, message);
    let with = wording::releaser(region).map(|it| format!(" with `{it}`")).unwrap_or_default();
    let when = if region.overwritten.is_some() { " before the last pointer to it is overwritten" } else { "" };
    draft.up(allocation.hops).help(format!("release it{with}{when}"));
    if allocation.hops == 0 && allocation.site.stack.is_wrapper {
        draft.callers(&allocation.site, 1, "allocated through this call");
    }
    if let Some(overwritten) = region.overwritten {
        draft.related(overwritten, "a pointer to it is overwritten here");
    }
}
