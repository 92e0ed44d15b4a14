//! Runs a kernel once for a launch, as any one of its threads.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::mix;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Captures, Int, Region, RegionId, Rest, SiteId, Trail, Value};
use cudalint_events::Launch;
use cudalint_sema::{Candidate, Entity, INT, Scope, Type, UNSIGNED};
use cudalint_symbolic::{Atom, Condition, Poly, Source};
use cudalint_syntax::ir::{Body, Variable};
use rustc_hash::FxHashSet;

use super::Executor;
use super::binding::Binding;
use super::host_code::Addresses;
use super::operand::Operand;
use super::paths::Run;
use crate::coverage::LaunchCheck;
use crate::model::cuda::launch::Prepared;
use crate::state::State;
use crate::track::{Control, Flow};

/// The kernels of one entry point.
#[derive(Default)]
pub(crate) struct Kernels {
    /// Keys of the launches that have been run, with their arguments.
    pub seen: FxHashSet<u64>,
    /// The launches that have been run with any arguments.
    sites: FxHashSet<SiteId>,
    /// The variables of unknown type that a kernel has made from arguments.
    pub holders: FxHashSet<RegionId>,
    /// The running kernel has used memory whose extent is not known.
    pub lacks_extent: bool,
    pub addresses: Addresses,
}

/// Whether a kernel has put a pointer or a function where the host may come upon it.
fn has_stored_identity(before: &State, after: &State) -> bool {
    before.regions.differences(&after.regions).into_iter().any(|(_, old, new)| {
        let cells = new
            .filter(|it| !matches!(it.kind, Some(MemoryKind::Local | MemoryKind::Shared)))
            .into_iter()
            .flat_map(|it| &it.cells);
        cells.filter(|it| it.value.is_identity()).any(|it| old.is_none_or(|old| old.cell(&it.offset) != Some(it)))
    })
}

