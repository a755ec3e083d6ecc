//! Counts every access, one at a time.

use super::{AddressMap, MeshTally, Observer, Step};
use crate::machine::access::{Access, PORTS};
use rung_lang::source::Span;
use rung_lang::{Op, Result};

#[derive(Clone, Debug)]
pub struct Tally {
    /// Indexed by `Access`.
    pub accesses: AddressMap<[u64; 4]>,
    /// Instructions other than `skip`, by `Op::number`.
    pub ops: [u64; Op::COUNT],
    pub skips: u64,
    pub skipped_words: u128,
    pub selections: u64,
    pub iterations: u64,
    pub detours: u64,
    /// Words fetched from each port, and words sent to it.
    pub received: [u64; PORTS],
    pub delivered: [u64; PORTS],
    /// Only for a cycle schedule on the grid's processors.
    pub mesh: Option<Box<MeshTally>>,
    pub(super) input_port: usize,
    pub(super) output_port: usize,
}

impl Default for Tally {
    fn default() -> Tally {
        Tally {
            accesses: AddressMap::default(),
            ops: [0; Op::COUNT],
            skips: 0,
            skipped_words: 0,
            selections: 0,
            iterations: 0,
            detours: 0,
            received: [0; PORTS],
            delivered: [0; PORTS],
            mesh: None,
            input_port: 0,
            output_port: 0,
        }
    }
}

impl Tally {
    pub fn top_address(&self) -> u64 {
        self.accesses.iter().map(|(address, _)| address).max().unwrap_or(0)
    }

    /// Of a trace. A `skip` of any length is one.
    pub fn instruction_lines(&self) -> u64 {
        Op::OPCODES.iter().map(|op| self.ops[op.number()]).sum::<u64>() + self.skips
    }

    /// The read of a mode's selector.
    pub fn select(&mut self, address: u64) {
        self.selections += 1;
        self.accesses.at(address)[Access::Read as usize] += 1;
    }
}

impl Observer for Tally {
    #[inline(always)]
    fn step(&mut self, step: &Step) -> Result<()> {
        self.ops[step.op.number()] += 1;
        for address in step.sources() {
            self.accesses.at(*address)[Access::of_source(step.op) as usize] += 1;
        }
        if !step.op.writes() {
            self.delivered[self.output_port] += 1;
            self.output_port = (self.output_port + 1) % PORTS;
            return Ok(());
        }
        let access = Access::of_target(step.op);
        self.accesses.at(step.target)[access as usize] += 1;
        if access == Access::Receive {
            self.received[self.input_port] += 1;
            self.input_port = (self.input_port + 1) % PORTS;
        }
        Ok(())
    }

    fn skip(&mut self, words: u64, _: Span) -> Result<()> {
        self.skips += 1;
        self.skipped_words += u128::from(words);
        self.input_port = (self.input_port + (words % PORTS as u64) as usize) % PORTS;
        Ok(())
    }

    fn jump(&mut self, is_fetched: bool) -> Result<()> {
        if is_fetched {
            self.iterations += 1;
        } else {
            self.detours += 1;
        }
        Ok(())
    }
}
