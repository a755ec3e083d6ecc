//! `rung lsp`: the imports and the prices that the language server is given, and the words for those prices.

use super::totals::share;
use crate::cost::score::shares::{Accesses, Share, Shares, shares};
use crate::judge::Draft;
use crate::machine::Model;
use crate::support::figures::grouped;
use crate::support::imports::{self, Imports};
use crate::support::shipped::STDLIB;
use crate::support::{files, hash, writing};
use crate::tasks::Task;
use dashu_int::IBig;
use rung_lang::affine::Interval;
use rung_lang::program::{Buffer, BufferId};
use rung_lang::source::FileId;
use rung_lang::{Diagnostic, Importer, Program, Result, Schedule};
use rung_lsp::{BufferFigures, Figures, Hint, Toolchain};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// A recursive procedure may declare a buffer at hundreds of sizes.
const SHAPES_SHOWN: usize = 4;
/// Of the standard library's hash, in the name of its folder.
const HASH_DIGITS: usize = 12;

/// This copy of rung.
pub struct Installation;

impl Toolchain for Installation {
    fn importer<'a>(&self, folder: Option<&'a Path>) -> Box<dyn Importer + 'a> {
        Box::new(Imports { folder })
    }

    fn is_standard(&self, name: &str) -> bool {
        imports::is_standard(name)
    }

    fn copy_of_standard(&self, name: &str) -> Option<PathBuf> {
        let (file, text) = STDLIB.find(Path::new(name).file_name()?.to_str()?).ok()?;
        let path = STDLIB_COPY.as_ref()?.join(file);
        write_read_only(&path, text).ok()?;
        Some(path)
    }

    fn tasks(&self) -> Vec<(&'static str, String)> {
        let sentence =
            |task: Task| format!("Words: {}. Priced on `{}`.", task.definition().layout, task.model().name());
        Task::ALL.into_iter().map(|task| (task.name(), sentence(task))).collect()
    }

    fn price(&self, schedule: Schedule, checked: &mut dyn FnMut(&[Diagnostic])) -> Result<Figures> {
        let entry = Draft::from_schedule(schedule)?.load()?;
        let mut warnings = entry.doubts();
        checked(&warnings);
        let program = entry.subject.program()?;
        match shares(&program, entry.model()) {
            Ok(shares) => Ok(Wording::new(&program, entry.model(), &shares).figures()),
            // Splitting a score takes more work than finding it, so a valid program may pass a limit here alone.
            Err(error) => {
                entry.score()?;
                let warning = error.cause.error(format!("the energy is not shown: {}", error.message));
                warnings.push(warning.hint("`rung score` gives it"));
                checked(&warnings);
                Ok(Figures::default())
            }
        }
    }
}

static STDLIB_COPY: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let hash = hash::of_hashes(STDLIB.files.iter().flat_map(|(name, text)| [*name, *text]));
    let name = format!("stdlib-{}-{}", env!("CARGO_PKG_VERSION"), &hash[..HASH_DIGITS]);
    Some(dirs::cache_dir()?.join("rung").join(name))
});

/// A copy that someone has changed is written again, since places in it would be wrong.
fn write_read_only(path: &Path, text: &str) -> Result<()> {
    if path.is_file() && files::read(path).is_ok_and(|bytes| bytes == text.as_bytes()) {
        return Ok(());
    }
    writing::create_folder(&path.with_file_name(""))?;
    writing::write_text(path, text)?;
    let failed = |error| files::failure("write", path, &error);
    let mut permissions = path.metadata().map_err(failed)?.permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(path, permissions).map_err(failed)
}

struct Wording<'a> {
    program: &'a Program,
    model: Model,
    shares: &'a Shares,
    total: IBig,
}

