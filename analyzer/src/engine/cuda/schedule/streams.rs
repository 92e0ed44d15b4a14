//! Puts work on streams, and follows the calls that wait for it.

use std::rc::Rc;

use super::order::{Follower, Stream, StreamKind};
use crate::cuda::MemoryKind;
use crate::cuda::api::{Action, HandleKind, NodeKind, Releaser, Role, StatusType};
use crate::cuda::facts::Side;
use crate::engine::Engine;
use crate::engine::call::Given;
use crate::engine::cuda::ApiCall;
use crate::engine::cuda::launch::Configuration;
use crate::engine::paths::Run;
use crate::engine::value::{Pointer, RegionId, Value};
use crate::event::{Site, Transfer};
use crate::schedule::{Observation, Task, Untimeable};

const NON_BLOCKING: i128 = 1;
const DISABLE_TIMING: i128 = 2;

impl<'p> Engine<'p> {
    pub(super) fn stream(&self, value: &Value) -> Stream {
        match value.poly().and_then(|poly| self.state.facts.constant(poly)) {
            Some(0) if self.program.project.settings.per_thread_default_stream => return Stream::PER_THREAD,
            Some(0 | 1) => return Stream::LEGACY,
            Some(2) => return Stream::PER_THREAD,
            _ => {}
        }
        let id = value.address().region;
        let is_own = self.state.region(id).is_some_and(|region| region.handle() == Some(HandleKind::Stream));
        let kind = match self.flags_of(id).filter(|_| is_own) {
            Some(flags) if flags & NON_BLOCKING != 0 => StreamKind::NonBlocking,
            Some(_) => StreamKind::Blocking,
            None => StreamKind::Unknown,
        };
        Stream { key: id.0, kind }
    }

    pub(super) fn stream_of(&self, call: &ApiCall<'p>) -> Stream {
        self.stream(&call.or_zero(Role::Stream).value)
    }

    pub(super) fn event_of(&self, call: &ApiCall<'p>, role: Role) -> Follower {
        self.followed(call, role, HandleKind::Event).map_or(Follower::Any, |id| Follower::Event(id.0))
    }

    /// Queues a task, or makes it a node of the capture that its stream is in. Returns whether it runs now.
    pub(super) fn submit(&mut self, stream: Stream, task: Task) -> bool {
        let task = Rc::new(task);
        if self.capture_task(stream, &task) {
            return false;
        }
        let mut unordered = self.state.schedule.pending.queued().iter().rev();
        let conflict = unordered.find_map(|earlier| {
            let is_ordered = earlier.may_precede(Follower::Stream(stream));
            if is_ordered { None } else { self.conflict(&earlier.task, &task.touches) }
        });
        if let Some(conflict) = conflict {
            self.observe(Observation::Race { conflict, later: task.clone(), in_graph: false });
        }
        self.state.schedule.pending.push(stream, task, None);
        true
    }

    pub(in crate::engine::cuda) fn submit_launch(
        &mut self,
        site: &Site,
        configuration: Configuration,
        given: Vec<Given<'p>>,
    ) -> Run<()> {
        let stream = self.stream(&configuration.stream.value);
        let task = self.kernel_task(site, configuration, given, self.is_captured(stream))?;
        self.judge_work_in_capture(stream, true);
        self.submit(stream, task);
        Ok(())
    }

    pub(in crate::engine::cuda) fn submit_transfer(&mut self, call: &ApiCall<'p>, mut transfer: Transfer) {
        let stream = self.stream_of(call);
        transfer.is_captured = self.is_captured(stream);
        self.announce(&transfer);
        self.judge_work_in_capture(stream, true);
        let mut task = self.transfer_task(transfer.clone());
        if transfer.is_captured {
            task.sources = self.sources_of(call.arguments.iter().map(|passed| &passed.given));
        } else if task.memory[0] == Some(MemoryKind::Pageable) {
            // The source has been read by the time that the call returns.
            task.touches.retain(|touch| touch.region == transfer.destination.argument.pointer().region);
        }
        let waits = returns_when_done(&task, &transfer, call.api.asynchronous);
        if !self.submit(stream, task) {
            return self.scramble_destination(&transfer);
        }
        self.carry_out(&transfer);
        if waits {
            self.state.schedule.pending.finish(Follower::Stream(stream));
        }
    }

    pub(in crate::engine::cuda) fn submit_allocation(&mut self, call: &ApiCall<'p>, made: &Pointer) {
        if call.api.asynchronous {
            let (stream, task) = (self.stream_of(call), self.memory_task(&call.site, NodeKind::Allocate, made.region));
            self.judge_work_in_capture(stream, false);
            self.submit(stream, task);
        } else {
            // The documentation lets an allocation come between the work of any two streams.
            self.state.schedule.pending.blur();
        }
    }

    pub(in crate::engine::cuda) fn submit_release(&mut self, call: &ApiCall<'p>, releaser: Releaser) {
        let Some(target) = call.get(Role::Target) else { return };
        let id = target.pointer().region;
        let is_known = !id.is_real() || self.state.region(id).is_some_and(|region| region.kind.is_some());
        if releaser != Releaser::Async {
            self.state.schedule.pending.finish_all();
        } else if id.is_real() {
            let stream = self.stream_of(call);
            if self.is_captured(stream) {
                return self.capture_release(call, stream, target);
            }
            self.judge_work_in_capture(stream, false);
            self.submit(stream, self.memory_task(&call.site, NodeKind::Free, id));
        }
        self.state.schedule.outstanding.retain(|own| is_known && *own != id);
        self.release(&call.site, releaser, target);
    }

