use cudalint_events::Event;
use cudalint_events::contents::{ContentsEvent, Reader};
use cudalint_events::finding::Severity;

use crate::Rule;
use crate::report::Report;
use crate::wording;

pub static RULE: Rule = Rule {
    name: "uninitialized-read",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A result depends on device memory that nothing has written",
    explanation: "\
`cudaMalloc`, `at::empty` and rmm's `device_uvector` do not clear their memory. It is often zero in a new process, and holds
old data once the allocator reuses it. So a kernel that adds into a new buffer, with `+=` or an atomic, can pass its tests.

Fill the buffer or copy data into it first. If a part of it is written, check the size of that fill, copy or launch.

Unwritten bytes matter only if something looks at them. So a copy to the host is reported if the host then loads them. A
kernel or a library routine is reported if it computes or indexes with them, unless its results are thrown away before they
leave the device. The rule is silent on a benchmark that never looks at its data, and on a copy of a whole buffer of which
only the written part is used.

It is also silent where anything may have written the bytes: code out of sight, a pointer that has escaped, a kernel that
was not followed to its end, any thread or pass of the same kernel, or work in a graph. A product with a `beta` that may
be 0 does not count as a read.",
};

pub fn check(event: &Event, report: &mut Report) {
    if let Event::Contents(site, ContentsEvent::Discarded) = event {
        return report.retract(site);
    }
    let Event::Contents(site, ContentsEvent::Unwritten { reader, region, bytes, is_partly_written }) = event else {
        return;
    };
    let (name, made) = (site.name, &bytes.allocation);
    let (memory, help) = match is_partly_written {
        true => (
            "a part of a device buffer that nothing has written",
            "write all of it first; check the size of what fills it",
        ),
        false => ("device memory that nothing has written", "fill it or copy data into it first"),
    };
    let says = |what: &str, place| {
        let quote = report.own_text(place, site).or(made.receiver.map(|it| format!("`{it}`")));
        format!("{what} {}", wording::which_is(quote, memory))
    };
    let (message, place, label) = match *reader {
        Reader::Kernel { load, updates: true } => (says("the kernel updates", load), load, "updated here"),
        Reader::Kernel { load, .. } => (says("the kernel reads", load), load, "read here"),
        Reader::Library(operand) => (says(&format!("`{name}` reads"), operand), operand, "this operand"),
        Reader::Host(load) => {
            let target = report.quote(load, site, "host memory");
            (format!("`{name}` fills {target} from {memory}"), load, "the host reads it here")
        }
    };
    let draft = report.warning(site, message);
    draft.related(place, label).related(made.site.span, format!("`{}` leaves it uninitialized", made.site.name));
    draft.callers(&made.site, made.hops, "allocated through this call").caused_by(*region, 0).help(help);
    if let Some((copy, _)) = &bytes.copy {
        draft.related(copy.span, "copied here");
    }
}
