//! What the store's users ask of it before the first object is made: which changes they must hear of, and which
//! classes are made in a special way.

use std::rc::Rc;

use glam::{Quat, Vec3};
use lindwurm_base::Name;
use lindwurm_program::Program;

use crate::columns;

columns! {
    pub struct EntityColumns for Entity {
        position: Vec3, rotation: Quat, scale: Vec3, visible: bool, paused: bool, runs_paused: bool,
    }
    pub(crate) struct SceneColumns for Scene { paused: bool, runs_paused: bool }
}

/// A list of the objects to which something has happened; see [`Store::take_changed`](crate::Store::take_changed).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topic(pub(crate) u8);

/// A bit for each topic.
pub(crate) type Topics = u16;

impl Topic {
    pub(crate) fn bit(self) -> Topics {
        1 << self.0
    }
}

/// A mark on objects, which those above them know of. It is never taken back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag(pub(crate) u8);

/// Something that can happen to an object of a native class. Classes and fields go by the schema's names.
#[derive(Clone, Copy)]
pub enum Change {
    /// One of these fields of the class is written to.
    Write(&'static str, &'static [&'static str]),
    /// A field that the class itself declares is written to, other than these.
    WriteExcept(&'static str, &'static [&'static str]),
    /// A live object of the class is made, or gets another parent.
    Arrival(&'static str),
    /// The same, or it wakes, goes dormant or is despawned.
    Life(&'static str),
    /// An entity's `position`, `rotation` or `scale` is written to, or it arrives.
    Move,
    /// An entity's or a scene's `paused` or `runs_paused` is written to.
    Pause,
}

/// Which object is meant, seen from the one to which something has happened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Itself,
    Parent,
    /// The scene that runs.
    Scene,
}

/// On this change, that subject is listed.
#[derive(Clone, Copy)]
pub struct Watch(pub Change, pub Subject);

/// The topics that list each subject.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Listeners {
    pub itself: Topics,
    pub parent: Topics,
    pub scene: Topics,
}

bitflags::bitflags! {
    /// How the objects of a class, and of its subclasses, are made.
    #[derive(Clone, Copy, Default)]
    pub struct ClassFlags: u8 {
        /// The entities in its markup are not made along with it. Their slots stay empty.
        const DEFERS_ENTITIES = 1;
        /// It makes children that no markup has; see [`Batch::take_builders`](crate::Batch::take_builders).
        const BUILDS_CHILDREN = 1 << 1;
    }
}

/// They depend on the schema alone, so a store of a save's older content goes by the same.
pub struct Rules {
    pub(crate) entity: EntityColumns,
    pub(crate) scene: SceneColumns,
    watches: Vec<(Topic, Watch)>,
    /// For each topic, the tag that an object must have, or have below it, to be listed.
    filters: Vec<Option<Tag>>,
    /// For each set of tags, the topics that list an object with those.
    pub(crate) heard: [Topics; 256],
    pub(crate) moves: Listeners,
    tags: Vec<(Tag, Name, Subject)>,
    tag_count: u8,
    flags: Vec<(Name, ClassFlags)>,
}

impl Rules {
    fn listeners(&self, applies: impl Fn(Change) -> bool) -> Listeners {
        let mut listeners = Listeners::default();
        for &(topic, Watch(change, subject)) in &self.watches {
            if applies(change) {
                match subject {
                    Subject::Itself => listeners.itself |= topic.bit(),
                    Subject::Parent => listeners.parent |= topic.bit(),
                    Subject::Scene => listeners.scene |= topic.bit(),
                }
            }
        }
        listeners
    }

    /// `owner` is the class that declares the field.
    pub(crate) fn write_listeners(&self, owner: Name, field: Name) -> Listeners {
        if !owner.is_native() {
            return Listeners::default();
        }
        let (class, name) = (owner.bare(), field.bare());
        self.listeners(|change| match change {
            Change::Write(watched, fields) => watched == class && fields.contains(&name),
            Change::WriteExcept(watched, fields) => watched == class && !fields.contains(&name),
            Change::Move => class == "Entity" && ["position", "rotation", "scale"].contains(&name),
            Change::Pause => is_pause_field(owner, field),
            Change::Arrival(_) | Change::Life(_) => false,
        })
    }

    /// Those that hear when an object of a class arrives, and those that hear when its life changes.
    pub(crate) fn class_listeners(&self, is_a: impl Fn(Name) -> bool) -> (Listeners, Listeners) {
        let arrival = self.listeners(
            |change| matches!(change, Change::Arrival(class) | Change::Life(class) if is_a(Name::native(class))),
        );
        (arrival, self.listeners(|change| matches!(change, Change::Life(class) if is_a(Name::native(class)))))
    }

    /// The tags that an object of a class gives to a subject.
    pub(crate) fn tags_given(&self, to: Subject, is_a: impl Fn(Name) -> bool) -> u8 {
        let given = self.tags.iter().filter(|&&(_, class, subject)| subject == to && is_a(class));
        given.fold(0, |tags, (tag, ..)| tags | tag.0)
    }

    pub(crate) fn class_flags(&self, is_a: impl Fn(Name) -> bool) -> ClassFlags {
        self.flags.iter().filter(|(class, _)| is_a(*class)).map(|(_, flags)| *flags).collect()
    }
}

pub(crate) fn is_pause_field(owner: Name, field: Name) -> bool {
    owner.is_native()
        && ["Entity", "Scene"].contains(&owner.bare())
        && ["paused", "runs_paused"].contains(&field.bare())
}

/// Gathers the [`Rules`]. Its methods panic on a name that the schema lacks, which any test that starts a game shows.
pub struct Binder<'p> {
    program: &'p Program,
    rules: Rules,
}

impl<'p> Binder<'p> {
    pub fn new(program: &'p Program) -> Self {
        let rules = Rules {
            entity: EntityColumns::bind(program),
            scene: SceneColumns::bind(program),
            watches: Vec::new(),
            filters: Vec::new(),
            heard: [0; 256],
            moves: Listeners::default(),
            tags: Vec::new(),
            tag_count: 0,
            flags: Vec::new(),
        };
        Self { program, rules }
    }

    pub fn program(&self) -> &'p Program {
        self.program
    }

    fn class(&self, class: &str) -> Name {
        let key = Name::native(class);
        assert!(self.program.class(key).is_some(), "the schema has no class `{class}`");
        key
    }

    /// A new tag, which objects of these classes give to themselves or to their parents.
    pub fn tag(&mut self, givers: &[(&str, Subject)]) -> Tag {
        assert!(u32::from(self.rules.tag_count) < u8::BITS, "an object has room for 8 tags");
        let tag = Tag(1 << self.rules.tag_count);
        self.rules.tag_count += 1;
        for &(class, subject) in givers {
            assert!(subject != Subject::Scene, "a scene knows of all tags below it");
            let class = self.class(class);
            self.rules.tags.push((tag, class, subject));
        }
        tag
    }

    /// A new topic. With a tag, it lists only objects that have that or have it below them.
    pub fn topic(&mut self, only_tagged: Option<Tag>, watches: &[Watch]) -> Topic {
        assert!(self.rules.filters.len() < Topics::BITS as usize, "an object has room for 16 topics");
        let topic = Topic(self.rules.filters.len() as u8);
        self.rules.filters.push(only_tagged);
        for &watch in watches {
            match watch.0 {
                Change::Write(class, fields) | Change::WriteExcept(class, fields) => {
                    let own = self.program.class(self.class(class)).map_or(&[][..], |class| &class.fields);
                    for field in fields {
                        assert!(
                            own.iter().any(|own| own.key.bare() == *field),
                            "`{class}` declares no field `{field}`"
                        );
                    }
                }
                Change::Arrival(class) | Change::Life(class) => _ = self.class(class),
                Change::Move | Change::Pause => {}
            }
            self.rules.watches.push((topic, watch));
        }
        topic
    }

    pub fn flag_class(&mut self, class: &str, flags: ClassFlags) {
        let class = self.class(class);
        self.rules.flags.push((class, flags));
    }

    pub fn finish(self) -> Rc<Rules> {
        let mut rules = self.rules;
        rules.moves = rules.listeners(|change| matches!(change, Change::Move));
        for (tags, heard) in (0..=u8::MAX).zip(&mut rules.heard) {
            for (filter, number) in rules.filters.iter().zip(0..) {
                if filter.is_none_or(|tag| tags & tag.0 != 0) {
                    *heard |= Topic(number).bit();
                }
            }
        }
        Rc::new(rules)
    }
}
