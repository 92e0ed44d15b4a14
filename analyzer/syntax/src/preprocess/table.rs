//! The macros in force at one point of a unit.

use cudalint_base::{Name, address};
use rustc_hash::FxHashMap;

use super::macros::MacroId;

#[derive(Clone)]
pub struct MacroTable {
    /// A bit for every name that was ever defined. Nearly all look-ups are for other names, and end here.
    filter: Box<[u64; 1024]>,
    macros: FxHashMap<usize, MacroId>,
}

impl Default for MacroTable {
    fn default() -> MacroTable {
        MacroTable { filter: Box::new([0; 1024]), macros: FxHashMap::default() }
    }
}

impl MacroTable {
    fn filter_bit(name: Name) -> (usize, u64) {
        let hash = (address(name) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48;
        (hash as usize / 64, 1 << (hash % 64))
    }

    #[inline]
    pub fn get(&self, name: Name) -> Option<MacroId> {
        let (word, bit) = MacroTable::filter_bit(name);
        if self.filter[word] & bit == 0 { None } else { self.macros.get(&address(name)).copied() }
    }

    pub fn ids(&self) -> impl Iterator<Item = MacroId> {
        self.macros.values().copied()
    }

    pub fn set(&mut self, name: Name, definition: Option<MacroId>) {
        if let Some(id) = definition {
            let (word, bit) = MacroTable::filter_bit(name);
            self.filter[word] |= bit;
            self.macros.insert(address(name), id);
        } else {
            self.macros.remove(&address(name));
        }
    }
}
