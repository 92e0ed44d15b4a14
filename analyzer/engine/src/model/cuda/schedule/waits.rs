//! The waits that calls make beside their own job: releases, transfers, and what the API table marks.

use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, NodeKind, Ordering, Releaser, Role};
use cudalint_cuda::facts::{self, MAX_STAGED_BYTES, Wait};
use cudalint_domain::{RegionId, Value};
use cudalint_events::schedule::Task;
use cudalint_events::{End, Transfer};
use cudalint_sema::{Type, UNSIGNED};

use crate::exec::Executor;
use crate::model::cuda::ApiCall;

/// `cudaDeviceSyncMemops` and `CU_CTX_SYNC_MEMOPS`
const SYNC_MEMOPS: i128 = 0x80;

impl<'p> Executor<'_, 'p> {
    /// Before a call acts.
    pub(in crate::model::cuda) fn order_before(&mut self, call: &ApiCall<'p>) {
        if let Some(flags) = call.get(Role::ContextFlags).map(|flags| self.number(flags)) {
            let flags = self.state.facts.constant(&flags);
            self.state.streams.is_all_synchronous |= flags.is_none_or(|flags| flags & SYNC_MEMOPS != 0);
        }
        // A library's handle owns memory, so making or ending one may free some.
        let may_free = call.is_of_library() && matches!(call.api.action, Action::Create(_) | Action::Destroy(_));
        match if may_free { Ordering::Host } else { call.api.ordering } {
            Ordering::None => {}
            Ordering::Streams => self.state.streams.pending.invalidate(),
            Ordering::Host => self.state.streams.pending.finish_all(),
            Ordering::Signals => _ = self.submit(self.stream_of(call), Task::new(&call.site, NodeKind::Other)),
        }
    }

    /// After a call has queued its own work.
    pub(in crate::model::cuda) fn order_after(&mut self, call: &ApiCall<'p>) {
        if call.api.ordering == Ordering::Streams {
            self.state.streams.pending.invalidate();
        }
        // A launch's attributes may name an event for it to record.
        if let Some(passed) = call.passed(Role::Params).filter(|_| call.api.action == Action::Launch) {
            let configuration = self.parameters(passed, true);
            if self.member_constant(&configuration, "numAttrs") != Some(0) {
                self.state.streams.pending.invalidate();
            }
        }
    }

    pub(super) fn make_synchronous(&mut self, call: &ApiCall<'p>) {
        let value = self.read(&call.or_zero(Role::Reads).pointer(), &Type::Int(UNSIGNED));
        let target = call.or_zero(Role::Target).pointer().region;
        match self.state.placement(target) {
            _ if value == Value::ZERO => {}
            Some(_) => self.state.streams.synchronous.insert(target.0, ()),
            None => self.state.streams.is_all_synchronous = true,
        }
    }

    pub(super) fn may_release_wait(&self, releaser: Releaser, id: RegionId) -> bool {
        let kind = if self.state.is_pooled(id) { Some(MemoryKind::Pool) } else { self.state.placement(id) };
        id != RegionId::NULL && kind.map_or(releaser != Releaser::Async, |kind| facts::release_waits(releaser, kind))
    }

    pub(super) fn wait_of(&self, transfer: &Transfer, is_asynchronous: bool) -> Wait {
        let (schedule, region) = (&self.state.streams, |end: &End| end.argument.pointer().region);
        let is_synchronous = |end| schedule.is_all_synchronous || schedule.synchronous.get(region(end).0).is_some();
        if !is_asynchronous && transfer.ends().any(is_synchronous) {
            return Wait::Itself;
        }
        let operand = |end: &End| facts::Operand { kind: self.state.placement(region(end)), side: end.side };
        let bytes = &(&transfer.width * &transfer.height) * &transfer.depth;
        let is_small = self.state.facts.range(&bytes).high <= MAX_STAGED_BYTES;
        let source = transfer.source.as_ref().map(operand);
        facts::transfer_wait(source, operand(&transfer.destination), is_asynchronous, is_small)
    }
}
