//! The sets of numbers that a replay tries for what the host has left open.

use cudalint_events::Launch;
use cudalint_symbolic::{Source, USUAL_SIZE};

use super::open::Open;

/// A count for which a block that takes many elements at a time makes a second pass.
const LARGE: i128 = 1 << 16;

/// The values that one replay tries for each sort of open symbol, and the block that it looks at.
#[derive(Clone, Copy)]
pub(super) struct Scenario {
    /// What a run-time input is taken to be.
    pub input: i128,
    /// What a value out of sight is taken to be.
    pub hidden: i128,
    /// What a value out of sight is taken to be, if the block's shape depends on it.
    pub hidden_in_shape: i128,
    /// What an unknown constant is taken to be. `None` is the block's width.
    pub constant: Option<i128>,
    /// What the unknown size of a type is taken to be.
    pub type_size: i128,
    /// No two values out of sight are equal, and those from memory are small.
    pub is_uneven: bool,
    /// The arguments that only choose among branches have no value.
    pub leaves_flags: bool,
    /// The numbers that the kernel reads from memory are given no value.
    pub leaves_data: bool,
    pub is_last_block: bool,
    /// Its block is the widest that the kernel's arrays and assertions allow.
    is_fitted: bool,
}

impl Scenario {
    pub const FIRST: Scenario = Scenario::round(2048);
    /// The block at the end of the grid, where inputs may leave some threads without work.
    pub const EDGES: [Scenario; 2] = [
        Scenario { is_last_block: true, ..Scenario::round(2048) },
        Scenario { input: 1000, is_last_block: true, ..Scenario::round(2048) },
    ];

    const fn round(size: i128) -> Scenario {
        Scenario {
            input: size,
            hidden: size,
            hidden_in_shape: size,
            constant: None,
            type_size: USUAL_SIZE,
            is_uneven: false,
            leaves_flags: false,
            leaves_data: false,
            is_last_block: false,
            is_fitted: false,
        }
    }

    /// The scenarios to try in turn. The first in which the kernel can run is the usual one.
    pub fn candidates(open: &Open) -> impl Iterator<Item = Scenario> {
        let fitted = [512, 256, 128].map(|side| Scenario { hidden_in_shape: side, is_fitted: true, ..Scenario::FIRST });
        let fitted = fitted.into_iter().filter(|_| open.in_shape == 1);
        [Scenario::FIRST].into_iter().chain(fitted).chain([64, 32, 8].map(Scenario::round))
    }

    /// The scenarios that may lead to the accesses which this one has not reached.
    pub fn relatives(&self, open: &Open) -> impl Iterator<Item = Scenario> {
        let open_ended = Scenario { leaves_flags: true, ..*self };
        let with_flags = (!open.flags.is_empty()).then_some(open_ended);
        let with_data = (!open.loaded.is_empty()).then_some(Scenario { leaves_data: true, ..open_ended });
        [with_flags, with_data, open.has_constant().then_some(Scenario { constant: Some(4), ..open_ended })]
            .into_iter()
            .flatten()
    }

    /// The scenarios with counts so large that a loop comes round again, if some loop goes by a count.
    pub fn enlarged(&self, open: &Open) -> impl Iterator<Item = Scenario> {
        let large = Scenario { input: LARGE, hidden: LARGE, leaves_flags: true, ..*self };
        let with_small_steps = open.has_constant().then_some(Scenario { constant: Some(4), ..large });
        [Some(large), with_small_steps].into_iter().flatten().filter(|_| open.has_passes)
    }

    /// This scenario with as few threads as can meet.
    pub fn narrowest(&self) -> Scenario {
        Scenario { hidden_in_shape: 2, constant: Some(self.hidden), is_uneven: true, ..*self }
    }

    /// The scenarios with small counts, with small constants, and with types that have room for their members.
    /// `is_narrow` adds narrow blocks, which tell only of a race between two stores.
    pub fn modest(&self, open: &Open, is_narrow: bool) -> impl Iterator<Item = Scenario> {
        let with_constant = |constant| Scenario { constant: Some(constant), ..*self };
        let narrow = is_narrow.then_some([32, 4].map(|side| Scenario { hidden_in_shape: side, ..*self }));
        let has_type = open.symbols.iter().any(|it| it.0.sources().has(Source::SizeOf));
        [Scenario { hidden: 8, ..*self }, with_constant(4), with_constant(32)]
            .into_iter()
            .chain(has_type.then_some(Scenario { type_size: 64, ..*self }))
            .chain(narrow.into_iter().flatten())
    }

    /// This scenario with other values for what is out of sight.
    pub fn varied(&self, open: &Open, launch: &Launch) -> Scenario {
        let hidden_axes = launch.block.iter().filter(|axis| !axis.poly.sources().is_free()).count();
        let side = if hidden_axes > open.flat.len() + 1 { 8 } else { 64 };
        Scenario {
            hidden: self.hidden * 3 / 2,
            hidden_in_shape: if self.is_fitted { self.hidden_in_shape } else { self.hidden.min(side) },
            constant: self.constant.map(|it| it * 2),
            is_uneven: true,
            ..*self
        }
    }
}
