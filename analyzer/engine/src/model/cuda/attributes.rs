//! The limits that a program sets for its kernels: `__launch_bounds__`, clusters, and the opt-in to more shared memory.

use cudalint_base::Name;
use cudalint_cuda::api::{self, Action};
use cudalint_cuda::facts::MAX_SHARED_BYTES;
use cudalint_events::{Bound, Grouping};
use cudalint_sema::{Candidate, UnitId};
use cudalint_symbolic::{Poly, Source};
use cudalint_syntax::ir::{Body, Declaration, Stmt, StmtKind};
use cudalint_syntax::walk;

use super::parameters::Parameters;
use crate::exec::Executor;

/// The ids of launch attributes, in both APIs.
const COOPERATIVE: i128 = 2;
const CLUSTER: i128 = 4;
/// A launch has no more attributes than this, since there are no more kinds of them.
const MOST_ATTRIBUTES: i128 = 32;

fn shape(sides: [Option<i128>; 3]) -> Option<[u64; 3]> {
    let [x, y, z] = sides.map(|side| u64::try_from(side?).ok());
    Some([x?, y?, z?])
}

impl<'p> Executor<'_, 'p> {
    /// The most dynamic shared memory that a kernel may be given, unless an opt-in may be out of sight.
    pub(super) fn shared_limit(&mut self, kernel: Option<&Candidate<'p>>, wanted: &Poly) -> Option<u64> {
        if wanted.is_zero() {
            return None;
        }
        let usual = MAX_SHARED_BYTES.saturating_sub(kernel.map_or(0, |it| self.static_shared_bytes(it)));
        if wanted.bounds().high <= usual.into() {
            return None;
        }
        let kernel = kernel.and_then(|it| Some(it.function.name.segments.last()?.name));
        let limit = self.trackers.attributes.shared_limit(kernel, usual)?;
        let sees_all = self.context.in_main && !self.trackers.attributes.is_incomplete && !self.is_degraded();
        let (program, root) = (&self.unit.sema.program, self.unit.sema.program.root(UnitId::OWN));
        // Where the size is unknown, a finding is only a warning, and a file that never names the kernel is taken to
        // leave it.
        let is_named_elsewhere = !wanted.sources().has(Source::Opaque)
            || kernel.is_none_or(|it| !program.project.mentioners(it, root).is_empty());
        let is_out_of_sight = |name: Name| {
            let declarations = program.declarations(UnitId::OWN);
            (!sees_all && declarations.iter().any(|it| it.decl.mentions().contains(&name)))
                || (is_named_elsewhere && !program.project.mentioners(name, root).is_empty())
        };
        let mut setters = api::rows().filter(|api| api.action == Action::SetFunctionAttribute);
        (!setters.any(|api| is_out_of_sight(api.name))).then_some(limit)
    }

    /// A lower bound on a kernel's static shared memory: the variables that its outermost block declares and uses.
    fn static_shared_bytes(&mut self, kernel: &Candidate<'p>) -> u64 {
        let Body::Code(body @ Stmt { kind: StmtKind::Block(statements), .. }) = &kernel.function.body else { return 0 };
        let declarations = statements.iter().flat_map(|statement| match &statement.kind {
            StmtKind::Declare(declarations) => &declarations[..],
            _ => &[],
        });
        let bytes = declarations.filter_map(|declaration| {
            let Declaration::Variable(variable) = declaration else { return None };
            let mut is_used = false;
            if variable.qualifiers.shared && !variable.qualifiers.is_extern {
                walk::statement(body, &mut |expr| is_used |= walk::name(expr) == Some(variable.name));
            }
            let ty = is_used.then(|| self.resolver().resolve_type(&variable.ty, &kernel.scope))?;
            u64::try_from(self.resolver().size_of(&ty).filter(|_| ty.innermost().is_complete())?.as_constant()?).ok()
        });
        bytes.fold(0, u64::saturating_add)
    }

    /// The cluster and the cooperation that the attributes of a launch's configuration ask for.
    pub(super) fn grouping_in(&mut self, of: &Parameters) -> Grouping {
        let mut grouping = Grouping::default();
        let count = of.has(self, "numAttrs").then(|| self.member_constant(of, "numAttrs")).flatten();
        for index in 0..count.unwrap_or(0).min(MOST_ATTRIBUTES) {
            let Some(attribute) = self.element(of, "attrs", index) else { break };
            let name = if attribute.has(self, "val") { "val" } else { "value" };
            let value = self.inner(&attribute, name);
            match self.member_constant(&attribute, "id") {
                Some(COOPERATIVE) => {
                    grouping.is_cooperative = self.member_constant(&value, "cooperative").is_some_and(|it| it != 0)
                }
                Some(CLUSTER) => {
                    let sides = self.inner(&value, "clusterDim");
                    grouping.cluster = shape(["x", "y", "z"].map(|axis| self.member_constant(&sides, axis)));
                }
                _ => {}
            }
        }
        grouping
    }

    /// Completes a launch's grouping with the kernel's own `__cluster_dims__`.
    pub(super) fn grouping_of(&mut self, kernel: Option<&Candidate<'p>>, given: Grouping) -> Grouping {
        let own = kernel.filter(|it| !it.function.cluster_dims.is_empty()).and_then(|kernel| {
            let side = |at| match kernel.function.cluster_dims.get(at) {
                Some(written) => self.constant(written, &kernel.scope)?.value.constant(),
                None => Some(1),
            };
            shape([0usize, 1, 2].map(side))
        });
        let attributes = &self.trackers.attributes;
        let may_be_large =
            !self.context.in_main || self.is_degraded() || attributes.is_incomplete || attributes.allows_large_clusters;
        Grouping { cluster: given.cluster.or(own), may_be_large, ..given }
    }

    pub(crate) fn launch_bound(&mut self, kernel: &Candidate<'p>) -> Option<Bound> {
        let written = kernel.function.launch_bounds.as_ref().or(kernel.declared.launch_bounds.as_ref())?;
        let threads = self.constant(written, &kernel.scope)?.value.constant()?;
        Some(Bound { threads: u64::try_from(threads).ok().filter(|it| *it > 0)?, span: written.span })
    }
}
