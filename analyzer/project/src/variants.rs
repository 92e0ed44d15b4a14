//! The configurations beside the default: each has the fewest macros that uncover some hidden CUDA code.

use std::cell::LazyCell;
use std::sync::Arc;

use cudalint_base::Name;
use cudalint_base::configuration::{ARCHITECTURE, Configuration, STANDARD};
use cudalint_base::limits::Limit;
use cudalint_base::source::{FileId, FileSet, Skipped, Span};
use cudalint_syntax::preprocess::Preprocessed;
use rustc_hash::{FxHashMap, FxHashSet};

use super::branches::{BranchId, Test};
use super::solve::Solver;
use super::units::Prepared;
use super::{Job, Project};

#[derive(Default)]
pub struct Variants {
    pub jobs: Vec<Job>,
    /// The first hidden code for which there was no room.
    pub untried: Option<Skipped>,
}

/// What shows that a configuration compiles some code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mark {
    /// The name of a CUDA call, a launch, or the end of a statement under `#if __CUDA_ARCH__`.
    Token(Span),
    /// A header with CUDA in it.
    File(FileId),
}

/// A branch with code that is worth a configuration.
struct Goal {
    branch: BranchId,
    depth: usize,
    span: Span,
    marks: Vec<Mark>,
    /// It is worth another architecture, but no other macro.
    is_device_code: bool,
}

struct Search<'a> {
    project: &'a Project,
    job: &'a Job,
    solver: Solver<'a>,
    /// The branches of the unit that define each macro.
    derived: FxHashMap<Name, Vec<BranchId>>,
    /// The macros that have a default in the unit, which an assignment overrides.
    defaulted: FxHashSet<Name>,
    /// The files that have marks.
    marked: FileSet,
    hidden: FxHashSet<Mark>,
    /// Each configuration that has been preprocessed, with what it uncovers. `None` if it reaches an `#error`.
    tried: FxHashMap<Configuration, Option<FxHashSet<Mark>>>,
    room: usize,
}

impl Project {
    /// The same job in other configurations, which together uncover the CUDA code that the default hides in its files.
    pub fn variants(&self, job: &Job) -> Variants {
        let default = self.prepared(job.root, Configuration::default());
        let files = FileSet::from_iter(default.preprocessed.files.iter().copied());
        let goals = self.goals(job.root, &files);
        if goals.is_empty() {
            return Variants::default();
        }
        let mut derived: FxHashMap<Name, Vec<BranchId>> = FxHashMap::default();
        for (id, branch) in self.branches_in(files.as_slice()).filter(|(_, branch)| branch.defaults.is_none()) {
            branch.defines.iter().for_each(|&name| derived.entry(name).or_default().push(id));
        }
        let mut search = Search {
            project: self,
            job,
            solver: Solver::new(self, job.root),
            derived,
            defaulted: self.branches_in(files.as_slice()).filter_map(|(_, branch)| branch.defaults).collect(),
            marked: goals.iter().map(|goal| goal.branch.0).chain([job.root]).collect(),
            hidden: goals.iter().flat_map(|goal| goal.marks.iter().copied()).collect(),
            tried: FxHashMap::default(),
            room: Limit::TriedConfigurations.value().min(Limit::TriedTokens.value() / (default.preprocessed.work + 1)),
        };
        let shown = search.shown(&default.preprocessed);
        search.hidden.retain(|mark| !shown.contains(mark));
        search.tried.insert(Configuration::default(), Some(FxHashSet::default()));
        search.cover(&goals)
    }

