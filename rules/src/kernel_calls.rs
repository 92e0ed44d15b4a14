//! The calls between a kernel and a site inside it, for the rules of any family.

use cudalint_domain::Site;
use cudalint_events::Launch;

use crate::draft::Draft;

/// How many small wrappers lie between a site in a kernel and the code that has chosen its address.
pub(crate) fn wrappers_round(site: &Site, launch: &Launch) -> u8 {
    let wrappers = site.stack.chain().take_while(|it| it.is_wrapper && it.depth > launch.site.stack.depth + 1);
    u8::try_from(wrappers.count()).unwrap_or(u8::MAX)
}

impl Draft {
    /// Points at the innermost two of the calls that lead from the kernel to a site.
    pub fn callers_in_kernel(&mut self, site: &Site, launch: &Launch) -> &mut Draft {
        let calls = site.stack.depth.saturating_sub(launch.site.stack.depth + 1).min(2) as u8;
        self.callers(site, calls, "through this call")
    }
}
