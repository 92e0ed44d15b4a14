//! Where a call stands: in which statement, and among what other code.

use cudalint_base::source::{Sources, Span};
use cudalint_cuda::api::{self, Action, Api, StatusType};
use cudalint_events::finding::Request;
use cudalint_sema::{Declared, NamespaceId, Program, UnitId};
use cudalint_syntax::ir::{BinaryOp, Call, Expr, ExprKind, Function, Stmt, StmtKind, UnaryOp};
use cudalint_syntax::preprocess::file::{Command, Directive, LexedFile};
use cudalint_syntax::walk;

use super::functions::{self, Defined};
use super::outputs::outputs;
use super::releases::releases;

pub struct Place<'p> {
    pub defined: Defined<'p>,
    /// That function, or the lambda in it that holds the call.
    pub innermost: &'p Function,
    pub namespace: NamespaceId,
    /// The position in the unit of the declaration that holds the call.
    pub position: u32,
    pub semicolon: Span,
    /// A statement that is put after it runs right after it.
    pub is_in_block: bool,
    /// An `else`, or the `while` of a `do`, may follow.
    pub needs_closed_statement: bool,
    /// It is in a handler, after the label of a clean-up, or in a branch for a failure.
    pub follows_failure: bool,
    /// It waits for or releases something just before a release, or a clean-up's label lies ahead.
    pub is_in_clean_up: bool,

    /// It may be inside an OpenMP construct, which nothing may leave.
    pub is_parallel: bool,
    pub call: &'p Call,
}

fn function_at<'p>(program: &Program<'p>, span: Span) -> Option<(Declared<'p>, Defined<'p>, &'p Function)> {
    let declared = *program.declarations(UnitId::OWN).get(program.position_of(UnitId::OWN, span)? as usize)?;
    let defined = functions::defined_in(program, UnitId::OWN, declared.decl, &|it| it.span.contains(span)).pop()?;
    let holds = |it: &&Function| functions::body(it).is_some_and(|body| body.span.contains(span));
    let innermost = functions::with_lambdas(defined.function).into_iter().rfind(holds)?;
    Some((declared, defined, innermost))
}

pub fn enclosing_function<'p>(program: &Program<'p>, span: Span) -> Option<Defined<'p>> {
    function_at(program, span).map(|(_, defined, _)| defined)
}

pub fn innermost_function<'p>(program: &Program<'p>, span: Span) -> Option<&'p Function> {
    function_at(program, span).map(|(.., innermost)| innermost)
}

fn as_call(stmt: &Stmt) -> Option<&Call> {
    match &stmt.kind {
        StmtKind::Expr(Expr { kind: ExprKind::Call(call), .. }) => Some(call),
        _ => None,
    }
}

pub fn api_of(call: &Call) -> Option<&'static Api> {
    api::lookup(walk::callee_name(&call.callee)?)
}

/// A call that gets ready for a release, or is one.
fn winds_down(api: &Api) -> bool {
    use Action::{SwitchDevice, SynchronizeDevice, SynchronizeEvent, SynchronizeStream};
    api.cleanup || matches!(api.action, SynchronizeDevice | SynchronizeStream | SynchronizeEvent | SwitchDevice)
}

/// Whether a condition has this outcome when a call has failed.
fn tells_of_failure(condition: &Expr, outcome: bool) -> bool {
    let is_success =
        |it: &Expr| walk::name(it).is_some_and(|name| StatusType::ALL.iter().any(|it| name == it.success()));
    match &condition.kind {
        ExprKind::Unary(UnaryOp::Not, inner) => tells_of_failure(inner, !outcome),
        ExprKind::Binary(BinaryOp::And | BinaryOp::Or, a, b) => {
            tells_of_failure(a, outcome) || tells_of_failure(b, outcome)
        }
        ExprKind::Binary(op, a, b) => (is_success(a) || is_success(b)) && (*op == BinaryOp::Ne) == outcome,
        ExprKind::Call(call) => outcome && api_of(call).is_some_and(|api| api.status.is_some()),
        _ => false,
    }
}

/// What the text round a call shows, in whichever configuration.
struct Neighbours {
    before: &'static str,
    semicolon: Span,
    after: &'static str,
}

