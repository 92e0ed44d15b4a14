//! Text to expanded tokens: lexer, macros, conditionals, includes and the source map.

mod condition;
mod context;
mod expand;
pub mod file;
pub mod includes;
mod installed;
pub mod lexer;
mod macros;
mod reader;
mod scan;
mod segment;
pub mod snapshot;
mod substitute;
mod table;
#[cfg(test)]
mod tests;
mod token;
pub mod trial;
mod walk;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cudalint_base::configuration::{ARCHITECTURE, Configuration, STANDARD};
use cudalint_base::flags::Flags;
use cudalint_base::limits::Limit;
use cudalint_base::source::{FileId, FileRole, PerFile, Skipped, Sources, Span};
use cudalint_base::{Name, standard};
use rustc_hash::FxHashMap;

use self::context::Context;
pub use self::context::{OFFLOADED, PACKED};
use self::file::LexedFile;
use self::includes::{Header, Includes, SearchId};
use self::macros::{Macro, MacroId};
use self::reader::{Reader, Site};
use self::segment::{Recordings, State};
pub use self::token::{Token, TokenKind};
pub use self::walk::Preprocessed;
use self::walk::Walk;

/// The macros of the compiler and of the usual system and toolkit headers, as C text.
pub const PREDEFINED: &str = concat!(include_str!("predefined.h"), include_str!("extensions.h"));

/// One file, preprocessed. Includers that would get the same result share one.
#[derive(Debug)]
pub struct Expansion {
    pub file: FileId,
    /// The file's own tokens.
    pub tokens: Arc<[Token]>,
    /// Each included file that has tokens, with the index of the token that it comes before. What a header includes
    /// before its first token or after its last is listed beside it, not inside it.
    pub includes: Vec<(usize, Arc<Expansion>)>,
    pub skipped: Vec<Skipped>,
    /// Whether the preprocessor keeps it for other units. If not, it is dropped with its unit.
    pub is_kept: bool,
}

impl Expansion {
    /// Its tokens with those of its includes in place, as a compiler would see them.
    pub fn flatten(&self) -> Vec<Token> {
        let (mut all, mut done) = (Vec::new(), 0);
        for (at, included) in &self.includes {
            all.extend(&self.tokens[done..*at]);
            all.extend(included.flatten());
            done = *at;
        }
        all.extend(&self.tokens[done..]);
        all
    }

    /// Calls `visit` with the tokens of this file and of each that it includes.
    pub fn each_file<'a>(&'a self, visit: &mut dyn FnMut(FileId, &'a [Token])) {
        visit(self.file, &self.tokens);
        self.includes.iter().for_each(|(_, included)| included.each_file(visit));
    }

    /// What [`Expansion::each_file`] visits, as a list.
    pub fn parts(&self) -> Vec<(FileId, &[Token])> {
        let mut parts = Vec::new();
        self.each_file(&mut |file, tokens| parts.push((file, tokens)));
        parts
    }

    /// Whether a place holds a launch, or lies in a function that runs only on the device.
    pub fn has_device_code_at(&self, place: Span) -> bool {
        let mut found = false;
        self.each_file(&mut |file, tokens| {
            let (mut context, mut output) = (Context::default(), Vec::new());
            for pair in tokens.windows(2).take_while(|_| file == place.file) {
                output.clear();
                context.emit(pair[0], &mut output);
                let is_launch = || pair[0].text == "<<" && pair[1].text == "<";
                found |= place.contains(pair[0].span) && (context.in_device_function() || is_launch());
            }
        });
        found
    }
}

type Identity = (Vec<usize>, Vec<Skipped>);

/// A file's tokens, and everything that has been made of them.
struct CachedFile {
    lexed: LexedFile,
    /// By the directive before which the segment starts.
    recordings: Vec<Recordings>,
    pieces: Mutex<Vec<Arc<[Token]>>>,
    expansions: Mutex<FxHashMap<Identity, Arc<Expansion>>>,
}

impl CachedFile {
    /// The one copy of these tokens. Segments that read different macros mostly come out the same.
    /// `None` where they are new, and there is no room for them.
    fn share(&self, tokens: &Arc<[Token]>, take_room: impl FnOnce() -> bool) -> Option<Arc<[Token]>> {
        let mut pieces = self.pieces.lock().unwrap_or_else(PoisonError::into_inner);
        pieces.iter().find(|known| *known == tokens).cloned().or_else(|| {
            take_room().then(|| pieces.push(Arc::clone(tokens)))?;
            Some(Arc::clone(tokens))
        })
    }
}

