//! The text of the last good build, apart from its driver: a debugger needs it while the game holds the driver.

use std::sync::Arc;

use lindwurm_base::{Anchor, Name, Place};
use lindwurm_compiler::{Compiler, PathTable, SnippetKind, Unit, Whereabouts};
use lindwurm_program::Program;
use lindwurm_program::code::Function;
use rustc_hash::FxHashMap;

use crate::driver::{compiler_of, source_in_units};
use crate::report::Reporter;
use crate::{Driver, Location, Report, Source};

pub struct BuildSources {
    program: Program,
    units: FxHashMap<Name, Arc<Unit>>,
    /// Goes into the compiler.
    paths: PathTable,
    /// Made when it is first needed.
    compiler: Option<Compiler>,
}

impl Driver {
    pub fn build_sources(&self) -> BuildSources {
        let program = self.build().map(|build| build.program.clone()).unwrap_or_default();
        BuildSources { program, units: self.good_units.clone(), paths: self.files.table(), compiler: None }
    }
}

impl BuildSources {
    pub fn is_of(&self, program: &Program) -> bool {
        self.program.differences(program).is_empty()
    }

    pub fn has_the_text_of(&self, other: &Self) -> bool {
        self.units.len() == other.units.len()
            && self.units.iter().all(|(&file, unit)| other.text(file).as_ref() == Some(&unit.text))
    }

    pub fn text(&self, file: Name) -> Option<Arc<str>> {
        Some(self.units.get(&file)?.text.clone())
    }

    fn source(&self, place: Place) -> Option<Source> {
        source_in_units(place, |file| self.units.get(&file))
    }

    pub fn locate(&self, place: Place) -> Location {
        Reporter::new(&|place| self.source(place)).locate(place)
    }

    pub fn statements_in(&self, file: Name) -> Vec<(Place, Location)> {
        let source = |place| self.source(place);
        let mut reporter = Reporter::new(&source);
        let functions = self.program.unordered_items().flat_map(|item| item.functions());
        let places =
            functions.flat_map(|function| function.statements.iter().map(|&(_, span)| function.anchor.at(span)));
        let is_there = |&place: &Place| source(place).is_some_and(|source| source.file == Some(file));
        places.filter(is_there).map(|place| (place, reporter.locate(place))).collect()
    }

    pub fn expression(&mut self, around: &Whereabouts, code: &str) -> Result<Arc<Function>, Vec<Report>> {
        let compiler = self.compiler.get_or_insert_with(|| compiler_of(&self.units, std::mem::take(&mut self.paths)));
        compiler.snippet(around, code, SnippetKind::Expression).map_err(|errors| {
            let source = |place: Place| {
                (place.anchor == Anchor::Nowhere).then(|| Source { file: None, text: code.into(), span: place.span })
            };
            Reporter::new(&source).all(errors.iter())
        })
    }
}
