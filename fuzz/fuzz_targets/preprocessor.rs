//! Every token lies in its file, and a second run, which finds the caches filled, gives the same tokens.

#![no_main]

use std::collections::HashMap;

use cudalint_base::flags::Flags;
use cudalint_base::source::Sources;
use cudalint_fuzz::{check_span, files, on_pool};
use cudalint_syntax::PRELUDE;
use cudalint_syntax::preprocess::Preprocessor;

fn preprocess(input: &[u8]) {
    let (contents, paths) = files(input);
    let sources = Sources::new(Box::new(contents), PRELUDE);
    let preprocessor = Preprocessor::new(&sources, &paths, &[], &Flags::default(), &HashMap::new());
    for path in &paths {
        let tokens = || preprocessor.run(&sources, sources.id(path)).expansion.flatten();
        let first = tokens();
        first.iter().for_each(|token| check_span(&sources, token.span));
        assert_eq!(first, tokens());
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| on_pool(|| preprocess(input)));
