//! The block of a `std::string`, which is made when the program first asks for it.

use std::rc::Rc;

use cudalint_base::hash::mix;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Allocation, Allocator, Assumption, Claim, Rest, Value};
use cudalint_sema::Type;

use crate::exec::Executor;
use crate::exec::operand::Operand;

impl Executor<'_, '_> {
    pub(super) fn text_of(&mut self, string: &Operand, span: Span) -> Option<Operand> {
        let [text, length, owner] = ["__text", "__length", "__owner"].map(|name| self.built_in_field(string, name));
        let (text, length, owner) = (text?, length?, owner?);
        let (held, owned_by) = (self.peek(&text), self.peek(&owner));
        // A copy has the same fields at another address. A pointer to the original would keep that within its reach.
        let address = string.value.address();
        let own = Value::number((mix(address.region.0, address.offset.id()) >> 1).into());
        let ty = text.ty.pointee().map_or(Type::Unknown, |it| it.unqualified().clone()).pointer();
        if owned_by == own {
            return Some(Operand::value(held, ty, span));
        }
        let (length, site) = (self.peek(&length), self.context.site("string".into(), span));
        let (size, place) = (self.int(&length).poly.plus(1), site.span);
        let allocation = Allocation { size: Some(size.into()), ..Allocation::new(site, Allocator::Container) };
        let made = self.allocate(MemoryKind::Pageable, allocation, Rest::default());
        if owned_by.constant().is_none() {
            let assumption = Assumption { claim: Claim::AsMade, span: place };
            self.state.region_mut(made.region).assumed = Some(Rc::new(assumption));
        }
        self.copy_text(made.region, &text, &held, place);
        self.write(&text.value.address(), &text.ty, made.clone().into());
        self.write(&owner.value.address(), &owner.ty, own);
        Some(Operand::value(made, ty, span))
    }
}
