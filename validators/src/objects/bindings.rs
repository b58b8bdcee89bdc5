//! A field cannot both follow a binding and be set by the engine.

use lindwurm_base::{Code, Diagnostic, Name, native};
use lindwurm_program::{Binding, Blueprint, Class, Value};

use super::Site;

/// Objects of a native class set some fields, where their own values let them.
struct Writer {
    class: &'static str,
    /// Its own; with a part's name before it, or `owner.`, those of a component's entity.
    fields: &'static [&'static str],
    when: fn(&Blueprint) -> bool,
    help: &'static str,
}

const IN_CODE: &str = "set it in `on tick` or another handler instead";
const LINK: &str = "write `link` in place of `bind`, which also writes the player's change back";
const ON_A_CHILD: &str = "bind it on a child entity instead";

fn always(_: &Blueprint) -> bool {
    true
}

fn is_enabled(view: &Blueprint) -> bool {
    view.value(native!("enabled")) == Value::Bool(true)
}

fn has(object: &Blueprint, field: &str) -> bool {
    !matches!(object.value(Name::native(field)), Value::None | Value::Bool(false) | Value::Float(0.0))
}

const fn writer(
    class: &'static str,
    fields: &'static [&'static str],
    when: fn(&Blueprint) -> bool,
    help: &'static str,
) -> Writer {
    Writer { class, fields, when, help }
}

const WRITERS: &[Writer] = &[
    writer("TurningCamera", &["yaw", "pitch", "rotation"], always, IN_CODE),
    writer("OrbitCamera", &["position"], always, "bind its `aim` or `follows` instead"),
    writer("OrbitCamera", &["distance"], |camera| has(camera, "zoom_limits"), "leave out its `zoom_limits`"),
    writer("FollowCamera", &["position"], |camera| has(camera, "follows"), "bind its `offset` instead"),
    writer("FollowCamera", &["rotation"], |camera| has(camera, "follows") && has(camera, "aim"), "give it `aim #null`"),
    writer("FollowCamera", &["shaking"], always, "call `shake` instead"),
    writer("CheckBox", &["checked"], is_enabled, LINK),
    writer("Slider", &["value"], is_enabled, LINK),
    writer("Picker", &["selected"], is_enabled, LINK),
    writer("RadioGroup", &["selected"], is_enabled, LINK),
    writer("List", &["selected", "scroll"], is_enabled, LINK),
    writer("Tabs", &["selected"], is_enabled, LINK),
    writer("TextInput", &["text"], is_enabled, LINK),
    writer("Character", &["velocity", "route"], always, IN_CODE),
    writer("Character", &["owner.position"], always, ON_A_CHILD),
    writer("Character", &["owner.rotation"], |character| has(character, "turn_speed"), "give it `turn_speed 0`"),
    writer("PathFollower", &["owner.position"], always, ON_A_CHILD),
    writer("PathFollower", &["owner.rotation"], |follower| has(follower, "faces"), "give it `faces #false`"),
    writer("BoneAttachment", &["owner.position", "owner.rotation"], always, ON_A_CHILD),
    writer("LookAt", &["owner.rotation"], always, "bind the LookAt's `point` or `target` instead"),
    writer("Animator", &["sprite.frame"], always, "bind the Animator's `clip` instead"),
];

fn last_word(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

fn may_clash(binding: &Binding) -> bool {
    let mut written = WRITERS.iter().flat_map(|writer| writer.fields);
    !binding.two_way && binding.field.is_native() && written.any(|path| last_word(path) == binding.field.bare())
}

/// Whether there is anything for [`check`] to do in a class.
pub(super) fn concerns(class: &Class) -> bool {
    !class.key.is_native() && class.behaviour.bindings.iter().any(may_clash)
}

/// Of the bindings that the site's class itself declares.
pub(super) fn check(site: &mut Site) {
    for binding in site.object.class.behaviour.bindings.iter().filter(|binding| may_clash(binding)) {
        let mut way = Vec::from_iter(site.holders.last().cloned().into_iter().chain([site.object.clone()]));
        for &slot in &binding.parts {
            way.extend(way.last().and_then(|outer| outer.parts().into_iter().nth(slot as usize)?.blueprint));
        }
        if let Some((writer, by)) = find_writer(&way, binding) {
            let message = format!("`{}` cannot be bound, because the {by} sets it", binding.target);
            let place = site.item.anchor.at(binding.span);
            site.found.push_mut(Diagnostic::new(Code::NotAssignable, place, message)).help(writer.help);
        }
    }
}

/// `way` ends with the object that has the bound field, after the one that holds that.
fn find_writer(way: &[Blueprint], binding: &Binding) -> Option<(&'static Writer, Name)> {
    let (holder, outer) = way.split_last()?;
    let (program, field) = (holder.program, binding.field.bare());
    let writes = |object: &Blueprint, path: &str| {
        let applies = |writer: &&Writer| {
            writer.fields.contains(&path)
                && program.is_a(object.class.key, Name::native(writer.class))
                && (writer.when)(object)
        };
        WRITERS.iter().find(applies).map(|writer| (writer, object.class.named))
    };
    let is_sprite = program.is_a(holder.class.key, native!("Sprite"));
    let (entity, path) = if is_sprite { (outer.last()?, "sprite") } else { (holder, "owner") };
    // Binding one part of a vector only holds that one still, as in `bind position.z "0"`.
    let is_whole = last_word(binding.target.as_str()) == field;
    let mut components = entity.parts().into_iter().filter_map(|slot| slot.blueprint).filter(|_| is_whole);
    writes(holder, field).or_else(|| components.find_map(|component| writes(&component, &format!("{path}.{field}"))))
}
