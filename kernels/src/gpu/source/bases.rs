//! Which parts of indices get a name: the derived variables that are used twice, and the *bases*.
//!
//! A base is the part of an index that stays the same all through a thread's run. With those named,
//! kernels that differ only in where their tiles lie have one shape, and so share their text.

use super::Printer;
use super::indices::{conditions, is_narrow};
use super::text::Line;
use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// In one routine. Each index is compared with them all.
const MOST_BASES: usize = 64;

/// The longest of the bases that a form adds or subtracts whole, with its sign.
pub fn within<'a>(bases: impl Iterator<Item = &'a Form>, form: &Form) -> Option<(i64, &'a Form)> {
    let has = |&(sign, base): &(i64, &Form)| base.terms().iter().all(|&(var, by)| form.coefficient(var) == sign * by);
    bases.flat_map(|base| [(1, base), (-1, base)]).filter(has).max_by_key(|(_, base)| base.terms().len())
}

/// Visits the forms that are printed for statements.
fn each_printed_form(vars: &Vars, body: &[Stmt], visit: &mut impl FnMut(&Form)) {
    each(body, &mut |stmt| match stmt {
        Stmt::If(test, _) => {
            for form in conditions(vars, test) {
                visit(&form);
            }
        }
        _ => stmt.each_own_form(&mut |form| visit(form)),
    });
}

impl Printer<'_> {
    /// For a routine whose parameters are in scope.
    pub(super) fn choose_bases(&self, body: &[Stmt]) -> BTreeSet<Form> {
        let vars = &self.unit.vars;
        let mut weights = BTreeMap::<Form, usize>::new();
        each_printed_form(vars, body, &mut |form| {
            let (steady, moving): (Vec<_>, Vec<_>) = form.terms().iter().partition(|(var, _)| self.is_known(*var));
            let base = steady.iter().fold(Form::default(), |sum, &(var, factor)| sum + Form::from(var) * factor);
            if steady.len() > 1 && is_narrow(vars, &base) {
                let base = if steady[0].1 < 0 { -base } else { base };
                // One use inside a loop is enough.
                *weights.entry(base).or_default() += if moving.is_empty() { 1 } else { 2 };
            }
        });
        weights.into_iter().filter(|(_, weight)| *weight > 1).map(|(base, _)| base).take(MOST_BASES).collect()
    }

    /// Names and declares these bases, and the derived variables that statements use more than
    /// once and that can be computed before them. Gives those variables too.
    pub(super) fn name_indices(&mut self, body: &[Stmt], bases: &BTreeSet<Form>) -> (Vec<Var>, Vec<Line>) {
        let mut uses = BTreeMap::new();
        let mut count = |form: &Form| self.count_uses(form, &mut uses);
        for base in bases {
            count(base);
        }
        each_printed_form(
            &self.unit.vars,
            body,
            &mut |form| match within(bases.iter().chain(self.bases.keys()), form) {
                Some((factor, base)) => count(&(form.clone() - base.clone() * factor)),
                None => count(form),
            },
        );
        uses.retain(|&var, count| *count > 1 && self.is_known(var));

        // A definition names only earlier variables, so each form comes after those that it needs.
        let mut forms: Vec<Form> = uses.keys().map(|&var| var.into()).chain(bases.iter().cloned()).collect();
        forms.sort_by_key(|form| (form.vars().last(), form.terms().len()));
        let mut declarations: Vec<(&str, Vec<String>)> = Vec::new();
        for form in forms {
            let (kind, declarator) = self.name_index(form);
            match declarations.last_mut() {
                Some((last_kind, declarators)) if *last_kind == kind => declarators.push(declarator),
                _ => declarations.push((kind, vec![declarator])),
            }
        }
        let line = |(kind, all): &(&str, Vec<String>)| Line::simple(format!("{kind} {};", all.join(",")));
        (uses.into_keys().collect(), declarations.iter().map(line).collect())
    }

    /// Gives its type and its declarator.
    fn name_index(&mut self, form: Form) -> (&'static str, String) {
        if let &[(var, _)] = form.terms() {
            let name = self.names.take("q");
            let declarator = format!("{name}={}", self.derived(var));
            self.vars.insert(var, name);
            return (self.type_of(var), declarator);
        }
        let name = self.names.take("o");
        let declarator = format!("{name}={}", self.index(&form));
        self.bases.insert(form, name);
        ("int", declarator)
    }

    fn is_known(&self, var: Var) -> bool {
        self.unit.vars.roots(&var.into()).all(|root| self.vars.contains_key(&root) || self.is_zero(root))
    }

    fn count_uses(&self, form: &Form, uses: &mut BTreeMap<Var, usize>) {
        for var in form.vars().filter(|var| !self.vars.contains_key(var)) {
            let definition = self.unit.vars.definition(var);
            if definition.operands().next().is_none() {
                continue;
            }
            let count = uses.entry(var).or_default();
            *count += 1;
            if *count == 1 {
                for operand in definition.operands() {
                    self.count_uses(operand, uses);
                }
            }
        }
    }
}
