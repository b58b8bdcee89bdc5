//! What a feature is: some native classes, and the code that simulates them. The core calls a feature only through its
//! [`Declaration`], and [`features`](crate::features) lists them all.

use std::sync::LazyLock;

use lindwurm_base::Name;
use lindwurm_program::{Blueprint, Value};
use lindwurm_vm::ObjectId;
use lindwurm_world::{Batch, Binder, Layout};

use crate::bindings::Errors;
use crate::features::DECLARATIONS;
use crate::native::Native;
use crate::reload::Reload;
use crate::run::Run;
use crate::tick::Phase;
use crate::{Input, World};

/// The type holds the feature's columns, topics and caches. Checkpoints clone it, and saves do not hold it: what must
/// outlast a save belongs in a field of a native class.
pub(crate) trait Feature: Clone {
    const DECLARATION: Declaration;

    /// Binds its columns, and says which changes it watches.
    fn bind(binder: &mut Binder) -> Self;

    /// About how much memory a clone takes, if that can be much.
    fn bytes(&self) -> usize {
        0
    }
}

pub(crate) type Work = fn(&mut Run);

/// Write `..Declaration::EMPTY` for what a feature does not need.
pub(crate) struct Declaration {
    pub natives: &'static [Native],
    /// What it does in each tick.
    pub phases: &'static [(Phase, Work)],
    pub classes: &'static [ClassHooks],
    /// Is offered each input that is no Action, Axis or click.
    pub take_input: Option<fn(&mut Run, &Input)>,
    /// Makes or removes at most about so many objects, in [`Phase::Loading`], and gives how many more could be made.
    pub load: Option<fn(&mut Run, i64) -> i64>,
    /// Before the dying are removed, while they can still be read.
    pub before_removal: Option<Work>,
    pub before_bindings: Option<fn(&mut Run, Errors)>,
    pub after_bindings: Option<fn(&mut Run, Errors)>,
    /// Says whether an object's bindings may fail with no error.
    pub excuses_bindings: Option<fn(&mut Run, ObjectId) -> bool>,
    /// Once the objects of a scene that is left are removed.
    pub scene_left: Option<fn(&mut World)>,
    /// Once a new scene's objects have started.
    pub scene_started: Option<Work>,
    pub assets_changed: Option<fn(&mut World)>,
    /// Once a restore has merged its values, and before the objects that it removes are gone.
    pub content_restored: Option<fn(&mut Reload)>,
}

impl Declaration {
    pub const EMPTY: Self = Self {
        natives: &[],
        phases: &[],
        classes: &[],
        take_input: None,
        load: None,
        before_removal: None,
        before_bindings: None,
        after_bindings: None,
        excuses_bindings: None,
        scene_left: None,
        scene_started: None,
        assets_changed: None,
        content_restored: None,
    };
}

/// A copy of a template, and the slot of that in its holder's markup.
pub(crate) type TemplateCopy = (ObjectId, usize);

/// A child that was built, which may be dead. Its key stands for the same child in every run.
pub(crate) type BuiltChild = (u64, ObjectId);

type FindCopies = fn(&World, ObjectId, &Blueprint) -> Vec<TemplateCopy>;
type FindTemplate = fn(&World, ObjectId, &Blueprint, ObjectId) -> Option<usize>;
type ReloadCopies = for<'p> fn(&mut Reload<'p>, ObjectId, &Blueprint<'p>, &Blueprint<'p>);
type BeforeEdit = fn(&mut Reload, ObjectId, usize, &Value, &Value);

/// For a native class whose objects make others, so that edits and saves can reach those. Each takes such an object.
pub(crate) struct ClassHooks {
    pub class: &'static str,
    /// Makes its children, just after it was made itself. See [`ClassFlags`](lindwurm_world::ClassFlags).
    pub build_children: Option<fn(&mut World, ObjectId, &mut Batch)>,
    pub built_children: Option<fn(&World, ObjectId) -> Vec<BuiltChild>>,
    /// The live copies of its templates. A copy has it as its encloser, and is in none of its slots.
    pub copies: Option<FindCopies>,
    /// The slot of the template of one copy, which is the last argument.
    pub template_of: Option<FindTemplate>,
    /// For a class that loads and unloads the entities in it by itself: whether it has them now.
    pub is_loaded: Option<fn(&World, ObjectId) -> bool>,
    /// Takes an edit of its markup, from the first blueprint to the second, into its copies.
    pub reload: Option<ReloadCopies>,
    /// Before a reload gives one of its columns another value.
    pub before_edit: Option<BeforeEdit>,
}

impl ClassHooks {
    pub const fn of(class: &'static str) -> Self {
        Self {
            class,
            build_children: None,
            built_children: None,
            copies: None,
            template_of: None,
            is_loaded: None,
            reload: None,
            before_edit: None,
        }
    }
}

/// One hook of each feature that has it, in the features' order.
pub(crate) fn hooks<Hook>(choose: impl Fn(&Declaration) -> Option<Hook>) -> impl Iterator<Item = Hook> {
    DECLARATIONS.iter().filter_map(choose)
}

/// One hook of a class, or of one of its bases.
pub(crate) fn class_hook<Hook>(layout: &Layout, choose: impl Fn(&ClassHooks) -> Option<Hook>) -> Option<Hook> {
    static CLASSES: LazyLock<Vec<(Name, &ClassHooks)>> = LazyLock::new(|| {
        DECLARATIONS
            .iter()
            .flat_map(|feature| feature.classes)
            .map(|hooks| (Name::native(hooks.class), hooks))
            .collect()
    });
    CLASSES.iter().find_map(|&(class, hooks)| choose(hooks).filter(|_| layout.is_a(class)))
}
