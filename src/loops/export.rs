//! From a `Program` to loop JSON that the published scorer accepts.

use super::document::FIXED;
use super::rewrite::{Cell, Flat, Item, Region, flatten};
use super::{import, proof};
use crate::machine::Model;
use crate::score::{Score, score_program};
use rung_lang::affine::{Linear, Var};
use rung_lang::source::{FileId, Sources};
use rung_lang::{Cause, Op, Program, Result};
use serde_json::json;
use std::fmt::{self, Write};

pub struct Export {
    pub text: String,
    pub rewrites: Vec<Rewrite>,
    /// Of the text, read back and priced on the grid.
    pub score: Score,
}

/// Something that the format lacks, and what stands in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rewrite {
    Inlined,
    Split,
    Unrolled,
    Tabulated,
    Skip,
    Abs,
    Logic,
    Zeroed,
}

/// The published scorer counts in 64 bits.
const MOST_INSTRUCTIONS: u64 = (1 << 60) - 1;

pub fn export(program: &Program) -> Result<Export> {
    let mut flat = flatten(program).map_err(|error| error.within(&program.sources))?;
    if !proof::is_affordable(&flat) {
        let zero = |(region, words): (Region, i64)| {
            let target = Cell { region, offset: Linear::var(Var(0)) };
            Item::Loop { count: words, body: vec![Item::Instruction { op: Op::Set, cells: vec![target], constant: 0 }] }
        };
        flat.body.splice(0..0, flat.regions().map(zero).collect::<Vec<_>>());
        flat.rewrites.insert(Rewrite::Zeroed);
    }
    let sources = Sources::single("the export", flat.to_string());
    let score = score_program(&import(&sources)?, Model::Grid)?;
    if score.instructions() > MOST_INSTRUCTIONS.into() {
        return Err(Cause::Unsupported.error("the published scorer cannot count 2^60 instructions or more"));
    }
    Ok(Export { text: sources.file(FileId(0)).text.clone(), rewrites: flat.rewrites.into_iter().collect(), score })
}

impl Rewrite {
    /// Whether the export still has the program's own trace.
    pub fn keeps_score(self) -> bool {
        matches!(self, Rewrite::Inlined | Rewrite::Split | Rewrite::Unrolled)
    }

    pub fn description(self) -> &'static str {
        match self {
            Rewrite::Inlined => "calls and recursion are inlined",
            Rewrite::Split => "loops are split where an index test, a minimum or a maximum changes",
            Rewrite::Unrolled => "loops are unrolled where a trip count, a map or a constant follows their index",
            Rewrite::Tabulated => "constants that follow a loop index are copied from a table that is set at the start",
            Rewrite::Skip => "`skip` receives its words into a scratch cell below the program's own",
            Rewrite::Abs => "`abs` is a comparison and a `select` in scratch cells; a NaN keeps its sign",
            Rewrite::Logic => "`&`, `|` and `^` of comparisons are `select` and `cmp`",
            Rewrite::Zeroed => {
                "all memory is zeroed first, as the published proof of initialisation would run out of steps"
            }
        }
    }
}

impl fmt::Display for Flat {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_char('{')?;
        FIXED.iter().try_for_each(|(key, value)| writeln!(out, r#""{key}":"{value}","#))?;
        let regions: Vec<_> =
            self.regions().map(|(region, words)| json!({ "name": region.name(), "words": words })).collect();
        let rewrites: Vec<_> = self.rewrites.iter().map(|rewrite| rewrite.description()).collect();
        let metadata = json!({ "generator": concat!("rung ", env!("CARGO_PKG_VERSION")), "rewrites": rewrites });
        write!(out, "\"metadata\":{metadata},\n\"regions\":{},\n\"body\":", json!(regions))?;
        write_list(out, &self.body, |out, item| write_item(out, item, 0))?;
        out.write_str("}\n")
    }
}

fn write_list<T>(
    out: &mut fmt::Formatter,
    items: &[T],
    write: impl Fn(&mut fmt::Formatter, &T) -> fmt::Result,
) -> fmt::Result {
    out.write_char('[')?;
    for (at, item) in items.iter().enumerate() {
        out.write_str(if at == 0 { "" } else { "," })?;
        write(out, item)?;
    }
    out.write_char(']')
}

fn write_item(out: &mut fmt::Formatter, item: &Item, depth: usize) -> fmt::Result {
    match item {
        Item::Loop { count, body } => {
            write!(out, "\n{{\"loop\":\"i{depth}\",\"start\":0,\"count\":{count},\"body\":")?;
            write_list(out, body, |out, item| write_item(out, item, depth + 1))?;
        }
        Item::Instruction { op, cells, constant } => {
            write!(out, "\n{{\"op\":\"{}\"", op.name())?;
            if let Some(target) = cells.get(op.reads()) {
                write!(out, ",\"dst\":{target}")?;
            }
            if let Op::Cmp(predicate) = op {
                write!(out, ",\"predicate\":\"{}\"", predicate.name())?;
            }
            match op {
                Op::Set => write!(out, ",\"imm\":{constant}")?,
                _ => out
                    .write_str(",\"src\":")
                    .and_then(|()| write_list(out, &cells[..op.reads()], |out, cell| write!(out, "{cell}")))?,
            }
        }
    }
    out.write_char('}')
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, r#"{{"region":"{}","offset":{},"coefficients":{{"#, self.region.name(), self.offset.constant)?;
        for (at, (depth, factor)) in self.offset.terms().iter().enumerate() {
            write!(out, r#"{}"i{}":{factor}"#, if at == 0 { "" } else { "," }, depth.0)?;
        }
        out.write_str("}}")
    }
}
