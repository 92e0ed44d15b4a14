//! Finds a thread of a launch, and inputs of the program, that show a fault.

use cudalint_base::source::Span;
use cudalint_cuda::facts;
use cudalint_events::Launch;
use cudalint_symbolic::{Atom, Case, Poly, Search, Sizes, Source};

use crate::draft::Draft;
use crate::report::Report;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Inputs<'a> {
    /// Only what the program does when it is given no numbers.
    Defaults,
    /// Any inputs, and any numbers for these unknown counts.
    Any(&'a [Atom]),
    /// One `size` for all the inputs and unknown `counts`, and 0 for those that are `empty`.
    Equal { size: i128, counts: &'a [Atom], empty: &'a [Atom] },
}

/// The grid's sizes, and then the block's.
pub(super) fn shape(launch: &Launch) -> [&Poly; 6] {
    let ([a, b, c], [x, y, z]) = (&launch.grid, &launch.block);
    [a, b, c, x, y, z].map(|axis| &axis.poly)
}

/// A case on the host's path, before the launch, in which `excess` is positive without any input's number.
pub(super) fn by_default<'a>(report: &Report<'a>, excess: &Poly) -> Option<Case<'a>> {
    if excess.bounds().high <= 0 {
        return None;
    }
    let earlier = report.path.decisions_since(0).collect();
    let search = Search { earlier, sizes: Sizes::Defaults, ..Search::default() };
    search.positive(report.facts(), excess, &[], &|case| case.inputs_in(&[excess]).is_empty())
}

/// A thread that gets this far, in a launch that is not refused, for which `excess` is positive.
pub(super) fn thread<'a>(
    report: &Report<'a>,
    launch: &Launch,
    excess: &Poly,
    inputs: Inputs,
    accepts: &dyn Fn(&Case) -> bool,
) -> Option<Case<'a>> {
    thread_with(report, launch, excess, &Poly::ZERO, inputs, accepts)
}

/// As [`thread`], where `accepts` also looks at `value`.
pub(super) fn thread_with<'a>(
    report: &Report<'a>,
    launch: &Launch,
    excess: &Poly,
    value: &Poly,
    inputs: Inputs,
    accepts: &dyn Fn(&Case) -> bool,
) -> Option<Case<'a>> {
    let (path, shape) = (report.path, shape(launch));
    let required: Vec<_> = path.decisions_since(launch.decisions).collect();
    let earlier = path.decisions_since(0).skip(required.len()).collect();
    let (counts, empty, sizes) = match inputs {
        Inputs::Defaults => (&[][..], &[][..], Sizes::Defaults),
        Inputs::Any(counts) => (counts, &[][..], Sizes::Any),
        Inputs::Equal { size, counts, empty } => (counts, empty, Sizes::All(size)),
    };
    let search = Search { required, earlier, widths: &shape[3..], counts, empty, sizes };
    search.positive(report.facts(), excess, &[&shape[..], &[value]].concat(), &|case| {
        let sizes = shape.map(|size| case.value(size).map_or(1, |size| u64::try_from(size).unwrap_or(0)));
        let [a, b, c, x, y, z] = sizes;
        facts::launch([a, b, c], [x, y, z], 0, launch.bound.map(|it| it.threads)).refusal().is_none()
            && (inputs != Inputs::Defaults || case.inputs_in(&[excess, value]).is_empty())
            && accepts(case)
            && enters_loops(report, case)
    })
}

/// Whether the thread of this case enters the loops round the access. That is among the facts of the path, and not
/// among the decisions that the search checks.
fn enters_loops(report: &Report, case: &Case) -> bool {
    let conditions = report.facts().conditions_on_indices(&|_| true);
    conditions.iter().all(|condition| {
        let sources = condition.poly().sources();
        case.test(condition).unwrap_or(!sources.has(Source::Thread) && !sources.has(Source::Block))
    })
}

/// `7` or `(7, 2)`: without the axes at the end that are not `used`.
pub(super) fn axes(values: [i128; 3], used: impl Fn(usize) -> bool) -> String {
    let count = (1..3).rfind(|axis| used(*axis)).map_or(1, |axis| axis + 1);
    let listed = values[..count].iter().map(i128::to_string).collect::<Vec<_>>().join(", ");
    if count == 1 { listed } else { format!("({listed})") }
}

/// "thread 3 of block (1, 2)"
pub(super) fn who(launch: &Launch, case: &Case) -> String {
    let [thread, block] = [&launch.thread_index, &launch.block_index]
        .map(|index| axes(index.each_ref().map(|it| case.value(it).unwrap_or(0)), |axis| !index[axis].is_zero()));
    format!("thread {thread} of block {block}")
}

/// Where each input that goes into `poly` is read, and the number that it has in this case.
pub(super) fn inputs(report: &Report, case: &Case, poly: &Poly) -> Vec<(Span, i128)> {
    let place = |input: &Atom| report.path.place_of_input(input).unwrap_or(Span::BUILT_IN);
    case.inputs_in(&[poly]).into_iter().map(|(input, value)| (place(&input), value)).collect()
}

impl Draft {
    pub(super) fn with_inputs(&mut self, inputs: &[(Span, i128)]) -> &mut Draft {
        inputs.iter().fold(self, |draft, (span, value)| draft.related(*span, format!("when this input is {value}")))
    }

    pub(super) fn launched(&mut self, launch: &Launch) -> &mut Draft {
        self.related(launch.site.span, "launched here").callers(&launch.site, 1, "through this call")
    }
}
