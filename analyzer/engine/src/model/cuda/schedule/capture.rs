//! The calls that begin, join and end a stream capture, and those that are made beside one.

use std::rc::Rc;

use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{self, Action, HandleKind, NodeKind, Releaser, Role};
use cudalint_cuda::facts::{self, CaptureMode, DuringCapture};
use cudalint_domain::{Life, Pointer, RegionId, Value};
use cudalint_events::Argument;
use cudalint_events::schedule::{CallInCapture, Observation, Task};
use cudalint_sema::{INT, Type};

use crate::exec::Executor;
use crate::model::cuda::ApiCall;
use crate::track::graphs::capture::Capture;
use crate::track::graphs::graph::{Graph, Node};
use crate::track::streams::order::{Follower, Order, Stream, StreamKind};

/// The flag, in both APIs, that makes a captured record or wait a node of the graph.
const EXTERNAL: i128 = 1;

/// What becomes of work that is given to a stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Runs,
    Captured,
    /// Its stream may have joined a capture unseen.
    Unknown,
}

impl<'p> Executor<'_, 'p> {
    fn capture_of(&self, stream: Stream) -> Option<usize> {
        self.state.graphs.captures.iter().rposition(|capture| capture.has(stream))
    }

    pub(super) fn capture_mut(&mut self, at: usize) -> &mut Capture {
        Rc::make_mut(&mut self.state.graphs.captures[at])
    }

    pub(super) fn is_captured(&self, stream: Stream) -> bool {
        self.capture_of(stream).is_some()
    }

    pub(super) fn begin_capture(&mut self, call: &ApiCall<'p>) {
        self.state.streams.is_concurrent = true;
        let (origin, mode) = (self.stream_of(call), self.flags_given(call).and_then(CaptureMode::of_value));
        if origin == Stream::LEGACY {
            let (begun, mode) = (call.site.clone(), CaptureMode::Global);
            let refused = CallInCapture { begun, call: None, mode, non_blocking: false, is_measured: true };
            return self.observe(Observation::CallInCapture(refused));
        }
        if let Some(at) = self.capture_of(origin) {
            self.give_up_capture(at);
        }
        self.edit_unseen_graph(call);
        self.reserve_graph_allocations();
        let target = call.get(Role::Graph).map(|graph| graph.value.clone());
        let capture = Capture {
            id: self.fresh(),
            begun: call.site.clone(),
            origin,
            contents: self.state.region(RegionId(origin.key)).map(|region| region.rest).unwrap_or_default(),
            mode,
            forked: Vec::new(),
            events: Vec::new(),
            order: Order::default(),
            graph: Graph { is_complete: target.is_none(), ..Graph::new(self.context.loops.later_passes) },
            target,
            beside: Vec::new(),
            is_certain: true,
            knows_its_streams: true,
            is_invalidated: false,
            left: None,
        };
        self.state.graphs.captures.push(Rc::new(capture));
    }

    pub(super) fn end_capture(&mut self, call: &ApiCall<'p>) -> Option<Pointer> {
        let stream = self.stream_of(call);
        let Some(at) = self.capture_of(stream) else {
            // It may be any capture's stream under another name, and may have been given its graph.
            self.state.graphs.captures.retain(|capture| capture.origin.is_known() && stream.is_known());
            self.hand_to_unknown_call(call);
            return None;
        };
        let capture = Rc::unwrap_or_clone(self.state.graphs.captures.remove(at));
        if capture.is_certain && !capture.is_invalidated && capture.origin.key == stream.key {
            self.judge_end(&capture);
        }
        if let Some(target) = capture.target.as_ref().and_then(Value::region).filter(|_| capture.is_certain) {
            capture.graph.nodes.iter().for_each(|node| self.note_in_body(target, &node.task));
        }
        call.get(Role::Out).filter(|out| out.pointer().region.is_real())?;
        if let Some(target) = capture.target {
            self.give_out(call, target);
            return None;
        }
        let made = self.create(call, HandleKind::Graph);
        self.keep_graph(made.region, capture.graph);
        Some(made)
    }

    fn judge_end(&mut self, capture: &Capture) {
        let origin = Follower::Stream(Capture::lane(capture.origin));
        let unjoined = capture.order.queued().iter().rfind(|queued| !queued.may_precede(origin));
        if let Some(queued) = unjoined.filter(|_| capture.knows_its_streams) {
            self.observe(Observation::Unjoined { task: queued.task.clone(), begun: capture.begun.clone() });
        }
        for (task, on_legacy_stream) in capture.beside.iter().cloned() {
            let mut captured = capture.graph.nodes.iter().map(|node| &node.task);
            let belongs = match on_legacy_stream {
                true if task.kind == NodeKind::Kernel => true,
                true => captured.any(|own| own.holds.iter().any(|id| task.holds.contains(id))),
                false => {
                    capture.knows_its_streams && captured.any(|own| self.state.conflict(own, &task.touches).is_some())
                }
            };
            if belongs {
                self.observe(Observation::Escaped { task, begun: capture.begun.clone(), on_legacy_stream });
            }
        }
    }

    pub(super) fn query_capture(&mut self, call: &ApiCall<'p>) {
        let (stream, captures) = (self.stream_of(call), &self.state.graphs.captures);
        let is_active = match self.capture_of(stream) {
            Some(at) => captures[at].is_certain.then_some(true),
            None => {
                (captures.is_empty() && self.is_followed(RegionId(stream.key), HandleKind::Stream)).then_some(false)
            }
        };
        if let Some((out, is_active)) = call.get(Role::Out).zip(is_active) {
            self.write(&out.pointer(), &Type::Int(INT), Value::number(is_active.into()));
        }
    }

    pub(super) fn capture_task(&mut self, stream: Stream, task: &Rc<Task>) -> Fate {
        let Some(at) = self.capture_of(stream) else {
            let mut fate = Fate::Runs;
            for capture in self.state.graphs.captures.iter_mut().map(Rc::make_mut) {
                let is_apart = stream == Stream::LEGACY || (stream.is_known() && capture.origin.is_known());
                if !is_apart || !capture.knows_its_streams {
                    capture.graph.is_complete = false;
                    fate = if stream == Stream::LEGACY { fate } else { Fate::Unknown };
                }
                if is_apart && matches!(task.kind, NodeKind::Kernel | NodeKind::Copy | NodeKind::Fill) {
                    capture.beside.push((task.clone(), stream == Stream::LEGACY));
                }
            }
            return fate;
        };
        let (id, later_passes, lane) = (RegionId(self.fresh()), self.context.loops.later_passes, Capture::lane(stream));
        let is_empty = task.transfer.as_ref().is_some_and(|it| self.state.facts.constant(&it.width) == Some(0));
        let capture = self.capture_mut(at);
        capture.graph.is_complete &= !capture.order.is_full() && !is_empty && task.kind != NodeKind::Child;
        let earlier = capture.order.queued().iter().filter(|queued| queued.may_precede(Follower::Stream(lane)));
        let ancestors = earlier.filter_map(|queued| queued.node).fold(0, |all, at| all | capture.graph.lineage(at));
        let node = capture.graph.add(Node { id, task: task.clone(), ancestors }, later_passes);
        capture.order.push(lane, task.clone(), node);
        Fate::Captured
    }

    /// Returns whether the record went into a capture.
    pub(super) fn capture_record(&mut self, call: &ApiCall<'p>, stream: Stream, event: Follower) -> bool {
        let Some(at) = self.capture_of(stream) else {
            for capture in self.state.graphs.captures.iter_mut().map(Rc::make_mut) {
                capture.events.retain(|own| *own != event);
                if !stream.is_known() {
                    capture.events.push(Follower::Any);
                    capture.invalidate();
                }
            }
            return false;
        };
        let flags = self.flags_given(call);
        if flags == Some(EXTERNAL) {
            let task = self.event_task(&call.site, NodeKind::RecordEvent, call.get(Role::Event));
            return self.capture_task(stream, &Rc::new(task)) == Fate::Captured;
        }
        let capture = self.capture_mut(at);
        capture.order.record(event, Capture::lane(stream));
        capture.events.extend(Some(event).filter(|event| !capture.events.contains(event)));
        if flags != Some(0) {
            capture.invalidate();
        }
        true
    }

    /// Returns whether the wait went into a capture, which a stream joins by waiting for one of its events.
    pub(super) fn capture_wait(&mut self, call: &ApiCall<'p>, stream: Stream, event: Follower) -> bool {
        let flags = self.flags_given(call);
        if flags == Some(EXTERNAL) && self.is_captured(stream) {
            let task = self.event_task(&call.site, NodeKind::WaitEvent, call.get(Role::Event));
            return self.capture_task(stream, &Rc::new(task)) == Fate::Captured;
        }
        let captures = &self.state.graphs.captures;
        let may_be_its = |capture: &Rc<Capture>| {
            capture.events.iter().any(|own| *own == event || [*own, event].contains(&Follower::Any))
        };
        let source = captures.iter().rposition(may_be_its).filter(|_| stream != Stream::LEGACY);
        let Some(at) = self.capture_of(stream).or(source) else { return false };
        let capture = self.capture_mut(at);
        let is_clear = event != Follower::Any && capture.events.contains(&event) && flags == Some(0);
        if !capture.has(stream) {
            capture.knows_its_streams &= is_clear && stream.is_known();
            capture.forked.push(stream);
        }
        capture.graph.is_complete &= is_clear && capture.knows_its_streams;
        capture.order.wait(Capture::lane(stream), event);
        true
    }

    /// A `cudaFreeAsync` goes into a capture. Only what the same graph allocates is known to be freed by each launch.
    pub(super) fn capture_release(&mut self, call: &ApiCall<'p>, stream: Stream, target: &Argument) {
        let (id, Some(at)) = (target.pointer().region, self.capture_of(stream)) else { return };
        let mut tasks = self.state.graphs.captures[at].graph.nodes.iter().map(|node| &node.task);
        let is_its_own = tasks.any(|task| task.kind == NodeKind::Allocate && task.holds == [id]);
        if self.state.region(id).is_some_and(|region| region.kind == Some(MemoryKind::Device)) {
            self.judge_call(at, DuringCapture::FreeAsyncOfDeviceMemory, true);
        }
        self.submit(stream, self.memory_task(&call.site, NodeKind::Free, id));
        self.release(&call.site, Releaser::Async, target);
        if !is_its_own {
            self.state.region_mut(id).life = Life::Unknown;
        }
    }

    /// Before any call acts.
    pub(in crate::model::cuda) fn judge_call_in_captures(&mut self, call: &ApiCall<'p>) {
        self.trackers.streams.observations.clear();
        for at in (0..self.state.graphs.captures.len()).rev() {
            let (capture, action) = (self.state.graphs.captures[at].clone(), call.api.action);
            let stream = call.get(Role::Stream).or(call.get(Role::Target)).map(|it| self.stream(&it.value));
            let is_on_it = stream.is_some_and(|stream| capture.has(stream));
            let (what, is_measured) = match action {
                Action::SynchronizeStream | Action::QueryStream if is_on_it => {
                    (DuringCapture::WaitForCapturingStream, true)
                }
                Action::SynchronizeEvent | Action::QueryEvent => {
                    let event = self.event_of(call, Role::Event);
                    if event == Follower::Any || !capture.events.contains(&event) || !capture.knows_its_streams {
                        continue;
                    }
                    (DuringCapture::WaitForCapturedEvent, action == Action::SynchronizeEvent)
                }
                Action::Release(_) if call.or_zero(Role::Target).value.region().is_none() => continue,
                Action::Destroy(HandleKind::Stream)
                    if stream == Some(capture.origin) && self.state.failure.is_none() =>
                {
                    self.give_up_capture(at);
                    continue;
                }
                Action::SynchronizeStream => (
                    DuringCapture::Call(call.api.capture),
                    stream.is_some_and(|it| it.is_known() && it != Stream::LEGACY),
                ),
                _ => (DuringCapture::Call(call.api.capture), true),
            };
            if self.state.failure.is_none() || (is_on_it && !call.site.stack.function.starts_with('~')) {
                self.judge_call(at, what, is_measured);
            }
        }
    }

    /// Work on the legacy stream may be refused beside any open capture. `is_measured` is false for operations other
    /// than a launch, a copy or a fill.
    pub(super) fn judge_work_in_capture(&mut self, stream: Stream, is_measured: bool) {
        if stream == Stream::LEGACY && self.state.failure.is_none() {
            for at in (0..self.state.graphs.captures.len()).rev() {
                self.judge_call(at, DuringCapture::WorkOnLegacyStream, is_measured);
            }
        }
    }

    /// What is not known of a capture is taken to be what allows the most. A refused call removes a capture that its
    /// function has left open, so `at` is not valid afterwards.
    fn judge_call(&mut self, at: usize, call: DuringCapture, is_measured: bool) {
        let capture = self.state.graphs.captures[at].clone();
        let mode = capture.mode.filter(|_| !self.state.graphs.is_relaxed).unwrap_or(CaptureMode::Relaxed);
        let non_blocking = capture.origin.kind != StreamKind::Blocking;
        let verdict = facts::during_capture(call, mode, non_blocking);
        // The legacy stream, and a wait for the whole device, are those of the current device.
        let is_of_device =
            matches!(call, DuringCapture::WorkOnLegacyStream | DuringCapture::Call(api::Capture::Forbidden));
        let may_be_elsewhere = is_of_device && self.state.streams.has_left_device;
        if verdict.refusal().is_none() || may_be_elsewhere || !self.state.is_surely_open(&capture) {
            return;
        }
        let (begun, is_measured) = (capture.begun.clone(), is_measured && !capture.is_invalidated);
        self.observe(Observation::CallInCapture(CallInCapture {
            begun,
            call: Some(call),
            mode,
            non_blocking,
            is_measured,
        }));
        if capture.left.is_some() {
            return self.give_up_capture(at);
        }
        let capture = self.capture_mut(at);
        capture.is_invalidated |= facts::end_capture_after(verdict).refusal().is_some();
        capture.graph.is_complete = false;
    }

    fn give_up_capture(&mut self, at: usize) {
        let observation = self.state.give_up_capture(at);
        self.trackers.streams.observations.extend(observation);
    }
}
