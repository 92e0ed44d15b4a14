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
    let draft =
        report.warning(&allocation.site, format!("{} from `{}` {fate}", wording::noun(region), allocation.site.name));
    draft
        .up(allocation.hops)
        .help(wording::releaser(region).map_or("release it".into(), |it| format!("release it with `{it}`")));
    if let Some(overwritten) = region.overwritten {
        draft.related(overwritten, "a pointer to it is overwritten here");
    }
}
