//! The draws of any task that learns from labelled examples, for those who want to look at one or tune on many.

use super::releases::{self, Releases};
use super::{CLASSES, Data, Draws, TapeOrder, Tier};
use crate::run::backend::Workload;
use crate::tasks::trial::expect_words;
use crate::tasks::{Protocol, Task};
use rung_lang::{Cause, Result, Word};

/// Makes the draws of one task.
pub struct Lessons {
    task: Task,
    images: Images,
    sections: Vec<Section>,
}

enum Images {
    Tier(Draws),
    Releases(Releases),
}

/// One array of a tape.
#[derive(Clone)]
pub struct Section {
    /// `train`, `train_labels` or `test`.
    pub name: &'static str,
    /// Its first axis numbers the examples.
    pub shape: Vec<u64>,
}

/// One draw.
pub struct Lesson {
    /// What the program is given.
    pub tape: Vec<u32>,
    /// What it should answer.
    pub test_labels: Vec<u8>,
}

/// How often each class, by row, was given each answer. The last column counts the outputs that are no label.
pub type Confusion = [[u64; CLASSES + 1]; CLASSES];

impl Lessons {
    /// Whether a task has such draws.
    pub fn exist_for(task: Task) -> bool {
        task == Task::MNIST_A100 || Tier::of(task).is_some()
    }

    /// Reads and verifies the files of MNIST.
    pub fn new(task: Task, protocol: &Protocol, data: &Data) -> Result<Lessons> {
        if !Lessons::exist_for(task) {
            let names: Vec<_> =
                Task::ALL.into_iter().filter(|task| Lessons::exist_for(*task)).map(Task::name).collect();
            let error = Cause::Usage.error(format!("`{}` has no draws of labelled examples", task.name()));
            return Err(error.hint(format!("the tasks that have them are {}", names.join(", "))));
        }
        protocol.fit(task)?;
        let order = protocol.tape_order.unwrap_or_default();
        let (images, train, test, example) = match Tier::of(task) {
            Some(tier) => {
                let draws = Draws::new(tier, data)?.under(protocol.draws.unwrap_or_default(), order);
                (Images::Tier(draws), tier.train(), tier.test(), vec![tier.side(); 2])
            }
            None => (Images::Releases(Releases::new(data)?), releases::TRAIN, releases::TEST, vec![releases::FEATURES]),
        };
        let section = |name, count: usize, example: &[usize]| Section {
            name,
            shape: [count].iter().chain(example).map(|length| *length as u64).collect(),
        };
        let mut sections = vec![
            section("train", train, &example),
            section(Section::LABELS, train, &[]),
            section("test", test, &example),
        ];
        if order == TapeOrder::LabelsLast {
            sections.swap(1, 2);
        }
        Ok(Lessons { task, images, sections })
    }

    /// Whose draws they are.
    pub fn task(&self) -> Task {
        self.task
    }

    /// In the order of the tape.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// On one tape.
    pub fn words(&self) -> u64 {
        self.sections.iter().map(Section::words).sum()
    }

    /// In one draw.
    pub fn answers(&self) -> u64 {
        self.task.definition().cases.expect("a learning task has cases").answers
    }

    /// What the judge gives for this seed. `mnist_original` has no seeds, and gives [`Draws::pilot`].
    pub fn draw(&self, seed: u64) -> Lesson {
        let (tape, test_labels) = match &self.images {
            Images::Tier(draws) => draws.pilot(seed),
            Images::Releases(releases) => releases.draw(seed),
        };
        Lesson { tape, test_labels }
    }

    /// The one tape on which `mnist_original` is judged. Other tasks have none.
    pub fn official_split(&self) -> Option<Lesson> {
        let Images::Tier(draws) = &self.images else { return None };
        let (tape, test_labels) = (Tier::of(self.task) == Some(Tier::Original)).then(|| draws.draw(0))?;
        Some(Lesson { tape, test_labels })
    }

    /// Fails a program that takes or gives other words than a draw has.
    pub fn expect_program(&self, load: &Workload, word: Word) -> Result<()> {
        self.task.expect_word(word)?;
        expect_words(load, self.words(), self.answers(), &format!("`{}`", self.task.name()))
    }
}

impl Section {
    const LABELS: &str = "train_labels";

    /// Its length on the tape.
    pub fn words(&self) -> u64 {
        self.shape.iter().product()
    }

    /// Whether its words are raw integers, and not reals.
    pub fn is_labels(&self) -> bool {
        self.name == Section::LABELS
    }
}

impl Lesson {
    /// Of a program's outputs, which may have stopped early.
    pub fn confusion(&self, outputs: &[u32]) -> Confusion {
        let mut confusion = Confusion::default();
        for (label, output) in self.test_labels.iter().zip(outputs) {
            confusion[usize::from(*label)][CLASSES.min(*output as usize)] += 1;
        }
        confusion
    }
}
