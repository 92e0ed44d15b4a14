//! Finds a resource that is made straight into a caller's object, and then overwritten before anything has read it.
//!
//! Whatever such an object holds counts as escaped, so the tracker of leaks does not see this.

use std::rc::Rc;

use cudalint_cuda::api::Action;
use cudalint_domain::{Birth, Cell, Pointer, Region, Shared, Trail, Value};
use cudalint_events::{Event, Leak};
use cudalint_symbolic::{Answer, Facts};

use super::{Call, Cx, Flow, MemoryAccess, PathFact, Tracker};

#[derive(Default)]
pub(crate) struct Overwrites;

#[derive(Debug)]
struct Unread {
    address: Pointer,
    resource: Region,
    /// The facts and the decisions of the path that stored it.
    facts: Facts,
    trail: Trail,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Stores {
    /// The stores that nothing has read, on any path that has joined this one. Each says for itself whether its path
    /// leads here.
    unread: Vec<Rc<Unread>>,
    /// The stores that any such path has read, or may have.
    read: Vec<Rc<Unread>>,
}

impl Stores {
    fn mark_read(&mut self, is_read: impl Fn(&Unread) -> bool) {
        self.read.extend(self.unread.extract_if(.., |it| is_read(it)));
    }
}

impl PathFact for Stores {
    fn join(&mut self, other: &Self) {
        let has = |all: &[Rc<Unread>], one: &Rc<Unread>| all.iter().any(|it| Rc::ptr_eq(it, one));
        for (own, theirs) in [(&mut self.unread, &other.unread), (&mut self.read, &other.read)] {
            let more = Vec::from_iter(theirs.iter().filter(|it| !has(own, it)).cloned());
            own.extend(more);
        }
        self.unread.retain(|it| !has(&self.read, it));
    }
}

impl Tracker for Overwrites {
    type Path = Shared<Stores>;

    #[inline]
    fn access(&mut self, cx: &mut Cx, access: &MemoryAccess) {
        let reads = |it: &Unread| {
            let cell = Cell { offset: it.address.offset.clone(), size: 8, value: Value::Unset };
            it.address.region == access.address.region
                && cell.may_overlap(&access.address.offset, access.size.as_constant())
        };
        if !access.writes && cx.state.overwrites.unread.iter().any(|it| reads(it)) {
            cx.state.overwrites.mark_read(reads);
        }
    }

    #[inline]
    fn call(&mut self, cx: &mut Cx, call: &Call) {
        let may_read = match call {
            Call::Api(call) => !matches!(call.api.action, Action::Allocate(_) | Action::Create(_)),
            _ => true,
        };
        if may_read && !matches!(call, Call::Returned { .. }) && !cx.state.overwrites.unread.is_empty() {
            cx.state.overwrites.mark_read(|_| true);
        }
    }

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        let Flow::Stored { address, value, span } = *flow else { return };
        let is_new = |it: &&Region| {
            it.is_resource() && it.like.is_none() && it.allocation().is_some_and(|it| it.site.span.contains(span))
        };
        let Some(resource) = value.region().and_then(|id| cx.state.region(id)).filter(is_new).cloned() else { return };
        let is_callers = cx.state.region(address.region).is_none_or(|it| matches!(it.birth, Birth::Foreign));
        if !is_callers
            || address.offset.as_constant().is_none()
            || cx.state.failure.is_some()
            || cx.context.is_syntactic
            || cx.context.loops.open_rounds > 0
        {
            return;
        }
        for lost in cx.state.overwrites.unread.clone().iter().filter(|it| it.address == *address) {
            let (_, [decided, _]) = cx.state.trail.part(&lost.trail);
            if decided.iter().all(|it| lost.facts.decide(it) == Answer::Yes) {
                let region = Region { overwritten: Some(span), ..lost.resource.clone() };
                cx.emit(&Event::Leak { region: &region, how: Leak::Lost });
            }
        }
        let (facts, trail) = (cx.state.facts.clone(), cx.state.trail.clone());
        cx.state.overwrites.mark_read(|it| it.address == *address);
        cx.state.overwrites.unread.push(Rc::new(Unread { address: address.clone(), resource, facts, trail }));
    }
}

#[cfg(test)]
mod tests {
    use cudalint_events::Event;

    use crate::testing::events;

    fn lost(body: &str) -> Vec<String> {
        events(
            &format!(" struct Buffers {{ void* data; }}; void fill(Buffers* all, bool wide) {{\n {body} }}"),
            |event| match event {
                Event::Leak { region, .. } => vec![(region.allocation().unwrap().site.clone(), "lost".into())],
                _ => Vec::new(),
            },
        )
    }

    #[test]
    fn a_second_allocation_loses_the_first_where_one_path_makes_both() {
        assert_eq!(lost("if (wide) cudaMalloc(&all->data, 8);\n cudaMalloc(&all->data, 4);"), ["2: lost"]);
        assert!(lost("if (wide) cudaMalloc(&all->data, 8);\n if (!wide) cudaMalloc(&all->data, 4);").is_empty());
    }

    #[test]
    fn one_that_has_been_read_may_be_kept_elsewhere() {
        assert!(lost("cudaMalloc(&all->data, 8); all[1] = all[0]; cudaMalloc(&all->data, 4);").is_empty());
        assert!(lost("cudaMalloc(&all->data, 8); keep(all); cudaMalloc(&all->data, 4);").is_empty());
    }
}
