//! The functions and closures that values stand for.

use std::rc::Rc;

use cudalint_base::hash::mix;
use cudalint_cuda::api::Api;
use cudalint_domain::{Captures, FunctionId, RegionId, Value};
use cudalint_sema::{Entity, Found, Scope};
use cudalint_syntax::ir::Lambda;
use rustc_hash::FxHashMap;

use super::operand::Operand;

/// What a [`FunctionId`] stands for.
#[derive(Clone)]
pub(crate) enum Callable<'p> {
    Overloads { found: Rc<[Found<'p>]>, explicit: Vec<Entity<'p>> },
    Closure { lambda: &'p Lambda, scope: Scope<'p>, this: Option<Operand>, captured: Vec<RegionId> },
    Api(&'static Api),
}

#[derive(Default)]
pub(crate) struct Callables<'p> {
    all: Vec<Callable<'p>>,
    keys: Vec<u64>,
    ids: FxHashMap<(usize, u64), FunctionId>,
}

impl<'p> Callables<'p> {
    /// Stands for a function among a template's arguments. It is the same in every unit, unless that is a closure.
    pub fn key(&self, id: FunctionId) -> u64 {
        self.keys[id.0 as usize]
    }

    /// A later callable with the same key takes the earlier one's place.
    pub fn intern(&mut self, key: (usize, u64), callable: Callable<'p>) -> Value {
        let next = FunctionId(self.all.len() as u32);
        let id = *self.ids.entry(key).or_insert(next);
        match self.all.get_mut(id.0 as usize) {
            Some(known) => *known = callable,
            None => {
                let is_closure = matches!(callable, Callable::Closure { .. });
                self.keys.push(if is_closure { Value::Function(id).key() } else { mix(key.0 as u64, key.1) });
                self.all.push(callable);
            }
        }
        Value::Function(id)
    }
}

impl<'p> std::ops::Index<FunctionId> for Callables<'p> {
    type Output = Callable<'p>;

    fn index(&self, id: FunctionId) -> &Callable<'p> {
        &self.all[id.0 as usize]
    }
}

impl std::ops::IndexMut<FunctionId> for Callables<'_> {
    fn index_mut(&mut self, id: FunctionId) -> &mut Self::Output {
        &mut self.all[id.0 as usize]
    }
}

impl Captures for Callables<'_> {
    fn captured_by(&self, id: FunctionId) -> Vec<RegionId> {
        match &self[id] {
            Callable::Closure { captured, .. } => captured.clone(),
            _ => Vec::new(),
        }
    }
}
