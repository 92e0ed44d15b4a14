//! The side of the rules that the engine and the analyzer talk to.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::{Sources, Span};
use cudalint_domain::{Site, Value};
use cudalint_sema::Type;

use crate::event::Event;
use crate::finding::UnitFindings;
use crate::kind::EventKind;
use crate::path::PathView;

/// What the analyzer needs of the rules.
pub trait Rules: Sync {
    /// A new judge, for one unit. It may be told to apply `only` some of the rules.
    fn judge<'a>(&'a self, sources: &'a Sources, only: Option<&'a [&'static str]>) -> Box<dyn Judge + 'a>;
}

/// Makes findings of one unit's events.
pub trait Judge: Observer {
    fn finish(self: Box<Self>) -> UnitFindings;
}

pub trait Observer {
    /// Whether to run the function with this name and span as an entry point.
    fn admits_entry(&mut self, _name: Name, _span: Span) -> bool {
        true
    }
    fn event(&mut self, event: &Event, path: &PathView);
    /// Whether such events can lead to anything now. The engine may leave out the work that only makes the others.
    fn wants(&self, _kind: EventKind) -> bool {
        true
    }
    /// A path is at a statement that the project watches.
    fn visit(&mut self, _visit: &Visit, _path: &PathView) {}
    /// How much it has made of the running entry point's events so far.
    fn mark(&self) -> usize {
        0
    }
    /// The values in the events since `mark` have turned out wrong, and that code will be run again.
    fn rewind(&mut self, _mark: usize) {}
    /// All the paths of an entry point have been followed. Region ids mean nothing beyond this. Returns the functions
    /// that are worth running again with no caller, each as the span of its name.
    fn entry_ended(&mut self) -> Vec<Span>;
    /// Asks for the entry point that has ended to be run again, as if the function named at this span passed any
    /// values at all to its callees.
    fn next_trial(&mut self) -> Option<Span> {
        None
    }
    /// Whether a fault that it is looking for may yet come: anywhere, or in the kernel of this launch. A run that is made
    /// again looks only for the faults of the first.
    fn awaits(&self, _launch: Option<Span>) -> bool {
        true
    }
}

/// What a path holds at a statement.
pub struct Visit {
    pub site: Site,
    pub when: When,
    /// By name. The value of an array or an object is its address.
    pub variables: Vec<(String, Type, Value)>,
    /// The limits that the entry point has met so far, oldest first.
    pub cuts: Vec<(Limit, Span)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Before,
    After,
}
