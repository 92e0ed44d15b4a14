//! The open captures, the graphs and the executable graphs.

pub(crate) mod capture;
pub(crate) mod executable;
pub(crate) mod graph;

use std::rc::Rc;

use cudalint_base::trie::Trie;
use cudalint_domain::{Pointer, RegionId, Shared};
use cudalint_sema::Type;
use rustc_hash::FxHashMap;

use self::executable::Executable;
use self::graph::Graph;
use super::{Call, Control, Cx, Flow, PathFact, Tracker, Unseen};
use crate::exec::call::CallArgument;

#[derive(Default)]
pub(crate) struct Graphs {
    /// The place that each by-value parameter was copied from.
    pub origins: FxHashMap<RegionId, Pointer>,
}

/// What one path has captured and built.
#[derive(Clone, Debug, Default)]
pub(crate) struct Built {
    pub captures: Vec<Rc<capture::Capture>>,
    /// The graphs, by their handles' regions.
    pub plain: Trie<Rc<Graph>>,
    /// The executable graphs, by their handles' regions.
    pub executables: Trie<Rc<Executable>>,
    /// The graph that each node's handle belongs to.
    pub owners: Trie<RegionId>,
    /// What launched graphs have allocated, and nothing has freed.
    pub outstanding: Vec<RegionId>,
    /// The thread may have relaxed its capture mode.
    pub is_relaxed: bool,
}

impl Built {
    /// The open captures may have got nodes, edges and streams that were not seen.
    pub fn invalidate_captures(&mut self) {
        self.captures.iter_mut().for_each(|capture| Rc::make_mut(capture).invalidate());
    }

    /// Code that is not followed may have added to the captures, and freed anything. `may_end` says that it may also
    /// have ended a capture.
    pub fn invalidate(&mut self, may_end: bool) {
        self.outstanding.clear();
        for capture in self.captures.iter_mut().map(Rc::make_mut) {
            capture.invalidate();
            capture.is_certain &= !may_end;
        }
    }
}

impl PathFact for Built {
    fn join(&mut self, other: &Built) {
        self.owners.absorb(&other.owners);
        self.outstanding.retain(|region| other.outstanding.contains(region));
        self.is_relaxed |= other.is_relaxed;
        capture::join(&mut self.captures, &other.captures);
        join_each(&mut self.plain, &other.plain, Graph::joined);
        join_each(&mut self.executables, &other.executables, Executable::joined);
    }

    fn disagrees(&self, other: &Built, by_input: bool) -> bool {
        let captures = || self.captures.iter().zip(&other.captures);
        let differ = |a: &Graph, b: &Graph| by_input && a.is_complete && b.is_complete && !a.is_like(b);
        self.captures.len() != other.captures.len()
            || captures().any(|(a, b)| a.id != b.id || a.left != b.left || differ(&a.graph, &b.graph))
            || self.plain.differences(&other.plain).iter().any(|(_, a, b)| a.zip(*b).is_some_and(|(a, b)| differ(a, b)))
    }

    /// A graph often takes another form every few passes.
    fn wants_more_passes(&self, before: &Built) -> bool {
        !self.plain.differences(&before.plain).is_empty()
            || !self.executables.differences(&before.executables).is_empty()
    }
}

fn join_each<T>(mine: &mut Trie<Rc<T>>, theirs: &Trie<Rc<T>>, joined: fn(&T, &T) -> T) {
    for (key, a, b) in mine.clone().differences(theirs) {
        match (a, b) {
            (Some(a), Some(b)) if !Rc::ptr_eq(a, b) => mine.insert(key, Rc::new(joined(a, b))),
            (None, Some(only)) => mine.insert(key, only.clone()),
            _ => {}
        }
    }
}

impl Tracker for Graphs {
    type Path = Shared<Built>;

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        if let Flow::Passed { parameter, given: CallArgument { operand: argument, .. }, .. } = flow
            && argument.is_place()
            && !cx.is_in_kernel()
            && !matches!(argument.ty, Type::Array(..))
        {
            self.origins.insert(*parameter, argument.value.address());
        }
    }

    fn call(&mut self, cx: &mut Cx, call: &Call) {
        match call {
            _ if cx.is_in_kernel() => {}
            Call::Unseen(Unseen::Cuda { .. } | Unseen::Meanwhile) => cx.state.graphs.invalidate(true),
            Call::Unseen(Unseen::Library) => cx.state.graphs.invalidate(false),
            _ => {}
        }
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        match *control {
            Control::Return(span) => capture::note_return(cx, span),
            Control::Leave(decl) => capture::settle_left(cx, decl),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::observations;

    #[test]
    fn a_return_leaves_a_capture_that_the_function_would_have_ended() {
        let source = r"
            void record(cudaStream_t stream, cudaGraph_t* graph, bool is_empty) {
                cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
                if (is_empty) return;
                cudaStreamEndCapture(stream, graph);
            }";
        assert_eq!(observations(source), ["2: NotEnded"]);
    }

    #[test]
    fn a_refused_release_gives_up_a_capture_that_was_left_open() {
        let source = r"
            void record(cudaStream_t stream, cudaGraph_t* graph, bool is_empty) {
                cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
                if (is_empty) return;
                cudaStreamEndCapture(stream, graph);
            }
            void run(cudaGraph_t* graph) {
                void* p; cudaStream_t stream;
                cudaMalloc(&p, 4); cudaStreamCreate(&stream);
                record(stream, graph, true);
                cudaFreeAsync(p, stream);
            }";
        assert!(observations(source).contains(&"10: NotEnded".to_owned()));
    }

    #[test]
    fn unseen_code_may_have_ended_a_capture() {
        let source = r"
            void finish();
            void run(cudaStream_t stream) {
                cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
                cudaDeviceSynchronize();
                finish();
                cudaDeviceSynchronize();
            }";
        assert_eq!(observations(source), ["4: CallInCapture"]);
    }
}
