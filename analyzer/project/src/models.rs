//! The built-in declarations, and which libraries' models a unit sees. A model is read when the first unit needs it.

use std::sync::{Arc, OnceLock};

use cudalint_base::Name;
use cudalint_base::source::{FileId, PerFile};
use cudalint_syntax::{Libraries, Outline};
use memchr::memmem::Finder;

use super::{Project, words};

/// Each declares `at::cuda::getCurrentCUDAStream` and the `C10_CUDA_*` checks.
pub const TORCH_CUDA_HEADERS: [&str; 3] = ["ATen/cuda/CUDAContext.h", "c10/cuda/CUDAGuard.h", "c10/cuda/CUDAStream.h"];
/// Each declares `at::OptionalDeviceGuard` and `at::device_of`.
pub const TORCH_HEADERS: [&str; 4] = ["torch/extension.h", "torch/torch.h", "torch/all.h", "ATen/ATen.h"];

#[derive(Default)]
pub struct Models {
    outlines: PerFile<OnceLock<Arc<Outline>>>,
    named_in: PerFile<OnceLock<Libraries>>,
}

impl Project {
    /// The declarations of a built-in file.
    pub fn built_in(&self, file: FileId) -> Arc<Outline> {
        Arc::clone(self.models.outlines.get(file).get_or_init(|| match file {
            FileId::PRELUDE => self.outlines.outline(self.preprocessor.prelude(&self.sources)),
            _ => self.outlines.outline(&self.preprocessor.model(&self.sources, file)),
        }))
    }

    /// Whether a file has an `#include` of one of these among those that it starts with, before any `#if`.
    pub fn includes_any(&self, file: FileId, headers: &[&str]) -> bool {
        let directives =
            self.text(file).lines().filter_map(|line| line.trim_start().strip_prefix('#')).map(str::trim_start);
        let included = directives.take_while(|it| !it.starts_with("if")).filter_map(|it| it.strip_prefix("include"));
        included.filter_map(|it| it.split(['<', '>', '"']).nth(1)).any(|header| headers.contains(&header))
    }

    /// Whether a macro is defined before the first line of a source.
    pub fn is_predefined(&self, root: FileId, name: Name) -> bool {
        self.preprocessor.is_predefined(&self.sources, root, name)
    }

    /// The libraries that these files name. A name in a comment counts too, which only loads a model that is not
    /// needed.
    pub(super) fn libraries_named_in(&self, files: &[FileId]) -> Libraries {
        let of_file = |&file: &FileId| {
            let has = |name: &str| words::occurs(&Finder::new(name), self.sources.text(file).unwrap_or_default());
            *self.models.named_in.get(file).get_or_init(|| Libraries::named(has))
        };
        files.iter().map(of_file).fold(Libraries::default(), Libraries::with)
    }
}
