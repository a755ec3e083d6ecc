//! Errors for people: a cause, a place, the calls that led there, index values and a hint.

use crate::limits;
use crate::source::{Location, Sources, Span};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// The class of an error, for programs that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Syntax,
    Name,
    /// A value of the wrong sort, or compile-time arithmetic that has no result.
    Value,
    NotAffine,
    Require,
    Bounds,
    Shape,
    Overlap,
    Unwritten,
    /// Two iterations of a `par` share something.
    Race,
    /// A word of a tape is handled away from its port.
    Port,
    Recursion,
    Limit,
    /// The program is valid, but the machine or format asked for cannot hold it.
    Unsupported,
    /// The program stopped while running.
    Run,
    /// The program does not solve its task.
    Task,
    /// Two methods that must agree did not.
    Mismatch,
    /// The fault is in the request and not in the program.
    Usage,
    /// The reader of the output went away, which is no fault.
    Closed,
    /// The caller has stopped the work.
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct Details {
    pub cause: Cause,
    pub message: String,
    pub span: Option<Span>,
    /// Call sites, innermost first.
    pub calls: Vec<Span>,
    /// Loop indices and parameters at which it happens, outermost first.
    pub values: Vec<(String, String)>,
    pub hint: Option<String>,
    pub sources: Option<Arc<Sources>>,
    /// Further errors that were found after this one. They have no others.
    pub others: Vec<Diagnostic>,
}

#[derive(Clone)]
pub struct Diagnostic(Box<Details>);

/// Gathers the errors of a pass that can go on after one.
#[derive(Default)]
pub(crate) struct Errors(Vec<Diagnostic>);

/// Endless recursion would otherwise print thousands of calls.
const CALLS_SHOWN: usize = 12;
/// Generated files may be one line of megabytes.
const COLUMNS_SHOWN: usize = 400;
/// Of such a line, or of the line of a call.
const EXCERPT_COLUMNS: usize = 100;
const VALUES_SHOWN: usize = 48;
/// A name whose length differs by more than this is no misspelling.
const LENGTH_DIFFERENCE: usize = 3;
/// A misspelling has at most one edit in so many letters.
const LETTERS_PER_EDIT: usize = 3;

impl Diagnostic {
    pub fn new(cause: Cause, message: impl Into<String>) -> Diagnostic {
        let message = message.into();
        Diagnostic(Box::new(Details {
            cause,
            message,
            span: None,
            calls: Vec::new(),
            values: Vec::new(),
            hint: None,
            sources: None,
            others: Vec::new(),
        }))
    }

    /// Sets the place, unless a more exact one is known.
    pub fn at(mut self, span: Span) -> Diagnostic {
        self.span.get_or_insert(span);
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Diagnostic {
        self.hint = Some(hint.into());
        self
    }

    /// Hints at the known name nearest to a misspelt one, if any is near.
    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        let distance = |name: &str| strsim::osa_distance(&name.to_lowercase(), &wrong.to_lowercase());
        let is_similar = |name: &&str| name.len().abs_diff(wrong.len()) <= LENGTH_DIFFERENCE;
        let similar = known.into_iter().filter(|name| *name != wrong).filter(is_similar);
        let most_edits = (wrong.len() + 1) / LETTERS_PER_EDIT;
        match similar.map(|name| (distance(name), name)).min() {
            Some((edits, name)) if edits <= most_edits => self.hint(format!("did you mean `{name}`?")),
            _ => self,
        }
    }

    pub fn called_from(mut self, call: Span) -> Diagnostic {
        self.calls.push(call);
        self
    }

    /// Adds the value of an index further out than those already given.
    pub fn when(mut self, name: &str, value: impl fmt::Display) -> Diagnostic {
        if self.values.len() < VALUES_SHOWN {
            self.values.insert(0, (name.to_owned(), value.to_string()));
        }
        self
    }

