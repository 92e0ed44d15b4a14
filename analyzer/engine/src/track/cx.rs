//! What a tracker may see and do. It cannot evaluate anything.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Assumption, Birth, Captures, Claim, Region, RegionId, Site, Value};
use cudalint_events::schedule::Observation;
use cudalint_events::{Event, EventKind, Observer, PathView, Surroundings};
use cudalint_project::Topic;
use cudalint_sema::{Entity, UnitId};
use cudalint_symbolic::Poly;

use super::Trackers;
use crate::entries::entry::Entry;
use crate::exec::Executor;
use crate::exec::callable::Callable;
use crate::exec::context::Context;
use crate::exec::frame::Frame;
use crate::exec::globals::DEFINED_OUT_OF_SIGHT;
use crate::exec::statement::Jump;
use crate::facts::project::names::Names;
use crate::state::State;
use crate::unit::UnitAnalysis;

pub(crate) struct Cx<'a, 'p> {
    /// The path that is being followed.
    pub state: &'a mut State,
    pub context: &'a Context,
    /// No events are emitted: this is a replay, a speculation or a survey.
    pub is_muted: bool,
    /// A limit has ended some paths, so what holds on all the others may not hold on all.
    pub has_dropped_paths: bool,
    unit: &'a mut UnitAnalysis<'p>,
    entry: &'a Entry<'p>,
    names: &'a Names,
    frame: &'a mut Frame<'p>,
}

impl<'a, 'p> Cx<'a, 'p> {
    pub fn new(exec: &'a mut Executor<'_, 'p>) -> (&'a mut Trackers, Cx<'a, 'p>) {
        let (is_muted, has_dropped_paths) = (exec.is_muted(), exec.budget.dropped_paths > 0);
        let Executor { unit, entry, trackers, context, state, frame, names, .. } = exec;
        (trackers, Cx { state, context, is_muted, has_dropped_paths, unit, entry, names, frame })
    }

    /// Whether a rule may make something of such an event.
    pub fn is_wanted(&self, kind: EventKind) -> bool {
        self.unit.observer.wants(kind)
    }

    /// Tells the rules, unless the path is muted.
    pub fn emit(&mut self, event: &Event) {
        if !self.is_muted {
            self.tell(|observer, view| observer.event(event, view));
        }
    }

    /// Gives the observer a view of the path, even while that is muted.
    pub fn tell(&mut self, tell: impl FnOnce(&mut dyn Observer, &PathView)) {
        let premise = match &self.state.failure {
            _ if self.context.is_syntactic => {
                Some(Assumption { claim: Claim::EveryBranch, span: self.context.statement_span })
            }
            Some(failure) => Some(Assumption { claim: Claim::CallFailed, span: failure.site.span }),
            None => None,
        };
        let project = self.unit.sema.program.project;
        let surroundings = Surroundings {
            sources: &project.sources,
            pageable_access: project.settings.pageable_access,
            pass: self.context.loops.pass,
            inputs: &self.entry.inputs,
        };
        tell(self.unit.observer, &PathView::new(self.state, premise, surroundings));
    }

    /// Tells the rules what a call or an access has shown about queued work. A path with a rival also tells that it
    /// showed nothing, which clears the rival.
    pub fn emit_observations(&mut self, site: &Site, hops: u8, observations: &[Observation]) {
        if !observations.is_empty() || self.state.assumptions.has_rival() {
            self.emit(&Event::Schedule { site, hops, observations });
        }
    }

    pub fn site_at(&self, span: Span) -> Site {
        self.context.site_at(span)
    }

    pub fn text(&self, span: Span) -> &str {
        self.unit.sema.program.project.sources.snippet(span)
    }

    pub fn is_in_kernel(&self) -> bool {
        self.context.launch.is_some()
    }

    /// Whether a loop of the running function is open.
    pub fn is_in_loop(&self) -> bool {
        self.frame.loops > 0
    }

    /// Whether nothing in the project calls the entry point.
    pub fn is_root(&self) -> bool {
        self.entry.is_root(self.unit, self.context)
    }

    /// Whether a function that leads to the entry point may do something for it.
    pub fn callers_may(&self, topic: Topic) -> bool {
        self.entry.callers_may(self.unit, self.context, topic)
    }

