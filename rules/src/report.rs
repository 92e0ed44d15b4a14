//! What a rule is handed with each event: the path to ask about, and a way to draft findings.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::{Region, RegionId, Site};
use cudalint_events::finding::{Caution, Finding, Severity};
use cudalint_events::{Argument, PathView, Transfer};
use cudalint_symbolic::Facts;
use rustc_hash::FxHashSet;

use crate::draft::{Basis, Draft};
use crate::wording;

pub(crate) struct Report<'a> {
    pub path: &'a PathView<'a>,
    pub rule: &'static str,
    pub drafts: &'a mut Vec<Draft>,
    /// The sites whose findings a rule has taken back, on every path.
    pub retractions: &'a mut Vec<(Name, Span)>,
    /// What the paths have shown that a fix must respect.
    pub cautions: &'a mut FxHashSet<(Name, Span, Caution)>,
}

impl<'a> Report<'a> {
    pub fn facts(&self) -> &'a Facts {
        self.path.facts()
    }

    pub fn region(&self, id: RegionId) -> Option<&'a Region> {
        self.path.region(id)
    }

    pub fn is_empty(&self, transfer: &Transfer) -> bool {
        self.facts().constant(&transfer.width) == Some(0)
    }

    /// The region that an argument points into, unless its life has ended, which is a fault of its own.
    pub fn live_target(&self, argument: &Argument) -> Option<&'a Region> {
        self.path.target(argument).filter(|region| region.ending().is_none())
    }

    /// [`Report::own_text`], or `fallback` where there is none.
    pub fn quote(&self, span: Span, site: &Site, fallback: &str) -> String {
        self.own_text(span, site).unwrap_or_else(|| fallback.to_owned())
    }

    /// The user's own text in backquotes, unless it is long or comes from a macro's body.
    pub fn own_text(&self, span: Span, site: &Site) -> Option<String> {
        wording::quote(span, self.path.sources()).filter(|_| span != site.span || site.name.is_empty())
    }

    pub fn error(&mut self, site: &Site, message: impl Into<String>) -> &mut Draft {
        self.draft(Severity::Error, site, message.into())
    }

    pub fn warning(&mut self, site: &Site, message: impl Into<String>) -> &mut Draft {
        self.draft(Severity::Warning, site, message.into())
    }

    /// Takes back this rule's findings at the site, on every path.
    pub fn retract(&mut self, site: &Site) {
        self.retractions.push((self.rule.into(), site.name_span));
    }

    pub fn caution(&mut self, site: &Site, caution: Caution) {
        self.cautions.insert((self.rule.into(), site.name_span, caution));
    }

    pub fn draft(&mut self, severity: Severity, site: &Site, message: String) -> &mut Draft {
        let finding = Finding {
            rule: self.rule,
            severity,
            message,
            span: site.span,
            part: 0,
            related: Vec::new(),
            help: None,
            predicted: None,
            function: site.stack.function,
            configuration: None,
            fix: None,
            no_fix: None,
            chain: Vec::new(),
        };
        let at = self.drafts.len();
        self.drafts.push(Draft {
            finding,
            site: site.clone(),
            cause: None,
            needs_cuda: None,
            wanted_fix: None,
            basis: Basis::Values,
            regions: Vec::new(),
            may_move: false,
            rests_on_kernels: false,
            is_from_kernel: false,
            stays: false,
            is_inferred: false,
            order_decided_at: None,
        });
        &mut self.drafts[at]
    }
}
