use cudalint_cuda::MemoryKind;
use cudalint_domain::RegionId;
use cudalint_events::finding::Severity;
use cudalint_events::{Event, Launch};
use cudalint_symbolic::{Atom, Case, Condition, Poly, Source};

use super::witness::{self, Inputs};
use crate::Rule;
use crate::draft::Basis;
use crate::kernel_calls::wrappers_round;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "misaligned-access",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A kernel reads or writes at an address that its type does not allow",
    explanation: "\
A GPU loads a `float4` only from a multiple of 16 bytes, and a `double` only from a multiple of 8. Anything else ends the
kernel with `cudaErrorMisalignedAddress`. The usual causes are a vector cast of a pointer that has been advanced, and dynamic
shared memory that is divided with the narrower type first.

Round the offset up to the alignment, or put the widest type first.

It is an error if the program's constants or defaults are enough. It is a warning if only some sizes of input lead to it, and
the message then gives one.
Only multiples of 256 are tried, since a project may keep its sizes round. The rule is silent behind a test of the address, and
on a fixed offset from a pointer whose own alignment is not known.",
};

/// The sizes that are tried. A project may require its sizes to be multiples of some power of two, and these are likely
/// to meet that.
const ROUND_SIZES: [i128; 3] = [256, 768, 2560];

pub fn check(event: &Event, report: &mut Report) {
    let Event::Access(access) = event else { return };
    let (id, alignment) = (access.pointer.region, i128::from(access.alignment));
    let (Some(launch), Some(region), 2..) = (&access.launch, report.region(id), alignment) else { return };
    let is_start_known = id == RegionId::dynamic_shared() || region.is_seen_cuda_allocation();
    let rest = remainder(&report.facts().simplify(&access.pointer.offset), alignment, is_start_known);
    if rest.is_zero()
        || rest.sources().has(Source::SizeOf)
        || region.kind == Some(MemoryKind::Local)
        || (launch.is_imagined() && rest.sources().has_unknown())
    {
        return;
    }
    let counts = counts(launch, report);
    let find = |inputs, is_aligned: bool| {
        let fits = |case: &Case| case.value(&rest).is_some_and(|it| (it % alignment == 0) == is_aligned);
        witness::thread_with(report, launch, &Poly::ONE, &rest, inputs, &fits)
    };
    let sized = ROUND_SIZES.map(|size| Inputs::Equal { size, counts: &counts, empty: &[] });
    // Where the start is not known, two threads must differ.
    let shown = |inputs| find(inputs, false).filter(|_| is_start_known || find(inputs, true).is_some());
    let Some(case) = [Inputs::Defaults].into_iter().chain(sized).find_map(shown) else { return };
    let inputs = if launch.is_imagined() { Vec::new() } else { witness::inputs(report, &case, &rest) };
    let when = inputs.first().map(|(_, size)| format!("with a size of {size}, ")).unwrap_or_default();
    let (what, who) = (report.quote(access.site.span, &access.site, "this access"), witness::who(launch, &case));
    let off = case.value(&rest).unwrap_or_default().rem_euclid(alignment);
    let story =
        if is_start_known { format!("is {off} past one") } else { format!("is {off} off that of another thread") };
    let severity = if inputs.is_empty() && !launch.is_imagined() { Severity::Error } else { Severity::Warning };
    report
        .draft(
            severity,
            &access.site,
            format!("{what} needs a multiple of {alignment} bytes: {when}the address in {who} {story}"),
        )
        .up(wrappers_round(&access.site, launch))
        .launched(launch)
        .based_on(Basis::Witness)
        .history(region)
        .with_inputs(&inputs)
        .caused_by_call(id, &launch.site)
        .help("round the offset up to the alignment, or use a narrower type")
        .stays = true;
}

/// The terms of an offset that can move it off the alignment. Where the alignment of the start is not known, they prove
/// something only if they differ among threads.
fn remainder(offset: &Poly, alignment: i128, is_start_known: bool) -> Poly {
    let sum = offset.terms_where(|by, _| by % alignment != 0).plus(offset.constant_part().rem_euclid(alignment));
    if is_start_known || sum.sources().has_index() { sum } else { Poly::ZERO }
}

/// The unknown numbers that the host gives a launch, and those that it has found equal to them. With no launch, the block's width.
fn counts(launch: &Launch, report: &Report) -> Vec<Atom> {
    if launch.is_imagined() {
        return launch.block[0].poly.symbols();
    }
    let numbers = launch.arguments.iter().filter_map(|it| it.value.poly()).chain(witness::shape(launch));
    let mut counts = Vec::from_iter(numbers.flat_map(Poly::symbols));
    let equations =
        report.path.decisions_since(0).filter(|it| matches!(it, Condition::Zero(_))).map(|it| it.poly().symbols());
    counts.extend(Vec::from_iter(equations.filter(|all| all.iter().any(|it| counts.contains(it))).flatten()));
    counts.retain(|it| it.is_symbol(Source::Opaque));
    counts
}
