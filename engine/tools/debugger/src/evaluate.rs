//! Expressions that are evaluated where the game has stopped.

use lindwurm_base::{name, native};
use lindwurm_driver::{BuildSources, Report, Whereabouts, may_change_the_game};
use lindwurm_program::{Reference, Type, Value, Variable};
use lindwurm_runtime::debugging::{Frame, Halted};

use crate::stepping::self_of;

/// `code` sees the frame's variables and `self`; with no frame it stands in the scene. It may change nothing, as a
/// change in the middle of a tick could not be recorded or rewound.
pub(crate) fn evaluate(
    halted: &mut Halted,
    frame: Option<&Frame>,
    code: &str,
    sources: &mut BuildSources,
) -> Result<(Value, Type), String> {
    let store = &halted.world().store;
    let own = frame.and_then(|frame| frame.function.entry.code.class.zip(self_of(frame)));
    let object = own.map_or(Value::Object(Reference::Live(store.scene().0)), |(_, object)| object.clone());
    let locals = frame.iter().flat_map(|frame| &frame.variables).filter(|(variable, _)| variable.name != name!("self"));
    let around = Whereabouts {
        scene: Some(store.name(store.scene()).unwrap_or(native!("Scene"))),
        class: own.map(|(class, _)| class),
        file: frame.and_then(|frame| sources.locate(frame.place).file),
        variables: locals.clone().map(|(variable, _)| variable.clone()).collect(),
    };
    let function = sources
        .expression(&around, code)
        .map_err(|errors| errors.iter().map(Report::brief).collect::<Vec<_>>().join("; "))?;
    if may_change_the_game(store.program(), &function) {
        return Err(
            "this may change the game, so it runs only in the debug console, between ticks: pause there".to_owned()
        );
    }
    let receiver = (Variable { name: name!("self"), ty: Type::Object(native!("Object")) }, object);
    let arguments: Vec<_> = std::iter::once(receiver).chain(locals.cloned()).collect();
    let value = halted.evaluate(&function, &arguments).map_err(|failure| failure.diagnostic().message)?;
    Ok((value, function.result.clone()))
}

/// A log point's message as a string of script, whose `{…}` is filled in.
pub(crate) fn log_string(message: &str) -> String {
    let mut depth = 0_usize;
    let mut code = String::from('"');
    for letter in message.chars() {
        match letter {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            '"' | '\\' if depth == 0 => code.push('\\'),
            _ => {}
        }
        code.push(letter);
    }
    code + "\""
}
