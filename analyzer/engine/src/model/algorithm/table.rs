//! What the algorithms of `std`, Thrust and CUB take and give.
//!
//! A form has a letter for each parameter, after Thrust's policy or CUB's workspace and its size. Those after a `|` may
//! be left out.
//!
//! | Letter | Parameter |
//! |---|---|
//! | `r`, `w`, `m` | The start of a range whose elements are all read, written, or both |
//! | `a` | The same for elements that are read by a function, which may change them |
//! | `p` | The same for elements that are read from the first on, up to one that ends the search |
//! | `R`, `W` | The start of a range of which an unknown part is read, or may be changed |
//! | `1` | Where one element is written |
//! | `e`, `n` | The end of the first range, or its length. The ranges in small letters all have this length |
//! | `x` | The end of another range |
//! | `i` | Any other number |
//! | `v`, `f` | A value, or a function that is called |
//! | `s` | A stream |

use Gives::{End, InFirst, InLast, Unknown};
use Job::{Duplicate, Fill, Map, Other};
use Overlap::{Forbidden, InPlace, Unstated};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Library {
    Std,
    Thrust,
    Cub,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Job {
    /// It stores its value in each element.
    Fill,
    /// It copies the elements.
    Duplicate,
    /// It makes one pass, with no storage of its own and no result that the host must wait for.
    Map,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gives {
    Unknown,
    /// The end of the last range.
    End,
    /// A place in the first range.
    InFirst,
    /// A place in the last range.
    InLast,
}

/// Whether a range that is written, and not read, may share memory with another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Overlap {
    Unstated,
    /// Only where the two start together.
    InPlace,
    Forbidden,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Algorithm {
    pub library: Library,
    pub forms: &'static str,
    pub job: Job,
    pub gives: Gives,
    pub overlap: Overlap,
}

type Rows = &'static [(&'static str, &'static str, Job, Gives)];

/// In both `std` and Thrust.
const COMMON: Rows = &[
    ("fill uninitialized_fill", "wev", Fill, Unknown),
    ("fill_n uninitialized_fill_n", "wnv", Fill, End),
    ("copy uninitialized_copy", "rew", Duplicate, End),
    ("copy_n uninitialized_copy_n", "rnw", Duplicate, End),
    ("generate", "wef", Map, Unknown),
    ("generate_n", "wnf", Map, End),
    ("transform", "rewf rerwf", Map, End),
    ("for_each", "aef", Map, Unknown),
    ("for_each_n", "anf", Map, End),
    ("replace", "aevv", Map, Unknown),
    ("replace_if", "aefv", Map, Unknown),
    ("reverse", "me", Map, Unknown),
    ("reverse_copy", "rew", Map, End),
    ("swap_ranges", "mem", Map, End),
    ("sort stable_sort", "me|f", Other, Unknown),
    ("reduce", "re|vf", Other, Unknown),
    ("inner_product", "rerv|ff", Other, Unknown),
    ("count", "rev", Other, Unknown),
    ("count_if", "ref", Other, Unknown),
    ("min_element max_element", "re|f", Other, InFirst),
    ("find", "pev", Other, InFirst),
    ("find_if find_if_not", "pef", Other, InFirst),
    ("all_of any_of none_of", "pef", Other, Unknown),
    ("is_sorted", "pe|f", Other, Unknown),
    ("adjacent_difference", "rew|f", Other, End),
    ("exclusive_scan", "rew|vf", Other, End),
    ("copy_if remove_copy_if", "reWf", Other, InLast),
    ("unique_copy", "reW|f", Other, InLast),
    ("unique", "ae|f", Other, InFirst),
    ("remove", "aev", Other, InFirst),
    ("remove_if partition stable_partition", "aef", Other, InFirst),
    ("merge", "reRxW|f", Other, InLast),
];

const STD: Rows = &[
    ("move", "aew", Other, End),
    ("iota", "wev", Other, Unknown),
    ("accumulate", "rev|f", Other, Unknown),
    ("partial_sum", "rew|f", Other, End),
    ("inclusive_scan", "rew|fv", Other, End),
    ("equal", "pep", Other, Unknown),
    ("shuffle", "mef", Other, Unknown),
    ("lower_bound upper_bound", "Rev|f", Other, InFirst),
];

const THRUST: Rows = &[
    ("sequence", "we|vv", Map, Unknown),
    ("tabulate", "wef", Map, Unknown),
    ("gather", "reRw", Map, End),
    ("scatter", "rerW", Map, Unknown),
    ("equal", "pep|f", Other, Unknown),
    ("inclusive_scan", "rew|ff", Other, End),
    ("transform_reduce", "refvf", Other, Unknown),
    ("transform_inclusive_scan", "rewff", Other, End),
    ("transform_exclusive_scan", "rewfvf", Other, End),
    ("inclusive_scan_by_key", "rerw|ff", Other, End),
    ("exclusive_scan_by_key", "rerw|vff", Other, End),
    ("sort_by_key stable_sort_by_key", "mem|f", Other, Unknown),
    ("reduce_by_key", "rerWW|ff", Other, Unknown),
    ("unique_by_key", "aeW|f", Other, Unknown),
    ("copy_if remove_copy_if", "RerWf", Other, InLast),
];

/// By class. A `DoubleBuffer` is of an unknown type, which stands as one `W`.
const CUB: &[(&str, &str, &str, Overlap)] = &[
    ("DeviceReduce", "Sum Min Max", "r1n|s", Forbidden),
    ("DeviceReduce", "ArgMin ArgMax", "r1n|s r11n|s", Forbidden),
    ("DeviceReduce", "Reduce", "r1nfv|s", Forbidden),
    ("DeviceReduce", "TransformReduce", "r1nffv|s", Forbidden),
    ("DeviceReduce", "ReduceByKey", "rWrW1fn|s", Forbidden),
    ("DeviceScan", "ExclusiveSum InclusiveSum", "rwn|s mn|s", InPlace),
    ("DeviceScan", "InclusiveScan", "rwfn|s mfn|s", InPlace),
    ("DeviceScan", "ExclusiveScan", "rwfvn|s mfvn|s", InPlace),
    ("DeviceScan", "ExclusiveSumByKey InclusiveSumByKey", "rrwn|fs", InPlace),
    ("DeviceScan", "InclusiveScanByKey", "rrwfn|fs", InPlace),
    ("DeviceScan", "ExclusiveScanByKey", "rrwfvn|fs", InPlace),
    ("DeviceRadixSort", "SortKeys SortKeysDescending", "rwn|iis Wn|iis", Forbidden),
    ("DeviceRadixSort", "SortPairs SortPairsDescending", "rwrwn|iis WWn|iis", Forbidden),
    ("DeviceMergeSort", "SortKeys StableSortKeys", "mnf|s", Forbidden),
    ("DeviceMergeSort", "SortPairs StableSortPairs", "mmnf|s", Forbidden),
    ("DeviceMergeSort", "SortKeysCopy StableSortKeysCopy", "rwnf|s", Forbidden),
    ("DeviceSelect", "Flagged", "RrW1n|s Wr1n|s", InPlace),
    ("DeviceSelect", "If", "rW1nf|s a1nf|s", Forbidden),
    ("DeviceSelect", "Unique", "rW1n|s", Forbidden),
    ("DeviceSelect", "UniqueByKey", "rRWW1n|s", Forbidden),
    ("DevicePartition", "Flagged", "rrw1n|s", Forbidden),
    ("DevicePartition", "If", "rw1nf|s", Forbidden),
    ("DeviceRunLengthEncode", "Encode NonTrivialRuns", "rWW1n|s", Forbidden),
    ("DeviceSegmentedReduce", "Sum Min Max ArgMin ArgMax", "Rwnrr|s", Unstated),
    ("DeviceSegmentedReduce", "Reduce", "Rwnrrfv|s", Unstated),
    ("DeviceSegmentedRadixSort", "SortKeys SortKeysDescending", "RWinrr|iis Winrr|iis", Forbidden),
    ("DeviceSegmentedRadixSort", "SortPairs SortPairsDescending", "RWRWinrr|iis WWinrr|iis", Forbidden),
    ("DeviceSegmentedSort", "SortKeys SortKeysDescending StableSortKeys", "RWinrr|s Winrr|s", Forbidden),
    ("DeviceSegmentedSort", "SortPairs SortPairsDescending StableSortPairs", "RWRWinrr|s WWinrr|s", Forbidden),
    ("DeviceHistogram", "HistogramEven", "rWivvn|s", Forbidden),
    ("DeviceHistogram", "HistogramRange", "rWiRn|s", Forbidden),
];

/// Every algorithm, with the namespace or the class that holds it, and its names.
pub(crate) fn rows() -> impl Iterator<Item = (&'static str, &'static str, Algorithm)> {
    let of = |home, library, own: Rows| {
        let all = COMMON.iter().chain(own);
        all.map(move |&(names, forms, job, gives)| {
            (home, names, Algorithm { library, forms, job, gives, overlap: Unstated })
        })
    };
    let cub = CUB.iter().map(|&(class, names, forms, overlap)| {
        (class, names, Algorithm { library: Library::Cub, forms, job: Other, gives: Unknown, overlap })
    });
    of("std", Library::Std, STD).chain(of("thrust", Library::Thrust, THRUST)).chain(cub)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_form_has_one_length_and_only_known_letters() {
        for (_, names, algorithm) in super::rows() {
            for form in algorithm.forms.split(' ') {
                assert!(form.chars().all(|letter| "rwmapRW1enxivfs|".contains(letter)), "{names}");
                assert_eq!(form.matches(['e', 'n']).count(), 1, "{names}");
            }
        }
    }
}
