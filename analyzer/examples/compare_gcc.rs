//! Compares the preprocessor's tokens with those of `gcc -E`, on sources spread evenly over a folder.
//!
//! `cargo run --release -p cudalint-analyzer --example compare_gcc -- FOLDER [COUNT]`
//!
//! gcc gets the same predefined macros, the folders in which we found headers, and an empty file for each header that
//! it then lacks. So this checks macros, conditionals and inclusion, and not the search for headers. `__CUDA_ARCH__`
//! is undefined for both, since gcc cannot define it for device code alone. `__host__` and `__device__` are
//! not compared, since we keep them on purpose where portable code defines them away.

mod checkout;

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::LazyLock;

use cudalint_base::flags::Flags;
use cudalint_base::source::{FileRole, Sources};
use cudalint_base::standard;
use cudalint_syntax::PRELUDE;
use cudalint_syntax::preprocess::{PREDEFINED, Preprocessed, Preprocessor};
use regex::Regex;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What gcc computes itself, or must not have.
const LEFT_OUT: [&str; 6] = ["__FILE__", "__LINE__", "__COUNTER__", "_Pragma", "__has_include", "__CUDA_ARCH__"];

/// A lexer that shares nothing with ours. What it captures is a token, or the opening of a raw string.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?mx) //.* | /\*(?s:.*?)\*/ | ^[\ \t]*\#.* | (
        (?:u8|[uUL])?R"[^(\s]*\( | (?:u8|[uUL])?(?: "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' )(?:_[a-z]\w*|sv?\b)?
        | \.?[0-9](?:[eEpP][+-]|'\w|[\w.])* | [\w$]+
        | <<= | >>= | <=> | \.\.\. | ->\*? | \.\* | [-<>=!+*/%&|^]= | << | >> | \+\+ | -- | && | \|\| | :: | \#\# | \S )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"#\s*include\s*[<"]([^>"\n]+)[>"]"#).expect("the pattern is valid"));

fn split(text: &str) -> Vec<&str> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(found) = TOKEN.captures_at(text, at) {
        at = found.get_match().end();
        let Some(token) = found.get(1) else { continue };
        if let Some((_, delimiter)) = token.as_str().strip_suffix('(').and_then(|it| it.split_once("R\"")) {
            let close = format!("){delimiter}\"");
            at = text[at..].find(&close).map_or(text.len(), |end| at + end + close.len());
        }
        tokens.push(&text[token.start()..at]);
    }
    tokens
}

/// Without the marks that we add, and with long lists of literals spelled out again.
fn our_tokens<'a>(sources: &'a Sources, unit: &Preprocessed) -> Vec<&'a str> {
    let mut tokens = Vec::new();
    for token in unit.expansion.flatten() {
        match token.text.as_str() {
            "__cudalint_packed" => {}
            list if list.starts_with("__cudalint_list_") => tokens.extend(split(sources.snippet(token.span))),
            text => tokens.push(text),
        }
    }
    tokens
}

fn unqualified(mut tokens: Vec<&str>) -> Vec<&str> {
    tokens.retain(|token| !matches!(*token, "__host__" | "__device__"));
    tokens
}

/// The system and toolkit headers that the unit asks about with `__has_include`, and that we take to be there.
fn assumed_headers(sources: &Sources, unit: &Preprocessed) -> Vec<String> {
    let is_assumed = |name: &String| {
        let files = HashMap::from([(PathBuf::from("/a.cu"), format!("__has_include(<{name}>)").into_bytes())]);
        let sources = Sources::new(Box::new(files), PRELUDE);
        let preprocessor = Preprocessor::new(&sources, &[], &[], &Flags::default(), &HashMap::new());
        preprocessor.run(&sources, sources.id(Path::new("/a.cu"))).expansion.tokens[0].text == "1"
    };
    let texts = unit.files.iter().filter_map(|&file| sources.text(file).ok());
    let questions = texts.flat_map(|text| text.split("__has_include(<").skip(1));
    questions.filter_map(|rest| Some(rest.split_once('>')?.0.to_owned())).filter(is_assumed).collect()
}

/// The `-I` folders that lead to the headers which we entered.
fn search_path(sources: &Sources, unit: &Preprocessed) -> Vec<PathBuf> {
    let entered: Vec<&Path> = unit.files.iter().map(|&file| sources.path(file)).collect();
    let mut folders = Vec::new();
    for (&file, path) in unit.files.iter().zip(&entered) {
        for line in INCLUDE.captures_iter(sources.text(file).unwrap_or_default()) {
            let is_beside = line[0].ends_with('"') && path.with_file_name(&line[1]).is_file();
            let name = Path::new(&line[1]);
            let found = entered.iter().find(|it| {
                !is_beside && it.as_os_str().as_encoded_bytes().ends_with(line[1].as_bytes()) && it.ends_with(name)
            });
            let folder = found.and_then(|it| it.ancestors().nth(name.iter().count())).map(Path::to_owned);
            folders.extend(folder.filter(|folder| !folders.contains(folder)));
        }
    }
    folders
}

struct Output {
    text: String,
    /// The files that gcc read, the empty ones aside.
    files: Vec<PathBuf>,
}

