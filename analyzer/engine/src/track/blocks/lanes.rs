//! Evaluates polynomials for a sample of threads at once.

use cudalint_base::limits::Limit;
use cudalint_symbolic::{Atom, AtomKind, Condition, Poly, Source, USUAL_SIZE};
use rustc_hash::FxHashMap;

/// The most threads in a sample.
pub(super) const WIDTH: usize = Limit::ReplayedThreads.value();
const _: () = assert!(WIDTH == Set::BITS as usize);

/// A set of threads of the sample, one to a bit.
pub(super) type Set = u32;

pub(super) fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let next = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        next
    })
}

/// A number for each thread of the sample.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub known: Set,
    pub values: [i64; WIDTH],
}

impl Numbers {
    pub const UNKNOWN: Numbers = Numbers { known: 0, values: [0; WIDTH] };

    pub fn all(value: i128) -> Numbers {
        i64::try_from(value).map_or(Numbers::UNKNOWN, |value| Numbers { known: Set::MAX, values: [value; WIDTH] })
    }

    pub fn get(&self, thread: usize) -> Option<i64> {
        (self.known >> thread & 1 == 1).then(|| self.values[thread])
    }

    /// The threads whose values pass a test, whether or not the values are known.
    fn lanes(&self, test: impl Fn(i64) -> bool) -> Set {
        self.values.iter().enumerate().fold(0, |set, (at, value)| set | Set::from(test(*value)) << at)
    }

    pub fn are_distinct(&self, set: Set) -> bool {
        let is_alone = |at: usize| members(set).take_while(|other| *other < at).all(|it| self.get(it) != self.get(at));
        members(set).all(is_alone)
    }

    /// These for the threads in `set`, and the others' for the rest.
    pub fn or_else(&self, set: Set, others: &Numbers) -> Numbers {
        let values = std::array::from_fn(|at| if set >> at & 1 == 1 { self.values[at] } else { others.values[at] });
        Numbers { known: self.known & set | others.known & !set, values }
    }

    /// A cheap bound: no number's absolute value exceeds it by more than one.
    fn magnitude(&self) -> i64 {
        self.values.iter().fold(0, |bits, value| bits | (value ^ value >> 63))
    }

    fn is_uniform(&self) -> bool {
        self.known == Set::MAX && self.values.iter().fold(0, |bits, value| bits | (value ^ self.values[0])) == 0
    }

    /// Adds a multiple of other numbers.
    fn add(&mut self, factor: i64, other: &Numbers) {
        self.known &= other.known;
        if self.known == 0 {
            return;
        }
        // Most numbers are far from overflow, and a loop with no test in it is made in vectors.
        if i32::try_from(factor).is_ok() && (self.magnitude() >> 30 | other.magnitude()) >> 31 == 0 {
            return self.values.iter_mut().zip(&other.values).for_each(|(sum, value)| *sum += value * factor);
        }
        let mut overflows = 0;
        for (at, (sum, value)) in self.values.iter_mut().zip(&other.values).enumerate() {
            let (product, first) = value.overflowing_mul(factor);
            let second;
            (*sum, second) = sum.overflowing_add(product);
            overflows |= Set::from(first | second) << at;
        }
        self.known &= !overflows;
    }

    fn combine(&mut self, other: &Numbers, operation: impl Fn(i64, i64) -> Option<i64>) {
        if self.is_uniform() && other.is_uniform() {
            *self = operation(self.values[0], other.values[0]).map_or(Numbers::UNKNOWN, |it| Numbers::all(it.into()));
            return;
        }
        self.known &= other.known;
        for at in members(self.known) {
            match operation(self.values[at], other.values[at]) {
                Some(value) => self.values[at] = value,
                None => self.known &= !(1 << at),
            }
        }
    }
}

/// The threads for which a condition holds, and those for which it fails. The rest cannot tell.
#[derive(Clone, Copy)]
pub(super) struct Truth {
    pub yes: Set,
    pub no: Set,
}

#[derive(Clone, Default)]
pub(super) struct Values {
    bound: FxHashMap<u64, Numbers>,
    /// Operations and choices, since the last change to `bound`.
    derived: FxHashMap<u64, Numbers>,
    /// By the id of a condition, since the same change.
    truths: FxHashMap<u64, Truth>,
}

impl Values {
    pub fn bind(&mut self, atom: &Atom, numbers: Numbers) {
        self.bound.insert(atom.id(), numbers);
        self.derived.clear();
        self.truths.clear();
    }

    pub fn of(&mut self, poly: &Poly) -> Numbers {
        let mut sum = Numbers::all(poly.constant_part());
        for (coefficient, factors) in poly.monomials() {
            let (Ok(coefficient), [first, others @ ..]) = (i64::try_from(coefficient), factors) else {
                return Numbers::UNKNOWN;
            };
            if let Some(known) = self.bound.get(&first.id()).filter(|_| others.is_empty()) {
                sum.add(coefficient, known);
            } else {
                let mut product = self.of_atom(first);
                others.iter().for_each(|factor| product.combine(&self.of_atom(factor), i64::checked_mul));
                sum.add(coefficient, &product);
            }
            if sum.known == 0 {
                break;
            }
        }
        sum
    }

    /// A polynomial's value for the first thread.
    pub fn one_of(&mut self, poly: &Poly) -> Option<i64> {
        poly.as_constant().map_or_else(|| self.of(poly).get(0), |value| value.try_into().ok())
    }

    pub fn of_atom(&mut self, atom: &Atom) -> Numbers {
        if let Some(known) = self.bound.get(&atom.id()).or_else(|| self.derived.get(&atom.id())) {
            return *known;
        }
        let numbers = match atom.kind() {
            AtomKind::Symbol(Source::SizeOf) => return Numbers::all(USUAL_SIZE),
            AtomKind::Symbol(_) | AtomKind::Index { .. } => return Numbers::UNKNOWN,
            AtomKind::Op(op, a, b) => {
                let mut result = self.of(a);
                result.combine(&self.of(b), |a, b| op.evaluate(a.into(), b.into())?.try_into().ok());
                result
            }
            AtomKind::Choice(test, yes, no) => {
                let test = self.truth(test);
                if test.yes == Set::MAX || test.no == Set::MAX {
                    let numbers = self.of(if test.no == 0 { yes } else { no });
                    return *self.derived.entry(atom.id()).or_insert(numbers);
                }
                let (yes, no) = (self.of(yes), self.of(no));
                let agree = members(yes.known & no.known).filter(|at| yes.values[*at] == no.values[*at]);
                let decided = agree.fold(test.yes | test.no, |set, at| set | 1 << at);
                let chosen = yes.or_else(test.yes, &no);
                Numbers { known: chosen.known & decided, ..chosen }
            }
        };
        self.derived.insert(atom.id(), numbers);
        numbers
    }

    pub fn truth(&mut self, condition: &Condition) -> Truth {
        if let Some(known) = self.truths.get(&condition.id()) {
            return *known;
        }
        let numbers = self.of(condition.poly());
        let holds = match condition {
            Condition::NonNegative(_) => numbers.lanes(|value| value >= 0),
            Condition::Zero(_) => numbers.lanes(|value| value == 0),
            Condition::NonZero(_) => numbers.lanes(|value| value != 0),
        };
        let yes = holds & numbers.known;
        *self.truths.entry(condition.id()).or_insert(Truth { yes, no: numbers.known & !yes })
    }
}
