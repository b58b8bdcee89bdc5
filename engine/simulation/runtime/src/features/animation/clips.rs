//! Finds a clip by its name: frames of a sprite or an MD3, a clip of a rig, or a blend of those.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use glam::Vec2;
use lindwurm_assets::rig::Moments;
use lindwurm_assets::{AnimationClip, AssetSource, Mesh, Moment};
use lindwurm_base::{Name, native};
use lindwurm_program::Program;
use lindwurm_vm::{List, ObjectId, Text, TextMap, schema_struct};
use lindwurm_world::{Role, Store, columns};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::SLACK;

schema_struct! {
    pub(super) struct FrameClip { first: i64, last: i64, fps: f64 }
    pub(super) struct TimedFrame { frame: i64, seconds: f64 }
}

columns! {
    pub(super) struct AnimatorColumns for Animator {
        rig: ObjectId, clip_files: List<ObjectId>, clips: TextMap<FrameClip>, sequences: TextMap<List<TimedFrame>>,
        once: List<Text>, fades: TextMap<f64>, root_bone: Text,
    }
    pub(super) struct BlendColumns for BlendSpace {
        points: TextMap<List<f32>>, x: f32, y: f32, smoothing: f32, in_step_at: List<ObjectId>, mixed_at: Option<Vec2>,
    }
    pub(super) struct MarkerColumns for ClipMarker { clip: Text, at: List<f64> }
    struct ModelColumns for Model { mesh: ObjectId }
    struct MeshColumns for Mesh { file: Option<Text> }
}

/// An entity's live components of a class, the oldest first.
pub(super) fn components(store: &Store, entity: ObjectId, class: Name) -> SmallVec<[ObjectId; 8]> {
    let is_wanted = |&child: &ObjectId| {
        store.role(child) == Some(Role::Component) && store.is_a(child, class) && store.is_live(child)
    };
    let mut found: SmallVec<_> = store.all_children(entity).filter(is_wanted).collect();
    found.sort_unstable();
    found
}

/// One clip of a rig, within a blend or alone.
pub(super) struct Strand {
    pub clip: usize,
    pub seconds: f64,
    pub weight: f32,
    /// The share of its length at which the blend's cycle begins.
    offset: f64,
}

enum Source {
    Sequence(List<TimedFrame>),
    /// `step` is 1 or -1.
    Frames {
        first: i64,
        step: i64,
        count: i64,
        fps: f64,
    },
    Rig([Strand; 1]),
    /// Its time counts cycles, so that all its clips keep in step.
    Blend(SmallVec<[Strand; 4]>),
}

pub(super) struct Clip {
    source: Source,
    pub loops: bool,
}

impl Clip {
    /// Its time at its end.
    pub fn length(&self) -> f64 {
        match &self.source {
            Source::Sequence(steps) => steps.iter().map(|step| step.seconds.max(0.0)).sum(),
            Source::Frames { count, fps, .. } => *count as f64 / fps,
            Source::Rig([only]) => only.seconds,
            Source::Blend(_) => 1.0,
        }
    }

    /// How much time passes for it in a second.
    pub fn rate(&self) -> f64 {
        let Source::Blend(strands) = &self.source else { return 1.0 };
        let cycle: f64 = strands.iter().map(|strand| strand.seconds * f64::from(strand.weight)).sum();
        if cycle > SLACK { cycle.recip() } else { 0.0 }
    }

    pub fn strands(&self) -> &[Strand] {
        match &self.source {
            Source::Rig(only) => only,
            Source::Blend(strands) => strands,
            Source::Sequence(_) | Source::Frames { .. } => &[],
        }
    }

    /// How long a strand has played at a time of the whole, with all its loops.
    pub fn seconds_of(&self, strand: &Strand, time: f64) -> f64 {
        let offset = if self.loops { strand.offset } else { 0.0 };
        if matches!(self.source, Source::Blend(_)) { (time + offset) * strand.seconds } else { time }
    }

    fn within(&self, time: f64, length: f64) -> f64 {
        if self.loops { (time + SLACK).rem_euclid(length.max(SLACK)) } else { time.max(0.0) + SLACK }
    }

