//! Puts a file's declarations and its includes together.

use std::iter::Peekable;
use std::slice;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cudalint_base::address;
use cudalint_base::hash::mix;
use cudalint_base::source::{PerFile, Skipped};
use rustc_hash::FxHashMap;

use super::decl::Inherited;
use super::head::Scope;
use super::split::{Part, PartKind, Splitter};
use super::stream::Stream;
use super::{Decl, Item, Outline};
use crate::preprocess::{Expansion, Token};

/// The declarations in a run of tokens. Expansions that differ only in what they include share one.
#[derive(Debug)]
pub(crate) struct Split {
    parts: Vec<Part>,
    skipped: Vec<Skipped>,
    /// A hash of the tokens.
    key: u64,
}

impl Split {
    fn new(tokens: Arc<[Token]>) -> Split {
        let key = tokens.iter().fold(0, |key, it| mix(key, address(it.text) as u64));
        let stream = &Arc::new(Stream::new(tokens));
        let mut splitter = Splitter::new(stream, Scope::Namespace, None, Inherited::default());
        Split { parts: splitter.parts(stream.view(), 0, 0), skipped: splitter.skipped, key }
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

/// What has been made of each header, so that the units which include it split it into declarations once.
#[derive(Default)]
pub struct OutlineCache {
    outlines: PerFile<ByAddress<Expansion, Outline>>,
    splits: PerFile<ByAddress<[Token], Split>>,
}

/// Values by the address of a shared key, which is kept alive so that no other takes its place.
struct ByAddress<K: ?Sized, V>(Mutex<FxHashMap<usize, Arc<Slot<K, V>>>>);

type Slot<K, V> = (Arc<K>, OnceLock<Arc<V>>);

impl<K: ?Sized, V> Default for ByAddress<K, V> {
    fn default() -> Self {
        ByAddress(Mutex::default())
    }
}

impl<K: ?Sized, V> ByAddress<K, V> {
    fn get(&self, key: &Arc<K>, make: impl FnOnce() -> V) -> Arc<V> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.entry(Arc::as_ptr(key).addr()).or_insert_with(|| Arc::new((Arc::clone(key), OnceLock::new())));
        let slot = Arc::clone(slot);
        drop(slots);
        Arc::clone(slot.1.get_or_init(|| Arc::new(make())))
    }
}

impl OutlineCache {
    /// The outline of a unit. The outlines of its headers are cached, but its own is not.
    pub fn outline(&self, root: &Expansion) -> Arc<Outline> {
        Arc::new(self.make(root, &Split::new(Arc::clone(&root.tokens))))
    }

    fn of_header(&self, header: &Arc<Expansion>) -> Arc<Outline> {
        if !header.is_kept {
            return self.outline(header);
        }
        self.outlines.get(header.file).get(header, || {
            let split = self.splits.get(header.file).get(&header.tokens, || Split::new(Arc::clone(&header.tokens)));
            self.make(header, &split)
        })
    }

    fn make(&self, expansion: &Expansion, split: &Split) -> Outline {
        if !expansion.includes.iter().any(|(at, _)| interrupts(&split.parts, *at)) {
            return self.assemble(expansion, split, &expansion.includes);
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
        self.assemble(expansion, &Split::new(tokens.into()), &includes)
    }

    fn assemble(&self, expansion: &Expansion, split: &Split, includes: &[Include]) -> Outline {
        let items = self.items(&split.parts, usize::MAX, &mut includes.iter().peekable());
        Outline {
            file: expansion.file,
            declarations: count(&items),
            key: key_with(split.key, &items),
            items,
            skipped: split.skipped.clone(),
        }
    }

    fn items(&self, parts: &[Part], end: usize, includes: &mut Peekable<slice::Iter<Include>>) -> Vec<Item> {
        let include_before = |end: usize, includes: &mut Peekable<slice::Iter<Include>>, items: &mut Vec<Item>| {
            while let Some((_, included)) = includes.next_if(|(at, _)| *at < end) {
                items.push(Item::Include(self.of_header(included)));
            }
        };
        let mut all = Vec::with_capacity(parts.len());
        for part in parts {
            include_before(part.tokens.start + 1, includes, &mut all);
            all.push(match &part.kind {
                &PartKind::Namespace { name, inline, ref parts } => {
                    Item::Namespace { name, inline, items: self.items(parts, part.tokens.end, includes) }
                }
                PartKind::NamespaceAlias { name, target } => {
                    Item::NamespaceAlias { name: *name, target: target.clone() }
                }
                PartKind::UsingNamespace(path) => Item::UsingNamespace(path.clone()),
                PartKind::Decl(decl) => Item::Decl(Arc::clone(decl)),
                PartKind::Unread => continue,
            });
        }
        include_before(end, includes, &mut all);
        all
    }
}

fn key_with(own: u64, items: &[Item]) -> u64 {
    items.iter().fold(own, |key, item| match item {
        Item::Include(outline) => mix(key, outline.key),
        Item::Namespace { items, .. } => key_with(key, items),
        _ => key.rotate_left(1),
    })
}

fn count(items: &[Item]) -> usize {
    let of = |item: &Item| match item {
        Item::Include(outline) => outline.declarations,
        Item::Namespace { items, .. } => count(items),
        Item::Decl(_) => 1,
        Item::NamespaceAlias { .. } | Item::UsingNamespace(_) => 0,
    };
    items.iter().map(of).sum()
}

/// Whether an include before token `at` lies inside a declaration.
fn interrupts(parts: &[Part], at: usize) -> bool {
    let part = parts.get(parts.partition_point(|part| part.tokens.end <= at));
    part.filter(|part| part.tokens.start < at).is_some_and(|part| match &part.kind {
        PartKind::Namespace { parts, .. } => interrupts(parts, at),
        _ => true,
    })
}
