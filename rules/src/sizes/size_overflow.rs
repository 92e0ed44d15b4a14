use cudalint_events::Event;
use cudalint_events::finding::Severity;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "size-overflow",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A size is multiplied in 32 bits, where it can overflow",
    explanation: "\
C++ multiplies two `int`s as `int`, even if the result is then widened. A product above 2,147,483,647 wraps, and the
call gets a size that is far too small or far too large.

Widen the first factor, as in `sizeof(float) * width * height` or `size_t(width) * height`.

The rule reports a product whose constants overflow, or whose run-time inputs do so at up to 32,768 each. It is
silent on products that a guard bounds, and on parameters of which nothing is known.",
};

pub fn check(event: &Event, report: &mut Report) {
    let (site, size) = match event {
        Event::Allocate { site, size, .. } => (*site, *size),
        Event::Transfer(transfer) => (&transfer.site, &transfer.amount),
        _ => return,
    };
    let Some(overflow) = size.int().and_then(|size| size.overflow()).filter(|it| !it.span.is_built_in()) else {
        return;
    };
    let product = report.quote(overflow.span, site, "a product in this size");
    let message = match overflow.product {
        Some(exact) => format!("{product} is {exact}, which does not fit the 32 bits that it is computed in"),
        None => format!("{product} is computed in 32 bits, and overflows for large inputs"),
    };
    report
        .warning(site, message)
        .up(size.hops)
        .related(overflow.span, "multiplied here")
        .caused_by_text(overflow.span)
        .help("cast the first factor to `size_t`");
}
