//! Follows the records from a pointer variable to all that it may hold.

use std::cell::RefCell;
use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::limits::{self, Limit};
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::facts::host_reaches;
use cudalint_sema::ClassId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::counts::Quantity;
use super::formula::{Formula, Sibling};
use super::records::{Made, Record, Slot, Source, Variable};
use super::search::Search;

/// What a slot holds whenever it is not null.
pub(super) struct Invariant {
    /// One of the allocations, with only what holds for all.
    pub made: Made,
    /// It is given nothing but new allocations.
    pub owns: bool,
}

/// The answers that one unit has had. Each is found from the records alone, whoever asks first.
#[derive(Default)]
pub(crate) struct Invariants {
    pub(super) pointers: Answers<Option<Rc<Invariant>>>,
    pub(super) device_memory: Answers<Option<Made>>,
    pub(super) quantities: Answers<Quantity>,
    pub(super) has_other_memory: Answers<bool>,
    pub(super) is_steady: Answers<bool>,
    pub(super) may_check: Answers<bool>,
    pub(super) may_register: Option<bool>,
    /// The variable of each field, by the class of the object and by the declaration.
    pub(super) fields: RefCell<FxHashMap<(ClassId, Span, Name), Variable>>,
}

/// By slot, each with the limits that its search has met.
pub(super) struct Answers<T>(FxHashMap<u64, (T, Vec<Limit>)>);

impl<T> Default for Answers<T> {
    fn default() -> Self {
        Answers(FxHashMap::default())
    }
}

impl<T: Clone> Answers<T> {
    pub fn get(&mut self, slot: Slot, search: impl FnOnce() -> T) -> T {
        let find = || limits::apart(|| (search(), limits::take_notes().collect()));
        let (answer, cuts) = self.0.entry(slot.key()).or_insert_with(find);
        cuts.iter().for_each(|limit| limit.note());
        answer.clone()
    }
}

impl Search<'_, '_> {
    pub fn invariant(&mut self, slot: Slot) -> Option<Invariant> {
        let (mut made, mut owns, mut is_shared_out) = (Vec::<Made>::new(), true, false);
        // Each pending slot has a flag: its pointer gets to `slot` only along with the rest of its object.
        let (mut pending, mut seen, mut kind) = (vec![(slot, true)], FxHashSet::default(), None);
        while let Some((next, is_own)) = pending.pop() {
            if !seen.insert((next.key(), is_own)) {
                continue;
            }
            (next == slot || next.object.is_some() || !next.variable.is_open).then_some(())?;
            for stored in self.stores(next, |source| disagrees(source, &mut kind))? {
                match stored.source {
                    Source::Made(new) => made.push(new),
                    Source::Copied(from) => {
                        // A move or a swap takes the other object's sizes along, but not those of its owner.
                        let is_own = is_own && from.variable == slot.variable;
                        (owns, is_shared_out) = (owns && is_own, true);
                        pending.push((self.widened(from, next), is_own));
                    }
                    _ => return None,
                }
            }
        }
        let mut first = made.first()?.clone();
        first.allocator.take_if(|own| !owns || made.iter().any(|it| it.allocator != Some(*own)));
        first.counted.take_if(|own| !owns || is_shared_out || made.iter().any(|it| it.counted.as_ref() != Some(own)));
        first.extents.retain(|formula| {
            let is_within = !formula.needs_owner() || slot.object.is_some() && !is_shared_out;
            owns && is_within && made.iter().all(|it| it.extents.contains(formula)) && self.is_kept(formula, slot)
        });
        Some(Invariant { made: first, owns: owns && !is_shared_out })
    }

    /// An allocation of device memory that gets to the slot, unless memory that both sides can use is seen to get there
    /// too.
    pub fn device_memory_in(&mut self, slot: Slot) -> Option<Made> {
        let (mut pending, mut seen, mut found) = (vec![slot], FxHashSet::from_iter([slot.key()]), None);
        while let Some(next) = pending.pop() {
            for stored in self.stores(next, |_| false).unwrap_or_default() {
                match stored.source {
                    Source::Made(made) if made.kind.and_then(host_reaches) == Some(false) => {
                        _ = found.get_or_insert(made)
                    }
                    Source::Made(made) if made.kind != Some(MemoryKind::Pageable) => return None,
                    Source::Copied(from) if seen.insert(from.key()) => pending.push(from),
                    _ => {}
                }
            }
        }
        found
    }

    /// What holds for all the objects of a class is cheaper to find than what holds for the one that `to` is copied
    /// from.
    fn widened(&mut self, from: Slot, to: Slot) -> Slot {
        let is_of_all = to.object.is_none() && from.variable == to.variable;
        let is_apart = !is_of_all && from.object.is_some() && (from.variable.is_open || self.has_modes(from.variable));
        if is_apart { from } else { Slot::of(from.variable) }
    }

    /// Whether the objects of a class may differ in what this field holds.
    fn has_modes(&mut self, pointer: Variable) -> bool {
        let (mut kind, is_given) = (None, |it: &Source| matches!(it, Source::Copied(from) if from.variable != pointer));
        self.stored_in(pointer, |source| disagrees(source, &mut kind) || is_given(source)).is_none()
    }

    /// Whether each function that sets one of a formula's fields sets the pointer too.
    fn is_kept(&mut self, formula: &Formula<Sibling>, slot: Slot) -> bool {
        formula.leaves().into_iter().all(|sibling| {
            let is_it = |set: &Slot| set.variable == slot.variable && (sibling.up == 0 || set.object == slot.object);
            self.records(sibling.field, |record| matches!(record, Record::Changes(set) if !set.iter().any(is_it)))
                .is_some()
        })
    }
}

/// Whether a pointer is unknown, or of another kind than the first.
fn disagrees(source: &Source, first: &mut Option<Option<MemoryKind>>) -> bool {
    match source {
        Source::Made(made) => *first.get_or_insert(made.kind) != made.kind,
        other => !matches!(other, Source::Copied(_)),
    }
}
