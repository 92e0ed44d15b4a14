//! Polynomials with integer coefficients, in a normal form, so that equal sizes compare equal however they are spelled.

use std::cell::{OnceCell, RefCell};
use std::hash::{Hash, Hasher};
use std::ops::{Add, Mul, Neg, Sub};
use std::rc::Rc;

use cudalint_base::hash::mix;
use cudalint_base::limits::Limit;
use smallvec::{SmallVec, smallvec};

use super::atom::Filter;
use super::facts::Memo;
use super::{Atom, AtomKind, Condition, Op, Range, Source, Sources};

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub coefficient: i128,
    /// Sorted by id.
    pub factors: SmallVec<[Atom; 2]>,
    /// Of the factors alone.
    pub id: u64,
}

impl Term {
    fn new(coefficient: i128, mut factors: SmallVec<[Atom; 2]>) -> Term {
        factors.sort_by_key(Atom::id);
        let id = factors.iter().map(Atom::id).reduce(mix).unwrap_or_default();
        Term { coefficient, factors, id }
    }
}

#[derive(Debug)]
struct Terms {
    /// Sorted by id; none is zero or constant.
    list: SmallVec<[Term; 1]>,
    id: u64,
    sources: Sources,
    weight: u32,
    filter: Filter,
    /// What [`Poly::primitive`] gives, unless that is these terms themselves.
    primitive: OnceCell<Option<Box<(Poly, i128)>>>,
    range: Memo,
}

/// Packed, since every value holds one, and an `i128` would pad them all to 16 bytes.
#[derive(Default)]
#[repr(Rust, packed(8))]
pub struct Poly {
    constant: i128,
    terms: Option<Rc<Terms>>,
}

impl Clone for Poly {
    #[inline]
    fn clone(&self) -> Poly {
        Poly { constant: self.constant, terms: self.terms.clone() }
    }
}

impl std::fmt::Debug for Poly {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} + {:?}", self.constant_part(), self.terms())
    }
}

impl PartialEq for Poly {
    #[inline]
    fn eq(&self, other: &Poly) -> bool {
        self.constant_part() == other.constant_part() && self.terms_id() == other.terms_id()
    }
}

impl Eq for Poly {}

impl Hash for Poly {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.id());
    }
}

impl From<i128> for Poly {
    fn from(constant: i128) -> Poly {
        Poly { constant, terms: None }
    }
}

impl From<Atom> for Poly {
    fn from(atom: Atom) -> Poly {
        Poly::from_sorted(0, smallvec![Term { coefficient: 1, id: atom.id(), factors: smallvec![atom] }])
    }
}

fn wide_mix(seed: u64, value: i128) -> u64 {
    mix(seed ^ ((value >> 64) as u64).rotate_left(17), value as u64)
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, divide(a, b).1) }
}

/// The quotient and the remainder. Division in 128 bits is slow, and seldom needed.
#[inline]
pub(super) fn divide(a: i128, b: i128) -> (i128, i128) {
    match (i64::try_from(a), i64::try_from(b)) {
        _ if b == 1 => (a, 0),
        (Ok(a), Ok(b)) if b != -1 => ((a / b).into(), (a % b).into()),
        _ => (a / b, a % b),
    }
}

fn fits(value: i128) -> bool {
    !Limit::CoefficientBits.is_passed((u128::BITS - value.unsigned_abs().leading_zeros()) as usize)
}

impl Poly {
    pub const ZERO: Poly = Poly { constant: 0, terms: None };
    pub const ONE: Poly = Poly { constant: 1, terms: None };

    pub fn symbol(id: u64, source: Source, range: Range) -> Poly {
        Atom::symbol(id, source, range).into()
    }

    fn from_sorted(constant: i128, list: SmallVec<[Term; 1]>) -> Poly {
        if list.is_empty() {
            return constant.into();
        }
        let (mut id, mut sources, mut weight, mut filter) = (0, Sources::default(), 0, Filter::default());
        for term in &list {
            id = wide_mix(id ^ term.id, term.coefficient);
            for factor in &term.factors {
                sources = sources.with(factor.sources());
                weight += factor.weight();
                filter = filter.with(factor.filter());
            }
        }
        let terms = Terms { list, id, sources, weight, filter, primitive: OnceCell::new(), range: Memo::default() };
        Poly { constant, terms: Some(Rc::new(terms)) }
    }

