//! What a path says about a file: its role in a build, and how far it is from another.

use std::path::Path;

/// In the order of how much of a CUDA header each gets to see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    CudaSource,
    /// A C or C++ source.
    HostSource,
    /// Any other file.
    Header,
}

impl Role {
    pub fn of(path: &Path) -> Role {
        let has = |wanted: &&str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
        if has(&"cu") {
            Role::CudaSource
        } else if ["c", "cc", "cp", "cpp", "cxx", "c++"].iter().any(has) {
            Role::HostSource
        } else {
            Role::Header
        }
    }
}

/// How many folders up, and then down, lead from one folder to another. Nearer sorts first.
pub fn steps(from: &Path, to: &Path) -> (usize, usize) {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    (from.iter().count() - shared, to.iter().count() - shared)
}
