//! `rung formula`.

use super::Report;
use crate::cost::formula::Spacing;
use crate::judge::Entry;
use crate::machine::Model;
use crate::support::count::Count;
use indexmap::IndexMap;
use rung_lang::Result;
use serde::Serialize;

#[derive(Clone, Copy, Default)]
pub enum Notation {
    #[default]
    Text,
    Latex,
    Python,
}

#[derive(Serialize)]
pub struct FormulaReport {
    pub model: &'static str,
    pub variable: String,
    pub formulas: IndexMap<&'static str, String>,
    pub leading_term: Option<String>,
    pub valid: ValidSizes,
    pub latex: String,
    pub python: String,
    /// The whole formula, for people.
    #[serde(skip)]
    pub plain: String,
    #[serde(skip)]
    pub notation: Notation,
}

#[derive(Serialize)]
pub struct ValidSizes {
    pub text: String,
    pub first: Count,
    pub last: Count,
    #[serde(flatten)]
    pub step: SizeSpacing,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SizeSpacing {
    Plus(Count),
    Times(Count),
    DivisorOf(Count),
}

impl FormulaReport {
    pub fn make(entry: &Entry, variable: &str, model: Option<Model>, notation: Notation) -> Result<FormulaReport> {
        let formula = entry.formula_on(model.unwrap_or(entry.model()), variable)?;
        let validity = formula.validity;
        Ok(FormulaReport {
            model: formula.model.name(),
            variable: formula.parameter.clone(),
            formulas: formula.expressions().into_iter().collect(),
            leading_term: formula.leading_text(),
            valid: ValidSizes {
                text: validity.describe(&formula.parameter),
                first: Count::of(validity.first),
                last: Count::of(validity.last),
                step: match validity.step {
                    Spacing::Plus(period) => SizeSpacing::Plus(Count::of(period)),
                    Spacing::Times(base) => SizeSpacing::Times(Count::of(base)),
                    Spacing::Divisor(whole) => SizeSpacing::DivisorOf(Count::of(whole)),
                },
            },
            latex: formula.latex(),
            python: formula.python(),
            plain: formula.text(),
            notation,
        })
    }
}

impl Report for FormulaReport {
    fn text(&self) -> String {
        match self.notation {
            Notation::Text => self.plain.clone(),
            Notation::Latex => self.latex.clone(),
            Notation::Python => self.python.clone(),
        }
    }
}
