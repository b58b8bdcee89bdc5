//! Tiled's XML and its JSON as one kind of tree, which has the shape of the XML.

use lindwurm_base::words::shortened;
use lindwurm_base::{Code, Span};

use crate::Reader;
use crate::json::Json;

const DEEPEST: usize = 64;
const NUMBERS: [&str; 18] = [
    "x",
    "y",
    "width",
    "height",
    "rotation",
    "opacity",
    "offsetx",
    "offsety",
    "parallaxx",
    "parallaxy",
    "tilewidth",
    "tileheight",
    "margin",
    "spacing",
    "gid",
    "firstgid",
    "duration",
    "tileid",
];

#[derive(Clone, Default)]
pub(super) struct Element {
    pub tag: String,
    pub span: Span,
    pub attributes: Vec<(String, String, Span)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<(&str, Span)> {
        self.attributes.iter().find(|(own, ..)| own == name).map(|(_, value, span)| (value.as_str(), *span))
    }

    /// Empty if it has none.
    pub fn get(&self, name: &str) -> &str {
        self.attribute(name).map_or("", |(value, _)| value)
    }

    pub fn number(&self, name: &str, default: f32) -> f32 {
        self.get(name).parse().ok().filter(|number: &f32| number.is_finite()).unwrap_or(default)
    }

    pub fn whole(&self, name: &str) -> u32 {
        self.get(name).parse().unwrap_or(0)
    }

    pub fn pair(&self, [x, y]: [&str; 2], default: f32) -> glam::Vec2 {
        glam::Vec2::new(self.number(x, default), self.number(y, default))
    }

    pub fn all<'e>(&'e self, tag: &'e str) -> impl Iterator<Item = &'e Self> {
        self.children.iter().filter(move |child| child.tag == tag)
    }

    pub fn child(&self, tag: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.tag == tag)
    }

    pub fn properties(&self) -> impl Iterator<Item = &Self> {
        self.all("properties").flat_map(|all| all.all("property"))
    }

    /// An attribute at or below it that should be a number and is none.
    fn bad_number(&self) -> Option<&(String, String, Span)> {
        let is_bad = |(name, value, _): &&(String, String, Span)| {
            NUMBERS.contains(&name.as_str()) && !value.parse().is_ok_and(f64::is_finite)
        };
        self.attributes.iter().find(is_bad).or_else(|| self.children.iter().find_map(Self::bad_number))
    }

    /// The files that it and all below it name, apart from pictures.
    pub fn links(&self, found: &mut Vec<String>) {
        let link = self.attribute(if self.tag == "tileset" { "source" } else { "template" });
        found.extend(link.map(|(path, _)| path.to_owned()));
        for child in &self.children {
            child.links(found);
        }
    }

    fn of_xml(node: roxmltree::Node, start: u32) -> Self {
        let span = |range: std::ops::Range<usize>| Span::new(range.start, range.end).moved(start);
        let tag = node.tag_name().name();
        Self {
            tag: tag.to_owned(),
            span: span(node.range().start + 1..node.range().start + 1 + tag.len()),
            attributes: node
                .attributes()
                .map(|it| (it.name().to_owned(), it.value().to_owned(), span(it.range_value())))
                .collect(),
            children: node
                .children()
                .filter(roxmltree::Node::is_element)
                .map(|child| Self::of_xml(child, start))
                .collect(),
            text: node.text().unwrap_or("").to_owned(),
        }
    }

    fn empty(tag: &str, span: Span) -> Self {
        Self { tag: tag.to_owned(), span: span.at_start(), ..Self::default() }
    }

    fn with(mut self, name: &str, value: Json) -> Self {
        self.attributes.extend(value.word().map(|word| (name.to_owned(), word.text, word.span)));
        self
    }

    fn of_json(tag: &str, json: Json) -> Self {
        let mut own = json.members().fold(Self::empty(tag, json.span()), |own, (name, _, value)| own.with(name, value));
        for (name, span, value) in json.members() {
            let (each, holder) = (
                |tag| value.items().map(move |item| Self::of_json(tag, item)),
                |tag, children| Self { children, ..Self::empty(tag, span) },
            );
            let joined = |word: fn(Json) -> Option<String>, separator| {
                value.items().filter_map(word).collect::<Vec<_>>().join(separator)
            };
            let data = || {
                Self::empty("data", span)
                    .with("encoding", json.get("encoding"))
                    .with("compression", json.get("compression"))
            };
            match name {
                "layers" => own.children.extend(value.items().map(|layer| {
                    Self::of_json(layer.get("type").text().unwrap_or("").trim_start_matches("tile"), layer)
                })),
                "tilesets" | "tiles" | "objects" => own.children.extend(each(&name[..name.len() - 1])),
                "tileset" | "object" | "objectgroup" | "tileoffset" | "text" if value.is_object() => {
                    own.children.push(Self::of_json(name, value));
                }
                "properties" => own.children.push(holder("properties", each("property").collect())),
                "animation" => own.children.push(holder("animation", each("frame").collect())),
                "chunks" => own.children.push(Self { children: each("chunk").collect(), ..data() }),
                "data" => {
                    let text = value.text().map_or_else(|| joined(|tile| Some(tile.word()?.text), ","), str::to_owned);
                    if tag == "chunk" { own.text = text } else { own.children.push(Self { text, ..data() }) }
                }
                "image" => own.children.push(
                    Self::empty("image", span)
                        .with("source", value)
                        .with("width", json.get("imagewidth"))
                        .with("height", json.get("imageheight"))
                        .with("trans", json.get("transparentcolor")),
                ),
                "point" | "ellipse" if value.flag() == Some(true) => own.children.push(Self::empty(name, span)),
                "polygon" | "polyline" => {
                    let points =
                        joined(|point| Some(format!("{},{}", point.get("x").number()?, point.get("y").number()?)), " ");
                    own.children.push(Self {
                        attributes: vec![("points".to_owned(), points, span)],
                        ..Self::empty(name, span)
                    });
                }
                "value" if value.is_array() => own.children.extend(each("item")),
                "value" if value.is_object() => own.children.push(Self::of_members(value)),
                _ => {}
            }
        }
        if tag == "text" {
            own.text = own.get("text").to_owned();
        }
        own
    }

    /// The members of a property whose type is a class.
    fn of_members(json: Json) -> Self {
        let member = |(name, span, value): (&str, Span, Json)| {
            let mut own = Self::empty("property", span).with("value", value);
            own.attributes.push(("name".to_owned(), name.to_owned(), span));
            own.children.extend(value.is_object().then(|| Self::of_members(value)));
            // A member's type is not written, and Tiled's colours have their opacity first.
            if value.text().is_some_and(|text| {
                text.len() == "#aarrggbb".len() && text.starts_with('#') && super::color(text).is_some()
            }) {
                own.attributes.push(("type".to_owned(), "color".to_owned(), span));
            }
            own
        };
        Self { children: json.members().map(member).collect(), ..Self::empty("properties", json.span()) }
    }
}