/// `None` if gcc rejects the file for anything but `#error`.
fn gcc_output(path: &Path, is_cuda: bool, folders: &[PathBuf], assumed: &[String]) -> Result<Option<Output>> {
    let scratch = tempfile::tempdir()?;
    // Deep enough that a missing `../../x.h` stays inside.
    let (macros, stubs) = (scratch.path().join("macros.h"), scratch.path().join("1/2/3/4/5/6/7/8"));
    fs::create_dir_all(&stubs)?;
    let is_wanted = |line: &&str| !LEFT_OUT.iter().any(|name| line.starts_with(&format!("#define {name}")));
    let host = if is_cuda { "" } else { "\n#undef __CUDACC__\n#undef __NVCC__\n" };
    let language = standard::directives(standard::DEFAULT);
    fs::write(&macros, PREDEFINED.lines().filter(is_wanted).collect::<Vec<_>>().join("\n") + "\n" + &language + host)?;
    let gcc = |mode: &[&str]| {
        let mut gcc = Command::new("gcc");
        gcc.args(["-x", "c++", "-std=gnu++17", "-undef", "-nostdinc", "-w", "-imacros"]).arg(&macros);
        gcc.args(folders.iter().chain([&stubs]).flat_map(|folder| [Path::new("-I"), folder])).args(mode);
        gcc.arg(path).env("LC_ALL", "C").output()
    };
    let stub = |name: &str| -> Result<()> {
        if !name.starts_with('/') && name.matches("../").count() < 8 {
            fs::create_dir_all(stubs.join(name).parent().unwrap_or(&stubs))?;
            fs::write(stubs.join(name), "")?;
        }
        Ok(())
    };
    assumed.iter().try_for_each(|name| stub(name))?;
    let needed = String::from_utf8(gcc(&["-M", "-MG"])?.stdout)?;
    needed.split_whitespace().skip(1).filter(|name| *name != "\\").try_for_each(stub)?;
    let output = gcc(&["-E", "-P"])?;
    let messages = String::from_utf8_lossy(&output.stderr);
    let rejection = messages.lines().find(|line| line.contains("error: ") && !line.contains("error: #error"));
    rejection.inspect(|message| println!("{}: not compared: {message}", path.display()));
    let read = needed.split_whitespace().filter(|name| name.starts_with('/')).flat_map(fs::canonicalize);
    let files = read.filter(|file| !file.starts_with(scratch.path())).collect();
    Ok(rejection.is_none().then(|| Output { text: String::from_utf8_lossy(&output.stdout).into_owned(), files }))
}

/// Names the first header that only one side read, which tells a different search from a different expansion.
fn explain(ours: &[PathBuf], theirs: &[PathBuf]) {
    for (side, own, other) in [("we", ours, theirs), ("gcc", theirs, ours)] {
        if let Some(file) = own.iter().find(|file| !other.contains(file)) {
            println!("  only {side} read {}", file.display());
        }
    }
}

fn agree(path: &Path, ours: &[&str], theirs: &[&str]) -> bool {
    // gcc leaves `..` in `__FILE__`.
    let file = |literal: &str| fs::canonicalize(literal.strip_prefix('"')?.strip_suffix('"')?).ok();
    let equal = |&(a, b): &(&&str, &&str)| a == b || file(a).is_some_and(|a| Some(a) == file(b));
    let same = ours.iter().zip(theirs).take_while(equal).count();
    let agree = same == ours.len().max(theirs.len());
    if !agree {
        let around = |tokens: &[&str]| tokens[same.saturating_sub(8)..tokens.len().min(same + 8)].join(" ");
        println!("{}: token {same}\n  ours: {:?}\n  gcc:  {:?}", path.display(), around(ours), around(theirs));
    }
    agree
}

fn main() -> Result<ExitCode> {
    let mut arguments = std::env::args().skip(1);
    let folder = std::path::absolute(arguments.next().ok_or("usage: compare_gcc FOLDER [COUNT]")?)?;
    let count: usize = arguments.next().map_or(Ok(50), |count| count.parse())?;
    let paths = checkout::sources(&folder);
    let sources = Sources::new(Box::new(checkout::Disk), PRELUDE);
    let flags = Flags { undefines: vec!["__CUDA_ARCH__".into()], ..Flags::default() };
    let preprocessor = Preprocessor::new(&sources, &paths, &[], &flags, &HashMap::new());
    let roots: Vec<&PathBuf> = paths.iter().filter(|path| FileRole::of(path) != FileRole::Header).collect();
    let count = count.min(roots.len());
    let (mut compared, mut agreed, mut tokens) = (0, 0, 0);
    for path in (0..count).map(|step| roots[step * roots.len() / count]) {
        let unit = preprocessor.run(&sources, sources.id(path));
        let ours = our_tokens(&sources, &unit);
        let is_cuda = FileRole::of(path) == FileRole::CudaSource
            || sources.text(unit.files[0]).is_ok_and(|it| it.contains("<<<"));
        let Some(output) = gcc_output(path, is_cuda, &search_path(&sources, &unit), &assumed_headers(&sources, &unit))?
        else {
            continue;
        };
        compared += 1;
        tokens += ours.len();
        if agree(path, &unqualified(ours), &unqualified(split(&output.text))) {
            agreed += 1;
        } else {
            let entered = unit.files.iter().flat_map(|&file| fs::canonicalize(sources.path(file)));
            explain(&entered.collect::<Vec<_>>(), &output.files);
        }
    }
    println!("{agreed} of {compared} units agree ({tokens} tokens); gcc rejected {} more", count - compared);
    Ok(if agreed == compared { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
