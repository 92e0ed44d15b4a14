//! Checks the API table and the prelude's constants against a folder of toolkit or library headers.
//!
//! `cargo run -p cudalint-analyzer --example check_api -- INCLUDE_DIR`
//!
//! The headers are read as text, so that the declarations under every `#if` are seen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, io};

use cudalint_cuda::api::{StatusType, lookup};
use cudalint_syntax::PRELUDE;
use regex::Regex;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [folder] = arguments.as_slice() else {
        eprintln!("usage: check_api INCLUDE_DIR");
        return ExitCode::from(2);
    };
    let text = match read_headers(Path::new(folder)) {
        Ok(text) => text,
        Err(error) => {
            eprintln!("cannot read the headers in {}: {error}", folder.display());
            return ExitCode::from(2);
        }
    };
    let mut problems = BTreeSet::new();
    let functions = check_functions(&text, &mut problems);
    if functions.is_empty() {
        eprintln!("no header in {} declares a function that returns a CUDA status", folder.display());
        return ExitCode::from(2);
    }
    check_other_names(&text, &functions, &mut problems);
    let constants = check_constants(&text, &mut problems);
    for problem in &problems {
        println!("{problem}");
    }
    println!("{} functions, {constants} constants, {} problems", functions.len(), problems.len());
    ExitCode::from(u8::from(!problems.is_empty()))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

fn without_comments(text: &str) -> String {
    pattern(r"(?s:/\*.*?\*/)|//.*").replace_all(text, " ").into_owned()
}

fn read_headers(folder: &Path) -> io::Result<String> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    let mut text = String::new();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "h")) {
        text += &String::from_utf8_lossy(&fs::read(path)?);
        text.push('\n');
    }
    Ok(without_comments(&text))
}

/// Each function that returns a status must be known with that status and its number of parameters. Gives their names.
fn check_functions<'a>(text: &'a str, problems: &mut BTreeSet<String>) -> BTreeSet<&'a str> {
    let declaration = pattern(
        r"(?-u:\b)([a-zA-Z_]+)\s+(?:[A-Z_]+API[A-Z_]*\s+)?((?:cu|nccl|nvrtc)[a-zA-Z0-9_]+)\s*\(((?:[^()]|\([^()]*\))*)\)\s*[;{]",
    );
    let mut names = BTreeSet::new();
    for found in declaration.captures_iter(text) {
        let (_, [result, name, parameters]) = found.extract();
        // The legacy header's name for the status is a macro.
        let status = if result == "cublasStatus" { Some(StatusType::Cublas) } else { StatusType::of_type_name(result) };
        let (count, api) = (count_parameters(parameters), lookup(name.into()));
        let problem = match (status, api) {
            (Some(_), None) => Some("missing".to_owned()),
            (Some(_), Some(api)) if api.status != status => Some(format!("wrong status, should be {result}")),
            (Some(_), Some(api)) if !api.accepts(count) => Some(format!("no signature of {count} parameters")),
            (None, Some(api)) if result != "return" && api.status.is_some() && api.accepts(count) => {
                Some(format!("returns no status with {count} parameters"))
            }
            _ => None,
        };
        problems.extend(problem.map(|problem| format!("{name}: {problem}")));
        names.extend(status.map(|_| name));
    }
    names
}

fn count_parameters(list: &str) -> usize {
    if matches!(list.trim(), "" | "void") {
        return 0;
    }
    let (mut depth, mut count) = (0, 1);
    for character in list.chars() {
        match character {
            '(' | '<' => depth += 1,
            ')' | '>' => depth -= 1,
            ',' if depth == 0 => count += 1,
            _ => {}
        }
    }
    count
}

/// A convention must not take a type, a constant or any other name for a function.
fn check_other_names(text: &str, functions: &BTreeSet<&str>, problems: &mut BTreeSet<String>) {
    let known: BTreeSet<_> = functions.iter().filter_map(|&name| lookup(name.into())).map(|api| api.name).collect();
    for name in pattern(r"(?-u)\bcu\w+").find_iter(text).map(|found| found.as_str()) {
        if lookup(name.into()).is_some_and(|api| api.by_convention && !known.contains(&api.name)) {
            problems.insert(format!("{name}: taken for a function that returns a status"));
        }
    }
}

/// Gives the number of the prelude's constants that the headers have too.
fn check_constants(text: &str, problems: &mut BTreeSet<String>) -> usize {
    let (prelude, real) = (without_comments(PRELUDE[0]), constants(text));
    let mut compared = 0;
    for (name, value) in constants(&prelude) {
        let Some(&real) = real.get(name) else { continue };
        compared += 1;
        if real != value {
            problems.insert(format!("{name}: is {value} in the prelude, should be {real}"));
        }
    }
    compared
}

/// The enumerators and macros whose values are plain numbers.
fn constants(text: &str) -> BTreeMap<&str, i64> {
    let mut values = BTreeMap::new();
    for found in pattern(r"enum[\sa-zA-Z0-9_]*\{([^{}]*)\}").captures_iter(text) {
        let (_, [body]) = found.extract();
        let mut next = Some(0);
        for enumerator in body.split(',') {
            let (name, value) =
                enumerator.split_once('=').map_or((enumerator, next), |(name, value)| (name, number(value)));
            values.extend(name.split_whitespace().next().zip(value));
            next = value.and_then(|value| value.checked_add(1));
        }
    }
    for found in pattern(r"(?-u)#define +(\w+) +(\w+)").captures_iter(text) {
        let (_, [name, value]) = found.extract();
        values.extend(number(value).map(|value| (name, value)));
    }
    values
}

fn number(text: &str) -> Option<i64> {
    match text.trim().strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => text.trim().parse().ok(),
    }
}
