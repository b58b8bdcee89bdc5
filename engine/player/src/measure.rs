//! What a frame takes.

use std::time::Duration;

use lindwurm_render::Renderer;
use serde_json::{Value as Json, json};
use web_time::Instant;

use crate::painter::cannot_draw;
use crate::session::Session;
use crate::{DEFAULT_SIZE, Stop};

/// Plays the first scene, and hands `watch` the engine's own work on each frame: all but wgpu's.
pub fn rehearse_frames(
    driver: &mut lindwurm_driver::Driver,
    count: usize,
    mut watch: impl FnMut(&mut dyn FnMut()),
) -> Result<(), Stop> {
    let mut session = Session::isolated(driver, None, 0, None, None)?;
    let (mut renderer, mut outcome) = (Renderer::new(None).map_err(cannot_draw)?, Ok(()));
    for _ in 0..count {
        session.step();
        watch(&mut || {
            session.compose(DEFAULT_SIZE);
            outcome = renderer.rehearse(&session.presenter.frame, &session.build.render_graph.high, DEFAULT_SIZE);
        });
    }
    outcome.map_err(Stop::Machine)
}

/// The console's `frame`.
pub(crate) fn frame(session: &mut Session, size: (u32, u32)) -> Result<Json, String> {
    let began = Instant::now();
    session.compose(size);
    let described = began.elapsed();
    session.presenter.frame.measures = true;
    let why = |stop| if let Stop::Machine(why) = stop { why } else { String::new() };
    session.painter.picture(&session.presenter.frame, &session.build.render_graph, size).map_err(why)?;
    let milliseconds = |time: Duration| (time.as_secs_f64() * 1e6).round() / 1e3;
    let statistics = session.painter.statistics().unwrap_or_default();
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
