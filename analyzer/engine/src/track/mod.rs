//! The facts that rules need beyond values and regions: one tracker for each kind.
//!
//! The evaluator tells every tracker what happens, through the hooks of [`Tracker`]. A tracker keeps what holds for the
//! whole entry point in itself, and what holds on one path in its [`Tracker::Path`]. It tells the rules by events.
//! To add one, write its module and list it in `trackers!` below.

mod attributes;
mod blocks;
mod cx;
mod devices;
mod event_records;
mod footprints;
pub(crate) mod graphs;
mod hooks;
mod indices;
mod leaks;
mod lent_streams;
mod libraries;
mod overwrites;
mod products;
mod sides;
mod statuses;
pub(crate) mod streams;
pub(crate) mod tensors;
pub(crate) mod threads;
mod unset;
mod unwritten;

use std::fmt::Debug;

use cudalint_domain::{PathState, Shared, Value};

pub(crate) use self::cx::Cx;
pub(crate) use self::hooks::{Call, Control, Flow, MemoryAccess, Operation, Pass, Start, TensorCall, Unseen};
use crate::exec::Executor;

/// Hears what the evaluator does. Its hooks also run while the path is muted, as in a replay. Events are dropped then,
/// but changes to a tracker are not.
#[allow(unused_variables)]
pub(crate) trait Tracker: Default {
    /// What it keeps on each path; `()` for nothing.
    type Path: PathFact;

    /// A load or a store that may matter: not one of a variable that only the running code has.
    fn access(&mut self, cx: &mut Cx, access: &MemoryAccess) {}
    /// A value goes from one place to another.
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {}
    /// A comparison or other built-in operator on two integers.
    fn operator(&mut self, cx: &mut Cx, operation: &Operation) {}
    /// The program reads a value, or it goes where it is no longer followed.
    fn escape(&mut self, value: &Value) {}
    fn call(&mut self, cx: &mut Cx, call: &Call) {}
    /// Execution enters or leaves a statement, a function, a loop or a kernel.
    fn control(&mut self, cx: &mut Cx, control: &Control) {}
    /// The entry point and all its callbacks have run.
    fn end(&mut self, cx: &mut Cx) {}
}

/// A tracker's piece of a path's state. It is copied at every fork, so a large one goes in a [`Shared`].
#[allow(unused_variables)]
pub(crate) trait PathFact: Clone + Debug + Default {
    /// Keeps what holds on both paths.
    fn join(&mut self, other: &Self);

    /// Whether two paths are worth keeping apart. `by_input` says that the program's user chooses between them.
    fn disagrees(&self, other: &Self, by_input: bool) -> bool {
        false
    }

    /// Whether a loop's pass that began with `before` makes the next few worth running as written.
    fn wants_more_passes(&self, before: &Self) -> bool {
        false
    }
}

impl PathFact for () {
    fn join(&mut self, (): &()) {}
}

impl<T: PathFact> PathFact for Shared<T> {
    fn join(&mut self, other: &Self) {
        if !self.is(other) {
            T::join(self, other);
        }
    }

    fn disagrees(&self, other: &Self, by_input: bool) -> bool {
        T::disagrees(self, other, by_input)
    }

    fn wants_more_passes(&self, before: &Self) -> bool {
        T::wants_more_passes(self, before)
    }
}

macro_rules! trackers {
    ($($name:ident: $tracker:ty,)*) => {
        /// What each tracker has seen in one entry point.
        #[derive(Default)]
        pub(crate) struct Trackers {
            $(pub $name: $tracker,)*
        }

        /// One path: the domain's state, and each tracker's piece.
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Parts {
            pub core: PathState,
            $(pub $name: <$tracker as Tracker>::Path,)*
        }

        impl Parts {
            pub fn disagrees(&self, other: &Parts, by_input: bool) -> bool {
                $(self.$name.disagrees(&other.$name, by_input))||*
            }

            pub fn wants_more_passes(&self, before: &Parts) -> bool {
                $(self.$name.wants_more_passes(&before.$name))||*
            }

            /// `core` is the join of the two paths' own.
            pub fn joined(&self, other: &Parts, core: PathState) -> Parts {
                let mut joined = Parts { core, $($name: Clone::clone(&self.$name),)* };
                $(joined.$name.join(&other.$name);)*
                joined
            }
        }

        trackers!(@hooks [$($name)*] on_access access MemoryAccess);
        trackers!(@hooks [$($name)*] on_flow flow Flow);
        trackers!(@hooks [$($name)*] on_operator operator Operation);
        trackers!(@hooks [$($name)*] on_call call Call);
        trackers!(@hooks [$($name)*] on_control control Control);

        impl Executor<'_, '_> {
            #[inline]
            pub(crate) fn on_escape(&mut self, value: &Value) {
                $(self.trackers.$name.escape(value);)*
            }

            pub(crate) fn on_end(&mut self) {
                let (trackers, mut cx) = self.tracking();
                $(trackers.$name.end(&mut cx);)*
            }
        }
    };
    (@hooks [$($name:ident)*] $method:ident $hook:ident $argument:ident) => {
        impl Executor<'_, '_> {
            #[inline]
            pub(crate) fn $method(&mut self, what: &$argument) {
                let (trackers, mut cx) = self.tracking();
                $(trackers.$name.$hook(&mut cx, what);)*
            }
        }
    };
}

// Each hook goes to them in this order.
trackers! {
    statuses: statuses::Statuses,
    devices: devices::Devices,
    threads: threads::Threads,
    attributes: attributes::Attributes,
    streams: streams::Streams,
    graphs: graphs::Graphs,
    blocks: blocks::Blocks,
    indices: indices::Indices,
    products: products::Products,
    footprints: footprints::Footprints,
    unset: unset::UnsetLocals,
    leaks: leaks::Leaks,
    overwrites: overwrites::Overwrites,
    sides: sides::Sides,
    event_records: event_records::EventRecords,
    tensors: tensors::Tensors,
    lent_streams: lent_streams::LentStreams,
    libraries: libraries::Libraries,
    unwritten: unwritten::Unwritten,
}
