//! Searches a schedule's declared parameter ranges, and then the placement of its buffers.

mod axis;
mod goal;
mod learner;
mod parameters;
mod placement;
mod search;
mod standalone;

pub use goal::Rejection;
pub use learner::{FrontPoint, Learned};
pub use placement::Pin;
pub use standalone::standalone;

use super::sweep::Range;
use crate::cost::score::Score;
use crate::formats::source::Source;
use crate::formats::subject::Subject;
use crate::judge::{Draft, Entry, Snapshot};
use crate::machine::Model;
use crate::support::random::Random;
use crate::tasks::mnist::{Data, Lessons};
use dashu_int::IBig;
use goal::{Goal, Referee};
use learner::LearnerSearch;
use parameters::Space;
use placement::Layouts;
use rayon::prelude::*;
use rung_lang::Progress;
use rung_lang::program::Setting;
use rung_lang::{Cause, Program, Result};
use search::{Allowance, Choice, Landscape, Search};
use std::time::{Duration, Instant};

/// Placement is left this part of the budget and of the time: a quarter.
const PLACEMENT_SHARE: u32 = 4;

/// What to search, and for how long.
#[derive(Clone, Debug)]
pub struct Options {
    /// The machine whose energy is minimised.
    pub model: Model,
    /// With the budget, it fixes the course of the search.
    pub seed: u64,
    /// Candidates to try.
    pub budget: u64,
    /// A search that this cuts short cannot be repeated exactly.
    pub time: Duration,
    /// Parameters that keep their values, though they have a range.
    pub fixed: Vec<String>,
    /// Whether to search the buffers' addresses too. Those of a tiled program are never searched.
    pub placement: bool,
    /// In place of those that the schedule declares.
    pub ranges: Vec<Range>,
    /// Standard errors of the judge's mean by which a learner must clear its band.
    pub margin: f64,
    /// For a learner's pilot draws.
    pub data: Data,
}

/// Those of the command line, on `dally`.
impl Default for Options {
    fn default() -> Options {
        Options {
            model: Model::Dally,
            seed: 0,
            budget: 10_000,
            time: Duration::from_secs(60),
            fixed: Vec::new(),
            placement: true,
            ranges: Vec::new(),
            margin: 3.0,
            data: Data::default(),
        }
    }
}

/// The best that a search found.
pub struct Tuned {
    /// At the best parameters, without the pins.
    pub entry: Entry,
    /// The declarations to change.
    pub pins: Vec<Pin>,
    /// The schedule with its pins, and with the best parameters as its defaults.
    pub text: String,
    /// Whether that holds the user's imports too. It does unless names in them clash.
    pub stands_alone: bool,
    /// For a learner whose parameters were searched.
    pub learned: Option<Learned>,
    /// Before the search.
    pub start: Score,
    /// Why the start does not solve its task, if it was seen not to.
    pub start_failure: Option<String>,
    /// With the best parameters alone.
    pub unpinned: Score,
    /// With the pins too.
    pub best: Score,
    /// Whether the best parameters were seen to solve the task.
    pub judged: bool,
    /// Candidates, valid or not.
    pub tried: u64,
    /// Those that passed the checks.
    pub valid: u64,
    /// Those that were cheaper than the best so far, and failed the judge.
    pub rejected: u64,
    /// The cheapest of those.
    pub cheapest_rejected: Option<Rejection>,
    /// Whether time ran out before the budget did.
    pub timed_out: bool,
}

