//! Runs a function for its records alone.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::api;
use cudalint_domain::{Pointer, RegionId, Trail};
use cudalint_sema::{ClassId, Found};
use cudalint_symbolic::{AtomKind, Poly};
use rustc_hash::FxHashMap;

use super::formula::{Formula, Sibling, atoms_in};
use super::names::{Object, Place};
use super::records::{Record, Records, Slot, Sort, Source, Variable};
use crate::exec::Executor;

/// What is kept while a function is surveyed.
#[derive(Default)]
pub(crate) struct Survey {
    pub(super) records: Records,
    pub(super) function: Seen,
}

/// What the function that is running has done so far.
#[derive(Default)]
pub(super) struct Seen {
    /// Positions in `numbers`, by address.
    pub number_at: FxHashMap<(RegionId, u64), usize>,
    pub numbers: Vec<Number>,
    pub stores: Vec<Store>,
    /// The numbers that fields, globals and parameters are given.
    pub counts: Vec<CountStore>,
    /// The names of the calls that have released something that could be told.
    pub releases: Vec<Span>,
    /// The releases of variables, except where a new allocation has then taken the old one's place.
    pub final_releases: Vec<Release>,
    /// The results of the calls that may use CUDA and have not been followed.
    pub skipped: Vec<Variable>,
    /// The objects that have been constructed.
    pub objects: Vec<(ClassId, RegionId)>,
    /// The variable that each known region has been stored in.
    pub holders: FxHashMap<RegionId, Variable>,
}

pub(super) struct Release {
    pub holder: Variable,
    /// Where the pointer was read from.
    pub address: Option<Pointer>,
    pub trail: Trail,
    pub record: Option<Record>,
}

pub(super) struct Store {
    pub place: Place,
    pub source: Source,
    pub extent: Option<Poly>,
}

#[derive(PartialEq)]
pub(super) struct CountStore {
    pub slot: Slot,
    /// `None` where it is not known.
    pub value: Option<Poly>,
    /// See [`Source::Lowered`].
    pub is_lowered: bool,
}

/// A field or a global that holds a number.
pub(super) struct Number {
    pub slot: Slot,
    pub object: Option<Object>,
    pub first: Option<Poly>,
    /// The distinct values, other than 0, that have been stored; `None` for one that is not known.
    pub stored: Vec<Option<Poly>>,
    /// How many pointers had been stored when the function last replaced a value of its own.
    pub stores_before: usize,
    /// It has been set after its object was made.
    pub is_changed: bool,
}

impl Number {
    fn value(&self) -> Option<Poly> {
        match &self.stored[..] {
            [] => self.first.clone(),
            [only] => only.clone(),
            _ => None,
        }
    }
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn record(&mut self, variable: Variable, record: Record) {
        if let Some(survey) = &mut self.unit.survey {
            survey.records.add(variable, record);
        }
    }

    /// What a callee does to a variable that the function does not name is recorded in general when the callee is
    /// surveyed, so here it counts only for the object that it is done to.
    pub(super) fn record_function(&mut self, function: &Found<'p>) {
        let is_unfinished = self.is_over_budget();
        let Some(survey) = &mut self.unit.survey else { return };
        let (seen, names) = (std::mem::take(&mut survey.function), function.decl.mentions());
        survey.records.is_unfinished = is_unfinished;
        let is_unreached = |(name, span): &(Name, Span)| {
            api::lookup(*name).is_some_and(|it| it.cleanup) && !seen.releases.contains(span)
        };
        survey.records.has_unknown_release = function.decl.cuda_calls().iter().any(is_unreached);
        for Release { holder, record, .. } in &seen.final_releases {
            [Record::Leaves].into_iter().chain(record.clone()).for_each(|record| self.record(*holder, record));
        }
        let stored = self.unnamed_counts(&seen.counts);
        for store in &seen.counts {
            let source = self.count_source(store, &stored);
            self.record_store(store.slot, source, names);
        }
        for Store { place, source, extent } in &seen.stores {
            let mut source = source.clone();
            if let (Source::Made(made), Some(extent)) = (&mut source, extent) {
                made.extents = self.formulas(place, extent, &seen.numbers);
                let (element, leaves) = (self.element_size(&place.ty), self.leaves_in(extent, &stored));
                made.counted = Formula::all(extent, element.as_ref(), &leaves).pop();
            }
            self.record_store(place.slot, source, names);
        }
        for number in seen.numbers.iter().filter(|it| it.is_changed && names.contains(&it.slot.variable.name)) {
            let is_beside = |store: &&Store| {
                let object = store.place.object.as_ref();
                object.is_some_and(|object| self.sibling(object, number).is_some())
            };
            let mut slots =
                Vec::from_iter(seen.stores[number.stores_before..].iter().filter(is_beside).map(|it| it.place.slot));
            slots.dedup();
            self.record(number.slot.variable, Record::Changes(slots));
        }
    }

