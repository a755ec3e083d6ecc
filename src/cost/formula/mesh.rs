//! What is particular to the formula of a tiled program: the price within a tile, the links, and the placement.

use super::case::evaluate;
use super::form::{Form, Operator};
use super::totals::Event;
use super::walk::{NODE_STEPS, Scope, Walk};
use crate::machine::access::Access;
use crate::machine::mesh::{CELL_PRICE, LINK_ENERGY, PORT_LINK_ENERGY, TAPE_LINK_ENERGY};
use rung_lang::affine::Index;
use rung_lang::limits::deeper;
use rung_lang::mesh::{Act, Cell, HOME, Mesh};
use rung_lang::program::Tile;
use rung_lang::{Op, Program, Result};

impl Walk<'_> {
    /// The grid's price is that of a tile whose first cell is a stage. So it serves here one address lower, and the
    /// first cell is added apart.
    pub fn touch_in_tile(&mut self, address: Form) -> Result<()> {
        let is_later = self.facts.apply(Operator::Holds, vec![&address - &2.into()])?;
        self.spend((Form::from(1) - &is_later) * &constant(CELL_PRICE.at(1)));
        self.ledger.record(&self.nest, Event::Access(address - &1.into()));
        Ok(())
    }

    /// Adds so much energy in each iteration of the nest.
    fn spend(&mut self, energy: Form) {
        if !energy.is_zero() {
            let mut nest = self.nest.clone();
            nest.weight = nest.weight * &energy;
            self.ledger.record(&nest, Event::Energy);
        }
    }

    /// Adds the energy of the links, and notes all storage, touched or not.
    pub fn links(&mut self, mesh: &Mesh) -> Result<()> {
        let values = vec![Form::default(); mesh.plan.variables.len()];
        let mut scope = Scope { values, views: Vec::new(), counts_own: true, recursive: None };
        for (address, words) in &mesh.storage {
            self.ledger.done.storage.insert((self.facts.of(address)?, self.facts.of(words)?));
        }
        self.acts(&mesh.plan.main, &HOME.map(Index::of), &mut scope)
    }

    fn acts(&mut self, acts: &[Act], issuer: &Tile, scope: &mut Scope) -> Result<()> {
        acts.iter().try_for_each(|act| deeper(|| self.act(act, issuer, scope)))
    }

    fn act(&mut self, act: &Act, issuer: &Tile, scope: &mut Scope) -> Result<()> {
        self.facts.budget.spend(NODE_STEPS)?;
        match act {
            Act::Instruction { op, cells, .. } => self.carry(*op, cells, issuer, scope),
            Act::Loop(repeat) => {
                let trips = self.value(&repeat.trips, scope)?;
                self.repeat(trips, |walk, counter| {
                    scope.values[repeat.counter.index()] = counter;
                    walk.acts(&repeat.body, issuer, scope)
                })
            }
            Act::If { test, then, otherwise } => {
                let holds = self.test(test, scope)?;
                self.weighted(&holds, |walk| walk.acts(then, issuer, scope))?;
                self.weighted(&(Form::from(1) - &holds), |walk| walk.acts(otherwise, issuer, scope))
            }
            Act::Let { var, value } => {
                scope.values[var.index()] = self.derive(value, scope)?;
                Ok(())
            }
            Act::On { tile, body, .. } => self.acts(body, tile, scope),
            Act::Call { .. } | Act::Declare { .. } => Ok(()),
        }
    }

    fn carry(&mut self, op: Op, cells: &[Cell], issuer: &Tile, scope: &Scope) -> Result<()> {
        for (position, cell) in cells.iter().enumerate() {
            if let Access::Receive | Access::Deliver = Access::at(op, position) {
                let row = self.value(&issuer[1], scope)?;
                self.spend(row * &constant(TAPE_LINK_ENERGY) + &constant(PORT_LINK_ENERGY));
                continue;
            }
            for gap in &cell.displacement(issuer)? {
                let gap = self.value(gap, scope)?;
                let links = self.facts.apply(Operator::Max, vec![Form::default() - &gap, gap])?;
                self.spend(links * &constant(LINK_ENERGY));
            }
        }
        Ok(())
    }
}

fn constant(energy: u64) -> Form {
    Form::from(energy as i64)
}

/// Where a formula takes a tiled program's storage to lie, at any size.
pub struct Placement {
    pub addresses: Vec<Form>,
    /// How many buffers and temporaries are on any tile.
    pub stored: usize,
}

impl Placement {
    /// Whether the program, elaborated at another size, has its storage there.
    pub fn holds_for(&self, program: &Program, size: i64) -> bool {
        let Some(mesh) = &program.mesh else { return false };
        let expected = self.addresses.iter().map(|address| evaluate(address, &[size]));
        mesh.storage.len() == self.stored && expected.eq(mesh.addresses().map(|address| Some(address.value().into())))
    }
}
