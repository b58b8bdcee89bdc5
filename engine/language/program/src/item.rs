use std::sync::Arc;

use lindwurm_base::{Anchor, Name, Span};

use crate::code::Function;
use crate::{Callee, Class, EnumType, Part, Signature, StructType, Type, Value, keys};

/// One top-level declaration, compiled: the unit in which a program is shared and compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub name: Name,
    pub anchor: Anchor,
    /// Of its name.
    pub span: Span,
    pub doc: String,
    pub kind: ItemKind,
    /// A function's or an event's former names.
    pub was: crate::migration::FormerNames,
    /// Its own class, if it has one, and those of the objects inside it.
    pub classes: Vec<Arc<Class>>,
    /// Its lambdas, the code in its markup's values, and the generic functions that it calls, with their types filled in.
    pub inner: Vec<Arc<Function>>,
    /// Its edges in the dependency graph, in order of first mention.
    pub uses: Vec<Use>,
    pub files: Vec<FileUse>,
    /// The fields to which its markup gives a value, anywhere in it.
    pub sets: Vec<Name>,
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
        keys::file_object(self.path, self.reader)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    pub title: String,
    pub object: Part,
    pub steps: Vec<TestStep>,
    /// It is only there for other Tests to `run`.
    pub is_abstract: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TestStep {
    pub action: TestAction,
    pub span: Span,
    /// Where it is written, if that is in an abstract Test and `span` is the `run` that leads there.
    pub shared: Option<lindwurm_base::Place>,
}

impl Test {
    /// Those inside an `if` or a `while` too, once however often a `repeat` has them.
    pub fn all_steps(&self) -> Vec<&TestStep> {
        let (mut all, mut seen, mut next) = (Vec::from_iter(&self.steps), rustc_hash::FxHashSet::default(), 0);
        while let Some(&step) = all.get(next) {
            if let TestAction::If { steps, .. } | TestAction::While { steps, .. } = &step.action
                && seen.insert(steps.as_ptr())
            {
                all.extend(steps.iter());
            }
            next += 1;
        }
        all
    }
}

/// Code that runs as if inside whichever scene is current, and so is compiled only when it is due.
pub type Snippet = Arc<str>;

#[derive(Clone, Debug, PartialEq)]
pub enum TestAction {
    Step(u64),
    Do(Snippet),
    Expect(Snippet),
    Until {
        holds: Snippet,
        seconds: f64,
    },
    Press {
        action: Name,
        player: u8,
    },
    Hold {
        action: Name,
        player: u8,
    },
    Release {
        action: Name,
        player: u8,
    },
    Tilt {
        axis: Name,
        value: f64,
        player: u8,
    },
    Click(Snippet),
    ClickAtPointer,
    Drag {
        from: Snippet,
        to: Snippet,
    },
    Point([f32; 2]),
    /// At an entity, or at a point of the scene or of the window.
    PointAt(Snippet),
    LooksLike(Name),
    If {
        holds: Snippet,
        steps: Arc<[TestStep]>,
    },
    While {
        holds: Snippet,
        seconds: f64,
        steps: Arc<[TestStep]>,
    },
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
            was: Default::default(),
            classes: Vec::new(),
            inner: Vec::new(),
            uses: Vec::new(),
            files: Vec::new(),
            sets: Vec::new(),
            objects: (0, 0),
            broken: false,
        }
    }

    pub fn object(&self) -> Option<&Part> {
        if let ItemKind::Object(part) = &self.kind { Some(part) } else { None }
    }

    /// An enum's words.
    pub fn words(&self) -> &[Name] {
        match &self.kind {
            ItemKind::Enum(shape) => &shape.words,
            ItemKind::Struct(shape) => shape.words().map_or(&[], |shape| &shape.words),
            _ => &[],
        }
    }

    pub fn functions(&self) -> Vec<&Arc<Function>> {
        let overloads = if let ItemKind::Function(overloads) = &self.kind { &overloads[..] } else { &[] };
        let own = overloads.iter().filter_map(|(_, callee, _)| callee.script());
        own.chain(self.classes.iter().flat_map(|class| class.behaviour.functions())).chain(&self.inner).collect()
    }

    pub fn noun(&self) -> &'static str {
        match self.kind {
            ItemKind::Class => "class",
            ItemKind::Object(_) => "object",
            ItemKind::Test(_) => "test",
            ItemKind::Enum(_) => "enum",
            ItemKind::Struct(ref shape) if shape.words().is_some() => "enum",
            ItemKind::Struct(_) => "struct",
            ItemKind::Event(..) => "event",
            ItemKind::Const(..) => "constant",
            ItemKind::Function(_) => "function",
        }
    }
}
