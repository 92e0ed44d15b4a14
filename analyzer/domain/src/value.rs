//! What a variable or an expression can hold.

use std::rc::Rc;

use cudalint_base::hash::{Derived, mix, name_key};
use cudalint_base::integer::IntType;
use cudalint_base::source::Span;
use cudalint_sema::{ClassId, Constant, Local, LocalId, Type};
use cudalint_symbolic::{AtomKind, Poly, Range, Source};

use crate::Site;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegionId(pub u64);

impl RegionId {
    /// What arithmetic on a null pointer points into.
    pub const NULL: RegionId = RegionId(0);
    /// What a pointer that was never set points into.
    pub const UNSET: RegionId = RegionId(1);

    /// A variable that the language declares, such as `threadIdx`.
    pub fn built_in(name: &str) -> RegionId {
        RegionId(Derived::BuiltIn.of(name_key(name)))
    }

    /// The region that all `extern __shared__` variables have in common.
    pub fn dynamic_shared() -> RegionId {
        RegionId::built_in("shared")
    }

    /// Where a local variable is kept.
    pub fn of(local: &Local) -> RegionId {
        RegionId(local.id.0)
    }

    pub fn is_real(self) -> bool {
        self != RegionId::NULL && self != RegionId::UNSET
    }

    pub fn start(self) -> Pointer {
        Pointer { region: self, offset: Poly::ZERO }
    }
}

/// Handles, such as streams, are pointers to regions too, so that they have lifetimes.
#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    pub region: RegionId,
    /// In bytes.
    pub offset: Poly,
}

impl Pointer {
    pub fn plus(&self, bytes: &Poly) -> Pointer {
        Pointer { region: self.region, offset: &self.offset + bytes }
    }

    pub fn at(&self, bytes: u64) -> Pointer {
        Pointer { region: self.region, offset: self.offset.plus(bytes.into()) }
    }
}

/// A function, an overload set or a closure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// Never written.
    #[default]
    Unset,
    /// Two with one id are equal.
    Unknown(u64),
    /// Also the null pointer.
    Int(Int),
    Float(f64),
    /// A floating-point quotient of integers, kept for the `ceil` that may follow.
    Ratio(Rc<(Poly, Poly)>),
    /// Also in an integer that holds an address.
    Pointer(Pointer),
    Function(FunctionId),
    Class(DynamicType),
}

/// What a polymorphic object's pointer to its virtual table says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DynamicType {
    pub class: ClassId,
    /// The table is sure to be the host's.
    pub is_from_host: bool,
}

impl Value {
    pub const ZERO: Value = Value::Int(Int { poly: Poly::ZERO, notes: None });

    pub fn number(value: i128) -> Value {
        Poly::from(value).into()
    }

    pub fn poly(&self) -> Option<&Poly> {
        match self {
            Value::Int(int) => Some(&int.poly),
            _ => None,
        }
    }

    pub fn constant(&self) -> Option<i128> {
        self.poly()?.as_constant()
    }

    /// It stands for a region, a function or a class, and so is kept where numbers are invalidated.
    pub fn is_identity(&self) -> bool {
        matches!(self, Value::Pointer(_) | Value::Function(_) | Value::Class(_))
    }

    pub fn region(&self) -> Option<RegionId> {
        match self {
            Value::Pointer(pointer) => Some(pointer.region).filter(|region| region.is_real()),
            _ => None,
        }
    }

    /// This value as an address. What is not known points into a region of its own, of which nothing is known.
    #[inline]
    pub fn address(&self) -> Pointer {
        match self {
            Value::Pointer(pointer) => pointer.clone(),
            Value::Unset => RegionId::UNSET.start(),
            Value::Unknown(id) => RegionId(*id).start(),
            Value::Int(int) if int.poly.is_zero() => RegionId::NULL.start(),
            Value::Int(int) => match int.poly.as_atom() {
                Some(atom) if matches!(atom.kind(), AtomKind::Symbol(_)) => RegionId(atom.id()).start(),
                _ => RegionId(int.poly.id()).start(),
            },
            Value::Float(_) | Value::Ratio(_) | Value::Function(_) | Value::Class(_) => RegionId(2).start(),
        }
    }

    /// Equal values have equal keys.
    pub fn key(&self) -> u64 {
        match self {
            Value::Unset => 1,
            Value::Unknown(id) => *id,
            Value::Int(int) => int.poly.id(),
            Value::Float(value) => mix(2, value.to_bits()),
            Value::Ratio(ratio) => mix(ratio.0.id(), ratio.1.id()),
            Value::Pointer(pointer) => mix(pointer.region.0, pointer.offset.id()),
            Value::Function(id) => mix(3, id.0.into()),
            Value::Class(ty) => mix(4 + u64::from(ty.is_from_host), ty.class.key()),
        }
    }
}

