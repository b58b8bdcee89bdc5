//! The line at the bottom: it runs commands and code, and edits the value of a field.

use std::collections::VecDeque;

use lindwurm_base::Name;
use lindwurm_driver::SnippetKind;
use lindwurm_program::Type;
use lindwurm_runtime::MenuKey;
use lindwurm_runtime::World;
use lindwurm_runtime::features::views::Line;
use lindwurm_vm::ObjectId;

use super::objects;
use lindwurm_player::Session;
use lindwurm_player::console::COMMANDS;

const LONGEST_LINE: usize = 4096;
const MOST_REMEMBERED: usize = 200;
const MOST_SHOWN: usize = 5;

#[derive(Clone, Copy)]
pub(super) enum Said {
    Asked,
    Answer,
    Error,
}

#[derive(Default)]
pub(super) struct Console {
    pub line: Line,
    /// The field that the line is a new value for.
    pub editing: Option<(ObjectId, Name)>,
    pub log: VecDeque<(Said, String)>,
    /// The latest first.
    history: VecDeque<String>,
    /// Which of those the line was taken from, and what had been typed before.
    recalled: Option<(usize, String)>,
}

impl Console {
    pub fn type_in(&mut self, text: &str) {
        self.line.replace(text, LONGEST_LINE);
    }

    pub fn key(&mut self, key: MenuKey) {
        match (key, self.recalled.take()) {
            (MenuKey::Up, None) if !self.history.is_empty() => self.recall(0, self.line.text.clone()),
            (MenuKey::Up, Some((at, draft))) => self.recall((at + 1).min(self.history.len() - 1), draft),
            (MenuKey::Down, Some((0, draft))) => self.line = Line::from(draft),
            (MenuKey::Down, Some((at, draft))) => self.recall(at - 1, draft),
            (MenuKey::NextPage | MenuKey::PreviousPage, recalled) => self.recalled = recalled,
            (_, recalled) => {
                self.line.take(key, LONGEST_LINE);
                self.recalled = recalled;
            }
        }
    }

    fn recall(&mut self, at: usize, draft: String) {
        self.line = Line::from(self.history[at].clone());
        self.recalled = Some((at, draft));
    }

    pub fn edit(&mut self, world: &World, id: ObjectId, field: Name) {
        let Some((ty, value)) = objects::value_of(world, id, field) else { return };
        self.line = Line::from(objects::as_code(world, &value, &ty, LONGEST_LINE));
        self.editing = Some((id, field));
        self.line.take(MenuKey::SelectAll, LONGEST_LINE);
    }

    /// Says whether a field was being edited.
    pub fn stop_editing(&mut self) -> bool {
        self.editing.take().inspect(|_| self.line = Line::default()).is_some()
    }

    pub fn tell(&mut self, outcome: Result<String, String>) {
        match outcome {
            Ok(answer) => self.say(Said::Answer, &answer),
            Err(error) => self.say(Said::Error, &error),
        }
    }

    fn say(&mut self, said: Said, text: &str) {
        self.log.extend((!text.is_empty()).then(|| (said, text.chars().take(400).collect())));
        self.log.drain(..self.log.len().saturating_sub(MOST_SHOWN));
    }

    /// With `writes`, a field's new value also goes into its file.
    pub fn enter(&mut self, session: &mut Session, writes: bool) {
        let line = self.line.text.trim().to_owned();
        if line.is_empty() {
            return;
        }
        if let Some((id, field)) = self.editing {
            let set = objects::set(session, id, field, &line);
            if set.is_ok() {
                self.stop_editing();
            }
            return self
                .tell(set.and_then(|told| if writes { objects::write_back(session, id, field) } else { Ok(told) }));
        }
        self.line = Line::default();
        self.recalled = None;
        self.history.retain(|earlier| *earlier != line);
        self.history.push_front(line.clone());
        self.history.truncate(MOST_REMEMBERED);
        self.say(Said::Asked, &format!("> {line}"));
        self.tell(run(session, &line));
    }
}

/// A command of the console, an expression whose value is shown, or statements.
fn run(session: &mut Session, line: &str) -> Result<String, String> {
    let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
    let expression = session.compile(line, SnippetKind::Expression);
    if COMMANDS.contains(&word) && expression.is_err() && session.compile(line, SnippetKind::Statements).is_err() {
        let size = session.presenter.frame.interface.size.as_uvec2().into();
        return session
            .obey(word, rest.trim(), size)
            .map(|answer| if answer.is_null() { String::new() } else { answer.to_string() });
    }
    match expression {
        Ok(function) if function.result != Type::Unit => {
            let (value, ty) = session.evaluate(line)?;
            Ok(objects::as_code(session.world(), &value, &ty, 400))
        }
        _ => session.perform(line).map(|()| String::new()),
    }
}
