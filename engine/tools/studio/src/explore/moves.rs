//! What a player can do, as a Test's steps say it.

use std::fmt;

use fastrand::Rng;
use lindwurm_base::{Name, native};
use lindwurm_runtime::input::answers_clicks;
use lindwurm_runtime::{ClickTarget, MenuKey, World};
use lindwurm_syntax::spell_kdl;
use lindwurm_vm::ObjectId;

const WAITS: [u64; 6] = [2, 6, 12, 20, 30, 60];
const KEYS: [(MenuKey, &str); 6] = [
    (MenuKey::Accept, "accept"),
    (MenuKey::Back, "back"),
    (MenuKey::Up, "up"),
    (MenuKey::Down, "down"),
    (MenuKey::Left, "left"),
    (MenuKey::Right, "right"),
];

#[derive(Clone)]
pub(super) enum Move {
    Step(u64),
    Tilt(Name, i8),
    Press(Name),
    Hold(Name),
    Release(Name),
    Navigate(MenuKey, &'static str),
    /// Each string is the code that gives an object.
    Click(String),
    Drag(String, String),
    /// In hundredths of the window.
    Point([u8; 2]),
    ClickAtPointer,
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |name: &Name| spell_kdl(name.as_str());
        match self {
            Self::Step(ticks) => write!(f, "step {ticks}"),
            Self::Tilt(axis, value) => write!(f, "tilt {} {value}", word(axis)),
            Self::Press(action) => write!(f, "press {}", word(action)),
            Self::Hold(action) => write!(f, "hold {}", word(action)),
            Self::Release(action) => write!(f, "release {}", word(action)),
            Self::Navigate(_, key) => write!(f, "navigate {key}"),
            Self::Click(code) => write!(f, "click {}", spell_kdl(code)),
            Self::Drag(from, to) => write!(f, "drag {} {}", spell_kdl(from), spell_kdl(to)),
            Self::Point([x, y]) => write!(f, "point {} {}", f32::from(*x) / 100.0, f32::from(*y) / 100.0),
            Self::ClickAtPointer => write!(f, "click"),
        }
    }
}

/// In ticks.
pub(super) fn length(path: &[Move]) -> u64 {
    path.iter().map(|step| if let Move::Step(ticks) = step { *ticks } else { 0 }).sum()
}

/// Some input, and then a wait.
pub(super) fn choose(world: &World, random: &mut Rng) -> Vec<Move> {
    let (store, mut moves) = (&world.store, Vec::new());
    let names = |class| store.all(class).into_iter().filter_map(|id| store.name(id)).collect::<Vec<_>>();
    // Most tilts last for several turns, or it would get nowhere.
    for axis in names(native!("Axis")) {
        moves.extend((random.u8(..3) == 0).then(|| Move::Tilt(axis, random.i8(-1..=1))));
    }
    if let Some(action) = random.choice(names(native!("Action"))).filter(|_| random.u8(..4) > 0) {
        moves.push([Move::Press, Move::Press, Move::Hold, Move::Release][random.usize(..4)](action));
    }
    moves.extend(with_the_pointer_or_a_menu(world, random));
    moves.push(Move::Step(WAITS[random.usize(..WAITS.len())]));
    moves
}

fn with_the_pointer_or_a_menu(world: &World, random: &mut Rng) -> Vec<Move> {
    let (store, views) = (&world.store, world.views());
    let code = |id| Some(ClickTarget::of(world, id)?.as_code());
    let usable: Vec<ObjectId> = store.all(native!("View")).into_iter().filter(|&id| views.can_use(id)).collect();
    match random.u8(..10) {
        0 => vec![Move::Point([random.u8(1..100), random.u8(1..100)]), Move::ClickAtPointer],
        1 if views.focus_of(1).is_some() => {
            Vec::from_iter(random.choice(KEYS).map(|(key, word)| Move::Navigate(key, word)))
        }
        2 | 3 => {
            let sources: Vec<_> = usable.iter().copied().filter(|&id| views.has_payload(id)).collect();
            let ends = random.choice(sources).and_then(code).zip(random.choice(usable).and_then(code));
            Vec::from_iter(ends.map(|(from, to)| Move::Drag(from, to)))
        }
        4..8 => {
            let all = usable.into_iter().chain(store.all(native!("Entity")));
            let clickable: Vec<_> = all.filter(|&id| answers_clicks(world, id)).collect();
            Vec::from_iter(random.choice(clickable).and_then(code).map(Move::Click))
        }
        _ => Vec::new(),
    }
}
