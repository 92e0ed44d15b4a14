//! Expands a candidate under every definition that its macros may have, and sums up what all the expansions do.

use std::rc::Rc;
use std::sync::Arc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_events::finding::Request;
use cudalint_sema::{Program, UnitId};
use cudalint_syntax::ir::{Declaration, Function, Stmt, StmtKind};
use cudalint_syntax::preprocess::snapshot::{Definition, Snapshot};
use cudalint_syntax::{Decl, declaration_of};

use super::behaviour::{self, Behaviour, Usage};
use super::candidates::{CALL, Candidate, last_segment};
use super::place::Place;
use super::{Prover, Refusal, functions};

const WRAPPER: &str = "__cudalint_check";

/// What holds of a candidate wherever the same macros are in force.
#[derive(Default)]
pub struct Proof {
    pub behaviour: Behaviour,
    /// With its semicolon, it can stand before an `else`.
    pub is_closed: bool,
    /// The names that it declares, and those that it takes from its surroundings.
    pub declared: Vec<Name>,
    pub free: Vec<Vec<Name>>,
    /// The project's macros that have a part in it.
    pub macros: Vec<Name>,
}

/// A function with this body, and the definitions that went into it.
fn expand(snapshot: &Snapshot, body: &str, redefined: &[Definition]) -> Option<(Arc<Decl>, Vec<Definition>)> {
    let (tokens, used) = snapshot.expand(&format!("void {WRAPPER}() {{ {body} }}"), redefined)?;
    Some((declaration_of(tokens)?, used))
}

/// `None` where any of it could not be parsed.
fn parse<'d>(program: &Program, decl: &'d Decl) -> Option<(&'d Function, &'d [Stmt])> {
    let parsed = decl.parse(&|name| program.meaning(UnitId::OWN, name));
    let ([Declaration::Function(function)], []) = (&parsed.declarations[..], &parsed.skipped[..]) else { return None };
    match &functions::body(function)?.kind {
        StmtKind::Block(statements) => Some((function, statements)),
        _ => None,
    }
}

fn is_one_statement(statements: &[Stmt]) -> bool {
    matches!(statements, [first, rest @ ..]
        if !matches!(first.kind, StmtKind::Declare(_)) && rest.iter().all(|it| matches!(it.kind, StmtKind::Empty)))
}

impl<'p> Prover<'p> {
    pub(super) fn proof(
        &mut self,
        candidate: &Candidate,
        request: &Request,
        place: &Place<'p>,
        snapshot: &Snapshot,
    ) -> Result<Rc<Proof>, Refusal> {
        let key = (snapshot.key(), candidate.text.clone(), request.status(), place.namespace);
        if !self.proofs.contains_key(&key) {
            let proof = self.prove_all(candidate, request, place, snapshot).map(Rc::new);
            self.proofs.insert(key.clone(), proof);
        }
        self.proofs[&key].clone()
    }

    fn prove_all(
        &mut self,
        candidate: &Candidate,
        request: &Request,
        place: &Place<'p>,
        snapshot: &Snapshot,
    ) -> Result<Proof, Refusal> {
        let (mut proof, mut pending, mut tried) = (Proof { is_closed: true, ..Proof::default() }, vec![Vec::new()], 0);
        while let Some(redefined) = pending.pop() {
            tried += 1;
            if tried > Limit::ExpansionsOfCheck.value() {
                return Err(Refusal::Evaluation);
            }
            let used = self.prove_one(candidate, request, place, snapshot, &redefined, &mut proof)?;
            // Another configuration may do nothing about a failure. This one must.
            if !proof.behaviour.reports {
                return Err(Refusal::NoCheck);
            }
            let last = redefined.last().and_then(|last| used.iter().position(|it| it.name == last.name));
            for own in used.iter().skip(last.map_or(0, |last| last + 1)).filter(|it| !it.span.is_built_in()) {
                let others = self.other_definitions(own, request.span).ok_or(Refusal::OutOfScope)?;
                pending.extend(others.into_iter().map(|other| [&redefined[..], &[other]].concat()));
                // A macro that is sure to be there where an outer one is defined comes with that one.
                let mut outer =
                    used.iter().take_while(|it| it.name != own.name).filter(|it| it.span.file == own.span.file);
                if !outer.any(|it| self.project.sight(it.span).macros.contains(&own.name)) {
                    proof.macros.push(own.name);
                }
            }
        }
        Ok(proof)
    }

