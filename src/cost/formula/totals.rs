//! What a stretch of program adds up to, as forms in the size.

use super::facts::Facts;
use super::form::{Atom, Form, Operator};
use super::growth;
use super::polytope::{Piece, Ranges, Summand, by_parts};
use super::series::Part;
use super::sums::Sums;
use rung_lang::Result;
use std::collections::{BTreeMap, BTreeSet};

/// The cost of writing out a nest that has no closed sum.
const EXPLICIT_STEPS: u64 = 100;

/// Loops, with the weight of each iteration: 0 or 1 by the tests around it, times any repeats.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nest {
    pub ranges: Ranges,
    pub weight: Form,
}

#[derive(Clone, Default)]
pub struct Totals {
    /// Of the accesses, without what the ports charge.
    pub energy: Form,
    pub instructions: Form,
    /// The words of each tape, skipped ones included. They are counted only on a machine with ports.
    pub input: Form,
    pub output: Form,
    /// The accesses as the loops have them, for a leading term that is a series.
    pub parts: Vec<Part>,
    /// Then `parts` lacks some.
    pub has_modes: bool,
    /// Has the energy's leading term, unless `is_irregular`.
    pub approximation: Form,
    pub is_irregular: bool,
    /// The first address and the length of each buffer and temporary, which must not change with a level.
    pub storage: BTreeSet<(Form, Form)>,
}

/// What happens once in each iteration of a nest.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Instruction,
    InputWord,
    OutputWord,
    /// One unit of it.
    Energy,
    /// One that takes energy, at this address.
    Access(Form),
}

impl Event {
    fn address(&self) -> Option<&Form> {
        if let Event::Access(address) = self { Some(address) } else { None }
    }
}

/// Events, gathered before they are summed so that equal ones are summed once.
#[derive(Default)]
pub struct Ledger {
    /// Weights by ranges and event.
    entries: BTreeMap<(Ranges, Event), Form>,
    /// Sums over levels, which are complete.
    pub done: Totals,
}

impl Totals {
    pub fn add(&mut self, other: Totals) {
        self.energy += other.energy;
        self.instructions += other.instructions;
        self.input += other.input;
        self.output += other.output;
        self.parts.extend(other.parts);
        self.has_modes |= other.has_modes;
        self.approximation += other.approximation;
        self.is_irregular |= other.is_irregular;
        self.storage.extend(other.storage);
    }

    /// Whether they come to the same, in whatever parts.
    pub fn agrees_with(&self, other: &Totals) -> bool {
        self.forms() == other.forms() && self.is_irregular == other.is_irregular && self.storage == other.storage
    }

    fn forms(&self) -> [&Form; 5] {
        [&self.energy, &self.instructions, &self.input, &self.output, &self.approximation]
    }

    pub fn over_levels(mut self, level: &Atom, count: &Form) -> Totals {
        for part in &mut self.parts {
            part.levels.insert(0, (level.clone(), count.clone()));
        }
        self.map(|form| Form::sum(level, count, form))
    }

    pub fn map(self, change: impl Fn(&Form) -> Form) -> Totals {
        Totals {
            energy: change(&self.energy),
            instructions: change(&self.instructions),
            input: change(&self.input),
            output: change(&self.output),
            approximation: change(&self.approximation),
            ..self
        }
    }
}

impl Nest {
    /// The sum just as the loops have it, which is always possible.
    pub fn explicit(&self, body: &Form) -> Form {
        self.ranges.iter().rev().fold(&self.weight * body, |body, (counter, count)| {
            let count = if count.has_counter() {
                Form::apply(Operator::Max, vec![count.clone(), 0.into()])
            } else {
                count.clone()
            };
            let is_row = |atom: &Atom| match atom {
                Atom::Apply(Operator::Price(..), address) => !(&address[0] - &counter.clone().into()).mentions(counter),
                _ => false,
            };
            let is_simple =
                body.atoms().all(|atom| atom == counter || is_row(atom) || !atom.has(&|inner| inner == counter));
            if is_simple { by_parts(&body, counter, &count) } else { Form::sum(counter, &count, &body) }
        })
    }
}

impl Ledger {
    /// A count without counters is not negative.
    pub fn record(&mut self, nest: &Nest, event: Event) {
        let mut ranges = Ranges::new();
        let mut weight = nest.weight.clone();
        for (counter, count) in nest.ranges.iter().rev() {
            let is_used = event
                .address()
                .into_iter()
                .chain([&weight])
                .chain(ranges.iter().map(|(_, count)| count))
                .any(|form| form.mentions(counter));
            match is_used || count.has_counter() {
                true => ranges.insert(0, (counter.clone(), count.clone())),
                false => weight = weight * count,
            }
        }
        *self.entries.entry((ranges, event)).or_default() += weight;
    }

    /// With `explicit`, counters of loops further out are in the forms, and nothing may be decided about them.
    pub fn finish(self, explicit: bool, facts: &mut Facts) -> Result<Totals> {
        let model = facts.model;
        let mut totals = self.done;
        let [mut instructions, mut input, mut output, mut near, mut growing] = <[Sums; 5]>::default();
        for ((ranges, event), weight) in self.entries {
            facts.check_given()?;
            let nest = Nest { ranges, weight };
            let address = event.address();
            let mut grows = false;
            if let Some(address) = address.filter(|_| growth::root_scale(model).is_some()) {
                grows = growth::grows(address, &nest.ranges);
                totals.parts.push(Part { levels: Ranges::new(), nest: nest.clone(), address: address.clone() });
            }
            let outcome = if explicit { None } else { facts.attempt(|facts| summands(&nest, address, facts).ok()) };
            let Some((cases, summands)) = outcome else {
                let sum = nest.explicit(&address.map_or(1.into(), |address| Form::price(model, 0, address.clone())));
                facts.budget.spend(EXPLICIT_STEPS)?;
                match event {
                    Event::Instruction => totals.instructions += sum,
                    Event::InputWord => totals.input += sum,
                    Event::OutputWord => totals.output += sum,
                    Event::Access(address) if grows => {
                        totals.add(Totals { energy: sum, ..growth::of_rounded(&nest, &address, facts) })
                    }
                    Event::Energy | Event::Access(_) => {
                        totals.add(Totals { energy: sum.clone(), approximation: sum, ..Totals::default() })
                    }
                }
                continue;
            };
            let sums = match event {
                Event::Instruction => &mut instructions,
                Event::InputWord => &mut input,
                Event::OutputWord => &mut output,
                Event::Access(_) if grows => &mut growing,
                Event::Energy | Event::Access(_) => &mut near,
            };
            for summand in summands {
                sums.add(summand);
            }
            if grows {
                totals.add(growth::of_cases(&cases, facts));
            }
        }
        let near = near.finish(model);
        totals.energy += &near + &growing.finish(model);
        totals.approximation += near;
        totals.instructions += instructions.finish(model);
        totals.input += input.finish(model);
        totals.output += output.finish(model);
        Ok(totals)
    }
}

fn summands(nest: &Nest, address: Option<&Form>, facts: &mut Facts) -> Result<(Vec<Piece>, Vec<Summand>)> {
    let mut cases = Vec::new();
    let mut summands = Vec::new();
    Piece::new(&nest.ranges, nest.weight.clone(), address.cloned().unwrap_or_default()).cases(facts, &mut cases)?;
    for mut case in cases.iter().cloned() {
        if address.is_some() {
            case.weight = &case.weight * &Form::price(facts.model, 0, case.address.clone());
        }
        case.total(facts, &mut summands)?;
    }
    Ok((cases, summands))
}
