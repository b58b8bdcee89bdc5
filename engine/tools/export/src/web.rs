//! A web page: static files that need no special headers.

use std::io;

use crate::{Details, File, PACK};

pub struct WebPlayer {
    pub wasm: Vec<u8>,
    pub script: Vec<u8>,
    /// Of the engine and the libraries in it.
    pub licences: Vec<u8>,
}

/// Its hash keeps a browser from mixing the files of two versions.
fn link(file: &File) -> String {
    format!("{}?v={:016x}", file.path, xxhash_rust::xxh3::xxh3_64(&file.bytes))
}

/// The page comes last, so that it can be written last.
pub fn web_site(player: WebPlayer, pack: Vec<u8>, details: &Details) -> io::Result<Vec<File>> {
    let (pack, wasm, script) =
        (File::plain(PACK, pack), File::plain("player.wasm", player.wasm), File::plain("player.js", player.script));
    let icon = details.icon_as_png(192)?.map(|png| File::plain("player-icon.png", png));
    let page = format!(
        include_str!("page.html"),
        title = html_escape::encode_text(&details.title),
        icon = icon.as_ref().map_or_else(|| "data:,".to_owned(), link),
        pack = link(&pack),
        wasm = link(&wasm),
        script = link(&script),
        bytes = pack.bytes.len() + wasm.bytes.len(),
    );
    let licences = File::plain("player-licences.txt", player.licences);
    Ok([pack, wasm, script, licences].into_iter().chain(icon).chain([File::plain("index.html", page)]).collect())
}