    /// `None` where the result is too large to keep.
    fn from_terms(mut constant: i128, mut terms: SmallVec<[Term; 4]>) -> Option<Poly> {
        terms.sort_by_key(|term| term.id);
        let mut list: SmallVec<[Term; 1]> = SmallVec::new();
        for term in terms {
            match list.last_mut() {
                _ if term.factors.is_empty() => constant = constant.checked_add(term.coefficient)?,
                Some(last) if last.id == term.id => {
                    last.coefficient = last.coefficient.checked_add(term.coefficient)?
                }
                _ => list.push(term),
            }
        }
        list.retain(|term| term.coefficient != 0);
        Poly::bounded(constant, list)
    }

    fn bounded(constant: i128, list: SmallVec<[Term; 1]>) -> Option<Poly> {
        let small = list.iter().all(|term| !Limit::Degree.is_passed(term.factors.len()) && fits(term.coefficient));
        (small && !Limit::Terms.is_passed(list.len()) && fits(constant)).then(|| Poly::from_sorted(constant, list))
    }

    pub(super) fn terms(&self) -> &[Term] {
        self.terms.as_ref().map_or(&[], |terms| &terms.list)
    }

    pub(super) fn terms_id(&self) -> u64 {
        self.terms.as_ref().map_or(0, |terms| terms.id)
    }

    /// Holds the range of the terms, without the constant.
    pub(super) fn memo(&self) -> Option<&Memo> {
        self.terms.as_ref().map(|terms| &terms.range)
    }

    pub(super) fn weight(&self) -> u32 {
        self.terms.as_ref().map_or(0, |terms| terms.weight)
    }

    pub(super) fn filter(&self) -> Filter {
        self.terms.as_ref().map(|terms| terms.filter).unwrap_or_default()
    }

    #[inline]
    pub fn id(&self) -> u64 {
        wide_mix(self.terms_id(), self.constant)
    }

    pub fn sources(&self) -> Sources {
        self.terms.as_ref().map(|terms| terms.sources).unwrap_or_default()
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_none().then_some(self.constant)
    }

    pub fn constant_part(&self) -> i128 {
        self.constant
    }

    pub fn is_zero(&self) -> bool {
        self.as_constant() == Some(0)
    }

    #[inline]
    pub fn as_atom(&self) -> Option<&Atom> {
        match self.terms() {
            [term] if self.constant == 0 && term.coefficient == 1 && term.factors.len() == 1 => term.factors.first(),
            _ => None,
        }
    }

    /// Each term but the constant, as its coefficient and its factors.
    pub fn monomials(&self) -> impl Iterator<Item = (i128, &[Atom])> {
        self.terms().iter().map(|term| (term.coefficient, &term.factors[..]))
    }

    /// The sum of the monomials that are wanted, without the constant.
    pub fn terms_where(&self, is_wanted: impl Fn(i128, &[Atom]) -> bool) -> Poly {
        self.monomials().filter(|it| is_wanted(it.0, it.1)).fold(Poly::ZERO, |sum, (coefficient, factors)| {
            &sum + &factors.iter().fold(Poly::from(coefficient), |product, it| &product * &Poly::from(it.clone()))
        })
    }

