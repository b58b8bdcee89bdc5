//! Finds the files that a mesh file names, which are seldom where its author's machine had them.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;

use super::Neighbours;
use super::text::quoted;
use crate::Result;
use lindwurm_assets::{Bitmap, Layout, Map, refuse};

const PICTURE_EXTENSIONS: [&str; 7] = ["png", "tga", "jpg", "jpeg", "dds", "bmp", "webp"];
/// Of all the pictures of one mesh.
const MOST_TEXELS: u64 = 4 * Bitmap::MAX_TEXELS;
const MOST_WARNINGS: usize = 16;

pub(super) struct Linked<'a> {
    /// The mesh file's name without its extension.
    pub stem: &'a str,
    neighbours: Neighbours<'a>,
    pictures: HashMap<String, Option<Arc<Bitmap>>>,
    /// By the addresses of what they were made from, which `pictures` keeps alive.
    made: HashMap<Vec<Option<usize>>, Arc<Bitmap>>,
    texels: u64,
    warnings: Vec<String>,
}

impl<'a> Linked<'a> {
    pub fn new(stem: &'a str, neighbours: &'a mut dyn FnMut(&str) -> Option<Result<Bytes, String>>) -> Self {
        Self { stem, neighbours, pictures: HashMap::new(), made: HashMap::new(), texels: 0, warnings: Vec::new() }
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MOST_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn into_warnings(self) -> Vec<String> {
        self.warnings
    }

    /// Looks where the path leads, then for its last name beside the mesh.
    pub fn find(&mut self, written: &str) -> Option<Result<Bytes, String>> {
        let written = written.replace('\\', "/");
        (self.neighbours)(&written).or_else(|| (self.neighbours)(written.rsplit_once('/')?.1))
    }

    /// A file that the mesh cannot do without.
    pub fn require(&mut self, written: &str) -> Result<Bytes> {
        match self.find(written) {
            Some(Ok(bytes)) => Ok(bytes),
            Some(Err(why)) => refuse!("it needs {}, which cannot be read: {why}", quoted(written)),
            None => refuse!("it needs the file {}, which is missing", quoted(written)),
        }
    }

    /// Also looks in `textures`, and for the same name in another format.
    pub fn picture(&mut self, written: &str) -> Option<Arc<Bitmap>> {
        self.picture_from(written, |linked| {
            let name = written.rsplit(['/', '\\']).next().unwrap_or(written);
            let mut paths = vec![written.to_owned(), format!("textures/{name}")];
            for path in paths.clone() {
                let stem = &path[..path.len() - name.rfind('.').map_or(0, |dot| name.len() - dot)];
                paths.extend(PICTURE_EXTENSIONS.map(|extension| format!("{stem}.{extension}")));
            }
            // A bare name is also looked for in the folders above, which must not come before `textures`.
            let exact = |path: &String| {
                path.contains(['/', '\\']).then(|| (linked.neighbours)(&path.replace('\\', "/"))).flatten()
            };
            let mut first = paths[..if written == name { 0 } else { 2 }].iter();
            first.find_map(exact).or_else(|| paths.iter().find_map(|path| linked.find(path)))
        })
    }

    /// Decodes what `read` gives, once for each name. A picture that is lacking is a warning.
    pub fn picture_from(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self) -> Option<Result<Bytes, String>>,
    ) -> Option<Arc<Bitmap>> {
        if let Some(known) = self.pictures.get(name) {
            return known.clone();
        }
        let decoded = if self.texels < MOST_TEXELS {
            read(self).map(|bytes| crate::decode_bitmap(&bytes?).map_err(|why| why.0))
        } else {
            Some(Err(format!("a mesh's pictures may have {} million pixels in all", MOST_TEXELS / 1_000_000)))
        };
        let (mut bitmap, shown) = (None, quoted(name));
        match decoded {
            Some(Ok(decoded)) if decoded.layout() == Layout::Flat => {
                self.texels += decoded.size().as_u64vec3().element_product();
                bitmap = Some(Arc::new(decoded));
            }
            Some(Ok(_)) => self.warn(format!("its picture {shown} is not flat")),
            Some(Err(why)) => self.warn(format!("its picture {shown} cannot be read: {why}")),
            None => self.warn(format!("its picture {shown} is missing")),
        }
        self.pictures.insert(name.to_owned(), bitmap.clone());
        bitmap
    }

    /// Makes a picture from others, once for all the materials that share them.
    pub fn made_from(
        &mut self,
        sources: &[Option<&Arc<Bitmap>>],
        make: impl FnOnce() -> Bitmap,
    ) -> Result<Arc<Bitmap>> {
        let key: Vec<_> = sources.iter().map(|source| source.map(|bitmap| Arc::as_ptr(bitmap).addr())).collect();
        if let Some(known) = self.made.get(&key) {
            return Ok(known.clone());
        }
        let made = Arc::new(make());
        if !self.count(&made) {
            refuse!("a mesh's pictures may have {} million pixels in all", MOST_TEXELS / 1_000_000);
        }
        self.made.insert(key, made.clone());
        Ok(made)
    }

    /// Counts a picture that was made from others. Says whether there is still room for more.
    pub fn count(&mut self, made: &Bitmap) -> bool {
        self.texels += made.size().as_u64vec3().element_product();
        self.texels < MOST_TEXELS
    }

    pub fn map(&mut self, written: &str) -> Option<Map> {
        Some(Map { bitmap: self.picture(written)?, crisp: false, repeats: true })
    }
}
