//! The ways in which a step touches a cell, which machines price apart.

use rung_lang::Op;

/// What an instruction does to one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    /// As an operand.
    Read,
    /// As a result.
    Write,
    /// The write of a `recv` or an `input`.
    Receive,
    /// The read of a `send` or an `output`.
    Deliver,
}

/// Words on a tape take turns at this many ports.
pub const PORTS: usize = rung_lang::mesh::COLUMNS as usize;

impl Access {
    /// In the order of their indices.
    pub const ALL: [Access; 4] = [Access::Read, Access::Write, Access::Receive, Access::Deliver];

    /// What an instruction does to its sources.
    #[inline]
    pub fn of_source(op: Op) -> Access {
        if op.writes() { Access::Read } else { Access::Deliver }
    }

    /// What an instruction does to its target.
    #[inline]
    pub fn of_target(op: Op) -> Access {
        if matches!(op, Op::Recv | Op::Input) { Access::Receive } else { Access::Write }
    }

    /// What an instruction does to the operand at this position, where the target follows the sources.
    pub fn at(op: Op, position: usize) -> Access {
        if position < op.reads() { Access::of_source(op) } else { Access::of_target(op) }
    }

    /// Whether the cell's value leaves it.
    pub fn reads(self) -> bool {
        matches!(self, Access::Read | Access::Deliver)
    }

    /// In the plural, as JSON has it.
    pub fn name(self) -> &'static str {
        ["reads", "writes", "receives", "sends"][self as usize]
    }
}
