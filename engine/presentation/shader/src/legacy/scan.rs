//! Reads one stage: takes its interface declarations out, and respells the old forms in what remains.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use naga::ShaderStage;

use super::{MAX_UNITS, wrap};
use crate::Flaw;

const SAMPLERS: &[&str] = &["sampler2D", "sampler3D", "samplerCube"];
const PARAMETER_TYPES: &[&str] = &["float", "int", "bool", "vec2", "vec3", "vec4", "ivec2", "ivec3", "ivec4", "mat4"];

const QUALIFIERS: &[&str] = &["flat", "smooth", "noperspective", "centroid", "invariant", "highp", "mediump", "lowp"];

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    start: usize,
    /// Whether it is on a preprocessor line.
    directive: bool,
}

impl Token<'_> {
    fn range(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

#[derive(Clone)]
pub(super) struct Variable<'a> {
    pub ty: &'a str,
    pub length: Option<usize>,
    pub flat: bool,
    pub at: Range<usize>,
}

pub(super) struct Scanned<'a> {
    pub stage: ShaderStage,
    pub body: String,
    pub inputs: BTreeMap<&'a str, Variable<'a>>,
    pub outputs: BTreeMap<&'a str, Variable<'a>>,
    /// The declared types of the uniforms that the engine feeds.
    pub uniforms: BTreeMap<&'a str, &'a str>,
    pub words: BTreeSet<&'a str>,
    /// The types of the uniforms that a material can feed.
    pub own_uniforms: BTreeMap<&'a str, &'a str>,
    pub texture_units: BTreeMap<&'a str, u32>,
    /// The type that each sampler, also a function's parameter, was last declared with.
    pub sampler_types: BTreeMap<&'a str, &'a str>,
    /// Where each token stands in `body`, and where it stood.
    places: Vec<(usize, Range<usize>)>,
}

impl<'a> Scanned<'a> {
    pub fn new(text: &'a str, parts: &[Range<usize>], stage: ShaderStage) -> Result<Self, Flaw> {
        let tokens: Vec<_> = parts.iter().flat_map(|part| tokens(&text[..part.end], part.start)).collect();
        let mut scanned = Self {
            stage,
            body: String::new(),
            inputs: BTreeMap::new(),
            outputs: BTreeMap::new(),
            uniforms: BTreeMap::new(),
            words: BTreeSet::new(),
            own_uniforms: BTreeMap::new(),
            texture_units: BTreeMap::new(),
            sampler_types: BTreeMap::new(),
            places: Vec::new(),
        };
        let (mut at, mut depth, mut starts_item) = (0, 0_i32, true);
        while let Some(&token) = tokens.get(at) {
            let rest = &tokens[at..];
            if token.text == "#" && rest.get(1).is_some_and(|word| ["version", "extension"].contains(&word.text)) {
                at += rest.iter().take_while(|token| token.text != "\n").count();
                continue;
            }
            if !token.directive && !token.text.trim().is_empty() {
                if starts_item && let Some(taken) = scanned.declaration(rest)? {
                    at += taken;
                    continue;
                }
                depth += i32::from(token.text == "{") - i32::from(token.text == "}");
                starts_item = depth == 0 && matches!(token.text, ";" | "}");
            }
            scanned.respell(&tokens[..at], token);
            at += 1;
        }
        if !scanned.words.contains("main") {
            let name = if stage == ShaderStage::Vertex { "vertex" } else { "fragment" };
            return Err(Flaw::nowhere(format!("the {name} stage has no `main`")));
        }
        Ok(scanned)
    }

    /// Where a range of `body` stood in the source.
    pub fn original(&self, range: Range<usize>) -> Option<Range<usize>> {
        let token_at = |offset| self.places[..self.places.partition_point(|place| place.0 <= offset)].last();
        let (first, last) = (token_at(range.start)?, token_at(range.end.saturating_sub(1).max(range.start))?);
        (range.start < self.body.len()).then_some(first.1.start..last.1.end)
    }

    fn write(&mut self, token: Token<'a>, text: &str) {
        self.places.push((self.body.len(), token.range()));
        self.body.push_str(text);
    }

