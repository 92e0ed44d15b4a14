//! Which variables hold the same count, so that an extent can be put in the terms of the launch or the copy that uses
//! it.
//!
//! ```text
//! void Solver::prepare(const Mesh& mesh) { flux.resize(mesh.cells); last = mesh.cells; }
//! void Solver::step() { advance<<<blocks(last), 128>>>(flux.data(), last); }
//! ```
//!
//! Both `flux.size()` and `last` are only ever given `mesh.cells`, so the buffer has `last` elements.

use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_domain::RegionId;
use cudalint_symbolic::{Atom, AtomKind, Op, Poly, Range, Source as SymbolSource};
use rustc_hash::FxHashMap;

use super::formula::{Formula, atoms_in};
use super::names::{NamedNumber, Object};
use super::records::{Slot, Sort, Source};
use super::search::Search;
use crate::exec::Executor;

/// What a variable holds whenever it is not 0, in terms of roots: the variables that are not copies of others.
#[derive(Clone)]
pub(super) struct Quantity {
    value: Poly,
    roots: Vec<Slot>,
    /// The roots may have other values in another object, or in another call.
    is_relative: bool,
    /// A sum is a root, so that it can be found as a factor of others. This is what it is made of.
    terms: Option<Rc<Quantity>>,
}

fn has_root(roots: &[Slot], slot: Slot) -> bool {
    roots.iter().any(|it| it.namesake() == slot.namesake())
}

struct Solver<'a, 'p> {
    search: Search<'a, 'p>,
    /// A slot that is being solved stands for itself.
    known: FxHashMap<u64, Quantity>,
}

impl Solver<'_, '_> {
    fn quantity(&mut self, slot: Slot) -> Quantity {
        let object = slot.object.filter(|it| it.sort != Sort::This);
        let slot = Slot { object: object.map(|it| self.search.origin(it).unwrap_or(it)), ..slot };
        if let Some(known) = self.known.get(&slot.key()) {
            return known.clone();
        }
        let value = Poly::symbol(slot.namesake(), SymbolSource::Opaque, Range::new(0, i64::MAX.into()));
        let root = Quantity { value, roots: vec![slot], is_relative: true, terms: None };
        self.known.insert(slot.key(), root.clone());
        let may_go_on = !Limit::CopiesOfCount.is_passed(self.known.len());
        let mut agreed = may_go_on.then(|| self.agreed(slot, &root)).flatten();
        let terms = agreed.take_if(|it| it.value.monomials().count() > 1).map(Rc::new);
        let quantity = agreed.unwrap_or_else(|| Quantity {
            is_relative: !self.search.is_single(slot.object.unwrap_or(slot.variable)),
            terms,
            ..root
        });
        self.known.insert(slot.key(), quantity.clone());
        quantity
    }

    /// What all the stores give.
    fn agreed(&mut self, slot: Slot, own: &Quantity) -> Option<Quantity> {
        (!slot.variable.anchor.is_built_in() && (slot.object.is_some() || !slot.variable.is_open)).then_some(())?;
        let mut agreed: Option<Quantity> = None;
        for stored in self.search.stores(slot, |it| !matches!(it, Source::Number(_)))? {
            let Source::Number(formula) = stored.source else { return None };
            let (mut roots, mut is_relative) = (Vec::new(), false);
            let value = formula.value(None, &mut |leaf| {
                let part = self.quantity(*leaf);
                is_relative |= part.is_relative;
                roots.extend(part.roots);
                Some(part.value)
            })?;
            if value != own.value {
                let is_sound = !(roots.is_empty() || has_root(&roots, slot) || (stored.is_lent && is_relative));
                let first = agreed.get_or_insert(Quantity { value: value.clone(), roots, is_relative, terms: None });
                (is_sound && first.value == value).then_some(())?;
                first.is_relative |= is_relative;
            }
        }
        agreed
    }
}

impl Executor<'_, '_> {
    /// Puts an inferred extent in terms of these counts, the first before the others, if it is not already.
    pub(super) fn align_extent(&mut self, id: RegionId, counts: &[&Poly]) {
        let Some(extent) = self.state.region(id).filter(|it| it.like.is_some()).and_then(|it| it.extent.clone()) else {
            return;
        };
        // A flag is no count.
        let (mut atoms, symbols) = (atoms_in(counts), extent.symbols());
        atoms.retain(|it| it.bounds().high > 1);
        if !atoms.is_empty()
            && !symbols.iter().all(|it| atoms.contains(it))
            && let Some(aligned) = self.in_terms_of(&extent, &atoms)
        {
            self.state.region_mut(id).extent = Some(aligned);
        }
    }

