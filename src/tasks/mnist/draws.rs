//! The tapes of the three MNIST tiers.

use super::data::{self, Data, SIDE, Split};
use super::{CLASSES, resize};
use crate::support::named::Named;
use crate::support::random::Random;
use rung_lang::Result;

/// The streams of one seed. The first is the official generator's, which leaves the second unused here.
const OFFICIAL_STREAM: u32 = 0;
const DISGUISE_STREAM: u32 = 2;

/// A size of the MNIST task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// 1,000 training and 1,000 test images of 3 × 3.
    Small,
    /// 10,000 and 10,000 of 9 × 9.
    Medium,
    /// The official 60,000 and 10,000 of 28 × 28.
    Original,
}

/// How a seed becomes a draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sampling {
    /// The seed goes straight to the generator, as in the leaderboard's two QDA records.
    #[default]
    Direct,
    /// As the competition's own generator does it: from a child of the seed, with pixels clipped to 1.
    Official,
}

/// Where the training labels lie on the tape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TapeOrder {
    /// Between the training pixels and the test pixels.
    #[default]
    LabelsSecond,
    /// After the test pixels.
    LabelsLast,
}

impl Tier {
    /// Training images, test images, and pixels along a side.
    pub(super) const fn sizes(self) -> [(&'static str, u64); 3] {
        let [train, test, side] = match self {
            Tier::Small => [1_000, 1_000, 3],
            Tier::Medium => [10_000, 10_000, 9],
            Tier::Original => [60_000, 10_000, SIDE as u64],
        };
        [("train", train), ("test", test), ("side", side)]
    }

    pub(super) const fn train(self) -> usize {
        self.sizes()[0].1 as usize
    }

    pub(super) const fn test(self) -> usize {
        self.sizes()[1].1 as usize
    }

    pub(super) const fn side(self) -> usize {
        self.sizes()[2].1 as usize
    }

    pub(super) const fn words(self) -> usize {
        (self.train() + self.test()) * self.side() * self.side() + self.train()
    }

    /// Where on the tape the training pixels and the training labels start and end.
    pub(super) fn training_words(self, order: TapeOrder) -> [(u64, u64); 2] {
        let pixels = self.train() * self.side() * self.side();
        let labels = match order {
            TapeOrder::LabelsSecond => pixels,
            TapeOrder::LabelsLast => self.words() - self.train(),
        };
        [(0, pixels as u64), (labels as u64, (labels + self.train()) as u64)]
    }
}

impl Sampling {
    /// Both.
    pub const ALL: [Sampling; 2] = [Sampling::Direct, Sampling::Official];

    /// As a manifest has it.
    pub fn name(self) -> &'static str {
        match self {
            Sampling::Direct => "direct",
            Sampling::Official => "official",
        }
    }
}

impl TapeOrder {
    /// Both.
    pub const ALL: [TapeOrder; 2] = [TapeOrder::LabelsSecond, TapeOrder::LabelsLast];

    /// As a manifest has it.
    pub fn name(self) -> &'static str {
        match self {
            TapeOrder::LabelsSecond => "labels_second",
            TapeOrder::LabelsLast => "labels_last",
        }
    }

    /// What the program takes and gives.
    pub const fn layout(self) -> &'static str {
        match self {
            TapeOrder::LabelsSecond => {
                "all training pixels, all training labels and all test pixels in; a label out for each test image"
            }
            TapeOrder::LabelsLast => {
                "all training pixels, all test pixels and all training labels in; a label out for each test image"
            }
        }
    }
}

impl Named for Sampling {
    const NOUN: &str = "kind of draws";
    const VALUES: &[Sampling] = &Sampling::ALL;

    fn label(self) -> &'static str {
        self.name()
    }
}

impl Named for TapeOrder {
    const NOUN: &str = "tape order";
    const VALUES: &[TapeOrder] = &TapeOrder::ALL;

    fn label(self) -> &'static str {
        self.name()
    }
}

/// The images of one tier, from which its tapes are made.
pub struct Draws {
    tier: Tier,
    sampling: Sampling,
    order: TapeOrder,
    training: Split,
    rest: Rest,
}

enum Rest {
    /// The official test images.
    Test(Split),
    /// The training images at the tier's size.
    Resized(Vec<f32>),
}

/// Which images one tape holds, in order.
struct Picks {
    learned: Vec<usize>,
    asked: Vec<usize>,
    /// The label of each digit.
    names: Vec<usize>,
}

