//! Rules about the order of queued work.

pub mod event_timing;
pub mod host_access_before_sync;
pub mod stream_ignored;
pub mod stream_race;

use cudalint_events::schedule::Mode;

fn doing(mode: Mode) -> &'static str {
    if mode == Mode::Read { "reading" } else { "writing" }
}
