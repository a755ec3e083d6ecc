//! Routines and statements, in C.

use super::Printer;
use super::indices::is_narrow;
use super::text::{Braces, Line};
use crate::ir::*;
use crate::layout;
use crate::routine::{Entry, Routine};

impl Printer<'_> {
    pub(super) fn routine(&mut self, routine: &Routine) -> Line {
        let names = self.names.count();
        self.vars.clear();
        self.bases.clear();
        let mut parameters = String::new();
        for &var in routine.parameters {
            let name = self.take_name(var, "p");
            parameters += &format!(",{} {name}", self.type_of(var));
        }
        let head = match routine.entry {
            Entry::Threads { kernel, block, thread, threads, .. } => {
                self.vars.insert(block, "bx".to_owned());
                self.vars.insert(thread, "tx".to_owned());
                format!("kernel({kernel},{threads}{parameters})")
            }
            entry => format!("__device__ __noinline__ void {}(tapes{parameters})", entry.name()),
        };
        let mut shared = layout::arrays(self.unit, routine.body);
        shared.retain(|&id| self.unit.array(id).space == Space::Shared);
        let mut lines = Vec::from_iter(self.declaration("shared", &shared));
        let bases = self.choose_bases(routine.body);
        let (_, declarations) = self.name_indices(routine.body, &bases);
        lines.extend(declarations);
        lines.extend(self.scope(&[], routine.body));
        self.names.truncate(names);
        self.text.around(head, lines, Braces::AroundBody)
    }

    /// What stands between a pair of braces.
    fn scope(&mut self, locals: &[ArrayId], body: &[Stmt]) -> Vec<Line> {
        let names = self.names.count();
        let (derived, mut lines) = self.name_indices(body, &Default::default());
        let mut private = locals.to_vec();
        let mut statements = Vec::new();
        flatten(body, &mut private, &mut statements);
        private.retain(|&id| self.unit.array(id).space == Space::Private);
        private.sort_unstable();
        private.dedup();
        lines.extend(self.declaration("word", &private));
        for stmt in statements {
            self.statement(stmt, &mut lines);
        }
        for var in derived {
            self.vars.remove(&var);
        }
        self.names.truncate(names);
        lines
    }

    fn declaration(&mut self, kind: &str, arrays: &[ArrayId]) -> Option<Line> {
        if arrays.is_empty() {
            return None;
        }
        let declarators: Vec<_> = arrays.iter().map(|&id| self.declare(id)).collect();
        Some(Line::simple(format!("{kind} {};", declarators.join(","))))
    }

    fn statement(&mut self, stmt: &Stmt, lines: &mut Vec<Line>) {
        match stmt {
            Stmt::Assign(target, value) => lines.push(Line::simple(self.assignment(target, value))),
            Stmt::Loop(repeat) => lines.push(self.repeat(repeat)),
            Stmt::If(test, [then, otherwise]) => {
                let head = format!("if({})", self.test(test));
                if otherwise.is_empty() {
                    lines.push(self.arm(head, then, Braces::AsNeeded));
                } else {
                    lines.push(self.arm(head, then, Braces::AroundBody));
                    lines.push(self.arm("else".to_owned(), otherwise, Braces::AroundBody));
                }
            }
            Stmt::Mode(selector, arms) => {
                let mut cases = Vec::new();
                for (number, arm) in arms.iter().enumerate() {
                    cases.push(self.arm(format!("case {number}:"), arm, Braces::AroundBody));
                    cases.push(Line::simple("break;".to_owned()));
                }
                cases.push(Line::simple("default:status[0]=1;".to_owned()));
                let head = format!("switch({}.raw)", self.cell(selector));
                lines.push(self.text.around(head, cases, Braces::AroundBody));
            }
            Stmt::Call(function, arguments) => {
                let arguments: String = arguments.iter().map(|form| format!(",{}", self.index(form))).collect();
                let name = Entry::Function(*function).name();
                lines.push(Line::simple(format!("{name}(input,output,status{arguments});")));
            }
            Stmt::Barrier => lines.push(Line::simple("sync;".to_owned())),
        }
    }

    fn arm(&mut self, head: String, body: &[Stmt], braces: Braces) -> Line {
        let lines = self.scope(&[], body);
        self.text.around(head, lines, braces)
    }

    fn repeat(&mut self, repeat: &Loop) -> Line {
        let names = self.names.count();
        let trips = self.index(&repeat.trips);
        let written = repeat.span.and_then(|span| self.index_names.get(&span));
        let counter = self.take_name(repeat.counter, written.map_or("u", |name| name));
        let head = match repeat.style {
            Style::Unrolled => format!("each({counter},{trips})"),
            _ if is_narrow(&self.unit.vars, &repeat.counter.into()) => format!("loop({counter},{trips})"),
            _ => format!("for(long long {counter}=0;{counter}<{trips};{counter}++)"),
        };
        let body = self.scope(&repeat.locals, &repeat.body);
        self.vars.remove(&repeat.counter);
        self.names.truncate(names);
        self.text.around(head, body, Braces::AsNeeded)
    }

    fn take_name(&mut self, var: Var, wanted: &str) -> String {
        let name = self.names.take(wanted);
        self.vars.insert(var, name.clone());
        name
    }
}

/// Puts the statements of each loop that runs once in its place, and its locals with the others.
fn flatten<'a>(body: &'a [Stmt], locals: &mut Vec<ArrayId>, statements: &mut Vec<&'a Stmt>) {
    for stmt in body {
        match stmt {
            Stmt::Loop(once) if once.trips.fixed() == Some(1) => {
                locals.extend(&once.locals);
                flatten(&once.body, locals, statements);
            }
            _ => statements.push(stmt),
        }
    }
}
