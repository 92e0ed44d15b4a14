//! Stands in for the functions of CUDA and of other libraries. The [`registry`] says which a call may mean.
//!
//! A call is offered to its models at three points: before its arguments are evaluated, before the program's own
//! function is looked for, and last where that has no body.

mod algorithm;
mod configured;
pub(crate) mod cuda;
mod device;
mod effect;
mod elements;
mod growth;
mod input;
mod libc;
mod numbers;
pub(crate) mod primitive;
pub(crate) mod registry;
mod slots;
mod standard;
mod string;
mod tensor;
mod traits;

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::Claim;
use cudalint_sema::{Candidate, Entity, Found, NamespaceId, SIZE, Type};
use cudalint_syntax::Decl;
use cudalint_syntax::ir::{Call, ExprKind, Path};
use smallvec::SmallVec;

use self::registry::{ArgumentEffect, Model, Qualifiers, Row};
use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::names::{Request, types_of};
use crate::exec::operand::Operand;
use crate::exec::paths::Run;

/// A call, with the models that are registered under its callee's qualified name.
pub(crate) struct Modelled<'p> {
    models: SmallVec<[Model<'p>; 2]>,
    /// The program's own functions of the name, where it has several.
    overloads: Option<Rc<[Found<'p>]>>,
    call: &'p Call,
    path: &'p Path,
    span: Span,
}

impl Modelled<'_> {
    pub fn is_api(&self) -> bool {
        self.models.iter().any(|model| matches!(model, Model::Api(api) if api.accepts(self.call.args.len())))
    }

    /// `None` where the callee is not the standard library's.
    pub fn argument_effect(&self) -> Option<ArgumentEffect> {
        self.models
            .iter()
            .find_map(|model| if let Model::Unseen(argument_effect) = model { Some(*argument_effect) } else { None })
    }

    pub fn never_waits(&self) -> bool {
        self.models.iter().any(|model| matches!(model, Model::NeverWaits))
    }

    /// The callee is a library's function, and so no macro of the program's.
    pub fn is_known(&self) -> bool {
        self.models.iter().any(|it| {
            !matches!(it, Model::Checker | Model::Releaser(_) | Model::Allocator(_) | Model::Api(_) | Model::Forward)
        })
    }
}

/// What the program itself declares for a call.
pub(crate) struct Own<'a, 'p> {
    pub is_declared: bool,
    pub is_method: bool,
    /// The overload that fits, if it has a body to follow.
    pub defined: Option<&'a Candidate<'p>>,
}

