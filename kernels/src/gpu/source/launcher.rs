//! One Python file that holds a plan's CUDA C, compiles it through NVRTC, and replays it as a graph.

use super::indices::{self, Term};
use super::prelude;
use crate::gpu::{Device, GRAPH_LAUNCHES};
use crate::ir::*;
use crate::plan::PlanStep;
use crate::routine::Entry;
use rung_lang::maps::BitMap;
use rung_lang::{Cause, Result, Word};
use std::collections::BTreeSet;

const CORE: &str = include_str!("python/core.py.in");
const RUN: &str = include_str!("python/run.py.in");
const LEARN: &str = include_str!("python/learn.py.in");

/// Loops and tests inside one another, within what Python's compiler takes.
const DEEPEST: usize = 18;
/// Launches in one line of a plan.
const LAUNCHES_IN_A_ROW: usize = 7;

/// The function that a launcher offers.
#[derive(Clone, Copy, PartialEq)]
pub enum Interface {
    /// `run(*inputs)`, which gives the output words.
    Words,
    /// `learn(train_x, train_y, test_x)`, which gives labels. The bits of a NaN among those do not
    /// matter, as it is no label either way.
    Learner,
}

/// The plan as Python.
struct PlanText<'a> {
    device: &'a Device,
    /// The arrays in which it looks up tape positions.
    tables: BTreeSet<ArrayId>,
}

impl Device {
    /// A Python file that needs only torch, and does nothing but define names when imported.
    pub fn launcher(&self, interface: Interface) -> Result<String> {
        if self.launches() > GRAPH_LAUNCHES {
            let message =
                format!("this program takes {} launches, and a graph may have {GRAPH_LAUNCHES}", self.launches());
            return Err(Cause::Limit.error(message).hint("use `--backend cuda`, which launches them one by one"));
        }
        let unit = &self.unit;
        let module = self.module();
        let is_checked = module.reports || interface == Interface::Words;
        let mut file = CORE.to_owned();
        if is_checked {
            file += RUN;
        }
        if interface == Interface::Learner {
            file += LEARN;
        }
        let labels = match is_checked {
            true => "run(train_x, train_y, test_x).view(torch.int32)",
            false => "replay((train_x, train_y, test_x))[0].clone()",
        };
        let dtype = match unit.word {
            Word::F32 => "float32",
            Word::I32 => "int32",
            Word::I8 => "int8",
        };
        let values = [
            ("$FUNCTION", if interface == Interface::Words { "run" } else { "learn" }.to_owned()),
            ("$LABELS", labels.to_owned()),
            ("$DTYPE", dtype.to_owned()),
            ("$INPUTS", unit.array(INPUT).words.to_string()),
            ("$OUTPUTS", unit.array(OUTPUT).words.to_string()),
            ("$KERNELS", self.plan.kernels.len().to_string()),
            ("$PLAN", PlanText { device: self, tables: BTreeSet::new() }.functions()?),
            ("$SOURCE", prelude::with_helpers(unit.word, &module.code, is_checked)),
        ];
        Ok(values.iter().fold(file, |file, (name, value)| file.replace(name, value)))
    }
}

