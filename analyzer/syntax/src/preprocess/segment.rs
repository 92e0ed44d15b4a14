//! The stretch of a file from one `#include` to the next, with all that it read and did.
//!
//! This is what units share. A whole header would not do: what it reads depends on which of its own includes came
//! before it. A segment is a pure function of what it read, so it makes no difference which thread recorded it.

use std::sync::{Arc, OnceLock};

use cudalint_base::Name;
use cudalint_base::source::{FileId, Skipped, Span};

use super::Token;
use super::context::Context;
use super::includes::{Header, SearchId};
use super::macros::MacroId;
use super::table::MacroTable;

/// All that a unit carries from one segment to the next.
#[derive(Clone, Default)]
pub struct State {
    pub macros: MacroTable,
    pub context: Context,
    pub counter: u32,
}

#[derive(Default)]
pub struct Reads {
    pub context: Context,
    pub defined: Vec<(Name, MacroId)>,
    pub undefined: Vec<Name>,
    pub counter: Option<u32>,
    /// The answers of `__has_include`.
    pub headers: Vec<(Header, bool)>,
}

#[derive(Default)]
pub struct Effects {
    pub macros: Vec<(Name, Option<MacroId>)>,
    pub context: Context,
    pub counted: u32,
    /// Has `#pragma once`.
    pub once: bool,
    pub errors: Vec<Span>,
    pub skipped: Vec<Skipped>,
    pub work: usize,
}

/// The `#include` that ends a segment.
pub struct Include {
    pub header: Header,
    pub span: Span,
    pub directive: usize,
    /// What the first search found. Most projects have only one search path.
    pub found: OnceLock<(SearchId, Option<FileId>)>,
}

pub struct Segment {
    pub reads: Reads,
    pub effects: Effects,
    pub tokens: Arc<[Token]>,
    pub include: Option<Include>,
}

impl Segment {
    pub fn holds_in(&self, state: &State, exists: impl Fn(Header) -> bool) -> bool {
        let reads = &self.reads;
        reads.context == state.context
            && reads.counter.is_none_or(|counter| counter == state.counter)
            && reads.defined.iter().all(|&(name, id)| state.macros.get(name) == Some(id))
            && reads.undefined.iter().all(|&name| state.macros.get(name).is_none())
            && reads.headers.iter().all(|&(header, answer)| exists(header) == answer)
    }

    pub fn replay(&self, state: &mut State) {
        for &(name, definition) in &self.effects.macros {
            state.macros.set(name, definition);
        }
        state.context.clone_from(&self.effects.context);
        state.counter += self.effects.counted;
    }
}

/// The recorded segments that start at one place: a list that only grows, and is read without a lock.
#[derive(Default)]
pub struct Recordings(OnceLock<Box<(Segment, Recordings)>>);

impl Recordings {
    /// Past this many, searching costs more than expanding again.
    const MOST: usize = 64;

    pub fn iter(&self) -> impl Iterator<Item = &Segment> {
        std::iter::successors(self.0.get(), |node| node.1.0.get()).map(|node| &node.0)
    }

    /// Gives the segment back if the list is full.
    pub fn keep(&self, segment: Segment) -> Result<&Segment, Box<(Segment, Recordings)>> {
        let mut node = Box::new((segment, Recordings::default()));
        let mut link = self;
        for _ in 0..Recordings::MOST {
            let refused = link.0.set(node).err();
            let held = link.0.wait();
            match refused {
                None => return Ok(&held.0),
                Some(refused) => (node, link) = (refused, &held.1),
            }
        }
        Err(node)
    }
}
