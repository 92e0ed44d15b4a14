//! What one run of a kernel does with unwritten bytes.
//!
//! Its threads and passes run in no known order, so each of its stores may come before each of its loads. Only an
//! update, which depends on what it replaces, cannot come first.

use cudalint_base::hash::mix;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Bytes, Pointer, RegionId, Value, widen};
use cudalint_events::Launch;
use cudalint_events::contents::Reader;
use cudalint_symbolic::{Answer, Atom, Condition, Poly};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{bytes, is_first_time, take_as_written, tell};
use crate::track::{Cx, Flow, MemoryAccess, Pass};

#[derive(Default)]
pub(super) struct KernelRun {
    /// The regions that it is given, be their contents known or not.
    given: FxHashSet<RegionId>,
    /// The symbols in its launch, which all threads share.
    common: Vec<Atom>,
    /// The ids of the numbers that it has loaded from memory.
    data: FxHashSet<u64>,
    /// The load that is being made, and the earlier ones by the keys of their values.
    loading: Option<Load>,
    loads: FxHashMap<u64, Load>,
    uses: Vec<Use>,
    writes: Vec<Write>,
    /// All the regions that it may have stored to.
    targets: FxHashSet<RegionId>,
    /// It has stored through a pointer that may point anywhere.
    stores_anywhere: bool,
    /// It may write more than has been seen: in a loop's later passes, or after an `assert` that seems to fail.
    is_partial: bool,
}

#[derive(Clone)]
struct Load {
    address: Pointer,
    size: Poly,
    span: Span,
}

/// A load whose value the kernel depends on.
struct Use {
    load: Load,
    reached: Vec<Bytes>,
    /// Only some data leads to it.
    is_behind_data: bool,
    updates: bool,
}

struct Write {
    region: RegionId,
    bytes: Bytes,
    is_update: bool,
}

fn key(address: &Pointer) -> u64 {
    mix(address.region.0, address.offset.id())
}

impl KernelRun {
    pub fn begin(cx: &Cx, reached: &[RegionId]) -> Option<KernelRun> {
        let launch = cx.context.launch.as_ref()?;
        reached.iter().find(|id| cx.state.unwritten_in(**id).is_some())?;
        let mut numbers = cx.state.numbers_copied(reached);
        numbers.extend(launch.grid.iter().chain(&launch.block).map(|axis| axis.poly.clone()));
        numbers.extend(launch.arguments.iter().map(|it| it.value.poly().cloned().unwrap_or(it.pointer().offset)));
        let buffers = cx.buffers_of(launch.arguments.iter().map(|it| &it.value));
        Some(KernelRun {
            given: reached.iter().copied().chain(buffers).collect(),
            common: numbers.iter().flat_map(Poly::symbols).collect(),
            ..KernelRun::default()
        })
    }

    pub fn access(&mut self, cx: &mut Cx, &MemoryAccess { address, size, writes, span }: &MemoryAccess) {
        if !self.loads.is_empty() {
            address.offset.symbols().into_iter().for_each(|index| self.depend_on(cx, Poly::from(index).id()));
        }
        if writes {
            self.note_target(cx, address.region);
        }
        if cx.state.unwritten_in(address.region).is_none() {
            return;
        }
        let load = Load { address: address.clone(), size: size.clone(), span: cx.site_at(span).span };
        if cx.context.is_atomic {
            self.note_use(cx, load);
            self.note_write(cx, address, size);
        } else if writes {
            self.note_write(cx, address, size);
        } else {
            self.loading = Some(load);
        }
    }

