use cudalint_domain::Value;
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_symbolic::Poly;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "memset-value-truncated",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A fill value is not a byte",
    explanation: "\
`cudaMemset` takes an `int` but writes only its lowest byte, into every byte of the buffer. A fill with 1000 or with
`-1.5f` does not give elements of that value.

Fill the buffer with a kernel, with `thrust::fill` or with `cuMemsetD32`.

The rule is silent on 0, on any value that fits a byte, and on one byte repeated, such as `0x7f7f7f7f`.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Transfer(transfer) = event else { return };
    let Some(value) = transfer.value.as_ref().filter(|_| transfer.unit == Poly::ONE) else { return };
    let is_truncated = match &value.value {
        Value::Float(number) => *number != 0.0,
        other => {
            other.poly().and_then(|poly| report.facts().constant(poly)).is_some_and(|number| !is_byte_pattern(number))
        }
    };
    if is_truncated {
        let written = report.quote(value.span, &transfer.site, "its value");
        report
            .warning(
                &transfer.site,
                format!("`{}` writes only the lowest byte of {written}, into every byte", transfer.site.name),
            )
            .up(value.hops)
            .help("fill the elements with a kernel, `thrust::fill` or `cuMemsetD32`");
    }
}

fn is_byte_pattern(number: i128) -> bool {
    let byte = number & 0xff;
    (-128..256).contains(&number) || number == byte * 0x0101 || number & 0xffff_ffff == byte * 0x0101_0101
}
