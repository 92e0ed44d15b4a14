//! Finds a case that some run really meets, in which a claim holds.
//!
//! A claim may depend on a choice that the program's inputs make, such as a default beside `atoi(argv[1])`, or on the
//! last pass of a loop. It may not depend on anything opaque.

use cudalint_base::limits::Limit;

use super::{Answer, Atom, AtomKind, Condition, Facts, Op, Poly, Source};

impl Facts {
    /// The values of `polys` in the first case, of those that some run meets, where `claim` holds for them.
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
            AtomKind::Index { low, high, .. } if self.allows(atom, high, |answer| answer == Answer::Yes) => {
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
}
