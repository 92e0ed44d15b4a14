//! Structured bindings: `auto [a, b] = e;`.

use cudalint_base::Name;
use cudalint_domain::{Birth, RegionId, Value};
use cudalint_sema::{Category, Choice, Constant, Entity, Local, NamespaceId, SIZE, Type, shaped_like};
use cudalint_syntax::ir::{Expr, TypeExpr};

use super::Executor;
use super::call::CallArgument;
use super::names::Request;
use super::operand::Operand;
use super::paths::Run;
use super::statement::Cleanup;
use crate::state::State;

impl<'p> Executor<'_, 'p> {
    /// An unnamed variable holds or refers to the whole, and each name refers to a part of that.
    pub(super) fn declare_bindings(
        &mut self,
        names: &[Name],
        written: &'p TypeExpr,
        value: &'p Expr,
        states: Vec<State>,
    ) -> Vec<State> {
        let (hidden, mut hidden_type) = (RegionId(self.fresh()), Type::Unknown);
        let mut held = Cleanup { region: RegionId(self.fresh()), ty: Type::Unknown };
        let mut bound: Vec<_> = names.iter().map(|name| (*name, RegionId(self.fresh()), Type::Unknown)).collect();
        let states = self.on_each(states, |exec| {
            let given = exec.evaluate_argument(value)?;
            let ty = match shaped_like(written, &given.operand.expr_type()) {
                reference if reference.is_reference() => reference,
                _ => given.operand.ty.clone().const_if(matches!(written, TypeExpr::Const(_))),
            };
            hidden_type = ty.unqualified().clone();
            if ty.is_reference() {
                exec.make_storage(hidden, &ty, Birth::Local(Name::default(), value.span));
                exec.bind_reference(hidden, &ty, given, &mut held)?;
            } else {
                exec.define(hidden, &hidden_type, Name::default(), value.span, given)?;
            }
            let whole = exec.variable_at(hidden.start(), &ty, value.span);
            for (at, (name, region, ty)) in bound.iter_mut().enumerate() {
                let part = match exec.part_of(&whole, at, names.len())? {
                    Some(part) => part,
                    None => {
                        exec.invalidate(whole.value.address().region);
                        Operand::place(RegionId(exec.fresh()).start(), Type::Unknown, value.span)
                    }
                };
                *ty = part.ty.clone().const_if(part.is_const).reference();
                exec.make_storage(*region, ty, Birth::Local(*name, value.span));
                exec.initialize_from(&region.start(), ty, CallArgument::of(part))?;
            }
            Ok(())
        });
        self.frame.cleanups.extend([held, Cleanup { region: hidden, ty: hidden_type }]);
        for (name, region, ty) in bound {
            self.frame.cleanups.push(Cleanup { region, ty: ty.clone() });
            self.frame.scope.bind(name, Entity::Local(Local { is_binding: true, ..Local::new(region, ty) }));
        }
        states
    }

    /// Part `at` of `count`, or `None` where it is not known.
    fn part_of(&mut self, whole: &Operand, at: usize, count: usize) -> Run<Option<Operand>> {
        let class = match &whole.ty {
            Type::Array(..) => {
                let start = self.load(whole.clone())?;
                let index = Operand::value(Value::number(at as i128), Type::Int(SIZE), whole.span);
                let element = self.advance(&start, &index, 1, whole.span);
                return Ok(Some(self.dereference(&element, whole.span)));
            }
            Type::Class(class, _) => *class,
            _ => return Ok(None),
        };
        let (is_model, is_tuple) = (self.unit.sema.class(class).is_built_in(), self.has_tuple_size(&whole.ty));
        if (is_model || is_tuple)
            && let Some(part) = self.get(whole, at)?
        {
            return Ok(Some(part));
        }
        // The private fields of a model are not those of the class that it stands for.
        let names = self.resolver().field_names(class).filter(|names| names.len() == count && (is_model || !is_tuple));
        let name = names.map(|names| names[at]).filter(|name| !is_model || !name.starts_with("__"));
        Ok(name.map(|name| self.field_of(whole, name, whole.span)))
    }

    /// Whether the program specializes `std::tuple_size` for a type.
    fn has_tuple_size(&mut self, ty: &Type) -> bool {
        let std = self.unit.sema.program.namespaces.child(NamespaceId::GLOBAL, "std".into());
        let unit = self.frame.scope.unit;
        match std.and_then(|std| self.resolver().in_namespace(unit, std, "tuple_size".into())) {
            Some(Entity::Template(template)) => {
                matches!(self.resolver().instantiate(&template, vec![Entity::Type(ty.clone())]),
                Entity::Type(Type::Class(class, _)) if !self.unit.sema.class(class).is_built_in())
            }
            _ => false,
        }
    }

    /// `whole.get<at>()`, or else `get<at>(whole)`.
    fn get(&mut self, whole: &Operand, at: usize) -> Run<Option<Operand>> {
        let (name, explicit) = ("get".into(), [Entity::Constant(Constant::number(at as i128), Type::Int(SIZE))]);
        let request = Request { explicit: &explicit, ..Request::default() };
        if let Some(part) = self.call_method_for(name, Request { object: Some(whole), ..request }, whole.span)? {
            return Ok(Some(part));
        }
        let given = [CallArgument::of(Operand { category: Category::Place, ..whole.clone() })];
        let Some(overloads) = self.with_associated(None, name, &given, whole.span) else { return Ok(None) };
        match self.select(&overloads, Request { given: &given, ..request }) {
            Choice::One(candidate) => self.invoke(&candidate, None, given.to_vec(), whole.span).map(Some),
            _ => Ok(None),
        }
    }
}
