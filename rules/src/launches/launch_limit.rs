use cudalint_cuda::facts::{MAX_BLOCK, MAX_GRID, MAX_THREADS_PER_BLOCK, REFUSED_LAUNCH};
use cudalint_events::finding::Severity;
use cudalint_events::{Event, Launch};
use cudalint_symbolic::{Atom, AtomKind, Condition, Poly, Source};

use super::{WARP, rounded_up, total, witness};
use crate::Rule;
use crate::draft::Draft;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "launch-limit",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A launch's grid, block or shared memory is empty or too large",
    explanation: "\
A block has at most 1024 threads, 64 of them along z, and no more than the kernel's `__launch_bounds__`. A grid has at
most 65,535 blocks along y and z. No size may be zero. Dynamic shared memory above 48 KiB takes an opt-in by
`cudaFuncSetAttribute`. A launch that breaks a limit does not run, and only `cudaGetLastError` says so.

All the blocks of a cooperative launch must be resident together: the rule reports a grid that no GPU holds, and warns of one that grows
with the data. A cluster must divide the grid, and has at most 8 blocks, or 16 with an opt-in.

Keep the block's size fixed, and let the grid grow with the data along x.

A block that is as large as the data, with nothing to bound it, is a warning. The rule is silent on shared memory where
an opt-in may be out of its sight.",
};

const AXES: [&str; 3] = ["x", "y", "z"];

pub fn check(event: &Event, report: &mut Report) {
    let Event::Launch(launch) = event else { return };
    let threads = total(&launch.block);
    // Each check gives `Some` where it has reported, and a launch gets one finding at most.
    let reported = check_threads(launch, &threads, report)
        .or_else(|| check_axes(launch, report))
        .or_else(|| check_shared(launch, report))
        .or_else(|| super::grouping::check(launch, &threads, report));
    if reported.is_none() && (grows_with_data(launch, &threads, report) || is_count_of_grid(launch, report)) {
        report
            .warning(&launch.site, "this block is as large as the data, and is refused if that can exceed 1024 threads")
            .help("keep the block's size fixed, and let the grid grow");
    }
}

/// The size, if it is above the limit.
pub(super) fn above(size: &Poly, limit: u64, report: &Report) -> Option<String> {
    let excess = size.plus(-i128::from(limit));
    match witness::by_default(report, &excess) {
        Some(case) => case.value(size).filter(|size| !is_vetted(*size, report)).map(|size| size.to_string()),
        None => Some(report.facts().range(size).low)
            .filter(|low| *low > limit.into() && size.as_constant().is_none())
            .map(|low| format!("{low} or more")),
    }
}

/// The path has found this size to be within a limit that cannot be seen, such as one of the device's properties.
fn is_vetted(size: i128, report: &Report) -> bool {
    report.path.decisions_since(0).any(|decision| {
        let limit = report.facts().simplify(decision.poly());
        let is_limit = |limit: Poly| limit.as_atom().is_some_and(|it| it.is_symbol(Source::Opaque));
        matches!(decision, Condition::NonNegative(_)) && [size, size + 1].into_iter().any(|it| is_limit(limit.plus(it)))
    })
}

fn refuse<'r>(launch: &Launch, hops: u8, message: String, report: &'r mut Report) -> &'r mut Draft {
    report.error(&launch.site, message).returns(REFUSED_LAUNCH).up(hops).callers(
        &launch.site,
        hops.saturating_add(1),
        "through this call",
    )
}

fn check_threads(launch: &Launch, threads: &Poly, report: &mut Report) -> Option<()> {
    let bound = launch.bound.filter(|bound| bound.threads < MAX_THREADS_PER_BLOCK);
    let limit = bound.map_or(MAX_THREADS_PER_BLOCK, |bound| bound.threads);
    let message = format!("this block has {} threads, and the limit is {limit}", above(threads, limit, report)?);
    let draft = refuse(launch, launch.hops[1], message, report).help("use smaller blocks, and more of them");
    if let Some(bound) = bound {
        draft.related(bound.span, "the kernel is compiled for this many");
    }
    Some(())
}

fn check_axes(launch: &Launch, report: &mut Report) -> Option<()> {
    let parts = [("grid", "blocks", &launch.grid, MAX_GRID), ("block", "threads", &launch.block, MAX_BLOCK)];
    for ((part, unit, sizes, limits), hops) in parts.into_iter().zip(launch.hops) {
        for ((size, limit), axis) in sizes.iter().zip(limits).zip(AXES) {
            let (message, help) = if let Some(size) = above(&size.poly, limit, report) {
                (
                    format!("this {part} has {size} {unit} along {axis}, and the limit is {limit}"),
                    match (part, axis == AXES[0]) {
                        (_, true) => "give each thread more work, in a loop that strides by the size of the launch",
                        ("grid", _) => "put the longest side along x",
                        _ => "use a smaller block, and more blocks",
                    },
                )
            } else if is_empty(&size.poly, report) {
                (
                    format!("this {part} has no {unit} along {axis}"),
                    "round the size up, or skip the launch when there is no work",
                )
            } else {
                continue;
            };
            refuse(launch, hops, message, report).help(help);
            return Some(());
        }
    }
    None
}

