//! Works out what each library call asks of its arguments, from its row of shapes and from its plans and descriptors.

mod demands;
mod groups;
mod scope;

use std::rc::Rc;

use cudalint_cuda::api::StatusType;
use cudalint_cuda::shapes::{self, Clause, Row, Term, Verb};
use cudalint_domain::{Pointer, RegionId, Site};
use cudalint_events::library::{Demand, LibraryEvent};
use cudalint_events::{Argument, Event};

use self::scope::{Bindings, Scope};
use super::{Call, Control, Cx, Flow, PathFact, Tracker, Unseen};
use crate::model::cuda::ApiCall;

#[derive(Default)]
pub(crate) struct Libraries;

/// A plan, a descriptor or a communicator.
#[derive(Debug)]
struct Descriptor {
    handle: RegionId,
    /// Of the call that made it.
    row: &'static Row,
    /// What that call, and those that have changed it since, were given.
    bindings: Bindings,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Objects {
    descriptors: Vec<Rc<Descriptor>>,
    /// The starts of NCCL's open groups, outermost first.
    groups: Vec<Site>,
    /// On some path, work has been queued in a group.
    has_grouped_work: bool,
}

impl Objects {
    fn descriptor(&self, handle: RegionId) -> Option<&Rc<Descriptor>> {
        self.descriptors.iter().find(|it| it.handle == handle)
    }
}

impl PathFact for Objects {
    fn join(&mut self, other: &Objects) {
        self.descriptors.retain(|mine| other.descriptors.iter().any(|theirs| Rc::ptr_eq(mine, theirs)));
        self.groups.truncate(other.groups.len());
        self.has_grouped_work |= other.has_grouped_work;
    }
}

impl Tracker for Libraries {
    type Path = Objects;

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        if let Flow::HandedOver { value, .. } = flow
            && !cx.state.libraries.descriptors.is_empty()
        {
            cx.reachable([value.address().region]).into_iter().for_each(|held| invalidate_held(cx, held));
            invalidate(cx, value.address().region);
        }
    }

    #[inline]
    fn call(&mut self, cx: &mut Cx, call: &Call) {
        match call {
            _ if cx.is_in_kernel() => {}
            Call::Api(call) if has_shapes(call) => {
                groups::note_call(cx, call);
                judge(cx, call);
            }
            Call::Returned { call, .. } if has_shapes(call) => describe(cx, call),
            Call::Unseen(Unseen::Cuda { .. } | Unseen::Meanwhile) => cx.state.libraries = Objects::default(),
            // It takes no handle to end a group.
            Call::Unseen(_) => cx.state.libraries.groups.clear(),
            _ => {}
        }
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        if let Control::Ended { ends, is_callback: false } = control {
            groups::judge(cx, ends);
        }
    }
}

fn has_shapes(call: &ApiCall) -> bool {
    use StatusType::{Cublas, Cufft, Cusparse, Nccl};
    matches!(call.api.status, Some(Cublas | Cufft | Cusparse | Nccl))
}

fn invalidate(cx: &mut Cx, handle: RegionId) {
    cx.state.libraries.descriptors.retain(|it| it.handle != handle);
}

/// Drops the descriptors whose handles have been stored in a region.
fn invalidate_held(cx: &mut Cx, holder: RegionId) {
    let cells = cx.state.region(holder).into_iter().flat_map(|it| &it.cells);
    Vec::from_iter(cells.map(|cell| cell.value.address().region)).into_iter().for_each(|handle| invalidate(cx, handle));
}

/// Before the call acts, while the arrays and tables that it is given still have their contents.
fn judge(cx: &mut Cx, call: &ApiCall) {
    let Some((row, size)) = shapes::lookup(&call.api.name, call.arguments.len()).filter(|_| !cx.is_muted) else {
        return;
    };
    let mut demands = Scope::of_call(cx.state, call, row, size).demands(row);
    // A descriptor's buffers may be replaced before anything uses them.
    demands.retain(|it| !(matches!(it, Demand::Extent(_)) && row.parameters[0].ends_with("self")));
    if !demands.is_empty() {
        cx.emit(&Event::Library(&call.site, LibraryEvent::Demands { demands: &demands, refusal: row.refusal }));
    }
}

/// Keeps what a call has made or changed. A descriptor that its row does not name may have changed in any way.
fn describe(cx: &mut Cx, call: &ApiCall) {
    let row = shapes::lookup(&call.api.name, call.arguments.len());
    let made = row.and_then(|(row, size)| described(cx, call, row, size));
    // A handle that is not known may be any of those that are.
    if made.is_none() && row.is_some_and(|(row, _)| row.parameters[0] == "self") {
        cx.state.libraries.descriptors.clear();
    }
    for (at, passed) in call.arguments.iter().enumerate() {
        if row.is_none_or(|(row, _)| !keeps(row, row.parameters[at])) {
            invalidate(cx, passed.argument.pointer().region);
        }
    }
    if let Some(made) = made.filter(|it| it.handle.is_real()) {
        invalidate(cx, made.handle);
        cx.state.libraries.descriptors.push(Rc::new(made));
    }
}

fn keeps(row: &Row, parameter: &'static str) -> bool {
    let invalidates =
        |it: &Clause| matches!(it, Clause::Check(Verb::Forget, terms) if terms[0] == Term::Name(parameter));
    parameter != "_" && !row.clauses.iter().any(invalidates)
}

fn described(cx: &mut Cx, call: &ApiCall, row: &'static Row, size: Option<i128>) -> Option<Descriptor> {
    let first = &call.arguments.first()?.argument;
    let (handle, maker, mut bindings) = match row.parameters[0] {
        "&self" => (made_handle(cx, first)?, row, Bindings::new()),
        "self" => {
            cx.state.libraries.descriptor(first.pointer().region).map(|it| (it.handle, it.row, it.bindings.clone()))?
        }
        _ => return None,
    };
    bindings.extend(Scope::of_call(cx.state, call, row, size).bindings);
    Some(Descriptor { handle, row: maker, bindings })
}

/// The handle that a call has written through `out`. It is given a cell of its own, since an unknown value would
/// otherwise change with each store to a field beside it.
fn made_handle(cx: &mut Cx, out: &Argument) -> Option<RegionId> {
    let (Pointer { region, offset }, size) =
        (out.pointer(), out.element.as_ref()?.size.as_constant()?.try_into().ok()?);
    let handle = cx.state.region(region)?.read(region, &offset, size);
    cx.state.region_mut(region).write(&offset, size, handle.clone(), handle.key());
    Some(handle.address().region)
}
