use cudalint_base::Name;
use cudalint_cuda::facts::Status;
use cudalint_events::Event;
use cudalint_events::arguments::{ArgumentEvent, Purpose};
use cudalint_events::finding::Severity;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "argument-type-mismatch",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A `void*` argument points to a value of the wrong width, or a kernel is given too few arguments",
    explanation: "\
The compiler checks nothing behind a `void*`. `cudaLaunchKernel` and kernel nodes copy as many bytes as each parameter has, so an `int`
that is given for a `size_t` gets its upper half from whatever lies next to it, and a `double` for a `float` gives another number. An
attribute of a pool or a pointer is read or written at its own width too.

Give each value a variable of the very type that the parameter or the attribute has.

The rule is silent on an integer that is wider than its parameter, whose lower half is taken, and on kernels of modules that are loaded at
run time.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Argument(site, event) = event else { return };
    let (message, argument) = match *event {
        ArgumentEvent::Count { table, given: 0, .. } => {
            let draft = report.error(site, "the kernel has parameters, and this launch has no table of arguments");
            draft.up(table.hops).returns(Status::InvalidValue).help("pass an array with the address of each argument");
            return;
        }
        ArgumentEvent::Count { table, given, wanted } => {
            (format!("the kernel has {wanted} parameters, and this table has room for {given}"), table)
        }
        ArgumentEvent::Width { argument, purpose: Purpose::Attribute, given, wanted } if given < wanted => {
            let value = report.quote(argument.span, site, "its argument");
            (format!("this attribute has {wanted} bytes, and {value} points to {given}"), argument)
        }
        ArgumentEvent::Width { argument, purpose: Purpose::Parameter { position, name, is_float }, given, wanted }
            if given < wanted || (is_float && given != wanted) =>
        {
            let parameter = parameter(position, name);
            (
                format!("the kernel's parameter {parameter} has {wanted} bytes, and is given a value of {given}"),
                argument,
            )
        }
        _ => return,
    };
    report
        .error(site, message)
        .up(argument.hops)
        .callers(site, 2, "through this call")
        .help("give each value a variable of the type that is taken");
}

fn parameter(position: u8, name: Option<Name>) -> String {
    name.map_or((u32::from(position) + 1).to_string(), |name| format!("`{name}`"))
}
