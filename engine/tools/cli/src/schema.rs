//! `schema`: a metaclass as text, as JSON, or in its compiled form as XLML.

use std::sync::Arc;

use lindwurm_base::Name;
use lindwurm_base::words::{nearest, printable};
use lindwurm_driver::{Driver, enclosing_game};
use lindwurm_player::terminal::out;
use lindwurm_player::{Project, Stop, to_json};
use lindwurm_program::code::Function;
use lindwurm_program::{
    Blueprint, Class, Field, Item, ItemKind, Method, Program, Signature, Storage, StructType, Template, Value, keys,
};
use lindwurm_syntax::spell_xlml;
use serde_json::{Value as Json, json};

use crate::arguments::{Content, SchemaFormat};
use crate::origins;

pub(crate) fn show(class: Option<&str>, content: &Content, format: SchemaFormat) -> Result<(), Stop> {
    // Outside any game there are still the engine's classes, but what was asked for by name must be there.
    let is_asked_for = !content.dir.is_dir() || !content.mods.paths.is_empty();
    let root = content.dir.is_dir().then(|| enclosing_game(&content.dir)).flatten();
    let root = root.or(is_asked_for.then(|| content.dir.clone())).filter(|_| format != SchemaFormat::Markdown);
    let driver = match &root {
        Some(root) => Project::with_mods(root, &content.mods.paths)?.compile(),
        None => Driver::open(Arc::new(lindwurm_vfs::Memory::default())),
    };
    root.iter().try_for_each(|_| Project::require_no_errors(&driver))?;
    let program = driver.compiler().program();
    let classes: Vec<&Class> = program
        .items()
        .into_iter()
        .filter(|item| !keys::is_tagged(item.name))
        .filter_map(|item| program.class(item.name))
        .map(|class| &**class)
        .collect();
    let chosen = class.map(|name| {
        let mut qualified = classes.iter().filter(|class| lindwurm_program::keys::unqualified(class.key) == name);
        let only_one =
            qualified.next().filter(|_| qualified.next().is_none()).and_then(|class| program.class(class.key));
        program.find(name).and_then(|item| program.class(item.name)).or(only_one).ok_or_else(|| {
            let guess = nearest(name, classes.iter().map(|class| class.key.bare()));
            Stop::Machine(format!(
                "there is no class `{name}`; {}",
                guess.map_or("`lindwurm schema` lists them".to_owned(), |guess| format!(
                    "did you mean `{}`?",
                    guess.word
                ))
            ))
        })
    });
    let all = chosen.transpose()?.map_or(classes, |class| vec![class]);
    let each = |describe: &dyn Fn(&Class) -> String| all.iter().map(|class| describe(class)).collect::<String>();
    out(&match format {
        SchemaFormat::Markdown => crate::reference::manual(program),
        SchemaFormat::Tiled => format!("{:#}\n", crate::tiled_types::custom_types(program, &all)),
        SchemaFormat::Json => each(&|class| format!("{}\n", as_json(&driver, class))),
        SchemaFormat::Xlml => printable(&each(&|class| as_xlml(program, class))),
        SchemaFormat::Text if class.is_some() => printable(&each(&|class| as_text(&driver, class))),
        SchemaFormat::Text => {
            printable(&each(&|class| format!("{}\n", format!("{:18} {}", class.key, class.doc).trim_end())))
        }
    });
    Ok(())
}

/// Every field that users see, with the class that declares it and the value that this class gives it.
pub(crate) fn fields<'p>(program: &'p Program, class: &Class) -> Vec<(Name, &'p Field, Value)> {
    let blueprint = Blueprint::of_class(program, class.key);
    let declared =
        program.lineage(class.key).into_iter().flat_map(|base| base.fields.iter().map(|field| (base.key, field)));
    let visible = declared.filter(|(_, field)| !matches!(field.storage, Storage::Clock { .. }));
    visible
        .map(|(owner, field)| {
            (owner, field, blueprint.as_ref().map_or(Value::None, |blueprint| blueprint.value_of(field)))
        })
        .collect()
}

/// A field's default and limits.
pub(crate) fn terms(field: &Field, value: &Value) -> String {
    let default = match () {
        () if field.storage == Storage::Computed => (if field.read_only { "read only" } else { "computed" }).to_owned(),
        () if field.required && *value == field.default => "required".to_owned(),
        () => value.shown(&field.ty),
    };
    let limits = [
        field.min.map(|min| format!("at least {min}")),
        field.max.map(|max| format!("at most {max}")),
        (field.read_only && field.storage != Storage::Computed).then(|| "read only".to_owned()),
        field.persist.then(|| "persists".to_owned()),
    ];
    std::iter::once(default).chain(limits.into_iter().flatten()).collect::<Vec<_>>().join(", ")
}

