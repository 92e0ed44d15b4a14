//! Calls that build a graph node by node, change it, or ask about it.

use std::rc::Rc;

use cudalint_cuda::api::{Action, HandleKind, NodeKind, Role};
use cudalint_domain::{Allocation, Allocator, Birth, Pointer, Region, RegionId, Rest, Value};
use cudalint_events::schedule::Task;
use cudalint_sema::{INT, SIZE, Type};

use super::tasks::NODE_TYPES;
use crate::exec::Executor;
use crate::exec::paths::Run;
use crate::model::cuda::ApiCall;
use crate::track::graphs::graph::{Graph, Node};

impl<'p> Executor<'_, 'p> {
    pub(super) fn graph(&self, id: RegionId) -> Option<Rc<Graph>> {
        self.state.graphs.plain.get(id.0).filter(|_| self.is_followed(id, HandleKind::Graph)).cloned()
    }

    pub(super) fn graph_of(&self, call: &ApiCall<'p>) -> Option<(RegionId, Rc<Graph>)> {
        let id = call.get(Role::Graph)?.value.region()?;
        Some((id, self.graph(id)?))
    }

    pub(super) fn keep_graph(&mut self, id: RegionId, graph: Graph) {
        self.state.graphs.plain.insert(id.0, Rc::new(graph));
    }

    pub(in crate::model::cuda) fn note_created(&mut self, call: &ApiCall<'p>, made: &Pointer, kind: HandleKind) {
        self.note_pool_created(call, made.region);
        self.state.streams.is_concurrent |= matches!(kind, HandleKind::Stream | HandleKind::Graph);
        if kind == HandleKind::Graph {
            self.reserve_graph_allocations();
            self.keep_graph(made.region, Graph::new(self.context.loops.later_passes));
        }
    }

    /// The graph that the call's node belongs to, and the node's handle.
    pub(super) fn owner_of(&self, call: &ApiCall<'p>) -> Option<(RegionId, RegionId)> {
        let node = call.get(Role::Node)?.value.region()?;
        Some((*self.state.graphs.owners.get(node.0)?, node))
    }

    fn node_of(&self, call: &ApiCall<'p>) -> Option<(RegionId, Rc<Graph>, usize)> {
        let (id, node) = self.owner_of(call)?;
        let graph = self.graph(id)?;
        graph.position(node).map(|at| (id, graph, at))
    }

    /// The program gets a node's handle, which needs no release.
    fn node_handle(&mut self, owner: RegionId, node: &Node) -> Value {
        if self.state.region(node.id).is_none() {
            let birth = Birth::Allocated(Rc::new(Allocation::new(node.task.site.clone(), Allocator::Other)));
            self.state.regions.insert(node.id.0, Region { birth, rest: Rest::Zero, ..Region::default() });
        }
        self.state.graphs.owners.insert(node.id.0, owner);
        node.id.start().into()
    }

    /// The places in a graph of the nodes in one of the call's arrays.
    fn listed_nodes(&mut self, call: &ApiCall<'p>, role: Role, graph: &Graph) -> Option<Vec<usize>> {
        let count = self.number(call.get(Role::DependencyCount)?);
        let (count, list) = (u64::try_from(self.state.facts.constant(&count)?).ok()?, call.get(role)?.pointer());
        (0..count).map(|at| graph.position(self.read(&list.at(8 * at), &Type::Void.pointer()).region()?)).collect()
    }

    pub(super) fn add_node(&mut self, call: &ApiCall<'p>, kind: NodeKind) -> Run<()> {
        let is_conditional = self.is_conditional(call);
        let task = self.node_task(call, kind)?;
        let Some((id, graph)) = self.graph_of(call) else {
            self.invalidate_graphs();
            return Ok(());
        };
        let (mut graph, dependencies) = ((*graph).clone(), self.listed_nodes(call, Role::Dependencies, &graph));
        graph.is_complete &= task.is_some() && dependencies.is_some();
        let node = Node {
            id: RegionId(self.fresh()),
            task: Rc::new(task.unwrap_or_else(|| Task::new(&call.site, NodeKind::Other))),
            ancestors: dependencies.iter().flatten().fold(0, |all, at| all | graph.lineage(*at)),
        };
        let handle = self.node_handle(id, &node);
        self.give_out(call, handle);
        self.note_graph_changed(id, &node);
        self.note_in_body(id, &node.task);
        if let Some(child) = self.followed(call, Role::OtherGraph, HandleKind::Graph).and_then(|id| self.graph(id)) {
            child.nodes.iter().for_each(|inner| self.note_in_body(id, &inner.task));
        }
        graph.add(node, self.context.loops.later_passes);
        self.keep_graph(id, graph);
        if is_conditional {
            self.give_bodies(call, id);
        }
        Ok(())
    }

    pub(super) fn set_node(&mut self, call: &ApiCall<'p>, kind: NodeKind) -> Run<()> {
        let task = self.node_task(call, kind)?;
        let Some(((id, graph, at), task)) = self.node_of(call).zip(task) else {
            self.invalidate_parameters(kind);
            return Ok(());
        };
        let mut graph = (*graph).clone();
        graph.nodes[at].task = Rc::new(task);
        self.note_graph_changed(id, &graph.nodes[at]);
        self.keep_graph(id, graph);
        Ok(())
    }

    /// Some node of this kind, in some graph, has new parameters.
    fn invalidate_parameters(&mut self, kind: NodeKind) {
        for (id, graph) in self.state.graphs.plain.clone().entries() {
            let mut graph = (**graph).clone();
            graph.invalidate_parameters(kind);
            self.keep_graph(RegionId(id), graph);
        }
    }

    /// A graph that could not be told has been changed. It may be any, or one that a capture has lent.
    fn invalidate_graphs(&mut self) {
        self.state.graphs.invalidate_captures();
        for (id, graph) in self.state.graphs.plain.clone().entries() {
            if graph.is_complete && self.state.region(RegionId(id)).is_some_and(|region| region.escaped) {
                self.keep_graph(RegionId(id), Graph { is_complete: false, ..(**graph).clone() });
            }
        }
    }

    pub(super) fn add_edges(&mut self, call: &ApiCall<'p>) {
        let Some((id, graph)) = self.graph_of(call) else { return self.invalidate_graphs() };
        let edges =
            self.listed_nodes(call, Role::Dependencies, &graph).zip(self.listed_nodes(call, Role::Dependents, &graph));
        let mut graph = (*graph).clone();
        graph.is_complete &= edges.is_some() && self.context.loops.later_passes <= graph.later_passes;
        for (from, to) in edges.into_iter().flat_map(|(from, to)| from.into_iter().zip(to)) {
            graph.add_edge(from, to);
        }
        self.keep_graph(id, graph);
    }

    /// The call's graph gets nodes or edges that are not followed.
    pub(super) fn edit_unseen_graph(&mut self, call: &ApiCall<'p>) {
        if let Some((id, graph)) = self.graph_of(call) {
            self.keep_graph(id, Graph { is_complete: false, ..(*graph).clone() });
        }
    }

    /// A change that is not modelled: to a graph's edges, to a capture's, or to which nodes there are.
    pub(super) fn edit_unseen(&mut self, call: &ApiCall<'p>) {
        if call.get(Role::Executable).is_some() {
            return self.switch_node(call);
        }
        self.edit_unseen_graph(call);
        if call.get(Role::Stream).is_some() {
            self.state.graphs.invalidate_captures();
        } else if call.get(Role::Node).is_some() {
            // A graph is kept as unknown, since one that a path lacks is taken from the other where two meet.
            let owner = self.owner_of(call).map(|(id, _)| id.0);
            for (id, _) in self.state.graphs.plain.clone().entries() {
                if owner.is_none_or(|owner| owner == id) {
                    self.keep_graph(RegionId(id), Graph::unknown());
                }
            }
        }
    }

    pub(super) fn clone_graph(&mut self, call: &ApiCall<'p>) -> Pointer {
        let original = self.graph_of(call);
        let made = self.create(call, HandleKind::Graph);
        if let Some((id, original)) = original {
            let mut clone =
                Graph { cloned_from: Some(id), later_passes: self.context.loops.later_passes, ..(*original).clone() };
            clone.nodes.iter_mut().for_each(|node| node.id = RegionId(self.fresh()));
            self.keep_graph(made.region, clone);
            self.note_graph_used(id);
        }
        made
    }

    pub(super) fn find_in_clone(&mut self, call: &ApiCall<'p>) {
        if let Some(((original, _, at), (id, clone))) = self.node_of(call).zip(self.graph_of(call))
            && let Some(node) = clone.nodes.get(at).filter(|_| clone.cloned_from == Some(original))
        {
            let handle = self.node_handle(id, node);
            self.give_out(call, handle);
        }
    }

    /// Writes the nodes or the roots of a graph to the program's array. `capacity` is what the call's count held before
    /// it.
    pub(super) fn give_nodes(&mut self, call: &ApiCall<'p>, capacity: Option<i128>) {
        let Some((id, graph)) = self.graph_of(call).filter(|(_, graph)| graph.is_complete) else { return };
        let is_wanted = |node: &&Node| call.api.action == Action::GetNodes || node.ancestors == 0;
        let mut nodes: Vec<_> = graph.nodes.iter().filter(is_wanted).collect();
        if let Some(list) = call.get(Role::Out).map(|out| out.pointer()).filter(|list| list.region.is_real()) {
            let Some(capacity) = capacity.and_then(|it| usize::try_from(it).ok()) else { return };
            nodes.truncate(capacity);
            for (at, node) in (0..).zip(&nodes) {
                let handle = self.node_handle(id, node);
                self.write(&list.at(8 * at), &Type::Void.pointer(), handle);
            }
        }
        if let Some(count) = call.get(Role::OutCount) {
            self.write(&count.pointer(), &Type::Int(SIZE), Value::number(nodes.len() as i128));
        }
    }

    pub(super) fn capacity_of(&mut self, call: &ApiCall<'p>) -> Option<i128> {
        let count = self.read(&call.get(Role::OutCount)?.pointer(), &Type::Int(SIZE));
        self.state.facts.constant(count.poly()?)
    }

    pub(super) fn give_node_type(&mut self, call: &ApiCall<'p>) {
        let kind = self.node_of(call).map(|(_, graph, at)| graph.nodes[at].task.kind);
        if let Some((out, (_, tag, _))) = call.get(Role::Out).zip(NODE_TYPES.iter().find(|it| Some(it.0) == kind)) {
            self.write(&out.pointer(), &Type::Int(INT), Value::number(*tag));
        }
    }

    pub(super) fn give_node_parameters(&mut self, call: &ApiCall<'p>) {
        let Some(((id, graph, at), out)) = self.node_of(call).zip(call.passed(Role::Out)) else { return };
        let (into, task) = (self.parameters(out, true), &graph.nodes[at].task);
        self.describe(task, &into);
        // The program may now change a child graph through a handle that is not followed.
        if task.kind == NodeKind::Child {
            let mut changed = (*graph).clone();
            changed.nodes[at].task = Rc::new(Task::new(&task.site, task.kind));
            self.keep_graph(id, changed);
        }
    }
}
