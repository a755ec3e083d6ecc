//! The derived variables in scope, so that equal values are one variable and cancel.

use super::{Derived, Index, Var};
use crate::diagnostic::Result;
use crate::traced::Int;
use crate::word::Predicate;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Known {
    by_value: FxHashMap<Derived<i64>, (Var, Derived<Int>)>,
    /// Innermost last.
    order: Vec<Derived<i64>>,
}

impl Known {
    /// The variable that has this value, and whether it is `fresh`, which it then defines.
    pub fn name(&mut self, value: &Derived<Int>, fresh: Var) -> Result<(Var, bool)> {
        let key = value.map(Index::plain)?;
        let Some((var, earlier)) = self.by_value.get(&key) else {
            self.by_value.insert(key.clone(), (fresh, value.clone()));
            self.order.push(key);
            return Ok((fresh, true));
        };
        // Equal at these parameters; sharing the variable makes that a condition.
        for (earlier, now) in earlier.operands().zip(value.operands()) {
            earlier.clone().minus(now)?.constant.equals(0);
        }
        if let (Derived::Quotient(_, a), Derived::Quotient(_, b))
        | (Derived::Map { size: a, .. }, Derived::Map { size: b, .. }) = (earlier, value)
        {
            a.record(Predicate::Eq, b);
        }
        Ok((*var, false))
    }

    pub fn count(&self) -> usize {
        self.order.len()
    }

    /// Forgets all but the first so many.
    pub fn truncate(&mut self, count: usize) {
        for key in self.order.drain(count..) {
            self.by_value.remove(&key);
        }
    }
}
