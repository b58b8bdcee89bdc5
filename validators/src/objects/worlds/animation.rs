//! `bad-animation`: what is animated must be there, and take the numbers that it is given.

use std::sync::Arc;

use lindwurm_assets::Mesh;
use lindwurm_base::words::{counted, printable};
use lindwurm_base::{Code, Name, native};
use lindwurm_program::{Blueprint, Reference, Storage, Type, Value, Vector, keys};

use super::skeletons::Skeleton;
use super::{Site, component, is_a, is_bound};

/// The object that a field of `object` names, as far as the markup around it tells.
pub(super) fn referent<'p>(object: &Blueprint<'p>, holders: &[Blueprint<'p>], field: Name) -> Option<Blueprint<'p>> {
    match object.value(field) {
        Value::Object(Reference::Global(name)) => object.program.object(name),
        Value::Object(Reference::Part { up, path }) => {
            let outer = std::iter::once(object).chain(holders.iter().rev()).nth(up.into())?.clone();
            let step = |outer: Blueprint<'p>, &name: &Name| {
                outer.parts().into_iter().find(|slot| slot.name == Some(name))?.blueprint
            };
            path.iter().try_fold(outer, step)
        }
        _ => None,
    }
}

/// Whose fields a Tween or an Animation drives. A subclass may add what an abstract class lacks.
fn subject<'p>(playback: &Blueprint<'p>, holders: &[Blueprint<'p>]) -> Option<Blueprint<'p>> {
    match playback.value(native!("target")) {
        _ if is_bound(playback, native!("target")) => None,
        Value::None => holders.last().filter(|entity| !entity.class.is_abstract).cloned(),
        _ => referent(playback, holders, native!("target")),
    }
}

/// How many numbers the field in `animates` takes, and whether it is a colour.
fn channel(site: &mut Site, subject: Option<Blueprint>) -> Option<(usize, bool)> {
    let (path, mut object) = (site.object.value(native!("animates")), subject?);
    let path = path.as_str().filter(|_| !is_bound(site.object, native!("animates")))?;
    let mut steps = path.split('.');
    let refuse = |site: &mut Site, message: String| _ = site.report(Code::BadAnimation, &["animates", "0"], message);
    while let Some(step) = steps.next() {
        let (slots, title) = (object.parts(), keys::title(object.class.named));
        let Some(field) = object.program.fields(object.class.key).filter(|field| field.key.bare() == step).last()
        else {
            if let Some(part) = slots.iter().find(|slot| slot.name.is_some_and(|name| name.bare() == step)) {
                object = part.blueprint.clone()?;
                continue;
            }
            let fields = object.program.fields(object.class.key).filter(|field| field.storage == Storage::Column);
            let known = fields.map(|field| field.key).chain(slots.iter().filter_map(|slot| slot.name)).map(Name::bare);
            let error = site.report(
                Code::BadAnimation,
                &["animates", "0"],
                format!("`{title}` has no field or part `{}`", printable(step)),
            );
            if let Some(guess) = lindwurm_base::words::nearest(step, known) {
                error.help(format!("did you mean `{}`?", guess.word));
            }
            return None;
        };
        let lanes = match field.ty.without_optional() {
            Type::Vector(Vector::Quat) => Vector::Vec3.lanes(),
            Type::Vector(vector) => vector.lanes(),
            Type::Bool | Type::Int | Type::Float => &[],
            other => {
                refuse(
                    site,
                    format!(
                        "`{step}` is a `{other}`; only numbers, bools, vectors, rotations and colours can be animated"
                    ),
                );
                return None;
            }
        };
        let is_fixed = field.read_only || field.storage != Storage::Column || is_a(&object, native!("Record"));
        match (steps.next(), steps.next()) {
            _ if is_fixed => refuse(site, format!("`{step}` of `{title}` is read-only")),
            _ if is_bound(&object, field.key) => {
                refuse(site, format!("`{step}` of `{title}` is bound, so nothing else can set it"));
            }
            (None, _) => {
                return Some((lanes.len().max(1), *field.ty.without_optional() == Type::Vector(Vector::Color)));
            }
            (Some(lane), None) if lanes.contains(&lane) => return Some((1, false)),
            (Some(lane), _) => {
                refuse(site, format!("`{step}` is a `{}`, which has no `{}`", field.ty, printable(lane)));
            }
        }
        return None;
    }
    refuse(site, format!("`{}` is a part; name one of its fields after a dot", printable(path)));
    None
}

fn fits(given: usize, (count, is_color): (usize, bool)) -> bool {
    given == count || given == 1 || is_color && given == 3
}

pub(super) fn tween(site: &mut Site) {
    let Some(wanted) = channel(site, subject(site.object, site.holders)) else { return };
    for field in [native!("from"), native!("to")] {
        let given = site.object.value(field).items().len();
        if !(fits(given, wanted) || given == 0 && (field == native!("from") || is_bound(site.object, field))) {
            let message = format!("the field takes {}, and here are {given}", counted(wanted.0, "number"));
            site.report(Code::BadAnimation, &[field.bare()], message);
        }
    }
}

pub(super) fn track(site: &mut Site) {
    let Some((animation, holders)) = site.holders.split_last() else { return };
    let (wanted, keys, mut latest) =
        (channel(site, subject(animation, holders)), site.object.value(native!("keys")), 0.0);
    for (number, key) in keys.items().iter().enumerate() {
        let (time, given) =
            (key.items().first().and_then(Value::as_float).unwrap_or(0.0), key.items().len().saturating_sub(1));
        let message = match wanted {
            _ if time < latest => format!("keys go in order of time from 0, and {time} is before {latest}"),
            Some(wanted) if !fits(given, wanted) => {
                format!("a key is a time and then {}, and here are {given}", counted(wanted.0, "number"))
            }
            _ => {
                latest = time;
                continue;
            }
        };
        site.report(Code::BadAnimation, &["keys", &number.to_string()], message);
    }
}

pub(super) fn mesh_of(site: &Site, entity: &Blueprint) -> Option<Arc<Mesh>> {
    let named = |class, field| component(entity, class)?.value(field).as_global();
    site.assets.skeleton(
        site.program,
        named(native!("Animator"), native!("rig")).or_else(|| named(native!("Model"), native!("mesh")))?,
    )
}

pub(super) fn animator(site: &mut Site) {
    let Some(entity) = site.holders.last().filter(|entity| !entity.class.is_abstract) else { return };
    let (sprite, mesh) = (component(entity, native!("Sprite")), mesh_of(site, entity));
    let rig = mesh.as_ref().and_then(|mesh| mesh.rig());
    let frames = match (sprite.map(|sprite| sprite.value(native!("grid"))), rig) {
        (Some(Value::IVector([columns, rows, ..])), _) => i64::from(columns) * i64::from(rows),
        (_, Some(rig)) => rig.frames() as i64,
        // A mesh that cannot be read has its own error.
        _ if mesh.is_none()
            && (component(entity, native!("Model")).is_some()
                || site.object.value(native!("rig")).as_global().is_some()) =>
        {
            return;
        }
        _ => {
            site.report(
                Code::BadAnimation,
                &[],
                "an Animator needs a Sprite, or a Model whose mesh has clips or frames",
            );
            return;
        }
    };
    let Value::Map(runs) = site.object.value(native!("clips")) else { return };
    for (name, run) in runs.iter().filter_map(|(name, run)| Some((name.as_str()?, run))) {
        let number = |member| run.member(Name::new(member)).and_then(Value::as_float).unwrap_or(0.0);
        if let Some(frame) =
            ["first", "last"].map(number).into_iter().find(|frame| !(0.0..frames as f64).contains(frame))
        {
            site.report(
                Code::BadAnimation,
                &["clips", name],
                format!("there is no frame {frame}; they go from 0 to {}", frames - 1),
            );
        } else if number("fps") <= 0.0 {
            site.report(Code::BadAnimation, &["clips", name], "a clip's `fps` must be above 0");
        }
    }
    let Value::Map(sequences) = site.object.value(native!("sequences")) else { return };
    for (name, steps) in sequences.iter().filter_map(|(name, steps)| Some((name.as_str()?, steps.items()))) {
        let mut shown = steps.iter().filter_map(|step| step.member(Name::new("frame"))?.as_float());
        if let Some(frame) = shown.find(|frame| !(0.0..frames as f64).contains(frame)) {
            let message = format!("there is no frame {frame}; they go from 0 to {}", frames - 1);
            site.report(Code::BadAnimation, &["sequences", name], message);
        }
    }
    if let Some(skeleton) = Skeleton::of(site, entity) {
        skeleton.check_clips(site, &["clip", "once", "fades"]);
        skeleton.check_bones(site, &["root_bone"]);
        skeleton.check_files(site);
    }
}

pub(super) fn attachment(site: &mut Site) {
    let Some(mesh) = site.holders.iter().rev().nth(1).and_then(|holder| mesh_of(site, holder)) else { return };
    let bone = site.object.value(native!("bone"));
    if let Some(bone) = bone.as_str().filter(|bone| mesh.rig().is_none_or(|rig| rig.joint(bone).is_none())) {
        site.report(
            Code::BadAnimation,
            &["bone", "0"],
            format!("the mesh of its entity's parent has no bone `{}`", printable(bone)),
        )
        .suggest_or_list(bone, mesh.rig().into_iter().flat_map(|rig| rig.joint_names()));
    }
}
