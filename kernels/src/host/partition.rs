//! Cuts a program into kernels.

use super::Kernel;
use crate::analysis::work;
use crate::ir::*;
use crate::plan::{self, Plan};

pub fn partition(unit: &mut Unit, top: Loop) -> (Plan<Kernel>, Vec<(usize, bool)>) {
    let mut plan = Plan::default();
    for stmt in top.body.chunks(200) {
        let body = [Stmt::Loop(unit.scope(Vec::new(), stmt.to_vec()))];
        plan::make_private(unit, &body, &mut (1 << 20));
        let work = work::of(unit, &body);
        let optimised = work > 1e4 * work::size(&body) as f64;
        let step = plan.add(Kernel { parameters: Vec::new(), parallel: false, optimised, work, body });
        plan.steps.push(step);
    }
    let functions = plan::called(unit, plan.kernels.iter().map(|kernel| &kernel.body[..]));
    (plan, functions.into_iter().map(|function| (function, true)).collect())
}
