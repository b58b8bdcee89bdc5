//! Breakpoints, and the statements that they have settled on.

use std::collections::BTreeMap;

use lindwurm_base::{Name, Place};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::protocol::event;
use crate::sources::{ClientSource, Sources};

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Breakpoint {
    line: usize,
    column: Option<usize>,
    pub condition: Option<String>,
    pub log_message: Option<String>,
    #[serde(skip)]
    pub id: u64,
}

#[derive(Deserialize)]
pub(crate) struct SetBreakpoints {
    source: ClientSource,
    #[serde(default)]
    breakpoints: Vec<Breakpoint>,
}

#[derive(Default)]
pub(crate) struct Breakpoints {
    in_files: FxHashMap<Name, Vec<Breakpoint>>,
    at_places: FxHashMap<Place, (Name, Breakpoint)>,
    last_id: u64,
}

/// A file's statements by line and column. One that a patch or a generic function repeats has several places.
type Statements = BTreeMap<(usize, usize), Vec<Place>>;

impl Breakpoints {
    pub fn at(&self, place: Place) -> Option<&Breakpoint> {
        self.at_places.get(&place).map(|(_, breakpoint)| breakpoint)
    }

    pub fn set(&mut self, request: SetBreakpoints, sources: &mut Sources) -> Json {
        let SetBreakpoints { source, mut breakpoints } = request;
        let Some(file) = sources.file_of(&source) else {
            let refusal = json!({ "verified": false, "message": "this file is no part of the game" });
            return vec![refusal; breakpoints.len()].into();
        };
        for breakpoint in &mut breakpoints {
            self.last_id += 1;
            breakpoint.id = self.last_id;
            breakpoint.line = sources.counting.line_of_client(breakpoint.line);
            breakpoint.column = breakpoint.column.map(|column| sources.counting.column_of_client(column));
        }
        self.in_files.insert(file, breakpoints);
        self.settle(file, sources).into()
    }

    /// After an edit. A client that has moved its breakpoints with the text may have set them before or after it.
    pub fn settle_again(&mut self, sources: &mut Sources) {
        for file in self.in_files.keys().copied().collect::<Vec<_>>() {
            for breakpoint in self.settle(file, sources) {
                event("breakpoint", json!({ "reason": "changed", "breakpoint": breakpoint }));
            }
        }
    }

    /// Each goes to the first statement at or after it.
    fn settle(&mut self, file: Name, sources: &mut Sources) -> Vec<Json> {
        self.at_places.retain(|_, (own, _)| *own != file);
        let mut statements = Statements::new();
        for (place, location) in sources.build.statements_in(file) {
            statements.entry((location.line, location.column)).or_default().push(place);
        }
        let settle = |breakpoint: &Breakpoint| {
            let wanted = (breakpoint.line, breakpoint.column.unwrap_or(0));
            let Some((&(line, column), places)) = statements.range(wanted..).next() else {
                return json!({ "id": breakpoint.id, "verified": false, "message": "no code is at or after this line" });
            };
            if places.iter().any(|place| self.at_places.contains_key(place)) {
                return json!({ "id": breakpoint.id, "verified": false, "message": "another breakpoint is on this statement" });
            }
            self.at_places.extend(places.iter().map(|&place| (place, (file, breakpoint.clone()))));
            let mut settled = json!({ "id": breakpoint.id, "verified": true, "line": sources.counting.line(line) });
            if breakpoint.column.is_some() {
                settled["column"] = sources.counting.column(column).into();
            }
            settled
        };
        self.in_files[&file].iter().map(settle).collect()
    }
}
