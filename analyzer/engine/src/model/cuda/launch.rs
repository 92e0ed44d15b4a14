//! Brings every way to launch a kernel into one form.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::api::{Action, Role, StatusType};
use cudalint_domain::{Int, Pointer, RegionId, Rest, Site, Value};
use cudalint_events::arguments::{ArgumentEvent, Purpose};
use cudalint_events::{Argument, Event, Grouping, Launch, Use};
use cudalint_sema::{Candidate, Entity, Found, Type, UNSIGNED};
use cudalint_symbolic::{Atom, Poly, Range, Source};
use cudalint_syntax::ir::{Call, Expr, TypeExpr};
use cudalint_syntax::{LAUNCH, walk};

use super::ApiCall;
use super::parameters::Parameters;
use crate::exec::Executor;
use crate::exec::binding::Binding;
use crate::exec::call::CallArgument;
use crate::exec::callable::Callable;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;
use crate::track;

/// Everything about a launch but its kernel's arguments.
pub(crate) struct Configuration {
    pub kernel: Value,
    pub grid: [Int; 3],
    pub block: [Int; 3],
    /// Through how many small wrappers the grid and the block have been passed down.
    pub hops: [u8; 2],
    pub shared_bytes: Argument,
    pub stream: Argument,
    pub grouping: Grouping,
}

/// A launch with its arguments copied, ready to run.
pub(crate) struct Prepared<'p> {
    pub launch: Rc<Launch>,
    pub kernel: Option<(Candidate<'p>, Binding<'p>)>,
}

