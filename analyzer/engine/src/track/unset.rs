//! Finds a kernel that computes with a local variable which nothing has set. A mere copy does no harm.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Site};
use cudalint_events::Event;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Control, Cx, Flow, Tracker};

#[derive(Default)]
pub(crate) struct UnsetLocals {
    /// By the key of the value that each load has given: the load, and its variable.
    loads: FxHashMap<u64, (Site, Name, Span)>,
    /// The variables that a loop's pass has changed, since its other passes may have set any part of them; and those
    /// that the host fills, which are no locals.
    filled: FxHashSet<u64>,
    /// For each open loop, how many decisions the path had made when its body began.
    loops: Vec<u32>,
}

impl Tracker for UnsetLocals {
    type Path = ();

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        match *flow {
            Flow::LoadedUnset { region, value, span }
                if !self.may_be_later_pass(cx) && !self.filled.contains(&region.0) =>
            {
                let variable = cx.state.region(region).filter(|it| it.kind == Some(MemoryKind::Local));
                if let Some(Birth::Local(name, declared)) = variable.map(|it| &it.birth) {
                    self.loads.insert(value.key(), (cx.site_at(span), *name, *declared));
                }
            }
            Flow::Computed(operands) if !self.loads.is_empty() && !self.may_be_later_pass(cx) => {
                for (site, name, declared) in operands.iter().filter_map(|it| self.loads.get(&it.value.key())) {
                    // A value that is copied first may be one of several, of which a later test takes a set one.
                    if site.stack.id == cx.context.stack.id && cx.context.statement_span.contains(site.span) {
                        cx.emit(&Event::UnsetLocal { site, name: *name, declared: *declared });
                    }
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        match control {
            Control::KernelBegins { reached, .. } => {
                self.loops.clear();
                self.filled.extend(reached.iter().map(|it| it.0));
            }
            Control::PassTest => self.loops.push(cx.state.trail.depth()),
            Control::PassEnded(pass) => {
                self.loops.pop();
                let ends = pass.ends.iter().chain(pass.after);
                self.filled.extend(ends.flat_map(|end| pass.start.regions.differences(&end.regions)).map(|it| it.0));
            }
            _ => {}
        }
    }
}

impl UnsetLocals {
    /// The pass that stands for all starts with what the first finds. Behind a test in the loop, an earlier pass may
    /// have set it.
    fn may_be_later_pass(&self, cx: &Cx) -> bool {
        self.loops.first().is_some_and(|depth| cx.state.decisions_since(*depth).next().is_some())
    }
}
