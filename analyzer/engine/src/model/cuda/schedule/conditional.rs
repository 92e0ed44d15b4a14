//! The bodies of conditional nodes, which may not hold every kind of node.

use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_cuda::api::HandleKind;
use cudalint_cuda::facts;
use cudalint_domain::{Allocation, Allocator, Birth, Region, RegionId, Rest};
use cudalint_events::schedule::Task;
use cudalint_sema::Type;

use crate::exec::Executor;
use crate::model::cuda::ApiCall;
use crate::track::graphs::graph::Graph;

/// In `cudaGraphNodeType` and `CUgraphNodeType`.
const CONDITIONAL: i128 = 13;

impl<'p> Executor<'_, 'p> {
    pub(super) fn is_conditional(&mut self, call: &ApiCall<'p>) -> bool {
        let tagged = self.parameters_given(call);
        tagged.is_some_and(|it| it.has(self, "conditional") && self.member_constant(&it, "type") == Some(CONDITIONAL))
    }

    /// After a conditional node has been added to `parent`, which owns its bodies.
    pub(super) fn give_bodies(&mut self, call: &ApiCall<'p>, parent: RegionId) {
        let Some(tagged) = self.parameters_given(call) else { return };
        let table = RegionId(self.fresh()).start();
        let conditional = self.inner(&tagged, "conditional");
        Limit::ConditionalBodies.is_passed_by(self.member_constant(&conditional, "size").unwrap_or(0));
        for at in 0..Limit::ConditionalBodies.value() as u64 {
            let allocation = Allocation::new(call.site.clone(), Allocator::Handle(HandleKind::Graph));
            let (id, birth) = (RegionId(self.fresh()), Birth::Allocated(Rc::new(allocation)));
            self.state.regions.insert(id.0, Region { birth, rest: Rest::Zero, escaped: true, ..Region::default() });
            self.keep_graph(id, Graph { body_of: Some(parent), ..Graph::unknown() });
            self.write(&table.at(8 * at), &Type::Void.pointer(), id.start().into());
        }
        self.set_member(&tagged, &["conditional", "phGraph_out"], table.into());
    }

    /// A graph gets this node. If it is a body that may not hold it, the outermost graph can no longer be instantiated.
    pub(super) fn note_in_body(&mut self, graph: RegionId, task: &Rc<Task>) {
        let parent = |id: &RegionId| self.graph(*id)?.body_of;
        let outermost = std::iter::successors(parent(&graph), parent).last();
        if facts::in_conditional_body(task.kind, task.memory).refusal().is_some()
            && let Some((id, graph)) = outermost.and_then(|id| Some((id, self.graph(id)?)))
            && graph.forbidden.is_none()
        {
            self.keep_graph(id, Graph { forbidden: Some(task.clone()), ..(*graph).clone() });
        }
    }
}
