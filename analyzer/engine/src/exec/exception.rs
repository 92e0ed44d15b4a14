//! Exceptions: which handler takes one, and what is destroyed on the way there.

use cudalint_base::source::Span;
use cudalint_domain::{Claim, Life, Pointer, RegionId};
use cudalint_sema::{ClassId, Entity, Type};
use cudalint_symbolic::{Answer, Condition, Range};
use cudalint_syntax::ir::{Handler, Stmt};

use super::Executor;
use super::changes::Part;
use super::operand::Operand;
use super::paths::{Run, Stop};
use super::statement::Jump;
use crate::state::State;

impl<'p> Executor<'_, 'p> {
    /// Throws an exception of this type. With no type, it throws again what is being handled.
    pub(super) fn throw(&mut self, ty: Option<Type>) -> Run<Operand> {
        self.state.thrown =
            ty.map(|ty| ty.decayed()).or_else(|| self.context.exceptions.caught.last().cloned()).unwrap_or_default();
        let state = std::mem::take(&mut self.state);
        self.unwind(state);
        Err(Stop)
    }

    /// Sends a path out of the expression that is being evaluated.
    pub(super) fn unwind(&mut self, mut state: State) {
        // A failure that nothing catches ends the program, and the normal path runs the same destructors.
        if state.failure.is_some() && self.context.exceptions.open_tries == 0 {
            self.context.exceptions.uncaught += 1;
            return;
        }
        // Some of the temporaries are destroyed and some were never finished, and which is not followed.
        for temporary in self.temporaries.clone() {
            if self.resolver().needs_destruction(&temporary.ty) {
                self.abandon(&mut state, temporary.region);
            }
        }
        self.frame.jumps.push((Jump::Throw, state));
    }

    /// Whether the object and what it owns are still there becomes unknown.
    fn abandon(&mut self, state: &mut State, object: RegionId) {
        std::mem::swap(&mut self.state, state);
        for id in self.reachable([object]) {
            if self.state.region(id).is_some_and(|it| it.is_live() && it.allocation().is_some()) {
                self.state.region_mut(id).life = Life::Unknown;
            }
        }
        self.invalidate(object);
        std::mem::swap(&mut self.state, state);
    }

    /// A constructor that throws destroys the members that it has made, and its own destructor never runs. The jumps
    /// before `half_made` come from its initializers.
    pub(super) fn unwind_constructor(&mut self, object: &Pointer, class: ClassId, half_made: usize, span: Span) {
        let from_body = self.take_jumps(Jump::Throw, half_made);
        let mut thrown = self.take_jumps(Jump::Throw, 0);
        thrown.iter_mut().for_each(|state| self.abandon(state, object.region));
        for state in from_body {
            thrown.extend(self.on_each(vec![state], |exec| exec.destroy_members(object, class, span)));
        }
        self.frame.jumps.extend(thrown.into_iter().map(|state| (Jump::Throw, state)));
    }

    /// Runs a declaration. A variable whose initializer throws never comes to life.
    pub(super) fn declaring(&mut self, declare: impl FnOnce(&mut Self) -> Vec<State>) -> Vec<State> {
        let (jumps, variables) = (self.frame.jumps.len(), self.frame.cleanups.len());
        let states = declare(self);
        for (_, state) in self.frame.jumps.iter_mut().skip(jumps) {
            self.frame.cleanups.iter().skip(variables).for_each(|unborn| state.regions.remove(unborn.region.0));
        }
        states
    }

    pub(super) fn try_block(&mut self, body: &'p Stmt, handlers: &'p [Handler], states: Vec<State>) -> Vec<State> {
        let (since, before) = (self.frame.jumps.len(), states.iter().find(|it| it.failure.is_none()).cloned());
        let calls = self.assumed.unseen_calls;
        self.context.exceptions.open_tries += 1;
        let mut after = self.run(body, states);
        self.context.exceptions.open_tries -= 1;
        let has_unseen = self.assumed.unseen_calls > calls;
        let (completed, mut has_failed) = (after.len(), vec![false; handlers.len()]);
        let (mut thrown, mut is_reached) = (self.take_jumps(Jump::Throw, since), vec![false; handlers.len()]);
        while let Some(ty) = thrown.first().map(|state| state.thrown.clone()) {
            let alike = thrown.extract_if(.., |state| state.thrown == ty).collect();
            let mut passing = self.join(alike);
            for (at, handler) in handlers.iter().enumerate() {
                let takes = match self.catches(handler, &ty) {
                    Answer::Unknown => Condition::NonZero(self.opaque(Range::new(0, 1))),
                    known => Condition::NonZero(i128::from(known == Answer::Yes).into()),
                };
                let caught;
                (caught, passing) = self.split(passing, |exec| exec.branch(&takes));
                is_reached[at] |= caught.iter().any(|state| state.failure.is_none());
                has_failed[at] |= !caught.is_empty();
                after.extend(self.handle(handler, ty.clone(), caught));
            }
            self.frame.jumps.extend(passing.into_iter().map(|state| (Jump::Throw, state)));
        }
        let mut may_recover = false;
        for (at, handler) in handlers.iter().enumerate() {
            match &before {
                _ if self.context.is_syntactic && !is_reached[at] => {
                    after.extend(self.handle(handler, Type::Unknown, vec![State::default()]))
                }
                Some(before) if !self.is_muted() && !is_reached[at] && (has_unseen || has_failed[at]) => {
                    may_recover |= self.handle_unseen(handler, body, before.clone());
                }
                _ => may_recover |= is_reached[at],
            }
        }
        // A handler that carries on may be how the program usually gets past this.
        for state in after[..completed].iter_mut().filter(|_| may_recover && has_unseen) {
            self.assume(state, Claim::Throws(false), body.span);
        }
        self.join(after)
    }

    fn catches(&mut self, handler: &'p Handler, thrown: &Type) -> Answer {
        let Some(parameter) = &handler.parameter else { return Answer::Yes };
        let wanted = self.local_type(&parameter.ty).decayed();
        match (&wanted, thrown) {
            (Type::Unknown, _) | (_, Type::Unknown | Type::Named(_))
                if wanted != *thrown || wanted == Type::Unknown =>
            {
                Answer::Unknown
            }
            _ if wanted == *thrown => Answer::Yes,
            (_, Type::Class(class, _)) if wanted.class().is_some_and(|base| self.resolver().derives(*class, base)) => {
                Answer::Yes
            }
            (_, Type::Class(class, _)) if self.resolver().has_unknown_base(*class) => Answer::Unknown,
            (Type::Named(_), _) | (Type::Pointer(_), Type::Pointer(_)) => Answer::Unknown,
            _ => Answer::No,
        }
    }

    fn handle(&mut self, handler: &'p Handler, ty: Type, states: Vec<State>) -> Vec<State> {
        if states.is_empty() {
            return states;
        }
        self.context.exceptions.caught.push(ty);
        let after = self.in_block(handler.body.span, |exec| {
            if let Some(name) = handler.parameter.as_ref().and_then(|parameter| parameter.name) {
                exec.frame.scope.bind(name, Entity::Unknown);
            }
            exec.run(&handler.body, states)
        });
        self.context.exceptions.caught.pop();
        after
    }

    /// Code out of sight may throw anywhere in the `try` block. So the handler runs for its events alone, from all that
    /// the block cannot have changed. Returns whether it may carry on after the `try`.
    fn handle_unseen(&mut self, handler: &'p Handler, block: &'p Stmt, before: State) -> bool {
        let mut carries_on = false;
        let changed = self.unit.changes.by(self.frame.body.unwrap_or(block), Part::Within(block.span));
        self.state = before;
        self.run_detached(|exec| {
            let scope = exec.frame.scope.clone();
            let locals = scope
                .entities()
                .filter_map(|it| if let Entity::Local(it) = it { Some(RegionId::of(it)) } else { None });
            let kept = locals.filter(|id| exec.is_unchanged(*id, &changed)).collect::<Vec<_>>();
            exec.invalidate_all_but(&kept);
            let mut start = std::mem::take(&mut exec.state);
            exec.assume(&mut start, Claim::Throws(true), handler.parameter.as_ref().map_or(block.span, |it| it.span));
            carries_on = !exec.handle(handler, Type::Unknown, vec![start]).is_empty();
        });
        carries_on
    }
}
