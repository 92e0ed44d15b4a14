//! The algorithms of `std`, Thrust and CUB, as what they do to their ranges.
//!
//! They are rows of a table, and not C++ of the prelude, since many of their iterators and policies are of unknown
//! types, for which no overload can be chosen.

mod cub;
mod device;
mod operands;
pub(super) mod table;
mod thrust;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_sema::{LONG, Type};
use cudalint_symbolic::{Poly, Range};

use self::operands::{Iter, Operands, Sequence};
use self::table::{Algorithm, Gives, Job, Library};
use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;

impl<'p> Executor<'_, 'p> {
    /// `None`, with nothing done, where the arguments fit no form.
    pub(super) fn call_algorithm(
        &mut self,
        name: Name,
        algorithm: Algorithm,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Run<Option<Operand>> {
        match algorithm.library {
            Library::Std => self.call_standard(name, algorithm, given, span),
            _ if self.context.launch.is_some() => Ok(None),
            Library::Thrust => self.call_thrust(name, algorithm, given, span),
            Library::Cub => self.call_cub(name, algorithm, given, span),
        }
    }

    fn call_standard(
        &mut self,
        name: Name,
        algorithm: Algorithm,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Run<Option<Operand>> {
        // A policy or a whole range may come first, and an iterator that is no pointer may use the device.
        let is_pointer = |it: &CallArgument| matches!(it.operand.ty, Type::Pointer(_) | Type::Array(..));
        let form = given.first().filter(|it| is_pointer(it)).and_then(|_| self.form_for(algorithm.forms, given));
        let Some(form) = form else { return Ok(None) };
        let operands = self.operands(&form, given)?;
        if operands.sequences.iter().any(|it| !matches!(it.start, Iter::Raw(_))) {
            self.library_ran();
        }
        for sequence in operands.sequences.iter().filter(|it| matches!(it.start, Iter::Raw(_))) {
            self.use_on_host(name, &operands, sequence, span);
        }
        if !self.carry_values(algorithm.job, &operands, span)? {
            self.change_operands(&operands, span);
        }
        Ok(Some(self.result_of(algorithm.gives, &operands, span)))
    }

    /// Code has run that may have queued work, waited or thrown.
    fn library_ran(&mut self) {
        self.assumed.unseen_calls += 1;
        self.unseen_work_ran(&[]);
    }

    fn is_empty_range(&self, operands: &Operands) -> bool {
        operands.count.as_ref().and_then(|count| self.state.facts.constant(count)).is_some_and(|count| count <= 0)
    }

    /// The bytes of a range that are sure to be used.
    fn sure_size(&mut self, operands: &Operands, sequence: &Sequence) -> Option<Poly> {
        let element = self.element_of(&sequence.start.pointer()?.ty)?;
        Some(&operands.sure_count(sequence)? * &element.size)
    }

    fn use_on_host(&mut self, name: Name, operands: &Operands, sequence: &Sequence, span: Span) {
        let size = self.sure_size(operands, sequence).filter(|_| !self.is_empty_range(operands));
        if let Some((pointer, size)) = sequence.start.pointer().zip(size) {
            self.touch_by(name, &pointer.value, &size, sequence.is_written(), span);
        }
    }

    /// Gives the elements their values after a fill or a copy of numbers or pointers. False for any other job.
    fn carry_values(&mut self, job: Job, operands: &Operands<'_, 'p>, span: Span) -> Run<bool> {
        let Some(count) = operands.count.clone().filter(|_| !self.is_empty_range(operands)) else { return Ok(false) };
        let count = Operand::value(count, Type::Int(LONG), span);
        let pointers = operands.sequences.iter().filter_map(|it| it.start.pointer());
        let is_scalar = |it: &&Operand| it.ty.pointee().is_some_and(|it| it.is_arithmetic() || it.pointee().is_some());
        match (job, &Vec::from_iter(pointers.filter(is_scalar))[..], &operands.others[..]) {
            (Job::Duplicate, [from, to], _) => {
                let (to, from) = (self.elements(to, &count), self.elements(from, &count));
                self.copy_elements(&to, &from, false, span)?;
            }
            (Job::Fill, [to], [(_, value)]) if value.operand.ty.class().is_none() => {
                let value = self.load(value.operand.clone())?;
                let held = self.temporary(&value.ty, span);
                self.write(&held.value.address(), &value.ty, value.value);
                let to = self.elements(to, &count);
                self.fill_elements(&to, &Operand::value(held.value, value.ty.pointer(), span), false, span)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Invalidates all that the algorithm, its functions and its unknown iterators may change.
    fn change_operands(&mut self, operands: &Operands<'_, 'p>, span: Span) {
        for sequence in &operands.sequences {
            let Some(pointer) = sequence.start.pointer() else {
                if matches!(sequence.start, Iter::Unknown) {
                    self.call_unseen(None, std::slice::from_ref(sequence.given), false, span);
                }
                continue;
            };
            let address = pointer.value.address();
            if !pointer.ty.pointee().is_some_and(Type::is_arithmetic) {
                // What the elements point to goes to a function, to an operator or into another range.
                self.invalidate(address.region);
            } else if sequence.may_change() {
                let size = self.sure_size(operands, sequence);
                self.invalidate_range(&address, size.as_ref());
            }
        }
        for (letter, given) in &operands.others {
            if given.operand.ty.is_arithmetic() {
                let value = self.peek(&given.operand);
                self.on_escape(&value);
                continue;
            }
            self.call_unseen(None, std::slice::from_ref(given), false, span);
            if *letter == b'f' {
                self.unseen_work_ran(&[]);
            }
        }
    }

    fn result_of(&mut self, gives: Gives, operands: &Operands, span: Span) -> Operand {
        let sequence = if gives == Gives::InFirst { operands.sequences.first() } else { operands.sequences.last() };
        let known = sequence.filter(|_| gives != Gives::Unknown).and_then(|it| Some((it, it.start.pointer()?)));
        let Some((sequence, start)) = known else { return self.unknown(Type::Unknown, span) };
        let steps = match &operands.count {
            _ if gives == Gives::End && self.is_empty_range(operands) => Poly::ZERO,
            Some(count) if gives == Gives::End => count.clone(),
            _ => self.opaque(Range::new(0, 1 << 48)),
        };
        let pointer = self.advance(start, &Operand::value(steps, Type::Int(LONG), span), 1, span);
        if matches!(sequence.start, Iter::Raw(_)) {
            return pointer;
        }
        let wrapped = self.temporary(&sequence.given.operand.ty, span);
        self.write(&wrapped.value.address(), &pointer.ty, pointer.value);
        wrapped
    }
}
