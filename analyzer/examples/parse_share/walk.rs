//! Collects the calls in the IR.

use std::time::{Duration, Instant};

use cudalint_base::Name;
use cudalint_base::source::{FileId, Skipped, Span};
use cudalint_cuda::api;
use cudalint_syntax::ir::*;
use cudalint_syntax::{Decl, Item, LAUNCH, Meaning, Outline};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Site;

#[derive(Default)]
pub struct Found {
    calls: FxHashSet<Site>,
    launches: FxHashMap<FileId, Vec<Span>>,
    /// Lowered calls that their declaration does not list.
    pub unlisted: FxHashSet<Span>,
    pub skipped: FxHashSet<Skipped>,
    pub parsing: Duration,
}

impl Found {
    pub fn has(&self, site: &Site) -> bool {
        match site.0.as_str() {
            LAUNCH => self.launches.get(&site.1.file).is_some_and(|all| all.iter().any(|it| it.contains(site.1))),
            _ => self.calls.contains(site),
        }
    }

    pub fn outline_skips(&mut self, outline: &Outline) {
        self.skipped.extend(outline.skipped.iter().cloned());
        let mut pending = vec![&outline.items];
        while let Some(items) = pending.pop() {
            for item in items {
                match item {
                    Item::Include(inner) => self.outline_skips(inner),
                    Item::Namespace { items, .. } => pending.push(items),
                    _ => {}
                }
            }
        }
    }

    pub fn add(&mut self, decl: &Decl, meaning: &dyn Fn(Name) -> Meaning) {
        let started = Instant::now();
        let parsed = decl.parse(meaning);
        self.parsing += started.elapsed();
        self.skipped.extend(parsed.skipped.iter().cloned());
        let mut walk = Walk { found: self, decl, meaning };
        parsed.declarations.iter().for_each(|it| walk.declaration(it));
    }
}

struct Walk<'a> {
    found: &'a mut Found,
    decl: &'a Decl,
    meaning: &'a dyn Fn(Name) -> Meaning,
}

impl Walk<'_> {
    fn declaration(&mut self, declaration: &Declaration) {
        match declaration {
            Declaration::Variable(variable) => self.init(&variable.init),
            Declaration::Bindings { value, .. } => self.expression(value),
            Declaration::Function(function) => self.function(function),
            Declaration::Class(class) => class.members.iter().for_each(|it| self.found.add(it, self.meaning)),
            _ => {}
        }
    }

    fn function(&mut self, function: &Function) {
        self.expressions(function.parameters.iter().flat_map(|it| &it.default));
        function.initializers.iter().for_each(|it| self.init(&it.init));
        if let Body::Code(body) = &function.body {
            self.statement(body);
        }
    }

    fn init(&mut self, init: &Init) {
        match init {
            Init::None => {}
            Init::Copy(value) | Init::Braces(value) => self.expression(value),
            Init::Args(values) => self.expressions(values),
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Expr(value) | StmtKind::Return(Some(value)) => self.expression(value),
            StmtKind::Declare(declarations) => declarations.iter().for_each(|it| self.declaration(it)),
            StmtKind::Block(statements) => statements.iter().for_each(|it| self.statement(it)),
            StmtKind::If { condition, then, otherwise, .. } => {
                self.expression(condition);
                [then].into_iter().chain(otherwise).for_each(|it| self.statement(it));
            }
            StmtKind::Loop { condition, step, body, .. } => {
                self.expressions(condition.iter().chain(step));
                self.statement(body);
            }
            StmtKind::RangeFor { range, body, .. } => {
                self.expression(range);
                self.statement(body);
            }
            StmtKind::Switch { value, body } => {
                self.expression(value);
                body.iter().for_each(|it| self.statement(it));
            }
            StmtKind::Try { body, handlers } => {
                self.statement(body);
                handlers.iter().for_each(|it| self.statement(&it.body));
            }
            _ => {}
        }
    }

    fn expressions<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>) {
        all.into_iter().for_each(|it| self.expression(it));
    }

    fn expression(&mut self, expression: &Expr) {
        match &expression.kind {
            ExprKind::Unary(_, operand)
            | ExprKind::Member { object: operand, .. }
            | ExprKind::Cast(_, operand)
            | ExprKind::SizeOfExpr(operand)
            | ExprKind::Delete { operand, .. }
            | ExprKind::Throw(Some(operand))
            | ExprKind::Expand(operand)
            | ExprKind::Fold { pattern: operand, .. } => self.expression(operand),
            ExprKind::Binary(_, a, b) | ExprKind::Assign(_, a, b) | ExprKind::Index(a, b) => {
                self.expressions([&**a, b])
            }
            ExprKind::Conditional(a, b, c) => self.expressions([&**a, c].into_iter().chain(b.as_deref())),
            ExprKind::Call(call) => self.call(call, expression.span),
            ExprKind::Construct(_, init) => self.init(init),
            ExprKind::List(elements) => self.expressions(elements.iter().map(|it| &it.value)),
            ExprKind::New(new) => {
                self.expressions(new.placement.iter().chain(&new.count));
                self.init(&new.init);
            }
            ExprKind::Lambda(lambda) => {
                self.expressions(lambda.captures.iter().flat_map(|it| &it.init));
                self.function(&lambda.function);
            }
            ExprKind::Block(block) => self.statement(block),
            ExprKind::Unknown(operands) => self.expressions(operands),
            _ => {}
        }
    }

    fn call(&mut self, call: &Call, span: Span) {
        let name = match &call.callee.kind {
            _ if call.launch.is_some() => {
                self.found.launches.entry(span.file).or_default().push(span);
                Some(LAUNCH.into())
            }
            ExprKind::Name(path) | ExprKind::Member { member: path, .. } => {
                path.segments.last().map(|it| it.name).filter(|&name| api::lookup(name).is_some())
            }
            _ => None,
        };
        if let Some(site) = name.map(|name| (name, call.name_span)) {
            self.found.calls.insert(site);
            if !self.decl.calls().contains(&site) {
                self.found.unlisted.insert(site.1);
            }
        }
        self.expressions([&call.callee].into_iter().chain(&call.args).chain(call.launch.iter().flatten()));
    }
}
