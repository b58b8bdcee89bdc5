//! A symbol's declaration and doc, in words.

use lindwurm_compiler::{Mention, Sort, Symbol};
use lindwurm_program::{Field, ItemKind, Program, StructType, keys};

const KEYWORDS: [(&str, &str); 41] = [
    ("class", "Declares a type, a prefab and a home for code in one: `class NAME extends=BASE { … }`."),
    ("enum", "Declares a closed set of words: `enum NAME VALUES…`."),
    ("event", "Declares an event, which `emit` sends to every `on` of it."),
    ("records", "Makes a record of each row of a table: `records Card from=\"cards.csv\"`."),
    ("script", "Holds functions, structs and constants; in a class or object they are its own."),
    ("replace", "Takes a markup or script file of the game, or of an earlier mod, out of the game."),
    ("patch", "Changes a class or object of the game, or of an earlier mod, as a subclass would."),
    ("field", "Declares a field: `field NAME TYPE default=VALUE`."),
    ("on", "Runs code each time an event comes: `on EVENT \"code\"`."),
    ("every", "Runs code again and again: `every SECONDS \"code\"`."),
    ("after", "Waits this many seconds, from the object's start or the state's entry."),
    ("bind", "Keeps a field equal to an expression: `bind FIELD \"expression\"`."),
    ("link", "Keeps a view's field equal to a place, and writes the player's changes back: `link FIELD \"place\"`."),
    ("state", "One of the states that the object is in, one at a time. The first is the initial one."),
    ("goto", "Changes state: `goto STATE when=\"condition\" after=SECONDS`."),
    ("steps", "Runs `do`, `wait`, `until` and `goto` in order, over as many ticks as they take."),
    ("rule", "A check that the compiler makes of every object of the class."),
    ("requires", "The entity must also have this component."),
    ("remove", "Drops an inherited part or named handler."),
    ("extends", "The class whose fields, values, parts and behaviour it inherits."),
    ("abstract", "No object can be of just this class."),
    ("default", "The value where none is set."),
    ("min", "The least value that markup may give."),
    ("max", "The greatest value that markup may give."),
    ("required", "Every object must set it."),
    ("persist", "A field of the Game that is kept between runs."),
    ("was", "Its former names, the latest first, so that a running game and old saves keep its state."),
    ("doc", "A description, which editors and `lindwurm schema` show."),
    ("when", "The condition that must hold."),
    ("do", "Runs the code."),
    ("wait", "Waits this many seconds."),
    ("until", "Waits for the condition."),
    ("step", "Runs this many ticks."),
    ("expect", "Fails the Test unless the condition holds now."),
    ("press", "Holds the action for the next tick only."),
    ("hold", "Begins the action."),
    ("release", "Ends the action."),
    ("tilt", "Sets the axis, from -1 to 1, until the next `tilt`."),
    ("click", "Clicks on a view or an entity."),
    ("drag", "Drags one view to another with the pointer."),
    ("looks_like", "Compares the picture with a PNG file."),
];

pub(crate) fn field(program: &Program, symbol: Symbol) -> Option<&Field> {
    program.class(symbol.owner?)?.fields.iter().find(|field| field.key == symbol.name && symbol.sort == Sort::Field)
}

/// Empty if there is none.
pub(crate) fn doc(program: &Program, symbol: Symbol) -> &str {
    let doc = match (symbol.sort, symbol.owner) {
        (Sort::Keyword, _) => KEYWORDS.iter().find(|(word, _)| *word == symbol.name.as_str()).map(|(_, doc)| *doc),
        (Sort::Field, _) => field(program, symbol).map(|field| &*field.doc),
        (Sort::Method, Some(class)) => program.method(class, symbol.name).map(|method| &*method.doc),
        (Sort::Local(_) | Sort::Primitive | Sort::Member | Sort::Handler | Sort::File, _) | (_, Some(_)) => None,
        (_, None) => program.item(symbol.name).map(|item| &*item.doc),
    };
    doc.unwrap_or("")
}

fn members(shape: &StructType) -> String {
    shape.members().iter().map(|field| format!("{}: {}", field.name, field.seen_type())).collect::<Vec<_>>().join(", ")
}

fn keyword(signature: &lindwurm_program::Signature) -> &'static str {
    if signature.is_async { "async fn" } else { "fn" }
}

/// As it would be declared, in short.
pub(crate) fn heading(program: &Program, mention: &Mention) -> String {
    let Symbol { sort, owner, name } = mention.symbol;
    let (title, ty) = (keys::title(name), mention.ty.as_ref().map_or(String::new(), |ty| format!(": {ty}")));
    match (sort, owner, program.item(name).map(|item| &item.kind)) {
        (Sort::Local(_) | Sort::Parameter | Sort::Keyword | Sort::Primitive | Sort::File, ..) => format!("{name}{ty}"),
        (Sort::Method, Some(class), _) => {
            let signature = program.method(class, name).map(|method| &*method.signature);
            let (keyword, signature) = signature.map_or(("fn", String::new()), |own| (keyword(own), own.to_string()));
            format!("{keyword} {}.{name}{signature}", keys::title(class))
        }
        (_, Some(owner), _) => format!("{}.{name}{ty}", keys::title(owner)),
        (_, None, Some(ItemKind::Class)) => {
            let base = program.class(name).and_then(|class| class.base);
            format!("class {title}{}", base.map_or(String::new(), |base| format!(" extends {base}")))
        }
        (_, None, Some(ItemKind::Object(part))) => {
            format!("{} {title}", program.class(part.class).map_or(part.class, |class| class.named))
        }
        (_, None, Some(ItemKind::Enum(shape))) => {
            format!("enum {title}: {}", lindwurm_base::words::one_of(&shape.words).replace('`', ""))
        }
        (_, None, Some(ItemKind::Struct(shape))) if let Some(own) = shape.words() => {
            let case = |&word| {
                shape.payload(word).map_or(format!("{word}"), |payload| format!("{word}({})", members(&payload)))
            };
            format!("enum {shape} {{ {} }}", own.words.iter().map(case).collect::<Vec<_>>().join(", "))
        }
        (_, None, Some(ItemKind::Struct(shape))) => format!("struct {shape} {{ {} }}", members(shape)),
        (_, None, Some(ItemKind::Event(shape, _))) => format!("event {title}({})", members(shape)),
        (_, None, Some(ItemKind::Const(ty, value))) => format!("const {title}: {ty} = {}", value.shown(ty)),
        (_, None, Some(ItemKind::Function(forms))) => forms
            .iter()
            .map(|(signature, ..)| format!("{} {title}{signature}", keyword(signature)))
            .collect::<Vec<_>>()
            .join("\n"),
        _ => title.to_owned(),
    }
}
