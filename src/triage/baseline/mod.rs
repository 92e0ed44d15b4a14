//! The baseline: old findings that are not to be reported again.

mod anchor;
pub mod format;
mod update;

use std::collections::{HashMap, HashSet};

pub use self::anchor::Anchor;
use self::format::Entry;
pub use self::update::update;
use super::identity::{Codes, Key};
use crate::document::Place;
use crate::report::Diagnostic;

#[derive(Debug, Default)]
pub struct Baseline {
    /// The context of each copy. Paths are absolute.
    copies: HashMap<Key, Vec<[String; 2]>>,
    /// The keys of the entries of version 1.
    first_version: HashSet<Key>,
}

/// Version 1 read a legacy encoding as other characters, so only the code before the first of them can be compared.
fn in_any_encoding(key: &Key) -> Key {
    let code = key.code.split_inclusive(|letter: char| !letter.is_ascii()).next().unwrap_or_default();
    Key { code: code.replace(|letter: char| !letter.is_ascii(), "?"), ..key.clone() }
}

fn absolute(place: &Place) -> String {
    place.document.path.to_string_lossy().into_owned()
}

impl Baseline {
    pub fn new(entries: Vec<Entry>, anchor: &Anchor) -> Baseline {
        let (mut baseline, mut paths) = (Baseline::default(), HashMap::new());
        for entry in entries {
            let path = paths.entry((entry.key.path.clone(), entry.version)).or_insert_with(|| anchor.resolve(&entry));
            let mut key = Key { path: path.to_string_lossy().into_owned(), ..entry.key.clone() };
            if entry.is_of_first_version() {
                key = in_any_encoding(&key);
                baseline.first_version.insert(key.clone());
            }
            baseline.copies.entry(key).or_default().push(entry.context);
        }
        baseline
    }

    /// Removes the findings that it has, and says how many.
    pub fn remove_known(&self, diagnostics: &mut Vec<Diagnostic>) -> usize {
        let count = diagnostics.len();
        let claimed = self.claim_entries(diagnostics);
        let mut codes = Codes::default();
        // In version 1 a place had one finding of a rule, and the failing call stood for all its callers.
        let mut was_one = HashSet::new();
        for (found, key) in diagnostics.iter().zip(&claimed) {
            if key.is_some_and(|key| self.first_version.contains(key)) {
                was_one.insert((found.rule, absolute(&found.place), found.place.range.clone()));
            }
        }
        let mut has_moved = |found: &Diagnostic| {
            found.chain.iter().any(|(place, function)| {
                let (function, rule) = (function.to_string(), found.rule.to_owned());
                let key = Key { path: absolute(place), function, rule, code: codes.at(place) };
                self.first_version.contains(&in_any_encoding(&key))
            })
        };
        let mut claimed = claimed.iter();
        diagnostics.retain(|found| {
            claimed.next().is_some_and(Option::is_none)
                && (self.first_version.is_empty()
                    || !(was_one.contains(&(found.rule, absolute(&found.place), found.place.range.clone()))
                        || has_moved(found)))
        });
        count - diagnostics.len()
    }

    /// Gives each entry to one finding. Of several copies, those in their old context go first.
    fn claim_entries(&self, diagnostics: &[Diagnostic]) -> Vec<Option<&Key>> {
        let known = |found: &Diagnostic| {
            let key = Key { path: absolute(&found.place), ..found.identity.key.clone() };
            self.copies.get_key_value(&key).or_else(|| self.copies.get_key_value(&in_any_encoding(&key)))
        };
        let entries = Vec::from_iter(diagnostics.iter().map(known));
        let (mut unclaimed, mut claimed) = (HashMap::new(), vec![None; diagnostics.len()]);
        for sides_needed in [2, 1, 0] {
            for ((found, entry), claim) in diagnostics.iter().zip(&entries).zip(&mut claimed) {
                let Some((key, copies)) = entry.filter(|_| claim.is_none()) else { continue };
                let copies = unclaimed.entry(key).or_insert_with(|| Vec::from_iter(copies));

                if let Some(index) = copies.iter().position(|old| found.identity.same_sides(old) >= sides_needed) {
                    copies.swap_remove(index);
                    *claim = Some(key);
                }
            }
        }
        claimed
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
    const SAMPLE: &str = include_str!("../../../tests/samples/baseline-v1.json");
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
        let anchor = Anchor::new(Path::new("/project/old.json"), Path::new("/project"), [].iter());
        Baseline::new(format::parse(SAMPLE).unwrap(), &anchor).remove_known(&mut diagnostics);
        diagnostics.iter().map(|diagnostic| diagnostic.place.start().line).collect()
    }

    #[test]
    fn the_first_released_format_is_still_read_and_its_entries_are_kept() {
        assert!(new_lines(OLD).is_empty());
        let entries = format::parse(SAMPLE).unwrap();
        assert!(entries.len() == 2 && entries.iter().all(Entry::is_of_first_version));
        assert_eq!(format::parse(&format::render(entries.clone()).unwrap()).unwrap(), entries);
        assert_eq!(format::salvage(&SAMPLE.replace("[\n", "[\n<<<<<<< HEAD\n")).unwrap(), entries);
        assert_eq!(format::parse(&format::render(Vec::new()).unwrap()).unwrap(), []);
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
            (r#"{"version": 3}"#, "it has version 3, and this cudalint reads up to version 2"),
            (r#"{"version": 1, "findings": []}"#, "not made by --write-baseline: missing field `baseline`"),
            (&SAMPLE.replace("\"rule\"", "\"role\""), "missing field `rule` at line 4"),
            ("{\n<<<<<<< HEAD\n", "it holds an unresolved merge conflict"),
        ] {
            let message = format!("{:#}", format::parse(text).unwrap_err());
            assert!(message.contains(cause), "{message}");
        }
    }
}
