//! Checks cube maps, mipmaps, and the outputs of a pass against each other.

use lindwurm_base::words::counted;
use lindwurm_frame::{Pass, PassKind, Quality, Target, TargetFormat, TargetSize};

use crate::Hazard;

/// Every device can draw into so many 16-bit images at once.
const MOST_OUTPUTS: usize = 4;
const LARGEST_CUBE: u32 = 2048;
/// Every device that computes can bind so many bytes.
const LARGEST_BUFFER: u64 = 128 << 20;

pub(crate) fn bad_shape(target: &Target) -> Option<Hazard> {
    let (name, is_image) = (target.name, matches!(target.format, TargetFormat::Hdr | TargetFormat::Color));
    let (field, message, help) = match target.size {
        _ if !is_image && (target.is_cube || target.levels > 1) => (
            "format",
            format!("`{name}` holds no colours, so it cannot be a cube map or have levels"),
            "write `format hdr`".to_owned(),
        ),
        TargetSize::Fixed(width, height)
            if target.format == TargetFormat::Buffer
                && u64::from(width) * u64::from(height) * TargetFormat::BUFFER_PIXEL > LARGEST_BUFFER =>
        {
            (
                "size",
                format!("the buffer `{name}` is larger than {} MiB", LARGEST_BUFFER >> 20),
                "give it a smaller `size`".to_owned(),
            )
        }
        TargetSize::Fixed(width, height) if width == height && width <= LARGEST_CUBE => return None,
        _ if target.is_cube => (
            "cube",
            format!("the faces of `{name}` must be squares"),
            format!("write `size 256 256`, or up to {LARGEST_CUBE}"),
        ),
        _ => return None,
    };
    Some(Hazard::new(name, field, message, help))
}

pub(crate) fn bad_outputs(targets: &[Target], pass: &Pass, quality: Quality) -> Option<Hazard> {
    let (name, path) = (pass.name, pass.program.path());
    let hazard = |field, message: String, help: &str| {
        Some(Hazard::new(name, field, message, help).involving(pass.written().flatten()))
    };
    if quality == Quality::Low && pass.is_beyond_webgl() {
        return hazard(
            "quality",
            format!("`{name}` cannot run on WebGL 2, which the low pipeline must"),
            "give it, and the passes that need it, `quality high`",
        );
    }
    let written: Vec<_> =
        pass.written().filter_map(|name| targets.iter().find(|target| Some(target.name) == name)).collect();
    let count = 1 + pass.also_writes.len();
    if count > MOST_OUTPUTS || (1..written.len()).any(|at| written[..at].contains(&written[at])) {
        return hazard(
            "also_writes",
            format!("`{name}` may write {MOST_OUTPUTS} targets, each once"),
            "take some out of `also_writes`",
        );
    }
    let is_shaped = written.iter().any(|target| target.is_cube || target.levels > 1);
    let is_cube = written.iter().any(|target| target.is_cube);
    match &pass.kind {
        PassKind::Screen(screen) if is_cube && screen.per_camera => {
            return hazard(
                "per_camera",
                format!("`{name}` draws the faces of a cube map, which no camera has a part of"),
                "leave out `per_camera`",
            );
        }
        PassKind::Scene(scene) if is_cube && (scene.depth.is_some() || scene.samples > 1 || count > 1) => {
            return hazard(
                "writes",
                format!("`{name}` draws a cube map, which takes one output and a depth of its own"),
                "leave out `depth`, `samples` and `also_writes`",
            );
        }
        PassKind::Scene(scene) if scene.samples > 1 && count > 1 => {
            return hazard(
                "samples",
                "a multisampled pass has one output".to_owned(),
                "leave out `samples` or `also_writes`",
            );
        }
        PassKind::Probe { .. } if !matches!(written[..], [Target { size: TargetSize::Fixed(width, height), .. }] if width.is_power_of_two() && *width >= 64 && *height >= width / 2) =>
        {
            return hazard(
                "writes",
                format!("`{name}` needs an atlas whose width is a power of two from 64 on"),
                "write `size 512 2048`: each row is half as high as it is wide",
            );
        }
        PassKind::Screen(_) | PassKind::Scene(_) => {}
        _ if is_shaped => {
            return hazard(
                "writes",
                format!("`{name}` cannot write a cube map or levels"),
                "a ScreenPass or a ScenePass can",
            );
        }
        PassKind::Compute { .. } => return None,
        _ if count > 1 => return hazard("also_writes", format!("`{name}` has one output"), "leave out `also_writes`"),
        _ => return None,
    }
    let shape = |target: &Target| (target.size, target.is_cube, target.levels);
    if count > 1 && (written.len() < count || written.iter().any(|target| shape(target) != shape(written[0]))) {
        return hazard(
            "also_writes",
            format!("the outputs of `{name}` differ in size or shape"),
            "give them all the same, and name a target in `writes`",
        );
    }
    let returned = pass.program.output_count();
    if returned != count {
        let message = format!(
            "`{path}` returns {}, and `{name}` writes {}",
            counted(returned, "colour"),
            counted(count, "target")
        );
        return hazard("also_writes", message, "return a struct with one `@location` for each target, from 0 on");
    }
    None
}
