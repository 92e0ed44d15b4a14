//! Looks for a concrete [`Case`] on a path in which a polynomial is positive: a thread that goes too far, say.
//!
//! What it finds has been checked against every condition of the path. Finding nothing proves nothing.

use cudalint_base::limits::Limit;
use smallvec::SmallVec;

use super::{Atom, AtomKind, Case, Condition, Facts, Poly, Source};

/// Sizes that a user might give: some that no usual block divides, and a round one.
const SIZES: [i128; 4] = [1000, 1001, 101, 1024];
/// For an input that is a block's width.
const WIDTH: i128 = 32;
/// For an input that only chooses, such as the count of arguments.
const MANY: i128 = 16;
const MAX_SETTINGS: usize = 2;

#[derive(Default)]
pub struct Search<'a> {
    /// They must hold, whatever the values that cannot be seen.
    pub required: Vec<&'a Condition>,
    /// They must hold where they are about the same inputs and indices.
    pub earlier: Vec<&'a Condition>,
    /// The sizes of a block, which get small inputs.
    pub widths: &'a [&'a Poly],
    /// Symbols that cannot be seen, and that are taken to be as free as inputs.
    pub counts: &'a [Atom],
    /// Symbols that cannot be seen, and that are taken at their least, as the size of a buffer before its first use.
    pub empty: &'a [Atom],
    pub sizes: Sizes,
}

/// The numbers that are tried for inputs and counts.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sizes {
    /// The program runs with its defaults alone.
    Defaults,
    #[default]
    Any,
    /// This one alone.
    All(i128),
}

/// The inputs and indices that a question depends on.
#[derive(Default)]
struct Unknowns {
    /// The inputs whose numbers go into a value.
    sizes: Vec<Atom>,
    /// The inputs that the test of a choice reads, as `argc` is in `argc > 1 ? atoi(argv[1]) : 256`.
    switches: Vec<Atom>,
    /// Numbers that a switch is tested to equal.
    settings: Vec<i128>,
    /// Each comes after those in its bounds.
    indices: Vec<Atom>,
}

impl Unknowns {
    fn gather(&mut self, poly: &Poly, in_test: bool) {
        for atom in poly.atoms() {
            match atom.kind() {
                AtomKind::Symbol(Source::Input) => {
                    let list = if in_test { &mut self.switches } else { &mut self.sizes };
                    if !list.contains(atom) {
                        list.push(atom.clone());
                    }
                }
                AtomKind::Index { low, high, .. } if !self.indices.contains(atom) => {
                    [low, high].iter().for_each(|bound| self.gather(bound, false));
                    self.indices.push(atom.clone());
                }
                AtomKind::Symbol(_) | AtomKind::Index { .. } => {}
                AtomKind::Op(_, a, b) => [a, b].iter().for_each(|part| self.gather(part, in_test)),
                AtomKind::Choice(test, yes, no) => {
                    self.gather(test.poly(), true);
                    let setting = test.poly().constant_part().abs();
                    if !matches!(test, Condition::NonNegative(_))
                        && test.poly().sources().is_free()
                        && (1..MANY).contains(&setting)
                        && self.settings.len() < MAX_SETTINGS
                        && !self.settings.contains(&setting)
                    {
                        self.settings.push(setting);
                    }
                    [yes, no].iter().for_each(|arm| self.gather(arm, in_test));
                }
            }
        }
    }

    /// Whether a case agrees with an earlier decision. One that compares its numbers with something that cannot be seen
    /// may be what rules them out, unless that is the result of a loop, such as a checksum.
    fn allows(&self, decision: &Condition, case: &Case) -> bool {
        let mentions = |atoms: &[Atom]| decision.poly().has_any(atoms);
        if ![&self.sizes, &self.switches, &self.indices].into_iter().any(|atoms| mentions(atoms)) {
            return true;
        }
        case.test(decision).unwrap_or_else(|| {
            let has_size = case.inputs_in(&[decision.poly()]).iter().any(|(input, _)| self.sizes.contains(input));
            !(has_size || mentions(&self.indices))
                || decision.poly().sources().has(Source::Widened) && !mentions(&self.indices)
                || case.always(decision)
        })
    }
}

