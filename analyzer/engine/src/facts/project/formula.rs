//! A number in terms of variables, so that it means the same in every function.

use std::cmp::Reverse;

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_symbolic::{Atom, AtomKind, Op, Poly};
use serde::{Deserialize, Serialize};

use super::records::{Slot, Variable};

/// A way to name a variable.
pub(super) trait Leaf: Clone + PartialEq {
    /// The same in every function.
    fn key(&self) -> u64;
}

/// A number field, as it is reached from the object that holds a pointer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Sibling {
    /// How many objects further out the path starts.
    pub up: usize,
    pub path: Vec<Name>,
    pub field: Variable,
}

impl Leaf for Sibling {
    fn key(&self) -> u64 {
        self.path.iter().map(|name| name_key(name)).fold(self.up as u64, mix)
    }
}

impl Leaf for Slot {
    fn key(&self) -> u64 {
        Slot::key(self)
    }
}

impl Leaf for Poly {
    fn key(&self) -> u64 {
        self.id()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Formula<L> {
    Number(i128),
    /// The size of what the pointer points to.
    Element,
    Leaf(L),
    Sum(Vec<Formula<L>>),
    Product(Vec<Formula<L>>),
    Apply(Op, Box<[Formula<L>; 2]>),
}

impl<L: Leaf> Formula<L> {
    /// The ways to write `extent` with these leaves, each of which has a value.
    pub fn all(extent: &Poly, element: Option<&Poly>, leaves: &[(L, Poly)]) -> Vec<Formula<L>> {
        let count = element.and_then(|size| extent.exact_div(size));
        let counted = |count| Formula::Product(vec![Formula::Element, count]);
        let equal_to = |wanted: Option<&Poly>| {
            Vec::from_iter(leaves.iter().filter(|it| Some(&it.1) == wanted).map(|it| Formula::Leaf(it.0.clone())))
        };
        let mut all = Vec::from_iter(equal_to(count.as_ref()).into_iter().map(counted));
        all.extend(equal_to(Some(extent)));
        let composed = match &count {
            Some(count) => Formula::of(count, leaves).map(counted),
            None => Formula::of(extent, leaves),
        };
        all.extend(composed.filter(|it| !all.contains(it)));
        all
    }

    /// Of two leaves with one value, the first is taken.
    pub fn of(poly: &Poly, leaves: &[(L, Poly)]) -> Option<Formula<L>> {
        let mut leaves = Vec::from_iter(leaves.iter().filter(|it| it.1.as_constant().is_none()));
        leaves.sort_by_key(|it| Reverse(it.1.atoms().count()));
        Formula::compose(poly, &leaves)
    }

    fn compose(poly: &Poly, leaves: &[&(L, Poly)]) -> Option<Formula<L>> {
        if let Some((leaf, _)) = leaves.iter().find(|it| it.1 == *poly) {
            return Some(Formula::Leaf(leaf.clone()));
        }
        let terms = poly.monomials().map(|(coefficient, atoms)| {
            let mut left = atoms.iter().fold(Poly::from(coefficient), |product, it| &product * &it.clone().into());
            let mut factors = Vec::new();
            while let Some((leaf, rest)) = leaves.iter().find_map(|it| Some((&it.0, left.exact_div(&it.1)?))) {
                factors.push(Formula::Leaf(leaf.clone()));
                left = rest;
            }
            for atom in left.atoms() {
                let AtomKind::Op(op, a, b) = atom.kind() else { return None };
                factors
                    .push(Formula::Apply(*op, Box::new([Formula::compose(a, leaves)?, Formula::compose(b, leaves)?])));
            }
            let coefficient = left.monomials().next().map_or(left.constant_part(), |term| term.0);
            Some(Formula::joined(Formula::Product, factors, coefficient, 1))
        });
        Some(Formula::joined(Formula::Sum, terms.collect::<Option<_>>()?, poly.constant_part(), 0))
    }

    /// A sum or a product, with its parts in an order that does not depend on the symbols, so that two functions give
    /// the same formula.
    fn joined(join: fn(Vec<Self>) -> Self, mut parts: Vec<Self>, number: i128, neutral: i128) -> Self {
        if number != neutral || parts.is_empty() {
            parts.push(Formula::Number(number));
        }
        parts.sort_by_key(Formula::key);
        if parts.len() == 1 { parts.remove(0) } else { join(parts) }
    }

    fn key(&self) -> u64 {
        match self {
            Formula::Number(number) => *number as u64,
            Formula::Leaf(leaf) => leaf.key(),
            _ => self.parts().iter().map(Formula::key).fold(1, mix),
        }
    }

    fn parts(&self) -> &[Formula<L>] {
        match self {
            Formula::Sum(parts) | Formula::Product(parts) => parts,
            Formula::Apply(_, parts) => &parts[..],
            _ => &[],
        }
    }

    pub fn leaves(&self) -> Vec<&L> {
        match self {
            Formula::Leaf(leaf) => vec![leaf],
            _ => self.parts().iter().flat_map(Formula::leaves).collect(),
        }
    }

    pub fn value(&self, element: Option<&Poly>, leaf: &mut dyn FnMut(&L) -> Option<Poly>) -> Option<Poly> {
        let parts: Vec<_> = self.parts().iter().map(|it| it.value(element, leaf)).collect::<Option<_>>()?;
        Some(match self {
            Formula::Number(number) => (*number).into(),
            Formula::Element => element?.clone(),
            Formula::Leaf(it) => leaf(it)?,
            Formula::Sum(_) => parts.iter().fold(Poly::ZERO, |sum, part| &sum + part),
            Formula::Product(_) => parts.iter().fold(Poly::ONE, |product, part| &product * part),
            Formula::Apply(op, _) => Poly::apply(*op, &parts[0], &parts[1]),
        })
    }
}

impl Formula<Sibling> {
    /// It needs the fields of an object that the pointer's own is a part of.
    pub fn needs_owner(&self) -> bool {
        self.leaves().iter().any(|it| it.up > 0)
    }
}

/// The symbols of some numbers and the operations on them, from the outside.
pub(super) fn atoms_in(numbers: &[&Poly]) -> Vec<Atom> {
    fn gather(number: &Poly, found: &mut Vec<Atom>) {
        for atom in number.atoms() {
            if !found.contains(atom) {
                found.push(atom.clone());
                if let AtomKind::Op(_, a, b) = atom.kind() {
                    [a, b].iter().for_each(|part| gather(part, found));
                }
            }
        }
    }
    let mut found = Vec::new();
    numbers.iter().for_each(|number| gather(number, &mut found));
    found
}