/// A macro, its value, and whether it loses its built-in meaning.
type ChangeKey = (Name, Name, bool);

/// Macros, each with its new definition.
type Changes = Arc<[(Name, Option<MacroId>)]>;

/// What a unit's flags come to.
struct Command {
    search: SearchId,
    /// `-D` and `-U` as directives.
    directives: String,
    first_headers: Vec<FileId>,
}

/// Preprocesses the units of one project, from any number of threads.
pub struct Preprocessor {
    pub includes: Includes,
    default_command: Command,
    commands: HashMap<PathBuf, Command>,
    files: PerFile<OnceLock<Result<Box<CachedFile>, String>>>,
    macros: boxcar::Vec<Macro>,
    prelude: OnceLock<(State, Arc<Expansion>)>,
    /// The state before a unit's first line, by the directives that lead to it.
    starts: Mutex<HashMap<String, Arc<State>>>,
    changes: Mutex<FxHashMap<ChangeKey, Changes>>,
    /// How many tokens of headers are kept that were made for another configuration than the default.
    extra_tokens: AtomicUsize,
}

impl Preprocessor {
    /// `paths` are the project's sources. A header that is not on the search path is looked for among them and
    /// `other_files`. `flags` apply to every file, after its own from `flags_by_file`.
    pub fn new(
        sources: &Sources,
        paths: &[PathBuf],
        other_files: &[PathBuf],
        flags: &Flags,
        flags_by_file: &HashMap<PathBuf, Flags>,
    ) -> Preprocessor {
        let mut includes = Includes::new(paths, other_files);
        let mut searches = HashMap::new();
        let mut command = |own: &Flags| {
            let folders = [own.include_dirs.as_slice(), &flags.include_dirs].concat();
            let search = searches.entry(folders).or_insert_with_key(|it| includes.add_search_path(it.clone(), sources));
            let first_headers = own.first_headers.iter().map(|path| sources.id(path)).collect();
            Command { search: *search, first_headers, directives: directives(own) + &directives(flags) }
        };
        let default_command = command(&Flags::default());
        let commands = flags_by_file.iter().map(|(path, flags)| (path.clone(), command(flags))).collect();
        Preprocessor {
            includes,
            default_command,
            commands,
            files: PerFile::default(),
            macros: boxcar::Vec::new(),
            prelude: OnceLock::new(),
            starts: Mutex::default(),
            changes: Mutex::default(),
            extra_tokens: AtomicUsize::new(0),
        }
    }

    /// Preprocesses `root` as a unit, with its flags.
    pub fn run(&self, sources: &Sources, root: FileId) -> Preprocessed {
        self.run_in(sources, root, Configuration::default(), true)
    }

    /// As [`Preprocessor::run`], with a configuration's macros beside the flags. `is_default` says that the
    /// configuration has only the macros that the build sets.
    pub fn run_in(
        &self,
        sources: &Sources,
        root: FileId,
        configuration: Configuration,
        is_default: bool,
    ) -> Preprocessed {
        let (command, start) = (self.command(sources, root), self.configured(sources, root, configuration));
        let mut walk = Walk::new(self, sources, command.search, start);
        walk.is_default = is_default;
        walk.root(root, &command.first_headers)
    }

    /// The state before the first line of `root`.
    fn configured(&self, sources: &Sources, root: FileId, configuration: Configuration) -> State {
        let mut start = State::clone(&self.start(sources, root));
        for (name, value) in configuration.assignments().filter_map(|(name, value)| Some((name, value?))) {
            for &(name, definition) in self.changes(sources, name, value, configuration.is_device_pass).iter() {
                start.macros.set(name, definition);
            }
        }
        start
    }

    /// What an assignment does to the macros. It does the same in all units, so that they can share what reads it.
    fn changes(&self, sources: &Sources, name: &str, value: &str, is_device_pass: bool) -> Changes {
        let is_plain = is_device_pass && name == ARCHITECTURE;
        let mut known = self.changes.lock().unwrap_or_else(PoisonError::into_inner);
        let changes = known.entry((name.into(), value.into(), is_plain)).or_insert_with(|| {
            let Some(lexed) = LexedFile::new(None, &definition(name, value)) else { return Changes::default() };
            if is_plain {
                let parsed = lexed.directives.first().and_then(|it| Macro::parse(&lexed, lexed.operands(it)));
                let id = parsed.map(|it| MacroId(self.macros.push(Macro { built_in: None, ..it }) as u32));
                return Arc::new([(name.into(), id)]);
            }
            let search = self.default_command.search;
            let site = Site { preprocessor: self, sources, search, file: FileId::PRELUDE, lexed: &lexed };
            Reader::read(site, &mut State::default(), 0, true).effects.macros.into()
        });
        Arc::clone(changes)
    }

