//! `--inspect`: what the analyzer knows at one line.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use cudalint_base::limits::Limit;
use cudalint_base::source::{Sources, Span};
use cudalint_events::When;
use cudalint_events::sighting::Sighting;

use cudalint_rules::{Selection, describe_assumption};

use crate::contents;
use crate::coverage::describe;
use crate::document::count_lines;
use crate::escape::printable;
use crate::input::discover::Discovery;
use crate::locate::Locator;
use crate::output::plural;

/// More paths than this are only counted.
const MAX_PATHS: usize = 8;
/// Of the limits that were met on the way to the line, the latest.
const MAX_CUTS: usize = 6;

pub fn page(found: &Discovery, path: &Path, line: usize, cwd: &Path) -> Result<String> {
    let scope = found.scopes.iter().find(|scope| scope.named.contains(path));
    let scope = scope.with_context(|| format!("{} is not a source file that would be linted", path.display()))?;
    let mut project = scope.project(&found.disk, None);
    let file = project.sources.id(path);
    project.sources.text(file).map_err(|reason| anyhow!("{}: {reason}", path.display()))?;
    let document = Locator::new(&project.sources, cwd).document(file).clone();
    let lines = count_lines(&document.text);
    ensure!(line <= lines, "{} has {}", document.name, plural(lines, "line"));
    let range = document.line_range(line);
    let watched = Span { file, start: range.start as u32, end: range.end as u32 };
    project.watched = vec![watched];
    let outcome = cudalint_analyzer::lint(&project, &[file], &Selection::of(&[]), &|_, _| {});

    let mut writer =
        Writer { sources: &project.sources, locator: Locator::new(&project.sources, cwd), lines: Vec::new() };
    writer.lines.push(format!("{}:{line}: {}", document.name, document.text[range].trim()));
    let mut paths: Vec<_> = outcome.sightings.iter().filter(|it| it.when == When::Before).collect();
    // A statement that starts on the line comes before one that only spans it, as one with a lambda in it does.
    let rank = |it: &Sighting| {
        (it.statement.start < watched.start, it.statement.start.abs_diff(watched.start), Reverse(it.statement.end))
    };
    let first = paths.iter().map(|it| rank(it)).min();
    paths.retain(|it| Some(rank(it)) == first);
    if paths.iter().any(|it| it.is_exact) {
        paths.retain(|it| it.is_exact);
    }
    paths.iter().take(MAX_PATHS).for_each(|path| writer.path(path));
    match paths.len() {
        0 => writer.section(
            "No path gets to a statement here. It may be in no function that leads to CUDA, or behind an `#if`.",
        ),
        1..=MAX_PATHS => {}
        count => writer.section(&format!("And {}.", plural(count - MAX_PATHS, "more path"))),
    }
    let is_here = |span: &Span| watched.contains(Span { end: span.start, ..*span });
    let launches: BTreeSet<_> = outcome.coverage.launches.iter().filter(|it| is_here(&it.0)).map(|it| it.1).collect();
    launches.into_iter().for_each(|check| writer.section(&format!("Launch: {}.", describe(check).1)));
    let cuts: BTreeSet<_> = outcome.coverage.cuts.iter().filter(|it| is_here(&it.1)).map(|it| it.0).collect();
    let skipped: Vec<_> = outcome.skipped.iter().filter(|it| is_here(&it.span) || it.span.contains(watched)).collect();
    if !cuts.is_empty() || !skipped.is_empty() {
        writer.section("Cut short at this line:");
        writer.lines.extend(cuts.into_iter().map(|limit| format!("  {}", cut(limit))));
        writer.lines.extend(skipped.into_iter().map(|it| format!("  skipped {}", it.reason)));
    }
    Ok(writer.lines.iter().map(|line| printable(line) + "\n").collect())
}

struct Writer<'a> {
    sources: &'a Sources,
    locator: Locator<'a>,
    lines: Vec<String>,
}

fn cut(limit: Limit) -> String {
    let row = limit.row();
    format!("{} ({}): {}", row.name, row.value, row.past.split(". ").next().unwrap_or_default())
}

impl Writer<'_> {
    fn section(&mut self, heading: &str) {
        self.lines.extend([String::new(), heading.to_owned()]);
    }

    fn path(&mut self, path: &Sighting) {
        let chain: Vec<_> = path.chain.iter().map(|name| format!("`{name}`")).collect();
        let seen = if path.is_exact { "" } else { ", on a path that the rules on memory do not see" };
        self.section(&format!("Reached from {}{seen}:", chain.join(" > ")));
        for (name, content) in &path.variables {
            let content = contents::describe(content, self.sources, &mut self.locator);
            self.lines.push(format!("  {name}: {}", content.as_deref().unwrap_or("unknown")));
        }
        for assumption in &path.assumptions {
            let (claim, place) = (describe_assumption(assumption, self.sources), self.locator.line(assumption.span));
            self.lines.push(format!("  assuming that {claim} ({place})"));
        }
        for &(limit, span) in &path.cuts[path.cuts.len().saturating_sub(MAX_CUTS)..] {
            self.lines.push(format!("  after a cut at {}, by {}", self.locator.line(span), cut(limit)));
        }
    }
}
