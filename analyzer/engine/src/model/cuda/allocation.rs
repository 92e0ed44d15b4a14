//! Calls that make, lend and end memory and handles.

use std::rc::Rc;

use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, HandleKind, Role};
use cudalint_domain::{
    Allocation, Allocator, Birth, Cause, Element, Ending, Int, Life, Notes, Pointer, Region, RegionId, Rest, Scale,
    Shape, Site, Unit, Value,
};
use cudalint_events::{Argument, Event};
use cudalint_sema::{Entity, SIZE, Type};
use cudalint_symbolic::{Condition, Poly, Range};

use super::ApiCall;
use crate::exec::Executor;

/// The values of `cudaChannelFormatKind` for signed, unsigned and floating-point channels.
const PLAIN_CHANNELS: [i128; 3] = [0, 1, 2];

impl<'p> Executor<'_, 'p> {
    pub(super) fn allocate_by(&mut self, call: &ApiCall<'p>, kind: MemoryKind) -> Pointer {
        let out = call.passed(Role::Out);
        let element =
            out.and_then(|out| self.element_of(out.given.uncast.pointee()?)).filter(|_| kind != MemoryKind::Array);
        let extent = call.passed(Role::Extent).map(|it| self.parameters(it, false));
        let width = call.get(Role::Bytes).cloned().or_else(|| Some(self.member_argument(extent.as_ref()?, "width")));
        let mut allocation = Allocation {
            hops: out.filter(|out| !self.is_own_variable(&out.argument)).map_or(0, |out| out.argument.hops),
            receiver: out.and_then(|out| self.name_at(&out.argument.pointer())),
            element: element.clone(),
            flags: call.get(Role::Flags).map(|flags| self.number(flags)),
            ..Allocation::new(call.site.clone(), Allocator::Cuda)
        };
        let height = call.get(Role::Height).cloned().or_else(|| Some(self.member_argument(extent.as_ref()?, "height")));
        let depth = extent.as_ref().map(|extent| self.member_argument(extent, "depth"));
        let [height, depth] = [height, depth].map(|it| it.map(|it| self.number(&it)));
        if kind == MemoryKind::Array {
            allocation.shape = self.array_shape(call, width, height, depth);
        } else if let Some(width) = width {
            self.emit(&Event::Allocate { site: &call.site, size: &width, element: element.as_ref() });
            let bytes = self.int(&width.value);
            allocation.shape = height.map(|height| {
                let pitch = self.opaque(Range::new(1, 1 << 40));
                self.state.facts.assume(&Condition::at_most(&bytes.poly, &pitch));
                Shape {
                    width: bytes.poly.clone(),
                    height,
                    depth: depth.unwrap_or(Poly::ONE),
                    pitch: Some(pitch),
                    element: Poly::ONE,
                }
            });
            allocation.size_span = allocation.shape.is_none().then_some(width.span);
            allocation.size = Some(bytes);
        }
        let shape = allocation.shape.clone();
        let made = self.allocate(kind, allocation, Rest::default());
        let region = self.state.region_mut(made.region);
        region.seen_by_cuda = true;
        let pitch = shape.as_ref().and_then(|shape| {
            let pitch = shape.pitch.clone()?;
            region.extent = Some(&(&pitch * &shape.height) * &shape.depth);
            let scale = Scale { ty: Type::Void, size: Poly::ONE, span: call.site.span, of_expression: false };
            Some(Value::from(Int::noted(pitch, Notes { unit: Unit::Bytes(Rc::new(scale)), ..Notes::default() })))
        });
        self.give_out(call, made.clone().into());
        if let Some(((pitch, shape), out)) = pitch.zip(shape).zip(out) {
            match call.get(Role::OutPitch) {
                Some(place) => self.store(&place.pointer(), &Type::Int(SIZE), pitch, place.span),
                None => {
                    for (offset, value) in [(8, pitch), (16, shape.width.into()), (24, shape.height.into())] {
                        self.write(&out.argument.pointer().at(offset), &Type::Int(SIZE), value);
                    }
                }
            }
        }
        made
    }

    fn is_own_variable(&self, address: &Argument) -> bool {
        let region = self.state.region(address.pointer().region);
        matches!(region.map(|it| &it.birth), Some(Birth::Local(name, _)) if matches!(self.frame.scope.own(*name), Some(Entity::Local(local)) if RegionId::of(local) == address.pointer().region))
    }

    /// Writes a pointer or a handle through the call's out-parameter.
    pub(crate) fn give_out(&mut self, call: &ApiCall<'p>, value: Value) {
        if let Some(out) = call.get(Role::Out) {
            let is_narrow = |it: &&Element| it.ty.integer().is_some_and(|int| int.bits == 32);
            match out.element.as_ref().filter(is_narrow) {
                Some(element) => {
                    value.region().into_iter().for_each(|region| self.escape(region));
                    self.invalidate_range(&out.pointer(), Some(&element.size));
                }
                None => self.store(&out.pointer(), &Type::Void.pointer(), value, out.span),
            }
        }
    }

    fn array_shape(
        &mut self,
        call: &ApiCall<'p>,
        width: Option<Argument>,
        height: Option<Poly>,
        depth: Option<Poly>,
    ) -> Option<Shape> {
        let (element, width, height, depth) = match call.passed(Role::Params) {
            Some(described) => {
                let described = self.parameters(described, true);
                let [width, height, channels, format] =
                    ["Width", "Height", "NumChannels", "Format"].map(|it| self.member_number(&described, it));
                let depth = described.has(self, "Depth").then(|| self.member_number(&described, "Depth"));
                let channel = match self.state.facts.constant(&format)? {
                    0x01 | 0x08 => 1,
                    0x02 | 0x09 | 0x10 => 2,
                    0x03 | 0x0a | 0x20 => 4,
                    _ => return None,
                };
                (channels.times(channel), width, Some(height), depth)
            }
            None => {
                let format = self.parameters(call.passed(Role::Format)?, true);
                // The bits of a compressed or a planar format are not those of an element.
                self.member_constant(&format, "f").filter(|kind| PLAIN_CHANNELS.contains(kind))?;
                let bits =
                    ["x", "y", "z", "w"].iter().fold(Poly::ZERO, |sum, it| &sum + &self.member_number(&format, it));
                let width = self.number(width.as_ref().or(call.get(Role::Count))?);
                (bits.exact_div(&8.into())?, width, height, depth)
            }
        };
        let at_least_one = |size: Option<Poly>| size.filter(|size| !size.is_zero()).unwrap_or(Poly::ONE);
        Some(Shape {
            width: &width * &element,
            height: at_least_one(height),
            depth: at_least_one(depth),
            pitch: None,
            element,
        })
    }

    pub(crate) fn create(&mut self, call: &ApiCall<'p>, kind: HandleKind) -> Pointer {
        let allocation = Allocation {
            hops: call.get(Role::Out).map_or(0, |out| out.hops),
            receiver: call.get(Role::Out).and_then(|out| self.name_at(&out.pointer())),
            flags: Some(call.get(Role::Flags).map_or(Poly::ZERO, |flags| self.number(flags))),
            ..Allocation::new(call.site.clone(), Allocator::Handle(kind))
        };
        let id = RegionId(self.fresh());
        self.state.regions.insert(
            id.0,
            Region { birth: Birth::Allocated(Rc::new(allocation)), rest: Rest::Zero, ..Region::default() },
        );
        self.give_out(call, id.start().into());
        id.start()
    }

    pub(super) fn destroy_handle(&mut self, call: &ApiCall<'p>, kind: HandleKind) {
        if let Some(target) = call.get(Role::Target) {
            self.emit(&Event::Destroy { site: &call.site, kind, target });
            // A handle that is a plain number cannot be told from another.
            if target.value.region().is_some() || matches!(target.value, Value::Unknown(_)) {
                self.end_life(target, &call.site, Cause::Destroyed);
            }
        }
    }

    pub(super) fn register(&mut self, call: &ApiCall<'p>) {
        let Some(target) = call.get(Role::Target).map(Argument::pointer).filter(|it| it.region.is_real()) else {
            return;
        };
        let size = call.get(Role::Bytes).map(|size| self.number(size));
        let region = self.state.region_mut(target.region);
        let is_whole = target.offset.is_zero() && size.is_some() && size == region.extent;
        region.seen_by_cuda = true;
        region.kind = match (call.api.action, region.kind) {
            (Action::Register, Some(MemoryKind::Pageable)) if is_whole => Some(MemoryKind::Registered),
            (Action::Unregister, Some(MemoryKind::Registered)) => Some(MemoryKind::Pageable),
            (_, Some(MemoryKind::Pageable)) => None,
            (_, kind) => kind,
        };
    }

    /// With unified addressing, host memory has one address on both sides. A symbol has another on each.
    pub(super) fn lend_address(&mut self, call: &ApiCall<'p>) {
        let Some(symbol) = call.get(Role::SrcSymbol) else {
            return self.give_out(call, call.or_zero(Role::Target).value);
        };
        let variable = symbol.pointer().region;
        let known = self.state.region(variable).filter(|region| region.kind == Some(MemoryKind::Symbol));
        let address = match known.map(|region| region.extent.clone()) {
            Some(extent) => {
                let lent =
                    Allocation { size: extent.map(Int::from), ..Allocation::new(call.site.clone(), Allocator::Other) };
                self.allocate(MemoryKind::Symbol, lent, Rest::default()).into()
            }
            None => Value::Unknown(self.fresh()),
        };
        self.invalidate(variable);
        self.give_out(call, address);
    }

    pub(super) fn reset_device(&mut self, site: &Site) {
        let ending = Rc::new(Ending { site: site.clone(), cause: Cause::DeviceReset });
        let regions = self.state.regions.clone();
        self.invalidate_work(true);
        let has_several = self.trackers.devices.switches_device;
        regions.for_each(&mut |id, region| {
            if region.is_live() && (region.is_resource() || region.kind == Some(MemoryKind::Device)) {
                // Which device a resource is on is not followed, and a pool's memory outlives a reset.
                let is_destroyed = match region.handle() {
                    Some(handle) => handle != HandleKind::Other,
                    None => region.kind.is_some_and(|kind| kind != MemoryKind::Pool),
                };
                let is_certain = is_destroyed && !has_several;
                self.state.region_mut(RegionId(id)).life =
                    if is_certain { Life::Ended(ending.clone()) } else { Life::Unknown };
            }
        });
    }
}