impl From<Poly> for Value {
    fn from(poly: Poly) -> Value {
        Value::Int(poly.into())
    }
}

impl From<Pointer> for Value {
    fn from(pointer: Pointer) -> Value {
        Value::Pointer(pointer)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Int {
    pub poly: Poly,
    pub notes: Option<Rc<Notes>>,
}

impl PartialEq for Int {
    fn eq(&self, other: &Int) -> bool {
        self.poly == other.poly
    }
}

impl From<Poly> for Int {
    fn from(poly: Poly) -> Int {
        Int { poly, notes: None }
    }
}

impl Int {
    pub fn opaque(id: u64, range: Range) -> Int {
        Poly::symbol(id, Source::Opaque, range).into()
    }

    pub fn noted(poly: Poly, notes: Notes) -> Int {
        Int { poly, notes: (!notes.is_empty()).then(|| Rc::new(notes)) }
    }

    pub fn notes(&self) -> Notes {
        self.notes.as_deref().cloned().unwrap_or_default()
    }

    pub fn unit(&self) -> &Unit {
        self.notes.as_ref().map_or(&Unit::Plain, |notes| &notes.unit)
    }

    pub fn divisor(&self) -> Option<&Poly> {
        self.notes.as_ref()?.divisor.as_ref()
    }

    pub fn products(&self) -> &[Product] {
        self.notes.as_ref().map_or(&[], |notes| &notes.products)
    }

    pub fn with_products(self, products: Vec<Product>) -> Int {
        let notes = Notes { products, ..self.notes() };
        Int::noted(self.poly, notes)
    }

    pub fn overflow(&self) -> Option<&Overflow> {
        self.notes.as_ref()?.overflow.as_ref()
    }
}

/// How an integer was computed, which its value alone does not tell.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub unit: Unit,
    pub overflow: Option<Overflow>,
    /// What it was last divided by, rounding aside.
    pub divisor: Option<Poly>,
    pub products: Vec<Product>,
}

impl Notes {
    fn is_empty(&self) -> bool {
        matches!(self.unit, Unit::Plain)
            && self.overflow.is_none()
            && self.divisor.is_none()
            && self.products.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
pub enum Unit {
    /// No `sizeof` went into it.
    #[default]
    Plain,
    Bytes(Rc<Scale>),
    /// Bytes multiplied by a `sizeof` again, at this place.
    Twice(Span),
    /// A sum of bytes and of this plain number.
    Partly(Rc<Scale>, Poly),
    Mixed,
}

/// A `sizeof`.
#[derive(Debug)]
pub struct Scale {
    pub ty: Type,
    pub size: Poly,
    pub span: Span,
    /// Its operand is an expression, not a type.
    pub of_expression: bool,
}

/// A 32-bit product that does not fit.
#[derive(Clone, Debug)]
pub struct Overflow {
    pub span: Span,
    /// The exact product, where all its factors are constants.
    pub product: Option<i128>,
}

/// A product of run-time numbers that has gone into an integer, and that was computed in 32 bits.
#[derive(Clone, Debug)]
pub struct Product {
    pub site: Site,
    pub value: Poly,
    /// `None` while a factor's type is unknown, and the product has not been stored in 32 bits.
    pub ty: Option<IntType>,
    /// How it came to be 64 bits wide, and in which statement.
    pub widening: Option<(Widening, Span)>,
    /// Nothing but its own statement has seen it in 32 bits.
    pub is_fresh: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Widening {
    Converted,
    /// By arithmetic with a number of 64 bits.
    Combined,
}

impl From<Int> for Value {
    fn from(int: Int) -> Value {
        Value::Int(int)
    }
}

/// A value as a variable of this type holds it.
pub fn typed(value: Value, ty: &Type) -> Value {
    match (value, ty.integer()) {
        (Value::Unknown(id), Some(_)) if *ty == Type::Bool => Int::opaque(id, Range::new(0, 1)).into(),
        (Value::Unknown(id), Some(int)) => Int::opaque(id, Range::of(int)).into(),
        (Value::Int(int), None) if matches!(ty, Type::Float(_)) && int.poly.is_zero() => Value::Float(0.0),
        (value, _) => value,
    }
}

impl From<&Constant> for Value {
    fn from(constant: &Constant) -> Value {
        let number = || constant.poly().map_or(Value::Unknown(constant.key()), |poly| poly.clone().into());
        constant.original().cloned().unwrap_or_else(number)
    }
}

impl From<RegionId> for LocalId {
    fn from(region: RegionId) -> LocalId {
        LocalId(region.0)
    }
}
