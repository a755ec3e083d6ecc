//! Counts the input cells that a program reads and the output cells that it writes, at its own size.
//!
//! Where the cells form over a million separate runs, or a simplex spans a box of that many rows, the count may be too
//! low. That keeps the floor true.

use super::Class;
use super::cells::{Cells, Union};
use crate::cost::footprint::{Sink, Site, Solid, Term, footprints, scoring_budget};
use crate::machine::Model;
use crate::machine::access::Access;
use crate::steps::Tally;
use crate::steps::{Shape, Stream};
use rung_lang::domain::Budget;
use rung_lang::program::{BufferId, Node, Root, each_node};
use rung_lang::source::Span;
use rung_lang::{Op, Program, Result};
use rustc_hash::{FxHashMap, FxHashSet};

/// The compulsory class of a program. Neither count is ever too high.
pub fn compulsory_class(subject: &impl Stream) -> Result<Class> {
    match subject.shape() {
        Shape::Program(program) => of_program(program),
        Shape::Trace(tally) => Ok(of_tally(tally)),
    }
}

fn of_program(program: &Program) -> Result<Class> {
    let mut census = Census::default();
    each_node(&program.main().body, &mut |node| {
        if let Node::Instruction(instruction) = node
            && !instruction.op.is_instruction()
            && let Root::Buffer(buffer) = instruction.operands[0].root
        {
            census.resident_views.insert(instruction.span);
            census.buffers.entry(buffer).or_default();
        }
    });
    footprints(program, Model::Dally, &mut census, &mut scoring_budget())?;
    let mut inputs = 0;
    let mut outputs = 0;
    for uses in census.buffers.into_values() {
        let [placed, delivered, mut read, written] =
            [uses.placed, uses.delivered, uses.read, uses.written].map(Union::of);
        // An input that is left as it is for the output is read then.
        read.runs.add(&mut delivered.runs.without(&written.enclosure()));
        inputs += placed.least_in_common(&read);
        outputs += delivered.least_in_common(&written);
    }
    Ok(Class::Compulsory { inputs, outputs })
}

/// A tally does not tell the tape's words from resident ones, so each of them is taken off.
fn of_tally(tally: &Tally) -> Class {
    let mut inputs = 0u64;
    let mut outputs = 0u64;
    for (_, counts) in tally.accesses.iter() {
        let has = |access: Access| counts[access as usize] > 0;
        let is_passed_on = has(Access::Deliver) && !has(Access::Write);
        inputs += u64::from(has(Access::Receive) && (has(Access::Read) || is_passed_on));
        outputs += u64::from(has(Access::Deliver) && has(Access::Write));
    }
    Class::Compulsory {
        inputs: inputs.saturating_sub(tally.ops[Op::Recv.number()]),
        outputs: outputs.saturating_sub(tally.ops[Op::Send.number()]),
    }
}

#[derive(Default)]
struct Census {
    /// Where `input` and `output` name a view.
    resident_views: FxHashSet<Span>,
    /// The buffers of those views.
    buffers: FxHashMap<BufferId, Uses>,
}

#[derive(Default)]
struct Uses {
    /// By `input`.
    placed: Cells,
    /// By `output`.
    delivered: Cells,
    /// By an instruction.
    read: Cells,
    written: Cells,
}

impl Census {
    fn cells(&mut self, site: Site, access: Access, id: Option<BufferId>) -> Option<&mut Cells> {
        let uses = self.buffers.get_mut(&id?)?;
        Some(match access {
            Access::Receive if self.resident_views.contains(&site.span) => &mut uses.placed,
            Access::Deliver if self.resident_views.contains(&site.span) => &mut uses.delivered,
            Access::Read | Access::Deliver => &mut uses.read,
            Access::Write | Access::Receive => &mut uses.written,
        })
    }
}

impl Sink for Census {
    fn touch(&mut self, site: Site, access: Access, id: Option<BufferId>, term: &Term, _: &mut Budget) -> Result<()> {
        if let Some(cells) = self.cells(site, access, id) {
            cells.add(term);
        }
        Ok(())
    }

    fn takes_solids(&self) -> bool {
        true
    }

    fn touch_solid(
        &mut self,
        site: Site,
        access: Access,
        id: Option<BufferId>,
        solid: &Solid,
        budget: &mut Budget,
    ) -> Result<()> {
        match self.cells(site, access, id) {
            Some(cells) => cells.add_solid(solid, budget),
            None => Ok(()),
        }
    }

    fn follows(&self, buffer: BufferId) -> bool {
        self.buffers.contains_key(&buffer)
    }
}
