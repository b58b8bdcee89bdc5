//! Bodies, levels and spawners.

mod animation;
mod skeletons;

pub(super) use self::skeletons::{Skeleton, file_name};

use lindwurm_base::words::{counted, printable};
use lindwurm_base::{Code, Name, native};
use lindwurm_program::{Blueprint, Program, Reference, Value};
use rustc_hash::FxHashSet;

use super::Site;

pub(super) const ALL: &[super::Check] = &[
    ("TileMap", level),
    ("TemplateHolder", template_holder),
    ("LegendEntry", legend_entry),
    ("Character", character),
    ("Joint", joint),
    ("CollisionLayer", layer),
    ("Tween", animation::tween),
    ("AnimationTrack", animation::track),
    ("Animator", animation::animator),
    ("BoneAttachment", animation::attachment),
    ("BlendSpace", skeletons::blend_space),
    ("AnimationLayer", skeletons::layer),
    ("ClipMarker", skeletons::marker),
    ("MorphWeight", skeletons::morph),
    ("BoneTarget", skeletons::target),
    ("FootIk", skeletons::feet),
    ("Ragdoll", skeletons::ragdoll),
];

const MOST_LAYERS: usize = 31;

fn is_a(object: &Blueprint, class: Name) -> bool {
    object.program.is_a(object.class.key, class)
}

fn parts<'p>(holder: &Blueprint<'p>) -> impl Iterator<Item = Blueprint<'p>> + use<'p> {
    holder.parts().into_iter().filter_map(|slot| slot.blueprint)
}

fn component<'p>(entity: &Blueprint<'p>, class: Name) -> Option<Blueprint<'p>> {
    parts(entity).find(|part| is_a(part, class))
}

fn is_bound(object: &Blueprint, field: Name) -> bool {
    let mut bindings = object.program.ancestry(object.class.key).flat_map(|class| &class.behaviour.bindings);
    bindings.any(|binding| binding.parts.is_empty() && binding.field == field && !binding.two_way)
}

fn legend(level: &Blueprint) -> Vec<(String, Vec<Name>)> {
    let Value::Map(entries) = level.value(native!("legend")) else { return Vec::new() };
    let class = |kind: &Value| if let Value::Class(class) = kind { Some(*class) } else { None };
    let entry = |(symbol, kinds): &(Value, Value)| {
        Some((symbol.as_str()?.to_owned(), kinds.items().iter().filter_map(class).collect()))
    };
    entries.iter().filter_map(entry).collect()
}

/// Whether making one of a class makes another of it, through the levels in it.
fn is_endless(program: &Program, class: Name) -> bool {
    let (mut seen, mut waiting) = (FxHashSet::default(), Vec::from_iter(Blueprint::of_class(program, class)));
    while let Some(object) = waiting.pop() {
        for kind in legend(&object).into_iter().flat_map(|(_, kinds)| kinds) {
            if kind == class {
                return true;
            }
            waiting.extend(Blueprint::of_class(program, kind).filter(|_| seen.insert(kind)));
        }
        waiting.extend(parts(&object).filter(|part| {
            part.sites.iter().any(|site| site.template != Default::default()) || seen.insert(part.class.key)
        }));
    }
    false
}

