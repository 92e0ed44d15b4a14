//! What a rule reports.

use cudalint_base::Name;
use cudalint_base::configuration::Configuration;
use cudalint_base::source::{Origin, Span};
use cudalint_cuda::api::{Api, StatusType};
use cudalint_domain::Site;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer, Serialize};

use crate::sighting::Sighting;

/// Text from cudalint's own code. What the cache gives back is interned.
type Text = &'static str;

fn text<'de, D: Deserializer<'de>>(from: D) -> Result<Text, D::Error> {
    Name::deserialize(from).map(|name| name.as_str())
}

fn optional_text<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Text>, D::Error> {
    Option::<Name>::deserialize(from).map(|name| name.map(|name| name.as_str()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    #[serde(deserialize_with = "text")]
    pub rule: Text,
    pub severity: Severity,
    pub message: String,
    /// Where the user should edit.
    pub span: Span,
    /// Tells apart the faults that one rule finds at one place.
    pub part: u8,
    pub related: Vec<Related>,
    pub help: Option<String>,
    /// The status that the call returns on a GPU.
    #[serde(deserialize_with = "optional_text")]
    pub predicted: Option<Text>,
    /// The function that holds `span`.
    pub function: Name,
    /// Where `span` is a caller's, the calls that lead on from it, and last the one that fails.
    pub chain: Vec<Step>,
    /// The macros that must be defined, or undefined, for the fault to exist.
    pub configuration: Option<Configuration>,
    pub fix: Option<Fix>,
    /// Why the usual fix is not made.
    #[serde(deserialize_with = "optional_text")]
    pub no_fix: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub span: Span,
    /// The function that holds it.
    pub function: Name,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Related {
    pub span: Span,
    pub message: String,
}

/// The one right change, which never touches a macro's body.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fix {
    pub message: String,
    pub edits: Vec<Edit>,
}

/// Replaces a span, or inserts at an empty one. Line ends in `text` are the file's own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// A finding, with what the run needs to finish it.
#[derive(Serialize, Deserialize)]
pub struct KeptFinding {
    pub finding: Finding,
    /// The span of the callee's name, in the call that it is about.
    pub origin: Span,
    /// The span of the name of the entry point that found it.
    pub entry: Span,
    pub wanted_fix: Option<Wanted>,
    /// It rests on an assumption, and so ends as a warning. Until then it is weighed as the error that it would be.
    pub is_assumed: bool,
    /// It rests on what other functions of the project do to a variable.
    pub is_inferred: bool,
    /// It is in a kernel, or rests on what one has done.
    pub needs_kernels: bool,
    /// Nearly every unit has such a finding, so it is not worth analyzing the unit in another configuration.
    pub is_routine: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct UnitFindings {
    pub kept: Vec<KeptFinding>,
    pub retractions: Vec<(Name, Span)>,
    pub cautions: FxHashSet<(Name, Span, Caution)>,
    #[serde(skip)]
    pub sightings: Vec<Sighting>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Wanted {
    Check(Request),
    /// Release with this function in place of the one whose name is there.
    Rename {
        call: Span,
        name: Span,
        #[serde(deserialize_with = "text")]
        to: Text,
    },
    /// Put PyTorch's current stream in this launch, which has this many arguments between its chevrons.
    CurrentStream {
        launch: Span,
        arguments: usize,
    },
    /// Start this body with a guard for the device of this parameter.
    Guard {
        body: Span,
        tensor: Name,
    },
    /// Compute this product in 64 bits.
    Widen {
        product: Span,
        is_signed: bool,
    },
    /// There is a usual fix, which is not made for this reason.
    Refused(#[serde(deserialize_with = "text")] Text),
}

/// What some path shows about a site.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Caution {
    /// The program means what it does there.
    Intended,
    /// The last error may be that of an earlier call.
    FollowsFailure,
    /// The last error may be one that another entry point has left.
    FollowsCaller,
    /// Of an entry point: it may return with a failure as the last error.
    LeavesFailure,
}

impl Wanted {
    /// A check on this call, or after this launch.
    pub fn check(site: &Site) -> Wanted {
        match site.origin {
            _ if site.stack.is_device_code => Wanted::Refused("the call may be compiled for the device"),
            Origin::Plain => {
                Wanted::Check(Request { span: site.span, api: site.api, must_go_on: false, may_see_old_error: false })
            }
            Origin::Argument(_) | Origin::Body(_) => Wanted::Refused("the call is inside a macro"),
        }
    }

    pub fn with(self, caution: Caution) -> Wanted {
        match (self, caution) {
            (Wanted::Check(request), Caution::Intended) => Wanted::Check(Request { must_go_on: true, ..request }),
            (Wanted::Check(request), _) => Wanted::Check(Request { may_see_old_error: true, ..request }),
            (Wanted::Rename { .. }, _) => Wanted::Refused(RIGHT_ELSEWHERE),
            (other, _) => other,
        }
    }
}

/// A statement that is nothing but a call or a launch.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Request {
    /// Without the semicolon.
    pub span: Span,
    /// `None` for a launch.
    pub api: Option<&'static Api>,
    /// The program clears a failure of this call and carries on, so the check must not leave.
    pub must_go_on: bool,
    /// The last error may be that of an earlier call, which the program has carried on after.
    pub may_see_old_error: bool,
}

impl Request {
    pub fn status(&self) -> StatusType {
        self.api.and_then(|api| api.status).unwrap_or(StatusType::Runtime)
    }
}

pub const RIGHT_ELSEWHERE: &str = "the function may be the right one on another path";
