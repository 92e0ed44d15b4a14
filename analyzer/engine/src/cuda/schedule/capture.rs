//! Stream capture: which streams are in it, what it has recorded, and what happens beside it.

use std::rc::Rc;

use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{self, Action, HandleKind, NodeKind, Releaser, Role};
use cudalint_cuda::facts::{self, CaptureMode, DuringCapture};
use cudalint_domain::{Life, Pointer, RegionId, Rest, Site, Value};
use cudalint_events::Argument;
use cudalint_events::schedule::{CallInCapture, Observation, Task};
use cudalint_sema::{INT, Type};
use cudalint_syntax::Decl;

use super::graph::{Graph, Node};
use super::order::{Follower, Order, Stream, StreamKind};
use crate::Engine;
use crate::cuda::ApiCall;
use crate::state::State;
use crate::statement::Jump;

/// The flag, in both APIs, that makes a captured record or wait a node of the graph.
const EXTERNAL: i128 = 1;

#[derive(Clone, Debug)]
pub(super) struct Capture {
    pub id: u64,
    begun: Site,
    pub origin: Stream,
    /// What the stream's region held when it began.
    contents: Rest,
    mode: Option<CaptureMode>,
    /// The streams that have been forked from it.
    forked: Vec<Stream>,
    /// The events that have been recorded in it.
    events: Vec<Follower>,
    order: Order,
    pub graph: Graph,
    /// The graph that it adds to, if it was given one.
    target: Option<Value>,
    /// The work that has run at once since it began, and whether on the legacy stream.
    beside: Vec<(Rc<Task>, bool)>,
    /// It is still open, whatever unseen code has done.
    pub is_certain: bool,
    /// No stream has joined it unseen.
    knows_its_streams: bool,
    is_invalidated: bool,
    /// Where the path left the function that would have ended it.
    pub left: Option<Span>,
}

/// What becomes of work that is given to a stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Runs,
    Captured,
    /// Its stream may have joined a capture unseen.
    Unknown,
}

impl Capture {
    fn has(&self, stream: Stream) -> bool {
        self.origin.key == stream.key || self.forked.iter().any(|own| own.key == stream.key)
    }

    /// It may have nodes, edges and streams that were not seen.
    pub fn lose_track(&mut self) {
        self.graph.is_complete = false;
        self.knows_its_streams &= self.events.is_empty();
        if !self.forked.is_empty() {
            self.order.blur();
        }
    }

    /// Its own streams are told apart by their keys alone.
    fn lane(stream: Stream) -> Stream {
        Stream { kind: StreamKind::NonBlocking, ..stream }
    }
}

pub(super) fn merge(mine: &mut Vec<Rc<Capture>>, theirs: &[Rc<Capture>]) {
    for capture in mine.iter_mut() {
        match theirs.iter().find(|other| other.id == capture.id) {
            Some(other) if Rc::ptr_eq(capture, other) => {}
            Some(other) => {
                let capture = Rc::make_mut(capture);
                capture.graph = capture.graph.merged(&other.graph);
                capture.order.merge(&other.order);
                capture.is_certain &= other.is_certain && capture.left == other.left;
                capture.is_invalidated |= other.is_invalidated;
                capture.knows_its_streams &=
                    other.knows_its_streams && capture.forked == other.forked && capture.events == other.events;
            }
            None => doubt(Rc::make_mut(capture)),
        }
    }
    let only_theirs: Vec<_> =
        theirs.iter().filter(|other| mine.iter().all(|own| own.id != other.id)).cloned().collect();
    for mut capture in only_theirs {
        doubt(Rc::make_mut(&mut capture));
        mine.push(capture);
    }
}

fn doubt(capture: &mut Capture) {
    capture.lose_track();
    capture.is_certain = false;
}

impl<'p> Engine<'p> {
    fn capture_of(&self, stream: Stream) -> Option<usize> {
        self.state.schedule.captures.iter().rposition(|capture| capture.has(stream))
    }

    pub(super) fn capture_mut(&mut self, at: usize) -> &mut Capture {
        Rc::make_mut(&mut self.state.schedule.captures[at])
    }

    pub(super) fn is_captured(&self, stream: Stream) -> bool {
        self.capture_of(stream).is_some()
    }

