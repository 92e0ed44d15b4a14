//! The rules' pages, for `--explain`, `--list-rules`, SARIF and `docs/rules/`.

use cudalint_fixtures::{Evidence, Fixture};
use cudalint_rules::Rule;

use crate::catalog::{Catalog, group_of};
use crate::report::severity_name;

const FIX_CONTEXT_LINES: usize = 2;

fn level(rule: &Rule) -> &'static str {
    if rule.enabled_by_default { severity_name(rule.severity) } else { "off" }
}

pub fn list(catalog: &Catalog) -> String {
    let width = catalog.rules.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
    let line =
        |rule: &&Rule| format!("{:width$}  {:7}  {:9}  {}\n", rule.name, level(rule), group_of(rule), rule.summary);
    catalog.rules.iter().map(line).collect()
}

/// In Markdown.
pub fn page(rule: &Rule) -> String {
    let Rule { name, summary, .. } = rule;
    let default =
        if rule.enabled_by_default { "On by default".into() } else { format!("Off without `--extend-select {name}`") };
    let severity = severity_name(rule.severity);
    let mut page =
        format!("# {name}\n\n{summary}.\n\nSeverity: {severity}. {default}.\n\n{}\n", rule.explanation.trim());

    let mut fixtures = Vec::from_iter(cudalint_fixtures::of_rule(name));
    // The best example is the shortest that a GPU has confirmed.
    fixtures
        .sort_by_key(|fixture| (!matches!(fixture.evidence(), Evidence::Confirmed(_)), fixture.source.lines().count()));
    let [example, others @ ..] = &fixtures[..] else { return page };
    let fix: String =
        example.changes(FIX_CONTEXT_LINES).iter().map(|line| format!("{}\n", line.to_string().trim_end())).collect();
    page += &format!("\n## Example\n\n```cuda\n{}```\n\n## Fix\n\n```diff\n{fix}```\n", listing(example));
    page += &format!("\n## On a GPU\n\n{}\n", example.evidence_line());
    if !others.is_empty() {
        page += "\nMore examples in cudalint's repository:\n\n";
        page.extend(others.iter().map(|other| format!("- `fixtures/{}.cu`. {}\n", other.id(), other.evidence_line())));
    }
    page
}

/// The faulty program, with a comment on each line that is reported or that the evidence speaks of.
fn listing(fixture: &Fixture) -> String {
    let (expected, claim) = (fixture.expected(), fixture.claim());
    let annotate = |(line, text): (usize, &str)| {
        let rules: Vec<_> =
            expected.iter().filter(|finding| finding.line == line).map(|finding| finding.rule).collect();
        if !rules.is_empty() {
            format!("{text}  // line {line}: {}\n", rules.join(", "))
        } else if claim.as_ref().is_ok_and(|claim| claim.line == line) {
            format!("{text}  // line {line}\n")
        } else {
            format!("{text}\n")
        }
    };
    (1..).zip(fixture.program().lines()).map(annotate).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::fs;
    use std::path::Path;

    use super::*;

    const NOTICE: &str =
        "<!-- Generated from the rules and their fixtures: CUDALINT_UPDATE_DOCS=1 cargo test -p cudalint -->";

    fn index(catalog: &Catalog) -> String {
        let row = |rule: &&Rule| {
            format!(
                "| [`{0}`]({0}.md) | {1} | {2} | {3} |\n",
                rule.name,
                group_of(rule),
                level(rule),
                rule.summary.replace('|', r"\|")
            )
        };
        format!(
            "# Rules\n\nAn **error** is proved on some path. A **warning** is wrong by the API's contract, is very likely a \
             mistake, or rests on an assumption that it names. A rule that is **off** runs only when selected. `cudalint --explain RULE` prints a rule's page.\n\n\
             | Rule | Group | Highest severity, or off | Reports |\n|---|---|---|---|\n{}",
            catalog.rules.iter().map(row).collect::<String>()
        )
    }

    #[test]
    fn the_manual_is_current() {
        let catalog = Catalog::built_in();
        let pages = catalog.rules.iter().map(|rule| (rule.name, page(rule))).chain([("README", index(&catalog))]);
        let wanted: BTreeMap<_, _> =
            pages.map(|(name, text)| (format!("{name}.md"), format!("{NOTICE}\n\n{text}"))).collect();
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/rules");
        let names =
            fs::read_dir(&folder).into_iter().flatten().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut stale: Vec<_> = names.filter(|name| name.ends_with(".md") && !wanted.contains_key(name)).collect();
        let is_current = |name: &String| {
            fs::read_to_string(folder.join(name)).is_ok_and(|text| text.replace('\r', "") == wanted[name])
        };
        stale.extend(wanted.keys().filter(|name| !is_current(name)).cloned());

        if std::env::var_os("CUDALINT_UPDATE_DOCS").is_some() {
            fs::create_dir_all(&folder).unwrap();
            for name in stale.drain(..) {
                match wanted.get(&name) {
                    Some(text) => fs::write(folder.join(name), text).unwrap(),
                    None => fs::remove_file(folder.join(name)).unwrap(),
                }
            }
        }
        assert!(
            stale.is_empty(),
            "run `CUDALINT_UPDATE_DOCS=1 cargo test -p cudalint` to rewrite {stale:?} in docs/rules"
        );
    }

    #[test]
    fn a_page_shows_the_example_its_fix_and_the_evidence() {
        let page = page(crate::catalog::tests::catalog().get("copy-out-of-bounds").unwrap());
        assert!(page.contains(": copy-out-of-bounds\n") && page.contains("\n+") && !page.contains("// gpu:"), "{page}");
        assert!(
            cudalint_fixtures::of_rule("copy-out-of-bounds").all(|fixture| page.contains(&fixture.evidence_line()))
        );
    }
}
