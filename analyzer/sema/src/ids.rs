//! Ids that are the same in every unit and every run, and that can cross threads.
//!
//! Each is a hash of what it names, and never of an address or of the order in which things were met. So what one unit
//! has learnt about a class can be looked up from another.

use cudalint_base::hash::mix;

cudalint_base::ids! {
    /// A declaration as it is written: its file within the project, its place there, and its name.
    DefinitionId,
    /// By its qualified name. Inline and unnamed namespaces count as the namespace round them.
    NamespaceId,
    /// A class's definition, with its template arguments and those of the classes round it.
    ClassId,
    EnumId,
    /// Tells apart all the types that C++ does, but for `volatile` and the signatures of functions.
    TypeId,
    /// The class and the template arguments that are in force in a scope.
    InstanceId,
}

impl NamespaceId {
    pub const GLOBAL: NamespaceId = NamespaceId(0);
}

impl InstanceId {
    /// Outside every class and template.
    pub const PLAIN: InstanceId = InstanceId(0);

    pub(crate) fn with(self, key: u64) -> InstanceId {
        InstanceId(mix(self.0, key))
    }
}