impl Draws {
    /// Reads and verifies the files.
    pub fn new(tier: Tier, data: &Data) -> Result<Draws> {
        let training = data.split(&data::TRAINING)?;
        let rest = match tier {
            Tier::Original => Rest::Test(data.split(&data::TEST)?),
            _ => Rest::Resized(resize::resize(training.pixels(), tier.side())),
        };
        Ok(Draws { tier, sampling: Sampling::default(), order: TapeOrder::default(), training, rest })
    }

    /// The same images under another protocol.
    pub fn under(self, sampling: Sampling, order: TapeOrder) -> Draws {
        Draws { sampling, order, ..self }
    }

    /// The input tape, and the test labels that are kept from it. The original tier has one tape for every seed.
    pub fn draw(&self, seed: u64) -> (Vec<u32>, Vec<u8>) {
        self.tape(&self.picks(seed))
    }

    /// A draw to tune on. The original tier's test images are kept for the judge, so its seed holds out a sixth of the
    /// training images in their place, and fills the tape with a second copy of as many others.
    pub fn pilot(&self, seed: u64) -> (Vec<u32>, Vec<u8>) {
        if self.tier != Tier::Original {
            return self.draw(seed);
        }
        let images = Random::new(seed).permutation(self.tier.train());
        let (asked, others) = images.split_at(self.tier.test());
        let learned = others.iter().cycle().take(self.tier.train()).copied().collect();
        self.tape_with(&Picks { learned, asked: asked.to_vec(), names: (0..CLASSES).collect() }, &self.training)
    }

    /// The same draw with its images in another order, and with no class under its own name.
    pub fn disguised(&self, seed: u64) -> (Vec<u32>, Vec<u8>) {
        let mut picks = self.picks(seed);
        let mut random = Random::spawned(seed, DISGUISE_STREAM);
        random.shuffle(&mut picks.learned);
        random.shuffle(&mut picks.asked);
        while picks.names.iter().enumerate().any(|(digit, name)| digit == *name) {
            random.shuffle(&mut picks.names);
        }
        self.tape(&picks)
    }

    fn picks(&self, seed: u64) -> Picks {
        let names = (0..CLASSES).collect();
        if self.tier == Tier::Original {
            return Picks { learned: (0..self.tier.train()).collect(), asked: (0..self.tier.test()).collect(), names };
        }
        let mut random = match self.sampling {
            Sampling::Direct => Random::new(seed),
            Sampling::Official => Random::spawned(seed, OFFICIAL_STREAM),
        };
        let images = random.permutation(self.training.labels().len());
        let (learned, others) = images.split_at(self.tier.train());
        Picks { learned: learned.to_vec(), asked: others[..self.tier.test()].to_vec(), names }
    }

    fn tape(&self, picks: &Picks) -> (Vec<u32>, Vec<u8>) {
        let test = match &self.rest {
            Rest::Test(split) => split,
            Rest::Resized(_) => &self.training,
        };
        self.tape_with(picks, test)
    }

    fn tape_with(&self, picks: &Picks, test: &Split) -> (Vec<u32>, Vec<u8>) {
        let label = |split: &Split, image: &usize| picks.names[usize::from(split.labels()[*image])] as u8;
        let labels = picks.learned.iter().map(|image| u32::from(label(&self.training, image)));
        let mut tape = Vec::with_capacity(self.tier.words());
        self.add_pixels(&mut tape, &self.training, &picks.learned);
        match self.order {
            TapeOrder::LabelsSecond => {
                tape.extend(labels);
                self.add_pixels(&mut tape, test, &picks.asked);
            }
            TapeOrder::LabelsLast => {
                self.add_pixels(&mut tape, test, &picks.asked);
                tape.extend(labels);
            }
        }
        (tape, picks.asked.iter().map(|image| label(test, image)).collect())
    }

    fn add_pixels(&self, tape: &mut Vec<u32>, split: &Split, images: &[usize]) {
        let size = self.tier.side() * self.tier.side();
        // Rounding can leave a resized pixel just above 1.
        let brightest = if self.sampling == Sampling::Official { 1.0 } else { f32::MAX };
        for image in images {
            let pixels = image * size..(image + 1) * size;
            match &self.rest {
                Rest::Test(_) => {
                    tape.extend(split.pixels()[pixels].iter().map(|byte| resize::brightness(*byte).to_bits()))
                }
                Rest::Resized(all) => tape.extend(all[pixels].iter().map(|pixel| pixel.min(brightest).to_bits())),
            }
        }
    }
}
