//! The errors that lie behind the first one, for an editor.
//!
//! Elaboration and the checks stop at their first error. So the faulty statement is made harmless,
//! and the schedule is compiled again. An assignment keeps its target and gets the value 0, so that
//! its cells still count as written. Any other statement is taken out.

use crate::diagnostic::{Cause, Diagnostic};
use crate::elaborate::Settings;
use crate::number::Number;
use crate::schedule::Schedule;
use crate::source::{FileId, Span};
use crate::syntax::{Arms, Block, Expr, ExprKind, Statement, StatementKind};
use crate::{compile, limits};

const ENTRY: FileId = FileId(0);

/// What became of a faulty statement.
#[derive(PartialEq)]
enum Repair {
    Zeroed,
    Removed,
}

/// Errors of a schedule that do not follow from `first`, which is the one that compiling it gave.
pub fn later_errors(mut schedule: Schedule, first: &Diagnostic) -> Vec<Diagnostic> {
    let mut later: Vec<Diagnostic> = Vec::new();
    let mut last = first.clone();
    let mut is_whole = true;
    for _ in 1..limits::ERRORS {
        if !is_local(last.cause) && last.cause != Cause::Unwritten {
            break;
        }
        let Some(place) = last.span.iter().chain(&last.calls).find(|span| span.file == ENTRY) else { break };
        let entry = schedule.modules.last_mut().expect("the entry is a module");
        let Some(repair) = repair(&mut entry.statements, *place) else { break };
        is_whole &= repair == Repair::Zeroed;

        let Err(error) = compile(&schedule, &Settings::default()) else { break };
        // A statement that was taken out may have been the one to write the cell.
        if !(is_local(error.cause) || (is_whole && error.cause == Cause::Unwritten)) {
            break;
        }
        if !later.iter().chain([first]).any(|known| known.span == error.span && known.calls == error.calls) {
            later.push(error.clone());
        }
        last = error;
    }
    later
}

/// Whether such an error neither causes others elsewhere, nor comes from a missing statement.
fn is_local(cause: Cause) -> bool {
    matches!(cause, Cause::Value | Cause::NotAffine | Cause::Bounds | Cause::Shape | Cause::Race)
}

fn repair(block: &mut Block, place: Span) -> Option<Repair> {
    let at = block.iter().rposition(|statement| statement.span.start <= place.start)?;
    if place.start >= block[at].span.end {
        return blocks(&mut block[at]).into_iter().find_map(|inner| limits::deeper(|| repair(inner, place)));
    }
    match &mut block[at].kind {
        StatementKind::Assign { operator, value, .. } if operator.is_some() || !is_zero(value) => {
            *operator = None;
            value.kind = ExprKind::Number(Number::Int(0));
            return Some(Repair::Zeroed);
        }
        StatementKind::Mem(mem) => match &mut mem.initial {
            Some(value) if !is_zero(value) => {
                value.kind = ExprKind::Number(Number::Int(0));
                return Some(Repair::Zeroed);
            }
            // The rest of the block may use its name.
            _ => block.truncate(at),
        },
        StatementKind::Let(..) | StatementKind::Param { .. } => block.truncate(at),
        StatementKind::Word(_) | StatementKind::Task(_) | StatementKind::Use(_) | StatementKind::Proc(_) => {
            return None;
        }
        _ => drop(block.remove(at)),
    }
    Some(Repair::Removed)
}

fn is_zero(value: &Expr) -> bool {
    matches!(value.kind, ExprKind::Number(Number::Int(0)))
}

fn blocks(statement: &mut Statement) -> Vec<&mut Block> {
    match &mut statement.kind {
        StatementKind::For(repeat)
        | StatementKind::Par(repeat, _)
        | StatementKind::Unroll(repeat)
        | StatementKind::Mode { arms: Arms::Unrolled(repeat), .. } => vec![&mut repeat.body],
        StatementKind::Mode { arms: Arms::Listed(arms), .. } => arms.iter_mut().collect(),
        StatementKind::On(_, block) | StatementKind::Block(block) => vec![block],
        StatementKind::If { then, otherwise, .. } => vec![then, otherwise],
        StatementKind::Proc(procedure) => vec![&mut procedure.body],
        _ => Vec::new(),
    }
}
