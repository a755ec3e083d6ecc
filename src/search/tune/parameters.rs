//! The settings that declared ranges allow, and likely moves among them.

use super::Options;
use super::axis::Axis;
use super::search::Choice;
use crate::support::random::Random;
use rung_lang::Settings;
use rung_lang::program::{Parameter, Setting};

pub struct Space {
    axes: Vec<Axis>,
    /// The other whole-number parameters. A tile that divides one of them leaves no ragged edge.
    sizes: Vec<i64>,
}

impl Space {
    pub fn of(parameters: &[Parameter], options: &Options) -> Space {
        let mut space = Space { axes: Vec::new(), sizes: Vec::new() };
        for parameter in parameters {
            let is_free = options.fixed.iter().all(|fixed| *fixed != *parameter.name);
            match (Axis::of(parameter, &options.ranges).filter(|_| is_free), &parameter.value) {
                (Some(axis), _) => space.axes.push(axis),
                (None, Setting::Number(size)) if size.real() > 1.0 => space.sizes.push(size.real() as i64),
                (None, _) => {}
            }
        }
        space
    }

    pub fn is_empty(&self) -> bool {
        self.axes.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.axes.iter().map(|axis| &*axis.name)
    }

    pub fn settings(&self, base: &Settings, choice: &Choice) -> Settings {
        let mut settings = base.clone();
        settings.values.retain(|(name, _)| self.names().all(|own| own != name));
        self.axes
            .iter()
            .zip(choice)
            .fold(settings, |settings, (axis, mark)| settings.with(&axis.name, axis.number(*mark)))
    }

    /// The choice as a point of the unit cube.
    pub fn fractions(&self, choice: &Choice) -> Vec<f64> {
        self.axes.iter().zip(choice).map(|(axis, mark)| axis.fraction(*mark)).collect()
    }

    /// The program's own values, and then every other choice if there are at most so many.
    pub fn starts(&self, most: u64) -> Vec<Choice> {
        let own = self.axes.iter().map(|axis| axis.nearest(axis.start)).collect();
        let all = self.axes.iter().fold(1i128, |all, axis| all.saturating_mul(axis.count()));
        let numbered = |mut rest: i128| {
            let digit = |axis: &Axis| {
                let position = rest % axis.count();
                rest /= axis.count();
                axis.at(position)
            };
            self.axes.iter().map(digit).collect()
        };
        [own].into_iter().chain((0..if all <= most.into() { all } else { 0 }).map(numbered)).collect()
    }

    /// Up to so many choices, by their distance from the program's own values: all of them, or else random ones.
    pub fn nearest_first(&self, most: u64, random: &mut Random) -> Vec<Choice> {
        let mut choices = self.starts(most);
        let own = choices[0].clone();
        if choices.len() == 1 {
            for _ in 1..most {
                let mut choice = choices[random.below(choices.len())].clone();
                self.mutate(&mut choice, random);
                choices.push(choice);
            }
        }
        let apart = |axis: &Axis, marks: [i64; 2]| {
            let [a, b] = marks.map(|mark| libm::asinh(axis.number(mark).real()));
            (a - b).abs()
        };
        let distance = |choice: &Choice| -> f64 {
            self.axes.iter().enumerate().map(|(at, axis)| apart(axis, [choice[at], own[at]])).sum()
        };
        choices.sort_by(|a, b| distance(a).total_cmp(&distance(b)).then_with(|| a.cmp(b)));
        choices.dedup();
        choices
    }

    /// A parameter that has no effect drifts during a search. This gives it back its own value.
    pub fn without_idle_changes(&self, choice: &Choice, is_as_good: impl Fn(&Choice) -> bool) -> Choice {
        self.axes.iter().enumerate().fold(choice.clone(), |choice, (at, axis)| {
            let mut restored = choice.clone();
            restored[at] = axis.nearest(axis.start);
            if restored != choice && is_as_good(&restored) { restored } else { choice }
        })
    }

    /// Changes one value. Energy is smooth in the logarithm of a tile, but for dips at round values and divisors.
    pub fn mutate(&self, choice: &mut Choice, random: &mut Random) {
        let at = random.below(self.axes.len());
        let axis = &self.axes[at];
        choice[at] = if axis.is_real() { shifted(axis, choice[at], random) } else { self.mutated(choice, at, random) };
    }

    fn mutated(&self, choice: &Choice, at: usize, random: &mut Random) -> i64 {
        let axis = &self.axes[at];
        let value_at = |at: usize| self.axes[at].number(choice[at]).real();
        let value = value_at(at);
        let mut uniform = || f64::from(random.bits()) / f64::from(u32::MAX);
        let fraction = uniform();
        let octaves = (2.0 * uniform() - 1.0) * 2.0 * uniform();
        let scaled = value * libm::exp2(octaves);
        let sign = octaves.signum();
        let multiple_of = |unit: f64| (scaled / unit).round() * unit;
        let wanted = match MUTATIONS[random.below(MUTATIONS.len())] {
            Mutation::Neighbour => return axis.moved(choice[at], sign as i128),
            Mutation::DoubleOrHalf => value * libm::exp2(sign),
            Mutation::PowerOfTwo => libm::exp2(libm::log2(scaled.max(1.0)).round()),
            Mutation::MultipleOfAnother => multiple_of(value_at(random.below(choice.len())).max(1.0)),
            Mutation::PartOfASize if !self.sizes.is_empty() => {
                let size = self.sizes[random.below(self.sizes.len())] as f64;
                (size / (size / scaled.max(1.0)).round().max(1.0)).ceil()
            }
            Mutation::Anywhere => return axis.at((libm::pow(axis.count() as f64 + 1.0, fraction) - 1.0) as i128),
            Mutation::PartOfASize | Mutation::Nearby => scaled,
        };
        axis.nearest(wanted)
    }
}

/// No real is rounder than another, so this moves by a random part of the range, and mostly by a small one.
fn shifted(axis: &Axis, mark: i64, random: &mut Random) -> i64 {
    let reach = axis.count() as f64 * libm::exp2(-1.0 - 4.0 * random.uniform());
    let positions = reach * random.gaussian();
    axis.moved(mark, (positions + positions.signum()) as i128)
}

/// The value that `mutate` aims for.
#[derive(Clone, Copy)]
enum Mutation {
    Neighbour,
    DoubleOrHalf,
    PowerOfTwo,
    MultipleOfAnother,
    /// A size of the problem, divided evenly.
    PartOfASize,
    /// Uniform in its logarithm.
    Anywhere,
    /// Within two octaves.
    Nearby,
}

/// Each place in the list is equally likely.
const MUTATIONS: [Mutation; 8] = [
    Mutation::Neighbour,
    Mutation::DoubleOrHalf,
    Mutation::PowerOfTwo,
    Mutation::MultipleOfAnother,
    Mutation::PartOfASize,
    Mutation::PartOfASize,
    Mutation::Anywhere,
    Mutation::Nearby,
];
