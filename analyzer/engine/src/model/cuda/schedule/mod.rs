//! The calls on streams, events, captures and graphs. What they do is kept by the trackers of streams and of graphs.

mod building;
mod capture;
mod conditional;
mod executable;
mod launches;
mod pools;
mod streams;
mod tasks;
mod variables;
mod waits;

use cudalint_cuda::api::{Action, HandleKind, Role};
use cudalint_domain::{Pointer, RegionId, Rest, Site};
use cudalint_events::schedule::Observation;

use super::ApiCall;
use crate::exec::Executor;
use crate::exec::paths::Run;

impl<'p> Executor<'_, 'p> {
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
            Action::ExchangeCaptureMode => self.state.graphs.is_relaxed = true,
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
        self.trackers.streams.observations.push(observation);
    }

    /// Tells the rules what a call has shown.
    pub(super) fn tell_observations(&mut self, site: &Site, hops: u8) {
        let (trackers, mut cx) = self.tracking();
        cx.emit_observations(site, hops, &std::mem::take(&mut trackers.streams.observations));
    }

    /// A call that is not modelled may have waited, queued work, or freed something.
    pub(super) fn invalidate_work(&mut self, may_end_capture: bool) {
        self.state.streams.pending.finish_all();
        self.state.graphs.invalidate(may_end_capture);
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
}
