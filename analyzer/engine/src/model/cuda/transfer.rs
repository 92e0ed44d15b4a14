//! Brings every copy and fill, whatever its API and shape, into one form.

use cudalint_cuda::api::{Direction, Role, StatusType};
use cudalint_cuda::facts::{Side, sides};
use cudalint_domain::{Site, Value};
use cudalint_events::{Argument, End, Event, Form, Transfer};
use cudalint_symbolic::{Poly, Range};

use super::ApiCall;
use super::lending::is_lent;
use super::parameters::Parameters;
use crate::exec::Executor;
use crate::exec::paths::Run;

const ORIGIN: [Poly; 3] = [Poly::ZERO; 3];

fn end(argument: Argument, is_destination: bool, form: Form) -> End {
    End { argument, is_destination, form, side: None, start: ORIGIN, pitch: None, rows: None }
}

pub(super) fn has_one_row(transfer: &Transfer) -> bool {
    transfer.height == Poly::ONE && transfer.depth == Poly::ONE
}

impl<'p> Executor<'_, 'p> {
    /// From the call's own arguments, or from its parameter struct.
    pub(crate) fn transfer_of(&mut self, call: &ApiCall<'p>) -> Run<Option<Transfer>> {
        if let Some(passed) = call.passed(Role::Params) {
            let parameters = self.parameters(passed, true);
            return self.transfer_in(&call.site, &parameters);
        }
        let Some(mut destination) = self.end_by_roles(call, true) else { return Ok(None) };
        let mut source = self.end_by_roles(call, false);
        let extent = call.passed(Role::Extent).map(|extent| self.parameters(extent, false));
        let (amount, height, depth) = match &extent {
            Some(extent) => (
                self.member_argument(extent, "width"),
                self.member_number(extent, "height"),
                self.member_number(extent, "depth"),
            ),
            None => {
                let Some(amount) = call.get(Role::Bytes).or(call.get(Role::Count)) else { return Ok(None) };
                (amount.clone(), call.get(Role::Height).map_or(Poly::ONE, |height| self.number(height)), Poly::ONE)
            }
        };
        let direction = match call.get(Role::Direction) {
            Some(kind) => self.direction(kind)?,
            None => call.api.direction,
        };
        if let Some((source, (from, to))) = source.as_mut().zip(direction.map(sides)) {
            (source.side, destination.side) = (Some(from), Some(to));
        }
        let unit = Poly::from(i128::from(call.api.unit));
        Ok(Some(Transfer {
            site: call.site.clone(),
            destination,
            source,
            value: call.get(Role::FillValue).cloned(),
            width: &self.number(&amount) * &unit,
            amount,
            unit,
            height,
            depth,
            typed: call.api.status == Some(StatusType::Driver),
            is_captured: false,
        }))
    }

    fn direction(&mut self, kind: &Argument) -> Run<Option<Direction>> {
        use Direction::*;
        let kind = self.number(kind);
        let all = [HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Default];
        Ok(self.settle(&kind)?.and_then(|kind| all.get(usize::try_from(kind).ok()?).copied()))
    }

    fn end_by_roles(&mut self, call: &ApiCall<'p>, is_destination: bool) -> Option<End> {
        use Role::*;
        if let Some(pitched) = call.passed(DstPitched).filter(|_| is_destination) {
            let pitched = self.parameters(pitched, false);
            return Some(self.pitched_end(&pitched, true));
        }
        let [linear, symbol, array, offset, row, pitch] = match is_destination {
            true => [Dst, DstSymbol, DstArray, DstOffset, DstRow, DstPitch],
            false => [Src, SrcSymbol, SrcArray, SrcOffset, SrcRow, SrcPitch],
        };
        let forms = [(linear, Form::Linear), (symbol, Form::Symbol), (array, Form::Array)];
        let (argument, form) = forms.into_iter().find_map(|(role, form)| Some((call.get(role)?.clone(), form)))?;
        let start = [self.number(&call.or_zero(offset)), self.number(&call.or_zero(row)), Poly::ZERO];
        Some(End {
            start,
            pitch: call.get(pitch).map(|pitch| self.number(pitch)),
            ..end(argument, is_destination, form)
        })
    }

    fn pitched_end(&mut self, pitched: &Parameters, is_destination: bool) -> End {
        let argument = self.member_argument(pitched, "ptr");
        let (pitch, rows) = (self.member_number(pitched, "pitch"), self.member_number(pitched, "ysize"));
        End { pitch: Some(pitch), rows: Some(rows), ..end(argument, is_destination, Form::Linear) }
    }

    /// From any of the structs that describe a copy or a fill.
    pub(crate) fn transfer_in(&mut self, site: &Site, of: &Parameters) -> Run<Option<Transfer>> {
        let transfer = if of.has(self, "copyParams") {
            let inner = self.inner(of, "copyParams");
            return self.transfer_in(site, &inner);
        } else if of.has(self, "srcPtr") {
            self.runtime_copy(site, of)?
        } else if of.has(self, "srcMemoryType") {
            self.driver_copy(site, of)?
        } else if of.has(self, "elementSize") {
            Some(self.fill_node(site, of))
        } else {
            None
        };
        self.report_unset(site, of);
        Ok(transfer)
    }

    fn runtime_copy(&mut self, site: &Site, of: &Parameters) -> Run<Option<Transfer>> {
        let direction = if of.has(self, "kind") {
            let kind = self.member_argument(of, "kind");
            self.direction(&kind)?
        } else {
            Some(Direction::Default)
        };
        let mut unit = Poly::ONE;
        let [source, destination] = [("src", false), ("dst", true)].map(|(prefix, is_destination)| {
            let array = self.member_argument(of, &format!("{prefix}Array"));
            let position = self.inner(of, &format!("{prefix}Pos"));
            let mut start = ["x", "y", "z"].map(|axis| self.member_number(&position, axis));
            let side = direction.map(sides).map(|(from, to)| if is_destination { to } else { from });
            if array.value == Value::ZERO {
                let pitched = self.inner(of, &format!("{prefix}Ptr"));
                return End { start, side, ..self.pitched_end(&pitched, is_destination) };
            }
            // With an array on either side, widths count its elements.
            let shape = self.state.region(array.pointer().region).and_then(|region| region.shape());
            unit = shape.map(|shape| shape.element.clone()).unwrap_or_else(|| self.opaque(Range::new(1, 16)));
            start[0] = &start[0] * &unit;
            End { start, side, ..end(array, is_destination, Form::Array) }
        });
        let extent = self.inner(of, "extent");
        let amount = self.member_argument(&extent, "width");
        Ok(Some(Transfer {
            site: site.clone(),
            destination,
            source: Some(source),
            value: None,
            width: &self.number(&amount) * &unit,
            amount,
            unit,
            height: self.member_number(&extent, "height"),
            depth: self.member_number(&extent, "depth"),
            typed: false,
            is_captured: false,
        }))
    }

    fn driver_copy(&mut self, site: &Site, of: &Parameters) -> Run<Option<Transfer>> {
        let is_3d = of.has(self, "Depth");
        let (amount, height) = (self.member_argument(of, "WidthInBytes"), self.member_number(of, "Height"));
        let depth = if is_3d { self.member_number(of, "Depth") } else { Poly::ONE };
        let mut ends = Vec::new();
        for (prefix, is_destination) in [("src", false), ("dst", true)] {
            let field = |name: &str| format!("{prefix}{name}");
            let memory_type = self.member_number(of, &field("MemoryType"));
            let (name, form, side) = match self.settle(&memory_type)? {
                Some(1) => ("Host", Form::Linear, Some(Side::Host)),
                Some(2) => ("Device", Form::Linear, Some(Side::Device)),
                Some(3) => ("Array", Form::Array, None),
                Some(_) => ("Device", Form::Linear, Some(Side::Either)),
                // Only a field that is set can be the one that is meant.
                None => {
                    let is_set = |exec: &mut Self, name: &&str| {
                        let place = exec.inner(of, &field(name));
                        exec.read(&place.address, &place.ty).region().is_some()
                    };
                    let set: Vec<_> =
                        ["Host", "Device", "Array"].into_iter().filter(|name| is_set(self, name)).collect();
                    let [name] = set[..] else { return Ok(None) };
                    (name, if name == "Array" { Form::Array } else { Form::Linear }, None)
                }
            };
            let argument = self.member_argument(of, &field(name));
            let z = if is_3d { self.member_number(of, &field("Z")) } else { Poly::ZERO };
            let start = [self.member_number(of, &field("XInBytes")), self.member_number(of, &field("Y")), z];
            let has_rows = form == Form::Linear && (height != Poly::ONE || depth != Poly::ONE || !start[1].is_zero());
            let pitch = has_rows.then(|| self.member_number(of, &field("Pitch"))).filter(|pitch| !pitch.is_zero());
            let rows = match (has_rows && is_3d, depth == Poly::ONE) {
                (true, false) => Some(self.member_number(of, &field("Height"))),
                (true, true) => self.member_constant(of, &field("Height")).map(Poly::from),
                (false, _) => None,
            };
            ends.push(End { side, start, pitch, rows, ..end(argument, is_destination, form) });
        }
        let (destination, source, width) = (ends.pop(), ends.pop(), self.number(&amount));
        let site = site.clone();
        Ok(destination.map(|destination| Transfer {
            site,
            destination,
            source,
            value: None,
            amount,
            unit: Poly::ONE,
            width,
            height,
            depth,
            typed: true,
            is_captured: false,
        }))
    }

    fn fill_node(&mut self, site: &Site, of: &Parameters) -> Transfer {
        let (amount, unit, height) = (
            self.member_argument(of, "width"),
            self.member_number(of, "elementSize"),
            self.member_number(of, "height"),
        );
        let pitch = (height != Poly::ONE).then(|| self.member_number(of, "pitch"));
        Transfer {
            site: site.clone(),
            destination: End { pitch, ..end(self.member_argument(of, "dst"), true, Form::Linear) },
            source: None,
            value: Some(self.member_argument(of, "value")),
            width: &self.number(&amount) * &unit,
            amount,
            unit,
            height,
            depth: Poly::ONE,
            typed: false,
            is_captured: false,
        }
    }

    /// Tells the rules, whether the transfer runs now or is kept in a graph.
    pub(crate) fn announce(&mut self, transfer: &Transfer) {
        let pointers = Vec::from_iter(transfer.ends().map(|end| end.argument.pointer()));
        let counts = [&transfer.width, &transfer.height].into_iter().chain(pointers.iter().map(|it| &it.offset));
        self.apply_for_device(&Vec::from_iter(pointers.iter().map(|it| it.region)), &Vec::from_iter(counts));
        self.emit(&Event::Transfer(transfer));
        transfer.ends().for_each(|end| self.show_to_cuda(&end.argument.value));
    }

    /// Gives the destination what is known of the source's contents, or else invalidates it.
    pub(crate) fn carry_out(&mut self, transfer: &Transfer) {
        let at = |end: &End| end.argument.pointer().plus(&end.start[0]);
        let is_flat = has_one_row(transfer) && transfer.ends().all(|end| end.start[1].is_zero());
        let to = at(&transfer.destination);
        let is_kept = is_flat && !self.state.region(to.region).is_some_and(is_lent);
        match &transfer.source {
            Some(source) if !is_kept && is_flat => {
                self.keep_pointees(at(source).region);
                self.invalidate_range(&to, None);
            }
            Some(source) if is_kept && transfer.ends().all(|end| end.form != Form::Array) => {
                self.copy_contents(&to, &at(source), &transfer.width)
            }
            _ => self.invalidate_range(&to, Some(&transfer.width).filter(|_| is_flat)),
        }
    }
}