fn methods<'p>(program: &'p Program, class: &Class) -> Vec<(Name, &'p Method)> {
    let all = program
        .lineage(class.key)
        .into_iter()
        .flat_map(|base| base.behaviour.methods.iter().map(|method| (base.key, method)));
    all.filter(|(_, method)| {
        // With `#` it is one that a patch has overridden.
        !keys::is_tagged(method.key)
            && program.method(class.key, method.key).is_some_and(|nearest| std::ptr::eq(nearest, *method))
    })
    .collect()
}

/// The events that an object of the class can handle.
fn events<'p>(program: &'p Program, class: &Class) -> Vec<(&'p Item, &'p StructType)> {
    let event = |item: &'p Arc<Item>| match &item.kind {
        ItemKind::Event(shape, to) if to.is_empty() || to.iter().any(|&to| program.is_a(class.key, to)) => {
            Some((&**item, &**shape))
        }
        _ => None,
    };
    program.items().into_iter().filter_map(event).collect()
}

pub(crate) fn event_parameters(event: &StructType) -> String {
    format!(
        "({})",
        event.fields().iter().map(|field| format!("{}: {}", field.name, field.ty)).collect::<Vec<_>>().join(", ")
    )
}

fn parts(program: &Program, class: &Class) -> Vec<(Option<Name>, Name)> {
    let slots = Blueprint::of_class(program, class.key).map(|blueprint| blueprint.parts()).unwrap_or_default();
    slots.into_iter().filter_map(|slot| Some((slot.name, slot.blueprint?.class.named))).collect()
}

fn as_text(driver: &Driver, class: &Class) -> String {
    let program = driver.compiler().program();
    let base = class.base.map_or(String::new(), |base| format!(" extends {base}"));
    let mut text = format!("{}class {}{base}\n", if class.is_abstract { "abstract " } else { "" }, class.key);
    let mut section = |title: &str, lines: Vec<(String, Option<Name>, &str)>| {
        text += &if lines.is_empty() || title.is_empty() { String::new() } else { format!("\n{title}\n") };
        for (line, owner, doc) in lines.into_iter().filter(|(line, ..)| !line.is_empty()) {
            let from =
                owner.filter(|&owner| owner != class.key).map_or(String::new(), |owner| format!("  (from {owner})"));
            text +=
                &format!("  {line}{from}\n{}", if doc.is_empty() { String::new() } else { format!("      {doc}\n") });
        }
    };
    let mut nearest_first = fields(program, class);
    nearest_first.sort_by_key(|(owner, ..)| program.ancestry(class.key).position(|base| base.key == *owner));
    section("", vec![(class.doc.clone(), None, "")]);
    section(
        "fields",
        nearest_first
            .into_iter()
            .map(|(owner, field, value)| {
                (format!("{}: {} = {}", field.key, field.ty, terms(field, &value)), Some(owner), &*field.doc)
            })
            .collect(),
    );
    section(
        "parts",
        parts(program, class)
            .into_iter()
            .map(|(name, class)| (format!("{class} {}", name.map_or("", Name::as_str)), None, ""))
            .collect(),
    );
    section("values", origins::lines(driver, class.key).into_iter().map(|line| (line, None, "")).collect());
    section("states", class.states.iter().map(|state| (state.to_string(), None, "")).collect());
    section(
        "methods",
        methods(program, class)
            .into_iter()
            .map(|(owner, method)| (format!("{}{}", method.key, method.signature), Some(owner), &*method.doc))
            .collect(),
    );
    section(
        "events",
        events(program, class)
            .into_iter()
            .map(|(item, shape)| (format!("{}{}", item.name, event_parameters(shape)), None, &*item.doc))
            .collect(),
    );
    text
}

