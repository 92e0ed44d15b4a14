//! The calls in a check: of the checked call, of the libraries, and of the project's own functions.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_cuda::api::{self, Action, StatusType};
use cudalint_sema::{Declared, UnitId};
use cudalint_syntax::DeclKind;
use cudalint_syntax::ir::{Call, Declaration, ExprKind, Function, TypeExpr};
use rustc_hash::FxHashSet;

use super::{Frame, Run, Value};
use crate::candidates::CALL;
use crate::functions::{self, plain, status_type};
use crate::{Refusal, scope, standard};

impl<'p> Run<'_, 'p> {
    pub(super) fn call(&mut self, call: &Call) -> Result<Value, Refusal> {
        let path = match &call.callee.kind {
            ExprKind::Name(path) => Vec::from_iter(path.segments.iter().map(|segment| segment.name)),
            _ => self.evaluate(&call.callee).map(|_| Vec::new())?,
        };
        let name = path.last().copied().unwrap_or_default();
        if let ("__cudalint_assert", [claim]) = (&*name, &call.args[..]) {
            let holds = self.perhaps(|run| run.test(claim))?;
            self.found.exits |= holds != Some(true);
            return if holds == Some(true) { Ok(Value::Other) } else { self.effect() };
        }
        let values = call.args.iter().map(|argument| self.evaluate(argument)).collect::<Result<Vec<_>, _>>()?;
        let api = api::lookup(name);
        let reads_last_error =
            api.is_some_and(|api| matches!(api.action, Action::GetLastError | Action::PeekLastError));
        if name == CALL || (self.usage.reads_last_error && reads_last_error && self.calls == 0) {
            self.calls += 1;
            self.found.is_typed |= reads_last_error;
            return if self.doubts == 0 { Ok(Value::Status { is_typed: true }) } else { Err(Refusal::Evaluation) };
        }
        let declared = scope::lookup(self.program, self.frame.unit, self.frame.namespace, &path);
        if !declared.is_empty() {
            return self.call_own(&declared, &values);
        }
        if let Some(library) = StatusType::of_library(&name) {
            if values.contains(&Value::Status { is_typed: true }) {
                self.names(library)?;
            }
            // One that gives an error's name has no effect, and no other may be called after a success.
            let is_pure = api.is_some_and(|api| api.status.is_none());
            return if self.fails || is_pure { Ok(Value::Other) } else { Err(Refusal::ActsOnSuccess) };
        }
        match (&*name, &values[..]) {
            ("__builtin_expect", [value, _]) => Ok(*value),
            (standard::THROWS_ON_FAILURE, [_]) => {
                self.found.throws |= self.fails;
                if self.fails { self.effect() } else { Ok(Value::Other) }
            }
            _ if standard::exits(&name) => {
                self.found.exits = true;
                self.effect()
            }
            _ if standard::is_known(&name) => self.effect(),
            _ => self.any_effect(),
        }
    }

    /// How well a function takes these arguments, the best highest. `None` if it cannot.
    fn fit(&self, function: &Function, values: &[Value]) -> Option<u8> {
        let required = function
            .parameters
            .iter()
            .filter(|it| it.default.is_none() && !matches!(it.ty, TypeExpr::Expand(_)))
            .count();
        let is_open = function.variadic || function.parameters.iter().any(|it| matches!(it.ty, TypeExpr::Expand(_)));
        (values.len() >= required && (is_open || values.len() <= function.parameters.len())).then_some(())?;
        let statuses =
            function.parameters.iter().zip(values).filter(|(_, value)| **value == Value::Status { is_typed: true });
        statuses.map(|(parameter, _)| self.fit_of_status(function, &parameter.ty)).min().unwrap_or(Some(0))
    }

    fn fit_of_status(&self, function: &Function, ty: &TypeExpr) -> Option<u8> {
        match plain(ty) {
            _ if status_type(ty) == Some(self.usage.status) => Some(2),
            TypeExpr::Named(path) => {
                function.templates.iter().flatten().any(|it| it.name == Some(path.last_name())).then_some(1)
            }
            TypeExpr::Auto | TypeExpr::Expand(_) => Some(1),
            TypeExpr::Int(_) | TypeExpr::Bool => Some(0),
            _ => None,
        }
    }

    /// With its function, if it declares one.
    fn with_function(&self, declared: &Declared<'p>) -> Option<(Declared<'p>, &'p Function)> {
        functions::parse(self.program, declared.unit, declared.decl).iter().find_map(|it| match it {
            Declaration::Function(function) if function.name.last_name() == declared.name => {
                Some((*declared, &**function))
            }
            _ => None,
        })
    }

    /// The functions that take the arguments best.
    fn best(&self, declared: &[Declared<'p>], values: &[Value]) -> Vec<(Declared<'p>, &'p Function)> {
        let mut functions = Vec::from_iter(declared.iter().filter_map(|it| self.with_function(it)));
        let best = functions.iter().filter_map(|(_, function)| self.fit(function, values)).max();
        functions.retain(|(_, function)| best.is_some() && self.fit(function, values) == best);
        functions
    }

    fn call_own(&mut self, declared: &[Declared<'p>], values: &[Value]) -> Result<Value, Refusal> {
        let is_function = |it: &Declared| matches!(it.kind, DeclKind::Function | DeclKind::Prototype);
        let has_status = values.iter().any(|value| matches!(value, Value::Status { .. }));
        // A function that is not given the status can decide nothing after a failure.
        if !declared.iter().all(is_function) || (self.fails && !has_status && self.calls > 0) {
            return self.call_unfollowed(declared);
        }
        let chosen = self.best(declared, values);
        let Some(&(first, prototype)) = chosen.first() else {
            return if self.usage.is_known_to_compile && self.fails {
                self.any_effect()
            } else {
                Err(Refusal::WrongType)
            };
        };
        self.found.is_typed |= self.fit(prototype, values) == Some(2);
        let mut defined = Vec::from_iter(chosen.into_iter().filter(|(_, it)| functions::body(it).is_some()));
        if defined.is_empty() {
            let groups = self.program.defined_elsewhere(first.name, first.unit);
            let nearest = Vec::from_iter(
                groups
                    .first()
                    .into_iter()
                    .flatten()
                    .filter(|it| it.namespace == first.namespace && !it.is_member)
                    .copied(),
            );
            // The definition has no default arguments, so it is told by its prototype's length.
            defined.extend(nearest.iter().filter_map(|it| self.with_function(it)).filter(|(_, it)| {
                let types =
                    |function: &Function| Vec::from_iter(function.parameters.iter().map(|it| status_type(&it.ty)));
                types(it) == types(prototype)
            }));
        }
        match defined[..] {
            [(own, function)] if self.frame.depth < Limit::Recursion.value() => self.follow(&own, function, values),
            _ => self.call_unfollowed(declared),
        }
    }

    fn follow(&mut self, declared: &Declared<'p>, function: &'p Function, values: &[Value]) -> Result<Value, Refusal> {
        let mut frame = Frame::new(declared.unit, declared.namespace, self.frame.depth + 1);
        for (at, parameter) in function.parameters.iter().enumerate() {
            let value = values.get(at).copied().unwrap_or(Value::Other);
            let is_generic = self.fit_of_status(function, &parameter.ty) == Some(1);
            let value = if is_generic { value } else { self.convert(value, &parameter.ty)? };
            frame.locals.extend(parameter.name.map(|name| (name, value)));
        }
        self.found.callees.push(declared.decl.span);
        self.found.exits |= function.qualifiers.no_return;
        let outer = std::mem::replace(&mut self.frame, frame);
        let end = functions::body(function).map(|body| self.statement(body)).transpose();
        let frame = std::mem::replace(&mut self.frame, outer);
        end?;
        // Another configuration may have other code there. After a success, only what is passed by may differ.
        for line in self.conditionals_in(declared.decl.span) {
            if self.fails || !frame.skipped.iter().any(|skipped| skipped.contains(line)) {
                self.any_effect()?;
            }
        }
        Ok(frame.result.unwrap_or(Value::Other))
    }

    /// The lines in a function that start an `#if`.
    fn conditionals_in(&self, function: Span) -> Vec<Span> {
        let Some(lexed) = self.program.project.lexed(function.file) else { return Vec::new() };
        let lines = lexed.directives.iter().filter(|it| it.command.opens()).map(|it| lexed.line_span(it));
        lines.filter(|line| function.contains(*line)).collect()
    }

    /// Goes by the words in the functions, and in those that they call.
    fn call_unfollowed(&mut self, declared: &[Declared<'p>]) -> Result<Value, Refusal> {
        self.effect()?;
        let (mut pending, mut seen): (Vec<(UnitId, Name)>, FxHashSet<Name>) = Default::default();
        pending.extend(declared.first().map(|it| (it.unit, it.name)));
        while let Some((unit, name)) = pending.pop() {
            if !seen.insert(name) {
                continue;
            }
            let mut bodies = self.program.named_with_definitions(unit, name);
            bodies.retain(|it| matches!(it.kind, DeclKind::Function | DeclKind::Type));
            let is_harmless = standard::is_known(&name) || StatusType::of_library(&name).is_some();
            if (bodies.is_empty() && !is_harmless) || seen.len() > Limit::FunctionsOfCheck.value() {
                self.any_effect()?;
            }
            self.found.exits |= standard::exits(&name);
            for Declared { decl, unit, .. } in
                bodies.into_iter().filter(|_| seen.len() <= Limit::FunctionsOfCheck.value())
            {
                // Another configuration may have any code there.
                let varies = !self.conditionals_in(decl.span).is_empty();
                self.found.throws |= varies || decl.has_word("throw");
                self.found.exits |= varies;
                self.found.callees.push(decl.span);
                pending.extend(decl.calls().iter().map(|&(name, _)| (unit, name)));
            }
        }
        Ok(Value::Other)
    }
}