    fn in_terms_of(&mut self, extent: &Poly, atoms: &[Atom]) -> Option<Poly> {
        let (wanted, holders) = self.quantity_of(extent, true)?;
        let sizes = extent.symbols().into_iter().filter(|it| it.sources().has(SymbolSource::SizeOf)).map(Poly::from);
        let (mut leaves, mut parts) = (Vec::from_iter(sizes.map(|it| (it.clone(), it))), Vec::new());
        let exact = atoms.iter().find_map(|atom| {
            let count = Poly::from(atom.clone());
            let (Quantity { value, roots, is_relative, .. }, objects) = self.quantity_of(&count, false)?;
            let is_near =
                |a: &Option<Object>| objects.iter().all(|b| self.are_near(a.as_ref(), b.as_ref(), is_relative));
            // A number of blocks is rounded, and so says less than the count that it is made from.
            let is_exact = value.atoms().all(|it| matches!(it.kind(), AtomKind::Symbol(_)));
            (is_exact && roots.iter().all(|it| has_root(&wanted.roots, *it)) && holders.iter().all(is_near))
                .then_some(())?;
            // A count that is three times a root gives the root too.
            let factor = Poly::from(value.content());
            parts.extend(value.exact_div(&factor).map(|root| (Poly::apply(Op::Div, &count, &factor), root)));
            leaves.push((count, value));
            Formula::of(&wanted.value, &leaves)
        });
        let formula = exact.or_else(|| Formula::of(&wanted.value, &[leaves, parts].concat()))?;
        wanted.roots.iter().all(|root| self.is_steady(*root)).then_some(())?;
        formula.value(None, &mut |count| Some(count.clone()))
    }

    /// A number in terms of roots, with the object that each of its symbols was read from.
    fn quantity_of(&mut self, poly: &Poly, opens_sums: bool) -> Option<(Quantity, Vec<Option<Object>>)> {
        let (mut roots, mut is_relative, mut objects, mut is_named) = (Vec::new(), false, Vec::new(), true);
        let value = poly.substitute(&mut |atom| {
            let Some(NamedNumber { slot, object, .. }) = self.names.numbers.get(&atom.id()).cloned() else {
                is_named &= matches!(atom.kind(), AtomKind::Op(..) | AtomKind::Symbol(SymbolSource::SizeOf));
                return None;
            };
            let quantity = self.quantity(slot);
            let quantity = quantity.terms.as_deref().filter(|_| opens_sums).cloned().unwrap_or(quantity);
            is_relative |= quantity.is_relative;
            roots.extend(quantity.roots);
            objects.push(object);
            Some(quantity.value)
        });
        is_named.then_some((Quantity { value, roots, is_relative, terms: None }, objects))
    }

    fn quantity(&mut self, slot: Slot) -> Quantity {
        let mut search = Search::new(self.unit.facts, &self.unit.sema.program);
        search.takes_named_calls = true;
        self.unit.invariants.quantities.get(slot, || Solver { search, known: FxHashMap::default() }.quantity(slot))
    }

    /// A count that is ever lowered may be less than it was when a buffer was allocated.
    fn is_steady(&mut self, root: Slot) -> bool {
        let mut search = Search::new(self.unit.facts, &self.unit.sema.program);
        let has_stores = !root.variable.anchor.is_built_in() && root.variable.sort != Sort::Parameter;
        !has_stores
            || self.unit.invariants.is_steady.get(root, || {
                let mut is_lowered = false;
                search.stores(root, |it| {
                    is_lowered |= *it == Source::Lowered;
                    is_lowered
                });
                !is_lowered
            })
    }

    /// Whether a count may be that of a buffer, by the objects that hold the two. Two objects of one class have counts
    /// of their own. With `is_relative`, both holders must be parts of one object.
    fn are_near(&self, buffer: Option<&Object>, count: Option<&Object>, is_relative: bool) -> bool {
        let [mine, theirs] = [buffer, count].map(|it| it.map(|it| self.names.owners(it)).unwrap_or_default());
        let has_twin =
            |(own, _): &(Object, _)| theirs.iter().any(|(other, _)| other.class == own.class && other != own);
        let is_shared = |(own, _): &(Object, _)| theirs.iter().any(|(other, _)| other.address == own.address);
        !mine.iter().skip(1).any(has_twin) && (!is_relative || mine.iter().any(is_shared))
    }
}
