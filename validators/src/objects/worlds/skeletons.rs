//! `bad-animation`: the clips, bones and morphs that components name must be in their entity's mesh.

use lindwurm_program::code::RigName;
use std::sync::Arc;

use lindwurm_assets::{AnimationClip, Mesh, Rig};
use lindwurm_base::words::printable;
use lindwurm_base::{Code, Name, native};
use lindwurm_program::{Blueprint, Value};

use super::animation::mesh_of;
use super::{Site, component, is_a};

/// What an entity's markup says that it can play and move.
pub(in crate::objects) struct Skeleton {
    mesh: Option<Arc<Mesh>>,
    /// With those of the `clip_files`.
    of_rig: Vec<AnimationClip>,
    /// With the runs of frames and the blends.
    pub clips: Vec<String>,
}

/// The names in a text, a list or a map's keys, each after the last step of the path to it.
fn names_in(value: &Value) -> Vec<(String, String)> {
    let names: Vec<_> = match value {
        Value::Map(entries) => {
            entries.iter().filter_map(|(key, _)| key.as_str()).map(|key| (key.to_owned(), key.to_owned())).collect()
        }
        Value::List(items) => items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| Some((index.to_string(), item.as_str()?.to_owned())))
            .collect(),
        other => other.as_str().map(|name| ("0".to_owned(), name.to_owned())).into_iter().collect(),
    };
    names.into_iter().filter(|(_, name)| !name.is_empty()).collect()
}

/// What the only clip of a Mesh's file also goes by.
pub(in crate::objects) fn file_name(program: &lindwurm_program::Program, mesh: lindwurm_base::Name) -> Option<String> {
    let path = program.object(mesh)?.value(native!("file"));
    Some(std::path::Path::new(path.as_str()?).file_stem()?.to_string_lossy().into_owned())
}

/// Each of an Animator's `clip_files` with its file's name, or `None` if it cannot be read.
fn files(site: &Site, animator: &Blueprint) -> Vec<Option<(Arc<Mesh>, String)>> {
    let file = |mesh: &Value| {
        let mesh = mesh.as_global()?;
        Some((site.assets.skeleton(site.program, mesh)?, file_name(site.program, mesh).unwrap_or_default()))
    };
    animator.value(native!("clip_files")).items().iter().map(file).collect()
}

impl Skeleton {
    /// `None` if a subclass may add to it, or a file cannot be read, which has its own error.
    pub(in crate::objects) fn of(site: &Site, entity: &Blueprint) -> Option<Self> {
        let (mesh, animator) = (mesh_of(site, entity), component(entity, native!("Animator")));
        if entity.class.is_abstract || mesh.is_none() && component(entity, native!("Sprite")).is_none() {
            return None;
        }
        let rig = mesh.as_ref().and_then(|mesh| mesh.rig());
        let (mut of_rig, mut clips) = (rig.map_or(Vec::new(), |rig| rig.clips.to_vec()), Vec::new());
        if let Some(animator) = &animator {
            for file in files(site, animator) {
                let (other, name) = file?;
                of_rig.extend(rig.zip(other.rig()).into_iter().flat_map(|(rig, other)| rig.adopted(other, &name)));
            }
            let runs =
                [native!("clips"), native!("sequences")].into_iter().flat_map(|field| names_in(&animator.value(field)));
            clips.extend(runs.map(|(_, name)| name));
        }
        let blends = entity
            .parts()
            .into_iter()
            .filter(|slot| slot.blueprint.as_ref().is_some_and(|it| is_a(it, native!("BlendSpace"))));
        clips.extend(blends.filter_map(|slot| Some(slot.name?.bare().to_owned())));
        clips.extend(of_rig.iter().map(|clip| clip.name.clone()));
        Some(Self { mesh, of_rig, clips })
    }

    pub(in crate::objects) fn names(self, kind: RigName) -> Vec<String> {
        match kind {
            RigName::Clip => self.clips,
            RigName::Bone => self.rig().into_iter().flat_map(Rig::joint_names).map(str::to_owned).collect(),
            RigName::Morph => self.rig().map_or(Vec::new(), |rig| rig.morph_names.to_vec()),
        }
    }

    fn around(site: &Site) -> Option<Self> {
        Self::of(site, site.holders.last()?)
    }

    fn rig(&self) -> Option<&Rig> {
        self.mesh.as_ref()?.rig()
    }

    pub(super) fn check_clips(&self, site: &mut Site, fields: &[&str]) {
        check_names(site, fields, "clip", &self.clips.iter().map(String::as_str).collect::<Vec<_>>());
    }

    pub(super) fn check_bones(&self, site: &mut Site, fields: &[&str]) {
        check_names(site, fields, "bone", &self.rig().into_iter().flat_map(Rig::joint_names).collect::<Vec<_>>());
    }

