//! A class with all that it inherits, in the form that the tick needs.

use std::sync::Arc;

use lindwurm_base::{Name, name, native};
use lindwurm_program::{
    Binding, BindingId, Blueprint, BoundField, Class, Field, Goto, Handler, Program, Sequence, Size, Storage, Timer,
    Value,
};
use lindwurm_vm::{Flat, values};
use rustc_hash::FxHashMap;

use crate::rules::{Listeners, is_pause_field};
use crate::{ClassFlags, Rules, Subject};

/// In the order in which objects take their turn within a phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Game,
    Scene,
    Entity,
    Component,
    View,
    Other,
}

/// Whether a binding gives a column its values.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Bound {
    No,
    Yes,
    /// Some object may bind it in a part of its own.
    InSomeParts,
}

/// When a write to a column must be told to someone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Watched {
    Never,
    /// Only if the object has a tag, or has one below it.
    IfTagged,
    Always,
}

pub struct ColumnLayout {
    pub field: Field,
    pub size: Size,
    /// What the class gives it.
    pub authored: Value,
    /// The authored value as it lies in a column, with no objects in it yet.
    pub blank: Flat,
    pub holds_objects: bool,
    pub bound: Bound,
    pub watched: Watched,
    pub(crate) listeners: Listeners,
    pub is_pause: bool,
}

pub struct Layout {
    pub class: Arc<Class>,
    pub role: Role,
    /// The class and its bases, each with its item.
    pub ancestry: Vec<(Name, Name)>,
    pub columns: Vec<ColumnLayout>,
    by_key: FxHashMap<Name, usize>,
    pub has_parts: bool,
    pub flags: ClassFlags,
    pub has_start_code: bool,
    pub(crate) own_tags: u8,
    pub(crate) parent_tags: u8,
    pub(crate) arrival_listeners: Listeners,
    pub(crate) life_listeners: Listeners,
    /// The column of `state`, if the class has states.
    pub state: Option<usize>,
    /// A base's come before its subclass's.
    pub handlers: Vec<Handler>,
    /// Each timer, sequence and goto comes with the column of its clock.
    pub timers: Vec<(Timer, usize)>,
    pub sequences: Vec<(Sequence, usize)>,
    pub gotos: Vec<(Goto, Option<usize>)>,
    pub bindings: Vec<(BindingId, Binding)>,
    /// `bound` and `steps` come from the classes' outlines, so a save's layouts have them too.
    pub bound: Vec<BoundField>,
    pub steps: Vec<(Name, Vec<u64>)>,
}

impl Layout {
    pub(crate) fn of(program: &Program, class: Name, rules: &Rules) -> Option<Self> {
        let blueprint = Blueprint::of_class(program, class)?;
        let roles = [
            (native!("Game"), Role::Game),
            (native!("Scene"), Role::Scene),
            (native!("Entity"), Role::Entity),
            (native!("Component"), Role::Component),
            (native!("View"), Role::View),
        ];
        let declared =
            program.lineage(class).into_iter().flat_map(|base| base.fields.iter().map(|field| (base.key, field)));
        let stored = declared.filter(|(_, field)| field.storage != Storage::Computed);
        let columns: Vec<_> = stored.map(|(owner, field)| column(&blueprint, owner, field, rules)).collect();
        let is_a = |base| program.is_a(class, base);
        let (arrival_listeners, life_listeners) = rules.class_listeners(is_a);
        let by_key: FxHashMap<_, _> = columns.iter().map(|column| column.field.key).zip(0..).collect();
        let mut layout = Self {
            class: blueprint.class.clone(),
            role: roles.into_iter().find(|&(base, _)| is_a(base)).map_or(Role::Other, |(_, role)| role),
            ancestry: program.ancestry(class).map(|base| (base.key, base.item)).collect(),
            has_parts: blueprint.layers().any(|layer| !layer.parts.is_empty()),
            flags: rules.class_flags(is_a),
            has_start_code: false,
            own_tags: rules.tags_given(Subject::Itself, is_a),
            parent_tags: rules.tags_given(Subject::Parent, is_a),
            arrival_listeners,
            life_listeners,
            state: by_key.get(&name!("state")).copied(),
            columns,
            by_key,
            handlers: Vec::new(),
            timers: Vec::new(),
            sequences: Vec::new(),
            gotos: Vec::new(),
            bindings: Vec::new(),
            bound: Vec::new(),
            steps: Vec::new(),
        };
        for base in program.lineage(class) {
            layout.inherit(base);
        }
        layout.has_start_code = layout.handles(native!("start")) || layout.handles(native!("enter"));
        for bound in layout.bound.iter().filter(|bound| bound.parts.is_empty()) {
            layout.columns[*layout.by_key.get(&bound.field)?].bound = Bound::Yes;
        }
        Some(layout)
    }

