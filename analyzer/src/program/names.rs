//! The namespace-scope names of one unit.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::UnitId;
use crate::source::FileId;
use crate::syntax::{Decl, DeclKind, Item, Outline};
use crate::{Name, address};

/// Inline and unnamed namespaces count as the namespace round them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NamespaceId(u32);

impl NamespaceId {
    pub const GLOBAL: NamespaceId = NamespaceId(0);

    pub fn key(self) -> u64 {
        self.0.into()
    }
}

/// The tree of namespaces, which all units share.
#[derive(Default)]
pub struct Namespaces {
    /// Of each but the global one.
    parents: Vec<NamespaceId>,
    children: FxHashMap<(NamespaceId, Name), NamespaceId>,
}

impl Namespaces {
    pub fn parent(&self, namespace: NamespaceId) -> Option<NamespaceId> {
        self.parents.get(namespace.0.checked_sub(1)? as usize).copied()
    }

    pub fn child(&self, parent: NamespaceId, name: Name) -> Option<NamespaceId> {
        self.children.get(&(parent, name)).copied()
    }

    fn open(&mut self, parent: NamespaceId, name: Name) -> NamespaceId {
        *self.children.entry((parent, name)).or_insert_with(|| {
            self.parents.push(parent);
            NamespaceId(self.parents.len() as u32)
        })
    }

    fn visible(&self, from: NamespaceId, name: Name) -> Option<NamespaceId> {
        std::iter::successors(Some(from), |&inner| self.parent(inner)).find_map(|outer| self.child(outer, name))
    }

    /// The namespace that the start of a path names, and how many of its names that takes.
    fn follow(&self, from: NamespaceId, path: &[Name]) -> (NamespaceId, usize) {
        let mut at = from;
        for (taken, &name) in path.iter().enumerate() {
            match if taken == 0 { self.visible(at, name) } else { self.child(at, name) } {
                Some(next) => at = next,
                None => return (at, taken),
            }
        }
        (at, path.len())
    }

    fn find(&self, from: NamespaceId, path: &[Name]) -> Option<NamespaceId> {
        let (found, taken) = self.follow(from, path);
        (taken == path.len()).then_some(found)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Declared<'p> {
    pub decl: &'p Decl,
    pub name: Name,
    pub kind: DeclKind,
    pub namespace: NamespaceId,
    pub unit: UnitId,
    /// Defined outside its class, whose name ends `decl.qualifier`.
    pub is_member: bool,
}

pub(super) struct NameTable<'p> {
    pub root: FileId,
    /// Each declaration once, under its first name.
    pub in_order: Vec<Declared<'p>>,
    /// A namespace, and one that it nominates.
    pub usings: Vec<(NamespaceId, NamespaceId)>,
    unit: UnitId,
    /// By [`address`].
    by_name: FxHashMap<usize, SmallVec<[Declared<'p>; 1]>>,
}

impl<'p> NameTable<'p> {
    pub fn new(outline: &'p Outline, unit: UnitId, namespaces: &mut Namespaces) -> NameTable<'p> {
        let mut table = NameTable {
            root: outline.file,
            in_order: Vec::new(),
            usings: Vec::new(),
            unit,
            by_name: FxHashMap::default(),
        };
        table.add(&outline.items, NamespaceId::GLOBAL, namespaces, &mut FxHashSet::default());
        table
    }

    pub fn named(&self, name: Name) -> &[Declared<'p>] {
        self.by_name.get(&address(name)).map_or(&[], |found| found)
    }

    fn add(
        &mut self,
        items: &'p [Item],
        inside: NamespaceId,
        namespaces: &mut Namespaces,
        seen: &mut FxHashSet<(*const Outline, NamespaceId)>,
    ) {
        for item in items {
            match item {
                Item::Include(outline) => {
                    if seen.insert((&raw const **outline, inside)) {
                        self.add(&outline.items, inside, namespaces, seen);
                    }
                }
                Item::Namespace { name, inline, items } => {
                    let inner = match *name {
                        Some(name) if *inline => *namespaces.children.entry((inside, name)).or_insert(inside),
                        Some(name) => namespaces.open(inside, name),
                        None => inside,
                    };
                    self.add(items, inner, namespaces, seen);
                }
                Item::NamespaceAlias { name, target } => {
                    if let Some(target) = namespaces.find(inside, target) {
                        namespaces.children.entry((inside, *name)).or_insert(target);
                    }
                }
                Item::UsingNamespace(path) => {
                    let using = namespaces.find(inside, path).map(|nominated| (inside, nominated));
                    self.usings.extend(using.filter(|using| !self.usings.contains(using)));
                }
                Item::Decl(decl) => {
                    let (namespace, taken) = namespaces.follow(inside, &decl.qualifier);
                    let is_member = taken < decl.qualifier.len();
                    for (position, &(name, kind)) in decl.names.iter().enumerate() {
                        let declared = Declared { decl, name, kind, namespace, unit: self.unit, is_member };
                        self.in_order.extend((position == 0).then_some(declared));
                        self.by_name.entry(address(name)).or_default().push(declared);
                    }
                }
            }
        }
    }
}
