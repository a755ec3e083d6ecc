//! Writes a schedule out again so that it needs no settings, and no other file of its user's.

use crate::schedule::{Module, Schedule};
use crate::syntax::StatementKind;
use std::ops::Range;

/// A stretch of a file, and the text that takes its place.
type Edit = (Range<usize>, String);

impl Schedule {
    /// The entry's text with `values` as the defaults of those parameters, and with the text of each import for whose
    /// file name `is_inlined` holds. Private names of two files may then clash, so the result must be compiled.
    pub fn standalone(&self, values: &[(String, String)], is_inlined: impl Fn(&str) -> bool) -> String {
        let (entry, imports) = self.modules.split_last().expect("a schedule has a file");
        let inlined: Vec<_> = imports.iter().filter(|module| is_inlined(self.file_name(module))).collect();
        let mut edits = self.new_defaults(entry, values);
        if inlined.is_empty() {
            return self.edited(entry, edits);
        }

        let mut kept = Vec::new();
        for import in [entry].iter().chain(&inlined).flat_map(|module| &module.imports) {
            let file = self.file_name(&self.modules[*import]);
            if !is_inlined(file) && !kept.contains(&module_name(file)) {
                kept.push(module_name(file));
            }
        }
        let mut preamble = if kept.is_empty() { String::new() } else { format!("use {}\n", kept.join(", ")) };
        for module in inlined {
            let mut edits = self.new_defaults(module, values);
            edits.extend(uses(module).map(|stretch| (stretch, String::new())));
            let name = module_name(self.file_name(module));
            preamble += &format!("\n# ---- {name} ----\n{}\n", self.edited(module, edits).trim_end());
        }
        preamble += "\n# ----";
        let mut replacements = [preamble].into_iter();
        edits.extend(uses(entry).map(|stretch| (stretch, replacements.next().unwrap_or_default() + "\n")));
        self.edited(entry, edits)
    }

    fn file_name(&self, module: &Module) -> &str {
        &self.sources.file(module.file).name
    }

    fn new_defaults(&self, module: &Module, values: &[(String, String)]) -> Vec<Edit> {
        let mut edits = Vec::new();
        for statement in &module.statements {
            if let StatementKind::Param { name, default, .. } = &statement.kind
                && let Some((_, value)) = values.iter().rfind(|(key, _)| **key == **self.symbols.name(name.symbol))
            {
                edits.push((default.span.start as usize..default.span.end as usize, value.clone()));
            }
        }
        edits
    }

    fn edited(&self, module: &Module, mut edits: Vec<Edit>) -> String {
        let mut text = self.sources.file(module.file).text.clone();
        edits.sort_by_key(|(stretch, _)| stretch.start);
        for (stretch, replacement) in edits.into_iter().rev() {
            text.replace_range(stretch, &replacement);
        }
        text
    }
}

fn uses(module: &Module) -> impl Iterator<Item = Range<usize>> {
    let statements = module.statements.iter().filter(|statement| matches!(statement.kind, StatementKind::Use(_)));
    statements.map(|statement| statement.span.start as usize..statement.span.end as usize)
}

fn module_name(file: &str) -> &str {
    let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
    name.strip_suffix(".rung").unwrap_or(name)
}
