use cudalint_events::Event;
use cudalint_events::finding::Severity;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "uninitialized-params",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A parameter struct is passed with fields that were never set",
    explanation: "\
A struct such as `cudaMemcpy3DParms` or `CUDA_MEMCPY2D` holds whatever was on the stack until each field is set. The
call then fails or crashes, but only in some builds.

Declare the struct with `= {}`.

The rule is silent on fields that the call does not read for the memory types that are given.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::UnsetFields { site, parameters, fields } = event else { return };
    let Some(region) = report.live_target(parameters) else { return };
    let mut names: Vec<_> = fields.iter().take(3).map(|field| format!("`{field}`")).collect();
    names.extend((fields.len() > 3).then(|| "others".to_owned()));
    report
        .warning(site, format!("`{}` reads fields that were never set: {}", site.name, names.join(", ")))
        .up(parameters.hops)
        .history(region)
        .help("declare the struct with `= {}`");
}
