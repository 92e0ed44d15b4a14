//! What a GPU answered to one seed's programs, kept so that the analyzer can be compared with it on any machine.
//!
//! A row holds a hash of its program and the answer. The programs are written again from the seed.

use std::fmt;
use std::hash::Hasher;
use std::str::FromStr;

use anyhow::{Result, ensure};

use super::author;
use super::program::Program;
use crate::batch::Answer;

#[derive(Debug, PartialEq, Eq)]
pub struct Answers {
    pub seed: u32,
    pub machine: String,
    rows: Vec<(u32, Answer)>,
}

fn hash(program: &Program) -> u32 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(program.source().text.as_bytes());
    (hasher.finish() >> 16) as u32
}

impl Answers {
    pub fn new(seed: u32, machine: String, cases: &[(Program, Answer)]) -> Self {
        Self { seed, machine, rows: cases.iter().map(|(program, answer)| (hash(program), answer.clone())).collect() }
    }

    /// Each program with its answer, provided that the generator still writes the text that ran.
    pub fn cases(&self) -> Result<Vec<(Program, Answer)>> {
        let case = |(number, (recorded, answer)): (u32, &(u32, Answer))| {
            let program = author::write(self.seed, number);
            ensure!(hash(&program) == *recorded, "program {number} is not the one that ran: record the answers again");
            Ok((program, answer.clone()))
        };
        (0..).zip(&self.rows).map(case).collect()
    }
}

impl fmt::Display for Answers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "seed {}\t{}", self.seed, self.machine)?;
        self.rows.iter().try_for_each(|(hash, answer)| writeln!(f, "{hash:08x}\t{answer}"))
    }
}

impl FromStr for Answers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut lines = text.lines().map(|line| line.split_once('\t'));
        let header = |(seed, machine): (&str, &str)| {
            Some((seed.strip_prefix("seed ")?.parse().ok()?, machine.replace(char::is_control, " ")))
        };
        let (seed, machine) = lines.next().flatten().and_then(header).ok_or("line 1 names no seed and machine")?;
        let row = |(hash, answer): (&str, &str)| Some((u32::from_str_radix(hash, 16).ok()?, answer.parse().ok()?));
        let rows = (2..).zip(lines).map(|(line, text)| text.and_then(row).ok_or(format!("line {line} is no answer")));
        let rows: Vec<_> = rows.collect::<Result<_, _>>()?;
        if rows.is_empty() { Err("it holds no answer".into()) } else { Ok(Self { seed, machine, rows }) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answers() -> Answers {
        let failure = Answer::Fails { line: 30, status: "cudaErrorInvalidValue".into() };
        Answers::new(5, "G".into(), &[(author::write(5, 0), Answer::Passes), (author::write(5, 1), failure)])
    }

    #[test]
    fn answers_survive_their_file() {
        assert_eq!(answers().to_string().parse(), Ok(answers()));
        assert_eq!(answers().cases().unwrap().len(), 2);
    }

    #[test]
    fn answers_to_other_programs_are_refused() {
        let error = Answers { seed: 6, ..answers() }.cases().unwrap_err();
        assert!(error.to_string().starts_with("program 0 is not the one that ran"));
    }

    #[test]
    fn a_damaged_file_is_refused_with_its_line() {
        let error = |text: &str| text.parse::<Answers>().unwrap_err();
        assert!(error("notes\n").starts_with("line 1 "));
        assert!(error(&format!("{}12\tmaybe\n", answers())).starts_with("line 4 "));
        assert_eq!(error("seed 1\tG\n"), "it holds no answer");
    }
}