    /// What a call that queues no task of its own does to the order of work.
    pub(super) fn order_by(&mut self, call: &ApiCall<'p>) {
        let (stream, event) = (self.stream_of(call), self.event_of(call, Role::Event));
        let is_library = !matches!(call.api.status, Some(StatusType::Runtime | StatusType::Driver));
        match call.api.action {
            Action::SynchronizeDevice => self.state.schedule.pending.finish_all(),
            // A program asks in order to wait.
            Action::SynchronizeStream | Action::QueryStream => {
                self.state.schedule.pending.finish(Follower::Stream(stream))
            }
            Action::SynchronizeEvent | Action::QueryEvent => self.state.schedule.pending.finish(event),
            Action::RecordEvent => self.record_event(call, stream, event),
            Action::WaitEvent => self.wait_for_event(call, stream, event),
            Action::ElapsedTime => self.time_events(call),
            Action::HostCallback => self.submit_callback(call, stream),
            Action::SetStream => {}
            // Each device has a legacy stream of its own.
            Action::SwitchDevice if self.statuses.switches_device => self.state.schedule.pending.blur(),
            _ if is_library && !call.api.asynchronous => self.lose_track_of_work(false),
            Action::Compute => {
                self.state.schedule.pending.blur();
                self.state.schedule.captures.iter_mut().for_each(|capture| Rc::make_mut(capture).lose_track());
            }
            _ if call.api.signatures.is_empty() => self.lose_track_of_work(false),
            _ => {}
        }
    }

    /// The host may wait for the callback by its own means.
    fn submit_callback(&mut self, call: &ApiCall<'p>, stream: Stream) {
        if self.submit(stream, Task::new(&call.site, NodeKind::Host)) {
            self.state.schedule.pending.finish(Follower::Stream(stream));
        }
    }

    fn wait_for_event(&mut self, call: &ApiCall<'p>, stream: Stream, event: Follower) {
        if !self.capture_wait(call, stream, event) {
            self.judge_work_in_capture(stream, false);
            self.state.schedule.pending.wait(stream, event);
        }
    }

    fn record_event(&mut self, call: &ApiCall<'p>, stream: Stream, event: Follower) {
        self.note_recorded(call);
        if !self.capture_record(call, stream, event) {
            self.judge_work_in_capture(stream, false);
            self.state.schedule.pending.record(event, stream);
        }
    }

    pub(super) fn note_recorded(&mut self, call: &ApiCall<'p>) {
        if let Some(id) = call.get(Role::Event).and_then(|event| event.value.region()) {
            self.state.schedule.recorded.insert(id.0, ());
        }
    }

    fn time_events(&mut self, call: &ApiCall<'p>) {
        let events = [Role::Event, Role::EndEvent].into_iter().filter_map(|role| {
            let event = self.followed(call, role, HandleKind::Event)?;
            Some((event, call.get(role)?.span, self.why_untimeable(event)?))
        });
        // The driver looks at both handles before it looks at their work.
        if let Some((event, argument, why)) = events.min_by_key(|(.., why)| matches!(why, Untimeable::Unfinished(_))) {
            self.observe(Observation::Untimeable { event, argument, why });
        }
        [Role::Event, Role::EndEvent].map(|role| self.event_of(call, role)).into_iter().for_each(|event| {
            self.state.schedule.pending.finish(event);
        });
    }

    fn why_untimeable(&self, event: RegionId) -> Option<Untimeable> {
        let schedule = &self.state.schedule;
        if self.flags_of(event).is_some_and(|flags| flags & DISABLE_TIMING != 0) {
            return Some(Untimeable::TimingDisabled);
        }
        if self.state.region(event)?.escaped {
            return None;
        }
        if schedule.recorded.get(event.0).is_none() {
            return Some(Untimeable::Unrecorded);
        }
        let awaited = schedule.pending.queued().iter().rfind(|it| it.surely_precedes(Follower::Event(event.0)))?;
        Some(Untimeable::Unfinished(awaited.task.clone()))
    }
}

/// Whether the host may be held until a transfer, and so all before it on its stream, has finished.
fn returns_when_done(task: &Task, transfer: &Transfer, is_asynchronous: bool) -> bool {
    use MemoryKind::*;
    let is_on_device = |kind: Option<MemoryKind>| matches!(kind, Some(Device | Pool | Symbol | Array));
    let [from, to] = task.memory;
    match (&transfer.source, is_asynchronous) {
        (None, true) => false,
        (None, false) => !is_on_device(to),
        (Some(_), false) => !is_on_device(from) || !is_on_device(to),
        (Some(_), true) => {
            let may_be_pageable =
                to == Some(Pageable) || (to.is_none() && transfer.destination.side != Some(Side::Device));
            may_be_pageable || transfer.ends().all(|end| end.side == Some(Side::Host))
        }
    }
}
