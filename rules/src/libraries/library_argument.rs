use cudalint_cuda::shapes::types::{transform_name, transform_refusal};
use cudalint_domain::Site;
use cudalint_events::finding::Severity;
use cudalint_events::library::{Demand, LibraryEvent, Stretch};
use cudalint_events::{Argument, Event};
use cudalint_symbolic::Poly;

use crate::draft::{Basis, Draft};
use crate::report::Report;
use crate::sizes::exceeds;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "library-argument",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "The arguments of a library call do not fit one another, or their buffers",
    explanation: "\
cuBLAS and cuSPARSE refuse a leading dimension that is too small, and operands whose shapes do not agree. No library
knows how large a buffer is, so a call that needs more returns success, and reads or corrupts what lies next to it.
cuFFT runs its plan's transform whichever call is given the plan. Most of CUB's algorithms give wrong results where an
output overlaps an input. NCCL starts no work of a group before the group ends.

Make the dimensions agree with the allocations. The usual causes are a transposed operand with the leading dimension of
a plain one, a type of another size, and a real transform's spectrum without its last element.

The rule covers cuBLAS, cuFFT, cuSPARSE's generic API, CUB and NCCL. It is silent unless the fault holds for every
value that the sizes can have on the path, and on a plan or a descriptor that was made out of sight.",
};

pub fn check(event: &Event, report: &mut Report) {
    match *event {
        Event::Library(site, LibraryEvent::Demands { demands, refusal }) => {
            // A call that is refused touches no buffer, and one wrong dimension may fail several demands.
            let (extents, others) = demands.iter().partition::<Vec<_>, _>(|it| matches!(it, Demand::Extent(_)));
            others.into_iter().chain(extents).find_map(|demand| check_demand(site, demand, refusal, report));
        }
        Event::Library(site, LibraryEvent::GroupLeftOpen { ends_program }) => {
            let severity = if ends_program { Severity::Error } else { Severity::Warning };
            report
                .draft(severity, site, "this group is never ended, so its work never starts".into())
                .based_on(Basis::Text)
                .help("call `ncclGroupEnd` after the group's last call");
        }
        _ => {}
    }
}

/// `Some` where it has reported.
fn check_demand(site: &Site, demand: &Demand, refusal: Option<&'static str>, report: &mut Report) -> Option<()> {
    let (draft, refusal) = match demand {
        Demand::Leading { matrix, leading, given, least } => {
            (leading_dimension(site, matrix, leading, [least, given], report)?, refusal)
        }
        Demand::Extent(stretch) => (extent(site, stretch, report)?, None),
        Demand::Apart { stretches, may_coincide } => (overlap(site, stretches, *may_coincide, report)?, None),
        Demand::Distinct(matrices) => (transposed_in_place(site, matrices, report)?, refusal),
        Demand::Agree(sides) => (disagreement(site, sides, report)?, refusal),
        Demand::Transform { plan, planned, called } => {
            (other_transform(site, plan, [*planned, *called], report)?, transform_refusal(*planned, *called))
        }
    };
    draft.finding.predicted = refusal;
    Some(())
}

fn leading_dimension<'r>(
    site: &Site,
    matrix: &Argument,
    leading: &Argument,
    [least, given]: [&Poly; 2],
    report: &'r mut Report,
) -> Option<&'r mut Draft> {
    let [least, given] = exceeds(report.facts(), least, given, &[least])?;
    let figures = given.as_constant().zip(least.as_constant());
    let figures = figures.map(|(given, least)| format!(": it is {given}, and must be at least {least}"));
    let (matrix, name) = (report.quote(matrix.span, site, "a matrix"), site.name);
    let message = format!("the leading dimension of {matrix} is too small for `{name}`{}", figures.unwrap_or_default());
    let help = "give the distance between the columns as they are stored, before any transposition, or between the rows of \
                a row-major matrix";
    Some(report.error(site, message).related(leading.span, "the leading dimension").help(help))
}

