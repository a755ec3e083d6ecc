//! The top level of each file: parameters, procedures, inputs and outputs.

use super::value::Value;
use super::{Elaborator, Settings};
use crate::diagnostic::{Cause, Diagnostic, Result};
use crate::number::{Function, Number};
use crate::program::{Node, Parameter, Proc, ProcId, RealRange, Root, Setting, each_node};
use crate::schedule::Schedule;
use crate::source::Sources;
use crate::syntax::{self, Expr, Identifier, Range, Statement, StatementKind, Symbols};
use crate::traced::Scalar;
use crate::word::{Op, Word};
use rustc_hash::FxHashSet;
use std::borrow::Cow;

pub struct Overrides<'a> {
    pub symbols: Cow<'a, Symbols>,
    values: Vec<(&'a str, Expr)>,
    traced: &'a [String],
}

/// Each value becomes a source file of its own, so that an error in it has a place.
pub fn parse_overrides<'a>(
    schedule: &'a Schedule,
    settings: &'a Settings,
    sources: &mut Sources,
) -> Result<Overrides<'a>> {
    for name in settings.values.iter().map(|(name, _)| name).chain(&settings.traced) {
        if !schedule.parameter_names().any(|known| known == name) {
            let known: Vec<_> = schedule.parameter_names().collect();
            let listed = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            let error = Cause::Usage.error(format!("the schedule has no parameter `{name}`"));
            return Err(error.hint(format!("its parameters: {listed}")).suggest(name, known));
        }
    }
    let symbols = Cow::Borrowed(&schedule.symbols);
    let mut overrides = Overrides { symbols, values: Vec::new(), traced: &settings.traced };
    for (name, text) in &settings.values {
        let file = sources.add(format!("the value of `{name}`"), text.clone());
        let value = syntax::parse_value(text, file, overrides.symbols.to_mut()).map_err(as_usage)?;
        overrides.values.push((name, value));
    }
    Ok(overrides)
}

fn as_usage(mut error: Diagnostic) -> Diagnostic {
    error.cause = Cause::Usage;
    error
}

/// The word of this name, which must be the one declared earlier if there is any.
fn agreeing_word(name: &str, earlier: Option<Word>) -> Result<Word> {
    let Some(word) = Word::named(name) else {
        let error = Cause::Value.error(format!("`{name}` is not a word"));
        return Err(error.hint("write f32, i32 or i8"));
    };
    if let Some(first) = earlier.filter(|first| *first != word) {
        let error = Cause::Value.error(format!("the program's word is already {}", first.name()));
        return Err(error.hint("all cells of a program have one type"));
    }
    Ok(word)
}

/// The loops of `input` and `output`, which run first and last wherever they are written.
#[derive(Default)]
pub(super) struct Ends {
    inputs: Vec<Node>,
    outputs: Vec<Node>,
}

impl<'a> Elaborator<'a> {
    pub(super) fn modules(&mut self) -> Result<()> {
        self.declarations()?;
        let mut ends = Ends::default();
        for (index, module) in self.schedule.modules.iter().enumerate() {
            self.proc.module = index;
            let outer = self.scope.open_procedure();
            for statement in &module.statements {
                self.top_level(statement, &mut ends).map_err(|error| error.at(statement.span))?;
            }
            self.scope.close_block(outer);
        }
        let mut resident = FxHashSet::default();
        each_node(&ends.inputs, &mut |node| {
            resident.extend(node.places().iter().map(|place| place.root));
        });
        let holds_input = |node: &mut Node| match node {
            Node::Declare(id) => resident.contains(&Root::Buffer(*id)),
            _ => false,
        };
        let mut body = std::mem::take(&mut self.proc.nodes);
        let first: Vec<_> = body.extract_if(.., holds_input).chain(ends.inputs).collect();
        body.splice(0..0, first);
        body.extend(ends.outputs);
        let main = Proc::top_level(ProcId(self.program.procs.len() as u32), body, self.proc.vars);
        self.program.procs.push(Proc { template: self.owners.map(|_| Box::default()), ..main });
        Ok(())
    }

    /// What holds for a whole file, wherever in it it is written.
    fn declarations(&mut self) -> Result<()> {
        let mut word = None;
        for (index, module) in self.schedule.modules.iter().enumerate().rev() {
            for statement in &module.statements {
                match &statement.kind {
                    StatementKind::Proc(procedure) => self.scope.define(index, procedure)?,
                    StatementKind::Word(name) => {
                        let named = agreeing_word(self.scope.name(*name), word);
                        word = Some(named.map_err(|error| error.at(name.span))?);
                    }
                    _ => {}
                }
            }
        }
        self.program.word = word.unwrap_or(Word::F32);
        Ok(())
    }

