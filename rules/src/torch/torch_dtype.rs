use cudalint_domain::Element;
use cudalint_events::finding::Severity;
use cudalint_events::{Event, TensorEvent};

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "torch-dtype",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A tensor is used with another type than its dtype",
    explanation: "\
`data_ptr<T>()` and the accessors throw unless `T` is the tensor's dtype. A cast of the untyped `data_ptr()` is not
checked, so a kernel reads other numbers than the tensor holds, and may leave it.

Make the tensor with the dtype that the kernel uses, or convert it with `to`.

A cast is a warning, where both types are real numbers or both are integers of 32 bits or more, and their widths differ.
The rule is silent on tensors of bytes, on vector types, and where the dtype is not known.",
};

struct Dtype {
    /// The value of its `c10::ScalarType`.
    number: i128,
    name: &'static str,
    bytes: i128,
    is_real: bool,
}

const DTYPES: [Dtype; 10] = [
    Dtype { number: 0, name: "Byte", bytes: 1, is_real: false },
    Dtype { number: 1, name: "Char", bytes: 1, is_real: false },
    Dtype { number: 2, name: "Short", bytes: 2, is_real: false },
    Dtype { number: 3, name: "Int", bytes: 4, is_real: false },
    Dtype { number: 4, name: "Long", bytes: 8, is_real: false },
    Dtype { number: 5, name: "Half", bytes: 2, is_real: true },
    Dtype { number: 6, name: "Float", bytes: 4, is_real: true },
    Dtype { number: 7, name: "Double", bytes: 8, is_real: true },
    Dtype { number: 11, name: "Bool", bytes: 1, is_real: false },
    Dtype { number: 15, name: "BFloat16", bytes: 2, is_real: true },
];

fn find(dtype: i128) -> Option<&'static Dtype> {
    DTYPES.iter().find(|it| it.number == dtype)
}

fn name(dtype: i128) -> String {
    find(dtype).map_or("another dtype".into(), |it| format!("`{}`", it.name))
}

pub fn check(event: &Event, report: &mut Report) {
    match *event {
        Event::Tensor(site, TensorEvent::WrongDtype { own, wanted, maker }) => {
            let tensor = super::tensor_at(site, report);
            let message =
                format!("`{}` throws: it asks for {}, and {tensor} holds {}", site.name, name(wanted), name(own));
            let draft = report.error(site, message).help("make the tensor with that dtype, or convert it with `to`");
            if let Some(maker) = maker {
                draft.related(maker.span, "the tensor is made here");
            }
        }
        Event::Tensor(site, TensorEvent::Cast { dtype, argument, launch }) => {
            let Some(bytes) = argument.element.as_ref().and_then(|element| other_width(dtype, element)) else { return };
            let tensor = super::tensor_at(site, report);
            report
                .warning(
                    site,
                    format!("{tensor} holds {}, and the kernel takes it for numbers of {bytes} bytes", name(dtype)),
                )
                .related(launch.span, "launched here")
                .help("use `data_ptr<T>()`, which checks the dtype");
        }
        _ => {}
    }
}

/// The bytes of the kernel's element, if they show a mistake. Narrow integers are often packed into wider ones, and any
/// number may be moved as an integer, so those pairs do not count.
fn other_width(dtype: i128, element: &Element) -> Option<i128> {
    let (&Dtype { bytes: own, is_real, .. }, bytes) = (find(dtype)?, element.size.as_constant()?);
    let is_alike = match element.ty.integer() {
        Some(_) => !is_real && own.min(bytes) >= 4,
        None => is_real && element.ty.is_arithmetic(),
    };
    (is_alike && own != bytes).then_some(bytes)
}
