//! A progress bar on standard error, for runs that take more than a second.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const DELAY: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// Runs `work`, which reports how many units are done and of how many. The bar is gone when this returns.
pub fn show<T>(enabled: bool, work: impl FnOnce(&(dyn Fn(usize, usize) + Sync)) -> T) -> T {
    if !enabled {
        return work(&|_, _| {});
    }
    let bar = &ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden());
    if let Ok(style) = ProgressStyle::with_template("linting {wide_bar} {pos}/{len} {elapsed}") {
        bar.set_style(style);
    }
    std::thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let runs_for = |time| finished.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if runs_for(DELAY) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                while runs_for(TICK) {
                    bar.tick();
                }
                bar.finish_and_clear();
            }
        });
        work(&|done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        })
    })
}
