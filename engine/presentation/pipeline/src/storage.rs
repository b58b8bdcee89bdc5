//! Checks the buffers and storage images of a program against the targets that its pass names.

use lindwurm_frame::{Pass, PassKind, Target, TargetFormat, TargetSize};
use lindwurm_shader::Storage;

use crate::Hazard;

/// Every device that computes can bind so many.
const MOST_SLOTS: usize = 8;

pub(crate) fn bad_storage(targets: &[Target], pass: &Pass) -> Option<Hazard> {
    let (name, path, slots) = (pass.name, pass.program.path(), &pass.program.interface.storage);
    let computes = matches!(pass.kind, PassKind::Compute { .. });
    let stored = |target: &&Target| {
        computes && pass.written().any(|it| it == Some(target.name))
            || target.format == TargetFormat::Buffer && pass.uses(target.name)
    };
    let stored: Vec<_> = targets.iter().filter(stored).collect();
    if slots.len() > MOST_SLOTS {
        return Some(Hazard::new(
            name,
            "program",
            format!("`{path}` has more than {MOST_SLOTS} storage variables"),
            "gather some in a struct",
        ));
    }
    if let Some(slot) = slots.iter().find(|slot| stored.iter().all(|target| target.name.bare() != slot.name.as_str())) {
        let message = format!("`{path}` uses `{}`, which `{name}` neither writes nor reads as a buffer", slot.name);
        return Some(Hazard::new(
            name,
            "program",
            message,
            "name a target of that name in `writes`, `also_writes` or `reads`",
        ));
    }
    stored.into_iter().find_map(|target| {
        let (own, is_written) = (target.name, pass.written().any(|it| it == Some(target.name)));
        let kind = slots.iter().find(|slot| slot.name.as_str() == own.bare()).map(|slot| slot.kind);
        let room = match target.size {
            TargetSize::Fixed(width, height) => u64::from(width) * u64::from(height) * TargetFormat::BUFFER_PIXEL,
            TargetSize::Scaled(_) => TargetFormat::BUFFER_PIXEL,
        };
        let (message, help) = match (target.format, kind) {
            (TargetFormat::Buffer, _) if is_written && pass.reads().contains(&own) => (
                format!("`{name}` names the buffer `{own}` twice"),
                "take it out of `reads`: with `clear #false`, what it writes can be read too".to_owned(),
            ),
            (TargetFormat::Buffer, Some(Storage::Buffer { bytes, .. })) if u64::from(bytes) > room => (
                format!("`{path}` needs {bytes} bytes in `{own}`, which is sure of only {room}"),
                "give it a larger `size`: a buffer has 16 bytes for each pixel".to_owned(),
            ),
            (TargetFormat::Buffer, Some(Storage::Buffer { is_written: writes, .. })) if writes == is_written => {
                return None;
            }
            (TargetFormat::Buffer, _) => {
                let (verb, access) = if is_written { ("write", ", read_write") } else { ("only read", "") };
                (
                    format!("`{path}` does not {verb} the buffer `{own}`"),
                    format!("declare and use `var<storage{access}> {own}: array<vec4f>;`"),
                )
            }
            (_, Some(Storage::Image)) => return None,
            _ => (
                format!("`{path}` does not write the image `{own}`"),
                format!("declare and use `var {own}: texture_storage_2d<rgba16float, write>;`"),
            ),
        };
        Some(Hazard::new(name, if is_written { "writes" } else { "reads" }, message, help).involving([own]))
    })
}
