//! What a declaration may lead to, judged from names alone, so that code far from CUDA is never parsed.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_syntax::ir::Declaration;
use cudalint_syntax::{Decl, DeclKind, Libraries, is_cuda_call};
use rustc_hash::FxHashSet;

use super::{Program, UnitId};

/// An op that takes PyTorch's stream queues work, also where that lies too far to be found.
const TAKES_STREAM: &str = "getCurrentCUDAStream";

#[derive(Debug, Default)]
pub struct Reach {
    /// It may call CUDA.
    pub cuda: bool,
    /// A CUDA call was found, and the search did not merely give up.
    pub is_certain: bool,
    /// The globals that it may touch; `None` for all of them.
    pub globals: Option<Vec<Name>>,
}

/// A name that a declaration mentions and its unit declares.
pub(super) struct Link<'p> {
    name: Name,
    is_variable: bool,
    bodies: Vec<(&'p Decl, UnitId)>,
}

/// CUB's `Device` classes queue work, and have no rows in the API table.
fn names_cub_algorithm(decl: &Decl) -> bool {
    decl.mentions().iter().any(|it| *it == "cub")
        && decl.paths().iter().any(|path| path.windows(2).any(|it| it[0] == "cub" && it[1].starts_with("Device")))
}

impl<'p> Program<'p> {
    pub fn reach(&mut self, decl: &'p Decl, unit: UnitId) -> Rc<Reach> {
        if let Some(known) = self.reaches.get(&(decl as *const Decl)) {
            return known.clone();
        }
        let reach = Rc::new(self.search(decl, unit));
        self.reaches.insert(decl, reach.clone());
        reach
    }

    /// Whether a call by this name may lead to CUDA.
    pub fn name_reaches_cuda(&mut self, name: Name, unit: UnitId) -> bool {
        is_cuda_call(name) || self.bodies(name, unit).into_iter().any(|(decl, unit)| self.reach(decl, unit).cuda)
    }

    /// Whether the program's own functions or classes of this name are known to lead to a CUDA call.
    pub fn name_has_cuda_call(&mut self, name: Name, unit: UnitId) -> bool {
        let bodies = self.bodies(name, unit);
        bodies.into_iter().any(|(decl, unit)| !decl.span.is_built_in() && self.reach(decl, unit).is_certain)
    }

    /// Whether a class of the unit that calls CUDA has a method of this name which may lead there. It is for a call on an
    /// object whose class is not known.
    pub fn is_cuda_method(&mut self, name: Name, unit: UnitId) -> bool {
        if !self.named(unit, name).is_empty() {
            return false;
        }
        if !self.cuda_methods.contains_key(&unit) {
            let classes = self.declarations(unit).iter().filter(|found| found.kind == DeclKind::Type);
            let classes = Vec::from_iter(classes.map(|found| found.decl).filter(|decl| !decl.cuda_calls().is_empty()));
            let names = classes.into_iter().flat_map(|class| self.cuda_methods_of(class, unit)).collect();
            self.cuda_methods.insert(unit, names);
        }
        self.cuda_methods[&unit].contains(&name)
    }

    /// The unit's own classes that may have a member of this name.
    pub fn classes_with_member(&mut self, name: Name, unit: UnitId) -> Rc<[&'p Decl]> {
        if let Some(known) = self.member_owners.get(&(unit, name)) {
            return known.clone();
        }
        let classes = self.declarations(unit).iter().filter(|it| it.kind == DeclKind::Type).map(|it| it.decl);
        let has_it = |it: &&Decl| {
            !it.span.is_built_in() && self.project.has_member(it.span.file, name) && it.mentions().contains(&name)
        };
        let classes: Rc<[_]> = classes.filter(has_it).collect();
        self.member_owners.entry((unit, name)).or_insert(classes).clone()
    }

