//! The baseline file: old findings that are not to be reported again.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::identity::Key;
use crate::report::Diagnostic;

const VERSION: u64 = 1;

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: Key,
    context: [String; 2],
}

#[derive(Debug)]
pub struct Baseline {
    /// The context of each copy.
    copies: HashMap<Key, Vec<[String; 2]>>,
}

impl Baseline {
    pub fn parse(text: &str) -> Result<Baseline> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        #[derive(Deserialize)]
        struct Body {
            baseline: Vec<Entry>,
        }
        ensure!(!text.lines().any(|line| line.starts_with("<<<<<<<")), "it holds an unresolved merge conflict");
        let Header { version } = serde_json::from_str(text).context("it is damaged")?;
        ensure!(version == VERSION, "it has version {version}, and this cudalint reads version {VERSION}");
        let body: Body = serde_json::from_str(text).context("it is damaged, or not made by --write-baseline")?;
        let mut copies = HashMap::<_, Vec<_>>::new();
        for entry in body.baseline {
            copies.entry(entry.key).or_default().push(entry.context);
        }
        Ok(Baseline { copies })
    }

    /// Whether a file is empty or a baseline, even a damaged one.
    pub fn may_replace(text: &str) -> bool {
        text.trim().is_empty() || text.contains("\"baseline\":")
    }

    /// Sorted, with one finding a line and no line numbers, so that it changes only with the findings.
    pub fn render(diagnostics: &[Diagnostic]) -> Result<String> {
        let identities = diagnostics.iter().map(|diagnostic| diagnostic.identity.clone());
        let mut entries: Vec<_> = identities.map(|found| Entry { key: found.key, context: found.context }).collect();
        entries.sort();
        let lines = entries.iter().map(|entry| Ok(format!("\n    {}", serde_json::to_string(entry)?)));
        let lines = lines.collect::<Result<Vec<_>>>()?.join(",");
        Ok(format!("{{\n  \"version\": {VERSION},\n  \"baseline\": [{lines}\n  ]\n}}\n"))
    }

    /// Removes one finding for each entry, and says how many. Of several copies, those in their old context go first.
    pub fn remove_known(&self, diagnostics: &mut Vec<Diagnostic>) -> usize {
        let mut unclaimed = BTreeMap::new();
        let mut is_known = vec![false; diagnostics.len()];
        for sides_needed in [2, 1, 0] {
            for (diagnostic, known) in diagnostics.iter().zip(&mut is_known).filter(|(_, known)| !**known) {
                let identity = &diagnostic.identity;
                let Some((key, copies)) = self.copies.get_key_value(&identity.key) else { continue };
                let copies = unclaimed.entry(key).or_insert_with(|| Vec::from_iter(copies));
                let same_sides = |old: &[String; 2]| old.iter().zip(&identity.context).filter(|(a, b)| a == b).count();
                if let Some(index) = copies.iter().position(|old| same_sides(old) >= sides_needed) {
                    copies.swap_remove(index);
                    *known = true;
                }
            }
        }
        let mut answers = is_known.iter();
        diagnostics.retain(|_| answers.next() != Some(&true));
        is_known.len() - diagnostics.len()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::document::Place;
    use crate::document::tests::{document, places};
    use crate::report::tests::warning;
    use crate::triage::identity;

    /// It stands for files that users have: add another beside it, but never change it.
    const SAMPLE: &str = include_str!("../../tests/samples/baseline-v1.json");
    const OLD: &str =
        "int main() {\n  cudaMemset(a, 0, n);\n  first(a, n);\n  cudaMemset(a, 0, n);\n  second(a, n);\n}\n";

    /// Each `cudaMemset` is a finding.
    fn findings(text: &str) -> Vec<Diagnostic> {
        let file = document("src/a.cu", text);
        let whole = |name: Place| name.range.start..name.range.start + text[name.range.start..].find(';').unwrap();
        let calls = places(&file, "cudaMemset").into_iter().map(|name| Place::new(&file, whole(name)));
        let mut diagnostics: Vec<_> = calls.map(|call| warning("unchecked-status", call)).collect();
        identity::assign(&mut diagnostics, Path::new("/project"));
        diagnostics
    }

    fn new_lines(text: &str) -> Vec<usize> {
        let mut diagnostics = findings(text);
        Baseline::parse(SAMPLE).unwrap().remove_known(&mut diagnostics);
        diagnostics.iter().map(|diagnostic| diagnostic.place.start().line).collect()
    }

    #[test]
    fn the_first_released_format_is_still_read_and_written() {
        assert_eq!(Baseline::render(&findings(OLD)).unwrap(), SAMPLE.replace('\r', ""));
        assert!(new_lines(OLD).is_empty());
        assert!(Baseline::parse(&Baseline::render(&[]).unwrap()).unwrap().copies.is_empty());
    }

    #[test]
    fn entries_and_fingerprints_survive_moved_lines_and_reformatting() {
        let changed = format!("// new\nint x;\n{}", OLD.replace(", ", " /* why */ ,\r\n\t").replace("first", "other"));
        assert!(new_lines(&changed).is_empty());
        let fingerprints =
            |text| findings(text).into_iter().map(|found| found.identity.fingerprint).collect::<Vec<_>>();
        assert_eq!(fingerprints(OLD), fingerprints(&changed));
        assert_eq!(fingerprints(OLD), ["0f6118e5f2a30f78", "fc7663ccf851ab9b"]);
    }

    #[test]
    fn a_further_copy_is_reported_where_it_was_added() {
        assert_eq!(new_lines(&OLD.replace("{\n", "{\n  setup();\n  cudaMemset(a, 0, n);\n  more();\n")), [3]);
        assert_eq!(new_lines(&OLD.replace("}", "  cudaMemset(a, 0, n);\n}")), [6]);
        assert_eq!(new_lines(&OLD.replacen("(a, 0", "(b, 0", 1)), [2]);
    }

    #[test]
    fn a_damaged_file_is_refused_with_the_cause() {
        for (text, cause) in [
            (&SAMPLE[..60], "it is damaged: EOF while parsing"),
            ("", "it is damaged: EOF while parsing"),
            (r#"{"version": 2}"#, "it has version 2, and this cudalint reads version 1"),
            (r#"{"version": 1, "findings": []}"#, "not made by --write-baseline: missing field `baseline`"),
            (&SAMPLE.replace("\"rule\"", "\"role\""), "missing field `rule` at line 4"),
            ("{\n<<<<<<< HEAD\n", "it holds an unresolved merge conflict"),
        ] {
            let message = format!("{:#}", Baseline::parse(text).unwrap_err());
            assert!(message.contains(cause), "{message}");
        }
    }
}
