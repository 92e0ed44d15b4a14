use cudalint_cuda::facts::Misuse;
use cudalint_domain::Cause;
use cudalint_events::Event;
use cudalint_events::finding::Severity;

use crate::draft::Basis;
use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "double-free",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "Memory or a handle is released twice",
    explanation: "\
The second release fails, or, if the address has been allocated again, frees someone else's buffer. It often comes
from a class that frees in its destructor and is copied, as when it is passed to a kernel by value.

Release each allocation once. Set the pointer to null afterwards, and delete an owner's copy constructor.

The rule is silent on null, and on two releases under conditions that cudalint cannot relate.",
};

pub fn check(event: &Event, report: &mut Report) {
    let (Event::Release { site, target, .. } | Event::Destroy { site, target, .. }) = event else { return };
    let Some(region) = report.path.target(target).filter(|region| site.api.is_some() || region.seen_by_cuda) else {
        return;
    };
    let Some(first) = region.ending().filter(|it| matches!(it.cause, Cause::Released(_) | Cause::Destroyed)) else {
        return;
    };
    let operand = report.quote(target.span, site, wording::noun(region));
    let draft = report.error(site, format!("{operand} is released a second time"));
    draft
        .up(if first.site.stack.id == site.stack.id { 0 } else { target.hops })
        .history(region)
        .based_on(Basis::Pointer(target.pointer().region))
        .caused_by(target.pointer().region, 0);
    if first.site.span == site.span && first.site.stack.id != site.stack.id {
        draft
            .callers(site, 1, "and again through this call")
            .help("give each allocation one owner, and do not let it be copied");
    } else {
        draft.help("remove one of the two releases, or set the pointer to null after the first");
    }
    if matches!(event, Event::Release { .. }) && site.api.is_some() {
        draft.returns(Misuse::SecondFree.status());
    }
}
