//! Stand-ins for the instructions that the published scorer lacks.

use super::{Attempt, Cell, Frame, Item, Region, Rewriter};
use crate::loops::Rewrite;
use rung_lang::affine::{Linear, Var};
use rung_lang::program::{Constant, Instruction};
use rung_lang::{Cause, Op, Predicate, Result, Word};
use std::collections::BTreeSet;

fn instruction(op: Op, cells: &[&Cell]) -> Item {
    Item::Instruction { op, cells: cells.iter().copied().cloned().collect(), constant: 0 }
}

impl Rewriter<'_> {
    fn scratch(&mut self, offset: i64) -> Cell {
        let words = &mut self.flat.words[Region::Scratch as usize];
        *words = (offset + 1).max(*words);
        Cell { region: Region::Scratch, offset: Linear::of(offset) }
    }

    pub(super) fn skip(&mut self, words: i64, out: &mut Vec<Item>) -> Result<()> {
        if words > 0 {
            self.flat.rewrites.insert(Rewrite::Skip);
            out.push(Item::Loop { count: words, body: vec![instruction(Op::Recv, &[&self.scratch(0)])] });
        }
        self.spend(2)
    }

    pub(super) fn instruction(&mut self, original: &Instruction, frame: &Frame, out: &mut Vec<Item>) -> Attempt<()> {
        let (op, word) = (original.op, self.program.word);
        let is_arithmetic = match op {
            Op::Cmp(predicate) => !matches!(predicate, Predicate::Eq | Predicate::Ne),
            _ => matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Abs),
        };
        if word == Word::I8 || (word == Word::I32 && is_arithmetic) {
            let message = format!("loop JSON computes in f32, which cannot stand in for {} arithmetic", word.name());
            let hint = "a score does not depend on the word: export a copy of the schedule that says `word f32`";
            return Err(Cause::Unsupported.error(message).hint(hint).into());
        }
        self.spend(1)?;
        let cell = |place| Ok(Cell { region: Region::Memory, offset: self.offset(place, frame)? });
        let cells = original.operands.iter().map(cell).collect::<Attempt<Vec<_>>>()?;
        let (first, target) = (&cells[0], &cells[cells.len() - 1]);
        match (op, &original.constant) {
            (_, Some(constant)) => out.push(self.set(constant, target, frame)?),
            (Op::Input, _) => out.push(instruction(Op::Recv, &[first])),
            (Op::Output, _) => out.push(instruction(Op::Send, &[first])),
            (Op::Abs, _) => {
                self.flat.rewrites.insert(Rewrite::Abs);
                let [zero, is_negative, negated] = [0, 1, 2].map(|offset| self.scratch(offset));
                // Taking x ≤ 0 as negative makes both zeros 0 − x, which is +0.
                out.extend([
                    instruction(Op::Set, &[&zero]),
                    instruction(Op::Cmp(Predicate::Le), &[first, &zero, &is_negative]),
                    instruction(Op::Sub, &[&zero, first, &negated]),
                    instruction(Op::Select, &[&is_negative, &negated, first, target]),
                ]);
            }
            (Op::And | Op::Or | Op::Xor, _) if self.truths.joins_truths(original) => {
                self.flat.rewrites.insert(Rewrite::Logic);
                out.push(match op {
                    Op::And => instruction(Op::Select, &[first, &cells[1], first, target]),
                    Op::Or => instruction(Op::Select, &[first, first, &cells[1], target]),
                    _ => instruction(Op::Cmp(Predicate::Ne), &[first, &cells[1], target]),
                });
            }
            (Op::And | Op::Or | Op::Xor | Op::Not, _) => {
                let message =
                    format!("the published scorer has no `{}`, and arithmetic cannot reach a word's bits", op.name());
                return Err(Cause::Unsupported
                    .error(message)
                    .hint("it can be exported where it joins comparisons")
                    .into());
            }
            _ => out.push(Item::Instruction { op, cells, constant: 0 }),
        }
        Ok(())
    }

    fn set(&mut self, constant: &Constant, target: &Cell, frame: &Frame) -> Attempt<Item> {
        let mut vars = BTreeSet::new();
        constant.each_value(&mut |value| vars.extend(value.vars()));
        let values = vars.iter().map(|var| frame.values[var.index()].clone()).collect::<Attempt<Vec<_>>>()?;
        let counters: BTreeSet<Var> = values.iter().flat_map(Linear::vars).collect();
        let (program, mut point) = (self.program, vec![0; vars.last().map_or(0, |last| last.index() + 1)]);
        let mut evaluate = |at: &[i64]| {
            vars.iter().zip(&values).for_each(|(var, value)| point[var.index()] = value.evaluate(at));
            constant.evaluate(program, &point)
        };
        let Some(&innermost) = counters.last() else {
            return Ok(Item::Instruction { op: Op::Set, cells: vec![target.clone()], constant: evaluate(&[]) });
        };
        if !self.uses_tables {
            return Err(super::Stop::Cut(innermost, None));
        }
        self.flat.rewrites.insert(Rewrite::Tabulated);
        let (mut offset, mut entries) = (Linear::of(self.constants.len() as i64), 1i64);
        let mut strides = Vec::new();
        for counter in counters.into_iter().rev() {
            offset.add_term(counter, entries)?;
            strides.push((counter.index(), entries));
            entries = entries.saturating_mul(self.counts[counter.index()]);
        }
        self.spend(entries as usize)?;
        let mut at = vec![0; self.counts.len()];
        for entry in 0..entries {
            strides.iter().for_each(|&(depth, stride)| at[depth] = entry / stride % self.counts[depth]);
            self.constants.push(evaluate(&at));
        }
        Ok(instruction(Op::Copy, &[&Cell { region: Region::Constants, offset }, target]))
    }
}
