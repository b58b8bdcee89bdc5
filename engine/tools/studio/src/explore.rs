//! `explore`: plays a game at random, always going on from the states that it has seen least, as Go-Explore does.

mod archive;
mod moves;
mod novelty;
mod playing;
mod shortening;

use std::fmt::Write;

use lindwurm_base::words::printable;
use lindwurm_driver::{Driver, Report};
use lindwurm_player::{Session, Stop};
use lindwurm_syntax::spell_kdl;

use self::archive::Archive;
use self::moves::Move;
use self::playing::{IS_IN_THE_LEVEL, Player};

const MOST_FINDINGS: usize = 10;
/// So many times it does something and waits, before it goes back to another state.
const TURNS_OF_A_RUN: usize = 12;

pub struct Exploration {
    pub scene: Option<String>,
    pub seed: u64,
    pub ticks: u64,
    /// A condition to try to meet.
    pub reach: Option<String>,
}

#[derive(Clone)]
pub enum Event {
    Error(Box<Report>),
    Fall,
    Reached,
}

pub struct Finding {
    pub event: Event,
    /// A Test in KDL that leads to it.
    pub test: String,
}

pub struct Explored {
    pub ticks: u64,
    pub states: usize,
    pub findings: Vec<Finding>,
}

impl Event {
    /// An error counts by its place, since its words may hold a value.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Error(one), Self::Error(other)) => one.location == other.location,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

pub fn explore(driver: &mut Driver, wanted: &Exploration) -> Result<Explored, Stop> {
    let program = &driver.build().ok_or(Stop::Content(None))?.program;
    let scene = wanted.scene.as_deref().map(|scene| lindwurm_player::scene_called(program, scene)).transpose()?;
    let mut player = Player::new(Session::isolated(driver, scene, wanted.seed, None, None)?, wanted.reach.clone());
    let (start, mut random) = (player.bookmark(), fastrand::Rng::with_seed(wanted.seed));
    let mut found: Vec<_> = player.events().into_iter().map(|event| (event, Vec::new())).collect();
    let mut archive = Archive::new(start.clone());
    while player.ticks < wanted.ticks && found.len() < MOST_FINDINGS {
        let (bookmark, mut path) = archive.choose(&mut random);
        player.resume(&bookmark);
        for _ in 0..TURNS_OF_A_RUN {
            let (played, events) = player.play(moves::choose(player.session.world(), &mut random), |_| true);
            path.extend(played);
            // A Test ends at an error, so nothing after one could be shown.
            let is_over = player.session.wants_to_quit || events.iter().any(|event| !matches!(event, Event::Reached));
            for event in events {
                match found.iter_mut().find(|(known, _)| known.is_like(&event)) {
                    Some((_, known)) if moves::length(&path) < moves::length(known) => known.clone_from(&path),
                    Some(_) => {}
                    None => found.push((event, path.clone())),
                }
            }
            if is_over {
                break;
            }
            archive.note(novelty::facts(player.session.world()), &path, || player.bookmark());
        }
        if found.iter().any(|(event, _)| matches!(event, Event::Reached)) {
            break;
        }
    }
    player.require_a_sound_condition()?;
    let (ticks, share) = (player.ticks, wanted.ticks / found.len().max(1) as u64);
    let findings = found.into_iter().zip(1..).map(|((event, path), number)| {
        let path = shortening::shorten(&mut player, &start, path, &event, share);
        Finding { test: test_of(wanted, &event, number, &path), event }
    });
    Ok(Explored { ticks, states: archive.count(), findings: findings.collect() })
}

fn test_of(wanted: &Exploration, event: &Event, number: usize, path: &[Move]) -> String {
    let (name, about, condition) = match event {
        Event::Error(report) => ("error", report.brief(), None),
        Event::Fall => ("fall", "A character falls out of the level.".to_owned(), Some(IS_IN_THE_LEVEL)),
        Event::Reached => ("reach", "The condition can be met.".to_owned(), wanted.reach.as_deref()),
    };
    let scene = wanted.scene.iter().map(|scene| format!("scene {}", spell_kdl(scene)));
    let lines = scene.chain([format!("seed {}", wanted.seed)]).chain(path.iter().map(Move::to_string));
    let mut text = format!("// {}\nTest {name}_{number} {{\n", printable(&about.replace(char::is_whitespace, " ")));
    for line in lines.chain(condition.map(|code| format!("expect {}", spell_kdl(code)))) {
        let _ = writeln!(text, "    {line}");
    }
    text + "}\n"
}