    fn inherit(&mut self, class: &Class) {
        let (behaviour, clock) = (&class.behaviour, |key: Name| self.by_key.get(&key).copied());
        // A named handler or timer replaces an inherited one of that name.
        let own_names = behaviour
            .handlers
            .iter()
            .filter_map(|handler| handler.name)
            .chain(behaviour.timers.iter().filter_map(|timer| timer.name));
        let dropped: Vec<Name> = own_names.chain(behaviour.removed.iter().copied()).collect();
        let is_kept = |name: Option<Name>| name.is_none_or(|name| !dropped.contains(&name));
        self.handlers.retain(|handler| is_kept(handler.name));
        self.timers.retain(|(timer, _)| is_kept(timer.name));
        self.bindings
            .retain(|(id, _)| behaviour.bindings.iter().all(|binding| !Binding::covers(binding.target, id.target)));
        self.bound
            .retain(|bound| behaviour.bindings.iter().all(|binding| !Binding::covers(binding.target, bound.target)));
        if let Some(outline) = &class.outline {
            self.bound.extend_from_slice(&outline.bound);
            self.steps.extend_from_slice(&outline.steps);
        }
        self.handlers.extend(behaviour.handlers.iter().cloned());
        self.timers.extend(behaviour.timers.iter().filter_map(|timer| Some((timer.clone(), clock(timer.clock)?))));
        self.sequences
            .extend(behaviour.sequences.iter().filter_map(|sequence| Some((sequence.clone(), clock(sequence.clock)?))));
        self.gotos.extend(
            behaviour.gotos.iter().map(|goto| (goto.clone(), goto.after.as_ref().and_then(|(key, _)| clock(*key)))),
        );
        self.bindings.extend(
            behaviour
                .bindings
                .iter()
                .map(|binding| (BindingId { class: class.key, target: binding.target }, binding.clone())),
        );
    }

    pub fn column(&self, key: Name) -> Option<usize> {
        self.by_key.get(&key).copied()
    }

    #[inline]
    pub fn is_a(&self, class: Name) -> bool {
        self.ancestry.iter().any(|&(base, _)| base == class)
    }

    /// Whether it is known which fields were bound or persisted. A save of version 2 does not tell.
    pub fn has_outline(&self) -> bool {
        self.class.outline.is_some()
    }

    pub fn handles(&self, event: Name) -> bool {
        self.handlers.iter().any(|handler| handler.event == event)
    }

    /// Whether rows of either can be rows of the other.
    pub fn has_the_columns_of(&self, other: &Self) -> bool {
        let described = |column: &ColumnLayout| (column.field.key, column.field.ty.clone(), column.field.storage);
        self.ancestry == other.ancestry && self.columns.iter().map(described).eq(other.columns.iter().map(described))
    }

    /// A key that sorts classes by their turns: the Game goes first, then the Scene, and then class by class in order of name.
    pub fn turn(&self) -> (Role, &'static str, &'static str) {
        (self.role.min(Role::Entity), self.class.named.bare(), self.class.key.as_str())
    }
}

fn column(blueprint: &Blueprint, owner: Name, field: &Field, rules: &Rules) -> ColumnLayout {
    let authored = match blueprint.class.states.first() {
        Some(&initial) if field.key == name!("state") => Value::Word(initial),
        _ => blueprint.value_of(field),
    };
    let in_parts = blueprint.program.bindings.in_parts.contains(&field.key);
    let (listeners, is_pause) = (rules.write_listeners(owner, field.key), is_pause_field(owner, field.key));
    let heard_untagged = rules.heard[0];
    let watched = if is_pause || listeners.parent | listeners.scene | listeners.itself & heard_untagged != 0 {
        Watched::Always
    } else if listeners.itself != 0 {
        Watched::IfTagged
    } else {
        Watched::Never
    };
    ColumnLayout {
        size: field.ty.size(),
        blank: values::flatten(&field.ty, &authored, &mut values::live),
        holds_objects: field.ty.holds_objects(),
        bound: if in_parts { Bound::InSomeParts } else { Bound::No },
        watched,
        listeners,
        is_pause,
        field: field.clone(),
        authored,
    }
}