    /// The built-in declarations.
    pub fn prelude(&self, sources: &Sources) -> &Expansion {
        &self.built_in(sources).1
    }

    /// The declarations of a library's model, which is one of the built-in files.
    pub fn model(&self, sources: &Sources, file: FileId) -> Arc<Expansion> {
        let state = self.built_in(sources).0.clone();
        Walk::new(self, sources, self.default_command.search, state).root(file, &[]).expansion
    }

    /// Whether a macro is defined before the first line of `root`.
    pub fn is_predefined(&self, sources: &Sources, root: FileId, name: Name) -> bool {
        self.start(sources, root).macros.get(name).is_some()
    }

    /// The file's tokens as written, or why they cannot be had.
    pub fn lexed(&self, sources: &Sources, file: FileId) -> Result<&LexedFile, &str> {
        self.cached(sources, file).map(|cached| &cached.lexed)
    }

    /// What `from` gets for an `#include`, under its own flags.
    pub fn find(&self, sources: &Sources, from: FileId, header: Header) -> Option<FileId> {
        self.includes.find(sources, self.command(sources, from).search, from, header)
    }

    /// The headers that the flags of `root` put before its first line.
    pub fn first_headers(&self, sources: &Sources, root: FileId) -> &[FileId] {
        &self.command(sources, root).first_headers
    }

    fn command(&self, sources: &Sources, root: FileId) -> &Command {
        self.commands.get(sources.path(root)).unwrap_or(&self.default_command)
    }

    fn cached(&self, sources: &Sources, file: FileId) -> Result<&CachedFile, &str> {
        let lex = || {
            let lexed = LexedFile::new(Some(file), sources.text(file)?)
                .ok_or_else(|| format!("has more than {} tokens", Limit::FileTokens.amount()))?;
            let recordings = (0..=lexed.directives.len()).map(|_| Recordings::default()).collect();
            Ok(Box::new(CachedFile { lexed, recordings, pieces: Mutex::default(), expansions: Mutex::default() }))
        };
        self.files.get(file).get_or_init(lex).as_deref().map_err(String::as_str)
    }

    fn built_in(&self, sources: &Sources) -> &(State, Arc<Expansion>) {
        self.prelude.get_or_init(|| {
            let mut walk = Walk::new(self, sources, self.default_command.search, State::default());
            walk.obey(PREDEFINED);
            walk.obey(&standard::directives(standard::DEFAULT));
            let expansion = walk.root(FileId::PRELUDE, &[]).expansion;
            (walk.state, expansion)
        })
    }

    fn start(&self, sources: &Sources, root: FileId) -> Arc<State> {
        let command = self.command(sources, root);
        // Builds do hand `.cpp` files to nvcc, and a launch gives that away.
        let has_launch = || {
            let tokens = self.lexed(sources, root).map_or(&[][..], |lexed| &lexed.tokens);
            (0..tokens.len()).any(|at| lexer::starts_launch(tokens, at))
        };
        let is_cuda = sources.role(root) != FileRole::HostSource || has_launch();
        let compiler = if is_cuda { "" } else { "#undef __CUDACC__\n#undef __NVCC__\n" };
        let mut starts = self.starts.lock().unwrap_or_else(PoisonError::into_inner);
        let start = starts.entry([compiler, &command.directives].concat()).or_insert_with_key(|directives| {
            let mut walk = Walk::new(self, sources, command.search, self.built_in(sources).0.clone());
            walk.obey(directives);
            Arc::new(walk.state)
        });
        Arc::clone(start)
    }
}

fn directives(flags: &Flags) -> String {
    let defines = flags.defines.iter().map(|define| {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        definition(name, value)
    });
    defines.chain(flags.undefines.iter().map(|name| format!("#undef {}\n\n", line(name)))).collect()
}

fn definition(name: &str, value: &str) -> String {
    let value = line(value);
    if name == STANDARD { standard::directives(&value) } else { format!("#define {} {value}\n\n", line(name)) }
}

fn line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}
