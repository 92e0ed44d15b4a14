//! Joins the regions and values of two paths.

use std::mem::discriminant;
use std::rc::Rc;

use cudalint_base::hash::mix;
use cudalint_cuda::MemoryKind;
use cudalint_symbolic::{Answer, Condition, Poly, Range};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::region::{Birth, Cell, Life, Region, Rest};
use crate::state::PathState;
use crate::unwritten::Unwritten;
use crate::value::{DynamicType, Int, Notes, Pointer, RegionId, Unit, Value};

fn is_on_device_heap(region: &Region) -> bool {
    region.kind == Some(MemoryKind::DeviceHeap)
}

pub(super) struct RegionJoin<'a> {
    pub sides: [&'a PathState; 2],
    /// Holds on the first side, and not on the second.
    pub is_first: Condition,
    pub epoch: u64,
    pub joined: PathState,
    /// For a region that only the second side made, the one that the first made in its place.
    pub partners: FxHashMap<RegionId, RegionId>,
    /// Regions that the joined path may point to without knowing it.
    pub lost: Vec<RegionId>,
    pub disagree: bool,
}

impl RegionJoin<'_> {
    pub fn adopted(&self, only: &Region, is_first: bool) -> Region {
        let mut region = only.clone();
        if region.allocation().is_some() {
            let side = if is_first { self.is_first.clone() } else { self.is_first.negated() };
            let within = region.presence.map_or(Poly::ONE, |presence| presence.value());
            region.presence = Some(Rc::new(Condition::truth(&Poly::choice(&side, &within, &Poly::ZERO))));
        }
        region
    }

    pub fn region(&mut self, id: RegionId, a: &Region, b: &Region) -> Region {
        if a.presence.is_some() {
            match [self.sides[0].is_present(a), self.sides[1].is_present(b)] {
                [Answer::No, _] => return b.clone(),
                [_, Answer::No] => return a.clone(),
                _ => {}
            }
        }
        let mut region = a.clone();
        if discriminant(&a.life) != discriminant(&b.life) {
            let is_settled = |region: &Region| !matches!(region.life, Life::Unknown);
            self.disagree |=
                a.is_resource() && a.like.is_none() && a.extent.is_some() && is_settled(a) && is_settled(b);
            region.life = Life::Unknown;
        }
        if a.kind != b.kind {
            self.disagree |= a.kind.is_some() && b.kind.is_some();
            region.kind = None;
        }
        region.extent = a.extent.as_ref().zip(b.extent.as_ref()).map(|(a, b)| Poly::choice(&self.is_first, a, b));
        region.assumed = a.assumed.clone().or_else(|| b.assumed.clone());
        if a.like.is_some() != b.like.is_some() {
            region.like = a.like.clone().or_else(|| b.like.clone());
            region.invalidate_likeness();
        }
        region.contents_assumed = a.contents_assumed.clone().or_else(|| b.contents_assumed.clone());
        region.capacity.take_if(|_| a.capacity != b.capacity);
        region.is_on_host &= b.is_on_host;
        region.escaped |= b.escaped;
        region.seen_by_cuda |= b.seen_by_cuda;
        region.overwritten = a.overwritten.or(b.overwritten);
        region.unwritten = Unwritten::on_both(a, b);
        if a.rest != b.rest {
            region.rest = Rest::Unknown(self.epoch);
        }
        if a.cells != b.cells {
            region.cells.clear();
            let (mut in_a, mut in_b) = (0, 0);
            for cell in
                a.cells.iter().chain(b.cells.iter().filter(|cell| a.next_cell(&cell.offset, &mut in_a).is_none()))
            {
                if b.next_cell(&cell.offset, &mut in_b).is_some_and(|it| it == cell && !std::ptr::eq(it, cell)) {
                    region.cells.push(cell.clone());
                    continue;
                }
                let [mine, theirs] = [a, b].map(|side| side.read(id, &cell.offset, cell.size));
                let value = self.value(&mine, &theirs, mix(id.0, cell.offset.id()));
                region.cells.push(Cell { value, ..cell.clone() });
            }
        }
        region
    }

    /// The region, if this side alone has allocated it.
    fn new_on(&self, side: usize, value: &Value) -> Option<&Region> {
        let id = value.region().filter(|id| self.sides[1 - side].region(*id).is_none())?;
        self.sides[side].region(id).filter(|region| matches!(region.birth, Birth::Allocated(_)))
    }

    pub fn value(&mut self, a: &Value, b: &Value, place: u64) -> Value {
        let is_nothing = |value: &Value| *value == Value::Unset || *value == Value::ZERO;
        let number = |value: &Value| match value {
            Value::Int(int) => Some(int.clone()),
            Value::Unknown(id) => Some(Int::opaque(*id, Range::ALL)),
            _ => None,
        };
        match (a, b) {
            _ if a == b => return a.clone(),
            (Value::Unknown(_), Value::Unknown(_)) => {}
            (Value::Pointer(x), Value::Pointer(y)) if x.region == y.region => {
                return Pointer { region: x.region, offset: Poly::choice(&self.is_first, &x.offset, &y.offset) }.into();
            }
            (Value::Pointer(x), Value::Pointer(y)) if x.offset == y.offset && self.are_partners(a, b) => {
                if *self.partners.entry(y.region).or_insert(x.region) == x.region {
                    return a.clone();
                }
            }
            _ if is_nothing(b) && self.new_on(0, a).is_some() => return a.clone(),
            _ if is_nothing(a) && self.new_on(1, b).is_some() => return b.clone(),
            // What one thread stores, the host finds.
            (Value::Pointer(_), Value::Unknown(_)) if self.new_on(0, a).is_some_and(is_on_device_heap) => {
                return a.clone();
            }
            (Value::Unknown(_), Value::Pointer(_)) if self.new_on(1, b).is_some_and(is_on_device_heap) => {
                return b.clone();
            }
            (Value::Unset, other) | (other, Value::Unset) if *other != Value::ZERO => return other.clone(),
            (Value::Class(x), Value::Class(y)) if x.class == y.class => {
                return Value::Class(DynamicType { is_from_host: false, ..*x });
            }
            (Value::Function(_) | Value::Class(_), Value::Function(_) | Value::Class(_)) => self.disagree = true,
            _ => {
                if let Some((x, y)) = number(a).zip(number(b)) {
                    return choose_int(&self.is_first, &x, &y).into();
                }
            }
        }
        for (side, value, other) in [(0, a, b), (1, b, a)] {
            let Some(id) = value.region() else { continue };
            let Some(region) = self.sides[side].region(id) else { continue };
            if *other == Value::ZERO
                && self.sides[1 - side]
                    .region(id)
                    .is_some_and(|there| self.sides[1 - side].is_present(there) == Answer::No)
            {
                return value.clone();
            }
            let is_known = other.region().is_none_or(|other| self.sides[1 - side].region(other).is_some());
            self.disagree |= region.matters() && is_known && !matches!(other, Value::Unknown(_));
            self.lost.push(id);
        }
        Value::Unknown(mix(self.epoch, place))
    }

    fn are_partners(&self, a: &Value, b: &Value) -> bool {
        self.new_on(0, a).zip(self.new_on(1, b)).is_some_and(|(a, b)| {
            let is_simple = |region: &Region| region.is_live() && region.shape().is_none() && region.handle().is_none();
            a.kind == b.kind && a.allocator() == b.allocator() && is_simple(a) && is_simple(b)
        })
    }

    /// Two allocations that stand in each other's place become one.
    pub fn unify_partners(&mut self) {
        // Two that are joined may hold further partners.
        let mut done = FxHashSet::default();
        let next = |partners: &FxHashMap<RegionId, RegionId>, done: &FxHashSet<RegionId>| {
            partners
                .iter()
                .map(|(second, first)| (*second, *first))
                .filter(|it| !done.contains(&it.0))
                .min_by_key(|it| it.0.0)
        };
        while let Some((second, first)) = next(&self.partners, &done) {
            done.insert(second);
            let Some((a, b)) = self.sides[0].region(first).zip(self.sides[1].region(second)) else { continue };
            let mut region = self.region(first, &Region { presence: None, ..a.clone() }, b);
            if a.presence.is_some() || b.presence.is_some() {
                let [a, b] = [a, b].map(|side| side.presence.as_ref().map_or(Poly::ONE, |presence| presence.value()));
                region.presence = Some(Rc::new(Condition::truth(&Poly::choice(&self.is_first, &a, &b))));
            }
            self.joined.regions.insert(first.0, region);
            self.joined.regions.remove(second.0);
        }
    }
}

pub fn choose_int(condition: &Condition, yes: &Int, no: &Int) -> Int {
    let poly = Poly::choice(condition, &yes.poly, &no.poly);
    if yes.notes.is_none() && no.notes.is_none() {
        return poly.into();
    }
    let unit = match (yes.unit(), no.unit()) {
        (Unit::Plain, Unit::Plain) => Unit::Plain,
        (Unit::Bytes(a), Unit::Bytes(b)) if a.size == b.size => yes.unit().clone(),
        (unit, _) if no.poly.is_zero() => unit.clone(),
        (_, unit) if yes.poly.is_zero() => unit.clone(),
        _ => Unit::Mixed,
    };
    let divisor = yes.divisor().filter(|divisor| no.divisor() == Some(divisor)).cloned();
    let products = if yes.products().is_empty() { no.products() } else { yes.products() }.to_vec();
    Int::noted(poly, Notes { unit, overflow: yes.overflow().or(no.overflow()).cloned(), divisor, products })
}
