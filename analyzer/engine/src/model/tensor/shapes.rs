//! The primitives on shapes.

use cudalint_base::limits::Limit;
use cudalint_sema::{LONG, Type};
use cudalint_symbolic::{Op, Poly};

use crate::exec::Executor;
use crate::exec::operand::Operand;
use crate::track::tensors::table::{position, product};

impl Executor<'_, '_> {
    /// `None` where the answer is not known.
    pub(super) fn call_on_shape(&mut self, verb: &str, given: &[Operand], numbers: &[Poly]) -> Option<Poly> {
        let (facts, (shape, rest)) = (self.state.facts.clone(), numbers.split_first()?);
        let mut sizes = match (verb, rest) {
            ("rank", []) => return Some(self.table().rank(shape)),
            ("count", []) => {
                let count = self.table().count(shape, &facts);
                self.table().counts.insert(count.id());
                return Some(count);
            }
            ("size", [axis]) => return Some(self.table().size(shape, axis.as_constant()?, &facts)),
            ("of", [count]) => self.sizes_at(&given[0], count)?,
            _ => self.table().sizes(shape, &facts)?,
        };
        let rank = sizes.len();
        let at = |axis: &Poly, rank: usize| position(axis.as_constant()?, rank);
        match (verb, rest) {
            ("filled", [count]) => {
                // A size that is not known may be -1 too.
                sizes.iter().all(|it| it.as_constant().is_some() || facts.range(it).low >= 0).then_some(())?;
                if let Some(open) = sizes.iter().position(|it| it.as_constant() == Some(-1)) {
                    sizes[open] = Poly::ONE;
                    let others = product(&sizes);
                    sizes[open] = count.exact_div(&others).unwrap_or_else(|| Poly::apply(Op::Div, count, &others));
                }
            }
            ("swapped", [a, b]) => sizes.swap(at(a, rank)?, at(b, rank)?),
            ("without", [axis]) => drop(sizes.remove(at(axis, rank)?)),
            ("inserted", [axis]) => sizes.insert(at(axis, rank + 1)?, Poly::ONE),
            ("resized", [axis, size]) => sizes[at(axis, rank)?] = size.clone(),
            _ => {}
        }
        Some(self.table().add_shape(sizes))
    }

    fn sizes_at(&mut self, first: &Operand, count: &Poly) -> Option<Vec<Poly>> {
        let count = u64::try_from(count.as_constant()?).ok().filter(|it| !Limit::Copies.is_passed(*it as usize))?;
        let size = |at: u64| {
            let value = self.read(&first.value.address().at(8 * at), &Type::Int(LONG));
            self.int(&value).poly
        };
        Some((0..count).map(size).collect())
    }
}
