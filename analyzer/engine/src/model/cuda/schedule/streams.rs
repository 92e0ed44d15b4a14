//! Puts work on streams, and follows the calls that wait for it.

use std::rc::Rc;

use cudalint_base::flags::PER_THREAD_MACRO;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, HandleKind, NodeKind, Ordering, Releaser, Role};
use cudalint_cuda::facts::{NON_BLOCKING, Wait};
use cudalint_domain::{Pointer, RegionId, Site, Value};
use cudalint_events::schedule::{Link, Observation, Task, Untimeable};
use cudalint_events::{Argument, Transfer};
use cudalint_sema::UnitId;

use super::capture::Fate;
use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::paths::Run;
use crate::model::cuda::ApiCall;
use crate::model::cuda::launch::Configuration;
use crate::track::Call;
use crate::track::streams::order::{Follower, Order, Stream, StreamKind};

const DISABLE_TIMING: i128 = 2;

impl<'p> Executor<'_, 'p> {
    pub(super) fn stream(&self, value: &Value) -> Stream {
        match value.poly().and_then(|poly| self.state.facts.constant(poly)) {
            Some(0) if self.defaults_to_thread() => return Stream::PER_THREAD,
            Some(0) if self.may_default_to_thread() => return Stream { key: 0, kind: StreamKind::Unknown },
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

    fn defaults_to_thread(&self) -> bool {
        let (project, root) = (self.unit.sema.program.project, self.unit.sema.program.root(UnitId::OWN));
        *self.trackers.streams.has_per_thread_stream.get_or_init(|| project.has_per_thread_stream(root))
    }

    /// The source may choose the per-thread default stream itself, which matters once it has a second stream.
    fn may_default_to_thread(&self) -> bool {
        let (project, root) = (self.unit.sema.program.project, self.unit.sema.program.root(UnitId::OWN));
        let names_it = || project.unit_mentions(root, PER_THREAD_MACRO);
        self.state.streams.is_concurrent && *self.trackers.streams.names_per_thread_macro.get_or_init(names_it)
    }

    pub(super) fn stream_of(&self, call: &ApiCall<'p>) -> Stream {
        self.stream(&call.or_zero(Role::Stream).value)
    }

    pub(super) fn event_of(&self, call: &ApiCall<'p>, role: Role) -> Follower {
        self.followed(call, role, HandleKind::Event).map_or(Follower::Any, |id| Follower::Event(id.0))
    }

    /// Queues a task, or makes it a node of the capture that its stream is in. Returns whether it is sure to run now.
    pub(super) fn submit(&mut self, stream: Stream, task: Task) -> bool {
        let mut task = Rc::new(task);
        let fate = self.capture_task(stream, &task);
        if fate == Fate::Captured {
            return false;
        }
        for link in &task.links {
            match *link {
                Link::Waits(event) => {
                    let event = self.follower(event);
                    self.state.streams.pending.wait(stream, event);
                }
                Link::Signals => {
                    let gate = self.fresh();
                    self.state.streams.pending.signal(stream, gate);
                }
                Link::Records(_) => {}
            }
        }
        if fate == Fate::Unknown {
            Rc::make_mut(&mut task).touches.clear();
        }
        let conflict =
            self.state.streams.pending.beside(stream).find_map(|it| self.state.conflict(&it.task, &task.touches));
        if let Some(conflict) = conflict {
            self.observe(Observation::Race { conflict, later: task.clone(), in_graph: false });
        }
        self.state.streams.pending.push(stream, task.clone(), None);
        for link in &task.links {
            if let Link::Records(event) = *link {
                let event = self.follower(event);
                self.state.streams.pending.record(event, stream);
            }
        }
        fate == Fate::Runs
    }

    /// Unseen code that has been given an event or an executable graph may use it under any name.
    fn follower(&self, handle: Option<RegionId>) -> Follower {
        let is_followed =
            |id: &RegionId| [HandleKind::Event, HandleKind::Executable].iter().any(|it| self.is_followed(*id, *it));
        handle.filter(is_followed).map_or(Follower::Any, |id| Follower::Event(id.0))
    }

    pub(in crate::model::cuda) fn submit_launch(
        &mut self,
        site: &Site,
        configuration: Configuration,
        given: Vec<CallArgument<'p>>,
    ) -> Run<()> {
        let stream = self.stream(&configuration.stream.value);
        let task = self.kernel_task(site, configuration, given, self.is_captured(stream))?;
        self.judge_work_in_capture(stream, true);
        self.submit(stream, task);
        Ok(())
    }

    /// Queues a library's work, which a capture takes as some unknown number of nodes.
    pub(in crate::model) fn submit_library_work(&mut self, stream: &Value, task: Task, waits: bool) {
        self.on_call(&Call::LibraryWork { site: &task.site, stream, used: &task.holds });
        let (stream, site) = (self.stream(stream), task.site.clone());
        self.judge_work_in_capture(stream, false);
        self.submit(stream, task);
        self.state.graphs.captures.iter_mut().for_each(|capture| Rc::make_mut(capture).graph.is_complete = false);
        if waits {
            self.state.streams.pending.finish_all();
        }
        self.tell_observations(&site, 0);
    }

    pub(in crate::model::cuda) fn submit_transfer(&mut self, call: &ApiCall<'p>, mut transfer: Transfer) {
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
        let wait = if transfer.is_captured { Wait::Nothing } else { self.wait_of(&transfer, call.api.asynchronous) };
        if wait == Wait::Earlier {
            self.state.streams.pending.finish(Follower::Stream(stream));
        }
        if self.submit(stream, task) {
            self.carry_out(&transfer);
        } else {
            self.invalidate_destination(&transfer);
        }
        if wait == Wait::Itself {
            self.state.streams.pending.finish(Follower::Stream(stream));
        }
    }

    pub(in crate::model::cuda) fn submit_allocation(&mut self, call: &ApiCall<'p>, made: &Pointer) {
        if call.api.asynchronous {
            self.place_in_named_pool(call, made.region);
            let (stream, task) = (self.stream_of(call), self.memory_task(&call.site, NodeKind::Allocate, made.region));
            self.judge_work_in_capture(stream, false);
            self.submit(stream, task);
        } else {
            // The documentation lets an allocation come between the work of any two streams.
            self.state.streams.pending.invalidate();
        }
    }

    pub(in crate::model::cuda) fn submit_release(&mut self, call: &ApiCall<'p>, releaser: Releaser) {
        let Some(target) = call.get(Role::Target) else { return };
        let id = target.pointer().region;
        let is_known = !id.is_real() || self.state.region(id).is_some_and(|region| region.kind.is_some());
        if self.may_release_wait(releaser, id) {
            self.state.streams.pending.finish_all();
        } else if releaser == Releaser::Async && id.is_real() {
            let stream = self.stream_of(call);
            if self.is_captured(stream) {
                return self.capture_release(call, stream, target);
            }
            self.judge_work_in_capture(stream, false);
            self.submit(stream, self.memory_task(&call.site, NodeKind::Free, id));
        }
        self.state.graphs.outstanding.retain(|own| is_known && *own != id);
        self.release(&call.site, releaser, target);
    }

    /// What a call that queues no task of its own does to the order of work.
    pub(super) fn order_by(&mut self, call: &ApiCall<'p>) {
        let (stream, event) = (self.stream_of(call), self.event_of(call, Role::Event));
        match call.api.action {
            Action::SynchronizeDevice if self.state.streams.has_left_device => self.state.streams.pending.finish_all(),
            Action::SynchronizeDevice => self.state.streams.pending = Order::default(),
            Action::SynchronizeStream => self.state.streams.pending.synchronize(stream),
            // A program asks in order to wait.
            Action::QueryStream => self.state.streams.pending.finish(Follower::Stream(stream)),
            Action::SynchronizeEvent | Action::QueryEvent => self.state.streams.pending.finish(event),
            Action::RecordEvent => self.record_event(call, stream, event),
            Action::WaitEvent => self.wait_for_event(call, stream, event),
            Action::RecordContext => {
                self.note_recorded(call.get(Role::Event));
                self.state.streams.pending.chain(Follower::Any, event);
            }
            Action::WaitContext => self.state.streams.pending.chain(event, Follower::Any),
            Action::ElapsedTime => self.time_events(call),
            Action::HostCallback => _ = self.submit(stream, Task::new(&call.site, NodeKind::Host)),
            Action::SetStream => {}
            // Each device has a legacy stream of its own.
            Action::SwitchDevice if self.trackers.devices.switches_device => {
                self.state.streams.has_left_device |= self.state.streams.is_concurrent;
                self.state.streams.pending.invalidate();
            }
            _ if call.is_of_library() && !call.api.asynchronous => self.invalidate_work(false),
            Action::Compute => {
                // A signal's gate already stands for all that it orders.
                if call.api.ordering != Ordering::Signals {
                    self.state.streams.pending.invalidate();
                }
                self.state.graphs.invalidate_captures();
            }
            _ if call.api.signatures.is_empty() => self.invalidate_work(false),
            _ => {}
        }
    }

    fn wait_for_event(&mut self, call: &ApiCall<'p>, stream: Stream, event: Follower) {
        if !self.capture_wait(call, stream, event) {
            self.judge_work_in_capture(stream, false);
            self.state.streams.pending.wait(stream, event);
        }
    }

    fn record_event(&mut self, call: &ApiCall<'p>, stream: Stream, event: Follower) {
        self.note_recorded(call.get(Role::Event));
        if !self.capture_record(call, stream, event) {
            self.judge_work_in_capture(stream, false);
            self.state.streams.pending.record(event, stream);
        }
    }

    pub(super) fn note_recorded(&mut self, event: Option<&Argument>) {
        if let Some(id) = event.and_then(|event| event.value.region()) {
            self.state.streams.recorded.insert(id.0, ());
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
            self.state.streams.pending.finish(event);
        });
    }

    fn why_untimeable(&self, event: RegionId) -> Option<Untimeable> {
        let schedule = &self.state.streams;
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
