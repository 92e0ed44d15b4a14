//! What one function does to fields, globals and parameters. It holds no symbol, and so can cross threads. It
//! holds no span either, and so stays the same when the function moves within its file.

use cudalint_base::Name;
use cudalint_base::hash::mix;
use cudalint_cuda::MemoryKind;
use cudalint_domain::Allocator;
use cudalint_project::{Anchor, Project};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::formula::{Formula, Sibling};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct VariableId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Sort {
    Field,
    Global,
    Local,
    /// Of all the functions that a call may reach, such as the overriders of a method.
    Parameter,
    /// What those functions return.
    Result,
    /// The `this` of a method.
    This,
    /// The addresses of all the objects of a class.
    Instances,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Variable {
    pub id: VariableId,
    /// The same for a field of the classes of one name, as when two programs each have their own round a shared
    /// library.
    pub namesake: u64,
    pub sort: Sort,
    /// What code must mention to get at it. For a parameter, that is its function.
    pub name: Name,
    /// The class of a private field, or of the parameter of a method that is not virtual.
    pub class: Option<Name>,
    /// It is a field of plain data, which anyone may fill, so one object says nothing about another.
    pub is_open: bool,
    /// For a field that a list in braces may set, its class, which such code names in its place.
    pub aggregate: Option<Name>,
    /// For a field, its class: the name and the declaration.
    pub owner: Option<(Name, Anchor)>,
    /// One of its declarations.
    pub anchor: Anchor,
}

impl Variable {
    pub fn declared(project: &Project, sort: Sort, name: Name, anchor: Anchor) -> Variable {
        let key = project.declaration_key(name, anchor);
        Variable {
            id: VariableId(key),
            namesake: key,
            sort,
            name,
            class: None,
            is_open: false,
            aggregate: None,
            owner: None,
            anchor,
        }
    }
}

impl PartialEq for Variable {
    fn eq(&self, other: &Variable) -> bool {
        self.id == other.id
    }
}

/// A place that holds a pointer or a number. Two objects of one container class may hold different kinds of memory, so
/// a field goes with the variable that its object is, where that is known: `Solver::forces` with `Buffer::data`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Slot {
    pub object: Option<Variable>,
    pub variable: Variable,
}

impl Slot {
    pub fn of(variable: Variable) -> Slot {
        Slot { object: None, variable }
    }

    pub fn key(&self) -> u64 {
        mix(self.object.map_or(0, |it| it.id.0), self.variable.id.0)
    }

    pub fn namesake(&self) -> u64 {
        mix(self.object.map_or(0, |it| it.namesake), self.variable.namesake)
    }
}

/// Memory or a handle whose making is in sight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Made {
    /// `None` for a handle.
    pub kind: Option<MemoryKind>,
    /// `None` unless the pointer is to the start of an allocation.
    pub allocator: Option<Allocator>,
    /// It is a whole variable, and for an object, the only one of its class that is alive.
    pub is_variable: bool,
    /// The allocator's name and its call.
    pub call: (Name, Anchor),
    /// The function that was surveyed, and its call that led there if that is another.
    pub caller: (Name, Option<Anchor>),
    /// Each of these gives its extent.
    pub extents: Vec<Formula<Sibling>>,
    /// Its extent by the variables that the size was read from, wherever they are.
    pub counted: Option<Formula<Slot>>,
}

/// Where a stored value comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Source {
    Made(Made),
    Copied(Slot),
    Number(Formula<Slot>),
    /// A number that may be less than what the variable held, being computed from that or put in its place.
    Lowered,
    Unknown,
}

/// One thing that a function does. Each is filed under a variable, and its comment says under what sort of one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Record {
    /// Under a pointer or a number: a function that names it stores this, in any object.
    Stores(Box<Source>),
    /// Under an object: this is stored in its field.
    StoresIn(VariableId, Box<Source>),
    /// Under an object: it is given to this parameter, and the call is not followed.
    GoesTo(Variable),
    /// Under an object: it is given or copied from this one, or from one with no name.
    Receives(Option<Variable>),
    /// Under a number: a function sets it, in an object in which it also sets these pointers.
    Changes(Vec<Slot>),
    /// Under the pointer: what it holds is released, or goes where it may be.
    Leaves,
    /// Under a result: a function that gives it is defined, and itself may look at the last error or not.
    Runs { checks: bool },
    /// Under a result: that function calls those with this result, and the call is not followed.
    Calls(Variable),
    /// Under the pointer: this function releases what it holds.
    Released { by: Anchor, is_destructor: bool },
    /// Under the instances of a class: this constructor does not set this pointer field.
    LeavesUnset(VariableId, Anchor),
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Records {
    by_variable: FxHashMap<VariableId, Vec<Record>>,
    /// The function could not be followed to its end.
    pub is_unfinished: bool,
    /// One of its own calls may release anything: no path has come to it, or its operand has no name.
    pub has_unknown_release: bool,
}

impl Records {
    pub fn add(&mut self, variable: Variable, record: Record) {
        let records = self.by_variable.entry(variable.id).or_default();
        if !records.contains(&record) {
            // A record is large, and most variables have one.
            records.reserve_exact(usize::from(records.is_empty()));
            records.push(record);
        }
    }

    pub fn of(&self, variable: VariableId) -> &[Record] {
        self.by_variable.get(&variable).map_or(&[], Vec::as_slice)
    }
}
