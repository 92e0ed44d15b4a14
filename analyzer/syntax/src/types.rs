//! Names, types and template arguments, from the shapes that [`super::head`] finds.

use std::ops::Range;

use cudalint_base::integer::{IntKind, IntType};
use cudalint_base::limits::Limit;

use super::Meaning;
use super::head::{Base, Declarator, Derivation, Specifiers};
use super::path::PathShape;
use super::reader::Reader;
use super::stream::View;
use crate::ir::{Path, Segment, TemplateArg, TemplateParameter, TypeExpr};

/// A type without a declared name, as in a cast.
pub struct TypeShape {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
}

impl TypeShape {
    /// The type that fills the view from `start`, if it could be one.
    pub fn filling(view: View, start: usize) -> Option<TypeShape> {
        let specifiers = view.specifiers(start, false);
        if matches!(specifiers.base, Base::Absent) {
            return None;
        }
        if !matches!(view.text(specifiers.end), "" | "*" | "&" | "&&" | "(" | "[" | "...") && !specifiers.is_certain {
            return None;
        }
        let declarator = view.declarator(specifiers.end, 0);
        let is_abstract = declarator.name.is_none() && declarator.bindings.is_none();
        (is_abstract && declarator.end >= view.end).then_some(TypeShape { specifiers, declarator })
    }

    /// The name that decides whether this is a type or an expression; `None` if it can only be a type.
    pub fn doubtful_name(&self) -> Option<&PathShape> {
        let is_postfix = |it: &Derivation| matches!(it, Derivation::Array(_) | Derivation::Function(_));
        match &self.specifiers.base {
            Base::Named(path) if !self.specifiers.is_certain && self.declarator.derivations.iter().all(is_postfix) => {
                Some(path)
            }
            _ => None,
        }
    }

    /// As in `float(x)` and `a * (b)`, which would be function types, and in `f(x)[i]`.
    pub fn is_call(&self) -> bool {
        let is_function = |it: &Derivation| matches!(it, Derivation::Function(_));
        let derivations = &self.declarator.derivations;
        derivations.last().is_some_and(is_function)
            || self.doubtful_name().is_some() && derivations.iter().any(is_function)
    }
}