    /// Calls come before device code, and the outermost first, so that no call is found with more macros than it needs.
    fn goals(&self, root: FileId, files: &FileSet) -> Vec<Goal> {
        // A header that the default hides is analyzed elsewhere, but not as its best includer or a program uses it.
        let is_wanted = |header: FileId| {
            !files.contains(header)
                && (self.summary(root).has_main || self.likely_owner(header) == root)
                && self.closure(header).iter().any(|file| !files.contains(file) && self.has_cuda(file))
        };
        let mut goals = Vec::new();
        for (id @ (file, _), branch) in self.branches_in(files.as_slice()) {
            let statement = branch.statement.filter(|_| branch.tests_architecture);
            if branch.calls.is_empty() && branch.includes.is_empty() && statement.is_none() || !self.owns(root, file) {
                continue;
            }
            let find = |&(header, span)| Some((self.preprocessor.find(&self.sources, file, header)?, span));
            let headers = branch.includes.iter().filter_map(find).filter(|it| is_wanted(it.0));
            let calls = branch.calls.iter().map(|&span| (Mark::Token(span), span));
            let (marks, spans): (Vec<_>, Vec<_>) = calls.chain(headers.map(|it| (Mark::File(it.0), it.1))).unzip();
            let goal =
                |span, marks, is_device_code| Goal { branch: id, depth: branch.depth, span, marks, is_device_code };
            goals.extend(spans.first().map(|&span| goal(span, marks, false)));
            goals.extend(statement.map(|span| goal(span, vec![Mark::Token(span)], true)));
        }
        // Without such a macro, the code that the source gives to it is dropped.
        let uses = LazyCell::new(|| self.uses_of_cuda(root));
        for (id, branch) in
            self.branches_in(files.as_slice()).filter(|it| it.1.runs_argument && it.1.defaults.is_none())
        {
            let marks = uses.iter().map(|&span| Mark::Token(span)).collect();
            goals.extend(branch.span.map(|span| Goal {
                branch: id,
                depth: usize::MAX,
                span,
                marks,
                is_device_code: false,
            }));
        }
        goals.sort_by_key(|goal| (goal.is_device_code, goal.depth));
        goals
    }
}

