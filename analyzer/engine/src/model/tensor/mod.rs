//! The primitives on tensors, which `prelude/std/tensors.h` describes.

mod shapes;
mod storage;

use cudalint_base::hash::mix;
use cudalint_base::source::Span;
use cudalint_domain::{RegionId, Site, Value, typed};
use cudalint_events::Input;
use cudalint_sema::{Entity, LONG, Type};
use cudalint_symbolic::{Condition, Poly, Range, Source};

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::track::tensors::table::{self, ATTRIBUTES, Attribute, CUDA, Layout, Table, Tensor};
use crate::track::{Call, Flow, TensorCall};

/// The bytes in an element of each of PyTorch's dtypes, by its number.
const BYTES: [i128; 30] = [1, 1, 2, 4, 8, 2, 4, 8, 4, 8, 16, 1, 1, 1, 4, 2, 1, 1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 2, 4, 8];

/// The factories that leave a tensor's memory as it was.
const BLANK: [&str; 3] = ["empty", "empty_like", "new_empty"];

impl Executor<'_, '_> {
    fn table(&mut self) -> &mut Table {
        &mut self.trackers.tensors.table
    }

    fn attribute(&mut self, handle: &Poly, attribute: Attribute) -> Poly {
        self.table().get(handle, attribute)
    }

    /// Runs a primitive on a tensor, a shape or a device. `None` where the verb is none of these.
    pub(super) fn call_on_tensor(&mut self, verb: &str, given: &[Operand], span: Span) -> Option<Operand> {
        let Some((family @ ("tensor" | "shape" | "device"), verb)) = verb.split_once('_') else { return None };
        // A pointer that is taken for a number would escape.
        let mut number = |it: &Operand| if it.value.region().is_some() { Poly::ZERO } else { self.int(&it.value).poly };
        let numbers = Vec::from_iter(given.iter().map(&mut number));
        let numbers = Vec::from_iter(numbers.iter().map(|it| self.state.facts.simplify(it)));
        let site = self.context.site(self.context.library_function(), span);
        if let ("tensor", "get" | "data" | "accessed", [handle, ..]) = (family, verb, &numbers[..]) {
            self.trackers.tensors.note_use(handle);
        }
        let mut tell = |call: TensorCall| {
            self.on_call(&Call::Tensor(&site, call));
            Some(Operand::void(span))
        };
        let number = match (family, verb, &numbers[..]) {
            ("shape", ..) => self.call_on_shape(verb, given, &numbers),
            ("device", "guard", [change]) => return tell(TensorCall::Guard { begins: *change == Poly::ONE }),
            ("device", "stream", [index]) => return tell(TensorCall::TakesStream { index }),
            ("device", ..) => return None,
            (_, "note", [handle, what]) => {
                return tell(match what.as_constant() {
                    Some(0) => TensorCall::AsksDensity(handle),
                    Some(2) => TensorCall::MakesDense(handle),
                    _ => TensorCall::AsksStrides,
                });
            }
            (_, "now", [handle, _]) => Some(self.as_resized(handle, &given[1].value)),
            (_, "get", [handle, attribute]) => {
                let attribute = attribute.as_constant().and_then(|at| ATTRIBUTES.get(usize::try_from(at).ok()?));
                attribute.map(|it| self.attribute(handle, *it))
            }
            (_, "with" | "made" | "part", [handle, changes @ ..]) => Some(self.derive(verb, handle, changes, site)),
            (_, "dtype_of", [_]) => Some(self.dtype_of(given[0].ty.pointee()).unwrap_or(-1).into()),
            (_, "bytes_of", [dtype]) => Some(self.bytes_of(dtype)),
            (_, "stride", [handle, axis]) => Some(self.stride(handle, axis)),
            (_, "data", [handle, _, bytes, dtype]) => {
                return Some(self.data_of(handle, &given[1].ty, Some(bytes), dtype, site));
            }
            (_, "accessed", [handle, _, dtype]) => {
                return Some(self.data_of(handle, &given[1].ty, None, dtype, site));
            }
            (_, "release", [handle]) => {
                self.release_storage(handle, &site);
                None
            }
            _ => None,
        };
        let value = number.map_or_else(|| Value::Unknown(self.fresh()), Value::from);
        Some(Operand::value(typed(value, &Type::Int(LONG)), Type::Int(LONG), span))
    }