fn as_json(driver: &Driver, class: &Class) -> Json {
    let program = driver.compiler().program();
    let parameters = |signature: &Signature| -> Json {
        signature
            .parameters
            .iter()
            .map(|p| json!({ "name": p.name.bare(), "type": p.ty.to_string(), "inout": p.inout }))
            .collect()
    };
    let field = |(owner, field, value): (Name, &Field, Value)| {
        json!({
            "name": field.key.bare(), "type": field.ty.to_string(), "class": owner.bare(), "doc": field.doc,
            "default": (field.storage == Storage::Column).then(|| to_json(&value, &field.ty, &|_| String::new())),
            "min": field.min, "max": field.max, "required": field.required, "read_only": field.read_only, "persist": field.persist,
            "sources": origins::as_json(driver, class.key, field),
        })
    };
    let method = |(owner, method): (Name, &Method)| {
        let result = Some(&method.signature.result)
            .filter(|result| **result != lindwurm_program::Type::Unit)
            .map(ToString::to_string);
        json!({ "name": method.key.bare(), "class": owner.bare(), "parameters": parameters(&method.signature), "result": result, "native": method.callee.script().is_none(), "doc": method.doc })
    };
    let event = |(item, shape): (&Item, &StructType)| {
        let fields: Json = shape
            .fields()
            .iter()
            .map(|field| json!({ "name": field.name.bare(), "type": field.ty.to_string() }))
            .collect();
        json!({ "name": item.name.bare(), "fields": fields, "doc": item.doc })
    };
    json!({
        "name": class.key.bare(), "extends": class.base.map(Name::bare), "abstract": class.is_abstract, "native": class.key.is_native(), "doc": class.doc,
        "fields": fields(program, class).into_iter().map(field).collect::<Json>(),
        "parts": parts(program, class).into_iter().map(|(name, class)| json!({ "name": name, "class": class.bare() })).collect::<Json>(),
        "states": class.states,
        "methods": methods(program, class).into_iter().map(method).collect::<Json>(),
        "events": events(program, class).into_iter().map(event).collect::<Json>(),
    })
}

/// `Name("parameter") { … }`, from lines that may hold further sections.
fn section(name: &str, parameter: &str, lines: impl IntoIterator<Item = String>) -> String {
    let inner: String = lines
        .into_iter()
        .flat_map(|line| line.lines().map(|line| format!("    {line}\n")).collect::<Vec<_>>())
        .collect();
    format!("{name}({}) {{\n{inner}}}\n", spell_xlml(parameter))
}

fn template(program: &Program, class: Name, template: &Template) -> Vec<String> {
    let settings = template.settings.iter().filter_map(|setting| {
        let field = program.fields(class).find(|field| field.key == setting.field)?;
        let name = std::iter::once(setting.field)
            .chain(setting.members.iter().copied())
            .map(|name| name.bare().trim_start_matches('#'))
            .collect::<Vec<_>>()
            .join(".");
        Some(format!("Set {name} {}", spell_xlml(&setting.value.shown(&field.ty))))
    });
    let parts = template.parts.iter().map(|part| {
        let name = part.name.map(|name| format!("ID {}", spell_xlml(name.as_str())));
        section(
            "Object",
            keys::title(program.class(part.class).map_or(part.class, |class| class.named)),
            name.into_iter().chain(self::template(program, part.class, &part.template)),
        )
    });
    template.removed.iter().map(|name| format!("Remove {name}")).chain(settings).chain(parts).collect()
}

fn as_xlml(program: &Program, class: &Class) -> String {
    let field = |field: &Field| {
        let column =
            program.column(class.key, field.key).map_or("Computed".to_owned(), |column| format!("Column {column}"));
        section(
            "Field",
            field.key.bare(),
            [
                format!("Type {}", spell_xlml(&field.ty.to_string())),
                column,
                format!("Default {}", spell_xlml(&field.default.shown(&field.ty))),
            ],
        )
    };
    let code = |function: &Arc<Function>| {
        let listing = function
            .listing()
            .iter()
            .map(|line| format!("    {}\n", line.replace("##", "# #").replace('\n', "\\n")))
            .collect::<String>();
        section(
            "Code",
            &function.name.as_str().replace('`', ""),
            [
                format!("Words {}", function.frame.words),
                format!("References {}", function.frame.refs),
                format!("Ops ##\n{listing}##"),
            ],
        )
    };
    let natives = class.behaviour.methods.iter().filter(|method| method.callee.script().is_none());
    let lines = class
        .base
        .map(|base| format!("Extends {base}"))
        .into_iter()
        .chain(class.is_abstract.then(|| "Abstract".to_owned()))
        .chain(class.fields.iter().map(field))
        .chain(template(program, class.key, &class.template))
        .chain(class.states.iter().map(|state| format!("State {state}")))
        .chain(natives.map(|method| format!("Native {}", spell_xlml(&format!("{}{}", method.key, method.signature)))))
        .chain(class.behaviour.functions().into_iter().map(code));
    section("Class", class.key.bare(), lines)
}
