//! The kinds of event, to which rules subscribe.

use crate::Event;

macro_rules! kinds {
    ($($kind:ident)*) => {
        /// An [`Event`] without its contents.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum EventKind { $($kind,)* }

        impl EventKind {
            pub const ALL: &[EventKind] = &[$(EventKind::$kind,)*];
        }

        impl Event<'_> {
            pub fn kind(&self) -> EventKind {
                match self { $(Event::$kind { .. } => EventKind::$kind,)* }
            }
        }
    };
}

kinds! {
    Allocate Release Destroy Use Range Transfer Access BothSides Launch Hazard Guards RemainderComputed Widen WideIndex Footprint
    UnsetLocal Shuffle Count Advance UnsetFields Status WaitsForLastRecord Tensor Thread Argument Library Contents
    IgnoredStream Schedule Leak
}

impl EventKind {
    /// Whether such an event may come from what some earlier kernel has touched or tested, as opposed to the values at
    /// the event's own site.
    pub fn rests_on_kernels(self) -> bool {
        use EventKind::*;
        !matches!(self, Allocate | Release | Destroy | Use | Range | Transfer | Access | Launch | Argument | Library)
    }
}
