//! Finds the parts of a declaration among its tokens: specifiers, declarators, initializers and body.
//!
//! Nothing is built and no name is looked up, so the outline can afford it for every declaration.

mod declarator;
mod specifiers;

use std::ops::Range;

use smallvec::SmallVec;

use super::path::PathShape;
use super::stream::View;
use super::words::Word;
use crate::ir::Qualifiers;
use crate::preprocess::PACKED;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Namespace,
    Class,
    Block,
}

#[derive(Clone, Debug, Default)]
pub enum Base {
    /// As for a constructor.
    #[default]
    Absent,
    /// The built-in words in this range.
    Builtin(Range<usize>),
    Named(PathShape),
    /// By the `(` of the operand.
    TypeOf(usize),
    Defined(Definition),
    Unknown,
}

/// A class or an enum with its body.
#[derive(Clone, Debug)]
pub struct Definition {
    pub key: usize,
    pub name: Option<PathShape>,
    /// The `:` before the bases or the underlying type.
    pub colon: Option<usize>,
    pub open: usize,
    pub attributes: Attributes,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    pub qualifiers: Qualifiers,
    pub align: Option<u32>,
    /// The usual layout does not hold: `packed`, `vector_size`, `mode`, `no_unique_address` or `#pragma pack`.
    pub packed: bool,
    /// The `(` of `__launch_bounds__`.
    pub launch_bounds: Option<usize>,
    /// The `(` of `__cluster_dims__`.
    pub cluster_dims: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Specifiers {
    pub base: Base,
    pub is_const: bool,
    pub is_typedef: bool,
    pub is_friend: bool,
    /// Has a reserved word, and so is no expression.
    pub is_certain: bool,
    /// Has a word that must be a macro out of sight.
    pub has_macro: bool,
    pub attributes: Attributes,
    pub end: usize,
}

/// One step from the base type towards the declared type. Groups are given by their opening bracket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    Pointer,
    MemberPointer,
    Const,
    Reference,
    RvalueReference,
    Array(usize),
    Function(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Declarator {
    pub start: usize,
    pub name: Option<PathShape>,
    /// The `[` of a structured binding.
    pub bindings: Option<usize>,
    pub derivations: SmallVec<[Derivation; 2]>,
    pub is_pack: bool,
    pub attributes: Attributes,
    pub trailing_result: Option<usize>,
    /// The tokens of a bit-field's width.
    pub bit_field: Option<Range<usize>>,
    pub initializer: Initializer,
    pub end: usize,
}

impl Declarator {
    /// The `(` of the parameters, if it declares a function.
    pub fn parameters(&self) -> Option<usize> {
        match self.derivations.last()? {
            Derivation::Function(open) => Some(*open),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub enum Initializer {
    #[default]
    None,
    Equals(Range<usize>),
    /// By its `(` or `{`.
    Group(usize),
    Body(FunctionBody),
}

#[derive(Clone, Debug)]
pub struct FunctionBody {
    /// What follows the `:` of a constructor.
    pub initializers: Range<usize>,
    /// From `{` or `try`.
    pub code: Range<usize>,
}

#[derive(Debug)]
pub struct Head {
    /// The `<` and `>` of each `template <..>`.
    pub templates: Vec<(usize, usize)>,
    pub specifiers: Specifiers,
    pub declarators: SmallVec<[Declarator; 1]>,
    /// Before the closing `;`, if there is one.
    pub end: usize,
}

impl Head {
    pub fn has_body(&self) -> bool {
        self.declarators.last().is_some_and(|last| matches!(last.initializer, Initializer::Body(_)))
    }
}

impl View<'_> {
    /// Each `template <..>` from `at`, and the place after them.
    pub fn templates(self, mut at: usize) -> Option<(Vec<(usize, usize)>, usize)> {
        let mut templates = Vec::new();
        while self.is(at, "template") && self.is(at + 1, "<") {
            let close = self.angle_close(at + 1)?;
            templates.push((at + 1, close));
            at = self.requires_end(close + 1);
        }
        Some((templates, at))
    }

    fn requires_end(self, mut at: usize) -> usize {
        while matches!(self.text(at), "requires" | "&&" | "||") {
            at = self.past(at + 1, "!");
            if self.is(at, "requires") {
                at += 1;
                at = self.after(if self.is(at, "(") { self.after(at) } else { at });
            } else {
                at = self.path(at).map_or(self.after(at), |path| path.end);
            }
        }
        at
    }

    pub fn head(self, start: usize, scope: Scope) -> Option<Head> {
        let (templates, at) = self.templates(start)?;
        let mut specifiers = self.specifiers(at, true);
        specifiers.attributes.qualifiers.is_constrained =
            templates.iter().any(|&(_, close)| self.is(close + 1, "requires"));
        let mut at = specifiers.end;
        let mut declarators = SmallVec::new();
        if matches!(specifiers.base, Base::Defined(_)) && self.word(at).is_some_and(|word| word != Word::Name) {
            return Some(Head { templates, specifiers, declarators, end: at });
        }
        while !matches!(self.text(at), ";" | "") {
            let mut declarator = self.declarator(at, 0);
            let is_padding = scope == Scope::Class && self.is(declarator.end, ":");
            if declarator.name.is_none() && declarator.bindings.is_none() && !is_padding {
                return None;
            }
            self.initializer(&specifiers, &mut declarator, scope);
            if matches!(specifiers.base, Base::Absent) && declarator.parameters().is_none() {
                return None;
            }
            at = declarator.end;
            let is_last = matches!(declarator.initializer, Initializer::Body(_)) || !self.is(at, ",");
            declarators.push(declarator);
            if is_last {
                break;
            }
            at += 1;
        }
        let head = Head { templates, specifiers, declarators, end: at.min(self.end) };
        (head.has_body() || matches!(self.text(at), ";" | "")).then_some(head)
    }
}

pub fn qualify(word: &str, found: &mut Attributes) {
    let qualifiers = &mut found.qualifiers;
    *match word {
        "static" => &mut qualifiers.is_static,
        "thread_local" => &mut qualifiers.is_thread_local,
        "extern" => &mut qualifiers.is_extern,
        "constexpr" | "consteval" => &mut qualifiers.is_constexpr,
        "explicit" => &mut qualifiers.is_explicit,
        "mutable" => &mut qualifiers.is_mutable,
        "virtual" => &mut qualifiers.is_virtual,
        "volatile" | "__volatile__" => &mut qualifiers.is_volatile,
        "_Noreturn" => &mut qualifiers.no_return,
        "__host__" => &mut qualifiers.host,
        "__device__" => &mut qualifiers.device,
        "__global__" => &mut qualifiers.global,
        "__shared__" => &mut qualifiers.shared,
        "__constant__" => &mut qualifiers.constant,
        "__managed__" => &mut qualifiers.managed,
        PACKED => &mut found.packed,
        _ => return,
    } = true;
}

impl Attributes {
    /// What holds for a declarator that has these, under the `shared` ones of its declaration.
    pub fn with(self, shared: Attributes) -> Attributes {
        let (a, b) = (self.qualifiers, shared.qualifiers);
        Attributes {
            qualifiers: Qualifiers {
                is_static: a.is_static | b.is_static,
                is_thread_local: a.is_thread_local | b.is_thread_local,
                is_extern: a.is_extern | b.is_extern,
                is_constexpr: a.is_constexpr | b.is_constexpr,
                is_virtual: a.is_virtual | b.is_virtual,
                is_const_method: a.is_const_method,
                is_lvalue_method: a.is_lvalue_method,
                is_rvalue_method: a.is_rvalue_method,
                is_explicit: b.is_explicit,
                is_mutable: a.is_mutable | b.is_mutable,
                is_constrained: a.is_constrained | b.is_constrained,
                is_volatile: a.is_volatile | b.is_volatile,
                no_return: a.no_return | b.no_return,
                host: a.host | b.host,
                device: a.device | b.device,
                global: a.global | b.global,
                shared: a.shared | b.shared,
                constant: a.constant | b.constant,
                managed: a.managed | b.managed,
            },
            align: self.align.or(shared.align),
            packed: self.packed | shared.packed,
            launch_bounds: self.launch_bounds.or(shared.launch_bounds),
            cluster_dims: self.cluster_dims.or(shared.cluster_dims),
        }
    }
}
