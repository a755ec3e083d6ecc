//! Walks a program in order and gives each instruction its addresses.

use super::{Observer, Step};
use rung_lang::limits::deeper;
use rung_lang::program::{BufferId, Call, Claim, Constant, Instruction, Loop, LoopKind, Node, On, Place, ProcId, Root};
use rung_lang::{Checked, Op, Program, Result};

/// Expands a program, in memory that does not grow with its length.
pub fn expand(program: &Checked, observer: &mut impl Observer) -> Result<()> {
    expand_watched(program, Unwatched, observer)
}

/// The same for a program that may be faulty, with a watch that finds each fault when it comes.
pub fn expand_watched(program: &Program, watch: impl Watch, observer: &mut impl Observer) -> Result<()> {
    let main = program.main();
    let mut activation = Activation { values: vec![0; main.ranges.len()], views: Vec::new() };
    let mut expander = Expander { program, watch };
    expander.block(&main.body, &mut activation, observer).map_err(|error| error.within(&program.sources))
}

/// An address, and the buffer that it must lie in. A temporary has none.
#[derive(Clone, Copy)]
pub struct Address {
    pub cell: i64,
    pub buffer: Option<BufferId>,
}

/// A stretch of a run that matters to a tiled program.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// With the values of the variables.
    On(&'a On, &'a [i64]),
    Call(ProcId),
    Par,
    /// Of a `par`.
    Iteration,
}

/// Sees what the static checks are about, which a stream of steps no longer shows. By default it accepts all.
pub trait Watch {
    /// How many buffers are live, so that a block can end the lives that it began.
    fn live_buffers(&self) -> usize {
        0
    }

    fn end_lives(&mut self, _kept: usize) {}

    fn declare(&mut self, _buffer: BufferId, _values: &[i64]) -> Result<()> {
        Ok(())
    }

    fn enter(&mut self, _scope: Scope) {}

    /// The scope that was entered last ends.
    fn leave(&mut self) -> Result<()> {
        Ok(())
    }

    /// The instruction whose reads and write it has just seen.
    fn step(&mut self, _step: &Step) -> Result<()> {
        Ok(())
    }

    fn read(&mut self, _address: Address) -> Result<()> {
        Ok(())
    }

    fn write(&mut self, _address: Address, _op: Op) -> Result<()> {
        Ok(())
    }

    fn claim(&mut self, _claim: &Claim, _values: &[i64]) -> Result<()> {
        Ok(())
    }

    fn constant(&mut self, _constant: &Constant, _values: &[i64]) -> Result<()> {
        Ok(())
    }
}

struct Unwatched;

impl Watch for Unwatched {}

struct Expander<'a, W> {
    program: &'a Program,
    watch: W,
}

/// One call of a procedure.
struct Activation {
    values: Vec<i64>,
    /// The first cell of each view.
    views: Vec<Address>,
}

