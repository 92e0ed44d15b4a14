//! What comes before what. Each piece of work knows the streams and events that have come to wait for it.

use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_events::schedule::Task;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stream {
    pub key: u64,
    pub kind: StreamKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StreamKind {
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
pub(crate) enum Follower {
    Stream(Stream),
    /// An event, or an executable graph, whose next launch waits as if for an event.
    Event(u64),
    /// Any stream or event may wait for it.
    Any,
}

/// The streams and events that have come to wait for something.
#[derive(Clone, Debug, Default)]
struct Followers(SmallVec<[Follower; 2]>);

impl Followers {
    fn may_have(&self, follower: Follower) -> bool {
        use StreamKind::{Blocking, Legacy, Unknown};
        self.0.iter().any(|own| match (*own, follower) {
            (Follower::Any, _) | (_, Follower::Any | Follower::Stream(Stream { kind: Unknown, .. })) => true,
            (Follower::Stream(own), Follower::Stream(other)) => {
                own == other || matches!((own.kind, other.kind), (Legacy, Blocking) | (Blocking, Legacy) | (Unknown, _))
            }
            (own, other) => own == other,
        })
    }

    fn add(&mut self, follower: Follower) {
        if !self.0.contains(&follower) {
            self.0.push(follower);
        }
    }

    fn absorb(&mut self, other: &Followers) {
        other.0.iter().for_each(|follower| self.add(*follower));
    }
}

/// A place where a stream may wait for a signal. What is behind it may follow anything that is not, even what the host
/// does or queues later:
///
/// ```text
/// cuStreamWaitValue32(stream, flag, 1, 0);
/// cudaMemcpyAsync(device, input, n, cudaMemcpyDefault, stream);
/// input[0] = 7;
/// *flag = 1;
/// ```
#[derive(Clone, Debug)]
struct Gate {
    id: u64,
    stream: Stream,
    followers: Followers,
}

#[derive(Clone, Debug)]
pub(crate) struct Queued {
    pub task: Rc<Task>,
    /// Its place in the graph, if it was captured.
    pub node: Option<usize>,
    /// The gates that it may be behind.
    pub gates: Vec<u64>,
    followers: Followers,
}

impl Queued {
    pub fn surely_precedes(&self, follower: Follower) -> bool {
        self.followers.0.contains(&follower)
    }

    pub fn may_precede(&self, follower: Follower) -> bool {
        self.followers.may_have(follower)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Order {
    queued: Option<Rc<Vec<Queued>>>,
    gates: Vec<Gate>,
}

impl Order {
    pub fn queued(&self) -> &[Queued] {
        self.queued.as_deref().map_or(&[], Vec::as_slice)
    }

    pub fn is_full(&self) -> bool {
        self.queued().len() >= Limit::Queued.value()
    }

    fn change(&mut self, change: impl FnOnce(&mut Vec<Queued>)) {
        self.queued.as_mut().map(Rc::make_mut).map(change);
    }

    /// Whatever may precede `earlier` comes to precede `later`.
    pub fn chain(&mut self, earlier: Follower, later: Follower) {
        let later = if matches!(later, Follower::Stream(stream) if !stream.is_known()) { Follower::Any } else { later };
        let lacks = |queued: &Queued| !queued.surely_precedes(later) && queued.may_precede(earlier);
        if self.queued().iter().any(lacks) {
            self.change(|all| all.iter_mut().filter(|it| lacks(it)).for_each(|it| it.followers.add(later)));
        }
        self.gates.iter_mut().filter(|it| it.followers.may_have(earlier)).for_each(|it| it.followers.add(later));
    }

    /// Any operation on a stream makes the waits that the legacy stream implies.
    pub fn step(&mut self, stream: Stream) {
        self.chain(Follower::Stream(stream), Follower::Stream(stream));
    }

    pub fn push(&mut self, stream: Stream, task: Rc<Task>, node: Option<usize>) {
        self.step(stream);
        let gates = self.gates_before(Follower::Stream(stream));
        let all = Rc::make_mut(self.queued.get_or_insert_default());
        if Limit::Queued.is_passed(all.len() + 1) {
            all.remove(0);
        }
        all.push(Queued { task, node, gates, followers: Followers(smallvec![Follower::Stream(stream)]) });
    }

    pub fn record(&mut self, event: Follower, stream: Stream) {
        self.step(stream);
        if event != Follower::Any {
            self.change(|all| all.iter_mut().for_each(|queued| queued.followers.0.retain(|own| *own != event)));
        }
        self.chain(Follower::Stream(stream), event);
    }

    pub fn wait(&mut self, stream: Stream, event: Follower) {
        self.step(stream);
        self.chain(event, Follower::Stream(stream));
    }

    /// Something has ordered the streams in a way that is not followed.
    pub fn invalidate(&mut self) {
        self.chain(Follower::Any, Follower::Any);
    }

    /// A stream may give a signal that anything can wait for, and may wait for one that anything can give.
    pub fn signal(&mut self, stream: Stream, id: u64) {
        self.finish(Follower::Stream(stream));
        self.gates.push(Gate { id, stream, followers: Followers(smallvec![Follower::Stream(stream)]) });
    }

    fn gates_before(&self, follower: Follower) -> Vec<u64> {
        self.gates.iter().filter(|gate| gate.followers.may_have(follower)).map(|gate| gate.id).collect()
    }

    /// The unfinished work that nothing can order before a stream's next, newest first. A signal may order any two
    /// pieces of work, unless both are known to be behind the same gates.
    pub fn beside(&self, stream: Stream) -> impl Iterator<Item = &Queued> {
        let (next, gates) = (Follower::Stream(stream), self.gates_before(Follower::Stream(stream)));
        let is_vague = |gate: &Gate| !gate.stream.is_known() || gate.followers.0.contains(&Follower::Any);
        let are_known = !self.gates.iter().any(is_vague);
        self.queued().iter().rev().filter(move |it| are_known && it.gates == gates && !it.may_precede(next))
    }

    /// The host may have waited for a stream or an event.
    pub fn finish(&mut self, follower: Follower) {
        if self.gates.iter().any(|gate| gate.followers.may_have(follower)) {
            return self.finish_all();
        }
        self.change(|all| all.retain(|queued| !queued.may_precede(follower)));
    }

    /// The host may have waited for anything.
    pub fn finish_all(&mut self) {
        self.queued = None;
    }

    /// The host has certainly waited for a stream, so the signal that held it has come.
    pub fn synchronize(&mut self, stream: Stream) {
        self.finish(Follower::Stream(stream));
        self.gates.retain(|gate| gate.stream != stream);
    }

    /// Keeps the work that is unfinished on both paths, after whatever it follows on either.
    pub fn join(&mut self, other: &Order) {
        for theirs in &other.gates {
            match self.gates.iter_mut().find(|mine| mine.id == theirs.id && mine.stream == theirs.stream) {
                Some(mine) => mine.followers.absorb(&theirs.followers),
                None => self.gates.push(theirs.clone()),
            }
        }
        if self.queued.as_ref().zip(other.queued.as_ref()).is_some_and(|(mine, theirs)| Rc::ptr_eq(mine, theirs)) {
            return;
        }
        self.change(|all| {
            all.retain_mut(|mine| {
                let theirs = other.queued().iter().find(|theirs| Rc::ptr_eq(&mine.task, &theirs.task));
                theirs.inspect(|theirs| mine.followers.absorb(&theirs.followers)).is_some()
            })
        });
    }
}
