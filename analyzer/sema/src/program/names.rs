//! The namespace-scope names of one unit.

use std::cell::OnceCell;

use cudalint_base::hash::{mix, name_key};
use cudalint_base::source::{FileId, Span};
use cudalint_base::{Name, address};
use cudalint_syntax::{Decl, DeclKind, Item, Libraries, Outline};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::UnitId;
use crate::NamespaceId;

/// The tree of namespaces, which all units share.
#[derive(Default)]
pub struct Namespaces {
    /// Of each but the global one.
    parents: FxHashMap<NamespaceId, (NamespaceId, Name)>,
    children: FxHashMap<(NamespaceId, Name), NamespaceId>,
}

impl Namespaces {
    pub fn parent(&self, namespace: NamespaceId) -> Option<NamespaceId> {
        self.parents.get(&namespace).map(|(parent, _)| *parent)
    }

    /// Its name and those of the namespaces round it, innermost first.
    pub fn names(&self, namespace: NamespaceId) -> impl Iterator<Item = Name> {
        let entry = |namespace: NamespaceId| self.parents.get(&namespace);
        std::iter::successors(entry(namespace), move |(parent, _)| entry(*parent)).map(|(_, name)| *name)
    }

    pub fn child(&self, parent: NamespaceId, name: Name) -> Option<NamespaceId> {
        self.children.get(&(parent, name)).copied()
    }

    fn open(&mut self, parent: NamespaceId, name: Name) -> NamespaceId {
        *self.children.entry((parent, name)).or_insert_with(|| {
            let id = NamespaceId(mix(parent.key(), name_key(&name)));
            self.parents.insert(id, (parent, name));
            id
        })
    }

    fn visible(&self, from: NamespaceId, name: Name) -> Option<NamespaceId> {
        std::iter::successors(Some(from), |&inner| self.parent(inner)).find_map(|outer| self.child(outer, name))
    }

    fn find(&self, from: NamespaceId, path: &[Name]) -> Option<NamespaceId> {
        let Some((&first, rest)) = path.split_first() else { return Some(from) };
        rest.iter().try_fold(self.visible(from, first)?, |at, &name| self.child(at, name))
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
    /// Its place among the unit's declarations.
    pub position: u32,
}

pub(super) struct NameTable<'p> {
    pub root: FileId,
    /// Those whose models the unit sees. For the prelude, those that are loaded.
    pub libraries: Libraries,
    /// Each declaration once, under its first name.
    pub in_order: Vec<Declared<'p>>,
    /// A namespace, and one that it nominates.
    pub usings: Vec<(NamespaceId, NamespaceId)>,
    /// Each `using namespace` by the position of the declaration after it, with its namespace if that is in sight.
    pub directives: Vec<(u32, Option<NamespaceId>)>,
    unit: UnitId,
    /// By [`address`].
    by_name: FxHashMap<usize, SmallVec<[Declared<'p>; 1]>>,
    /// Each file's declarations, by where they start.
    by_place: OnceCell<FxHashMap<FileId, Vec<(Span, u32)>>>,
}

impl<'p> NameTable<'p> {
    pub fn new(outline: &'p Outline, unit: UnitId, namespaces: &mut Namespaces) -> NameTable<'p> {
        let mut table = NameTable {
            root: outline.file,
            libraries: Libraries::default(),
            in_order: Vec::new(),
            usings: Vec::new(),
            directives: Vec::new(),
            unit,
            by_name: FxHashMap::default(),
            by_place: OnceCell::new(),
        };
        table.extend(outline, namespaces);
        table
    }

    pub fn extend(&mut self, outline: &'p Outline, namespaces: &mut Namespaces) {
        self.by_place.take();
        self.in_order.reserve(outline.declarations);
        self.by_name.reserve(outline.declarations / 2);
        self.add(&outline.items, NamespaceId::GLOBAL, namespaces, &mut FxHashSet::default());
    }

    pub fn named(&self, name: Name) -> &[Declared<'p>] {
        self.by_name.get(&address(name)).map_or(&[], |found| found)
    }

    /// Of a file that is included twice, the later.
    pub fn position_of(&self, code: Span) -> Option<u32> {
        let by_place = self.by_place.get_or_init(|| {
            let mut files: FxHashMap<FileId, Vec<_>> = FxHashMap::default();
            for Declared { decl, position, .. } in &self.in_order {
                files.entry(decl.span.file).or_default().push((decl.span, *position));
            }
            files.values_mut().for_each(|all| all.sort_by_key(|(span, _)| span.start));
            files
        });
        let all = by_place.get(&code.file)?;
        let (span, position) = all[..all.partition_point(|(span, _)| span.start <= code.start)].last()?;
        span.contains(code).then_some(*position)
    }

    /// The namespace of a declaration with this qualifier, and whether the qualifier goes on to name a class.
    fn home(&self, inside: NamespaceId, qualifier: &[Name], namespaces: &Namespaces) -> (NamespaceId, bool) {
        let is_class = |namespace: NamespaceId, name: Name| {
            self.named(name).iter().any(|it| it.kind == DeclKind::Type && it.namespace == namespace && !it.is_member)
        };
        let mut at = inside;
        for (taken, &name) in qualifier.iter().enumerate() {
            let next = if taken == 0 { namespaces.visible(at, name) } else { namespaces.child(at, name) };
            match next.filter(|_| !is_class(at, name)) {
                Some(next) => at = next,
                None => return (at, true),
            }
        }
        (at, false)
    }

    fn add(
        &mut self,
        items: &'p [Item],
        inside: NamespaceId,
        namespaces: &mut Namespaces,
        seen: &mut FxHashSet<(FileId, u64, NamespaceId)>,
    ) {
        for item in items {
            match item {
                Item::Include(outline) => {
                    if seen.insert((outline.file, outline.key, inside)) {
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
                    self.directives.push((self.in_order.len() as u32, using.map(|(_, nominated)| nominated)));
                    self.usings.extend(using.filter(|using| !self.usings.contains(using)));
                }
                Item::Decl(decl) => {
                    let (namespace, is_member) = self.home(inside, &decl.qualifier, namespaces);
                    let position = self.in_order.len() as u32;
                    for (at, &(name, kind)) in decl.names.iter().enumerate() {
                        let declared = Declared { decl, name, kind, namespace, unit: self.unit, is_member, position };
                        self.in_order.extend((at == 0).then_some(declared));
                        self.by_name.entry(address(name)).or_default().push(declared);
                    }
                }
            }
        }
    }
}
