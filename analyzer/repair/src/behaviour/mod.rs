//! Runs a check twice: on a call that succeeds, where it must do nothing, and on one that fails.
//!
//! Only the status and constants have values. On success every test must be decided and nothing may have an effect. On
//! failure both sides of an open test are run, and their effects are added up.

mod calls;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::api::StatusType;
use cudalint_sema::{NamespaceId, Program, UnitId};
use cudalint_syntax::ir::{BinaryOp, Declaration, Expr, ExprKind, Stmt, StmtKind, TypeExpr, UnaryOp, Variable};
use cudalint_syntax::walk;

use super::Refusal;
use super::candidates::CALL;
use super::functions::{plain, status_type};
use super::scope::status_of_enumerator;

/// What a check may do when the call fails.
#[derive(Default)]
pub struct Behaviour {
    pub exits: bool,
    pub throws: bool,
    pub returns: Option<Returned>,
    /// It does anything at all that can be noticed, other than calling CUDA.
    pub reports: bool,
    /// It names the status's type, or one of its enumerators.
    pub is_typed: bool,
    /// The functions that it may call.
    pub callees: Vec<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Returned {
    Status,
    Other,
}

impl Behaviour {
    pub fn leaves(&self) -> bool {
        self.exits || self.throws || self.returns.is_some()
    }

    pub fn add(&mut self, other: Behaviour) {
        (self.exits, self.throws) = (self.exits || other.exits, self.throws || other.throws);
        (self.reports, self.is_typed) = (self.reports || other.reports, self.is_typed || other.is_typed);
        self.returns = self.returns.max(other.returns);
        self.callees.extend(other.callees);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Value {
    /// With its own type, or converted to a number.
    Status {
        is_typed: bool,
    },
    /// An enumerator of the status's type, other than success.
    Failure,
    Number(u64),
    Other,
}

/// How a check is used.
#[derive(Clone, Copy)]
pub struct Usage {
    pub status: StatusType,
    /// The check takes no call as an argument, and reads the last error by itself.
    pub reads_last_error: bool,
    /// The file uses it on this type of status, so each function that it gives the status to has an overload for that.
    pub is_known_to_compile: bool,
    pub namespace: NamespaceId,
}

pub fn of(program: &mut Program, statements: &[Stmt], usage: Usage) -> Result<Behaviour, Refusal> {
    let mut found = Behaviour::default();
    for fails in [false, true] {
        let frame = Frame::new(UnitId::OWN, usage.namespace, 0);
        let mut run = Run { program, usage, is_last: true, fails, found: &mut found, calls: 0, doubts: 0, frame };
        run.sequence(statements)?;
        if run.calls != 1 {
            return Err(Refusal::Evaluation);
        }
    }
    Ok(found)
}

/// The check's own text, or a function that it calls.
struct Frame {
    unit: UnitId,
    namespace: NamespaceId,
    depth: usize,
    locals: Vec<(Name, Value)>,
    /// The loops that are open, which a `break` stays within.
    loops: u32,
    result: Option<Value>,
    /// The statements that have not been run.
    skipped: Vec<Span>,
}

impl Frame {
    fn new(unit: UnitId, namespace: NamespaceId, depth: usize) -> Frame {
        Frame { unit, namespace, depth, locals: Vec::new(), loops: 0, result: None, skipped: Vec::new() }
    }
}

struct Run<'a, 'p> {
    program: &'a mut Program<'p>,
    usage: Usage,
    /// No expression statement follows the running one, in its block or in those round it. An `if` that tests the
    /// status starts afresh.
    is_last: bool,
    fails: bool,
    found: &'a mut Behaviour,
    /// How often the call has been made.
    calls: usize,
    /// How many tests that are not decided, and assertions, lie round the running code.
    doubts: u32,
    frame: Frame,
}

/// How a statement ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    Return,
    Break,
    Next,
}

impl Run<'_, '_> {
    /// Something that can be noticed.
    fn effect(&mut self) -> Result<Value, Refusal> {
        self.found.reports = true;
        if self.fails { Ok(Value::Other) } else { Err(Refusal::ActsOnSuccess) }
    }

