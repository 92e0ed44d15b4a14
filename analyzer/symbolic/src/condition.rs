//! Comparisons of a polynomial with zero.

use cudalint_base::hash::mix;

use super::{Atom, AtomKind, Poly, Range, Source};

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    NonNegative(Poly),
    Zero(Poly),
    NonZero(Poly),
}

impl Condition {
    pub fn at_most(a: &Poly, b: &Poly) -> Condition {
        Condition::NonNegative(b - a)
    }

    pub fn less(a: &Poly, b: &Poly) -> Condition {
        Condition::NonNegative((b - a).plus(-1))
    }

    pub fn equal(a: &Poly, b: &Poly) -> Condition {
        Condition::truth(&(a - b)).negated()
    }

    /// That a value is not zero. The truth of a comparison's result is that comparison again.
    pub fn truth(value: &Poly) -> Condition {
        if let Some(AtomKind::Choice(test, yes, no)) = value.as_atom().map(Atom::kind) {
            match (yes.as_constant(), no.as_constant()) {
                (Some(_), Some(0)) => return test.clone(),
                (Some(0), Some(_)) => return test.negated(),
                _ => {}
            }
        }
        Condition::NonZero(value.clone())
    }

    /// The range of a choice on this condition, from those of its arms. One that the test compares with a number is clamped, as
    /// `n` is in `n > 32 ? 32 : n`.
    pub(crate) fn range_of_choice(&self, arms: [(&Poly, Range); 2]) -> Range {
        let [(yes, of_yes), (no, of_no)] = arms;
        let Condition::NonNegative(test) = self else { return of_yes.hull(of_no) };
        let clamped = |room: &Poly, arm: &Poly, range: Range| {
            let (mut low, mut high) = (range.low, range.high);
            if arm.as_constant().is_none() && arm.sources() == room.sources() {
                low = (arm - room).as_constant().map_or(low, |least| least.max(low));
                high = (arm + room).as_constant().map_or(high, |most| most.min(high));
            }
            if low <= high { Range::new(low, high) } else { range }
        };
        clamped(test, yes, of_yes).hull(clamped(&(-test).plus(-1), no, of_no))
    }

    pub fn negated(&self) -> Condition {
        match self {
            Condition::NonNegative(poly) => Condition::NonNegative((-poly).plus(-1)),
            Condition::Zero(poly) => Condition::NonZero(poly.clone()),
            Condition::NonZero(poly) => Condition::Zero(poly.clone()),
        }
    }

    /// 1 where it holds, and 0 elsewhere.
    pub fn value(&self) -> Poly {
        Poly::choice(self, &Poly::ONE, &Poly::ZERO)
    }

    pub fn poly(&self) -> &Poly {
        let (Condition::NonNegative(poly) | Condition::Zero(poly) | Condition::NonZero(poly)) = self;
        poly
    }

    /// The conditions that all hold just where this one does: both sides of an `&&`, or of an `||` that is false.
    pub fn conjuncts(&self) -> Vec<Condition> {
        let (Some(AtomKind::Choice(test, yes, no)), false) =
            (self.poly().as_atom().map(Atom::kind), matches!(self, Condition::NonNegative(_)))
        else {
            return vec![self.clone()];
        };
        let of = |arm: &Poly| {
            if matches!(self, Condition::Zero(_)) { Condition::truth(arm).negated() } else { Condition::truth(arm) }
        };
        let (test, arm) = match [yes, no].map(|arm| of(arm).as_constant()) {
            [_, Some(false)] => (test.clone(), of(yes)),
            [Some(false), _] => (test.negated(), of(no)),
            _ => return vec![self.clone()],
        };
        [test, arm].iter().filter(|it| it.as_constant() != Some(true)).flat_map(Condition::conjuncts).collect()
    }

    pub fn as_constant(&self) -> Option<bool> {
        self.poly().as_constant().map(|value| self.holds_at(value))
    }

    /// Where its polynomial has this value.
    pub(super) fn holds_at(&self, value: i128) -> bool {
        match self {
            Condition::NonNegative(_) => value >= 0,
            Condition::Zero(_) => value == 0,
            Condition::NonZero(_) => value != 0,
        }
    }

    pub fn substitute(&self, replace: &mut impl FnMut(&Atom) -> Option<Poly>) -> Condition {
        let poly = self.poly().substitute(replace);
        match self {
            Condition::NonNegative(_) => Condition::NonNegative(poly),
            Condition::Zero(_) => Condition::truth(&poly).negated(),
            Condition::NonZero(_) => Condition::truth(&poly),
        }
    }

    pub fn replace(&self, atom: &Atom, value: &Poly) -> Condition {
        self.substitute(&mut |found| (found == atom).then(|| value.clone()))
    }

    /// It asks whether a value that cannot be seen equals something, as a test of a flag or a mode does.
    pub fn tests_flag(&self) -> bool {
        !matches!(self, Condition::NonNegative(_)) && self.poly().sources().has(Source::Opaque)
    }

    #[inline]
    pub fn id(&self) -> u64 {
        let relation = match self {
            Condition::NonNegative(_) => 20,
            Condition::Zero(_) => 21,
            Condition::NonZero(_) => 22,
        };
        mix(relation, self.poly().id())
    }
}
