//! The compiler keeps each crate to the dependencies that it lists. This keeps the lists to `docs/architecture.md`.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// Each crate's folder, and the crates of the project that it may import.
const LAYERS: [(&str, &str); 12] = [
    ("base", ""),
    ("symbolic", "base"),
    ("cuda", "base"),
    ("syntax", "base cuda"),
    ("project", "base cuda syntax"),
    ("sema", "base symbolic cuda syntax project"),
    ("domain", "base symbolic cuda sema"),
    ("events", "base symbolic cuda sema domain"),
    ("engine", "base symbolic cuda syntax project sema domain events"),
    ("repair", "base cuda syntax project sema events"),
    (".", "base symbolic cuda syntax project sema domain events engine repair"),
    ("../rules", "base symbolic cuda sema domain events"),
];

/// The path and the text of each Rust file under a folder.
fn sources(folder: &str) -> Vec<(String, String)> {
    let files = WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file());
    files.map(|it| (it.path().display().to_string(), fs::read_to_string(it.path()).unwrap())).collect()
}

#[test]
fn no_crate_imports_a_layer_that_it_may_not_know() {
    for (folder, allowed) in LAYERS {
        let manifest: toml::Table = fs::read_to_string(Path::new(folder).join("Cargo.toml")).unwrap().parse().unwrap();
        for name in manifest["dependencies"].as_table().unwrap().keys().filter_map(|it| it.strip_prefix("cudalint-")) {
            assert!(allowed.split(' ').any(|it| it == name), "{folder} imports {name}");
        }
    }
}

#[test]
fn the_evaluator_knows_no_single_tracker() {
    let tracker = Regex::new(r"\btrackers\s*\.|\btrack::[a-z]|\bstate\s*\.(streams|graphs|statuses)\b").unwrap();
    for (path, text) in sources("engine/src/exec") {
        assert_eq!(tracker.find(&text).map(|it| it.as_str()), None, "in {path}");
    }
}
