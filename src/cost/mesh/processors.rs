//! The tiles that issue an instruction.

use rung_lang::Result;
use rung_lang::affine::Var;
use rung_lang::domain::Budget;
use rung_lang::limits::MESH_STEPS;
use rung_lang::mesh::{Act, Fold, HOME, Marked, Plan, TILES, fold, numbered_tile, tile_number};
use rung_lang::program::Tile;

/// Row by row.
pub fn processors(plan: &Plan) -> Result<Vec<Tile<i64>>> {
    let hint = "choose tiles by the indices of short loops, or by remainders";
    let mut budget = Budget::new(MESH_STEPS, "cannot settle which processors this program uses", hint);
    let mut issuers = Issuers(vec![false; TILES]);
    let (runs_at_home, _) = fold(plan, &mut issuers, &mut budget)?;
    issuers.0[tile_number(HOME)] |= runs_at_home;
    Ok((0..TILES).filter(|number| issuers.0[*number]).map(numbered_tile).collect())
}

/// By tile number.
struct Issuers(Vec<bool>);

impl Fold for Issuers {
    type Mark = ();
    /// Whether the running tile issues anything.
    type Summary = bool;

    const ENTERS_ROUTINES: bool = true;

    fn marks(&mut self, act: &Act, _: &Tile) -> Result<Vec<Marked<()>>> {
        Ok(match act {
            Act::Instruction { .. } => vec![Marked { mark: (), forms: Default::default() }],
            Act::On { tile, .. } => vec![Marked { mark: (), forms: tile.clone().into() }],
            _ => Vec::new(),
        })
    }

    fn leaf(&mut self, (): &(), _: &[i64]) -> Result<bool> {
        Ok(true)
    }

    fn group(&mut self, (): &(), tile: &[i64], issues: bool) -> Result<bool> {
        self.0[tile_number([tile[0], tile[1]])] |= issues;
        Ok(false)
    }

    fn sequence(&mut self, parts: &[bool]) -> Result<bool> {
        Ok(parts.contains(&true))
    }

    fn repeat(&mut self, issues: bool, _: u64, _: Var, _: i64) -> Result<bool> {
        Ok(issues)
    }

    fn is_full(&self, issues: &bool) -> bool {
        *issues
    }
}
