//! Questions about a unit's functions that need no values.

use cudalint_base::Name;
use cudalint_cuda::api::StatusType;
use cudalint_sema::{Program, UnitId};
use cudalint_syntax::ir::{Body, Class, Declaration, Expr, ExprKind, Function, Stmt, StmtKind, TypeExpr};
use cudalint_syntax::{Decl, DeclKind, walk};

/// A function with a body.
#[derive(Clone)]
pub struct Defined<'p> {
    pub decl: &'p Decl,
    pub function: &'p Function,
    /// The classes in whose braces it stands, innermost first.
    pub classes: Vec<&'p Class>,
}

impl Defined<'_> {
    /// The innermost class or namespace that is named round it or before its name.
    pub fn owner(&self) -> Option<Name> {
        self.decl.qualifier.last().copied().or(self.classes.first().and_then(|it| it.name))
    }
}

pub fn parse<'d>(program: &Program, unit: UnitId, decl: &'d Decl) -> &'d [Declaration] {
    &decl.parse(&|name| program.meaning(unit, name)).declarations
}

/// The function that a declaration defines, or the methods of its class, as far as they and the classes are `wanted`.
pub fn defined_in<'p>(
    program: &Program,
    unit: UnitId,
    decl: &'p Decl,
    wanted: &dyn Fn(&Decl) -> bool,
) -> Vec<Defined<'p>> {
    let is_code = decl.names.iter().any(|(_, kind)| matches!(kind, DeclKind::Function | DeclKind::Type));
    let mut all = Vec::new();
    for declaration in if is_code && wanted(decl) { parse(program, unit, decl) } else { &[] } {
        match declaration {
            Declaration::Function(function) => all.push(Defined { decl, function, classes: Vec::new() }),
            Declaration::Class(class) => {
                for mut method in class.members.iter().flat_map(|member| defined_in(program, unit, member, wanted)) {
                    method.classes.push(class);
                    all.push(method);
                }
            }
            _ => {}
        }
    }
    all
}

pub fn body(function: &Function) -> Option<&Stmt> {
    match &function.body {
        Body::Code(body) => Some(body),
        _ => None,
    }
}

/// A function and the lambdas in it, the outer first.
pub fn with_lambdas(function: &Function) -> Vec<&Function> {
    let mut all = vec![function];
    for code in body(function).into_iter() {
        walk::statement(code, &mut |expr| {
            if let ExprKind::Lambda(lambda) = &expr.kind {
                all.push(&lambda.function);
            }
        });
    }
    all
}

/// Every name that a function declares anywhere in it.
pub fn declared_names(function: &Function) -> Vec<Name> {
    let (mut names, mut blocks) = (Vec::new(), Vec::new());
    names.extend(function.templates.iter().flatten().filter_map(|it| it.name));
    for own in with_lambdas(function) {
        names.extend(own.parameters.iter().filter_map(|it| it.name));
        blocks.extend(body(own));
    }
    for code in body(function).into_iter() {
        walk::statement(code, &mut |Expr { kind, .. }| match kind {
            ExprKind::Block(block) => blocks.push(block),
            ExprKind::Lambda(lambda) => names.extend(lambda.captures.iter().map(|it| it.name)),
            _ => {}
        });
    }
    for block in blocks {
        walk::statements(block, &mut |stmt| match &stmt.kind {
            StmtKind::Declare(declarations) => names.extend(declarations.iter().flat_map(names_of)),
            StmtKind::RangeFor { variable, .. } => names.push(variable.name),
            StmtKind::Try { handlers, .. } => {
                names.extend(handlers.iter().filter_map(|it| it.parameter.as_ref()?.name))
            }
            StmtKind::Label(name) => names.push(*name),
            _ => {}
        });
    }
    names
}

fn names_of(declaration: &Declaration) -> Vec<Name> {
    match declaration {
        Declaration::Variable(variable) => vec![variable.name],
        Declaration::Bindings { names, .. } => names.clone(),
        Declaration::Function(function) => vec![function.name.last_name()],
        Declaration::Class(class) => Vec::from_iter(class.name),
        Declaration::Enum(it) => it.enumerators.iter().map(|(name, _)| *name).chain(it.name).collect(),
        Declaration::Alias { name, .. } => vec![*name],
        Declaration::Using(_) | Declaration::UsingNamespace(_) => Vec::new(),
    }
}

/// Without `const` and `&`.
pub fn plain(ty: &TypeExpr) -> &TypeExpr {
    match ty {
        TypeExpr::Const(inner) | TypeExpr::Reference(inner) | TypeExpr::RvalueReference(inner) => plain(inner),
        other => other,
    }
}

pub fn status_type(ty: &TypeExpr) -> Option<StatusType> {
    match plain(ty) {
        TypeExpr::Named(path) => StatusType::of_type_name(&path.last_name()),
        _ => None,
    }
}
