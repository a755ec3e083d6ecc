//! Tries the closed form against the expander, and the back ends against the reference interpreter.

use crate::cost::score::{Comparison, Score, compare, small_instances};
use crate::formats::source::Source;
use crate::formats::subject::Subject;
use crate::judge::Entry;
use crate::machine::Model;
use crate::run::backend::{self, Agreement, Backend};
use crate::support::figures::grouped;
use crate::support::limits;
use rung_lang::program::{Node, Parameter, each_node};
use rung_lang::{Cause, Progress, Result};

/// Steps that take a few seconds to expand. A smaller instance is given a tenth of them.
const QUICK_STEPS: u64 = 100_000_000;

/// The oracle takes so many times longer over a step of a tiled program, whose every cycle it simulates.
const TILED_SLOWDOWN: u64 = 50;

/// Statements that take a few seconds to compile. A longer program is compiled only where that is asked for.
const QUICK_STATEMENTS: u64 = 100_000;

/// What to compare.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Without one, the entry's own.
    pub model: Option<Model>,
    /// Expand and compile the program as given, however long that takes.
    pub full: bool,
    /// Without one, those that need no GPU.
    pub backend: Option<Backend>,
}

/// What was compared, all of which agreed.
pub struct Checks {
    /// Of the program as given.
    pub score: Score,
    /// Whether that program was expanded, and not smaller instances of it.
    pub full_size: bool,
    /// Largest first.
    pub compared: Vec<Compared>,
}

/// One instance of the program.
pub struct Compared {
    /// Each with its value in this instance.
    pub parameters: Vec<Parameter>,
    /// Of the closed form with the expander.
    pub comparison: Comparison,
    /// Of the back ends with the reference interpreter.
    pub agreement: Agreement,
    /// Whether the compiled back end was left out, since the program is too long to compile quickly.
    pub is_left_uncompiled: bool,
}

/// A disagreement is an error whose cause is `Mismatch`.
pub fn check(entry: &Entry, options: Options) -> Result<Checks> {
    check_with(entry, options, &Progress::default())
}

/// The same, for another thread to follow or cancel.
pub fn check_with(entry: &Entry, options: Options, progress: &Progress) -> Result<Checks> {
    let model = options.model.unwrap_or(entry.model());
    let score = crate::cost::score::score(&entry.subject, model)?;
    let steps = score.counts.expansion_steps();
    let quick_steps = if score.tiled.is_some() { QUICK_STEPS / TILED_SLOWDOWN } else { QUICK_STEPS };
    let smaller: Vec<_> = match entry.source() {
        Source::Schedule(schedule) if !options.full && steps > quick_steps.into() => {
            let instances = small_instances(schedule, entry.settings(), quick_steps / 10);
            instances.into_iter().map(|instance| Subject::Program(instance.program)).collect()
        }
        _ => Vec::new(),
    };
    let full_size = smaller.is_empty();
    if full_size {
        limits::allow_expansion(&steps)?;
        if !options.full && steps > (10 * quick_steps).into() {
            let message =
                format!("the program takes {} steps to expand, and no smaller instance is valid", grouped(&steps));
            return Err(Cause::Limit.error(message).hint("give smaller parameters with `-p`, or wait for `--full`"));
        }
    }
    let one = |subject: &Subject| {
        let comparison = compare(subject, model, progress)?;
        let would_compile = options.backend.is_none() && Backend::on_host().contains(&Backend::Cpu);
        let is_left_uncompiled = would_compile && !options.full && statements(subject) > QUICK_STATEMENTS;
        let only = if is_left_uncompiled { Some(Backend::Interp) } else { options.backend };
        let agreement = backend::compare(subject, only, progress)?;
        Ok(Compared { parameters: subject.parameters().to_vec(), comparison, agreement, is_left_uncompiled })
    };
    let subjects = if full_size { std::slice::from_ref(&entry.subject) } else { &smaller };
    Ok(Checks { score, full_size, compared: subjects.iter().map(one).collect::<Result<_>>()? })
}

/// The instructions in its text, once that is unrolled.
fn statements(subject: &Subject) -> u64 {
    let program = match subject {
        Subject::Program(program) => program,
        Subject::Trace(trace) => return trace.lines(),
    };
    let mut count = 0;
    for proc in &program.procs {
        each_node(&proc.body, &mut |node| count += u64::from(matches!(node, Node::Instruction(_))));
    }
    count
}
