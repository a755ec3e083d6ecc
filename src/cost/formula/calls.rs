//! Calls: a callee's symbols take the caller's forms, and so do the ends of its callees' buffers.

use super::case::Demand;
use super::form::Form;
use super::recursion::Recursion;
use super::walk::{NODE_STEPS, Scope, Walk};
use rung_lang::Result;
use rung_lang::limits::deeper;
use rung_lang::program::{Call, Node, Placement, Proc, each_node};
use rung_lang::traced::{Role, Symbol};
use std::collections::BTreeMap;

/// In the order of `Template::ends`.
pub const STACKS: [Placement; 2] = [Placement::Packed, Placement::Far];

/// The forms of a call's statics, where its callee has symbols for them.
pub type Statics = Vec<Option<Form>>;

pub fn calls_in(proc: &Proc) -> Vec<&Call> {
    let mut calls = Vec::new();
    each_node(&proc.body, &mut |node| {
        if let Node::Call(call) = node {
            calls.push(call);
        }
    });
    calls
}

impl<'a> Walk<'a> {
    pub fn statics(&mut self, call: &Call) -> Result<Statics> {
        let flags = self.program.proc(call.callee).template.iter().flat_map(|template| &template.is_symbol);
        call.statics
            .iter()
            .zip(flags)
            .map(|(number, is_symbol)| is_symbol.then(|| self.facts.of(&number.integer()?)).transpose())
            .collect()
    }

    /// Runs `inside` with a procedure's static symbols bound.
    pub fn with_statics<T>(
        &mut self,
        proc: &Proc,
        statics: &Statics,
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let Some(template) = &proc.template else { return inside(self) };
        for (at, form) in statics.iter().enumerate().filter_map(|(at, form)| Some((at, form.clone()?))) {
            self.facts.bind(Symbol { owner: template.owner, role: Role::Static(at) }, form);
        }
        let result = deeper(|| inside(self));
        self.facts.unbind(template.owner);
        result
    }

    pub fn bind_ends(&mut self, proc: &Proc) -> Result<()> {
        let stacks = proc.template.as_ref().map_or(0, |template| template.ends.len());
        (0..stacks).try_for_each(|stack| self.bind_ends_in(proc, stack, None))
    }

    /// `below` stands for the end of the procedure's recursive calls, if those are summed by level.
    pub fn bind_ends_in(&mut self, proc: &Proc, stack: usize, below: Option<&Form>) -> Result<()> {
        let owner = proc.template.as_ref().expect("only templates have ends").owner;
        let mut ends = BTreeMap::new();
        for call in calls_in(proc) {
            let callee = self.program.proc(call.callee);
            let is_traced = callee.template.as_ref().is_some_and(|template| template.ends[stack].is_traced());
            let end = match below {
                Some(below) if callee.span == proc.span => below.clone(),
                _ if is_traced || callee.span == proc.span => {
                    self.statics(call).and_then(|statics| self.end(call, &statics, stack))?
                }
                _ => continue,
            };
            let known = ends.entry(call.callee).or_insert_with(|| end.clone());
            self.facts.demand(Demand::Zero, &end - known)?;
        }
        for (callee, end) in ends {
            self.facts.bind(Symbol { owner, role: Role::End(callee, STACKS[stack]) }, end);
        }
        Ok(())
    }

    fn end(&mut self, call: &Call, statics: &Statics, stack: usize) -> Result<Form> {
        self.facts.budget.spend(NODE_STEPS)?;
        match Recursion::of(self, call, statics)? {
            Some(recursion) => recursion.end(self, stack, &Form::default()),
            None => self.own_end(self.program.proc(call.callee), statics, stack, None),
        }
    }

    pub fn own_end(&mut self, proc: &Proc, statics: &Statics, stack: usize, below: Option<&Form>) -> Result<Form> {
        self.with_statics(proc, statics, |walk| {
            walk.bind_ends_in(proc, stack, below)?;
            walk.facts.of(&proc.template.as_ref().expect("only templates have ends").ends[stack])
        })
    }

    pub fn call(&mut self, call: &Call, scope: &Scope) -> Result<()> {
        self.facts.check_given()?;
        let callee = self.program.proc(call.callee);
        if scope.recursive == Some(callee.span) {
            return Ok(());
        }
        let views = call.views.iter().map(|view| self.address(view, scope)).collect::<Result<_>>()?;
        let mut inner = Scope::new(callee, views, scope.counts_own);
        let statics = self.statics(call)?;
        for (at, scalar) in call.scalars.iter().enumerate() {
            inner.values[at] = self.value(scalar, scope)?;
        }
        let outcome = match Recursion::of(self, call, &statics)? {
            Some(recursion) => self.off_the_input(|walk| recursion.walk(walk, &inner)),
            None => self.with_statics(callee, &statics, |walk| {
                walk.bind_ends(callee)?;
                if let Some(template) = &callee.template {
                    walk.impose(template.owner)?;
                }
                deeper(|| walk.block(&callee.body, &mut inner))
            }),
        };
        outcome.map_err(|error| error.called_from(call.span))
    }
}
