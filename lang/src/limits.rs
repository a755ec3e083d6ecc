//! Every bound on a program's size. Passing one ends in a diagnostic, never in a hang.

/// The highest address.
pub const ADDRESS: i64 = 1 << 40;
/// The magnitude of any value that follows loop indices. Sums of two such values still fit 64 bits.
pub const INDEX: i64 = 1 << 61;
/// Bytes in one schedule file.
pub const SOURCE_BYTES: usize = 1 << 26;
/// Files in one schedule, with its imports.
pub const FILES: usize = 256;
/// Errors of syntax, or unknown names, that are reported together.
pub const ERRORS: usize = 20;
/// Brackets and blocks inside one another.
pub const NESTING: usize = 200;
/// Operators along one path of an expression, as in a long sum.
pub const EXPRESSION_DEPTH: usize = 2_000;
/// Axes of one view.
pub const AXES: usize = 32;
/// Calls inside one another.
pub const CALL_DEPTH: usize = 20_000;
/// Calls and the blocks around them, inside one another.
pub const OPEN_BLOCKS: usize = 10 * CALL_DEPTH;
/// Instructions, loops and calls after unrolling and copying procedures.
pub const ELABORATED_SIZE: usize = 3_000_000;
/// Bytes that those take. Only nodes of unusual width, such as calls with many arguments, reach
/// this first.
pub const PROGRAM_BYTES: usize = 1_200_000_000;
/// Statements, operators and list items evaluated during elaboration.
pub const EVALUATIONS: usize = 20_000_000;
/// Operators in one constant or test that follows loop indices.
pub const FORMULA_SIZE: usize = 4_096;
/// Items in one list, nested ones included.
pub const LIST_ITEMS: usize = 1 << 22;
/// Entries in all constant tables together.
pub const TABLE_ENTRIES: usize = 1 << 24;
/// Operators evaluated to fill all constant tables.
pub const TABLE_WORK: usize = 1 << 28;
/// Separate runs of table entries that have no value.
pub const TABLE_HOLES: usize = 1 << 20;
/// Convex cases into which one index test may fall.
pub const TEST_CASES: usize = 4_096;
/// Different values of the loop indices that steer how one mode uses the tape.
pub const TAPE_SETTINGS: u64 = 1 << 20;
/// Steps of reasoning about index sets in each static check.
pub const PROOF_STEPS: u64 = 20_000_000;
/// Steps of a walk at concrete indices: for unwritten cells, or for the words that arms use.
pub const WALK_STEPS: u64 = 150_000_000;
/// Nodes and operands of a tiled program, once the calls that reach other tiles are inlined.
pub const INLINED_SIZE: usize = 2_000_000;
/// Steps of a walk over a tiled program at concrete tiles.
pub const MESH_STEPS: u64 = 150_000_000;

/// The most stack that any pass uses between two calls of `deeper`.
pub(crate) const STACK_RESERVE: usize = 256 << 10;
const FRESH_STACK: usize = 8 << 20;

/// Runs one level of a recursion that follows the program's nesting, on a fresh stack if this one
/// is nearly full.
pub fn deeper<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(STACK_RESERVE, FRESH_STACK, level)
}