impl<W: Watch> Expander<'_, W> {
    fn block<O: Observer + ?Sized>(&mut self, nodes: &[Node], call: &mut Activation, observer: &mut O) -> Result<()> {
        let live = self.watch.live_buffers();
        let mut has_moved = false;
        for node in nodes {
            let done = match node {
                Node::Instruction(instruction) => self.instruction(instruction, call, observer),
                Node::On(on) => {
                    self.watch.enter(Scope::On(on, &call.values));
                    has_moved = true;
                    Ok(())
                }
                _ => self.control(node, call, observer),
            };
            done.map_err(|error| error.at(node.span().unwrap_or_default()))?;
        }
        self.watch.end_lives(live);
        if has_moved { self.watch.leave() } else { Ok(()) }
    }

    fn control<O: Observer + ?Sized>(&mut self, node: &Node, call: &mut Activation, observer: &mut O) -> Result<()> {
        match node {
            Node::Instruction(_) | Node::On(_) => unreachable!("`block` handles these"),
            Node::Skip { words, span } => observer.skip(words.evaluate(&call.values) as u64, *span),
            Node::Loop(repeat) if repeat.is_parallel => {
                self.within(Scope::Par, |this| this.repeat(repeat, call, observer))
            }
            Node::Loop(repeat) => self.repeat(repeat, call, observer),
            Node::If { test, then, otherwise, .. } => {
                let arm = if test.holds(&call.values) { then } else { otherwise };
                self.block(arm, call, observer)
            }
            Node::Mode { selector, arms, .. } => {
                let selector = self.address(selector, call);
                self.watch.read(selector)?;
                let mut previewer = Expander { program: self.program, watch: Unwatched };
                let preview = &mut |arm: usize, other: &mut dyn Observer| previewer.block(&arms[arm], call, other);
                let arm = observer.choose(selector.cell as u64, arms.len(), preview)?;
                self.block(&arms[arm], call, observer)
            }
            Node::Call(inner) => self.call(inner, call, observer),
            Node::Block(body) => self.block(body, call, observer),
            Node::Declare(id) => self.watch.declare(*id, &call.values),
            Node::Let { var, value, .. } => {
                call.values[var.index()] = value.evaluate(&call.values);
                Ok(())
            }
            Node::Claim(claim) => self.watch.claim(claim, &call.values),
        }
    }

    fn repeat<O: Observer + ?Sized>(&mut self, repeat: &Loop, call: &mut Activation, observer: &mut O) -> Result<()> {
        for count in 0..repeat.trips.evaluate(&call.values) {
            call.values[repeat.counter.index()] = count;
            observer.jump(!matches!(repeat.kind, LoopKind::Rows))?;
            let done = match repeat.is_parallel {
                true => self.within(Scope::Iteration, |this| this.block(&repeat.body, call, observer)),
                false => self.block(&repeat.body, call, observer),
            };
            done.map_err(|error| match &repeat.kind {
                LoopKind::Written(index) => error.when(&index.0, index.1.evaluate(&call.values)),
                _ => error,
            })?;
        }
        Ok(())
    }

    fn call<O: Observer + ?Sized>(&mut self, call: &Call, caller: &Activation, observer: &mut O) -> Result<()> {
        observer.jump(false)?;
        let callee = self.program.proc(call.callee);
        let mut values = Vec::with_capacity(callee.ranges.len());
        values.extend(call.scalars.iter().map(|scalar| scalar.evaluate(&caller.values)));
        values.resize(callee.ranges.len(), 0);
        let views = call.views.iter().map(|view| self.address(view, caller)).collect();
        let mut inner = Activation { values, views };
        let body = |this: &mut Self| deeper(|| this.block(&callee.body, &mut inner, observer));
        self.within(Scope::Call(call.callee), body).map_err(|error| error.called_from(call.span))
    }

    fn within(&mut self, scope: Scope, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.watch.enter(scope);
        inside(self)?;
        self.watch.leave()
    }

    #[inline]
    fn address(&self, place: &Place, call: &Activation) -> Address {
        let first = match place.root {
            Root::Buffer(id) => Address { cell: self.program.buffer(id).address.value(), buffer: Some(id) },
            Root::Argument(index) => call.views[index as usize],
            Root::Temporary(index) => Address { cell: self.program.temporaries[index as usize].value(), buffer: None },
        };
        Address { cell: first.cell.wrapping_add(place.offset.evaluate(&call.values)), ..first }
    }

    #[inline]
    fn instruction<O>(&mut self, instruction: &Instruction, call: &Activation, observer: &mut O) -> Result<()>
    where
        O: Observer + ?Sized,
    {
        let mut step = Step { op: instruction.op, target: 0, sources: [0; 3], cell: 0, span: instruction.span };
        for (source, place) in step.sources.iter_mut().zip(instruction.sources()) {
            let address = self.address(place, call);
            self.watch.read(address)?;
            *source = address.cell as u64;
        }
        if let Some(place) = instruction.target() {
            let address = self.address(place, call);
            self.watch.write(address, instruction.op)?;
            step.target = address.cell as u64;
        }
        if let Some(constant) = &instruction.constant {
            self.watch.constant(constant, &call.values)?;
            step.cell = constant.evaluate(self.program, &call.values);
        }
        self.watch.step(&step)?;
        observer.step(&step)
    }
}