/// The XML reader goes as deep into its stack as the file does.
fn is_too_deep(mut xml: &str) -> bool {
    const NO_ELEMENTS: [(&str, &str); 4] = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>"), ("!", ">")];
    let mut depth = 0_usize;
    while let Some((_, tag)) = xml.split_once('<').filter(|_| depth <= DEEPEST) {
        if let Some((rest, end)) = NO_ELEMENTS.iter().find_map(|(start, end)| Some((tag.strip_prefix(start)?, end))) {
            xml = rest.split_once(end).unwrap_or_default().1;
            continue;
        }
        let mut quote = None;
        let is_end = |letter: char| {
            quote = if quote == Some(letter) { None } else { quote.or("\"'".contains(letter).then_some(letter)) };
            quote.is_none() && letter == '>'
        };
        let inside;
        (inside, xml) = tag.split_once(is_end).unwrap_or_default();
        depth =
            if inside.starts_with('/') { depth.saturating_sub(1) } else { depth + usize::from(!inside.ends_with('/')) };
    }
    depth > DEEPEST
}

impl<'t> Reader<'t> {
    /// The root of a file, which must be one of `tags`.
    pub(super) fn element(&mut self, text: &'t str, start: u32, tags: &[&str]) -> Option<Element> {
        let whole = Span::default().moved(start);
        let root = if text.trim_start().starts_with('{') {
            let json = self.json_in(text, start)?;
            Element::of_json(json.root().get("type").text().unwrap_or(tags[0]), json.root())
        } else {
            self.xml(text, start)?
        };
        if !tags.contains(&root.tag.as_str()) {
            self.report(Code::BadAsset, whole, format!("this is not a {} of Tiled's", tags[0]));
            return None;
        } else if let Some((name, value, span)) = root.bad_number() {
            self.report(Code::BadValue, *span, format!("`{name}` takes a number, not `{}`", shortened(value)));
            return None;
        }
        Some(root)
    }

    fn xml(&mut self, text: &str, start: u32) -> Option<Element> {
        if is_too_deep(text) {
            self.report(
                Code::TooLarge,
                Span::default().moved(start),
                format!("a map's elements may be nested {DEEPEST} deep"),
            );
            return None;
        }
        // Old versions of Tiled name a document type.
        let options = roxmltree::ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..Default::default() };
        let why = match roxmltree::Document::parse_with_options(text, options) {
            Ok(document) => return Some(Element::of_xml(document.root_element(), start)),
            Err(why) => why,
        };
        let lines = text.split_inclusive('\n').take(why.pos().row as usize - 1).map(str::len).sum::<usize>();
        let at = text[lines..].char_indices().nth(why.pos().col as usize - 1).map_or(text.len(), |(at, _)| lines + at);
        self.report(Code::Syntax, Span::new(at, at).moved(start), format!("this is not XML: {why}"));
        None
    }
}
