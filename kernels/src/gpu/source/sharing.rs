//! Writes repeated code once, as macros.
//!
//! Two runs of lines have one *shape* if they differ only in their *holes*, which are the names and
//! numbers of the program. A macro takes the holes that differ as its parameters, so the
//! preprocessor gives back the very tokens that were there. The shape that saves the most is taken
//! first, and its macro may then share code in turn.

use super::names::{self, SHARED_CODE};
use super::text::{self, Braces, Line, ListId, Text};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// Lines in the longest run.
const LONGEST_RUN: usize = 24;
/// Bytes that a macro must save to be worth a reader's detour.
const LEAST_SAVING: usize = 24;
/// Holes compared in all searches together. Past that, the rest of a vast program stays as it is.
const EFFORT: usize = 20_000_000;
/// Lines of a program that is searched at all.
const MOST_LINES: usize = 20_000;
/// Only a parameter starts with this.
const PARAMETER: char = '_';

pub struct Macro {
    /// Its name and parameters.
    pub heading: String,
    pub body: ListId,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    list: ListId,
    start: usize,
    length: usize,
}

/// Runs of one shape, of which no two overlap.
struct Repeat {
    runs: Vec<Run>,
    /// For each hole, the parameter that it becomes, if any.
    parameters: Vec<Option<usize>>,
    /// For each run, the value of each parameter.
    arguments: Vec<Vec<String>>,
    saving: usize,
}

#[derive(PartialEq, Eq, Hash)]
struct Shape<'a> {
    /// The tokens of a line's head, with its holes empty.
    skeleton: Vec<&'a str>,
    braces: Braces,
    /// The numbers of the shapes in its body.
    inside: Option<Vec<usize>>,
}

/// A line with all that is inside it.
struct Summary<'a> {
    shape: usize,
    holes: Vec<&'a str>,
    bytes: usize,
}

struct Search<'a> {
    text: &'a Text,
    /// The number of each.
    shapes: FxHashMap<Shape<'a>, usize>,
    summaries: FxHashMap<ListId, Vec<Summary<'a>>>,
    effort: usize,
}

/// Replaces repeats in a list and in all that is inside it.
pub fn share(text: &mut Text, top: ListId) -> Vec<Macro> {
    let mut macros: Vec<Macro> = Vec::new();
    let mut effort = if text.line_count() <= MOST_LINES { 0 } else { EFFORT };
    while effort < EFFORT {
        let mut search = Search { text, shapes: FxHashMap::default(), summaries: FxHashMap::default(), effort };
        for root in macros.iter().map(|shared| shared.body).chain([top]) {
            search.summarise(root);
        }
        let Some(repeat) = search.best() else { break };
        effort = search.effort;
        macros.push(repeat.extract(text, &format!("{SHARED_CODE}{}", macros.len() + 1)));
    }
    macros
}

fn is_hole(token: &str) -> bool {
    text::is_word(token) && !names::is_reserved(token) && !token.starts_with("__")
}

impl<'a> Search<'a> {
    fn summarise(&mut self, list: ListId) {
        let lines = self.text.lines(list);
        let summaries = lines.iter().map(|line| self.summary(line)).collect();
        self.summaries.insert(list, summaries);
    }

