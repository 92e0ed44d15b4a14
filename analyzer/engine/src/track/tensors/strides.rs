//! Finds a kernel that indexes a tensor as dense, where the op itself shows that it may not be.

use cudalint_domain::RegionId;
use cudalint_events::{Event, Launch, Strided, TensorEvent};
use cudalint_project::Topic;
use rustc_hash::FxHashSet;

use super::table::{Attribute, Layout, Tensor};
use super::{Storage, Tensors};
use crate::track::{Cx, MemoryAccess, TensorCall};

const PERMUTES: [&str; 3] = ["transpose", "t", "permute"];

/// What one entry point has asked about its tensors' strides, and where its kernels have indexed them.
#[derive(Default)]
pub(super) struct Strides {
    /// The op reads some tensor's strides, and so is taken to heed those of all.
    are_read: bool,
    /// The tensors whose density it tests, or that code out of sight may have checked.
    asked: FxHashSet<u64>,
    made_dense: FxHashSet<u64>,
    /// The storages that the running kernel has indexed, each with whether it reads there.
    indexed: Vec<(RegionId, bool)>,
}

impl Strides {
    pub fn note(&mut self, call: &TensorCall) {
        match call {
            TensorCall::AsksDensity(tensor) => drop(self.asked.insert(tensor.id())),
            TensorCall::MakesDense(tensor) => drop(self.made_dense.insert(tensor.id())),
            _ => self.are_read = true,
        }
    }

    pub fn note_access(&mut self, access: &MemoryAccess) {
        let entry = (access.address.region, !access.writes);
        if !access.address.offset.is_zero() && !self.indexed.contains(&entry) {
            self.indexed.push(entry);
        }
    }
}

impl Tensors {
    pub(super) fn judge_strides(&mut self, cx: &mut Cx, launch: &Launch) {
        let indexed = std::mem::take(&mut self.strides.indexed);
        if self.strides.are_read || cx.is_muted {
            return;
        }
        let given = cx.reachable(launch.arguments.iter().filter_map(|it| it.value.region()));
        let given = Vec::from_iter(given.iter().filter_map(|id| Some((*id, self.storages.get(id)?))));
        let is_dense =
            |it: &Storage| cx.state.facts.constant(&self.table.get(&it.tensor, Attribute::IsDense)) == Some(1);
        let (dense, open): (Vec<_>, Vec<_>) =
            given.into_iter().filter(|it| !it.1.is_by_accessor).partition(|it| is_dense(it.1));
        let is_input = |it: &Storage| self.inputs.tensors.contains(&it.tensor);
        let checked = dense.iter().map(|it| it.1).find(|it| is_input(it));
        let is_only_unchecked = open.iter().filter(|it| is_input(it.1)).count() == 1;
        for (id, storage) in open.into_iter().filter(|it| !self.strides.asked.contains(&it.1.tensor.id())) {
            let is_indexed = |reads: bool| indexed.contains(&(id, reads));
            let Tensor { layout, is_own, .. } = self.table.tensor(&storage.tensor);
            let why = match (&layout, checked) {
                _ if !is_indexed(true) && !is_indexed(false) => continue,
                // A kernel may fill the op's own tensor in the order in which it was made, for the caller to see it
                // transposed.
                (Layout::View(site), _) if PERMUTES.contains(&site.name.as_str()) && !is_indexed(true) && is_own => {
                    continue;
                }
                // By itself, a permuted tensor may have its elements visited in any order.
                (Layout::View(site), _) if indexed.iter().any(|it| it.0 != id) => Strided::View(site),
                _ if self.is_left_strided(storage.tensor.id()) => Strided::Original,
                (Layout::Like(source, site), _) if self.is_left_strided(*source) => Strided::Like(site),
                // An op's caller makes its outputs for it, and seldom makes them strided.
                (_, Some(sibling)) if is_only_unchecked && is_input(storage) && is_indexed(true) => {
                    Strided::Unchecked(&sibling.site)
                }
                _ => continue,
            };
            if matches!(why, Strided::View(_)) || !cx.callers_may(Topic::MakeDense) {
                cx.emit(&Event::Tensor(&storage.site, TensorEvent::IndexedAsDense { launch: &launch.site, why }));
            }
        }
    }

    /// The op takes a dense copy of this input, so it expects it to be strided at times.
    fn is_left_strided(&self, input: u64) -> bool {
        self.inputs.tensors.iter().any(|it| it.id() == input)
            && self.strides.made_dense.contains(&input)
            && !self.strides.asked.contains(&input)
    }
}
