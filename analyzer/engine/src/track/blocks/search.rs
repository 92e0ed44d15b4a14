//! Chooses the scenarios to replay, and keeps the hazards that do not come from a scenario's own numbers.

use std::cell::Cell;

use cudalint_events::Launch;
use cudalint_events::hazard::{Hazard, Party, Thread, Touch};
use cudalint_symbolic::Facts;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lanes::members;
use super::open::Open;
use super::replay::{Reach, Replay};
use super::scenario::Scenario;
use super::trace::{Action, Place, Trace, each_step, place_of};
use super::updates;
use super::world::World;

/// What one replay has shown.
#[derive(Default)]
struct Outcome {
    hazards: Vec<Hazard>,
    reached: FxHashMap<Place, Reach>,
    threads: Vec<Thread>,
}

impl Outcome {
    fn has(&self, hazard: &Hazard) -> bool {
        is_among(hazard, &self.hazards)
    }

    /// Whether this replay makes a race's two accesses in the race's order. `None` if something races here too, or if
    /// the race's threads do not make both accesses. For two stores any threads count, since a block or a count that is
    /// too large makes one part of a buffer run into the next.
    fn repeats(&self, hazard: &Hazard) -> Option<bool> {
        let Hazard::Race { first, second, .. } = hazard else { return None };
        let reach = |party: &Party| {
            let is_among = |threads| members(threads).any(|at| self.threads[at].rank == party.thread.rank);
            self.reached.get(&place_of(&party.site)).filter(|it| is_clash(hazard) || is_among(it.threads))
        };
        // A library's call has one place for all its accesses, and races only with its own next pass.
        let (earlier, later) = (reach(first)?, reach(second)?);
        let is_in_order = if std::ptr::eq(earlier, later) { later.is_repeated } else { earlier.first < later.last };
        (!self.hazards.iter().any(is_race)).then_some(is_in_order)
    }

    fn clears(&self, hazard: &Hazard) -> bool {
        self.repeats(hazard) == Some(true)
    }
}

fn is_among(hazard: &Hazard, others: &[Hazard]) -> bool {
    others.iter().any(|it| place_of(it.site()) == place_of(hazard.site()))
}

fn is_race(hazard: &Hazard) -> bool {
    matches!(hazard, Hazard::Race { .. })
}

/// Whether a hazard is a race between two stores.
fn is_clash(hazard: &Hazard) -> bool {
    matches!(hazard, Hazard::Race { first, second, .. } if (first.touch, second.touch) == (Touch::Write, Touch::Write))
}

fn is_update(hazard: &Hazard) -> bool {
    matches!(hazard, Hazard::Update { .. })
}

struct Search<'a> {
    trace: &'a Trace,
    launch: &'a Launch,
    open: Open,
    /// The most accesses that one replay has come to.
    reached: Cell<usize>,
}

impl Search<'_> {
    /// `None` where the kernel cannot run in this scenario.
    fn replay(&self, scenario: &Scenario) -> Option<Outcome> {
        let (trace, launch) = (self.trace, self.launch);
        let world = World::new(launch, &self.open, scenario)?;
        let Replay { mut hazards, reached, updates, unset, .. } = Replay::run(trace, &world)?;
        self.reached.set(self.reached.get().max(reached.len()));
        // A place that no thread of the sample fills may be another thread's.
        if let Some(place) = unset
            && world.warps(launch).any(|warp| Replay::run(trace, &warp).is_none_or(|it| it.may_have_written(place)))
        {
            hazards.retain(|hazard| !hazard.is_divergence());
        }
        if launch.is_imagined() && !trace.may_have_warps() {
            hazards.retain(
                |it| !matches!(it, Hazard::Race { first, second, .. } if first.thread.warp() != second.thread.warp()),
            );
        }
        hazards.retain(|it| !(is_race(it) && trace.spins_on_shared));
        if !trace.spins {
            hazards.extend(updates::races(trace, launch, &world, updates));
        }
        Some(Outcome { hazards, reached, threads: world.threads })
    }

    /// The hazards of a scenario that are still there with other values for what is out of sight. `None` where the
    /// kernel cannot run in the scenario.
    fn confirmed(&self, scenario: &Scenario) -> Option<Vec<Hazard>> {
        let mut found = self.replay(scenario)?.hazards;
        if found.is_empty() || !self.open.has_hidden() {
            return Some(found);
        }
        if let Some(other) = self.replay(&scenario.varied(&self.open, self.launch)) {
            // With the other values, a loop may not come round again.
            found.retain(|hazard| other.has(hazard) || other.repeats(hazard) == Some(false));
        }
        if found.iter().any(is_update) {
            let other = self.replay(&scenario.narrowest()).unwrap_or_default();
            found.retain(|hazard| !is_update(hazard) || other.has(hazard));
        }
        for modest in scenario.modest(&self.open, found.iter().any(is_clash)) {
            let Some(other) = found.iter().any(is_race).then(|| self.replay(&modest)).flatten() else { continue };
            let is_wrong_guess = found.iter().any(|it| is_clash(it) && other.clears(it));
            found.retain(|it| !(is_race(it) && (is_wrong_guess || other.clears(it))));
        }
        Some(found)
    }
}

pub(super) fn hazards(trace: &Trace, launch: &Launch, facts: &Facts) -> Vec<Hazard> {
    let search = Search { trace, launch, open: Open::of(trace, launch, facts), reached: Cell::new(0) };
    let mut accesses = FxHashSet::default();
    each_step(&trace.steps, &mut |step| {
        if let Action::Access(access) = &step.action {
            accesses.insert(place_of(&access.site));
        }
    });
    let first = Scenario::candidates(&search.open).find_map(|it| Some((it, search.confirmed(&it)?)));
    let (usual, mut found) = first.unwrap_or((Scenario::FIRST, Vec::new()));
    let relatives = usual.relatives(&search.open).take_while(|_| search.reached.get() < accesses.len());
    for relative in relatives.chain(usual.enlarged(&search.open)) {
        let mut more = search.confirmed(&relative).unwrap_or_default();
        more.retain(|it| !is_update(it) && !is_among(it, &found));
        found.extend(more);
    }
    if trace.may_diverge && !launch.is_imagined() && !found.iter().any(Hazard::is_divergence) {
        let at_edge = Scenario::EDGES.iter().filter_map(|it| search.replay(it)).flat_map(|it| it.hazards);
        found.extend(at_edge.filter(Hazard::is_divergence).take(1));
    }
    found
}
