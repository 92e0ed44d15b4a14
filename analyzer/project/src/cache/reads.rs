//! Collects the questions that the running thread asks.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

/// The questions that a result rests on, by their numbers in this run's cache.
#[derive(Clone, Default)]
pub struct Reads(pub(super) FxHashSet<u32>);

thread_local! {
    static CURRENT: RefCell<Option<Reads>> = const { RefCell::new(None) };
}

/// Gives the thread its earlier collection back, also after a panic.
struct Outer(Option<Reads>);

impl Drop for Outer {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

impl Reads {
    /// What `work` asks on this thread. It does not count for the caller, unless that replays it.
    pub fn of<T>(work: impl FnOnce() -> T) -> (T, Reads) {
        let _outer = Outer(CURRENT.replace(Some(Reads::default())));
        (work(), CURRENT.take().unwrap_or_default())
    }

    /// The running work rests on these too. Whatever hands out a result that it has kept must call this.
    pub fn replay(&self) {
        note(|| self.0.iter().copied());
    }

    pub fn add(&mut self, more: &Reads) {
        self.0.extend(&more.0);
    }
}

pub(super) fn note<I: IntoIterator<Item = u32>>(questions: impl FnOnce() -> I) {
    CURRENT.with_borrow_mut(|current| current.iter_mut().zip([questions]).for_each(|(it, all)| it.0.extend(all())));
}

/// Runs `work` without noting its questions, for work whose answer is checked as a whole.
pub fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    let _outer = Outer(CURRENT.take());
    work()
}
