//! Types with every name resolved. Qualifiers are dropped.

use std::fmt;
use std::rc::Rc;

use crate::Name;
use crate::cuda::api::StatusType;
use crate::ir::IntType;
use crate::symbolic::Poly;
use crate::trie::{mix, name_key};

pub const INT: IntType = IntType { bits: 32, signed: true };
pub const UNSIGNED: IntType = IntType { bits: 32, signed: false };
pub const LONG: IntType = IntType { bits: 64, signed: true };
pub const SIZE: IntType = IntType { bits: 64, signed: false };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassId(pub(crate) u32);

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Type {
    Void,
    Bool,
    Int(IntType),
    Float(u8),
    Enum(Name, IntType),
    Pointer(Rc<Type>),
    Reference(Rc<Type>),
    RvalueReference(Rc<Type>),
    Array(Rc<Type>, Option<Rc<Poly>>),
    Class(ClassId, Name),
    /// A function or a closure.
    Function,
    /// Declared out of sight, or a template parameter with no argument. All of one name have one size.
    Named(Name),
    #[default]
    Unknown,
}

impl Type {
    pub fn pointer(self) -> Type {
        Type::Pointer(Rc::new(self))
    }

    pub fn pointee(&self) -> Option<&Type> {
        match self {
            Type::Pointer(inner) | Type::Array(inner, _) => Some(inner),
            _ => None,
        }
    }

    pub fn is_reference(&self) -> bool {
        matches!(self, Type::Reference(_) | Type::RvalueReference(_))
    }

    pub fn referent(&self) -> &Type {
        match self {
            Type::Reference(inner) | Type::RvalueReference(inner) => inner,
            other => other,
        }
    }

    /// What is left when arrays are taken apart.
    pub fn innermost(&self) -> &Type {
        match self {
            Type::Array(element, _) => element.innermost(),
            other => other,
        }
    }

    pub fn decayed(&self) -> Type {
        match self.referent() {
            Type::Array(element, _) => Type::Pointer(element.clone()),
            other => other.clone(),
        }
    }

    pub fn class(&self) -> Option<ClassId> {
        match self {
            Type::Class(id, _) => Some(*id),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<IntType> {
        match self {
            Type::Int(int) | Type::Enum(_, int) => Some(*int),
            Type::Bool => Some(IntType { bits: 8, signed: false }),
            _ => None,
        }
    }

    pub fn is_arithmetic(&self) -> bool {
        self.integer().is_some() || matches!(self, Type::Float(_))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Type::Named(_) | Type::Unknown)
    }

    /// Nothing in it is unknown.
    pub fn is_complete(&self) -> bool {
        match self {
            Type::Pointer(inner) | Type::Reference(inner) | Type::RvalueReference(inner) | Type::Array(inner, _) => {
                inner.is_complete()
            }
            other => !other.is_unknown(),
        }
    }

    pub fn status(&self) -> Option<StatusType> {
        match self {
            Type::Enum(name, _) => StatusType::of_type_name(name),
            _ => None,
        }
    }

    /// Equal types have equal keys.
    pub fn key(&self) -> u64 {
        match self {
            Type::Void => 1,
            Type::Bool => 2,
            Type::Int(int) => mix(3 + u64::from(int.signed), int.bits.into()),
            Type::Float(bits) => mix(5, (*bits).into()),
            Type::Enum(name, _) | Type::Named(name) => name_key(name),
            Type::Pointer(inner) => mix(6, inner.key()),
            Type::Reference(inner) => mix(7, inner.key()),
            Type::RvalueReference(inner) => mix(8, inner.key()),
            Type::Array(inner, length) => mix(length.as_ref().map_or(9, |length| length.id()), inner.key()),
            Type::Class(id, _) => mix(10, id.0.into()),
            Type::Function => 11,
            Type::Unknown => 12,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Void => write!(out, "void"),
            Type::Bool => write!(out, "bool"),
            Type::Int(int) => {
                let name = match int.bits {
                    8 => "char",
                    16 => "short",
                    32 => "int",
                    _ => "long",
                };
                write!(out, "{}{name}", if int.signed { "" } else { "unsigned " })
            }
            Type::Float(32) => write!(out, "float"),
            Type::Float(64) => write!(out, "double"),
            Type::Float(bits) => write!(out, "{bits}-bit float"),
            Type::Enum(name, _) | Type::Class(_, name) | Type::Named(name) => write!(out, "{name}"),
            Type::Pointer(inner) => write!(out, "{inner}*"),
            Type::Reference(inner) | Type::RvalueReference(inner) => write!(out, "{inner}&"),
            Type::Array(inner, _) => write!(out, "{inner}[]"),
            Type::Function => write!(out, "function"),
            Type::Unknown => write!(out, "?"),
        }
    }
}
