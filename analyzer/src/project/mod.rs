//! The files of a project and how they hang together: who includes, defines and mentions what.

use std::path::PathBuf;
use std::sync::Arc;

use crate::Name;
use crate::preprocess::Preprocessor;
use crate::settings::Settings;
use crate::source::{FileId, Files, Skipped, Sources};
use crate::syntax::Outline;

pub struct Project {
    pub sources: Sources,
    pub settings: Settings,
    preprocessor: Preprocessor,
}

/// One assignment of macros for all files: the default, or the default with one macro defined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Configuration {
    pub defined: Option<Name>,
}

/// A file with everything that it includes.
pub struct Unit {
    pub root: FileId,
    pub outline: Arc<Outline>,
    /// From preprocessing and outlining, in all its files.
    pub skipped: Vec<Skipped>,
}

/// One unit to analyze, independently of all others.
#[derive(Clone, Debug)]
pub struct Job {
    pub root: FileId,
    pub configuration: Configuration,
    /// The files whose functions are entry points here: the root, and the headers for which it is the chosen includer.
    pub owned: Vec<FileId>,
}

impl Project {
    /// `paths` are all the C, C++ and CUDA files under the project's root: absolute, sorted, and not yet read.
    pub fn new(files: Box<dyn Files>, paths: Vec<PathBuf>, settings: Settings) -> Project {
        let sources = Sources::new(files);
        let preprocessor = Preprocessor::new(&sources, &paths, &settings);
        Project { sources, settings, preprocessor }
    }

    /// Whether a file is worth linting: it is a CUDA source, or a C or C++ file that uses CUDA.
    pub fn uses_cuda(&self, _file: FileId) -> bool {
        todo!()
    }

    /// The jobs of a whole run, in the default configuration, that can give a finding which touches one of `named`.
    pub fn jobs(&self, _named: &[FileId]) -> Vec<Job> {
        todo!()
    }

    /// The same job in each other configuration that uncovers CUDA calls in its own files.
    pub fn variants(&self, _job: &Job) -> Vec<Job> {
        todo!()
    }

    /// `None` where a configuration other than the default reaches `#error`.
    pub fn unit(&self, root: FileId, configuration: Configuration) -> Option<Arc<Unit>> {
        let preprocessed = self.preprocessor.run(&self.sources, root, configuration.defined);
        let outline = crate::syntax::outline(&preprocessed.expansion);
        Some(Arc::new(Unit { root, outline, skipped: preprocessed.skipped }))
    }

    /// The built-in declarations, which every unit sees.
    pub fn prelude(&self) -> Arc<Outline> {
        crate::syntax::outline(self.preprocessor.prelude(&self.sources))
    }

    /// The other units that may define a function or a global of this name, in groups of equal distance from `from`,
    /// nearest first. For a method, `name` is its last identifier. Units that belong to another program are left out.
    pub fn definers(&self, _name: Name, _from: FileId) -> Vec<Vec<FileId>> {
        todo!()
    }

    /// The other units of the same program as `from` whose own files mention this name, sorted by path.
    pub fn mentioners(&self, _name: Name, _from: FileId) -> Vec<FileId> {
        todo!()
    }
}
