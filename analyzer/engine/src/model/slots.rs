//! The elements of the containers that do not keep them side by side: maps, deques and lists.
//!
//! Such a container has a block with a slot for each whole number. Once anything else may reach the block, as through
//! an iterator, no slot is known.

use cudalint_base::source::Span;
use cudalint_domain::Allocator;
use cudalint_sema::Type;

use crate::exec::Executor;
use crate::exec::operand::Operand;

impl Executor<'_, '_> {
    /// A pointer to the element with this key.
    pub(super) fn slot(&mut self, block: &Operand, key: &Operand, span: Span) -> Operand {
        let (id, element) = (block.value.address().region, block.ty.pointee().cloned().unwrap_or_default());
        let is_own = self
            .state
            .region(id)
            .is_some_and(|it| !it.escaped && it.like.is_none() && it.allocator() == Some(Allocator::Container));
        let is_number = key.ty.integer().is_some() || matches!(key.ty, Type::Enum(..));
        if is_own && is_number && !element.is_unknown() && self.is_plain(&element) {
            return self.advance(block, key, 1, span);
        }
        self.invalidate(id);
        self.unknown(block.ty.clone(), span)
    }
}