    /// Code that cannot be seen. It is taken to return, as everywhere in the analysis, unless it comes last: there a
    /// check would exit or throw.
    fn any_effect(&mut self) -> Result<Value, Refusal> {
        self.found.exits |= self.is_last;
        self.found.throws |= self.is_last;
        self.effect()
    }

    /// Runs code that may run any number of times.
    fn perhaps<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T, Refusal>) -> Result<T, Refusal> {
        self.doubts += 1;
        let result = run(self);
        self.doubts -= 1;
        result
    }

    fn truth(&self, value: Value) -> Option<bool> {
        match value {
            Value::Status { .. } => Some(self.fails),
            Value::Failure => Some(true),
            Value::Number(number) => Some(number != 0),
            Value::Other => None,
        }
    }

    fn test(&mut self, condition: &Expr) -> Result<Option<bool>, Refusal> {
        self.evaluate(condition).map(|value| self.truth(value))
    }

    fn sequence(&mut self, statements: &[Stmt]) -> Result<End, Refusal> {
        let (locals, mut end) = (self.frame.locals.len(), End::Next);
        let is_last = self.is_last;
        for (at, stmt) in statements.iter().enumerate() {
            let is_expression = |it: &Stmt| matches!(it.kind, StmtKind::Expr(_));
            self.is_last = !statements[at + 1..].iter().any(is_expression) && is_last;
            match end {
                End::Next => end = self.statement(stmt)?,
                _ => self.frame.skipped.push(stmt.span),
            }
        }
        self.is_last = is_last;
        self.frame.locals.truncate(locals);
        Ok(end)
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<End, Refusal> {
        match &stmt.kind {
            StmtKind::Empty | StmtKind::Case(_) => {}
            StmtKind::Expr(expr) => _ = self.evaluate(expr)?,
            StmtKind::Block(statements) => return self.sequence(statements),
            StmtKind::Declare(declarations) => {
                for declaration in declarations {
                    match declaration {
                        Declaration::Variable(variable) => self.declare(variable)?,
                        Declaration::Using(_) | Declaration::UsingNamespace(_) => {}
                        _ => _ = self.any_effect()?,
                    }
                }
            }
            StmtKind::If { condition, then, otherwise, .. } => {
                let arms = [Some(&**then), otherwise.as_deref()];
                // What follows the `if` runs after a success too, so it does not show that a test of the status returns.
                let tests_status = self.mentions_status(condition);
                let arm = |run: &mut Self, at: usize| {
                    let is_last = run.is_last;
                    run.is_last |= tests_status;
                    let end = arms[at].map_or(Ok(End::Next), |arm| run.statement(arm));
                    run.is_last = is_last;
                    end
                };
                return match self.test(condition)? {
                    Some(holds) => {
                        self.frame.skipped.extend(arms[usize::from(holds)].map(|arm| arm.span));
                        arm(self, usize::from(!holds))
                    }
                    None if self.fails => self.perhaps(|run| Ok(arm(run, 0)?.max(arm(run, 1)?))),
                    None => Err(Refusal::ActsOnSuccess),
                };
            }
            StmtKind::Loop {
                condition: Some(Expr { kind: ExprKind::Int(0, _) | ExprKind::Bool(false), .. }),
                body,
                test_first: false,
                ..
            } => {
                return Ok(if self.in_loop(|run| run.statement(body))? == End::Return {
                    End::Return
                } else {
                    End::Next
                });
            }
            StmtKind::Loop { condition, step, body, .. } if self.fails => self.perhaps(|run| {
                condition.iter().chain(step).try_for_each(|expr| run.evaluate(expr).map(drop))?;
                run.in_loop(|run| run.statement(body)).map(drop)
            })?,
            StmtKind::Switch { value, body } if self.fails => {
                self.evaluate(value)?;
                self.perhaps(|run| body.iter().try_for_each(|stmt| run.in_loop(|run| run.statement(stmt)).map(drop)))?;
            }
            StmtKind::Break | StmtKind::Continue if self.frame.loops > 0 => return Ok(End::Break),
            StmtKind::Return(value) => {
                let value = value.as_ref().map_or(Ok(Value::Other), |value| self.evaluate(value))?;
                self.frame.result =
                    Some(if self.frame.result.is_none_or(|it| it == value) { value } else { Value::Other });
                if self.frame.depth == 0 {
                    self.effect()?;
                    let is_status = value == Value::Status { is_typed: true };
                    self.found.returns =
                        self.found.returns.max(Some(if is_status { Returned::Status } else { Returned::Other }));
                }
                return Ok(End::Return);
            }
            StmtKind::Unknown { assembly: Some(_), .. } => _ = self.any_effect()?,
            _ if self.frame.depth > 0 => _ = self.any_effect()?,
            _ => return Err(if self.fails { Refusal::Jumps } else { Refusal::ActsOnSuccess }),
        }
        Ok(End::Next)
    }

    fn mentions_status(&self, condition: &Expr) -> bool {
        let mut found = false;
        walk::expression(condition, &mut |expr| {
            found |= walk::name(expr)
                .is_some_and(|name| name == CALL || self.frame.locals.iter().any(|(own, _)| *own == name));
        });
        found
    }

    fn in_loop(&mut self, run: impl FnOnce(&mut Self) -> Result<End, Refusal>) -> Result<End, Refusal> {
        self.frame.loops += 1;
        let end = run(self);
        self.frame.loops -= 1;
        end
    }

    fn declare(&mut self, variable: &Variable) -> Result<(), Refusal> {
        let mut value = Value::Other;
        for initializer in walk::initializers(&variable.init) {
            value = self.evaluate(initializer)?;
        }
        let is_object = matches!(plain(&variable.ty), TypeExpr::Named(_)) && status_type(&variable.ty).is_none();
        let value = self.convert(value, &variable.ty)?;
        if is_object || variable.qualifiers.is_static {
            self.effect()?;
        }
        self.frame.locals.push((variable.name, value));
        Ok(())
    }

    fn convert(&mut self, value: Value, ty: &TypeExpr) -> Result<Value, Refusal> {
        let Value::Status { .. } = value else {
            return Ok(if matches!(plain(ty), TypeExpr::Void | TypeExpr::Pointer(_)) { Value::Other } else { value });
        };
        match (plain(ty), status_type(ty)) {
            (_, Some(status)) => self.names(status).map(|()| Value::Status { is_typed: true }),
            (TypeExpr::Auto | TypeExpr::DecltypeAuto, _) => Ok(value),
            (TypeExpr::Int(int), _) if int.bits >= 32 => Ok(Value::Status { is_typed: false }),
            (TypeExpr::Bool, _) => Ok(Value::Number(self.fails.into())),
            (TypeExpr::Void, _) => Ok(Value::Other),
            _ => Err(Refusal::WrongType),
        }
    }

    /// The check treats the status as one of this type.
    fn names(&mut self, status: StatusType) -> Result<(), Refusal> {
        self.found.is_typed = true;
        if status == self.usage.status { Ok(()) } else { Err(Refusal::WrongType) }
    }

    fn evaluate(&mut self, expr: &Expr) -> Result<Value, Refusal> {
        let known = |holds: Option<bool>| holds.map_or(Value::Other, |holds| Value::Number(holds.into()));
        Ok(match &expr.kind {
            ExprKind::Int(number, _) => Value::Number(*number),
            ExprKind::Bool(holds) => Value::Number((*holds).into()),
            ExprKind::Float { .. } | ExprKind::String { .. } | ExprKind::Null => Value::Other,
            ExprKind::SizeOfType(_) | ExprKind::SizeOfExpr(_) => Value::Other,
            ExprKind::Name(path) => self.variable(path.last_name()),
            ExprKind::Cast(ty, inner) => self.evaluate(inner).and_then(|value| self.convert(value, ty))?,
            ExprKind::Unary(UnaryOp::Not, inner) => known(self.test(inner)?.map(|holds| !holds)),
            ExprKind::Unary(UnaryOp::Plus | UnaryOp::Minus | UnaryOp::Complement | UnaryOp::AddressOf, inner)
            | ExprKind::Member { object: inner, .. } => self.evaluate(inner).map(|_| Value::Other)?,
            ExprKind::Unary(_, inner) => self.evaluate(inner).and_then(|_| self.effect())?,
            ExprKind::List(elements) if elements.len() == 1 => self.evaluate(&elements[0].value)?,
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
                let decisive = *op == BinaryOp::Or;
                known(match self.test(a)? {
                    Some(first) if first == decisive => Some(decisive),
                    Some(_) => self.test(b)?,
                    None => self.perhaps(|run| run.test(b))?.filter(|second| *second == decisive),
                })
            }
            ExprKind::Binary(op, a, b) => self.binary(*op, a, b)?,
            ExprKind::Conditional(condition, Some(yes), no) => match self.test(condition)? {
                Some(holds) => self.evaluate(if holds { yes } else { no })?,
                None => self.perhaps(|run| run.evaluate(yes).and(run.evaluate(no))).map(|_| Value::Other)?,
            },
            ExprKind::Assign(op, target, value) => {
                let value = self.evaluate(value)?;
                let stored = if op.is_none() && self.doubts == 0 { value } else { Value::Other };
                match self.frame.locals.iter_mut().rfind(|(name, _)| Some(*name) == walk::name(target)) {
                    Some((_, held)) => *held = stored,
                    None => _ = self.effect()?,
                }
                stored
            }
            ExprKind::Call(call) => self.call(call)?,
            ExprKind::Throw(thrown) => {
                thrown.iter().try_for_each(|thrown| self.evaluate(thrown).map(drop))?;
                self.found.throws = true;
                self.effect()?
            }
            ExprKind::Block(block) => self.statement(block).map(|_| Value::Other)?,
            ExprKind::This if self.frame.depth == 0 => return Err(Refusal::Captures),
            _ => self.any_effect()?,
        })
    }

