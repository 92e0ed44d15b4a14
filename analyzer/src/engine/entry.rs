//! Chooses a unit's entry points, and runs each.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::binding::Binding;
use super::call::Given;
use super::paths::{Run, Stop};
use super::region::{Birth, Rest};
use super::resolve::{Candidate, Entity, Found, Local, Scope};
use super::state::State;
use super::statement::{Cleanup, Jump};
use super::value::{Operand, RegionId, Value};
use super::{BUDGET, Engine, Frame};
use crate::Name;
use crate::event::{Argument, Observer, Site, StackFrame};
use crate::ir::{Body, Declaration};
use crate::program::{Declared, INT, Outlines, Program, Type, UnitId};
use crate::project::{Job, Project};
use crate::source::{FileId, Skipped, Span};
use crate::symbolic::{Poly, Range, Source};
use crate::syntax::{Decl, DeclKind};

/// A callee that an entry point has no patience left for becomes an entry point itself. A library's functions know
/// little of their arguments, so following them far finds little, and still less once the unit's others have.
const PATIENCE_OF_MAIN: u64 = 30_000;
const PATIENCE: u64 = 5_000;
const PATIENCE_LATE: u64 = 1_000;

/// How much of a unit the analysis saw.
#[derive(Debug, Default)]
pub struct Summary {
    /// The CUDA calls and launches in the job's own files, by the span of their name.
    pub calls: Vec<(Span, Name)>,
    /// Those that were analyzed, in any file.
    pub reached: FxHashSet<(Span, Name)>,
    /// Whether the memory behind each pointer operand, by call and position, was known on some path.
    pub operands: FxHashMap<(Span, usize), bool>,
    pub skipped: Vec<Skipped>,
    /// The roots of the units that were opened, in the order of opening.
    pub units: Vec<FileId>,
}

#[derive(Default)]
pub(super) struct Coverage {
    summary: Summary,
    visited: FxHashSet<*const Decl>,
    /// The steps of all entry points but `main`.
    spent: u64,
    /// The names that the unit's functions call, or take the address of.
    called: Option<FxHashSet<Name>>,
}

#[derive(Clone)]
pub(super) struct Entry<'p> {
    found: Found<'p>,
    is_root: Option<bool>,
}

/// With the summary of the default configuration, only what this one adds to it is analyzed.
pub fn analyze(project: &Project, job: &Job, default: Option<&Summary>, observer: &mut dyn Observer) -> Summary {
    let outlines = Outlines::new();
    let Some(program) = Program::new(project, job.root, job.configuration, &outlines) else {
        return Summary::default();
    };
    let mut engine = Engine::new(program, observer);
    let owned: FxHashSet<_> = job.owned.iter().collect();
    let own = engine.program.declarations(UnitId::OWN).iter().filter(|it| owned.contains(&it.decl.span.file));
    let own: Vec<_> = own.copied().collect();
    let calls = own.iter().flat_map(|it| it.decl.cuda_calls());
    engine.coverage.summary.calls = calls.map(|&(name, span)| (span, canonical(name))).collect();
    engine.coverage.summary.reached = default.map(|default| default.reached.clone()).unwrap_or_default();
    engine.run_entries(&own, default.is_some());
    let mut summary = std::mem::take(&mut engine.coverage.summary);
    summary.skipped = [std::mem::take(&mut engine.program.skipped), std::mem::take(&mut engine.skipped)].concat();
    drop(engine);
    summary.units = outlines.into_vec().iter().map(|it| it.file).filter(|&file| file != FileId::PRELUDE).collect();
    summary
}

fn canonical(name: Name) -> Name {
    crate::cuda::api::lookup(name).map_or(name, |api| api.name)
}

