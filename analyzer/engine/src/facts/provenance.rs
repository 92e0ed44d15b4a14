//! What a field or a global holds when no path shows it: the kind and allocator that all its writers agree on.
//!
//! The writers are run by a second engine, which watches their stores and reports nothing.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Allocation, Assumption, Birth, Claim, Pointer, Region, RegionId, Value};
use cudalint_events::{Event, Observer, PathView};
use cudalint_sema::{ClassId, DefinitionId, Entity, Field, Found, SIZE, Scope, Type, UnitId};
use cudalint_syntax::ir::{self, Body, Expr, ExprKind, TypeExpr, UnaryOp};
use cudalint_syntax::{Decl, DeclKind, is_cuda_call, walk};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::exec::Executor;
use crate::exec::globals::Global;
use crate::unit::UnitAnalysis;

/// A field or a global.
type Variable = (Name, DefinitionId);

type Origin = (MemoryKind, Rc<Allocation>);

#[derive(Default)]
pub(crate) struct Provenance {
    /// The variables that unknown pointers were read from.
    read_from: FxHashMap<RegionId, (Variable, UnitId)>,
    /// The unknown numbers that were read from globals, and from the fields of classes with methods.
    kept_by_project: FxHashSet<u64>,
}

/// Of one unit.
#[derive(Default)]
pub(crate) struct Writers<'p> {
    known: FxHashMap<Variable, Option<Origin>>,
    prober: Option<Box<UnitAnalysis<'p>>>,
    probe: Option<Probe>,
    /// `None` for a writer that could not be followed to its end.
    stores: FxHashMap<Span, Option<Stores>>,
}

/// What a writer stores in each variable; `None` for a value of which nothing is known.
type Stores = FxHashMap<Variable, Vec<Option<Origin>>>;

#[derive(Default)]
struct Probe {
    addresses: FxHashMap<(RegionId, u64), Variable>,
    stores: Stores,
}

struct Deaf;

impl Observer for Deaf {
    fn event(&mut self, _: &Event, _: &PathView) {}
    fn entry_ended(&mut self) -> Vec<Span> {
        Vec::new()
    }
}

impl Provenance {
    /// The project's own code sets this number, and may keep it within any bounds.
    pub fn is_kept_by_project(&self, id: u64) -> bool {
        self.kept_by_project.contains(&id)
    }
}

impl Writers<'_> {
    pub fn is_probing(&self) -> bool {
        self.probe.is_some()
    }
}

