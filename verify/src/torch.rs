//! Finds the installed PyTorch, and says how nvcc builds a program against it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::process::{self, Run};

const HEADER_FOLDERS: [&str; 3] = ["ATen/", "c10/", "torch/"];

/// The first import reads gigabytes of libraries.
const IMPORT_LIMIT: Duration = Duration::from_secs(300);

const QUESTION: &str = "\
import json, torch
print(json.dumps(dict(version=torch.__version__, folder=torch.__path__[0], cuda=torch.version.cuda,
                      has_cxx11_abi=torch.compiled_with_cxx11_abi())))";

#[derive(Debug, Deserialize)]
pub struct Torch {
    /// Such as `2.11.0+cu130`.
    version: String,
    folder: PathBuf,
    cuda: Option<String>,
    has_cxx11_abi: bool,
}

pub fn is_included_by(source: &str) -> bool {
    let mut headers = source.lines().filter_map(|line| line.strip_prefix("#include ")?.strip_prefix(['<', '"']));
    headers.any(|header| HEADER_FOLDERS.iter().any(|folder| header.starts_with(folder)))
}

impl Torch {
    /// Takes the PyTorch that `python` imports, and says on standard error which it is or why there is none.
    pub fn find(python: &Path) -> Option<Self> {
        let mut command = Command::new(python);
        command.args(["-c", QUESTION]);
        process::run(command, IMPORT_LIMIT)
            .and_then(|run| Self::read(&run))
            .inspect(|torch| eprintln!("Building against PyTorch {}", torch.version))
            .inspect_err(|error| eprintln!("No PyTorch: {error:#}. Install it, or name its interpreter with --python"))
            .ok()
    }

    fn read(run: &Run) -> Result<Self> {
        // Warnings may come before and after the answer.
        let torch: Self = run.output.lines().find_map(|line| serde_json::from_str(line).ok()).with_context(|| {
            let last_words = run.output.lines().last().map(|line| format!(" ({line})")).unwrap_or_default();
            format!("Python {}{last_words}", run.ending)
        })?;
        if torch.cuda.is_none() {
            bail!("version {} is built without CUDA", torch.version);
        }
        Ok(torch)
    }

    pub fn nvcc_flags(&self) -> Vec<String> {
        let folder = self.folder.display();
        let own = [
            format!("-I{folder}/include"),
            format!("-I{folder}/include/torch/csrc/api/include"),
            format!("-D_GLIBCXX_USE_CXX11_ABI={}", u8::from(self.has_cxx11_abi)),
            format!("-L{folder}/lib"),
            format!("-Xlinker=-rpath={folder}/lib"),
        ];
        let fixed = [
            "--expt-relaxed-constexpr",
            // `torch_cuda` registers its operators as it loads, so a program needs it without naming any of its symbols.
            "-Xlinker=--no-as-needed",
            "-ltorch_cuda",
            "-ltorch_cpu",
            "-lc10_cuda",
            "-lc10",
        ];
        own.into_iter().chain(fixed.map(String::from)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Ending;

    fn read(status: i32, output: &str) -> Result<Torch> {
        Torch::read(&Run { ending: Ending::Exited(status), output: output.into() })
    }

    #[test]
    fn only_its_headers_make_a_program_need_it() {
        assert!(is_included_by("#include <cstdio>\n#include <ATen/ops/zeros.h>\n"));
        assert!(is_included_by("#include \"torch/types.h\"\n"));
        assert!(!is_included_by("// As in c10/cuda.\n#include <torchlight.h>\n"));
    }

    #[test]
    fn the_flags_follow_the_answer() {
        let answer = r#"{"version": "2.4.0", "folder": "/a b/torch", "cuda": "12.4", "has_cxx11_abi": false}"#;
        let flags = read(0, &format!("UserWarning: no NumPy\n{answer}\n")).unwrap().nvcc_flags();
        for flag in ["-I/a b/torch/include", "-L/a b/torch/lib", "-D_GLIBCXX_USE_CXX11_ABI=0"] {
            assert!(flags.iter().any(|it| it == flag), "{flags:?}");
        }
    }

    #[test]
    fn says_why_there_is_none() {
        let why = |status, output| read(status, output).unwrap_err().to_string();
        assert_eq!(why(1, "Traceback\nNo module named 'torch'\n"), "Python exited with 1 (No module named 'torch')");
        let answer = r#"{"version": "2.4.0+cpu", "folder": "/torch", "cuda": null, "has_cxx11_abi": true}"#;
        assert_eq!(why(0, answer), "version 2.4.0+cpu is built without CUDA");
    }
}
