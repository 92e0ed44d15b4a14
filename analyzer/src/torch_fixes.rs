//! The edits that give a PyTorch op its stream and its guard.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_events::finding::{Edit, Fix};
use cudalint_project::{Project, TORCH_CUDA_HEADERS, TORCH_HEADERS};

const STREAM: &str = "at::cuda::getCurrentCUDAStream()";
const GUARD: &str = "device_guard";
/// Calls that go to the default stream unless told otherwise, and may count on a launch being there too.
const OTHER_WORK: [&str; 7] =
    ["cudaMemcpy", "cudaMemset", "cudaEventRecord", "cudaStreamSynchronize", "thrust::", "cub::", "cublas"];
const NO_HEADER: &str = "the file does not start by including the header of PyTorch that the edit needs";
const IN_MACRO: &str = "the code comes from a macro";

fn insert(span: Span, at: usize, text: String, message: String) -> Fix {
    let at = span.start + at as u32;
    Fix { message, edits: vec![Edit { span: Span { start: at, end: at, ..span }, text }] }
}

/// `arguments` are those between the launch's chevrons.
pub(crate) fn current_stream(project: &Project, launch: Span, arguments: usize) -> Result<Fix, &'static str> {
    let (text, file) = (project.sources.snippet(launch), project.sources.text(launch.file).unwrap_or_default());
    let is_plain = text.matches("<<<").count() == 1 && text.matches(">>>").count() == 1 && !text.contains(">>>>");
    let end = text
        .find(">>>")
        .filter(|end| is_plain && !text[..*end].contains("//") && text[..*end].contains("<<<"))
        .ok_or(IN_MACRO)?;
    project.includes_any(launch.file, &TORCH_CUDA_HEADERS).then_some(()).ok_or(NO_HEADER)?;
    if OTHER_WORK.iter().any(|it| file.contains(it)) {
        return Err("other work in the file may count on the default stream");
    }
    let added = format!("{}, {STREAM}", if arguments == 2 { ", 0" } else { "" });
    Ok(insert(launch, text[..end].trim_end().len(), added, format!("launch on `{STREAM}`")))
}

/// This guard does nothing for a tensor that is on the CPU or is not defined.
pub(crate) fn guard(project: &Project, body: Span, tensor: Name) -> Result<Fix, &'static str> {
    let rest = project.sources.snippet(body).strip_prefix('{').ok_or(IN_MACRO)?;
    project.includes_any(body.file, &TORCH_HEADERS).then_some(()).ok_or(NO_HEADER)?;
    if rest.contains(GUARD) || tensor == GUARD {
        return Err("the guard's name is taken");
    }
    // It gets the line end and the indent of what follows the brace.
    let blanks = &rest[..rest.len() - rest.trim_start().len()];
    let gap = blanks.rfind('\n').map_or(" ", |at| &blanks[at - usize::from(blanks[..at].ends_with('\r'))..]);
    let statement = format!("const at::OptionalDeviceGuard {GUARD}(at::device_of({tensor}));");
    Ok(insert(body, 1, format!("{gap}{statement}"), format!("start the op with a guard for the device of `{tensor}`")))
}
