//! What the names of a program mean, whatever the path. This layer never sees a state or a region.

mod program;
mod types;

pub use self::program::{Declared, NamespaceId, Namespaces, Outlines, Program, Reach, UnitId, meaning_of};
pub use self::types::{ClassId, EnumId, INT, LONG, SIZE, Type, UNSIGNED};
