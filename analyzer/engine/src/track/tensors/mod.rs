//! Follows an op's tensors to the work that uses their memory: on which device, on which stream, and with which
//! strides.

mod dangling;
mod default_stream;
mod guards;
mod strides;
pub(crate) mod table;

use cudalint_base::source::Span;
use cudalint_cuda::api::{Action, Role};
use cudalint_domain::{RegionId, Site};
use cudalint_events::{Event, Input, Launch, TensorEvent};
use cudalint_symbolic::{Atom, Poly};
use rustc_hash::FxHashMap;

use self::dangling::Dangling;
use self::default_stream::StreamChoices;
use self::guards::DeviceGuards;
use self::strides::Strides;
use self::table::{Attribute, CPU, Table};
use super::{Call, Control, Cx, Flow, MemoryAccess, PathFact, TensorCall, Tracker, Unseen};
use crate::model::cuda::ApiCall;

#[derive(Default)]
pub(crate) struct Tensors {
    pub table: Table,
    /// By the region of each tensor that the program has taken a pointer from.
    pub storages: FxHashMap<RegionId, Storage>,
    pub inputs: Inputs,
    strides: Strides,
    stream_choices: StreamChoices,
}

/// The tensors that are the entry point's parameters.
#[derive(Default)]
pub(crate) struct Inputs {
    pub tensors: Vec<Poly>,
    /// Those of them that a fix can name.
    pub named: Vec<(Poly, Input)>,
    /// One parameter is a list, whose tensors come to light as they are used.
    pub has_list: bool,
}

pub(crate) struct Storage {
    pub tensor: Poly,
    /// Where the pointer was taken.
    pub site: Site,
    pub is_by_accessor: bool,
    /// The tensor's dtype, if that is known and the pointer was taken with no type.
    pub untyped: Option<i128>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Op {
    guards: DeviceGuards,
    dangling: Dangling,
    /// The host has waited for the whole device or for a stream, which may order the default stream by hand.
    has_waited: bool,
}

impl PathFact for Op {
    fn join(&mut self, other: &Self) {
        self.guards.join(&other.guards);
        self.dangling.join(&other.dangling);
        self.has_waited |= other.has_waited;
    }
}

impl Tracker for Tensors {
    type Path = Op;

    #[inline]
    fn access(&mut self, cx: &mut Cx, access: &MemoryAccess) {
        if cx.is_in_kernel() && self.storages.contains_key(&access.address.region) {
            self.strides.note_access(access);
        }
    }

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        match *flow {
            Flow::HandedOver { value, names_device } if names_device || self.has_input_device(value) => {
                cx.state.tensors.guards.may_have_chosen()
            }
            Flow::GivenToCuda { region, span, is_followed } => dangling::judge(cx, region, span, is_followed),
            Flow::Stored { address, .. } if cx.state.tensors.dangling.is_at(address) => {
                cx.state.tensors.dangling.remove(address)
            }
            Flow::Passed { given, ty, .. } if ty.is_stream() && cx.is_op() => self.note_stream(cx, given),
            Flow::Narrowed { value, span } if !self.table.is_empty() => self.judge_narrowing(cx, value, span),
            _ => {}
        }
    }

    fn call(&mut self, cx: &mut Cx, call: &Call) {
        match call {
            _ if cx.is_in_kernel() => {}
            Call::Tensor(_, TensorCall::Guard { begins }) => cx.state.tensors.guards.change(*begins),
            Call::Tensor(site, TensorCall::TakesStream { index }) => self.judge_taken_stream(cx, site, index),
            Call::Tensor(site, TensorCall::Released(storage)) => dangling::note_release(cx, *storage, site),
            Call::Tensor(_, call) => self.strides.note(call),
            Call::Unseen(Unseen::Cuda { .. } | Unseen::Meanwhile) => cx.state.tensors.guards.may_have_chosen(),
            Call::LibraryWork { site, stream, used } => self.judge_stream(cx, site, used, stream, None),
            Call::UnseenWork { site, stream, is_literal } => self.judge_unseen_work(cx, site, stream, *is_literal),
            Call::Api(call) => self.before_call(cx, call),
            Call::Submitted(launch) if !self.storages.is_empty() => self.before_launch(cx, launch),
            _ => {}
        }
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        match control {
            Control::KernelEnded { launch, .. } if !self.storages.is_empty() => self.judge_strides(cx, launch),
            Control::Ended { ends, is_callback: false } if !self.inputs.tensors.is_empty() => self.judge_ends(cx, ends),
            _ => {}
        }
    }
}

