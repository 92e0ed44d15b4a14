//! An open stream capture: which streams are in it, and what it has recorded.

use std::rc::Rc;

use cudalint_base::source::Span;
use cudalint_cuda::api::{self, Action};
use cudalint_cuda::facts::CaptureMode;
use cudalint_domain::{RegionId, Rest, Site, Value};
use cudalint_events::schedule::{Observation, Task};
use cudalint_syntax::Decl;

use super::graph::Graph;
use crate::exec::statement::Jump;
use crate::state::State;
use crate::track::Cx;
use crate::track::streams::order::{Follower, Order, Stream, StreamKind};

#[derive(Clone, Debug)]
pub(crate) struct Capture {
    pub id: u64,
    pub begun: Site,
    pub origin: Stream,
    /// What the stream's region held when it began.
    pub contents: Rest,
    pub mode: Option<CaptureMode>,
    /// The streams that have been forked from it.
    pub forked: Vec<Stream>,
    /// The events that have been recorded in it.
    pub events: Vec<Follower>,
    pub order: Order,
    pub graph: Graph,
    /// The graph that it adds to, if it was given one.
    pub target: Option<Value>,
    /// The work that has run at once since it began, and whether on the legacy stream.
    pub beside: Vec<(Rc<Task>, bool)>,
    /// It is still open, whatever unseen code has done.
    pub is_certain: bool,
    /// No stream has joined it unseen.
    pub knows_its_streams: bool,
    pub is_invalidated: bool,
    /// Where the path left the function that would have ended it.
    pub left: Option<Span>,
}

impl Capture {
    pub fn has(&self, stream: Stream) -> bool {
        self.origin.key == stream.key || self.forked.iter().any(|own| own.key == stream.key)
    }

    /// From now on, the capture may have nodes, edges and streams that were not seen.
    pub fn invalidate(&mut self) {
        self.graph.is_complete = false;
        self.knows_its_streams &= self.events.is_empty();
        if !self.forked.is_empty() {
            self.order.invalidate();
        }
    }

    /// A stream as the capture's own order sees it. There, streams are told apart by their keys alone, and none waits
    /// for the legacy one.
    pub fn lane(stream: Stream) -> Stream {
        Stream { kind: StreamKind::NonBlocking, ..stream }
    }
}

pub(super) fn join(mine: &mut Vec<Rc<Capture>>, theirs: &[Rc<Capture>]) {
    for capture in mine.iter_mut() {
        match theirs.iter().find(|other| other.id == capture.id) {
            Some(other) if Rc::ptr_eq(capture, other) => {}
            Some(other) => {
                let capture = Rc::make_mut(capture);
                capture.graph = capture.graph.joined(&other.graph);
                capture.order.join(&other.order);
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
    capture.invalidate();
    capture.is_certain = false;
}

impl State {
    /// Unseen code that was given the stream may have ended the capture.
    pub(crate) fn is_surely_open(&self, capture: &Capture) -> bool {
        capture.is_certain && self.region(RegionId(capture.origin.key)).is_none_or(|it| it.rest == capture.contents)
    }

    /// The path has carried on with a capture that it never ended.
    pub(crate) fn give_up_capture(&mut self, at: usize) -> Option<Observation> {
        let capture = self.graphs.captures.remove(at);
        let has_failed = self.failure.as_ref().is_some_and(|failure| failure.site.id() == capture.begun.id());
        (self.is_surely_open(&capture) && !has_failed && (capture.left.is_some() || self.failure.is_none()))
            .then(|| Observation::NotEnded { begun: capture.begun.clone(), left: capture.left })
    }
}

/// A `return` leaves the running function, and with it the captures that it began.
pub(super) fn note_return(cx: &mut Cx, span: Span) {
    let chain = cx.context.stack.id;
    for at in 0..cx.state.graphs.captures.len() {
        if cx.state.graphs.captures[at].begun.stack.id == chain {
            Rc::make_mut(&mut cx.state.graphs.captures[at]).left = Some(span);
        }
    }
}

/// At the end of a function. A capture counts as left only if the function would have gone on to end it.
pub(super) fn settle_left(cx: &mut Cx, decl: Option<&Decl>) {
    let (chain, is_library) = (cx.context.stack.id, cx.context.stack.depth == 0 && !cx.context.in_main);
    let ends_after = |span: Span| {
        let mut later = decl.iter().flat_map(|it| it.calls()).filter(|(_, call)| call.start >= span.end);
        later.any(|(name, _)| api::lookup(*name).is_some_and(|api| api.action == Action::EndCapture))
    };
    let mut abandoned = Vec::new();
    for (jump, state) in cx.leaving().iter_mut().filter(|(_, state)| !state.graphs.captures.is_empty()) {
        for capture in state.graphs.captures.iter_mut().filter(|capture| capture.begun.stack.id == chain) {
            let left = if *jump == Jump::Throw { Some(capture.begun.span) } else { capture.left };
            Rc::make_mut(capture).left = left.filter(|left| ends_after(*left));
        }
        let is_left = |capture: &Rc<Capture>| capture.left.is_some();
        if is_library && *jump == Jump::Return && state.failure.is_none() {
            abandoned.extend(state.graphs.captures.iter().position(is_left).map(|at| (state.clone(), at)));
        }
    }
    // With no caller in sight, to return is to carry on.
    for (state, at) in abandoned {
        let site = state.graphs.captures[at].begun.clone();
        *cx.state = state;
        cx.state.assumptions = Default::default();
        let observation = cx.state.give_up_capture(at);
        cx.emit_observations(&site, 0, observation.as_slice());
    }
}