impl<'p> Engine<'p> {
    fn run_entries(&mut self, own: &[Declared<'p>], is_variant: bool) {
        let mut entries = self.functions_in(own, &mut |engine, decl, unit| {
            let leads_to_cuda = |engine: &mut Self| !decl.is_device_code && engine.program.reach(decl, unit).is_certain;
            engine.has_unreached(decl)
                || decl.names.iter().any(|(name, _)| *name == "main")
                || (!is_variant && leads_to_cuda(engine))
        });
        let mentioned: FxHashSet<Name> = entries.iter().flat_map(|it| it.decl.calls()).map(|(name, _)| *name).collect();
        // Callers come first, since they cover their callees.
        entries.reverse();
        entries.sort_by_key(|it| (it.name != "main", mentioned.contains(&it.name)));
        for found in &entries {
            let is_covered =
                self.coverage.visited.contains(&(found.decl as *const Decl)) && !self.has_unreached(found.decl);
            // One with no CUDA call of its own only gives its callees their arguments.
            let is_worth =
                self.coverage.spent < PATIENCE_OF_MAIN || found.name == "main" || self.has_unreached(found.decl);
            if !is_covered && is_worth && !found.decl.is_device_code {
                self.run_entry(found, false);
            }
        }
        for found in &entries {
            if self.has_unreached(found.decl) {
                self.run_entry(found, true);
            }
        }
    }

    fn has_unreached(&self, decl: &Decl) -> bool {
        let reached = &self.coverage.summary.reached;
        decl.cuda_calls().iter().any(|&(name, span)| !reached.contains(&(span, canonical(name))))
    }

    /// The functions and methods among the declarations that are `wanted`. A class must be wanted too.
    pub(super) fn functions_in(
        &mut self,
        declarations: &[Declared<'p>],
        wanted: &mut dyn FnMut(&mut Self, &'p Decl, UnitId) -> bool,
    ) -> Vec<Found<'p>> {
        let mut functions = Vec::new();
        for declared in declarations {
            let kinds = |kind| declared.decl.names.iter().any(|(_, own)| *own == kind);
            if !(kinds(DeclKind::Function) || kinds(DeclKind::Type)) || !wanted(self, declared.decl, declared.unit) {
                continue;
            }
            let mut scope = Scope::of_namespace(declared.unit, declared.namespace);
            if declared.is_member
                && let Some(class) = self.class_named(&scope, &declared.decl.qualifier)
            {
                scope = class;
                scope.unit = declared.unit;
            }
            self.collect_functions(Found { decl: declared.decl, name: declared.name, scope }, wanted, &mut functions);
        }
        functions
    }

    fn collect_functions(
        &mut self,
        found: Found<'p>,
        wanted: &mut dyn FnMut(&mut Self, &'p Decl, UnitId) -> bool,
        functions: &mut Vec<Found<'p>>,
    ) {
        if found.decl.names.iter().any(|(_, kind)| *kind == DeclKind::Function) {
            return functions.push(found);
        }
        for declaration in self.parse(found.decl, &found.scope) {
            let Declaration::Class(class) = declaration else { continue };
            let Some(id) = self.open_instance(&found, class).class() else { continue };
            let scope = self.class(id).scope.clone();
            let is_code = |(_, kind): &&(Name, DeclKind)| matches!(kind, DeclKind::Function | DeclKind::Type);
            for (decl, &(name, _)) in
                class.members.iter().filter_map(|decl| Some((&**decl, decl.names.iter().find(is_code)?)))
            {
                if wanted(self, decl, scope.unit) {
                    self.collect_functions(Found { decl, name, scope: scope.clone() }, wanted, functions);
                }
            }
        }
    }

    /// The scope of the class that a member is defined outside of.
    fn class_named(&mut self, scope: &Scope<'p>, qualifier: &[Name]) -> Option<Scope<'p>> {
        let mut scope = scope.clone();
        for &name in qualifier {
            let class = match self.lookup(&scope, name) {
                Some(Entity::Type(ty)) => ty.class()?,
                Some(Entity::Template(found)) => match self.parse(found[0].decl, &found[0].scope).first()? {
                    Declaration::Class(class) => self.open_instance(&found[0], class).class()?,
                    _ => return None,
                },
                _ => continue,
            };
            scope = self.class(class).scope.clone();
        }
        scope.class.map(|_| scope)
    }

    pub(super) fn run_entry(&mut self, found: &Found<'p>, blind: bool) {
        if !self.observer.admits_entry(found.name, found.decl.span) {
            return;
        }
        (self.steps, self.parts, self.limit, self.incomplete, self.blind) = (0, 0, BUDGET, false, blind);
        (self.state, self.kernels, self.scheduling) = Default::default();
        self.in_main = found.name == "main" && found.scope.class.is_none();
        self.patience = match self.coverage.spent {
            _ if self.provenance.is_probing() => PATIENCE_LATE,
            _ if self.in_main => PATIENCE_OF_MAIN,
            ..PATIENCE_OF_MAIN => PATIENCE,
            _ => PATIENCE_LATE,
        };
        self.initial_globals.clear();
        self.shortcuts.begin_entry();
        self.entry = Some(Entry { found: found.clone(), is_root: None });
        self.frame = Frame::new(found.scope.clone());
        let Some(function) = self.function_in(found).filter(|it| matches!(it.body, Body::Code(_))) else { return };
        self.statement_span = function.span;
        let is_device_code = function.qualifiers.device || function.qualifiers.global;
        self.stack = Rc::new(StackFrame { function: found.name, caller: None, key: 0, depth: 0, is_device_code });
        let candidate = self.with_arguments(found, function, &[], &[]);
        let object = found.scope.class.map(|class| Type::Class(class, self.class(class).name));
        let this = object.map(|ty| Operand::place(RegionId(self.fresh()).start(), ty, function.span));
        let mut bound = self.explore(State::default(), |engine| engine.bind_unknown(&candidate));
        let Some((state, binding)) = bound.pop() else { return };
        self.frame = self.frame_for(&candidate, binding.scope, this);
        self.running.push((function, candidate.scope.key));
        self.note_visit(Some(found.decl));
        let returned = self.run_body_of(&candidate, vec![state]);
        let mut ends = self.clean_up(&binding.parameters, returned, function.span);
        self.running.clear();
        self.incomplete |= self.frame.jumps.iter().any(|(jump, _)| *jump != Jump::Throw);
        if self.is_over_budget() {
            let reason = format!("the end of `{}`: its analysis took more than {BUDGET} steps", found.name);
            self.skipped.push(Skipped { span: function.span, reason });
        }
        self.coverage.spent += if self.in_main { 0 } else { self.steps };
        ends.append(&mut self.exited);
        if !blind {
            self.judge_leaks(&ends);
        }
        self.state = State::default();
        self.judge_stored_statuses();
        self.report_remainders();
        self.observer.entry_ended();
    }

    /// Parameters that may be anything. Only the count of `main`'s arguments is the user's to choose.
    fn bind_unknown(&mut self, candidate: &Candidate<'p>) -> Run<Binding<'p>> {
        let mut binding = Binding { scope: candidate.scope.clone(), parameters: Vec::new() };
        for (at, parameter) in candidate.function.parameters.iter().enumerate() {
            let (Some(name), region) = (parameter.name, RegionId(self.fresh())) else { continue };
            let ty = match self.resolve_type(&parameter.ty, &binding.scope) {
                array @ Type::Array(..) => array.decayed(),
                other => other,
            };
            self.make_storage(region, &ty, Birth::Local(name, parameter.span));
            self.state.region_mut(region).rest = Rest::Unknown(0);
            if self.in_main && at == 0 {
                let count = Poly::symbol(self.fresh(), Source::Input, Range::new(1, Range::of(INT).high));
                self.initialize_from(
                    &region.start(),
                    &ty,
                    Given::of(Operand::value(count, Type::Int(INT), parameter.span)),
                )?;
            }
            if ty.class().is_some() {
                self.escape(region);
            } else {
                binding.parameters.push(Cleanup { region, ty: ty.clone() });
            }
            binding.scope.bind(name, Entity::Local(Local::new(region, ty)));
        }
        Ok(binding)
    }

    /// Whether nothing in the project calls the entry point.
    pub(super) fn is_root(&mut self) -> bool {
        let Some(Entry { found, is_root }) = self.entry.clone() else { return false };
        let is_root = is_root.unwrap_or_else(|| self.in_main || !self.is_called(&found));
        self.entry = Some(Entry { found, is_root: Some(is_root) });
        is_root
    }

    fn is_called(&mut self, found: &Found<'p>) -> bool {
        let program = &self.program;
        let called = self.coverage.called.get_or_insert_with(|| {
            let calls =
                program.declarations(UnitId::OWN).iter().filter(|it| it.kind == DeclKind::Function).map(|it| it.decl);
            let methods = program
                .declarations(UnitId::OWN)
                .iter()
                .filter(|it| it.kind != DeclKind::Function)
                .flat_map(|it| it.decl.calls());
            let by_functions = calls
                .flat_map(|decl| decl.mentions().iter().filter(|name| decl.names.iter().all(|own| own.0 != **name)));
            by_functions.copied().chain(methods.map(|(name, _)| *name)).collect()
        });
        let is_implicit = found.name.starts_with("operator") || found.name.starts_with('~');
        is_implicit
            || called.contains(&found.name)
            || !program.project.mentioners(found.name, program.root(UnitId::OWN)).is_empty()
    }

    pub(super) fn exit(&mut self, code: Option<&Value>) -> Run<Option<Operand>> {
        if self.in_main
            && !self.is_muted()
            && self.launch.is_none()
            && code.is_some_and(|code| code.constant().is_none_or(|code| code == 0))
            && self.state.failure.is_none()
        {
            self.exited.push(std::mem::take(&mut self.state));
        }
        Err(Stop)
    }

    pub(super) fn note_visit(&mut self, decl: Option<&Decl>) {
        if self.state.failure.is_none() && !self.is_muted() {
            self.coverage.visited.extend(decl.map(std::ptr::from_ref));
        }
    }

    /// A CUDA call is reached, which also lifts the small budget of a function that had shown no sign of one.
    pub(super) fn note_call(&mut self, site: &Site, name: Name) {
        self.limit = BUDGET.max(self.limit).min(self.kernels.limit());
        if !self.is_muted() {
            self.coverage.summary.reached.insert((site.name_span, name));
        }
    }

    pub(super) fn note_operand(&mut self, site: &Site, position: usize, argument: &Argument, is_memory: bool) {
        if is_memory && !self.is_muted() {
            let region = argument.pointer().region;
            let is_known = !region.is_real()
                || self.state.region(region).is_some_and(|it| it.kind.is_some() || it.handle().is_some());
            *self.coverage.summary.operands.entry((site.name_span, position)).or_default() |= is_known;
        }
    }
}
