//! Proofs that a polynomial is not negative. Failing to find one proves nothing.

use cudalint_base::limits::Limit;
use smallvec::SmallVec;

use super::{Atom, AtomKind, Condition, Facts, Op, Poly, Range, Source};

impl Facts {
    pub fn proves_at_most(&self, a: &Poly, b: &Poly) -> bool {
        self.proves(&self.simplify(&(b - a)), Limit::DepthOfSizeProof)
    }

    pub fn proves_less(&self, a: &Poly, b: &Poly) -> bool {
        self.proves_at_most(&a.plus(1), b)
    }

    /// These facts, where each of `sizes` is taken to be positive, as are the factors of a product, and no input in a sum
    /// to be negative. An unknown term of a sum may be a difference, as in `size + (first - last)`.
    pub fn with_sizes(&self, sizes: &[&Poly]) -> Facts {
        let mut facts = self.clone();
        let mut take = |condition: Condition| {
            if let Some(more) = facts.given(&condition) {
                facts = more;
            }
        };
        for size in sizes {
            let is_product = size.terms().len() == 1 && size.constant_part() == 0;
            for atom in size.atoms().filter(|atom| is_product || !atom.sources().has(Source::Opaque)) {
                // What an operator makes follows from its operands, and may be negative for all their values.
                if matches!(atom.kind(), AtomKind::Op(..)) && !is_product {
                    Poly::from(atom.clone())
                        .symbols()
                        .into_iter()
                        .for_each(|it| take(Condition::NonNegative(it.into())));
                } else {
                    take(Condition::NonNegative(Poly::from(atom.clone()).plus(-i128::from(is_product))));
                }
            }
            take(Condition::less(&Poly::ZERO, size));
        }
        facts
    }

    /// A sum of symbols that no relation mentions, so that no proof can tell more than their ranges do.
    pub(super) fn is_unrelated(&self, poly: &Poly) -> bool {
        poly.terms().iter().all(|term| {
            matches!(&term.factors[..], [only] if matches!(only.kind(), AtomKind::Symbol(_)))
                && self.relations.iter().flat_map(Poly::terms).all(|known| known.id != term.id)
        })
    }

    pub(super) fn proves(&self, poly: &Poly, depth: Limit) -> bool {
        let mut attempts = Limit::ProofAttempts.value() as u32;
        let is_proved = self.search(poly, depth.value() as u32, &mut attempts);
        if !is_proved && attempts == 0 {
            Limit::ProofAttempts.note();
        }
        is_proved
    }

    fn search(&self, poly: &Poly, depth: u32, attempts: &mut u32) -> bool {
        let range = self.range(poly);
        if range.low >= 0 || range.high < 0 || *attempts == 0 {
            return range.low >= 0;
        }
        *attempts -= 1;
        self.grows_from_its_least_point(poly)
            || depth > 0 && (self.by_bounds(poly, depth, attempts) || self.by_relation(poly, depth, attempts))
    }

    /// Writes each atom as its least value plus something: `n * m - n` is then a sum of products that are not negative.
    fn grows_from_its_least_point(&self, poly: &Poly) -> bool {
        let terms = poly.terms();
        if terms.iter().all(|term| term.factors.len() == 1) || terms.iter().all(|term| term.coefficient < 0) {
            return false;
        }
        if poly.atoms().any(|atom| self.atom_range(atom).low < 0) {
            return false;
        }
        let shifted = poly.substitute(&mut |atom| Some(Poly::from(atom.clone()).plus(self.atom_range(atom).low)));
        let kept_its_atoms = shifted.atoms().all(|atom| poly.atoms().any(|original| original == atom));
        kept_its_atoms && shifted.constant_part() >= 0 && shifted.terms().iter().all(|term| term.coefficient > 0)
    }

    /// Takes away a multiple of a known relation that cancels a term.
    fn by_relation(&self, poly: &Poly, depth: u32, attempts: &mut u32) -> bool {
        self.relations.iter().rev().any(|relation| {
            let shared = relation.terms().iter().find_map(|known| {
                let term = poly
                    .terms()
                    .iter()
                    .find(|term| term.id == known.id && (term.coefficient > 0) == (known.coefficient > 0));
                term.map(|term| (known.coefficient.abs(), term.coefficient.abs()))
            });
            shared.is_some_and(|(known, wanted)| {
                self.search(&(&poly.times(known) - &relation.times(wanted)), depth - 1, attempts)
            })
        })
    }

    /// Puts an atom at whichever of its symbolic bounds makes the polynomial least.
    fn by_bounds(&self, poly: &Poly, depth: u32, attempts: &mut u32) -> bool {
        let mut tried: SmallVec<[u64; 4]> = SmallVec::new();
        poly.atoms().filter(|atom| matches!(atom.kind(), AtomKind::Index { .. } | AtomKind::Op(..))).any(|atom| {
            if tried.contains(&atom.id()) {
                return false;
            }
            tried.push(atom.id());
            let Some((slope, rest)) = poly.split(&atom.clone().into()) else { return false };
            let direction = self.range(&slope);
            if direction.low < 0 && direction.high > 0 {
                return false;
            }
            self.symbolic_bounds(atom, direction.low >= 0).iter().any(|(bound, scale)| {
                // Where the scale goes into the slope, the rest need not be multiplied, which keeps the degree down.
                let least = slope
                    .exact_div(scale)
                    .map_or_else(|| &(&slope * bound) + &(&rest * scale), |slope| &(&slope * bound) + &rest);
                self.search(&least, depth - 1, attempts)
            })
        })
    }

    /// Pairs `(bound, scale)` with a positive scale, where `scale * atom` is at least, or at most, the bound.
    fn symbolic_bounds(&self, atom: &Atom, lower: bool) -> SmallVec<[(Poly, Poly); 2]> {
        let plain = |bounds: &[&Poly]| bounds.iter().map(|&bound| (bound.clone(), Poly::ONE)).collect();
        let natural = |poly: &Poly| self.range(poly).within(Range::at_least(0));
        match atom.kind() {
            AtomKind::Index { low, high, .. } => plain(&[if lower { low } else { high }]),
            AtomKind::Op(Op::Min, a, b) if !lower => plain(&[a, b]),
            AtomKind::Op(Op::Max, a, b) if lower => plain(&[a, b]),
            AtomKind::Op(Op::Rem, a, b) if !lower && natural(a) && natural(b) => plain(&[&b.plus(-1), a]),
            AtomKind::Op(Op::And | Op::Shr, a, _) if !lower && natural(a) => plain(&[a]),
            AtomKind::Op(Op::Div, a, b) if natural(b) && lower => [((a - b).plus(1), b.clone())].into_iter().collect(),
            AtomKind::Op(Op::Div, a, b) if natural(b) && natural(a) => [(a.clone(), b.clone())].into_iter().collect(),
            _ => SmallVec::new(),
        }
    }
}
