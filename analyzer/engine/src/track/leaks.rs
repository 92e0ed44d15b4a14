//! Finds the resources that an entry point has lost or kept, once all its paths have ended.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::{Allocator, Birth, Region, RegionId};
use cudalint_events::{Event, Leak};
use cudalint_symbolic::Answer;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Control, Cx, Flow, Tracker};
use crate::state::State;

/// An allocator, and the function and the place that called it.
type Provider = (Option<Allocator>, Option<(Name, Span)>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Lost,
    /// Reachable from a local variable.
    Held,
    /// Reachable from a global alone.
    HeldGlobally,
    /// Released, or in someone else's hands.
    Settled,
}

#[derive(Default)]
pub(crate) struct Leaks;

impl Tracker for Leaks {
    type Path = ();

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        if let Flow::Stored { address, value, span } = flow
            && let Some(old) = cx.state.region(address.region).and_then(|it| it.cell(&address.offset)?.value.region())
            && value.region() != Some(old)
            && cx.state.region(old).is_some_and(|old| old.is_resource() && old.is_live())
        {
            cx.state.region_mut(old).overwritten = Some(cx.context.site_at(*span).span);
        }
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        if let Control::Ended { ends, .. } = control
            && !cx.context.is_syntactic
        {
            judge_leaks(cx, ends);
        }
    }
}

fn judge_leaks(cx: &mut Cx, ends: &[State]) {
    let mut order = Vec::new();
    // For each resource, its fate on every normal path, and a path that has not settled it.
    let mut all_fates: FxHashMap<RegionId, (Vec<Fate>, Option<&State>)> = FxHashMap::default();
    for state in ends {
        for (id, fate) in fates(cx, state) {
            let (all, example) = all_fates.entry(id).or_insert_with(|| {
                order.push(id);
                Default::default()
            });
            all.extend(state.failure.is_none().then_some(fate));
            if fate != Fate::Settled
                && (cx.context.in_main || fate == Fate::Lost)
                && example.is_none_or(|it| it.failure.is_some())
            {
                *example = Some(state);
            }
        }
    }
    let mut released_on: FxHashMap<*const State, _> = FxHashMap::default();
    let maker = |region: &Region| region.allocation().map(|it| (it.site.span, it.site.stack.id));
    let mut ended = FxHashSet::default();
    for state in ends.iter().filter(|state| ends.len() > 1 && state.failure.is_none()) {
        state.regions.for_each(&mut |_, region| ended.extend(maker(region).filter(|_| !region.is_live())));
    }
    for id in order {
        let (all, Some(state)) = &all_fates[&id] else { continue };
        let Some(region) = state.region(id) else { continue };
        // What one call makes has another id on each path that leads to the call.
        let is_released_elsewhere = region.overwritten.is_none() && maker(region).is_some_and(|it| ended.contains(&it));
        let is_always =
            !is_released_elsewhere && !all.is_empty() && !cx.has_dropped_paths && !all.contains(&Fate::Settled);
        let released = released_on.entry(*state).or_insert_with(|| released(state));
        let how = match all {
            _ if is_always && all.iter().all(|fate| *fate == Fate::Lost) => Leak::Lost,
            _ if is_always
                && cx.context.in_main
                && has_freed_sibling(released, region, all.contains(&Fate::HeldGlobally)) =>
            {
                Leak::Forgotten
            }
            _ if is_always && cx.context.in_main => Leak::HeldAtExit,
            _ => Leak::OnSomePaths,
        };
        *cx.state = (*state).clone();
        // The verdict is on all the paths together.
        cx.state.failure = None;
        cx.state.assumptions = Default::default();
        cx.emit(&Event::Leak { region, how });
    }
}

fn fates(cx: &mut Cx, state: &State) -> Vec<(RegionId, Fate)> {
    let regions = state.regions.entries();
    if !regions.iter().any(|(_, region)| region.is_resource()) {
        return Vec::new();
    }
    *cx.state = state.clone();
    let held_by = |holds: &dyn Fn(&Region) -> bool| -> FxHashSet<_> {
        let roots = regions.iter().filter(|(_, region)| holds(region)).map(|(id, _)| RegionId(*id));
        cx.reachable(roots).into_iter().collect()
    };
    let result = cx.reachable(state.result.region());
    let foreign = held_by(&|region| region.escaped || matches!(region.birth, Birth::Foreign));
    let local = held_by(&|region| matches!(region.birth, Birth::Local(..) | Birth::Unnamed));
    let global = held_by(&|region| matches!(region.birth, Birth::Global(..)));
    let resources = regions.iter().filter(|(_, region)| region.is_resource() && state.is_present(region) != Answer::No);
    let fate = |&(id, region): &(u64, &Region)| {
        let id = RegionId(id);
        let fate = match () {
            () if !region.is_live() || foreign.contains(&id) || result.contains(&id) => Fate::Settled,
            () if local.contains(&id) => Fate::Held,
            () if global.contains(&id) => Fate::HeldGlobally,
            () => Fate::Lost,
        };
        (id, fate)
    };
    resources.map(fate).collect()
}

/// The allocator of each resource that the path has released, with the function that made it.
fn released(state: &State) -> Vec<Provider> {
    let mut all = Vec::new();
    for (_, region) in state.regions.entries() {
        if region.ending().is_some() && !all.contains(&provider(region)) {
            all.push(provider(region));
        }
    }
    all
}

fn provider(region: &Region) -> Provider {
    (region.allocator(), region.allocation().map(|allocation| (allocation.site.stack.function, allocation.site.span)))
}

/// A global that is never released is often meant to be, so it needs a sibling from the same function.
fn has_freed_sibling(released: &[Provider], region: &Region, is_global: bool) -> bool {
    let (allocator, maker) = provider(region);
    // One from the same place is an earlier size of the same buffer.
    let is_sibling =
        |other: &Provider| other.1.zip(maker).is_some_and(|(other, own)| other.0 == own.0 && other.1 != own.1);
    released.iter().any(|other| other.0 == allocator && (!is_global || is_sibling(other)))
}

#[cfg(test)]
mod tests {
    use cudalint_events::Event;

    use crate::testing::{events, variant};

    fn leaks(source: &str) -> Vec<String> {
        events(source, |event| match event {
            Event::Leak { region, how } => vec![(region.allocation().unwrap().site.clone(), variant(how))],
            _ => Vec::new(),
        })
    }

    #[test]
    fn what_a_function_returns_or_hands_over_is_not_lost() {
        let source = r"
            void keep(void*);
            void* run() {
                void *lost, *kept, *returned;
                cudaMalloc(&lost, 4);
                cudaMalloc(&kept, 4);
                cudaMalloc(&returned, 4);
                keep(kept);
                return returned;
            }";
        assert_eq!(leaks(source), ["4: Lost"]);
    }

    #[test]
    fn an_early_return_loses_it_on_some_paths() {
        let source = r"
            void run(bool early) {
                void* p;
                cudaMalloc(&p, 4);
                if (early) return;
                cudaFree(p);
            }";
        assert_eq!(leaks(source), ["3: OnSomePaths"]);
    }
}
