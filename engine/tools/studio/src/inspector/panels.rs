//! What the inspector shows.

use super::handles::Tool;
use std::ops::Range;

use glam::{Vec2, vec2};
use lindwurm_program::keys;
use lindwurm_runtime::World;
use lindwurm_ui::{Anchor, Selection, View};
use lindwurm_vm::ObjectId;

use super::console::Said;
use super::widgets::{ACCENT, Buttons, CHANGED, ERROR, MUTED, TEXT, label, panel, row};
use super::{Command, Inspector, objects};
use lindwurm_player::Session;
use lindwurm_present::FIRST_ENGINE_VIEW;

/// The tree and the fields.
pub(super) const LISTS: [u64; 2] = [FIRST_ENGINE_VIEW + 3, FIRST_ENGINE_VIEW + 4];
const CONSOLE: u64 = FIRST_ENGINE_VIEW + 5;
const NOTICE: u64 = FIRST_ENGINE_VIEW + 6;
const ROWS: usize = 22;
const TREE_WIDTH: f32 = 270.0;

/// The rows in sight of a list that is scrolled so far, and its bar if it needs one.
fn in_sight(scrolled: &mut f32, count: usize) -> (Range<usize>, Option<Vec2>) {
    *scrolled = scrolled.clamp(0.0, count.saturating_sub(ROWS) as f32);
    let first = *scrolled as usize;
    (first..count.min(first + ROWS), (count > ROWS).then(|| vec2(first as f32, ROWS as f32) / count as f32))
}

fn class_name(world: &World, id: ObjectId) -> &'static str {
    world.store.program().class(world.store.layout(id).class.key).map_or("", |class| keys::title(class.named))
}

impl Inspector {
    pub(super) fn panels(&mut self, session: &mut Session) -> Vec<View> {
        session.game.measure(self.overlays.times);
        self.buttons = Buttons::default();
        self.picked = self.picked.filter(|&id| session.world().store.is_live(id));
        let mut views = Vec::new();
        if self.is_open {
            views.extend([self.tree_panel(session.world()), self.console_panel(session.world())]);
            views.extend(self.picked.map(|id| self.fields_panel(session, id)));
        } else if self.is_paused {
            let notice = label(format!("Paused at tick {}: F7 goes on, F8 steps", session.world().tick()), TEXT, 0.0);
            views.push(panel(NOTICE, Anchor::Top, Vec2::ZERO, 0.0, vec![notice]));
        }
        let beside = vec2(if self.is_open { TREE_WIDTH + 8.0 } else { 0.0 }, 0.0);
        views.extend(self.overlays.times_panel(session, beside));
        views
    }

    fn tree_panel(&mut self, world: &World) -> View {
        let tree = self.tree(world);
        let (shown, bar) = in_sight(&mut self.scrolled[0], tree.len());
        let mut rows = Vec::new();
        for &(depth, id) in &tree[shown] {
            let (name, class) = (world.store.describe(id), class_name(world, id));
            let mut arrow = label("", MUTED, 14.0);
            if !objects::children(world, id).is_empty() {
                arrow.text.content = if self.is_unfolded(world, id) { "▾" } else { "▸" }.to_owned();
                arrow = self.buttons.add(format!("fold {name}"), Command::Fold(id), arrow);
            }
            let class = label(if class == name { "" } else { class }, MUTED, 0.0);
            let mut entry =
                row(vec![label("", MUTED, 0.1 + 12.0 * depth.min(10) as f32), arrow, label(&name, TEXT, 0.0), class]);
            entry.look.background = if self.picked == Some(id) { ACCENT } else { entry.look.background };
            rows.push(self.buttons.add(format!("pick {name}"), Command::Pick(id), entry));
        }
        let mut view = panel(LISTS[0], Anchor::TopLeft, Vec2::ZERO, TREE_WIDTH, rows);
        view.look.bar = bar;
        view
    }

