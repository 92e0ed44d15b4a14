//! Which variables some part of a function may change, judged from its text.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_syntax::ir::{BinaryOp, Body, Declaration, Expr, ExprKind, Stmt, StmtKind, TypeExpr, UnaryOp};
use cudalint_syntax::{is_cuda_call, walk};
use rustc_hash::{FxHashMap, FxHashSet};

/// The variable that an expression is a part of.
fn root(expr: &Expr) -> Option<Name> {
    match &walk::without_casts(expr).kind {
        ExprKind::Member { object: inner, arrow: false, .. } | ExprKind::Index(inner, _) => root(inner),
        _ => walk::name(walk::without_casts(expr)),
    }
}

fn address_taken(expr: &Expr) -> Option<&Expr> {
    if let ExprKind::Unary(UnaryOp::AddressOf, inner) = &expr.kind { Some(inner) } else { None }
}

/// What an expression itself may change, without its operands' own effects.
fn changed_by(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Call(call) => {
            let by_value = call.launch.is_some() || walk::callee_name(&call.callee).is_some_and(is_cuda_call);
            let object = if let ExprKind::Member { object, arrow: false, .. } = &call.callee.kind {
                Some(&**object)
            } else {
                None
            };
            call.args.iter().filter(|_| !by_value).chain(object).collect()
        }
        ExprKind::Construct(_, init) => walk::initializers(init).iter().collect(),
        ExprKind::Unknown(operands) => operands.iter().collect(),
        ExprKind::Binary(BinaryOp::Shr, _, read) => vec![read],
        _ => walk::written(expr).or(address_taken(expr)).into_iter().collect(),
    }
}

/// The changed names, by body and part. They are cached, since dispatch macros nest hundreds of lambdas, each of which
/// asks.
#[derive(Default)]
pub(crate) struct Changes(FxHashMap<(*const Stmt, Part), Rc<FxHashSet<Name>>>);

/// The code of a body whose changes count.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    All,
    Nothing,
    EndingAfter(u32),
    Within(Span),
}

impl Part {
    fn holds(self, span: Span) -> bool {
        match self {
            Part::All => true,
            Part::Nothing => false,
            Part::EndingAfter(end) => span.end > end,
            Part::Within(outer) => outer.contains(span),
        }
    }
}

impl Changes {
    /// The names that a part of `body` may change, itself or through an alias or a lambda that is made anywhere in
    /// `body`.
    pub(super) fn by(&mut self, body: &Stmt, part: Part) -> Rc<FxHashSet<Name>> {
        if let Some(known) = self.0.get(&(std::ptr::from_ref(body), part)) {
            return known.clone();
        }
        let changed = Rc::new(search(body, part, self));
        self.0.entry((body, part)).or_insert(changed).clone()
    }
}

fn search(body: &Stmt, part: Part, known: &mut Changes) -> FxHashSet<Name> {
    let (mut changed, mut lent) = (FxHashSet::default(), FxHashSet::default());
    walk::statement(body, &mut |expr| {
        if let ExprKind::Call(call) = &expr.kind {
            lent.extend(call.args.iter().map(|argument| std::ptr::from_ref(walk::without_casts(argument))));
        }
        let is_alias = address_taken(expr).is_some() && !lent.contains(&std::ptr::from_ref(expr));
        if is_alias || part.holds(expr.span) {
            changed.extend(changed_by(expr).into_iter().filter_map(root));
        }
        if let ExprKind::Lambda(lambda) = &expr.kind
            && let Body::Code(inner) = &lambda.function.body
        {
            changed.extend(known.by(inner, Part::All).iter());
        }
    });
    let mut constants = Vec::new();
    walk::statements(body, &mut |stmt| match &stmt.kind {
        StmtKind::Unknown { mentions, .. } => changed.extend(mentions),
        StmtKind::RangeFor { range, .. } if part.holds(stmt.span) => changed.extend(root(range)),
        StmtKind::Declare(declarations) => {
            for declaration in declarations {
                let Declaration::Variable(variable) = declaration else { continue };
                let is_constant = matches!(variable.ty, TypeExpr::Const(_)) || variable.qualifiers.is_constexpr;
                constants.push((variable.name, is_constant));
                if matches!(variable.ty, TypeExpr::Reference(_) | TypeExpr::RvalueReference(_) | TypeExpr::Named(_)) {
                    changed.extend(walk::initializers(&variable.init).iter().filter_map(root));
                }
            }
        }
        _ => {}
    });
    changed.retain(|name| constants.iter().all(|it| it.0 != *name) || constants.contains(&(*name, false)));
    changed
}