    fn variable(&self, name: Name) -> Value {
        match self.frame.locals.iter().rfind(|(own, _)| *own == name) {
            Some((_, value)) => *value,
            None => match status_of_enumerator(self.program, name) {
                Some(status) if name == status.success() => Value::Number(0),
                Some(_) => Value::Failure,
                None => Value::Other,
            },
        }
    }

    fn binary(&mut self, op: BinaryOp, a: &Expr, b: &Expr) -> Result<Value, Refusal> {
        let values = [self.evaluate(a)?, self.evaluate(b)?];
        for (value, other) in values.into_iter().zip([b, a]) {
            if let (Value::Status { .. }, ExprKind::Name(path)) = (value, &other.kind)
                && let Some(status) = status_of_enumerator(self.program, path.last_name())
            {
                self.names(status)?;
            }
        }
        let number = |value| match value {
            Value::Number(number) => Some(number),
            Value::Status { .. } if !self.fails => Some(0),
            _ => None,
        };
        let are_equal = match (values.map(number), values.map(|value| self.truth(value))) {
            ([Some(a), Some(b)], _) => Some(a == b),
            (_, [Some(a), Some(b)]) if a != b => Some(false),
            _ => None,
        };
        match (op, are_equal) {
            (BinaryOp::Eq | BinaryOp::Ne, Some(equal)) => Ok(Value::Number((equal == (op == BinaryOp::Eq)).into())),
            (BinaryOp::Comma, _) => Ok(values[1]),
            // The left operand may be a stream.
            (BinaryOp::Shl | BinaryOp::Shr, _) => self.effect(),
            _ => Ok(Value::Other),
        }
    }
}
