//! Decodes one file of a project, and notes which others it asked for.

use std::sync::{Arc, LazyLock, OnceLock};

use lindwurm_assets::AssetError;
use lindwurm_base::Name;
use lindwurm_decode::{Cache, Clip, MAX_FILE_BYTES, Stream, decode_bitmap, decode_font, import_mesh, import_pieces};
use lindwurm_vfs::{Vfs, path};
use rustc_hash::FxHashMap;

use crate::slot::{Asset, Kind};

static CACHE: LazyLock<Cache> = LazyLock::new(Cache::of_user);

/// Each path that a mesh asked for, and the file that it led to.
pub(crate) type Links = FxHashMap<String, Option<Name>>;

/// Finds the files that mesh files name, in any letter case.
#[derive(Default)]
pub(crate) struct Finder {
    /// All of the project's, sorted.
    files: Vec<&'static str>,
    by_lower_case: OnceLock<FxHashMap<String, &'static str>>,
}

impl Finder {
    pub fn new(files: Vec<&'static str>) -> Self {
        Self { files, by_lower_case: OnceLock::new() }
    }

    /// Looks from the mesh's folder, then from each folder above it: Quake's paths start at the root of their pack.
    pub fn find(&self, mesh: Name, written: &str) -> Option<Name> {
        let index = || self.files.iter().map(|&file| (path::composed(file).to_lowercase(), file)).collect();
        let existing = |file: String| {
            if self.files.binary_search(&file.as_str()).is_ok() {
                Some(Name::new(&file))
            } else {
                self.by_lower_case
                    .get_or_init(index)
                    .get(&path::composed(&file).to_lowercase())
                    .map(|file| Name::new(file))
            }
        };
        let above = |&folder: &&'static str| (!folder.is_empty()).then(|| path::folder(folder));
        let folders = std::iter::successors(Some(path::folder(mesh.as_str())), above);
        folders.filter_map(|folder| path::resolve(folder, written)).find_map(existing)
    }
}

pub(crate) struct FileSource {
    pub vfs: Arc<dyn Vfs>,
    pub path: Name,
    pub kind: Kind,
    pub links: Links,
}

impl FileSource {
    /// Gives the asset and its warnings.
    pub fn read(&mut self, finder: &Finder) -> Result<(Asset, Vec<String>), String> {
        let mut links = Links::default();
        let decoded =
            self.decode(|written| *links.entry(written.to_owned()).or_insert_with(|| finder.find(self.path, written)));
        self.links = links;
        decoded
    }

    pub fn read_again(&self) -> Option<Asset> {
        self.decode(|written| *self.links.get(written)?).ok().map(|(asset, _)| asset)
    }

    fn decode(&self, mut find: impl FnMut(&str) -> Option<Name>) -> Result<(Asset, Vec<String>), String> {
        let read = |file: Name| self.vfs.read_shared(file.as_str(), MAX_FILE_BYTES).map_err(|error| error.to_string());
        let (bytes, mut warnings) = (read(self.path)?, Vec::new());
        if let Some(excuse) = lindwurm_decode::why_not_content(&bytes) {
            return Err(excuse.to_owned());
        }
        let asset = match self.kind {
            Kind::Bitmap => decode_bitmap(&bytes).map(|bitmap| Asset::Bitmap(bitmap.into())),
            Kind::Clip => Clip::decode(&bytes).map(Asset::Clip),
            Kind::Stream => Stream::open(bytes, &CACHE).map(|stream| Asset::Stream(stream.into())),
            Kind::Font => decode_font(&bytes).map(|font| Asset::Font(font.into())),
            Kind::Shader => Err(AssetError("a shader is compiled, not decoded".to_owned())),
            Kind::Pieces => import_pieces(&bytes, &mut |written| find(written).map(read)).map(|(pieces, lacking)| {
                warnings = lacking;
                Asset::Pieces(pieces.into())
            }),
            Kind::Mesh => {
                let name = path::file_name(self.path.as_str());
                import_mesh(name, &bytes, &mut |written| find(written).map(read), &CACHE).map(|imported| {
                    warnings = imported.warnings;
                    Asset::Mesh(imported.mesh.into())
                })
            }
        };
        asset.map(|asset| (asset, warnings)).map_err(|why| why.0)
    }
}

#[cfg(test)]
mod tests {
    use lindwurm_vfs::Memory;

    use super::*;
    use crate::slot::{Slot, Source};

    #[test]
    fn a_mesh_finds_its_files_above_it_in_any_case_and_not_outside() {
        let finder = Finder::new(vec!["models/Skin.png", "models/orc/orc.obj"]);
        let find = |written| finder.find(Name::new("models/orc/orc.obj"), written).map(Name::as_str);
        assert_eq!(
            [find("skin.PNG"), find("models/Skin.png"), find("../../../Skin.png")],
            [Some("models/Skin.png"), Some("models/Skin.png"), None]
        );
    }

    #[test]
    fn a_freed_asset_is_read_again_when_it_is_asked_for() {
        let vfs = Arc::new(Memory::with([("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")]));
        let mut source = FileSource { vfs, path: Name::new("a.obj"), kind: Kind::Mesh, links: Links::default() };
        let (asset, _) = source.read(&Finder::default()).unwrap();
        let slot = Slot::new(Source::File(source), asset);
        slot.free();
        assert!(slot.is_freed());
        assert_eq!(slot.get().and_then(Asset::into_mesh).unwrap().triangles().len(), 1);
    }
}
