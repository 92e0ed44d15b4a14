//! What a path knows about its symbols.

use std::cell::Cell;
use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_base::trie::Trie;
use smallvec::SmallVec;

use super::atom::Filter;
use super::poly::divide;
use super::{Answer, Atom, AtomKind, Condition, Poly, Range};

#[derive(Clone, Debug)]
pub(super) struct Fact {
    /// What the fact is about, as [`Poly::primitive`] gives it: with no constant and no common factor.
    pub poly: Poly,
    pub range: Range,
    pub excluded: SmallVec<[i128; 1]>,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// By [`key`].
    pub(super) known: Trie<Fact>,
    /// Polynomials of several atoms that are known to be at least zero, for proofs.
    pub(super) relations: Rc<Vec<Poly>>,
    /// The symbols that unseen code may have tested, so that the user can no longer choose them at will:
    ///
    /// ```text
    /// CHECK_SIZE(n);  // a macro that is out of sight
    /// ```
    restricted: Trie<()>,
    /// Changes whenever the facts do, so two with one edition are copies of each other.
    edition: u64,
}

/// A range, as the facts that were last asked about it gave it. Most questions are asked again and again.
#[derive(Debug, Default)]
pub(super) struct Memo {
    /// One more than the edition.
    mark: Cell<u64>,
    range: Cell<Range>,
}

impl Memo {
    fn get_or(&self, facts: &Facts, find: impl FnOnce() -> Range) -> Range {
        if self.mark.get() != facts.edition + 1 {
            self.range.set(find());
            self.mark.set(facts.edition + 1);
        }
        self.range.get()
    }
}

fn new_edition() -> u64 {
    // Facts and polynomials never leave their thread.
    thread_local!(static LATEST: Cell<u64> = const { Cell::new(0) });
    LATEST.replace(LATEST.get() + 1) + 1
}

/// A lone atom's key is its id, so that its range is found without building a polynomial.
fn key(primitive: &Poly) -> u64 {
    primitive.as_atom().map_or_else(|| primitive.terms_id(), Atom::id)
}

impl Facts {
    pub fn range(&self, poly: &Poly) -> Range {
        let constant = Range::exactly(poly.constant_part());
        poly.memo().map_or(constant, |memo| memo.get_or(self, || self.range_of_terms(poly)).plus(constant))
    }

    fn range_of_terms(&self, poly: &Poly) -> Range {
        let range = poly.range_of_terms(&mut |atom| self.atom_range(atom));
        if poly.atoms().nth(1).is_none() || self.known.is_empty() {
            return range;
        }
        let (primitive, scale) = poly.primitive();
        self.known.get(key(&primitive)).map_or(range, |fact| range.meet(fact.range.times(Range::exactly(scale))))
    }

    pub(super) fn atom_range(&self, atom: &Atom) -> Range {
        if self.known.is_empty() { atom.bounds() } else { atom.memo().get_or(self, || self.find_atom_range(atom)) }
    }

    fn find_atom_range(&self, atom: &Atom) -> Range {
        let range = match atom.kind() {
            AtomKind::Symbol(_) => atom.bounds(),
            AtomKind::Index { low, high, .. } => {
                let low = self.range(low).low;
                Range::new(low, self.range(high).high.max(low))
            }
            AtomKind::Op(op, a, b) => op.range(self.range(a), self.range(b)),
            AtomKind::Choice(test, yes, no) => match self.glance(test) {
                Answer::Yes => self.range(yes),
                Answer::No => self.range(no),
                Answer::Unknown => test.range_of_choice([(yes, self.range(yes)), (no, self.range(no))]),
            },
        };
        self.known.get(atom.id()).map_or(range, |fact| range.meet(fact.range))
    }

    pub fn constant(&self, poly: &Poly) -> Option<i128> {
        poly.as_constant().or_else(|| self.range(poly).single())
    }

    /// With what this path has settled put in: choices that are decided, and symbols with one value.
    pub fn simplify(&self, poly: &Poly) -> Poly {
        if self.known.is_empty() || poly.as_constant().is_some() {
            return poly.clone();
        }
        poly.substitute(&mut |atom| match atom.kind() {
            AtomKind::Choice(test, yes, no) => match self.glance(test) {
                Answer::Yes => Some(self.simplify(yes)),
                Answer::No => Some(self.simplify(no)),
                Answer::Unknown => self.atom_range(atom).single().map(Poly::from),
            },
            _ => self.known.get(atom.id()).and_then(|fact| fact.range.single()).map(Poly::from),
        })
    }