    /// A new tensor that is `source` but for the `changes`, which are attributes and their values by turns.
    fn derive(&mut self, verb: &str, source: &Poly, changes: &[Poly], site: Site) -> Poly {
        let id = self.fresh();
        let source = if source.is_zero() { self.opaque(Range::ALL) } else { source.clone() };
        let mut tensor = self.table().tensor(&source);
        let (before, facts) = (tensor.attributes[Attribute::Shape as usize].clone(), self.state.facts.clone());
        // Any view of a single row is dense.
        let has_rows =
            self.table().sizes(&before, &facts).is_none_or(|all| all.iter().filter(|it| **it != Poly::ONE).count() > 1);
        let was_dense = has_rows && self.is_certain(&Condition::truth(&tensor.attributes[Attribute::IsDense as usize]));
        if verb == "made" && BLANK.contains(&site.name.as_str()) {
            self.state.unwritten.tensors.insert(id, ());
        } else if verb == "part" {
            // It may be written through the part, which has a region of its own.
            self.state.unwritten.tensors.remove(tensor.storage.0);
            self.state.take_as_written(tensor.storage);
        }
        if verb != "with" {
            (tensor.storage, tensor.maker) = (RegionId(id), (verb == "made").then(|| site.clone()));
            (tensor.is_own, tensor.layout) = (verb == "made", Layout::NoSign);
        }
        if verb == "made" {
            tensor.attributes[Attribute::IsDefined as usize] = Poly::ONE;
            tensor.attributes[Attribute::IsPinned as usize] = Poly::ZERO;
        }
        for [attribute, value] in changes.as_chunks().0 {
            match (tensor.attributes.get_mut(attribute.constant_part() as usize), value.as_constant()) {
                (Some(attribute), _) => *attribute = value.clone(),
                (None, Some(1)) if was_dense => tensor.layout = Layout::View(site.clone()),
                (None, Some(2)) => tensor.layout = Layout::Like(source.id(), site.clone()),
                (None, _) => tensor.layout = Layout::NoSign,
            }
        }
        if verb == "part" && tensor.attributes[Attribute::Shape as usize] == before {
            tensor.layout = Layout::NoSign;
        }
        // `kCUDA` with no index is the device that is current now.
        let [side, index, ..] = &mut tensor.attributes;
        if side.as_constant() == Some(CUDA) && index.as_constant() == Some(-1) {
            *index = Poly::symbol(id, Source::Opaque, Range::new(0, i8::MAX.into()));
        }
        self.table().add(id, tensor)
    }

    /// A tensor as it is now, which has an unknown shape if its `owners` show that it has been resized. Only the owners
    /// of a tensor that was made in sight are followed.
    fn as_resized(&mut self, handle: &Poly, owners: &Value) -> Poly {
        let version = owners.region().and_then(|id| Some(self.state.region(id)?.read(id, &Poly::ZERO, 8)));
        let Some(version) = version.filter(|it| *it != Value::ZERO) else { return handle.clone() };
        let (id, mut tensor) = (mix(handle.id(), version.key()), self.table().tensor(handle));
        tensor.attributes[Attribute::Shape as usize] = table::unknown_attribute(id, Attribute::Shape);
        self.table().add(id, Tensor { storage: RegionId(id), maker: None, layout: Layout::NoSign, ..tensor })
    }

    fn dtype_of(&self, element: Option<&Type>) -> Option<i128> {
        Some(match element? {
            Type::Bool => 11,
            Type::Float(32) => 6,
            Type::Float(64) => 7,
            Type::Int(int) if int.signed => 1 + i128::from((int.bits / 8).checked_ilog2()?),
            Type::Int(int) if int.bits == 8 => 0,
            Type::Class(class, name) if self.unit.sema.class(*class).is_built_in() => match name.as_str() {
                "Half" => 5,
                "BFloat16" => 15,
                _ => return None,
            },
            _ => return None,
        })
    }

