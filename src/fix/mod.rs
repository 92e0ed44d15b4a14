//! `--fix` and `--diff`: applies the rules' edits in memory until none is left, and only then touches the disk.

mod edits;
mod saved;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cudalint_base::source::{Files, decode};

use self::edits::Edited;
use crate::atomic;
use crate::input::disk::Disk;
use crate::report::Report;

/// One fix may uncover another, but a file whose findings fail to dwindle this often is going in circles.
const MAX_IDLE_ROUNDS: usize = 4;

type Paths = BTreeSet<PathBuf>;

pub struct Change {
    /// Relative to the working directory.
    pub name: String,
    pub original: Arc<[u8]>,
    pub bytes: Arc<[u8]>,
    pub fixes: usize,
}

impl Change {
    /// The change after one more round of edits.
    fn new(disk: &Disk, earlier: Option<Change>, edited: Edited) -> io::Result<Change> {
        let change = match earlier {
            Some(change) => change,
            None => {
                let bytes: Arc<[u8]> = disk.read(&edited.document.path)?.into();
                check_unchanged(decode(&bytes) == edited.document.text)?;
                Change { name: edited.document.name.clone(), original: Arc::clone(&bytes), bytes, fixes: 0 }
            }
        };
        let bytes = saved::splice(&change.bytes, &edited.replacements).into();
        Ok(Change { bytes, fixes: change.fixes + edited.fixes, ..change })
    }

    fn save(&self, disk: &Disk, path: &Path) -> io::Result<()> {
        check_unchanged(disk.read(path)? == *self.original)?;
        atomic::write(path, &self.bytes)
    }
}

/// Whether one file's rounds are getting anywhere.
#[derive(Default)]
struct Progress {
    fewest_offered: Option<usize>,
    idle_rounds: usize,
}

impl Progress {
    fn record(&mut self, offered: usize) -> io::Result<()> {
        match self.fewest_offered {
            Some(fewest) if fewest <= offered => self.idle_rounds += 1,
            _ => self.fewest_offered = Some(offered),
        }
        if self.idle_rounds > MAX_IDLE_ROUNDS { Err(io::Error::other("its fixes do not settle")) } else { Ok(()) }
    }
}

#[derive(Default)]
pub struct Fixed {
    /// What is left after the changes.
    pub report: Report,
    pub changes: Vec<Change>,
    /// Files that cannot be edited safely, each with the cause.
    pub refusals: Vec<String>,
    /// Files that could not be saved.
    pub failures: Vec<String>,
}

/// Only the `named` files are edited, and only with `save` on the disk. `lint` is told which files matter.
pub fn fix(disk: &Disk, named: &Paths, save: bool, mut lint: impl FnMut(&Disk, &Paths) -> Report) -> Fixed {
    let mut editable = without_aliases(named);
    let mut changes = BTreeMap::<PathBuf, Change>::new();
    let mut fixed = Fixed::default();
    let mut progress = BTreeMap::<PathBuf, Progress>::new();
    // The files in which fixes collided. They take their further rounds alone, which is quicker.
    let mut waiting = Paths::new();

    loop {
        let mut edited_disk = disk.clone();
        edited_disk.overlay.extend(changes.iter().map(|(path, change)| (path.clone(), Arc::clone(&change.bytes))));
        fixed.report = lint(&edited_disk, if waiting.is_empty() { named } else { &waiting });
        let round = edits::apply(&fixed.report.diagnostics, |path| editable.contains(path));
        if round.is_empty() && waiting.is_empty() {
            break;
        }
        waiting.clear();
        for edited in round {
            let (path, name) = (edited.document.path.clone(), edited.document.name.clone());
            if edited.offered > edited.fixes {
                waiting.insert(path.clone());
            }
            let earlier = changes.remove(&path);
            let settles = progress.entry(path.clone()).or_default().record(edited.offered);
            match settles.and_then(|()| Change::new(disk, earlier, edited)) {
                Ok(change) => _ = changes.insert(path, change),
                Err(cause) => {
                    editable.remove(path.as_path());
                    fixed.refusals.push(format!("{name} is not fixed: {cause}"));
                }
            }
        }
    }

    if save {
        changes.retain(|path, change| {
            change
                .save(disk, path)
                .map_err(|cause| fixed.failures.push(format!("cannot fix {}: {cause}", change.name)))
                .is_ok()
        });
        if !fixed.failures.is_empty() {
            fixed.report = lint(disk, named);
        }
    }
    Fixed { changes: changes.into_values().collect(), ..fixed }
}

/// One name for each file, however many links lead to it; its own name where that is among them.
fn without_aliases(named: &Paths) -> BTreeSet<&Path> {
    let mut by_target = BTreeMap::new();
    for path in named {
        let target = dunce::canonicalize(path).unwrap_or_else(|_| path.clone());
        if target == *path || !by_target.contains_key(&target) {
            by_target.insert(target, path.as_path());
        }
    }
    by_target.into_values().collect()
}

