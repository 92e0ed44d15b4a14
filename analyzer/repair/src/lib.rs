//! Finds a check that can be put on a call or after a launch, and proves that it does no harm there.
//!
//! A candidate is expanded with the macros in force at that very place, once for each definition that another
//! configuration may give them. Each expansion is parsed (`expansion`), run on success and on failure (`behaviour`), and
//! compared with the place (`place`, `scope`, `callers`). Whatever cannot be told refuses it.

mod behaviour;
mod callers;
mod candidates;
mod expansion;
mod functions;
mod outputs;
mod place;
mod releases;
mod scope;
mod standard;

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::configuration::Configuration;
use cudalint_base::source::{FileId, Span};
use cudalint_cuda::api::StatusType;
use cudalint_events::finding::Request;
use cudalint_project::{Project, Sight};
use cudalint_sema::{NamespaceId, Outlines, Program};
use cudalint_syntax::preprocess::snapshot::{Definition, Snapshot};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::behaviour::{Behaviour, Returned};
use self::candidates::{Candidate, TORCH_LAUNCH_CHECK, Uses};
use self::expansion::Proof;
use self::place::Place;

#[derive(Serialize, Deserialize)]
pub enum Repair {
    /// Make the call the argument of this macro or function.
    Wrap(String),
    /// Add this statement after the launch's `semicolon`. Braces must go round both unless they stand in a block.
    Follow {
        statement: String,
        semicolon: Span,
        is_in_block: bool,
        /// The last error must be cleared before the launch.
        clears_first: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    NoCheck,
    NotStatement,
    Expected,
    Tolerated,
    OutOfScope,
    Captures,
    NotOneStatement,
    Evaluation,
    WrongType,
    ActsOnSuccess,
    Jumps,
    CleanUp,
    SkipsRelease,
    Throws,
    Returns,
    Recurses,
}

impl Refusal {
    pub fn reason(self) -> &'static str {
        match self {
            Refusal::NoCheck => "no check for this type of status is in sight",
            Refusal::NotStatement => "the call is not a statement of its own",
            Refusal::Expected => "the program may expect the call to fail",
            Refusal::Tolerated => "the program clears the failure",
            Refusal::OutOfScope => "the check needs a name that is not in scope in every configuration",
            Refusal::Captures => "the check would capture a name",
            Refusal::NotOneStatement => "the check is not one statement there",
            Refusal::Evaluation => "the check does not make the call exactly once in every configuration",
            Refusal::WrongType => "the check is for another type of status",
            Refusal::ActsOnSuccess => "the check may do something when the call succeeds",
            Refusal::Jumps => "the check jumps",
            Refusal::CleanUp => "the check would leave in the middle of a clean-up",
            Refusal::SkipsRelease => "the check would leave before a release",
            Refusal::Throws => "the check would throw where no exception may leave",
            Refusal::Returns => "the check returns from a function that does not use it",
            Refusal::Recurses => "the check calls this function",
        }
    }
}

/// `requests` are in one file, which is compiled in this configuration.
pub fn prove(project: &Project, configuration: Configuration, requests: &[Request]) -> Vec<Result<Repair, Refusal>> {
    let Some(file) = requests.first().map(|first| first.span.file) else { return Vec::new() };
    let outlines = Outlines::new();
    let Some(mut prover) = Prover::new(project, file, configuration, &outlines) else {
        return requests.iter().map(|_| Err(Refusal::NoCheck)).collect();
    };
    let snapshots = project.snapshots(prover.root, configuration, &Vec::from_iter(requests.iter().map(|it| it.span)));
    let repair = |(request, snapshot): (&Request, Option<Snapshot>)| {
        prover.repair(request, &snapshot.ok_or(Refusal::NotStatement)?)
    };
    requests.iter().zip(snapshots).map(repair).collect()
}

/// Whether another function may be put in for this call, which releases memory, without making it wrong on another path.
pub fn may_replace_release(project: &Project, configuration: Configuration, call: Span) -> bool {
    Prover::new(project, call.file, configuration, &Outlines::new()).is_some_and(|mut it| it.has_one_allocator(call))
}

/// The macros at a place, a candidate's text, and what else its proof depends on.
type ProofKey = (usize, String, StatusType, NamespaceId);
type Definitions = FxHashMap<Name, Vec<(Span, Option<Definition>)>>;

/// For one file.
struct Prover<'p> {
    project: &'p Project,
    program: Program<'p>,
    root: FileId,
    uses: Uses,
    definitions: Option<Definitions>,
    proofs: FxHashMap<ProofKey, Result<Rc<Proof>, Refusal>>,
    /// By [`Snapshot::key`].
    sights: FxHashMap<usize, Rc<Sight>>,
    callers: FxHashMap<callers::Callee, callers::Callers>,
}

