//! The calls that instantiate a graph, and those that update an executable one.

use std::rc::Rc;

use cudalint_cuda::api::{HandleKind, NodeKind, Role};
use cudalint_cuda::facts::{FillStage, Update};
use cudalint_domain::{Pointer, RegionId};
use cudalint_events::schedule::{Foreign, Observation, Task};
use cudalint_sema::Type;

use crate::exec::Executor;
use crate::exec::paths::Run;
use crate::model::cuda::ApiCall;
use crate::track::graphs::executable::Executable;
use crate::track::graphs::graph::{Graph, Node};

const AUTO_FREE_ON_LAUNCH: i128 = 1;
const UPLOAD: i128 = 2;

impl<'p> Executor<'_, 'p> {
    pub(super) fn executable_of(&self, call: &ApiCall<'p>) -> Option<(RegionId, Executable)> {
        let id = self.followed(call, Role::Executable, HandleKind::Executable)?;
        Some((id, (**self.state.graphs.executables.get(id.0)?).clone()))
    }

    pub(super) fn keep_executable(&mut self, id: RegionId, executable: Executable) {
        self.state.graphs.executables.insert(id.0, Rc::new(executable));
    }

    fn change_executables_of(&mut self, graph: RegionId, change: impl Fn(&mut Executable)) {
        for (id, executable) in self.state.graphs.executables.clone().entries() {
            if executable.source == graph {
                let mut executable = (**executable).clone();
                change(&mut executable);
                self.keep_executable(RegionId(id), executable);
            }
        }
    }

    pub(super) fn note_graph_changed(&mut self, graph: RegionId, node: &Node) {
        self.change_executables_of(graph, |executable| {
            executable.unapplied.retain(|earlier| earlier.id != node.id);
            let has_it = executable.graph.nodes.iter().any(|it| it.id == node.id && it.task.digest == node.task.digest);
            executable.unapplied.extend(Some(node.clone()).filter(|_| !has_it));
        });
    }

    /// The changes to a graph were meant for whatever is made from it now.
    pub(super) fn note_graph_used(&mut self, graph: RegionId) {
        self.change_executables_of(graph, |executable| executable.unapplied.clear());
    }

    /// `replaced` is the handle that the out-parameter held.
    pub(super) fn instantiate_graph(&mut self, call: &ApiCall<'p>, replaced: Option<RegionId>) -> Pointer {
        let source = call.or_zero(Role::Graph).pointer().region;
        self.find_fallbacks(source, replaced);
        let graph = self.graph(source).map_or_else(Graph::unknown, |it| (*it).clone());
        self.judge_graph(&graph, FillStage::Instantiation);
        graph.forbidden.iter().for_each(|task| self.observe(Observation::InConditionalBody(task.clone())));
        self.note_graph_used(source);
        let flags = match self.parameters_given(call) {
            Some(parameters) => self.member_number(&parameters, "flags"),
            None => self.number(&call.or_zero(Role::Flags)),
        };
        let flags = self.state.facts.constant(&flags);
        // The first launch follows the upload, and so the earlier work of the upload's stream.
        if call.get(Role::Params).is_some() && flags.is_none_or(|flags| flags & UPLOAD != 0) {
            self.state.streams.pending.invalidate();
        }
        let executable = Executable {
            instantiated: call.site.clone(),
            source,
            first: graph.nodes.iter().filter(|node| node.task.kind == NodeKind::Copy).cloned().collect(),
            watches: graph.nodes.iter().flat_map(|node| self.watches_for(node)).collect(),
            graph,
            updated_from: Vec::new(),
            unapplied: Vec::new(),
            may_free_on_launch: flags.is_none_or(|it| it & AUTO_FREE_ON_LAUNCH != 0),
            last_update: None,
        };
        for written in call.all(Role::Writes) {
            self.invalidate_range(&written.argument.pointer(), None);
        }
        let made = self.create(call, HandleKind::Executable);
        self.keep_executable(made.region, executable);
        made
    }

    pub(super) fn replaced_by(&mut self, call: &ApiCall<'p>) -> Option<RegionId> {
        self.read(&call.get(Role::Out)?.pointer(), &Type::Void.pointer()).region()
    }

    /// An update has a fallback if the path has asked how it went, and now makes its executable graph again.
    fn find_fallbacks(&mut self, source: RegionId, replaced: Option<RegionId>) {
        for (id, old) in self.state.graphs.executables.clone().entries() {
            let is_replaced = replaced == Some(RegionId(id))
                || old.updated_from.last().unwrap_or(&old.source) == &source
                || self.state.region(RegionId(id)).is_some_and(|region| !region.is_live());
            let Some((update, decisions)) = old.last_update.as_ref().filter(|_| is_replaced) else { continue };
            match &self.state.failure {
                Some(failure) => self.observe(Observation::Fallback(failure.site.clone())),
                None if self.state.trail.depth() > *decisions => self.observe(Observation::Fallback(update.clone())),
                None => {}
            }
        }
    }

    /// What shows only once a graph is whole.
    fn judge_graph(&mut self, graph: &Graph, stage: FillStage) {
        for (at, node) in graph.nodes.iter().enumerate() {
            if node.task.kind == NodeKind::Fill && node.task.transfer.as_ref().is_some_and(|it| it.is_captured) {
                self.observe(Observation::FillJudged(node.task.clone(), stage));
            }
            let conflict = (0..at).rev().find_map(|other| {
                self.state
                    .conflict(&graph.nodes[other].task, &node.task.touches)
                    .filter(|_| graph.are_unordered(other, at))
            });
            if let Some(conflict) = conflict {
                self.observe(Observation::Race { conflict, later: node.task.clone(), in_graph: true });
            }
        }
    }

    pub(super) fn update_node(&mut self, call: &ApiCall<'p>, kind: NodeKind) -> Run<()> {
        let task = self.node_task(call, kind)?;
        let Some((id, mut executable)) = self.executable_of(call) else { return Ok(()) };
        executable.last_update = Some((call.site.clone(), self.state.trail.depth()));
        let node = call.or_zero(Role::Node).pointer().region;
        executable.unapplied.retain(|changed| changed.id != node);
        executable.watches.retain(|watch| watch.node != node);
        if let Some(why) = self.why_foreign(call, &executable)
            && let Some(node) = self.state.region(node).and_then(|region| region.allocation())
        {
            let (node, instantiated) = (node.site.clone(), executable.instantiated.clone());
            self.observe_update(Observation::ForeignNode { why, node, instantiated });
        }
        match executable.graph.position(node).zip(task.map(Rc::new)) {
            Some((at, new)) => {
                let old = std::mem::replace(&mut executable.graph.nodes[at].task, new.clone());
                self.observe_update(Observation::NodeUpdated { how: Update::Node, old, new });
                executable.watches.extend(self.watches_for(&executable.graph.nodes[at]));
            }
            None => {
                executable.graph.invalidate_parameters(kind);
                (executable.unapplied, executable.watches) = Default::default();
            }
        }
        self.keep_executable(id, executable);
        Ok(())
    }

    /// Where the analysis is degraded, no path is split off on which the update fails, so its fallback would not be
    /// found.
    fn observe_update(&mut self, observation: Observation) {
        if !self.is_degraded() {
            self.observe(observation);
        }
    }

    fn why_foreign(&self, call: &ApiCall<'p>, executable: &Executable) -> Option<Foreign> {
        let (owner, node) = self.owner_of(call)?;
        let graph = &executable.graph;
        if owner == executable.source {
            return match self.state.region(owner)?.ending() {
                Some(ending) => Some(Foreign::Destroyed(ending.site.clone())),
                None => (graph.is_complete && graph.position(node).is_none()).then_some(Foreign::AddedLater),
            };
        }
        let may_have_it = executable.updated_from.contains(&owner)
            || self.state.graphs.plain.get(executable.source.0).is_none_or(|it| it.nodes.is_empty() && !it.is_complete)
            || graph.nodes.iter().any(|node| node.task.kind == NodeKind::Child);
        let is_clone = graph.cloned_from == Some(owner)
            || self.state.graphs.plain.get(owner.0).is_some_and(|it| it.cloned_from == Some(executable.source));
        (!may_have_it).then_some(if is_clone { Foreign::Clone } else { Foreign::OtherGraph })
    }

    /// A node that may be switched off does nothing that is known.
    pub(super) fn switch_node(&mut self, call: &ApiCall<'p>) {
        let Some((id, mut executable)) = self.executable_of(call) else { return };
        let node = call.or_zero(Role::Node).pointer().region;
        let is_known = executable.graph.position(node).is_some();
        for own in executable.graph.nodes.iter_mut().filter(|own| own.id == node || !is_known) {
            own.task = Rc::new(Task { touches: Vec::new(), holds: Vec::new(), ..(*own.task).clone() });
        }
        executable.watches.retain(|watch| is_known && watch.node != node);
        self.keep_executable(id, executable);
    }

    pub(super) fn update_executable(&mut self, call: &ApiCall<'p>) {
        let source = call.or_zero(Role::Graph).pointer().region;
        self.note_graph_used(source);
        let Some((id, mut executable)) = self.executable_of(call) else { return };
        let mut new = self.graph(source).map_or_else(Graph::unknown, |it| (*it).clone());
        let old = &executable.graph;
        let is_comparable = old.is_complete && new.is_complete;
        if is_comparable && old.is_like(&new) {
            for (old, new) in old.nodes.iter().zip(&mut new.nodes) {
                new.id = old.id;
                let (old, new) = (old.task.clone(), new.task.clone());
                self.observe_update(Observation::NodeUpdated { how: Update::Whole, old, new });
            }
        } else if is_comparable {
            let changes = [false, true].map(|by_depth| (old.lacking_in(&new, by_depth), new.lacking_in(old, by_depth)));
            if let Some((removed, added)) = changes.into_iter().find(|(a, b)| !a.is_empty() || !b.is_empty()) {
                let instantiated = executable.instantiated.clone();
                self.observe_update(Observation::TopologyChanged { instantiated, removed, added });
            }
        }
        // Its nodes are still named by the first graph's, which could not be paired with these.
        new.is_complete &= is_comparable;
        self.judge_graph(&new, FillStage::Update);
        executable.watches = new.nodes.iter().flat_map(|node| self.watches_for(node)).collect();
        executable.graph = Graph { cloned_from: old.cloned_from, ..new };
        executable.updated_from.push(source);
        executable.unapplied.clear();
        executable.last_update = Some((call.site.clone(), self.state.trail.depth()));
        self.keep_executable(id, executable);
    }
}