impl<'p> Executor<'_, 'p> {
    pub(crate) fn launch_by_chevrons(&mut self, call: &'p Call, written: &'p [Expr], span: Span) -> Run<Operand> {
        let kernel = self.rvalue(&call.callee)?.value;
        let mut slots = self.arguments(written)?.into_iter();
        let (grid, block) = (self.dimensions(slots.next(), span)?, self.dimensions(slots.next(), span)?);
        let zero = Argument::new(Value::ZERO, span);
        let shared_bytes = slots.next().map_or(Ok(zero.clone()), |it| self.argument(it))?;
        let stream = slots.next().map_or(Ok(zero), |it| self.argument(it))?;
        let given = self.arguments(&call.args)?;
        let site = self.context.call_site(walk::callee_name(&call.callee).unwrap_or_default(), Some(call), span);
        self.note_call(&site, LAUNCH.into());
        self.state.calls += 1;
        if self.context.launch.is_some() {
            return Ok(self.call_unseen(None, &given, true, span));
        }
        self.on_call(&track::Call::Launch(&site));
        let hops = [0, 1].map(|slot| written.get(slot).map_or(0, |expr| self.hops(expr)));
        let stream_hops = stream.hops;
        let grouping = Grouping::default();
        self.submit_launch(&site, Configuration { kernel, grid, block, hops, shared_bytes, stream, grouping }, given)?;
        self.tell_observations(&site, stream_hops);
        Ok(Operand::void(span))
    }

    fn dimensions(&mut self, given: Option<CallArgument<'p>>, span: Span) -> Run<[Int; 3]> {
        let mut given = given.unwrap_or_else(|| CallArgument::of(self.unknown(Type::Unknown, span)));
        let dim3 = self.resolver().built_in_type("dim3");
        if given.list().is_some()
            || given.operand.ty.class().is_some_and(|class| self.resolver().field(class, "z".into()).is_none())
        {
            given = CallArgument::of(self.convert(given, &dim3)?);
        }
        if given.operand.ty.class().is_some() {
            let axis = |name: &str| {
                let place = self.field_of(&given.operand, name.into(), span);
                let value = self.read(&place.value.address(), &place.ty);
                self.int(&value)
            };
            return Ok(["x", "y", "z"].map(axis));
        }
        let x = self.load(given.operand)?;
        let is_number = x.ty.is_arithmetic() || x.value.poly().is_some();
        let x = self.convert_scalar(x.value, &x.ty, &Type::Int(UNSIGNED));
        let mut other = || Int::from(if is_number { Poly::ONE } else { self.opaque(Range::of(UNSIGNED)) });
        let (y, z) = (other(), other());
        Ok([self.int(&x), y, z])
    }

    pub(super) fn launch_by_call(&mut self, call: &ApiCall<'p>) -> Run<()> {
        let kernel = call.or_zero(Role::Kernel).value;
        let configuration = match call.passed(Role::Params) {
            Some(passed) => {
                let parameters = self.parameters(passed, true);
                let configuration = self.configuration_in(&parameters, kernel);
                self.report_unset(&call.site, &parameters);
                configuration
            }
            None => {
                let mut shapes = Vec::new();
                for role in [Role::Grid, Role::Block] {
                    shapes.push(match &call.all(role).collect::<Vec<_>>()[..] {
                        [x, y, z] => [x, y, z].map(|axis| self.int(&axis.argument.value)),
                        other => self.dimensions(other.first().map(|it| it.given.clone()), call.site.span)?,
                    });
                }
                let (block, grid) = (shapes.remove(1), shapes.remove(0));
                Configuration {
                    kernel,
                    grid,
                    block,
                    hops: [Role::Grid, Role::Block].map(|role| call.or_zero(role).hops),
                    shared_bytes: call.or_zero(Role::SharedBytes),
                    stream: call.or_zero(Role::Stream),
                    grouping: Grouping { is_cooperative: call.api.cooperative, ..Grouping::default() },
                }
            }
        };
        let given = match call.get(Role::Arguments) {
            Some(table) => self.arguments_in(&call.site, table, &configuration.kernel),
            None => call.all(Role::Variadic).map(|passed| passed.given.clone()).collect(),
        };
        call.all(Role::Opaque).filter_map(|it| it.argument.value.region()).for_each(|extra| self.invalidate(extra));
        self.submit_launch(&call.site, configuration, given)
    }

    /// From a launch configuration or a kernel node's parameters, of either API.
    pub(crate) fn configuration_in(&mut self, of: &Parameters, kernel: Value) -> Configuration {
        let [grid, block] = ["gridDim", "blockDim"].map(|name| {
            let inner = of.has(self, name).then(|| self.inner(of, name));
            ["x", "y", "z"].map(|axis| {
                let member = match &inner {
                    Some(inner) => self.member_argument(inner, axis),
                    None => self.member_argument(of, &format!("{name}{}", axis.to_uppercase())),
                };
                self.int(&member.value)
            })
        });
        let mut first_of = |names: [&str; 2]| match names.into_iter().find(|name| of.has(self, name)) {
            Some(name) => self.member_argument(of, name),
            None => Argument { value: Value::Unknown(self.fresh()), ..of.argument.clone() },
        };
        let (shared_bytes, stream) =
            (first_of(["dynamicSmemBytes", "sharedMemBytes"]), first_of(["stream", "hStream"]));
        Configuration { kernel, grid, block, hops: [0; 2], shared_bytes, stream, grouping: self.grouping_in(of) }
    }

    /// The places that a table of pointers to a kernel's arguments points to.
    pub(crate) fn arguments_in(&mut self, site: &Site, table: &Argument, kernel: &Value) -> Vec<CallArgument<'p>> {
        let start = table.pointer();
        let entries = self.state.region(start.region).map_or(0, |region| region.cells.len());
        let mut overloads = self.parameters_of(kernel, entries);
        let is_certain =
            overloads.windows(2).all(|pair| pair[0].iter().map(|it| &it.1).eq(pair[1].iter().map(|it| &it.1)));
        let region = self.state.region(start.region);
        let room = region.and_then(|it| (it.extent.as_ref()? - &start.offset).as_constant()).map(|it| it as u64 / 8);
        // The driver's launches and kernel nodes have another way to give the arguments.
        let is_only_way =
            site.api.is_some_and(|api| (api.action, api.status) == (Action::Launch, Some(StatusType::Runtime)));
        let room = room.or((table.value == Value::ZERO && is_only_way).then_some(0));
        let parameters = overloads.pop().unwrap_or_else(|| vec![(None, Type::Unknown); entries]);
        let wanted = parameters.len() as u64;
        if let Some(given) = room.filter(|given| is_certain && *given < wanted) {
            self.emit(&Event::Argument(site, ArgumentEvent::Count { table, given, wanted }));
        }
        let place = |((name, ty), position): ((Option<Name>, Type), u64)| {
            let address = self.read(&start.at(8 * position), &Type::Void.pointer()).address();
            if is_certain {
                let is_float = matches!(ty.unqualified(), Type::Float(_));
                self.judge_width(
                    site,
                    table,
                    &address,
                    &ty,
                    Purpose::Parameter { position: position as u8, name, is_float },
                );
            }
            // The call has no text for it, and a message must not take the table's.
            CallArgument::of(Operand::place(address, ty, site.span))
        };
        parameters.into_iter().zip(0..).map(place).collect()
    }

    /// The names and types of the parameters of each function that a value may stand for.
    /// A pack takes what is left of the `entries` given, with unknown types.
    fn parameters_of(&mut self, kernel: &Value, entries: usize) -> Vec<Vec<(Option<Name>, Type)>> {
        let Value::Function(id) = kernel else { return Vec::new() };
        let Callable::Overloads { found, explicit } = self.unit.callables[*id].clone() else { return Vec::new() };
        let parameters = |found: &Found<'p>| {
            let function = self.resolver().function_in(found)?;
            let scope = self.resolver().with_arguments(found, function, &explicit, &[]).scope;
            let single = function.parameters.iter().take_while(|it| !matches!(it.ty, TypeExpr::Expand(_)));
            let mut typed: Vec<_> =
                single.map(|it| (it.name, self.resolver().resolve_type(&it.ty, &scope).decayed())).collect();
            if typed.len() < function.parameters.len() {
                typed.resize(entries.max(typed.len()), (None, Type::Unknown));
            }
            Some(typed)
        };
        found.iter().filter_map(parameters).collect()
    }

    /// Copies the arguments, and tells the rules.
    pub(crate) fn prepare_launch(
        &mut self,
        site: &Site,
        configuration: Configuration,
        given: Vec<CallArgument<'p>>,
    ) -> Run<Prepared<'p>> {
        let Configuration { kernel, grid, block, hops, shared_bytes, stream, grouping } = configuration;
        let (grid, block) = (self.mask_shape(grid), self.mask_shape(block));
        let kernel = if let Value::Function(id) = kernel { Some(id) } else { None };
        let callable = kernel.map(|id| self.unit.callables[id].clone());
        let candidate =
            callable.and_then(|callable| self.resolve_callable(&callable, &given)).map(|(candidate, _)| candidate);
        let bound = candidate
            .map(|it| self.bind_parameters(&it, &given, site.span).map(|binding| (it, binding)))
            .transpose()?;
        let (mut arguments, mut pointers, mut inner) = (Vec::new(), Vec::new(), Vec::new());
        for (at, given) in given.into_iter().enumerate() {
            let parameter = bound.as_ref().and_then(|(candidate, binding)| {
                match binding.scope.own(candidate.function.parameters.get(at)?.name?)? {
                    Entity::Local(local) => Some(local.clone()),
                    _ => None,
                }
            });
            let mut argument = self.object_argument(&given);
            let ty = parameter.as_ref().map_or_else(|| given.operand.ty.decayed(), |local| local.ty.clone());
            argument.value = match parameter {
                Some(local) if ty.class().is_some() => {
                    if given.operand.is_place()
                        && given.operand.ty == ty
                        && self.state.region(RegionId::of(&local)).is_some()
                    {
                        self.copy_unknown_fields(&RegionId::of(&local).start(), &given.operand, &mut inner);
                    }
                    RegionId::of(&local).start().into()
                }
                Some(local) => self.read(&RegionId::of(&local).start(), &ty),
                None if ty.class().is_some() => argument.value,
                None => self.load(given.operand)?.value,
            };
            argument.element = self.element_of(&ty);
            pointers.extend(ty.pointee().map(|_| at));
            arguments.push(argument);
        }
        let objects = Vec::from_iter(
            arguments.iter().enumerate().filter(|it| !pointers.contains(&it.0)).filter_map(|it| it.1.value.region()),
        );
        let copied = self.state.numbers_copied(&objects);
        let numbers = arguments.iter().filter_map(|it| it.value.poly());
        let offsets = Vec::from_iter(pointers.iter().map(|at| arguments[*at].pointer().offset));
        let shape = grid.iter().chain(&block).map(|it| &it.poly);
        let counts = Vec::from_iter(shape.chain(numbers).chain(&copied).chain(&offsets));
        inner.extend(pointers.iter().map(|at| arguments[*at].pointer().region));
        self.apply_for_device(&inner, &counts);
        // The kernel's accesses are told only where the path has a region.
        for id in inner.into_iter().filter(|it| it.is_real()) {
            if self.state.region(id).is_none() {
                self.state.region_mut(id);
            }
        }
        for (position, argument) in pointers.iter().map(|at| (*at, &arguments[*at])) {
            self.note_operand(site, position, argument, true);
            self.emit(&Event::Use(&Use {
                site,
                argument,
                position,
                role: Role::Variadic,
                required: false,
                side: None,
            }));
            self.show_to_cuda(&argument.value);
        }
        if site.api.is_none() {
            self.emit(&Event::Use(&Use {
                site,
                argument: &stream,
                position: arguments.len(),
                role: Role::Stream,
                required: false,
                side: None,
            }));
        }
        let pageable_access = self.has_pageable_access();
        let (site, decisions) = (site.clone(), self.state.trail.depth());
        let candidate = bound.as_ref().map(|(candidate, _)| candidate);
        let launch = Rc::new(Launch {
            parameters: candidate.iter().flat_map(|it| &it.function.parameters).map(|it| it.name).collect(),
            unbounded: self.unbounded_in(grid.iter().chain(&block)),
            bound: candidate.and_then(|it| self.launch_bound(it)),
            grouping: self.grouping_of(candidate, grouping),
            shared_limit: shared_bytes.value.poly().and_then(|wanted| self.shared_limit(candidate, wanted)),
            thread_index: self.any_index(&block, Source::Thread),
            block_index: self.any_index(&grid, Source::Block),
            site,
            kernel,
            grid,
            block,
            hops,
            shared_bytes,
            stream,
            arguments,
            pageable_access,
            decisions,
        });
        self.emit(&Event::Launch(&launch));
        Ok(Prepared { launch, kernel: bound })
    }

    /// A copy of an object has only what was known of it. This gives the copy its other integers and pointers too, so
    /// that a kernel's are the same unknown values as the host's. Adds the regions of those pointers.
    pub(crate) fn copy_unknown_fields(&mut self, copy: &Pointer, object: &Operand, pointers: &mut Vec<RegionId>) {
        let Some(class) = object.ty.class().filter(|it| !self.resolver().copies_by_parts(*it)) else { return };
        for field in self.resolver().layout(class).fields.iter().filter(|it| !it.is_variant) {
            let is_scalar = field.ty.integer().is_some() || matches!(field.ty, Type::Pointer(_));
            if !is_scalar && field.ty.class().is_none() {
                continue;
            }
            let (from, to) = (self.field_of(object, field.name, object.span), copy.at(field.offset));
            if !is_scalar {
                self.copy_unknown_fields(&to, &from, pointers);
                continue;
            }
            let value = self.peek(&from);
            pointers.extend(from.ty.pointee().map(|_| value.address().region));
            if self
                .state
                .region(copy.region)
                .is_some_and(|it| it.cell(&to.offset).is_none() && matches!(it.rest, Rest::Unknown(_)))
            {
                self.write(&to, &field.ty, value);
            }
        }
    }

    /// The unknown numbers in a launch's shape that whoever uses the project may choose.
    pub(super) fn unbounded_in<'a>(&mut self, sizes: impl Iterator<Item = &'a Int>) -> Vec<Atom> {
        let mut unknown: Vec<_> = sizes.flat_map(|size| size.poly.symbols()).collect();
        unknown.retain(|atom| {
            atom.is_symbol(Source::Opaque)
                && !self.names.is_kept_by_project(atom.id())
                && !self.state.facts.is_restricted(&atom.clone().into())
        });
        if unknown.is_empty() || self.entry.is_root(self.unit, &self.context) { unknown } else { Vec::new() }
    }
}
