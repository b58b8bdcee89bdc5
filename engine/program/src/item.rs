use std::sync::Arc;

use lindwurm_base::{Anchor, Name, Span, native};

use crate::code::Function;
use crate::{Callee, Class, EnumType, Part, Signature, StructType, Type, Value};

/// One top-level declaration, compiled: the unit in which a program is shared and compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub name: Name,
    pub anchor: Anchor,
    /// Of its name.
    pub span: Span,
    pub doc: String,
    pub kind: ItemKind,
    /// Its own class, if it has one, and those of the objects inside it.
    pub classes: Vec<Arc<Class>>,
    /// Its edges in the dependency graph, in order of first mention.
    pub uses: Vec<Use>,
    pub files: Vec<FileUse>,
    /// How many objects it declares, and how deep they nest.
    pub objects: (u64, u32),
    /// It has errors, so parts of it are placeholders.
    pub broken: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ItemKind {
    Class,
    Object(Part),
    Test(Test),
    Enum(Arc<EnumType>),
    Struct(Arc<StructType>),
    /// Its fields, and the classes that the engine sends it to; none if it goes to all.
    Event(Arc<StructType>, Vec<Name>),
    Const(Type, Value),
    /// Library functions may have several signatures; a game's own have one.
    Function(Vec<(Arc<Signature>, Callee, String)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub item: Name,
    pub relation: Relation,
    /// Of the first mention.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Extends,
    /// It has this many objects of the class, the deepest so many levels down. A top-level object is at level 0.
    Contains {
        count: u32,
        depth: u32,
    },
    Refers,
}

/// A file that an item names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileUse {
    pub path: Name,
    /// The native class whose field names it, which tells what kind of file it must be.
    pub reader: Name,
    /// The path stood for an object of that class, which goes by the name [`FileUse::object_name`].
    pub implicit: bool,
    pub span: Span,
}

impl FileUse {
    pub fn object_name(&self) -> Name {
        Name::new(&format!("{}#{}", self.path.as_str().replace('|', "_"), self.reader))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    pub title: String,
    pub object: Part,
    pub steps: Vec<TestStep>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TestStep {
    pub action: TestAction,
    pub span: Span,
}

/// Code that runs as if inside whichever scene is current, and so is compiled only when it is due.
pub type Snippet = Arc<str>;

#[derive(Clone, Debug, PartialEq)]
pub enum TestAction {
    Step(u64),
    Do(Snippet),
    Expect(Snippet),
    Until { holds: Snippet, seconds: f64 },
    Press { action: Name, player: u8 },
    Hold { action: Name, player: u8 },
    Release { action: Name, player: u8 },
    Tilt { axis: Name, value: f64, player: u8 },
    Click(Snippet),
    Point([f32; 2]),
    LooksLike(Name),
}

impl Item {
    /// An item with no source, such as a save brings or a path stands for.
    pub fn bare(name: Name, kind: ItemKind) -> Self {
        Self {
            name,
            anchor: Anchor::Nowhere,
            span: Span::default(),
            doc: String::new(),
            kind,
            classes: Vec::new(),
            uses: Vec::new(),
            files: Vec::new(),
            objects: (0, 0),
            broken: false,
        }
    }

    pub fn object(&self) -> Option<&Part> {
        if let ItemKind::Object(part) = &self.kind { Some(part) } else { None }
    }

    /// An enum's words.
    pub fn words(&self) -> &[Name] {
        if let ItemKind::Enum(shape) = &self.kind { &shape.words } else { &[] }
    }

    pub fn functions(&self) -> Vec<&Arc<Function>> {
        match &self.kind {
            ItemKind::Function(overloads) => overloads.iter().filter_map(|(_, callee, _)| callee.script()).collect(),
            _ => self.classes.iter().flat_map(|class| class.behaviour.functions()).collect(),
        }
    }

    /// Whether the dependency graph is the same with either, leaving aside uses of the library, which never changes.
    pub fn has_the_edges_of(&self, other: &Self) -> bool {
        // Naming a class, or `instantiate`, can make the project's own items used.
        let counts = |used: &&Use| {
            !used.item.is_native()
                || used.item.bare().starts_with(char::is_uppercase)
                || used.item == native!("instantiate")
        };
        self.has_edges_of(other, counts)
    }

    /// Whether both extend and contain the same.
    pub fn has_the_structure_of(&self, other: &Self) -> bool {
        self.has_edges_of(other, |used| used.relation != Relation::Refers)
    }

    fn has_edges_of(&self, other: &Self, counts: fn(&&Use) -> bool) -> bool {
        let edge = |used: &Use| (used.item, used.relation);
        self.objects == other.objects
            && self.uses.iter().filter(counts).map(edge).eq(other.uses.iter().filter(counts).map(edge))
    }

    /// Its bindings and rules, and what those or other code can call: all but handlers, timers and the like.
    pub fn callable_functions(&self) -> Vec<&Arc<Function>> {
        if matches!(self.kind, ItemKind::Function(_)) {
            return self.functions();
        }
        let behaviours = self.classes.iter().map(|class| &class.behaviour);
        let methods = behaviours.clone().flat_map(|own| &own.methods).filter_map(|method| method.callee.script());
        behaviours.flat_map(|own| own.pure_functions()).map(|(_, function)| function).chain(methods).collect()
    }

    /// Whether the order of bindings is the same with either.
    pub fn has_the_reads_of(&self, other: &Self) -> bool {
        let reads = |function: &&Arc<Function>| {
            let calls: Vec<_> = function.effects.calls.iter().map(|(call, _)| *call).collect();
            (function.name, function.effects.reads.clone(), calls)
        };
        let heads = |class: &Arc<Class>| {
            let targets: Vec<_> =
                class.behaviour.bindings.iter().map(|binding| (binding.target, binding.holder)).collect();
            (class.key, class.base, targets)
        };
        self.classes.iter().map(heads).eq(other.classes.iter().map(heads))
            && self.callable_functions().iter().map(reads).eq(other.callable_functions().iter().map(reads))
    }

    /// Whether the two differ at most in their handlers, so that they are the same to whatever judges objects as
    /// they are authored.
    pub fn is_authored_like(&self, other: &Self) -> bool {
        let marks = |item: &Self| {
            item.callable_functions().iter().map(|function| (function.name, function.fingerprint)).collect::<Vec<_>>()
        };
        let terms = |class: &Class| {
            let fields = class.fields.iter().map(|field| (field.min, field.max, field.required, field.persist));
            (class.is_abstract, fields.collect::<Vec<_>>(), class.behaviour.rules.len())
        };
        !self.classes.is_empty()
            && crate::change::same_objects(self, other)
            && self.classes.iter().map(|class| terms(class)).eq(other.classes.iter().map(|class| terms(class)))
            && marks(self) == marks(other)
            // A constant that such code names is part of it.
            && self.callable_functions().iter().zip(other.callable_functions()).all(|(a, b)| a.listing() == b.listing())
    }

    pub fn has_the_behaviour_of(&self, other: &Self) -> bool {
        self.classes.iter().map(|class| &class.behaviour).eq(other.classes.iter().map(|class| &class.behaviour))
    }

    pub fn noun(&self) -> &'static str {
        match self.kind {
            ItemKind::Class => "class",
            ItemKind::Object(_) => "object",
            ItemKind::Test(_) => "test",
            ItemKind::Enum(_) => "enum",
            ItemKind::Struct(_) => "struct",
            ItemKind::Event(..) => "event",
            ItemKind::Const(..) => "constant",
            ItemKind::Function(_) => "function",
        }
    }
}
