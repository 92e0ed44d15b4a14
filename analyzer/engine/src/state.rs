//! One path: the domain's state, with what the trackers keep beside it.

use std::ops::{Deref, DerefMut};

use cudalint_domain::{PathState, Shared};

use crate::track::Parts;

/// Copies share their structure, so a fork is cheap.
#[derive(Clone, Debug)]
pub(crate) struct State(Shared<Parts>);

impl From<Parts> for State {
    fn from(parts: Parts) -> State {
        State(Shared::new(parts))
    }
}

impl Default for State {
    fn default() -> State {
        thread_local!(static BLANK: State = Parts::default().into());
        BLANK.with(State::clone)
    }
}

impl Deref for State {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl DerefMut for State {
    fn deref_mut(&mut self) -> &mut Parts {
        &mut self.0
    }
}

impl Deref for Parts {
    type Target = PathState;

    fn deref(&self) -> &PathState {
        &self.core
    }
}

impl DerefMut for Parts {
    fn deref_mut(&mut self) -> &mut PathState {
        &mut self.core
    }
}
