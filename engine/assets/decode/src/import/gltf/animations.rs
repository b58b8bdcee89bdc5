//! glTF's animations, as tracks on a rig.

use std::collections::HashMap;

use glam::Vec4;
use gltf::json::animation::{self, Property};
use gltf::json::validation::Checked::Valid;

use super::document::Document;
use crate::Result;
use lindwurm_assets::rig::{Interpolation, Target, Track};
use lindwurm_assets::{AnimationClip, refuse};

/// `joint_of` is by node, and `weights_of` gives a joint's first morph weight and their count.
pub(super) fn read(
    document: &Document,
    joint_of: &HashMap<usize, usize>,
    weights_of: &HashMap<usize, (usize, usize)>,
) -> Result<Vec<AnimationClip>> {
    let clip = |(number, animation): (usize, &animation::Animation)| {
        let mut tracks = Vec::new();
        for channel in &animation.channels {
            let Some(&joint) = joint_of.get(&channel.target.node.value()) else { continue };
            let Valid(property) = channel.target.path else { continue };
            let Some(sampler) = animation.samplers.get(channel.sampler.value()) else {
                refuse!("animation {number} names sampler {}, which does not exist", channel.sampler);
            };
            let weights = weights_of.get(&joint).copied().unwrap_or_default();
            let read = read_tracks(document, sampler, property, joint, weights);
            tracks.extend(read.map_err(|why| why.within(format!("animation {number}")))?);
        }
        let seconds = tracks.iter().filter_map(|track| track.times.last().copied()).fold(0.0, f32::max);
        let name = animation.name.clone().filter(|name| !name.is_empty());
        Ok(AnimationClip {
            name: name.unwrap_or_else(|| format!("animation_{number}")),
            seconds,
            tracks: tracks.into_iter().map(Track::compacted).collect(),
        })
    };
    let mut clips: Vec<_> = document.root.animations.iter().enumerate().map(clip).collect::<Result<_>>()?;
    // Of several with one name, the later ones get their number in the file too.
    let mut taken = std::collections::HashSet::new();
    let are_repeats: Vec<_> = clips.iter().map(|clip| !taken.insert(clip.name.clone())).collect();
    for (number, clip) in clips.iter_mut().enumerate().filter(|(number, _)| are_repeats[*number]) {
        while !taken.insert(clip.name.clone()) {
            clip.name += &format!("_{number}");
        }
    }
    Ok(clips)
}

fn read_tracks(
    document: &Document,
    sampler: &animation::Sampler,
    property: Property,
    joint: usize,
    (first_weight, weights): (usize, usize),
) -> Result<Vec<Track>> {
    let (interpolation, values_a_key) = match sampler.interpolation {
        Valid(animation::Interpolation::Step) => (Interpolation::Step, 1),
        Valid(animation::Interpolation::CubicSpline) => (Interpolation::Cubic, 3),
        _ => (Interpolation::Linear, 1),
    };
    let times = document.floats::<1>(sampler.input)?.into_flattened();
    if times.is_empty() || !times.is_sorted() || !times.iter().all(|time| time.is_finite()) {
        refuse!("the times of its keys are missing or out of order");
    }
    let track = |target, values: Vec<Vec4>| {
        if values.len() < times.len() * values_a_key || !values.iter().all(|value| value.is_finite()) {
            refuse!("its values are too few, or not all finite numbers");
        }
        Ok(Track { target, interpolation, times: times.clone(), values })
    };
    let target = match property {
        Property::Translation => Target::Position(joint),
        Property::Rotation => Target::Rotation(joint),
        Property::Scale => Target::Scale(joint),
        Property::MorphTargetWeights => {
            let all = document.floats::<1>(sampler.output)?.into_flattened();
            let of = |weight: usize| all.iter().skip(weight).step_by(weights).copied().map(Vec4::splat).collect();
            return (0..weights).map(|weight| track(Target::MorphWeight(first_weight + weight), of(weight))).collect();
        }
    };
    Ok(vec![track(target, document.floats::<4>(sampler.output)?.into_iter().map(Vec4::from).collect())?])
}