    fn bytes_of(&mut self, dtype: &Poly) -> Poly {
        let known = self.state.facts.constant(dtype).and_then(|it| BYTES.get(usize::try_from(it).ok()?));
        known.map_or_else(|| Poly::symbol(mix(dtype.id(), 1), Source::Opaque, Range::new(1, 16)), |it| (*it).into())
    }

    /// A dense tensor may have any stride along an axis of one element, so only one that was made in sight has known
    /// ones.
    fn stride(&mut self, handle: &Poly, axis: &Poly) -> Poly {
        let (tensor, facts) = (self.table().tensor(handle), self.state.facts.clone());
        let [shape, is_dense] = [Attribute::Shape, Attribute::IsDense].map(|it| &tensor.attributes[it as usize]);
        let sizes = self.table().sizes(shape, &facts).filter(|_| tensor.maker.is_some() && *is_dense == Poly::ONE);
        let later = sizes.as_ref().and_then(|it| Some(&it[table::position(axis.as_constant()?, it.len())? + 1..]));
        let id = mix(handle.id(), axis.id());
        later.map_or_else(|| Poly::symbol(id, Source::Opaque, Range::new(0, i64::MAX.into())), table::product)
    }

    /// Code of the project that is not followed may check the tensors that it is given. What `may_be_a_macro` may also
    /// declare a guard.
    pub(crate) fn may_check_tensors(&mut self, given: &[CallArgument], span: Span, may_be_a_macro: bool) {
        for given in given {
            if let Some(tensor) = self.tensor_in(&given.operand) {
                self.on_call(&Call::Tensor(&self.context.site_at(span), TensorCall::AsksDensity(&tensor)));
                self.on_flow(&Flow::HandedOver { value: &given.operand.value, names_device: may_be_a_macro });
            }
        }
    }

    /// A lambda that is bound for Python is an op, for which no caller does anything.
    pub(crate) fn export(&mut self, bound: &Operand) {
        if let Value::Function(id) = self.peek(bound) {
            let outer = (std::mem::take(&mut self.trackers.tensors.inputs), self.entry.is_op);
            self.run_apart(id, true);
            (self.trackers.tensors.inputs, self.entry.is_op) = outer;
        }
    }

    /// A parameter of the entry point, which may be a tensor, an optional one or a list of them.
    pub(crate) fn note_input(&mut self, parameter: &Operand, input: Input) {
        let class = parameter.ty.class().map(|it| self.unit.sema.class(it)).filter(|it| it.is_built_in());
        let holder = class.and_then(|class| match class.arguments.first()? {
            Entity::Type(held) => Some((class.name, held.clone())),
            _ => None,
        });
        match holder.filter(|(_, held)| self.has_mark(held, "__is_tensor")) {
            Some((name, ty)) if name == "optional" => {
                let tensor = self.tensor_in(&Operand { ty, ..parameter.clone() });
                self.trackers.tensors.inputs.tensors.extend(tensor);
            }
            Some(_) => self.trackers.tensors.inputs.has_list = true,
            None => {
                let Some(tensor) = self.tensor_in(parameter) else { return };
                if self.has_mark(&parameter.ty, "__shared") {
                    self.trackers.tensors.inputs.named.push((tensor.clone(), input));
                }
                self.trackers.tensors.inputs.tensors.push(tensor);
            }
        }
        self.entry.is_op = true;
    }

    /// The number that stands for an object, if that is a model's tensor.
    pub(crate) fn tensor_in(&mut self, object: &Operand) -> Option<Poly> {
        self.has_mark(&object.ty, "__is_tensor").then_some(())?;
        let field = self.built_in_field(object, "__id")?;
        let value = self.read(&field.value.address(), &field.ty);
        value.poly().map(|it| self.state.facts.simplify(it))
    }
}
