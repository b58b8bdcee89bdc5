use std::hash::{Hash, Hasher};

use lindwurm_base::{Name, Span};
use serde::{Deserialize, Serialize};

use crate::migration::FormerNames;
use crate::{Behaviour, BehaviourOutline, Type, Value, keys};

/// A metaclass: what it adds to its base. Native and content classes are alike.
///
/// Saves store what is not marked `skip`, so a change here is a change of their format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Class {
    /// Its name; for the unnamed subclass of an object that declares fields or code, see [`keys::nested`].
    pub key: Name,
    pub base: Option<Name>,
    /// The nearest class that has a name.
    pub named: Name,
    /// The top-level item that declares it.
    pub item: Name,
    pub fields: Vec<Field>,
    pub template: Template,
    /// Inherited ones too. The first is the initial one.
    pub states: Vec<Name>,
    /// Hashes of its pieces of code, by which an unnamed object is recognised after an edit.
    pub marks: Vec<u64>,
    /// Saves of version 2 lack it.
    #[serde(default)]
    pub outline: Option<BehaviourOutline>,
    #[serde(skip)]
    pub was: FormerNames,
    /// Each former name of a state, with its present one. Inherited ones too.
    #[serde(skip)]
    pub former_states: Vec<(Name, Name)>,
    #[serde(skip)]
    pub is_abstract: bool,
    #[serde(skip)]
    pub doc: String,
    #[serde(skip)]
    pub span: Span,
    #[serde(skip)]
    pub behaviour: Behaviour,
}

impl Class {
    pub fn is_named(&self) -> bool {
        self.key == self.named
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub key: Name,
    pub ty: Type,
    /// [`Value::None`] for a reference that must be given.
    pub default: Value,
    pub storage: Storage,
    #[serde(default, skip_serializing_if = "FormerNames::is_empty")]
    pub was: FormerNames,
    #[serde(skip)]
    pub read_only: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub persist: bool,
    #[serde(skip)]
    pub required: bool,
    #[serde(skip)]
    pub min: Option<f64>,
    #[serde(skip)]
    pub max: Option<f64>,
    #[serde(skip)]
    pub doc: String,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Storage {
    Column,
    /// Worked out by the engine when read.
    Computed,
    /// The hidden count of a timer, a timed `goto` or a `steps`. Its two hashes recognise it after an edit.
    Clock {
        when: u64,
        what: u64,
    },
}

/// One layer of authored content: what a class or an object says on top of what it inherits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Template {
    pub settings: Box<[Setting]>,
    pub parts: Box<[Part]>,
    /// The inherited parts that it drops.
    pub removed: Box<[Name]>,
    /// Of each setting's name.
    #[serde(skip)]
    pub spans: Box<[Span]>,
}

impl Hash for Template {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.settings, &self.parts, &self.removed).hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Setting {
    pub field: Name,
    /// The way into a struct or map, when only one member or entry is set.
    pub members: Box<[Name]>,
    pub value: Value,
}

/// An object as authored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub name: Option<Name>,
    pub class: Name,
    /// It is one more layer on the inherited part of this name, not a new part.
    pub refines: bool,
    pub template: Template,
    #[serde(skip)]
    pub was: FormerNames,
    #[serde(skip)]
    pub span: Span,
}

/// Leaves out what depends on the part's position, which includes an unnamed subclass's key.
impl Hash for Part {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.name, keys::title(self.class), &self.template).hash(state);
    }
}

impl Part {
    /// An object of which nothing more is said.
    pub fn plain(name: Option<Name>, class: Name) -> Self {
        Self {
            name,
            class,
            refines: false,
            template: Template::default(),
            was: FormerNames::default(),
            span: Span::default(),
        }
    }

    /// Equal, wherever the two stand in their files.
    pub fn says_the_same(&self, other: &Self) -> bool {
        (self.name, self.class, self.refines) == (other.name, other.class, other.refines)
            && self.template.says_the_same(&other.template)
    }
}

impl Template {
    pub fn says_the_same(&self, other: &Self) -> bool {
        self.settings == other.settings && self.has_the_parts_of(other)
    }

    /// The parts of each that lie between those with which both begin and end.
    pub fn differing_parts(&self, other: &Self) -> (std::ops::Range<usize>, std::ops::Range<usize>) {
        let (a, b, same) = (&self.parts, &other.parts, |(a, b): &(&Part, &Part)| a.says_the_same(b));
        let head = a.iter().zip(b).take_while(same).count();
        let tail = a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(same).count();
        (head..a.len() - tail, head..b.len() - tail)
    }

    pub fn has_the_parts_of(&self, other: &Self) -> bool {
        self.removed == other.removed
            && self.parts.len() == other.parts.len()
            && self.parts.iter().zip(&other.parts).all(|(a, b)| a.says_the_same(b))
    }
}
