//! A Windows program's icon, version and want of a console.

use std::io;

use editpe::constants::IMAGE_SUBSYSTEM_WINDOWS_GUI;
use editpe::types::{FixedFileInfo, VersionU16, VersionU32};
use editpe::{Image, VersionInfo, VersionStringTable};

use crate::Details;

/// US English in UTF-16, which every Windows falls back on.
const LANGUAGE: VersionU16 = VersionU16 { major: 0x0409, minor: 1200 };
/// The whole resource must fit 64 kB.
const LONGEST_TEXT: usize = 256;

fn version_info(details: &Details) -> VersionInfo {
    let [a, b, c, d] = details.version_numbers().map(u32::from);
    let version = VersionU32 { major: a << 16 | b, minor: c << 16 | d };
    let Details { title, version: written, .. } = details;
    let texts =
        [("FileDescription", title), ("FileVersion", written), ("ProductName", title), ("ProductVersion", written)];
    let strings = texts.into_iter().map(|(key, text)| (key.to_owned(), text.chars().take(LONGEST_TEXT).collect()));
    VersionInfo {
        info: FixedFileInfo { file_version: version, product_version: version, ..FixedFileInfo::default() },
        strings: vec![VersionStringTable { key: "040904B0".to_owned(), strings: strings.collect() }],
        vars: vec![LANGUAGE],
    }
}

/// The player as the game's own program, which the pack is then to be appended to.
pub fn windows_program(player: &[u8], details: &Details) -> io::Result<Vec<u8>> {
    let unfit = |why: &dyn std::fmt::Display| io::Error::other(format!("the player is damaged: {why}"));
    let mut program = Image::parse(player).map_err(|why| unfit(&why))?;
    let mut resources = program.resource_directory().cloned().unwrap_or_default();
    resources.set_version_info(&version_info(details)).map_err(|why| unfit(&why))?;
    if let Some(icon) = details.icon(256) {
        resources.set_main_icon(image::DynamicImage::from(icon)).map_err(|why| unfit(&why))?;
    }
    program.set_resource_directory(resources).map_err(|why| unfit(&why))?;
    program.set_subsystem(IMAGE_SUBSYSTEM_WINDOWS_GUI);
    Ok(program.data().to_vec())
}