impl Search<'_> {
    /// A case in which `excess` is above zero, and which `accepts`. `context` is what `accepts` looks at.
    pub fn positive<'f>(
        &self,
        facts: &'f Facts,
        excess: &Poly,
        context: &[&Poly],
        accepts: &dyn Fn(&Case) -> bool,
    ) -> Option<Case<'f>> {
        let mut unknowns =
            Unknowns { sizes: self.counts.to_vec(), switches: self.empty.to_vec(), ..Unknowns::default() };
        [excess].iter().chain(context).for_each(|poly| unknowns.gather(poly, false));
        self.required.iter().for_each(|condition| unknowns.gather(condition.poly(), false));
        let mut inputs = unknowns.sizes.iter().chain(&unknowns.switches);
        if Limit::Indices.is_passed(unknowns.indices.len()) || inputs.any(|it| facts.is_restricted(&it.clone().into()))
        {
            return None;
        }
        let mut conditions = self.required.clone();
        let room = |index: &Atom| match index.kind() {
            AtomKind::Index { high, .. } => Some(Condition::at_most(&index.clone().into(), high)),
            _ => None,
        };
        let rooms: Vec<_> = unknowns.indices.iter().filter_map(room).collect();
        conditions.extend(&rooms);
        let accepts = |case: &Case| self.earlier.iter().all(|it| unknowns.allows(it, case)) && accepts(case);
        self.starts(facts, &unknowns).into_iter().find_map(|mut case| {
            let order = by_weight(&mut case, excess, &unknowns.indices)?;
            let mut climb = Climb { case, excess, conditions: &conditions, accepts: &accepts, nodes: 0 };
            climb.from(&order).then_some(climb.case)
        })
    }

    /// The choices of inputs to try, the defaults first.
    fn starts<'f>(&self, facts: &'f Facts, unknowns: &Unknowns) -> Vec<Case<'f>> {
        let is_width = |atom: &Atom| {
            self.widths.iter().any(|width| {
                width.as_atom().is_some_and(|whole| match whole.kind() {
                    AtomKind::Choice(_, yes, no) => [yes, no].iter().any(|arm| arm.as_atom() == Some(atom)),
                    _ => whole == atom,
                })
            })
        };
        let start = |size: i128, switch: i128| {
            let mut case = Case::new(facts);
            case.fills_rings = matches!(self.sizes, Sizes::All(_));
            case.inputs.extend(unknowns.sizes.iter().map(|it| (it.id(), if is_width(it) { WIDTH } else { size })));
            case.inputs.extend(unknowns.switches.iter().map(|it| (it.id(), switch)));
            case
        };
        let mut starts = vec![start(if let Sizes::All(size) = self.sizes { size } else { SIZES[0] }, 0)];
        if self.sizes == Sizes::Any {
            let sizes = &SIZES[..if unknowns.sizes.is_empty() { 1 } else { SIZES.len() }];
            let has_switch = unknowns.switches.iter().any(|it| !unknowns.sizes.contains(it));
            for switch in unknowns.settings.iter().chain([&MANY]).filter(|_| has_switch) {
                starts.extend(sizes.iter().map(|size| start(*size, *switch)));
            }
            starts.extend(sizes[1..].iter().map(|size| start(*size, 0)));
        }
        starts
    }
}

