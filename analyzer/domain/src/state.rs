//! Everything that one path knows. Copies share their structure, so a fork is cheap.

use std::rc::Rc;

use cudalint_base::trie::Trie;
use cudalint_sema::Type;
use cudalint_symbolic::{Answer, Condition, Facts, Poly};

use super::region::Region;
use super::value::{RegionId, Value};
use crate::{Assumptions, Site};

#[derive(Clone, Debug, Default)]
pub struct PathState {
    pub facts: Facts,
    pub regions: Trie<Region>,
    pub trail: Trail,
    pub assumptions: Assumptions,
    pub failure: Option<Box<Failure>>,
    /// The regions whose addresses code out of sight was given, and may have kept.
    pub lent: Trie<()>,
    /// Code out of sight was given a function too.
    pub has_lent_function: bool,

    /// How many CUDA calls the path has made.
    pub calls: u32,
    /// Counts the times that globals have gone stale.
    pub clock: u64,
    /// When code that was not followed last had the chance to change a global, by the global's name.
    pub stale: Trie<u64>,
    /// The same for all globals.
    pub all_stale: u64,
    /// When each global's region last took that into account.
    pub refreshed: Trie<u64>,
    /// What a `return` gave, on its way to the caller.
    pub result: Value,
    /// What a `throw` gave, on its way to a handler.
    pub thrown: Type,
}

/// The one CUDA call that a path assumes to have failed.
#[derive(Clone, Debug)]
pub struct Failure {
    pub site: Site,
    /// The runtime still holds it as the last error.
    pub pending: bool,
    /// The program has expected it, or has found another way.
    pub handled: bool,
    /// [`PathState::calls`] when it failed.
    pub calls: u32,
    /// How many of the calls since then have only released something.
    pub cleanups: u32,
    /// It has not yet met the path on which the call succeeded, so what it does is its answer to the failure.
    pub is_open: bool,
    /// The id of its status's symbol.
    pub status: u64,
    /// The statements that the path may still run.
    pub fuel: usize,
}

impl PathState {
    #[inline]
    pub fn region(&self, id: RegionId) -> Option<&Region> {
        self.regions.get(id.0)
    }

    /// A region that the path has not met is one of which nothing is known.
    pub fn region_mut(&mut self, id: RegionId) -> &mut Region {
        if self.regions.get(id.0).is_none() {
            self.regions.insert(id.0, Region::default());
        }
        self.regions.get_mut(id.0).expect("the region was just inserted")
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_deref()
    }

    pub fn is_present(&self, region: &Region) -> Answer {
        region.presence.as_ref().map_or(Answer::Yes, |presence| self.facts.decide(presence))
    }

    /// The conditions that the path has decided since it had made this many decisions, newest first.
    pub fn decisions_since(&self, count: u32) -> impl Iterator<Item = &Condition> {
        let all = std::iter::successors(self.trail.0.as_deref(), |decision| decision.before.0.as_deref());
        all.take_while(move |decision| decision.depth > count).map(|decision| &decision.condition)
    }

    pub fn decided(&mut self, condition: Condition) {
        self.trail = self.trail.with(condition);
    }
}

/// The decisions that led to a path, newest first.
#[derive(Clone, Debug, Default)]
pub struct Trail(Option<Rc<Decision>>);

#[derive(Debug)]
struct Decision {
    condition: Condition,
    depth: u32,
    before: Trail,
}

impl Drop for Decision {
    /// A long trail would otherwise be dropped by recursion.
    fn drop(&mut self) {
        let mut next = self.before.0.take();
        while let Some(mut decision) = next.and_then(Rc::into_inner) {
            next = decision.before.0.take();
        }
    }
}

impl Trail {
    pub fn depth(&self) -> u32 {
        self.0.as_ref().map_or(0, |decision| decision.depth)
    }

    pub fn with(&self, condition: Condition) -> Trail {
        Trail(Some(Rc::new(Decision { condition, depth: self.depth() + 1, before: self.clone() })))
    }

    /// The part that both share, and what each decided after it, oldest first.
    pub fn part<'a>(&'a self, other: &'a Trail) -> (Trail, [Vec<&'a Condition>; 2]) {
        let (mut at, mut after) = ([self, other], [Vec::new(), Vec::new()]);
        loop {
            let side = usize::from(at[1].depth() > at[0].depth());
            match (&at[side].0, &at[1 - side].0) {
                (Some(mine), theirs) if !theirs.as_ref().is_some_and(|theirs| Rc::ptr_eq(mine, theirs)) => {
                    after[side].push(&mine.condition);
                    at[side] = &mine.before;
                }
                _ => break,
            }
        }
        after.iter_mut().for_each(|decisions| decisions.reverse());
        (at[0].clone(), after)
    }
}

/// That all the decisions hold.
pub(crate) fn conjunction(decisions: &[&Condition]) -> Condition {
    let all = decisions.iter().rev().fold(Poly::ONE, |rest, one| Poly::choice(one, &rest, &Poly::ZERO));
    Condition::truth(&all)
}