fn extent<'r>(site: &Site, stretch: &Stretch, report: &'r mut Report) -> Option<&'r mut Draft> {
    let (region, pointer) = (report.live_target(&stretch.start)?, stretch.start.pointer());
    let sizes = Vec::from_iter(&stretch.dimensions);
    let [reached, extent] =
        exceeds(report.facts(), &(&pointer.offset + &stretch.bytes), region.extent.as_ref()?, &sizes)?;
    let figures = wording::shortfall(&reached, &extent);
    let buffer = report.quote(stretch.start.span, site, "an operand");
    let message = format!("`{}` goes past the end of {buffer}{figures}", site.name);
    let draft = report.error(site, message).history(region).caused_by(pointer.region, reached.id());
    if !site.span.contains(stretch.start.span) {
        draft.related(stretch.start.span, "the descriptor gets the buffer here");
    }
    Some(draft.help("make the dimensions and the type agree with the allocation"))
}

fn overlap<'r>(site: &Site, both: &[Stretch; 2], may_coincide: bool, report: &'r mut Report) -> Option<&'r mut Draft> {
    let [a, b] = both.each_ref().map(|it| it.start.pointer());
    (a.region == b.region && a.region.is_real()).then_some(())?;
    let facts = report.facts().with_sizes(&Vec::from_iter(both.iter().flat_map(|it| &it.dimensions)));
    let is_shifted = facts.proves_less(&a.offset, &b.offset) || facts.proves_less(&b.offset, &a.offset);
    let meets = facts.proves_less(&a.offset, &(&b.offset + &both[1].bytes))
        && facts.proves_less(&b.offset, &(&a.offset + &both[0].bytes));
    (meets && (is_shifted || !may_coincide)).then_some(())?;
    let [output, other] =
        [(0, "an output"), (1, "another range")].map(|(at, it)| report.quote(both[at].start.span, site, it));
    let region = report.region(a.region);
    let draft = report.error(site, format!("`{}` writes to {output}, which overlaps {other}", site.name));
    if let Some(region) = region {
        draft.history(region);
    }
    Some(draft.help("give the output memory of its own"))
}

fn transposed_in_place<'r>(site: &Site, [from, to]: &[Argument; 2], report: &'r mut Report) -> Option<&'r mut Draft> {
    (from.pointer() == to.pointer() && to.pointer().region.is_real()).then_some(())?;
    let message = format!("`{}` cannot transpose {} in place", site.name, report.quote(from.span, site, "a matrix"));
    Some(report.error(site, message).help("give the result memory of its own"))
}

fn disagreement<'r>(site: &Site, sides: &[(Argument, Poly); 2], report: &'r mut Report) -> Option<&'r mut Draft> {
    let ([(a, first), (b, second)], facts) = (sides, report.facts());
    let [second, first] = exceeds(facts, second, first, &[second])
        .or_else(|| exceeds(facts, first, second, &[first]).map(|[first, second]| [second, first]))?;
    let figures = first.as_constant().zip(second.as_constant()).map(|(a, b)| format!(": {a} against {b}"));
    let names =
        [(a, "one operand"), (b, "another")].map(|(it, other)| report.quote(it.span, site, other)).join(" and ");
    let message = format!("the dimensions of {names} do not agree in `{}`{}", site.name, figures.unwrap_or_default());
    let draft = report.error(site, message).caused_by(b.pointer().region, (&first - &second).id());
    Some(draft.help("make the descriptors with dimensions that fit the operation"))
}

fn other_transform<'r>(
    site: &Site,
    plan: &Argument,
    kinds: [i128; 2],
    report: &'r mut Report,
) -> Option<&'r mut Draft> {
    let (planned, called) = transform_name(kinds[0]).zip(transform_name(kinds[1])).filter(|(a, b)| a != b)?;
    let (name, region) = (report.quote(plan.span, site, "its plan"), report.live_target(plan));
    let draft = report.error(site, format!("`{}` is given {name}, which is made for `CUFFT_{planned}`", site.name));
    if let Some(region) = region {
        draft.history(region);
    }
    Some(draft.help(format!("call `cufftExec{planned}`, or make a plan for `CUFFT_{called}`")))
}