    /// `None` for the clips of a rig.
    pub fn frames_at(&self, time: f64) -> Option<Moment> {
        let time = self.within(time, self.length());
        match self.source {
            Source::Sequence(ref steps) => {
                let mut left = time;
                let is_now = |step: &TimedFrame| {
                    left -= step.seconds.max(0.0);
                    left < 0.0
                };
                let frame =
                    steps.iter().find(is_now).or(steps.iter().next_back()).map_or(0, |step| step.frame.max(0) as usize);
                Some(Moment::Frames { from: frame, to: frame, share: 0.0 })
            }
            Source::Frames { first, step, count, fps } => {
                let within = |at: i64| if self.loops { at % count } else { at.min(count - 1) };
                let [from, to] =
                    [0, 1].map(|ahead| (first + step * within(((time * fps) as i64).saturating_add(ahead))) as usize);
                Some(Moment::Frames { from, to, share: (time * fps).fract() as f32 })
            }
            Source::Rig(_) | Source::Blend(_) => None,
        }
    }

    pub fn add_moments(&self, time: f64, weight: f32, moments: &mut Moments) {
        moments.extend(self.frames_at(time).map(|moment| (moment, weight)));
        for strand in self.strands() {
            let seconds = self.within(self.seconds_of(strand, time), strand.seconds) as f32;
            moments.push((Moment::Clip { clip: strand.clip, seconds }, strand.weight * weight));
        }
    }
}

/// Gradient bands: along a line, that is plain interpolation between the two nearest points.
fn weights(points: &[Vec2], at: Vec2) -> SmallVec<[f32; 12]> {
    let weight = |&own: &Vec2| {
        let towards = points.iter().map(|&other| other - own).filter(|way| *way != Vec2::ZERO);
        towards.map(|way| 1.0 - (at - own).dot(way) / way.length_squared()).fold(1.0, f32::min).max(0.0)
    };
    let weights: SmallVec<[_; 12]> = points.iter().map(weight).collect();
    let total = weights.iter().sum::<f32>().max(1e-6);
    weights.into_iter().map(|weight| weight / total).collect()
}

/// By the addresses of a rigged mesh and of its `clip_files`: those meshes, and all their clips.
type Joined = FxHashMap<SmallVec<[usize; 4]>, (Vec<Weak<Mesh>>, Arc<[AnimationClip]>)>;

#[derive(Clone)]
pub(super) struct Clips {
    pub animator: AnimatorColumns,
    pub blend: BlendColumns,
    pub marker: MarkerColumns,
    model: ModelColumns,
    mesh: MeshColumns,
    joined: Rc<RefCell<Joined>>,
}

/// What one Animator can play.
pub(super) struct Repertoire<'a> {
    columns: &'a Clips,
    store: &'a Store,
    pub animator: ObjectId,
    pub of_rig: Option<Arc<[AnimationClip]>>,
}

impl Clips {
    pub fn bind(program: &Program) -> Self {
        Self {
            animator: AnimatorColumns::bind(program),
            blend: BlendColumns::bind(program),
            marker: MarkerColumns::bind(program),
            model: ModelColumns::bind(program),
            mesh: MeshColumns::bind(program),
            joined: Rc::default(),
        }
    }

    pub fn rig_of(&self, store: &Store, entity: ObjectId) -> Option<ObjectId> {
        Some(store.get(store.component(entity, native!("Animator"))?, self.animator.rig))
            .filter(|&rig| store.is_live(rig))
    }

    /// The mesh whose bones and clips count for an entity.
    pub fn mesh_of(&self, store: &Store, assets: &dyn AssetSource, entity: ObjectId) -> Option<Arc<Mesh>> {
        let of_model = || Some(store.get(store.component(entity, native!("Model"))?, self.model.mesh));
        assets.mesh(store.name(self.rig_of(store, entity).or_else(of_model)?)?)
    }

    pub fn repertoire<'a>(
        &'a self,
        store: &'a Store,
        assets: &dyn AssetSource,
        animator: ObjectId,
        mesh: Option<&Arc<Mesh>>,
    ) -> Repertoire<'a> {
        Repertoire {
            columns: self,
            store,
            animator,
            of_rig: mesh.and_then(|mesh| self.clips_of(store, assets, animator, mesh)),
        }
    }

    fn clips_of(
        &self,
        store: &Store,
        assets: &dyn AssetSource,
        animator: ObjectId,
        mesh: &Arc<Mesh>,
    ) -> Option<Arc<[AnimationClip]>> {
        let rig = mesh.rig()?;
        let files = store
            .items(animator, self.animator.clip_files)
            .filter_map(|file| Some((file, assets.mesh(store.name(file)?)?)));
        let files: SmallVec<[_; 4]> = files.collect();
        if files.is_empty() {
            return Some(rig.clips.clone());
        }
        let meshes = || [mesh].into_iter().chain(files.iter().map(|(_, mesh)| mesh));
        let key: SmallVec<_> = meshes().map(|mesh| Arc::as_ptr(mesh).addr()).collect();
        let mut joined = self.joined.borrow_mut();
        if let Some((_, clips)) = joined.get(&key) {
            return Some(clips.clone());
        }
        let mut clips = rig.clips.to_vec();
        for (file, other) in &files {
            let path = store.get(*file, self.mesh.file).unwrap_or_default();
            let name = std::path::Path::new(path.as_str()).file_stem().unwrap_or_default().to_string_lossy();
            clips.extend(other.rig().into_iter().flat_map(|other| rig.adopted(other, &name)));
        }
        joined.retain(|_, (meshes, _)| meshes.iter().all(|mesh| mesh.strong_count() > 0));
        Some(joined.entry(key).or_insert((meshes().map(Arc::downgrade).collect(), clips.into())).1.clone())
    }
}

