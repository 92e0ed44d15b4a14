//! How much a run checked, in figures that fall when the analysis does.

use std::collections::{BTreeMap, BTreeSet};

use cudalint_analyzer::LaunchCheck;
use cudalint_base::limits::Limit;
use serde::Serialize;

use crate::locate::Locator;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Line {
    pub path: String,
    pub line: usize,
}

#[derive(Debug, Default)]
pub struct Coverage {
    pub api_calls: usize,
    pub api_calls_analyzed: usize,
    pub pointer_operands: usize,
    pub pointer_operands_resolved: usize,
    /// In order of place.
    pub launches: BTreeMap<LaunchCheck, Vec<Line>>,
    pub cuts: BTreeMap<Limit, BTreeSet<Line>>,
}

/// How far a launch was checked: as a key in JSON, and in words.
pub fn describe(check: LaunchCheck) -> (&'static str, &'static str) {
    match check {
        LaunchCheck::Unreached => ("unreached", "no path gets to the launch"),
        LaunchCheck::KernelUnknown => ("kernel-unknown", "the kernel is not in sight"),
        LaunchCheck::KernelCut => ("kernel-cut", "the kernel is too long"),
        LaunchCheck::ExtentUnknown => ("extent-unknown", "a buffer's extent is not known"),
        LaunchCheck::Full => ("full", "checked in full"),
    }
}

impl Coverage {
    pub fn new(found: &cudalint_analyzer::Coverage, locator: &mut Locator) -> Coverage {
        let mut coverage = Coverage {
            api_calls: found.api_calls,
            api_calls_analyzed: found.api_calls_analyzed,
            pointer_operands: found.pointer_operands,
            pointer_operands_resolved: found.pointer_operands_resolved,
            ..Coverage::default()
        };
        for &(span, check) in &found.launches {
            coverage.launches.entry(check).or_default().push(locator.line(span));
        }
        coverage.launches.values_mut().for_each(|lines| lines.sort());
        for &(limit, span) in &found.cuts {
            coverage.cuts.entry(limit).or_default().insert(locator.line(span));
        }
        coverage
    }

    pub fn launch_count(&self) -> usize {
        self.launches.values().map(Vec::len).sum()
    }

    pub fn launches_in_full(&self) -> usize {
        self.launches.get(&LaunchCheck::Full).map_or(0, Vec::len)
    }

    pub fn shortfalls(&self) -> impl Iterator<Item = (LaunchCheck, &Vec<Line>)> {
        self.launches.iter().map(|(check, lines)| (*check, lines)).filter(|(check, _)| *check != LaunchCheck::Full)
    }

    /// Adds another project's.
    pub fn merge(&mut self, other: Coverage) {
        self.api_calls += other.api_calls;
        self.api_calls_analyzed += other.api_calls_analyzed;
        self.pointer_operands += other.pointer_operands;
        self.pointer_operands_resolved += other.pointer_operands_resolved;
        other.launches.into_iter().for_each(|(check, lines)| self.launches.entry(check).or_default().extend(lines));
        other.cuts.into_iter().for_each(|(limit, lines)| self.cuts.entry(limit).or_default().extend(lines));
    }
}

impl std::fmt::Display for Line {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}", self.path, self.line)
    }
}
