//! Runs one program in a process of its own, with a time limit.

use std::fmt;
use std::io::{Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// A sanitizer may report once for every thread, and only the start is ever read.
const OUTPUT_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    /// Killed by the signal of this name.
    Signalled(String),
    TimedOut,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with {code}"),
            Self::Signalled(signal) => write!(f, "died of {signal}"),
            Self::TimedOut => write!(f, "ran out of time"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Run {
    pub ending: Ending,
    /// Standard output and standard error together.
    pub output: String,
}

impl Run {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}

/// The ending and the start of the output, for a person to read.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.ending)?;
        self.output.lines().take(16).try_for_each(|line| write!(f, "\n    {}", line.replace(char::is_control, " ")))
    }
}

pub fn run(mut command: Command, limit: Duration) -> Result<Run> {
    // A file needs no reader while the program runs, and cannot be held open against us as a pipe can.
    let mut log = tempfile::tempfile().context("cannot make a temporary file")?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;

    let start = Instant::now();
    let ending = loop {
        if let Some(status) = child.try_wait()? {
            break status.code().map_or_else(|| Ending::Signalled(signal_name(status)), Ending::Exited);
        }
        if start.elapsed() >= limit {
            kill(&mut child)?;
            child.wait()?;
            break Ending::TimedOut;
        }
        std::thread::sleep(Duration::from_millis(5));
    };

    let mut output = Vec::new();
    log.rewind()?;
    log.take(OUTPUT_BYTES).read_to_end(&mut output)?;
    Ok(Run { ending, output: String::from_utf8_lossy(&output).into_owned() })
}

/// Ends the child's whole group, since nvcc and compute-sanitizer work through children of their own.
#[cfg(unix)]
fn kill(child: &mut Child) -> std::io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process_group};
    kill_process_group(Pid::from_child(child), Signal::KILL).or_else(|_| child.kill())
}

#[cfg(not(unix))]
fn kill(child: &mut Child) -> std::io::Result<()> {
    child.kill()
}

fn signal_name(status: ExitStatus) -> String {
    #[cfg(unix)]
    {
        use rustix::process::Signal;
        let number = std::os::unix::process::ExitStatusExt::signal(&status);
        for (signal, name) in [(Signal::SEGV, "SIGSEGV"), (Signal::ABORT, "SIGABRT"), (Signal::BUS, "SIGBUS")] {
            if number == Some(signal.as_raw()) {
                return name.into();
            }
        }
    }
    status.to_string()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str, limit: Duration) -> Run {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        run(command, limit).unwrap()
    }

    #[test]
    fn keeps_the_status_and_both_streams() {
        let run = shell("echo one; echo two >&2; exit 3", Duration::from_secs(60));
        assert_eq!((run.ending, run.output.as_str()), (Ending::Exited(3), "one\ntwo\n"));
    }

    #[test]
    fn names_the_signal() {
        let run = shell("ulimit -c 0; kill -SEGV $$", Duration::from_secs(60));
        assert_eq!(run.ending, Ending::Signalled("SIGSEGV".into()));
    }

    #[test]
    fn the_time_limit_also_ends_grandchildren() {
        let folder = tempfile::tempdir().unwrap();
        let witness = folder.path().join("survived");
        let script = format!("(sleep 2; touch '{}') & sleep 60", witness.display());
        assert_eq!(shell(&script, Duration::from_millis(200)).ending, Ending::TimedOut);
        std::thread::sleep(Duration::from_millis(2300));
        assert!(!witness.exists());
    }

    #[test]
    fn a_missing_program_is_named() {
        let error = run(Command::new("no-such-program"), Duration::from_secs(1)).unwrap_err();
        assert_eq!(error.to_string(), "cannot run no-such-program");
    }
}
