//! `lindwurm explore`.

use lindwurm_player::terminal::{note, out, show};
use lindwurm_player::{Project, Stop};
use lindwurm_studio::{Event, Exploration, Explored};

pub(crate) fn explore(project: &Project, wanted: &Exploration) -> Result<(), Stop> {
    let mut driver = project.compile();
    Project::require_no_errors(&driver)?;
    let Explored { ticks, states, findings } = lindwurm_studio::explore(&mut driver, wanted)?;
    for finding in &findings {
        if let Event::Error(report) = &finding.event {
            show(std::slice::from_ref(report));
        }
        out(&format!("{}\n", finding.test));
    }
    let faults = findings.iter().filter(|finding| !matches!(finding.event, Event::Reached)).count();
    let is_reached = faults < findings.len();
    let goal = wanted
        .reach
        .as_ref()
        .map_or("", |_| if is_reached { "; the condition is met" } else { "; the condition was never met" });
    note(&format!("played {ticks} ticks, and saw {states} new states; faults found: {faults}{goal}"));
    if faults > 0 || wanted.reach.is_some() && !is_reached { Err(Stop::Content(None)) } else { Ok(()) }
}
