use cudalint_events::finding::Severity;
use cudalint_events::{Event, Guard, Launch};
use cudalint_symbolic::{Answer, Atom, AtomKind, Condition, Op, Poly};

use super::witness;
use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "grid-too-small",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A grid is rounded down, so no thread takes the last elements",
    explanation: "\
`count / threads` drops the remainder, even inside `ceil`. The launch succeeds, and the elements of the last, partial
block keep whatever they held.

Round up, as in `(count + threads - 1) / threads`, and test the index in the kernel.

The rule reports a kernel that tests its index against the count, or one that writes a buffer whose known length leaves
a remainder. It is silent on grid-stride loops, on divisions that are known to be exact, and where the program works
out the remainder, as for a second launch.",
};

pub fn check(event: &Event, report: &mut Report) {
    match event {
        Event::Guards(launch, guards) => check_guards(launch, guards, report),
        Event::RemainderComputed(site) => report.retract(site),
        _ => {}
    }
}

fn check_guards(launch: &Launch, guards: &[Guard], report: &mut Report) {
    // A launch with no blocks is refused, which `launch-limit` says.
    if launch.grid.iter().any(|axis| report.facts().constant(&axis.poly) == Some(0)) {
        return;
    }
    // A count that is tested says more than the length of a buffer, which may be padded.
    let has_tests = guards.iter().any(|guard| guard.is_test);
    for guard in guards.iter().filter(|guard| guard.is_test == has_tests) {
        let is_alone = guards.iter().all(|other| other.count != guard.count || other.index == guard.index);
        let Some(per_block) = (0..3).find_map(|axis| rounded_down(launch, axis, guard, report)).filter(|_| is_alone)
        else {
            continue;
        };
        let rest = Poly::apply(Op::Rem, &guard.count, &per_block);
        let figures = witness::by_default(report, &rest).and_then(|it| it.value(&rest).zip(it.value(&guard.count)));
        let message = match figures {
            Some((rest, count)) => {
                format!("this grid is rounded down: no thread takes the last {rest} of {count} elements")
            }
            None if guard.is_test && may_remain(&guard.count, &per_block, &rest, report) => {
                "this grid is rounded down: no thread takes the elements of a last, partial block".to_owned()
            }
            None => continue,
        };
        report
            .warning(&launch.site, message)
            .related(
                guard.span,
                if guard.is_test { "the kernel expects threads up to this count" } else { "each thread writes here" },
            )
            .help("round up, as in `(count + threads - 1) / threads`");
        return;
    }
}

/// The elements that each block takes, if the grid along this axis is the count divided by that.
fn rounded_down(launch: &Launch, axis: usize, guard: &Guard, report: &Report) -> Option<Poly> {
    let (per_block, within) = guard.index.split(&launch.block_index[axis])?;
    let first = within
        .substitute(&mut |atom| launch.thread_index.iter().any(|it| it.as_atom() == Some(atom)).then_some(Poly::ZERO));
    let [grid, count] = [&launch.grid[axis].poly, &guard.count].map(|poly| report.facts().simplify(poly));
    let quotient = Poly::apply(Op::Div, &count, &per_block);
    let bits = per_block.as_constant().filter(|it| it.count_ones() == 1).map(|it| i128::from(it.trailing_zeros()));
    let is_quotient = grid == quotient
        || bits.is_some_and(|bits| grid == Poly::apply(Op::Shr, &count, &bits.into()))
        || grid == Poly::apply(Op::Max, &quotient, &Poly::ONE);
    (first.is_zero() && !within.is_zero() && is_quotient).then_some(per_block)
}

fn may_remain(count: &Poly, per_block: &Poly, rest: &Poly, report: &Report) -> bool {
    let is_free = |atom: &Atom| matches!(atom.kind(), AtomKind::Symbol(_));
    count.find(&is_free).is_some()
        && per_block.as_constant() != Some(1)
        && report.facts().decide(&Condition::truth(rest)) != Answer::No
}