/// Every candidate passes the static checks, and takes and gives as many words as the entry does.
pub fn tune(entry: Entry, options: &Options, progress: &Progress) -> Result<Tuned> {
    check_options(&entry, options)?;
    let space = Space::of(&program(&entry)?.parameters, options);
    let options = &Options { placement: options.placement && program(&entry)?.mesh.is_none(), ..options.clone() };
    if space.is_empty() && !options.placement {
        let error = Cause::Usage.error("there is nothing to search");
        return Err(error.hint("give a parameter a range, as in `param rows = 8 in 1..513`, and do not set it"));
    }
    let goal = Goal::of(&entry, options.model)?;
    let mut search = Search { random: Random::new(options.seed), progress, tried: 0, valid: 0, timed_out: false };
    let is_learner = !space.is_empty() && entry.task().is_some_and(Lessons::exist_for);
    let referee = if space.is_empty() || is_learner { None } else { Referee::of(&entry, &goal, &options.data)? };
    let end = Instant::now() + options.time;
    progress.plan(options.budget);
    progress.plan_to_end_by(end);

    let mut allowance = Allowance { candidates: options.budget, deadline: end, last_trial: end };
    if options.placement {
        allowance.candidates -= options.budget / u64::from(PLACEMENT_SHARE);
        allowance.deadline -= options.time / PLACEMENT_SHARE;
    }
    let (improved, learned, referee) = if is_learner {
        let (best, learned) = LearnerSearch::new(&space, &entry, &goal, options)?.run(&mut search, allowance)?;
        (Some(best), Some(learned), None)
    } else {
        let mut parameters = ParameterSearch { space, entry: &entry, goal: &goal, referee };
        (parameters.best(&mut search, allowance)?, None, parameters.referee)
    };
    let entry = improved.unwrap_or(entry);
    let unpinned = crate::cost::score::score(&entry.subject, options.model)?;

    let mut placed = None;
    if options.placement {
        // Judging may have taken some of the time.
        let deadline = end.max(Instant::now() + options.time / PLACEMENT_SHARE);
        let candidates = options.budget.saturating_sub(search.tried);
        let allowance = Allowance { candidates, deadline, last_trial: deadline };
        placed = best_pins(&entry, &goal, &unpinned, &mut search, allowance)?;
    }
    let (pins, best, (text, stands_alone)) = match placed {
        Some((pinned, pins)) => {
            let best = crate::cost::score::score(&pinned.load(entry.settings(), None)?, options.model)?;
            let text = standalone(&entry, &pinned, &best)?;
            (pins, best, text)
        }
        None => (Vec::new(), unpinned.clone(), standalone(&entry, entry.source(), &unpinned)?),
    };
    Ok(Tuned {
        entry,
        pins,
        text,
        stands_alone,
        learned,
        start: goal.start,
        start_failure: referee.as_ref().and_then(|referee| Some(referee.start_failure.as_ref()?.message.clone())),
        unpinned,
        best,
        judged: referee.is_some(),
        tried: search.tried,
        valid: search.valid,
        rejected: referee.as_ref().map_or(0, |referee| referee.rejected),
        cheapest_rejected: referee.and_then(|referee| referee.cheapest_rejected),
        timed_out: search.timed_out,
    })
}

/// The schedule with its pins, unless no placement is cheaper than the schedule's own.
fn best_pins(
    entry: &Entry,
    goal: &Goal,
    unpinned: &Score,
    search: &mut Search,
    allowance: Allowance,
) -> Result<Option<(Source, Vec<Pin>)>> {
    let layouts = Layouts::of(program(entry)?, unpinned.model)?;
    if layouts.is_empty() {
        return Ok(None);
    }
    let mut placement = PlacementSearch { layouts: &layouts, snapshot: Snapshot::of(entry)?, entry, goal };
    let order = search.run(layouts.starts(), &mut placement, Some(goal.cost(unpinned)), allowance)?;
    order.map(|order| placement.pinned(&order)).transpose()
}

/// A start for a schedule that is invalid at its own parameters: the nearest valid setting that its ranges allow.
pub fn nearest_valid(draft: &Draft, options: &Options) -> Option<Entry> {
    let Source::Schedule(schedule) = draft.source() else { return None };
    let mut own = draft.settings().clone();
    own.values.retain(|(name, _)| draft.source().declares(name));
    let space = Space::of(&rung_lang::parameters(schedule, &own), options);
    if space.is_empty() {
        return None;
    }
    let deadline = Instant::now() + options.time;
    let choices = space.nearest_first(options.budget, &mut Random::new(options.seed));
    let in_time = choices.into_par_iter().by_exponential_blocks().filter(|_| Instant::now() < deadline);
    in_time.find_map_first(|choice| draft.load_at(&space.settings(draft.settings(), &choice)).ok())
}

