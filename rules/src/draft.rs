//! A finding that a rule is still wording, with what it is based on.

use cudalint_base::hash::mix;
use cudalint_base::source::{Sources, Span};
use cudalint_cuda::facts::{Status, Verdict};
use cudalint_domain::{Assumption, Birth, Region, RegionId, Site};
use cudalint_events::finding::{Finding, Related, Wanted};

use crate::attribution::{Level, levels};
use crate::wording;

pub(crate) struct Draft {
    pub finding: Finding,
    pub site: Site,
    /// Only the first finding of a rule with one cause is kept.
    pub cause: Option<(RegionId, u64)>,
    /// The draft counts only if a copy or a fill is given this region, before the site or after it.
    pub needs_cuda: Option<RegionId>,
    pub wanted_fix: Option<Wanted>,
    pub basis: Basis,
    /// The regions whose history the finding shows. The gate weighs their assumptions too.
    pub regions: Vec<Region>,
    /// A caller's values may be to blame.
    pub may_move: bool,
    /// The fault may depend on any kernel that ran before it, so an analysis that looks for it again must run them all.
    pub rests_on_kernels: bool,
    /// A kernel has shown it, though it may stand at the launch.
    pub is_from_kernel: bool,
    /// The finding stays at its site, even if a trial with unknown arguments no longer shows the fault.
    pub stays: bool,
    /// It rests on what other functions of the project do to a variable.
    pub is_inferred: bool,
    /// For a fault of order, the depth of the innermost function that leads both to the earlier event and to the site.
    /// Here that is the depth of `run`:
    ///
    /// ```text
    /// void run() { release(p); use(p); }
    /// ```
    pub order_decided_at: Option<u32>,
}

/// What shows a fault, which decides what assumptions matter to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Basis {
    /// The values on its path.
    Values,
    /// What sort of pointer this is: its kind of memory, and whether it is allocated.
    Pointer(RegionId),
    /// A thread and inputs that have been checked against each decision of the path.
    Witness,
    /// What the program does after a call has failed.
    Failure,
    /// The source text alone.
    Text,
}

impl Basis {
    pub fn pointer(self) -> Option<RegionId> {
        if let Basis::Pointer(region) = self { Some(region) } else { None }
    }
}

impl Draft {
    /// Moves the finding out of this many wrappers, to the call that gave them the bad value.
    pub fn up(&mut self, hops: u8) -> &mut Draft {
        let levels = levels(&self.site);
        if hops > 0 && levels.len() > 1 {
            self.move_to(&levels[(levels.len() - 1).saturating_sub(hops.into())..]);
        }
        self
    }

    /// Moves the finding to the first of these levels, which lead down to its site.
    pub fn move_to(&mut self, levels: &[Level]) {
        let [first, below @ .., last] = levels else { return };
        (self.finding.span, self.finding.function) = (first.step.span, first.step.function);
        self.finding.chain = levels[1..].iter().map(|level| level.step).collect();
        self.finding.related.retain(|related| related.span != first.step.span);
        for level in below {
            self.related(level.step.span, "through this call");
        }
        let what = if self.site.name.is_empty() { "used".to_owned() } else { format!("given to `{}`", self.site.name) };
        self.related(last.step.span, format!("{what} here"));
    }

    /// The site is at fault only because it comes after this one.
    pub fn after(&mut self, earlier: &Site) -> &mut Draft {
        self.order_decided_at = Some(self.site.stack.depth_in_common(&earlier.stack));
        self
    }

    pub fn related(&mut self, span: Span, message: impl Into<String>) -> &mut Draft {
        let is_new = span != self.finding.span && self.finding.related.iter().all(|other| other.span != span);
        if is_new && !span.is_built_in() {
            self.finding.related.push(Related { span, message: message.into() });
        }
        self
    }

    /// Points at where a region was made, and at where its life ended.
    pub fn history(&mut self, region: &Region) -> &mut Draft {
        self.regions.push(region.clone());
        match (region.allocation(), &region.birth) {
            (Some(allocation), _) => {
                let made = format!("{} from `{}`", wording::noun(region), allocation.site.name);
                self.related(allocation.site.span, made);
                self.callers(&allocation.site, allocation.hops, "allocated through this call");
            }
            (_, Birth::Local(name, span) | Birth::Global(name, span)) => {
                self.related(*span, format!("`{name}` is declared here"));
            }
            _ => {}
        }
        if let Some(ending) = region.ending() {
            self.related(ending.site.span, wording::ending(ending)).after(&ending.site);
            if ending.site.stack.id != self.site.stack.id {
                self.callers(&ending.site, 1, "its life ends through this call");
            }
        }
        self
    }

    /// Points at the `count` innermost calls that led to a site.
    pub fn callers(&mut self, site: &Site, count: u8, message: &str) -> &mut Draft {
        let calls = std::iter::successors(site.stack.caller.as_ref(), |(_, caller)| caller.caller.as_ref());
        for (call, _) in calls.filter(|(call, _)| !call.is_built_in()).take(count.into()) {
            self.related(*call, message);
        }
        self
    }

    /// Points at the assumptions that it rests on, and names the newest.
    pub fn rest_on(&mut self, assumptions: &[Assumption], sources: &Sources) {
        const MOST_SHOWN: usize = 3;
        let Some(newest) = assumptions.last() else { return };

        self.finding.message += &format!(" (assuming that {})", wording::assumption(newest, sources));
        for assumption in assumptions.iter().rev().take(MOST_SHOWN) {
            self.related(assumption.span, format!("assuming that {}", wording::assumption(assumption, sources)));
        }
    }

    pub fn help(&mut self, help: impl Into<String>) -> &mut Draft {
        self.finding.help = Some(help.into());
        self
    }

    /// Predicts the status of the call, as its own API names it. A launch gets the name that the runtime has.
    pub fn returns(&mut self, status: Status) -> &mut Draft {
        self.finding.predicted = match self.site.api {
            Some(api) => api.status.and_then(|ty| status.name(ty)),
            None => Some(status.runtime_name()),
        };
        self
    }

    /// Predicts the status, if the driver is known to refuse the call.
    pub fn verdict(&mut self, verdict: Verdict) -> &mut Draft {
        match verdict.refusal() {
            Some(status) => self.returns(status),
            None => self,
        }
    }

    /// Of a rule's findings with one region and one `detail`, only the first is kept. [`RegionId::NULL`] stands for a
    /// cause that is no region.
    pub fn caused_by(&mut self, region: RegionId, detail: u64) -> &mut Draft {
        self.cause = Some((region, detail));
        self
    }

    /// The cause is one call, by one chain of callers.
    pub fn caused_by_call(&mut self, region: RegionId, call: &Site) -> &mut Draft {
        self.caused_by(region, mix(call.id().key(), call.stack.id.key()))
    }

    /// The cause is a piece of the source, whatever it is applied to.
    pub fn caused_by_text(&mut self, span: Span) -> &mut Draft {
        self.caused_by(RegionId::NULL, u64::from(span.start) << 32 | u64::from(span.end))
    }

    /// Keeps the draft only if CUDA has seen the region, or is yet to copy or fill it.
    pub fn if_cuda_sees(&mut self, id: RegionId, region: &Region) -> &mut Draft {
        self.needs_cuda = (!region.seen_by_cuda).then_some(id);
        self
    }

    pub fn based_on(&mut self, basis: Basis) -> &mut Draft {
        self.basis = basis;
        self
    }

    pub fn fix(&mut self, wanted: Wanted) -> &mut Draft {
        self.wanted_fix = Some(wanted);
        self
    }
}
