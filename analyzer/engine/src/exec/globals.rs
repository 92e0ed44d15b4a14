//! Variables that outlive a call. Each gets its region when a path first names it.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Region, RegionId, Rest};
use cudalint_sema::{Declared, Deduction, Entity, Found, Local, Scope, Type};
use cudalint_syntax::ir::{Init, Path, TypeExpr, Variable};
use cudalint_syntax::{Decl, DeclKind, walk};

use super::Executor;
use super::operand::Operand;
use crate::facts::effects::Globals;
use crate::state::State;
use crate::track::{Call, Unseen};

/// The key in `stale` that stands for all the variables which are declared and not defined. Any call out of sight may
/// change them.
pub(crate) const DEFINED_OUT_OF_SIGHT: u64 = 1;

#[derive(Clone)]
pub(crate) struct Global<'p> {
    pub id: RegionId,
    pub ty: Type,
    pub variable: &'p Variable,
    pub scope: Scope<'p>,
    pub is_constant: bool,
    is_at_namespace_scope: bool,
}

fn is_constant(variable: &Variable) -> bool {
    fn is_const(ty: &TypeExpr) -> bool {
        match ty {
            TypeExpr::Array(element, _) => is_const(element),
            other => matches!(other, TypeExpr::Const(_)),
        }
    }
    variable.qualifiers.is_constexpr || is_const(&variable.ty)
}

