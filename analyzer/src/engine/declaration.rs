//! Declarations inside a function.

use std::rc::Rc;

use super::call::Given;
use super::paths::Run;
use super::region::Birth;
use super::resolve::{Entity, Local, Scope};
use super::state::State;
use super::statement::Cleanup;
use super::value::{Operand, RegionId};
use super::{Engine, walk};
use crate::Name;
use crate::ir::{Declaration, Expr, ExprKind, Init, TypeExpr, Variable};
use crate::program::Type;
use crate::source::Span;

fn has_auto(ty: &TypeExpr) -> bool {
    match ty {
        TypeExpr::Auto => true,
        TypeExpr::Const(inner)
        | TypeExpr::Pointer(inner)
        | TypeExpr::Reference(inner)
        | TypeExpr::RvalueReference(inner) => has_auto(inner),
        _ => false,
    }
}

/// The type of a variable, parameter or result that is declared with `auto`, or `None` if it is not.
pub(super) fn deduced(written: &TypeExpr, from: &Type) -> Option<Type> {
    has_auto(written).then(|| match written {
        TypeExpr::Reference(_) | TypeExpr::RvalueReference(_) => Type::Reference(Rc::new(from.clone())),
        _ => from.decayed(),
    })
}

impl<'p> Engine<'p> {
    pub(super) fn declare(&mut self, declaration: &'p Declaration, states: Vec<State>) -> Vec<State> {
        let names: Vec<Name> = match declaration {
            Declaration::Variable(variable) => return self.declare_variable(variable, states),
            Declaration::Bindings { names, value } => return self.declare_bindings(names, value, states),
            Declaration::UsingNamespace(path) => {
                if let Some(Entity::Namespace(namespace)) = self.find(path) {
                    self.frame.scope.use_namespace(namespace);
                }
                return states;
            }
            _ if states.is_empty() => return states,
            Declaration::Function(_) => return states,
            Declaration::Class(class) => class.name.into_iter().collect(),
            Declaration::Enum(declared) => {
                let enumerators = declared.enumerators.iter().filter(|_| !declared.scoped);
                declared.name.into_iter().chain(enumerators.map(|(name, _)| *name)).collect()
            }
            Declaration::Alias { name, .. } => vec![*name],
            Declaration::Using(path) => path.segments.last().map(|last| last.name).into_iter().collect(),
        };
        self.state = states[0].clone();
        let scope = self.frame.scope.clone();
        for name in names {
            if let Some(entity) = self.declared_as(declaration, name, &scope) {
                self.frame.scope.bind(name, entity);
            }
        }
        states
    }

    pub(super) fn bind_local(&mut self, name: Name, region: RegionId, ty: Type) {
        self.frame.cleanups.push(Cleanup { region, ty: ty.clone() });
        self.frame.scope.bind(name, Entity::Local(Local { region, ty, hops: 0, uncast: None }));
    }

    fn declare_variable(&mut self, variable: &'p Variable, states: Vec<State>) -> Vec<State> {
        let qualifiers = variable.qualifiers;
        if qualifiers.is_extern && !qualifiers.shared {
            return states;
        }
        self.state = states.first().cloned().unwrap_or_default();
        let mut ty = self.variable_type(variable, &self.frame.scope.clone());
        if qualifiers.shared || qualifiers.is_static {
            return self.declare_static(variable, ty, states);
        }
        let (region, is_auto) = (RegionId(self.fresh()), has_auto(&variable.ty));
        let birth = Birth::Local(variable.name, variable.span);
        if !is_auto {
            self.bind_local(variable.name, region, ty.clone());
        }
        let mut first = true;
        let writes_last = (ty.is_arithmetic() || matches!(ty, Type::Pointer(_)))
            && walk::initializers(&variable.init).iter().all(walk::is_pure);
        let states = self.on_each_of(writes_last, states, |engine| {
            let own = match &variable.init {
                Init::Copy(expr) | Init::Braces(expr) if is_auto => {
                    return engine.initialize_auto(variable, expr, region, &mut ty);
                }
                Init::Args(exprs) if is_auto && exprs.len() == 1 => {
                    return engine.initialize_auto(variable, &exprs[0], region, &mut ty);
                }
                // The length of an array may differ from path to path.
                _ if !std::mem::take(&mut first) && matches!(ty, Type::Array(..)) => {
                    engine.variable_type(variable, &engine.frame.scope.clone())
                }
                _ => ty.clone(),
            };
            engine.make_storage(region, &own, birth.clone());
            engine.initialize(&region.start(), &own, &variable.init, variable.span)
        });
        if is_auto {
            self.bind_local(variable.name, region, ty.clone());
        }
        let hops = match &variable.init {
            Init::Copy(expr) if matches!(ty, Type::Pointer(_)) => self.hops(expr),
            _ => 0,
        };
        if hops > 0 {
            self.frame.scope.bind(variable.name, Entity::Local(Local { region, ty, hops, uncast: None }));
        }
        states
    }

