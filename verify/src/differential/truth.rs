//! What programs really do: they are compiled against the mock runtime, many at a time, and run on every input.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::hash::Hasher;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::grammar::GRAMMAR;
use crate::process::{self, Run};

const RUNTIME_HEADER: &str = include_str!("mock/runtime.h");
const LIBRARY_HEADER: &str = include_str!("mock/library.h");
const DRIVER_HEADER: &str = include_str!("mock/driver.h");
const RUNTIME: &str = include_str!("mock/runtime.cpp");
const RUNNER: &str = include_str!("mock/runner.cpp");

/// Enough programs that the instances of the standard library's templates cost little for each.
const PROGRAMS_PER_UNIT: usize = 500;

const TIME_LIMIT: Duration = Duration::from_secs(1800);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Truth {
    /// The line and the fault with which each failing run ends.
    pub failures: BTreeSet<(usize, String)>,
    /// The lines at which some run calls the mock.
    pub reached: BTreeSet<usize>,
    /// Why the program cannot be judged, which is a flaw of the grammar.
    pub trouble: Option<String>,
}

impl Truth {
    pub fn never_fails(&self) -> bool {
        self.failures.is_empty() && self.trouble.is_none()
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The C++ compiler: GCC or Clang
    #[arg(long, value_name = "PATH", default_value = "c++")]
    pub compiler: PathBuf,
    /// One more flag for the compiler, such as -fsanitize=undefined
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    pub compiler_flag: Vec<String>,
    /// The folder that keeps what each program did, so that none is compiled twice
    #[arg(long, value_name = "DIR", default_value = "target/differential")]
    pub cache: PathBuf,
}

pub struct Oracle<'a> {
    options: &'a Options,
    /// Holds the precompiled header and the compiled mock.
    folder: OnceLock<Result<TempDir>>,
    /// Named for the mock and the compiler. Each line has the hash of a program, and its truth.
    cache_file: PathBuf,
    known: Mutex<HashMap<u64, Truth>>,
}

