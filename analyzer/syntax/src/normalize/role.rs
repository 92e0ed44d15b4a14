//! What a piece of normalized text stands for, and the IR that it makes of its operands.

use cudalint_base::Name;
use cudalint_base::source::Span;

use crate::ir::{BinaryOp, Call, Declaration, Element, Expr, ExprKind, Init, Parameter, Path, Stmt, TypeExpr, UnaryOp};
use crate::preprocess::Token;

#[derive(Default)]
pub enum WordRole {
    /// Means what it says.
    #[default]
    Plain,
    Operand(Expr),
    /// A type that the call after it converts to.
    Conversion(Box<TypeExpr>),
    /// The start of a list that constructs this type.
    Construct(Box<TypeExpr>),
    Unary(UnaryOp),
    Cast(Box<TypeExpr>),
    SizeOf,
    Delete {
        array: bool,
    },
    /// `None` is an operator that the IR does not have.
    Binary(Option<BinaryOp>),
    Assign(Option<BinaryOp>),
    Member {
        arrow: bool,
        member: Path,
    },
    Designator(Name),
    /// The `(` of a call, with the token that names the callee.
    Call(usize),
    /// The `(` that stands for `<<<`.
    Launch,
    /// A local declaration, written as a call whose arguments initialize these of its parts; `true` is for `T x(..)`.
    Declare(Vec<Declaration>, Vec<(usize, bool)>),
    /// Several only directly inside a block.
    Statements(Vec<Stmt>),
    IfConstexpr,
    Handler(Option<Box<Parameter>>),
}

impl WordRole {
    pub fn unary(self, operand: Expr) -> Option<ExprKind> {
        let operand = Box::new(operand);
        Some(match self {
            WordRole::Unary(op) => ExprKind::Unary(op, operand),
            WordRole::Cast(ty) => ExprKind::Cast(ty, operand),
            WordRole::SizeOf => ExprKind::SizeOfExpr(operand),
            WordRole::Delete { array } => ExprKind::Delete { array, operand },
            WordRole::Member { arrow, member } => ExprKind::Member { object: operand, arrow, member },
            _ => return None,
        })
    }

    pub fn infix(self, left: Expr, right: Expr) -> ExprKind {
        match self {
            WordRole::Binary(Some(op)) => ExprKind::Binary(op, Box::new(left), Box::new(right)),
            WordRole::Assign(op) => ExprKind::Assign(op, Box::new(left), Box::new(right)),
            _ => ExprKind::Unknown(vec![left, right]),
        }
    }

    /// With this as the callee.
    pub fn call(self, name: Option<&Token>, launch: Option<Vec<Expr>>, mut args: Vec<Expr>) -> Option<ExprKind> {
        Some(match self {
            WordRole::Operand(callee) => {
                ExprKind::Call(Box::new(Call { callee, args, launch, name_span: name?.span, origin: name?.origin }))
            }
            WordRole::Conversion(ty) if args.len() == 1 => ExprKind::Cast(ty, Box::new(args.pop()?)),
            WordRole::Conversion(ty) => ExprKind::Construct(ty, Box::new(Init::Args(args))),
            _ => ExprKind::Unknown(args),
        })
    }

    /// With this as the start of the list.
    pub fn list(self, elements: Vec<Element>, span: Span) -> ExprKind {
        let kind = ExprKind::List(elements);
        match self {
            WordRole::Construct(ty) => ExprKind::Construct(ty, Box::new(Init::Braces(Expr { kind, span }))),
            _ => kind,
        }
    }
}