impl Reader<'_> {
    pub fn path(&mut self, view: View, shape: &PathShape) -> Path {
        let segments = shape.segments.iter().map(|segment| Segment {
            name: view.spelling(segment),
            args: segment.close.map(|close| self.template_arguments(view, segment.name.end, close)),
        });
        Path { segments: segments.collect(), global: view.is(shape.start, "::"), is_parenthesized: false }
    }

    pub fn template_arguments(&mut self, view: View, open: usize, close: usize) -> Vec<TemplateArg> {
        view.angle_items(open, close).into_iter().map(|item| self.template_argument(view, item)).collect()
    }

    fn template_argument(&mut self, view: View, Range { start, end }: Range<usize>) -> TemplateArg {
        let view = view.until(end);
        let read = |reader: &mut Self| {
            let is_type = |shape: &TypeShape, reader: &mut Self| match shape.doubtful_name() {
                Some(_) if shape.declarator.derivations.is_empty() || view.is(view.end - 2, "[") => true,
                _ if shape.is_call() => view.is(start, "void"),
                Some(name) => reader.path_meaning(view, name) == Meaning::Type,
                None => true,
            };
            match TypeShape::filling(view, start) {
                Some(shape) if is_type(&shape, reader) => TemplateArg::Type(reader.shaped_type(view, &shape)),
                Some(shape) if shape.is_call() => {
                    // A function type and a call look alike, and only the call parses as an expression.
                    reader.try_expression(view, start).map_or(TemplateArg::Type(TypeExpr::Function), TemplateArg::Expr)
                }
                _ => reader.try_expression(view, start).map_or(TemplateArg::Type(TypeExpr::Unknown), TemplateArg::Expr),
            }
        };
        self.nested(view, start, read).unwrap_or(TemplateArg::Type(TypeExpr::Unknown))
    }

    /// Declares the parameters in the current scope.
    pub fn template_parameters(&mut self, view: View, (open, close): (usize, usize)) -> Vec<TemplateParameter> {
        view.angle_items(open, close)
            .into_iter()
            .map(|it| self.template_parameter(view.until(it.end), it.start))
            .collect()
    }

    fn template_parameter(&mut self, view: View, start: usize) -> TemplateParameter {
        let key = view.templates(start).map_or(start, |(_, key)| key);
        let name_at = view.past(key + 1, "...");
        let name_end = name_at + usize::from(view.is_name(name_at));
        let is_type = matches!(view.text(key), "class" | "typename") && matches!(view.text(name_end), "" | "=");
        let (name, ty, pack, end) = if is_type {
            (view.name(name_at), None, name_at > key + 1, name_end)
        } else {
            let specifiers = view.specifiers(start, true);
            let declarator = view.declarator(specifiers.end, 0);
            let base = self.base_type(view, &specifiers);
            let ty = self.derive(view, declarator.start, base, &declarator.derivations);
            (declarator.name.map(|name| view.spelling(name.last())), Some(ty), declarator.is_pack, declarator.end)
        };
        let default = view.is(end, "=").then(|| self.template_argument(view, end + 1..view.end));
        let meaning = match is_type {
            true if key > start => Meaning::Template,
            true => Meaning::Type,
            // `std::integral T` is a type, and `std::size_t N` a value.
            false if self.may_be_concept(ty.as_ref()) => Meaning::Unknown,
            false => Meaning::Value,
        };
        name.inspect(|&name| self.declare(name, meaning));
        TemplateParameter { name, ty, default, pack }
    }

    fn may_be_concept(&mut self, ty: Option<&TypeExpr>) -> bool {
        matches!(ty, Some(TypeExpr::Named(path)) if self.meaning(path.last_name()) == Meaning::Unknown)
    }

    /// The type that fills the view from `start`.
    pub fn type_id(&mut self, view: View, start: usize) -> TypeExpr {
        TypeShape::filling(view, start).map_or(TypeExpr::Unknown, |shape| self.shaped_type(view, &shape))
    }

    /// The type at `start`, whatever follows it.
    pub fn leading_type(&mut self, view: View, start: usize) -> TypeExpr {
        let specifiers = view.specifiers(start, false);
        let is_prefix = |&at: &usize| matches!(view.text(at), "*" | "&" | "&&" | "const");
        let end = (specifiers.end..).find(|at| !is_prefix(at)).unwrap_or(view.end);
        let declarator = view.until(end).declarator(specifiers.end, 0);
        self.shaped_type(view, &TypeShape { specifiers, declarator })
    }

    pub fn shaped_type(&mut self, view: View, shape: &TypeShape) -> TypeExpr {
        let base = self.base_type(view, &shape.specifiers);
        let ty = self.derive(view, shape.declarator.start, base, &shape.declarator.derivations);
        if shape.declarator.is_pack { TypeExpr::Expand(Box::new(ty)) } else { ty }
    }

    /// A class or enum defined in place is left to the caller, which knows its template parameters.
    pub fn base_type(&mut self, view: View, specifiers: &Specifiers) -> TypeExpr {
        let ty = match &specifiers.base {
            Base::Absent => TypeExpr::Void,
            Base::Builtin(words) => builtin(words.clone().map(|at| view.text(at))),
            Base::Named(path) => TypeExpr::Named(self.path(view, path)),
            Base::TypeOf(open) => self.type_of(view.inside(*open), open + 1),
            Base::Defined(_) | Base::Unknown => TypeExpr::Unknown,
        };
        constant_if(specifiers.is_const, ty)
    }

    fn type_of(&mut self, view: View, start: usize) -> TypeExpr {
        let read = |reader: &mut Self| match reader.certain_type(view, start) {
            Some(_) if view.is(start, "auto") => TypeExpr::DecltypeAuto,
            Some(shape) => reader.shaped_type(view, &shape),
            None => reader.try_expression(view, start).map_or(TypeExpr::Unknown, |it| TypeExpr::Decltype(Box::new(it))),
        };
        self.nested(view, start, read).unwrap_or(TypeExpr::Unknown)
    }

    /// The type that fills the view from `start`, unless that may be an expression.
    pub fn certain_type(&mut self, view: View, start: usize) -> Option<TypeShape> {
        let shape = TypeShape::filling(view, start).filter(|shape| !shape.is_call())?;
        shape.doubtful_name().is_none_or(|name| self.path_meaning(view, name) == Meaning::Type).then_some(shape)
    }

    /// `start` is where the declarator begins.
    pub fn derive(&mut self, view: View, start: usize, base: TypeExpr, derivations: &[Derivation]) -> TypeExpr {
        if derivations.len() > Limit::Derivations.value() {
            let reason =
                format!("a type with more than {} pointers, qualifiers and bounds", Limit::Derivations.amount());
            self.skip(view, start..start + 1, &reason);
            return TypeExpr::Unknown;
        }
        derivations.iter().fold(base, |ty, derivation| match *derivation {
            Derivation::Pointer => TypeExpr::Pointer(Box::new(ty)),
            Derivation::MemberPointer => TypeExpr::Unknown,
            Derivation::Const => TypeExpr::Const(Box::new(ty)),
            Derivation::Reference => TypeExpr::Reference(Box::new(ty)),
            Derivation::RvalueReference => TypeExpr::RvalueReference(Box::new(ty)),
            Derivation::Function(_) => TypeExpr::Function,
            Derivation::Array(open) => {
                let length = (!view.is(open + 1, "]")).then(|| self.expression(view.inside(open), open + 1));
                TypeExpr::Array(Box::new(ty), length.map(Box::new))
            }
        })
    }
}

pub fn constant_if(is_const: bool, ty: TypeExpr) -> TypeExpr {
    if is_const { TypeExpr::Const(Box::new(ty)) } else { ty }
}

fn builtin(words: impl Iterator<Item = &'static str> + Clone) -> TypeExpr {
    let has = |word: &str| words.clone().any(|it| it == word);
    let character = |bits, signed| IntType { bits, signed, kind: IntKind::Character };
    let mut int = IntType::standard(32, true);
    for word in words.clone() {
        match word {
            "void" => return TypeExpr::Void,
            "bool" | "_Bool" => return TypeExpr::Bool,
            "auto" => return TypeExpr::Auto,
            "float" | "double" if has("_Complex") || has("__complex__") => return TypeExpr::Unknown,
            "float" => return TypeExpr::Float { bits: 32 },
            "double" => return TypeExpr::Float { bits: if has("long") { 128 } else { 64 } },
            "_Complex" | "__complex__" => return TypeExpr::Unknown,
            "unsigned" => int.signed = false,
            "char" if has("signed") || has("__signed__") || has("unsigned") => int.bits = 8,
            "char" => int = IntType::CHAR,
            "short" => int.bits = 16,
            "long" if int.bits < 64 => int.bits = 64,
            "long" | "__int64" => (int.bits, int.kind) = (64, IntKind::LongLong),
            "__int128" => int.bits = 128,
            "char8_t" => int = character(8, false),
            "char16_t" => int = character(16, false),
            "char32_t" => int = character(32, false),
            "wchar_t" => int = character(32, true),
            _ => {}
        }
    }
    TypeExpr::Int(int)
}
