//! Makes a draft from a placed trace.

use super::{Change, Draft, EMPTY, NOWHERE, Node, Slot};
use crate::cleaning::originals;
use crate::placement::Placed;
use crate::rings::Rings;
use crate::search::crowding::{Claim, Crowding, Watched};
use crate::values::Id;
use rung_lang::Op;
use smallvec::SmallVec;

/// Slots for each instruction.
const SPACING: usize = 2;
/// Slots times watched rings. Each takes 8 bytes.
const WATCHED_GAPS: usize = 1 << 24;
/// Rings beyond the last one in use that values may move to.
const SPARE_RINGS: usize = 2;

impl<'a> Draft<'a> {
    /// `first_fine` is as for `Crowding::new`.
    pub fn new(placed: &Placed, rings: &'a Rings, most_lines: usize, first_fine: f32) -> Draft<'a> {
        let values = &placed.values;
        let those = |is_wanted: fn(Op) -> bool| -> Vec<Id> {
            (0..).zip(values).filter(|(_, value)| is_wanted(value.op)).map(|(id, _)| id).collect()
        };
        let capacity = most_lines.max(values.len());
        let mut slots = vec![EMPTY; SPACING * (those(Op::is_instruction).len() + 1) + 1];
        let mut nodes: Vec<Node> = Vec::with_capacity(capacity);
        let mut readers = vec![SmallVec::new(); capacity];
        let mut families = vec![SmallVec::new(); values.len()];
        let mut slot = 0;
        for ((id, value), family) in (0..).zip(values).zip(originals(values)) {
            if value.op.is_instruction() {
                slot += SPACING as Slot;
                slots[slot as usize] = id;
            } else if value.op == Op::Output {
                slot = slots.len() as Slot - 1;
            }
            for source in value.sources() {
                nodes[*source as usize].last_read = slot;
                nodes[*source as usize].accesses += rings.source_charge(value.op);
                readers[*source as usize].push(id);
            }
            families[family as usize].push(id);
            let ring = rings.ring_of(placed.cells[id as usize]) as u32;
            let accesses = rings.target_charge(value.op);
            let claim = Claim::default();
            nodes.push(Node { value: *value, slot, last_read: 0, ring, accesses, family, claim, stamp: 0 });
        }
        for node in &mut nodes {
            node.claim = node.wanted_claim();
        }

        let step = rings.least_step() as f32;
        let prices: Vec<f32> = rings.all().iter().map(|ring| ring.price as f32 / step).collect();
        let mut watched = worths(&nodes, rings, &prices, slots.len());
        watched.truncate(WATCHED_GAPS / slots.len());
        let crowding = Crowding::new(&watched, slots.len(), nodes.iter().map(|node| node.claim), first_fine);

        nodes.resize(capacity, Node { slot: NOWHERE, accesses: 0, claim: Claim::default(), ..nodes[0] });
        Draft {
            rings,
            prices,
            nodes,
            readers,
            families,
            slots,
            inputs: those(|op| op == Op::Input),
            outputs: those(|op| op == Op::Output),
            transfers: those(|op| matches!(op, Op::Recv | Op::Send)),
            spare: (values.len() as Id..capacity as Id).rev().collect(),
            crowding,
            cost: placed.cost,
            change: Change { stamp: 1, ..Change::default() },
        }
    }
}

/// The rings in use and a few more. With one more cell in a ring, a cell's share of the accesses would move in from the
/// next, which makes room for those of the ring after it, and so on.
fn worths(nodes: &[Node], rings: &Rings, prices: &[f32], gaps: usize) -> Vec<Watched> {
    let used = nodes.iter().map(|node| node.ring as usize + 1).max().unwrap_or(0);
    let count = prices.len().min(used + SPARE_RINGS);
    let mut accesses = vec![0; count];
    for node in nodes {
        accesses[node.ring as usize] += u64::from(node.accesses);
    }
    let cells = |ring: usize| rings.all()[ring].cells.len();
    let per_cell = |ring: usize| accesses[ring] as f32 / cells(ring) as f32;
    let mut watched = Vec::new();
    let mut saving = 1.0;
    for ring in (0..count).rev() {
        if ring + 1 < count {
            saving += (prices[ring + 1] - prices[ring]) * (per_cell(ring) + per_cell(ring + 1)) / 2.0;
        }
        watched.push(Watched { cells: cells(ring), worth: saving / gaps as f32 });
    }
    watched.reverse();
    watched
}
