//! Explicit sums as Python that takes few steps.
//!
//! A progression is summed by its rings of equal price, or on the grid by its tiles, also under a polynomial weight if
//! the stride is fixed. A bit map is summed by aligned runs. Of nested loops one is summed in that way, and the others
//! are stepped through. Any other sum takes a step for each term.

use crate::cost::formula::form::{Atom, Form, Operator};
use crate::cost::formula::print::Printer;
use std::cell::RefCell;
use std::collections::BTreeSet;

/// Variables from the outermost, each with its count. No count follows another of them.
type Loops<'a> = [(&'a Atom, &'a Form)];

/// Calls of helpers that sum some of a body over its loops in far fewer steps than it has terms, and the rest of it.
pub fn sweeps(printer: &Printer, loops: &Loops, body: &Form) -> (Vec<String>, Form) {
    let mut calls = Vec::new();
    let mut rest = body.clone();
    for atom in body.atoms().collect::<BTreeSet<_>>() {
        let weight = rest.coefficient(atom);
        let call = if weight.is_zero() {
            None
        } else if moves(loops, &weight) {
            weighted_sweep(printer, loops, atom, &weight)
        } else {
            sweep(printer, loops, atom).map(|call| format!("({})*{call}", printer.form(&weight)))
        };
        if let Some(call) = call {
            calls.push(call);
            rest = rest - &(weight * &atom.clone().into());
        }
    }
    (calls, rest)
}

/// `inside` has a name for the variable. A sum over all earlier iterations, such as the position on the input, is kept
/// as a running total, and any other sum in a position is worked out in the outermost loop that can.
pub fn term_by_term(mut inside: Printer, variable: &Atom, count: &str, body: &Form) -> String {
    let index = Form::from(variable.clone());
    let earlier = RefCell::new(BTreeSet::new());
    body.has(&|atom| {
        if let Atom::Sum(sum) = atom
            && sum.0 == *variable
            && sum.1 == index
        {
            earlier.borrow_mut().insert(sum.clone());
        }
        false
    });
    let name = inside.form(&index);
    let mut names = vec![name.clone()];
    let mut columns = vec![format!("range({count})")];
    for sum in earlier.into_inner() {
        let total = format!("{name}_total{}", names.len());
        columns.push(format!("accumulate(({} for {name} in range({count})), initial=0)", inside.form(&sum.2)));
        inside = inside.naming(Atom::Sum(sum), &total);
        names.push(total);
    }
    let rows = if columns.len() > 1 { format!("zip({})", columns.join(", ")) } else { columns.remove(0) };
    let mut clauses = format!("for {} in {rows}", names.join(", "));
    for (number, sum) in sums_in_positions(body).into_iter().enumerate() {
        let is_unbound =
            |atom: &Atom| matches!(atom, Atom::Counter(_) | Atom::Level(_)) && inside.name_of(atom).is_none();
        if inside.name_of(&sum).is_none() && !sum.has(&is_unbound) {
            let words = format!("{name}_words{number}");
            clauses += &format!(" for {words} in [{}]", inside.form(&sum.clone().into()));
            inside = inside.naming(sum, &words);
        }
    }
    format!("sum({} {clauses})", inside.form(body))
}

fn sums_in_positions(body: &Form) -> BTreeSet<Atom> {
    let mut sums = BTreeSet::new();
    for atom in body.atoms() {
        match atom {
            Atom::Apply(Operator::Stages, position) => {
                sums.extend(position[0].atoms().filter(|atom| matches!(atom, Atom::Sum(_))).cloned())
            }
            Atom::Sum(sum) => sums.extend(sums_in_positions(&sum.2)),
            _ => {}
        }
    }
    sums
}

fn moves(loops: &Loops, form: &Form) -> bool {
    loops.iter().any(|(variable, _)| form.mentions(variable))
}

fn sweep(printer: &Printer, loops: &Loops, atom: &Atom) -> Option<String> {
    match atom {
        Atom::Apply(Operator::Price(_, order @ (0 | 1)), address) => even_sweep(printer, loops, *order, &address[0])
            .or_else(|| mapped_sweep(printer, loops, *order, &address[0])),
        Atom::Sum(sum) => {
            let (variable, count, body) = &**sum;
            if moves(loops, count) || loops.iter().any(|(outer, _)| *outer == variable) {
                return None;
            }
            let (calls, rest) = sweeps(printer, &[loops, &[(variable, count)]].concat(), body);
            rest.is_zero().then(|| format!("({})", calls.join(" + ")))
        }
        _ => None,
    }
}

fn even_sweep(printer: &Printer, loops: &Loops, order: u32, address: &Form) -> Option<String> {
    let mut first = address.clone();
    let mut axes = Vec::new();
    for (variable, count) in loops {
        let stride = Some(address.coefficient(variable)).filter(|stride| !moves(loops, stride))?;
        first = first - &(&stride * &(*variable).clone().into());
        axes.push(format!("({}, {})", printer.whole(&stride), printer.whole(count)));
    }
    (!moves(loops, &first)).then(|| format!("sweep({order}, {}, [{}])", printer.whole(&first), axes.join(", ")))
}

/// Of one loop with a fixed stride, and a weight that is a polynomial in its variable.
fn weighted_sweep(printer: &Printer, loops: &Loops, atom: &Atom, weight: &Form) -> Option<String> {
    let [(variable, count)] = loops else { return None };
    let Atom::Apply(Operator::Price(_, order @ (0 | 1)), address) = atom else { return None };
    let stride = address[0].coefficient(variable).integer().filter(|stride| *stride != 0)?;
    let first = &address[0] - &(Form::from((*variable).clone()) * &stride.into());
    let powers = weight.by_power(variable);
    if moves(loops, &first) || powers.iter().any(|(power, factor)| *power < 0 || moves(loops, factor)) {
        return None;
    }
    let degree = powers.keys().last()?;
    let weight = printer.clone().naming((*variable).clone(), "_i").form(weight);
    let arguments = format!("{order}, {}, {stride}, {}, {degree}", printer.whole(&first), printer.whole(count));
    Some(format!("weighted({arguments}, lambda _i: {weight})"))
}

/// Of one loop that counts through part of a bit map's domain.
fn mapped_sweep(printer: &Printer, loops: &Loops, order: u32, address: &Form) -> Option<String> {
    let [(variable, count)] = loops else { return None };
    let atom = address.atoms().find(|atom| atom.has(&|inner| inner == *variable))?;
    let Atom::Apply(map, arguments) = atom else { return None };
    let [index, mask, size] = &arguments[..] else { return None };
    let stride = address.coefficient(atom);
    let first = address - &(&stride * &atom.clone().into());
    let start = index - &(*variable).clone().into();
    if [&stride, &first, &start, mask, size].iter().any(|form| moves(loops, form)) {
        return None;
    }
    let [stride, first, start, mask, size, count] =
        [&stride, &first, &start, mask, size, count].map(|form| printer.whole(form));
    let image = match map {
        Operator::Reverse => format!("(bitrev(_i, {size}), ({size})//_run)"),
        Operator::Gray => "(gray(_i) & -_run, 1)".to_owned(),
        Operator::Xor => format!("(xor(_i, {mask}) & -_run, 1)"),
        _ => return None,
    };
    Some(format!("mapped({order}, {first}, {stride}, {start}, {count}, lambda _i, _run: {image})"))
}
