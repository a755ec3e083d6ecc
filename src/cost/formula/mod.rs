//! The exact energy on one machine, as an expression in one parameter. `rfc/scoring.md` has an example.
//!
//! The ordinary elaborator runs at one sample size, and every decision on the size becomes a condition (`facts`).
//! Larger samples are tried first, since at a small one edges coincide by accident.
//!
//! Minima, maxima and index tests become convex cases. So does a quotient: by its value if that lies within 2 of 0, by
//! a counter's remainder modulo up to 16, or else with a counter of its own. Counters are then summed one at a time.
//!
//! | A counter that | Is summed |
//! |---|---|
//! | Moves no address | By Faulhaber's formula |
//! | Moves the address by 1 | By parts, against `F`, and for a polynomial weight against `F2`, `F3` and so on |
//! | Sweeps a fixed, aligned fraction of a bit map's domain | As the progression that it maps to |
//! | Moves rows that join up, over all operands together | By telescoping |
//! | Is anything else | Explicitly, as `Σ[i < count]` |
//!
//! A sum that the parameter does not enter is worked out, unless it has millions of terms. A nest with over 512 cases
//! stays explicit. A mode is an explicit sum of the maximum of its arms. On the grid, a recursion or an `unroll` that
//! reads the input of a program that skips is written out.

mod calls;
mod case;
mod document;
mod facts;
mod form;
mod growth;
mod mesh;
mod polytope;
mod ports;
mod print;
mod python;
mod recursion;
mod series;
mod sums;
mod totals;
mod validity;
mod walk;

pub use validity::{Spacing, Validity};

use crate::machine::Model;
use crate::support::limits;
use case::Demand;
use facts::Facts;
use form::Form;
use rung_lang::domain::Budget;
use rung_lang::number::Number;
use rung_lang::program::Setting;
use rung_lang::{Cause, Program, Result, Schedule, Settings};
use totals::Totals;

/// A schedule's energy, instructions and top address, as expressions in one parameter.
pub struct Formula {
    /// The machine.
    pub model: Model,
    /// The variable.
    pub parameter: String,
    /// Its values at which the formula is exact.
    pub validity: Validity,
    energy: Form,
    instructions: Form,
    top_address: Form,
    leading: Option<Leading>,
    /// For a tiled program whose tiles may change with the size, which no condition follows.
    placement: Option<mesh::Placement>,
}

/// What the energy approaches as the size grows.
enum Leading {
    Exact(Form),
    /// The constant is the sum of an endless series.
    Series {
        constant: f64,
        order: Form,
    },
}

/// At a small or an extreme size, edges and levels coincide by accident, and a formula derived there holds for few
/// others. So the size is first scaled by each of these fractions.
const SCALES: [(i64, i64); 5] = [(64, 1), (16, 1), (81, 1), (1, 2), (1, 1)];

/// A formula that is valid at the parameter's present value, and at as many others as can be shown.
pub fn formula(schedule: &Schedule, settings: &Settings, parameter: &str, model: Model) -> Result<Formula> {
    let traced = Settings { traced: vec![parameter.to_owned()], ..settings.clone() };
    let given = rung_lang::compile(schedule, &traced)?;
    match given.mesh {
        Some(_) => model.check_tiled()?,
        None => model.check_capacity(given.top_address())?,
    }
    let size = given.parameters.iter().rev().find_map(|own| match own.value {
        Setting::Number(Number::Int(size)) if &*own.name == parameter => Some(size),
        _ => None,
    });
    let size =
        size.ok_or_else(|| Cause::Usage.error(format!("a formula needs an integer, and `{parameter}` is none")))?;
    let attempt = |(times, over): (i64, i64)| {
        let sample = size.checked_mul(times)? / over;
        let levels = given.mesh.is_none();
        let program =
            rung_lang::elaborate(schedule, &Settings { levels, ..traced.clone() }.with(parameter, sample)).ok()?;
        // Levels are not made for a program that turns out to be tiled.
        let is_alike = program.mesh.is_some() == given.mesh.is_some();
        let formula = derive(is_alike.then_some(&program)?, model, parameter, sample, size).ok()?;
        formula.validity.contains(size).then(|| with_placement_checked(formula, size, schedule, settings))?
    };
    if let Some(formula) = SCALES.into_iter().find_map(attempt) {
        return Ok(formula);
    }
    let formula = derive(&given, model, parameter, size, size)?;
    Ok(with_placement_checked(formula, size, schedule, settings).expect("it was derived at this size"))
}

/// Keeps the sizes around one at which the storage lies where the formula has it, if it does at that one.
fn with_placement_checked(
    mut formula: Formula,
    size: i64,
    schedule: &Schedule,
    settings: &Settings,
) -> Option<Formula> {
    let Some(placement) = formula.placement.take() else { return Some(formula) };
    let holds = |size: i64| {
        let program = rung_lang::elaborate(schedule, &settings.clone().with(&formula.parameter, size));
        program.is_ok_and(|program| placement.holds_for(&program, size))
    };
    let validity = holds(size).then(|| formula.validity.tested_around(size, holds))?;
    Some(Formula { validity, ..formula })
}

/// `program` is elaborated at `sample`, which may be too large for the machine. The `given` size is not.
fn derive(program: &Program, model: Model, parameter: &str, sample: i64, given: i64) -> Result<Formula> {
    let hint = "a formula inlines every call and copy that is not a regular level; give a smaller size with `-p`";
    let budget = Budget::new(limits::FORMULA_STEPS, "this formula is too long to derive", hint);
    let mesh = program.mesh.as_deref();
    let overlay = mesh.map(|mesh| mesh.overlay(program)).transpose()?;
    let mut walk = walk::Walk::new(overlay.as_ref().unwrap_or(program), mesh, Facts::new(model, sample, given, budget));
    let (totals, top_address) = walk.main().map_err(|error| error.within(&program.sources))?;
    let mut placement = None;
    if let Some(mesh) = mesh.filter(|mesh| mesh.tiles_are_traced) {
        let addresses = mesh.addresses().map(|address| walk.facts.of(address)).collect::<Result<_>>()?;
        placement = Some(mesh::Placement { addresses, stored: mesh.storage.len() });
    }
    let mut case = walk.facts.finish();
    let holds_at_sample = case.holds(&mut vec![sample]);
    if let Some(capacity) = model.capacity().filter(|_| top_address.number().is_none()) {
        case.conditions.insert((Demand::NotNegative, Form::from(capacity as i64) - &top_address));
    }
    let centre = [sample, given].into_iter().find(|size| holds_at_sample && case.holds(&mut vec![*size]));
    let centre = centre.ok_or_else(|| facts::unsupported("the levels do not all have one form"))?;
    let validity = Validity::around(centre, &case);
    let can_grow = validity.first < validity.last && !matches!(validity.step, Spacing::Divisor(_));
    let leading = if can_grow { leading_term(&totals, model) } else { None };
    let Totals { energy, instructions, .. } = totals;
    Ok(Formula {
        model,
        parameter: parameter.to_owned(),
        validity,
        energy,
        instructions,
        top_address,
        leading,
        placement,
    })
}

fn leading_term(totals: &Totals, model: Model) -> Option<Leading> {
    let scale = growth::root_scale(model)?;
    if let Some(exact) = growth::leading_term(&totals.approximation).filter(|_| !totals.is_irregular) {
        return Some(Leading::Exact(exact));
    }
    if totals.has_modes {
        return None;
    }
    let (constant, order) = series::leading_term(&totals.parts)?;
    Some(Leading::Series { constant: constant * scale as f64, order })
}
