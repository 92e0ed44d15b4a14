//! The C++ that stands in for system, toolkit and library headers.
//!
//! A unit sees a library's model if it, or a header that it includes, has the name of the library's namespace. An
//! `#include` would not do as the test, since a header out of sight may hold it.

use cudalint_base::source::FileId;

macro_rules! texts {
    ($($file:literal)*) => { concat!($(include_str!(concat!("../../prelude/", $file, ".h"))),*) };
}

struct Model {
    namespace: &'static str,
    /// Other words that show that a file uses it.
    signs: &'static [&'static str],
    /// Its classes are in all the code of its users, so naming one does not show that a function leads to CUDA.
    is_everywhere: bool,
    /// The other libraries that it names, directly or not.
    needs: &'static [&'static str],
    text: &'static str,
}

/// What every unit sees.
const CORE: &str = texts!(
    "std/types" "std/traits" "std/exception" "std/utility" "std/tuple" "std/containers" "std/memory" "std/algorithm"
    "std/string" "std/slots" "std/tensors"
    "cuda/status" "cuda/vector" "cuda/runtime" "cuda/driver" "cuda/libraries" "cuda/cooperative_groups"
);

/// Each declares names in its own namespace alone, so that no earlier lookup changes when it is loaded.
const MODELS: &[Model] = &[
    Model::new("thrust", texts!("thrust/iterators" "thrust/memory" "thrust/vector" "thrust/execution")),
    Model::new("cub", texts!("cub/block")),
    Model { needs: &["thrust"], ..Model::new("rmm", texts!("rmm/streams" "rmm/resources" "rmm/containers")) },
    Model {
        signs: &["c10", "ATen", "at::Tensor", "at::cuda"],
        is_everywhere: true,
        ..Model::new("torch", texts!("torch/types" "torch/streams" "torch/tensor" "torch/functions"))
    },
    Model { is_everywhere: true, ..Model::new("tvm", texts!("tvm/tensor")) },
];

impl Model {
    const fn new(namespace: &'static str, text: &'static str) -> Model {
        Model { namespace, signs: &[], is_everywhere: false, needs: &[], text }
    }
}

/// The text of each built-in file: that of [`FileId::PRELUDE`], and then each library's.
pub const PRELUDE: &[&str] = &{
    let (mut all, mut at) = ([CORE; 1 + MODELS.len()], 0);
    while at < MODELS.len() {
        all[1 + at] = MODELS[at].text;
        at += 1;
    }
    all
};

/// A set of the libraries that have a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Libraries(u32);

impl Libraries {
    pub const ALL: Libraries = Libraries((1 << MODELS.len()) - 1);

    /// Those whose namespaces are named, with all that they need.
    pub fn named(is_named: impl Fn(&str) -> bool) -> Libraries {
        let named = MODELS.iter().filter(|it| it.signs.iter().chain([&it.namespace]).any(|word| is_named(word)));
        let all = named.flat_map(|it| it.needs.iter().chain([&it.namespace]));
        let places = all.filter_map(|name| MODELS.iter().position(|it| it.namespace == *name));
        Libraries(places.fold(0, |set, at| set | 1 << at))
    }

    pub fn with(self, other: Libraries) -> Libraries {
        Libraries(self.0 | other.0)
    }

    pub fn without(self, other: Libraries) -> Libraries {
        Libraries(self.0 & !other.0)
    }

    /// The built-in file of each.
    pub fn files(self) -> impl Iterator<Item = FileId> {
        (0..MODELS.len()).filter(move |at| self.0 & 1 << at != 0).map(|at| FileId::built_in(1 + at))
    }

    /// Whether a built-in file's names say nothing of what a function that uses them leads to.
    pub fn are_everywhere(file: FileId) -> bool {
        file.is_built_in() && Libraries::ALL.files().zip(MODELS).any(|(own, model)| own == file && model.is_everywhere)
    }

    /// Whether a unit with these libraries sees a built-in file.
    pub fn shows(self, file: FileId) -> bool {
        file == FileId::PRELUDE || self.files().any(|own| own == file)
    }
}