/// The indices, from the one whose step moves `excess` most, each with whether a higher value is better.
fn by_weight(case: &mut Case, excess: &Poly, indices: &[Atom]) -> Option<Vec<(Atom, bool)>> {
    let base = case.value(excess)?;
    let mut slopes: Vec<_> = (indices.iter())
        .map(|index| {
            case.set_step(index, 1);
            let slope = case.value(excess).map_or(0, |value| value - base);
            case.set_step(index, 0);
            (index.clone(), slope)
        })
        .collect();
    slopes.sort_by_key(|(_, slope)| -slope.abs());
    Some(slopes.into_iter().map(|(index, slope)| (index, slope >= 0)).collect())
}

/// Fixes the indices one by one, like the digits of a number.
struct Climb<'f, 'a> {
    case: Case<'f>,
    excess: &'a Poly,
    conditions: &'a [&'a Condition],
    accepts: &'a dyn Fn(&Case) -> bool,
    nodes: usize,
}

impl Climb<'_, '_> {
    /// The indices in `open` are at their least, and are left so on failure.
    fn from(&mut self, open: &[(Atom, bool)]) -> bool {
        if Limit::SearchNodes.is_passed(self.nodes + 1) || !self.is_promising(open) {
            return false;
        }
        self.nodes += 1;
        let Some(((index, rises), rest)) = open.split_first() else {
            return self.conditions.iter().all(|it| self.case.always(it)) && (self.accepts)(&self.case);
        };
        let mut steps = self.turning_points(index);
        steps.sort_by_key(|step| if *rises { -step } else { *step });
        steps.dedup();
        let found = steps.into_iter().any(|step| {
            self.case.set_step(index, step);
            self.from(rest)
        });
        if !found {
            self.case.set_step(index, 0);
        }
        found
    }

    /// The most that an index can be raised. A loop that may end early is sure only of its first pass.
    fn room(&self, index: &Atom) -> i128 {
        match index.kind() {
            AtomKind::Index { low, high, attained: true, .. } => {
                self.case.value(high).zip(self.case.value(low)).map_or(0, |(high, low)| (high - low).max(0))
            }
            _ => 0,
        }
    }

    /// Whether the excess is positive with the open indices at their best, conditions aside.
    fn is_promising(&mut self, open: &[(Atom, bool)]) -> bool {
        let rooms: SmallVec<[i128; 6]> = open.iter().map(|(index, _)| self.room(index)).collect();
        for ((index, _), room) in open.iter().zip(rooms).filter(|((_, rises), _)| *rises) {
            self.case.set_step(index, room);
        }
        let best = self.case.value(self.excess);
        open.iter().for_each(|(index, _)| self.case.set_step(index, 0));
        best.is_some_and(|best| best > 0)
    }

    /// An index's two ends, and the values on each side of where a comparison changes its answer.
    fn turning_points(&mut self, index: &Atom) -> Vec<i128> {
        let room = self.room(index);
        let (mut points, mut tested) = (vec![0, room.min(1), room], Vec::new());
        self.conditions.iter().for_each(|condition| comparisons(condition.poly(), &mut tested));
        for poly in tested {
            let mut is_natural_at = |step: i128| {
                self.case.set_step(index, step);
                self.case.value(poly).map(|value| value >= 0)
            };
            let first = is_natural_at(0);
            if first.is_none() || first == is_natural_at(room) {
                continue;
            }
            let (mut below, mut above) = (0, room);
            while above - below > 1 {
                let middle = (below + above) / 2;
                *(if is_natural_at(middle) == first { &mut below } else { &mut above }) = middle;
            }
            points.extend([below, above]);
        }
        self.case.set_step(index, 0);
        points
    }
}

/// What a condition compares with zero, inside its `&&` and `||` too.
fn comparisons<'c>(poly: &'c Poly, found: &mut Vec<&'c Poly>) {
    if !poly.sources().has_index() || found.contains(&poly) {
        return;
    }
    match poly.as_atom().map(Atom::kind) {
        Some(AtomKind::Choice(test, yes, no)) => {
            [test.poly(), yes, no].into_iter().for_each(|it| comparisons(it, found))
        }
        _ => found.push(poly),
    }
}