impl<'p> Executor<'_, 'p> {
    pub(crate) fn note_field_read(&mut self, class: ClassId, field: &Field<'p>, address: &Pointer) {
        if !field.variable.span.is_built_in() {
            let is_code = |(_, kind): &(Name, DeclKind)| matches!(kind, DeclKind::Function | DeclKind::Prototype);
            if field.ty.integer().is_some()
                && self.context.launch.is_none()
                && self.unit.sema.class(class).ir.members.iter().any(|it| it.names.iter().any(is_code))
            {
                self.note_kept(&field.ty, address);
            }
            self.note_read(field.variable, self.unit.sema.class(class).scope.unit, &field.ty, address);
        }
    }

    pub(crate) fn note_global_read(&mut self, global: &Global<'p>) {
        if global.ty.integer().is_some() && self.context.launch.is_none() {
            self.note_kept(&global.ty, &global.id.start());
        }
        self.note_read(global.variable, global.scope.unit, &global.ty, &global.id.start());
    }

    fn note_kept(&mut self, ty: &Type, address: &Pointer) {
        let (foreign, size) = (Region::default(), self.resolver().footprint(ty).size as u32);
        let region = self.state.region(address.region).unwrap_or(&foreign);
        if let Value::Unknown(id) = region.read(address.region, &address.offset, size) {
            self.provenance.kept_by_project.insert(id);
        }
    }

    fn note_read(&mut self, declared: &ir::Variable, unit: UnitId, ty: &Type, address: &Pointer) {
        if !(matches!(ty, Type::Pointer(_)) || *ty == Type::Int(SIZE)) || self.context.launch.is_some() {
            return;
        }
        let variable = (declared.name, self.unit.sema.program.definition_id(declared.name, declared.span));
        if let Some(probe) = &mut self.unit.writers.probe {
            probe.addresses.insert((address.region, address.offset.id()), variable);
            return;
        }
        let foreign = Region::default();
        if let Value::Unknown(id) =
            self.state.region(address.region).unwrap_or(&foreign).read(address.region, &address.offset, 8)
        {
            self.provenance.read_from.insert(RegionId(id), (variable, unit));
        }
    }

    /// `None` where the contents are only invalidated.
    pub(crate) fn note_written(&mut self, address: &Pointer, value: Option<&Value>) {
        let Some(probe) = &mut self.unit.writers.probe else { return };
        let Some(variable) = probe.addresses.get(&(address.region, address.offset.id())) else { return };
        if value != Some(&Value::ZERO) && self.state.failure.is_none() {
            let region = value.and_then(Value::region).and_then(|id| self.state.region(id));
            let is_start = value.is_some_and(|value| value.address().offset.is_zero());
            probe.stores.entry(*variable).or_default().push(region.filter(|_| is_start).and_then(|region| {
                match &region.birth {
                    Birth::Allocated(allocation) => Some((region.kind?, allocation.clone())),
                    _ => None,
                }
            }));
        }
    }

    /// Gives a region of which the path knows nothing what its variable's writers agree on.
    pub(crate) fn apply_writers(&mut self, id: RegionId) {
        let Some(&(variable, unit)) = self.provenance.read_from.get(&id) else { return };
        if self.state.region(id).is_some_and(|region| !matches!(region.birth, Birth::Foreign))
            || self.context.is_syntactic
        {
            return;
        }
        if !self.unit.writers.known.contains_key(&variable) {
            let origin = self.probe(variable, unit);
            self.unit.writers.known.insert(variable, origin);
        }
        if let Some((kind, allocation)) = self.unit.writers.known[&variable].clone() {
            let like = Allocation { size: None, shape: None, flags: None, ..(*allocation).clone() };
            let region = self.state.region_mut(id);
            region.assumed = Some(Rc::new(Assumption { claim: Claim::LikeItsWriters, span: like.site.span }));
            (region.kind, region.birth, region.escaped) = (Some(kind), Birth::Allocated(Rc::new(like)), true);
        }
    }

    fn probe(&mut self, variable: Variable, unit: UnitId) -> Option<Origin> {
        let (name, home) = (variable.0, self.unit.sema.program.root(unit));
        let mut roots = self.unit.sema.program.project.mentioners(name, home);
        roots.insert(0, home);
        (!Limit::UnitsOfWriters.is_passed(roots.len())).then_some(())?;
        if self.unit.writers.prober.is_none() {
            self.unit.writers.prober =
                Some(Box::new(UnitAnalysis::new(self.unit.sema.program.reopened()?, Box::leak(Box::new(Deaf)))));
        }
        let prober = self.unit.writers.prober.as_mut()?;
        prober.writers.probe = Some(Probe::default());
        let mut writers = Vec::new();
        for root in roots {
            let unit = prober.sema.program.open(root)?;
            let mentions = |decl: &Decl| !decl.is_device_code && decl.mentions().contains(&name);
            let declarations: Vec<_> =
                prober.sema.program.declarations(unit).iter().filter(|it| mentions(it.decl)).copied().collect();
            (!Limit::Writers.is_passed(declarations.len())).then_some(())?;
            for found in Executor::new(prober).functions_in(&declarations, &mut |_, decl, _| mentions(decl)) {
                if writers.iter().all(|other: &Found| other.decl.span != found.decl.span) {
                    writers.push(found);
                }
            }
        }
        (!Limit::Writers.is_passed(writers.len())).then_some(())?;
        let mut stored = Vec::new();
        writers.retain(|writer| Executor::new(prober).may_write(writer, name));
        for writer in &writers {
            let stores = self.unit.writers.stores.entry(writer.decl.span).or_insert_with(|| {
                let mut exec = Executor::new(prober);
                cudalint_base::limits::apart(|| exec.run_entry(writer, false, None));
                let is_complete = !exec.is_over_budget();
                let stores = prober.writers.probe.replace(Probe::default())?.stores;
                is_complete.then_some(stores)
            });
            stored.extend(stores.as_ref()?.get(&variable).into_iter().flatten().cloned().collect::<Option<Vec<_>>>()?);
        }
        let first = stored.first()?;
        stored.iter().all(|other| other.0 == first.0 && other.1.allocator == first.1.allocator).then(|| first.clone())
    }

    /// It assigns the name, takes its address, or passes it to what may be a reference.
    fn may_write(&mut self, found: &Found<'p>, name: Name) -> bool {
        let Some(function) = self.resolver().function_in(found) else { return false };
        let (mut writes, mut passed) = (!function.initializers.is_empty(), Vec::new());
        let is_it = |expr| walk::callee_name(walk::without_casts(expr)) == Some(name);
        if let Body::Code(body) = &function.body {
            walk::statement(body, &mut |expr| match &expr.kind {
                ExprKind::Unary(UnaryOp::AddressOf, inner) => writes |= is_it(inner),
                ExprKind::Call(call) if call.launch.is_none() => {
                    passed.extend((0..call.args.len()).filter(|at| is_it(&call.args[*at])).map(|at| (&call.callee, at)))
                }
                _ => writes |= walk::written(expr).is_some_and(is_it),
            });
        }
        writes || passed.into_iter().any(|(callee, at)| self.may_take_reference(&found.scope, callee, at))
    }

    fn may_take_reference(&mut self, scope: &Scope<'p>, callee: &'p Expr, at: usize) -> bool {
        if walk::callee_name(callee).is_some_and(is_cuda_call) {
            return false;
        }
        let Some(Entity::Functions(overloads)) =
            walk::name(callee).and_then(|name| self.resolver().lookup(scope, name))
        else {
            return true;
        };
        overloads.iter().any(|found| {
            let parameter = self.resolver().function_in(found).and_then(|function| function.parameters.get(at));
            let is_value = |ty: &TypeExpr| matches!(ty, TypeExpr::Pointer(_) | TypeExpr::Int(_));
            parameter.is_none_or(|it| !is_value(&it.ty) && !matches!(&it.ty, TypeExpr::Const(inner) if is_value(inner)))
        })
    }
}
