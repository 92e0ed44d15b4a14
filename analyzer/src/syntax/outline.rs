//! Puts a file's declarations and its includes together.

use std::iter::Peekable;
use std::slice;
use std::sync::Arc;

use super::decl::Inherited;
use super::head::Scope;
use super::split::{Part, PartKind, Splitter};
use super::stream::Stream;
use super::{Decl, Item, Outline};
use crate::preprocess::{Expansion, Token};
use crate::source::Skipped;

/// The declarations in a run of tokens. Expansions that differ only in what they include share one.
#[derive(Debug)]
pub struct Split {
    parts: Vec<Part>,
    skipped: Vec<Skipped>,
}

impl Split {
    fn new(tokens: Arc<[Token]>) -> Split {
        let stream = &Arc::new(Stream::new(tokens));
        let mut splitter = Splitter::new(stream, Scope::Namespace, None, Inherited::default());
        Split { parts: splitter.parts(stream.view(), 0, 0), skipped: splitter.skipped }
    }
}

/// The one declaration that these tokens make.
pub fn declaration_of(tokens: Vec<Token>) -> Option<Arc<Decl>> {
    match <[Part; 1]>::try_from(Split::new(tokens.into()).parts) {
        Ok([Part { kind: PartKind::Decl(decl), .. }]) => Some(decl),
        _ => None,
    }
}

type Include = (usize, Arc<Expansion>);

pub fn outline(expansion: &Expansion) -> Arc<Outline> {
    Arc::clone(expansion.outline.get_or_init(|| {
        let split = expansion.split.get_or_init(|| Split::new(Arc::clone(&expansion.tokens)));
        if !expansion.includes.iter().any(|(at, _)| interrupts(&split.parts, *at)) {
            return assemble(expansion, split, &expansion.includes);
        }
        let (mut tokens, mut includes, mut done) = (Vec::new(), Vec::new(), 0);
        for (at, included) in &expansion.includes {
            tokens.extend(&expansion.tokens[done..*at]);
            done = *at;
            if interrupts(&split.parts, *at) {
                tokens.extend(included.flatten());
            } else {
                includes.push((tokens.len(), Arc::clone(included)));
            }
        }
        tokens.extend(&expansion.tokens[done..]);
        assemble(expansion, &Split::new(tokens.into()), &includes)
    }))
}

/// Whether an include before token `at` lies inside a declaration.
fn interrupts(parts: &[Part], at: usize) -> bool {
    let part = parts.get(parts.partition_point(|part| part.tokens.end <= at));
    part.filter(|part| part.tokens.start < at).is_some_and(|part| match &part.kind {
        PartKind::Namespace { parts, .. } => interrupts(parts, at),
        _ => true,
    })
}

fn assemble(expansion: &Expansion, split: &Split, includes: &[Include]) -> Arc<Outline> {
    let items = items(&split.parts, usize::MAX, &mut includes.iter().peekable());
    Arc::new(Outline { file: expansion.file, items, skipped: split.skipped.clone() })
}

fn items(parts: &[Part], end: usize, includes: &mut Peekable<slice::Iter<Include>>) -> Vec<Item> {
    let include_before = |end: usize, includes: &mut Peekable<slice::Iter<Include>>, items: &mut Vec<Item>| {
        while let Some((_, included)) = includes.next_if(|(at, _)| *at < end) {
            items.push(Item::Include(outline(included)));
        }
    };
    let mut all = Vec::with_capacity(parts.len());
    for part in parts {
        include_before(part.tokens.start + 1, includes, &mut all);
        all.push(match &part.kind {
            &PartKind::Namespace { name, inline, ref parts } => {
                Item::Namespace { name, inline, items: items(parts, part.tokens.end, includes) }
            }
            PartKind::NamespaceAlias { name, target } => Item::NamespaceAlias { name: *name, target: target.clone() },
            PartKind::UsingNamespace(path) => Item::UsingNamespace(path.clone()),
            PartKind::Decl(decl) => Item::Decl(Arc::clone(decl)),
            PartKind::Unread => continue,
        });
    }
    include_before(end, includes, &mut all);
    all
}
