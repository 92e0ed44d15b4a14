//! How the threads of one block work together.
//!
//! A kernel runs once, as any one of its threads, and leaves a trace: its barriers, its accesses to shared memory and
//! its loops, each with the decisions that lead to it. The trace is then replayed in numbers, for a sample of the
//! threads of one block. So every hazard comes with threads that meet it.

mod contents;
mod intrinsics;
mod lanes;
mod passes;
mod races;
mod record;
mod replay;
mod trace;
mod world;

use cudalint_cuda::MemoryKind;
use cudalint_domain::RegionId;
use cudalint_events::hazard::Hazard;
use cudalint_events::{Event, Launch};
use cudalint_symbolic::{Facts, Poly};

pub(super) use self::passes::Pass;
pub(super) use self::record::Recorder;
use self::replay::Replay;
use self::trace::Trace;
use self::world::{Scenario, World};
use super::Engine;

impl Engine<'_> {
    /// Tells the rules what the trace of the kernel that has just run shows. The state is the host's again.
    pub(super) fn judge_block(&mut self, launch: &Launch) {
        let Some(trace) = self.recorder.finish() else { return };
        for hazard in hazards(&trace, launch, &self.state.facts) {
            self.emit(&Event::Hazard(&hazard, launch));
        }
    }

    /// Starts a trace for a kernel that can get at these regions.
    pub(super) fn trace_block(&mut self, reached: &[RegionId]) {
        self.recorder.start(Trace { fields: self.numbers_copied(reached), ..Trace::default() });
    }

    /// The numbers in the objects that a kernel is given, among the regions that it can get at.
    pub(super) fn numbers_copied(&self, reached: &[RegionId]) -> Vec<Poly> {
        let copies = reached.iter().filter_map(|id| self.state.region(*id));
        let copies = copies.filter(|it| matches!(it.kind, Some(MemoryKind::Local | MemoryKind::Pageable)));
        copies.flat_map(|it| &it.cells).filter_map(|cell| cell.value.poly().cloned()).collect()
    }
}

/// `None` where the kernel cannot run in this world.
fn replay(trace: &Trace, launch: &Launch, world: &World) -> Option<Vec<Hazard>> {
    let mut sample = Replay::run(trace, world)?;
    // A place that no thread of the sample fills may be another thread's.
    if let Some(place) = sample.unset
        && world.warps(launch).any(|warp| Replay::run(trace, &warp).is_none_or(|it| it.may_have_written(place)))
    {
        sample.hazards.retain(|hazard| !hazard.is_divergence());
    }
    Some(sample.hazards)
}

fn hazards(trace: &Trace, launch: &Launch, facts: &Facts) -> Vec<Hazard> {
    let open = world::Open::of(trace, launch, facts);
    let replay = |scenario: &Scenario| replay(trace, launch, &World::new(launch, &open, scenario)?);
    let Some((scenario, mut found)) = Scenario::USUAL.iter().find_map(|it| Some((it, replay(it)?))) else {
        return Vec::new();
    };
    // What is out of sight was given a value, and the hazard must not come from that.
    if !found.is_empty()
        && open.has_hidden()
        && let Some(other) = replay(&scenario.varied(&open, launch))
    {
        found.retain(|hazard| other.iter().any(|it| it.site().span == hazard.site().span));
    }
    if trace.may_diverge && !found.iter().any(Hazard::is_divergence) {
        let at_edge = Scenario::EDGES.iter().filter_map(replay).flatten();
        found.extend(at_edge.filter(Hazard::is_divergence).take(1));
    }
    found
}