impl Neighbours {
    /// `None` unless the call is plain text with a semicolon after it, and can be one argument of a macro.
    fn of(lexed: &LexedFile, call: Span, is_launch: bool) -> Option<Neighbours> {
        let tokens = &lexed.tokens;
        let (first, end) =
            (tokens.partition_point(|it| it.start < call.start), tokens.partition_point(|it| it.start < call.end));
        let in_directive = |at: &usize| {
            let later = lexed.directives.partition_point(|it| it.tokens.start <= *at);
            lexed.directives[..later].last().is_some_and(|it| it.tokens.contains(at))
        };
        let has_bare_comma = tokens.get(first..end)?.iter().take_while(|it| !it.is("(")).any(|it| it.is(","));
        let semicolon = *tokens.get(end).filter(|it| it.is(";"))?;
        (!(first..=end).any(|at| in_directive(&at)) && (is_launch || !has_bare_comma)).then_some(Neighbours {
            before: tokens[(0..first).rfind(|at| !in_directive(at))?].text.as_str(),
            semicolon: lexed.span(semicolon),
            after: tokens.get(end + 1)?.text.as_str(),
        })
    }
}

impl<'p> Place<'p> {
    /// `None` unless the call is a statement of a function.
    pub fn find(program: &Program<'p>, request: &Request) -> Option<Place<'p>> {
        let (span, lexed) = (request.span, program.project.lexed(request.span.file)?);
        let Neighbours { before, semicolon, after } = Neighbours::of(lexed, span, request.api.is_none())?;
        let (declared, defined, innermost) = function_at(program, span)?;
        let body = functions::body(innermost)?;
        let (mut call, mut block, mut follows_failure) = (None, None, false);
        let is_it = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Expr(expr) if expr.span == span);
        let (mut labels, mut jumps) = (Vec::new(), Vec::new());
        walk::statements(body, &mut |stmt| match &stmt.kind {
            StmtKind::Expr(_) if is_it(stmt) => call = as_call(stmt),
            StmtKind::Block(all) | StmtKind::Switch { body: all, .. } => {
                block = block.or(all.iter().position(is_it).map(|at| &all[at + 1..]));
            }
            StmtKind::If { condition, then, otherwise, .. } => {
                let arms = [(Some(&**then), true), (otherwise.as_deref(), false)];
                let is_for_failure = |(arm, outcome): (Option<&Stmt>, bool)| {
                    arm.is_some_and(|it| it.span.contains(span)) && tells_of_failure(condition, outcome)
                };
                follows_failure |= arms.into_iter().any(is_for_failure);
            }
            StmtKind::Try { handlers, .. } => follows_failure |= handlers.iter().any(|it| it.body.span.contains(span)),
            // A label that is jumped to from above is a way out.
            StmtKind::Label(name) if jumps.contains(name) => labels.push(stmt.span.start),
            StmtKind::Goto(name) => jumps.push(*name),
            _ => {}
        });
        let rest = block.unwrap_or_default().iter();
        let mut tail =
            rest.skip_while(|it| as_call(it).and_then(api_of).is_some_and(|api| winds_down(api) && !api.cleanup));
        let is_last_in_block = tail.clone().next().is_none();
        let has_later_release = releases(body).iter().any(|it| it.start > span.start);
        let precedes_release =
            tail.next().is_some_and(|next| !releases(next).is_empty()) || is_last_in_block && has_later_release;
        let is_pragma = |it: &&Directive| it.command == Command::Pragma && body.span.contains(lexed.line_span(it));
        let mut pragmas = lexed.directives.iter().filter(is_pragma).filter(|it| lexed.line_span(it).start < span.start);
        let is_in_block = block.is_some() && matches!(before, ";" | "{" | "}" | ":");
        (!matches!(before, "(" | ",")).then_some(Place {
            call: call?,
            defined,
            innermost,
            namespace: declared.namespace,
            position: declared.position,
            semicolon,
            is_in_block,
            needs_closed_statement: !is_in_block && matches!(after, "else" | "while" | "#"),
            follows_failure: follows_failure || labels.iter().any(|label| *label < span.start),
            is_in_clean_up: request.api.is_some_and(winds_down) && precedes_release
                || labels.iter().any(|label| *label > span.start),
            is_parallel: pragmas.any(|it| lexed.operands(it).first().is_some_and(|word| word.is("omp"))),
        })
    }

    /// The function makes up for the failure of an earlier call whose status it drops.
    pub fn follows_tolerated_call(&self, sources: &Sources) -> bool {
        let (Some(body), mut found) = (functions::body(self.innermost), false) else { return false };
        walk::statements(body, &mut |stmt| {
            let earlier = as_call(stmt).filter(|_| stmt.span.end < self.semicolon.start);
            found |= earlier.is_some_and(|call| {
                api_of(call).is_some_and(|api| outputs(call, api).any(|output| output.is_tested_in(body, sources)))
            });
        });
        found
    }
}
