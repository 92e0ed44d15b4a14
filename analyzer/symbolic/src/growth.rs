//! How large a value gets when every unknown count in it is one size.

use super::{Atom, AtomKind, Condition, Facts, Op, Poly, Source};

/// The bytes that a type of unknown size is taken to have.
pub const USUAL_SIZE: i128 = 4;
/// The value that an unknown constant is taken to have where a count is divided by it. As a factor, it is taken to be
/// 1.
const USUAL_TILE: i128 = 128;

/// A size that any check of a range lets through.
const SMALL_SIZE: i128 = 2;

fn is_constant(atom: &Atom) -> bool {
    atom.is_symbol(Source::Constant)
}

pub struct Growth<'a> {
    pub facts: &'a Facts,
    /// Values that cannot pass a limit, such as the sizes of a block.
    pub caps: &'a [(&'a Poly, i128)],
    /// A dividend past this has overflowed already, so such sizes cannot be what the program is for.
    pub widest: i128,
}

impl Growth<'_> {
    /// The least size, up to `most`, with which the value passes `limit`, and the value then. Indices are at their highest.
    pub fn least_size(&self, value: &Poly, limit: i128, most: i128) -> Option<(i128, i128)> {
        let passes = |size| self.at(value, size).filter(|it| *it > limit);
        if value.symbols().iter().any(|it| self.facts.is_restricted(&it.clone().into())) || passes(1).is_some() {
            return None;
        }
        let doubles = std::iter::successors(Some(2), |size| (*size < most).then_some(most.min(size * 2)));
        let mut above = doubles.into_iter().find(|size| passes(*size).is_some())?;
        let mut below = above / 2;
        while above - below > 1 {
            let middle = (below + above) / 2;
            *(if passes(middle).is_some() { &mut above } else { &mut below }) = middle;
        }
        (!self.is_ruled_out(value, above)).then_some((above, passes(above)?))
    }

    /// Whether a test on the path lets small extents through, and not those of this size.
    fn is_ruled_out(&self, value: &Poly, size: i128) -> bool {
        let mut extents = value.symbols();
        for at in 0..extents.len() {
            if let AtomKind::Index { high, .. } = extents[at].clone().kind() {
                extents.extend(high.symbols());
            }
        }
        let tests = self.facts.conditions_on_any(&extents);
        let mut bounds = tests.iter().flat_map(Condition::conjuncts).filter(|it| !it.poly().sources().has_index());
        bounds.any(|it| (self.holds(&it, SMALL_SIZE), self.holds(&it, size)) == (Some(true), Some(false)))
    }

    fn holds(&self, test: &Condition, size: i128) -> Option<bool> {
        let Condition::NonNegative(room) = test else { return None };
        Some(self.at(room, size)? >= 0)
    }

    pub fn at(&self, value: &Poly, size: i128) -> Option<i128> {
        let sum = value.monomials().try_fold(value.constant_part(), |sum, (coefficient, factors)| {
            sum.checked_add(
                factors.iter().try_fold(coefficient, |product, it| product.checked_mul(self.of(it, size)?))?,
            )
        })?;
        let caps = self.caps.iter().filter(|it| it.0 == value).map(|it| it.1);
        Some(caps.fold(sum, i128::min))
    }

    fn of(&self, atom: &Atom, size: i128) -> Option<i128> {
        let value = match atom.kind() {
            AtomKind::Symbol(Source::Constant) => 1,
            AtomKind::Symbol(Source::SizeOf) => USUAL_SIZE,
            AtomKind::Symbol(_) => size,
            AtomKind::Index { high, .. } => self.at(high, size)?,
            AtomKind::Choice(test, yes, no) => {
                let is_clamp = [yes, no]
                    .iter()
                    .any(|arm| (test.poly() - *arm).as_constant().or((test.poly() + *arm).as_constant()).is_some());
                match self.holds(test, size).filter(|_| is_clamp) {
                    Some(holds) => self.at(if holds { yes } else { no }, size)?,
                    None => self.at(yes, size)?.max(self.at(no, size)?),
                }
            }
            AtomKind::Op(Op::Div, a, by) if by.find(&is_constant).is_some() => {
                let mut tile = |it: &Atom| is_constant(it).then(|| USUAL_TILE.into());
                self.at(&Poly::apply(Op::Div, &a.substitute(&mut tile), &by.substitute(&mut tile)), size)?
            }
            AtomKind::Op(op, a, b) => match (op, self.at(a, size)?, self.at(b, size)?) {
                (Op::Div | Op::Rem | Op::Shr | Op::And, a, _) if a > self.widest => return None,
                (Op::Rem, a, b) => a.min(b - 1),
                (Op::And, a, b) => a.min(b),
                (Op::Shl, _, _) if b.as_constant().is_none() => 1,
                (op, a, b) => op.evaluate(a, b)?,
            },
        };
        let caps = self.caps.iter().filter(|it| it.0.as_atom() == Some(atom)).map(|it| it.1);
        let range = self.facts.atom_range(atom);
        Some(caps.fold(value, i128::min).min(range.high).max(range.low))
    }
}