fn level(site: &mut Site) {
    let (legend, rows) = (legend(site.object), site.object.value(native!("rows")));
    for (symbol, kinds) in &legend {
        if symbol.chars().count() != 1 {
            let message =
                format!("a legend's key is one character, and `{}` is {}", printable(symbol), symbol.chars().count());
            site.report(Code::BadLevel, &["legend", symbol], message);
        }
        for (number, kind) in kinds
            .iter()
            .enumerate()
            .filter_map(|(number, &kind)| Some((number, Blueprint::of_class(site.program, kind)?)))
        {
            let is_missing = |field: &&lindwurm_program::Field| {
                let is_set = kind.layers().flat_map(|layer| &layer.settings).any(|setting| setting.field == field.key);
                (field.required || field.ty.has_niche() && field.default == Value::None)
                    && !is_set
                    && !is_bound(&kind, field.key)
            };
            let (name, missing) = (kind.class.named, site.program.columns(kind.class.key).find(is_missing));
            let (message, help) = match missing {
                _ if kind.class.is_abstract => {
                    (format!("`{name}` is abstract, so a level cannot make one"), "name a class that extends it")
                }
                Some(field) => (
                    format!("a `{name}` needs a value for `{}`, and a level gives none", field.key),
                    "set it in the class, or in a `LegendEntry` in place of this entry",
                ),
                None if is_endless(site.program, name) => {
                    (format!("a `{name}` holds a level that makes another `{name}`"), "it would never end")
                }
                None => continue,
            };
            site.report(Code::BadLevel, &["legend", symbol, &number.to_string()], message).help(help);
        }
    }
    let rows: Vec<_> = rows.items().iter().filter_map(Value::as_str).collect();
    if let Some(number) = rows.iter().position(|row| row.contains('\n')) {
        site.report(Code::BadLevel, &["rows", &number.to_string()], "a row cannot have several lines")
            .help("give each row by itself, as in `rows { - \"###\"; - \"#.#\" }`");
        return;
    }
    let mut widths: Vec<_> = rows.iter().map(|row| row.chars().count()).collect();
    widths.sort_unstable();
    let first = rows.first().map(|row| row.chars().count());
    let usual = widths
        .chunk_by(|a, b| a == b)
        .max_by_key(|same| (same.len(), Some(same[0]) == first))
        .map_or(0, |same| same[0]);
    let mut known: FxHashSet<char> = legend.iter().flat_map(|(symbol, _)| symbol.chars()).chain([' ', '.']).collect();
    for entry in parts(site.object).filter(|part| is_a(part, native!("LegendEntry"))) {
        known.extend(entry.value(native!("symbol")).as_str().unwrap_or("").chars());
    }
    let checks_symbols = !is_bound(site.object, native!("legend"));
    for (number, row) in rows.iter().enumerate() {
        let path = ["rows", &number.to_string()];
        if row.chars().count() != usual {
            let message = format!("this row has {}, and the others have {usual}", counted(row.chars().count(), "cell"));
            site.report(Code::BadLevel, &path, message).help("fill an empty cell with a space or a `.`");
        }
        for (column, symbol) in row.chars().enumerate().filter(|&(_, symbol)| checks_symbols && known.insert(symbol)) {
            let symbol = printable(&symbol.to_string());
            site.report(Code::BadLevel, &path, format!("the legend has no `{symbol}`"))
                .note(format!("in column {}", column + 1))
                .help(format!(
                    "add `\"{symbol}\" SomeClass` to `legend`, or `\"{symbol}\"` alone for a mark that makes nothing"
                ));
        }
    }
}

fn legend_entry(site: &mut Site) {
    if site.holders.last().is_some_and(|holder| !is_a(holder, native!("TileMap"))) {
        site.report(Code::Misplaced, &[], "a LegendEntry stands in a TileMap");
    }
}

fn template_holder(site: &mut Site) {
    if component(site.object, native!("Entity")).is_none() {
        site.report(Code::MissingValue, &[], format!("this {} has nothing to make copies of", site.object.class.named))
            .help("put an entity in its block, with the values that the copies are to have");
    }
}

fn character(site: &mut Site) {
    let Some(entity) = site.holders.last() else { return };
    let is_solid =
        |part: Blueprint| is_a(&part, native!("Collider")) && part.value(native!("sensor")) != Value::Bool(true);
    if component(entity, native!("Body")).is_some() {
        site.report(Code::Misplaced, &[], "an entity is a Character or has a Body, not both")
            .help("a Character falls and collides by itself; remove the Body");
    } else if component(entity, native!("Collider")).is_some() && !parts(entity).any(is_solid) {
        site.report(Code::MissingComponent, &[], "a Character needs a Collider that is no sensor");
    }
}

fn joint(site: &mut Site) {
    if let Some(to) = animation::referent(site.object, site.holders, native!("to"))
        && let Value::Object(Reference::Part { .. }) = site.object.value(native!("to"))
        && site.holders.last().is_some_and(|own| {
            own.class.key == to.class.key
                && own.sites.iter().map(|site| site.span).eq(to.sites.iter().map(|site| site.span))
        })
    {
        site.report(Code::BadValue, &["to"], "a joint cannot hold a body to itself")
            .help("leave `to` out to hold it to the scene");
    }
}

fn layer(site: &mut Site) {
    let is_layer = |item: &&std::sync::Arc<lindwurm_program::Item>| {
        item.object().is_some_and(|object| site.program.is_a(object.class, native!("CollisionLayer")))
    };
    let users = site.program.graph.users(vec![native!("CollisionLayer")]);
    let count = users.into_iter().filter_map(|name| site.program.item(name)).filter(is_layer).count();
    if count > MOST_LAYERS {
        site.report(
            Code::TooLarge,
            &[],
            format!("a project may have {MOST_LAYERS} collision layers, and this has {count}"),
        );
    }
}