impl PlanText<'_> {
    fn functions(mut self) -> Result<String> {
        let Device { unit, plan, .. } = self.device;
        let mut functions = Vec::new();
        for (id, function) in unit.functions.iter().enumerate() {
            let Some(steps) = plan.functions.get(&id) else { continue };
            let parameters: String = function.parameters.iter().map(|var| format!(", i{}: int", var.0)).collect();
            functions.push(self.function(&Entry::Function(id).name(), &parameters, steps)?);
        }
        functions.push(self.function("plan", "", &plan.steps)?);
        for &table in &self.tables {
            let entries = unit.array(table).contents.as_deref().expect("a table is constant");
            functions.push(format!("TABLE{} = {entries:?}\n", table.0));
        }
        Ok(functions.join("\n\n").trim_end().to_owned())
    }

    fn function(&mut self, name: &str, parameters: &str, steps: &[PlanStep]) -> Result<String> {
        Ok(format!("def {name}(go: Callable[..., None]{parameters}) -> None:\n{}", self.steps(steps, 1)?))
    }

    fn steps(&mut self, steps: &[PlanStep], depth: usize) -> Result<String> {
        if depth > DEEPEST + 1 {
            let message = format!("this program's plan has loops and tests over {DEEPEST} deep, which Python refuses");
            return Err(Cause::Limit.error(message).hint("use `--backend cuda`"));
        }
        let indent = "    ".repeat(depth);
        if steps.is_empty() {
            return Ok(format!("{indent}pass\n"));
        }
        let mut text = String::new();
        let is_launch = |step: &PlanStep| matches!(step, PlanStep::Launch(_));
        for run in steps.chunk_by(|a, b| is_launch(a) && is_launch(b)).flat_map(|run| run.chunks(LAUNCHES_IN_A_ROW)) {
            text += &indent;
            text += &match &run[0] {
                PlanStep::Launch(_) => {
                    let launches: Vec<_> = run.iter().filter_map(|step| self.launch(step)).collect();
                    format!("go({})\n", launches.join(","))
                }
                PlanStep::Loop(counter, trips, body) => {
                    format!("for i{} in range({}):\n{}", counter.0, self.form(trips), self.steps(body, depth + 1)?)
                }
                PlanStep::If(test, [then, otherwise]) => {
                    let then = self.steps(then, depth + 1)?;
                    let otherwise = self.steps(otherwise, depth + 1)?;
                    format!("if {} >= 0:\n{then}{indent}else:\n{otherwise}", self.form(test))
                }
                PlanStep::Call(function, arguments) => {
                    let arguments: String = arguments.iter().map(|form| format!(", {}", self.form(form))).collect();
                    format!("{}(go{arguments})\n", Entry::Function(*function).name())
                }
            };
        }
        Ok(text)
    }

    fn launch(&self, step: &PlanStep) -> Option<String> {
        let PlanStep::Launch(id) = step else { return None };
        let kernel = &self.device.plan.kernels[*id];
        let indices: String = kernel.parameters.iter().map(|var| format!(",{}", self.root(*var))).collect();
        Some(format!("({id},{},{}{indices})", kernel.report.blocks, kernel.report.threads))
    }

    /// A counter, or the argument of a function.
    fn root(&self, var: Var) -> String {
        // The counter of a loop that runs once is in no step.
        if self.device.unit.vars.range(var).as_point() == Some(0) { "0".to_owned() } else { format!("i{}", var.0) }
    }

    fn form(&mut self, form: &Form) -> String {
        let terms: Vec<Term> = form.terms().iter().map(|&(var, factor)| (factor, self.variable(var))).collect();
        let sum = indices::sum_text(&terms, form.constant, "");
        if indices::is_narrow(&self.device.unit.vars, form) { sum } else { format!("c.c_int64({sum}).value") }
    }

    fn variable(&mut self, var: Var) -> String {
        let unit = &self.device.unit;
        match unit.vars.definition(var) {
            Definition::Counter(_) | Definition::Given => self.root(var),
            Definition::Min(a, b) => format!("min({}, {})", self.form(a), self.form(b)),
            Definition::Quotient(a, divisor) => format!("(({})//{divisor})", self.form(a)),
            Definition::Map(map, index, mask, size) => {
                let index = format!("({})%{size}", self.form(index));
                match map {
                    BitMap::Reverse => format!("int(format({index}, '0{}b')[::-1], 2)", size.trailing_zeros()),
                    BitMap::Gray => format!("(lambda x: x^x>>1)({index})"),
                    BitMap::Xor => format!("({index}^({})%{size})", self.form(mask)),
                }
            }
            Definition::Product(..) => unreachable!("only the host shares nests"),
            Definition::Lookup(table, index) => {
                self.tables.insert(*table);
                format!("TABLE{}[({})%{}]", table.0, self.form(index), unit.array(*table).words)
            }
        }
    }
}
