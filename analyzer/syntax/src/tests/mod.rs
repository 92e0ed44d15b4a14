//! From text to outlines and IR. In these tests `T` is a type, `V` a template, and `a` to `n` are values.

mod declarations;
mod expressions;
mod limits;
mod outlines;
mod show;
mod statements;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cudalint_base::flags::Flags;
use cudalint_base::source::Sources;

use self::show::Show;
use super::*;
use crate::PRELUDE;
use crate::preprocess::Preprocessor;

fn meaning(name: Name) -> Meaning {
    match name.as_bytes() {
        b"T" => Meaning::Type,
        b"V" => Meaning::Template,
        [b'a'..=b'n'] => Meaning::Value,
        _ => Meaning::Unknown,
    }
}

struct Setup {
    sources: Sources,
    preprocessor: Preprocessor,
    outlines: OutlineCache,
}

impl Setup {
    fn new(files: &[(&str, &str)]) -> Setup {
        let files: HashMap<PathBuf, Vec<u8>> = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
        let sources = Sources::new(Box::new(files), PRELUDE);
        Setup {
            preprocessor: Preprocessor::new(&sources, &[], &[], &Flags::default(), &HashMap::new()),
            sources,
            outlines: OutlineCache::default(),
        }
    }

    fn outline(&self, path: &str) -> Arc<Outline> {
        self.outlines.outline(&self.preprocessor.run(&self.sources, self.sources.id(Path::new(path))).expansion)
    }
}

fn decls(items: &[Item]) -> Vec<Arc<Decl>> {
    let of_item = |item: &Item| match item {
        Item::Include(outline) => decls(&outline.items),
        Item::Namespace { items, .. } => decls(items),
        Item::Decl(decl) => vec![Arc::clone(decl)],
        Item::NamespaceAlias { .. } | Item::UsingNamespace(_) => Vec::new(),
    };
    items.iter().flat_map(of_item).collect()
}

/// A file's IR as text, and the text of what was skipped.
fn lowered(source: &str) -> (String, Vec<String>) {
    let setup = Setup::new(&[("/a.cu", source)]);
    let outline = setup.outline("/a.cu");
    let decls = decls(&outline.items);
    let parsed: Vec<&Parsed> = decls.iter().map(|decl| decl.parse(&meaning)).collect();
    let shown: Vec<String> =
        parsed.iter().filter(|it| !it.declarations.is_empty()).map(|it| it.declarations.show()).collect();
    let skipped = outline.skipped.iter().chain(parsed.iter().flat_map(|it| &it.skipped));
    (shown.join("; "), skipped.map(|it| setup.sources.snippet(it.span).to_owned()).collect())
}

fn lowered_body(source: &str) -> (String, Vec<String>) {
    let (shown, skipped) = lowered(&format!("void run() {{ {source} }}"));
    let body = shown.strip_prefix("run() -> void {").and_then(|rest| rest.strip_suffix('}'));
    (body.unwrap_or(&shown).to_owned(), skipped)
}

/// Compares every case, so that one run shows all that differ. Nothing may be skipped.
#[track_caller]
fn check_all(cases: &[(&str, &str)], lower: impl Fn(&str) -> (String, Vec<String>)) {
    let mut wrong = String::new();
    for &(source, expected) in cases {
        let (shown, skipped) = lower(source);
        if shown != expected || !skipped.is_empty() {
            wrong += &format!("\n{source}\n  expected {expected}\n       got {shown}\n   skipped {skipped:?}");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}
