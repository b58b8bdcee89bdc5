//! Where a class's values came from, for `schema`.

use lindwurm_base::Name;
use lindwurm_driver::{Address, Driver, ValueSource};
use lindwurm_player::to_json;
use lindwurm_program::{Blueprint, Field};
use serde_json::{Value as Json, json};

/// Parts are followed this far down; deeper ones are seen in their own classes.
const DEEPEST: usize = 2;

/// For each field of the class or of its named parts of which content says anything: the value that counts, and then
/// those that it overrides.
pub(crate) fn lines(driver: &Driver, class: Name) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(object) = Blueprint::of_class(driver.compiler().program(), class) {
        add_lines(driver, &object, &Address { root: class, slots: Vec::new() }, "", &mut lines);
    }
    lines
}

fn add_lines(driver: &Driver, object: &Blueprint, address: &Address, prefix: &str, lines: &mut Vec<String>) {
    for field in object.program.fields(object.class.key).filter(|field| !field.key.as_str().contains(' ')) {
        let mut sources = driver.sources_of(address, field.key);
        // A part's own class tells the rest.
        let is_news =
            |source: &ValueSource| prefix.is_empty() || source.item == address.root || source.mod_name.is_some();
        sources.retain(|source| !source.item.is_native());
        if !sources.iter().any(is_news) {
            continue;
        }
        for (number, source) in sources.iter().rev().enumerate() {
            let lead = if number == 0 { format!("{prefix}{} =", field.key) } else { "    over".to_owned() };
            let (file, line) = (source.location.file.map_or("", Name::as_str), source.location.line);
            let by = source.mod_name.as_ref().map_or(String::new(), |name| format!(" of the mod `{name}`"));
            let how = if source.is_default { "the default, at" } else { "set at" };
            lines.push(format!("{lead} {}  ({how} {file}:{line}{by})", source.value.shown(&field.ty)));
        }
    }
    for (slot, part) in object.parts().into_iter().enumerate().filter(|_| address.slots.len() < DEEPEST) {
        if let (Some(name), Some(part)) = (part.name, part.blueprint) {
            let address = Address { root: address.root, slots: [&address.slots[..], &[slot]].concat() };
            add_lines(driver, &part, &address, &format!("{prefix}{name}."), lines);
        }
    }
}

/// The declaration first, and last the one that counts.
pub(crate) fn as_json(driver: &Driver, class: Name, field: &Field) -> Json {
    let source = |source: ValueSource| {
        json!({
            "value": to_json(&source.value, &field.ty, &|_| String::new()), "class": source.item.bare(), "mod": source.mod_name,
            "file": source.location.file, "line": source.location.line, "column": source.location.column,
        })
    };
    driver.sources_of(&Address { root: class, slots: Vec::new() }, field.key).into_iter().map(source).collect()
}
