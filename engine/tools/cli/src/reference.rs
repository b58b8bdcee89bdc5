//! The reference manual, made from the schema. A test keeps `docs/reference.md` equal to it.

use lindwurm_program::{Class, Item, ItemKind, Program};

use crate::schema::{event_parameters, fields, terms};

/// `|` would end a table's cell.
fn row(cells: &[&str]) -> String {
    format!("| {} |\n", cells.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | "))
}

fn table(heads: &[&str], rows: String) -> String {
    if rows.is_empty() { rows } else { format!("{}|{}\n{rows}\n", row(heads), "---|".repeat(heads.len())) }
}

pub(crate) fn manual(program: &Program) -> String {
    let items = program.items();
    let rows =
        |describe: &dyn Fn(&Item) -> Option<String>| items.iter().filter_map(|item| describe(item)).collect::<String>();
    let classes = rows(&|item| program.class(item.name).map(|class| self::class(program, class)));
    let events = rows(&|item| match &item.kind {
        ItemKind::Event(shape, _) => Some(row(&[&format!("`{}{}`", item.name, event_parameters(shape)), &item.doc])),
        _ => None,
    });
    let types = rows(&|item| match &item.kind {
        ItemKind::Enum(shape) => Some(row(&[
            &format!("`{}`", item.name),
            &shape.words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(" "),
        ])),
        ItemKind::Struct(shape) => Some(row(&[&format!("`{}`", item.name), &format!("`{}`", event_parameters(shape))])),
        _ => None,
    });
    let objects =
        rows(&|item| item.object().map(|object| row(&[&format!("`{}`", item.name), &format!("`{}`", object.class)])));
    let functions = rows(&|item| match &item.kind {
        ItemKind::Function(overloads)
            if !["operator_", "engine_"].iter().any(|start| item.name.bare().starts_with(start)) =>
        {
            let forms: Vec<_> = overloads.iter().map(|(signature, ..)| format!("`{}{signature}`", item.name)).collect();
            let docs: Vec<_> = overloads.iter().map(|(.., doc)| doc.as_str()).filter(|doc| !doc.is_empty()).collect();
            Some(row(&[&forms.join("<br>"), &docs.join("<br>")]))
        }
        ItemKind::Const(ty, _) => Some(row(&[&format!("`{}: {ty}`", item.name), &item.doc])),
        _ => None,
    });
    format!(
        "# Reference\n\nAll that the engine declares. `lindwurm schema --format markdown` writes this page from `schema/`.\n\n\
         ## Classes\n\n{classes}## Events\n\n{}## Enums and structs\n\n{}## Objects\n\n{}## Functions and constants\n\n\
         A function can also be called on its first argument: `len(items)` is `items.len()`. `T` and `K` are any type, `Vec` is\n\
         `vec2`, `vec3` or `vec4`, `IVec` is `ivec2` or `ivec3`, and `Ordered` is any type without objects, classes or maps in it.\n\n{}",
        table(&["event", "sent when"], events),
        table(&["type", "values"], types),
        table(&["object", "class"], objects),
        table(&["function", "gives or does"], functions).trim_end(),
    ) + "\n"
}

fn class(program: &Program, class: &Class) -> String {
    let base = class.base.map_or(String::new(), |base| format!(" Extends [{base}](#{}).", base.bare().to_lowercase()));
    let is_set = |key| class.template.settings.iter().any(|setting| setting.field == key);
    let own = fields(program, class).into_iter().filter(|(owner, field, _)| *owner == class.key || is_set(field.key));
    let fields = own.map(|(_, field, value)| {
        row(&[&format!("`{}`", field.key), &format!("`{}`", field.ty), &terms(field, &value), &field.doc])
    });
    let methods = class
        .behaviour
        .methods
        .iter()
        .map(|method| row(&[&format!("`{}{}`", method.key, method.signature), &method.doc]));
    format!(
        "### {}\n\n{}{}{base}\n\n{}{}",
        class.key,
        class.doc,
        if class.is_abstract { " Abstract." } else { "" },
        table(&["field", "type", "default", "meaning"], fields.collect()),
        table(&["method", "gives or does"], methods.collect())
    )
}
