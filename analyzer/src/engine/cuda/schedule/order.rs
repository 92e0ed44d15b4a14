//! What comes before what. Each piece of work knows the streams and events that have come to wait for it.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use crate::schedule::Task;

/// Past this, the oldest work is taken to have finished.
const MAX_QUEUED: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stream {
    pub key: u64,
    pub kind: StreamKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StreamKind {
    Legacy,
    /// It waits for the legacy stream, and the legacy stream for it.
    Blocking,
    NonBlocking,
    /// It may be any of the others.
    Unknown,
}

impl Stream {
    pub const LEGACY: Stream = Stream { key: 1, kind: StreamKind::Legacy };
    pub const PER_THREAD: Stream = Stream { key: 2, kind: StreamKind::Blocking };

    pub fn is_known(self) -> bool {
        self.kind != StreamKind::Unknown
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Follower {
    Stream(Stream),
    Event(u64),
    /// Any stream or event may wait for it.
    Any,
}

#[derive(Clone, Debug)]
pub(super) struct Queued {
    pub task: Rc<Task>,
    /// Its place in the graph, if it was captured.
    pub node: Option<usize>,
    followers: SmallVec<[Follower; 2]>,
}

impl Queued {
    pub fn surely_precedes(&self, follower: Follower) -> bool {
        self.followers.contains(&follower)
    }

    pub fn may_precede(&self, follower: Follower) -> bool {
        use StreamKind::{Blocking, Legacy, Unknown};
        self.followers.iter().any(|own| match (*own, follower) {
            (Follower::Any, _) | (_, Follower::Any | Follower::Stream(Stream { kind: Unknown, .. })) => true,
            (Follower::Stream(own), Follower::Stream(other)) => {
                own == other || matches!((own.kind, other.kind), (Legacy, Blocking) | (Blocking, Legacy) | (Unknown, _))
            }
            (own, other) => own == other,
        })
    }

    fn add(&mut self, follower: Follower) {
        if !self.followers.contains(&follower) {
            self.followers.push(follower);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Order(Option<Rc<Vec<Queued>>>);

impl Order {
    pub fn queued(&self) -> &[Queued] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    pub fn is_full(&self) -> bool {
        self.queued().len() >= MAX_QUEUED
    }

    fn change(&mut self, change: impl FnOnce(&mut Vec<Queued>)) {
        self.0.iter_mut().next().map(Rc::make_mut).map(change);
    }

    /// Whatever may precede `earlier` comes to precede `later`.
    fn chain(&mut self, earlier: Follower, later: Follower) {
        let later = if matches!(later, Follower::Stream(stream) if !stream.is_known()) { Follower::Any } else { later };
        let lacks = |queued: &Queued| !queued.surely_precedes(later) && queued.may_precede(earlier);
        if self.queued().iter().any(lacks) {
            self.change(|all| all.iter_mut().filter(|it| lacks(it)).for_each(|it| it.add(later)));
        }
    }

    /// Any operation on a stream makes the waits that the legacy stream implies.
    pub fn step(&mut self, stream: Stream) {
        self.chain(Follower::Stream(stream), Follower::Stream(stream));
    }

    pub fn push(&mut self, stream: Stream, task: Rc<Task>, node: Option<usize>) {
        self.step(stream);
        let all = Rc::make_mut(self.0.get_or_insert_default());
        if all.len() >= MAX_QUEUED {
            all.remove(0);
        }
        all.push(Queued { task, node, followers: smallvec![Follower::Stream(stream)] });
    }

    pub fn record(&mut self, event: Follower, stream: Stream) {
        self.step(stream);
        if event != Follower::Any {
            self.change(|all| all.iter_mut().for_each(|queued| queued.followers.retain(|own| *own != event)));
        }
        self.chain(Follower::Stream(stream), event);
    }

    pub fn wait(&mut self, stream: Stream, event: Follower) {
        self.step(stream);
        self.chain(event, Follower::Stream(stream));
    }

    /// Something has ordered the streams in a way that is not followed.
    pub fn blur(&mut self) {
        self.chain(Follower::Any, Follower::Any);
    }

    /// The host has waited for a stream or an event.
    pub fn finish(&mut self, follower: Follower) {
        self.change(|all| all.retain(|queued| !queued.may_precede(follower)));
    }

    pub fn finish_all(&mut self) {
        self.0 = None;
    }

    /// Keeps the work that is unfinished on both paths, after whatever it follows on either.
    pub fn merge(&mut self, other: &Order) {
        if self.0.as_ref().zip(other.0.as_ref()).is_some_and(|(mine, theirs)| Rc::ptr_eq(mine, theirs)) {
            return;
        }
        self.change(|all| {
            all.retain_mut(|mine| {
                let theirs = other.queued().iter().find(|theirs| Rc::ptr_eq(&mine.task, &theirs.task));
                theirs.into_iter().flat_map(|it| &it.followers).for_each(|follower| mine.add(*follower));
                theirs.is_some()
            })
        });
    }
}
