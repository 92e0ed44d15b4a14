//! Streams, events, captures and graphs: what has been queued, and what comes before what.

mod building;
mod capture;
mod executable;
mod footprint;
mod graph;
mod order;
mod pools;
mod replay;
mod streams;
mod tasks;
mod variables;
mod waits;

use std::cell::OnceCell;
use std::rc::Rc;

use cudalint_base::trie::Trie;
use cudalint_cuda::api::{Action, HandleKind, Role};
use cudalint_domain::{Pointer, RegionId, Rest, Site};
use cudalint_events::Event;
use cudalint_events::schedule::Observation;
use rustc_hash::FxHashMap;

use super::ApiCall;
use crate::Engine;
use crate::paths::Run;

/// One path's view of the device's work.
#[derive(Clone, Debug, Default)]
pub(crate) struct Schedule {
    /// The work that the host has not waited for.
    pending: order::Order,
    /// The events that may have been recorded.
    recorded: Trie<()>,
    captures: Vec<Rc<capture::Capture>>,
    /// These two are by their handles' regions.
    graphs: Trie<Rc<graph::Graph>>,
    executables: Trie<Rc<executable::Executable>>,
    /// The graph that each node's handle belongs to.
    owners: Trie<RegionId>,
    /// What launched graphs have allocated, and nothing has freed.
    outstanding: Vec<RegionId>,
    /// The program has used more than the legacy stream.
    is_concurrent: bool,
    /// The thread may have relaxed its capture mode.
    is_relaxed: bool,
    /// Another device may have become current since a stream was made.
    has_left_device: bool,
    pools: pools::Pools,
    /// The memory whose synchronous copies and fills the host may wait for, even on the device.
    synchronous: Trie<()>,
    /// That may hold for all memory.
    is_all_synchronous: bool,
}

/// What is kept for one entry point, whatever the path.
#[derive(Default)]
pub(crate) struct Scheduling {
    observations: Vec<Observation>,
    footprints: footprint::Footprints,
    /// How many of the open loops have no counter and no CUDA call, as a loop that polls a flag has.
    pub polling_loops: u32,
    /// The place that each by-value parameter was copied from.
    origins: FxHashMap<RegionId, Pointer>,
    /// The unit names the macro that gives each thread a default stream.
    names_per_thread_macro: OnceCell<bool>,
    has_per_thread_stream: OnceCell<bool>,
}

impl Schedule {
    /// Whether two paths are worth keeping apart. `by_input` says that the program's user chooses between them.
    pub fn disagrees(&self, other: &Schedule, by_input: bool) -> bool {
        let captures = || self.captures.iter().zip(&other.captures);
        let differ = |a: &graph::Graph, b: &graph::Graph| by_input && a.is_complete && b.is_complete && !a.is_like(b);
        self.captures.len() != other.captures.len()
            || captures().any(|(a, b)| a.id != b.id || a.left != b.left || differ(&a.graph, &b.graph))
            || self
                .graphs
                .differences(&other.graphs)
                .iter()
                .any(|(_, a, b)| a.zip(*b).is_some_and(|(a, b)| differ(a, b)))
    }

    pub fn has_used_graphs_since(&self, before: &Schedule) -> bool {
        !self.graphs.differences(&before.graphs).is_empty()
            || !self.executables.differences(&before.executables).is_empty()
    }

    /// Keeps what holds on both paths.
    pub fn merge(&mut self, other: &Schedule) {
        self.pending.merge(&other.pending);
        self.recorded.absorb(&other.recorded);
        self.owners.absorb(&other.owners);
        self.outstanding.retain(|region| other.outstanding.contains(region));
        self.is_concurrent |= other.is_concurrent;
        self.is_relaxed |= other.is_relaxed;
        self.has_left_device |= other.has_left_device;
        self.pools.merge(&other.pools);
        self.synchronous.absorb(&other.synchronous);
        self.is_all_synchronous |= other.is_all_synchronous;
        capture::merge(&mut self.captures, &other.captures);
        merge_each(&mut self.graphs, &other.graphs, graph::Graph::merged);
        merge_each(&mut self.executables, &other.executables, executable::Executable::merged);
    }
}

