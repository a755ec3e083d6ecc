//! In a tiled program, word `k` of each tape must be handled in column `k % 250`, in a cell of the
//! running tile.
//!
//! A stretch of a run is right by itself if each of its words is one column on from the last. So it
//! is summed up by its first column and its count of words, and stretches join in constant time.

use crate::affine::{Index, Var};
use crate::diagnostic::{Cause, Result};
use crate::domain::Budget;
use crate::limits;
use crate::mesh::{Act, COLUMNS, Fold, Marked, Plan, Site, fold};
use crate::program::{Program, Tile};
use crate::word::Op;
use smallvec::smallvec;
use std::rc::Rc;

pub fn follow(program: &Program) -> Result<()> {
    let Some(mesh) = &program.mesh else { return Ok(()) };
    let what = "cannot settle whether each word of the tape is at its port";
    let mut budget = Budget::new(limits::MESH_STEPS, what, "use the tape in whole rounds of 250 words");
    for (op, tape) in [(Op::Recv, "input"), (Op::Send, "output")] {
        let (whole, _) = fold(&mesh.plan, &mut Tape { plan: &mesh.plan, op }, &mut budget)?;
        let Some(whole) = whole else { continue };
        let (word, port) = match &whole.stray {
            _ if whole.first.column != 0 => (&whole.first, 0),
            Some((word, port)) => (word, *port),
            None => continue,
        };
        let passage = format!("word {} of the {tape} passes port {port}", word.position);
        let error = Cause::Port.error(format!("{passage}, but this runs in column {}", word.column));
        let error = error.hint("word k of a tape is handled on a tile of column k % 250; copy it to or from there");
        return Err(mesh.plan.witness(mesh.plan.locate(error, word.site), &word.counts()));
    }
    Ok(())
}

struct Tape<'a> {
    plan: &'a Plan,
    op: Op,
}

/// The words of a stretch that has some.
#[derive(Clone)]
struct Stretch {
    /// It saturates.
    words: u128,
    /// The same modulo the ports.
    advance: i64,
    first: Word,
    /// The first word that is not one column on from the last, and the port that it passes.
    stray: Option<(Word, i64)>,
}

#[derive(Clone)]
struct Word {
    /// In its stretch.
    position: u128,
    column: i64,
    site: Site,
    path: Option<Rc<Step>>,
}

/// An amount to add to a counter, on the way from a stretch down to one of its words.
struct Step {
    counter: Var,
    amount: i64,
    inner: Option<Rc<Step>>,
}

impl Word {
    fn after(&self, words: u128) -> Word {
        Word { position: self.position.saturating_add(words), ..self.clone() }
    }

    fn step(&mut self, counter: Var, amount: i64) {
        self.path = Some(Step { counter, amount, inner: self.path.take() }.into());
    }

    /// Outermost first.
    fn counts(&self) -> Vec<(Var, i64)> {
        let mut counts: Vec<(Var, i64)> = Vec::new();
        for step in std::iter::successors(self.path.as_deref(), |step| step.inner.as_deref()) {
            match counts.last_mut() {
                Some((counter, count)) if *counter == step.counter => *count += step.amount,
                _ => counts.push((step.counter, step.amount)),
            }
        }
        counts
    }
}

impl Stretch {
    fn next_port(&self) -> i64 {
        (self.first.column + self.advance) % COLUMNS
    }

    fn append(&mut self, next: &Stretch) {
        if self.stray.is_none() {
            self.stray = match &next.stray {
                _ if next.first.column != self.next_port() => Some((next.first.after(self.words), self.next_port())),
                Some((word, port)) => Some((word.after(self.words), *port)),
                None => None,
            };
        }
        self.words = self.words.saturating_add(next.words);
        self.advance = (self.advance + next.advance) % COLUMNS;
    }
}

impl Fold for Tape<'_> {
    type Mark = Site;
    type Summary = Option<Stretch>;

    const ENTERS_ROUTINES: bool = false;

    /// The running column, and how far from the running tile the cell is.
    fn marks(&mut self, act: &Act, running: &Tile) -> Result<Vec<Marked<Site>>> {
        match act {
            Act::Instruction { op, cells, site } if *op == self.op => {
                let [across, up]: [Index; 2] = cells[0].displacement(running)?;
                Ok(vec![Marked { mark: *site, forms: smallvec![running[0].clone(), across, up] }])
            }
            _ => Ok(Vec::new()),
        }
    }

    fn leaf(&mut self, site: &Site, values: &[i64]) -> Result<Option<Stretch>> {
        let &[column, across, up] = values else { unreachable!("`marks` gives three forms") };
        if [across, up] != [0, 0] {
            let distance = format!("this one is {across} column(s) and {up} row(s) away");
            let error =
                Cause::Port.error(format!("`{}` needs a cell of the running tile, and {distance}", self.op.name()));
            return Err(self.plan.locate(error.hint("use a cell of this tile, and copy the word"), *site));
        }
        let first = Word { position: 0, column, site: *site, path: None };
        Ok(Some(Stretch { words: 1, advance: 1, first, stray: None }))
    }

    fn sequence(&mut self, parts: &[Option<Stretch>]) -> Result<Option<Stretch>> {
        let mut parts = parts.iter().flatten();
        let Some(mut whole) = parts.next().cloned() else { return Ok(None) };
        for part in parts {
            whole.append(part);
        }
        Ok(Some(whole))
    }

    fn repeat(&mut self, part: Option<Stretch>, times: u64, counter: Var, step: i64) -> Result<Option<Stretch>> {
        let Some(once) = part else { return Ok(None) };
        // Any fault shows by the start of the second time.
        let mut second = once.clone();
        second.first.step(counter, step);
        let mut twice = once.clone();
        twice.append(&second);
        let words = once.words.saturating_mul(times.into());
        let advance = once.advance * (times % COLUMNS as u64) as i64 % COLUMNS;
        Ok(Some(Stretch { words, advance, ..twice }))
    }

    fn iteration(&mut self, part: Option<Stretch>, counter: Var, count: i64) -> Option<Stretch> {
        let mut part = part?;
        part.first.step(counter, count);
        if let Some((word, _)) = &mut part.stray {
            word.step(counter, count);
        }
        Some(part)
    }
}
