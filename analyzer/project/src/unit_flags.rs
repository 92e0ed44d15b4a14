//! What the user's flags, the compilation database and the build files say about how a unit is compiled.

use cudalint_base::Name;
use cudalint_base::configuration::{ARCHITECTURE, Configuration, STANDARD};
use cudalint_base::flags::{Flags, PER_THREAD_MACRO};
use cudalint_base::source::{FileId, Skipped, Span};
use rustc_hash::FxHashSet;

use super::Project;
use super::cache::Question;

/// The values of `__CUDA_ARCH__` that are tried: the default, the older from the newest down, and the newer.
const ARCHITECTURES: [u32; 18] =
    [900, 890, 870, 860, 800, 750, 720, 700, 620, 610, 600, 530, 500, 1000, 1030, 1100, 1200, 1210];

/// The words of a condition that are no macros.
const KEYWORDS: [&str; 10] = ["true", "false", "and", "or", "not", "not_eq", "xor", "bitand", "bitor", "compl"];

pub struct UnitFlags {
    /// The standard, and the macros that the build files surely set and no flag names.
    pub macros: Configuration,
    /// The macros that no configuration may assign.
    pub fixed: FxHashSet<Name>,
    /// The compilation database has the unit, so a macro that it does not define is known to be undefined.
    pub is_complete: bool,
    /// What device code is compiled for. Without any, it may be any.
    pub architectures: Vec<u32>,
}

impl UnitFlags {
    /// Those that the unit is compiled for, and then the others.
    pub fn all_architectures(&self) -> impl Iterator<Item = u32> {
        self.architectures
            .iter()
            .copied()
            .chain(ARCHITECTURES.into_iter().filter(|it| !self.architectures.contains(it)))
    }
}

impl Project {
    pub(super) fn unit_flags(&self, root: FileId) -> &UnitFlags {
        self.note(|| [Question::Text(root), Question::Build(root)]);
        self.unit_flags.get(root).get_or_init(|| {
            let path = self.sources.path(root);
            let entry = self.settings.flags_by_file.get(path);
            let flags = || entry.into_iter().chain([&self.settings.flags]);
            let named = flags().flat_map(|it: &Flags| it.defines.iter().chain(&it.undefines));
            let mut fixed: FxHashSet<Name> =
                named.filter_map(|it| it.split(['=', '(']).next()).map(Name::from).collect();
            let build = if entry.is_some() { Default::default() } else { self.builds.settled(&self.sources, path) };
            let standard = flags().rev().find_map(|it| it.standard).or(build.standard);
            let sure = build.macros.iter().map(|(name, value)| (name.as_str(), Some(value.as_str())));
            let assignments = sure.chain(standard.map(|value| (STANDARD, Some(value))));
            let macros = Configuration::default().with(assignments.filter(|it| !fixed.contains(&it.0.into())));
            fixed.extend(build.macros.iter().map(|it| it.0));
            let listed = flags().rev().map(|it| &it.architectures).find(|it| !it.is_empty());
            UnitFlags {
                macros,
                fixed,
                is_complete: entry.is_some(),
                architectures: listed.cloned().unwrap_or(build.architectures),
            }
        })
    }

    /// Whether the settings or the unit's flags make stream 0 the per-thread stream.
    pub fn has_per_thread_stream(&self, root: FileId) -> bool {
        self.settings.per_thread_default_stream
            || self.unit_flags(root).macros.value(PER_THREAD_MACRO).is_some()
            || self.preprocessor.is_predefined(&self.sources, root, PER_THREAD_MACRO.into())
    }

    /// A notice, where the unit's flags come from a build file that was not read in full.
    pub(super) fn unread_flags(&self, root: FileId) -> Option<Skipped> {
        if self.unit_flags(root).is_complete {
            return None;
        }
        let name = self.builds.cut_file(&self.sources, self.sources.path(root))?.file_name()?.display();
        let reason = format!("some flags of `{name}`: it nests too deeply or expands too far");
        Some(Skipped { span: Span { file: root, start: 0, end: 0 }, reason })
    }

    /// Whether a configuration may assign a macro: neither the compiler nor the flags nor the build have settled it.
    /// The standard and the architecture are open unless `-D` gives them.
    pub(super) fn is_open(&self, root: FileId, name: Name) -> bool {
        !KEYWORDS.contains(&name.as_str())
            && !self.unit_flags(root).fixed.contains(&name)
            && (name == STANDARD || name == ARCHITECTURE || !self.preprocessor.is_predefined(&self.sources, root, name))
    }
}
