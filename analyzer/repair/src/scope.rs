//! Whether each name that a check takes from its surroundings is there, and means what it does elsewhere.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::FileRole;
use cudalint_cuda::api::{self, StatusType};
use cudalint_events::finding::Request;
use cudalint_project::Sight;
use cudalint_sema::{Declared, NamespaceId, Program, UnitId};
use cudalint_syntax::ir::{Class, Declaration, TypeExpr};
use cudalint_syntax::preprocess::snapshot::Snapshot;
use cudalint_syntax::{Decl, DeclKind};

use super::candidates::Candidate;
use super::expansion::Proof;
use super::functions::{self, Defined};
use super::place::Place;
use super::{Prover, Refusal, standard};

/// The declarations at namespace scope that a name means in a namespace.
pub fn lookup<'p>(program: &Program<'p>, unit: UnitId, from: NamespaceId, path: &[Name]) -> Vec<Declared<'p>> {
    let Some((&name, qualifier)) = path.split_last() else { return Vec::new() };
    for outer in std::iter::successors(Some(from), |&inner| program.namespaces.parent(inner)) {
        let starts = [outer].into_iter().chain(program.nominated(unit, outer));
        let homes =
            starts.filter_map(|start| qualifier.iter().try_fold(start, |at, &name| program.namespaces.child(at, name)));
        let homes = Vec::from_iter(homes);
        let found = program.named(unit, name).iter().filter(|it| !it.is_member && homes.contains(&it.namespace));
        let found = Vec::from_iter(found.copied());
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

impl<'p> Prover<'p> {
    pub(super) fn check_scope(
        &mut self,
        candidate: &Candidate,
        proof: &Proof,
        request: &Request,
        place: &Place<'p>,
        snapshot: &Snapshot,
    ) -> Result<(), Refusal> {
        let sight =
            Rc::clone(self.sights.entry(snapshot.key()).or_insert_with(|| self.project.sight(request.span).into()));
        // Where the file already uses the check, whatever includes the file has what the check needs.
        let is_in_use = self.uses.places_of(candidate.name).any(|span| sight.has_text_at(span));
        if !is_in_use && !proof.macros.iter().all(|name| sight.macros.contains(name)) {
            return Err(Refusal::OutOfScope);
        }
        let own = self.names_round(&place.defined);
        if proof.free.iter().any(|path| own.contains(&path[0])) {
            return Err(Refusal::Captures);
        }
        let is_visible = |path: &[Name]| {
            let declared = lookup(&self.program, UnitId::OWN, place.namespace, path);
            let is_nominated_later = |namespace| {
                let first = self.program.directives(UnitId::OWN).iter().find(|(_, it)| *it == Some(namespace));
                path.len() == 1 && namespace != place.namespace && first.is_some_and(|(at, _)| *at > place.position)
            };
            declared.iter().any(|it| {
                it.position <= place.position
                    && !is_nominated_later(it.namespace)
                    && (is_in_use || sight.has_text_at(it.decl.span))
            })
        };
        let is_there = |path: &Vec<Name>| {
            (1..=path.len()).any(|length| is_visible(&path[..length]))
                || standard::is_declared(path, &sight)
                || self.is_of_toolkit(path, request)
                || self.is_used_nearby(path, place, &sight)
        };
        if proof.free.iter().all(is_there) { Ok(()) } else { Err(Refusal::OutOfScope) }
    }

    /// A name from the header that declares the call itself, or from the one that nvcc includes.
    fn is_of_toolkit(&self, path: &[Name], request: &Request) -> bool {
        let &[name] = path else { return false };
        let status = StatusType::of_type_name(&name)
            .or_else(|| status_of_enumerator(&self.program, name))
            .or_else(|| api::lookup(name).and_then(|_| StatusType::of_library(&name)));
        status == Some(request.status())
            || status == Some(StatusType::Runtime)
                && self.project.sources.role(request.span.file) == FileRole::CudaSource
    }

    /// A header out of sight declares the name, since a function that is compiled with the place uses it and has no such
    /// name of its own.
    fn is_used_nearby(&self, path: &[Name], place: &Place<'p>, sight: &Sight) -> bool {
        let around =
            Vec::from_iter(std::iter::successors(Some(place.namespace), |&it| self.program.namespaces.parent(it)));
        let is_qualified = path.len() > 1;
        let classes = |defined: &Defined| {
            Vec::from_iter(
                defined.classes.iter().filter_map(|it| it.name).chain(defined.decl.qualifier.last().copied()),
            )
        };
        let is_witness = |defined: &Defined<'p>| {
            // A member may have the name from a base that is out of sight.
            let is_alike = is_qualified || classes(defined).is_empty() || classes(defined) == classes(&place.defined);
            is_alike
                && !defined.decl.has_word("using")
                && defined.decl.paths().iter().any(|own| own == path)
                && !self.names_round(defined).contains(&path[0])
        };
        // A `using` after the place may be what lets later functions say the name.
        let directives = self.program.directives(UnitId::OWN).iter().map(|(at, _)| *at);
        let end = directives.filter(|at| *at > place.position).min().unwrap_or(u32::MAX);
        let mentions = |decl: &Decl| path.iter().all(|name| decl.mentions().contains(name));
        self.program.named(UnitId::OWN, path[0]).iter().all(|it| it.is_member || it.position <= place.position)
            && self.program.declarations(UnitId::OWN).iter().any(|declared| {
                (is_qualified || around.contains(&declared.namespace))
                    && declared.position < end
                    && mentions(declared.decl)
                    && sight.has_text_at(declared.decl.span)
                    && functions::defined_in(&self.program, UnitId::OWN, declared.decl, &mentions)
                        .iter()
                        .any(is_witness)
            })
    }

    /// The names that a function, its classes and their bases declare.
    fn names_round(&self, defined: &Defined<'p>) -> Vec<Name> {
        let mut names = functions::declared_names(defined.function);
        let (mut classes, mut next) = (defined.classes.clone(), 0);
        classes.extend(defined.decl.qualifier.iter().flat_map(|name| self.classes_named(*name)));
        while let Some(class) = classes.get(next).copied() {
            next += 1;
            names.extend(class.members.iter().flat_map(|member| member.names.iter().map(|(name, _)| *name)));
            for base in &class.bases {
                let TypeExpr::Named(path) = base else { continue };
                let mut bases = self.classes_named(path.last_name());
                bases.retain(|base| classes.iter().all(|known| !std::ptr::eq(*known, *base)));
                classes.extend(bases);
            }
        }
        names
    }

    fn classes_named(&self, name: Name) -> Vec<&'p Class> {
        let types = self.program.named(UnitId::OWN, name).iter().filter(|it| it.kind == DeclKind::Type);
        let declarations = types.flat_map(|it| functions::parse(&self.program, UnitId::OWN, it.decl));
        declarations.filter_map(|it| if let Declaration::Class(class) = it { Some(&**class) } else { None }).collect()
    }
}

/// The type of status that has this enumerator.
pub fn status_of_enumerator(program: &Program, name: Name) -> Option<StatusType> {
    let declared = program.named(UnitId::PRELUDE, name).iter().find(|it| it.kind == DeclKind::Enumerator)?;
    declared.decl.names.iter().find_map(|(own, _)| StatusType::of_type_name(own))
}
