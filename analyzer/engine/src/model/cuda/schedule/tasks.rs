//! Makes a task from a launch, a transfer or a node's parameters, and writes one back as parameters.

use cudalint_base::hash::mix;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, HandleKind, NodeKind, Role};
use cudalint_cuda::facts::Side;
use cudalint_domain::{Allocation, Allocator, Birth, Life, RegionId, Rest, Site, Value};
use cudalint_events::schedule::{Link, Mode, Task, Touch};
use cudalint_events::{Argument, End, Event, Form, Transfer};
use cudalint_symbolic::Poly;

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::paths::Run;
use crate::model::cuda::ApiCall;
use crate::model::cuda::launch::Configuration;
use crate::model::cuda::parameters::Parameters;
use crate::model::cuda::transfer::has_one_row;
use crate::track::Call;
use crate::track::graphs::graph::Graph;

/// Each kind's value in `cudaGraphNodeType` and `CUgraphNodeType`, and its member in the tagged parameters.
pub(super) const NODE_TYPES: [(NodeKind, i128, &str); 10] = [
    (NodeKind::Kernel, 0, "kernel"),
    (NodeKind::Copy, 1, "memcpy"),
    (NodeKind::Fill, 2, "memset"),
    (NodeKind::Host, 3, "host"),
    (NodeKind::Child, 4, "graph"),
    (NodeKind::Empty, 5, "type"),
    (NodeKind::WaitEvent, 6, "eventWait"),
    (NodeKind::RecordEvent, 7, "eventRecord"),
    (NodeKind::Allocate, 10, "alloc"),
    (NodeKind::Free, 11, "free"),
];