impl Tensors {
    pub fn note_use(&mut self, tensor: &Poly) {
        if self.inputs.has_list && !self.table.has(tensor) && !self.inputs.tensors.contains(tensor) {
            self.inputs.tensors.push(tensor.clone());
        }
    }

    fn before_call(&mut self, cx: &mut Cx, call: &ApiCall) {
        match call.api.action {
            Action::SwitchDevice => cx.state.tensors.guards.change(true),
            _ if matches!(call.api.name.as_str(), "cudaGetDevice" | "cuCtxGetDevice" | "cuCtxGetCurrent") => {
                cx.state.tensors.guards.change(true)
            }
            Action::SynchronizeDevice | Action::SynchronizeStream | Action::SynchronizeEvent | Action::WaitEvent => {
                // A wait inside `item()` or `cpu()` is for the value, and orders nothing that the op does next.
                cx.state.tensors.has_waited |= cx.context.stack.function != "__wait"
            }
            Action::Copy | Action::Fill if !self.storages.is_empty() => {
                let operands = [Role::Dst, Role::Src].into_iter().filter_map(|role| call.get(role));
                let used = Vec::from_iter(operands.map(|it| it.pointer().region));
                self.judge_stream(cx, &call.site, &used, &call.or_zero(Role::Stream).value, None);
            }
            _ => {}
        }
    }

    fn before_launch(&mut self, cx: &mut Cx, launch: &Launch) {
        let used = cx.reachable(launch.arguments.iter().filter_map(|it| it.value.region()));
        let grid = launch.grid.each_ref().map(|it| &it.poly);
        let sizes = grid.iter().flat_map(|it| it.symbols()).filter(|it| self.table.sizes.contains(&it.id()));
        let sizes = Vec::from_iter(sizes.map(Poly::from));
        cx.emit(&Event::Tensor(&launch.site, TensorEvent::SizedLaunch { grid, sizes: &sizes }));
        self.judge_device(cx, &launch.site, &used);
        self.judge_stream(cx, &launch.site, &used, &launch.stream.value, Some(launch));
        for argument in &launch.arguments {
            let Some(storage) = self.storages.get(&argument.pointer().region) else { continue };
            if let Some(dtype) = storage.untyped {
                cx.emit(&Event::Tensor(&storage.site, TensorEvent::Cast { dtype, argument, launch: &launch.site }));
            }
        }
    }

    /// The storages among these regions that may be on a GPU.
    fn on_gpu<'a>(&'a self, cx: &Cx, regions: &[RegionId]) -> Vec<&'a Storage> {
        let is_on_cpu =
            |it: &Storage| cx.state.facts.constant(&self.table.get(&it.tensor, Attribute::Side)) == Some(CPU);
        regions.iter().filter_map(|id| self.storages.get(id)).filter(|it| !is_on_cpu(it)).collect()
    }

    fn judge_narrowing(&mut self, cx: &mut Cx, value: &Poly, span: Span) {
        let is_size = |it: &Atom| self.table.sizes.contains(&it.id());
        let is_product = |(_, factors): (i128, &[Atom])| factors.len() > 1 && factors.iter().all(is_size);
        if value.monomials().any(is_product) || self.table.counts.contains(&value.id()) {
            cx.emit(&Event::Tensor(&cx.site_at(span), TensorEvent::Narrowed(value)));
        }
    }
}
