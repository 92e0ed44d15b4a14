//! `--since`: takes out the findings that an earlier revision has too.

use std::collections::{HashMap, HashSet};

use super::identity::Key;
use crate::report::{Diagnostic, Report};

/// What two findings must share to be one, and how many of the two pieces of code round them.
type Likeness = (fn(&Diagnostic) -> [&str; 4], usize);

fn unchanged(found: &Diagnostic) -> [&str; 4] {
    let Key { path, function, rule, code } = &found.identity.key;
    [rule, path, function, code]
}

/// Its file has been renamed, or its function has gone to another.
fn moved(found: &Diagnostic) -> [&str; 4] {
    let Key { function, rule, code, .. } = &found.identity.key;
    [rule, "", function, code]
}

/// Its function has been renamed, or split.
fn renamed(found: &Diagnostic) -> [&str; 4] {
    let Key { path, rule, code, .. } = &found.identity.key;
    [rule, path, "", code]
}

/// Its code has been edited, and the fault is the same.
fn edited(found: &Diagnostic) -> [&str; 4] {
    let Key { path, function, rule, .. } = &found.identity.key;
    [rule, path, function, &found.message]
}

/// The surest first.
const LIKENESSES: [Likeness; 8] =
    [(unchanged, 2), (unchanged, 1), (unchanged, 0), (moved, 2), (moved, 0), (renamed, 1), (renamed, 0), (edited, 1)];

/// Takes out the report's findings that are among the `old`. A baseline that hides either of a pair does not part it.
pub fn remove_old(report: &mut Report, old: &[Diagnostic]) {
    let (paired, _) = pair(report.all_findings(), old);
    let paired = HashSet::<_>::from_iter(paired.into_iter().map(|it| it.identity.fingerprint.clone()));
    let count = report.diagnostics.len();
    report.diagnostics.retain(|it| !paired.contains(&it.identity.fingerprint));
    report.in_revision = count - report.diagnostics.len();
}

/// The new findings that have an old one, and the old ones that are left. Each old one stands for one new one at most, so
/// a copy of an old fault has none.
pub fn pair<'a>(new: &'a [Diagnostic], old: &'a [Diagnostic]) -> (Vec<&'a Diagnostic>, Vec<&'a Diagnostic>) {
    let (mut paired, mut single, mut unclaimed) = (Vec::new(), Vec::from_iter(new), Vec::from_iter(old));
    for (shared, sides) in LIKENESSES {
        let mut alike = HashMap::<_, Vec<_>>::new();
        unclaimed.iter().for_each(|it| alike.entry(shared(it)).or_default().push(*it));
        paired.extend(single.extract_if(.., |found| {
            let is_it = |old: &&Diagnostic| {
                let same_sides = found.identity.same_sides(&old.identity.context);
                // Between two functions that both revisions have, a fault is mended in one and made in the other.
                let may_be_same = old.function == found.function
                    || !has_function(found, old.function)
                    || same_sides > 0 && !has_function(old, found.function);
                same_sides >= sides && old.severity >= found.severity && may_be_same
            };
            alike.get_mut(&shared(found)).and_then(|all| Some(all.remove(all.iter().position(is_it)?))).is_some()
        }));
        unclaimed = alike.into_values().flatten().collect();
        unclaimed.sort_by(|a, b| a.order().cmp(&b.order()));
    }
    (paired, unclaimed)
}

/// Whether this name occurs as a word in the text of a finding's file.
fn has_function(found: &Diagnostic, name: &str) -> bool {
    found.place.document.text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| word == name)
}
