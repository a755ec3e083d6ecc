//! Checks and prices one state of a document. Requests wait here for what they need of it.

use crate::diagnostics::{Import, Placed, Placer};
use crate::toolchain::Figures;
use crate::workspace::{Document, Workspace};
use gen_lsp_types::DiagnosticSeverity;
use rung_lang::{Cause, Diagnostic, Importer, Progress, Result, Schedule, Settings};
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// An analysis that takes longer is slow. Requests are then answered without it.
const PATIENCE: Duration = Duration::from_millis(200);

pub struct Analysis {
    pub slow_after: Instant,
    progress: Arc<Progress>,
    findings: Mutex<Findings>,
    changed: Condvar,
}

#[derive(Default)]
struct Findings {
    /// All that parsing looked for, found or not.
    modules: Option<Vec<String>>,
    /// Each name with its value, in the order declared. The document's own come last.
    parameters: Option<Vec<(String, String)>>,
    figures: Option<Arc<Figures>>,
    has_ended: bool,
}

impl Analysis {
    pub fn new() -> Analysis {
        Analysis {
            slow_after: Instant::now() + PATIENCE,
            progress: Arc::default(),
            findings: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// Takes over the calling thread. Each call of `report` replaces the diagnostics of the one before.
    pub fn run(&self, workspace: &Workspace, document: &Document, report: &dyn Fn(Vec<Placed>)) {
        self.progress.clone().govern_this_thread();
        let importer = Recorder { workspace, document, imports: RefCell::default() };
        let place = |found: &[Diagnostic], severity| {
            Placer::new(workspace, document, &importer.imports.borrow()).place(found, severity)
        };
        let mut warnings = Vec::new();
        let mut checked = |found: &[Diagnostic]| {
            warnings = place(found, DiagnosticSeverity::Warning);
            report(warnings.clone());
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| self.price(&importer, &mut checked)));
        let failed = |_| Err(Cause::Unsupported.error("rung failed on this file, which is a fault of rung's own"));
        match outcome.unwrap_or_else(failed) {
            Ok(figures) => self.findings().figures = Some(Arc::new(figures)),
            Err(_) if self.is_cancelled() => {}
            Err(error) => {
                let mut errors = vec![error];
                let show = |errors: &[Diagnostic]| {
                    report([warnings.clone(), place(errors, DiagnosticSeverity::Error)].concat())
                };
                // Finding the others takes as long again for each.
                if Instant::now() > self.slow_after {
                    show(&errors);
                }
                let later = catch_unwind(AssertUnwindSafe(|| later_errors(&importer, &errors[0])));
                errors.extend(later.unwrap_or_default());
                show(&errors);
            }
        }
        self.end();
    }

    fn price(&self, importer: &Recorder, checked: &mut dyn FnMut(&[Diagnostic])) -> Result<Figures> {
        let file = &importer.document.file;
        let parsed = Schedule::parse(&file.name, file.text.string.clone(), importer);
        self.findings().modules = Some(importer.imports.borrow().iter().map(|import| import.module.clone()).collect());
        let schedule = match parsed {
            // It has no statements yet, and a new file is no mistake.
            Err(error) if error.cause == Cause::Syntax && error.span.is_none() => {
                checked(&[]);
                return Ok(Figures::default());
            }
            parsed => parsed?,
        };
        let parameters = parameters_of(&schedule);
        self.findings().parameters = Some(parameters);
        self.changed.notify_all();
        importer.workspace.toolchain.price(schedule, checked)
    }

    pub fn cancel(&self) {
        self.progress.cancel();
        self.end();
    }

    pub fn is_cancelled(&self) -> bool {
        self.progress.check().is_err()
    }

    pub fn has_ended(&self) -> bool {
        self.findings().has_ended
    }

    /// Whether a change to a file of this name, in any folder, might change the result.
    pub fn may_import(&self, module: &str) -> bool {
        let findings = self.findings();
        findings.modules.as_ref().is_none_or(|modules| modules.iter().any(|own| own.eq_ignore_ascii_case(module)))
    }

    /// The values of the parameters of one name. It waits for them until the analysis is slow.
    pub fn values_of(&self, parameter: &str) -> Vec<String> {
        let findings = self.briefly_await(|findings| findings.parameters.is_some());
        let named = findings.parameters.iter().flatten().filter(|(name, _)| name == parameter);
        named.map(|(_, value)| value.clone()).collect()
    }

    /// Likewise. A document with an error has none.
    pub fn figures(&self) -> Option<Arc<Figures>> {
        self.briefly_await(|_| false).figures.clone()
    }

    /// However long it takes.
    pub fn await_end(&self) {
        drop(self.changed.wait_while(self.findings(), |findings| !findings.has_ended));
    }

    fn briefly_await(&self, is_enough: impl Fn(&Findings) -> bool) -> MutexGuard<'_, Findings> {
        let patience = self.slow_after.saturating_duration_since(Instant::now());
        let must_wait = |findings: &mut Findings| !findings.has_ended && !is_enough(findings);
        self.changed.wait_timeout_while(self.findings(), patience, must_wait).expect("no holder panics").0
    }

    fn end(&self) {
        self.findings().has_ended = true;
        self.changed.notify_all();
    }

    fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().expect("no holder panics")
    }
}

fn later_errors(importer: &Recorder, first: &Diagnostic) -> Vec<Diagnostic> {
    let file = &importer.document.file;
    let schedule = Schedule::parse(&file.name, file.text.string.clone(), importer);
    schedule.map_or_else(|_| Vec::new(), |schedule| rung_lang::later_errors(schedule, first))
}

/// Two files may each have a parameter of one name, and only their order tells them apart. So a name is left out
/// unless all its parameters have values.
fn parameters_of(schedule: &Schedule) -> Vec<(String, String)> {
    if schedule.parameter_names().next().is_none() {
        return Vec::new();
    }
    let parameters = rung_lang::parameters(schedule, &Settings::default());
    let mut missing = std::collections::HashMap::<&str, usize>::new();
    for name in schedule.parameter_names() {
        *missing.entry(name).or_default() += 1;
    }
    for parameter in &parameters {
        *missing.entry(&parameter.name).or_default() -= 1;
    }
    let whole = parameters.iter().filter(|parameter| missing[&*parameter.name] == 0);
    whole.map(|parameter| (parameter.name.to_string(), parameter.value.to_string())).collect()
}

/// Imports through the workspace, and notes each `use` that it follows.
struct Recorder<'a> {
    workspace: &'a Workspace,
    document: &'a Document,
    imports: RefCell<Vec<Import>>,
}

impl Importer for Recorder<'_> {
    fn import(&self, module: &str, from: &str) -> Result<Option<(String, String)>> {
        let found = self.workspace.import(self.document, module, from);
        let file = found.as_ref().ok().cloned().flatten();
        self.imports.borrow_mut().push(Import { from: from.to_owned(), module: module.to_owned(), file });
        Ok(found?.map(|file| (file.name, file.text.string.clone())))
    }

    fn modules(&self) -> Vec<String> {
        self.workspace.importer(self.document).modules()
    }

    fn source_of(&self, module: &str) -> Option<String> {
        self.workspace.importer(self.document).source_of(module)
    }
}
