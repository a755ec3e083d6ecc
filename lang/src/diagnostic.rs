//! Errors for people: a cause, a place, the calls that led there, index values and a hint.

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
}

#[derive(Clone)]
pub struct Diagnostic(Box<Details>);

/// Endless recursion would otherwise print thousands of calls.
const CALLS_SHOWN: usize = 12;
/// Generated files may be one line of megabytes.
const COLUMNS_SHOWN: usize = 400;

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
        let similar = known.into_iter().filter(|name| *name != wrong && name.len().abs_diff(wrong.len()) <= 3);
        match similar.map(|name| (distance(name), name)).min() {
            Some((edits, name)) if edits <= (wrong.len() + 1) / 3 => self.hint(format!("did you mean `{name}`?")),
            _ => self,
        }
    }

    pub fn called_from(mut self, call: Span) -> Diagnostic {
        self.calls.push(call);
        self
    }

    /// Adds the value of an index further out than those already given.
    pub fn when(mut self, name: &str, value: impl fmt::Display) -> Diagnostic {
        if self.values.len() < 4 * CALLS_SHOWN {
            self.values.insert(0, (name.to_owned(), value.to_string()));
        }
        self
    }

    /// Attaches the files that the spans point into.
    pub fn within(mut self, sources: &Arc<Sources>) -> Diagnostic {
        self.sources.get_or_insert_with(|| sources.clone());
        self
    }

    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        self.sources.as_ref().map(|sources| sources.locate(span))
    }

    /// The calls worth showing, innermost first, and how many were left out.
    pub fn call_chain(&self) -> (Vec<Span>, usize) {
        let omitted = self.calls.len().saturating_sub(CALLS_SHOWN);
        let mut calls = self.calls.clone();
        calls.drain(calls.len().min(CALLS_SHOWN - 1)..calls.len().min(CALLS_SHOWN - 1 + omitted));
        (calls, omitted)
    }

    pub fn render(&self, colour: bool) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message));
        let values: Vec<_> = self.values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        if let Some((span, place)) = self.span.and_then(|span| Some((span, self.locate(span)?))) {
            if place.text.len() > COLUMNS_SHOWN {
                let excerpt: String = place.text[place.offset..].chars().take(COLUMNS_SHOWN / 4).collect();
                let note = format!("at {}:{}:{}: {excerpt}", place.file, place.line, place.column());
                group = group.element(Level::NOTE.message(note));
            } else {
                let end = (place.offset + (span.end - span.start) as usize).min(place.text.len());
                let line = Snippet::source(place.text).line_start(place.line).path(place.file);
                group = group.element(line.annotation(AnnotationKind::Primary.span(place.offset..end)));
            }
        }
        if !values.is_empty() {
            group = group.element(Level::NOTE.message(format!("when {}", values.join(", "))));
        }
        let (calls, omitted) = self.call_chain();
        for place in calls.into_iter().filter_map(|call| self.locate(call)) {
            let text: String = place.text.trim().chars().take(COLUMNS_SHOWN / 4).collect();
            group = group.element(Level::NOTE.message(format!("called from {}:{}: {text}", place.file, place.line)));
        }
        if omitted > 0 {
            group = group.element(Level::NOTE.message(format!("and through {omitted} more calls")));
        }
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.message(hint));
        }
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group])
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
            Cause::Recursion => "recursion",
            Cause::Limit => "limit",
            Cause::Unsupported => "unsupported",
            Cause::Run => "run",
            Cause::Task => "task",
            Cause::Mismatch => "mismatch",
            Cause::Usage => "usage",
            Cause::Closed => "closed",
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