    pub(super) fn begin_capture(&mut self, call: &ApiCall<'p>) {
        self.state.schedule.is_concurrent = true;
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
            graph: Graph { is_complete: target.is_none(), ..Graph::new(self.later_passes) },
            target,
            beside: Vec::new(),
            is_certain: true,
            knows_its_streams: true,
            is_invalidated: false,
            left: None,
        };
        self.state.schedule.captures.push(Rc::new(capture));
    }

    pub(super) fn end_capture(&mut self, call: &ApiCall<'p>) -> Option<Pointer> {
        let stream = self.stream_of(call);
        let Some(at) = self.capture_of(stream) else {
            // It may be any capture's stream under another name, and may have been given its graph.
            self.state.schedule.captures.retain(|capture| capture.origin.is_known() && stream.is_known());
            self.hand_to_unknown_call(call);
            return None;
        };
        let capture = Rc::unwrap_or_clone(self.state.schedule.captures.remove(at));
        if capture.is_certain && !capture.is_invalidated && capture.origin.key == stream.key {
            self.judge_end(&capture);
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
                false => capture.knows_its_streams && captured.any(|own| self.conflict(own, &task.touches).is_some()),
            };
            if belongs {
                self.observe(Observation::Escaped { task, begun: capture.begun.clone(), on_legacy_stream });
            }
        }
    }

    pub(super) fn query_capture(&mut self, call: &ApiCall<'p>) {
        let (stream, captures) = (self.stream_of(call), &self.state.schedule.captures);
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
            for capture in self.state.schedule.captures.iter_mut().map(Rc::make_mut) {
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
        let (id, later_passes, lane) = (RegionId(self.fresh()), self.later_passes, Capture::lane(stream));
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
            for capture in self.state.schedule.captures.iter_mut().map(Rc::make_mut) {
                capture.events.retain(|own| *own != event);
                if !stream.is_known() {
                    capture.events.push(Follower::Any);
                    capture.lose_track();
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
            capture.lose_track();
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
        let captures = &self.state.schedule.captures;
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

    /// Only what the same graph allocates is known to be freed by each launch.
    pub(super) fn capture_release(&mut self, call: &ApiCall<'p>, stream: Stream, target: &Argument) {
        let (id, Some(at)) = (target.pointer().region, self.capture_of(stream)) else { return };
        if self.state.region(id).is_some_and(|region| region.kind == Some(MemoryKind::Device)) {
            self.judge_call(at, DuringCapture::FreeAsyncOfDeviceMemory, true);
        }
        let mut tasks = self.state.schedule.captures[at].graph.nodes.iter().map(|node| &node.task);
        let is_its_own = tasks.any(|task| task.kind == NodeKind::Allocate && task.holds == [id]);
        self.submit(stream, self.memory_task(&call.site, NodeKind::Free, id));
        self.release(&call.site, Releaser::Async, target);
        if !is_its_own {
            self.state.region_mut(id).life = Life::Unknown;
        }
    }

    /// Before any call acts.
    pub(in crate::cuda) fn judge_call_in_captures(&mut self, call: &ApiCall<'p>) {
        self.scheduling.observations.clear();
        for at in (0..self.state.schedule.captures.len()).rev() {
            let (capture, action) = (self.state.schedule.captures[at].clone(), call.api.action);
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

    /// `is_measured` is false for operations other than a launch, a copy or a fill.
    pub(super) fn judge_work_in_capture(&mut self, stream: Stream, is_measured: bool) {
        if stream == Stream::LEGACY && self.state.failure.is_none() {
            for at in (0..self.state.schedule.captures.len()).rev() {
                self.judge_call(at, DuringCapture::WorkOnLegacyStream, is_measured);
            }
        }
    }

    /// What is not known of a capture is taken to be what allows the most.
    fn judge_call(&mut self, at: usize, call: DuringCapture, is_measured: bool) {
        let capture = self.state.schedule.captures[at].clone();
        let mode = capture.mode.filter(|_| !self.state.schedule.is_relaxed).unwrap_or(CaptureMode::Relaxed);
        let non_blocking = capture.origin.kind != StreamKind::Blocking;
        let verdict = facts::during_capture(call, mode, non_blocking);
        // The legacy stream, and a wait for the whole device, are those of the current device.
        let is_of_device =
            matches!(call, DuringCapture::WorkOnLegacyStream | DuringCapture::Call(api::Capture::Forbidden));
        let may_be_elsewhere = is_of_device && self.state.schedule.has_left_device;
        if verdict.refusal().is_none() || may_be_elsewhere || !self.is_surely_open(&capture) {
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

    /// Unseen code that was given the stream may have ended the capture.
    fn is_surely_open(&self, capture: &Capture) -> bool {
        capture.is_certain
            && self.state.region(RegionId(capture.origin.key)).is_none_or(|it| it.rest == capture.contents)
    }

    /// The path has carried on with a capture that it never ended.
    fn give_up_capture(&mut self, at: usize) {
        let capture = self.state.schedule.captures.remove(at);
        let has_failed = self.state.failure.as_ref().is_some_and(|failure| failure.site.key() == capture.begun.key());
        if self.is_surely_open(&capture) && !has_failed && (capture.left.is_some() || self.state.failure.is_none()) {
            self.observe(Observation::NotEnded { begun: capture.begun.clone(), left: capture.left });
        }
    }

    /// A `return` or a `throw` leaves the running function, and with it the captures that it began.
    pub(crate) fn note_leaving(&self, state: &mut State, span: Span) {
        let is_left = |capture: &Capture| capture.begun.stack.key == self.stack.key;
        for capture in state.schedule.captures.iter_mut().filter(|capture| is_left(capture)) {
            Rc::make_mut(capture).left = Some(span);
        }
    }

    /// At the end of a function. A capture counts as left only if the function would have gone on to end it.
    pub(crate) fn settle_left_captures(&mut self, decl: Option<&Decl>) {
        let (key, is_library) = (self.stack.key, self.stack.depth == 0 && !self.in_main);
        let ends_after = |span: Span| {
            let mut later = decl.iter().flat_map(|it| it.calls()).filter(|(_, call)| call.start >= span.end);
            later.any(|(name, _)| api::lookup(*name).is_some_and(|api| api.action == Action::EndCapture))
        };
        let mut abandoned = Vec::new();
        for (jump, state) in &mut self.frame.jumps {
            for capture in state.schedule.captures.iter_mut().filter(|capture| capture.begun.stack.key == key) {
                let left = if *jump == Jump::Throw { Some(capture.begun.span) } else { capture.left };
                Rc::make_mut(capture).left = left.filter(|left| ends_after(*left));
            }
            let is_left = |capture: &Rc<Capture>| capture.left.is_some();
            if is_library && *jump == Jump::Return && state.failure.is_none() {
                abandoned.extend(state.schedule.captures.iter().position(is_left).map(|at| (state.clone(), at)));
            }
        }
        // With no caller in sight, to return is to carry on.
        for (state, at) in abandoned {
            let site = state.schedule.captures[at].begun.clone();
            self.state = state;
            self.state.assumptions = Default::default();
            self.give_up_capture(at);
            self.tell_observations(&site, 0);
        }
    }
}