    /// Decides by ranges alone.
    pub(super) fn glance(&self, condition: &Condition) -> Answer {
        if let Some(holds) = condition.as_constant() {
            return holds.into();
        }
        let range = self.range(condition.poly());
        let is_zero = || match range.single() {
            Some(value) => Answer::from(value == 0),
            None if !range.contains(0) || self.excludes_zero(condition.poly()) => Answer::No,
            None => Answer::Unknown,
        };
        match condition {
            Condition::NonNegative(_) if range.low >= 0 => Answer::Yes,
            Condition::NonNegative(_) if range.high < 0 => Answer::No,
            Condition::NonNegative(_) => Answer::Unknown,
            Condition::Zero(_) => is_zero(),
            Condition::NonZero(_) => !is_zero(),
        }
    }

    fn excludes_zero(&self, poly: &Poly) -> bool {
        let (primitive, scale) = poly.primitive();
        let (root, rest) = divide(-poly.constant_part(), scale);
        rest != 0 || self.known.get(key(&primitive)).is_some_and(|fact| fact.excluded.contains(&root))
    }

    pub fn decide(&self, condition: &Condition) -> Answer {
        self.decide_within(condition, Limit::Splits.value())
    }

    fn decide_within(&self, condition: &Condition, splits: usize) -> Answer {
        let at_a_glance = self.glance(condition);
        if at_a_glance != Answer::Unknown || self.is_unrelated(condition.poly()) {
            return at_a_glance;
        }
        let poly = condition.poly();
        if splits > 0
            && poly.sources().has_choice()
            && let Some(AtomKind::Choice(test, ..)) =
                poly.find(&|atom| matches!(atom.kind(), AtomKind::Choice(..))).map(Atom::kind)
        {
            let in_case = |case: &Condition| {
                let facts = self.given(case)?;
                let settled = condition.substitute(&mut |atom| Some(facts.simplify(&atom.clone().into())));
                Some(facts.decide_within(&settled, splits - 1))
            };
            match in_case(test) {
                Some(Answer::Unknown) => {}
                first => match (first, in_case(&test.negated())) {
                    (Some(a), Some(b)) if a != b => {}
                    (a, b) => return a.or(b).unwrap_or(Answer::Unknown),
                },
            }
        }
        let negative = || self.proves(&(-poly).plus(-1), Limit::DepthOfBranchProof);
        match condition {
            Condition::NonNegative(_) if self.proves(poly, Limit::DepthOfBranchProof) => Answer::Yes,
            Condition::NonNegative(_) if negative() => Answer::No,
            Condition::Zero(_) | Condition::NonZero(_)
                if negative() || self.proves(&poly.plus(-1), Limit::DepthOfBranchProof) =>
            {
                Answer::from(matches!(condition, Condition::NonZero(_)))
            }
            _ => {
                if splits == 0 && poly.sources().has_choice() {
                    Limit::Splits.note();
                }
                Answer::Unknown
            }
        }
    }

    /// These facts and one more, unless it contradicts them.
    pub fn given(&self, condition: &Condition) -> Option<Facts> {
        let mut facts = self.clone();
        facts.assume(condition).then_some(facts)
    }

    /// Returns false on a contradiction.
    pub fn assume(&mut self, condition: &Condition) -> bool {
        match self.glance(condition) {
            Answer::Unknown => self.record(condition) && self.assume_inside_choice(condition),
            known => known == Answer::Yes,
        }
    }

    fn record(&mut self, condition: &Condition) -> bool {
        let poly = condition.poly();
        let ((primitive, scale), constant) = (poly.primitive(), poly.constant_part());
        let mut fact = match self.known.get(key(&primitive)) {
            Some(fact) => fact.clone(),
            None => Fact { range: primitive.bounds(), poly: primitive, excluded: SmallVec::new() },
        };
        match condition {
            Condition::NonNegative(_) if scale > 0 => {
                fact.range = fact.range.meet(Range::at_least(-constant.div_euclid(scale)))
            }
            Condition::NonNegative(_) => fact.range = fact.range.meet(Range::at_most(constant.div_euclid(-scale))),
            Condition::Zero(_) => fact.range = fact.range.meet(Range::exactly(-constant / scale)),
            Condition::NonZero(_) => fact.excluded.push(-constant / scale),
        }
        while fact.excluded.contains(&fact.range.low) {
            fact.range.low += 1;
        }
        while fact.excluded.contains(&fact.range.high) {
            fact.range.high -= 1;
        }
        fact.excluded.retain(|value| fact.range.contains(*value));
        if Limit::ExcludedValues.is_passed(fact.excluded.len()) {
            fact.excluded.remove(0);
        }
        if fact.poly.as_atom().is_none() && !matches!(condition, Condition::NonZero(_)) {
            let relations = Rc::make_mut(&mut self.relations);
            relations.push(poly.clone());
            relations.extend(matches!(condition, Condition::Zero(_)).then(|| -poly));
            if Limit::Relations.is_passed(relations.len()) {
                relations.drain(..relations.len() - Limit::Relations.value());
            }
        }
        let possible = !fact.range.is_empty();
        self.known.insert(key(&fact.poly), fact);
        self.edition = new_edition();
        possible
    }