    fn summary(&mut self, line: &'a Line) -> Summary<'a> {
        let skeleton = text::tokens(&line.head).map(|token| if is_hole(token) { "" } else { token }).collect();
        let mut holes: Vec<_> = text::tokens(&line.head).filter(|token| is_hole(token)).collect();
        let mut bytes = line.head.len();
        let mut inside = None;
        if let Some(body) = line.body {
            self.summarise(body);
            for inner in &self.summaries[&body] {
                holes.extend(&inner.holes);
                bytes += inner.bytes;
            }
            inside = Some(self.summaries[&body].iter().map(|inner| inner.shape).collect());
        }
        self.effort += holes.len() + line.head.len();
        let count = self.shapes.len();
        let shape = *self.shapes.entry(Shape { skeleton, braces: line.braces, inside }).or_insert(count);
        Summary { shape, holes, bytes }
    }

    fn best(&mut self) -> Option<Repeat> {
        let mut alike = FxHashMap::<Vec<usize>, Vec<Run>>::default();
        for (&list, lines) in &self.summaries {
            for start in 0..lines.len() {
                for length in 1..=LONGEST_RUN.min(lines.len() - start) {
                    let shapes = lines[start..start + length].iter().map(|line| line.shape).collect();
                    let runs = alike.entry(shapes).or_default();
                    if runs.last().is_none_or(|last| last.list != list || last.start + length <= start) {
                        runs.push(Run { list, start, length });
                    }
                    self.effort += length;
                }
            }
        }
        let repeated = alike.into_values().filter(|runs| runs.len() > 1);
        let repeats = repeated.map(|runs| self.repeat(runs)).filter(|repeat| repeat.saving >= LEAST_SAVING);
        repeats.max_by_key(|repeat| (repeat.saving, Reverse(repeat.runs[0])))
    }

    fn repeat(&mut self, mut runs: Vec<Run>) -> Repeat {
        runs.sort_unstable();
        let lines = |run: &Run| &self.summaries[&run.list][run.start..run.start + run.length];
        let holes_of = |run| lines(run).iter().flat_map(|line| line.holes.iter().copied()).collect();
        let holes: Vec<Vec<&str>> = runs.iter().map(holes_of).collect();
        let bytes: Vec<usize> = runs.iter().map(|run| lines(run).iter().map(|line| line.bytes).sum()).collect();
        self.effort += holes.len() * holes[0].len();

        let mut columns = FxHashMap::<Vec<&str>, usize>::default();
        let mut arguments = vec![Vec::new(); runs.len()];
        let mut parameters = Vec::new();
        let mut body_bytes = bytes[0];
        for (at, &first) in holes[0].iter().enumerate() {
            let column: Vec<&str> = holes.iter().map(|own| own[at]).collect();
            // The parameter of another macro means nothing inside this one.
            if column.iter().all(|&value| value == first) && !first.starts_with(PARAMETER) {
                parameters.push(None);
                continue;
            }
            let count = columns.len();
            let parameter = *columns.entry(column).or_insert_with_key(|column| {
                for (own, value) in arguments.iter_mut().zip(column) {
                    own.push((*value).to_owned());
                }
                count
            });
            body_bytes = body_bytes + parameter_name(parameter).len() - first.len();
            parameters.push(Some(parameter));
        }

        let name = format!("{SHARED_CODE}00");
        let uses: usize = arguments.iter().map(|own| call(&name, own).len()).sum();
        let definition = "#define  \n".len() + heading(&name, columns.len()).len() + body_bytes;
        let saving = bytes.iter().sum::<usize>().saturating_sub(uses + definition);
        Repeat { runs, parameters, arguments, saving }
    }
}

impl Repeat {
    fn extract(self, text: &mut Text, name: &str) -> Macro {
        let mut lines = Vec::new();
        // From the last, so that the others keep their places.
        for (run, arguments) in self.runs.iter().zip(&self.arguments).rev() {
            let used = Line { head: call(name, arguments), body: None, braces: Braces::AroundItself };
            lines = text.lines_mut(run.list).splice(run.start..run.start + run.length, [used]).collect();
        }
        let body = text.add(lines);
        fill_holes(text, body, &mut self.parameters.into_iter());
        Macro { heading: heading(name, self.arguments[0].len()), body }
    }
}

fn fill_holes(text: &mut Text, list: ListId, parameters: &mut impl Iterator<Item = Option<usize>>) {
    for at in 0..text.lines(list).len() {
        let line = &mut text.lines_mut(list)[at];
        let mut head = String::new();
        for token in text::tokens(&line.head) {
            let parameter = if is_hole(token) { parameters.next().flatten() } else { None };
            head += &parameter.map_or(token.to_owned(), parameter_name);
        }
        line.head = head;
        if let Some(body) = line.body {
            fill_holes(text, body, parameters);
        }
    }
}

fn parameter_name(number: usize) -> String {
    match ('a'..='z').nth(number) {
        Some(letter) => format!("{PARAMETER}{letter}"),
        None => format!("{PARAMETER}{number}"),
    }
}

fn heading(name: &str, parameters: usize) -> String {
    call(name, &Vec::from_iter((0..parameters).map(parameter_name)))
}

fn call(name: &str, arguments: &[String]) -> String {
    format!("{name}({})", arguments.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_that_differ_in_names_and_numbers_become_one_macro() {
        let mut text = Text::default();
        let mut lines = Vec::new();
        for (total, factor) in [("x", "1.5e-3f"), ("y", "2"), ("z", "2")] {
            let sum = Line::simple(format!("{total}+=select(weights[i]<bound,weights[i],bound)*{factor};"));
            lines.push(text.around("loop(i,100)".to_owned(), vec![sum], Braces::AsNeeded));
            lines.push(Line::simple(format!("output[0]={total};")));
        }
        let top = text.add(lines);
        let macros = share(&mut text, top);
        let definitions: Vec<_> = macros.iter().map(|shared| text.as_macro(&shared.heading, shared.body)).collect();
        let body = "loop(i,100)_a+=select(weights[i]<bound,weights[i],bound)*_b;output[0]=_a;";
        assert_eq!(definitions, [format!("#define code1(_a,_b) {body}\n")]);
        assert_eq!(text.layout(top, 0), "code1(x,1.5e-3f)\ncode1(y,2)\ncode1(z,2)\n");
    }
}