impl<'a> Wording<'a> {
    fn new(program: &'a Program, model: Model, shares: &'a Shares) -> Wording<'a> {
        let statements: IBig = shares.statements.values().map(|share| &share.own + &share.in_libraries).sum();
        Wording { program, model, shares, total: statements + &shares.ports }
    }

    fn figures(&self) -> Figures {
        let mut lines = BTreeMap::<usize, Share>::new();
        for (statement, share) in &self.shares.statements {
            let line = lines.entry(self.program.sources.locate(*statement).line - 1).or_default();
            line.own += &share.own;
            line.in_libraries += &share.in_libraries;
        }
        lines.retain(|_, line| !line.own.is_zero() || !line.in_libraries.is_zero());
        let mut declarations = BTreeMap::<u32, Vec<BufferId>>::new();
        for (id, buffer) in (0..).zip(&self.program.buffers).filter(|(_, buffer)| buffer.span.file == FileId(0)) {
            declarations.entry(buffer.span.start).or_default().push(BufferId(id));
        }
        let describe =
            |(declaration, copies): (u32, Vec<_>)| BufferFigures { declaration, description: self.buffer(&copies) };
        Figures {
            total: (!self.total.is_zero()).then(|| self.whole()),
            lines: lines.into_iter().map(|(number, share)| (number, self.line(&share))).collect(),
            buffers: declarations.into_iter().map(describe).collect(),
        }
    }

    fn whole(&self) -> Hint {
        let mut label = format!("total {}", self.energy(&self.total));
        if self.shares.is_worst_case {
            label += " at worst";
        }
        let mut tooltip = format!("The energy on {}, at the file's own parameters.", self.model.name());
        if !self.shares.ports.is_zero() {
            label += &format!(", ports {}", share(&self.shares.ports, &self.total));
            tooltip += &format!(" The ports take {}, which belongs to no line.", self.energy(&self.shares.ports));
        }
        Hint { label, tooltip }
    }

    fn line(&self, Share { own, in_libraries }: &Share) -> Hint {
        let both = own + in_libraries;
        let mut tooltip = self.energy(&both);
        if !in_libraries.is_zero() {
            tooltip += &format!(", of which {} in the libraries that this line calls", self.energy(in_libraries));
        }
        Hint { label: share(&both, &self.total), tooltip }
    }

    /// One declaration has a buffer in each copy of its procedure or its unrolled loop.
    fn buffer(&self, copies: &[BufferId]) -> String {
        let shapes: BTreeSet<_> = copies.iter().map(|id| declared_shape(self.program.buffer(*id))).collect();
        let mut shown: Vec<_> = shapes.iter().rev().take(SHAPES_SHOWN).map(|shape| shape_text(shape)).collect();
        if shapes.len() > SHAPES_SHOWN {
            shown.push(format!("and {} more", grouped(shapes.len() - SHAPES_SHOWN)));
        }
        let mut facts = vec![format!("shape: {}", shown.join(", "))];
        if let Some(mesh) = &self.program.mesh {
            let tiles = copies.iter().map(|id| mesh.spreads[id.0 as usize].0).max().unwrap_or(0);
            facts.push(format!("tiles: {}", grouped(tiles)));
        }
        let touched: Vec<_> = copies.iter().filter_map(|id| self.shares.buffers.get(id)).collect();
        let sum = |part: fn(&Accesses) -> &IBig| touched.iter().map(|accesses| part(accesses)).sum::<IBig>();
        facts.push(match touched.iter().map(|accesses| accesses.addresses).reduce(Interval::hull) {
            Some(Interval { low, high }) if low == high => format!("address: {low}"),
            Some(Interval { low, high }) => format!("addresses: {low} to {high}"),
            None => "addresses: none is used".to_owned(),
        });
        facts.push(format!("reads: {}", grouped(sum(|accesses| &accesses.reads))));
        facts.push(format!("writes: {}", grouped(sum(|accesses| &accesses.writes))));
        let energy = sum(|accesses| &accesses.energy);
        if !self.total.is_zero() {
            facts.push(format!("energy: {} ({})", self.energy(&energy), share(&energy, &self.total)));
        }
        format!("- {}", facts.join("\n- "))
    }

    fn energy(&self, energy: &IBig) -> String {
        grouped(energy) + if self.model.femtoseconds().is_some() { " fJ" } else { "" }
    }
}

/// A buffer that is spread over tiles keeps its named axes first.
fn declared_shape(buffer: &Buffer) -> Vec<i64> {
    match &buffer.home {
        Some(home) => home.order.iter().map(|position| buffer.shape[*position]).collect(),
        None => buffer.shape.clone(),
    }
}

fn shape_text(shape: &[i64]) -> String {
    if shape.is_empty() { "one cell".to_owned() } else { format!("`{shape:?}`") }
}
