use lindwurm_base::Name;

/// Why handlers run for one object after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("its class has too few objects to gain by it")]
    FewObjects,
    #[error("it calls `{}`", called(*.0))]
    Calls(Name),
    #[error("it calls a function that is a value")]
    CallsAValue,
    #[error("it has a loop")]
    Loop,
    #[error("it uses a string, list or map")]
    Collection,
    #[error("it asks for an object's class")]
    AsksForAClass,
    #[error("it assigns `{0}` of another object")]
    AssignsToAnother(Name),
    #[error("it assigns `{0}`, and reads that of others of its class")]
    SharedField(Name),
    #[error("it assigns `paused` or `runs_paused`")]
    Pauses,
    #[error("its code is too long, or its calls too deep")]
    TooLong,
    #[error("it has a run-time error")]
    Fails,
    #[error("one of its objects has not started")]
    Unstarted,
    #[error("the game runs under a debugger, or with a limit on each tick")]
    Supervised,
}

/// What a native's key is called in script.
fn called(key: Name) -> &'static str {
    let name = key.bare().split('(').next().unwrap_or_default();
    match name.rsplit('.').next().unwrap_or_default().trim_matches(['#', '=']) {
        "create" => "spawn",
        "equal" => "==",
        name => name,
    }
}
