//! Moves a finding up its chain of calls, to the place where the bad values meet.
//!
//! That is the outermost function without whose arguments the fault is gone, which the engine tells by running the entry
//! point again. A fault that no caller's arguments take away stays where it is, once for all callers.

use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{ChainId, Site, SiteId, StackFrame};
use cudalint_events::Event;
use cudalint_events::finding::{Severity, Step};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::draft::{Basis, Draft};

/// A rule, and a site with the calls that lead to it.
type Fault = (&'static str, SiteId, ChainId);

fn fault(draft: &Draft) -> Fault {
    (draft.finding.rule, draft.site.id(), draft.site.stack.id)
}

/// A function on a chain of calls.
pub(crate) struct Level {
    pub depth: u32,
    /// Where the function is named in its definition.
    function: Span,
    /// Its call of the next function on the chain. In the last function, the site itself.
    pub step: Step,
}

/// The site, and the calls that lead to it, innermost first.
fn steps(site: &Site) -> impl Iterator<Item = Span> {
    [site.span].into_iter().chain(site.stack.chain().filter_map(|frame| Some(frame.caller.as_ref()?.0)))
}

/// From the entry point down to the site, without the models of libraries.
pub(crate) fn levels(site: &Site) -> Vec<Level> {
    let level = |(frame, span): (&StackFrame, Span)| Level {
        depth: frame.depth,
        function: frame.span,
        step: Step { span, function: frame.function },
    };
    let mut levels = Vec::from_iter(site.stack.chain().zip(steps(site)).map(level));
    levels.retain(|level| !level.step.span.is_built_in());
    levels.reverse();
    levels
}

/// Whether a draft says that these values make this call or access fail. Others are about how the code is written.
pub(crate) fn is_about_values(draft: &Draft, event: &Event) -> bool {
    let fails = match draft.basis {
        Basis::Values | Basis::Pointer(_) => draft.finding.severity == Severity::Error,
        Basis::Witness => true,
        Basis::Failure | Basis::Text => false,
    };
    fails
        && !draft.stays
        && !matches!(event, Event::Hazard(..) | Event::Guards(..) | Event::Widen { .. } | Event::Leak { .. })
}

/// The trials of one entry point. A trial runs it again, as if one function passed any values at all to its callees.
#[derive(Default)]
pub(crate) struct Attribution {
    /// For each function that has had its trial, the faults that were still there.
    trials: FxHashMap<Span, FxHashSet<Fault>>,
    /// The function whose trial is running.
    running: Option<Span>,
    /// The faults that the running trial is for and has not shown, each with the calls that lead to it.
    /// `None` where any launch may matter.
    awaited: Vec<(Fault, Option<Vec<Span>>)>,
}

impl Attribution {
    pub fn is_in_trial(&self) -> bool {
        self.running.is_some()
    }

    pub fn note(&mut self, drafts: &[Draft]) {
        if let Some(caller) = self.running {
            self.trials.entry(caller).or_default().extend(drafts.iter().map(fault));
            self.awaited.retain(|(awaited, _)| drafts.iter().all(|it| fault(it) != *awaited));
        }
    }

    /// Notes the faults that the next trial must look for: those of the drafts that may move, and whose chain of calls
    /// goes through its function.
    pub fn await_faults<'d>(&mut self, drafts: impl Iterator<Item = &'d Draft>) {
        let awaited =
            drafts.filter(|it| it.may_move && it.site.stack.chain().any(|frame| Some(frame.span) == self.running));

        self.awaited =
            awaited.map(|it| (fault(it), (!it.rests_on_kernels).then(|| steps(&it.site).collect()))).collect();
    }

    pub fn awaits_rule(&self, rule: &str) -> bool {
        self.awaited.iter().any(|(fault, _)| fault.0 == rule)
    }

    /// Whether a fault of the running trial may yet come in the kernel of this launch, or with `None`, anywhere.
    pub fn awaits(&self, call: Option<Span>) -> bool {
        self.awaited.iter().any(|(_, calls)| call.zip(calls.as_ref()).is_none_or(|(call, calls)| calls.contains(&call)))
    }

    /// Moves a draft to its place, unless that takes a trial which has not been made. Then it returns the trial's function.
    pub fn settle(&mut self, draft: &mut Draft) -> Option<Span> {
        self.running = None;
        let levels = levels(&draft.site);
        let current =
            levels.iter().rposition(|level| level.step.span == draft.finding.span).filter(|_| draft.may_move)?;
        for (at, level) in levels[..current].iter().enumerate() {
            let is_owner = match self.trials.get(&level.function) {
                _ if draft.order_decided_at.is_some_and(|depth| depth < levels[at + 1].depth) => true,
                Some(left) => !left.contains(&fault(draft)),
                None if Limit::Trials.is_passed(self.trials.len() + 1) => false,
                None => {
                    self.trials.insert(level.function, FxHashSet::default());
                    self.running = Some(level.function);
                    return self.running;
                }
            };
            if is_owner {
                draft.move_to(&levels[at..]);
                break;
            }
        }
        None
    }
}
