//! The program as the engine reads it: C++ as a tree, with macros expanded and names not yet resolved.
//!
//! Whatever cannot be expressed here becomes an `Unknown`, never a guess.

use std::sync::Arc;

use cudalint_base::Name;
use cudalint_base::integer::IntType;
use cudalint_base::source::{Origin, Span};

use crate::Decl;

/// A name such as `::a::B<int>::c`. Destructors are `~B`; operators are `operator[]`, `operator()`, `operator new`,
/// `operator delete[]`; every conversion function is [`CONVERSION`].
#[derive(Debug)]
pub struct Path {
    pub global: bool,
    /// Never empty.
    pub segments: Vec<Segment>,
    /// The name or member access that it ends stands in parentheses, as in `decltype((a.b))`.
    pub is_parenthesized: bool,
}

impl Path {
    #[inline]
    pub fn last_name(&self) -> Name {
        self.segments.last().map(|last| last.name).unwrap_or_default()
    }
}

pub const CONVERSION: &str = "operator T";

#[derive(Debug)]
pub struct Segment {
    pub name: Name,
    pub args: Option<Vec<TemplateArg>>,
}

/// A bare name may come as either; the engine looks it up.
#[derive(Debug)]
pub enum TemplateArg {
    Type(TypeExpr),
    Expr(Expr),
}

#[derive(Debug)]
pub enum TypeExpr {
    Void,
    Bool,
    Int(IntType),
    Float {
        bits: u8,
    },
    Auto,
    /// `decltype(auto)`
    DecltypeAuto,
    /// Also `struct S`, `typename T::U`, and `size_t` and its like, which the prelude defines.
    Named(Path),
    Const(Box<TypeExpr>),
    Pointer(Box<TypeExpr>),
    Reference(Box<TypeExpr>),
    RvalueReference(Box<TypeExpr>),
    Array(Box<TypeExpr>, Option<Box<Expr>>),
    Function,
    Decltype(Box<Expr>),
    /// Defined in place, as in `struct { int w; } size;`. Declarators of one declaration share it.
    Class(Arc<Class>),
    Enum(Arc<Enum>),
    /// `T...`
    Expand(Box<TypeExpr>),
    Unknown,
}

/// Parentheses leave no node, and neither do `typename`, `template` or `volatile`.
#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Expr {
    pub(crate) fn parenthesize(&mut self) {
        if let ExprKind::Name(path) | ExprKind::Member { member: path, .. } = &mut self.kind {
            path.is_parenthesized = true;
        }
    }

    /// A name or a member access with no parentheses round it, of which `decltype` gives the declared type.
    pub fn names_entity(&self) -> bool {
        matches!(&self.kind, ExprKind::Name(path) | ExprKind::Member { member: path, .. } if !path.is_parenthesized)
    }
}

