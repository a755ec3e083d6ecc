//! A score as the author of one file sees it: the work of a library is charged to the call that leaves that file.
//!
//! Scoring sums a procedure once for all its callers. So each such call is first given copies of its own of all the
//! procedures that it reaches. They use the same buffers, so no price changes.

use super::{Totals, score_into};
use crate::cost::footprint::{Carriage, Sink, Site, Solid, Term, footprints, scoring_budget};
use crate::cost::mesh::carry;
use crate::machine::Model;
use crate::machine::access::Access;
use dashu_int::IBig;
use rung_lang::affine::Interval;
use rung_lang::domain::Budget;
use rung_lang::limits::{ELABORATED_SIZE, deeper};
use rung_lang::mesh::Plan;
use rung_lang::program::{BufferId, Node, Proc, ProcId, each_node};
use rung_lang::source::{FileId, Span};
use rung_lang::{Cause, Program, Result};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

const ENTRY: FileId = FileId(0);

/// The statements and the ports together have all the energy.
#[derive(Default)]
pub struct Shares {
    /// By their places, which are all in the program's first file.
    pub statements: FxHashMap<Span, Share>,
    pub ports: IBig,
    /// Whether a mode was met, so that a run may cost less.
    pub is_worst_case: bool,
    /// For each buffer of the program that is touched.
    pub buffers: FxHashMap<BufferId, Accesses>,
}

#[derive(Default)]
pub struct Share {
    pub own: IBig,
    pub in_libraries: IBig,
}

pub struct Accesses {
    /// The lowest and the highest.
    pub addresses: Interval,
    pub reads: IBig,
    pub writes: IBig,
    pub energy: IBig,
}

pub fn shares(program: &Program, model: Model) -> Result<Shares> {
    let priced = match &program.mesh {
        Some(mesh) => Cow::Owned(mesh.overlay(program)?),
        None => Cow::Borrowed(program),
    };
    let (priced, callers) = with_copies(priced)?;
    let mut ledger = Ledger { callers, totals: Totals::new(program, model), shares: Shares::default() };
    ledger.shares.ports = match &program.mesh {
        Some(mesh) => {
            let mut budget = scoring_budget();
            footprints(&priced, model, &mut ledger, &mut budget)?;
            let [tape_in, tape_out] =
                carry(&mesh.plan, &mut budget, &mut |carriage| ledger.link(&mesh.plan, carriage))?;
            tape_in + tape_out
        }
        None => {
            let score = score_into(&priced, model, &mut ledger, |ledger| ledger.totals.accesses(), None)?;
            ledger.shares.is_worst_case = score.is_worst_case();
            score.tape_in.energy + score.tape_out.energy
        }
    };
    Ok(ledger.shares)
}

/// A program in which no two calls from the first file share a library's procedure, and the call that each of those
/// procedures belongs to.
fn with_copies(program: Cow<Program>) -> Result<(Cow<Program>, FxHashMap<ProcId, Span>)> {
    if program.procs.iter().all(|proc| proc.span.file == ENTRY) {
        return Ok((program, FxHashMap::default()));
    }
    let mut copier = Copier { program: &program, procs: Vec::new(), ids: FxHashMap::default(), nodes: 0 };
    copier.copy(program.main_id(), None)?;
    let Copier { procs, ids, .. } = copier;
    let callers = ids.into_iter().filter_map(|((_, caller), id)| Some((id, caller?))).collect();
    Ok((Cow::Owned(Program { procs, ..program.into_owned() }), callers))
}

struct Copier<'a> {
    program: &'a Program,
    /// Callees come first.
    procs: Vec<Proc>,
    /// The copy of each procedure for each call. Those of the first file are copied once, for no call.
    ids: FxHashMap<(ProcId, Option<Span>), ProcId>,
    nodes: usize,
}

impl Copier<'_> {
    fn copy(&mut self, id: ProcId, caller: Option<Span>) -> Result<ProcId> {
        if let Some(copy) = self.ids.get(&(id, caller)) {
            return Ok(*copy);
        }
        let mut proc = self.program.proc(id).clone();
        each_node(&proc.body, &mut |_| self.nodes += 1);
        if self.nodes > ELABORATED_SIZE {
            let message =
                format!("with the libraries copied for each call, the program has over {ELABORATED_SIZE} nodes");
            return Err(Cause::Limit.error(message));
        }
        self.redirect(&mut proc.body, caller)?;
        let copy = ProcId(self.procs.len() as u32);
        self.procs.push(Proc { original: copy, ..proc });
        self.ids.insert((id, caller), copy);
        Ok(copy)
    }

    fn redirect(&mut self, nodes: &mut [Node], caller: Option<Span>) -> Result<()> {
        for node in nodes {
            if let Node::Call(call) = node {
                let is_in_library = self.program.proc(call.callee).span.file != ENTRY;
                let caller = is_in_library.then_some(caller.unwrap_or(call.span));
                call.callee = deeper(|| self.copy(call.callee, caller))?;
            }
            for body in node.bodies_mut() {
                deeper(|| self.redirect(body, caller))?;
            }
        }
        Ok(())
    }
}

struct Ledger {
    callers: FxHashMap<ProcId, Span>,
    totals: Totals,
    shares: Shares,
}

impl Ledger {
    fn charge(&mut self, statement: Span, caller: Option<Span>, energy: &IBig) {
        match caller {
            Some(call) => self.shares.statements.entry(call).or_default().in_libraries += energy,
            None => self.shares.statements.entry(statement).or_default().own += energy,
        }
    }

    fn count(&mut self, buffer: Option<BufferId>, access: Access, addresses: Interval, count: IBig, energy: IBig) {
        let Some(buffer) = buffer else { return };
        let untouched = Accesses { addresses, reads: IBig::ZERO, writes: IBig::ZERO, energy: IBig::ZERO };
        let accesses = self.shares.buffers.entry(buffer).or_insert(untouched);
        accesses.addresses = accesses.addresses.hull(addresses);
        accesses.energy += energy;
        if access.reads() {
            accesses.reads += count;
        } else {
            accesses.writes += count;
        }
    }

    fn link(&mut self, plan: &Plan, Carriage { act, buffer, energy, .. }: Carriage) {
        let is_in_library = act.span.file != ENTRY;
        let caller = plan.calls_to(act).find(|call| is_in_library && call.file == ENTRY);
        self.charge(act.span, caller, &energy);
        self.shares.buffers.get_mut(&buffer).expect("its cells have been priced").energy += energy;
    }
}

impl Sink for Ledger {
    fn touch(
        &mut self,
        site: Site,
        access: Access,
        buffer: Option<BufferId>,
        term: &Term,
        budget: &mut Budget,
    ) -> Result<()> {
        let energy = self.totals.add(access, term, budget)?.energy;
        self.charge(site.span, self.callers.get(&site.proc).copied(), &energy);
        self.count(buffer, access, Interval { low: term.base, high: term.last() }, term.total(), energy);
        Ok(())
    }

    fn takes_solids(&self) -> bool {
        true
    }

    fn touch_solid(
        &mut self,
        site: Site,
        access: Access,
        buffer: Option<BufferId>,
        solid: &Solid,
        budget: &mut Budget,
    ) -> Result<()> {
        let energy = self.totals.add_solid(access, solid, budget)?.energy;
        self.charge(site.span, self.callers.get(&site.proc).copied(), &energy);
        self.count(buffer, access, solid.addresses, solid.total(budget)?, energy);
        Ok(())
    }
}
