//! An extent in terms of the fields round its pointer, so that it means the same in every function.

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_symbolic::{Atom, AtomKind, Op, Poly};

use super::records::Variable;

/// A number field, as it is reached from the object that holds a pointer.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sibling {
    /// How many objects further out the path starts.
    pub up: usize,
    pub path: Vec<Name>,
    pub field: Variable,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Formula {
    Number(i128),
    /// The size of what the pointer points to.
    Element,
    Field(Sibling),
    Sum(Vec<Formula>),
    Product(Vec<Formula>),
    Apply(Op, Box<[Formula; 2]>),
}

impl Formula {
    /// The ways to write `extent` with these fields, each of which has a value.
    pub fn all(extent: &Poly, element: Option<&Poly>, fields: &[(Sibling, Poly)]) -> Vec<Formula> {
        let count = element.and_then(|size| extent.exact_div(size));
        let counted = |count| Formula::Product(vec![Formula::Element, count]);
        let equal_to = |wanted: Option<&Poly>| {
            Vec::from_iter(fields.iter().filter(|it| Some(&it.1) == wanted).map(|it| Formula::Field(it.0.clone())))
        };
        let mut all = Vec::from_iter(equal_to(count.as_ref()).into_iter().map(counted));
        all.extend(equal_to(Some(extent)));
        let composed = match &count {
            Some(count) => Formula::of(count, fields).map(counted),
            None => Formula::of(extent, fields),
        };
        all.extend(composed.filter(|it| !all.contains(it)));
        all
    }

    fn of(poly: &Poly, fields: &[(Sibling, Poly)]) -> Option<Formula> {
        let factor = |atom: &Atom| match (fields.iter().find(|it| it.1.as_atom() == Some(atom)), atom.kind()) {
            (Some((field, _)), _) => Some(Formula::Field(field.clone())),
            (_, AtomKind::Op(op, a, b)) => {
                Some(Formula::Apply(*op, Box::new([Formula::of(a, fields)?, Formula::of(b, fields)?])))
            }
            _ => None,
        };
        let term = |(coefficient, atoms): (i128, &[Atom])| {
            let factors = atoms.iter().map(factor).collect::<Option<_>>()?;
            Some(Formula::joined(Formula::Product, factors, coefficient, 1))
        };
        let terms = poly.monomials().map(term).collect::<Option<_>>()?;
        Some(Formula::joined(Formula::Sum, terms, poly.constant_part(), 0))
    }

    /// In an order that does not depend on the symbols, so that two functions give the same formula.
    fn joined(join: fn(Vec<Formula>) -> Formula, mut parts: Vec<Formula>, number: i128, neutral: i128) -> Formula {
        if number != neutral || parts.is_empty() {
            parts.push(Formula::Number(number));
        }
        parts.sort_by_key(Formula::key);
        if parts.len() == 1 { parts.remove(0) } else { join(parts) }
    }

    fn key(&self) -> u64 {
        match self {
            Formula::Number(number) => *number as u64,
            Formula::Field(it) => it.path.iter().map(|name| name_key(name)).fold(it.up as u64, mix),
            _ => self.parts().iter().map(Formula::key).fold(1, mix),
        }
    }

    fn parts(&self) -> &[Formula] {
        match self {
            Formula::Sum(parts) | Formula::Product(parts) => parts,
            Formula::Apply(_, parts) => &parts[..],
            _ => &[],
        }
    }

    pub fn siblings(&self) -> Vec<&Sibling> {
        match self {
            Formula::Field(sibling) => vec![sibling],
            _ => self.parts().iter().flat_map(Formula::siblings).collect(),
        }
    }

    /// It needs the fields of an object that the pointer's own is a part of.
    pub fn needs_owner(&self) -> bool {
        self.siblings().iter().any(|it| it.up > 0)
    }

    pub fn value(&self, element: Option<&Poly>, field: &mut dyn FnMut(&Sibling) -> Option<Poly>) -> Option<Poly> {
        let parts: Vec<_> = self.parts().iter().map(|it| it.value(element, field)).collect::<Option<_>>()?;
        Some(match self {
            Formula::Number(number) => (*number).into(),
            Formula::Element => element?.clone(),
            Formula::Field(sibling) => field(sibling)?,
            Formula::Sum(_) => parts.iter().fold(Poly::ZERO, |sum, part| &sum + part),
            Formula::Product(_) => parts.iter().fold(Poly::ONE, |product, part| &product * part),
            Formula::Apply(op, _) => Poly::apply(*op, &parts[0], &parts[1]),
        })
    }
}
