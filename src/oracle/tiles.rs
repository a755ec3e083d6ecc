//! Expands a tiled program to its cycle schedule. It finds each cell's tile from the cell's offset alone.

use super::cycles::{Task, run};
use crate::steps::{Address, Polled, Scope, Step, Tally, TimedCell, TimedStep, Watch, expand_watched};
use rung_lang::mesh::{HOME, Mesh, Region};
use rung_lang::program::{BufferId, Home, Tile};
use rung_lang::{Op, Program, Progress, Result};
use smallvec::SmallVec;

/// Shows `visit` each instruction in program order, with the cycles of its accesses. Memory follows the longest
/// outermost `par`.
pub fn cycle_schedule(
    program: &Program,
    mesh: &Mesh,
    progress: &Progress,
    visit: &mut dyn FnMut(&TimedStep) -> Result<()>,
) -> Result<()> {
    let recorder = Recorder {
        program,
        mesh,
        progress,
        visit,
        tiles: vec![Vec::new(); program.buffers.len()],
        running: (HOME.map(|coordinate| coordinate as i32), Region::of_proc(program.main_id())),
        scopes: Vec::new(),
        lists: Vec::new(),
        cells: SmallVec::new(),
        steps: Vec::new(),
        now: 0,
    };
    expand_watched(program, recorder, &mut Polled::new(&mut Tally::default(), progress))
}

struct Recorder<'a> {
    program: &'a Program,
    mesh: &'a Mesh,
    progress: &'a Progress,
    visit: &'a mut dyn FnMut(&TimedStep) -> Result<()>,
    /// For each buffer, the tile of each share.
    tiles: Vec<Vec<Tile<i32>>>,
    running: (Tile<i32>, Region),
    scopes: Vec<Open>,
    /// The tasks so far of each open `par` and iteration.
    lists: Vec<Vec<Task>>,
    /// Of the instruction being expanded.
    cells: SmallVec<[TimedCell; 3]>,
    /// Those that have no cycles yet.
    steps: Vec<TimedStep>,
    now: u64,
}

enum Open {
    /// An `on` or a call, with what ran before it.
    Place((Tile<i32>, Region)),
    Par,
    Iteration,
}

impl Recorder<'_> {
    fn locate(&mut self, Address { cell, buffer }: Address) {
        let (running, region) = self.running;
        let (tile, address) = match buffer {
            Some(id) => {
                let share = &self.mesh.shares[id.0 as usize];
                let offset = cell - self.program.buffer(id).address.value();
                let tile = self.tiles[id.0 as usize][(offset / share.words.value()) as usize];
                (tile, share.address.value() + offset % share.words.value())
            }
            None => {
                let index = self.program.temporaries.iter().position(|own| own.value() == cell);
                (running, self.mesh.temporaries(region)[index.expect("it is in no buffer")].value())
            }
        };
        self.cells.push(TimedCell { tile, address: address as u32, cycle: 0 });
    }

    /// Adds a task to the open iteration. Outside any, it runs at once.
    fn add(&mut self, task: Task) -> Result<()> {
        if let Some(list) = self.lists.last_mut() {
            list.push(task);
            return Ok(());
        }
        self.now = run(&task, &mut self.steps, self.now, self.progress)?;
        self.steps.drain(..).try_for_each(|step| (self.visit)(&step))
    }
}

/// The tile of each share, in row-major order.
fn list_tiles(home: &Home, axis: usize, values: &mut [i64], tiles: &mut Vec<Tile<i32>>) {
    let Some((counter, length)) = home.axes.get(axis) else {
        for (var, value) in home.definitions() {
            values[var.index()] = value.evaluate(values);
        }
        tiles.push(evaluate(&home.tile, values));
        return;
    };
    for count in 0..length.value() {
        values[counter.index()] = count;
        list_tiles(home, axis + 1, values, tiles);
    }
}

fn evaluate([column, row]: &Tile, values: &[i64]) -> Tile<i32> {
    [column.evaluate(values) as i32, row.evaluate(values) as i32]
}

impl Watch for Recorder<'_> {
    fn declare(&mut self, id: BufferId, values: &[i64]) -> Result<()> {
        let tiles = &mut self.tiles[id.0 as usize];
        tiles.clear();
        match &self.program.buffer(id).home {
            _ if self.program.buffer(id).words.value() == 0 => {}
            Some(home) => list_tiles(home, 0, &mut values.to_vec(), tiles),
            None => tiles.push(self.running.0),
        }
        Ok(())
    }

    fn enter(&mut self, scope: Scope) {
        self.scopes.push(match scope {
            Scope::On(..) | Scope::Call(_) => Open::Place(self.running),
            Scope::Par => Open::Par,
            Scope::Iteration => Open::Iteration,
        });
        match scope {
            Scope::On(on, values) => self.running = (evaluate(&on.tile, values), Region::of_on(self.program, on)),
            Scope::Call(callee) => self.running.1 = Region::of_proc(callee),
            Scope::Par | Scope::Iteration => self.lists.push(Vec::new()),
        }
    }

    fn leave(&mut self) -> Result<()> {
        let kind = match self.scopes.pop().expect("one was entered") {
            Open::Place(outer) => {
                self.running = outer;
                return Ok(());
            }
            Open::Par => Task::Together,
            Open::Iteration => Task::InTurn,
        };
        let tasks = self.lists.pop().expect("each of those has one");
        if tasks.is_empty() { Ok(()) } else { self.add(kind(tasks)) }
    }

    fn read(&mut self, address: Address) -> Result<()> {
        self.locate(address);
        Ok(())
    }

    fn write(&mut self, address: Address, _: Op) -> Result<()> {
        self.locate(address);
        Ok(())
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        let cells = std::mem::take(&mut self.cells);
        self.steps.push(TimedStep { op: step.op, issuer: self.running.0, cells, constant: step.cell, span: step.span });
        self.add(Task::Step(self.steps.len() - 1))
    }
}
