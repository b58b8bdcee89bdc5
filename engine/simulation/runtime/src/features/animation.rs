//! Tweens, keyframes, paths and clips.

mod bones;
mod channel;
mod clips;
mod clock;
mod path;
mod playback;
mod playing;
mod posture;
mod rivals;
mod tween;

use glam::{Quat, Vec3};
use lindwurm_base::{Name, native};
use lindwurm_program::Type;
use lindwurm_vm::{Cell, ObjectId, Text, Work};
use lindwurm_world::{Binder, Role, Selection, Serial, Store};
use smallvec::SmallVec;

pub use self::bones::skeleton_lines;
use self::playback::Progress;
pub use self::posture::posture_of;
use crate::events::Pausing;
use crate::feature::{Declaration, Feature};
use crate::native::{AnyValue, Existing, Generic, Native, native_fn};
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
    clips: clips::Clips,
    clock: clock::Clock,
    layer_clock: clock::Clock,
    character: playing::CharacterColumns,
    posture: posture::Columns,
    attachment: bones::AttachmentColumns,
    node: bones::NodeColumns,
    curves: path::Curves,
    tweens: rivals::TweenIndex,
    /// Kept for its memory.
    posed: bones::Posed,
}

impl Feature for Animation {
    const DECLARATION: Declaration = Declaration {
        natives: NATIVES,
        phases: &[(Phase::Animation, animate), (Phase::LateTick, follow_physics)],
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        let program = binder.program();
        Self {
            playback: playback::PlaybackColumns::bind(program),
            tween: tween::TweenColumns::bind(program),
            animation: tween::AnimationColumns::bind(program),
            track: tween::TrackColumns::bind(program),
            path: path::PathColumns::bind(program),
            follower: path::FollowerColumns::bind(program),
            clips: clips::Clips::bind(program),
            clock: clock::Clock::bind(program, "Animator"),
            layer_clock: clock::Clock::bind(program, "AnimationLayer"),
            character: playing::CharacterColumns::bind(program),
            posture: posture::Columns::bind(program),
            attachment: bones::AttachmentColumns::bind(program),
            node: bones::NodeColumns::bind(program),
            curves: path::Curves::default(),
            tweens: rivals::TweenIndex::default(),
            posed: bones::Posed::default(),
        }
    }
}

/// What posing a rig counts as against a script's budget.
const POSING: Work = Work::Turns(5000);

const NATIVES: &[Native] = &[
    native_fn!("Animator.bone_position", |run, frame, this: Existing, name: Text| -> Vec3 {
        frame.spend(POSING);
        bones::in_scene(run.world, this, name.as_str())?.0
    }),
    native_fn!("Animator.bone_rotation", |run, frame, this: Existing, name: Text| -> Quat {
        frame.spend(POSING);
        bones::in_scene(run.world, this, name.as_str())?.1
    }),
    native_fn!("Ragdoll.plan", |run, frame, this: Existing| -> AnyValue {
        frame.spend(POSING);
        AnyValue(bones::plan_limbs(run.world, this)?)
    }),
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
    #[error("`{holder}` has no mesh with a bone `{bone}`{}", guess.as_ref().map_or(String::new(), |guess| format!("; did you mean `{guess}`?")))]
    NoSuchBone { holder: String, bone: String, guess: Option<String> },
    #[error("{}", .0.message())]
    Refused(lindwurm_vm::Fault),
}

impl AnimationError {
    fn no_bone(holder: String, bone: &str, mesh: Option<&lindwurm_assets::Mesh>) -> Self {
        let guess = mesh.and_then(|mesh| lindwurm_base::words::nearest(bone, mesh.rig()?.joint_names()));
        Self::NoSuchBone { holder, bone: bone.to_owned(), guess: guess.map(|guess| guess.word.to_owned()) }
    }
}

fn animate(run: &mut Run) {
    let born_before = run.world.store.next_serial();
    run.for_each(native!("Playback"), Pausing::Ignored, play);
    run.for_each(native!("BlendSpace"), Pausing::Heeded, playing::follow_values);
    for class in [native!("Animator"), native!("AnimationLayer")] {
        run.for_each_in(Selection::Class(class), Pausing::Heeded, born_before, |run, id, _| playing::play(run, id));
    }
    follow_bones(run, born_before, |_, _| true);
}

/// After the clips, so that what follows a bone is where that is drawn.
fn follow_bones(run: &mut Run, born_before: Serial, is_due: impl Fn(&Store, ObjectId) -> bool) {
    let mut posed = std::mem::take(&mut run.world.features.animation.posed);
    run.for_each_in(Selection::Class(native!("AnimatedNode")), Pausing::Heeded, born_before, |run, id, _| {
        if is_due(&run.world.store, id) {
            posed.follow_node(run.world, id);
        }
    });
    run.for_each_in(Selection::Class(native!("BoneAttachment")), Pausing::Heeded, born_before, |run, id, _| {
        if is_due(&run.world.store, id)
            && let Err(why) = posed.attach_to_bone(run.world, id)
        {
            run.world.complain(id, why);
        }
    });
    posed.forget();
    run.world.features.animation.posed = posed;
}

/// Footholds, limbs and targets depend on where physics has put things, so what follows their bones is placed again.
fn follow_physics(run: &mut Run) {
    let mut posed = std::mem::take(&mut run.world.features.animation.posed);
    run.for_each(native!("FootIk"), Pausing::Heeded, |run, id| _ = posed.find_footholds(run.world, id));
    run.world.features.animation.posed = posed;
    let (store, limbs) = (&run.world.store, run.world.features.animation.posture.ragdoll.limbs);
    let fallen = store.each(native!("Ragdoll")).filter(|&id| store.item_count(id, limbs) > 0);
    let benders = fallen.chain(store.each(native!("FootIk"))).chain(store.each(native!("BoneTarget")));
    let mut bent: SmallVec<[_; 16]> = benders.map(|id| store.parent(id)).collect();
    if !bent.is_empty() {
        bent.sort_unstable();
        let born_before = store.next_serial();
        follow_bones(run, born_before, |store, id| store.ancestors(id).any(|above| bent.binary_search(&above).is_ok()));
    }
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
