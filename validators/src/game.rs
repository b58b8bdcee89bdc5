//! `no-game`: a project has exactly one Game.

use lindwurm_base::{Code, Diagnostic, Place, native};
use lindwurm_program::{Part, Program};

pub(crate) fn at_least_one(program: &Program) -> Vec<Diagnostic> {
    let message = "there is no Game here: give the folder of a game, or make one with `lindwurm new FOLDER`";
    program.game.is_none().then(|| Diagnostic::new(Code::NoGame, Place::default(), message)).into_iter().collect()
}

pub(crate) fn only_one(program: &Program) -> Vec<Diagnostic> {
    let is_game = |object: &Part| program.is_a(object.class, native!("Game"));
    let mut games: Vec<_> = program.unordered_items().filter(|item| item.object().is_some_and(is_game)).collect();
    games.sort_unstable_by_key(|item| item.name);
    let mut games = games.into_iter();
    let Some(first) = games.next() else { return Vec::new() };
    let extra = games.map(|other| {
        let mut error = Diagnostic::new(
            Code::DuplicateName,
            other.anchor.at(other.span),
            "a project has one Game, and this is another",
        );
        error
            .label(first.anchor.at(first.span), "the first Game")
            .help("remove one, or give the folder of just one game");
        error
    });
    extra.collect()
}