fn check_options(entry: &Entry, options: &Options) -> Result<()> {
    if !(options.margin.is_finite() && options.margin >= 0.0) {
        return Err(Cause::Usage.error(format!("the margin is {}, and must be a number from 0 up", options.margin)));
    }
    let parameters = &program(entry)?.parameters;
    for Range { parameter: name, .. } in &options.ranges {
        if !parameters.iter().any(|own| *own.name == **name && matches!(own.value, Setting::Number(_))) {
            let error = Cause::Usage.error(format!("{} has no number `{name}` to search", entry.file().display()));
            return Err(error.suggest(name, parameters.iter().map(|own| &*own.name)));
        }
        if options.fixed.contains(name) {
            return Err(Cause::Usage
                .error(format!("`{name}` is both set and searched"))
                .hint("give `--start` for its `-p`"));
        }
    }
    Ok(())
}

fn program(entry: &Entry) -> Result<&Program> {
    match (entry.source(), &entry.subject) {
        (Source::Schedule(_), Subject::Program(program)) => Ok(program),
        _ => Err(Cause::Usage.error("only a .rung schedule can be tuned")),
    }
}

struct ParameterSearch<'a> {
    space: Space,
    entry: &'a Entry,
    goal: &'a Goal,
    /// None if candidates cannot be judged.
    referee: Option<Referee>,
}

impl ParameterSearch<'_> {
    /// None if the entry's own parameters stay.
    fn best(&mut self, search: &mut Search, allowance: Allowance) -> Result<Option<Entry>> {
        if self.space.is_empty() {
            return Ok(None);
        }
        let start_failure = self.referee.as_ref().and_then(|referee| referee.start_failure.clone());
        let cost_to_beat = start_failure.is_none().then(|| self.goal.cost(&self.goal.start));
        let Some(best) = search.run(self.space.starts(allowance.candidates), self, cost_to_beat, allowance)? else {
            return match start_failure {
                Some(failure) => Err(failure.hint("no other setting that was tried passes the judge either")),
                None => Ok(None),
            };
        };
        let least = self.cost(&best);
        let tidy = self.space.without_idle_changes(&best, |other| self.cost(other) == least);
        // A change that costs nothing may still be the one that makes the program right.
        let is_right = |referee: &Referee| self.load(&tidy).is_ok_and(|entry| referee.objection(&entry).is_none());
        let is_tidy_right = tidy == best || self.referee.as_ref().is_none_or(is_right);
        self.load(if is_tidy_right { &tidy } else { &best }).map(Some)
    }

    fn load(&self, choice: &Choice) -> Result<Entry> {
        let draft = self.entry.draft();
        draft.load_at(&self.space.settings(draft.settings(), choice))
    }
}

impl Landscape for ParameterSearch<'_> {
    fn mutate(&self, choice: &mut Choice, random: &mut Random) {
        self.space.mutate(choice, random);
    }

    fn cost(&self, choice: &Choice) -> Option<IBig> {
        self.goal.cost_of(self.entry.source(), &self.space.settings(self.entry.settings(), choice))
    }

    fn accepts(&mut self, choice: &Choice, cost: &IBig) -> bool {
        let Ok(candidate) = self.load(choice) else { return false };
        self.referee.as_mut().is_none_or(|referee| referee.accepts(&candidate, cost))
    }
}

struct PlacementSearch<'a> {
    layouts: &'a Layouts<'a>,
    snapshot: Snapshot,
    entry: &'a Entry,
    goal: &'a Goal,
}

impl PlacementSearch<'_> {
    fn pinned(&self, order: &Choice) -> Result<(Source, Vec<Pin>)> {
        let (text, pins) = self.layouts.pinned(order);
        Ok((self.snapshot.source_with(text)?, pins))
    }
}

impl Landscape for PlacementSearch<'_> {
    fn mutate(&self, order: &mut Choice, random: &mut Random) {
        Layouts::mutate(order, random);
    }

    fn cost(&self, order: &Choice) -> Option<IBig> {
        let (source, _) = self.pinned(order).ok()?;
        self.goal.cost_of(&source, self.entry.settings())
    }
}