impl<'p> Executor<'_, 'p> {
    /// Runs the kernel. `is_kept` says that the task goes into a graph.
    pub(super) fn kernel_task(
        &mut self,
        site: &Site,
        configuration: Configuration,
        given: Vec<CallArgument<'p>>,
        is_kept: bool,
    ) -> Run<Task> {
        let sources = if is_kept { self.sources_of(given.iter()) } else { Vec::new() };
        let prepared = self.prepare_launch(site, configuration, given)?;
        let launch = prepared.launch.clone();
        if site.api.is_none_or(|api| api.action == Action::Launch) {
            self.on_call(&Call::Submitted(&launch));
        }
        let mut holds = self.reached_by(&launch);
        let key = self.launch_key(&launch, &holds);
        self.trackers.streams.accesses.begin(&self.state, &holds);
        self.run_launch(prepared)?;
        let (touches, polls) = self.trackers.streams.accesses.end(key, &launch, &holds);
        // An object or a closure is copied, and only what the kernel uses of it counts.
        let is_pointer = |id| launch.arguments.iter().any(|it| it.element.is_some() && it.value.region() == Some(id));
        holds.retain(|id| is_pointer(*id) || touches.iter().any(|touch| touch.region == *id));
        let shape = launch.grid.iter().chain(&launch.block).map(|axis| axis.poly.id());
        let kernel = launch.kernel.map_or(0, |id| id.0.into());
        let digest = shape.chain(launch.arguments.iter().map(|it| it.value.key())).fold(kernel, mix);
        let links = Vec::from_iter(polls.then_some(Link::Signals));
        let pointers = launch.arguments.iter().filter_map(|it| Some((it.value.region()?, it.span))).collect();
        Ok(Task { touches, holds, pointers, digest, sources, links, ..Task::new(site, NodeKind::Kernel) })
    }

    pub(super) fn transfer_task(&self, transfer: Transfer) -> Task {
        let region = |end: &End| end.argument.pointer().region;
        let kind = |end: &End| self.state.region(region(end))?.kind;
        let is_flat = has_one_row(&transfer);
        let touch = |end: &End| {
            let range = end.range(&transfer).filter(|_| end.form != Form::Array);
            // The rows of two transfers may interleave, so only the first row is sure.
            let is_solid = is_flat || (transfer.depth == Poly::ONE && end.pitch.as_ref() == Some(&transfer.width));
            let range =
                range.map(|(start, stop)| (start.clone(), if is_solid { stop } else { &start + &transfer.width }));
            Touch { region: region(end), range, mode: if end.is_destination { Mode::Write } else { Mode::Read } }
        };
        let is_empty = self.state.facts.constant(&transfer.width) == Some(0);
        let ends = || transfer.ends().filter(|end| region(end).is_real() && !is_empty);
        // The fields of a parameter struct all have the struct's text.
        let is_written_out = |end: &&End| end.argument.span != transfer.amount.span;
        let sizes = [&transfer.width, &transfer.height, &transfer.depth].map(Poly::id);
        let operands = transfer.ends().map(|end| &end.argument).chain(&transfer.value).map(|it| it.value.key());
        let node = if transfer.source.is_some() { NodeKind::Copy } else { NodeKind::Fill };
        let task = Task {
            memory: [transfer.source.as_ref().and_then(kind), kind(&transfer.destination)],
            touches: ends().map(touch).collect(),
            holds: ends().map(region).collect(),
            pointers: ends().filter(is_written_out).map(|end| (region(end), end.argument.span)).collect(),
            digest: operands.chain(sizes).fold(0, mix),
            ..Task::new(&transfer.site, node)
        };
        Task { transfer: Some(transfer), ..task }
    }

    /// A stream-ordered allocation or release, which no other use may run beside.
    pub(super) fn memory_task(&self, site: &Site, kind: NodeKind, region: RegionId) -> Task {
        let range = self.state.region(region).and_then(|it| it.extent.clone()).map(|extent| (Poly::ZERO, extent));
        Task { touches: vec![Touch { region, range, mode: Mode::Write }], holds: vec![region], ..Task::new(site, kind) }
    }

    /// A node that records an event or waits for one.
    pub(super) fn event_task(&mut self, site: &Site, kind: NodeKind, event: Option<&Argument>) -> Task {
        let id = event.and_then(|event| event.value.region());
        let link = if kind == NodeKind::RecordEvent { Link::Records(id) } else { Link::Waits(id) };
        self.note_recorded(event.filter(|_| kind == NodeKind::RecordEvent));
        Task { links: vec![link], digest: id.map_or(0, |id| id.0), ..Task::new(site, kind) }
    }

    pub(super) fn invalidate_destination(&mut self, transfer: &Transfer) {
        let is_flat = has_one_row(transfer);
        let to = transfer.destination.argument.pointer().plus(&transfer.destination.start[0]);
        self.invalidate_range(&to, Some(&transfer.width).filter(|_| is_flat));
    }

    /// From a call that adds a node or sets its parameters. `None` where even its kind is not known.
    pub(super) fn node_task(&mut self, call: &ApiCall<'p>, kind: NodeKind) -> Run<Option<Task>> {
        let parameters = self.parameters_given(call);
        let (kind, parameters) = match (kind, parameters) {
            (NodeKind::Tagged, Some(tagged)) => {
                let tag = self.member_number(&tagged, "type");
                let tag = self.state.facts.constant(&tag);
                let Some(&(kind, _, member)) = NODE_TYPES.iter().find(|it| Some(it.1) == tag) else {
                    self.invalidate(tagged.address.region);
                    return Ok(None);
                };
                (kind, Some(self.inner(&tagged, member)))
            }
            other => other,
        };
        let site = &call.site;
        let task = match (kind, &parameters) {
            (NodeKind::Copy | NodeKind::Fill, _) => {
                let transfer = match &parameters {
                    Some(parameters) => self.transfer_in(site, parameters)?,
                    None => self.transfer_of(call)?,
                };
                transfer.map(|transfer| {
                    self.announce(&transfer);
                    self.invalidate_destination(&transfer);
                    self.transfer_task(transfer)
                })
            }
            (NodeKind::Kernel, Some(parameters)) => Some(self.kernel_node(site, parameters)?),
            (NodeKind::Host, Some(parameters)) => Some(self.host_node(site, parameters)),
            (NodeKind::Allocate, Some(parameters)) => Some(self.allocation_node(site, parameters)),
            (NodeKind::Free, _) => {
                let target = parameters.map(|it| self.member_argument(&it, "dptr")).or(call.get(Role::Target).cloned());
                let region = target.and_then(|target| target.value.region());
                region.inspect(|id| self.state.region_mut(*id).life = Life::Unknown);
                region.map(|region| self.memory_task(site, kind, region))
            }
            (NodeKind::Child, None) => {
                let child = self.followed(call, Role::OtherGraph, HandleKind::Graph).and_then(|id| self.graph(id));
                child.map(|child| together(site, &child, |_| true))
            }
            (NodeKind::RecordEvent | NodeKind::WaitEvent, _) => {
                let event = parameters.map(|it| self.member_argument(&it, "event")).or(call.get(Role::Event).cloned());
                Some(self.event_task(site, kind, event.as_ref()))
            }
            (_, parameters) => {
                parameters.iter().filter(|_| kind != NodeKind::Empty).for_each(|it| self.invalidate(it.address.region));
                None
            }
        };
        Ok(Some(task.unwrap_or_else(|| Task::new(site, kind))))
    }

    fn kernel_node(&mut self, site: &Site, of: &Parameters) -> Run<Task> {
        let kernel = self.member_argument(of, "func").value;
        let configuration = self.configuration_in(of, kernel);
        let (table, extra) = (self.member_argument(of, "kernelParams"), self.member_argument(of, "extra"));
        self.report_unset(site, of);
        extra.value.region().into_iter().for_each(|extra| self.invalidate(extra));
        let given = self.arguments_in(site, &table, &configuration.kernel);
        self.kernel_task(site, configuration, given, true)
    }

    fn host_node(&mut self, site: &Site, of: &Parameters) -> Task {
        let data = self.member_argument(of, "userData").value;
        let function = self.member_argument(of, "fn").value;
        self.run_callback(site, &function, Vec::new(), data.clone());
        self.show_to_cuda(&data);
        data.region().into_iter().for_each(|region| self.invalidate(region));
        Task { holds: data.region().into_iter().collect(), digest: data.key(), ..Task::new(site, NodeKind::Host) }
    }

    fn allocation_node(&mut self, site: &Site, of: &Parameters) -> Task {
        let size = self.member_argument(of, "bytesize");
        let properties = self.inner(of, "poolProps");
        self.member_argument(of, "accessDescCount");
        for name in ["allocType", "handleTypes", "win32SecurityAttributes"] {
            self.member_argument(&properties, name);
        }
        self.report_unset(site, of);
        self.emit(&Event::Allocate { site, size: &size, element: None });
        let allocation =
            Allocation { size: Some(self.int(&size.value)), ..Allocation::new(site.clone(), Allocator::Cuda) };
        let made = self.allocate(MemoryKind::Pool, allocation, Rest::default());
        let pool = self.pool_described_by(&properties);
        self.place_in_pool(made.region, pool);
        self.show_to_cuda(&made.clone().into());
        self.set_member(of, &["dptr"], made.clone().into());
        self.memory_task(site, NodeKind::Allocate, made.region)
    }

    pub(super) fn set_member(&mut self, of: &Parameters, path: &[&str], value: Value) {
        let member = path.iter().fold(of.clone(), |outer, name| self.inner(&outer, name));
        self.write(&member.address, &member.ty, value);
    }

    /// Writes what is known of a task into a struct whose other fields are unknown.
    pub(super) fn describe(&mut self, task: &Task, into: &Parameters) {
        match &task.transfer {
            Some(transfer) if transfer.ends().any(|end| end.form != Form::Linear) => {}
            Some(transfer) if task.kind == NodeKind::Copy && into.has(self, "srcPtr") => {
                self.describe_runtime_copy(transfer, into)
            }
            Some(transfer) if task.kind == NodeKind::Copy && into.has(self, "Depth") => {
                self.describe_driver_copy(transfer, into)
            }
            Some(fill) if into.has(self, "elementSize") => {
                self.set_member(into, &["dst"], fill.destination.argument.value.clone());
                self.set_member(into, &["height"], fill.height.clone().into());
                self.set_member(into, &["elementSize"], fill.unit.clone().into());
                self.set_member(into, &["width"], fill.amount.value.clone());
            }
            _ => {}
        }
        // The program may now free or keep an allocation that it never had a pointer to.
        let is_allocated =
            |id: &&RegionId| self.state.region(**id).is_some_and(|it| matches!(it.birth, Birth::Allocated(_)));
        if let Some(&id) = task.holds.iter().find(is_allocated).filter(|_| task.kind == NodeKind::Allocate) {
            self.escape(id);
        }
    }

    fn describe_runtime_copy(&mut self, copy: &Transfer, into: &Parameters) {
        for end in copy.ends() {
            let field = |name: &str| format!("{}{name}", if end.is_destination { "dst" } else { "src" });
            self.set_member(into, &[&field("Array")], Value::ZERO);
            self.set_member(into, &[&field("Ptr"), "ptr"], end.argument.value.clone());
            for (axis, start) in ["x", "y", "z"].into_iter().zip(&end.start) {
                self.set_member(into, &[&field("Pos"), axis], start.clone().into());
            }
            if let Some(pitch) = &end.pitch {
                self.set_member(into, &[&field("Ptr"), "pitch"], pitch.clone().into());
            }
        }
        for (name, size) in [("width", &copy.width), ("height", &copy.height), ("depth", &copy.depth)] {
            self.set_member(into, &["extent", name], size.clone().into());
        }
    }

    fn describe_driver_copy(&mut self, copy: &Transfer, into: &Parameters) {
        for end in copy.ends() {
            let field = |name: &str| format!("{}{name}", if end.is_destination { "dst" } else { "src" });
            let (memory_type, name) = match end.side {
                Some(Side::Host) => (1, "Host"),
                Some(Side::Device) => (2, "Device"),
                _ => continue,
            };
            self.set_member(into, &[&field("MemoryType")], Value::number(memory_type));
            self.set_member(into, &[&field(name)], end.argument.value.clone());
            for (axis, start) in ["XInBytes", "Y", "Z"].into_iter().zip(&end.start) {
                self.set_member(into, &[&field(axis)], start.clone().into());
            }
        }
        for (name, size) in [("WidthInBytes", &copy.width), ("Height", &copy.height), ("Depth", &copy.depth)] {
            self.set_member(into, &[name], size.clone().into());
        }
    }
}

/// The nodes of a graph that are at the wanted places, as one task. What the graph allocates is its own affair.
pub(super) fn together(site: &Site, graph: &Graph, is_wanted: impl Fn(usize) -> bool) -> Task {
    let tasks = || graph.nodes.iter().enumerate().filter(|(at, _)| is_wanted(*at)).map(|(_, node)| &node.task);
    let is_its_own =
        |id: &RegionId| graph.nodes.iter().any(|it| it.task.kind == NodeKind::Allocate && it.task.holds.contains(id));
    let unknown = Link::UNKNOWN.iter().filter(|_| !graph.is_complete);
    Task {
        touches: tasks().flat_map(|task| &task.touches).filter(|it| !is_its_own(&it.region)).cloned().collect(),
        holds: tasks().flat_map(|task| &task.holds).filter(|id| !is_its_own(id)).copied().collect(),
        digest: tasks().map(|task| task.digest).fold(0, mix),
        links: tasks().flat_map(|task| &task.links).chain(unknown).copied().collect(),
        ..Task::new(site, NodeKind::Child)
    }
}
