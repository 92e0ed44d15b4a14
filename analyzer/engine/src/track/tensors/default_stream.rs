//! Finds work on tensors that goes to the default stream.

use cudalint_base::source::Span;
use cudalint_domain::{ChainId, RegionId, Site, Value};
use cudalint_events::{Event, Launch, StreamChoice, TensorEvent};
use rustc_hash::FxHashMap;

use super::Tensors;
use crate::exec::call::CallArgument;
use crate::track::Cx;

/// The streams that are passed on by functions which are given none, each with whether it is a literal or a default.
#[derive(Default)]
pub(super) struct StreamChoices(FxHashMap<(ChainId, Span), bool>);

/// The current stream is the default one until something sets it, and `main` has no caller that may.
fn may_have_other_stream(cx: &Cx, site: &Site) -> bool {
    const SETTERS: [&str; 5] = [
        "CUDAStreamGuard",
        "OptionalCUDAStreamGuard",
        "CUDAMultiStreamGuard",
        "setCurrentCUDAStream",
        "TVMFFIEnvSetStream",
    ];
    site.stack.chain().last().is_none_or(|entry| entry.function != "main") || SETTERS.iter().any(|it| cx.mentions(it))
}

impl Tensors {
    pub(super) fn note_stream(&mut self, cx: &Cx, given: &CallArgument) {
        if cx.stream_parameters().is_empty() && !given.operand.span.is_built_in() {
            self.stream_choices.0.insert((cx.context.stack.id, given.operand.span), given.is_null_literal());
        }
    }

    /// The call that has chosen the running function's stream.
    fn choice(&self, site: &Site) -> Option<StreamChoice> {
        site.stack.chain().filter_map(|it| it.caller.as_ref()).zip(1..=u8::MAX).find_map(|((call, caller), hops)| {
            let mut choices = self.stream_choices.0.iter().filter(|(it, _)| it.0 == caller.id && call.contains(it.1));
            choices.clone().next().map(|_| StreamChoice { hops, is_written: choices.all(|it| *it.1) })
        })
    }

    /// Unseen code is given a stream. Which tensors it uses cannot be seen, so the op's first stands for all. Only a
    /// null that is written counts, since one that is computed may be meant for tensors on the CPU.
    pub(super) fn judge_unseen_work(&mut self, cx: &mut Cx, site: &Site, stream: &Value, is_literal: bool) {
        if !is_literal && !self.choice(site).is_some_and(|it| it.is_written) {
            return;
        }
        let mut taken = Vec::from_iter(self.storages.iter().filter(|(id, _)| cx.state.region(**id).is_some()));
        taken.sort_by_key(|(id, it)| (it.site.span.start, id.0));
        let taken = Vec::from_iter(taken.into_iter().map(|(id, _)| *id));
        self.judge_stream(cx, site, &taken, stream, None);
    }

    pub(super) fn judge_stream(
        &mut self,
        cx: &mut Cx,
        site: &Site,
        used: &[RegionId],
        stream: &Value,
        launch: Option<&Launch>,
    ) {
        if *stream != Value::ZERO || cx.state.tensors.has_waited {
            return;
        }
        let Some(storage) = self.on_gpu(cx, used).first().copied() else { return };
        // A function that is given another stream is told to use that one.
        let given = cx.stream_parameters();
        if given.iter().all(|(.., it)| *it == Value::ZERO) && may_have_other_stream(cx, site) {
            let choice = self.choice(site).filter(|_| !given.is_empty());
            cx.emit(&Event::Tensor(site, TensorEvent::OnDefaultStream { data: &storage.site, launch, choice }));
        }
    }
}
