use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, Releaser, Role};
use cudalint_cuda::facts::Misuse;
use cudalint_domain::{Cause, Region, Site};
use cudalint_events::finding::Severity;
use cudalint_events::{Event, TensorEvent};

use crate::draft::Basis;
use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "use-after-free",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "Memory or a handle is used after its release",
    explanation: "\
A call that is given released memory fails, or, if the address has been allocated again, works on someone else's
buffer. The same holds for a destroyed stream, event or graph, and for everything after `cudaDeviceReset`.

Release a resource after its last use.

The rule is silent on work that was queued before a stream-ordered free or a destroy.",
};

pub fn check(event: &Event, report: &mut Report) {
    let (site, id, argument) = match event {
        Event::Use(used) if !matches!(used.role, Role::Dst | Role::Src) => {
            (used.site, used.argument.pointer().region, Some(used.argument))
        }
        Event::Transfer(transfer) if !report.is_empty(transfer) => {
            let Some(end) =
                transfer.ends().find(|end| report.path.target(&end.argument).is_some_and(|it| it.ending().is_some()))
            else {
                return;
            };
            (&transfer.site, end.argument.pointer().region, Some(&end.argument))
        }
        Event::Tensor(site, TensorEvent::Dangling { storage, release }) => {
            return check_field(site, storage, release, report);
        }
        Event::Access(access) => {
            (access.launch.as_ref().map_or(&access.site, |launch| &launch.site), access.pointer.region, None)
        }
        Event::Release { site, target, .. } | Event::Destroy { site, target, .. } => {
            (*site, target.pointer().region, Some(*target))
        }
        _ => return,
    };
    let Some((region, ending)) = report.region(id).and_then(|region| Some((region, region.ending()?))) else { return };
    let is_release = matches!(event, Event::Release { .. } | Event::Destroy { .. });
    let is_reported = match ending.cause {
        Cause::DeviceReset => site.api.is_some() || !is_release,
        Cause::OutOfScope => matches!(event, Event::Transfer(_)),
        Cause::Released(_) | Cause::Destroyed => {
            !is_release && (region.seen_by_cuda || argument.is_some()) && !only_asks(site, event)
        }
    };
    if !is_reported {
        return;
    }
    let what = argument.map_or(wording::noun(region).into(), |it| report.quote(it.span, site, wording::noun(region)));
    let when = match ending.cause {
        Cause::DeviceReset => "the device was reset",
        Cause::Destroyed => "it was destroyed",
        Cause::OutOfScope => "it went out of scope",
        Cause::Released(_) => "it was released",
    };
    let draft = report.error(site, format!("{what} is used after {when}"));
    draft
        .up(argument.filter(|_| ending.site.stack.id != site.stack.id).map_or(0, |it| it.hops))
        .history(region)
        .based_on(Basis::Pointer(id))
        .caused_by(id, 0);
    draft.help(if ending.cause == Cause::DeviceReset {
        "reset the device last, after all destructors have run"
    } else {
        "release it after its last use"
    });
    if let Event::Access(access) = event {
        draft.related(access.site.span, "the kernel uses it here");
    }
    let is_unmapped = ending.cause != Cause::Released(Releaser::Async)
        && !matches!(region.kind, None | Some(MemoryKind::Pool | MemoryKind::Pageable));
    if let Event::Transfer(transfer) = event
        && is_unmapped
        && !(transfer.is_captured && transfer.source.is_none())
        && (transfer.source.is_none() || region.kind == Some(MemoryKind::Device))
    {
        draft.returns(Misuse::FillAfterFree.status());
    }
}

/// A call that takes any address, such as `cudaPointerGetAttributes`, or that lets go of one.
fn only_asks(site: &Site, event: &Event) -> bool {
    let is_opaque = matches!(event, Event::Use(used) if used.role == Role::Opaque);
    site.api.is_some_and(|api| api.action == Action::Unregister || (is_opaque && api.cleanup))
}

fn check_field(site: &Site, storage: &Region, release: &Site, report: &mut Report) {
    let what = report.quote(site.span, site, "this argument");
    report
        .warning(site, format!("{what} may hold a pointer to a tensor that is gone, whose block goes to other work"))
        .history(storage)
        .based_on(Basis::Text)
        .caused_by_text(release.span)
        .callers(site, u8::MAX, "through this call")
        .help("keep the tensor in a variable until its work is queued");
}
