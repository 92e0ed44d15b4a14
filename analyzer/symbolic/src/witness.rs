//! Finds a case that some run really meets, in which a claim holds.
//!
//! A claim may depend on a choice that the program's inputs make, such as a default beside `atoi(argv[1])`, or on the
//! last pass of a loop. It may not depend on anything opaque.

use cudalint_base::limits::Limit;

use super::atom::Filter;
use super::{Answer, Atom, AtomKind, Condition, Facts, Op, Poly, Source};

impl Facts {
    /// The values of `polys` in the first such case where `claim` holds for them.
    pub fn witness<const N: usize>(
        &self,
        polys: [&Poly; N],
        claim: &impl Fn(&Facts, &[Poly; N]) -> bool,
    ) -> Option<[Poly; N]> {
        self.witness_within(polys.map(Poly::clone), claim, 0)
    }

    fn witness_within<const N: usize>(
        &self,
        polys: [Poly; N],
        claim: &impl Fn(&Facts, &[Poly; N]) -> bool,
        depth: usize,
    ) -> Option<[Poly; N]> {
        let polys = polys.map(|poly| self.simplify(&poly));
        let by_zero =
            |atom: &Atom| matches!(atom.kind(), AtomKind::Op(Op::Div | Op::Rem, _, by) if self.constant(by) == Some(0));
        if polys.iter().any(|poly| poly.find(&by_zero).is_some()) {
            return None;
        } else if claim(self, &polys) {
            return (depth == 0 || self.has_model([])).then_some(polys);
        }
        let atom = polys.iter().find_map(|poly| {
            poly.find(&|atom| match atom.kind() {
                AtomKind::Choice(test, ..) => self.is_free(test.poly()),
                AtomKind::Index { source, attained, .. } => *attained && *source == Source::Counter,
                _ => false,
            })
        })?;
        let depth = Some(depth + 1).filter(|it| !Limit::WitnessCases.is_passed(*it))?;
        let with = |value: &Poly| polys.clone().map(|poly| poly.replace(atom, value));
        match atom.kind() {
            AtomKind::Choice(test, yes, no) => {
                [(test.negated(), no), (test.clone(), yes)].iter().find_map(|(case, value)| {
                    let facts =
                        self.given(case).filter(|facts| facts.allows(atom, value, |answer| answer != Answer::No))?;
                    facts.witness_within(with(value), claim, depth)
                })
            }
            AtomKind::Index { high, .. } if self.allows(atom, high, |answer| answer == Answer::Yes) => {
                let AtomKind::Index { low, .. } = atom.kind() else { return None };
                self.given(&Condition::at_most(low, high))?.witness_within(with(high), claim, depth)
            }
            _ => None,
        }
    }

    /// Whether every fact about `atom` is still `acceptable` when it has this value.
    pub fn allows(&self, atom: &Atom, value: &Poly, acceptable: impl Fn(Answer) -> bool) -> bool {
        self.conditions_on_any(std::slice::from_ref(atom))
            .iter()
            .all(|condition| acceptable(self.decide(&condition.replace(atom, value))))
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
}
