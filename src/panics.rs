//! Turns panics into one plain sentence each, in place of Rust's own report.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

static PLACES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// From here on, a panic prints nothing.
pub fn record() {
    std::panic::set_hook(Box::new(|panic| {
        PLACES.lock().unwrap_or_else(PoisonError::into_inner).extend(panic.location().map(ToString::to_string));
    }));
}

/// A sentence for each place in cudalint's code that has panicked.
pub fn describe() -> Vec<String> {
    let version = env!("CARGO_PKG_VERSION");
    let places = PLACES.lock().unwrap_or_else(PoisonError::into_inner);
    places.iter().map(|place| format!("cudalint {version} has a bug at {place}; please report it")).collect()
}
