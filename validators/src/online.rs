//! `machine-only`: the rules of an online game must not read what only one machine knows.

use lindwurm_base::{Code, Diagnostic, Name, Place, native};
use lindwurm_program::code::{Access, Function};
use lindwurm_program::{Callee, Program};
use rustc_hash::FxHashSet;

const OF_THE_GAME: [&str; 19] = [
    "aspect",
    "window_height",
    "gamepads",
    "touch",
    "language",
    "text_scale",
    "quality",
    "render_scale",
    "anti_aliasing",
    "vsync",
    "frame_limit",
    "installed_mods",
    "enabled_mods",
    "online_state",
    "online_room",
    "online_player",
    "online_is_host",
    "online_notice",
    "first_gamepad_player",
];

fn is_the_machines(program: &Program, Access { class, member, .. }: Access) -> bool {
    let is_of = |base| class.is_some_and(|class| program.is_a(class, base));
    member.is_native()
        && (is_of(native!("Game")) && OF_THE_GAME.contains(&member.bare())
            || is_of(native!("Window")) && ["size", "fullscreen"].contains(&member.bare())
            || is_of(native!("Bus")) && member == native!("player_volume")
            || (is_of(native!("Action")) || is_of(native!("Axis"))) && member == native!("label")
            || class.is_none() && member.bare().split('(').next() == Some("tr"))
}

/// What a function, or any of the game's own that it calls, reads of the machine, and where.
fn first_reading(program: &Program, start: &Function) -> Option<(Name, Place)> {
    let (mut waiting, mut seen) = (vec![start], FxHashSet::default());
    while let Some(function) = waiting.pop() {
        let whole = function.statements.first().map_or(Default::default(), |&(_, span)| span);
        let accesses =
            function.effects.reads.iter().map(|&read| (read, whole)).chain(function.effects.calls.iter().copied());
        if let Some((access, span)) = accesses.into_iter().find(|&(access, _)| is_the_machines(program, access)) {
            return Some((access.member, function.anchor.at(span)));
        }
        for (call, _) in function
            .effects
            .calls
            .iter()
            .filter(|(call, _)| !call.member.is_native() && seen.insert((call.class, call.member)))
        {
            waiting.extend(
                match call.class {
                    Some(class) => program.method(class, call.member).and_then(|method| Callee::script(&method.callee)),
                    None => program.function(call.member),
                }
                .map(|callee| &**callee),
            );
        }
    }
    None
}

pub(crate) fn check(program: &Program) -> Vec<Diagnostic> {
    let Some((name, game)) = program.game.and_then(|name| Some((name, program.object(name)?))) else {
        return Vec::new();
    };
    let counts: Vec<_> =
        game.value(native!("online_players")).items().iter().filter_map(|count| count.as_float()).collect();
    if counts.len() > 2 || !counts.is_sorted() {
        let place = program.item(name).map(|item| item.anchor.at(item.span)).unwrap_or_default();
        return vec![Diagnostic::new(
            Code::BadValue,
            place,
            "`online_players` is one number, or the fewest and then the most",
        )];
    }
    let is_local = |class| [native!("View"), native!("OnlineMenu")].iter().any(|&base| program.is_a(class, base));
    let mut classes: Vec<_> = program
        .classes()
        .filter(|class| !counts.is_empty() && !class.item.is_native() && !is_local(class.key))
        .collect();
    classes.sort_by_cached_key(|class| class.key.as_str());
    let mut errors = Vec::new();
    for class in classes {
        let of_views =
            class.behaviour.bindings.iter().filter(|binding| is_local(binding.holder)).map(|binding| &binding.function);
        let is_called = |function: &Function| {
            class
                .behaviour
                .methods
                .iter()
                .filter_map(|method| method.callee.script())
                .chain(of_views.clone())
                .any(|it| std::ptr::eq(&**it, function))
        };
        for (member, place) in class
            .behaviour
            .functions()
            .into_iter()
            .filter(|function| !is_called(function))
            .filter_map(|function| first_reading(program, function))
        {
            let message = format!(
                "`{}` differs from one machine to the next, so the rules of an online game cannot use it",
                member.bare()
            );
            errors
                .push_mut(Diagnostic::new(Code::MachineOnly, place, message))
                .help("use it in a view's binding or handler, or in the Game's `online_menu`");
        }
    }
    errors.dedup_by_key(|error| error.place);
    errors
}
