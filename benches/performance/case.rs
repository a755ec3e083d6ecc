//! A command line, and the same work done through the library.

use rung::backend::{self, Progress};
use rung::internal::kernels::{Host, gpu::Device};
use rung::internal::trace;
use rung::internal::words::Coding;
use rung::judge::{self, board::Board};
use rung::score::{By, breakdown};
use rung::tasks::{Protocol, Task, mnist::Data};
use rung::{Entry, Model, Result, Settings, Subject, Terms, Word, check, sweep, tune};
use std::hint::black_box;
use std::io::Write;
use std::path::Path;

/// A file and its options, as they are typed after a command.
#[derive(Clone, Copy)]
pub struct Case<'a>(pub &'a str);

impl<'a> Case<'a> {
    pub fn file(self) -> &'a Path {
        Path::new(self.0.split(' ').next().unwrap_or_default())
    }

    fn values(self, option: &str) -> impl Iterator<Item = &'a str> {
        self.0
            .split(' ')
            .zip(self.0.split(' ').skip(1))
            .filter(move |(name, _)| *name == option)
            .map(|(_, value)| value)
    }

    fn option(self, option: &str) -> Option<&'a str> {
        self.values(option).next()
    }

    fn settings(self) -> Settings {
        let assignments = self.values("-p").filter_map(|assignment| assignment.split_once('='));
        assignments.fold(Settings::default(), |settings, (name, value)| settings.with(name, value))
    }

    fn terms(self) -> Result<Terms> {
        Ok(Terms {
            settings: self.settings(),
            word: self.option("--word").and_then(Word::named),
            task: self.option("--task").map(Task::named).transpose()?,
            band: None,
            protocol: Protocol { seeds: self.option("--seeds").map(str::parse).transpose()?, ..Protocol::default() },
        })
    }

    pub fn entry(self) -> Result<Entry> {
        Entry::open(self.file(), self.terms()?)
    }

    /// Writes the trace of an entry, which for a tiled one is a tile trace.
    pub fn expand(entry: &Entry, out: &mut dyn Write) -> Result<()> {
        let progress = &Progress::default();
        if let Subject::Program(program) = &entry.subject
            && let Some(mesh) = &program.mesh
        {
            return trace::write_tile_trace(program, mesh, out, progress);
        }
        trace::write_trace(&entry.subject, entry.subject.word(), out, progress)
    }

    /// Does what the command does, without presenting it.
    pub fn through_library(self, command: &str) -> Result<()> {
        let progress = &Progress::default();
        match command {
            "board" => keep(Board::read(&[self.file().into()])?.contests()),
            "sweep" => {
                let settings = self.settings();
                let range = self.option("--over").unwrap().parse()?;
                let entry = sweep::open(self.file(), &settings, &range)?;
                let extras = sweep::Extras { second: None, accuracy: self.0.contains("--accuracy").then(mnist) };
                let model = entry.model();
                keep(sweep::sweep_with(&[entry], &settings, range, &extras, model, progress)?)
            }
            "score" | "expand" | "run" | "dmd" => {
                self.on_entry(command, Entry::stream(self.file(), self.terms()?)?, progress)
            }
            _ => self.on_entry(command, self.entry()?, progress),
        }
    }

    fn on_entry(self, command: &str, entry: Entry, progress: &Progress) -> Result<()> {
        let subject = &entry.subject;
        let model = self.option("--model").and_then(Model::named).unwrap_or(entry.model());
        let by = By::ALL.into_iter().find(|by| self.option("--by") == Some(by.name()));
        match (command, self.option("--emit"), by) {
            ("score", _, Some(by)) => keep(breakdown(subject, model, by)?),
            ("score", ..) => keep(rung::score(subject, model)?),
            ("check", ..) => keep(check::check(&entry, Default::default())?),
            ("expand", Some("loops"), _) => keep(rung::internal::loops::export(&*subject.program()?)?),
            ("expand", ..) => Case::expand(&entry, &mut std::io::sink()),
            ("formula", ..) => keep(entry.formula(self.option("--in").unwrap_or("n"))?.text()),
            ("dmd", ..) => keep(rung::dmd::dmd(subject)?.total()),
            ("lower", Some("ptx"), _) => keep(Device::plan(&*subject.program()?)?.ptx()),
            ("lower", Some("host-nests"), _) => keep(Host::plan(&*subject.program()?, Default::default())?.nests()),
            ("lower", ..) => keep(Host::plan(&*subject.program()?, Default::default())?.llvm()?),
            ("run", ..) => {
                let word = subject.known_word()?;
                let input = Coding { word, raw: false }.read(Path::new(self.option("-i").unwrap()))?;
                keep(backend::run(subject, word, None, &input, 1, progress)?)
            }
            ("judge", ..) => {
                keep(judge::judge(&entry, &judge::Options { data: mnist(), ..Default::default() }, progress)?)
            }
            ("tune", ..) => {
                let options = tune::Options {
                    model,
                    budget: self.option("--budget").unwrap().parse().unwrap(),
                    fixed: self.settings().values.into_iter().map(|(name, _)| name).collect(),
                    data: mnist(),
                    ..Default::default()
                };
                keep(tune::tune(entry, &options, progress)?)
            }
            _ => panic!("the library has no `{command}`"),
        }
    }
}

fn keep<T>(result: T) -> Result<()> {
    black_box(result);
    Ok(())
}

/// The folder that the processes read too.
pub fn mnist() -> Data {
    Data { folder: std::env::var_os("RUNG_DATA").map(Into::into), ..Data::default() }
}
