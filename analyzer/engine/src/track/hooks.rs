//! What the evaluator tells the trackers.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::{Int, Pointer, RegionId, Site, Value};
use cudalint_events::{Argument, Launch};
use cudalint_sema::Type;
use cudalint_symbolic::{Condition, Poly};
use cudalint_syntax::Decl;
use cudalint_syntax::ir::{BinaryOp, Function, Stmt};

use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::model::cuda::ApiCall;
use crate::state::State;

pub(crate) struct MemoryAccess<'a> {
    pub address: &'a Pointer,
    /// In bytes.
    pub size: &'a Poly,
    pub writes: bool,
    pub span: Span,
}

/// A value goes from one place to another.
pub(crate) enum Flow<'a> {
    /// After a load from memory.
    Loaded { address: &'a Pointer, value: &'a Value },
    /// In a kernel, a member of an object whose type is unknown gets a region.
    Member { object: &'a Pointer, member: RegionId },
    /// A pointer of unknown kind from one of the project's variables is dereferenced, `by` a library function if that
    /// has a name.
    DereferencedUnknown { region: RegionId, by: Name, span: Span },
    /// Before a store.
    Stored { address: &'a Pointer, value: &'a Value, span: Span },
    /// Before an expression initializes a place, or is assigned to it.
    Assigned { source: &'a CallArgument<'a>, place: &'a Operand },
    /// Before a parameter gets a copy of its argument.
    Passed { parameter: RegionId, ty: &'a Type, given: &'a CallArgument<'a> },
    /// An integer is about to be used in 64 bits.
    Widened { value: &'a Value, from: &'a Type, span: Span },
    /// A pointer is advanced by a number with a 32-bit product in it.
    Indexed { region: RegionId, index: &'a Int, span: Span },
    /// A kernel loads from a variable that nothing has set, and gets this unknown value.
    LoadedUnset { region: RegionId, value: &'a Value, span: Span },
    /// Before a mathematical function, or a built-in operator in a kernel, on operands of any type.
    Computed([&'a Operand; 2]),
    /// Before that, where the operator is `*`.
    Multiplied([&'a Operand; 2]),
    /// A 64-bit integer that may not fit is converted to 32 bits.
    Narrowed { value: &'a Poly, span: Span },
    /// Code that is not followed is given a value, or an object that `names_device`.
    HandedOver { value: &'a Value, names_device: bool },
    /// A function that may use CUDA, or that takes a stream, is given an object.
    GivenToCuda { region: RegionId, span: Span, is_followed: bool },
    /// The program names a field of one of CUDA's own structs.
    BuiltInField(Name),
    /// The program names a variable that nothing declares, such as `gridDim`.
    BuiltInVariable(Name),
}

/// A built-in operator on two integers.
pub(crate) struct Operation<'a> {
    pub op: BinaryOp,
    pub operands: [&'a Operand; 2],
    /// The operands' values, converted to `ty`.
    pub values: [&'a Int; 2],
    pub ty: &'a Type,
    pub span: Span,
}

/// A call that a tracker may have a use for.
pub(crate) enum Call<'a> {
    /// Before a call of the API table acts, on the host or in a kernel.
    Api(&'a ApiCall<'a>),
    /// It has returned the symbol with this id as its status.
    Returned {
        call: &'a ApiCall<'a>,
        status: u64,
    },
    /// A function that has no row in the API table has returned a status, which nothing takes.
    Dropped {
        site: &'a Site,
        /// Its failure may also be the last error.
        sets_last_error: bool,
    },
    /// Before a launch with `<<<`, on the host.
    Launch(&'a Site),
    /// A launch by any means has its arguments.
    Submitted(&'a Launch),
    /// An algorithm of Thrust or CUB queues its work.
    LibraryWork {
        site: &'a Site,
        stream: &'a Value,
        used: &'a [RegionId],
    },
    /// Before that, it computes with a range, of which it is sure to use `size` bytes.
    Reads {
        site: &'a Site,
        argument: &'a Argument,
        size: Option<&'a Poly>,
    },
    /// Code that is not followed is given a stream.
    UnseenWork {
        site: &'a Site,
        stream: &'a Value,
        is_literal: bool,
    },
    Tensor(&'a Site, TensorCall<'a>),
    /// All the threads of the block wait here.
    Barrier(&'a Site),
    /// The lanes of a warp make this call together.
    Warp {
        site: &'a Site,
        mask: Option<&'a Poly>,
    },
    Assert(&'a Condition),
    /// `fork` returns this number.
    Fork(&'a Site, &'a Poly),
    /// A library launches a kernel, and throws if there is then a last error.
    CheckedLaunch,
    Unseen(Unseen),
}

/// What the prelude's models of tensors tell. A tensor is known by the number that stands for it.
pub(crate) enum TensorCall<'a> {
    /// A device is made current, or the one before is again.
    Guard {
        begins: bool,
    },
    /// The current stream of a device is taken; -1 is the current device.
    TakesStream {
        index: &'a Poly,
    },
    /// The program asks whether a tensor is dense, or gives it to code that may ask.
    AsksDensity(&'a Poly),
    MakesDense(&'a Poly),
    AsksStrides,
    /// The last tensor over this storage is gone.
    Released(RegionId),
}

/// Code that is not followed.
pub(crate) enum Unseen {
    /// Any function of the program.
    Code,
    /// One that may use CUDA. It may wait or end a capture, and unless its code shows otherwise, check for errors.
    Cuda { may_check: bool },
    /// A library on the host. It may queue work or wait, but checks nothing.
    Library,
    /// All that runs before a callback does, at a time that is not known.
    Meanwhile,
}

/// How the code that is about to run comes to do so.
pub(crate) enum Start<'a> {
    /// It is `main`, and nothing has used CUDA before it.
    Program,
    Thread(&'a Site),
    /// As a host function of a stream or a graph.
    Callback(&'a Site),
}

/// Execution enters or leaves a statement, a function, a loop or a kernel.
pub(crate) enum Control<'a> {
    Starts(Start<'a>),
    /// Before a statement runs on these paths.
    Statement {
        stmt: &'a Stmt,
        states: &'a [State],
    },
    /// Before a function's body.
    Enter(&'a Function),
    /// The path leaves the running function by this `return`.
    Return(Span),
    /// After a function's body. The paths that have returned or thrown are in [`Cx::leaving`].
    ///
    /// [`Cx::leaving`]: super::Cx::leaving
    Leave(Option<&'a Decl>),
    /// In a kernel, before the test of a pass that stands for many.
    PassTest,
    /// After that test.
    PassBody,
    /// After its loop.
    PassEnded(&'a Pass<'a>),
    /// Before a kernel runs that can get at these regions, or a device function runs by itself.
    KernelBegins {
        reached: &'a [RegionId],
        is_kernel: bool,
    },
    /// On the host's path again. `is_complete` is false where a limit has cut the kernel short.
    KernelEnded {
        launch: &'a Launch,
        is_complete: bool,
    },
    /// Paths on which a call has failed have met paths on which all went well.
    Met {
        failed: &'a [State],
        sound: &'a [State],
    },
    /// These are all the paths that have reached the end of the entry point, or of a callback.
    Ended {
        ends: &'a [State],
        is_callback: bool,
    },
}

/// The paths round a loop's pass.
pub(crate) struct Pass<'a> {
    /// Before the loop.
    pub entry: &'a State,
    /// With a symbol for each variable that the loop assigns.
    pub start: &'a State,
    /// All hold for a pass to start. `None` where that is not known.
    pub tests: Option<Vec<Condition>>,
    /// At the end of the body.
    pub ends: &'a [State],
    /// After the loop.
    pub after: &'a [State],
}
