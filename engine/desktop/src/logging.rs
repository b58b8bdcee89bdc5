//! `LINDWURM_LOG` prints the engine's spans, each with its time, on standard error.

use lindwurm_player::Stop;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

const VARIABLE: &str = "LINDWURM_LOG";

pub(crate) fn start() -> Result<(), Stop> {
    let Some(wanted) = std::env::var(VARIABLE).ok().filter(|wanted| !wanted.is_empty()) else { return Ok(()) };
    let filter: Targets = wanted.parse().map_err(|why| {
        Stop::Machine(format!("`{VARIABLE}` is not a filter such as `info` or `lindwurm_runtime=debug`: {why}"))
    })?;
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_span_events(FmtSpan::CLOSE);
    tracing_subscriber::registry().with(lines.with_timer(tracing_subscriber::fmt::time::uptime())).with(filter).init();
    Ok(())
}
