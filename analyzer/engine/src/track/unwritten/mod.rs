//! Finds code that depends on device memory which nothing has written.
//!
//! Each region keeps its own [`cudalint_domain::Unwritten`], and loses it when it is invalidated or escapes. This
//! tracker adds what kernels and CUDA's calls write, and judges the reads. To move bytes is not to depend on them.

mod bytes;
mod calls;
mod kernel;
mod results;

use cudalint_base::trie::Trie;
use cudalint_domain::{Birth, Pointer, Region, RegionId, Site};
use cudalint_events::Event;
use cudalint_events::contents::{ContentsEvent, Reader};

use self::kernel::KernelRun;
use self::results::Results;
use super::{Call, Control, Cx, Flow, MemoryAccess, PathFact, Tracker, Unseen};

#[derive(Default)]
pub(crate) struct Unwritten {
    /// The running kernel, if it can reach unwritten bytes.
    run: Option<KernelRun>,
    /// The regions that have been made with no contents, on any path.
    made: Vec<RegionId>,
    results: Results,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Blanks {
    /// The storages of tensors that were made with no contents, and that have no region yet.
    pub tensors: Trie<()>,
    /// The places whose values the running kernel has depended on. A store to one is an update, and cannot be the first
    /// thing that happens to it.
    used: Trie<()>,
}

impl PathFact for Blanks {
    fn join(&mut self, other: &Self) {
        for (mine, theirs) in [(&mut self.tensors, &other.tensors), (&mut self.used, &other.used)] {
            let own = Vec::from_iter(mine.differences(theirs).iter().filter(|it| it.2.is_none()).map(|it| it.0));
            own.into_iter().for_each(|key| mine.remove(key));
        }
    }
}

impl Tracker for Unwritten {
    type Path = Blanks;

    #[inline]
    fn access(&mut self, cx: &mut Cx, access: &MemoryAccess) {
        match &mut self.run {
            Some(run) => run.access(cx, access),
            None if !access.writes && !cx.is_in_kernel() => judge_host_load(cx, access),
            None => {}
        }
    }

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        match (&mut self.run, flow) {
            (Some(run), _) => run.flow(cx, flow),
            (None, Flow::HandedOver { value, .. }) if value.region().is_some() => self.take_tensors_as_written(cx),
            _ => {}
        }
    }

    fn call(&mut self, cx: &mut Cx, call: &Call) {
        self.results.call(cx, call);
        match call {
            Call::Api(call) if !self.made.is_empty() => {
                if calls::judge_routine(cx, call) {
                    self.results.add(cx, &call.site, results::operands(call).as_deref());
                }
                calls::before(cx, call, &self.made);
            }
            Call::Returned { call, .. } => self.made.extend(calls::after(cx, call)),
            Call::Reads { site, argument, size } => _ = calls::judge_operand(cx, site, argument, *size),
            Call::Assert(claim) => self.run.iter_mut().for_each(|run| run.note_assert(cx, claim)),
            Call::Unseen(unseen) if !cx.is_in_kernel() => {
                self.take_tensors_as_written(cx);
                if matches!(unseen, Unseen::Cuda { .. }) {
                    self.take_globals_as_written(cx);
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        match (control, &mut self.run) {
            (Control::KernelBegins { reached, .. }, run) => *run = KernelRun::begin(cx, reached),
            (Control::PassEnded(pass), Some(run)) => run.note_pass(pass),
            (Control::KernelEnded { launch, .. }, run) => {
                if let Some(outputs) = run.take().and_then(|run| run.end(cx, launch)) {
                    self.results.add(cx, &launch.site, Some(&outputs));
                }
            }
            (Control::Ended { ends, is_callback: false }, _) => self.results.end(cx, ends),
            _ => {}
        }
    }
}

impl Unwritten {
    /// A model has made this region with no contents.
    pub fn note_made(&mut self, region: RegionId) {
        self.made.push(region);
    }

    /// A tensor's handle is not its storage, so any code that is not followed may write it through some handle.
    fn take_tensors_as_written(&self, cx: &mut Cx) {
        if cx.is_in_kernel() {
            return;
        } else if !cx.state.unwritten.tensors.is_empty() {
            cx.state.unwritten.tensors = Trie::default();
        }
        for &id in &self.made {
            if cx.state.region(id).is_some_and(Region::is_of_tensor) {
                take_as_written(cx, [id]);
            }
        }
    }

    /// Code that is not followed may write what a global points to.
    fn take_globals_as_written(&self, cx: &mut Cx) {
        if self.made.iter().any(|id| cx.state.unwritten_in(*id).is_some()) {
            let mut globals = Vec::new();
            cx.state.regions.for_each(&mut |key, region| {
                globals.extend(matches!(region.birth, Birth::Global(..)).then_some(RegionId(key)))
            });
            take_as_written(cx, cx.reachable(globals));
        }
    }
}

/// Skips the regions with no unwritten bytes, so that a path which does not change stays shared with its copies.
fn take_as_written(cx: &mut Cx, regions: impl IntoIterator<Item = RegionId>) {
    for id in regions {
        if cx.state.unwritten_in(id).is_some() {
            cx.state.take_as_written(id);
        }
    }
}

/// Whether all that may have run before has been followed on this path. That is not so for work in a capture, which
/// runs later, nor in a pass that stands for many, nor where a rival may be the path that is taken.
fn is_history_known(cx: &Cx) -> bool {
    !cx.is_muted
        && cx.context.loops.later_passes == 0
        && cx.state.graphs.captures.is_empty()
        && !cx.state.assumptions.has_rival()
}

/// Whether the history is known, and no earlier pass of a widened loop can have run either.
fn is_first_time(cx: &Cx) -> bool {
    is_history_known(cx) && cx.context.loops.open_rounds == 0
}

fn tell(cx: &mut Cx, site: &Site, reader: Reader, region: RegionId) {
    if let Some(bytes) = cx.state.unwritten_in(region).cloned() {
        let is_partly_written = !bytes.except.is_empty();
        cx.emit(&Event::Contents(site, ContentsEvent::Unwritten { reader, region, bytes: &bytes, is_partly_written }));
    }
}

fn judge_host_load(cx: &mut Cx, &MemoryAccess { address, size, span, .. }: &MemoryAccess) {
    let Pointer { region, offset } = address;
    let Some(unwritten) = cx.state.unwritten_in(*region).filter(|_| is_history_known(cx)).cloned() else { return };
    let Some((copy, _)) = &unwritten.copy else { return };
    if bytes::reached(&cx.state.facts, offset, size).iter().any(|it| unwritten.holds(it, &cx.state.facts)) {
        tell(cx, copy, Reader::Host(cx.site_at(span).span), *region);
    }
}