fn merge_each<T>(mine: &mut Trie<Rc<T>>, theirs: &Trie<Rc<T>>, merged: fn(&T, &T) -> T) {
    for (key, a, b) in mine.clone().differences(theirs) {
        match (a, b) {
            (Some(a), Some(b)) if !Rc::ptr_eq(a, b) => mine.insert(key, Rc::new(merged(a, b))),
            (None, Some(only)) => mine.insert(key, only.clone()),
            _ => {}
        }
    }
}

impl<'p> Engine<'p> {
    /// The calls that only order work or handle graphs. Returns the handle that the call has made, if any.
    pub(super) fn act_on_schedule(&mut self, call: &ApiCall<'p>) -> Run<Option<Pointer>> {
        // These two are read before the call writes over them.
        let capacity =
            matches!(call.api.action, Action::GetNodes | Action::GetRootNodes).then(|| self.capacity_of(call));
        let replaced = (call.api.action == Action::Instantiate).then(|| self.replaced_by(call));
        if !matches!(call.api.action, Action::Instantiate | Action::EndCapture | Action::CloneGraph) {
            self.hand_to_unknown_call(call);
        }
        match call.api.action {
            Action::BeginCapture => self.begin_capture(call),
            Action::EndCapture => return Ok(self.end_capture(call)),
            Action::QueryCapture => self.query_capture(call),
            Action::ExchangeCaptureMode => self.state.schedule.is_relaxed = true,
            Action::AddNode(kind) => self.add_node(call, kind)?,
            Action::SetNodeParams(kind) => self.set_node(call, kind)?,
            Action::GetNodeParams(_) => self.give_node_parameters(call),
            Action::GetNodes | Action::GetRootNodes => self.give_nodes(call, capacity.flatten()),
            Action::GetNodeType => self.give_node_type(call),
            Action::FindInClone => self.find_in_clone(call),
            Action::AddEdges => self.add_edges(call),
            Action::RemoveEdges | Action::EditGraph => self.edit_unseen(call),
            Action::CloneGraph => return Ok(Some(self.clone_graph(call))),
            Action::Instantiate => return Ok(Some(self.instantiate_graph(call, replaced.flatten()))),
            Action::SetExecutableNodeParams(kind) => self.update_node(call, kind)?,
            Action::UpdateExecutable => self.update_executable(call),
            Action::LaunchGraph => self.launch_graph(call),
            Action::UploadGraph => self.upload_graph(call),
            Action::GetPool => self.give_pool(call),
            Action::SetPointerAttribute => self.make_synchronous(call),
            _ => self.order_by(call),
        }
        Ok(None)
    }

    fn observe(&mut self, observation: Observation) {
        self.scheduling.observations.push(observation);
    }

    /// Tells the rules what a call has shown. A path with a rival also tells that it showed nothing, which clears the rival.
    pub(super) fn tell_observations(&mut self, site: &Site, hops: u8) {
        let observations = std::mem::take(&mut self.scheduling.observations);
        if !observations.is_empty() || self.state.assumptions.has_rival() {
            self.emit(&Event::Schedule { site, hops, observations: &observations });
        }
    }

    /// The handle that an argument holds, if the path made it and no unseen code has been given it since.
    fn followed(&self, call: &ApiCall<'p>, role: Role, kind: HandleKind) -> Option<RegionId> {
        call.get(role)?.value.region().filter(|id| self.is_followed(*id, kind))
    }

    fn is_followed(&self, id: RegionId, kind: HandleKind) -> bool {
        self.state.region(id).is_some_and(|region| region.handle() == Some(kind) && region.rest == Rest::Zero)
    }

    /// The flags that a stream or an event was made with.
    fn flags_of(&self, id: RegionId) -> Option<i128> {
        self.state.facts.constant(self.state.region(id)?.allocation()?.flags.as_ref()?)
    }

    /// The flags that a call is given.
    fn flags_given(&mut self, call: &ApiCall<'p>) -> Option<i128> {
        let flags = self.number(&call.or_zero(Role::Flags));
        self.state.facts.constant(&flags)
    }

    /// Code that is not followed may have waited, queued work, or freed something. `is_own` says that it is the
    /// project's, and so may also have ended a capture.
    pub(super) fn lose_track_of_work(&mut self, is_own: bool) {
        let schedule = &mut self.state.schedule;
        schedule.pending.finish_all();
        schedule.outstanding.clear();
        for at in 0..self.state.schedule.captures.len() {
            let capture = self.capture_mut(at);
            capture.lose_track();
            capture.is_certain &= !is_own;
        }
    }
}