impl<'a> Oracle<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let mock = [&header(), RUNTIME, RUNNER, &options.compiler.to_string_lossy(), &options.compiler_flag.join(" ")];
        let cache_file = options.cache.join(format!("{:016x}.jsonl", hash(&mock.concat())));
        fs::create_dir_all(&options.cache).with_context(|| format!("cannot make {}", options.cache.display()))?;
        let cached = fs::read_to_string(&cache_file).unwrap_or_default();
        let known = Mutex::new(cached.lines().filter_map(|line| serde_json::from_str(line).ok()).collect());
        Ok(Self { options, folder: OnceLock::new(), cache_file, known })
    }

    /// Each program is the text of a unit with a `main`.
    pub fn truths(&self, programs: &[&str]) -> Result<Vec<Truth>> {
        let known = || self.known.lock().expect("no holder panics");
        let mut new = programs.to_vec();
        new.retain(|program| !known().contains_key(&hash(program)));
        let units = new.len().div_ceil(PROGRAMS_PER_UNIT).max(1);
        new.par_chunks(new.len().div_ceil(units).max(1)).try_for_each(|unit| -> Result<()> {
            let found = Vec::from_iter(unit.iter().map(|program| hash(program)).zip(self.run(unit)?));
            let mut lines = String::new();
            for entry in found.iter().filter(|(_, truth)| truth.trouble.is_none()) {
                lines += &(serde_json::to_string(entry)? + "\n");
            }
            known().extend(found);
            let file = fs::OpenOptions::new().create(true).append(true).open(&self.cache_file);
            file.and_then(|mut file| file.write_all(lines.as_bytes()))
                .with_context(|| format!("cannot write {}", self.cache_file.display()))
        })?;
        Ok(programs.iter().map(|program| known()[&hash(program)].clone()).collect())
    }

    fn run(&self, programs: &[&str]) -> Result<Vec<Truth>> {
        let mock = self.folder.get_or_init(|| self.build_mock()).as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let (mock, folder) = (mock.path(), tempfile::tempdir()?);
        let [source, binary, answers] = ["unit.cpp", "unit", "answers"].map(|name| folder.path().join(name));
        let mut truths = vec![Truth::default(); programs.len()];
        loop {
            fs::write(&source, unit(programs, &truths))?;
            let (source, binary) = (source.to_string_lossy(), binary.to_string_lossy());
            let compiled = self.compile(mock, &["-include", "mock.h", &source, "mock.o", "-o", &binary])?;
            if compiled.succeeded() {
                break;
            }
            ensure!(blame(&compiled.output, &mut truths), "the compiler {compiled}");
        }
        let mut command = Command::new(&binary);
        command.arg(&answers);
        let run = process::run(command, TIME_LIMIT)?;
        ensure!(run.succeeded(), "the programs' runner {run}");
        for line in fs::read_to_string(&answers)?.lines() {
            read_answer(line, &mut truths).with_context(|| format!("the programs' runner wrote {line:?}"))?;
        }
        Ok(truths)
    }

    fn build_mock(&self) -> Result<TempDir> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("mock.h"), header())?;
        fs::write(folder.path().join("mock.cpp"), [RUNTIME, RUNNER].concat())?;
        for arguments in
            [["-x", "c++-header", "mock.h", "-o", "mock.h.gch"].as_slice(), &["-include", "mock.h", "-c", "mock.cpp"]]
        {
            let compiled = self.compile(folder.path(), arguments)?;
            ensure!(compiled.succeeded(), "on the mock, the compiler {compiled}");
        }
        Ok(folder)
    }

    fn compile(&self, folder: &Path, arguments: &[&str]) -> Result<Run> {
        let mut command = Command::new(&self.options.compiler);
        command.current_dir(folder).args(["-std=c++20", "-O0", "-w", "-pipe"]).env("LC_ALL", "C");
        command.args(&self.options.compiler_flag).args(arguments);
        process::run(command, TIME_LIMIT)
    }
}

fn hash(text: &str) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

fn header() -> String {
    let seen = GRAMMAR.declarations.iter().filter(|it| !it.is_unseen && !it.text.contains("cuda_runtime.h"));
    let (includes, others): (Vec<_>, Vec<_>) = seen.map(|it| it.text).partition(|it| it.starts_with("#include"));
    [&includes.join("\n"), RUNTIME_HEADER, &others.join("\n"), LIBRARY_HEADER, DRIVER_HEADER].join("\n")
}

/// The programs that are not in trouble, each in a namespace of its own, and their table for the runner.
fn unit(programs: &[&str], truths: &[Truth]) -> String {
    let (mut text, mut table) = (String::new(), String::new());
    for (index, program) in programs.iter().enumerate().filter(|(index, _)| truths[*index].trouble.is_none()) {
        text += &format!("namespace program{index} {{\n#line 1 \"program{index}\"\n{program}}}\n");
        table += &format!("{{{index}, program{index}::main}},\n");
    }
    format!("{text}#line 1 \"table\"\nconst mock::Program mock::programs[] = {{\n{table}{{}}}};\n")
}

/// Marks the programs that the compiler's errors name, and returns whether any is new.
fn blame(output: &str, truths: &mut [Truth]) -> bool {
    let mut is_any_new = false;
    for line in output.lines().filter(|line| line.contains("error:") || line.contains("required from here")) {
        let Some((index, complaint)) = line.strip_prefix("program").and_then(|it| it.split_once(':')) else { continue };
        if let Some(Truth { trouble: trouble @ None, .. }) = index.parse().ok().and_then(|it: usize| truths.get_mut(it))
        {
            *trouble = Some(format!("does not compile: {complaint}"));
            is_any_new = true;
        }
    }
    is_any_new
}

