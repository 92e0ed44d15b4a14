//! What one file mentions, declares and defines, with no macro expanded.
//!
//! Every branch of an `#if` counts. The result only says where to look: the outline of a unit has the last word.

use std::ops::Range;
use std::sync::OnceLock;

use cudalint_base::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::macro_body::Pasted;
use super::words::Word;

#[derive(Default)]
pub struct Summary {
    pub uses_cuda: bool,
    pub has_main: bool,
    /// Its macros come last.
    pub definitions: Vec<Definition>,
    /// The names in `extern` declarations of variables.
    pub externs: Vec<Name>,
    /// The fields whose address goes to a CUDA call.
    pub filled_fields: Vec<Name>,
    /// Every word of the file, once. This list and the next three are sorted.
    pub words: Vec<Word>,
    /// The names of prototypes and `extern` variables outside classes.
    pub declared: Vec<Word>,
    /// The names of its classes' fields and methods.
    pub members: Vec<Word>,
    /// The words given to macros at namespace scope, which may define them.
    pub macro_arguments: Vec<Word>,
    /// The names that its macros make with `##`, each after that of the macro.
    pub pasted: Vec<(Name, Pasted)>,
    /// Every word outside directives, in order, and then those of each macro.
    pub stream: Vec<Word>,
    name_uses: OnceLock<FxHashSet<(Name, NameUse)>>,
}

/// How a name figures in the definitions.
#[derive(PartialEq, Eq, Hash)]
enum NameUse {
    Export,
    Type,
    Qualifier,
}

pub struct Definition {
    pub name: Name,
    pub kind: Kind,
    /// `B` in `void a::B::f() {}` and in `struct B { void f() {} };`.
    pub qualifier: Option<Name>,
    /// Its part of the summary's stream.
    pub words: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A function or a variable that other units can name.
    External,
    /// A method inside its class, or anything `static`: only those who include it can name it.
    Included,
    /// A macro. Only those who include it can name it.
    Macro,
    /// A class or an enum, once for its heading and once for each field.
    Type,
}

impl Summary {
    pub fn mentions(&self, word: Word) -> bool {
        self.words.binary_search(&word).is_ok()
    }

    pub fn declares(&self, word: Word) -> bool {
        self.declared.binary_search(&word).is_ok()
    }

    pub fn has_member(&self, word: Word) -> bool {
        self.members.binary_search(&word).is_ok()
    }

    pub fn defines_type(&self, name: Name) -> bool {
        self.name_uses().contains(&(name, NameUse::Type))
    }

    pub fn defines_member_of(&self, class: Name) -> bool {
        self.name_uses().contains(&(class, NameUse::Qualifier))
    }

    /// The macros that it defines with this word in their bodies.
    pub fn macros_with(&self, word: Word) -> impl Iterator<Item = Name> {
        let macros = self.definitions.iter().rev().take_while(|it| it.kind == Kind::Macro);
        macros.filter(move |it| self.stream[it.words.clone()].contains(&word)).map(|it| it.name)
    }

    pub fn gives_to_macro(&self, name: Name) -> bool {
        self.macro_arguments.binary_search(&Word::of(name.as_str())).is_ok()
    }

    /// Whether it may define this name for other units.
    pub fn exports(&self, name: Name) -> bool {
        self.name_uses().contains(&(name, NameUse::Export)) || self.gives_to_macro(name)
    }

    fn name_uses(&self) -> &FxHashSet<(Name, NameUse)> {
        self.name_uses.get_or_init(|| {
            let name_uses = |it: &Definition| {
                let own = match it.kind {
                    Kind::External => Some((it.name, NameUse::Export)),
                    Kind::Type => Some((it.name, NameUse::Type)),
                    Kind::Included | Kind::Macro => None,
                };
                own.into_iter().chain(it.qualifier.map(|class| (class, NameUse::Qualifier)))
            };
            self.definitions.iter().flat_map(name_uses).collect()
        })
    }

    /// For each word, the definitions that mention it.
    pub fn definitions_by_word(&self) -> FxHashMap<Word, Vec<&Definition>> {
        let mut by_word: FxHashMap<Word, Vec<&Definition>> = FxHashMap::default();
        for definition in &self.definitions {
            for word in distinct(&self.stream[definition.words.clone()]) {
                by_word.entry(word).or_default().push(definition);
            }
        }
        by_word
    }
}

pub fn distinct(words: &[Word]) -> Vec<Word> {
    let mut distinct = Vec::from_iter(words.iter().copied().collect::<FxHashSet<Word>>());
    distinct.sort_unstable();
    distinct
}
