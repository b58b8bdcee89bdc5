//! Tweens, keyframes, paths and clips.

mod channel;
mod clips;
mod path;
mod playback;
mod rivals;
mod tween;

use glam::Vec3;
use lindwurm_base::{Name, native};
use lindwurm_program::Type;
use lindwurm_vm::{Cell, ObjectId, Text};
use lindwurm_world::{Binder, Role, Selection};

use self::playback::Progress;
use crate::events::Pausing;
use crate::feature::{Declaration, Feature};
use crate::native::{Existing, Generic, Native, native_fn};
use crate::run::Run;
use crate::tick::Phase;

/// Allows for sums of ticks that fall just short of a duration.
const SLACK: f64 = 1e-6;

#[derive(Clone)]
pub struct Animation {
    playback: playback::PlaybackColumns,
    tween: tween::TweenColumns,
    animation: tween::AnimationColumns,
    track: tween::TrackColumns,
    path: path::PathColumns,
    follower: path::FollowerColumns,
    animator: clips::AnimatorColumns,
    attachment: clips::AttachmentColumns,
    node: clips::NodeColumns,
    model: clips::ModelColumns,
    curves: path::Curves,
    tweens: rivals::TweenIndex,
    /// Kept for its memory.
    rig_pose: lindwurm_assets::Pose,
}

impl Feature for Animation {
    const DECLARATION: Declaration =
        Declaration { natives: NATIVES, phases: &[(Phase::Animation, animate)], ..Declaration::EMPTY };

    fn bind(binder: &mut Binder) -> Self {
        let program = binder.program();
        Self {
            playback: playback::PlaybackColumns::bind(program),
            tween: tween::TweenColumns::bind(program),
            animation: tween::AnimationColumns::bind(program),
            track: tween::TrackColumns::bind(program),
            path: path::PathColumns::bind(program),
            follower: path::FollowerColumns::bind(program),
            animator: clips::AnimatorColumns::bind(program),
            attachment: clips::AttachmentColumns::bind(program),
            node: clips::NodeColumns::bind(program),
            model: clips::ModelColumns::bind(program),
            curves: path::Curves::default(),
            tweens: rivals::TweenIndex::default(),
            rig_pose: lindwurm_assets::Pose::default(),
        }
    }
}

const NATIVES: &[Native] = &[
    native_fn!("tween(Object,string,T,float,Easing)", |run,
                                                       frame,
                                                       object: Existing,
                                                       field: Text,
                                                       to: Generic,
                                                       seconds: f64,
                                                       easing: Option<Name>|
     -> ObjectId {
        let arguments = run.machine.arguments(frame);
        let goal = tween::Goal { ty: arguments.ty(to), value: arguments.cell(to), seconds, easing };
        tween::start(run.world, object, field, goal, |work| arguments.spend(work))?
    }),
    native_fn!("Path.length", |run, frame, this: Existing| -> f32 {
        run.world.features.animation.measure(&run.world.store, this, frame).length()
    }),
    native_fn!("Path.point_at", |run, frame, this: Existing, share: f32| -> Vec3 {
        let store = &run.world.store;
        run.world.features.animation.measure(store, this, frame).in_scene(store, this, share).0
    }),
    native_fn!("Path.direction_at", |run, frame, this: Existing, share: f32| -> Vec3 {
        let store = &run.world.store;
        run.world.features.animation.measure(store, this, frame).in_scene(store, this, share).1
    }),
];

/// Why something cannot be played.
#[derive(Debug, thiserror::Error)]
enum AnimationError {
    #[error("`{object}` has no field or part `{name}`")]
    NoSuchField { object: String, name: String },
    #[error("`{0}` is a part, and not a field")]
    IsAPart(String),
    #[error("`{0}` is a `{1}`, which cannot be blended")]
    NotBlendable(Name, Type),
    #[error("`{0}` is bound or read-only")]
    NotWritable(Name),
    #[error("`{0}` names no lane of `{1}`")]
    NoSuchLane(String, Name),
    #[error("its field takes {wanted} numbers, not {given}")]
    WrongCount { wanted: usize, given: usize },
    #[error("a value is NaN or infinite")]
    NotFinite,
    #[error("its path is below the entity that follows it, and would move along")]
    PathBelowFollower,
    #[error("there is no clip `{0}`")]
    NoSuchClip(String),
    #[error("`{holder}` has no mesh with a bone `{bone}`")]
    NoSuchBone { holder: String, bone: String },
    #[error("{}", .0.message())]
    Refused(lindwurm_vm::Fault),
}

fn animate(run: &mut Run) {
    let born_before = run.world.store.next_serial();
    run.for_each(native!("Playback"), Pausing::Ignored, play);
    run.for_each_in(Selection::Class(native!("Animator")), Pausing::Heeded, born_before, |run, id, _| {
        let world = &mut *run.world;
        match world.features.animation.play_clip(&mut world.store, &*world.environment.assets, id) {
            Ok(true) => send_finished(run, id),
            Ok(false) => {}
            Err(why) => world.complain(id, why),
        }
    });
    let mut posed = clips::Posed::default();
    run.for_each_in(Selection::Class(native!("AnimatedNode")), Pausing::Heeded, born_before, |run, id, _| {
        let world = &mut *run.world;
        world.features.animation.follow_node(&mut world.store, &*world.environment.assets, id, &mut posed);
    });
    // After the clips, so that an attachment is where its bone is drawn.
    run.for_each_in(Selection::Class(native!("BoneAttachment")), Pausing::Heeded, born_before, |run, id, _| {
        let world = &mut *run.world;
        if let Err(why) = world.features.animation.attach_to_bone(&mut world.store, &*world.environment.assets, id) {
            world.complain(id, why);
        }
    });
}

/// Takes a Tween, an Animation or a PathFollower through one tick.
fn play(run: &mut Run, id: ObjectId) {
    let (store, animation) = (&mut run.world.store, &run.world.features.animation);
    let playing = animation.playback.playing;
    // One that `tween` has made for a view or a material hangs on the scene, and never pauses.
    let is_on_an_entity = store.role(store.parent(id)) == Some(Role::Entity);
    if !store.get(id, playing) || is_on_an_entity && store.is_paused(id) {
        return;
    }
    let is_tween = store.is_a(id, native!("Tween"));
    let played = if is_tween {
        animation.play_tween(store, id)
    } else if store.is_a(id, native!("Animation")) {
        animation.play_tracks(store, id)
    } else if store.is_a(id, native!("PathFollower")) {
        animation.follow_path(store, id)
    } else {
        Ok(None)
    };
    let despawns_at_its_end = is_tween && store.get(id, animation.tween.auto_despawn);
    match played {
        Ok(Some(Progress { has_ended: true, .. })) if is_on_an_entity => send_finished(run, id),
        Ok(_) => {}
        Err(why) => {
            store.set(id, playing, false);
            run.world.complain(id, why);
        }
    }
    if despawns_at_its_end && !run.world.store.get(id, playing) {
        run.world.store.despawn(id);
    }
}

fn send_finished(run: &mut Run, id: ObjectId) {
    run.send_with_components(run.world.store.parent(id), native!("finished"), Cell::words(&[id.0]));
}
