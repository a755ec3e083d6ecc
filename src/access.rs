//! The ways in which a step touches a cell, which machines price apart.

use rung_lang::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    Read,
    Write,
    /// The write of a `recv` or an `input`.
    Receive,
    /// The read of a `send` or an `output`.
    Deliver,
}

/// Words on a tape take turns at this many ports.
pub const PORTS: usize = 250;

impl Access {
    pub const ALL: [Access; 4] = [Access::Read, Access::Write, Access::Receive, Access::Deliver];

    #[inline]
    pub fn of_source(op: Op) -> Access {
        if op.writes() { Access::Read } else { Access::Deliver }
    }

    #[inline]
    pub fn of_target(op: Op) -> Access {
        if matches!(op, Op::Recv | Op::Input) { Access::Receive } else { Access::Write }
    }

    pub fn reads(self) -> bool {
        matches!(self, Access::Read | Access::Deliver)
    }

    pub fn name(self) -> &'static str {
        ["reads", "writes", "receives", "sends"][self as usize]
    }
}