impl<'p> Prover<'p> {
    fn new(
        project: &'p Project,
        file: FileId,
        configuration: Configuration,
        outlines: &'p Outlines,
    ) -> Option<Prover<'p>> {
        let (root, uses) = (project.owner(file), Uses::new(project, file));
        let program = Program::new(project, root, configuration, outlines)?;
        let (definitions, proofs, sights, callers) = Default::default();
        Some(Prover { project, program, root, uses, definitions, proofs, sights, callers })
    }

    fn repair(&mut self, request: &Request, snapshot: &Snapshot) -> Result<Repair, Refusal> {
        let candidates = self.candidates(request, snapshot);
        if candidates.is_empty() {
            return Err(Refusal::NoCheck);
        }
        let place = Place::find(&self.program, request).ok_or(Refusal::NotStatement)?;
        if request.api.is_some_and(|api| self.expects_failure(&place, api)) {
            return Err(Refusal::Expected);
        }
        let is_stale =
            request.api.is_none() && (request.may_see_old_error || place.follows_tolerated_call(&self.project.sources));
        let mut refusal = None;
        for candidate in candidates {
            let proof = self.proof(&candidate, request, &place, snapshot);
            // A macro that nothing uses as a check is one only if it names the status's type.
            let is_check = candidate.is_known || proof.as_ref().is_ok_and(|it| it.behaviour.is_typed);
            let clears_first = is_stale && proof.as_ref().is_ok_and(|it| it.behaviour.leaves());
            match proof.and_then(|proof| self.suits(&candidate, &proof, request, &place, snapshot)) {
                _ if !is_check => {}
                Ok(()) => return Ok(candidate.repair(request, &place, clears_first)),
                Err(cause) => _ = refusal.get_or_insert(cause),
            }
        }
        Err(refusal.unwrap_or(Refusal::NoCheck))
    }

    fn suits(
        &mut self,
        candidate: &Candidate,
        proof: &Proof,
        request: &Request,
        place: &Place<'p>,
        snapshot: &Snapshot,
    ) -> Result<(), Refusal> {
        let require = |holds: bool, refusal| if holds { Ok(()) } else { Err(refusal) };
        let Behaviour { throws, returns, callees, .. } = &proof.behaviour;
        if request.api.is_some() {
            require(proof.is_closed || !place.needs_closed_statement, Refusal::NotOneStatement)?;
            let (call, _) =
                snapshot.expand(self.project.sources.snippet(request.span), &[]).ok_or(Refusal::NotStatement)?;
            require(call.iter().all(|token| !proof.declared.contains(&token.text)), Refusal::Captures)?;
        }
        self.check_scope(candidate, proof, request, place, snapshot)?;
        require(!callees.iter().any(|callee| callee.contains(request.span)), Refusal::Recurses)?;
        if !proof.behaviour.leaves() {
            return Ok(());
        }
        require(!request.must_go_on, Refusal::Tolerated)?;
        // A failure is to be expected there: an earlier one may persist, and the runtime may have been unloaded.
        let callers = self.callers_of(place);
        require(!place.follows_failure && !callers.has_destructor, Refusal::CleanUp)?;
        if !*throws && returns.is_none() {
            return Ok(());
        }
        require(!place.is_in_clean_up, Refusal::CleanUp)?;
        require(!*throws || !(callers.has_noexcept || place.is_parallel), Refusal::Throws)?;
        require(returns.is_none() || !place.is_parallel, Refusal::Returns)?;
        // A function that uses the check already is left in that way already.
        let users =
            self.uses.places_of(candidate.name).filter_map(|span| place::innermost_function(&self.program, span));
        let users = Vec::from_iter(users);
        if users.iter().any(|user| std::ptr::eq(*user, place.innermost)) {
            return Ok(());
        }
        // Python's bindings expect an op to throw.
        require(!*throws || !callers.may_be_foreign || candidate.name == TORCH_LAUNCH_CHECK, Refusal::Throws)?;
        let result = functions::status_type(&place.innermost.result);
        let is_alike = |returned| match returned {
            Returned::Status => result == Some(request.status()),
            Returned::Other => {
                result.is_some() && users.iter().any(|user| functions::status_type(&user.result) == result)
            }
        };
        require(returns.is_none_or(is_alike), Refusal::Returns)?;
        require(!self.has_later_release(place), Refusal::SkipsRelease)
    }
}
