//! Cuts a loop where a test of its counter changes, as `if k == 0` does, so that neither part needs
//! the test. A ragged last tile is cut off likewise, which gives the loops over the others constant
//! lengths, and so are the ends at which an index wraps around or is clamped, which lets the middle
//! fill vectors.

use crate::analysis::work;
use crate::ir::*;
use rustc_hash::FxHashSet;

/// The largest body that is copied.
const SIZE: usize = 200;
/// Iterations searched, at each end of a loop, for the change.
const SEARCH: i64 = 64;
/// The largest test that is taken apart.
const OPERANDS: u32 = 32;
/// Cuts of one loop, which leave a first part, a middle and a last.
const CUTS: usize = 2;

/// Only with `for_vectors` are the ends of wrapped and clamped indices cut off.
pub fn peel(unit: &mut Unit, body: &mut Vec<Stmt>, locals: &mut Vec<ArrayId>, for_vectors: bool) {
    for mut stmt in std::mem::take(body) {
        let Stmt::Loop(mut repeat) = stmt else {
            for arm in stmt.bodies_mut() {
                peel(unit, arm, locals, for_vectors);
            }
            body.push(stmt);
            continue;
        };
        peel(unit, &mut repeat.body, &mut repeat.locals, for_vectors);
        let mut parts = vec![Stmt::Loop(repeat)];
        for _ in 0..CUTS {
            let Some(Stmt::Loop(last)) = parts.last() else { break };
            let Some(cut) = cut_point(unit, last, for_vectors) else { break };
            let last = last.clone();
            let mut both = Vec::new();
            let head = unit.vars.min(last.trips.clone(), cut.into());
            for (start, trips) in [(0, head), (cut, last.trips.clone() - cut)] {
                let shell = Loop { is_par: last.is_par, ..unit.new_loop(trips, last.span) };
                let rewrite = Rewrite::of(last.counter, Form::from(shell.counter) + start);
                let part = rewrite.fill(unit, &last, shell);
                Rewrite::default().body(unit, &[Stmt::Loop(part)], &mut both, locals);
            }
            parts.splice(parts.len() - 1.., both);
        }
        body.extend(parts);
    }
}

/// What may take one course in some iterations, and another in the rest.
#[derive(PartialEq, Eq, Hash)]
enum Course {
    Sign(Form),
    Value(Form),
}

/// The first iteration at which a course that follows this loop alone changes, if it changes no
/// more than twice.
fn cut_point(unit: &Unit, repeat: &Loop, for_vectors: bool) -> Option<i64> {
    if work::size(&repeat.body) > SIZE {
        return None;
    }
    let vars = &unit.vars;
    let mut courses = FxHashSet::default();
    each(&repeat.body, &mut |stmt| match stmt {
        Stmt::If(test, _) => add_tests(vars, test.clone(), &mut courses),
        Stmt::Loop(inner) => {
            courses.insert(Course::Value(inner.trips.clone()));
        }
        Stmt::Assign(..) if for_vectors && repeat.is_innermost() => {
            stmt.each_cell(&mut |cell, _| add_wraps_and_clamps(vars, &cell.offset, &mut courses));
        }
        _ => {}
    });
    courses.iter().filter_map(|course| first_change(vars, course, repeat.counter)).min()
}

fn first_change(vars: &Vars, course: &Course, counter: Var) -> Option<i64> {
    let (Course::Sign(form) | Course::Value(form)) = course;
    if form.fixed().is_some() || vars.roots(form).any(|root| root != counter) {
        return None;
    }
    let outcome = |count: i64| {
        let value = vars.evaluate_with(form, &|_| count);
        if matches!(course, Course::Sign(_)) { (value >= 0).into() } else { value }
    };
    let last = vars.range(counter).high;
    let ends = (1..=last.min(SEARCH)).chain((last - SEARCH).max(SEARCH + 1)..=last);
    let changes: Vec<i64> = ends.filter(|&count| outcome(count) != outcome(count - 1)).collect();
    if changes.len() <= CUTS { changes.first().copied() } else { None }
}

fn add_wraps_and_clamps(vars: &Vars, offset: &Form, courses: &mut FxHashSet<Course>) {
    for var in offset.vars() {
        let has_few_values = vars.range(var).count() <= CUTS as u64 + 1;
        courses.insert(match vars.definition(var) {
            Definition::Min(a, b) => Course::Sign(a.clone() - b),
            Definition::Quotient(..) if has_few_values => Course::Value(var.into()),
            _ => continue,
        });
    }
}

/// A test made with `and` or `or` is one of a minimum, and each of its operands may decide it.
fn add_tests(vars: &Vars, test: Form, courses: &mut FxHashSet<Course>) {
    if let &[(var, factor)] = test.terms()
        && let Definition::Min(a, b) = vars.definition(var)
        && vars.size(&test) <= OPERANDS
    {
        for operand in [a, b].into_iter() {
            add_tests(vars, operand.clone() * factor + test.constant, courses);
        }
    } else {
        courses.insert(Course::Sign(test));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    fn peeled(statements: &str, for_vectors: bool) -> String {
        let case = Case::new(&format!("mem x[20]; mem y[20]; input x, y; {statements}; output y"));
        case.after(|unit, top| peel(unit, &mut top.body, &mut top.locals, for_vectors)).outline()
    }

    #[test]
    fn a_loop_is_cut_where_its_test_changes() {
        let ends = "for i in 0..20 { if i < 3 or i >= 18 { y[i] = 0 } else { y[i] = x[i] } }";
        assert_eq!(peeled(ends, false), "p3 p15 p2");
    }

    #[test]
    fn a_test_that_keeps_changing_stays() {
        assert_eq!(peeled("for i in 0..20 { if rotate(0, i, 2) == 0 { y[i] = x[i] } }", false), "p20(if)");
    }

    #[test]
    fn a_ragged_last_tile_is_cut_off() {
        let tiles = "for t in 0..20 by 8 { for i in t..min(t + 8, 20) { y[i] = x[i] } }";
        assert_eq!(peeled(tiles, false), "p2(p8) p4");
    }

    #[test]
    fn a_wrapped_index_is_cut_only_for_vectors() {
        let rotation = "for i in 0..20 { y[i] = x[rotate(i, 5, 20)] }";
        assert_eq!(peeled(rotation, true), "p15 p5");
        assert_eq!(peeled(rotation, false), "p20");
    }
}
