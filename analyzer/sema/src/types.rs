//! Types with every name resolved.

use std::fmt;
use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::integer::{IntKind, IntType};
use cudalint_cuda::api::StatusType;
use cudalint_symbolic::Poly;

use crate::{ClassId, EnumId, TypeId};

pub const INT: IntType = IntType::standard(32, true);
pub const UNSIGNED: IntType = IntType::standard(32, false);
pub const LONG: IntType = IntType::standard(64, true);
pub const SIZE: IntType = IntType::standard(64, false);

/// `==` says that two types hold the same values: it passes over `const`, and takes `long` for `long long`.
/// [`Type::id`] tells apart all that C++ does, but for `volatile` and the signatures of functions.
#[derive(Clone, Debug, Default)]
pub enum Type {
    Void,
    Bool,
    Int(IntType),
    Float(u8),
    Enum(Name, IntType, EnumId),
    Pointer(Rc<Type>),
    Reference(Rc<Type>),
    RvalueReference(Rc<Type>),
    /// The element is never `Const`: the array is.
    Array(Rc<Type>, Option<Rc<Poly>>),
    Class(ClassId, Name),
    /// Only what is pointed or referred to, and a template's argument. A variable or an operand has a flag instead.
    Const(Rc<Type>),
    /// What `nullptr` points to. It passes for `void` outside overloads and templates.
    Nothing,
    /// A function or a closure.
    Function,
    /// Declared out of sight, or a template parameter with no argument. All of one name have one size.
    Named(Name),
    #[default]
    Unknown,
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        use Type::*;
        match (self.unqualified(), other.unqualified()) {
            (Void | Nothing, Void | Nothing) | (Bool, Bool) | (Function, Function) | (Unknown, Unknown) => true,
            (Int(a), Int(b)) => (a.bits, a.signed) == (b.bits, b.signed),
            (Float(a), Float(b)) => a == b,
            (Enum(.., a), Enum(.., b)) => a == b,
            (Pointer(a), Pointer(b)) | (Reference(a), Reference(b)) | (RvalueReference(a), RvalueReference(b)) => {
                a == b
            }
            (Array(a, m), Array(b, n)) => a == b && m == n,
            (Class(a, _), Class(b, _)) => a == b,
            (Named(a), Named(b)) => a == b,
            _ => false,
        }
    }
}

impl Type {
    pub fn pointer(self) -> Type {
        Type::Pointer(Rc::new(self))
    }

    /// An lvalue reference to it, or to what it refers to.
    pub fn reference(&self) -> Type {
        Type::Reference(Rc::new(self.target().clone()))
    }

    /// References collapse.
    pub fn rvalue_reference(self) -> Type {
        if self.is_reference() { self } else { Type::RvalueReference(Rc::new(self)) }
    }

    pub fn const_if(self, is_const: bool) -> Type {
        let takes_const = !self.is_reference() && !matches!(self, Type::Const(_) | Type::Function | Type::Unknown);
        if is_const && takes_const { Type::Const(Rc::new(self)) } else { self }
    }

    /// As a template or `auto` sees an expression of this type: a bit-field has the type that it is declared with.
    pub fn as_seen(&self, is_const: bool) -> Type {
        let ty = if let Type::Int(int) = self { Type::Int(int.declared()) } else { self.clone() };
        ty.const_if(is_const)
    }

    pub fn is_const(&self) -> bool {
        matches!(self, Type::Const(_))
    }

    pub fn unqualified(&self) -> &Type {
        if let Type::Const(inner) = self { inner } else { self }
    }

    /// The type without its `const`, and whether it had one.
    #[inline]
    pub fn split_const(self) -> (Type, bool) {
        if let Type::Const(inner) = &self { ((**inner).clone(), true) } else { (self, false) }
    }

    /// Without its `const`.
    pub fn pointee(&self) -> Option<&Type> {
        match self.unqualified() {
            Type::Pointer(inner) if matches!(**inner, Type::Nothing) => Some(&Type::Void),
            Type::Pointer(inner) | Type::Array(inner, _) => Some(inner.unqualified()),
            _ => None,
        }
    }

    pub fn is_null_pointer(&self) -> bool {
        matches!(self, Type::Pointer(inner) if matches!(**inner, Type::Nothing))
    }

    pub fn is_reference(&self) -> bool {
        matches!(self, Type::Reference(_) | Type::RvalueReference(_))
    }

    /// What a reference refers to, with its `const`; any other type itself.
    pub fn target(&self) -> &Type {
        match self {
            Type::Reference(inner) | Type::RvalueReference(inner) => inner,
            other => other,
        }
    }

