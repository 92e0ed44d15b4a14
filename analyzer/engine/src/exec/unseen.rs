//! Calls that are not followed. The engine invalidates whatever they could reach.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::{Claim, Region, RegionId, Value};
use cudalint_sema::{Candidate, Found, Type};
use cudalint_symbolic::{Answer, Condition, Poly, Source};
use cudalint_syntax::ir::{Call, ExprKind, Function, Path, TypeExpr};

use super::Executor;
use super::call::CallArgument;
use super::globals::DEFINED_OUT_OF_SIGHT;
use super::hand_over::{ParameterAccess, access_of};
use super::list::values_of;
use super::operand::Operand;
use crate::model::Modelled;
use crate::model::registry::ArgumentEffect;
use crate::track::{self, Unseen};

impl<'p> Executor<'_, 'p> {
    /// Invalidates all that a call could reach, and gives an unknown result. `may_use_cuda` says that the callee is
    /// known to use CUDA, or is the project's own code.
    pub(crate) fn call_unseen(
        &mut self,
        declared: Option<&Function>,
        given: &[CallArgument<'p>],
        may_use_cuda: bool,
        span: Span,
    ) -> Operand {
        self.call_one_of(&[], declared, given, may_use_cuda, span)
    }

    /// [`Self::call_unseen`], where the callee may be any of these functions of the project.
    fn call_one_of(
        &mut self,
        callees: &[Candidate<'p>],
        declared: Option<&Function>,
        given: &[CallArgument<'p>],
        may_use_cuda: bool,
        span: Span,
    ) -> Operand {
        let asked = self.asked_values(given);
        self.note_given_to_cuda(given, may_use_cuda, false);
        self.note_unseen_work(callees.first().map(|it| it.function).or(declared), given, span);
        for (at, given) in given.iter().enumerate() {
            let parameter = declared.and_then(|function| {
                function.parameters.get(at).or(function.parameters.last().filter(|_| !function.variadic))
            });
            let fallback = if declared.is_some() { ParameterAccess::Value } else { ParameterAccess::Undeclared };
            match given.list() {
                Some(items) => drop(self.call_unseen(None, &values_of(items), false, span)),
                None => {
                    self.hand_over(&given.operand, parameter.map_or(fallback, |it| access_of(&it.ty)), may_use_cuda)
                }
            }
        }
        if may_use_cuda {
            let may_check = self.may_check(callees, given);
            self.on_call(&track::Call::Unseen(Unseen::Cuda { may_check }));
        }
        let answer = self.unknown(Type::Unknown, span);
        self.note_question(&answer.value, asked);
        answer
    }

    /// A function that takes a stream is taken to queue work.
    pub(super) fn note_given_to_cuda(&mut self, given: &[CallArgument<'p>], may_use_cuda: bool, is_followed: bool) {
        if may_use_cuda || given.iter().any(|it| it.operand.ty.is_stream()) {
            for CallArgument { operand, .. } in given.iter().filter(|it| it.list().is_none()) {
                let region = self.peek(operand).address().region;
                self.on_flow(&track::Flow::GivenToCuda { region, span: operand.span, is_followed });
            }
        }
    }

    /// A stream that is all that a function is given may be there to be waited for, or to be wrapped.
    fn note_unseen_work(&mut self, declared: Option<&Function>, given: &[CallArgument<'p>], span: Span) {
        if let Some(stream) = given.iter().find(|it| it.operand.ty.is_stream()).filter(|_| given.len() > 1) {
            let name = declared.map(|it| it.name.last_name()).unwrap_or_default();
            let (site, is_literal) = (self.context.site(name, span), stream.is_null_literal());
            let stream = self.peek(&stream.operand);
            self.on_call(&track::Call::UnseenWork { site: &site, stream: &stream, is_literal });
        }
    }

    /// A library that is not modelled has run with these arguments. It may have queued work or waited, but checks
    /// nothing.
    pub(crate) fn unseen_work_ran(&mut self, given: &[CallArgument<'p>]) {
        // What is given a call's status is a check.
        let is_status =
            |it: &CallArgument| it.operand.value.poly().is_some_and(|poly| poly.sources().has(Source::Status));
        if self.context.launch.is_none() && !given.iter().any(is_status) {
            self.on_call(&track::Call::Unseen(Unseen::Library));
        }
    }

    /// The arguments that a later test of the result may be about: pointers, and numbers that are no constants.
    fn asked_values(&mut self, given: &[CallArgument<'p>]) -> Vec<Value> {
        let values = given.iter().filter(|it| it.list().is_none()).filter_map(|CallArgument { operand, .. }| {
            let value = self.peek(operand);
            let is_number = value.poly().is_some_and(|it| it.as_constant().is_none());
            (is_number || (matches!(operand.ty, Type::Pointer(_)) && operand.is_place()) || value.region().is_some())
                .then_some(value)
        });
        values.collect()
    }

    /// A function pointer or a function object that is not known.
    pub(super) fn call_unknown_value(&mut self, ty: &Type, given: &[CallArgument<'p>], span: Span) -> Operand {
        let is_function = *ty == Type::Function;
        if is_function {
            self.make_stale(None);
        }
        if self.context.launch.is_some() && self.context.discarded.is_some() {
            self.unseen_code_ran(&[], None, given, span);
        } else if self.context.launch.is_none() {
            self.foreign_code_ran();
        }
        let may_use_cuda = is_function || self.may_check_through(ty);
        self.out_of_sight(true, |exec| exec.call_unseen(None, given, may_use_cuda, span))
    }

    /// `REQUIRE(n > 0)` may return or throw, and so may `REQUIRE(n > 0) << "message"`, which is no statement.
    fn take_as_returning(&mut self, given: &[CallArgument<'p>], is_statement: bool) {
        let is_test = |it: &&CallArgument| {
            it.operand.ty == Type::Bool
                && !it.operand.is_place()
                && it.expr.is_some_and(|it| !matches!(it.kind, ExprKind::Bool(_)))
        };
        for test in given.iter().filter(is_test).filter(|_| !self.context.is_syntactic).collect::<Vec<_>>() {
            let Some(value) = test.operand.value.poly() else { continue };
            match self.state.facts.decide(&Condition::truth(value)) {
                Answer::Unknown => self.state.facts.restrict(value),
                _ if !is_statement => {}
                known => self.assume_here(Claim::Returns(known == Answer::Yes), test.operand.span),
            }
        }
    }

    /// A function that is given a number in a kernel's buffer is taken to read it.
    fn read_elements(&mut self, given: &[CallArgument<'p>], span: Span) {
        let since = self.now();
        for CallArgument { operand, expr, .. } in given {
            if expr.is_some_and(|it| matches!(it.kind, ExprKind::Index(..)))
                && operand.is_place()
                && operand.ty.is_arithmetic()
            {
                self.assume_here(Claim::Reads, span);
                _ = self.load(operand.clone());
                self.state.assumptions.discharge(since, |it| it.claim == Claim::Reads);
            }
        }
    }

    /// Runs a call that is not followed. A callee that `is_foreign` has no body in sight and is not the standard
    /// library's. It may throw, and it may use the addresses and the functions that such code was given before.
    fn out_of_sight<T>(&mut self, is_foreign: bool, call: impl FnOnce(&mut Self) -> T) -> T {
        self.assumed.unseen_calls += 1;
        if is_foreign {
            self.state.assumptions.pass_unseen();
        }
        let is_on_host = is_foreign && self.context.launch.is_none();
        if is_on_host && self.state.has_lent_function {
            self.make_stale(None);
        } else if is_on_host {
            self.make_stale_by_key(&Some([DEFINED_OUT_OF_SIGHT].into_iter().collect()));
        }
        let lent: Vec<_> =
            self.state.lent.entries().into_iter().map(|(id, _)| RegionId(id)).filter(|_| is_on_host).collect();
        for id in lent {
            // What is known of an unknown value stays, unless it is that it has been released.
            let is_spent = |region: &Region| {
                self.state.region(region.read(id, &Poly::ZERO, 8).address().region).is_some_and(|it| !it.is_live())
            };
            match self.state.region(id) {
                Some(region)
                    if region.cells.iter().any(|cell| !matches!(cell.value, Value::Class(_))) || is_spent(region) =>
                {
                    self.invalidate(id)
                }
                Some(_) => {}
                None => self.state.lent.remove(id.0),
            }
        }
        let outer = std::mem::replace(&mut self.context.is_out_of_sight, is_on_host);
        let result = call(self);
        self.context.is_out_of_sight = outer;
        result
    }

    /// A function whose body is not to be had, or not worth following.
    pub(super) fn skip(
        &mut self,
        candidate: &Candidate<'p>,
        this: Option<&Operand>,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Operand {
        self.watch_skipped_call(candidate, this, given);
        let mut may_use_cuda = false;
        if let Some(decl) = candidate.decl.filter(|decl| !decl.span.is_built_in()) {
            let reach = self.unit.sema.program.reach(decl, candidate.scope.unit);
            // A method that a primary template only declares is defined by its specializations.
            let template = candidate
                .scope
                .class
                .filter(|it| !candidate.has_body() && !self.unit.sema.class(*it).arguments.is_empty());
            let texts = template.map_or(vec![decl], |class| self.texts_of(class));
            self.unseen_code_ran(&texts, this, given, span);
            self.may_check_tensors(given, span, false);
            let is_opaque = !candidate.has_body();
            may_use_cuda =
                self.context.launch.is_none() && (reach.cuda || (is_opaque && self.may_hide_cuda(candidate, given)));
            self.make_stale(reach.globals.as_deref().filter(|_| !is_opaque));
        }
        if let Some(this) = this {
            let is_constant = candidate.declared.qualifiers.is_const_method;
            self.hand_over(
                this,
                if is_constant { ParameterAccess::Constant } else { ParameterAccess::Reference },
                may_use_cuda,
            );
        }
        let asked = self.asked_values(given);
        let is_foreign = !candidate.has_body() && !candidate.function.span.is_built_in();
        let callees = if candidate.decl.is_some() { std::slice::from_ref(candidate) } else { &[] };
        self.out_of_sight(is_foreign, |exec| {
            exec.call_one_of(callees, Some(candidate.declared), given, may_use_cuda, span)
        });
        let ty = self.resolver().resolve_type(&candidate.declared.result, &candidate.scope);
        let answer = self.unknown(ty, span);
        self.name_result(candidate, &answer.value);
        self.note_question(&answer.value, asked);
        answer
    }

    /// A function of the project with no body in sight, which is given something of CUDA's or nothing at all.
    fn may_hide_cuda(&mut self, candidate: &Candidate<'p>, given: &[CallArgument<'p>]) -> bool {
        let mut roots = Vec::new();
        for CallArgument { operand, .. } in given {
            let value = self.peek(operand);
            roots.extend(value.region().into_iter().chain(operand.value.region()));
        }
        let is_given_cuda =
            self.reachable(roots).iter().any(|id| self.state.region(*id).is_some_and(|it| it.matters()));
        is_given_cuda || candidate.scope.class.is_some() || matches!(candidate.declared.result, TypeExpr::Void)
    }

    /// One of these overloads is called.
    pub(super) fn call_undecided(
        &mut self,
        found: &[Found<'p>],
        this: Option<Operand>,
        given: Vec<CallArgument<'p>>,
        span: Span,
    ) -> Operand {
        let callees = self.possible_callees(found, given.len());
        for callee in &callees {
            self.watch_call(callee, this.as_ref(), &given, span);
            self.watch_skipped_call(callee, this.as_ref(), &given);
        }
        let own: Vec<_> = found.iter().filter(|it| !it.decl.span.is_built_in()).collect();
        let may_use_cuda = self.context.launch.is_none()
            && own.iter().any(|it| it.decl.is_virtual || self.resolver().may_call_cuda(it.name, &it.scope));
        self.unseen_code_ran(&Vec::from_iter(own.iter().map(|it| it.decl)), this.as_ref(), &given, span);
        if !own.is_empty() {
            self.make_stale(None);
        }
        if let Some(this) = &this {
            self.hand_over_object(this, may_use_cuda);
        }
        let answer =
            self.out_of_sight(!own.is_empty(), |exec| exec.call_one_of(&callees, None, &given, may_use_cuda, span));
        if let [only] = &callees[..] {
            self.name_result(only, &answer.value);
        }
        answer
    }

    /// The project's own overloads that have room for this many arguments.
    fn possible_callees(&mut self, overloads: &[Found<'p>], count: usize) -> Vec<Candidate<'p>> {
        let on_host = self.context.launch.is_none();
        let callee = |found: &Found<'p>| {
            let function = self.resolver().function_in(found).filter(|it| it.parameters.len() >= count)?;
            Some(Candidate {
                decl: Some(found.decl),
                function,
                declared: function,
                scope: found.scope.clone(),
                arguments: Vec::new(),
            })
        };
        overloads.iter().filter(|it| on_host && !it.decl.span.is_built_in()).filter_map(callee).collect()
    }

    pub(super) fn call_unknown_method(
        &mut self,
        object: &Operand,
        name: Name,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Operand {
        let may_use_cuda = self.context.launch.is_none()
            && (self.may_check_through(&object.ty)
                || self.unit.sema.program.is_cuda_method(name, self.frame.scope.unit));
        self.unknown_method_ran(object, name, given, span);
        self.hand_over_object(object, may_use_cuda);
        let is_standard = object.ty.class().is_some_and(|class| self.unit.sema.class(class).ir.span.is_built_in());
        self.out_of_sight(!is_standard, |exec| exec.call_unseen(None, given, may_use_cuda, span))
    }

    /// A function or a macro from a header that is out of sight.
    pub(super) fn call_undeclared(
        &mut self,
        call: &Call,
        path: &Path,
        modelled: &Modelled<'p>,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Operand {
        let is_discarded = self.context.discarding(Some(call)).is_some();
        let is_statement = is_discarded && path.segments.len() == 1;
        let is_text =
            |ty: &Type| matches!(ty, Type::Array(element, _) if element.integer().is_some_and(|it| it.bits == 8));
        let may_be_a_check = is_statement
            && given
                .iter()
                .all(|it| is_text(&it.operand.ty) || (it.operand.value.constant().is_some() && given.len() > 1));
        let may_be_a_check = may_be_a_check
            || (is_discarded && path.segments.len() > 1 && self.is_type_parameter(path.segments[0].name));
        if self.context.launch.is_some() {
            if path.segments.len() > 1 && !modelled.is_known() {
                self.read_elements(given, span);
            }
            if !modelled.never_waits() && (is_discarded || !is_arithmetic(path, given)) {
                // A bare name may be a macro, or one of the project's collectives from a header that is missing.
                match path.segments.len() {
                    1 => self.on_call(&track::Call::Unseen(Unseen::Code)),
                    _ => self.unseen_code_ran(&[], None, given, span),
                }
            }
        } else if !may_be_a_check {
            self.unseen_work_ran(given);
        }
        if path.segments.len() == 1 {
            self.take_as_returning(given, is_statement);
            self.may_check_tensors(given, span, is_statement);
        }
        let argument_effect = modelled.argument_effect();
        let may_use_cuda = may_be_a_check && self.context.launch.is_none();
        self.out_of_sight(matches!(argument_effect, None | Some(ArgumentEffect::Keeps)), |exec| {
            for given in
                given.iter().filter(|it| argument_effect == Some(ArgumentEffect::Changes) && it.list().is_none())
            {
                exec.hand_over(&given.operand, ParameterAccess::Reference, false);
            }
            exec.call_unseen(None, given, may_use_cuda, span)
        })
    }
}

/// A function of the compiler or of the standard library that is given only numbers. Where its result is used, it
/// computes, and waits for no other thread.
fn is_arithmetic(path: &Path, given: &[CallArgument]) -> bool {
    let first = path.segments[0].name;
    (first.starts_with("__") || first == "std")
        && !given.is_empty()
        && given.iter().all(|it| it.operand.ty.pointee().is_none())
}