    fn fields_panel(&mut self, session: &Session, id: ObjectId) -> View {
        let (world, fields) = (session.world(), objects::fields(session.world(), id));
        let (shown, bar) = in_sight(&mut self.scrolled[1], fields.len());
        let mut rows =
            vec![row(vec![label(world.store.describe(id), TEXT, 0.0), label(class_name(world, id), MUTED, 0.0)])];
        for &field in &fields[shown] {
            let Some((ty, value)) = objects::value_of(world, id, field) else { continue };
            let is_bound = world.store.layout(id).column(field).is_some_and(|column| world.store.is_bound(id, column));
            let source = self.sources.of(session, id, field);
            let is_changed = source.is_some_and(|source| source.value != value) && !is_bound;
            let place = match source.and_then(|source| Some((source.location.file?, source.location.line))) {
                _ if is_bound => "bound".to_owned(),
                Some((file, line)) if !file.as_str().starts_with("builtin/") => {
                    format!("{}:{line}", lindwurm_vfs::path::file_name(file.as_str()))
                }
                _ => "default".to_owned(),
            };
            let mut cells = vec![
                label(field.bare(), TEXT, 135.0),
                label(objects::as_code(world, &value, &ty, 40), if is_changed { CHANGED } else { TEXT }, 215.0),
                label(place, MUTED, 135.0),
            ];
            if is_changed {
                cells.push(self.buttons.add(
                    format!("write {}", field.bare()),
                    Command::Write(field),
                    label("write", CHANGED, 0.0),
                ));
            }
            let mut entry = row(cells);
            entry.look.background =
                if self.console.editing == Some((id, field)) { ACCENT } else { entry.look.background };
            rows.push(self.buttons.add(format!("edit {}", field.bare()), Command::Edit(field), entry));
        }
        let mut view = panel(LISTS[1], Anchor::TopRight, Vec2::ZERO, 585.0, rows);
        view.look.bar = bar;
        view
    }

    fn console_panel(&mut self, world: &World) -> View {
        let switches = [
            ("Pause", Command::Pause, self.is_paused),
            ("Step", Command::Step, false),
            ("Colliders", Command::Colliders, self.overlays.colliders),
            ("Navigation", Command::Navigation, self.overlays.navigation),
            ("Skeletons", Command::Skeletons, self.overlays.skeletons),
            ("Wireframe", Command::Wireframe, self.overlays.wireframe),
            ("Times", Command::Times, self.overlays.times),
        ];
        let mut tools: Vec<_> = switches.map(|(name, command, is_on)| self.buttons.switch(name, command, is_on)).into();
        tools.push(label(format!(" tick {}, {} objects", world.tick(), world.store.object_count()), MUTED, 0.0));
        let tool = |name, tool| (name, Command::Use(tool), self.placing.tool == tool);
        let placing = [
            tool("Move", Tool::Move),
            tool("Turn", Tool::Turn),
            tool("Scale", Tool::Scale),
            ("Snap", Command::Snap, self.placing.snaps),
            ("Undo", Command::Undo, false),
            ("Redo", Command::Redo, false),
            ("Free camera", Command::FreeCamera, self.free.camera.is_some()),
            ("Look at", Command::LookAt, false),
        ];
        let placing = placing.map(|(name, command, is_on)| self.buttons.switch(name, command, is_on));
        let mut rows = Vec::new();
        rows.extend(self.console.log.iter().map(|(said, text)| {
            let color = match said {
                Said::Asked => MUTED,
                Said::Answer => TEXT,
                Said::Error => ERROR,
            };
            label(text, color, 0.0)
        }));
        // Below the log, so that they stay where they are as that grows.
        rows.extend([row(tools), row(placing.into())]);
        let (line, editing) = (&self.console.line, self.console.editing);
        let mut input = label(&line.text, TEXT, 0.0);
        input.layout.grow = 1.0;
        input.look.selection = Some(Selection { caret: line.caret, other_end: line.other_end, color: ACCENT });
        let prompt =
            editing.map_or(">".to_owned(), |(id, field)| format!("{}.{} =", world.store.describe(id), field.bare()));
        let hint = editing.map(|_| label("Enter sets it, Ctrl+Enter also writes it", MUTED, 0.0));
        rows.push(row([label(prompt, CHANGED, 0.0), input].into_iter().chain(hint).collect()));
        let mut view = panel(CONSOLE, Anchor::Bottom, Vec2::ZERO, 0.0, rows);
        view.layout.share.x = 0.988;
        view.layout.gap = 3.0;
        view
    }
}
