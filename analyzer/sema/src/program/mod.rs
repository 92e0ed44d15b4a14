//! Who declares, defines and calls what, as seen from one unit. Other units are opened when a name leads to them.

mod names;
mod reach;

use std::rc::Rc;
use std::sync::Arc;

use cudalint_base::Name;
use cudalint_base::configuration::Configuration;
use cudalint_base::limits::Limit;
use cudalint_base::source::{FileId, Skipped, Span};
use cudalint_project::{Project, Unit};
use cudalint_syntax::{Decl, DeclKind, Meaning, Outline};
use rustc_hash::{FxHashMap, FxHashSet};
use typed_arena::Arena;

use self::names::NameTable;
pub use self::names::{Declared, Namespaces};
pub use self::reach::Reach;
use crate::{DefinitionId, NamespaceId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnitId(u32);

impl UnitId {
    pub const PRELUDE: UnitId = UnitId(0);
    /// The unit under analysis.
    pub const OWN: UnitId = UnitId(1);

    pub fn key(self) -> u64 {
        self.0.into()
    }
}

/// Keeps every outline that a [`Program`] opens alive for as long as its declarations are borrowed.
pub type Outlines = Arena<Arc<Outline>>;

pub struct Program<'p> {
    pub project: &'p Project,
    pub namespaces: Namespaces,
    /// What could not be read in the unit under analysis.
    pub skipped: Vec<Skipped>,
    pub configuration: Configuration,
    outlines: &'p Outlines,
    units: Vec<NameTable<'p>>,
    by_root: FxHashMap<FileId, Option<UnitId>>,
    elsewhere: FxHashMap<(Name, UnitId), Rc<[Vec<Declared<'p>>]>>,
    reaches: FxHashMap<*const Decl, Rc<Reach>>,
    links: FxHashMap<(*const Decl, UnitId), Rc<[reach::Link<'p>]>>,
    /// Whether each declaration has a CUDA call in its own text.
    cuda_users: FxHashMap<*const Decl, bool>,
    /// The names of the methods that may lead to CUDA, in any class.
    cuda_methods: FxHashMap<UnitId, FxHashSet<Name>>,
    member_owners: FxHashMap<(UnitId, Name), Rc<[&'p Decl]>>,
}

impl<'p> Program<'p> {
    pub fn new(
        project: &'p Project,
        root: FileId,
        configuration: Configuration,
        outlines: &'p Outlines,
    ) -> Option<Program<'p>> {
        let unit = project.unit(root, configuration)?;
        let mut program = Program {
            project,
            namespaces: Namespaces::default(),
            skipped: unit.skipped.clone(),
            configuration,
            outlines,
            units: Vec::new(),
            by_root: FxHashMap::from_iter([(root, Some(UnitId::OWN))]),
            elsewhere: FxHashMap::default(),
            reaches: FxHashMap::default(),
            links: FxHashMap::default(),
            cuda_users: FxHashMap::default(),
            cuda_methods: FxHashMap::default(),
            member_owners: FxHashMap::default(),
        };
        let core = outlines.alloc(project.built_in(FileId::PRELUDE));
        program.units.push(NameTable::new(core, UnitId::PRELUDE, &mut program.namespaces));
        program.add(&unit);
        Some(program)
    }

    fn add(&mut self, unit: &Unit) -> UnitId {
        let prelude = &mut self.units[UnitId::PRELUDE.0 as usize];
        for file in unit.libraries.without(prelude.libraries).files() {
            prelude.extend(self.outlines.alloc(self.project.built_in(file)), &mut self.namespaces);
        }
        prelude.libraries = prelude.libraries.with(unit.libraries);
        let id = UnitId(self.units.len() as u32);
        let mut table = NameTable::new(self.outlines.alloc(unit.outline.clone()), id, &mut self.namespaces);
        table.libraries = unit.libraries;
        self.units.push(table);
        id
    }

    pub fn open(&mut self, root: FileId) -> Option<UnitId> {
        if let Some(&known) = self.by_root.get(&root) {
            return known;
        }
        let id = self.project.unit(root, self.configuration).map(|unit| self.add(&unit));
        self.by_root.insert(root, id);
        id
    }

    pub fn definition_id(&self, name: Name, span: Span) -> DefinitionId {
        DefinitionId(self.project.declaration_key(name, self.project.anchor(span)))
    }

    fn table(&self, unit: UnitId) -> &NameTable<'p> {
        &self.units[unit.0 as usize]
    }

    pub fn root(&self, unit: UnitId) -> FileId {
        self.table(unit).root
    }

    /// The unit's declarations of a name, in every namespace, with members defined outside their class.
    pub fn named(&self, unit: UnitId, name: Name) -> &[Declared<'p>] {
        self.table(unit).named(name)
    }

    /// The `a::b` of a `using a::b::name;` at namespace scope.
    pub fn qualifiers_in_using(&self, name: Name, unit: UnitId) -> &'p [Name] {
        let using = self.named(unit, name).iter().find(|it| it.kind == DeclKind::Using);
        using.and_then(|it| it.decl.mentions().split_last()).map_or(&[], |(_, qualifiers)| qualifiers)
    }

    /// Every declaration at namespace scope, in order.
    pub fn declarations(&self, unit: UnitId) -> &[Declared<'p>] {
        &self.table(unit).in_order
    }

    /// The [`Declared::position`] of the declaration that holds a piece of code.
    pub fn position_of(&self, unit: UnitId, code: Span) -> Option<u32> {
        self.table(unit).position_of(code)
    }

    /// The namespaces that `using namespace` makes visible in this one.
    pub fn nominated(&self, unit: UnitId, namespace: NamespaceId) -> impl Iterator<Item = NamespaceId> {
        let usings = self.table(unit).usings.iter().chain(&self.table(UnitId::PRELUDE).usings);
        usings.filter(move |(inside, _)| *inside == namespace).map(|&(_, nominated)| nominated)
    }

    /// Each `using namespace` by the position of the declaration after it, with its namespace if that is in sight.
    pub fn directives(&self, unit: UnitId) -> &[(u32, Option<NamespaceId>)] {
        &self.table(unit).directives
    }

    /// All that a unit declares by a name, and the definitions elsewhere if one of those is a prototype.
    pub fn named_with_definitions(&mut self, unit: UnitId, name: Name) -> Vec<Declared<'p>> {
        let mut all = self.named(unit, name).to_vec();
        if all.iter().any(|it| it.kind == DeclKind::Prototype) {
            all.extend(self.defined_elsewhere(name, unit).iter().flatten());
        }
        all
    }

    /// Definitions of a name in the source files of other units, in groups of equal distance, nearest first.
    pub fn defined_elsewhere(&mut self, name: Name, from: UnitId) -> Rc<[Vec<Declared<'p>>]> {
        let from = if from == UnitId::PRELUDE { UnitId::OWN } else { from };
        if let Some(known) = self.elsewhere.get(&(name, from)) {
            return known.clone();
        }
        let (mut groups, mut opened) = (Vec::new(), 0);
        for roots in self.project.definers(name, self.root(from)) {
            opened += roots.len();
            if Limit::UnitsOfDefinitions.is_passed(opened) {
                break;
            }
            let mut group: Vec<Declared<'p>> = Vec::new();
            for root in roots {
                let Some(unit) = self.open(root) else { continue };
                for found in self.named(unit, name) {
                    let defines = matches!(found.kind, DeclKind::Function | DeclKind::Variable);
                    if defines && !group.iter().any(|other| other.decl.span == found.decl.span) {
                        group.push(*found);
                    }
                }
            }
            groups.push(group);
        }
        self.elsewhere.entry((name, from)).or_insert(groups.into()).clone()
    }

    /// What the parser should take a name for, where all its declarations agree.
    pub fn meaning(&self, unit: UnitId, name: Name) -> Meaning {
        let own = self.named(unit, name);
        let declared = if own.is_empty() { self.named(UnitId::PRELUDE, name) } else { own };
        // Another unit may have loaded a model that this one does not see.
        let is_seen = |it: &&Declared| !own.is_empty() || self.table(unit).libraries.shows(it.decl.span.file);
        meaning_of(
            declared.iter().filter(|found| !found.is_member).filter(is_seen).map(|found| (found.decl, found.kind)),
        )
    }
}

pub fn meaning_of<'a>(declarations: impl Iterator<Item = (&'a Decl, DeclKind)>) -> Meaning {
    let mut agreed = None;
    for (decl, kind) in declarations {
        let meaning = match kind {
            _ if decl.is_template => return Meaning::Template,
            DeclKind::Using => continue,
            DeclKind::Type => Meaning::Type,
            _ => Meaning::Value,
        };
        agreed = Some(if agreed.is_none_or(|earlier| earlier == meaning) { meaning } else { Meaning::Unknown });
    }
    agreed.unwrap_or(Meaning::Unknown)
}
