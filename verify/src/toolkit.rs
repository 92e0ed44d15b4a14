//! Finds the CUDA toolkit, compiles with its nvcc, and wraps a program in its compute-sanitizer.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::process;

const COMPILE_LIMIT: Duration = Duration::from_secs(600);

pub struct Toolkit {
    nvcc: PathBuf,
    sanitizer: Option<PathBuf>,
    /// Such as `13.0.88`.
    pub version: String,
}

impl Toolkit {
    /// Takes the named nvcc, or else the first on `PATH`, under `CUDA_HOME` or `CUDA_PATH`, or in the usual place.
    pub fn find(nvcc: Option<&Path>) -> Result<Self> {
        let nvcc = match nvcc {
            Some(named) => std::path::absolute(named)?,
            None => locate("nvcc", None).context("no nvcc: put it on PATH, set CUDA_HOME, or name it with --nvcc")?,
        };
        let mut command = Command::new(&nvcc);
        command.arg("--version");
        let run = process::run(command, Duration::from_secs(60)).context("no nvcc")?;
        let version =
            version(&run.output).with_context(|| format!("no nvcc: {} tells no CUDA release", nvcc.display()))?;
        Ok(Self { sanitizer: locate("compute-sanitizer", nvcc.parent()), nvcc, version: version.into() })
    }

    /// Builds `source` into a program beside it, with the line tables that let a sanitizer name a line.
    pub fn compile(&self, source: &Path, architecture: &str, flags: &[&str]) -> Result<PathBuf> {
        let program = source.with_extension(env::consts::EXE_EXTENSION);
        let mut command = Command::new(&self.nvcc);
        command.args(["-std=c++17", "-g", "-lineinfo", "-arch", architecture]).arg(source).args(flags);
        command.arg("-o").arg(&program);
        let run = process::run(command, COMPILE_LIMIT)?;
        ensure!(run.succeeded(), "nvcc {run}");
        Ok(program)
    }

    /// The command that runs `program` under one of the sanitizer's tools, and fails if the tool reports anything.
    pub fn sanitized(&self, tool: &str, program: &Path) -> Result<Command> {
        let mut command = Command::new(self.sanitizer.as_ref().context("compute-sanitizer was not found")?);
        command.args(["--tool", tool, "--error-exitcode", "99"]);
        if tool == "memcheck" {
            command.args(["--leak-check", "full"]);
        }
        command.arg(program);
        Ok(command)
    }
}

fn locate(program: &str, first: Option<&Path>) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let homes = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os).chain(["/usr/local/cuda".into()]);
    let folders = first.map(Path::to_owned).into_iter().chain(env::split_paths(&path));
    folders
        .chain(homes.map(|home| Path::new(&home).join("bin")))
        .map(|folder| folder.join(program).with_extension(env::consts::EXE_EXTENSION))
        .find(|candidate| candidate.is_file())
        .and_then(|found| std::path::absolute(found).ok())
}

fn version(banner: &str) -> Option<&str> {
    banner.split_once("release ")?.1.split_once(", V")?.1.split_whitespace().next()
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_the_release_from_the_banner() {
        assert_eq!(
            super::version("Cuda compilation tools, release 13.0, V13.0.88\nBuild cuda_13.0\n"),
            Some("13.0.88")
        );
        assert_eq!(super::version("gcc (Debian 12.2.0) 12.2.0"), None);
    }
}
