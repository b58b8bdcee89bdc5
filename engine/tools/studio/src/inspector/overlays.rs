//! What is drawn over the game: colliders, the wireframe, and where the time goes.

use lindwurm_runtime::features::animation::skeleton_lines;
use std::time::Duration;

use glam::{Vec2, Vec3, Vec4, vec4};
use lindwurm_frame::Line;

use lindwurm_ui::{Align, Anchor, View};

use super::Inspector;
use super::widgets::{CHANGED, MUTED, TEXT, label, panel, row};
use lindwurm_player::Session;
use lindwurm_present::FIRST_ENGINE_VIEW;

const TIMES: u64 = FIRST_ENGINE_VIEW + 7;
/// The share of each new measure in what is shown, so that the figures can be read.
const SMOOTHING: f64 = 0.1;
const SOLID: Vec4 = vec4(0.3, 1.0, 0.5, 1.0);
const WALKABLE: Vec4 = vec4(0.2, 0.75, 1.0, 1.0);
const BONE: Vec4 = vec4(1.0, 0.6, 0.15, 1.0);
const SENSOR: Vec4 = vec4(0.3, 0.8, 1.0, 1.0);

/// Milliseconds by name, in the order in which they were last measured.
#[derive(Default)]
struct Averages(Vec<(&'static str, f64)>);

impl Averages {
    fn take_in(&mut self, measured: impl Iterator<Item = (&'static str, Duration)>) {
        let mut sums: Vec<(&'static str, f64)> = Vec::new();
        for (name, took) in measured {
            let at = sums.iter().position(|(known, _)| *known == name).unwrap_or(sums.len());
            sums.resize(sums.len().max(at + 1), (name, 0.0));
            sums[at].1 += took.as_secs_f64() * 1000.0;
        }
        for (name, sum) in &mut sums {
            *sum =
                self.0.iter().find(|(known, _)| known == name).map_or(*sum, |(_, old)| old + (*sum - old) * SMOOTHING);
        }
        self.0 = sums;
    }
}

#[derive(Default)]
pub(super) struct Overlays {
    pub colliders: bool,
    pub wireframe: bool,
    pub navigation: bool,
    pub skeletons: bool,
    pub times: bool,
    /// Of the tick's phases, the handlers, and the render passes.
    averages: [Averages; 3],
}

impl Overlays {
    pub fn times_panel(&mut self, session: &Session, offset: Vec2) -> Option<View> {
        const MOST_HANDLERS: usize = 6;
        let timing = session.world().timing().filter(|_| self.times)?;
        let [phases, handlers, passes] = &mut self.averages;
        phases.take_in(timing.phases.iter().copied());
        handlers.take_in(timing.handlers.iter().map(|&(handler, took)| (handler.bare(), took)));
        handlers.0.sort_by(|a, b| b.1.total_cmp(&a.1));
        passes.take_in(session.painter.pass_times.iter().map(|&(pass, took)| (pass.bare(), took)));
        let mut rows = Vec::new();
        for (title, averages, most) in
            [("Tick", phases, usize::MAX), ("Handlers", handlers, MOST_HANDLERS), ("Passes", passes, 12)]
        {
            let total = (title, averages.0.iter().map(|(_, took)| took).sum(), CHANGED);
            for (name, took, color) in
                [total].into_iter().chain(averages.0.iter().take(most).map(|&(name, took)| (name, took, MUTED)))
            {
                let mut figure = label(format!("{took:.3} ms"), TEXT, 95.0);
                figure.text.typeface.align = Align::Right;
                let mut line = row(vec![label(name.replace('`', ""), color, 250.0), figure]);
                line.layout.size.y = 0.0;
                rows.push(line);
                if let Some((_, outcome)) =
                    timing.loops.iter().find(|(handler, _)| title == "Handlers" && handler.bare() == name)
                {
                    let how = outcome.map_or_else(|why| format!("in turn: {why}"), |()| "as one loop".to_owned());
                    rows.push(label(format!("    {}", how.replace('`', "")), MUTED, 345.0));
                }
            }
        }
        Some(panel(TIMES, Anchor::TopLeft, offset, 0.0, rows))
    }
}

impl Inspector {
    /// The outlines that are switched on, and the picked entity's handles.
    pub(super) fn lines(&self, session: &Session) -> Vec<Line> {
        let (world, mut lines) = (session.world(), Vec::new());
        if self.overlays.colliders {
            for outline in world.features.physics.collider_outlines(&world.store) {
                let color = if outline.is_sensor { SENSOR } else { SOLID };
                lines.extend(outline.lines.into_iter().map(|[from, to]| Line {
                    from,
                    to,
                    color,
                    width: 1.5,
                    on_top: true,
                }));
            }
        }
        if let Some(camera) = super::seen_through(session).filter(|_| self.overlays.navigation) {
            let edges = world.features.navigation.outlines(camera.world.translation.into()).into_iter();
            lines.extend(edges.map(|(ends, is_rim)| {
                let [from, to] = ends.map(|end| end + Vec3::Y * 0.05);
                Line { from, to, color: WALKABLE, width: if is_rim { 2.5 } else { 1.0 }, on_top: false }
            }));
        }
        if self.overlays.skeletons {
            lines.extend(skeleton_lines(world).into_iter().map(|[from, to]| Line {
                from,
                to,
                color: BONE,
                width: 2.0,
                on_top: true,
            }));
        }
        lines.extend(self.placing.lines(session, self.picked.filter(|_| self.is_open)));
        lines
    }
}