impl<'p> Executor<'_, 'p> {
    /// The models that a call may mean. `declared` is what the name is found to mean, and `object` what a method is
    /// called on.
    pub(crate) fn models_of(
        &mut self,
        call: &'p Call,
        path: &'p Path,
        declared: Option<&Entity<'p>>,
        object: Option<&Type>,
        span: Span,
    ) -> Modelled<'p> {
        let (rows, sema) = (self.unit.models.rows(path.last_name()), &self.unit.sema);
        let mut qualifiers = Qualifiers::default();
        qualifiers.written.extend(object.map(|ty| match ty {
            Type::Class(_, name) | Type::Named(name) => *name,
            _ => Name::default(),
        }));
        qualifiers.written.extend(path.segments.iter().rev().skip(1).rev().map(|segment| segment.name));
        if qualifiers.written.is_empty() && declared.is_none() && !path.global && !rows.is_empty() {
            qualifiers
                .written
                .extend(sema.program.qualifiers_in_using(path.last_name(), self.frame.scope.unit).iter().copied());
        }
        if let Some(Entity::Functions(found)) = declared.filter(|_| rows.iter().any(Row::needs_declarations)) {
            qualifiers.declared.extend(found.iter().map(|it| sema.names_round(&it.scope)));
        }
        let models = rows.iter().filter(|row| row.is_for(&qualifiers)).map(|row| row.model).collect();
        let overloads = match declared {
            Some(Entity::Functions(found)) if found.len() > 1 => Some(found.clone()),
            _ => None,
        };
        Modelled { models, overloads, call, path, span }
    }

    /// The models that decide for themselves what is evaluated. `None`, with nothing evaluated, where none applies.
    pub(crate) fn call_as_written(&mut self, modelled: &Modelled<'p>) -> Run<Option<Operand>> {
        let Modelled { call, path, span, .. } = *modelled;
        let is_simple = || call.args.iter().all(|it| !matches!(it.kind, ExprKind::List(_) | ExprKind::Expand(_)));
        for model in &modelled.models {
            match (model, &call.args[..]) {
                (Model::Assert, [claim, ..]) => return self.call_assert(claim, span).map(Some),
                (Model::StaticAssert, [claim]) => return Ok(Some(self.call_static_assert(claim, span))),
                (Model::Move, [argument]) if is_simple() => return self.call_move(argument).map(Some),
                (Model::TypedExtreme(op), [a, b]) if is_simple() => {
                    return self.call_typed_extreme(*op, path, [a, b], span);
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// The user's own models, which beat a body that is in sight.
    pub(crate) fn call_configured(
        &mut self,
        modelled: &Modelled<'p>,
        given: &[CallArgument<'p>],
    ) -> Run<Option<Operand>> {
        let Modelled { call, path, span, .. } = *modelled;
        let site = |exec: &Self| exec.context.call_site(path.last_name(), Some(call), span);
        for model in &modelled.models {
            return Ok(Some(match model {
                Model::Releaser(_) | Model::Allocator(_) if self.wraps_its_namesake(modelled, given) => break,
                Model::Checker => self.call_unseen(None, given, true, span),
                Model::Releaser(it) if it.pointer < given.len() => {
                    self.call_releaser(&site(self), &given[it.pointer], span)?
                }
                Model::Allocator(allocator) => self.call_allocator(site(self), allocator, given, span)?,
                _ => continue,
            }));
        }
        Ok(None)
    }

    /// The overload that is called passes its work on to another, which is then the one that the user means.
    fn wraps_its_namesake(&mut self, modelled: &Modelled<'p>, given: &[CallArgument<'p>]) -> bool {
        let name = modelled.path.last_name();
        let wraps = |decl: &Decl| decl.calls().iter().any(|(callee, _)| *callee == name);
        let Some(found) = &modelled.overloads else { return false };
        let others = Vec::from_iter(found.iter().filter(|it| !wraps(it.decl)).cloned());
        let explicit = self.explicit_arguments(modelled.path);
        let request = Request { explicit: &explicit, ..Request::of(given) };
        others.len() < found.len() && self.select(&others, request.strict()).one().is_none()
    }

    /// The libraries' models, which give way to a function that the program defines.
    pub(crate) fn call_library(
        &mut self,
        modelled: &Modelled<'p>,
        own: &Own<'_, 'p>,
        given: &mut Vec<CallArgument<'p>>,
    ) -> Run<Option<Operand>> {
        let Modelled { call, path, span, .. } = *modelled;
        let (name, in_kernel) = (path.last_name(), self.context.launch.is_some());
        for &model in &modelled.models {
            let result = match (model, &given[..]) {
                (Model::Api(api), _)
                    if modelled.is_api() && own.defined.is_none() && !(own.is_declared && api.by_convention) =>
                {
                    self.call_api(api, std::mem::take(given), Some(call), span)?
                }
                (Model::Api(_) | Model::NeverWaits | Model::Unseen(_), _) => continue,
                _ if own.is_method || own.defined.is_some_and(|it| !self.may_lose_to_library(it, given)) => break,
                (Model::Forward, [only]) if path.segments.last().is_some_and(|last| last.args.is_some()) => {
                    self.call_forward(path, &only.operand)
                }
                (Model::Collective(kind), _) if in_kernel => self.call_collective(name, kind, given, span)?,
                (Model::Load { is_atomic }, [first, rest @ ..]) if in_kernel => {
                    // An exchange sets its place, whatever that held.
                    if name.starts_with("atomicExch") {
                        let place = self.peek(&first.operand).address();
                        self.state.take_as_written(place.region);
                    }
                    self.call_load(first, rest, is_atomic, span)?
                }
                (Model::Matrix { writes }, _) if in_kernel => self.call_on_matrix(given, writes, span)?,
                (Model::SharedAddress, [pointer]) if in_kernel => {
                    Operand::value(self.scalar(pointer.operand.clone())?.value, Type::Int(SIZE), span)
                }
                (Model::Draw, _) if in_kernel => {
                    self.use_generator(given);
                    continue;
                }
                (Model::Thread(at), _) => {
                    self.start_thread(
                        &self.context.call_site(name, Some(call), span),
                        given.get(at..).unwrap_or_default(),
                    );
                    continue;
                }
                (Model::Fork, []) => self.call_fork(&self.context.call_site(name, Some(call), span)),
                (Model::Primitive, _) => self.call_primitive(name, given, span)?,
                (Model::Algorithm(algorithm), _) => match self.call_algorithm(name, algorithm, given, span)? {
                    Some(result) => result,
                    None => continue,
                },
                (Model::Libc(parameters, effect), _) => {
                    return self
                        .unless_inherited(path, span, |exec| exec.call_libc(name, parameters, effect, given, span));
                }
                _ => continue,
            };
            return Ok(Some(result));
        }
        Ok(None)
    }

    /// Runs a library's model. In a class with a base that is out of sight, a bare name may be a method of that base.
    fn unless_inherited<T>(&mut self, path: &Path, span: Span, run: impl FnOnce(&mut Self) -> T) -> T {
        let class = self
            .frame
            .scope
            .levels()
            .find_map(|level| level.class)
            .filter(|_| path.segments.len() == 1 && !path.global);
        if span.is_built_in() || !class.is_some_and(|class| self.resolver().has_unknown_base(class)) {
            return run(self);
        }
        let since = self.now();
        self.assume_here(Claim::NotInherited, span);
        let result = run(self);
        self.state.assumptions.discharge(since, |it| it.claim == Claim::NotInherited);
        result
    }

    /// The built-in functions on numbers have an overload for each type, which beats one of the program's that needs a
    /// conversion.
    fn may_lose_to_library(&mut self, own: &Candidate<'p>, given: &[CallArgument<'p>]) -> bool {
        let is_numeric = |ty: &Type| ty.is_arithmetic() || matches!(ty, Type::Pointer(inner) if inner.is_arithmetic());
        own.scope.namespace == NamespaceId::GLOBAL
            && !own.function.span.is_built_in()
            && own.function.templates.is_empty()
            && given.iter().all(|it| is_numeric(&it.operand.ty))
            && self.resolver().resolve_type(&own.function.result, &own.scope).is_arithmetic()
            && !self.resolver().takes_exactly(own, &types_of(given))
    }
}