    fn respell(&mut self, before: &[Token<'a>], token: Token<'a>) {
        self.words.insert(token.text);
        let word = match token.text {
            "main" => "lw_main".to_owned(),
            word if SAMPLERS.contains(&word) => word.replacen("sampler", "texture", 1),
            word if let Some(variant) = old_lookup(word) => format!("texture{variant}"),
            word => match self.texture_units.get(word) {
                Some(unit) => format!("lw_Texture{unit}"),
                None => wrap::spelling(word),
            },
        };
        // Textures and samplers are separate here, so they are joined where a texture is looked up.
        let mut earlier = before.iter().rev().map(|token| token.text).filter(|text| !text.trim().is_empty());
        let is_name = word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        let previous = if is_name { earlier.next().unwrap_or("") } else { "" };
        if SAMPLERS.contains(&previous) {
            self.sampler_types.insert(token.text, previous);
        }
        if previous == "(" && earlier.next().is_some_and(is_lookup) {
            let ty = self.sampler_types.get(token.text).copied().unwrap_or(SAMPLERS[0]);
            self.write(token, &format!("{ty}({word}, lw_sampler)"));
        } else {
            self.write(token, &word);
        }
    }

    /// If `tokens` start with an interface declaration, records it and says how many tokens it has.
    fn declaration(&mut self, tokens: &[Token<'a>]) -> Result<Option<usize>, Flaw> {
        let Some(end) = tokens.iter().position(|token| matches!(token.text, ";" | "{")) else { return Ok(None) };
        let mut words: Vec<_> = tokens[..end].iter().copied().filter(|token| !token.text.trim().is_empty()).collect();
        if words.first().is_some_and(|word| word.text == "layout") {
            words.drain(..words.iter().position(|word| word.text == ")").map_or(0, |close| close + 1));
        }
        let flat = words.iter().any(|word| word.text == "flat");
        words.retain(|word| !QUALIFIERS.contains(&word.text));
        let [storage, ty, ref declarators @ ..] = words[..] else { return Ok(None) };
        if !matches!(storage.text, "uniform" | "in" | "out" | "attribute" | "varying") {
            return Ok(None);
        }
        if tokens[end].text == "{" {
            return Err(Flaw::at(storage.range(), "interface blocks are not read: declare each variable by itself"));
        }
        let mut nesting = 0;
        let between_variables = |token: &Token<'_>| {
            nesting += i32::from(token.text == "(") - i32::from(token.text == ")");
            nesting == 0 && token.text == ","
        };
        for declarator in declarators.split(between_variables) {
            let [name, ref suffix @ ..] = *declarator else { return Err(Flaw::at(ty.range(), "a name is missing")) };
            if storage.text == "uniform" {
                self.uniform(ty, name, suffix)?;
                continue;
            }
            let length = match suffix {
                [] => None,
                [_, length, _] if let Ok(length @ 1..=16) = length.text.parse() => Some(length),
                _ => return Err(Flaw::at(name.range(), "expected `;`, or an array length from 1 to 16")),
            };
            let is_output = storage.text == "out" || storage.text == "varying" && self.stage == ShaderStage::Vertex;
            let variables = if is_output { &mut self.outputs } else { &mut self.inputs };
            variables.insert(name.text, Variable { ty: ty.text, length, flat, at: name.range() });
        }
        Ok(Some(end + 1))
    }

    fn uniform(&mut self, ty: Token<'a>, name: Token<'a>, suffix: &[Token<'a>]) -> Result<(), Flaw> {
        if SAMPLERS.contains(&ty.text) {
            // As in OpenGL, a sampler that nothing assigns reads unit 0.
            let unit = name.text.strip_prefix("Texture").and_then(|digits| digits.parse().ok()).unwrap_or(0);
            if unit >= MAX_UNITS {
                return Err(Flaw::at(name.range(), format!("the last texture unit is {}", MAX_UNITS - 1)));
            }
            self.sampler_types.insert(name.text, ty.text);
            self.texture_units.insert(name.text, unit);
        } else if ty.text.starts_with("sampler") {
            return Err(Flaw::at(
                ty.range(),
                format!("only {} can be given a texture", lindwurm_base::words::all_of(SAMPLERS)),
            ));
        } else if wrap::is_fed(name.text) {
            self.uniforms.insert(name.text, ty.text);
        } else {
            // The program's own uniform is a global, which keeps its initial value unless a material gives one.
            if PARAMETER_TYPES.contains(&ty.text) && suffix.first().is_none_or(|token| token.text == "=") {
                self.own_uniforms.insert(name.text, ty.text);
            }
            self.write(ty, &format!("{} ", ty.text));
            self.write(name, name.text);
            for &token in suffix {
                self.write(token, token.text);
            }
            self.body.push(';');
        }
        Ok(())
    }
}

/// What follows the dimension in a name such as `textureCubeLod`.
fn old_lookup(function: &str) -> Option<&str> {
    ["texture2D", "texture3D", "textureCube"].iter().find_map(|prefix| function.strip_prefix(prefix))
}

fn is_lookup(function: &str) -> bool {
    let variant = old_lookup(function).or_else(|| function.strip_prefix("texture"));
    function == "texelFetch" || matches!(variant, Some("" | "Lod" | "Proj" | "ProjLod" | "Offset" | "Grad" | "Size"))
}

/// Words and single characters from `start` on. A comment counts as one space.
fn tokens(text: &str, mut start: usize) -> impl Iterator<Item = Token<'_>> {
    let mut directive = false;
    std::iter::from_fn(move || {
        let rest = &text[start..];
        let first = rest.chars().next()?;
        let comment = if rest.starts_with("//") {
            Some(rest.find('\n').unwrap_or(rest.len()))
        } else {
            rest.strip_prefix("/*").map(|inside| inside.find("*/").map_or(rest.len(), |end| end + 4))
        };
        let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let length = comment.unwrap_or(word.max(first.len_utf8()));
        let continued = || text[..start].trim_end_matches('\r').ends_with('\\');
        directive = first == '#' || directive && (first != '\n' || continued());
        let blank = comment.is_some() || first == '\r' && !directive;
        let token = Token { text: if blank { " " } else { &rest[..length] }, start, directive };
        start += length;
        Some(token)
    })
    .filter(|token| token.text != "\r")
}