    /// Attaches the files that the spans point into.
    pub fn within(mut self, sources: &Arc<Sources>) -> Diagnostic {
        self.sources.get_or_insert_with(|| sources.clone());
        for other in &mut self.others {
            other.sources.get_or_insert_with(|| sources.clone());
        }
        self
    }

    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        self.sources.as_ref().map(|sources| sources.locate(span))
    }

    /// The calls worth showing, innermost first, and how many were left out.
    pub fn call_chain(&self) -> (Vec<Span>, usize) {
        let omitted = self.calls.len().saturating_sub(CALLS_SHOWN);
        let mut calls = self.calls.clone();
        if omitted > 0 {
            // The outermost call stays.
            calls.drain(CALLS_SHOWN - 1..calls.len() - 1);
        }
        (calls, omitted)
    }

    /// This error and its others, as a person reads them.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let errors = std::iter::once(self).chain(&self.others);
        let rendered: Vec<String> = errors.map(|error| renderer.render(&[error.group()])).collect();
        rendered.join("\n\n")
    }

    fn group(&self) -> Group<'_> {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message));
        let mut notes = Vec::new();
        if let Some(span) = self.span
            && let Some(place) = self.locate(span)
        {
            if place.text.len() > COLUMNS_SHOWN {
                let text = excerpt(&place.text[place.offset..]);
                notes.push(format!("at {}:{}:{}: {text}", place.file, place.line, place.column()));
            } else {
                let length = (span.end - span.start) as usize;
                let end = place.text.len().min(place.offset + length);
                let line = Snippet::source(place.text).line_start(place.line).path(place.file);
                let underline = AnnotationKind::Primary.span(place.offset..end);
                group = group.element(line.annotation(underline));
            }
        }
        if !self.values.is_empty() {
            let values = self.values.iter().map(|(name, value)| format!("{name} = {value}"));
            notes.push(format!("when {}", values.collect::<Vec<_>>().join(", ")));
        }
        let (calls, omitted) = self.call_chain();
        for place in calls.into_iter().filter_map(|call| self.locate(call)) {
            let text = excerpt(place.text.trim());
            notes.push(format!("called from {}:{}: {text}", place.file, place.line));
        }
        if omitted > 0 {
            notes.push(format!("and through {omitted} more calls"));
        }
        let notes = notes.into_iter().map(|note| Level::NOTE.message(note));
        let help = self.hint.as_ref().map(|hint| Level::HELP.message(hint));
        group.elements(notes.chain(help))
    }
}

fn excerpt(text: &str) -> String {
    text.chars().take(EXCERPT_COLUMNS).collect()
}

impl Errors {
    pub fn add(&mut self, error: Diagnostic) {
        if !self.is_full() {
            self.0.push(error);
        }
    }

    pub fn is_full(&self) -> bool {
        self.0.len() == limits::ERRORS
    }

    pub fn last(&self) -> Option<&Diagnostic> {
        self.0.last()
    }

    pub fn sort_by_place(&mut self) {
        self.0.sort_by_key(|error| error.span);
    }

    /// The first error, if there is any, with the rest as its others.
    pub fn finish(mut self) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut first = self.0.remove(0);
        first.others = self.0;
        Err(first)
    }
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Cause::Syntax => "syntax",
            Cause::Name => "name",
            Cause::Value => "value",
            Cause::NotAffine => "not_affine",
            Cause::Require => "require",
            Cause::Bounds => "bounds",
            Cause::Shape => "shape",
            Cause::Overlap => "overlap",
            Cause::Unwritten => "unwritten",
            Cause::Race => "race",
            Cause::Port => "port",
            Cause::Recursion => "recursion",
            Cause::Limit => "limit",
            Cause::Unsupported => "unsupported",
            Cause::Run => "run",
            Cause::Task => "task",
            Cause::Mismatch => "mismatch",
            Cause::Usage => "usage",
            Cause::Closed => "closed",
            Cause::Cancelled => "cancelled",
        }
    }

    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self, message)
    }
}

impl Deref for Diagnostic {
    type Target = Details;
    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.render(false))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "\n{self}")
    }
}

impl std::error::Error for Diagnostic {}
