//! Cuts from a path all that its end does not need, by delta debugging.

use lindwurm_player::Bookmark;

use super::Event;
use super::moves::Move;
use super::playing::Player;

/// Gives up after about so many ticks.
pub(super) fn shorten(
    player: &mut Player,
    start: &Bookmark,
    mut path: Vec<Move>,
    end: &Event,
    ticks: u64,
) -> Vec<Move> {
    let last = player.ticks + ticks;
    let mut adopt = |path: &mut Vec<Move>, shorter: Vec<Move>| {
        if player.ticks >= last {
            return false;
        }
        player.resume(start);
        let (played, events) = player.play(shorter, |event| event.is_like(end) || matches!(event, Event::Error(_)));
        events.iter().any(|event| event.is_like(end)).then(|| *path = joined(played)).is_some()
    };
    let mut size = path.len().div_ceil(2);
    while size > 0 {
        let mut at = 0;
        while at < path.len() {
            let (before, rest) = path.split_at(at);
            let (part, after) = rest.split_at(size.min(rest.len()));
            let only_waits: Vec<_> = part.iter().filter(|it| matches!(it, Move::Step(_))).cloned().collect();
            let waiting = (only_waits.len() < part.len()).then(|| [before, &only_waits, after].concat());
            let (without, count) = ([before, after].concat(), path.len());
            let is_cut = adopt(&mut path, without) || waiting.is_some_and(|waiting| adopt(&mut path, waiting));
            at += if is_cut && path.len() < count { 0 } else { size };
        }
        size /= 2;
    }
    for at in 0..path.len() {
        while let Some(&Move::Step(ticks @ 2..)) = path.get(at) {
            let mut quicker = path.clone();
            quicker[at] = Move::Step(ticks / 2);
            if !adopt(&mut path, quicker) {
                break;
            }
        }
    }
    joined(path)
}

/// With one wait for each row of them.
fn joined(mut path: Vec<Move>) -> Vec<Move> {
    path.dedup_by(|later, earlier| match (later, earlier) {
        (Move::Step(more), Move::Step(ticks)) => {
            *ticks += *more;
            true
        }
        _ => false,
    });
    path
}