    fn record_store(&mut self, Slot { object, variable }: Slot, source: Source, names: &[Name]) {
        if let Some(object) = object {
            self.record(object, Record::StoresIn(variable.id, Box::new(source.clone())));
        }
        if names.contains(&variable.name) || variable.aggregate.is_some_and(|class| names.contains(&class)) {
            self.record(variable, Record::Stores(Box::new(source)));
        }
    }

    /// The numbers with no name that the function has stored in a field or a global, which then names them.
    fn unnamed_counts(&self, stores: &[CountStore]) -> Vec<(Slot, Poly)> {
        let stores = stores.iter().filter(|it| it.slot.variable.sort != Sort::Parameter);
        let mut stores = Vec::from_iter(stores.filter_map(|it| Some((it.slot, it.value.clone()?))));
        // `n` is named before `n / 2` is, whichever is stored first.
        stores.sort_by_key(|(_, value)| value.as_atom().is_none_or(|it| matches!(it.kind(), AtomKind::Op(..))));
        let mut unnamed = Vec::new();
        for (slot, value) in stores {
            if Formula::of(&value, &self.leaves_in(&value, &unnamed)).is_none() {
                unnamed.push((slot, value));
            }
        }
        unnamed
    }

    /// The variables that the parts of a number were read from or `stored` in.
    fn leaves_in(&self, number: &Poly, stored: &[(Slot, Poly)]) -> Vec<(Slot, Poly)> {
        let atoms = atoms_in(&[number]);
        let read = atoms.iter().filter_map(|it| Some((self.names.numbers.get(&it.id())?.slot, it.clone().into())));
        read.chain(stored.iter().filter(|(_, value)| value.atoms().all(|it| atoms.contains(it))).cloned()).collect()
    }

    fn count_source(&self, store: &CountStore, stored: &[(Slot, Poly)]) -> Source {
        match store.value.as_ref().and_then(|value| Formula::of(value, &self.leaves_in(value, stored))) {
            _ if store.is_lowered => Source::Lowered,
            Some(Formula::Leaf(own)) if own == store.slot => Source::Unknown,
            formula => formula.map_or(Source::Unknown, Source::Number),
        }
    }

    /// The formulas for an extent: those over the fields of the pointer's own object, and then those over the fields of
    /// its owners.
    fn formulas(&mut self, place: &Place, extent: &Poly, numbers: &[Number]) -> Vec<Formula<Sibling>> {
        let known = numbers.iter().filter_map(|it| Some((self.sibling(place.object.as_ref()?, it)?, it.value()?)));
        let (own, outer): (Vec<_>, Vec<_>) = known.partition(|(sibling, _)| sibling.up == 0);
        let element = self.element_size(&place.ty);
        [own, outer].iter().flat_map(|fields| Formula::all(extent, element.as_ref(), fields)).collect()
    }

    /// The way from an object to a field, through the innermost object that both are parts of.
    fn sibling(&self, from: &Object, number: &Number) -> Option<Sibling> {
        let object = number.object.as_ref().filter(|it| it.address.region == from.address.region)?;
        let (mine, theirs) = (self.names.owners(from), self.names.owners(object));
        let (up, depth) =
            mine.iter().enumerate().find_map(|(up, own)| Some((up, theirs.iter().position(|it| it.0 == own.0)?)))?;
        let path = theirs[..depth].iter().rev().map(|(_, name)| *name).chain([Some(number.slot.variable.name)]);
        Some(Sibling { up, path: path.collect::<Option<_>>()?, field: number.slot.variable })
    }
}
