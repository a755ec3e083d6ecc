//! The multiset of addresses that each operand touches, as a sum of boxes and solids.
//! `rfc/scoring.md` gives the method.
//!
//! Procedures are walked once each, callers first. A call only adds to the footprint of the addresses at which each
//! of the callee's views starts; an operand in a view is then that footprint times its own.
//!
//! A `Program` holds a procedure once for each set of static arguments and each *layout*, which is the strides of its
//! views. So Strassen's product at 8192 has 13 copies in 169 layouts. A callee whose sizes follow loop indices is
//! inlined or, if it is large, walked once for each value of them. A small callee is also inlined where one of its
//! views starts all over a large solid.
//!
//! As a polynomial in `x`, whose exponents are addresses, a box is
//!
//! ```text
//! weight · x^base · Π_k Σ_{t < count_k} C(t, degree_k) · x^(stride_k · t)
//! ```
//!
//! In a rectangular nest each loop is one factor of degree 0, or part of the weight if its stride is 0. Any other nest
//! has its blocking undone (`tiles`), and is cut into convex pieces with polynomial weights (`piece`). These steps then
//! repeat until each piece is a box or a solid. Each keeps the total weight at every address.
//!
//! | Where | Step |
//! |---|---|
//! | `min`, `max`, an index test | Split into cases, or bound by both sides |
//! | A loop that moves no address | Sum it by Faulhaber's formula. If its bounds are fractions, first split by remainders |
//! | A fraction with a large divisor, as in `32 K ≤ j` | Write `j` as two digits, and round the low one away |
//! | Two parallel bounds close together | Change variables, which turns an equality, a band or a quotient into a box |
//! | Strides that overlap | Take a step of Euclid's algorithm on them |
//! | A ragged last block | Split it off |
//! | A bit map that sweeps an aligned block, from an index used nowhere else | Replace it by the block that it maps to |
//! | Any other `bitrev` or `xor` | Cut the range into aligned blocks and the index into bits |
//! | Bounds that tie only indices which move the address | Make a solid |
//! | Anything else | Take the shortest index value by value |
//!
//! A nest whose bounding box has at most 2^24 rows may take about as many such steps as listing its rows would, and
//! past that its rows are listed (`points`). A larger nest that runs long is begun again with its blocking kept, and
//! cut down to boxes.

mod bit_maps;
mod boxes;
mod calls;
mod charge;
mod contest;
mod cuts;
mod intake;
mod levels;
mod modes;
mod piece;
mod points;
mod polynomial;
mod ports;
mod pricing;
mod rows;
mod solid;
mod starts;
mod tape;
mod term;
mod tiles;
mod walk;

pub use boxes::{Boxes, boxes, count};
pub use intake::{Intake, received_before};
pub use ports::fetched_ports;
pub use pricing::{Pricer, each_band};
pub use solid::Solid;
pub use term::{Factor, Term};
pub use walk::{CASE_STEPS, footprints};

use crate::machine::access::Access;
use crate::support::limits;
use dashu_int::IBig;
use rung_lang::domain::Budget;
use rung_lang::program::{BufferId, ProcId};
use rung_lang::source::Span;
use rung_lang::{Op, Result};

/// Where in the program something is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub proc: ProcId,
    pub span: Span,
}

/// What one operand of a tiled program pays to cross links.
pub struct Carriage {
    pub site: Site,
    /// The same place in the plan, which knows the calls that lead there.
    pub act: rung_lang::mesh::Site,
    pub access: Access,
    pub buffer: BufferId,
    pub energy: IBig,
}

pub trait Sink {
    /// Part of an operand's footprint. A temporary has no buffer.
    fn touch(
        &mut self,
        site: Site,
        access: Access,
        buffer: Option<BufferId>,
        term: &Term,
        budget: &mut Budget,
    ) -> Result<()>;

    /// Whether it has `touch_solid`. If not, it gets only boxes, which may be one for each row.
    fn takes_solids(&self) -> bool {
        false
    }

    /// A part that is no box.
    fn touch_solid(&mut self, _: Site, _: Access, _: Option<BufferId>, _: &Solid, _: &mut Budget) -> Result<()> {
        unreachable!("only a sink that takes solids is given one")
    }

    /// It comes after all footprints.
    fn carry(&mut self, _carriage: Carriage) {}

    /// Instructions executed.
    fn execute(&mut self, _site: Site, _count: &IBig) {}

    /// Footprints that the sink would ignore are not worked out.
    fn wants(&self, _access: Access) -> bool {
        true
    }

    /// Likewise for those in one buffer.
    fn follows(&self, _buffer: BufferId) -> bool {
        true
    }
}

/// How often each thing is done.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// By `Op::number`.
    pub ops: [IBig; Op::COUNT],
    /// Words of the tape that `skip` passes over.
    pub skipped_words: IBig,
    /// Encounters of a `mode`.
    pub selections: IBig,
    /// Loop iterations that are charged a fetch.
    pub iterations: IBig,
    /// Calls, and the other loop iterations. They are free, but take time to expand.
    pub detours: IBig,
}

impl Counts {
    /// How often one opcode is executed.
    pub fn of(&self, op: Op) -> &IBig {
        &self.ops[op.number()]
    }

    /// Each word of `recv`, `send` and `skip` is one; `input` and `output` are none.
    pub fn instructions(&self) -> IBig {
        Op::OPCODES.iter().map(|op| self.of(*op)).sum::<IBig>() + &self.skipped_words + &self.selections
    }

    /// What the expander has to go through.
    pub fn expansion_steps(&self) -> IBig {
        self.ops.iter().chain([&self.selections, &self.iterations, &self.detours]).sum()
    }

    /// How many there are of one kind.
    pub fn accesses(&self, access: Access) -> IBig {
        let per_op = |op: Op| match access.reads() {
            true => op.reads() * usize::from(Access::of_source(op) == access),
            false => usize::from(op.writes() && Access::of_target(op) == access),
        };
        let by_ops: IBig =
            Op::OPCODES.into_iter().chain([Op::Input, Op::Output]).map(|op| self.of(op) * per_op(op)).sum();
        if access == Access::Read { by_ops + &self.selections } else { by_ops }
    }

    /// Of every kind.
    pub fn all_accesses(&self) -> IBig {
        Access::ALL.into_iter().map(|access| self.accesses(access)).sum()
    }

    /// Resident inputs and received words.
    pub fn fetched_words(&self) -> IBig {
        self.of(Op::Input) + self.of(Op::Recv)
    }

    /// The length of the input, skipped words included.
    pub fn input_words(&self) -> IBig {
        self.fetched_words() + &self.skipped_words
    }

    /// Whether any word passes by the tapes.
    pub fn streams(&self) -> bool {
        !(self.of(Op::Recv).is_zero() && self.of(Op::Send).is_zero() && self.skipped_words.is_zero())
    }

    /// Resident outputs and sent words.
    pub fn output_words(&self) -> IBig {
        self.of(Op::Output) + self.of(Op::Send)
    }
}

pub fn scoring_budget() -> Budget {
    let hint = "make the loops around this rectangular, or give each map a whole range and an index of its own";
    Budget::new(limits::SCORING_STEPS, "this footprint is too irregular to sum within the limit on scoring work", hint)
}