/// Whether a side is 0 with the program's defaults. An input that asks for no work at all is the user's own doing, and
/// does not count.
fn is_empty(size: &Poly, report: &Report) -> bool {
    let is_read = |atom: &Atom| report.path.place_of_input(atom).is_some();
    let tests_input =
        |atom: &Atom| matches!(atom.kind(), AtomKind::Choice(test, ..) if test.poly().find(&is_read).is_some());
    size.find(&tests_input).is_none() && witness::by_default(report, &(-size).plus(1)).is_some()
}

fn check_shared(launch: &Launch, report: &mut Report) -> Option<()> {
    let limit = launch.shared_limit?;
    let bytes = above(launch.shared_bytes.value.poly()?, limit, report)?;
    refuse(
        launch,
        launch.shared_bytes.hops,
        format!("this launch asks for {bytes} bytes of dynamic shared memory, and the kernel may have {limit}"),
        report,
    )
    .help("raise `cudaFuncAttributeMaxDynamicSharedMemorySize` with `cudaFuncSetAttribute` before the launch");
    Some(())
}

/// Each side of the block is a number that nothing bounds, and that also says how much data there is.
fn grows_with_data(launch: &Launch, threads: &Poly, report: &Report) -> bool {
    let is_count = |side: &Poly| {
        launch
            .arguments
            .iter()
            .filter_map(|argument| argument.value.poly())
            .any(|it| report.facts().simplify(it) == *side)
    };
    let is_extent = || {
        let mut extents = launch.arguments.iter().filter_map(|argument| report.path.target(argument)?.extent.as_ref());
        extents.any(|extent| extent.exact_div(threads).is_some())
    };
    let sides: Vec<_> = launch.block.iter().map(|side| report.facts().simplify(&side.poly)).collect();
    let varying: Vec<_> = sides.iter().filter(|side| side.as_constant().is_none()).collect();
    launch.grid.iter().all(|side| side.poly == Poly::ONE)
        // Shared memory for each thread shows a kernel that is meant for one block, of a size that its user picks.
        && launch.shared_bytes.value.constant().is_some()
        && !varying.is_empty()
        && varying.iter().all(|side| is_unbounded(side, launch, report))
        && (varying.iter().all(|side| is_count(side)) || is_extent())
}

/// Whether the block's size is the very count that the grid is rounded up from, which shows that the count may not fit
/// one block:
///
/// ```text
/// scale<<<(n + 255) / 256, n>>>(data, n);
/// ```
fn is_count_of_grid(launch: &Launch, report: &Report) -> bool {
    let [grid, block] = [&launch.grid[0], &launch.block[0]].map(|side| report.facts().simplify(&side.poly));
    rounded_up(&grid)
        .is_some_and(|(count, share)| count == block && share.as_constant().is_some_and(|it| it % WARP == 0))
        && !block.sources().has_choice()
        && report.facts().range(&block).high > MAX_THREADS_PER_BLOCK.into()
}

/// Whether a side of a launch may be as large as its user likes. It is an input, or is given to a library by its
/// caller, and the path has not held it to a limit.
pub(super) fn is_unbounded(side: &Poly, launch: &Launch, report: &Report) -> bool {
    const HUGE: i128 = 1 << 20;
    let Some(atom) = side.as_atom() else { return false };
    let is_in_main = launch.site.stack.chain().last().is_some_and(|entry| entry.function == "main");
    let is_free = match atom.kind() {
        // As in `tensor ? tensor->rows : 0`.
        AtomKind::Choice(_, given, otherwise) if otherwise.is_zero() => is_unbounded(given, launch, report),
        AtomKind::Symbol(Source::Input) => report.facts().is_free(side),
        AtomKind::Symbol(Source::Opaque) => !is_in_main && launch.unbounded.contains(atom),
        _ => false,
    };
    let is_compared =
        |test: &Condition| test.poly().atoms().any(|it| it == atom) && test.poly().atoms().any(|it| it != atom);
    let has_comparison = |inner: &Atom| matches!(inner.kind(), AtomKind::Choice(test, ..) if is_compared(test));
    let limits = |decision: &Condition| {
        decision.replace(atom, &HUGE.into()).as_constant() == Some(false)
            || is_compared(decision)
            || decision.poly().find(&has_comparison).is_some()
    };
    is_free && report.facts().range(side).high >= HUGE && !report.path.decisions_since(0).any(limits)
}