impl Repertoire<'_> {
    pub fn clip(&self, name: &Text) -> Option<Clip> {
        let text = Some(name.as_str()).filter(|text| !text.is_empty())?;
        let source = self
            .run_of_frames(name)
            .or_else(|| self.blend(text))
            .or_else(|| Some(Source::Rig([self.strand(text)?])))?;
        let loops = self.store.items(self.animator, self.columns.animator.once).all(|listed| listed.as_str() != text);
        Some(Clip { source, loops })
    }

    pub fn rig_clip(&self, strand: &Strand) -> Option<&AnimationClip> {
        self.of_rig.as_ref()?.get(strand.clip)
    }

    fn run_of_frames(&self, name: &Text) -> Option<Source> {
        let Some(clip) = self.store.get(self.animator, self.columns.animator.clips).get(name) else {
            return self.store.get(self.animator, self.columns.animator.sequences).get(name).map(Source::Sequence);
        };
        let [first, last] = [clip.first, clip.last].map(|frame| frame.clamp(0, i32::MAX.into()));
        let step = if last < first { -1 } else { 1 };
        Some(Source::Frames { first, step, count: (last - first).abs() + 1, fps: clip.fps.max(1e-3) })
    }

    fn strand(&self, name: &str) -> Option<Strand> {
        let (clip, found) = self.of_rig.as_ref()?.iter().enumerate().find(|(_, clip)| clip.name == name)?;
        Some(Strand { clip, seconds: found.seconds.into(), weight: 1.0, offset: 0.0 })
    }

    fn blend(&self, name: &str) -> Option<Source> {
        let (store, columns, marker) = (self.store, self.columns.blend, self.columns.marker);
        let blends = components(store, store.parent(self.animator), native!("BlendSpace"));
        let id = blends.into_iter().find(|&id| store.name(id).is_some_and(|own| own.bare() == name))?;
        let points = store.get(id, columns.points);
        let places: SmallVec<[_; 12]> =
            points.iter().map(|(_, at)| Vec2::from([0, 1].map(|lane| at.get(lane).unwrap_or(0.0)))).collect();
        let at =
            store.get(id, columns.mixed_at).unwrap_or(Vec2::new(store.get(id, columns.x), store.get(id, columns.y)));
        let mut strands = SmallVec::new();
        for ((clip, _), weight) in points.iter().zip(weights(&places, at)).filter(|(_, weight)| *weight > 0.0) {
            let strand = self.strand(clip.as_str())?;
            let mut markers = store
                .items(id, columns.in_step_at)
                .filter(|&it| store.is_live(it) && store.text(it, marker.clip) == clip.as_str());
            let first = markers.find_map(|it| store.items(it, marker.at).next()).unwrap_or(0.0);
            strands.push(Strand { weight, offset: first / strand.seconds.max(SLACK), ..strand });
        }
        Some(Source::Blend(strands))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_points_is_interpolated_and_clamped() {
        let points = [0.0, 2.0, 6.0].map(|x| Vec2::new(x, 0.0));
        assert_eq!(weights(&points, Vec2::new(3.0, 0.0))[..], [0.0, 0.75, 0.25]);
        assert_eq!(weights(&points, Vec2::new(9.0, 0.0))[..], [0.0, 0.0, 1.0]);
    }

    #[test]
    fn a_point_of_a_plane_plays_alone() {
        let points = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::NEG_X];
        assert_eq!(weights(&points, Vec2::Y)[..], [0.0, 0.0, 1.0, 0.0]);
        assert_eq!(weights(&points, Vec2::ONE)[..], [0.0, 0.5, 0.5, 0.0]);
    }
}