    fn initialize_auto(&mut self, variable: &'p Variable, expr: &'p Expr, region: RegionId, ty: &mut Type) -> Run<()> {
        let given = match &expr.kind {
            ExprKind::List(elements) if elements.len() == 1 => self.given(&elements[0].value)?,
            _ => self.given(expr)?,
        };
        *ty = deduced(&variable.ty, &given.operand.ty).unwrap_or_default();
        self.make_storage(region, ty, Birth::Local(variable.name, variable.span));
        self.initialize_from(&region.start(), ty, given)
    }

    /// With an array's length taken from its initializer, where it is not written.
    pub(super) fn variable_type(&mut self, variable: &'p Variable, scope: &Scope<'p>) -> Type {
        let ty = self.resolve_type(&variable.ty, scope);
        let (Type::Array(element, None), Init::Braces(init) | Init::Copy(init)) = (&ty, &variable.init) else {
            return ty;
        };
        let is_flat = element.class().is_none() && element.pointee().is_none() || matches!(**element, Type::Pointer(_));
        let length = match &init.kind {
            ExprKind::List(elements) if elements.iter().any(|it| matches!(it.value.kind, ExprKind::Expand(_))) => None,
            ExprKind::List(elements)
                if is_flat || elements.iter().all(|it| matches!(it.value.kind, ExprKind::List(_))) =>
            {
                Some(elements.len() as u64).filter(|_| {
                    !matches!(
                        elements[..],
                        [crate::ir::Element { value: Expr { kind: ExprKind::String { .. }, .. }, .. }]
                    )
                })
            }
            ExprKind::LongList(length) if is_flat => Some(*length),
            ExprKind::String { length } => length.map(u64::from),
            _ => None,
        };
        Type::Array(element.clone(), length.map(|length| Rc::new(i128::from(length).into())))
    }

    fn declare_bindings(&mut self, names: &[Name], value: &'p Expr, states: Vec<State>) -> Vec<State> {
        let regions: Vec<_> = names.iter().map(|_| RegionId(self.fresh())).collect();
        let mut types = vec![Type::Unknown; names.len()];
        let states = self.on_each(states, |engine| {
            let whole = engine.evaluate(value)?;
            engine.keep_alive(&whole);
            let layout = whole.ty.class().map(|class| engine.layout(class)).filter(|it| it.fields.len() == names.len());
            for (at, region) in regions.iter().enumerate() {
                let part = match &layout {
                    Some(layout) => engine.field_of(&whole, layout.fields[at].name, value.span),
                    None => Operand::place(RegionId(engine.fresh()).start(), Type::Unknown, value.span),
                };
                types[at] = Type::Reference(Rc::new(part.ty.clone()));
                engine.define(*region, &types[at], names[at], value.span, Given::of(part))?;
            }
            Ok(())
        });
        for ((name, region), ty) in names.iter().zip(regions).zip(types) {
            self.bind_local(*name, region, ty);
        }
        states
    }

    /// Makes a variable's storage and initializes it.
    pub(super) fn define(&mut self, region: RegionId, ty: &Type, name: Name, span: Span, given: Given<'p>) -> Run<()> {
        self.make_storage(region, ty, Birth::Local(name, span));
        self.initialize_from(&region.start(), ty, given)
    }
}