    /// Its own factors, with repeats, and not those inside them.
    #[inline]
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.terms().iter().flat_map(|term| &term.factors)
    }

    /// The first atom that is `wanted`, looking inside operations and choices too.
    pub fn find(&self, wanted: &impl Fn(&Atom) -> bool) -> Option<&Atom> {
        self.atoms().find_map(|atom| match atom.kind() {
            _ if wanted(atom) => Some(atom),
            AtomKind::Op(_, a, b) => a.find(wanted).or_else(|| b.find(wanted)),
            AtomKind::Choice(test, a, b) => {
                test.poly().find(wanted).or_else(|| a.find(wanted)).or_else(|| b.find(wanted))
            }
            AtomKind::Symbol(_) | AtomKind::Index { .. } => None,
        })
    }

    /// Whether one of these is in it, looking inside operations and choices too.
    pub fn has_any(&self, atoms: &[Atom]) -> bool {
        self.has_among(atoms, Filter::of(atoms))
    }

    pub(super) fn has_among(&self, atoms: &[Atom], filter: Filter) -> bool {
        let has = |poly: &Poly| poly.has_among(atoms, filter);
        self.filter().meets(filter)
            && self.atoms().any(|atom| match atom.kind() {
                _ if atoms.contains(atom) => true,
                AtomKind::Op(_, a, b) => has(a) || has(b),
                AtomKind::Choice(test, a, b) => has(test.poly()) || has(a) || has(b),
                AtomKind::Symbol(_) | AtomKind::Index { .. } => false,
            })
    }

    /// Each symbol and index in it once, looking inside operations and choices too.
    pub fn symbols(&self) -> Vec<Atom> {
        let found = RefCell::new(Vec::new());
        self.find(&|atom| {
            if matches!(atom.kind(), AtomKind::Symbol(_) | AtomKind::Index { .. }) && !found.borrow().contains(atom) {
                found.borrow_mut().push(atom.clone());
            }
            false
        });
        found.into_inner()
    }

    /// What holds on every path.
    #[inline]
    pub fn bounds(&self) -> Range {
        self.as_constant().map_or_else(|| self.range_with(&mut Atom::bounds), Range::exactly)
    }

    pub fn range_with(&self, of_atom: &mut impl FnMut(&Atom) -> Range) -> Range {
        self.range_of_terms(of_atom).plus(Range::exactly(self.constant))
    }

    pub(super) fn range_of_terms(&self, of_atom: &mut impl FnMut(&Atom) -> Range) -> Range {
        let mut of_term = |term: &Term| match &term.factors[..] {
            [only] if term.coefficient == 1 => of_atom(only),
            all => all.iter().fold(Range::exactly(term.coefficient), |product, atom| product.times(of_atom(atom))),
        };
        self.terms().iter().map(&mut of_term).reduce(Range::plus).unwrap_or(Range::exactly(0))
    }

    /// The greatest number that divides it whatever its symbols are.
    pub fn content(&self) -> i128 {
        self.terms().iter().fold(self.constant.abs(), |divisor, term| gcd(divisor, term.coefficient))
    }

    /// `(p, k)` such that this is `k * p` plus its constant, with the same `p` for all its multiples.
    pub(super) fn primitive(&self) -> (Poly, i128) {
        let scaled = self.terms.as_ref().and_then(|terms| {
            let divided = || {
                let common = terms.list.iter().fold(0, |divisor, term| gcd(divisor, term.coefficient));
                let scale = Some(terms.list.first()?.coefficient.signum() * common).filter(|scale| *scale != 1)?;
                let divided = |term: &Term| Term { coefficient: divide(term.coefficient, scale).0, ..term.clone() };
                Some(Box::new((Poly::from_sorted(0, terms.list.iter().map(divided).collect()), scale)))
            };
            terms.primitive.get_or_init(divided).as_deref().cloned()
        });
        scaled.unwrap_or_else(|| (Poly { constant: 0, terms: self.terms.clone() }, 1))
    }

    /// The quotient by a constant or a single term, where nothing remains.
    pub fn exact_div(&self, divisor: &Poly) -> Option<Poly> {
        if let Some(by) = divisor.as_constant().filter(|by| *by != 0) {
            let quotient = |value| Some(divide(value, by)).filter(|(_, rest)| *rest == 0).map(|(whole, _)| whole);
            return if by == 1 { Some(self.clone()) } else { self.with_coefficients(quotient) };
        }
        let (quotient, rest) = self.split(divisor)?;
        rest.is_zero().then_some(quotient)
    }

    /// `change` must not give zero for a number that is not.
    fn with_coefficients(&self, change: impl Fn(i128) -> Option<i128>) -> Option<Poly> {
        let (constant, mut list) = (change(self.constant)?, SmallVec::with_capacity(self.terms().len()));
        for term in self.terms() {
            list.push(Term { coefficient: change(term.coefficient)?, ..term.clone() });
        }
        Poly::bounded(constant, list)
    }

    /// `(q, r)` such that this is `q * divisor + r`, where `q` takes every term that the divisor goes into.
    pub fn split(&self, divisor: &Poly) -> Option<(Poly, Poly)> {
        let (coefficient, factors): (i128, &[Atom]) = match divisor.terms() {
            _ if self == divisor && !self.is_zero() => return Some((Poly::ONE, Poly::ZERO)),
            [] if divisor.constant != 0 => (divisor.constant, &[]),
            [term] if divisor.constant == 0 => (term.coefficient, &term.factors),
            _ => return None,
        };
        let divided = |term: &Term| {
            let mut left = term.factors.clone();
            for factor in factors {
                left.remove(left.iter().position(|atom| atom == factor)?);
            }
            let (quotient, rest) = divide(term.coefficient, coefficient);
            (rest == 0).then(|| Term::new(quotient, left))
        };
        let (mut quotient, mut rest) = (SmallVec::new(), SmallVec::new());
        for term in self.terms().iter().chain(&[Term::new(self.constant, SmallVec::new())]) {
            match divided(term) {
                Some(divided) => quotient.push(divided),
                None => rest.push(term.clone()),
            }
        }
        Poly::from_terms(0, quotient).zip(Poly::from_terms(0, rest))
    }

    pub fn apply(op: Op, a: &Poly, b: &Poly) -> Poly {
        if let Some(value) = a.as_constant().zip(b.as_constant()).and_then(|(a, b)| op.evaluate(a, b)) {
            return if fits(value) { value.into() } else { Poly::too_large(op as u64, a, b) };
        }
        let shift = b.as_constant().filter(|bits| (0..64).contains(bits)).map(|bits| Poly::from(1 << bits));
        let simpler = match op {
            Op::Div => a.exact_div(b),
            Op::Rem => a.exact_div(b).map(|_| Poly::ZERO),
            Op::Min | Op::Max => {
                (a - b).as_constant().map(|more| if (more > 0) == (op == Op::Max) { a } else { b }.clone())
            }
            Op::Shl => shift.map(|factor| a * &factor),
            Op::Shr => shift.and_then(|by| {
                a.exact_div(&by).or_else(|| (a.bounds().low >= 0).then(|| Poly::apply(Op::Div, a, &by)))
            }),
            Op::And if a.is_zero() || b.is_zero() => Some(Poly::ZERO),
            Op::Or | Op::Xor if a.is_zero() || b.is_zero() => Some(a + b),
            Op::And | Op::Or | Op::Xor => None,
        };
        let commutes = matches!(op, Op::Min | Op::Max | Op::And | Op::Or | Op::Xor);
        let (a, b) = if commutes && a.id() > b.id() { (b, a) } else { (a, b) };
        simpler.unwrap_or_else(|| Atom::op(op, a.clone(), b.clone()).into())
    }

    pub fn choice(condition: &Condition, yes: &Poly, no: &Poly) -> Poly {
        match condition.as_constant() {
            Some(holds) => if holds { yes } else { no }.clone(),
            None if yes == no => yes.clone(),
            None => {
                // A common factor stays outside, so that `c ? 4 * n : 4 * m` is four times `c ? n : m`.
                let common = Poly::from(gcd(yes.content(), no.content()));
                let part = |arm: &Poly| arm.exact_div(&common).unwrap_or_default();
                &Poly::from(Atom::choice(condition.clone(), part(yes), part(no))) * &common
            }
        }
    }

    /// Replaces each atom for which `replace` has an answer, inside operations and choices too.
    pub fn substitute(&self, replace: &mut impl FnMut(&Atom) -> Option<Poly>) -> Poly {
        self.substituted(replace).unwrap_or_else(|| self.clone())
    }

    /// `None` where nothing changes.
    fn substituted(&self, replace: &mut impl FnMut(&Atom) -> Option<Poly>) -> Option<Poly> {
        let mut of_atom = |atom: &Atom| {
            replace(atom).or_else(|| match atom.kind() {
                AtomKind::Op(op, a, b) => {
                    let (new_a, new_b) = (a.substitute(replace), b.substitute(replace));
                    (new_a != *a || new_b != *b).then(|| Poly::apply(*op, &new_a, &new_b))
                }
                AtomKind::Choice(test, a, b) => {
                    let (new_test, new_a, new_b) =
                        (test.substitute(replace), a.substitute(replace), b.substitute(replace));
                    (new_test != *test || new_a != *a || new_b != *b).then(|| Poly::choice(&new_test, &new_a, &new_b))
                }
                AtomKind::Symbol(_) | AtomKind::Index { .. } => None,
            })
        };
        let (at, first) = self.atoms().enumerate().find_map(|(at, atom)| Some((at, of_atom(atom)?)))?;
        let (mut first, mut position) = (Some(first), 0);
        let (mut sum, mut kept) = (Poly::from(self.constant), SmallVec::new());
        for term in self.terms() {
            let (mut product, mut left) = (None, SmallVec::new());
            for atom in &term.factors {
                match if position > at { of_atom(atom) } else { first.take_if(|_| position == at) } {
                    Some(new) => product = Some(product.map_or_else(|| new.clone(), |product| &product * &new)),
                    None => left.push(atom.clone()),
                }
                position += 1;
            }
            match product {
                None => kept.push(term.clone()),
                Some(product) if left.is_empty() => sum = &sum + &product.times(term.coefficient),
                Some(product) => {
                    sum = &sum + &(&product * &Poly::from_sorted(0, smallvec![Term::new(term.coefficient, left)]))
                }
            }
        }
        Some(&sum + &Poly::from_sorted(0, kept))
    }

    pub fn replace(&self, atom: &Atom, value: &Poly) -> Poly {
        if !self.has_any(std::slice::from_ref(atom)) {
            return self.clone();
        }
        self.substitute(&mut |found| (found == atom).then(|| value.clone()))
    }

    #[inline]
    pub fn plus(&self, constant: i128) -> Poly {
        self + &Poly::from(constant)
    }

    pub fn times(&self, constant: i128) -> Poly {
        self * &Poly::from(constant)
    }

    fn too_large(tag: u64, a: &Poly, b: &Poly) -> Poly {
        Atom::opaque_from(mix(mix(tag, a.id()), b.id()), a.sources().with(b.sources()), Range::ALL).into()
    }

    /// `sign` is 1 or -1.
    fn checked_add(&self, other: &Poly, sign: i128) -> Option<Poly> {
        let constant = self.constant.checked_add(other.constant.checked_mul(sign)?).filter(|sum| fits(*sum))?;
        match (&self.terms, &other.terms) {
            (terms, None) => return Some(Poly { constant, terms: terms.clone() }),
            (None, terms) if sign == 1 => return Some(Poly { constant, terms: terms.clone() }),
            _ => {}
        }
        let mut list = SmallVec::with_capacity(self.terms().len() + other.terms().len());
        let mut own = self.terms().iter().peekable();
        for term in other.terms() {
            while let Some(earlier) = own.next_if(|own| own.id < term.id) {
                list.push(earlier.clone());
            }
            let like = own.next_if(|own| own.id == term.id);
            let coefficient = like.map_or(0, |like| like.coefficient) + sign * term.coefficient;
            if coefficient != 0 {
                list.push(Term { coefficient, ..like.unwrap_or(term).clone() });
            }
        }
        own.for_each(|later| list.push(later.clone()));
        Poly::bounded(constant, list)
    }

    fn checked_mul(&self, other: &Poly) -> Option<Poly> {
        match (self.as_constant(), other.as_constant()) {
            (Some(1), _) => return Some(other.clone()),
            (_, Some(1)) => return Some(self.clone()),
            (Some(0), _) | (_, Some(0)) => return Some(Poly::ZERO),
            (Some(a), Some(b)) => return a.checked_mul(b).filter(|product| fits(*product)).map(Poly::from),
            (Some(factor), _) => return other.with_coefficients(|value| value.checked_mul(factor)),
            (_, Some(factor)) => return self.with_coefficients(|value| value.checked_mul(factor)),
            _ if Limit::Terms.is_passed(self.terms().len() * other.terms().len() / 2) => return None,
            _ => {}
        }
        let mut terms = SmallVec::new();
        for (poly, scale) in [(self, other.constant), (other, self.constant)] {
            for term in poly.terms().iter().filter(|_| scale != 0) {
                terms.push(Term { coefficient: term.coefficient.checked_mul(scale)?, ..term.clone() });
            }
        }
        for a in self.terms() {
            for b in other.terms() {
                let factors = a.factors.iter().chain(&b.factors).cloned().collect();
                terms.push(Term::new(a.coefficient.checked_mul(b.coefficient)?, factors));
            }
        }
        Poly::from_terms(self.constant.checked_mul(other.constant)?, terms)
    }
}

impl Add for &Poly {
    type Output = Poly;

    fn add(self, other: &Poly) -> Poly {
        self.checked_add(other, 1).unwrap_or_else(|| Poly::too_large(100, self, other))
    }
}

impl Mul for &Poly {
    type Output = Poly;

    fn mul(self, other: &Poly) -> Poly {
        self.checked_mul(other).unwrap_or_else(|| Poly::too_large(101, self, other))
    }
}

impl Neg for &Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        self.as_constant().map_or_else(|| self.times(-1), |constant| Poly::from(-constant))
    }
}

impl Sub for &Poly {
    type Output = Poly;

    fn sub(self, other: &Poly) -> Poly {
        if self.terms_id() == other.terms_id() {
            return Poly::from(self.constant).plus(-other.constant);
        }
        self.checked_add(other, -1).unwrap_or_else(|| Poly::too_large(100, self, &-other))
    }
}
