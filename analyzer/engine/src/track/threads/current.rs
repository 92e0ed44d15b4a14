//! The stack of contexts of one host thread.

use cudalint_base::source::Span;
use cudalint_domain::Site;
use cudalint_events::threads::{Owned, Owner, Unbound};
use cudalint_symbolic::Poly;

/// The contexts of a thread, with the current one last, as far down as they are known.
#[derive(Clone, Debug, Default)]
pub(super) struct Current {
    /// Why there is nothing under the stack, if that is so.
    bottom: Option<Unbound>,
    stack: Vec<Option<Owned>>,
}

impl Current {
    pub fn unbound(why: Unbound) -> Current {
        Current { bottom: Some(why), stack: Vec::new() }
    }

    pub fn why_unbound(&self) -> Option<&Unbound> {
        self.bottom.as_ref().filter(|_| self.stack.is_empty())
    }

    /// The runtime takes device 0 on a thread that has never chosen one.
    pub fn owner(&self) -> Option<Owned> {
        let first = |span| Some(Owned { owner: Owner::Device(Poly::ZERO), span });
        match (self.stack.last(), &self.bottom) {
            (Some(top), _) => top.clone(),
            (None, Some(Unbound::Program)) => first(Span::BUILT_IN),
            (None, Some(Unbound::Thread(start))) => first(start.span),
            (None, _) => None,
        }
    }

    pub fn set(&mut self, top: Option<Owned>) {
        self.stack.pop();
        self.push(top);
    }

    pub fn push(&mut self, top: Option<Owned>) {
        self.stack.push(top);
    }

    pub fn pop(&mut self, by: &Site) {
        self.stack.pop();
        self.bottom = self.bottom.take().map(|_| Unbound::Popped(by.clone()));
    }

    /// Something may have made a context current, of the device that the thread has had.
    pub fn invalidate_bottom(&mut self) {
        if self.why_unbound().is_some() {
            self.push(self.owner());
        }
        self.bottom = None;
    }

    pub fn is_like(&self, other: &Current) -> bool {
        let owner = |it: &Option<Owned>| it.as_ref().map(|it| it.owner.clone());
        self.bottom.as_ref().map(std::mem::discriminant) == other.bottom.as_ref().map(std::mem::discriminant)
            && self.stack.iter().map(owner).eq(other.stack.iter().map(owner))
    }
}
