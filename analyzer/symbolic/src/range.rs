//! Closed intervals of integers.

use cudalint_base::integer::IntType;

use super::poly::divide;

/// Bounds at or beyond this stand for infinity.
const HUGE: i128 = 1 << 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub const ALL: Range = Range { low: -HUGE, high: HUGE };

    pub fn new(low: i128, high: i128) -> Range {
        // Sums of a few bounds never come back from `HUGE` to below half of it, so infinity stays infinite.
        let low = if low <= -HUGE / 2 { -HUGE } else { low.min(HUGE / 4) };
        let high = if high >= HUGE / 2 { HUGE } else { high.max(-HUGE / 4) };
        Range { low, high }
    }

    pub fn exactly(value: i128) -> Range {
        Range::new(value, value)
    }

    pub fn at_least(low: i128) -> Range {
        Range::new(low, HUGE)
    }

    pub fn at_most(high: i128) -> Range {
        Range::new(-HUGE, high)
    }

    pub fn of(ty: IntType) -> Range {
        let bits = u32::from(ty.bits.clamp(1, 99));
        if ty.signed { Range::new(-(1 << (bits - 1)), (1 << (bits - 1)) - 1) } else { Range::new(0, (1 << bits) - 1) }
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn contains(self, value: i128) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn within(self, other: Range) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn meet(self, other: Range) -> Range {
        Range { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn hull(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn plus(self, other: Range) -> Range {
        Range::new(self.low + other.low, self.high + other.high)
    }

    pub fn times(self, other: Range) -> Range {
        if other == Range::exactly(1) {
            return self;
        } else if self == Range::exactly(1) {
            return other;
        }
        if let (Ok(factor), Ok(low), Ok(high)) =
            (i64::try_from(self.low), i64::try_from(other.low), i64::try_from(other.high))
            && self.low == self.high
        {
            let [a, b] = [low, high].map(|bound| i128::from(factor) * i128::from(bound));
            return Range::new(a.min(b), a.max(b));
        }
        let corners = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        let products = corners.map(|(a, b)| match (i64::try_from(a), i64::try_from(b)) {
            (Ok(a), Ok(b)) => i128::from(a) * i128::from(b),
            _ => a.saturating_mul(b),
        });
        Range::new(products.into_iter().fold(HUGE, i128::min), products.into_iter().fold(-HUGE, i128::max))
    }

    /// The quotients of C's division.
    pub fn divided(self, divisor: Range) -> Range {
        if divisor.low < 0 || divisor.high < 1 {
            let most = self.low.abs().max(self.high.abs());
            return Range::new(-most, most);
        }
        let (least, most) = (divisor.low.max(1), divisor.high);
        let quotient = |bound: i128, by: i128| if bound.abs() == HUGE { bound } else { divide(bound, by).0 };
        Range::new(
            quotient(self.low, if self.low < 0 { least } else { most }),
            quotient(self.high, if self.high < 0 { most } else { least }),
        )
    }
}
