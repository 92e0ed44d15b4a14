//! Matches a call's arguments with one form of an algorithm.

use cudalint_domain::Value;
use cudalint_sema::Type;
use cudalint_symbolic::{Op, Poly};
use cudalint_syntax::ir::{BinaryOp, CONVERSION};

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;

/// What sort of iterator an argument is.
#[derive(Clone)]
pub(super) enum Iter {
    Raw(Operand),
    /// A `thrust::device_ptr`, by the pointer in it.
    Device(Operand),
    /// A `thrust::counting_iterator`, by its number.
    Counting(Operand),
    Unknown,
}

impl Iter {
    pub fn pointer(&self) -> Option<&Operand> {
        match self {
            Iter::Raw(pointer) | Iter::Device(pointer) => Some(pointer),
            _ => None,
        }
    }

    fn position(&self) -> Option<&Operand> {
        if let Iter::Counting(number) = self { Some(number) } else { self.pointer() }
    }
}

/// The start of a range.
pub(super) struct Sequence<'a, 'p> {
    /// As the table spells it.
    pub letter: u8,
    pub given: &'a CallArgument<'p>,
    pub start: Iter,
}

impl Sequence<'_, '_> {
    pub fn is_written(&self) -> bool {
        b"wm1W".contains(&self.letter)
    }

    pub fn may_change(&self) -> bool {
        self.is_written() || self.letter == b'a'
    }
}

pub(super) struct Operands<'a, 'p> {
    pub sequences: Vec<Sequence<'a, 'p>>,
    pub count: Option<Poly>,
    /// The values and the functions.
    pub others: Vec<(u8, &'a CallArgument<'p>)>,
    pub stream: Option<&'a CallArgument<'p>>,
}

impl Operands<'_, '_> {
    /// How many of a range's elements are sure to be used.
    pub fn sure_count(&self, sequence: &Sequence) -> Option<Poly> {
        match sequence.letter {
            b'1' => Some(Poly::ONE),
            b'p' => self.count.as_ref().map(|count| Poly::apply(Op::Min, count, &Poly::ONE)),
            b'R' | b'W' => None,
            _ => self.count.clone(),
        }
    }
}

fn is_iterator(letter: u8) -> bool {
    b"rwmapRW1".contains(&letter)
}

impl<'p> Executor<'_, 'p> {
    /// The letters of the one form that the arguments fit.
    pub(super) fn form_for(&mut self, forms: &str, given: &[CallArgument<'p>]) -> Option<Vec<u8>> {
        let mut fitting = forms.split(' ').filter_map(|form| {
            let letters = Vec::from_iter(form.bytes().filter(|letter| *letter != b'|'));
            let has_room = (form.find('|').unwrap_or(form.len())..=letters.len()).contains(&given.len());
            (has_room && letters.iter().zip(given).all(|(letter, given)| self.fits(*letter, given))).then_some(letters)
        });
        let first = fitting.next();
        first.filter(|_| fitting.next().is_none())
    }

    fn fits(&mut self, letter: u8, given: &CallArgument<'p>) -> bool {
        let Operand { ty, value, .. } = &given.operand;
        let is_number = ty.is_arithmetic() || matches!(ty, Type::Enum(..));
        match (letter, ty.class()) {
            _ if given.list().is_some() => false,
            (b'v', _) => true,
            (b'n' | b'i' | b's', Some(class)) => self.resolver().member(class, CONVERSION.into()).is_some(),
            (b'n' | b'i', None) => is_number || ty.is_unknown(),
            (b's', None) => !is_number || *value == Value::ZERO,
            (b'f', _) => !is_number,
            _ => !is_number && *ty != Type::Function,
        }
    }

    pub(super) fn iterator(&mut self, given: &CallArgument<'p>) -> Run<Iter> {
        let operand = &given.operand;
        if matches!(operand.ty, Type::Pointer(_) | Type::Array(..)) {
            return self.load(operand.clone()).map(Iter::Raw);
        }
        match (self.built_in_field(operand, "__on_device"), self.built_in_field(operand, "__number")) {
            (Some(pointer), _) => self.load(pointer).map(Iter::Device),
            (_, Some(number)) => self.load(number).map(Iter::Counting),
            _ => Ok(Iter::Unknown),
        }
    }

    pub(super) fn operands<'a>(&mut self, letters: &[u8], given: &'a [CallArgument<'p>]) -> Run<Operands<'a, 'p>> {
        let mut operands = Operands { sequences: Vec::new(), count: None, others: Vec::new(), stream: None };
        for (&letter, given) in letters.iter().zip(given) {
            match letter {
                _ if is_iterator(letter) => {
                    operands.sequences.push(Sequence { letter, given, start: self.iterator(given)? })
                }
                b'e' => {
                    let (end, start) = (self.iterator(given)?, &operands.sequences[0].start);
                    operands.count = end.position().zip(start.position()).and_then(|(end, start)| {
                        self.binary(BinaryOp::Sub, end, start, given.operand.span).value.poly().cloned()
                    });
                }
                b'n' => {
                    let count = self.scalar(given.operand.clone())?;
                    operands.count = Some(self.int(&count.value).poly);
                }
                b'v' | b'f' => operands.others.push((letter, given)),
                b's' => operands.stream = Some(given),
                _ => {}
            }
        }
        Ok(operands)
    }
}
