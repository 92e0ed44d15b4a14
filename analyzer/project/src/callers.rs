//! What the functions that lead to another may have done, going by their words under every branch of an `#if`.

use std::sync::OnceLock;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Project;
use super::cache::Question;
use super::summary::{Definition, Kind, Summary};
use super::words::Word;

/// Something that a caller may do on behalf of a function, so that the function need not.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topic {
    ChooseDevice,
    MakeDense,
    CheckLaunch,
}

impl Topic {
    fn words(self) -> impl Iterator<Item = &'static str> {
        let words = match self {
            Topic::ChooseDevice => {
                "set_device current_device cudaSetDevice cudaGetDevice cuCtxSetCurrent cuCtxPushCurrent"
            }
            Topic::MakeDense => {
                "contiguous is_contiguous IsContiguous checkContiguous checkAllContiguous expect_contiguous"
            }
            Topic::CheckLaunch => "cudaGetLastError cudaPeekAtLastError C10_CUDA_KERNEL_LAUNCH_CHECK",
        };
        words.split_whitespace().chain(self.scoped_words())
    }

    /// What these do ends with the function that declares them, so only a macro or a class can pass it on.
    fn scoped_words(self) -> impl Iterator<Item = &'static str> {
        let guards = "CUDAGuard OptionalCUDAGuard DeviceGuard OptionalDeviceGuard CUDAStreamGuard OptionalCUDAStreamGuard \
                      StreamGuard CUDADeviceGuard";
        guards.split_whitespace().filter(move |_| matches!(self, Topic::ChooseDevice))
    }
}

/// For each topic, the names of the macros, classes and functions that do it.
#[derive(Default)]
pub struct Doers([OnceLock<FxHashSet<Word>>; 3]);

impl Project {
    /// Whether a function of the project that may lead to one of this name may do this, before the call or after it.
    pub fn callers_may(&self, callee: Name, topic: Topic) -> bool {
        self.ask(Question::CallersMay(callee, topic), || self.search_callers(callee, topic))
    }

    fn search_callers(&self, callee: Name, topic: Topic) -> bool {
        if self.is_bound(callee) {
            return false;
        }
        let (mut chain, mut callers) = (vec![callee], Vec::new());
        for next in 0.. {
            let Some(&name) = chain.get(next) else { break };
            for (caller, words) in self.definitions_mentioning(name).filter(|it| it.0.kind != Kind::Type) {
                // One that binds functions names them all, and calls none.
                let is_binder = words.contains(&Word::of("def"));
                chain.extend((!is_binder && !chain.contains(&caller.name)).then_some(caller.name));
                callers.push((words, is_binder));
            }
            if Limit::Callers.is_passed(chain.len())
                || self.is_beside_loose_word(name, topic)
                || self.is_given_to_doer(name, topic)
            {
                return true;
            }
        }
        let (own, doers) = (Vec::from_iter(topic.words().map(Word::of)), self.doers(topic));
        let chain = FxHashSet::from_iter(chain.iter().map(|it| Word::of(it.as_str())));
        callers.iter().any(|(words, is_binder)| {
            words.iter().any(|it| own.contains(it) || (!is_binder && doers.contains(it) && !chain.contains(it)))
        })
    }

    /// Whether Python can call the only function of this name, as after `m.def("scale", &scale)`.
    pub fn is_bound(&self, name: Name) -> bool {
        self.ask(Question::IsBound(name), || self.search_bindings(name))
    }

    fn search_bindings(&self, name: Name) -> bool {
        const BLOCKS: [&str; 4] = ["PYBIND11_MODULE", "TORCH_LIBRARY", "TORCH_LIBRARY_FRAGMENT", "TORCH_LIBRARY_IMPL"];
        let summaries = Vec::from_iter(self.files_mentioning(name).into_iter().map(|file| self.summary(file)));
        let (word, binders) = (Word::of(name.as_str()), ["def", "impl", "TORCH_FN"].map(Word::of));
        let binds = |summary: &&Summary| {
            BLOCKS.iter().any(|it| summary.mentions(Word::of(it)))
                && summary.stream.windows(2).any(|pair| pair[1] == word && binders.contains(&pair[0]))
        };
        summaries.iter().any(binds)
            && summaries.iter().flat_map(|it| &it.definitions).filter(|it| it.name == name).count() == 1
    }

    /// Whether the name follows that of a function or a class that does what the topic asks, and so may be wrapped by
    /// it:
    ///
    /// ```text
    /// m.def("op", &guarded<op>);
    /// ```
    fn is_given_to_doer(&self, name: Name, topic: Topic) -> bool {
        let doers = topic.words().flat_map(|word| self.definitions_mentioning(word.into()));
        let names = doers.filter(|it| it.0.name != name).flat_map(|(it, _)| [it.name].into_iter().chain(it.qualifier));
        let (doers, word) = (FxHashSet::from_iter(names.map(|it| Word::of(it.as_str()))), Word::of(name.as_str()));
        self.files_mentioning(name).into_iter().any(|file| {
            let summary = self.summary(file);
            // The word before a method's own definition is its class.
            let is_heading = |at: usize| summary.definitions.iter().any(|it| it.name == name && it.words.contains(&at));
            let mut pairs = summary.stream.windows(2).enumerate();
            pairs.any(|(at, pair)| pair[1] == word && doers.contains(&pair[0]) && !is_heading(at))
        })
    }

    /// Whether some file has both the name and a word of the topic outside every definition. The body of `main`, or of
    /// a macro such as `TEST` or `PYBIND11_MODULE`, is no definition in the index, so a caller may lie there.
    fn is_beside_loose_word(&self, name: Name, topic: Topic) -> bool {
        self.files_mentioning(name).into_iter().any(|file| {
            let summary = self.summary(file);
            let is_loose = |word: &str| {
                let word = Word::of(word);
                let mut places = (0..summary.stream.len()).filter(|at| summary.stream[*at] == word);
                places.any(|at| summary.definitions.iter().all(|it| !it.words.contains(&at)))
            };
            topic.words().any(|it| summary.mentions(Word::of(it)) && is_loose(it)) && is_loose(&name)
        })
    }

    fn doers(&self, topic: Topic) -> &FxHashSet<Word> {
        self.doers.0[topic as usize].get_or_init(|| {
            let is_scoped = |word: &str| topic.scoped_words().any(|it| it == word);
            let mut last = Vec::from_iter(topic.words().map(|word| (Name::from(word), is_scoped(word))));
            let mut doers = FxHashSet::default();
            while !last.is_empty() {
                for (name, is_scoped) in std::mem::take(&mut last) {
                    for (user, _) in self.definitions_mentioning(name) {
                        let passes_on = !is_scoped || matches!(user.kind, Kind::Macro | Kind::Type);
                        // A field stands for its class.
                        let name = user.qualifier.filter(|_| user.kind == Kind::Type).unwrap_or(user.name);
                        last.extend((passes_on && doers.insert(Word::of(name.as_str()))).then_some((name, is_scoped)));
                    }
                }
            }
            doers
        })
    }

    /// The definitions of other names that mention this one, each with its words.
    fn definitions_mentioning(&self, name: Name) -> impl Iterator<Item = (&Definition, &[Word])> {
        let word = Word::of(name.as_str());
        self.files_mentioning(name).into_iter().flat_map(move |file| {
            let summary = self.summary(file);
            let others = summary.definitions.iter().filter(move |it| it.name != name);
            others.map(|it| (it, &summary.stream[it.words.clone()])).filter(move |(_, words)| words.contains(&word))
        })
    }
}
