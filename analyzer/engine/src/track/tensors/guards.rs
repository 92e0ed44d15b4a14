//! Finds an op that works on its caller's tensors while nothing has made their device current.

use cudalint_domain::{RegionId, Site, Value};
use cudalint_events::{Event, TensorEvent};
use cudalint_project::Topic;
use cudalint_symbolic::Poly;

use super::Tensors;
use super::table::{Attribute, CUDA};
use crate::state::State;
use crate::track::Cx;

#[derive(Clone, Debug, Default)]
pub(super) struct DeviceGuards {
    /// How many guards are alive, plus the calls that have chosen a device for good.
    open: u32,
    /// Code that is not followed may have chosen one.
    is_in_doubt: bool,
    /// Where the op has taken the stream of a tensor's device, which it has not made current since.
    stream: Option<(Site, Poly)>,
}

impl DeviceGuards {
    pub fn join(&mut self, other: &DeviceGuards) {
        self.open = self.open.max(other.open);
        self.is_in_doubt |= other.is_in_doubt;
        self.stream.take_if(|_| other.stream.is_none());
    }

    pub fn change(&mut self, begins: bool) {
        self.open = if begins { self.open + 1 } else { self.open.saturating_sub(1) };
        self.stream = None;
    }

    pub fn may_have_chosen(&mut self) {
        self.is_in_doubt = true;
    }

    fn are_absent(&self) -> bool {
        self.open == 0 && !self.is_in_doubt
    }
}

impl Tensors {
    /// Whether a number is the index of a device that the entry point's caller has chosen.
    pub(super) fn has_input_device(&self, value: &Value) -> bool {
        value
            .poly()
            .is_some_and(|index| self.inputs.tensors.iter().any(|it| self.table.get(it, Attribute::Index) == *index))
    }

    pub(super) fn judge_device(&mut self, cx: &mut Cx, site: &Site, used: &[RegionId]) {
        let is_elsewhere = |tensor: &Poly| {
            let index = self.table.get(tensor, Attribute::Index);
            index.as_constant().is_some_and(|it| it > 0) || self.has_input_device(&index.into())
        };
        let storage = self.on_gpu(cx, used).into_iter().find(|it| is_elsewhere(&it.tensor));
        if let Some(storage) = storage.filter(|_| cx.state.tensors.guards.are_absent()) {
            cx.state.tensors.guards.stream = None;
            self.report(cx, site, Some(&storage.site), &self.table.get(&storage.tensor, Attribute::Index));
        }
    }

    pub(super) fn judge_taken_stream(&mut self, cx: &mut Cx, site: &Site, index: &Poly) {
        let is_on_gpu = |it: &Poly| cx.state.facts.constant(&self.table.get(it, Attribute::Side)) == Some(CUDA);
        if !cx.state.tensors.guards.are_absent() {
            return;
        }
        if let Some(input) = self.inputs.tensors.iter().find(|it| index.as_constant() == Some(-1) && is_on_gpu(it)) {
            self.report(cx, site, None, &self.table.get(input, Attribute::Index));
        } else if self.has_input_device(&index.clone().into()) {
            cx.state.tensors.guards.stream = Some((site.clone(), index.clone()));
        }
    }

    /// An op that takes a stream means to queue work, also where that is out of sight.
    pub(super) fn judge_ends(&mut self, cx: &mut Cx, ends: &[State]) {
        for end in ends.iter().filter(|it| it.failure.is_none()) {
            if let Some((site, index)) = &end.tensors.guards.stream {
                *cx.state = end.clone();
                self.report(cx, site, None, index);
            }
        }
    }

    /// `index` is that of the device which should be current.
    fn report(&self, cx: &mut Cx, site: &Site, data: Option<&Site>, index: &Poly) {
        if !cx.is_muted && !cx.callers_may(Topic::ChooseDevice) {
            let input =
                self.inputs.named.iter().find(|it| self.table.get(&it.0, Attribute::Index) == *index).map(|it| it.1);
            cx.emit(&Event::Tensor(site, TensorEvent::Unguarded { data, input }));
        }
    }
}