fn check_unchanged(is_same: bool) -> io::Result<()> {
    if is_same { Ok(()) } else { Err(io::Error::other("it changed while it was being linted")) }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use cudalint_base::source::Sources;

    use super::*;
    use crate::document::tests::{document, places};
    use crate::locate::Locator;
    use crate::report::tests::warning;
    use crate::report::{Diagnostic, Fix};

    /// Saves `bytes` as a file, fixes it with a rule that replaces `from` by `to`, and gives its bytes afterwards.
    fn run(bytes: &[u8], from: &str, to: &str, save: bool, after_lint: impl Fn(&Path)) -> (Vec<u8>, Fixed) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.cu");
        fs::write(&path, bytes).unwrap();
        let fixed = fix(&Disk::default(), &[path.clone()].into(), save, |disk, _| {
            let sources = Sources::new(Box::new(disk.clone()), &[]);
            let document = Locator::new(&sources, folder.path()).document(sources.id(&path)).clone();
            let diagnostics = places(&document, from).into_iter().map(|place| Diagnostic {
                fix: Some(Fix { message: "replace it".into(), edits: vec![(place.clone(), to.into())] }),
                ..warning("leak", place)
            });
            after_lint(&path);
            Report { diagnostics: diagnostics.collect(), ..Report::default() }
        });
        (fs::read(&path).unwrap(), fixed)
    }

    #[test]
    fn encoding_mark_and_line_ends_are_kept() {
        let encoders: [fn(&str) -> Vec<u8>; 5] = [
            |text| text.into(),
            |text| format!("\u{feff}{text}").into(),
            |text| text.chars().map(|letter| letter as u8).collect(),
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for encode in encoders {
            let (bytes, fixed) = run(&encode("// café\r\nbad;\r\nbad;"), "bad", "a;\nb", true, |_| {});
            assert_eq!(bytes, encode("// café\r\na;\r\nb;\r\na;\r\nb;"));
            assert_eq!((fixed.changes[0].fixes, fixed.report.diagnostics.len()), (2, 0));
        }
    }

    #[test]
    fn any_number_of_fixes_may_wait_for_each_other() {
        let (bytes, fixed) = run("bad".repeat(40).as_bytes(), "bad", "x", true, |_| {});
        assert_eq!((bytes, fixed.changes[0].fixes), ("x".repeat(40).into(), 40));

        let path = PathBuf::from("/project/a.cu");
        let disk = Disk { overlay: [(path.clone(), Arc::from(&b"}"[..]))].into(), ..Disk::default() };
        let fixed = fix(&disk, &[path.clone()].into(), false, |disk, _| {
            let file = document("a.cu", &String::from_utf8(disk.read(&path).unwrap()).unwrap());
            let end = places(&file, "}").remove(0);
            let missing = ('a'..='z').filter(|&letter| !file.text.contains(letter)).map(|letter| Diagnostic {
                fix: Some(Fix { message: "add it".into(), edits: vec![(end.clone(), format!("{letter}}}"))] }),
                ..warning("leak", end.clone())
            });
            Report { diagnostics: missing.collect(), ..Report::default() }
        });
        assert_eq!(*fixed.changes[0].bytes, *b"abcdefghijklmnopqrstuvwxyz}");
    }

    #[test]
    fn a_diff_changes_nothing() {
        let (bytes, fixed) = run(b"bad;", "bad", "good", false, |_| {});
        assert_eq!((&bytes[..], &*fixed.changes[0].bytes), (&b"bad;"[..], &b"good;"[..]));
    }

    #[test]
    fn bytes_that_decode_to_nothing_are_kept() {
        let cases: [(&[u8], &[u8]); 3] = [
            (b"\xff\xfe\x00\xd8 \0b\0a\0d\0\x01", b"\xff\xfe\x00\xd8 \0o\0k\0\x01"),
            (b"// \x95\x5c\xe8\xa1\xff\nbad \xe2\x82", b"// \x95\x5c\xe8\xa1\xff\nok \xe2\x82"),
            (b"\xef\xbb\xbf\xef\xbf\xbd \xe9 bad", b"\xef\xbb\xbf\xef\xbf\xbd \xe9 ok"),
        ];
        for (before, after) in cases {
            assert_eq!(run(before, "bad", "ok", true, |_| {}).0, after);
        }
    }

    #[test]
    fn an_edit_made_meanwhile_is_kept() {
        let lints = std::cell::Cell::new(0);
        let (bytes, fixed) = run(b"bad;", "bad", "good", true, |path| {
            if lints.replace(lints.get() + 1) == 1 {
                fs::write(path, "bad; // mine").unwrap();
            }
        });
        assert_eq!(bytes, b"bad; // mine");
        assert_eq!(fixed.failures, ["cannot fix a.cu: it changed while it was being linted"]);
        assert_eq!((fixed.changes.len(), fixed.report.diagnostics.len()), (0, 1));
    }

    #[test]
    fn a_fix_that_leaves_its_finding_is_undone() {
        let (bytes, fixed) = run(b"bad;", "bad", "f(bad)", true, |_| {});
        assert_eq!(bytes, b"bad;");
        assert_eq!(fixed.refusals, ["a.cu is not fixed: its fixes do not settle"]);
        assert_eq!(fixed.report.diagnostics[0].place.range, 0..3);
    }
}
