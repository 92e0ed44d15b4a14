//! The questions that the prelude asks about a type, which it gives as a null pointer to that type.

use cudalint_base::hash::{mix, name_key};
use cudalint_base::source::Span;
use cudalint_domain::{Value, typed};
use cudalint_sema::{Entity, INT, SIZE, Type};
use cudalint_symbolic::Range;

use crate::exec::Executor;
use crate::exec::operand::Operand;

impl Executor<'_, '_> {
    /// `None` where the name is no such question.
    pub(super) fn ask_about_type(&mut self, question: &str, pointer: &Type, span: Span) -> Option<Operand> {
        let ty = pointer.pointee().cloned().unwrap_or_default();
        // The sign of an enumeration is no trait of it.
        let int = ty.integer().filter(|_| !matches!(ty, Type::Enum(..)));
        let is_float = matches!(ty, Type::Float(_));
        let range = int.map(|int| if ty == Type::Bool { Range::new(0, 1) } else { Range::of(int) });
        let holds = match question {
            "is_void" => matches!(ty, Type::Void),
            "is_integral" => int.is_some(),
            "is_floating_point" => is_float,
            "is_arithmetic" => int.is_some() || is_float,
            "is_signed" => int.is_some_and(|int| int.signed) || is_float,
            "is_unsigned" => int.is_some_and(|int| !int.signed),
            "is_enum" => matches!(ty, Type::Enum(..)),
            "is_pointer" => matches!(ty, Type::Pointer(_)) && !ty.is_null_pointer(),
            "is_array" => matches!(ty, Type::Array(..)),
            "is_object" => return Some(truth(ty.is_unknown() || self.resolver().needs_destruction(&ty), span)),
            "has_unknown_base" => {
                return Some(truth(ty.class().is_some_and(|it| self.resolver().has_unknown_base(it)), span));
            }
            "memory_of" => {
                // A class that the program derives from a modelled one may allocate in its own way.
                let class = ty.class().filter(|it| self.unit.sema.class(*it).is_built_in());
                let kind = match class.and_then(|it| self.resolver().member(it, "__kind".into())) {
                    Some(Entity::Constant(kind, _)) => Value::from(&kind),
                    _ => Value::ZERO,
                };
                return Some(Operand::value(kind, Type::Int(INT), span));
            }
            "largest" | "smallest" => {
                let limit = range.map(|range| if question == "largest" { range.high } else { range.low });
                return Some(match limit {
                    Some(limit) => Operand::value(Value::number(limit), ty, span),
                    None => self.unknown(ty, span),
                });
            }
            "length" => {
                return Some(match &ty {
                    Type::Array(_, Some(length)) => Operand::value((**length).clone(), Type::Int(SIZE), span),
                    _ => self.unknown(Type::Int(SIZE), span),
                });
            }
            _ => return None,
        };
        Some(match ty {
            Type::Unknown => self.unknown(Type::Bool, span),
            Type::Named(_) => {
                let answer = Value::Unknown(mix(name_key(question), ty.key()));
                Operand::value(typed(answer, &Type::Bool), Type::Bool, span)
            }
            _ => truth(holds, span),
        })
    }
}

pub(super) fn truth(holds: bool, span: Span) -> Operand {
    Operand::value(Value::number(holds.into()), Type::Bool, span)
}
