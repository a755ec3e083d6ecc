//! Gives each access its cycle, one cycle and one link at a time, straight from the table in `rfc/tiles.md`.

use crate::steps::{TimedCell, TimedStep};
use rung_lang::limits::deeper;
use rung_lang::program::Tile;
use rung_lang::{Op, Progress, Result};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// None is empty.
pub enum Task {
    /// By its position in program order.
    Step(usize),
    InTurn(Vec<Task>),
    Together(Vec<Task>),
}

/// Fills in the cycles of a task's steps, and gives the cycle in which it ends.
pub fn run(task: &Task, steps: &mut [TimedStep], start: u64, progress: &Progress) -> Result<u64> {
    let mut order = Order { waits_for: vec![0; steps.len()], followers: vec![Vec::new(); steps.len()] };
    order.add(task, None);
    // Each is a step, and the position of its next access.
    let mut ready: BTreeSet<(usize, usize)> =
        (0..steps.len()).filter(|step| order.waits_for[*step] == 0).map(|step| (step, 0)).collect();
    let mut endings = BTreeMap::<u64, Vec<(usize, usize)>>::new();
    // For each cycle from this one on.
    let mut promised = VecDeque::<FxHashSet<Held>>::new();
    let mut now = start;
    loop {
        ready.retain(|&(step, position)| {
            let (holds, cycles) = holdings(&steps[step], position);
            if promised.len() < cycles {
                promised.resize_with(cycles, FxHashSet::default);
            }
            if holds.iter().any(|(held, delay)| promised[*delay].contains(held)) {
                return true;
            }
            for (held, delay) in holds {
                promised[delay].insert(held);
            }
            steps[step].cells[position].cycle = now;
            endings.entry(now + cycles as u64).or_default().push((step, position));
            false
        });
        if endings.is_empty() {
            return Ok(now);
        }
        progress.advance(0)?;
        promised[0].clear();
        promised.rotate_left(1);
        now += 1;
        for (step, position) in endings.remove(&now).unwrap_or_default() {
            if position + 1 < steps[step].cells.len() {
                ready.insert((step, position + 1));
            } else {
                order.release(step, steps.len(), &mut ready);
            }
        }
    }
}

/// What must end before what. The steps come first, and then a node for the end of each `par`.
struct Order {
    waits_for: Vec<usize>,
    followers: Vec<Vec<usize>>,
}

impl Order {
    /// Makes a task follow a node, and gives the node that ends it.
    fn add(&mut self, task: &Task, before: Option<usize>) -> Option<usize> {
        match task {
            Task::Step(step) => {
                self.link(before, *step);
                Some(*step)
            }
            Task::InTurn(tasks) => tasks.iter().fold(before, |before, task| deeper(|| self.add(task, before))),
            Task::Together(tasks) => {
                let end = self.waits_for.len();
                self.waits_for.push(0);
                self.followers.push(Vec::new());
                for task in tasks {
                    let last = deeper(|| self.add(task, before));
                    self.link(last, end);
                }
                Some(end)
            }
        }
    }

    fn link(&mut self, before: Option<usize>, after: usize) {
        if let Some(before) = before {
            self.followers[before].push(after);
            self.waits_for[after] += 1;
        }
    }

    /// A node has ended.
    fn release(&mut self, node: usize, steps: usize, ready: &mut BTreeSet<(usize, usize)>) {
        for follower in std::mem::take(&mut self.followers[node]) {
            self.waits_for[follower] -= 1;
            match self.waits_for[follower] {
                0 if follower < steps => drop(ready.insert((follower, 0))),
                0 => deeper(|| self.release(follower, steps, ready)),
                _ => {}
            }
        }
    }
}

/// A link from one tile to the next, or with both the same, that tile's slot. Each coordinate is a byte.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Held(u32);

impl Held {
    /// A port lies in row −1.
    fn link(from: Tile<i32>, to: Tile<i32>) -> Held {
        Held(u32::from_le_bytes([from[0] as u8, from[1] as u8, to[0] as u8, to[1] as u8]))
    }

    fn slot(tile: Tile<i32>) -> Held {
        Held::link(tile, tile)
    }
}

/// What an access holds in each cycle from its start, and how long it lasts.
fn holdings(step: &TimedStep, position: usize) -> (Vec<(Held, usize)>, usize) {
    let TimedCell { tile: owner, .. } = step.cells[position];
    let port = [owner[0], -1];
    let mut holds = Vec::new();
    let mut cross = |path: &[Tile<i32>], first_cycle: usize| {
        holds.extend(path.windows(2).zip(first_cycle..).map(|(link, cycle)| (Held::link(link[0], link[1]), cycle)));
    };
    let mut out = path(step.issuer, owner);
    let links = out.len() - 1;
    let row = owner[1] as usize;
    let (slot, cycles) = match step.op {
        Op::Recv => {
            cross(&path(port, owner), 0);
            (row + 1, row + 2)
        }
        Op::Send => {
            cross(&path(owner, port), 1);
            (0, row + 2)
        }
        _ if position < step.op.reads() => {
            cross(&out, 0);
            out.reverse();
            cross(&out, links + 1);
            (links, 2 * links + 1)
        }
        _ if links == 0 => (0, 1),
        _ => {
            cross(&out, 0);
            cross(&out, 1);
            (links + 1, links + 2)
        }
    };
    holds.push((Held::slot(owner), slot));
    (holds, cycles)
}

/// Along the row and then along the column, with both ends.
fn path(mut at: Tile<i32>, to: Tile<i32>) -> Vec<Tile<i32>> {
    let mut tiles = vec![at];
    for axis in 0..2 {
        while at[axis] != to[axis] {
            at[axis] += (to[axis] - at[axis]).signum();
            tiles.push(at);
        }
    }
    tiles
}