impl Search<'_> {
    fn cover(&mut self, goals: &[Goal]) -> Variants {
        let mut variants = Variants::default();
        for goal in goals {
            if !goal.marks.iter().any(|mark| self.hidden.contains(mark)) {
                continue;
            }
            let found = self.reach(goal);
            let reason = match found {
                Some(_) if variants.jobs.len() == Limit::Configurations.value() => {
                    format!("more than {} configurations", Limit::Configurations.amount())
                }
                None if self.is_exhausted() => "too many conditions".to_owned(),
                None => continue,
                Some(configuration) => {
                    variants.jobs.push(self.accept(configuration));
                    continue;
                }
            };
            let reason = format!("{reason} hide CUDA code; choose among them with -D");
            variants.untried = Some(Skipped { span: goal.span, reason });
            break;
        }
        variants
    }

    fn is_exhausted(&self) -> bool {
        self.solver.is_exhausted() || self.tried.len() > self.room
    }

    fn accept(&mut self, configuration: Configuration) -> Job {
        let shown = self.tried.get(&configuration).into_iter().flatten().flatten();
        shown.for_each(|mark| _ = self.hidden.remove(mark));
        let Job { root, owned, .. } = self.job;
        let (project, default) = (self.project, self.prepared(Configuration::default()));
        let entered = FileSet::from_iter(default.preprocessed.files.iter().copied());
        let prepared = self.prepared(configuration);
        let files = FileSet::from_iter(prepared.preprocessed.files.iter().copied());
        let is_adopted = |&file: &FileId| !entered.contains(file) && project.likely_owner(file) == *root;
        Job {
            root: *root,
            configuration,
            owned: owned.iter().copied().chain(files.iter().filter(is_adopted)).collect(),
        }
    }

    fn prepared(&self, configuration: Configuration) -> Arc<Prepared> {
        self.project.prepared(self.job.root, configuration)
    }

    /// A configuration that uncovers a goal.
    fn reach(&mut self, goal: &Goal) -> Option<Configuration> {
        let (project, default) = (self.project, Configuration::default());
        let tests = self.solver.take(project.tests_to(goal.branch, true));
        if goal.is_device_code {
            let mut trial = self.solver.trial(&self.prepared(default).preprocessed, true);
            let is_free = |name: Name, _| name == ARCHITECTURE && project.is_open(self.job.root, name);
            let configuration = self.solver.solve(&mut trial, &tests, &is_free)?;
            return self.uncovers(configuration, goal).then_some(configuration);
        }
        if let Some(configuration) = self.reach_from(default, &tests, goal) {
            return Some(configuration);
        }
        // The unit may derive the macros that the tests read from others. So start from where it defines them
        // otherwise, and from each macro on its own:
        //
        //     #ifdef FAST                  #if !defined(SINGLE) && !defined(DOUBLE)
        //     #define LEVEL 2              #define SINGLE
        let mut seen = FxHashSet::default();
        let words = Vec::from_iter(tests.iter().flat_map(|test| test.words).copied().filter(|&it| seen.insert(it)));
        let defining = Vec::from_iter(words.iter().filter_map(|word| self.derived.get(word)).flatten().copied());
        for &branch in &defining {
            let path = self.solver.take(project.tests_to(branch, true));
            let seed = self.solve(default, &path, false).filter(|&seed| seed != default);
            if let Some(configuration) = seed.and_then(|seed| self.reach_from(seed, &tests, goal)) {
                return Some(configuration);
            }
        }
        if self.is_exhausted() || defining.is_empty() {
            return None;
        }
        let root = self.job.root;
        let is_free = |name: &&Name| project.is_open(root, **name) && *name != STANDARD && *name != ARCHITECTURE;
        let names = words.iter().filter(is_free);
        names
            .map(|name| default.with([(name.as_str(), Some("1"))]))
            .find_map(|seed| self.reach_from(seed, &tests, goal))
    }

    /// A configuration that has the macros of `seed` and uncovers a goal.
    fn reach_from(&mut self, seed: Configuration, tests: &[Test], goal: &Goal) -> Option<Configuration> {
        if self.uncovers(seed, goal) {
            return Some(seed);
        }
        let tests_architecture = tests.iter().any(|test| test.words.iter().any(|word| word == ARCHITECTURE));
        [false, true].into_iter().filter(|&on_device| tests_architecture || !on_device).find_map(|on_device| {
            let found = self.solve(seed, tests, on_device)?;
            if self.uncovers(found, goal) {
                return Some(found);
            }
            let mended = self.avoid_error(found, tests, on_device)?;
            self.uncovers(mended, goal).then_some(mended)
        })
    }

    /// Adds the macros whose lack an `#error` complains of, as in `#if defined(A) && !defined(B)`.
    fn avoid_error(&mut self, found: Configuration, tests: &[Test], on_device: bool) -> Option<Configuration> {
        self.tried.get(&found).filter(|shown| shown.is_none())?;
        let (project, default, prepared) =
            (self.project, self.prepared(Configuration::default()), self.prepared(found));
        let error = *prepared.preprocessed.errors.iter().find(|it| !default.preprocessed.errors.contains(it))?;
        let branch = project.branches(error.file).iter().position(|branch| branch.errors.contains(&error))?;
        let path = self.solver.take(project.tests_to((error.file, branch), true));
        path.into_iter()
            .find_map(|test| self.solve(found, &[tests, &[Test { wanted: !test.wanted, ..test }]].concat(), on_device))
    }

    /// Adds to a configuration that has been tried what the tests need.
    fn solve(&mut self, seed: Configuration, tests: &[Test], on_device: bool) -> Option<Configuration> {
        self.tried.get(&seed).filter(|_| !self.solver.is_exhausted())?;
        let mut trial = self.solver.trial(&self.prepared(seed).preprocessed, on_device);
        let is_free = |name: Name, is_defined: bool| {
            (!is_defined || name == STANDARD || name == ARCHITECTURE || self.defaulted.contains(&name))
                && seed.value(&name).is_none()
                && self.project.is_open(self.job.root, name)
        };
        Some(seed.with(self.solver.solve(&mut trial, tests, &is_free)?.assignments()))
    }

    fn uncovers(&mut self, configuration: Configuration, goal: &Goal) -> bool {
        if !self.tried.contains_key(&configuration) && !self.is_exhausted() {
            let shown = self.project.accepted(self.job.root, configuration).map(|it| self.shown(&it.preprocessed));
            self.tried.insert(configuration, shown);
        }
        let Some(Some(shown)) = self.tried.get(&configuration) else { return false };
        goal.marks.iter().any(|mark| shown.contains(mark) && self.hidden.contains(mark))
    }

    /// The hidden marks that a unit has.
    fn shown(&self, unit: &Preprocessed) -> FxHashSet<Mark> {
        let is_hidden = |mark: &Mark| self.hidden.contains(mark);
        let mut shown = FxHashSet::from_iter(unit.files.iter().map(|&file| Mark::File(file)).filter(is_hidden));
        unit.expansion.each_file(&mut |file, tokens| {
            if self.marked.contains(file) {
                shown.extend(tokens.iter().map(|token| Mark::Token(token.span)).filter(is_hidden));
            }
        });
        shown
    }
}