    pub(super) fn top_level(&mut self, statement: &'a Statement, ends: &mut Ends) -> Result<()> {
        match &statement.kind {
            StatementKind::Word(_) | StatementKind::Use(_) | StatementKind::Proc(_) => Ok(()),
            StatementKind::Param { name, default, range } => {
                let range = range.as_deref();
                self.parameter(*name, default, range)
            }
            StatementKind::Let(name, value) => {
                let value = self.nameable(value)?;
                self.scope.publish(self.proc.module, *name, value)
            }
            StatementKind::Require(_) => self.statement(statement),
            _ if self.proc.module + 1 < self.schedule.modules.len() => Err(Cause::Syntax
                .error("an imported file may only define procedures and compile-time names")
                .hint("move this into a `proc`")),
            StatementKind::Task(name) => {
                if self.program.task.is_some() {
                    return Err(Cause::Syntax.error("a schedule has only one task"));
                }
                self.program.task = Some((self.scope.name(*name).clone(), name.span));
                Ok(())
            }
            StatementKind::Input(views) => {
                let nodes = self.collect(|this| this.transfer(Op::Input, views, statement.span))?;
                ends.inputs.extend(nodes);
                Ok(())
            }
            StatementKind::Output(views) => {
                let nodes = self.collect(|this| this.transfer(Op::Output, views, statement.span))?;
                ends.outputs.extend(nodes);
                Ok(())
            }
            _ => self.statement(statement),
        }
    }

    fn parameter(&mut self, name: Identifier, default: &Expr, range: Option<&Range>) -> Result<()> {
        let text = self.scope.name(name);
        let mut value = match self.overrides.values.iter().rev().find(|(key, _)| *key == &**text) {
            Some((_, given)) => {
                let value = self.overridden(default, given);
                value.map_err(|error| as_usage(error.at(given.span)))?
            }
            None => self.evaluate(default)?,
        };
        if let Value::List(list) = &value {
            self.meter.spend(list.size)?;
        }
        let Some(setting) = value.setting() else {
            return Err(value.is_not("a static number or list").at(default.span));
        };
        if let Value::Static(number) = &value
            && self.overrides.traced.iter().any(|traced| traced == &**text)
        {
            let traced = Scalar::parameter(text, number.value(), &self.program.conditions);
            value = Value::Static(traced);
        }
        let real_range = range.map(|range| self.real_range(range, &value)).transpose()?.flatten();
        let range = match range.filter(|_| real_range.is_none()) {
            Some(range) => {
                let (start, count, step) = self.static_range(range)?;
                let end = start.plus(&count.times(&step)?)?;
                Some((start.value(), end.value(), step.value()))
            }
            None => None,
        };
        self.program.parameters.push(Parameter { name: text.clone(), value: setting, range, real_range });
        self.scope.publish(self.proc.module, name, value)
    }

    /// None for a range of whole numbers.
    fn real_range(&mut self, range: &Range, value: &Value) -> Result<Option<RealRange>> {
        let mut numbers = [None; 3];
        for (number, part) in numbers.iter_mut().zip([&range.start, &range.end, &range.step]) {
            let Some(part) = part else { continue };
            if let Some(Setting::Number(own)) = self.evaluate(part)?.setting() {
                *number = Some(own);
            }
        }
        if !numbers.iter().any(|number| matches!(number, Some(Number::Real(_)))) {
            return Ok(None);
        }
        let refuse = |message: &str, hint: &str| Err(Cause::Value.error(message).at(range.span).hint(hint));
        if !value.is_real() {
            return refuse("a range of reals needs a real parameter", "write its value with a point, as in `1.0`");
        }
        match numbers.map(|number| number.map(Number::real)) {
            [Some(start), Some(end), step] if start < end && step.is_none_or(|step| step > 0.0) => {
                Ok(Some(RealRange { start, end, step }))
            }
            _ => refuse("a range of reals must ascend between two ends", "write `0.1..4.0` or `0.5..2.0 by 0.25`"),
        }
    }

    /// A real parameter stays real, so that `-p rate=1` does not make `rate / 2` an integer
    /// division.
    fn overridden(&mut self, default: &Expr, given: &Expr) -> Result<Value> {
        match self.evaluate(given)? {
            Value::Static(number) if self.evaluate(default).is_ok_and(|own| own.is_real()) => {
                Scalar::apply(Function::Real, &[number]).map(Value::Static)
            }
            value => Ok(value),
        }
    }
}
