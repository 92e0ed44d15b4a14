//! Numbers everything that is made, in the same way in every run.

use cudalint_base::hash::mix;

/// A series of ids for regions, symbols and unknown values. A copy gives the same ids again, which a replay needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ids(u64);

impl Ids {
    /// The series for speculative evaluation, which no other meets.
    pub const SPECULATIVE: Ids = Ids(1 << 62);

    /// One of many series for code that runs apart from the path. The default is number 0.
    pub fn series(number: u64) -> Ids {
        Ids(number << 40)
    }

    #[inline]
    pub fn fresh(&mut self) -> u64 {
        self.0 += 1;
        mix(self.0, 0)
    }
}
