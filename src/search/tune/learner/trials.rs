//! The settings that have been run, and which of them lead.

use crate::search::pilots::Sample;
use crate::search::tune::search::Choice;
use crate::tasks::Band;
use dashu_int::IBig;
use std::cmp::Reverse;

/// A change in the leader's cost, or in the least error, of less than this share is no gain.
pub const NOTABLE_GAIN: f64 = 0.002;

pub struct Trial {
    pub choice: Choice,
    pub cost: IBig,
    pub screened: Sample,
    pub confirmed: Option<Sample>,
}

pub struct Trials {
    pub all: Vec<Trial>,
    pub band: Band,
    /// Standard deviations of one draw by which the band must be cleared.
    pub clearance: f64,
}

/// How far a search has come.
#[derive(Clone, Copy)]
pub enum Standing {
    LeastError(f64),
    LeadingCost(f64),
}

impl Trial {
    pub fn log_cost(&self) -> f64 {
        libm::log1p(self.cost.to_f64().value())
    }

    pub fn most_accurate_first(&self) -> Reverse<u64> {
        Reverse(self.screened.total_correct())
    }
}

impl Trials {
    /// The share that clears the band by the margin, given the spread of this sample.
    pub fn needed(&self, sample: &Sample) -> f64 {
        let band = f64::from(self.band.per_mille) / 1000.0;
        band + self.clearance * sample.deviation(band)
    }

    fn is_confirmed(&self, trial: &Trial) -> bool {
        trial.confirmed.as_ref().is_some_and(|sample| sample.share() >= self.needed(sample))
    }

    /// What a screen must show for a confirmation to be likely. The screen's own draws are easier or harder than
    /// most, and the confirmations so far tell by how much.
    pub fn screening_bar(&self) -> f64 {
        let bar = |trial: &Trial| {
            let confirmed = trial.confirmed.as_ref()?;
            Some(trial.screened.share() + self.needed(confirmed) - confirmed.share())
        };
        let bars: Vec<_> = self.all.iter().filter_map(bar).collect();
        match self.all.first() {
            Some(first) if bars.is_empty() => self.needed(&Sample { correct: Vec::new(), ..first.screened }),
            _ => bars.iter().sum::<f64>() / bars.len() as f64,
        }
    }

    pub fn best(&self) -> Option<&Trial> {
        self.all.iter().filter(|trial| self.is_confirmed(trial)).min_by_key(|trial| &trial.cost)
    }

    /// The position of the cheapest that is confirmed or may yet be, and of equal costs the most accurate.
    pub fn leader(&self) -> Option<usize> {
        let bar = self.screening_bar();
        let may_be_confirmed = |trial: &Trial| trial.confirmed.is_none() && trial.screened.share() >= bar;
        let hopeful =
            self.all.iter().enumerate().filter(|(_, trial)| self.is_confirmed(trial) || may_be_confirmed(trial));
        let first =
            hopeful.min_by_key(|(_, trial)| (&trial.cost, trial.confirmed.is_none(), trial.most_accurate_first()));
        first.map(|(at, _)| at)
    }

    pub fn most_accurate(&self) -> Option<&Trial> {
        self.all.iter().min_by_key(|trial| trial.most_accurate_first())
    }

    /// Those that no other beats in both cost and screened accuracy, cheapest first.
    pub fn front(&self) -> Vec<&Trial> {
        let mut trials: Vec<_> = self.all.iter().collect();
        trials.sort_by_key(|trial| (&trial.cost, trial.most_accurate_first()));
        trials.dedup_by(|later, kept| later.screened.total_correct() <= kept.screened.total_correct());
        trials
    }

    pub fn standing(&self) -> Standing {
        match self.leader() {
            Some(at) => Standing::LeadingCost(self.all[at].cost.to_f64().value()),
            None => Standing::LeastError(self.most_accurate().map_or(1.0, |trial| 1.0 - trial.screened.share())),
        }
    }
}

impl Standing {
    pub fn has_moved_from(self, earlier: Standing) -> bool {
        match (self, earlier) {
            (Standing::LeastError(now), Standing::LeastError(then))
            | (Standing::LeadingCost(now), Standing::LeadingCost(then)) => (now / then - 1.0).abs() > NOTABLE_GAIN,
            _ => true,
        }
    }
}