    /// `None` where the macro may be undefined again.
    fn other_definitions(&mut self, own: &Definition, place: Span) -> Option<Vec<Definition>> {
        let all = self.definitions.get_or_insert_with(|| self.project.definitions(self.root)).get(&own.name)?;
        let earlier = all.iter().filter(|(line, _)| line.file != place.file || line.start < place.start);
        earlier.map(|(_, definition)| *definition).filter(|it| *it != Some(*own)).collect()
    }

    /// Adds one expansion to the proof, and returns the definitions that went into it.
    fn prove_one(
        &mut self,
        candidate: &Candidate,
        request: &Request,
        place: &Place<'p>,
        snapshot: &Snapshot,
        redefined: &[Definition],
        proof: &mut Proof,
    ) -> Result<Vec<Definition>, Refusal> {
        let text = &candidate.text;
        let (decl, used) = expand(snapshot, &format!("{text};"), redefined).ok_or(Refusal::NotOneStatement)?;
        let mut paths = decl.paths();
        if paths.iter().filter(|path| path[..] == [CALL]).count() != usize::from(candidate.takes_call()) {
            return Err(Refusal::Evaluation);
        }
        let (function, statements) = parse(&self.program, &decl).ok_or(Refusal::NotOneStatement)?;
        let declared = functions::declared_names(function);
        paths.retain(|path| !declared.contains(&path[0]) && path[0] != CALL && path[0] != WRAPPER);
        // Another configuration's macro may come with helpers of its own.
        let comes_with = |name: Name, Definition { span, .. }: &Definition| {
            self.project.lexed(span.file).is_some_and(|lexed| {
                let text = (0..=lexed.directives.len()).flat_map(|at| lexed.text_before(at));
                text.take_while(|word| word.start < span.start).any(|word| word.text == name)
            })
        };
        paths.retain(|path| {
            proof.free.contains(path)
                || !self.program.named(UnitId::OWN, path[0]).is_empty()
                || !redefined.iter().any(|definition| comes_with(path[0], definition))
        });
        let is_out_of_sight = snapshot.parameters(candidate.name).is_none()
            && self.program.named(UnitId::OWN, last_segment(&candidate.name)).is_empty();
        if is_out_of_sight && candidate.is_configured {
            // The user vouches for it.
            proof.behaviour = Behaviour { exits: true, throws: true, reports: true, ..Behaviour::default() };
            (proof.is_closed, proof.free) = (false, paths);
            return Ok(Vec::new());
        }
        if !is_one_statement(statements) {
            return Err(Refusal::NotOneStatement);
        }
        let usage = Usage {
            status: request.status(),
            reads_last_error: !candidate.takes_call(),
            is_known_to_compile: self.uses.has_round(candidate.name, request.status()),
            namespace: place.namespace,
        };
        let found = behaviour::of(&mut self.program, statements, usage)?;
        let before_else = expand(snapshot, &format!("if (0) {text}; else;"), redefined);
        let before_else = before_else.as_ref().and_then(|(decl, _)| parse(&self.program, decl));
        proof.is_closed &=
            matches!(before_else, Some((_, [Stmt { kind: StmtKind::If { otherwise: Some(_), .. }, .. }])));
        proof.behaviour.add(found);
        proof.declared.extend(declared);
        proof.free.extend(paths);
        Ok(used)
    }
}