    pub fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        match *flow {
            Flow::Loaded { address, value } => {
                if cx.context.is_atomic {
                    self.note_target(cx, address.region);
                }
                if cx.state.region(address.region).is_none_or(|it| it.kind != Some(MemoryKind::Local)) {
                    self.data.extend(value.poly().and_then(Poly::as_atom).map(Atom::id));
                }
                self.loads.extend(self.loading.take().filter(|it| it.address == *address).map(|it| (value.key(), it)));
            }
            Flow::Stored { address, .. } => self.note_target(cx, address.region),
            // A region that it is given is invalidated then.
            Flow::HandedOver { value: Value::Pointer(pointer), .. } if !self.given.contains(&pointer.region) => {
                self.note_target(cx, pointer.region)
            }
            // As in `beta * c[i]`, where a `beta` of 0 says that `c` has no contents.
            Flow::Multiplied([a, b]) => {
                let arguments = || cx.context.launch.iter().flat_map(|launch| &launch.arguments);
                let may_be_zero = |factor: &Value| match factor {
                    Value::Float(factor) => *factor == 0.0,
                    Value::Unknown(_) => arguments().any(|it| it.value == *factor),
                    _ => factor.constant() == Some(0),
                };
                for (_, scaled) in [(a, b), (b, a)].into_iter().filter(|(factor, _)| may_be_zero(&factor.value)) {
                    self.loads.remove(&scaled.value.key());
                }
            }
            Flow::Computed(operands) => operands.iter().for_each(|it| self.depend_on(cx, it.value.key())),
            _ => {}
        }
    }

    /// The pass that stands for many has started with a known number, such as a flag, and changed it.
    pub fn note_pass(&mut self, pass: &Pass) {
        let mut changes = pass.ends.iter().flat_map(|end| widen::changes(pass.start, end, None, &FxHashMap::default()));
        self.is_partial = self.is_partial || changes.any(|(_, before, _)| before.constant().is_some());
    }

    pub fn note_assert(&mut self, cx: &Cx, claim: &Condition) {
        self.is_partial |= cx.state.facts.decide(claim) == Answer::No;
    }

    /// A pointer of unknown origin, such as that to a member of an unknown type, may be to any memory.
    fn note_target(&mut self, cx: &Cx, id: RegionId) {
        let region = cx.state.region(id);
        if id.is_real() && region.is_none_or(|it| !matches!(it.kind, Some(MemoryKind::Local | MemoryKind::Shared))) {
            self.targets.insert(id);
            self.stores_anywhere |= !self.given.contains(&id)
                && region.is_none_or(|it| matches!(it.birth, Birth::Foreign) && it.like.is_none());
        }
    }

    fn depend_on(&mut self, cx: &mut Cx, value: u64) {
        if let Some(load) = self.loads.get(&value) {
            self.note_use(cx, load.clone());
        }
    }

    fn note_use(&mut self, cx: &mut Cx, load: Load) {
        let Some(launch) = cx.context.launch.as_ref().filter(|_| !cx.is_muted) else { return };
        cx.state.unwritten.used.insert(key(&load.address), ());
        if self.uses.iter().any(|it| it.load.span == load.span && it.load.address.region == load.address.region) {
            return;
        }
        let facts = &cx.state.facts;
        let tests = Vec::from_iter(cx.state.decisions_since(launch.decisions).flat_map(Condition::conjuncts));
        let open =
            || tests.iter().map(Condition::poly).filter(|it| !it.sources().has_index() && !it.sources().is_free());
        // A kernel's flags say which of its arguments are in use.
        if open().any(|test| test.symbols().iter().all(|it| self.common.contains(it))) || !facts.has_model(&tests) {
            return;
        }
        let is_behind_data =
            open().next().is_some() || !facts.conditions_on(&|it| self.data.contains(&it.id())).is_empty();
        let reached = bytes::reached(facts, &load.address.offset, &load.size);
        self.uses.push(Use { load, reached, is_behind_data, updates: false });
    }

    fn note_write(&mut self, cx: &Cx, address: &Pointer, size: &Poly) {
        let (region, is_update) = (address.region, cx.state.unwritten.used.get(key(address)).is_some());
        self.uses.iter_mut().filter(|it| is_update && it.load.address == *address).for_each(|it| it.updates = true);
        let bytes = bytes::hull(&cx.state.facts, &address.offset, size, |it| self.common.contains(it));
        if !self.writes.iter().any(|it| it.region == region && it.bytes == bytes && it.is_update == is_update) {
            self.writes.push(Write { region, bytes, is_update });
        }
    }

    /// On the host's path again. If the kernel depends on unwritten bytes, returns where its results may be.
    pub fn end(self, cx: &mut Cx, launch: &Launch) -> Option<Vec<RegionId>> {
        if self.stores_anywhere {
            take_as_written(cx, self.given);
            return None;
        }
        let mut is_found = false;
        self.apply_writes(cx, false);
        for Use { load, reached, is_behind_data, updates } in &self.uses {
            let region = load.address.region;
            let is_unwritten = cx.state.unwritten_in(region).is_some_and(|unwritten| match is_behind_data {
                true => *updates && unwritten.is_whole(),
                false => unwritten.is_whole() || reached.iter().any(|it| unwritten.holds(it, &cx.state.facts)),
            });
            if is_unwritten && is_first_time(cx) {
                tell(cx, &launch.site, Reader::Kernel { load: load.span, updates: *updates }, region);
                is_found = true;
            }
        }
        self.apply_writes(cx, true);
        if self.is_partial {
            take_as_written(cx, self.given);
        }
        is_found.then(|| self.targets.into_iter().collect())
    }

    fn apply_writes(&self, cx: &mut Cx, updates: bool) {
        for Write { region, bytes: (start, stop), .. } in self.writes.iter().filter(|it| it.is_update == updates) {
            cx.state.note_write(&region.start().plus(start), Some(&(stop - start)));
        }
    }
}