#[derive(Debug)]
pub enum ExprKind {
    /// Character literals too.
    Int(u64, IntType),
    Bool(bool),
    Float {
        value: f64,
        bits: u8,
    },
    /// Adjacent literals joined; `length` counts bytes with the final zero, and is `None` for wide strings.
    String {
        length: Option<u32>,
    },
    Null,
    This,
    Name(Path),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `a = b`, or `a op= b`.
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    /// `a ?: b` has no middle.
    Conditional(Box<Expr>, Option<Box<Expr>>, Box<Expr>),
    /// Also `T(x)` where `T` is a name; the engine finds that it is a type.
    Call(Box<Call>),
    Member {
        object: Box<Expr>,
        arrow: bool,
        member: Path,
    },
    Index(Box<Expr>, Box<Expr>),
    /// Every cast but `dynamic_cast`, which is `Unknown`; also `int(x)`.
    Cast(Box<TypeExpr>, Box<Expr>),
    /// `T{a, b}`, `(T){a, b}`, `int()`.
    Construct(Box<TypeExpr>, Box<Init>),
    /// `{a, .b = c}`
    List(Vec<Element>),
    /// A brace list of very many literals, of which only the length is kept.
    LongList(u64),
    SizeOfType(Box<TypeExpr>),
    /// The operand may be a name that turns out to be a type.
    SizeOfExpr(Box<Expr>),
    SizeOfPack(Name),
    New(Box<New>),
    Delete {
        array: bool,
        operand: Box<Expr>,
    },
    Lambda(Box<Lambda>),
    Throw(Option<Box<Expr>>),
    /// `e...`
    Expand(Box<Expr>),
    /// `(pattern op ...)`, in any of its four forms.
    Fold {
        op: BinaryOp,
        pattern: Box<Expr>,
        init: Option<Box<Expr>>,
        /// Groups from the right, as `(pattern op ...)` does.
        is_right: bool,
    },
    /// `({ a; b; })`
    Block(Box<Stmt>),
    /// Has an unknown value, and may do anything to these operands.
    Unknown(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Plus,
    Minus,
    Not,
    Complement,
    Deref,
    AddressOf,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    And,
    Or,
    Comma,
}

#[derive(Debug)]
pub struct Call {
    pub callee: Expr,
    pub args: Vec<Expr>,
    /// What stands between `<<<` and `>>>`.
    pub launch: Option<Vec<Expr>>,
    /// The span of the callee's last identifier, template arguments aside, as in [`Decl::calls`].
    pub name_span: Span,
    /// How that identifier got here.
    pub origin: Origin,
}

#[derive(Debug)]
pub struct Element {
    pub designator: Option<Name>,
    pub value: Expr,
}

#[derive(Debug)]
pub enum Init {
    None,
    /// `= e`, where `e` is no brace list.
    Copy(Expr),
    /// `(a, b)`
    Args(Vec<Expr>),
    /// `{a, b}` or `= {a, b}`: an [`ExprKind::List`] or [`ExprKind::LongList`].
    Braces(Expr),
}

#[derive(Debug)]
pub struct New {
    pub placement: Vec<Expr>,
    /// The element's type, where there is a `count`.
    pub ty: TypeExpr,
    pub count: Option<Expr>,
    pub init: Init,
}

#[derive(Debug)]
pub struct Lambda {
    pub default: Option<CaptureMode>,
    /// `this` and `*this` are both named `this`, by reference and by value.
    pub captures: Vec<Capture>,
    pub function: Function,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaptureMode {
    Value,
    Reference,
}

#[derive(Debug)]
pub struct Capture {
    pub name: Name,
    pub mode: CaptureMode,
    pub init: Option<Expr>,
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Empty,
    Expr(Expr),
    Declare(Vec<Declaration>),
    Block(Vec<Stmt>),
    /// `if (init; c)` and `if (T x = e)` come as a `Block` of the declaration and a plain `If`; so does `switch`.
    If {
        condition: Expr,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
        constexpr: bool,
    },
    /// `while`, `do` and `for`. A `for` with an initializer comes as a `Block` of that and the `Loop`.
    Loop {
        condition: Option<Expr>,
        step: Option<Expr>,
        body: Box<Stmt>,
        test_first: bool,
    },
    /// The variable's `init` is `None`.
    RangeFor {
        variable: Box<Variable>,
        range: Expr,
        body: Box<Stmt>,
    },
    /// The body is flat: `Case` and `Label` are markers among their neighbours, and hold no statement. No `Case` lies
    /// inside another statement.
    Switch {
        value: Expr,
        body: Vec<Stmt>,
    },
    /// `None` is `default`.
    Case(Option<Expr>),
    Label(Name),
    Goto(Name),
    Break,
    Continue,
    Return(Option<Expr>),
    Try {
        body: Box<Stmt>,
        handlers: Vec<Handler>,
    },
    /// Inline assembly, or text that did not parse. It may do anything to the variables that it names.
    Unknown {
        mentions: Vec<Name>,
        assembly: Option<Assembly>,
    },
}

/// What inline assembly does that concerns other threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assembly {
    /// It has a barrier, a call, a branch, a load that a thread may spin on, or text that cannot be read.
    MayWait,
    /// The lanes of a warp run it together. Fences and the empty `asm("")` count too.
    Collective,
    Plain,
}

#[derive(Debug)]
pub struct Handler {
    /// `None` is `catch (...)`.
    pub parameter: Option<Parameter>,
    pub body: Stmt,
}

/// One name that a declaration introduces. `typedef struct S { .. } T, *P;` gives a class and two aliases.
#[derive(Debug)]
pub enum Declaration {
    Variable(Variable),
    /// `auto [a, b] = e;`
    Bindings {
        names: Vec<Name>,
        /// `auto`, with any `const` and `&`.
        ty: TypeExpr,
        value: Expr,
    },
    Function(Box<Function>),
    /// Every class that is defined, named or not, also where a `TypeExpr::Class` holds it.
    Class(Arc<Class>),
    Enum(Arc<Enum>),
    /// `typedef` or `using name = ty`.
    Alias {
        name: Name,
        template: Option<Vec<TemplateParameter>>,
        ty: TypeExpr,
    },
    /// `using a::b;`
    Using(Path),
    UsingNamespace(Path),
}

/// Specifiers and CUDA qualifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub is_static: bool,
    pub is_thread_local: bool,
    pub is_extern: bool,
    pub is_constexpr: bool,
    pub is_virtual: bool,
    /// The `const` after a method's parameters.
    pub is_const_method: bool,
    /// The `&` after a method's parameters.
    pub is_lvalue_method: bool,
    /// The `&&` after a method's parameters.
    pub is_rvalue_method: bool,
    pub is_explicit: bool,
    /// Of a field or a lambda.
    pub is_mutable: bool,
    /// Has a `requires` clause, or a parameter of the form `Concept auto`.
    pub is_constrained: bool,
    pub is_volatile: bool,
    pub no_return: bool,
    pub host: bool,
    pub device: bool,
    pub global: bool,
    pub shared: bool,
    pub constant: bool,
    pub managed: bool,
}

