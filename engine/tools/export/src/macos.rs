//! A macOS application. The game is a resource in it, since a program with data behind it cannot be signed.

use std::io;

use icns::{IconElement, IconFamily, OSType};
use plist::{Dictionary, Value};

use crate::{Details, File, PACK};

const PROGRAM: &str = "game";
const ICON: &str = "icon.icns";
/// The kinds that hold a PNG, by their sides.
const ICON_KINDS: [(u32, &[u8; 4]); 4] = [(32, b"ic11"), (128, b"ic07"), (256, b"ic08"), (512, b"ic09")];

fn icon(details: &Details) -> io::Result<Option<Vec<u8>>> {
    let (mut family, mut bytes) = (IconFamily::new(), Vec::new());
    for (side, kind) in ICON_KINDS {
        let Some(png) = details.icon_as_png(side)? else { return Ok(None) };
        family.elements.push(IconElement::new(OSType(*kind), png));
    }
    family.write(&mut bytes).map(|()| Some(bytes))
}

fn property_list(details: &Details, has_icon: bool) -> io::Result<Vec<u8>> {
    let [major, minor, patch, _] = details.version_numbers();
    let version = format!("{major}.{minor}.{patch}");
    // An identifier is ASCII, and a name may have none of that.
    let identifier = format!("lindwurm.game-{:016x}", xxhash_rust::xxh3::xxh3_64(details.save_name.as_bytes()));
    let texts = [
        ("CFBundleDisplayName", &*details.title),
        ("CFBundleExecutable", PROGRAM),
        ("CFBundleIdentifier", &identifier),
        ("CFBundleInfoDictionaryVersion", "6.0"),
        ("CFBundleName", &details.title),
        ("CFBundlePackageType", "APPL"),
        ("CFBundleShortVersionString", &version),
        ("CFBundleVersion", &version),
        ("LSApplicationCategoryType", "public.app-category.games"),
        ("LSMinimumSystemVersion", "11.0"),
    ];
    let (mut list, mut bytes) =
        (Dictionary::from_iter(texts.into_iter().chain(has_icon.then_some(("CFBundleIconFile", ICON)))), Vec::new());
    list.insert("NSHighResolutionCapable".to_owned(), true.into());
    Value::Dictionary(list).to_writer_xml(&mut bytes).map_err(io::Error::other)?;
    Ok(bytes)
}

/// The files within the `.app` folder.
pub fn app_bundle(player: Vec<u8>, pack: Vec<u8>, details: &Details) -> io::Result<Vec<File>> {
    let icon = icon(details)?.map(|bytes| File::plain(format!("Contents/Resources/{ICON}"), bytes));
    let files = [
        File::plain(format!("Contents/Resources/{PACK}"), pack),
        File { path: format!("Contents/MacOS/{PROGRAM}"), bytes: player, is_program: true },
        File::plain("Contents/Info.plist", property_list(details, icon.is_some())?),
    ];
    Ok(files.into_iter().chain(icon).collect())
}
