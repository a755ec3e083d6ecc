//! Options that several commands share.

use clap::Args;
use rung::{Result, Settings, Source, Subject, Word};
use std::path::PathBuf;

#[derive(Args)]
pub struct Input {
    /// A .rung schedule, an .ir trace or a loop JSON, plain or gzipped; `-` is standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub parameters: Parameters,
    /// The arithmetic of a trace: i8, i32 or f32
    #[arg(long, value_parser = word)]
    pub word: Option<Word>,
}

#[derive(Args)]
pub struct Parameters {
    /// Set a parameter, as in `-p n=8192` or `-p n=2**13`
    #[arg(short = 'p', long = "param", value_name = "NAME=VALUE", value_parser = assignment)]
    values: Vec<(String, String)>,
}

impl Input {
    pub fn load(&self) -> Result<Subject> {
        Source::open(&self.file)?.load(&self.parameters.settings(), self.word)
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
