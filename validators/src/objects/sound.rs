//! Generated meshes and sounds.

use lindwurm_assets::read_melody;
use lindwurm_base::words::shortened;
use lindwurm_base::{Code, Name, native};

use super::Site;

pub(super) const ALL: &[super::Check] =
    &[("GeneratedMesh", generated_mesh), ("Sound", sound), ("Music", music), ("Bus", bus)];

const SYNTH_FIELDS: [&str; 13] = [
    "wave",
    "notes",
    "melody",
    "seconds",
    "tempo",
    "attack",
    "decay",
    "sustain",
    "fade",
    "slide",
    "vibrato",
    "vibrato_rate",
    "noise",
];

/// Warns of those of `fields` that the object sets.
fn unused_by(what: &str, fields: &[&str], site: &mut Site) {
    let set = site.object.own_settings().map(|setting| setting.field);
    for field in set.filter(|field| field.is_native() && fields.contains(&field.bare())) {
        site.report(Code::NoEffect, &[field.bare()], format!("{what} has no use for `{field}`"));
    }
}

fn file(site: &Site) -> Option<Name> {
    site.object.value(native!("file")).as_str().map(Name::new)
}

fn sound(site: &mut Site) {
    if file(site).is_some() {
        return unused_by("a sound from a file", &SYNTH_FIELDS, site);
    }
    if site.object.value(native!("tempo")).as_float().is_some_and(|tempo| tempo > 0.0) {
        unused_by("a sound with a `tempo`", &["seconds"], site);
    }
    match read_melody(site.object.value(native!("melody")).as_str().unwrap_or("")) {
        Ok(notes) if notes.is_empty() => {}
        Ok(_) => unused_by("a sound with a `melody`", &["notes"], site),
        Err(word) => {
            site.report(Code::BadValue, &["melody", "0"], format!("`{}` is not a note", shortened(word))).help(
                "write a letter from A to G, perhaps `#` or `b`, and an octave, as in `F#4`; `-` holds and `.` rests",
            );
        }
    }
}

fn music(site: &mut Site) {
    let Some(file) = file(site) else {
        if site.object.value(native!("layers")).items().is_empty() {
            site.report(Code::MissingValue, &[], "a `Music` needs a `file` or `layers`");
        }
        return;
    };
    unused_by("music from a file", &["layers"], site);
    if let Some(start) = site.object.value(native!("loop_start")).as_float().filter(|&start| start > 0.0)
        && let Some(seconds) = site.assets.seconds(file).filter(|&seconds| start >= seconds)
    {
        site.report(Code::OutOfRange, &["loop_start", "0"], format!("`{file}` ends after {seconds:.2} seconds"));
    }
}

fn bus(site: &mut Site) {
    let output = |bus: &Name| site.program.object(*bus)?.value(native!("output")).as_global();
    let own = site.item.name;
    if std::iter::successors(output(&own), output).take(lindwurm_base::MAX_NESTING).any(|bus| bus == own) {
        site.report(Code::DefinitionCycle, &["output", "0"], format!("the bus `{own}` feeds itself"));
    }
}

fn generated_mesh(site: &mut Site) {
    unused_by("a generated mesh", &["file", "shape"], site);
    if let Some(flaw) = site.assets.flaw(site.item.name) {
        let item = flaw.item.map(|item| item.to_string());
        let path: Vec<_> = [flaw.field].into_iter().chain(item.as_deref()).collect();
        site.report(Code::BadValue, &path, flaw.message.clone());
    }
}
