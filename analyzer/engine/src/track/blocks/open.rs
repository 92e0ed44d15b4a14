//! Finds the symbols that a launch leaves open, and gives each a value that the host's path allows.

use cudalint_events::Launch;
use cudalint_symbolic::{Atom, AtomKind, Condition, Facts, Op, Poly, Range, Source};

use super::lanes::{Numbers, Values, WIDTH};
use super::trace::{Action, Trace, each_step, may_order};

/// A count from memory that still reaches into the second warp.
const SMALL_DATA: i128 = 40;
/// Tried in turn where a scenario's own size is refused.
pub(super) const OTHER_SIZES: [i128; 7] = [128, 16, 8, 4, 2, 1, 0];

/// The host's symbols that a launch depends on, and what the host's path knows of them.
pub(super) struct Open {
    /// Those in the block's shape come first.
    pub symbols: Vec<(Atom, Range)>,
    pub in_shape: usize,
    /// The arguments that place no thread.
    pub flags: Vec<(Atom, Range)>,
    /// The unknown lengths of the axes that no offset tells threads apart by. Each is taken to be 1.
    pub flat: Vec<Atom>,
    /// The symbols that the kernel reads from memory.
    pub loaded: Vec<Atom>,
    /// Those that a loop starts from, such as the `begin` of `i = begin; i < end`.
    starts: Vec<Atom>,
    /// A run-time number bounds a loop in which threads wait for each other.
    pub has_passes: bool,
    conditions: Vec<Condition>,
    /// What the kernel asserts on some path. A value that passes is the likelier one.
    pub claims: Vec<Condition>,
}

fn is_constant(atom: &Atom) -> bool {
    atom.is_symbol(Source::Constant)
}

fn collect(poly: &Poly, symbols: &mut Vec<Atom>) {
    for atom in poly.atoms() {
        match atom.kind() {
            AtomKind::Op(_, a, b) => [a, b].into_iter().for_each(|part| collect(part, symbols)),
            AtomKind::Choice(test, a, b) => [test.poly(), a, b].into_iter().for_each(|part| collect(part, symbols)),
            _ if symbols.contains(atom) => {}
            AtomKind::Index { low, high, .. } => {
                [low, high].into_iter().for_each(|part| collect(part, symbols));
                symbols.push(atom.clone());
            }
            AtomKind::Symbol(_) => symbols.push(atom.clone()),
        }
    }
}

/// Finds the `begin` of `end - begin`, in the polynomial for what is left for a loop to do.
fn collect_starts(left: &Poly, starts: &mut Vec<Atom>) {
    let is_opaque = |atom: &Atom| atom.is_symbol(Source::Opaque);
    let has_end = left.monomials().any(|(sign, factors)| sign > 0 && factors.iter().any(is_opaque));
    for (sign, factors) in left.monomials() {
        match factors {
            [start] if sign < 0 && has_end && is_opaque(start) => starts.push(start.clone()),
            [quotient] if sign > 0 => {
                if let AtomKind::Op(Op::Div, dividend, _) = quotient.kind() {
                    collect_starts(dividend, starts);
                }
            }
            _ => {}
        }
    }
}

