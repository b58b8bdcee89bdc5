//! The server's answers for a game that is on no disk, as the playground's is. Columns count UTF-16 units.

use lindwurm_base::Name;
use lindwurm_driver::{Driver, Report, Style};
use lindwurm_syntax::Language;
use lindwurm_vfs::MemoryGame;
use lindwurm_vfs::path;
use serde_json::{Value as Json, json};

use crate::lines::Encoding;
use crate::project::Project;
use crate::transport::Answer;
use crate::workspace::{Client, Subject};
use crate::{completion, diagnostics, hover};

const CLIENT: Client =
    Client { encoding: Encoding::Utf16, nests_symbols: false, prepares_renaming: false, refreshes_tokens: false };

pub struct InMemory {
    project: Project,
    files: MemoryGame,
}

impl Default for InMemory {
    fn default() -> Self {
        let files = MemoryGame::default();
        Self { project: Project::over(std::sync::Arc::new(files.clone())), files }
    }
}

impl InMemory {
    /// With no bytes, the file is removed.
    pub fn write(&mut self, file: &str, bytes: Option<Vec<u8>>) {
        self.project.stale.extend(self.files.put(file, bytes));
    }

    /// With all that was written taken in.
    pub fn driver(&mut self) -> &mut Driver {
        self.project.refresh();
        &mut self.project.driver
    }

    /// Each as the protocol has it, and with its `file`, its `rendered` text and the edits of its certain `fix`.
    pub fn diagnostics(&mut self) -> Json {
        let files = self.files.clone();
        let describe = |project: &Project, report: &Report| {
            let mut json = diagnostics::diagnostic(project, report, CLIENT.encoding);
            let edits = report
                .fix
                .iter()
                .map(|fix| json!({ "range": diagnostics::range(&fix.location, CLIENT.encoding), "newText": fix.text }));
            json["file"] = report.location.file.map(|file| files.kept_as(file.as_str())).into();
            json["rendered"] = report.render(Style::Plain).into();
            json["fix"] = edits.collect();
            json
        };
        self.driver().reports().iter().map(|report| describe(&self.project, report)).collect()
    }

    pub fn complete(&mut self, file: &str, line: u32, character: u32) -> Json {
        self.ask(file, line, character, completion::complete).unwrap_or_default()
    }

    pub fn hover(&mut self, file: &str, line: u32, character: u32) -> Json {
        self.ask(file, line, character, hover::hover).unwrap_or_default()
    }

    fn ask(
        &mut self,
        file: &str,
        line: u32,
        character: u32,
        answer: fn(&mut Subject, &Json) -> Answer,
    ) -> Option<Json> {
        self.project.refresh();
        let (language, file) = (Language::of_extension(&path::extension(file))?, Name::new(&self.files.seen_as(file)?));
        let mut subject =
            Subject { text: self.project.text(file)?, project: &mut self.project, client: CLIENT, file, language };
        answer(&mut subject, &json!({ "position": { "line": line, "character": character } })).ok()
    }
}
