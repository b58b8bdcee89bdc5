//! The console's `frame`: draws one, and says what that took.

use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::Stop;
use crate::session::Session;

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
        "prepare_ms": milliseconds(described + statistics.preparing),
        "total_ms": milliseconds(began.elapsed()),
        "passes_ms": Json::Object(passes.collect()),
    }))
}
