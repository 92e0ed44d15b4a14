//! Finds a function by name. The names are indexed on first use, and a row is parsed when it is first asked for.

use std::sync::{LazyLock, OnceLock};

use cudalint_base::Name;
use rustc_hash::FxHashMap;

use super::{Api, StatusType, convention, row};

const FILES: [&str; 3] = [include_str!("runtime.txt"), include_str!("driver.txt"), include_str!("libraries.txt")];

/// Marks of a later version, of the per-thread default stream and of 64-bit cuBLAS, none of which changes a role.
const SUFFIXES: [&str; 6] = ["_ptsz", "_ptds", "_64", "_v2", "_v3", "_v4"];

struct Entry {
    name: &'static str,
    status: Option<StatusType>,
    text: &'static str,
    api: OnceLock<Option<Box<Api>>>,
}

impl Entry {
    fn api(&self) -> Option<&Api> {
        self.api.get_or_init(|| row::parse(self.name, self.status, self.text).ok().map(Box::new)).as_deref()
    }
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    let mut status = None;
    for line in FILES.iter().flat_map(|file| file.lines()).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[') {
            status = StatusType::of_type_name(heading.trim_end_matches(']'));
        } else {
            let (names, text) = line.split_once(' ').unwrap_or((line, ""));
            entries.extend(names.split(',').map(|name| Entry { name, status, text, api: OnceLock::new() }));
        }
    }
    entries
});

static BY_NAME: LazyLock<FxHashMap<&str, &Entry>> =
    LazyLock::new(|| ENTRIES.iter().map(|entry| (entry.name, entry)).collect());

/// Also finds a name with a suffix such as `_v2`, and functions of the libraries that have no row of their own.
pub fn lookup(name: Name) -> Option<&'static Api> {
    let name = name.as_str();
    if !(name.starts_with("cu") || name.starts_with("nccl") || name.starts_with("nvrtc")) {
        return None;
    }
    let name = SUFFIXES.iter().fold(name, |name, suffix| name.strip_suffix(suffix).unwrap_or(name));
    match BY_NAME.get(name) {
        Some(entry) => entry.api(),
        None => convention::lookup(name),
    }
}

/// Every function that has a row, in the table's order.
pub fn rows() -> impl Iterator<Item = &'static Api> {
    ENTRIES.iter().filter_map(Entry::api)
}

#[cfg(test)]
mod tests {
    use super::super::{Action, Direction, Parameter, Role};
    use super::*;

    fn find(name: &str) -> Option<&'static Api> {
        lookup(Name::from(name))
    }

    fn roles(name: &str, arguments: usize) -> Option<Vec<Role>> {
        Some(find(name)?.signature(arguments)?.iter().map(|parameter| parameter.role).collect())
    }

    #[test]
    fn every_row_parses_and_is_found_by_its_name() {
        for entry in ENTRIES.iter() {
            assert_eq!(row::parse(entry.name, entry.status, entry.text).err(), None, "{}", entry.name);
            assert!(std::ptr::eq(find(entry.name).unwrap(), entry.api().unwrap()), "{} has two rows", entry.name);
        }
    }

    #[test]
    fn every_heading_names_a_status() {
        for heading in FILES.iter().flat_map(|file| file.lines()).filter_map(|line| line.strip_prefix('[')) {
            let name = heading.trim_end_matches(']');
            assert!(name == "no status" || StatusType::of_type_name(name).is_some(), "{name}");
        }
    }

    #[test]
    fn every_action_has_the_roles_that_it_needs() {
        use Role::*;
        for api in rows() {
            let needs: &[&[Role]] = match api.action {
                Action::Allocate(_) => &[&[Out], &[Bytes, Count, Extent, Params]],
                Action::Release(_) | Action::Destroy(_) | Action::Unregister => &[&[Target]],
                Action::Create(_) | Action::GetPool => &[&[Out]],
                Action::RecordContext | Action::WaitContext => &[&[Event]],
                Action::LaunchGraph | Action::UploadGraph => &[&[Executable], &[Stream]],
                Action::Copy => {
                    &[&[Dst, DstSymbol, DstArray, Params], &[Src, SrcSymbol, SrcArray, Params], &[Bytes, Params]]
                }
                Action::Fill => &[&[Dst, DstPitched], &[FillValue], &[Bytes, Count, Extent]],
                Action::Launch => &[&[Kernel], &[Grid, Params], &[Arguments, Variadic]],
                Action::AddNode(_) => &[&[Out], &[Graph], &[Dependencies], &[DependencyCount]],
                Action::GetNodeParams(_) => &[&[Node], &[Out]],
                Action::SetNodeParams(_) => &[&[Node]],
                Action::SetExecutableNodeParams(_) => &[&[Executable], &[Node]],
                Action::SetStream => &[&[Handle], &[Stream]],
                _ => continue,
            };
            assert!(!api.signatures.is_empty(), "{}", api.name);
            for signature in &api.signatures {
                let has = |roles: &[Role]| signature.iter().any(|parameter| roles.contains(&parameter.role));
                assert!(needs.iter().all(|roles| has(roles)), "{}", api.name);
                assert!(!api.asynchronous || has(&[Stream, Params]), "{}", api.name);
                assert!(
                    api.action != Action::Copy || api.direction.is_some() || has(&[Direction, Params]),
                    "{}",
                    api.name
                );
            }
        }
    }

    #[test]
    fn no_signature_hides_another_and_defaults_come_last() {
        for api in rows() {
            for signature in &api.signatures {
                assert!(std::ptr::eq(api.signature(signature.len()).unwrap(), signature.as_slice()), "{}", api.name);
                assert!(signature.is_sorted_by_key(|parameter: &Parameter| parameter.optional), "{}", api.name);
            }
        }
    }

    #[test]
    fn the_number_of_arguments_picks_the_signature() {
        use Role::*;
        assert_eq!(roles("cudaMemcpyAsync", 4), Some(vec![Dst, Src, Bytes, Direction, Stream]));
        assert_eq!(roles("cudaMemcpyAsync", 3), None);
        assert_eq!(roles("cudaMemcpyAsync", 6), None);
        assert_eq!(roles("cudaGraphInstantiate", 2), Some(vec![Out, Graph, Flags]));
        assert_eq!(roles("cudaGraphInstantiate", 5), Some(vec![Out, Graph, Writes, Writes, Value]));
        assert_eq!(roles("cudaLaunchKernelEx", 2), Some(vec![Params, Kernel, Variadic]));
        assert_eq!(roles("cudaLaunchKernelEx", 9), Some(vec![Params, Kernel, Variadic]));
    }

    #[test]
    fn suffixed_spellings_share_a_row() {
        assert_eq!(find("cuMemcpyHtoDAsync_v2_ptsz").unwrap().direction, Some(Direction::HostToDevice));
        assert_eq!(find("cuMemsetD32_v2").unwrap().unit, 4);
        assert_eq!(find("cublasSaxpy_v2_64").unwrap().name, "cublasSaxpy");
    }

    #[test]
    fn a_legacy_cublas_call_is_not_todays_function() {
        let gemm = find("cublasSgemm").unwrap();
        assert!(gemm.accepts(14));
        assert!(!gemm.accepts(13));
    }

    #[test]
    fn other_names_are_not_found() {
        for name in ["", "cu", "current", "cudaSuccess", "cudaStream_t", "cudaCheck", "cuCadd", "cudaCreateChannelDesc"]
        {
            assert!(find(name).is_none(), "{name}");
        }
    }
}
