//! Options that several commands share.

use clap::Args;
use rung::judge::{Entry, Terms};
use rung::tasks::Task;
use rung::{Result, Settings, Subject, Word};
use std::path::PathBuf;

#[derive(Args)]
pub struct Input {
    /// A .rung schedule, an .ir trace or a loop JSON, plain or gzipped, or an entry's .yaml manifest; `-` is standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub parameters: Parameters,
    /// The arithmetic of a trace: i8, i32 or f32
    #[arg(long, value_parser = word)]
    pub word: Option<Word>,
    /// What the program must compute, which also gives a trace its word and the default machine
    #[arg(long)]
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
    /// dally, tape or grid [default: the task's or the format's own, else dally]
    #[arg(long, value_parser = |name: &str| rung::Model::named(name).ok_or("expected dally, tape or grid"))]
    pub model: Option<rung::Model>,
}

/// Past this, a trace is faster to stream than to hold.
const LONG_TRACE_BYTES: u64 = 4 << 20;

impl Input {
    /// Whether it is a long trace file, and no option asks for more than its price.
    pub fn is_long_trace(&self) -> bool {
        let is_long = self.file.metadata().is_ok_and(|file| file.len() > LONG_TRACE_BYTES);
        let name = self.file.to_string_lossy().to_ascii_lowercase();
        is_long
            && name.trim_end_matches(".gz").ends_with(".ir")
            && self.task.is_none()
            && self.parameters.values.is_empty()
    }

    pub fn load(&self) -> Result<Subject> {
        Ok(self.entry_with(Terms::default())?.subject)
    }

    pub fn entry_with(&self, terms: Terms) -> Result<Entry> {
        let task = self.task.as_deref().map(Task::named).transpose()?;
        Entry::open(&self.file, Terms { settings: self.parameters.settings(), word: self.word, task, ..terms })
    }
}

impl Parameters {
    pub fn settings(&self) -> Settings {
        Settings { values: self.values.clone(), ..Settings::default() }
    }
}

fn word(name: &str) -> std::result::Result<Word, &'static str> {
    Word::named(name).ok_or("expected i8, i32 or f32")
}

pub fn assignment(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