    /// [`Type::target`] without its `const`.
    pub fn referent(&self) -> &Type {
        self.target().unqualified()
    }

    /// What is left when arrays are taken apart.
    pub fn innermost(&self) -> &Type {
        match self.unqualified() {
            Type::Array(element, _) => element.innermost(),
            other => other,
        }
    }

    /// The type of a copy.
    pub fn decayed(&self) -> Type {
        match self.referent() {
            Type::Array(element, _) if self.target().is_const() => (**element).clone().const_if(true).pointer(),
            Type::Array(element, _) => Type::Pointer(element.clone()),
            Type::Int(int) => Type::Int(int.declared()),
            other => other.clone(),
        }
    }

    pub fn class(&self) -> Option<ClassId> {
        match self.unqualified() {
            Type::Class(id, _) => Some(*id),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<IntType> {
        match self.unqualified() {
            Type::Int(int) | Type::Enum(_, int, _) => Some(*int),
            Type::Bool => Some(IntType::standard(8, false)),
            _ => None,
        }
    }

    /// The type that an integer has in arithmetic.
    pub fn promoted(&self) -> Option<IntType> {
        self.integer().map(|int| match int.kind {
            _ if int.bits < 32 => INT,
            IntKind::Character => IntType::standard(int.bits, int.signed),
            _ => int.declared(),
        })
    }

    pub fn is_arithmetic(&self) -> bool {
        self.integer().is_some() || matches!(self.unqualified(), Type::Float(_))
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.pointee(), Some(Type::Named(name) | Type::Class(_, name)) if *name == "CUstream_st")
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.unqualified(), Type::Named(_) | Type::Unknown)
    }

    /// Nothing in it is unknown.
    pub fn is_complete(&self) -> bool {
        match self.unqualified() {
            Type::Pointer(inner) | Type::Reference(inner) | Type::RvalueReference(inner) | Type::Array(inner, _) => {
                inner.is_complete()
            }
            other => !other.is_unknown(),
        }
    }

    pub fn status(&self) -> Option<StatusType> {
        match self.unqualified() {
            Type::Enum(name, ..) => StatusType::of_type_name(name),
            _ => None,
        }
    }

    pub fn id(&self) -> TypeId {
        TypeId(self.key())
    }

    /// The number behind [`Type::id`], for making other ids.
    pub fn key(&self) -> u64 {
        match self {
            Type::Void => 1,
            Type::Bool => 2,
            Type::Int(int) => {
                let kind = match int.kind {
                    IntKind::Character => 1 << 8,
                    IntKind::LongLong => 2 << 8,
                    _ => 0,
                };
                mix(3 + u64::from(int.signed), u64::from(int.declared().bits) | kind)
            }
            Type::Float(bits) => mix(5, (*bits).into()),
            Type::Named(name) => name_key(name),
            Type::Pointer(inner) => mix(6, inner.key()),
            Type::Reference(inner) => mix(7, inner.key()),
            Type::RvalueReference(inner) => mix(8, inner.key()),
            Type::Array(inner, length) => mix(length.as_ref().map_or(9, |length| length.id()), inner.key()),
            Type::Class(id, _) => mix(10, id.key()),
            Type::Function => 11,
            Type::Unknown => 12,
            Type::Enum(.., id) => mix(13, id.key()),
            Type::Const(inner) => mix(14, inner.key()),
            Type::Nothing => 15,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Void | Type::Nothing => write!(out, "void"),
            Type::Bool => write!(out, "bool"),
            Type::Int(int) => {
                let name = match int.declared().bits {
                    8 => "char",
                    16 => "short",
                    32 => "int",
                    _ if int.kind == IntKind::LongLong => "long long",
                    _ => "long",
                };
                write!(out, "{}{name}", if int.signed { "" } else { "unsigned " })
            }
            Type::Float(32) => write!(out, "float"),
            Type::Float(64) => write!(out, "double"),
            Type::Float(bits) => write!(out, "{bits}-bit float"),
            Type::Const(inner) => write!(out, "{inner}"),
            Type::Enum(name, ..) | Type::Class(_, name) | Type::Named(name) => write!(out, "{name}"),
            Type::Pointer(inner) => write!(out, "{inner}*"),
            Type::Reference(inner) | Type::RvalueReference(inner) => write!(out, "{inner}&"),
            Type::Array(inner, _) => write!(out, "{inner}[]"),
            Type::Function => write!(out, "function"),
            Type::Unknown => write!(out, "?"),
        }
    }
}
