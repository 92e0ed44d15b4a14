//! Turns the rules' wishes for fixes into edits, where the analyzer proves them safe.

use cudalint_base::configuration::Configuration;
use cudalint_base::source::{FileId, Sources, Span};
use cudalint_events::finding::{Edit, Finding, Fix, RIGHT_ELSEWHERE, Request, Wanted};
use cudalint_project::Project;
use cudalint_project::cache::Subject;
use cudalint_repair::Repair;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::recovery::guarded;
use crate::torch_fixes;

const CLEAR: &str = "(void)cudaGetLastError();";

/// Each finding comes with its wish, and the configuration in which its code is compiled.
pub(crate) fn add_fixes(project: &Project, wishes: Vec<(Finding, Option<Wanted>, Configuration)>) -> Vec<Finding> {
    let mut findings = Vec::with_capacity(wishes.len());
    let mut by_file = FxHashMap::<(FileId, Configuration), Vec<(usize, Request)>>::default();
    for (at, (mut finding, wanted, configuration)) in wishes.into_iter().enumerate() {
        match wanted {
            Some(Wanted::Check(request)) => {
                by_file.entry((request.span.file, configuration)).or_default().push((at, request))
            }
            Some(Wanted::Rename { call, name, to }) => {
                let prove = || cudalint_repair::may_replace_release(project, configuration, call);
                if guarded(|| project.cached(&(Subject::Release, (configuration, call)), prove)).unwrap_or_default() {
                    let edits = vec![Edit { span: name, text: to.into() }];
                    finding.fix = Some(Fix { message: format!("call `{to}` instead"), edits });
                } else {
                    finding.no_fix = Some(RIGHT_ELSEWHERE);
                }
            }
            Some(Wanted::CurrentStream { launch, arguments }) => {
                settle(&mut finding, torch_fixes::current_stream(project, launch, arguments))
            }
            Some(Wanted::Guard { body, tensor }) => settle(&mut finding, torch_fixes::guard(project, body, tensor)),
            Some(Wanted::Widen { product, is_signed }) => {
                settle(&mut finding, widen(&project.sources, product, is_signed))
            }
            Some(Wanted::Refused(reason)) => finding.no_fix = Some(reason),
            None => {}
        }
        findings.push(finding);
    }
    let prove = |((_, configuration), requests): (_, Vec<(usize, Request)>)| {
        let (indices, requests): (Vec<_>, Vec<_>) = requests.into_iter().unzip();
        let (key, prove) = ((Subject::Checks, (configuration, &requests)), || {
            cudalint_repair::prove(project, configuration, &requests)
        });
        let repairs = guarded(|| project.cached(&key, prove)).unwrap_or_default();
        indices.into_iter().zip(repairs)
    };
    for (at, repair) in Vec::from_iter(by_file).into_par_iter().flat_map_iter(prove).collect::<Vec<_>>() {
        let finding = &mut findings[at];
        match repair {
            Ok(repair) => finding.fix = Some(fix(repair, finding.span, &project.sources)),
            Err(refusal) => finding.no_fix = Some(refusal.reason()),
        }
    }
    findings
}

/// Starts a product with `1LL *`. Unlike a cast, that needs no header and no parentheses, in C as in C++.
fn widen(sources: &Sources, product: Span, is_signed: bool) -> Result<Fix, &'static str> {
    let text = sources.snippet(product);
    let mut depths = text.chars().scan(0, |depth, it| {
        *depth += i32::from(matches!(it, '(' | '[')) - i32::from(matches!(it, ')' | ']'));
        Some((it, *depth))
    });
    // A product that a macro makes has the place of the macro's use, or of its arguments.
    let is_written = depths.clone().any(|it| it == ('*', 0)) && depths.all(|it| it.1 >= 0 && it != (',', 0));
    let one = if is_signed { "1LL * " } else { "1ULL * " };
    let edits = vec![Edit { span: Span { end: product.start, ..product }, text: one.into() }];
    is_written
        .then(|| Fix { message: format!("start the product with `{}`", one.trim_end()), edits })
        .ok_or("the product is inside a macro")
}

fn settle(finding: &mut Finding, fix: Result<Fix, &'static str>) {
    match fix {
        Ok(fix) => finding.fix = Some(fix),
        Err(reason) => finding.no_fix = Some(reason),
    }
}

fn fix(repair: Repair, call: Span, sources: &Sources) -> Fix {
    let insert = |at: u32, text: String| Edit { span: Span { start: at, end: at, ..call }, text };
    let (statement, semicolon, is_in_block, clears_first) = match repair {
        Repair::Wrap(name) => {
            let edits = vec![insert(call.start, format!("{name}(")), insert(call.end, ")".into())];
            return Fix { message: format!("wrap it in `{name}`"), edits };
        }
        Repair::Follow { statement, semicolon, is_in_block, clears_first } => {
            (statement, semicolon, is_in_block, clears_first)
        }
    };
    let text = sources.text(call.file).unwrap_or_default();
    let (before, after) = (&text[..call.start as usize], &text[semicolon.end as usize..]);
    let line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
    let rest = after.split(['\n', '\r']).next().unwrap_or_default();
    let ends_line = rest.trim().is_empty() || (rest.trim_start().starts_with("//") && !rest.trim_end().ends_with('\\'));
    let indent = &line[..line.len() - line.trim_start().len()];
    let line_end = ["\r\n", "\r"].into_iter().find(|end| after[rest.len()..].starts_with(end)).unwrap_or("\n");
    let gap =
        |has_own_line: bool| if has_own_line && is_in_block { format!("{line_end}{indent}") } else { " ".to_owned() };
    let (open, close) = if is_in_block { ("", "") } else { ("{ ", " }") };
    let clearing = if clears_first { format!("{CLEAR}{}", gap(line == indent)) } else { String::new() };
    let end = semicolon.end + if ends_line && is_in_block { rest.len() as u32 } else { 0 };
    let mut edits = vec![
        insert(call.start, format!("{open}{clearing}")),
        insert(end, format!("{}{statement}{close}", gap(ends_line))),
    ];
    edits.retain(|edit| !edit.text.is_empty());
    let first = if clears_first { ", and clear the last error first" } else { "" };
    Fix { message: format!("add `{statement}`{first}"), edits }
}
