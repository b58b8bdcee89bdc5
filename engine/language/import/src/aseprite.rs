//! An Aseprite file as a class with a Sprite and an Animator. Its pixels are an asset: a sheet of its frames.

use aseprite_loader::binary::chunks::tags::AnimationDirection;
use glam::{Vec2, Vec4};
use lindwurm_base::words::shortened;
use lindwurm_syntax::{Sketch, Word};
use serde_json::json;

use crate::Reader;
use crate::json::Json;
use crate::parts::{self, Part, component, set};

/// As a Sprite has it by default.
const PIXELS_PER_METER: f32 = 16.0;
/// Of all its tags together.
const MOST_STEPS: usize = 1 << 20;
const MOST_TAGS: usize = 10_000;

/// JSON of its frames' times, its tags and its slices.
pub(crate) fn text_of(bytes: &[u8]) -> Result<String, String> {
    lindwurm_vfs::aseprite::check(bytes)?;
    let file = std::panic::catch_unwind(|| aseprite_loader::binary::file::parse_file(bytes).ok());
    let file = file.ok().flatten().ok_or("it is not a whole Aseprite file")?;
    if let Some(tag) = file.tags.iter().find(|tag| usize::from(*tag.frames.end()) >= file.frames.len()) {
        return Err(format!("its tag `{}` goes past its last frame", shortened(tag.name)));
    }
    let steps = file.tags.iter().map(|tag| tag.frames.len() * usize::from(tag.animation_repeat).max(2));
    if steps.sum::<usize>() > MOST_STEPS || file.tags.len() > MOST_TAGS {
        return Err(format!("it may have {MOST_TAGS} tags, which show {MOST_STEPS} frames in all"));
    }
    let clips = file.tags.iter().map(|tag| {
        let mut frames: Vec<_> = tag.frames.clone().collect();
        if matches!(tag.animation_direction, AnimationDirection::Reverse | AnimationDirection::PingPongReverse) {
            frames.reverse();
        }
        let turns =
            matches!(tag.animation_direction, AnimationDirection::PingPong | AnimationDirection::PingPongReverse);
        // Each way counts as one pass, and shares its first frame with the pass before it.
        let (pass, period) = if turns {
            (frames.len().saturating_sub(1), (2 * frames.len()).saturating_sub(2).max(1))
        } else {
            (frames.len(), frames.len())
        };
        let round = frames.iter().chain(frames.iter().rev().skip(1)).take(period).cycle();
        let steps = if tag.animation_repeat == 0 {
            period
        } else {
            usize::from(tag.animation_repeat) * pass + usize::from(turns)
        };
        json!({ "tag": tag.name, "once": tag.animation_repeat > 0, "frames": round.take(steps).collect::<Vec<_>>() })
    });
    let slices = file.slices.iter().filter_map(|slice| {
        let key = slice.slice_keys.first()?;
        Some(json!({ "slice": slice.name, "region": [key.x, key.y, key.width, key.height], "pivot": key.pivot.map(|at| [at.x, at.y]) }))
    });
    let times: Vec<_> = file.frames.iter().map(|frame| frame.duration.max(1)).collect();
    let parts: Vec<_> = clips.chain(slices).map(|part| part.to_string()).collect();
    Ok(format!(
        "{{\"size\": [{}, {}],\n\"times\": {times:?},\n\"parts\": [\n{}\n]}}\n",
        file.header.width,
        file.header.height,
        parts.join(",\n")
    ))
}

impl Reader<'_> {
    pub(crate) fn aseprite(&mut self, mut class: Sketch) -> Option<Vec<Sketch>> {
        let file = self.json()?;
        let (root, span) = (file.root(), lindwurm_base::Span::default());
        let (size, times) = (
            Vec2::from(root.get("size").numbers()?),
            root.get("times").items().filter_map(Json::number).collect::<Vec<_>>(),
        );
        // As the sheet is laid out.
        let columns = times.len().isqrt().max(1);
        let texture = set("texture", [lindwurm_vfs::path::file_name(self.path())], span);
        class.children.push(
            component("Sprite", span)
                .with([texture, set("grid", [columns, times.len().div_ceil(columns).max(1)], span)]),
        );

        let clip = |name: &str, frames: Vec<usize>, span| {
            let steps = frames.into_iter().map(|frame| [frame as f32, times.get(frame).unwrap_or(&100.0) / 1000.0]);
            Sketch::made(name, [0; 0], span).with(parts::listed(steps, span))
        };
        let (mut clips, mut once, mut slices) = (Vec::<Sketch>::new(), Vec::new(), Vec::new());
        let mut repeats = rustc_hash::FxHashMap::default();
        for own in root.get("parts").items() {
            if let Some(tag) = own.get("tag").text() {
                let count = *repeats.entry(tag).and_modify(|count| *count += 1).or_insert(1);
                let name = if count == 1 { tag.to_owned() } else { format!("{tag}_{count}") };
                clips.push(clip(
                    &name,
                    own.get("frames").items().filter_map(Json::index).collect(),
                    own.get("tag").span(),
                ));
                once.extend((own.get("once").flag() == Some(true)).then_some(name));
            } else if let Some((name, region)) =
                own.get("slice").text().zip(own.get("region").numbers().map(Vec4::from))
            {
                let (span, corner) = (own.get("slice").span(), Vec2::new(region.x, region.y));
                let pivot = own.get("pivot").numbers().map_or(Vec2::new(region.z, region.w) / 2.0, Vec2::from);
                let place = (corner + pivot - size / 2.0) / Vec2::new(PIXELS_PER_METER, -PIXELS_PER_METER);
                let mut slice = Part::new("Slice", name, (String::new(), slices.len().to_string()), span);
                slice.made =
                    vec![set("position", place.extend(0.0).to_array(), span), set("region", region.to_array(), span)];
                slices.push(slice);
            }
        }
        if clips.is_empty() && times.len() > 1 {
            clips.push(clip("frames", (0..times.len()).collect(), span));
        }
        if let Some(first) = clips.first().map(|first| Word::made(&first.name.text, span)) {
            let settings = [
                Sketch::new(Word::made("builtin.clip", span), [first]),
                set("sequences", [0; 0], span).with(clips),
                set("once", once, span),
            ];
            class.children.push(component("Animator", span).with(settings));
        }
        parts::finish(slices, &mut class, self.keywords);
        Some(vec![class])
    }
}
