//! Which unknown numbers are the same for all the threads of a block. The replay may give those a value.

use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Pointer, RegionId, Value};
use cudalint_events::Launch;
use cudalint_symbolic::{Atom, AtomKind, Poly, Source};
use rustc_hash::FxHashSet;

use crate::state::State;

/// The values that all the threads of a block share, by the ids of symbols and of regions.
#[derive(Default)]
pub(super) struct Uniform {
    ids: FxHashSet<u64>,
    /// The ids in `ids` that come from global memory, and so may differ from block to block.
    loaded: FxHashSet<u64>,
    /// All the numbers that a thread has read from memory which is not its own.
    data: FxHashSet<u64>,
}

impl Uniform {
    /// All threads of a kernel have the same arguments. Those of a device function may have anything.
    pub fn new(launch: &Launch, state: &State, reached: &[RegionId], is_kernel: bool) -> Uniform {
        let mut uniform = Uniform::default();
        launch.grid.iter().chain(&launch.block).for_each(|axis| uniform.add(&axis.poly.clone().into()));
        if is_kernel {
            let cells = reached.iter().filter_map(|id| state.region(*id)).flat_map(|it| &it.cells);
            launch.arguments.iter().map(|it| &it.value).chain(cells.map(|it| &it.value)).for_each(|it| uniform.add(it));
            uniform.ids.extend(reached.iter().map(|it| it.0));
        }
        uniform
    }

    fn add(&mut self, value: &Value) {
        match value {
            Value::Int(int) => self.ids.extend(int.poly.symbols().iter().map(Atom::id)),
            Value::Unknown(id) => _ = self.ids.insert(*id),
            Value::Pointer(pointer) => {
                self.ids.insert(pointer.region.0);
                self.ids.extend(pointer.offset.symbols().iter().map(Atom::id));
            }
            _ => {}
        }
    }

    pub fn has_symbol(&self, atom: &Atom) -> bool {
        match atom.kind() {
            AtomKind::Symbol(Source::Constant | Source::SizeOf | Source::Input) => true,
            AtomKind::Symbol(_) => self.ids.contains(&atom.id()),
            _ => false,
        }
    }

    pub fn has(&self, poly: &Poly) -> bool {
        let varies = |atom: &Atom| match atom.kind() {
            AtomKind::Symbol(_) => !self.has_symbol(atom),
            AtomKind::Index { source: Source::Thread, .. } => true,
            AtomKind::Index { low, .. } => !self.has(low),
            _ => false,
        };
        poly.find(&varies).is_none()
    }

    pub fn has_address(&self, address: &Pointer) -> bool {
        self.ids.contains(&address.region.0) && self.has(&address.offset)
    }

    /// What all threads load from one place is the same for them, unless the kernel has stored it.
    pub fn note_load(&mut self, state: &State, address: &Pointer, value: &Value) {
        let region = state.region(address.region);
        let is_global = region.is_some_and(|it| {
            matches!(it.birth, Birth::Global(..)) && matches!(it.kind, None | Some(MemoryKind::Symbol))
        });
        if region.is_none_or(|it| it.kind != Some(MemoryKind::Local)) {
            self.data.insert(value.poly().and_then(Poly::as_atom).map_or(value.address().region.0, Atom::id));
        }
        let is_stored =
            region.is_some_and(|it| it.kind == Some(MemoryKind::Shared) || it.cell(&address.offset).is_some());
        if !is_stored && (is_global || self.ids.contains(&address.region.0)) && self.has(&address.offset) {
            self.add(value);
            let is_argument = region.is_some_and(|it| it.kind == Some(MemoryKind::Local));
            self.loaded.extend((!is_argument && !is_global).then(|| value.address().region.0));
        }
    }

    pub fn is_data(&self, id: u64) -> bool {
        self.data.contains(&id)
    }

    pub fn is_loaded(&self, id: u64) -> bool {
        self.loaded.contains(&id)
    }

    /// Whether the launch and the indices alone decide a value. `may_be_carried` also allows the numbers that a loop
    /// changes.
    pub fn is_free_of_data(&self, poly: &Poly, may_be_carried: bool) -> bool {
        poly.symbols().iter().all(|atom| match atom.kind() {
            AtomKind::Index { low, .. } => self.is_free_of_data(low, may_be_carried),
            AtomKind::Symbol(Source::Widened) => may_be_carried,
            _ => self.has_symbol(atom) && !self.is_loaded(atom.id()),
        })
    }

    pub fn note_member(&mut self, object: &Pointer, member: RegionId) {
        self.ids.extend(self.has_address(object).then_some(member.0));
    }
}
