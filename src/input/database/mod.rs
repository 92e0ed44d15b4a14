//! Takes each file's flags from a compilation database, as its compiler would read them.

mod options;
mod relocation;
#[cfg(all(test, unix))]
mod tests;
mod words;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cudalint_base::flags::{Flags, PER_THREAD_MACRO, architecture};
use cudalint_base::standard;
use serde::Deserialize;

use self::options::{Compiler, Kind, Search};
use self::relocation::{Relocation, joined};
use self::words::Shell;
use super::disk::Disk;
use crate::args::macro_name;
use crate::paths;

const FILE_NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
struct Entry {
    directory: String,
    file: String,
    arguments: Option<Vec<String>>,
    #[serde(default)]
    command: String,
}

pub struct Database {
    /// A source's first entry counts.
    pub flags: HashMap<PathBuf, Flags>,
    /// Why some or all of it is of no use.
    pub complaint: Option<String>,
}

pub fn find(root: &Path) -> Option<PathBuf> {
    [root.join(FILE_NAME), root.join("build").join(FILE_NAME)].into_iter().find(|file| file.is_file())
}

/// `file` may also be the folder that holds the database.
pub fn load(file: &Path, root: &Path, disk: &Disk) -> Result<Database> {
    let file = if file.is_dir() { file.join(FILE_NAME) } else { file.to_owned() };
    let mut entries: Vec<Entry> = serde_json::from_str(&disk.read_text(&file)?)?;
    let home = file.parent().unwrap_or(root).to_string_lossy();
    for entry in entries.iter_mut().filter(|it| !Path::new(&it.directory).has_root()) {
        entry.directory = joined(&home, &entry.directory);
    }
    let mut reader = Reader { root, disk, relocation: None, folders: HashMap::new(), unread: None };
    let top = paths::repository(root).unwrap_or(root);
    let is_here = |entry: &Entry| {
        let source = reader.path(&entry.directory, &entry.file);
        source.starts_with(top) && source.is_file()
    };
    if !entries.is_empty() && !entries.iter().any(is_here) {
        let sources = Vec::from_iter(entries.iter().map(|entry| joined(&entry.directory, &entry.file)));
        reader.relocation = Relocation::find(&sources, &[root, top]);
        if reader.relocation.is_none() {
            let complaint = format!("its sources, such as {}, could not be matched to this project's", sources[0]);
            return Ok(Database { flags: HashMap::new(), complaint: Some(complaint) });
        }
    }
    let mut flags = HashMap::new();
    for entry in entries {
        flags.entry(reader.path(&entry.directory, &entry.file)).or_insert_with(|| reader.flags(entry));
    }
    let complaint = reader.unread.map(|file| format!("it takes flags from {}, which cannot be read", file.display()));
    Ok(Database { flags, complaint })
}

struct Reader<'a> {
    root: &'a Path,
    disk: &'a Disk,
    relocation: Option<Relocation>,
    /// Thousands of entries name the same few folders. `None` is the toolkit's.
    folders: HashMap<(String, String), Option<PathBuf>>,
    /// The first response file that is missing.
    unread: Option<PathBuf>,
}

impl Reader<'_> {
    fn path(&self, directory: &str, spelled: &str) -> PathBuf {
        let moved = self.relocation.as_ref().and_then(|it| it.apply(&joined(directory, spelled)));
        moved.unwrap_or_else(|| paths::absolute(self.root, &Path::new(directory).join(spelled)))
    }

    /// The toolkit's headers are left out, since the analyzer has its own model of them.
    fn folder(&mut self, directory: &str, spelled: String) -> Option<PathBuf> {
        let key = (directory.to_owned(), spelled);
        if !self.folders.contains_key(&key) {
            let folder = Some(self.path(directory, &key.1)).filter(|it| !it.join("cuda_runtime_api.h").exists());
            self.folders.insert(key.clone(), folder);
        }
        self.folders[&key].clone()
    }

    /// With the options of each response file in its place.
    fn options(&mut self, entry: &Entry) -> Vec<(Kind, String)> {
        let shell = Shell::of(&entry.directory, entry.arguments.iter().flatten().next().unwrap_or(&entry.command));
        let arguments = entry.arguments.clone().unwrap_or_else(|| shell.split(&entry.command));
        let compiler = Compiler::of(&arguments);
        let mut all = Vec::new();
        for option in options::read(&arguments, compiler) {
            // Each option reads a response file once, which ends a cycle of files that name one another.
            let (mut pending, mut files) = (vec![option], Vec::new());
            while let Some((kind, value)) = pending.pop() {
                if kind != Kind::File {
                    all.push((kind, value));
                    continue;
                }
                let file = self.path(&entry.directory, &value);
                match self.disk.read_text(&file) {
                    _ if files.contains(&file) => {}
                    Ok(text) => pending.extend(options::read(&shell.split(&text), compiler).into_iter().rev()),
                    Err(_) => _ = self.unread.get_or_insert(file.clone()),
                }
                files.push(file);
            }
        }
        all
    }

    fn flags(&mut self, entry: Entry) -> Flags {
        let (mut flags, mut folders, mut headers, mut targets) = (Flags::default(), Vec::new(), Vec::new(), Vec::new());
        for (kind, value) in self.options(&entry) {
            match kind {
                Kind::Folder(search) => folders.extend(self.folder(&entry.directory, value).map(|it| (search, it))),
                Kind::Header => headers.push(value),
                Kind::Define => {
                    flags.undefines.retain(|name| macro_name(&value) != name);
                    flags.defines.push(value);
                }
                Kind::Undefine => flags.undefines.push(value),
                Kind::Standard if value.contains("++") => flags.standard = standard::named(&value).or(flags.standard),
                Kind::Architecture => targets.extend(value.split(',').map(architecture)),
                Kind::GeneratedCode => {
                    let named = value.split(',').find_map(|part| part.trim_matches('"').strip_prefix("arch="));
                    targets.push(named.and_then(architecture));
                }
                Kind::DefaultStream if value == "per-thread" => flags.defines.push(PER_THREAD_MACRO.to_owned()),
                Kind::Language if value == "cu" => flags.defines.extend(["__CUDACC__", "__NVCC__"].map(String::from)),
                _ => {}
            }
        }
        // One that is not a number, such as `native`, may be any.
        flags.architectures = targets.into_iter().collect::<Option<_>>().unwrap_or_default();
        // A folder that is given both ways is the system's. Those outside the project hold installed libraries.
        let system = Vec::from_iter(folders.iter().filter(|it| it.0 == Search::System).map(|it| it.1.clone()));
        folders.retain(|(search, folder)| match search {
            Search::Quoted => true,
            Search::Plain => !(system.contains(folder) && folder.starts_with(self.root)),
            Search::System | Search::Last => folder.starts_with(self.root),
        });
        folders.sort_by_key(|(search, _)| *search);
        flags.include_dirs = folders.into_iter().map(|(_, folder)| folder).collect();
        let find = |header: &String| {
            let searched = flags.include_dirs.iter().map(|folder| paths::absolute(folder, Path::new(header)));
            [self.path(&entry.directory, header)].into_iter().chain(searched).find(|path| path.is_file())
        };
        Flags { first_headers: headers.iter().filter_map(find).collect(), ..flags.clone() }
    }
}
