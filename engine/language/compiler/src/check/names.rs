//! What a bare name means. Content's names come first: locals, `self`, the enclosing objects, the project. Then
//! native members, and then the engine's own items.

use lindwurm_base::{Code, Name, Span, name, native};
use lindwurm_program::{Type, Value};

use super::Checker;
use crate::definitions::constant;
use crate::files::Kind as ItemKind;
use crate::index::{self, Definition, definition};
use crate::interface::{Member, interface, member, traits};
use crate::outline::{class_of_object, is_a, named_class};
use crate::typed::{Kind, Typed};
use crate::viewpoint::Viewpoint;

/// How far a search reaches: `project.name` and `builtin.name` each look in one place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Everywhere,
    Project,
    Builtin,
}

/// One place to look for a name.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    /// The content or native members of the object this many levels out from `self`.
    Object {
        up: usize,
        native: bool,
    },
    Item(Definition),
}

impl Checker<'_, '_> {
    pub(super) fn stops(&self, name: Name, reach: Reach) -> Vec<Stop> {
        let db = self.cx.db;
        let objects = |native| (0..self.scope.len()).map(move |up| Stop::Object { up, native });
        let project = || self.cx.viewpoint.find_own(db, name).map(Stop::Item);
        let builtin = || objects(true).chain(definition(db, Name::native(name.as_str())).map(Stop::Item));
        match reach {
            Reach::Everywhere => objects(false).chain(project()).chain(builtin()).collect(),
            Reach::Project => project().into_iter().collect(),
            Reach::Builtin => builtin().collect(),
        }
    }

    pub(super) fn class_at(&self, up: usize) -> Name {
        self.scope[self.scope.len() - 1 - up]
    }

    pub(super) fn object_at(&mut self, up: usize, span: Span) -> Typed {
        (1..=up).fold(self.locals.read(0, span), |inner, up| {
            Kind::Encloser(inner.into()).of(Type::Object(self.class_at(up)), span)
        })
    }

    /// A constant or struct of the class whose constant this is.
    pub(super) fn earlier_member(&self, name: Name) -> Option<Member> {
        self.constant?.iter().find_map(|members| members.get(&name)).cloned()
    }

    pub(super) fn name(&mut self, name: Name, expected: Option<&Type>, span: Span) -> Typed {
        if let Some(local) = self.locals.find(name) {
            self.mention_local(local, span);
            return self.locals.read(local, span);
        }
        if name == name!("self") && !self.scope.is_empty() {
            return self.object_at(0, span);
        }
        self.find_value(name, Reach::Everywhere, span)
            .or_else(|| super::lambdas::named(self, name, expected, span))
            .unwrap_or_else(|| self.unknown_name(name, expected, span))
    }

    pub(super) fn find_value(&mut self, name: Name, reach: Reach, span: Span) -> Option<Typed> {
        match self.earlier_member(name).filter(|_| reach == Reach::Everywhere) {
            Some(Member::Const(ty, value)) => {
                if let Some(class) = self.cx.notes.as_ref().and_then(|notes| notes.class) {
                    self.cx.mention_member(span, class, name.as_str(), &Member::Const(ty.clone(), value.clone()));
                }
                return Some(Kind::Literal(value).of(ty, span));
            }
            Some(Member::Broken) => return Some(self.broken(span)),
            _ => {}
        }
        for stop in self.stops(name, reach) {
            let found = match stop {
                Stop::Object { up, native } => {
                    let found = self.cx.member(self.class_at(up), name);
                    let member = if native { &found.native } else { &found.own };
                    member.as_ref().and_then(|member| {
                        let (object, class) = (self.object_at(up, span), self.class_at(up));
                        self.cx.mention_member(span, class, name.as_str(), member);
                        self.member_of_object(object, member, span)
                    })
                }
                Stop::Item(item) => self.item_value(item, span),
            };
            if found.is_some() {
                return found;
            }
        }
        let game = index::game(self.cx.db).and_then(|game| definition(self.cx.db, game));
        let game = (name == name!("game"))
            .then(|| game.and_then(|game| self.item_value(game, span)).unwrap_or_else(|| self.broken(span)))?;
        // The engine's code and a library's must not see the members by which a game hides the engine's.
        let is_own = matches!(self.cx.viewpoint, Viewpoint::Schema | Viewpoint::Library(_)) && game.ty != Type::Error;
        Some(if is_own { Typed { ty: Type::Object(native!("Game")), ..game } } else { game })
    }

    fn item_value(&mut self, item: Definition, span: Span) -> Option<Typed> {
        let (db, name) = (self.cx.db, item.name());
        let value = match item.kind {
            ItemKind::Object => {
                Kind::Global(name).of(class_of_object(db, name).map_or(Type::Error, Type::Object), span)
            }
            ItemKind::Class => Kind::Literal(Value::Class(name)).of(Type::Class(name), span),
            ItemKind::Const => {
                let (ty, value) = constant(db, name).clone();
                Kind::Literal(value).of(ty, span)
            }
            ItemKind::Broken => self.broken(span),
            _ => return None,
        };
        self.cx.depend(name, lindwurm_program::Relation::Refers, span);
        Some(value)
    }

