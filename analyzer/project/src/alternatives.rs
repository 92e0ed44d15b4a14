//! The configurations that a build may really use in place of the one that was analyzed.
//!
//! A finding that one of them lacks rests on a macro being undefined, which nothing in sight has said.

use cudalint_base::Name;
use cudalint_base::configuration::Configuration;
use cudalint_base::limits::Limit;
use cudalint_base::source::{FileId, FileSet, Span};
use cudalint_cuda::api;
use cudalint_syntax::preprocess::{Expansion, Token, TokenKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::branches::{Branch, BranchId};
use super::solve::Solver;
use super::{Job, Project};

/// The macros of other platforms and compilers, beside those that start with an underscore. They are tried
/// only where a build file sets them.
const PLATFORM: [&str; 8] = ["WIN32", "WIN64", "WINDOWS", "WINAPI_FAMILY", "linux", "unix", "APPLE", "ANDROID"];

/// The macros by which code asks whether a header of the toolkit came before it. No build sets them.
const TOOLKIT: [&str; 5] = ["CUBLAS_API_H_", "CURAND_H_", "CUSOLVER_COMMON_H_", "CUSPARSEAPI", "NV_NPPIDEFS_H"];

/// The value of a macro whose value the build works out. Nothing declares it, so it is an unknown number.
const UNKNOWN: &str = "__cudalint_set_by_the_build";

pub struct Alternative {
    pub job: Job,
    /// The macros that it defines beside the job's own.
    pub added: Configuration,
    /// A build file may set them all.
    pub is_built: bool,
}

#[derive(Default)]
pub struct Alternatives {
    /// The build's come first, and then those that change the code nearest to the findings.
    pub list: Vec<Alternative>,
    /// There were more than there is room for.
    pub is_cut: bool,
}

impl Project {
    /// The configurations that add macros to a job's, and change what its analysis has `read` in `units`.
    /// `places` are those of its findings. With `only_built`, only macros that a build file may set are added, and
    /// only those that the job's own files or the files of the places test.
    pub fn alternatives(
        &self,
        job: &Job,
        units: &[FileId],
        read: &[Span],
        places: &[Span],
        only_built: bool,
    ) -> Alternatives {
        if self.unit_flags(job.root).is_complete {
            return Alternatives::default();
        }
        let roots = FileSet::from_iter([job.root].into_iter().chain(units.iter().copied()));
        let mut built: FxHashMap<Name, Vec<&str>> = FxHashMap::default();
        for root in roots.iter() {
            for (name, value) in self.builds.possible(&self.sources, self.sources.path(root)) {
                let (values, value) = (built.entry(name).or_default(), value.map_or(UNKNOWN, |it| it.as_str()));
                if values.len() <= Limit::TriedConfigurations.value() && !values.contains(&value) {
                    values.push(value);
                }
            }
        }
        if only_built && built.is_empty() {
            return Alternatives::default();
        }

        let is_open = |root, name: Name| {
            let is_platform = name.starts_with('_') || PLATFORM.iter().chain(&TOOLKIT).any(|&it| name == it);
            (!is_platform || built.contains_key(&name))
                && job.configuration.value(&name).is_none()
                && self.is_open(root, name)
        };
        // Each proposal has its distance from the findings.
        let (mut proposals, mut seen, mut solver) = (Vec::new(), FileSet::default(), Solver::new(self, job.root));
        for root in roots.iter() {
            let unit = self.prepared(root, job.configuration);
            let files = Vec::from_iter(unit.preprocessed.files.iter().copied().filter(|&file| seen.insert(file)));
            let mut trial = solver.trial(&unit.preprocessed, false);
            let is_free = |name: Name, is_defined: bool| {
                !is_defined && (!only_built || built.contains_key(&name)) && is_open(root, name)
            };
            let is_near = |file| job.owned.contains(&file) || places.iter().any(|place| place.file == file);
            let may_matter = |&((file, _), branch): &(BranchId, &Branch)| {
                !only_built || branch.words.iter().any(|word| built.contains_key(word)) && is_near(file)
            };
            for (id, branch) in self.branches_in(&files).filter(may_matter) {
                let distance = distance(id, branch, job, places);
                for &word in branch.words.iter().filter(|&word| built.contains_key(word) && is_open(root, *word)) {
                    let values = built[&word].iter().copied();
                    let assign = |value| Configuration::default().with([(word.as_str(), Some(value))]);
                    proposals.extend(values.map(|value| (distance, assign(value))));
                }
                for wanted in [true, false].into_iter().filter(|_| branch.defaults.is_none()) {
                    let tests = solver.take(self.tests_to(id, wanted));
                    proposals.extend(solver.solve(&mut trial, &tests, &is_free).map(|added| (distance, added)));
                }
            }
        }
        let is_built = |added: Configuration| added.assignments().all(|it| built.contains_key(&it.0.into()));
        proposals.sort_by_key(|&(distance, added)| (!is_built(added), distance));
        let mut distinct = FxHashSet::from_iter([Configuration::default()]);
        proposals.retain(|it| distinct.insert(it.1));
        let mut alternatives = Alternatives { list: Vec::new(), is_cut: solver.is_exhausted() };
        for (tried, (_, added)) in proposals.into_iter().enumerate() {
            if tried == Limit::TriedConfigurations.value() || alternatives.list.len() == Limit::Configurations.value() {
                alternatives.is_cut = true;
                break;
            }
            let alternative = Job { configuration: job.configuration.with(added.assignments()), ..job.clone() };
            if self.differs(job, roots.as_slice(), read, alternative.configuration) {
                alternatives.list.push(Alternative { job: alternative, added, is_built: is_built(added) });
            }
        }
        alternatives
    }

    /// Whether `other` changes the declarations that the analysis has `read`, has no `#error`, and is still a build for CUDA.
    pub(super) fn differs(&self, job: &Job, roots: &[FileId], read: &[Span], other: Configuration) -> bool {
        let (places, mut differs, mut has_calls) = (Places::new(read), false, [false; 2]);
        // One unit at a time, since `other` may give each its own copy of every header.
        for &root in roots {
            let Some(after) = self.accepted(root, other) else { return false };
            let sides = [self.prepared(root, job.configuration), after];
            let [before, after] = sides.each_ref().map(|it| &*it.preprocessed.expansion);
            differs = differs || places.differ(before, after);
            for (has_calls, side) in has_calls.iter_mut().zip([before, after]) {
                *has_calls = *has_calls || side.parts().iter().any(|part| cuda_calls(part.1).next().is_some());
            }
        }
        differs && (has_calls[1] || !has_calls[0])
    }

    /// Whether a place has code in `other`, with each CUDA call that it has in the job's own configuration.
    pub fn still_compiles(&self, job: &Job, units: &[FileId], other: Configuration, place: Span) -> bool {
        let names = |root, configuration| {
            let (mut names, mut has_code) = (FxHashSet::default(), false);
            self.prepared(root, configuration).preprocessed.expansion.each_file(&mut |file, tokens| {
                if file == place.file {
                    has_code |= tokens.iter().any(|token| place.contains(token.span) || token.span.contains(place));
                    names.extend(cuda_calls(tokens).filter(|it| place.contains(it.span)).map(|it| it.text));
                }
            });
            has_code.then_some(names)
        };
        let mut roots = [job.root].into_iter().chain(units.iter().copied());
        let Some((root, before)) = roots.find_map(|root| Some((root, names(root, job.configuration)?))) else {
            return true;
        };
        names(root, other).is_some_and(|after| after.is_superset(&before))
    }
}

/// Stretches of text by file, in order. None lies in another, so only the last to start before a token may hold it.
struct Places(FxHashMap<FileId, Vec<Span>>);

impl Places {
    fn new(places: &[Span]) -> Places {
        let mut by_file: FxHashMap<FileId, Vec<Span>> = FxHashMap::default();
        places.iter().for_each(|place| by_file.entry(place.file).or_default().push(*place));
        for places in by_file.values_mut() {
            places.sort_unstable_by_key(|place| (place.start, std::cmp::Reverse(place.end)));
            places.dedup_by(|inner, outer| outer.contains(*inner));
        }
        Places(by_file)
    }

    /// Whether two expansions have other tokens in these places. Most headers have the very same list in both.
    fn differ(&self, before: &Expansion, after: &Expansion) -> bool {
        let [before, after] = [before, after].map(Expansion::parts);
        !self.tokens_in(&before, &after).eq(self.tokens_in(&after, &before))
    }

    fn tokens_in<'a>(
        &'a self,
        parts: &'a [(FileId, &[Token])],
        others: &[(FileId, &[Token])],
    ) -> impl Iterator<Item = (Span, Name)> + use<'a> {
        let shared = FxHashSet::from_iter(others.iter().map(|it| it.1.as_ptr()));
        let own = parts.iter().filter(move |it| !shared.contains(&it.1.as_ptr()));
        own.filter_map(|(file, tokens)| Some((self.0.get(file)?, tokens))).flat_map(|(places, tokens)| {
            let nearest = |span: Span| places[..places.partition_point(|place| place.start <= span.start)].last();
            let inside = tokens.iter().filter(move |it| nearest(it.span).is_some_and(|place| place.contains(it.span)));
            inside.map(|token| (token.span, token.text))
        })
    }
}

/// The names of the calls to CUDA's API.
pub fn cuda_calls(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    let open = Name::from("(");
    let is_call = move |pair: &&[Token]| {
        pair[1].text == open && pair[0].kind == TokenKind::Word && api::lookup(pair[0].text).is_some()
    };
    tokens.windows(2).filter(is_call).map(|pair| &pair[0])
}

/// The bytes between a branch and the nearest place. The job's own files come after those, and all others last.
fn distance((file, _): BranchId, branch: &Branch, job: &Job, places: &[Span]) -> u32 {
    let start = branch.span.map_or(0, |span| span.start);
    let nearest = places.iter().filter(|place| place.file == file).map(|place| place.start.abs_diff(start)).min();
    nearest.unwrap_or_else(|| u32::MAX - u32::from(job.owned.contains(&file)))
}