#[derive(Debug)]
pub struct Variable {
    /// The last identifier: `b` in `int A::b = 1;`.
    pub name: Name,
    /// The declarator, with its initializer.
    pub span: Span,
    pub ty: TypeExpr,
    pub init: Init,
    pub qualifiers: Qualifiers,
    pub template: Option<Vec<TemplateParameter>>,
    /// A bit-field's width.
    pub bit_field: Option<Box<Expr>>,
    /// From `alignas`, `__align__` or an attribute; `Some(0)` if it is packed, or the amount is not a literal.
    pub align: Option<u32>,
}

#[derive(Debug)]
pub struct Function {
    /// As written, such as `A<T>::f` or `f<int>`. A lambda's is `operator()`.
    pub name: Path,
    /// The name.
    pub span: Span,
    /// One list for each `template <..>` before it, outermost first. `template <>` is an empty list.
    pub templates: Vec<Vec<TemplateParameter>>,
    pub parameters: Vec<Parameter>,
    /// Ends in a C-style `...`.
    pub variadic: bool,
    /// `Void` for constructors and destructors; a trailing return type is put here.
    pub result: TypeExpr,
    pub qualifiers: Qualifiers,
    /// The first argument of `__launch_bounds__`.
    pub launch_bounds: Option<Expr>,
    /// The arguments of `__cluster_dims__`.
    pub cluster_dims: Vec<Expr>,
    pub initializers: Vec<MemberInit>,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    /// A prototype, or a pure virtual function.
    Absent,
    Default,
    Deleted,
    /// A `Block`.
    Code(Stmt),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Option<Name>,
    pub span: Span,
    /// A pack's type is an `Expand`.
    pub ty: TypeExpr,
    /// It is `volatile`, or points to something that is.
    pub is_volatile: bool,
    pub default: Option<Expr>,
}

#[derive(Debug)]
pub struct MemberInit {
    /// A field, a base, or the class itself.
    pub target: Path,
    pub span: Span,
    pub init: Init,
}

#[derive(Debug)]
pub struct TemplateParameter {
    pub name: Option<Name>,
    /// The type of a value parameter, or the concept that constrains a type parameter; `None` for other parameters.
    pub ty: Option<TypeExpr>,
    pub default: Option<TemplateArg>,
    pub pack: bool,
}

#[derive(Debug)]
pub struct Class {
    pub name: Option<Name>,
    /// The name, or the keyword where there is none.
    pub span: Span,
    pub is_union: bool,
    pub template: Option<Vec<TemplateParameter>>,
    /// The `<int, T*>` of a specialization.
    pub specialization: Option<Vec<TemplateArg>>,
    /// Has a `requires` clause.
    pub is_constrained: bool,
    pub bases: Vec<TypeExpr>,
    /// In order, each parsed on demand. Friend functions that have a body are listed with `Decl::is_friend`.
    pub members: Vec<Arc<Decl>>,
    /// The members that only its own code can name: the private ones, if it has no friends.
    pub private: Vec<Name>,
    /// One of its constructors is neither public nor deleted.
    pub hides_constructor: bool,
    /// As for [`Variable::align`].
    pub align: Option<u32>,
    /// Packed, virtually derived, or with members that could not be read, so that the usual layout does not hold.
    pub irregular: bool,
}

#[derive(Debug)]
pub struct Enum {
    pub name: Option<Name>,
    pub span: Span,
    pub scoped: bool,
    pub underlying: Option<TypeExpr>,
    pub enumerators: Vec<(Name, Option<Expr>)>,
}
