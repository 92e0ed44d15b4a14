//! A graph: its nodes, in the order in which they were added, and which of them come before which.

use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_cuda::api::NodeKind;
use cudalint_domain::RegionId;
use cudalint_events::schedule::{Link, Task};

/// A set of nodes, by their places in a graph.
pub(crate) type Nodes = u128;
const _: () = assert!(Limit::GraphNodes.value() <= Nodes::BITS as usize);

#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// Its handle's region.
    pub id: RegionId,
    pub task: Rc<Task>,
    /// All that it waits for, directly or not.
    pub ancestors: Nodes,
}

impl Node {
    /// What both paths know of a node.
    pub fn joined(&self, other: &Node) -> Node {
        let is_same = Rc::ptr_eq(&self.task, &other.task);
        let mut unknown = Task::new(&self.task.site, self.task.kind);
        let signals = [self, other].iter().any(|node| node.task.links.contains(&Link::Signals));
        unknown.links.extend(signals.then_some(Link::Signals));
        let task = if is_same { self.task.clone() } else { Rc::new(unknown) };
        Node { task, ..self.clone() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    /// It has these nodes and edges, and no others.
    pub is_complete: bool,
    /// How many of the open loops were in a pass that stands for many when it was made.
    pub later_passes: u32,
    pub cloned_from: Option<RegionId>,
    /// The graph whose conditional node has it as a body.
    pub body_of: Option<RegionId>,
    /// A node in one of its own bodies, at any depth, that may not be there.
    pub forbidden: Option<Rc<Task>>,
}

impl Graph {
    pub fn new(later_passes: u32) -> Graph {
        Graph { nodes: Vec::new(), is_complete: true, later_passes, cloned_from: None, body_of: None, forbidden: None }
    }

    /// A graph of which nothing is known.
    pub fn unknown() -> Graph {
        Graph { is_complete: false, ..Graph::new(0) }
    }

    /// The nodes with such a link and all that they wait for, if there are any and the edges are known.
    pub fn nodes_before(&self, is_wanted: impl Fn(&Link) -> bool) -> Option<Nodes> {
        let linked = self.nodes.iter().enumerate().filter(|(_, node)| node.task.links.iter().any(&is_wanted));
        linked.map(|(at, _)| self.lineage(at)).reduce(|all, more| all | more).filter(|_| self.is_complete)
    }

    /// Whether nothing can order two nodes: no edge, and no event or signal that just one of them waits for.
    pub fn are_unordered(&self, a: usize, b: usize) -> bool {
        let links = |nodes: Nodes| {
            let among = self.nodes.iter().enumerate().filter(move |(at, _)| nodes >> at & 1 == 1);
            among.flat_map(|(_, node)| &node.task.links)
        };
        let records = || links(Nodes::MAX).any(|link| matches!(link, Link::Records(_)));
        let may_order = |link: &Link| *link == Link::Signals || (matches!(link, Link::Waits(_)) && records());
        let apart = self.lineage(a) ^ self.lineage(b);
        self.is_complete && apart >> a & apart >> b & 1 == 1 && !links(apart).any(may_order)
    }

    pub fn position(&self, node: RegionId) -> Option<usize> {
        self.nodes.iter().position(|own| own.id == node)
    }

    /// A node, and all that it waits for.
    pub fn lineage(&self, at: usize) -> Nodes {
        self.nodes.get(at).map_or(0, |node| node.ancestors | 1 << at)
    }

    /// Returns the node's place, unless the graph is too large to follow.
    pub fn add(&mut self, node: Node, later_passes: u32) -> Option<usize> {
        let has_room = !Limit::GraphNodes.is_passed(self.nodes.len() + 1);
        self.is_complete &= has_room && later_passes <= self.later_passes;
        has_room.then(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    pub fn add_edge(&mut self, from: usize, to: usize) {
        let earlier = self.lineage(from);
        for (at, node) in self.nodes.iter_mut().enumerate() {
            if at == to || node.ancestors & 1 << to != 0 {
                node.ancestors |= earlier;
            }
        }
    }

    /// Any node of this kind, in a child graph too, may have other parameters by now.
    pub fn invalidate_parameters(&mut self, kind: NodeKind) {
        let may_have_it = |own: NodeKind| kind == NodeKind::Tagged || own == kind || own == NodeKind::Child;
        for node in self.nodes.iter_mut().filter(|node| may_have_it(node.task.kind)) {
            node.task = Rc::new(Task::new(&node.task.site, node.task.kind));
        }
    }

    /// The same kinds of node in the same order, with the same edges.
    pub fn is_like(&self, other: &Graph) -> bool {
        let shape = |node: &Node| (node.task.kind, node.ancestors);
        self.nodes.iter().map(shape).eq(other.nodes.iter().map(shape))
    }

    /// The tasks that have no counterpart in `other`, however the two graphs' nodes are paired.
    pub fn lacking_in(&self, other: &Graph, by_depth: bool) -> Vec<Rc<Task>> {
        let shape = |node: &Node| (node.task.kind, by_depth.then(|| node.ancestors.count_ones()));
        let (mut mine, mut theirs): (Vec<_>, Vec<_>) = (self.nodes.iter().collect(), other.nodes.iter().collect());
        // Nodes from the same place in the source are paired first, so that what is left is what was changed.
        for needs_same_site in [true, false] {
            mine.retain(|node| {
                let is_its = |it: &&Node| !needs_same_site || it.task.site.id() == node.task.site.id();
                let partner = theirs.iter().position(|it| shape(it) == shape(node) && is_its(it));
                partner.map(|at| theirs.remove(at)).is_none()
            });
        }
        mine.iter().map(|node| node.task.clone()).collect()
    }

    /// The nodes that both paths have.
    pub fn joined(&self, other: &Graph) -> Graph {
        let common = self.nodes.iter().zip(&other.nodes).take_while(|(a, b)| a.id == b.id);
        let nodes: Vec<_> = common.map(|(a, b)| a.joined(b)).collect();
        let is_same = nodes.len() == self.nodes.len() && self.is_like(other);
        let forbidden = self.forbidden.clone().filter(|_| other.forbidden.is_some());
        Graph { nodes, is_complete: self.is_complete && other.is_complete && is_same, forbidden, ..*self }
    }
}
