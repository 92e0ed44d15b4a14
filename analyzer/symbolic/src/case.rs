//! One concrete case: a number for each input and each index.

use cudalint_base::limits::Limit;
use smallvec::SmallVec;

use super::{Atom, AtomKind, Condition, Facts, Op, Poly, Source};

const MAX_32_BITS: i128 = u32::MAX as i128;

#[derive(Clone)]
pub struct Case<'a> {
    facts: &'a Facts,
    /// An input that is not listed is as small as the path allows, as with no arguments at all.
    pub(super) inputs: SmallVec<[(u64, i128); 4]>,
    /// How far each index is above its least value.
    steps: SmallVec<[(u64, i128); 6]>,
    guesses: SmallVec<[(u64, bool); Limit::OpenTests.value()]>,
    /// Whether the remainder of a number that cannot be seen is taken at its highest. The slot of a ring buffer does
    /// get there:
    ///
    /// ```text
    /// ring[step % slots] = x;
    /// ```
    pub(super) fills_rings: bool,
}

impl<'a> Case<'a> {
    pub fn new(facts: &'a Facts) -> Case<'a> {
        Case { facts, inputs: SmallVec::new(), steps: SmallVec::new(), guesses: SmallVec::new(), fills_rings: false }
    }

    pub(super) fn step(&self, index: &Atom) -> i128 {
        self.steps.iter().find(|(id, _)| *id == index.id()).map_or(0, |(_, step)| *step)
    }

    pub(super) fn set_step(&mut self, index: &Atom, step: i128) {
        match self.steps.iter_mut().find(|(id, _)| *id == index.id()) {
            Some(known) => known.1 = step,
            None => self.steps.push((index.id(), step)),
        }
    }

    /// The number that a polynomial has in this case. `None` where it depends on something that cannot be seen.
    pub fn value(&self, poly: &Poly) -> Option<i128> {
        poly.terms().iter().try_fold(poly.constant_part(), |sum, term| {
            let factors = term.factors.iter();
            sum.checked_add(
                factors.map(|atom| self.of_atom(atom)).try_fold(term.coefficient, |a, b| a.checked_mul(b?))?,
            )
        })
    }

    /// An input of the program, or an unknown count that has been given a number.
    fn is_input(&self, atom: &Atom) -> bool {
        atom.is_symbol(Source::Input) || self.inputs.iter().any(|(id, _)| *id == atom.id())
    }

    fn of_atom(&self, atom: &Atom) -> Option<i128> {
        match atom.kind() {
            AtomKind::Symbol(_) if self.is_input(atom) => {
                let range = self.facts.atom_range(atom);
                let wanted = self.inputs.iter().find(|(id, _)| *id == atom.id()).map_or(0, |(_, value)| *value);
                Some(wanted.min(range.high).max(range.low))
            }
            AtomKind::Symbol(Source::Status) => Some(0),
            AtomKind::Symbol(_) => None,
            AtomKind::Index { low, .. } => Some(self.value(low)? + self.step(atom)),
            AtomKind::Op(Op::Rem, a, b) if self.fills_rings && !a.sources().has_index() && self.value(a).is_none() => {
                self.value(b).filter(|slots| *slots > 0 && !self.inputs_in(&[b]).is_empty()).map(|slots| slots - 1)
            }
            AtomKind::Op(op, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                // The program's operand may have wrapped, as in a hash, and then the exact result is not its result.
                let is_exact = match op {
                    Op::Min | Op::Max => true,
                    Op::Div => a >= 0 && (a <= MAX_32_BITS || !atom.sources().has_index()),
                    _ => (0..=MAX_32_BITS).contains(&a) && b >= 0,
                };
                op.evaluate(a, b).filter(|_| is_exact)
            }
            AtomKind::Choice(test, yes, no) => self.value(if self.test(test)? { yes } else { no }),
        }
    }

    pub fn test(&self, condition: &Condition) -> Option<bool> {
        match self.value(condition.poly()) {
            Some(value) => Some(condition.holds_at(value)),
            None => {
                let (id, is_same) = guess_key(condition);
                self.guesses.iter().find(|(guessed, _)| *guessed == id).map(|(_, holds)| *holds == is_same)
            }
        }
    }

    /// Whether a condition holds whatever the values that cannot be seen are, as after both arms of a branch.
    pub fn always(&self, condition: &Condition) -> bool {
        if let Some(holds) = self.test(condition) {
            return holds;
        }
        let Some(open) =
            self.open_test(condition.poly()).filter(|_| !Limit::OpenTests.is_passed(self.guesses.len() + 1))
        else {
            return false;
        };
        [true, false].into_iter().all(|holds| {
            let mut case = self.clone();
            case.guesses.push((guess_key(open).0, holds));
            case.always(condition)
        })
    }

    /// The first test of a choice that stands in the way of a value.
    fn open_test<'c>(&self, poly: &'c Poly) -> Option<&'c Condition> {
        poly.atoms().find_map(|atom| match atom.kind() {
            AtomKind::Choice(test, yes, no) => match self.test(test) {
                Some(holds) => self.open_test(if holds { yes } else { no }),
                None => self.open_test(test.poly()).or(Some(test)),
            },
            _ => None,
        })
    }

    /// The inputs whose numbers go into `polys` in this case, as against those that only choose among constants.
    pub fn inputs_in(&self, polys: &[&Poly]) -> Vec<(Atom, i128)> {
        let mut found = Vec::new();
        polys.iter().for_each(|poly| self.gather_inputs(poly, &mut found));
        found
    }

    fn gather_inputs(&self, poly: &Poly, found: &mut Vec<(Atom, i128)>) {
        for atom in poly.atoms() {
            match atom.kind() {
                AtomKind::Symbol(_) if self.is_input(atom) && found.iter().all(|(known, _)| known != atom) => {
                    found.extend(self.of_atom(atom).map(|value| (atom.clone(), value)));
                }
                AtomKind::Symbol(_) => {}
                AtomKind::Op(_, a, b) | AtomKind::Index { low: a, high: b, .. } => {
                    [a, b].iter().for_each(|part| self.gather_inputs(part, found));
                }
                AtomKind::Choice(test, yes, no) => {
                    let chosen = self.test(test);
                    for (arm, _) in [(yes, true), (no, false)].iter().filter(|(_, side)| chosen != Some(!side)) {
                        self.gather_inputs(arm, found);
                    }
                }
            }
        }
    }
}

/// The same id for a condition and its negation, and whether this is the one that the id stands for.
fn guess_key(condition: &Condition) -> (u64, bool) {
    let (own, opposite) = (condition.id(), condition.negated().id());
    (own.min(opposite), own < opposite)
}
