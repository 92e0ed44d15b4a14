use cudalint_cuda::api::Role;
use cudalint_cuda::facts::Status;
use cudalint_domain::{RegionId, Site};
use cudalint_events::finding::Severity;
use cudalint_events::{Argument, Event, Form, Transfer};
use cudalint_symbolic::Poly;

use crate::Rule;
use crate::draft::{Basis, Draft};
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "unallocated-pointer",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A call or a kernel needs a pointer that is null or was never set",
    explanation: "\
The pointer was never given an allocation. A common cause is a helper that takes the pointer by value and allocates
into its own copy, so that the caller's stays as it was.

Allocate before the use, and let helpers take the pointer by reference.

The rule is silent on transfers of zero bytes and on arguments that may be null.",
};

pub fn check(event: &Event, report: &mut Report) {
    match event {
        Event::Transfer(transfer) => check_transfer(transfer, report),
        Event::Use(used) => {
            let id = used.argument.pointer().region;
            let is_needed = matches!(
                used.role,
                Role::Out | Role::Writes | Role::Event | Role::EndEvent | Role::Graph | Role::Executable | Role::Handle
            );
            let may_be_idle = matches!(
                used.role,
                Role::Variadic | Role::Opaque | Role::Dst | Role::Src | Role::Dependencies | Role::Dependents
            );
            if (id == RegionId::UNSET && !may_be_idle) || (id == RegionId::NULL && is_needed && used.required) {
                let draft = refuse(used.site, used.argument, state_of(id), report);
                if used.role == Role::Out {
                    draft.help("pass the address of the variable that is to receive the result, with `&`");
                }
            }
        }
        Event::Release { site, target, .. } | Event::Destroy { site, target, .. }
            if site.api.is_some() && target.pointer().region == RegionId::UNSET =>
        {
            refuse(site, target, state_of(RegionId::UNSET), report);
        }
        Event::Access(access) if !access.pointer.region.is_real() => {
            let Some(launch) = &access.launch else {
                return;
            };
            let is_it =
                |(_, it): &(usize, &Argument)| it.element.is_some() && it.pointer().region == access.pointer.region;
            let mut given = launch.arguments.iter().enumerate().filter(is_it);
            let Some((at, first)) = given.next() else { return };
            let is_literal = first.is_null_literal;
            let what = match launch.parameters.get(at) {
                _ if given.next().is_some() => "an argument".into(),
                Some(Some(name)) if is_literal => format!("its parameter `{name}`"),
                _ if is_literal => format!("its argument {}", at + 1),
                _ => report.quote(first.span, &launch.site, "an argument"),
            };
            report
                .error(
                    &launch.site,
                    format!("the kernel dereferences {what}, which {}", state_of(access.pointer.region)),
                )
                .up(first.hops)
                .based_on(Basis::Pointer(access.pointer.region))
                .related(access.site.span, "the kernel uses it here")
                .help(if is_literal { HELP_FOR_LITERAL } else { HELP });
        }
        _ => {}
    }
}

const HELP: &str = "allocate it first; a helper that allocates must take the pointer by reference";

const HELP_FOR_LITERAL: &str = "pass a pointer to memory or a handle that has been made";

fn state_of(id: RegionId) -> &'static str {
    if id == RegionId::NULL { "is null" } else { "was never set" }
}

fn check_transfer(transfer: &Transfer, report: &mut Report) {
    let bytes = &(&transfer.width * &transfer.height) * &transfer.depth;
    for end in transfer.ends().filter(|end| end.form != Form::Symbol) {
        let id = end.argument.pointer().region;
        let absence = report.path.absence_of(id);
        let facts = match &absence {
            Some(absence) if report.facts().is_free(absence.poly()) => report
                .facts()
                .given(absence)
                .filter(|it| it.proves_less(&Poly::ZERO, &bytes) && it.has_model(report.path.decisions_since(0))),
            None if !id.is_real() => Some(report.facts().clone()).filter(|it| it.range(&bytes).high > 0),
            _ => None,
        };
        if facts.is_some() {
            let state = if id.is_real() { "is not allocated on every path to here" } else { state_of(id) };
            let draft = refuse(&transfer.site, &end.argument, state, report);
            if id == RegionId::NULL {
                draft.returns(Status::InvalidValue);
            }
        }
    }
}

fn refuse<'r>(site: &Site, argument: &Argument, state: &str, report: &'r mut Report) -> &'r mut Draft {
    let (what, help) = match argument.is_null_literal {
        true => ("a null pointer".to_owned(), HELP_FOR_LITERAL),
        false => (
            format!("{}, which {state}", report.quote(argument.span, site, "an argument")),
            if argument.pointer().region.is_real() {
                "allocate it on the other paths too, or skip the call there"
            } else {
                HELP
            },
        ),
    };
    let text = report
        .path
        .sources()
        .snippet(argument.span)
        .bytes()
        .fold(0, |key: u64, byte| key.rotate_left(7) ^ u64::from(byte));
    report
        .error(site, format!("`{}` is given {what}", site.name))
        .up(argument.hops)
        .based_on(Basis::Pointer(argument.pointer().region))
        .caused_by(argument.pointer().region, text)
        .help(help)
}