impl<'p> Executor<'_, 'p> {
    /// Any index in a grid or a block of these sizes.
    pub(crate) fn any_index(&mut self, sizes: &[Int; 3], source: Source) -> [Poly; 3] {
        sizes.each_ref().map(|count| match self.state.facts.simplify(&count.poly) {
            count if count == Poly::ONE => Poly::ZERO,
            count => Atom::index(self.fresh(), source, Poly::ZERO, count.plus(-1), true).into(),
        })
    }

    pub(crate) fn run_launch(&mut self, prepared: Prepared<'p>) -> Run<()> {
        let Prepared { launch, kernel } = prepared;
        self.choose(|exec| {
            let parameters = kernel.as_ref().map(|(_, binding)| binding.parameters.clone()).unwrap_or_default();
            let (reached, mut outcome) = (exec.reached_by(&launch), None);
            match kernel.filter(|(it, _)| matches!(it.function.body, Body::Code(_))) {
                _ if exec.context.is_syntactic || exec.is_muted() || exec.state.failure.is_some() => {}
                _ if exec.is_beside_faults(&launch) => {}
                None => exec.note_launch(&launch, LaunchCheck::KernelUnknown),
                Some(kernel) if exec.is_new_launch(&launch, &reached) => {
                    outcome = exec.run_kernel(&launch, kernel, None, &reached)
                }
                Some(_) => {}
            }
            if outcome.as_ref().is_some_and(|after| has_stored_identity(&exec.state, after)) {
                exec.unit.storing_launches.insert(launch.site.span);
            }
            exec.apply_kernel(&reached, outcome.as_ref());
            parameters.iter().for_each(|parameter| exec.state.regions.remove(parameter.region.0));
            vec![(std::mem::take(&mut exec.state), Operand::void(launch.site.span))]
        })
        .map(drop)
    }

    fn is_new_launch(&mut self, launch: &Launch, reached: &[RegionId]) -> bool {
        let is_first = self.kernels.sites.insert(launch.site.id());
        self.kernels.seen.insert(self.launch_key(launch, reached))
            && (is_first
                || !Limit::StepsOfKernels.is_passed((self.budget.kernel_steps / self.budget.soft.steps()) as usize + 1))
    }

    /// Runs a kernel on a budget of its own. Returns the state in which a thread ends, and leaves the host's as it was.
    pub(crate) fn run_kernel(
        &mut self,
        launch: &Rc<Launch>,
        (candidate, binding): (Candidate<'p>, Binding<'p>),
        this: Option<Operand>,
        reached: &[RegionId],
    ) -> Option<State> {
        let (host, jumps) = (self.state.clone(), self.frame.jumps.len());
        let spent =
            (std::mem::take(&mut self.budget.steps), self.budget.limit, self.budget.dropped_paths, self.assumed.exits);
        let nesting =
            (std::mem::replace(&mut self.context.loops.nest, 1), std::mem::take(&mut self.context.loops.later_passes));
        (self.budget.limit, self.context.launch, self.kernels.lacks_extent) =
            (Limit::StepsOfKernel.steps(), Some(launch.clone()), false);
        self.note_functions_given(launch, reached);
        self.begin_thread(launch, &binding.scope, &candidate);
        self.on_control(&Control::KernelBegins { reached, is_kernel: candidate.function.qualifiers.global });
        let mut outcomes = self.run_function(&candidate, binding, this, launch.site.span);
        let is_complete = !self.is_over_budget();
        let shows_all = is_complete && outcomes.len() == 1 && self.budget.dropped_paths == spent.2;
        let mut outcome = outcomes.pop().map(|(state, _)| state);
        self.budget.kernel_steps += self.budget.steps;
        (self.context.launch, self.state, (self.context.loops.nest, self.context.loops.later_passes)) =
            (None, host, nesting);
        (self.budget.steps, self.budget.limit, self.budget.dropped_paths, self.assumed.exits) = spent;
        self.frame.jumps.truncate(jumps);
        for &id in reached {
            let Some(after) = &mut outcome else {
                self.state.take_as_written(id);
                continue;
            };
            // Its plain stores leave no mark on its own path, so any change there is one that was not followed.
            if !shows_all || self.state.unwritten_in(id).map(Rc::as_ptr) != after.unwritten_in(id).map(Rc::as_ptr) {
                self.state.take_as_written(id);
            }
            if !shows_all && after.region(id).is_some() {
                after.region_mut(id).invalidate_host_code();
            }
        }
        self.on_control(&Control::KernelEnded { launch, is_complete });
        let check = match (is_complete, self.kernels.lacks_extent) {
            (false, _) => LaunchCheck::KernelCut,
            (true, true) => LaunchCheck::ExtentUnknown,
            (true, false) => LaunchCheck::Full,
        };
        if !is_complete {
            self.cut(
                Limit::StepsOfKernel,
                if launch.is_imagined() { candidate.function.span } else { launch.site.span },
            );
        }
        self.note_launch(launch, check);
        outcome
    }

    /// The decisions of the only path that enters a piece of a kernel, for [`Self::reconverge`].
    pub(super) fn way_in(&self, states: &[State]) -> Option<(Trail, usize)> {
        let [only] = states else { return None };
        self.context.launch.is_some().then(|| (only.trail.clone(), self.frame.jumps.len()))
    }

    /// Where all the threads that went in come out together, what they decided inside no longer sets any apart.
    pub(super) fn reconverge(&self, way_in: Option<(Trail, usize)>, states: &mut [State]) {
        if let (Some((trail, jumps)), [only]) = (way_in, states)
            && jumps == self.frame.jumps.len()
        {
            only.trail = trail;
        }
    }

    /// The regions that a kernel can get at through its arguments.
    pub(crate) fn reached_by(&self, launch: &Launch) -> Vec<RegionId> {
        let roots = launch.arguments.iter().flat_map(|argument| match &argument.value {
            Value::Function(id) => self.unit.callables.captured_by(*id),
            other => other.region().into_iter().collect(),
        });
        self.reachable(roots)
    }

    pub(crate) fn launch_key(&self, launch: &Launch, reached: &[RegionId]) -> u64 {
        let shape = launch.grid.iter().chain(&launch.block).map(|axis| axis.poly.id());
        let values =
            launch.arguments.iter().chain([&launch.shared_bytes]).map(|it| it.value.poly().map_or(0, Poly::id));
        let regions = reached.iter().filter_map(|id| self.state.region(*id));
        let regions = regions.map(|it| {
            mix(
                it.extent.as_ref().map_or(0, Poly::id),
                it.kind.map_or(99, |kind| kind as u64) * 2 + u64::from(it.is_live()),
            )
        });
        let kernel = mix(launch.site.id().key(), launch.kernel.map_or(0, |id| id.0.into()));
        // The arguments' types choose the instance of a template.
        let widths = launch.arguments.iter().filter_map(|it| Some(it.element.as_ref()?.size.id()));
        shape.chain(values).chain(widths).chain(regions).fold(kernel, mix)
    }

    /// Sets the built-in variables, and moves the parameters to the device.
    fn begin_thread(&mut self, launch: &Launch, scope: &Scope<'p>, kernel: &Candidate<'p>) {
        let mut own = Vec::new();
        for name in kernel.function.parameters.iter().filter_map(|parameter| parameter.name) {
            match scope.own(name) {
                Some(Entity::Pack(pack)) => own.extend(pack.iter().cloned()),
                other => own.extend(other.cloned()),
            }
        }
        for entity in own {
            if let Entity::Local(local) = entity {
                self.state.region_mut(RegionId::of(&local)).kind = Some(MemoryKind::Local);
            }
        }
        for (index, size, sizes, indices) in [
            ("threadIdx", "blockDim", &launch.block, &launch.thread_index),
            ("blockIdx", "gridDim", &launch.grid, &launch.block_index),
        ] {
            for name in [index, size] {
                self.state.regions.insert(
                    RegionId::built_in(name).0,
                    Region::new(MemoryKind::Local, None, Birth::Unnamed, Rest::Unset),
                );
            }
            for (axis, count) in sizes.iter().enumerate() {
                let count = self.state.facts.simplify(&count.poly);
                self.state.facts.assume(&Condition::at_most(&Poly::ONE, &count));
                let value = indices[axis].clone();
                self.write(&RegionId::built_in(index).start().at(4 * axis as u64), &Type::Int(UNSIGNED), value.into());
                self.write(&RegionId::built_in(size).start().at(4 * axis as u64), &Type::Int(UNSIGNED), count.into());
            }
        }
    }

    /// A kernel may have changed any number that it can reach. Of pointers, it keeps those that it was not seen to
    /// store.
    pub(crate) fn apply_kernel(&mut self, reached: &[RegionId], outcome: Option<&State>) {
        let symbols = outcome.map(|after| self.state.regions.differences(&after.regions)).unwrap_or_default();
        let is_symbol =
            |region: &Region| matches!(region.birth, Birth::Global(..)) && region.kind == Some(MemoryKind::Symbol);
        let symbols: Vec<_> =
            symbols.iter().filter(|(.., after)| after.is_some_and(is_symbol)).map(|(id, ..)| RegionId(*id)).collect();
        for &id in reached.iter().chain(&symbols) {
            let after = outcome.and_then(|after| after.region(id));
            if self.state.region(id).is_none()
                && let Some(after) = after.filter(|it| is_symbol(it))
            {
                self.state.regions.insert(id.0, after.clone());
            }
            if self.state.region(id).is_none_or(|region| matches!(region.kind, Some(MemoryKind::Pageable))) {
                continue;
            }
            let epoch = self.fresh();
            let region = self.state.region_mut(id);
            match after {
                Some(after) => region.cells = after.cells.clone(),
                None => {
                    region.unwritten = None;
                    region.invalidate_host_code();
                }
            }
            region.cells.retain(|cell| cell.value.is_identity() && cell.offset.as_constant().is_some());
            region.rest = Rest::Unknown(epoch);
            for made in region.pointees().collect::<Vec<_>>() {
                if let Some(heap) =
                    outcome.and_then(|after| after.region(made)).filter(|it| it.kind == Some(MemoryKind::DeviceHeap))
                {
                    let heap = Region {
                        presence: None,
                        cells: Default::default(),
                        rest: Rest::Unknown(epoch),
                        ..heap.clone()
                    };
                    self.state.regions.insert(made.0, heap);
                }
            }
        }
    }

    pub(super) fn built_in_variable(&mut self, name: Name, span: Span) -> Option<Operand> {
        self.on_flow(&Flow::BuiltInVariable(name));
        match &*name {
            "threadIdx" | "blockIdx" | "blockDim" | "gridDim" => {
                Some(Operand::place(RegionId::built_in(&name).start(), self.resolver().built_in_type("dim3"), span))
            }
            "warpSize" => Some(Operand::value(Value::number(32), Type::Int(INT), span)),
            _ => None,
        }
    }

    /// Returns the variable's region, which all `extern` ones have in common.
    pub(super) fn declare_shared(
        &mut self,
        variable: &'p Variable,
        id: RegionId,
        ty: &Type,
        mut states: Vec<State>,
    ) -> (RegionId, Vec<State>) {
        let (id, extent) = match self.context.launch.clone().filter(|_| variable.qualifiers.is_extern) {
            Some(launch) => (RegionId::dynamic_shared(), launch.shared_bytes.value.poly().cloned()),
            None => (id, self.resolver().size_of(ty).filter(|_| ty.innermost().is_complete())),
        };
        let region =
            Region::new(MemoryKind::Shared, extent, Birth::Global(variable.name, variable.span), Rest::default());
        for state in states.iter_mut().filter(|state| state.region(id).is_none()) {
            state.regions.insert(id.0, region.clone());
        }
        (id, states)
    }
}
