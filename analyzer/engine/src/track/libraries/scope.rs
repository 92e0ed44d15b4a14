//! The values of the names and terms in a row of shapes, at one call.

use cudalint_cuda::shapes::{Clause, Operator, Row, Term, types};
use cudalint_domain::{Int, Pointer, Value};
use cudalint_events::Argument;
use cudalint_symbolic::{Answer, Condition, Op, Poly, Range};

use super::Descriptor;
use crate::model::cuda::ApiCall;
use crate::state::State;

/// The arguments by their names in a row. Of two with one name, the later counts.
pub(super) type Bindings = Vec<(&'static str, Argument)>;

pub(super) struct Scope<'a> {
    pub state: &'a State,
    pub bindings: Bindings,
}

impl<'a> Scope<'a> {
    /// `size` is that of an element, where the function's name tells it.
    pub fn of_call(state: &'a State, call: &ApiCall, row: &Row, size: Option<i128>) -> Scope<'a> {
        let computed = |value| Argument::new(value, call.site.span);
        let given = row.parameters.iter().zip(&call.arguments).map(|(name, it)| (*name, it.argument.clone()));
        let size = size.map(|size| ("size", computed(Value::number(size))));
        let mut scope = Scope { state, bindings: given.chain(size).collect() };
        for clause in &row.clauses {
            if let Clause::Let(name, term) = clause {
                let value = scope.number(term).map_or(Value::Unset, |it| Int::from(it).into());
                scope.bindings.push((name, computed(value)));
            }
        }
        scope
    }

    pub fn get(&self, name: &str) -> Option<&Argument> {
        find(&self.bindings, name).or_else(|| {
            let (owner, field) = name.split_once('.')?;
            find(&self.descriptor(owner)?.bindings, field)
        })
    }

    pub fn descriptor(&self, name: &str) -> Option<&'a Descriptor> {
        self.state.libraries.descriptor(find(&self.bindings, name)?.pointer().region).map(|it| &**it)
    }

    /// Such as `A.ld`.
    pub fn attribute(&self, operand: &str, attribute: &str) -> Option<&Argument> {
        self.bindings.iter().rfind(|(name, _)| name.split_once('.') == Some((operand, attribute))).map(|(_, it)| it)
    }

    /// A pointer counts as 1, unless it is null.
    pub fn number_of(&self, value: &Value) -> Option<Poly> {
        match value {
            Value::Int(int) => Some(self.state.facts.simplify(&int.poly)),
            Value::Unknown(id) => Some(Int::opaque(*id, Range::ALL).poly),
            Value::Pointer(pointer) => self.state.region(pointer.region)?.extent.as_ref().map(|_| Poly::ONE),
            _ => None,
        }
    }

    pub fn constant(&self, number: &Poly) -> Option<i128> {
        self.state.facts.constant(number)
    }

    pub fn number(&self, term: &Term) -> Option<Poly> {
        match term {
            Term::Number(number) => Some((*number).into()),
            Term::Name(name) => self.number_of(&self.get(name)?.value),
            Term::Element(name, index) => {
                let array = self.get(name)?;
                let size = array.element.as_ref()?.size.as_constant()?;
                self.number_of(&self.read(&array.pointer().plus(&self.number(index)?.times(size)), size)?)
            }
            Term::Apply(operator, operands) => {
                let (a, b) = (self.number(&operands[0])?, self.number(&operands[1])?);
                Some(match operator {
                    Operator::Equal => Condition::equal(&a, &b).value(),
                    Operator::Less => Condition::less(&a, &b).value(),
                    Operator::Add => &a + &b,
                    Operator::Subtract => &a - &b,
                    Operator::Multiply => &a * &b,
                    Operator::Divide => Poly::apply(Op::Div, &a, Some(&b).filter(|it| !it.is_zero())?),
                    Operator::Remainder => Poly::apply(Op::Rem, &a, Some(&b).filter(|it| !it.is_zero())?),
                })
            }
            Term::Choice(operands) => self.choose(&operands[0], &operands[1], &operands[2]),
        }
    }

    pub fn test(&self, term: &Term) -> Option<(Condition, Answer)> {
        let condition = Condition::truth(&self.number(term)?);
        let answer = self.state.facts.decide(&condition);
        Some((condition, answer))
    }

    pub fn choose(&self, test: &Term, yes: &Term, no: &Term) -> Option<Poly> {
        match self.test(test)? {
            (_, Answer::Yes) => self.number(yes),
            (_, Answer::No) => self.number(no),
            (condition, Answer::Unknown) => Some(Poly::choice(&condition, &self.number(yes)?, &self.number(no)?)),
        }
    }

    pub fn read(&self, address: &Pointer, size: i128) -> Option<Value> {
        Some(self.state.region(address.region)?.read(address.region, &address.offset, size.try_into().ok()?))
    }

    /// Whether the scalar that an argument points to is 0. Of a complex one, this tells of the real part.
    pub fn points_to_zero(&self, scalar: &Argument) -> Option<bool> {
        let Pointer { region, offset } = scalar.pointer();
        let held = self.state.region(region)?;
        match held.cell(&offset).map_or_else(|| held.read(region, &offset, 1), |cell| cell.value.clone()) {
            Value::Float(number) => Some(number == 0.0),
            other => other.constant().map(|number| number == 0),
        }
    }

    /// The size of an operand's elements in bytes, by the first of the `sources` below that the row has.
    pub fn element_size(&self, operand: &str) -> Option<Poly> {
        let own = |attribute| self.attribute(operand, attribute);
        let sized: fn(i128) -> Option<i128> = |size| (size > 0).then_some(size);
        let sources = [
            (own("size"), sized),
            (own("index"), types::index_size),
            (own("type").or(self.get("type")), types::data_size),
            (self.get("datatype"), types::nccl_size),
            (self.get("size"), sized),
        ];
        let (given, size_of) = sources.into_iter().find_map(|(given, size_of)| Some((given?, size_of)))?;
        size_of(self.constant(given.value.poly()?)?).map(Poly::from)
    }
}

fn find<'b>(bindings: &'b Bindings, name: &str) -> Option<&'b Argument> {
    bindings.iter().rfind(|(own, _)| *own == name).map(|(_, argument)| argument)
}