    pub(super) fn check_files(&self, site: &mut Site) {
        for (index, (mesh, name)) in files(site, site.object).into_iter().flatten().enumerate() {
            let is_known = |bone: &str| self.rig().is_some_and(|rig| rig.joint(bone).is_some());
            let message = match mesh.rig().filter(|other| !other.clips.is_empty()) {
                None => format!("`{}` has no clips", printable(&name)),
                Some(other) if !other.joint_names().any(is_known) => {
                    format!("`{}` has none of this mesh's bones", printable(&name))
                }
                Some(_) => continue,
            };
            site.report(Code::BadAnimation, &["clip_files", &index.to_string()], message)
                .help("clips are matched to bones by name, so export both files from the same skeleton");
        }
    }

    fn check_limbs(&self, site: &mut Site, field: &str) {
        for (step, name) in names_in(&site.object.value(Name::native(field))) {
            if self.rig().and_then(|rig| Some(rig.chain(rig.joint(&name)?).count())).is_some_and(|depth| depth < 3) {
                site.report(
                    Code::BadAnimation,
                    &[field, &step],
                    format!("`{}` has no two bones above it to bend", printable(&name)),
                )
                .help("name the wrist or the ankle");
            }
        }
    }
}

fn check_names(site: &mut Site, fields: &[&str], noun: &str, known: &[&str]) {
    for field in fields {
        for (step, name) in names_in(&site.object.value(Name::native(field))) {
            if !known.contains(&name.as_str()) {
                site.report(Code::BadAnimation, &[field, &step], format!("there is no {noun} `{}`", printable(&name)))
                    .suggest_or_list(&name, known.iter().copied());
            }
        }
    }
}

pub(super) fn blend_space(site: &mut Site) {
    let Value::Map(points) = site.object.value(native!("points")) else { return };
    for (index, (clip, at)) in points.iter().enumerate() {
        let message = match at.items().len() {
            0 | 3.. => "a clip stands at an `x`, or at an `x` and a `y`",
            _ if points[..index].iter().any(|(_, other)| other == at) => "another clip stands at this point",
            _ => continue,
        };
        site.report(Code::BadAnimation, &["points", clip.as_str().unwrap_or_default()], message);
    }
    if let Some(skeleton) = Skeleton::around(site) {
        check_names(
            site,
            &["points"],
            "clip",
            &skeleton.of_rig.iter().map(|clip| clip.name.as_str()).collect::<Vec<_>>(),
        );
    }
}

pub(super) fn layer(site: &mut Site) {
    if let Some(skeleton) = Skeleton::around(site) {
        skeleton.check_clips(site, &["clip"]);
        skeleton.check_bones(site, &["bones", "except_bones"]);
    }
}

pub(super) fn marker(site: &mut Site) {
    let Some(skeleton) = Skeleton::around(site) else { return };
    skeleton.check_clips(site, &["clip"]);
    let name = site.object.value(native!("clip"));
    let Some(clip) = skeleton.of_rig.iter().find(|clip| Some(clip.name.as_str()) == name.as_str()) else {
        let is_it = |slot: &lindwurm_program::PartSlot| {
            slot.name.map(Name::bare) == name.as_str()
                && slot.blueprint.as_ref().is_some_and(|it| is_a(it, native!("BlendSpace")))
        };
        if site.holders.last().is_some_and(|entity| entity.parts().iter().any(is_it)) {
            site.report(Code::BadAnimation, &["clip", "0"], "a BlendSpace has no seconds of its own")
                .help("name one of its clips");
        }
        return;
    };
    for (index, at) in site.object.value(native!("at")).items().iter().filter_map(Value::as_float).enumerate() {
        if at > f64::from(clip.seconds) + 0.005 {
            let message = format!("`{}` ends after {:.2} seconds", printable(&clip.name), clip.seconds);
            site.report(Code::BadAnimation, &["at", &index.to_string()], message);
        }
    }
}

pub(super) fn morph(site: &mut Site) {
    if let Some(skeleton) = Skeleton::around(site) {
        let known = skeleton.rig().into_iter().flat_map(|rig| rig.morph_names.iter()).map(String::as_str);
        check_names(site, &["morph"], "morph", &known.collect::<Vec<_>>());
    }
}

pub(super) fn target(site: &mut Site) {
    let Some(skeleton) = Skeleton::around(site) else { return };
    skeleton.check_bones(site, &["bone"]);
    if is_a(site.object, native!("TwoBoneIk")) {
        skeleton.check_limbs(site, "bone");
    }
}

pub(super) fn feet(site: &mut Site) {
    if let Some(skeleton) = Skeleton::around(site) {
        skeleton.check_bones(site, &["feet", "hips"]);
        skeleton.check_limbs(site, "feet");
    }
}

pub(super) fn ragdoll(site: &mut Site) {
    if let Value::Map(bones) = site.object.value(native!("bones")) {
        for (bone, _) in bones.iter().filter(|(_, radius)| radius.as_float() <= Some(0.0)) {
            site.report(
                Code::BadAnimation,
                &["bones", bone.as_str().unwrap_or_default()],
                "a limb's radius must be above 0",
            );
        }
    }
    if let Some(skeleton) = Skeleton::around(site) {
        skeleton.check_bones(site, &["bones"]);
    }
}
