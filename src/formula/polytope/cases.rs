//! Removes minima, maxima, tests and maps from a piece, leaving convex cases.

use super::Piece;
use crate::formula::facts::{Facts, unsupported};
use crate::formula::form::{Atom, Form, Operator};
use rung_lang::Result;
use rung_lang::limits::deeper;
use rung_lang::maps::BitMap;

impl Piece {
    /// The convex cases, or an error if something in the nest is not affine.
    pub fn cases(mut self, facts: &mut Facts, out: &mut Vec<Piece>) -> Result<()> {
        facts.budget.spend(10)?;
        if self.weight.is_zero() {
            return Ok(());
        }
        let Some(atom) = self.constraints.iter().chain([&self.weight, &self.address]).find_map(innermost_operator)
        else {
            out.extend(self.simplify(facts)?.then_some(self));
            return Ok(());
        };
        let Atom::Apply(operator, arguments) = &atom else { unreachable!("it is an operator") };
        let (first, last) = (arguments[0].clone(), arguments[arguments.len() - 1].clone());
        let (test, outcomes) = match operator {
            Operator::Holds => (first, [1.into(), 0.into()]),
            Operator::Min => (&last - &first, [first, last]),
            Operator::Max => (&first - &last, [first, last]),
            _ => {
                self.absorb_map(&atom, operator.bit_map().ok_or_else(|| unsupported("a quotient"))?, arguments, facts)?;
                return deeper(|| self.cases(facts, out));
            }
        };
        for (constraint, outcome) in [test.clone(), -&test - &1.into()].into_iter().zip(outcomes) {
            let mut case = self.clone();
            case.substitute(&atom, &outcome);
            case.constraints.push(constraint);
            deeper(|| case.cases(facts, out))?;
        }
        Ok(())
    }

    /// A counter used for nothing else that sweeps a fixed fraction of a map's domain, aligned, gives a progression.
    fn absorb_map(&mut self, atom: &Atom, map: BitMap, arguments: &[Form], facts: &mut Facts) -> Result<()> {
        let [index, mask, size] = arguments else { unreachable!("a map has three arguments") };
        let partial = || unsupported("a map on part of its domain");
        let counter =
            self.counters.iter().find(|counter| index.coefficient(counter) == 1.into()).ok_or_else(partial)?.clone();
        let start = index - &counter.clone().into();
        let bounds: Vec<&Form> = self.constraints.iter().filter(|constraint| constraint.mentions(&counter)).collect();
        let [lower, upper] = bounds[..] else { return Err(partial()) };
        let count = upper + &counter.clone().into() + &1.into();
        let blocks =
            count.inverse().and_then(|inverse| (size * &inverse).integer()).filter(|blocks| blocks.count_ones() == 1);
        let block = count.inverse().and_then(|inverse| (&start * &inverse).integer());
        let is_alone = !self.address.substitute(atom, &0.into()).mentions(&counter) && !self.weight.mentions(&counter);
        let (Some(blocks), Some(block), true) =
            (blocks, block, is_alone && *lower == counter.clone().into() && !count.has_counter())
        else {
            return Err(partial());
        };
        let masked = if blocks == 1 { 0 } else { facts.quotient(mask, &count).and_then(|top| facts.pin(&top))? };
        let (image, counter) = (Form::from(map.apply(block, masked, blocks)), Form::from(counter));
        self.substitute(
            atom,
            &if map == BitMap::Reverse { image + &(counter * &blocks.into()) } else { image * &count + &counter },
        );
        Ok(())
    }
}

/// An operator on counters that has no other inside it.
fn innermost_operator(form: &Form) -> Option<Atom> {
    let atom = form
        .atoms()
        .find(|atom| matches!(atom, Atom::Apply(..)) && atom.has(&|inner| matches!(inner, Atom::Counter(_))))?;
    atom.inner().into_iter().find_map(innermost_operator).or_else(|| Some(atom.clone()))
}
