//! Runs the device code that no launch in the unit gets to: a kernel for any launch, and a function for any caller.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::facts::{MAX_BLOCK, MAX_GRID};
use cudalint_domain::{Birth, Int, Region, RegionId, Rest, Site, StackFrame, Value};
use cudalint_events::{Argument, Launch};
use cudalint_sema::{Candidate, Declared, Entity, Found, UnitId};
use cudalint_symbolic::{Range, Source};
use cudalint_syntax::Decl;
use cudalint_syntax::ir::Body;

use super::take_callers;
use crate::exec::Executor;
use crate::exec::binding::Binding;
use crate::exec::operand::Operand;
use crate::state::State;
use crate::unit::UnitAnalysis;

/// Whether device code is worth running by itself. Without one of these words, a function says nothing of its
/// neighbours in the block unless it has its caller's values.
fn is_worth_running(decl: &Decl) -> bool {
    ["__global__", "__shared__", "__syncthreads", "threadIdx"].iter().any(|word| decl.has_word(word))
}

impl<'p> UnitAnalysis<'p> {
    pub(super) fn run_device_code(&mut self, own: &[Declared<'p>]) {
        let mut is_wanted =
            |analysis: &mut Self, decl: &'p Decl, _: UnitId| !analysis.has_visited(decl) && is_worth_running(decl);
        let functions = Executor::new(self).functions_in(own, &mut is_wanted);
        let (kernels, mut pending): (Vec<_>, Vec<_>) =
            functions.into_iter().filter(|it| it.decl.is_device_code).partition(|it| it.decl.has_word("__global__"));
        let mut due = kernels;
        while !(due.is_empty() && pending.is_empty()) {
            for found in &due {
                if !self.has_visited(found.decl) {
                    self.run_with_trials(|exec, _| exec.run_alone(found));
                }
            }
            due = take_callers(&mut pending);
        }
    }
}

impl<'p> Executor<'_, 'p> {
    fn run_alone(&mut self, found: &Found<'p>) -> Vec<Span> {
        if !self.begin_entry(found, None) {
            return Vec::new();
        }
        let Some(function) = self.resolver().function_in(found).filter(|it| matches!(it.body, Body::Code(_))) else {
            return Vec::new();
        };
        self.context.statement_span = function.span;
        self.context.stack = Rc::new(StackFrame::root(found.name, function.span));
        let candidate = self.resolver().with_arguments(found, function, &[], &[]);
        let Some((state, binding)) = self.explore(State::default(), |exec| exec.bind_unknown(&candidate)).pop() else {
            return Vec::new();
        };
        self.state = state;
        self.unit.coverage.summary.imagined.insert(function.span);
        let this = found.scope.class.map(|class| {
            let object = RegionId(self.fresh());
            self.state.regions.insert(object.0, Region::new(MemoryKind::Local, None, Birth::Unnamed, Rest::default()));
            self.object_at(&object.start(), class, function.span)
        });
        let launch = self.any_launch(&candidate, &binding, this.as_ref());
        let reached = self.reached_by(&launch);
        self.run_kernel(&launch, (candidate, binding), this, &reached);
        self.end_entry(found.name, function.span, vec![State::default()])
    }

    fn any_launch(&mut self, code: &Candidate<'p>, binding: &Binding<'p>, this: Option<&Operand>) -> Rc<Launch> {
        let argument = |value| Argument::new(value, Span::BUILT_IN);
        let (mut arguments, mut pointers) = (Vec::new(), Vec::new());
        let names = code.function.parameters.iter().filter_map(|it| it.name);
        let places = names.filter_map(|name| match binding.scope.own(name)? {
            Entity::Local(local) => Some(Operand::place(RegionId::of(local).start(), local.ty.clone(), Span::BUILT_IN)),
            _ => None,
        });
        for place in places.chain(this.cloned()) {
            self.copy_unknown_fields(&place.value.address(), &place, &mut pointers);
            let value = if place.ty.is_unknown() { place.value.clone() } else { self.peek(&place) };
            pointers.extend((place.ty.pointee().is_some() || place.ty.is_reference()).then(|| value.address().region));
            arguments.push(argument(value));
        }
        pointers.into_iter().for_each(|id| _ = self.state.region_mut(id));
        let grid = MAX_GRID.map(|most| Int::from(self.opaque(Range::new(1, most.into()))));
        let mut block = MAX_BLOCK.map(|most| Int::from(self.opaque(Range::new(1, most.into()))));
        // A kernel that never asks for the other axes is launched with its bound.
        let has_rows = code.decl.is_some_and(|it| it.has_words(&["threadIdx", ".", "y"]));
        let written = code.function.launch_bounds.as_ref().filter(|_| !has_rows);
        if let Some(threads) = written.and_then(|it| self.constant(it, &code.scope)?.value.poly().cloned()) {
            block[0] = threads.into();
        }
        let stack = self.context.stack.clone();
        Rc::new(Launch {
            site: Site {
                span: Span::BUILT_IN,
                name_span: Span::BUILT_IN,
                stack,
                ..self.context.site(Name::default(), Span::BUILT_IN)
            },
            kernel: None,
            thread_index: self.any_index(&block, Source::Thread),
            block_index: self.any_index(&grid, Source::Block),
            grid,
            block,
            hops: [0; 2],
            shared_bytes: argument(Value::Unknown(self.fresh())),
            stream: argument(Value::ZERO),
            arguments,
            parameters: Vec::new(),
            pageable_access: true,
            decisions: self.state.trail.depth(),
            bound: self.launch_bound(code),
            grouping: Default::default(),
            unbounded: Vec::new(),
            shared_limit: None,
        })
    }
}