fn read_answer(answer: &str, truths: &mut [Truth]) -> Option<()> {
    let [index, what, line, words] = Vec::from_iter(answer.splitn(4, '\t'))[..] else { return None };
    let (truth, line) = (truths.get_mut(index.parse::<usize>().ok()?)?, line.parse().ok()?);
    match what {
        "reaches" => drop(truth.reached.insert(line)),
        "fails" => drop(truth.failures.insert((line, words.into()))),
        _ => truth.trouble = Some(words.into()),
    }
    Some(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// Line 1 has a buffer of each kind, of 16 bytes; `code` is line 2.
    fn program(code: &str) -> String {
        let buffers = "float *device, *pinned, *managed, *host = (float*)malloc(16); cudaMalloc(&device, 16); \
            cudaMallocHost(&pinned, 16); cudaMallocManaged(&managed, 16);";
        format!("int main(int argc, char** argv) {{ {buffers}\n{code}\nreturn 0; }}\n")
    }

    #[test]
    fn the_mock_finds_each_fault_and_the_cache_remembers_it() {
        let cases = [
            ("cudaMemcpy(device, host, 16, cudaMemcpyHostToDevice); cudaFree(device); cudaFree(nullptr);", ""),
            ("cudaMemcpy(pinned, device, 16, cudaMemcpyHostToDevice); mock::touch(managed, 3, 1);", ""),
            ("cudaMemcpy(device, host, 16, cudaMemcpyDeviceToHost);", "wrong direction"),
            ("cudaMemset(device + 1, 0, 13);", "overrun"),
            ("cudaMemcpy(new float[3], device, 16, cudaMemcpyDefault);", "overrun"),
            ("cudaMemset(host, 0, 4);", "pageable memory on the device"),
            ("cudaMemset(nullptr, 0, 4);", "null pointer"),
            ("cudaMemset(mock::never_set(), 0, 4);", "pointer never set"),
            ("cudaFree(device); cudaFree(device);", "double free"),
            ("cudaFree(device); cudaMemset(device, 0, 4);", "use after free"),
            ("cudaFree(pinned);", "wrong free"),
            ("cudaFree(device + 1);", "wrong free"),
            ("free(managed);", "wrong free"),
            ("mock::touch(device, 0, 1);", "host access to device memory"),
            ("mock::launch(1, 1024, device, 4);", ""),
            ("mock::launch(1, 1025, device, 4);", "launch limit"),
            ("mock::launch(2, 4, device, 5);", "overrun"),
            (
                "cudaFree(device); cudaFreeHost(pinned); cudaFree(managed); mock::lend(cudaMalloc, 1); mock::finish();",
                "",
            ),
            (
                "cudaFree(device); cudaFreeHost(pinned); cudaFree(managed); cudaMalloc(&device, 1); mock::finish();",
                "leak",
            ),
            ("cudaFree(device); cudaSetDevice(1);", ""),
            ("cudaSetDevice(2);", "no such device"),
            ("mock::reads(1); mock::reads(2); if (atoi(argv[1]) == 3 && argc == 5) free(device);", "wrong free"),
        ];
        let troubles = ["no C++", "throw 1;"];
        let programs = Vec::from_iter(cases.iter().map(|case| case.0).chain(troubles).map(program));
        let programs = Vec::from_iter(programs.iter().map(String::as_str));
        let cache = tempfile::tempdir().unwrap();
        let options = Options { compiler: "c++".into(), compiler_flag: vec![], cache: cache.path().into() };
        let truths = Oracle::new(&options).unwrap().truths(&programs).unwrap();
        for ((code, fault), truth) in cases.iter().zip(&truths) {
            let failures = BTreeSet::from_iter((!fault.is_empty()).then(|| (2, fault.to_string())));
            assert_eq!(*truth, Truth { failures, reached: [1, 2].into(), trouble: None }, "{code}");
        }
        assert!(truths[cases.len()..].iter().all(|truth| truth.trouble.is_some()));

        let again = Oracle::new(&options).unwrap();
        assert_eq!(again.truths(&programs[..cases.len()]).unwrap(), truths[..cases.len()]);
        assert!(again.folder.get().is_none());
    }
}
