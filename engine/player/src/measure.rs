//! What a frame takes.

use std::time::{Duration, Instant};

use lindwurm_render::Renderer;
use serde_json::{Value as Json, json};

use crate::painter::cannot_draw;
use crate::session::Session;
use crate::sound::Output;
use crate::storage::Storage;
use crate::{DEFAULT_SIZE, Recording, Stop};

/// Plays the first scene, and hands `watch` the engine's own work on each frame: all but wgpu's.
pub fn rehearse_frames(
    driver: &mut lindwurm_driver::Driver,
    count: usize,
    mut watch: impl FnMut(&mut dyn FnMut()),
) -> Result<(), Stop> {
    let storage = Storage::in_memory();
    let mut session = Session::start(driver, Recording::begin(None, 0), None, storage, Output::Nowhere)?;
    let (mut renderer, mut outcome) = (Renderer::new(None).map_err(cannot_draw)?, Ok(()));
    for _ in 0..count {
        session.step();
        watch(&mut || {
            let Session { painter, game, build, .. } = &mut session;
            painter.compose(Some((game.world(), &build.assets)), &[], DEFAULT_SIZE);
            outcome = renderer.rehearse(&painter.frame, &build.render_graph.high, DEFAULT_SIZE);
        });
    }
    outcome.map_err(Stop::Machine)
}

/// The console's `frame`.
pub(crate) fn frame(session: &mut Session, size: (u32, u32)) -> Result<Json, String> {
    let (began, painter) = (Instant::now(), &mut session.painter);
    painter.compose(Some((session.game.world(), &session.build.assets)), &session.errors, size);
    let described = began.elapsed();
    painter.frame.measures = true;
    let why = |stop| if let Stop::Machine(why) = stop { why } else { String::new() };
    painter.picture(&session.build.render_graph, size).map_err(why)?;
    let milliseconds = |time: Duration| (time.as_secs_f64() * 1e6).round() / 1e3;
    let statistics = painter.statistics().unwrap_or_default();
    let passes = statistics.passes.iter().map(|(name, time)| (name.bare().to_owned(), milliseconds(*time).into()));
    Ok(json!({
        "draw_calls": statistics.draw_calls,
        "models": statistics.instances,
        "describe_ms": milliseconds(described),
        "prepare_ms": milliseconds(described + statistics.preparing),
        "total_ms": milliseconds(began.elapsed()),
        "passes_ms": Json::Object(passes.collect()),
    }))
}
