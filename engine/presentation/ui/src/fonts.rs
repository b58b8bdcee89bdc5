//! The built-in faces and a game's own. A character that one lacks is taken from any other.

use std::sync::Arc;

use cosmic_text::{Attrs, AttrsOwned, Family, FontSystem, Weight, fontdb};
use ttf_parser::{Face, Tag};

#[derive(Clone)]
pub struct FontFile {
    pub bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
    /// That of a variable font.
    pub weight: u16,
}

impl PartialEq for FontFile {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.bytes, &other.bytes) && self.weight == other.weight
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Font {
    #[default]
    Regular,
    Bold,
    Mono,
    /// Into the files that the [`Ui`](crate::Ui) was given.
    Own(usize),
    /// Such a file, as bold as it goes if it is variable.
    Heavy(usize),
}

struct Own {
    file: FontFile,
    attributes: AttrsOwned,
    /// Of a variable font.
    bold: Option<Weight>,
    has_colors: bool,
}

pub(crate) struct Fonts {
    pub system: FontSystem,
    own: Vec<Option<Own>>,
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

    pub fn attributes(&self, font: Font) -> Attrs<'_> {
        let family = |name| Attrs::new().family(Family::Name(name));
        match font {
            Font::Bold => family("DejaVu Sans").weight(Weight::BOLD),
            Font::Mono => family("DejaVu Sans Mono"),
            Font::Own(number) if let Some(Some(own)) = self.own.get(number) => own.attributes.as_attrs(),
            Font::Heavy(number) if let Some(Some(own)) = self.own.get(number) => {
                own.attributes.as_attrs().weight(own.bold.unwrap_or(own.attributes.weight))
            }
            _ => family("DejaVu Sans"),
        }
    }

    /// Whether a glyph of this face has bold strokes of its own.
    pub fn is_bold(&self, face: fontdb::ID, weight: Weight) -> bool {
        let is_variable = |family: &str| {
            self.own
                .iter()
                .flatten()
                .any(|own| own.bold.is_some() && own.attributes.as_attrs().family == Family::Name(family))
        };
        let is_it = |face: &fontdb::FaceInfo| {
            face.weight >= Weight::SEMIBOLD || weight >= Weight::SEMIBOLD && is_variable(&face.families[0].0)
        };
        self.system.db().face(face).is_some_and(is_it)
    }

    /// The colour font that has an emoji. The built-in faces have some in outline, which would otherwise be taken.
    pub fn for_emoji(&self, grapheme: &str) -> Option<Font> {
        let is_emoji =
            grapheme.chars().any(|letter| letter == '\u{fe0f}' || letter >= '\u{1f000}' || is_old_emoji(letter));
        let first = grapheme.chars().next().filter(|_| is_emoji && !grapheme.contains('\u{fe0e}'))?;
        let has_it = |own: &Own| {
            own.has_colors
                && Face::parse((*own.file.bytes).as_ref(), 0).is_ok_and(|face| face.glyph_index(first).is_some())
        };
        self.own.iter().position(|own| own.as_ref().is_some_and(has_it)).map(Font::Own)
    }
}

/// The symbols that are shown as emoji unless they are asked not to be, as far as the built-in faces have them too.
fn is_old_emoji(letter: char) -> bool {
    matches!(letter, '☔' | '☕' | '♈'..='♓' | '♿' | '⚓' | '⚡' | '⚪' | '⚫' | '◽' | '◾')
}

/// Gives the file's first face a family of its own, since two files may claim the same one.
fn add(faces: &mut fontdb::Database, number: usize, file: &FontFile) -> Option<Own> {
    let parsed = Face::parse((*file.bytes).as_ref(), 0).ok()?;
    let loaded = faces.load_font_source(fontdb::Source::Binary(file.bytes.clone()));
    let (mut face, family) = (faces.face(*loaded.first()?)?.clone(), format!("own {number}"));
    for id in loaded {
        faces.remove_face(id);
    }
    face.families = vec![(family.clone(), fontdb::Language::English_UnitedStates)];
    let axis = parsed.variation_axes().into_iter().find(|axis| axis.tag == Tag::from_bytes(b"wght"));
    let nearest =
        |weight: u16| axis.map(|axis| Weight(f32::from(weight).max(axis.min_value).min(axis.max_value) as u16));
    face.weight = nearest(file.weight).unwrap_or(face.weight);
    let attributes = Attrs::new().weight(face.weight).style(face.style).stretch(face.stretch);
    faces.push_face_info(face);
    let has_table = |tag: &&[u8; 4]| parsed.raw_face().table(Tag::from_bytes(tag)).is_some();
    Some(Own {
        file: file.clone(),
        attributes: AttrsOwned::new(&attributes.family(Family::Name(&family))),
        bold: nearest(file.weight.saturating_add(300)),
        has_colors: [b"COLR", b"CBDT", b"sbix"].iter().any(has_table),
    })
}
