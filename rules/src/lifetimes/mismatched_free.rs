use cudalint_base::source::Origin;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::Releaser;
use cudalint_cuda::facts::{self, Misuse, Verdict};
use cudalint_domain::{Allocator, Birth, Region};
use cudalint_events::Event;
use cudalint_events::finding::{Caution, Severity, Wanted};

use crate::draft::Basis;
use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "mismatched-free",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "Memory is released by the wrong function, or not from its start",
    explanation: "\
Each allocator has its own release: `cudaFree` for device and managed memory, `cudaFreeHost` for pinned memory,
`free` for `malloc`, and `delete[]` for `new[]`. CUDA refuses the wrong one and the memory stays allocated; the
host's allocators crash or corrupt their heap.

Release the pointer that the allocator returned, with the matching function. `--fix` replaces one CUDA function by
another.

The rule is silent on the pairs that the driver accepts, such as `cudaFree` of memory from `cudaMallocAsync`.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Release { site, releaser, target } = event else { return };
    let region = report.live_target(target).filter(|_| *releaser != Releaser::Other && !site.stack.is_device_code);
    if site.api.is_some()
        && target.pointer().region.is_real()
        && region.is_none_or(|it| mismatch(*releaser, it).is_none())
    {
        report.caution(site, Caution::Intended);
    }
    let Some(region) = region else { return };
    let operand = report.quote(target.span, site, "its argument");
    if let Some(verdict) = mismatch(*releaser, region) {
        let origin = match region.allocation() {
            Some(allocation) if allocation.allocator == Allocator::NewArray => "comes from `new[]`".into(),
            Some(allocation) => format!("comes from `{}`", allocation.site.name),
            _ => "is a variable's address".into(),
        };
        let right = wording::releaser(region);
        let is_same_api = right.is_some_and(|right| {
            right.starts_with("cuda") && site.name.starts_with("cuda") && !right.ends_with("Array")
        });
        let is_written_here = matches!(site.origin, Origin::Plain | Origin::Argument(_)) && target.hops == 0;
        let draft = report.error(site, format!("`{}` cannot release {operand}, which {origin}", site.name));
        draft.up(target.hops).history(region).verdict(verdict).based_on(Basis::Pointer(target.pointer().region));
        draft.help(
            right.map_or("release only what was allocated, and leave a container's memory to it".into(), |right| {
                format!("use `{right}`")
            }),
        );
        if let Some(right) =
            right.filter(|_| is_same_api && is_written_here && matches!(releaser, Releaser::Device | Releaser::Host))
        {
            draft.fix(Wanted::Rename { call: site.span, name: site.name_span, to: right });
        }
        return;
    }
    let offset = target.pointer().offset;
    let is_object =
        target.element.as_ref().is_some_and(|element| element.ty.class().is_some()) && *releaser == Releaser::Delete;
    let is_inside = report
        .facts()
        .constant(&offset)
        .map_or_else(|| report.facts().proves_less(&0.into(), &offset), |offset| offset != 0);
    if is_inside && region.extent.is_some() && !is_object {
        report
            .error(site, format!("{operand} is not the start of its allocation, so `{}` cannot release it", site.name))
            .up(target.hops)
            .history(region)
            .verdict(if site.api.is_some() {
                Verdict::Refused(Misuse::FreeOfInteriorPointer.status())
            } else {
                Verdict::Unknown
            })
            .help("keep the pointer that the allocator returned, and release that");
    }
}

/// What the release does, if it is the wrong one.
fn mismatch(releaser: Releaser, region: &Region) -> Option<Verdict> {
    let kind = region.kind.filter(|kind| *kind != MemoryKind::DeviceHeap)?;
    let is_wrong = match (releaser, region.allocator()) {
        (_, Some(Allocator::Other)) if kind != MemoryKind::Symbol => false,
        (Releaser::Libc, Some(own)) => own != Allocator::Libc,
        (Releaser::Delete, Some(own)) => own != Allocator::New,
        (Releaser::DeleteArray, Some(own)) => own != Allocator::NewArray,
        (Releaser::Libc | Releaser::Delete | Releaser::DeleteArray, None) => {
            matches!(region.birth, Birth::Local(..) | Birth::Global(..))
        }
        _ => {
            (releaser == Releaser::Array) != (kind == MemoryKind::Array)
                || facts::release(releaser, kind).refusal().is_some()
        }
    };
    is_wrong.then(|| facts::release(releaser, kind))
}
