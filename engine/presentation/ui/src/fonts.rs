//! The built-in faces and a game's own. A character that one lacks is taken from any other.

use std::sync::Arc;

use cosmic_text::{AttrsOwned, Family, FontSystem, Weight, fontdb};

pub type FontFile = Arc<dyn AsRef<[u8]> + Send + Sync>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Font {
    #[default]
    Regular,
    Bold,
    Mono,
    /// Into the files that the [`Ui`](crate::Ui) was given.
    Own(usize),
}

pub(crate) struct Fonts {
    pub system: FontSystem,
    own: Vec<Option<AttrsOwned>>,
}

impl Fonts {
    pub fn new(files: &[FontFile]) -> Self {
        let mut faces = fontdb::Database::new();
        for file in [dejavu::sans::regular(), dejavu::sans::bold(), dejavu::sans_mono::regular()] {
            faces.load_font_source(fontdb::Source::Binary(Arc::new(file)));
        }
        let own = files.iter().enumerate().map(|(number, file)| add(&mut faces, number, file)).collect();
        Self { system: FontSystem::new_with_locale_and_db("en-US".to_owned(), faces), own }
    }

    pub fn attributes(&self, font: Font) -> cosmic_text::Attrs<'_> {
        let family = |name| cosmic_text::Attrs::new().family(Family::Name(name));
        match font {
            Font::Bold => family("DejaVu Sans").weight(Weight::BOLD),
            Font::Mono => family("DejaVu Sans Mono"),
            Font::Own(number) if let Some(Some(own)) = self.own.get(number) => own.as_attrs(),
            _ => family("DejaVu Sans"),
        }
    }
}

/// Gives the file's first face a family of its own, since two files may claim the same one.
fn add(faces: &mut fontdb::Database, number: usize, file: &FontFile) -> Option<AttrsOwned> {
    let loaded = *faces.load_font_source(fontdb::Source::Binary(file.clone())).first()?;
    let (mut face, family) = (faces.face(loaded)?.clone(), format!("own {number}"));
    faces.remove_face(loaded);
    face.families = vec![(family.clone(), fontdb::Language::English_UnitedStates)];
    let attributes = cosmic_text::Attrs::new().weight(face.weight).style(face.style).stretch(face.stretch);
    faces.push_face_info(face);
    Some(AttrsOwned::new(&attributes.family(Family::Name(&family))))
}
