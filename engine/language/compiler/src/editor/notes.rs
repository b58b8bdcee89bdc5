//! What the passes over an item tell an editor as they go. Every hook does nothing unless notes are being taken.

use std::sync::Arc;

use lindwurm_base::words::snake_case;
use lindwurm_base::{Anchor, Name, Span};
use lindwurm_program::{Signature, Type};

use super::{Mention, Sort, Symbol};
use crate::context::Context;
use crate::db::Db;
use crate::files::Kind;
use crate::index::definition;
use crate::interface::{Member, PartSignature};
use crate::outline::named_class;

/// The word that stands in for the one being typed.
pub const CURSOR: &str = "zzcursorzz";

/// Where a setting's name stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Position {
    /// It begins a line of a class or object, where keywords and objects may stand too.
    Line,
    Property,
    AfterPart,
    Bound,
}

/// What would do in place of the [`CURSOR`].
pub(crate) enum Wanted {
    TopLevel,
    Items(Kind),
    Patchable,
    Subclasses(Name),
    /// The classes that an object of this one can hold.
    Parts(Name),
    Events {
        class: Name,
        in_state: bool,
    },
    Setting(Name, Position),
    Removable(Name),
    Keywords(Vec<String>),
    /// A keyword's arguments; true if it is to be written as a property.
    Arguments(Vec<&'static str>, bool),
    /// The members of a struct or event in markup, likewise.
    Members(Type, bool),
    /// A value in markup, with the class whose field takes it.
    Value {
        ty: Type,
        scope: Vec<Name>,
        reader: Option<Name>,
    },
    Null,
    /// What only an `await` can name.
    Awaited,
    Types(Vec<Type>),
    Name {
        scope: Vec<Name>,
        locals: Vec<(Name, Type)>,
        expected: Option<Type>,
    },
    /// What follows a dot in script.
    Reach(Type),
    Methods(Option<Name>),
    Words(Type),
    Labels(Vec<(Symbol, Type)>),
}

#[derive(Clone, Debug)]
pub struct CallNote {
    pub callee: Symbol,
    /// From the end of the name to the closing bracket.
    pub span: Span,
    pub signatures: Vec<Arc<Signature>>,
    /// How many parameters the value before the dot fills.
    pub receivers: usize,
    /// Each with its label.
    pub arguments: Vec<(Option<Name>, Span)>,
}

#[derive(Default)]
pub struct Notes {
    pub mentions: Vec<Mention>,
    pub calls: Vec<CallNote>,
    /// In sRGB.
    pub colors: Vec<(Span, [f32; 4])>,
    /// The strings in markup that are code.
    pub code: Vec<Span>,
    pub(crate) wanted: Vec<Wanted>,
    /// The class whose members are being declared.
    pub(crate) class: Option<Name>,
}

impl Notes {
    /// Takes over those of `other`'s notes for which `moved` gives a span.
    pub(crate) fn absorb(&mut self, other: Self, moved: impl Fn(Span) -> Option<Span>) {
        let call = |call: CallNote| {
            let arguments = call.arguments.iter().filter_map(|&(label, span)| Some((label, moved(span)?))).collect();
            Some(CallNote { span: moved(call.span)?, arguments, ..call })
        };
        self.calls.extend(other.calls.into_iter().filter_map(call));
        self.mentions
            .extend(other.mentions.into_iter().filter_map(|old| Some(Mention { span: moved(old.span)?, ..old })));
        self.colors.extend(other.colors.into_iter().filter_map(|(span, color)| Some((moved(span)?, color))));
        self.code.extend(other.code.into_iter().filter_map(&moved));
        self.wanted.extend(other.wanted);
    }
}

impl Context<'_> {
    /// Notes a use of a name. What it gives can be told more.
    pub fn mention(&mut self, span: Span, symbol: impl FnOnce(&dyn Db) -> Option<Symbol>) -> Option<&mut Mention> {
        let mentions = &mut self.notes.as_mut()?.mentions;
        Some(mentions.push_mut(Mention {
            span,
            symbol: symbol(self.db)?,
            declares: false,
            is_implied: false,
            ty: None,
            through: None,
            setting: None,
            named_after: None,
        }))
    }

    pub fn mention_item(&mut self, span: Span, name: Name) -> Option<&mut Mention> {
        let is_path = || name.bare().contains(['.', '/']) && !name.as_str().starts_with("Game#");
        self.mention(span, |db| {
            definition(db, name).filter(|_| !is_path()).and_then(|found| Symbol::of_item(found.kind, name))
        })
    }

    pub fn mention_keyword(&mut self, span: Span, word: &str) {
        self.mention(span, |_| Some(Symbol::alone(Sort::Keyword, Name::new(&snake_case(word)))));
    }

    /// A struct's or event's member, an enum's word, or a parameter.
    pub fn mention_within(
        &mut self,
        span: Span,
        sort: Sort,
        owner: Name,
        name: Name,
        ty: Option<&Type>,
    ) -> Option<&mut Mention> {
        let mention = self.mention(span, |_| Some(Symbol::within(sort, owner, name)))?;
        mention.ty = ty.cloned();
        Some(mention)
    }

    pub fn mention_member(&mut self, span: Span, class: Name, name: &str, member: &Member) -> Option<&mut Mention> {
        let db = self.db;
        let mention = self.mention(span, |db| Symbol::of_member(db, class, Name::new(name), member))?;
        mention.through = Some(named_class(db, class));
        match *member {
            Member::Field(ref field) => mention.ty = Some(field.ty.clone()),
            Member::Const(ref ty, _) => mention.ty = Some(ty.clone()),
            Member::Part(PartSignature { name: Some(name), class: Some(class), .. }) => {
                let class = named_class(db, class);
                mention.ty = Some(Type::Object(class));
                mention.named_after = Some(class)
                    .filter(|class| snake_case(lindwurm_program::keys::unqualified(*class)) == name.as_str());
            }
            _ => {}
        }
        Some(mention)
    }

    pub fn mention_setting(&mut self, span: Span, class: Name, name: &str, member: &Member) {
        let item = if let Anchor::Item(id) = self.anchor { Some(id.name) } else { None };
        if let Some(mention) = self.mention_member(span, class, name, member) {
            mention.setting = item.map(|item| (item, span));
        }
    }

    /// Makes the mention that was just noted a declaration.
    pub fn declared(mention: Option<&mut Mention>) {
        if let Some(mention) = mention {
            mention.declares = true;
        }
    }

    pub fn note_color(&mut self, span: Span, color: [f32; 4]) {
        if let Some(notes) = &mut self.notes {
            notes.colors.push((span, color));
        }
    }

    pub fn is_at_cursor(&self, written: &str) -> bool {
        self.notes.is_some() && written.contains(CURSOR)
    }

    /// If the cursor is in `written`, says what would do there.
    pub fn want(&mut self, written: &str, wanted: impl FnOnce() -> Wanted) {
        if let Some(notes) = self.notes.as_mut().filter(|_| written.contains(CURSOR)) {
            notes.wanted.push(wanted());
        }
    }

    /// As [`Self::want`], unless a caller has known better.
    pub fn want_at_least(&mut self, written: &str, wanted: impl FnOnce() -> Wanted) {
        if self.notes.as_ref().is_some_and(|notes| notes.wanted.is_empty()) {
            self.want(written, wanted);
        }
    }
}
