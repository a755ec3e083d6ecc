//! From a `Program` to loop JSON that the published scorer and executor accept.

use super::header::{CURRENT, FIXED_KEYS};
use super::objections::MOST_INSTRUCTIONS;
use super::rewrite::{Cell, Flat, Item, Region, flatten};
use super::{import, proof};
use crate::cost::score::{Score, score_program};
use crate::formats::subject::Subject;
use crate::machine::Model;
use crate::steps::Stream;
use rung_lang::affine::{Linear, Var};
use rung_lang::source::{FileId, Sources};
use rung_lang::{Cause, Checked, Op, Program, Result};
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
    Swapped,
    Tabulated,
    Skip,
    Abs,
    Comparison,
    Logic,
    Zeroed,
}

/// The same for a file in any format.
pub fn export_subject(subject: &Subject) -> Result<Export> {
    if subject.is_tiled() {
        let error = Cause::Unsupported.error("a loop file is for one processor, and this program is tiled");
        return Err(error.hint("`rung expand` writes its cycle schedule, as a tile trace"));
    }
    export(&*subject.program()?)
}

pub fn export(program: &Checked) -> Result<Export> {
    let mut flat = flatten(program).map_err(|error| error.within(&program.sources))?;
    let mut copy = read_back(&flat)?;
    if !proof::is_affordable(&copy) {
        zero_first(&mut flat);
        copy = read_back(&flat)?;
    }
    let copy = Checked::flat(copy)?;
    let score = score_program(&copy, Model::Grid)?;
    if score.instructions() > MOST_INSTRUCTIONS.into() {
        let error = Cause::Unsupported.error("the published scorer cannot count 2^60 instructions or more");
        return Err(error.hint("export a smaller instance"));
    }
    let text = copy.sources.file(FileId(0)).text.clone();
    Ok(Export { text, rewrites: flat.rewrites.into_iter().collect(), score })
}

fn read_back(flat: &Flat) -> Result<Program> {
    import::unchecked(&Sources::single("the export", flat.to_string()))
}

/// The tables are set next, and the published proof then ends, as every word is written.
fn zero_first(flat: &mut Flat) {
    let mut loops = Vec::new();
    for &(region, words) in &flat.regions {
        if !matches!(region, Region::Constants(_)) {
            let cells = vec![Cell { region, offset: Linear::var(Var(0)) }];
            loops.push(Item::Loop { count: words, body: vec![Item::Instruction { op: Op::Set, cells, constant: 0 }] });
        }
    }
    flat.body.splice(0..0, loops);
    flat.rewrites.insert(Rewrite::Zeroed);
}

impl Rewrite {
    /// Whether the export still makes the program's own accesses.
    pub fn keeps_score(self) -> bool {
        matches!(self, Rewrite::Inlined | Rewrite::Split | Rewrite::Unrolled | Rewrite::Swapped)
    }

    pub fn description(self) -> &'static str {
        match self {
            Rewrite::Inlined => "calls and recursion are inlined",
            Rewrite::Split => "loops are split where an index test, a minimum or a maximum changes",
            Rewrite::Unrolled => "loops are unrolled where a trip count, a map or a constant follows their index",
            Rewrite::Swapped => "`>` is `<` with its operands swapped",
            Rewrite::Tabulated => "constants that follow a loop index are copied from a table that is set at the start",
            Rewrite::Skip => "`skip` receives its words into a scratch cell below the program's own",
            Rewrite::Abs => "`abs` is a comparison and a `select` in scratch cells; a NaN keeps its sign",
            Rewrite::Comparison => "`<=`, `>=` and `!=` are built from `<` and `==` in scratch cells",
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
        FIXED_KEYS.iter().zip(CURRENT.values).try_for_each(|(key, value)| writeln!(out, r#""{key}":"{value}","#))?;
        let regions: Vec<_> =
            self.regions.iter().map(|(region, words)| json!({ "name": region.to_string(), "words": words })).collect();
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
            if *op == Op::Set {
                write!(out, ",\"imm\":{constant}")?;
            } else {
                out.write_str(",\"src\":")?;
                write_list(out, &cells[..op.reads()], |out, cell| write!(out, "{cell}"))?;
            }
        }
    }
    out.write_char('}')
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, r#"{{"region":"{}","offset":{},"coefficients":{{"#, self.region, self.offset.constant)?;
        for (at, (depth, factor)) in self.offset.terms().iter().enumerate() {
            write!(out, r#"{}"i{}":{factor}"#, if at == 0 { "" } else { "," }, depth.0)?;
        }
        out.write_str("}}")
    }
}
