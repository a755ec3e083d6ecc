//! Options that several commands share.

use super::names::{TaskName, one_of};
use clap::{Args, ValueHint};
use rung::backend::Backend;
use rung::judge::{Draft, Entry, Terms};
use rung::tasks::mnist::{Data, Sampling, TapeOrder};
use rung::tasks::{Protocol, Task};
use rung::{Model, Result, Settings, Word};
use std::path::PathBuf;

#[derive(Args)]
pub struct Input {
    /// A .rung schedule, an .ir or .v4 trace or a loop JSON, plain or gzipped, or an entry's .yaml manifest; `-` is standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub parameters: Parameters,
    /// The arithmetic of a trace
    #[arg(long, value_parser = one_of(Word::ALL, Word::name), ignore_case = true)]
    pub word: Option<Word>,
    /// What the program must compute, by name or as a .task.yaml file; it also gives a trace its word and the default machine
    #[arg(long, value_parser = TaskName)]
    pub task: Option<String>,
}

#[derive(Args)]
pub struct Parameters {
    /// Set a parameter, as in `-p n=8192` or `-p n=2**13`
    #[arg(short = 'p', long = "param", value_name = "NAME=VALUE", value_parser = assignment)]
    values: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Machine {
    /// The machine [default: the task's or the format's own, else dally]
    #[arg(long, value_parser = one_of(Model::ALL, Model::name), ignore_case = true)]
    pub model: Option<Model>,
}

#[derive(Args)]
pub struct BackendChoice {
    /// What runs the program [default: the faster of interp and cpu]
    #[arg(long, value_parser = one_of(Backend::ALL, Backend::name), ignore_case = true)]
    pub backend: Option<Backend>,
}

#[derive(Args)]
pub struct DrawChoice {
    /// How an MNIST seed becomes a draw [default: direct]
    #[arg(long, value_parser = one_of(Sampling::ALL, Sampling::name), ignore_case = true)]
    draws: Option<Sampling>,
    /// Where the MNIST training labels lie on the tape [default: labels_second]
    #[arg(long, value_name = "ORDER", value_parser = one_of(TapeOrder::ALL, TapeOrder::name), ignore_case = true)]
    tape_order: Option<TapeOrder>,
}

#[derive(Args)]
pub struct DataChoice {
    /// The folder of MNIST's IDX files [default: the user's cache]
    #[arg(long, env = "RUNG_DATA", value_name = "DIR", value_hint = ValueHint::DirPath)]
    data: Option<PathBuf>,
    /// Fetch MNIST into the user's cache if it is missing
    #[arg(long)]
    download: bool,
    /// Where `--download` fetches from, in place of the public mirrors
    #[arg(long, env = "RUNG_MIRROR", value_name = "URL")]
    mirror: Option<String>,
}

impl Input {
    pub fn entry(&self) -> Result<Entry> {
        self.draft(Terms::default())?.load()
    }

    /// For a command that reads a trace only in order.
    pub fn streamed(&self) -> Result<Entry> {
        Entry::stream(&self.file, self.terms(Terms::default())?)
    }

    pub fn draft(&self, terms: Terms) -> Result<Draft> {
        Draft::open(&self.file, self.terms(terms)?)
    }

    fn terms(&self, mut terms: Terms) -> Result<Terms> {
        let task = self.task.as_deref().map(Task::find).transpose()?;
        terms.settings.values.extend(self.parameters.settings().values);
        Ok(Terms { word: self.word, task, ..terms })
    }
}

impl Parameters {
    pub fn settings(&self) -> Settings {
        Settings { values: self.values.clone(), ..Settings::default() }
    }
}

impl DrawChoice {
    pub fn protocol(&self) -> Protocol {
        Protocol { draws: self.draws, tape_order: self.tape_order, ..Protocol::default() }
    }
}

impl DataChoice {
    pub fn data(self) -> Data {
        Data { folder: self.data, download: self.download, mirror: self.mirror }
    }
}

pub fn assignment(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
