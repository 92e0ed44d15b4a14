//! Takes each file's include folders, macros, standard and architectures from a compilation database.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cudalint_analyzer::project::compiler_targets;
use cudalint_analyzer::settings::Flags;
use serde::Deserialize;

use super::disk;
use crate::args::macro_name;
use crate::paths;

const FILE_NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    #[serde(default)]
    command: String,
}

#[derive(Clone, Copy)]
enum Flag {
    Include,
    SystemInclude,
    Define,
    Undefine,
    /// A file with more flags. CMake puts all of nvcc's include folders in one.
    Options,
}

const SPELLINGS: &[(&str, Flag)] = &[
    ("-I", Flag::Include),
    ("-iquote", Flag::Include),
    ("--include-path", Flag::Include),
    ("-isystem", Flag::SystemInclude),
    ("--system-include", Flag::SystemInclude),
    ("-D", Flag::Define),
    ("--define-macro", Flag::Define),
    ("-U", Flag::Undefine),
    ("--undefine-macro", Flag::Undefine),
    ("--options-file", Flag::Options),
    ("-optf", Flag::Options),
    ("@", Flag::Options),
];

pub fn find(root: &Path) -> Option<PathBuf> {
    [root.join(FILE_NAME), root.join("build").join(FILE_NAME)].into_iter().find(|file| file.is_file())
}

/// `file` may also be the folder that holds the database. A source's first entry counts.
pub fn load(file: &Path, root: &Path) -> Result<HashMap<PathBuf, Flags>> {
    let file = if file.is_dir() { file.join(FILE_NAME) } else { file.to_owned() };
    let entries: Vec<Entry> = serde_json::from_str(&disk::read_text(&file)?)?;
    let mut reader = Reader { root, folders: HashMap::new() };
    let mut flags_by_file = HashMap::new();
    for entry in entries {
        let directory = file.parent().unwrap_or(root).join(entry.directory);
        flags_by_file.entry(paths::absolute(root, &directory.join(entry.file))).or_insert_with(|| {
            let arguments = entry.arguments.unwrap_or_else(|| split(&entry.command));
            let (standard, architectures) = compiler_targets(&arguments);
            let mut flags = Flags { standard, architectures, ..Flags::default() };
            reader.read(&arguments, &directory, true, &mut flags);
            flags
        });
    }
    Ok(flags_by_file)
}

fn split(command: &str) -> Vec<String> {
    // On Windows a backslash parts folders, and escapes only a quote.
    let command = if cfg!(windows) { command.replace('\\', "/").replace("/\"", "\\\"") } else { command.to_owned() };
    shlex::Shlex::new(&command).collect()
}

struct Reader<'a> {
    root: &'a Path,
    /// Thousands of entries name the same few folders. `None` is the toolkit's.
    folders: HashMap<PathBuf, Option<PathBuf>>,
}

impl Reader<'_> {
    fn read(&mut self, arguments: &[String], directory: &Path, follow_files: bool, flags: &mut Flags) {
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let known = SPELLINGS.iter().find_map(|&(spelling, flag)| Some((flag, argument.strip_prefix(spelling)?)));
            let (flag, value) = match known {
                Some((flag, "")) => (flag, arguments.next().map_or("", String::as_str)),
                Some((flag, joined)) => (flag, joined.strip_prefix('=').unwrap_or(joined)),
                None => continue,
            };
            match flag {
                Flag::Include => flags.include_dirs.extend(self.folder(directory.join(value))),
                Flag::SystemInclude => {
                    let folder = self.folder(directory.join(value));
                    flags.include_dirs.extend(folder.filter(|folder| folder.starts_with(self.root)));
                }
                Flag::Define => {
                    flags.undefines.retain(|name| macro_name(value) != name);
                    flags.defines.push(value.to_owned());
                }
                Flag::Undefine => flags.undefines.push(value.to_owned()),
                // The build folder may have been cleaned since; the other flags still help.
                Flag::Options if follow_files => {
                    let text = disk::read_text(&directory.join(value)).unwrap_or_default();
                    self.read(&split(&text), directory, false, flags);
                }
                Flag::Options => {}
            }
        }
    }

    /// The toolkit's headers are left out, since the analyzer has its own model of them.
    fn folder(&mut self, spelled: PathBuf) -> Option<PathBuf> {
        let resolve = |spelled: &PathBuf| {
            Some(paths::absolute(self.root, spelled)).filter(|folder| !folder.join("cuda_runtime_api.h").exists())
        };
        self.folders.entry(spelled).or_insert_with_key(resolve).clone()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn reads_what_cmake_writes_for_nvcc_and_for_gcc() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let build = root.join("build");
        fs::create_dir_all(build.join("toolkit")).unwrap();
        fs::write(build.join("toolkit/cuda_runtime_api.h"), "").unwrap();
        fs::write(build.join("includes.rsp"), "-I\"../my include\" -Itoolkit -isystem=../vendor @includes.rsp")
            .unwrap();
        let database = serde_json::json!([
            {"directory": build, "file": "../a.cu",
             "command": r#"nvcc -DNAME=\"a\" -D TILE=32 -std=c++20 --generate-code=arch=compute_80,code=[sm_80] --options-file includes.rsp -isystem /usr/include -c ../a.cu"#},
            {"directory": ".", "file": root.join("b.cpp"), "arguments": ["g++", "-UA", "-UB", "-DA", "-I", "gen", "-I"]},
        ]);
        fs::write(build.join(FILE_NAME), database.to_string()).unwrap();

        let flags = load(&find(&root).unwrap(), &root).unwrap();

        let (a, b) = (&flags[&root.join("a.cu")], &flags[&root.join("b.cpp")]);
        assert_eq!(a.include_dirs, [root.join("my include"), root.join("vendor")]);
        assert_eq!(a.defines, ["NAME=\"a\"", "TILE=32"]);
        assert_eq!((&b.defines[..], &b.undefines[..]), (&["A".to_owned()][..], &["B".to_owned()][..]));
        assert_eq!((a.standard, &a.architectures[..]), (Some("202002L"), &[800][..]));
        assert_eq!(b.include_dirs[0], build.join("gen"));
    }
}
