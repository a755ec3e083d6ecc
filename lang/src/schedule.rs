//! A parsed schedule with its imports: what can be elaborated at any setting of its parameters.

use crate::diagnostic::{Cause, Result};
use crate::source::{FileId, Sources};
use crate::syntax::{self, Block, Identifier, StatementKind, Symbols};
use crate::{limits, names};
use std::sync::Arc;

/// Finds the files that `use` names. The language itself opens none.
pub trait Importer {
    /// The name and text of the file that `use module` means in the file named `from`, if there is
    /// one.
    fn import(&self, module: &str, from: &str) -> Result<Option<(String, String)>>;

    /// Modules to offer when a name is not found.
    fn modules(&self) -> Vec<String> {
        Vec::new()
    }

    /// How to get a module that is not found, if that is known.
    fn source_of(&self, _module: &str) -> Option<String> {
        None
    }
}

/// For a schedule that stands alone.
pub struct NoImports;

#[derive(Debug)]
pub struct Schedule {
    pub sources: Arc<Sources>,
    pub(crate) symbols: Symbols,
    /// Each after those it imports, so the entry is last.
    pub(crate) modules: Vec<Module>,
}

#[derive(Debug)]
pub(crate) struct Module {
    pub file: FileId,
    pub imports: Vec<usize>,
    pub statements: Block,
}

struct Loader<'a> {
    importer: &'a dyn Importer,
    sources: Sources,
    symbols: Symbols,
    modules: Vec<Module>,
}

impl Schedule {
    /// Reads a file and its imports, and refuses any error of syntax and any unknown name.
    pub fn parse(name: &str, text: String, importer: &dyn Importer) -> Result<Schedule> {
        let mut loader =
            Loader { importer, sources: Sources::default(), symbols: Symbols::default(), modules: Vec::new() };
        let loaded = loader.load(name.to_owned(), text);
        let sources = Arc::new(loader.sources);
        loaded.map_err(|error| error.within(&sources))?;
        let schedule = Schedule { sources, symbols: loader.symbols, modules: loader.modules };
        names::resolve(&schedule).map_err(|error| error.within(&schedule.sources))?;
        Ok(schedule)
    }

    /// The names that a setting may override, in the order declared.
    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        let statements = self.modules.iter().flat_map(|module| &module.statements);
        statements.filter_map(|statement| match &statement.kind {
            StatementKind::Param { name, .. } => Some(&**self.symbols.name(name.symbol)),
            _ => None,
        })
    }
}

impl Importer for NoImports {
    fn import(&self, _: &str, _: &str) -> Result<Option<(String, String)>> {
        Ok(None)
    }
}

impl Loader<'_> {
    fn load(&mut self, name: String, text: String) -> Result<usize> {
        if text.len() > limits::SOURCE_BYTES {
            let message = format!("{name} is longer than {} bytes", limits::SOURCE_BYTES);
            let hint = "write repeated statements as loops or procedures";
            return Err(Cause::Limit.error(message).hint(hint));
        }
        let file = self.sources.add(name, text);
        let source = self.sources.file(file);
        let statements = syntax::parse_file(&source.text, file, &mut self.symbols)?;
        if statements.is_empty() && file == FileId(0) {
            return Err(Cause::Syntax.error(format!("{} has no statements", source.name)));
        }
        let mut imports = Vec::new();
        for statement in &statements {
            let StatementKind::Use(names) = &statement.kind else { continue };
            for name in names {
                let module = self.import(*name, file).map_err(|error| error.at(name.span))?;
                if !imports.contains(&module) {
                    imports.push(module);
                }
            }
        }
        self.modules.push(Module { file, imports, statements });
        Ok(self.modules.len() - 1)
    }

    fn import(&mut self, module: Identifier, from: FileId) -> Result<usize> {
        let module = self.symbols.name(module.symbol).clone();
        let Some((name, text)) = self.importer.import(&module, &self.sources.file(from).name)? else {
            let error = Cause::Name.error(format!("there is no module `{module}`"));
            if let Some(source) = self.importer.source_of(&module) {
                return Err(error.hint(format!("put `{module}.rung` beside this file; {source}")));
            }
            let error = error.hint(format!("put `{module}.rung` beside this file"));
            let known = self.importer.modules();
            return Err(error.suggest(&module, known.iter().map(String::as_str)));
        };
        let Some(known) = self.sources.files().position(|file| file.name == name) else {
            if self.sources.files().len() == limits::FILES {
                let message = format!("a schedule may have at most {} files", limits::FILES);
                return Err(Cause::Limit.error(message));
            }
            return limits::deeper(|| self.load(name, text));
        };
        self.modules.iter().position(|loaded| loaded.file.0 as usize == known).ok_or_else(|| {
            let message = format!("`{module}` imports itself, through this `use`");
            Cause::Recursion.error(message).hint("move what the files share into a third one")
        })
    }
}