    /// Where only one arm of a choice can meet the condition, that arm was chosen.
    fn assume_inside_choice(&mut self, condition: &Condition) -> bool {
        let choice = condition.poly().atoms().find(|atom| matches!(atom.kind(), AtomKind::Choice(..)));
        let Some((atom, AtomKind::Choice(test, yes, no))) = choice.map(|atom| (atom, atom.kind())) else { return true };
        let (if_yes, if_no) = (condition.replace(atom, yes), condition.replace(atom, no));
        let chosen = self.glance(test);
        if chosen == Answer::Yes || self.glance(&if_no) == Answer::No {
            self.assume(test) && self.assume(&if_yes)
        } else if chosen == Answer::No || self.glance(&if_yes) == Answer::No {
            self.assume(&test.negated()) && self.assume(&if_no)
        } else {
            true
        }
    }

    /// The symbols in `poly` can no longer be chosen at will.
    pub fn restrict(&mut self, poly: &Poly) {
        for symbol in poly.symbols() {
            self.restricted.insert(symbol.id(), ());
        }
        self.edition = new_edition();
    }

    pub fn is_restricted(&self, poly: &Poly) -> bool {
        !self.restricted.is_empty() && poly.find(&|atom| self.restricted.get(atom.id()).is_some()).is_some()
    }

    /// Whether the program's user can choose its value at will.
    pub fn is_free(&self, poly: &Poly) -> bool {
        poly.sources().is_free() && !self.is_restricted(poly)
    }

    /// All that the path has decided about these atoms.
    pub fn conditions_on_any(&self, atoms: &[Atom]) -> Vec<Condition> {
        let filter = Filter::of(atoms);
        self.conditions_where(&|poly| poly.has_among(atoms, filter))
    }

    /// The same for the indices that are `wanted`.
    pub fn conditions_on_indices(&self, wanted: &impl Fn(&Atom) -> bool) -> Vec<Condition> {
        let is_it = |atom: &Atom| matches!(atom.kind(), AtomKind::Index { .. }) && wanted(atom);
        self.conditions_where(&|poly| poly.sources().has_index() && poly.find(&is_it).is_some())
    }

    /// The same for any atoms that are `wanted`, which takes a walk through every fact.
    pub fn conditions_on(&self, wanted: &impl Fn(&Atom) -> bool) -> Vec<Condition> {
        self.conditions_where(&|poly| poly.find(wanted).is_some())
    }

    fn conditions_where(&self, is_wanted: &dyn Fn(&Poly) -> bool) -> Vec<Condition> {
        let mut conditions = Vec::new();
        self.known.for_each(&mut |_, fact| {
            if is_wanted(&fact.poly) {
                let bounds = fact.poly.bounds();
                conditions.extend(
                    (fact.range.low > bounds.low).then(|| Condition::at_most(&fact.range.low.into(), &fact.poly)),
                );
                conditions.extend(
                    (fact.range.high < bounds.high).then(|| Condition::at_most(&fact.poly, &fact.range.high.into())),
                );
                conditions.extend(fact.excluded.iter().map(|value| Condition::NonZero(fact.poly.plus(-value))));
            }
        });
        conditions
    }

    /// Keeps what holds on both paths.
    pub fn join(&mut self, other: &Facts) {
        if self.edition == other.edition {
            return;
        }
        self.edition = new_edition();
        let restricted = self.restricted.clone();
        for (id, ..) in restricted.differences(&other.restricted).into_iter().filter(|(.., theirs)| theirs.is_none()) {
            self.restricted.remove(id);
        }
        let mine = self.known.clone();
        for (key, left, right) in mine.differences(&other.known) {
            let Some((left, right)) = left.zip(right) else {
                self.known.remove(key);
                continue;
            };
            let rules_out = |fact: &Fact, value: i128| fact.excluded.contains(&value) || !fact.range.contains(value);
            let mut excluded: SmallVec<_> = left.excluded.iter().chain(&right.excluded).copied().collect();
            excluded.retain(|value| rules_out(left, *value) && rules_out(right, *value));
            excluded.sort_unstable();
            excluded.dedup();
            self.known.insert(key, Fact { poly: left.poly.clone(), range: left.range.hull(right.range), excluded });
        }
        if !Rc::ptr_eq(&self.relations, &other.relations) {
            Rc::make_mut(&mut self.relations).retain(|relation| other.relations.contains(relation));
        }
    }
}
