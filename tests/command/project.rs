//! A throwaway project to run the command in, and the programs that the tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

/// `copy-out-of-bounds` on line 6.
pub const OVERRUN: &str = "\
#include <cuda_runtime.h>
#define CHECK(call) do { if ((call) != cudaSuccess) return 1; } while (0)
int main() {
  float host[64] = {}, *device;
  CHECK(cudaMalloc(&device, 16 * sizeof(float)));
  CHECK(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice));
  CHECK(cudaFree(device));
}
";

/// `unchecked-status` on line 6.
pub const UNCHECKED: &str = "\
#include <cuda_runtime.h>
#define CHECK(call) do { if ((call) != cudaSuccess) return 1; } while (0)
int main() {
  float* device;
  CHECK(cudaMalloc(&device, 64));
  cudaMemset(device, 0, 64);
  CHECK(cudaFree(device));
}
";

/// [`OVERRUN`] without its fault.
pub fn correct() -> String {
    OVERRUN.replace("16 *", "64 *")
}

pub const BINARY: &str = env!("CARGO_BIN_EXE_cudalint");

pub struct Project {
    _folder: TempDir,
    root: PathBuf,
}

impl Project {
    /// A git checkout with these files.
    pub fn new(files: &[(&str, &str)]) -> Project {
        let folder = tempfile::tempdir().unwrap();
        let project = Project { root: dunce::canonicalize(folder.path()).unwrap(), _folder: folder };
        fs::create_dir(project.path(".git")).unwrap();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A program that starts at the root, and cannot tell whether the tests run on GitHub.
    pub fn program(&self, program: impl AsRef<Path>) -> std::process::Command {
        let mut command = std::process::Command::new(program.as_ref());
        command.current_dir(&self.root);
        for name in ["GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE"] {
            command.env_remove(name);
        }
        command
    }

    /// `arguments` are split at white space.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::from_std(self.program(BINARY));
        command.args(arguments.split_whitespace()).timeout(std::time::Duration::from_secs(120));
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Each finding as `path:line rule`.
    #[track_caller]
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        self.run(&format!("--format json {arguments}")).findings()
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let status = output.status.code().unwrap_or_else(|| panic!("{output:?}"));
        Run { status, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let describe =
            |found: &Value| format!("{}:{} {}", found["path"], found["line"], found["rule"]).replace('"', "");
        self.json()["findings"].as_array().unwrap().iter().map(describe).collect()
    }

    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert!(self.status == 2 && self.stderr.contains(cause), "{self:?}");
    }
}
