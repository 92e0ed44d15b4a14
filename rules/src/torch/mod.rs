//! Rules about the tensors of PyTorch and of TVM's FFI.

pub mod torch_current_stream;
pub mod torch_device_guard;
pub mod torch_dtype;
pub mod torch_strides;

use cudalint_base::source::Span;
use cudalint_domain::Site;

use crate::report::Report;
use crate::wording;

/// The user's text for a tensor, from a call of one of its methods: `x` of `x.data_ptr<float>()`.
fn tensor_at(site: &Site, report: &Report) -> String {
    let text = report.path.sources().snippet(site.span);
    let before = text.rfind(site.name.as_str()).map(|at| text[..at].trim_end());
    let object = before.map(|it| it.trim_end_matches("template").trim_end().trim_end_matches(['.', '-', '>']));
    let end = object.filter(|it| !it.is_empty()).map(|it| site.span.start + it.len() as u32);
    let span = end.map(|end| Span { end, ..site.span });
    span.and_then(|it| wording::quote(it, report.path.sources())).unwrap_or_else(|| "a tensor".into())
}
