//! The side of the rules that the engine and the analyzer talk to.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::{Sources, Span};
use cudalint_domain::{Site, Value};
use cudalint_sema::Type;

use crate::event::Event;
use crate::finding::UnitFindings;
use crate::path::PathView;

/// What the analyzer needs of the rules.
pub trait Rules: Sync {
    /// A new judge, for one unit.
    fn judge<'a>(&'a self, sources: &'a Sources) -> Box<dyn Judge + 'a>;
}

/// Makes findings of one unit's events.
pub trait Judge: Observer {
    fn finish(self: Box<Self>) -> UnitFindings;
}

pub trait Observer {
    /// Whether to run the function of this name and place as an entry point.
    fn admits_entry(&mut self, _name: Name, _span: Span) -> bool {
        true
    }
    fn event(&mut self, event: &Event, path: &PathView);
    /// A path is at a statement that the project watches.
    fn visit(&mut self, _visit: &Visit, _moment: &PathView) {}
    /// How much it has made of the running entry point's events so far.
    fn mark(&self) -> usize {
        0
    }
    /// The values in the events since `mark` have turned out wrong, and that code will be run again.
    fn rewind(&mut self, _mark: usize) {}
    /// All the paths of an entry point have been followed. Region ids mean nothing beyond this. Returns the names of the
    /// functions that are worth running again with no caller.
    fn entry_ended(&mut self) -> Vec<Span>;
    /// Asks for the entry point that has ended to be run again, as if the function of this name passed any values at all to
    /// its callees.
    fn next_trial(&mut self) -> Option<Span> {
        None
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
