//! The variables and the pending jumps of one call.

use cudalint_domain::RegionId;
use cudalint_sema::{Scope, Type};
use cudalint_syntax::ir::{Stmt, TypeExpr};

use super::operand::Operand;
use super::statement::{Cleanup, Jump};
use crate::state::State;

/// One call's own variables.
pub(crate) struct Frame<'p> {
    pub scope: Scope<'p>,
    pub this: Option<Operand>,
    /// `None` until an `auto` result is deduced.
    pub result: Option<Type>,
    pub written_result: Option<&'p TypeExpr>,
    /// Where a result of class type is made.
    pub result_region: RegionId,
    /// The paths that have left their statement and not yet arrived.
    pub jumps: Vec<(Jump, State)>,
    pub cleanups: Vec<Cleanup>,
    /// How many loops are open.
    pub loops: u32,
    /// The function is so small that its faults belong to its callers.
    pub is_wrapper: bool,
    /// Nothing in sight runs after it returns.
    pub is_entry: bool,
    pub body: Option<&'p Stmt>,
}

impl<'p> Frame<'p> {
    pub fn new(scope: Scope<'p>) -> Frame<'p> {
        Frame {
            scope,
            this: None,
            result: None,
            written_result: None,
            result_region: RegionId::UNSET,
            jumps: Vec::new(),
            cleanups: Vec::new(),
            loops: 0,
            is_wrapper: false,
            is_entry: false,
            body: None,
        }
    }
}
