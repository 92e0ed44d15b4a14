//! Launches of executable graphs.

use cudalint_cuda::api::{HandleKind, NodeKind, Role};
use cudalint_domain::Life;
use cudalint_events::schedule::{Link, Mode, Observation, Task};

use super::tasks::together;
use crate::exec::Executor;
use crate::model::cuda::ApiCall;
use crate::track::graphs::executable::Executable;

impl<'p> Executor<'_, 'p> {
    pub(super) fn launch_graph(&mut self, call: &ApiCall<'p>) {
        let stream = self.stream_of(call);
        self.judge_work_in_capture(stream, false);
        let Some((id, mut executable)) = self.executable_of(call) else {
            self.state.graphs.outstanding.clear();
            self.submit(stream, Task::new(&call.site, NodeKind::Child));
            return;
        };
        if let Some(changed) = std::mem::take(&mut executable.unapplied).pop() {
            let (change, instantiated) = (changed.task.site.clone(), executable.instantiated.clone());
            self.observe(Observation::NotApplied { change, instantiated });
        }
        for old in executable.first.iter() {
            let now = executable.graph.position(old.id).map(|at| &executable.graph.nodes[at].task);
            if let Some(new) = now.filter(|it| it.memory != old.task.memory) {
                self.observe(Observation::UpdatedCopyRuns { old: old.task.clone(), new: new.clone() });
            }
        }
        self.compare_watches(&mut executable.watches);
        let whole = together(&call.site, &executable.graph, |_| true);
        self.find_dangling(&executable, &whole);
        self.apply_allocations(&executable);
        executable.graph.nodes.iter().for_each(|node| self.apply_writes(&node.task));
        // The nodes that no record waits for may outlast the graph's events, so they are queued after the others.
        let recorded = executable.graph.nodes_before(|link| matches!(link, Link::Records(_)));
        let mut parts = match recorded {
            Some(recorded) => {
                [1, 0].map(|bit| together(&call.site, &executable.graph, |at| recorded >> at & 1 == bit)).into()
            }
            None => vec![whole],
        };
        parts.iter_mut().for_each(|part| part.links.extend([Link::Waits(Some(id)), Link::Records(Some(id))]));
        for mut part in parts {
            part.touches.dedup();
            self.submit(stream, part);
        }
        executable.last_update = None;
        self.keep_executable(id, executable);
    }

    /// An upload runs nothing, but takes its turn among the launches.
    pub(super) fn upload_graph(&mut self, call: &ApiCall<'p>) {
        let id = self.followed(call, Role::Executable, HandleKind::Executable);
        let links = vec![Link::Waits(id), Link::Records(id)];
        self.submit(self.stream_of(call), Task { links, ..Task::new(&call.site, NodeKind::Child) });
    }

    fn find_dangling(&mut self, executable: &Executable, whole: &Task) {
        for node in executable.graph.nodes.iter().filter(|node| node.task.kind != NodeKind::Free) {
            let has_ended = |id| self.state.region(id).is_some_and(|region| region.ending().is_some());
            if let Some(&id) = node.task.holds.iter().find(|id| whole.holds.contains(id) && has_ended(**id)) {
                self.observe(Observation::Dangling(node.task.clone(), id));
            }
        }
    }

    /// Each launch allocates at the same addresses again.
    fn apply_allocations(&mut self, executable: &Executable) {
        let of_kind = |kind| executable.graph.nodes.iter().map(|node| &node.task).filter(move |it| it.kind == kind);
        let is_freed = |id| of_kind(NodeKind::Free).any(|task| task.holds.contains(&id));
        let frees_unknown = of_kind(NodeKind::Free).any(|task| {
            task.holds.first().and_then(|id| self.state.region(*id)).is_none_or(|region| region.kind.is_none())
        });
        self.state.graphs.outstanding.retain(|id| !frees_unknown && !is_freed(*id));
        for id in of_kind(NodeKind::Free).flat_map(|task| &task.holds) {
            if self.state.region(*id).is_some_and(|region| region.is_live()) {
                self.state.region_mut(*id).life = Life::Unknown;
            }
        }
        for task in of_kind(NodeKind::Allocate) {
            let Some(&id) = task.holds.first().filter(|id| !is_freed(**id)) else { continue };
            if self.state.graphs.outstanding.contains(&id) && !executable.may_free_on_launch {
                self.observe(Observation::AllocationLive(task.clone()));
            }
            let region = self.state.region_mut(id);
            let may_be_freed_unseen = frees_unknown || (region.escaped && !executable.graph.is_complete);
            region.life = if may_be_freed_unseen { Life::Unknown } else { Life::Live };
            if !may_be_freed_unseen && !self.state.graphs.outstanding.contains(&id) {
                self.state.graphs.outstanding.push(id);
            }
        }
    }

    /// A graph keeps the addresses of its allocations between launches, so another graph may be built on them.
    pub(super) fn reserve_graph_allocations(&mut self) {
        for (_, executable) in self.state.graphs.executables.clone().entries() {
            let allocations = executable.graph.nodes.iter().filter(|node| node.task.kind == NodeKind::Allocate);
            for &id in allocations.flat_map(|node| &node.task.holds) {
                if self.state.region(id).is_some_and(|region| region.ending().is_some()) {
                    self.state.region_mut(id).life = Life::Unknown;
                }
            }
        }
    }

    fn apply_writes(&mut self, task: &Task) {
        match (&task.transfer, task.kind) {
            (Some(transfer), _) => self.invalidate_destination(transfer),
            (None, NodeKind::Host) => task.holds.iter().for_each(|id| self.invalidate(*id)),
            (None, NodeKind::Child) => {
                let written = task.touches.iter().filter(|touch| touch.mode != Mode::Read);
                written.for_each(|touch| self.invalidate_range(&touch.region.start(), None));
            }
            (None, _) => self.apply_kernel(&task.holds, None),
        }
    }
}