impl Open {
    pub fn of(trace: &Trace, launch: &Launch, facts: &Facts) -> Open {
        let mut symbols = Vec::new();
        // An axis of unknown length that no offset tells threads apart by is taken to be flat.
        let axes = launch.block.iter().zip(&launch.thread_index).skip(1);
        let flat = axes
            .filter(|(_, index)| !trace.is_placed_by(index, &launch.block[0].poly))
            .filter_map(|(axis, _)| axis.poly.as_atom());
        let flat: Vec<_> = flat.filter(|atom| !atom.sources().is_free()).cloned().collect();
        symbols.extend(flat.iter().cloned());
        launch.block.iter().for_each(|axis| collect(&axis.poly, &mut symbols));
        let in_shape = symbols.len() - flat.len();
        launch.grid.iter().for_each(|axis| collect(&axis.poly, &mut symbols));
        let (mut passed, mut placing) = (Vec::new(), Vec::new());
        let arguments = launch.arguments.iter().chain([&launch.shared_bytes]).filter_map(|it| it.value.poly());
        arguments.chain(&trace.fields).for_each(|poly| collect(poly, &mut passed));
        trace.each_placing(&mut |poly| collect(poly, &mut placing));
        placing.retain(|atom| passed.contains(atom) || trace.uniform.has_symbol(atom));
        let loaded = placing.iter().filter(|it| trace.uniform.is_data(it.id())).cloned().collect();
        let (mut starts, mut has_passes) = (Vec::new(), false);
        each_step(&trace.steps, &mut |step| {
            let Action::Loop(inner) = &step.action else { return };
            for test in inner.tests.iter().flatten().filter(|it| matches!(it, Condition::NonNegative(_))) {
                collect_starts(test.poly(), &mut starts);
                has_passes |= may_order(&inner.body)
                    && test.poly().symbols().iter().any(|it| placing.contains(it) && !is_constant(it));
            }
        });
        placing.into_iter().for_each(|atom| collect(&atom.into(), &mut symbols));
        passed.retain(|atom| !symbols.contains(atom));
        let conditions = facts.conditions_on_any(&[&symbols[..], &passed].concat());
        let claims = trace.claims();
        let ranged = |atom: Atom| {
            let range = facts.range(&atom.clone().into());
            (atom, range)
        };
        let (symbols, flags) =
            (symbols.into_iter().skip(flat.len()).map(ranged).collect(), passed.into_iter().map(ranged).collect());
        Open { symbols, in_shape, flags, flat, loaded, starts, has_passes, conditions, claims }
    }

    pub fn has_constant(&self) -> bool {
        self.symbols.iter().any(|it| is_constant(&it.0))
    }

    /// Some symbol has a value of its own that the analysis cannot see, so any that it is given may be wrong.
    pub fn has_hidden(&self) -> bool {
        !self.flat.is_empty() || self.symbols.iter().chain(&self.flags).any(|(atom, _)| !atom.sources().is_free())
    }

    /// Gives each symbol the first of its likely values that the path allows.
    pub fn settle(
        &self,
        symbols: &[(Atom, Range)],
        [input, hidden, constant, type_size]: [i128; 4],
        is_uneven: bool,
        values: &mut Values,
    ) -> Option<()> {
        for ((atom, range), step) in symbols.iter().zip((0..).step_by(WIDTH)) {
            let own = std::slice::from_ref(atom);
            let likely = match atom.kind() {
                AtomKind::Index { low, .. } => values.one_of(low)?.into(),
                AtomKind::Symbol(Source::Status) => 0,
                AtomKind::Symbol(Source::SizeOf) => type_size,
                // The count of a program's arguments: with the fewest, it uses its defaults.
                AtomKind::Symbol(Source::Input) if atom.bounds().low == 1 => range.low,
                AtomKind::Symbol(Source::Input) => input,
                AtomKind::Symbol(Source::Constant) => constant,
                _ if self.starts.contains(atom) && range.contains(0) => 0,
                _ if is_uneven && self.loaded.contains(atom) => SMALL_DATA,
                _ => hidden + if is_uneven { step } else { 0 },
            };
            let others = OTHER_SIZES.into_iter().filter(|size| range.contains(*size));
            let tried = [likely.min(range.high).max(range.low)].into_iter().chain(others);
            let claims =
                Vec::from_iter(self.claims.iter().filter(|it| it.poly().has_any(own) && it.poly().symbols() == own));
            // The others have passed with the symbols before this one.
            let conditions = Vec::from_iter(self.conditions.iter().filter(|it| step == 0 || it.poly().has_any(own)));
            [&claims[..], &[]].into_iter().find_map(|claims| {
                tried.clone().find(|value| {
                    values.bind(atom, Numbers::all(*value));
                    conditions.iter().chain(claims).all(|condition| values.truth(condition).no == 0)
                })
            })?;
        }
        Some(())
    }
}
