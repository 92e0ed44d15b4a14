//! Finds the fewest macros to assign so that a chain of `#if` conditions comes out as wanted.
//!
//! The conditions are tested against the macros at the end of a unit, which may not be those at their own place. So an
//! answer is only a proposal, and preprocessing the unit with it has the last word.

use cudalint_base::configuration::{ARCHITECTURE, Configuration, STANDARD};
use cudalint_base::limits::Limit;
use cudalint_base::source::FileId;
use cudalint_base::{Name, standard};
use cudalint_syntax::preprocess::Preprocessed;
use cudalint_syntax::preprocess::file::Command;
use cudalint_syntax::preprocess::trial::{Trial, Verdict};
use rustc_hash::FxHashSet;

use super::Project;
use super::branches::Test;

/// Which macros may be assigned, given whether each is defined now.
pub type Freedom<'a> = &'a dyn Fn(Name, bool) -> bool;

pub struct Solver<'a> {
    project: &'a Project,
    root: FileId,
    work: usize,
}

/// One search, with at most `room` more assignments.
struct Search<'a> {
    tests: &'a [Test<'a>],
    is_free: Freedom<'a>,
    room: usize,
    /// More room might have led to an answer.
    was_cut: bool,
    /// The macros that are assigned, or whose values have all been tried.
    spent: Vec<Name>,
}

impl<'a> Solver<'a> {
    pub fn new(project: &'a Project, root: FileId) -> Solver<'a> {
        Solver { project, root, work: 0 }
    }

    pub fn is_exhausted(&self) -> bool {
        self.work > Limit::SolverTokens.value()
    }

    /// Lists tests, for as long as there is work left.
    pub fn take(&mut self, tests: impl Iterator<Item = Test<'a>>) -> Vec<Test<'a>> {
        let tests = Vec::from_iter(tests.take(Limit::SolverTokens.value().saturating_sub(self.work) + 1));
        self.work += tests.len();
        tests
    }

    pub fn trial(&self, unit: &Preprocessed, on_device: bool) -> Trial<'a> {
        Trial::new(&self.project.preprocessor, &self.project.sources, unit, on_device)
    }

    /// `None` once the work is used up.
    pub fn test(&mut self, trial: &mut Trial, test: &Test) -> Option<Verdict> {
        let verdict = (!self.is_exhausted()).then(|| trial.test(test.file, test.lexed, test.directive))?;
        self.work += verdict.work;
        Some(verdict)
    }

    /// The assignments to add. There are none if the tests pass already.
    pub fn solve(&mut self, trial: &mut Trial, tests: &[Test], is_free: Freedom) -> Option<Configuration> {
        for room in 1..=Limit::AssignedMacros.value() {
            let mut search = Search { tests, is_free, room, was_cut: false, spent: Vec::new() };
            let answer = self.search(trial, &mut search);
            if answer.is_some() || !search.was_cut {
                return answer;
            }
        }
        self.work += Limit::SolverTokens.value();
        None
    }

    fn search(&mut self, trial: &mut Trial, search: &mut Search) -> Option<Configuration> {
        // Every failing test needs one of its macros changed, so the one with the fewest is the shortest way.
        let mut hardest: Option<Verdict> = None;
        for test in search.tests {
            let mut verdict = self.test(trial, test)?;
            if verdict.holds != test.wanted {
                verdict.macros.retain(|&it| !search.spent.contains(&it) && (search.is_free)(it, trial.is_defined(it)));
                if hardest.as_ref().is_none_or(|other| verdict.macros.len() < other.macros.len()) {
                    hardest = Some(verdict);
                }
            }
        }
        let Some(verdict) = hardest else { return Some(Configuration::default()) };
        if search.room == 0 {
            search.was_cut |= !verdict.macros.is_empty();
            return None;
        }
        let spent = search.spent.len();
        search.room -= 1;
        for &name in &verdict.macros {
            search.spent.push(name);
            for value in self.values(name, search.tests, &verdict) {
                if let Some(answer) = trial.supposing(name, &value, |trial| self.search(trial, search)) {
                    return Some(answer.with([(name.as_str(), Some(value.as_str()))]));
                }
                if self.is_exhausted() {
                    return None;
                }
            }
        }
        search.spent.truncate(spent);
        search.room += 1;
        None
    }

    /// The values worth trying for a macro, the likeliest first.
    fn values(&mut self, name: Name, tests: &[Test], failed: &Verdict) -> Vec<String> {
        if name == STANDARD {
            return standard::values().map(str::to_owned).collect();
        } else if name == ARCHITECTURE {
            return self.project.unit_flags(self.root).all_architectures().map(|it| it.to_string()).collect();
        }
        // Only a macro whose value is read, as it is not by `#ifdef` and `defined`, needs any value but 1.
        let (mut numbers, mut is_read, mut is_named) = (failed.numbers.clone(), false, false);
        for test in tests.iter().filter(|it| it.words.contains(&name)) {
            let directive = &test.lexed.directives[test.directive];
            let tokens = test.lexed.operands(directive);
            let follows_defined = |at: usize| match &tokens[..at] {
                [.., operator, open] if open.is("(") => operator.is("defined"),
                before => before.last().is_some_and(|operator| operator.is("defined")),
            };
            self.work += tokens.len();
            is_named = true;
            is_read |= matches!(directive.command, Command::If | Command::Elif)
                && (0..tokens.len()).any(|at| tokens[at].text == name && !follows_defined(at));
            numbers.extend(tokens.iter().filter_map(|it| it.text.parse::<i64>().ok()));
        }
        numbers.retain(|_| is_read || !is_named);
        let beside = numbers.iter().flat_map(|it| [it.saturating_add(1), it.saturating_sub(1)]);
        let mut seen = FxHashSet::default();
        let all = [1].into_iter().chain(numbers.iter().copied()).chain(beside);
        all.filter(|&it| it >= 0 && seen.insert(it)).map(|it| it.to_string()).collect()
    }
}