    /// Whether an error may be hiding a member of `self` or of what encloses it.
    pub(super) fn scope_is_open(&mut self, name: Name) -> bool {
        self.scope.iter().any(|&class| self.cx.member(class, name).is_open) || index::may_be_lost(self.cx.db, name)
    }

    /// The way to a member of this name, if some scene has one.
    pub(super) fn scene_with(&self, name: Name) -> Option<String> {
        const MOST_SCENES: usize = 50;
        let db = self.cx.db;
        let scenes = index::objects_of(db, native!("Scene")).iter().take(MOST_SCENES);
        scenes.filter(|_| self.constant.is_none() && self.cx.wants_suggestions()).find_map(|&scene| {
            Some(match member(db, (*class_of_object(db, scene))?, name).own.as_ref()? {
                Member::Part(part) => format!(
                    "`{name}` is a part of the scene `{scene}`, which only that scene's own markup sees; \
                     hold it in a field, or find it with `first({})`",
                    named_class(db, part.class?)
                ),
                _ => format!("the scene `{scene}` has one: write `{scene}.{name}`"),
            })
        })
    }

    pub(super) fn unknown_name(&mut self, name: Name, expected: Option<&Type>, span: Span) -> Typed {
        let (db, word) = (self.cx.db, name.as_str());
        self.want_name(name, expected);
        let habit = match word {
            "null" | "nil" | "None" | "NULL" | "undefined" => Some("none".to_owned()),
            "True" | "False" => Some(word.to_lowercase()),
            "this" if !self.scope.is_empty() => Some("self".to_owned()),
            _ => match expected.map(Type::without_optional) {
                Some(Type::Enum(shape)) if shape.words.contains(&name) => Some(format!(".{word}")),
                _ => None,
            },
        };
        let is_method = self.scope.iter().any(|&class| self.cx.member(class, name).method().is_some());
        let other = self
            .cx
            .peek(name)
            .filter(|found| !found.name().is_native() || found.kind != ItemKind::Function)
            .map(|found| found.kind);
        let mut known = Vec::new();
        if self.cx.wants_suggestions() {
            known = self.cx.known_names(word, |kind| {
                matches!(kind, ItemKind::Object | ItemKind::Class | ItemKind::Const | ItemKind::Enum)
            });
            known.extend(self.locals.names().chain(["game"]));
            known
                .extend(self.scope.iter().flat_map(|&class| interface(db, class).members.keys().map(|key| key.bare())));
        }
        let parts = self.scope.iter().rev().flat_map(|&class| traits(db, class).parts.iter().flatten()).take(1000);
        let mut holders = parts.filter(|part| part.class.is_some_and(|class| member(db, class, name).own.is_some()));
        let holder = self.cx.wants_suggestions().then(|| holders.find_map(|part| part.name)).flatten();
        let scene = self.scene_with(name);
        let elsewhere = self.cx.elsewhere(name);
        let is_an_enum = |(first, _): &(&str, &str)| self.cx.peek(Name::new(first)).is_some();
        let habit =
            habit.or(word.split_once("::").filter(is_an_enum).map(|(first, second)| format!("{first}.{second}")));
        let follows = self.scope_is_open(name) && habit.is_none();
        let error = self.cx.report_unless(
            follows,
            Code::UnknownName,
            span,
            format!("there is no `{}` here", lindwurm_base::words::shortened(word)),
        );
        error.note = elsewhere;
        match (word, other) {
            _ if let Some(meant) = habit => _ = error.rewrite(meant),
            _ if is_method || other == Some(ItemKind::Function) => {
                error.message = format!("`{word}` is a function, and is not called here");
                error.help(format!("call it: `{word}(…)`"));
            }
            (_, Some(kind)) => error.message = format!("`{word}` is {}, not a value", kind.noun()),
            ("self" | "super", _) => {
                _ = error.help("only code inside a class or object has one; `super` is used as `super.method()`");
            }
            ("dt", _) => _ = error.help("`dt` is the parameter of `on tick`; elsewhere write `DT`"),
            ("Math" | "math" | "Mathf", _) => _ = error.help("the maths functions stand alone: `sqrt(x)`"),
            _ if let Some(holder) = holder => _ = error.help(format!("`{holder}` has one: write `{holder}.{word}`")),
            _ if let Some(help) = scene => _ = error.help(help),
            _ if error.suggest(word, known) => {}
            _ if self.scope.len() == 1 && is_a(db, self.scope[0], native!("Scene")) => {
                _ = error.help(
                    "a part within another is named through its holders, which need names, as in `menu.play`; \
                     a new variable is declared with `let` or `var`, and a field with `field`",
                );
            }
            _ => _ = error.help("a new variable is declared with `let` or `var`, and a field with `field`"),
        }
        self.broken(span)
    }
}
