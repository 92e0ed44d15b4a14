//! The code that a job's analysis can get to, going by names alone.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Configuration, Job, Project};
use crate::Name;
use crate::source::{FileId, Span};
use crate::syntax::{Decl, Item};

fn collect<'a>(items: &'a [Item], decls: &mut Vec<&'a Decl>) {
    let mut pending = vec![items];
    while let Some(items) = pending.pop() {
        for item in items {
            match item {
                Item::Include(included) => pending.push(&included.items),
                Item::Namespace { items, .. } => pending.push(items),
                Item::Decl(decl) => decls.push(decl),
                _ => {}
            }
        }
    }
}

/// Whether each declaration is in the job's own files, or is named by one that is reached. A class brings the members
/// that are defined outside it, and an operator is used without being named.
fn reached(job: &Job, decls: &[&Decl]) -> Vec<bool> {
    let (mut by_name, mut pending): (FxHashMap<Name, Vec<usize>>, Vec<usize>) = Default::default();
    for (at, decl) in decls.iter().enumerate() {
        let names = || decl.names.iter().map(|it| it.0);
        names().chain(decl.qualifier.last().copied()).for_each(|name| by_name.entry(name).or_default().push(at));
        let is_operator = decl.qualifier.is_empty() && names().any(|name| name.starts_with("operator"));
        if is_operator || job.owned.contains(&decl.span.file) {
            pending.push(at);
        }
    }
    let mut reached = vec![false; decls.len()];
    while let Some(at) = pending.pop() {
        if !std::mem::replace(&mut reached[at], true) {
            pending.extend(decls[at].mentions().iter().filter_map(|name| by_name.remove(name)).flatten());
        }
    }
    reached
}

impl Project {
    /// The tokens of these units, without the declarations that the job cannot reach. `None` at an `#error`.
    pub(super) fn reachable_code(
        &self,
        job: &Job,
        roots: &[FileId],
        configuration: Configuration,
    ) -> Option<Vec<(Span, Name)>> {
        let units: Vec<Arc<_>> = roots.iter().map(|&root| self.unit(root, configuration)).collect::<Option<_>>()?;
        let mut decls = Vec::new();
        units.iter().for_each(|unit| collect(&unit.outline.items, &mut decls));
        let mut places = Vec::from_iter(decls.iter().map(|decl| decl.span).zip(reached(job, &decls)));
        places.sort_by_key(|(span, _)| (span.file.index(), span.start));
        // The declarations from one use of a macro share a place, which is reached if any of them is.
        places.dedup_by(|(next, is_next_reached), (span, is_reached)| {
            let overlaps = next.file == span.file && next.start < span.end;
            if overlaps {
                (span.end, *is_reached) = (span.end.max(next.end), *is_reached || *is_next_reached);
            }
            overlaps
        });
        let is_reached = |token: Span| {
            let after =
                places.partition_point(|(it, _)| (it.file.index(), it.start) <= (token.file.index(), token.start));
            places[..after].last().is_none_or(|&(span, is_reached)| is_reached || !span.contains(token))
        };
        let mut code = Vec::new();
        for &root in roots {
            self.prepared(root, configuration).preprocessed.expansion.each_file(&mut |_, tokens| {
                code.extend(tokens.iter().filter(|token| is_reached(token.span)).map(|token| (token.span, token.text)));
            });
        }
        Some(code)
    }
}