fn is_definition(variable: &Variable, scope: &Scope) -> bool {
    !matches!(variable.init, Init::None) || !(variable.qualifiers.is_extern || scope.class.is_some())
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn global(&mut self, found: &[Found<'p>], path: &'p Path, span: Span) -> Operand {
        let written = path.segments.last().and_then(|last| last.args.as_deref());
        let arguments = written.map(|it| self.local_arguments(it)).unwrap_or_default();
        let key = (
            found[0].decl as *const Decl,
            arguments.iter().map(Entity::key).fold(mix(found[0].scope.instance.key(), name_key(&found[0].name)), mix),
        );
        if !self.unit.globals.contains_key(&key) {
            self.unit.globals.insert(key, None);
            let described = self.describe_global(found, &arguments);
            self.unit.globals.insert(key, described.map(Rc::new));
        }
        match self.unit.globals[&key].clone() {
            Some(global) => {
                self.bring_in(&global);
                self.variable_at(global.id.start(), &global.ty.clone().const_if(global.is_constant), span)
            }
            None => self.unknown(Type::Unknown, span),
        }
    }

    fn describe_global(&mut self, found: &[Found<'p>], arguments: &[Entity<'p>]) -> Option<Global<'p>> {
        let declared: Vec<_> =
            found.iter().filter_map(|it| Some((self.resolver().variable_in(it)?, it.scope.clone()))).collect();
        let (first, home) = declared.first()?.clone();
        let own = declared.iter().find(|(variable, scope)| is_definition(variable, scope)).cloned();
        let (variable, mut scope) = own.or_else(|| self.global_elsewhere(&found[0])).unwrap_or((first, home.clone()));
        if let Some(parameters) = variable.template.as_ref().filter(|_| home.class.is_none() || !arguments.is_empty()) {
            (declared.len() == 1).then_some(())?;
            self.resolver().bind_template(Deduction::new(parameters, arguments), &mut scope);
        }
        let is_private =
            home.class.is_none() && !first.qualifiers.is_extern && (first.qualifiers.is_static || is_constant(first));
        let owner =
            mix(mix(scope.namespace.key(), scope.instance.key()), if is_private { scope.unit.key() } else { 0 });
        let id = RegionId(mix(name_key(&variable.name), owner));
        Some(Global {
            id,
            ty: self.variable_type(variable, &scope),
            variable,
            is_constant: is_constant(variable),
            is_at_namespace_scope: true,
            scope,
        })
    }

    /// The definition of an `extern` variable or of a static member.
    fn global_elsewhere(&mut self, found: &Found<'p>) -> Option<(&'p Variable, Scope<'p>)> {
        let class = found.scope.class.map(|class| self.unit.sema.class(class).name);
        let near = self.unit.sema.program.named(found.scope.unit, found.name).to_vec();
        let far = if found.decl.span.is_built_in() {
            Rc::from([])
        } else {
            self.unit.sema.program.defined_elsewhere(found.name, found.scope.unit)
        };
        [near].iter().chain(far.iter()).find_map(|group| {
            let belongs = |it: &&Declared| {
                it.kind == DeclKind::Variable
                    && it.namespace == found.scope.namespace
                    && it.decl.qualifier.last().copied().filter(|_| it.is_member) == class
            };
            let mut definitions = group.iter().filter(belongs).filter_map(|declared| {
                let mut scope = found.scope.clone();
                scope.unit = declared.unit;
                let variable = self.resolver().variable_in(&Found {
                    decl: declared.decl,
                    name: found.name,
                    scope: scope.clone(),
                })?;
                let is_it = class.is_some() || (is_definition(variable, &scope) && !variable.qualifiers.is_static);
                is_it.then_some((variable, scope))
            });
            definitions.next().map(|first| definitions.next().is_none().then_some(first))
        })?
    }

    /// Gives the path the variable's region, and invalidates its contents if unseen code has had the chance to change
    /// them.
    pub(crate) fn bring_in(&mut self, global: &Global<'p>) {
        let id = global.id;
        // Each thread constructs its own.
        if global.variable.qualifiers.is_thread_local && !self.context.in_main && global.ty.class().is_some() {
            self.on_call(&Call::Unseen(Unseen::Code));
        }
        if self.state.region(id).is_none_or(|region| matches!(region.birth, Birth::Foreign)) {
            if !self.entry.initial_globals.contains_key(&id) {
                self.entry.initial_globals.insert(id, Region::default());
                let region = self.initial_region(global);
                self.entry.initial_globals.insert(id, region);
            }
            let was_reached = self.state.region(id).is_some();
            let mut pending = vec![id];
            while let Some(next) = pending.pop() {
                let Some(region) = self.entry.initial_globals.get(&next).cloned() else { continue };
                let is_own =
                    |it: &RegionId| self.entry.initial_globals.get(it).is_some_and(|it| it.allocation().is_some());
                pending.extend(
                    region.pointees().filter(|it| *it != next && self.state.region(*it).is_none() && is_own(it)),
                );
                self.state.regions.insert(next.0, region);
            }
            if was_reached {
                self.state.region_mut(id).cells.clear();
                self.state.region_mut(id).rest = Rest::Unknown(1);
            }
        }
        let is_foreign = global.variable.qualifiers.is_extern
            && !is_definition(global.variable, &global.scope)
            && !global.variable.span.is_built_in();
        let keys = [name_key(&global.variable.name)].into_iter().chain(is_foreign.then_some(DEFINED_OUT_OF_SIGHT));
        let changed = keys.filter_map(|key| self.state.stale.get(key).copied()).fold(self.state.all_stale, Ord::max);
        if !global.is_constant && changed > self.state.refreshed.get(id.0).copied().unwrap_or(0) {
            self.invalidate(id);
            self.state.refreshed.insert(id.0, changed);
        }
        if !global.is_constant {
            self.name_global(global);
        }
    }

    fn initial_region(&mut self, global: &Global<'p>) -> Region {
        let Global { id, ty, variable, .. } = global;
        let qualifiers = variable.qualifiers;
        let kind = match qualifiers {
            _ if qualifiers.managed => MemoryKind::Managed,
            _ if qualifiers.shared => MemoryKind::Shared,
            _ if qualifiers.device || qualifiers.constant => MemoryKind::Symbol,
            _ => MemoryKind::Pageable,
        };
        let extent = self.resolver().size_of(ty).filter(|_| ty.innermost().is_complete());
        let mut blank = Region::new(kind, extent, Birth::Global(variable.name, variable.span), Rest::default());
        if global.is_constant && !(qualifiers.device || qualifiers.constant) || ty.is_unknown() {
            // Device code may read a host constant, which is then compiled into it.
            blank.kind = blank.kind.filter(|_| ty.pointee().is_some() && !qualifiers.is_constexpr);
        }
        let is_defined = !global.is_at_namespace_scope && !qualifiers.is_extern
            || is_definition(variable, &global.scope)
            || global.scope.class.is_some() && !qualifiers.is_static;
        if !is_defined || !(global.is_constant || (self.context.in_main && kind == MemoryKind::Pageable)) {
            return blank;
        }
        let outer = (self.context.launch.take(), self.frame.this.take());
        let made = self.speculate(&global.scope, |exec| {
            // It ran before anything that the path has done. A function's static may name its locals.
            if global.is_at_namespace_scope {
                exec.state = State::default();
            }
            exec.state.regions.insert(id.0, Region { rest: Rest::Zero, ..blank.clone() });
            exec.initialize(&id.start(), ty, &variable.init, variable.span)?;
            if qualifiers.is_constexpr || (global.is_constant && global.scope.class.is_some()) {
                exec.mark_as_constant(*id, ty);
            }
            Ok(())
        });
        (self.context.launch, self.frame.this) = outer;
        let Some((made, ())) = made else { return blank };
        let is_static = self.context.in_main && !qualifiers.is_thread_local;
        if is_static && (made.calls, made.clock) == (0, 0) && self.resolver().needs_destruction(ty) {
            self.entry.early_statics.push(global.clone());
        }
        let path = std::mem::replace(&mut self.state, made);
        for block in self.reachable([*id]).into_iter().filter(|_| global.is_at_namespace_scope && self.context.in_main)
        {
            if let Some(region) =
                self.state.region(block).filter(|it| it.allocation().is_some() && it.presence.is_none())
            {
                self.entry.initial_globals.insert(block, Region { escaped: true, ..region.clone() });
            }
        }
        std::mem::replace(&mut self.state, path).region(*id).cloned().unwrap_or(blank)
    }

    /// A `static` or `__shared__` variable in a function.
    pub(super) fn declare_static(&mut self, variable: &'p Variable, ty: Type, states: Vec<State>) -> Vec<State> {
        let scope = self.frame.scope.clone();
        let id = RegionId(mix(mix(name_key(&variable.name), variable.span.start.into()), scope.instance.key()));
        let (region, states) = if variable.qualifiers.shared {
            self.declare_shared(variable, id, &ty, states)
        } else {
            let global = Global {
                id,
                ty: ty.clone(),
                variable,
                scope,
                is_constant: is_constant(variable),
                is_at_namespace_scope: false,
            };
            // The initializer runs once, at a time that is not followed, so it is only looked at.
            let states = self.on_each(states, |exec| {
                if exec.state.region(id).is_none() && !walk::initializers(&variable.init).iter().all(walk::is_pure) {
                    let scratch = exec.temporary(&ty, variable.span);
                    exec.initialize(&scratch.value.address(), &ty, &variable.init, variable.span)?;
                    exec.keep_alive(&scratch);
                    exec.invalidate(scratch.value.address().region);
                }
                exec.bring_in(&global);
                Ok(())
            });
            (id, states)
        };
        self.frame.scope.bind(variable.name, Entity::Local(Local::new(region, ty.const_if(is_constant(variable)))));
        states
    }

    /// Code that is not followed may change the globals of these names, or all of them.
    pub(super) fn make_stale(&mut self, names: Option<&[Name]>) {
        self.make_stale_by_key(&names.map(|names| names.iter().map(|name| name_key(name)).collect()));
    }

    pub(crate) fn make_stale_by_key(&mut self, globals: &Globals) {
        self.state.clock += 1;
        let now = self.state.clock;
        match globals {
            Some(keys) => keys.iter().for_each(|key| self.state.stale.insert(*key, now)),
            None => self.state.all_stale = now,
        }
    }
}
