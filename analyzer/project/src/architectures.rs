//! The GPUs that a unit's device code may be compiled for, and whether its host code tells them apart.

use cudalint_base::configuration::{ARCHITECTURE, Configuration};
use cudalint_base::source::{FileId, FileSet, Span};
use rustc_hash::FxHashSet;

use super::alternatives::cuda_calls;
use super::solve::Solver;
use super::words::Word;
use super::{Job, Project};

/// The names by which CUDA and CUB give a device's compute capability, or the architecture of a kernel.
const CAPABILITY: [&str; 8] = [
    "cudaDevAttrComputeCapabilityMajor",
    "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR",
    "cuDeviceComputeCapability",
    "major",
    "ptxVersion",
    "binaryVersion",
    "PtxVersion",
    "SmVersion",
];

/// One value of `__CUDA_ARCH__`, which stands for all that take the same branches.
pub struct Architecture {
    pub value: u32,
    /// The unit may be compiled for it.
    pub is_built: bool,
    /// Only the bodies of device functions see it, and not the constants and types outside them.
    pub is_partial: bool,
    /// `None` where its code is that of the job itself.
    pub job: Option<Job>,
}

impl Project {
    /// The architectures that differ for `units`, which the job's analysis opened. There are none where the units
    /// never ask for the architecture, or where `-D` gives it.
    pub fn architectures(&self, job: &Job, units: &[FileId], read: &[Span]) -> Vec<Architecture> {
        let roots = FileSet::from_iter([job.root].into_iter().chain(units.iter().copied()));
        let asks = |root| self.unit_mentions(root, ARCHITECTURE);
        if !self.is_open(job.root, ARCHITECTURE.into()) || !roots.iter().any(asks) {
            return Vec::new();
        }
        let flags = self.unit_flags(job.root);
        let is_built = |value: &u32| flags.architectures.is_empty() || flags.architectures.contains(value);
        let values = Vec::from_iter(flags.all_architectures());
        let mut outcomes = vec![Vec::new(); values.len()];
        let (mut solver, mut seen) = (Solver::new(self, job.root), FileSet::default());
        for root in roots.iter() {
            let unit = self.prepared(root, job.configuration);
            let files = Vec::from_iter(unit.preprocessed.files.iter().copied().filter(|&file| seen.insert(file)));
            let mut trial = solver.trial(&unit.preprocessed, true);
            for test in self.branches_in(&files).filter_map(|(id, _)| self.tests_to(id, false).next()) {
                if solver.test(&mut trial, &test).is_some_and(|it| it.macros.contains(&ARCHITECTURE.into())) {
                    for (value, outcome) in values.iter().zip(&mut outcomes) {
                        let verdict =
                            trial.supposing(ARCHITECTURE.into(), &value.to_string(), |it| solver.test(it, &test));
                        outcome.push(verdict.map(|it| it.holds));
                    }
                }
            }
        }
        // Code may also compute with the value, so the oldest and the newest always count.
        let built = || values.iter().copied().filter(is_built);
        let (ends, mut distinct) = ([built().min(), built().max()], FxHashSet::default());
        let chosen = values
            .iter()
            .zip(outcomes)
            .filter_map(|(&value, outcome)| (distinct.insert(outcome) || ends.contains(&Some(value))).then_some(value));
        let architecture = |value| {
            let configuration = self.compiled_for(job, &roots, value);
            let job =
                self.differs(job, roots.as_slice(), read, configuration).then(|| Job { configuration, ..job.clone() });
            Architecture { value, is_built: is_built(&value), is_partial: !configuration.is_device_pass, job }
        };
        chosen.map(architecture).collect()
    }

    /// The job's macros as the compiler's pass for one device has them. Where that pass leaves out host code with CUDA calls,
    /// only the bodies of device functions see the architecture.
    fn compiled_for(&self, job: &Job, roots: &FileSet, value: u32) -> Configuration {
        let in_bodies = job.configuration.with([(ARCHITECTURE, Some(value.to_string().as_str()))]);
        let mut everywhere = in_bodies;
        everywhere.is_device_pass = true;
        let host_code = |root, configuration| {
            let mut spans = FxHashSet::default();
            self.accepted(root, configuration)?.preprocessed.expansion.each_file(&mut |_, tokens| {
                let launches = tokens.windows(2).filter(|it| it[0].text == "<<" && it[1].text == "<").map(|it| &it[0]);
                spans.extend(cuda_calls(tokens).chain(launches).map(|token| token.span));
            });
            Some(spans)
        };
        let keeps_host_code = |root| {
            host_code(root, everywhere)
                .zip(host_code(root, in_bodies))
                .is_some_and(|(kept, all)| kept.is_superset(&all))
        };
        if roots.iter().all(keeps_host_code) { everywhere } else { in_bodies }
    }

    /// Whether one of these places holds a launch, or lies in device code.
    pub fn touches_device_code(&self, job: &Job, units: &[FileId], places: &[Span]) -> bool {
        [job.root].iter().chain(units).any(|&root| {
            let unit = self.prepared(root, job.configuration);
            places.iter().any(|&place| unit.preprocessed.expansion.has_device_code_at(place))
        })
    }

    /// Whether a file asks for a device's compute capability, and so may choose its launches by it.
    pub fn asks_for_capability(&self, file: FileId) -> bool {
        let mentions = |name: &str| self.summary(file).mentions(Word::of(name));
        // `major` is a common word, and CUDA's only as a field of this struct.
        CAPABILITY.iter().any(|&name| mentions(name) && (name != "major" || mentions("cudaDeviceProp")))
    }

    /// Whether a configuration is for a GPU before Volta, whose warps run in lockstep.
    pub fn runs_in_lockstep(configuration: Configuration) -> bool {
        configuration.value(ARCHITECTURE).and_then(|value| value.parse::<u32>().ok()).is_some_and(|value| value < 700)
    }
}
