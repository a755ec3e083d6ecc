use super::options::Input;
use super::output::Output;
use rung::lang::number::Number;
use rung::{Cause, Result, Word};
use std::path::PathBuf;
use std::process::ExitCode;

/// Execute a program
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    program: Input,
    /// The input words, as numbers
    #[arg(long)]
    input: Option<PathBuf>,
}

impl Run {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let subject = self.program.load()?;
        let word = subject.word().ok_or_else(|| Cause::Usage.error("a trace needs `--word`"))?;
        let text = self.input.as_deref().map_or(Ok(String::new()), rung::files::read_text)?;
        let cell = |field: &str| match field.parse() {
            Ok(number) => word.encode(Number::Real(number)),
            Err(_) => Err(Cause::Usage.error(format!("`{field}` is not a number"))),
        };
        let input = text.split_whitespace().map(cell).collect::<Result<Vec<_>>>()?;
        let number =
            |cell: &u32| if word == Word::F32 { f64::from(f32::from_bits(*cell)) } else { f64::from(*cell as i32) };
        let numbers: Vec<_> = rung::oracle::interpret(&subject, word, &input)?.iter().map(number).collect();
        output
            .print(|| serde_json::json!({ "outputs": numbers }), || numbers.iter().map(|n| format!("{n}\n")).collect())
    }
}
