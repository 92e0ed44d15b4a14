//! The options of GCC, Clang, nvcc and MSVC that change what a source means.

use super::words;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compiler {
    Gcc,
    Nvcc,
    Msvc,
}

impl Compiler {
    /// The command may start with a launcher, such as ccache.
    pub fn of(arguments: &[String]) -> Compiler {
        let known = |word: &String| match word.rsplit(['/', '\\']).next()?.to_lowercase().trim_end_matches(".exe") {
            "nvcc" => Some(Compiler::Nvcc),
            "cl" | "clang-cl" => Some(Compiler::Msvc),
            _ => None,
        };
        arguments.iter().take_while(|word| !word.starts_with('-')).find_map(known).unwrap_or(Compiler::Gcc)
    }

    fn spellings(self) -> &'static [(&'static str, Kind)] {
        match self {
            Compiler::Gcc => GCC,
            Compiler::Nvcc => NVCC,
            Compiler::Msvc => MSVC,
        }
    }
}

/// Folders are searched in this order, wherever they stand in the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Search {
    Quoted,
    Plain,
    System,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Folder(Search),
    /// A header that is included before the source's first line.
    Header,
    Define,
    Undefine,
    Standard,
    Architecture,
    GeneratedCode,
    DefaultStream,
    Language,
    /// A file with more options. CMake puts all of nvcc's include folders in one.
    File,
    /// Options for the host's compiler or preprocessor.
    Passed,
    /// Its value may look like an option.
    Other,
}

/// A spelling comes before those that it starts with.
const GCC: &[(&str, Kind)] = &[
    ("-I", Kind::Folder(Search::Plain)),
    ("--include-directory", Kind::Folder(Search::Plain)),
    ("-iquote", Kind::Folder(Search::Quoted)),
    ("-isystem", Kind::Folder(Search::System)),
    ("-idirafter", Kind::Folder(Search::Last)),
    ("-include-pch", Kind::Other),
    ("-include", Kind::Header),
    ("--include", Kind::Header),
    ("-imacros", Kind::Header),
    ("-D", Kind::Define),
    ("--define-macro", Kind::Define),
    ("-U", Kind::Undefine),
    ("--undefine-macro", Kind::Undefine),
    ("-std", Kind::Standard),
    ("--std", Kind::Standard),
    ("--cuda-gpu-arch", Kind::Architecture),
    ("--offload-arch", Kind::Architecture),
    ("-fgpu-default-stream", Kind::DefaultStream),
    ("-x", Kind::Language),
    ("@", Kind::File),
    ("-Wp,", Kind::Passed),
    ("-Xlinker", Kind::Other),
    ("-Xassembler", Kind::Other),
];

const NVCC: &[(&str, Kind)] = &[
    ("-I", Kind::Folder(Search::Plain)),
    ("--include-path", Kind::Folder(Search::Plain)),
    ("-iquote", Kind::Folder(Search::Quoted)),
    ("-isystem", Kind::Folder(Search::System)),
    ("--system-include", Kind::Folder(Search::System)),
    ("-include", Kind::Header),
    ("--pre-include", Kind::Header),
    ("-D", Kind::Define),
    ("--define-macro", Kind::Define),
    ("-U", Kind::Undefine),
    ("--undefine-macro", Kind::Undefine),
    ("-std", Kind::Standard),
    ("--std", Kind::Standard),
    ("-arch", Kind::Architecture),
    ("--gpu-architecture", Kind::Architecture),
    ("-gencode", Kind::GeneratedCode),
    ("--generate-code", Kind::GeneratedCode),
    ("-default-stream", Kind::DefaultStream),
    ("--default-stream", Kind::DefaultStream),
    ("-x", Kind::Language),
    ("--x", Kind::Language),
    ("--options-file", Kind::File),
    ("-optf", Kind::File),
    ("@", Kind::File),
    ("-Xcompiler", Kind::Passed),
    ("--compiler-options", Kind::Passed),
    ("-Xlinker", Kind::Other),
    ("-Xptxas", Kind::Other),
    ("-Xnvlink", Kind::Other),
    ("-Xcudafe", Kind::Other),
];

/// Each may also start with a slash.
const MSVC: &[(&str, Kind)] = &[
    ("-I", Kind::Folder(Search::Plain)),
    ("-external:I", Kind::Folder(Search::System)),
    ("-imsvc", Kind::Folder(Search::System)),
    ("-FI", Kind::Header),
    ("-D", Kind::Define),
    ("-U", Kind::Undefine),
    ("-std:", Kind::Standard),
    ("@", Kind::File),
];

/// Each option among the arguments with its value, and one for each item of a list.
pub fn read(arguments: &[String], compiler: Compiler) -> Vec<(Kind, String)> {
    let mut found = Vec::new();
    let mut arguments = arguments.iter().filter(|word| !matches!(word.as_str(), "-Xclang" | "-Xpreprocessor"));
    while let Some(argument) = arguments.next() {
        let argument = match argument.strip_prefix('/').filter(|_| compiler == Compiler::Msvc) {
            Some(rest) => format!("-{rest}"),
            None => argument.clone(),
        };
        let known = compiler.spellings().iter().find_map(|&(start, kind)| Some((kind, argument.strip_prefix(start)?)));
        let (kind, value) = match known {
            Some((kind, "")) => match arguments.next() {
                Some(value) => (kind, value.as_str()),
                None => break,
            },
            Some((kind, joined)) => (kind, joined.strip_prefix('=').unwrap_or(joined)),
            None => continue,
        };
        match (kind, compiler) {
            (Kind::Passed, _) => found.extend(passed_on(value)),
            (Kind::Define, Compiler::Msvc) if !value.contains('=') => found.push((kind, value.replacen('#', "=", 1))),
            (Kind::Folder(_) | Kind::Header | Kind::Define | Kind::Undefine | Kind::File, Compiler::Nvcc) => {
                found.extend(words::list(value).into_iter().map(|item| (kind, item)));
            }
            _ => found.push((kind, value.to_owned())),
        }
    }
    found
}

fn passed_on(list: &str) -> Vec<(Kind, String)> {
    let items = words::list(list.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(list));
    let arguments = Vec::from_iter(items.iter().flat_map(|item| item.split_whitespace()).map(str::to_owned));
    let is_msvc = arguments.first().is_some_and(|first| first.starts_with('/'));
    // The split at commas has already turned `-Wp,-DA` into `-Wp` and `-DA`, so the bare `-Wp` is dropped.
    let own = arguments.into_iter().filter(|word| !word.starts_with("-Wp"));
    read(&Vec::from_iter(own), if is_msvc { Compiler::Msvc } else { Compiler::Gcc })
}
