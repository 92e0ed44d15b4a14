//! Parses a normalized fragment with tree-sitter, and turns the tree into IR. The tree is dropped at once.

mod expression;
mod statement;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use smallvec::SmallVec;
use tree_sitter::{Language, Node, Parser, TreeCursor};

use super::normalize::Fragment;
use super::reader::Reader;
use super::stream::View;
use crate::ir::{Expr, Stmt};
use crate::normalize::WordRole;

static LANGUAGE: LazyLock<Language> = LazyLock::new(|| tree_sitter_cpp::LANGUAGE.into());

/// The names of node kinds, by id. Asking a node for its kind measures and validates a C string each time.
static KINDS: LazyLock<Vec<&'static str>> = LazyLock::new(|| {
    (0..LANGUAGE.node_kind_count() as u16).map(|id| LANGUAGE.node_kind_for_id(id).unwrap_or_default()).collect()
});

thread_local! {
    static PARSER: RefCell<Option<Parser>> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&LANGUAGE).ok().map(|()| parser)
    });
}

struct Lowering<'a, 'r, 't> {
    reader: &'a mut Reader<'r>,
    view: View<'a>,
    fragment: &'a mut Fragment,
    piece_at: Vec<u32>,
    cursor: TreeCursor<'t>,
    depth: usize,
    deepest: usize,
    allowed: usize,
}

type Children<'t> = SmallVec<[Node<'t>; 5]>;

/// The block that a fragment holds.
pub fn body(reader: &mut Reader, view: View, fragment: &mut Fragment) -> Option<Stmt> {
    lower(reader, view, fragment, |lowering, root| match lowering.children(root)[..] {
        [block] if kind(block) == "compound_statement" => Some(lowering.statement(block)),
        _ => None,
    })
}

/// The operand of the `return` that a fragment holds.
pub fn returned(reader: &mut Reader, view: View, fragment: &mut Fragment) -> Option<Expr> {
    lower(reader, view, fragment, |lowering, root| {
        let value = root.child(0)?.child(1).filter(|_| !root.has_error())?;
        Some(lowering.expression(value))
    })
}

fn lower<T>(
    reader: &mut Reader,
    view: View,
    fragment: &mut Fragment,
    read: impl for<'t> FnOnce(&mut Lowering<'_, '_, 't>, Node<'t>) -> Option<T>,
) -> Option<T> {
    let (text, piece_at) = fragment.text();
    let tree = PARSER.with_borrow_mut(|parser| parser.as_mut()?.parse(&text, None))?;
    let allowed = Limit::AllSyntaxDepth.value().saturating_sub(reader.height).min(Limit::SyntaxDepth.value());
    let mut lowering =
        Lowering { reader, view, fragment, piece_at, cursor: tree.walk(), depth: 0, deepest: 0, allowed };
    let result = read(&mut lowering, tree.root_node());
    lowering.reader.height += lowering.deepest;
    result
}

fn kind(node: Node) -> &'static str {
    KINDS.get(usize::from(node.kind_id())).copied().unwrap_or("ERROR")
}

impl<'t> Lowering<'_, '_, 't> {
    fn children(&mut self, node: Node<'t>) -> Children<'t> {
        let mut children = Children::new();
        self.cursor.reset(node);
        let mut has_more = self.cursor.goto_first_child();
        while has_more {
            children.push(self.cursor.node());
            has_more = self.cursor.goto_next_sibling();
        }
        children
    }

    fn piece(&self, byte: usize) -> usize {
        self.piece_at.get(byte).map_or(self.fragment.pieces.len() - 1, |&piece| piece as usize)
    }

    /// The role of the node's first piece.
    fn role(&self, node: Node) -> &WordRole {
        &self.fragment.pieces[self.piece(node.start_byte())].role
    }

    fn take_role(&mut self, node: Node) -> WordRole {
        let piece = self.piece(node.start_byte());
        std::mem::take(&mut self.fragment.pieces[piece].role)
    }

    fn tokens(&self, node: Node) -> Range<usize> {
        let tokens = |byte| &self.fragment.pieces[self.piece(byte)].tokens;
        tokens(node.start_byte()).start..tokens(node.end_byte().saturating_sub(1)).end.min(self.view.end)
    }

    fn span(&self, node: Node) -> Span {
        self.view.span(self.tokens(node))
    }

    /// Runs `read`, which adds up to `levels` to the IR, and records why if it gives nothing.
    fn descend<T>(&mut self, node: Node, levels: usize, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += levels;
        self.deepest = self.deepest.max(self.depth);
        let fits = self.depth <= self.allowed;
        let result = if fits { read(self) } else { None };
        self.depth -= levels;
        if result.is_none() {
            self.reader.skip(
                self.view,
                self.tokens(node),
                if fits { "code could not be parsed" } else { "nested too deeply" },
            );
        }
        result
    }
}