    /// Whether the unit, with its headers, has this word.
    pub fn mentions(&self, word: &str) -> bool {
        let program = &self.unit.sema.program;
        program.project.unit_mentions(program.root(UnitId::OWN), word)
    }

    /// The same for any unit of its program.
    pub fn program_mentions(&self, word: &str) -> bool {
        let program = &self.unit.sema.program;
        self.mentions(word) || !program.project.mentioners(word.into(), program.root(UnitId::OWN)).is_empty()
    }

    /// When code out of sight has last run, by the clock of stale globals.
    pub fn clock_of_foreign_code(&self) -> u64 {
        self.state.stale.get(DEFINED_OUT_OF_SIGHT).map_or(0, |it| *it).max(self.state.all_stale)
    }

    /// Whether the entry point takes tensors.
    pub fn is_op(&self) -> bool {
        self.entry.is_op
    }

    /// The running function's parameters that are streams, with their values.
    pub fn stream_parameters(&self) -> Vec<(Name, Span, Value)> {
        let parameter = |entity: &Entity| {
            let Entity::Local(local) = entity else { return None };
            (local.is_parameter && local.ty.referent().is_stream()).then_some(())?;
            let held = |id: RegionId| self.state.region(id).map(|it| it.read(id, &Poly::ZERO, 8));
            let own = RegionId::of(local);
            let Birth::Local(name, span) = self.state.region(own)?.birth else { return None };
            let value = if local.ty.is_reference() { held(held(own)?.region()?) } else { held(own) }?;
            (!span.is_built_in()).then_some((name, span, value))
        };
        self.frame.scope.entities().filter_map(parameter).collect()
    }

    /// Device memory that the project may give an unknown pointer, unless it gives it memory that the host can use too.
    pub fn device_memory_behind(&mut self, pointer: RegionId) -> Option<Region> {
        // A tensor that is not on the GPU is seldom pinned.
        if let Some(region) = self.state.region(pointer).filter(|it| it.is_of_tensor()) {
            let assumed = region.allocation().map(|it| Assumption { claim: Claim::OnGpu, span: it.site.span }.into());
            return Some(Region { kind: Some(MemoryKind::Device), assumed, ..region.clone() });
        }
        self.unit.device_memory_behind(self.names, pointer)
    }

    /// Whether the running function has a variable, a type or a template parameter of this name.
    pub fn declares(&self, name: Name) -> bool {
        self.frame.scope.own(name).is_some()
    }

    /// The paths that are on their way out of the running function's statements.
    pub fn leaving(&mut self) -> &mut [(Jump, State)] {
        &mut self.frame.jumps
    }

    /// The regions and all that they point to, directly or not.
    pub fn reachable(&self, roots: impl IntoIterator<Item = RegionId>) -> Vec<RegionId> {
        self.state.reachable(roots, &self.unit.callables)
    }

    /// The memory that these values point to, and that which is behind the pointers in their objects and captures.
    pub fn buffers_of<'v>(&self, values: impl Iterator<Item = &'v Value>) -> Vec<RegionId> {
        let roots = values.flat_map(|value| match value {
            Value::Function(id) => self.unit.callables.captured_by(*id),
            Value::Pointer(_) | Value::Unknown(_) => vec![value.address().region],
            _ => Vec::new(),
        });
        let mut all = self.reachable(roots);
        let held = all.iter().filter_map(|id| self.state.region(*id)).flat_map(|it| &it.cells);
        let unknown = Vec::from_iter(
            held.filter(|it| it.size == 8 && matches!(it.value, Value::Unknown(_))).map(|it| it.value.address().region),
        );
        all.extend(unknown);
        all.retain(|id| {
            self.state.region(*id).is_none_or(|it| matches!(it.birth, Birth::Foreign | Birth::Allocated(_)))
        });
        all
    }

    /// The name of the function that a value stands for.
    pub fn function_name(&self, value: &Value) -> Option<Name> {
        let Value::Function(id) = value else { return None };
        let Callable::Overloads { found, .. } = &self.unit.callables[*id] else { return None };
        found.first().map(|found| found.name)
    }
}
