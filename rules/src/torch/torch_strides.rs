use cudalint_events::finding::Severity;
use cudalint_events::{Event, Strided, TensorEvent};

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "torch-strides",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A kernel indexes a tensor as dense, and it may be strided",
    explanation: "\
`data_ptr` gives a tensor's first element, and says nothing of where the others lie. A transposed, sliced or expanded
tensor has other strides than a dense one, so a kernel that ignores them uses the wrong elements.

Call `contiguous()` and keep the result, check `is_contiguous()`, or give the kernel the strides.

The rule reports a view that the op makes of a dense tensor. Where the op calls `contiguous()` on an input, it reports that
input itself and an `empty_like` of it. It also reports the one input that a kernel reads unchecked beside checked ones. It is
silent on accessors, on an op that reads any strides, on one that checks no input, and where a caller may check.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Tensor(data, TensorEvent::IndexedAsDense { launch, why }) = event else { return };
    let (but, place, help) = match why {
        Strided::View(site) => (
            "it is a strided view",
            Some((site, "this gives it other strides")),
            "call `contiguous()` on it, or pass its strides",
        ),
        Strided::Like(site) => (
            "it has the strides of an input",
            Some((site, "this keeps the input's strides")),
            "make it from the input's sizes, or from its dense copy",
        ),
        Strided::Original => ("only its copy is", None, "use the tensor that `contiguous()` returns"),
        Strided::Unchecked(site) => (
            "it is the only input that is not checked",
            Some((site, "this input is checked")),
            "check `is_contiguous()`, or call `contiguous()` on it",
        ),
    };
    let tensor = super::tensor_at(data, report);
    let draft = report.warning(launch, format!("the kernel indexes {tensor} as dense, but {but}"));
    draft.related(data.span, "its pointer is taken here").caused_by_text(data.span).help(help);
    if let Some((site, note)) = place {
        draft.related(site.span, note);
    }
}