    /// The methods, of a class or of one inside it, that call CUDA, that have no body there, or that call such a method.
    fn cuda_methods_of(&mut self, class: &'p Decl, unit: UnitId) -> Vec<Name> {
        let (mut classes, mut methods) = (vec![class], Vec::new());
        while let Some(class) = classes.pop() {
            for declaration in &class.parse(&|name| self.meaning(unit, name)).declarations {
                let Declaration::Class(class) = declaration else { continue };
                for member in &class.members {
                    match member.names.first() {
                        Some((_, DeclKind::Type)) => classes.push(member),
                        Some(&(name, kind @ (DeclKind::Function | DeclKind::Prototype))) => {
                            methods.push((name, kind, &**member))
                        }
                        _ => {}
                    }
                }
            }
        }
        let mut found = Vec::new();
        loop {
            let before = found.len();
            let leads_there = |(_, kind, decl): &mut (Name, DeclKind, &'p Decl)| {
                *kind == DeclKind::Prototype
                    || decl
                        .calls()
                        .iter()
                        .any(|&(callee, _)| found.contains(&callee) || self.name_has_cuda_call(callee, unit))
                    || !decl.cuda_calls().is_empty()
            };
            let more = Vec::from_iter(methods.extract_if(.., leads_there).map(|(name, ..)| name));
            found.extend(more);
            if found.len() == before {
                return found;
            }
        }
    }

    /// The functions and classes of this name.
    fn bodies(&mut self, name: Name, unit: UnitId) -> Vec<(&'p Decl, UnitId)> {
        let named = self.named(unit, name);
        let has_body = |kind| matches!(kind, DeclKind::Function | DeclKind::Type);
        let mut bodies: Vec<_> = named
            .iter()
            .filter(|found| has_body(found.kind) && !found.decl.is_device_code)
            .filter(|found| !Libraries::are_everywhere(found.decl.span.file))
            .map(|found| (found.decl, unit))
            .collect();
        if bodies.is_empty() && named.iter().any(|found| found.kind == DeclKind::Prototype) {
            let groups = self.defined_elsewhere(name, unit);
            bodies.extend(groups.iter().flatten().map(|found| (found.decl, found.unit)));
        }
        bodies
    }

    fn is_cuda_itself(&mut self, decl: &'p Decl) -> bool {
        let settings = &self.project.settings;
        *self.cuda_users.entry(decl).or_insert_with(|| {
            !decl.cuda_calls().is_empty()
                || decl.calls().iter().any(|(name, _)| *name == TAKES_STREAM || settings.manages_memory(name))
                || names_cub_algorithm(decl)
        })
    }

    /// What a declaration mentions that its unit declares. The result is kept, since most searches go through the same
    /// large classes.
    fn links(&mut self, decl: &'p Decl, unit: UnitId) -> Rc<[Link<'p>]> {
        if let Some(known) = self.links.get(&(std::ptr::from_ref(decl), unit)) {
            return known.clone();
        }
        let link = |&name: &Name| {
            let named = Some(self.named(unit, name)).filter(|named| !named.is_empty())?;
            let is_variable = named.iter().any(|found| found.kind == DeclKind::Variable);
            Some(Link { name, is_variable, bodies: self.bodies(name, unit) })
        };
        let links: Rc<[_]> = decl.mentions().iter().filter_map(link).collect();
        self.links.entry((decl, unit)).or_insert(links).clone()
    }

    fn search(&mut self, start: &'p Decl, unit: UnitId) -> Reach {
        let (mut pending, mut next) = (vec![(start, unit)], 0);
        let (mut seen, mut globals) = (FxHashSet::default(), Vec::new());
        while let Some(&(decl, unit)) = pending.get(next) {
            next += 1;
            let is_certain = self.is_cuda_itself(decl);
            if is_certain || Limit::Declarations.is_passed(next) {
                return Reach { cuda: true, is_certain, globals: None };
            }
            for Link { name, is_variable, bodies } in self.links(decl, unit).iter().filter(|it| seen.insert(it.name)) {
                globals.extend(is_variable.then_some(*name));
                pending.extend(bodies);
            }
            // The methods that the first declaration calls may be defined in other units.
            if next > 1 && !decl.is_template && decl.names.iter().any(|(_, kind)| *kind == DeclKind::Type) {
                for &(name, _) in start.calls().iter().filter(|(name, _)| decl.mentions().contains(name)) {
                    if self.named(unit, name).is_empty() && seen.insert(name) {
                        let groups = self.defined_elsewhere(name, unit);
                        pending.extend(groups.iter().flatten().filter(|it| it.is_member).map(|it| (it.decl, it.unit)));
                    }
                }
            }
        }
        Reach { cuda: false, is_certain: false, globals: Some(globals) }
    }
}
