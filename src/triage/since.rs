//! `--since`: takes out the findings that an earlier revision has too.

use std::collections::HashMap;

use super::identity::Key;
use crate::report::Diagnostic;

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

/// Each old finding stands for one new one at most, so a copy of an old fault is reported. Says how many it has taken out.
pub fn remove_old(diagnostics: &mut Vec<Diagnostic>, old: &[Diagnostic]) -> usize {
    let (mut is_old, mut unclaimed) = (vec![false; diagnostics.len()], Vec::from_iter(old));
    for (shared, sides) in LIKENESSES {
        let mut alike = HashMap::<_, Vec<_>>::new();
        unclaimed.iter().for_each(|it| alike.entry(shared(it)).or_default().push(*it));
        for (found, is_old) in diagnostics.iter().zip(&mut is_old).filter(|it| !*it.1) {
            let is_it = |old: &&Diagnostic| {
                let same_sides =
                    old.identity.context.iter().zip(&found.identity.context).filter(|(a, b)| a == b).count();
                same_sides >= sides && old.severity >= found.severity
            };
            *is_old =
                alike.get_mut(&shared(found)).and_then(|all| Some(all.remove(all.iter().position(is_it)?))).is_some();
        }
        unclaimed = alike.into_values().flatten().collect();
        unclaimed.sort_by(|a, b| a.order().cmp(&b.order()));
    }
    let (count, mut is_old) = (diagnostics.len(), is_old.into_iter());
    diagnostics.retain(|_| is_old.next() == Some(false));
    count - diagnostics.len()
}
