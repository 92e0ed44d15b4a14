//! Measures the share of a folder's CUDA API calls and launches, as found among the preprocessed tokens, that reach
//! the IR. Every declaration is parsed, on one thread.
//!
//! `cargo run --release -p cudalint-analyzer --example parse_share -- FOLDER [--list]`; `--list` shows what was missed or skipped.

#[path = "../checkout/mod.rs"]
mod checkout;
mod walk;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cudalint_base::Name;
use cudalint_base::flags::Flags;
use cudalint_base::source::{Sources, Span};
use cudalint_cuda::api;
use cudalint_syntax::preprocess::{Expansion, Preprocessor, TokenKind};
use cudalint_syntax::{Decl, DeclKind, Item, LAUNCH, Meaning, OutlineCache, PRELUDE};
use rustc_hash::{FxHashMap, FxHashSet};

/// A launch is known by a span that holds its `<<<`, and a call by its name's.
type Site = (Name, Span);

fn sites_in_tokens(expansion: &Expansion, seen: &mut FxHashSet<*const Expansion>, sites: &mut FxHashSet<Site>) {
    for window in expansion.tokens.windows(3) {
        let [before, token, after] = window else { continue };
        let follows_type = before.kind == TokenKind::Word && !matches!(&*before.text, "return" | "else" | "do");
        if after.text == "(" && !follows_type && api::lookup(token.text).is_some() {
            sites.insert((token.text, token.span));
        } else if token.text == "<<" && after.text == "<" && before.text != "operator" {
            sites.insert((LAUNCH.into(), token.span));
        }
    }
    for (_, included) in &expansion.includes {
        if seen.insert(Arc::as_ptr(included)) {
            sites_in_tokens(included, seen, sites);
        }
    }
}

fn declarations<'a>(items: &'a [Item], all: &mut Vec<&'a Arc<Decl>>) {
    for item in items {
        match item {
            Item::Include(outline) => declarations(&outline.items, all),
            Item::Namespace { items, .. } => declarations(items, all),
            Item::Decl(decl) => all.push(decl),
            Item::NamespaceAlias { .. } | Item::UsingNamespace(_) => {}
        }
    }
}

/// What each name means, as if a unit had one scope.
fn meanings(decls: &[&Arc<Decl>]) -> FxHashMap<Name, Meaning> {
    let of = |decl: &Decl, kind| match kind {
        _ if decl.is_template => Meaning::Template,
        DeclKind::Type => Meaning::Type,
        DeclKind::Using => Meaning::Unknown,
        _ => Meaning::Value,
    };
    let unqualified = decls.iter().filter(|decl| decl.qualifier.is_empty());
    unqualified.flat_map(|decl| decl.names.iter().map(|&(name, kind)| (name, of(decl, kind)))).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::path::absolute(std::env::args_os().nth(1).ok_or("usage: parse_share FOLDER [--list]")?)?;
    let paths = checkout::sources(&folder);
    let sources = Sources::new(Box::new(checkout::Disk), PRELUDE);
    let preprocessor = Preprocessor::new(&sources, &paths, &[], &Flags::default(), &HashMap::new());
    let prelude = OutlineCache::default().outline(preprocessor.prelude(&sources));
    let (mut sites, mut expansions, mut places, mut entered) =
        <(FxHashSet<_>, _, FxHashSet<_>, FxHashSet<_>)>::default();
    let mut found = walk::Found::default();
    let (mut outlining, mut tokens) = (Duration::ZERO, 0);
    let is_header =
        |path: &&std::path::PathBuf| path.extension().is_some_and(|it| it != "cu" && it != "cpp" && it != "c");
    // A header is a unit only if nothing includes it.
    for path in paths.iter().filter(|it| !is_header(it)).chain(paths.iter().filter(is_header)) {
        if entered.contains(&sources.id(path)) {
            continue;
        }
        let unit = preprocessor.run(&sources, sources.id(path));
        entered.extend(unit.files);
        sites_in_tokens(&unit.expansion, &mut expansions, &mut sites);
        let started = Instant::now();
        let outline = OutlineCache::default().outline(&unit.expansion);
        outlining += started.elapsed();
        found.outline_skips(&outline);
        let mut decls = Vec::new();
        declarations(&prelude.items, &mut decls);
        declarations(&outline.items, &mut decls);
        let meanings = meanings(&decls);
        for decl in decls.iter().filter(|decl| places.insert((decl.span, decl.token_count(), decl.names.clone()))) {
            tokens += decl.token_count();
            found.add(decl, &|name| meanings.get(&name).copied().unwrap_or(Meaning::Unknown));
        }
    }

    let missed: Vec<_> = sites.iter().filter(|site| !found.has(site)).collect();
    if std::env::args().any(|argument| argument == "--list") {
        let skipped = found.skipped.iter().map(|it| (it.reason.as_str(), it.span));
        let unlisted = found.unlisted.iter().map(|&span| ("not in Decl::calls", span));
        let all = missed.iter().map(|site| ("missed", site.1)).chain(skipped).chain(unlisted);
        let mut lines: Vec<_> = all.map(|(what, span)| describe(&sources, what, span)).collect();
        lines.sort();
        lines.iter().for_each(|line| println!("{line}"));
    }
    for (what, is_launch) in [("API calls", false), ("launches", true)] {
        let is_counted = |site: &&Site| (site.0 == LAUNCH) == is_launch;
        let all = sites.iter().filter(is_counted).count();
        let kept = all - missed.iter().copied().filter(is_counted).count();
        println!("{what}: {kept} of {all} ({:.2}%)", if all == 0 { 100.0 } else { 100.0 * kept as f64 / all as f64 });
    }
    println!("{} places skipped, {} lowered calls not in Decl::calls", found.skipped.len(), found.unlisted.len());
    println!("{tokens} tokens; outlined in {outlining:.2?}, parsed in {:.2?}", found.parsing);
    Ok(())
}

fn describe(sources: &Sources, what: &str, span: Span) -> String {
    let before = sources.snippet(Span { start: 0, end: span.start, ..span });
    let text: String =
        sources.snippet(span).split_whitespace().flat_map(|word| word.chars().chain([' '])).take(120).collect();
    format!(
        "{what}: {}:{}: {}",
        sources.path(span.file).display(),
        before.matches('\n').count() + 1,
        text.escape_debug()
    )
}
