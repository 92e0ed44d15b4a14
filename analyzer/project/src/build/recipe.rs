//! What one build file says, and the compiler's flags in which it says so.

use std::path::{Path, PathBuf};

use cudalint_base::flags::{PER_THREAD_MACRO, architecture};
use cudalint_base::source::is_source;
use cudalint_base::{Name, standard};
use cudalint_syntax::preprocess::includes::normalize;
use rustc_hash::FxHashSet;

/// Stands in a word for a part that only running the build would tell.
pub const HOLE: char = '\u{1}';

/// A macro, with its value if that is known.
pub type Define = (Name, Option<Name>);

#[derive(Default)]
pub struct Recipe {
    /// Every macro that it may set.
    pub macros: Vec<Define>,
    /// Those that it always sets for the sources that have no nearer build file.
    pub sure: Vec<Define>,
    /// Those that it always sets for the folders below it too.
    pub inherited: Vec<Define>,
    /// It has CMake's `project`, so it can be built without the files above it.
    pub is_project: bool,
    /// The newest that it names.
    pub standard: Option<&'static str>,
    pub architectures: Vec<u32>,
    /// It also builds for GPUs that it does not name, such as the machine's own.
    pub has_open_architecture: bool,
    /// The folders and sources outside its own folder that it names.
    pub named: Vec<PathBuf>,
    /// A limit has left some of its values unknown.
    pub is_cut: bool,
}

impl Recipe {
    /// Takes note of words that may be a compiler's flags or paths, and returns the macros that they set.
    pub fn read_flags<'a>(&mut self, words: impl IntoIterator<Item = &'a str>, folder: &Path) -> Vec<Define> {
        let mut defines = Vec::new();
        let mut previous = "";
        for word in words {
            // nvcc hands flags on in lists: `-Xcompiler=-Wall,-DFAST`.
            let parts =
                word.split(',').map(|part| part.trim_start_matches("-Xcompiler=").trim_matches(['"', '\'', '\\']));
            let parts = if word.starts_with("-D") { vec![word] } else { parts.collect() };
            for part in parts {
                match (previous, part.split_at_checked(2)) {
                    ("-D", _) => defines.extend(define(part)),
                    (_, Some(("-D", rest))) => defines.extend(define(rest)),
                    (_, Some(("-U", rest))) => self.macros.extend(define(rest).map(|it| (it.0, None))),
                    (_, Some(("-I", rest))) => self.read_path(rest, folder),
                    _ => self.read_path(part, folder),
                }
            }
            if matches!(
                word.strip_suffix("=per-thread").or((word == "per-thread").then_some(previous)),
                Some("--default-stream" | "-default-stream")
            ) {
                defines.extend(define(PER_THREAD_MACRO));
            }
            self.read_target(previous, word);
            previous = word;
        }
        self.macros.extend(&defines);
        defines
    }

    /// Takes note of a flag for the standard or the architecture.
    fn read_target(&mut self, previous: &str, word: &str) {
        let (flag, value) = word.split_once('=').filter(|it| it.0.starts_with('-')).unwrap_or((previous, word));
        match flag {
            "-std" | "--std" if value.contains("++") => self.read_standard(value),
            "-arch" | "--gpu-architecture" | "--cuda-gpu-arch" => self.read_architecture(value),
            "-gencode" | "--generate-code" => {
                let architecture = value.split(',').find_map(|part| part.trim_matches('"').strip_prefix("arch="));
                self.read_architecture(architecture.unwrap_or_default());
            }
            _ => {}
        }
    }

    pub fn read_standard(&mut self, spelling: &str) {
        self.standard = self.standard.max(standard::named(spelling));
    }

    pub fn read_architecture(&mut self, spelling: &str) {
        match architecture(spelling) {
            Some(value) => self.architectures.push(value),
            None => self.has_open_architecture = true,
        }
    }

    /// Takes note of a path that leads out of `folder`. A wildcard or a source stands for its folder.
    pub fn read_path(&mut self, word: &str, folder: &Path) {
        if !word.contains("..") || word.starts_with([HOLE, '-']) {
            return;
        }
        let known = word.find([HOLE, '*', '%']).map_or(word, |at| word[..at].rsplit_once('/').map_or("", |it| it.0));
        let path = normalize(&folder.join(known));
        let around = if is_source(&path) { path.parent().unwrap_or(&path) } else { &path };
        // A folder above, as in `-I../..`, holds other programs too.
        let named = if folder.starts_with(around) { &path } else { around };
        if !named.starts_with(folder) && !folder.starts_with(named) {
            self.named.push(named.to_owned());
        }
    }

    /// Drops what is said twice.
    pub fn finish(&mut self) {
        let mut seen = FxHashSet::default();
        self.macros.retain(|&define| seen.insert(define));
        self.named.sort();
        self.named.dedup();
    }
}

/// From `NAME` or `NAME=VALUE`.
pub fn define(text: &str) -> Option<Define> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    let is_name =
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    // What quotes come to depends on the shell.
    let is_known = !value.contains([HOLE, '"', '\'', '\\', '`', '@', '$']);
    is_name.then(|| (name.into(), is_known.then(|| value.into())))
}
