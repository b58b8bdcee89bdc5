//! Field values in classes and objects, dotted ones too.

use lindwurm_base::words::{same_word, shortened};
use lindwurm_base::{Code, Name, Place, Span, native};
use lindwurm_program::{ListChange, StructKind};
use lindwurm_program::{Part, Setting, Template, Type, Value, keys};
use lindwurm_syntax::{Node, Reading};

use super::{Lowering, Values};
use crate::editor::{Position, Sort, Wanted};
use crate::interface::{Access, FieldSignature, Member, PartSignature, interface, member_place};
use crate::keyword::{self, Given, IN_CLASS};
use crate::outline::{lineage, named_class, real_class};

/// A template in the making.
pub(super) struct Draft {
    /// The static class whose fields it sets.
    class: Name,
    /// The part that it is the template of, with an empty one as yet.
    pub head: Option<Part>,
    settings: Vec<(Setting, Span)>,
    /// The field and the first member of each, so that a long map needs no search for rivals.
    set: rustc_hash::FxHashSet<(Name, Option<Name>)>,
    pub parts: Vec<Draft>,
    pub removed: Vec<Name>,
    /// Fields whose value has an error.
    attempted: Vec<Name>,
    /// Its head has its whole template.
    is_finished: bool,
}

impl Draft {
    pub fn new(class: Name) -> Self {
        Self {
            class,
            head: None,
            settings: Vec::new(),
            set: Default::default(),
            parts: Vec::new(),
            removed: Vec::new(),
            attempted: Vec::new(),
            is_finished: false,
        }
    }

    /// One that has been a draft before. Dotted names may still add to it.
    pub fn finished(part: Part) -> Self {
        Self { is_finished: true, head: Some(part), ..Self::new(native!("Object")) }
    }

    /// Takes it apart again. `class` is its static class.
    fn reopen(&mut self, class: Name) {
        let Some(head) = self.head.as_mut().filter(|_| std::mem::take(&mut self.is_finished)) else { return };
        let Template { settings, parts, removed, spans } = std::mem::take(&mut head.template);
        self.class = class;
        self.set = settings.iter().map(|setting| (setting.field, setting.members.first().copied())).collect();
        self.settings = settings.into_iter().zip(spans).collect();
        self.parts = parts.into_iter().map(Self::finished).collect();
        self.removed = removed.into();
    }

    /// The layer that it lays on one of its parts, which is begun if there is none. `None` if the part is broken.
    pub fn of_part(&mut self, db: &dyn crate::db::Db, part: PartSignature, span: Span) -> Option<&mut Self> {
        let (class, name) = part.class.zip(part.name)?;
        let known =
            self.parts.iter().rposition(|known| known.head.as_ref().is_some_and(|head| head.name == Some(name)));
        let at = known.unwrap_or_else(|| {
            let head = Some(Part { refines: true, span, ..Part::plain(Some(name), real_class(db, class)) });
            self.parts.push(Self { head, ..Self::new(class) });
            self.parts.len() - 1
        });
        self.parts[at].reopen(class);
        Some(&mut self.parts[at])
    }

    /// Gives a field a value that comes before all that is written. Of a map, the entries that are written stay.
    pub fn lay_under(&mut self, field: Name, value: Value, span: Span) {
        let written =
            self.settings.iter_mut().find(|(setting, _)| setting.field == field && setting.members.is_empty());
        match (written.map(|(setting, _)| &mut setting.value), value) {
            (Some(Value::Map(own)), Value::Map(others)) => {
                let keys: rustc_hash::FxHashSet<_> = own.iter().map(|(key, _)| key.as_str()).collect();
                let others = others.iter().filter(|(key, _)| !keys.contains(&key.as_str()));
                *own = own.iter().chain(others).cloned().collect();
            }
            (Some(_), _) => {}
            (None, value) => self.settings.insert(0, (Setting { field, members: Box::default(), value }, span)),
        }
    }

    pub fn sets(&self, field: Name) -> bool {
        self.attempted.contains(&field) || self.settings.iter().any(|(setting, _)| setting.field == field)
    }

    pub fn finish(self) -> Template {
        // Each is made at its size: one that was shrunk would leave a hole for every object of the project.
        fn exactly<T>(items: impl ExactSizeIterator<Item = T>) -> Box<[T]> {
            let mut all = Vec::with_capacity(items.len());
            all.extend(items);
            all.into()
        }
        Template {
            spans: exactly(self.settings.iter().map(|&(_, span)| span)),
            settings: exactly(self.settings.into_iter().map(|(setting, _)| setting)),
            parts: exactly(self.parts.into_iter().map(Self::finish_part)),
            removed: self.removed.into(),
        }
    }

    pub fn finish_part(mut self) -> Part {
        let head = self.head.take().unwrap_or(Part::plain(None, self.class));
        if self.is_finished { head } else { Part { template: self.finish(), ..head } }
    }
}

/// What is left to resolve of a dotted name.
#[derive(Clone, Copy)]
struct Dotted<'t> {
    node: Node<'t>,
    /// Where in the name it starts.
    at: usize,
}

impl<'t> Dotted<'t> {
    /// The next word, its span, and what follows it.
    fn next(self) -> (&'t str, Span, Option<Self>) {
        let name = self.node.name();
        let rest = &name.text()[self.at..];
        let skip = if rest.starts_with("builtin.") { "builtin.".len() } else { 0 };
        let length = rest[skip..].find('.').map_or(rest.len(), |dot| skip + dot);
        let span = if length == name.text().len() { name.span() } else { name.code().span(self.at..self.at + length) };
        (&rest[..length], span, (length < rest.len()).then_some(Self { at: self.at + length + 1, ..self }))
    }
}

/// `items.add` or `items.remove`, of a list or a set.
fn list_change(ty: &Type, rest: Dotted) -> Option<ListChange> {
    let ((word, _, None), true) = (rest.next(), matches!(ty, Type::List(_)) || ty.as_kind(StructKind::Set).is_some())
    else {
        return None;
    };
    [("add", ListChange::Add), ("remove", ListChange::Remove)]
        .into_iter()
        .find(|(own, _)| same_word(word, own))
        .map(|(_, change)| change)
}

impl Lowering<'_, '_> {
    /// `depth` is how many parts below the object being lowered `draft` is.
    pub fn setting(&mut self, draft: &mut Draft, node: Node, depth: u16) {
        self.dotted_setting(draft, Dotted { node, at: 0 }, depth);
    }

    fn dotted_setting(&mut self, draft: &mut Draft, name: Dotted, depth: u16) {
        let (word, span, rest) = name.next();
        // A view has the fields of its class, and asking that spares the view's interface.
        let real = real_class(self.cx.db, draft.class);
        let member =
            self.cx.markup_member(real, word).filter(|member| !matches!(member, Member::Part(_) | Member::Inner(_)));
        let member = member.or_else(|| self.cx.markup_member(draft.class, word));
        if let Some(member) = member {
            self.cx.mention_setting(span, draft.class, word, member);
        }
        self.cx.want(word, || match () {
            () if name.node.is_property() => Wanted::Setting(draft.class, Position::Property),
            () => Wanted::Setting(draft.class, if depth > 0 { Position::AfterPart } else { Position::Line }),
        });
        match member {
            Some(Member::Field(field)) => {
                draft.attempted.push(field.key);
                if self.may_author(field, span) {
                    self.member_setting(draft, field, (Vec::new(), &field.ty), name.node, rest, depth);
                }
            }
            Some(Member::Part(part)) => self.part_setting(draft, *part, (name.node, span), rest, depth),
            Some(Member::Inner(path)) => {
                if let Some((&last, holders)) =
                    self.cx.parts_along(draft.class, path).as_deref().and_then(<[_]>::split_last)
                    && let Some(holder) =
                        holders.iter().try_fold(draft, |draft, &part| draft.of_part(self.cx.db, part, span))
                {
                    self.part_setting(holder, last, (name.node, span), rest, depth + holders.len() as u16);
                }
            }
            Some(Member::Inert) => {
                self.cx
                    .report(Code::NoEffect, span, format!("the legacy field `{word}` has no effect here"))
                    .help("remove it");
            }
            Some(Member::Broken) => self.cx.tainted = true,
            Some(Member::Const(..) | Member::Struct(_)) => {
                _ = self.cx.report(Code::NotAssignable, span, format!("`{word}` is not a field"));
            }
            None => self.unknown_field(draft.class, name.node, word, span),
        }
    }

    fn may_author(&mut self, field: &FieldSignature, span: Span) -> bool {
        let name = field.key;
        match field.access {
            Access::Bound(by) => {
                let place = member_place(self.cx.db, by, "bind", name);
                let is_by_a_patch = |place: Place| {
                    place.anchor == self.cx.anchor && self.cx.layer_at(place.span) > self.cx.layer_at(span)
                };
                if place.is_some_and(is_by_a_patch) {
                    return true;
                }
                let error = self.cx.report(
                    Code::NotAssignable,
                    span,
                    format!("`{name}` is bound, so this value would never be seen"),
                );
                error.help("remove it, or `bind` the field anew");
                if let Some(place) = place {
                    error.label(place, "bound here");
                }
            }
            Access::State => {
                _ = self
                    .cx
                    .report(Code::NotAssignable, span, "`state` cannot be set in markup")
                    .help("the first state is the initial one");
            }
            access if access == Access::ReadOnly || field.computed => {
                self.cx.report(
                    Code::NotAssignable,
                    span,
                    format!("`{name}` is kept by the engine, and cannot be set in markup"),
                );
            }
            _ => return true,
        }
        false
    }

    /// Sets a field, or some members of a struct field, whose others keep what they inherit.
    fn member_setting(
        &mut self,
        draft: &mut Draft,
        field: &FieldSignature,
        (members, ty): (Vec<Name>, &Type),
        node: Node,
        rest: Option<Dotted>,
        depth: u16,
    ) {
        let inner: Vec<Dotted> = match (rest, ty) {
            (Some(rest), Type::Map(pair)) if matches!(pair.0, Type::String | Type::Enum(_)) => {
                return self.entry_setting(draft, field, (members, pair), rest, depth);
            }
            (Some(rest), _) if let Some(change) = list_change(ty, rest) => {
                let (mut values, whole) =
                    (Values::within(self.cx, &self.scope, depth), FieldSignature { ty: ty.clone(), ..field.clone() });
                if let Some(value) = values.read_field(&Given::of(node), &whole) {
                    let members = members.into_iter().chain([change.member()]).collect();
                    self.add_setting(draft, Setting { field: field.key, members, value }, node.name().span());
                }
                return;
            }
            (Some(rest), _) => vec![rest],
            (None, Type::Struct(shape))
                if shape.kind == lindwurm_program::StructKind::Named
                    && shape.fields().iter().all(|member| !member.is_boxed)
                    && node.has_children()
                    && node.arguments().len() == 0
                    && ty.zero().is_some() =>
            {
                node.children().map(|node| Dotted { node, at: 0 }).collect()
            }
            (None, _) => {
                let (mut values, given) = (Values::within(self.cx, &self.scope, depth), Given::of(node));
                let Some(value) = values.read_field(&given, &FieldSignature { ty: ty.clone(), ..field.clone() }) else {
                    return;
                };
                self.warn_of_braces(field, &value, node);
                return self.add_setting(
                    draft,
                    Setting { field: field.key, members: members.into(), value },
                    node.name().span(),
                );
            }
        };
        for name in inner {
            let (word, span, rest) = name.next();
            let (owner, fields) =
                if let Type::Struct(shape) = ty { (shape.name, shape.members()) } else { (field.key, &[][..]) };
            if !fields.is_empty() {
                self.cx.want(word, || Wanted::Members(ty.clone(), name.node.is_property()));
            }
            match fields
                .iter()
                .find(|member| same_word(member.name.as_str(), word))
                .filter(|member| !member.is_boxed && ty.zero().is_some())
            {
                Some(member) => {
                    self.cx.mention_within(span, Sort::Member, owner, member.name, Some(&member.ty));
                    let members = members.iter().copied().chain([member.name]).collect();
                    self.member_setting(draft, field, (members, &member.ty), name.node, rest, depth);
                }
                None => {
                    let error = self.cx.report_unless(
                        ty.is_broken(),
                        Code::UnknownField,
                        span,
                        format!("`{}` cannot be set on its own in a `{ty}`", shortened(word)),
                    );
                    if !error.suggest(word, fields.iter().map(|member| member.name.as_str())) {
                        let or_change = if matches!(ty, Type::List(_)) {
                            format!(", or write `{0}.add` or `{0}.remove`", field.key)
                        } else {
                            String::new()
                        };
                        error.help(format!("give `{}` its whole value{or_change}", field.key));
                    }
                }
            }
        }
    }

    /// `text "Gold {gold}"` shows its braces, since only code has values in strings.
    fn warn_of_braces(&mut self, field: &FieldSignature, value: &Value, node: Node) {
        let (Value::String(text), "builtin.text") = (value, field.key.as_str()) else { return };
        let mut names = text.split('{').skip(1).filter_map(|rest| rest.split_once('}')?.0.split(['.', ':']).next());
        let is_in_reach = |name: &str| {
            name == "game" || self.scope.iter().any(|&class| self.cx.member(class, Name::new(name)).own.is_some())
        };
        if names.any(is_in_reach) {
            self.cx
                .report(Code::NoEffect, Given::of(node).span(), "this is shown as it is, braces and all")
                .help(format!("to put values in, write `bind text \"'{}'\"`", shortened(text)));
        }
    }

    /// Sets one entry of a map, whose others stay as they are inherited. All the rest of the name is its key.
    fn entry_setting(
        &mut self,
        draft: &mut Draft,
        field: &FieldSignature,
        (mut members, (key_type, ty)): (Vec<Name>, &(Type, Type)),
        name: Dotted,
        depth: u16,
    ) {
        let whole = name.node.name();
        let (written, span) = (&whole.text()[name.at..], whole.code().span(name.at..whole.text().len()));
        self.cx.read_as(whole, Reading::Exact);
        if let Some((entry, _)) = written.split_once('.')
            && matches!(ty.without_optional(), Type::Struct(_) | Type::Vector(_) | Type::Map(_))
        {
            self.cx.report(Code::BadValue, span, "an entry of a map is set whole").help(format!(
                "give `{}.{}` its whole value; a key with a dot in it goes in the map's block",
                field.key,
                shortened(entry)
            ));
            return;
        }
        let key = match key_type {
            Type::Enum(shape) => {
                self.cx.want(written, || Wanted::Words(key_type.clone()));
                let Some(&word) = shape.words.iter().find(|word| same_word(word.as_str(), written)) else {
                    self.cx
                        .report(Code::BadValue, span, format!("`{}` has no value `{}`", shape.name, shortened(written)))
                        .suggest_or_list(written, shape.words.iter().map(|word| word.as_str()));
                    return;
                };
                self.cx.mention_within(span, Sort::Word, shape.name, word, None);
                Value::Word(word)
            }
            _ => Value::String(written.into()),
        };
        members.push(Name::new(key.as_str().unwrap_or(written)));
        let entry = FieldSignature { ty: ty.clone(), ..field.clone() };
        if let Some(value) = Values::within(self.cx, &self.scope, depth).read_field(&Given::of(name.node), &entry) {
            let setting =
                Setting { field: field.key, members: members.into(), value: Value::Map([(key, value)].into()) };
            self.add_setting(draft, setting, whole.span());
        }
    }

    fn add_setting(&mut self, draft: &mut Draft, setting: Setting, span: Span) {
        let overlaps = |other: &Setting| {
            // A change goes with whatever was there before it.
            ListChange::of(&setting.members).is_none()
                && other.field == setting.field
                && other.members.iter().zip(&setting.members).all(|(a, b)| a == b)
        };
        let member = setting.members.first().copied();
        let is_first = member.is_some()
            && !draft.set.contains(&(setting.field, None))
            && !draft.set.contains(&(setting.field, member));
        let earlier = if is_first { &[][..] } else { &draft.settings };
        let rivals = || earlier.iter().filter(|(other, _)| overlaps(other)).map(|&(_, span)| span);
        if let Some(first) = rivals().find(|&other| !self.cx.one_overrides(other, span)) {
            let first = self.cx.anchor.at(first);
            self.cx
                .report(Code::DuplicateValue, span, format!("`{}` is set twice", setting.field))
                .label(first, "first set here")
                .help("remove one of the two");
            return;
        }
        self.cx.check_may_patch(setting.field, span);
        let layer = self.cx.layer_at(span);
        let nearest =
            rivals().filter(|&other| self.cx.layer_at(other) > 0).min_by_key(|other| other.start.abs_diff(span.start));
        if let Some(other) = nearest {
            let owner = draft.head.as_ref().and_then(|head| head.name).map_or(keys::title(draft.class), Name::bare);
            self.cx.note_rivals(other, span, &format!("set `{}` of `{owner}`", setting.field));
        }
        // What a patch overrides stays before it, to tell where a value came from.
        let at = draft.settings.partition_point(|&(_, other)| self.cx.layer_at(other) <= layer);
        if member.is_some() || matches!(setting.value, Value::Map(_) | Value::Struct(_) | Value::List(_) | Value::None)
        {
            draft.set.insert((setting.field, member));
        }
        self.sets.insert(setting.field);
        draft.settings.insert(at, (setting, span));
    }

    fn part_setting(
        &mut self,
        draft: &mut Draft,
        part: PartSignature,
        (node, span): (Node, Span),
        rest: Option<Dotted>,
        depth: u16,
    ) {
        let Some((class, name)) = part.class.zip(part.name).filter(|_| usize::from(depth) < lindwurm_base::MAX_NESTING)
        else {
            self.cx.report_unless(part.class.is_none(), Code::TooLarge, span, "this name reaches too deep");
            return;
        };
        if name.as_str().contains(char::is_uppercase) {
            self.cx.read_as(node.name(), Reading::Exact);
        }
        if rest.is_none() && (node.arguments().len() > 0 || !node.has_children()) {
            let message = format!("`{name}` is a part, not a field");
            self.cx
                .report_unless(node.is_broken(), Code::BadValue, span, message)
                .help(format!("set one of its fields, as in `{name}.FIELD VALUE`"));
            return;
        }
        let Some(of_part) = draft.of_part(self.cx.db, part, span) else { return };
        let names: Vec<_> =
            rest.map_or_else(|| node.children().map(|node| Dotted { node, at: 0 }).collect(), |rest| vec![rest]);
        for inner in names {
            if inner.at == 0 && (inner.node.is_object() || keyword::which(inner.node, &IN_CLASS).is_some()) {
                let class = named_class(self.cx.db, class);
                self.cx
                    .report(Code::Misplaced, inner.node.name().span(), "only values can be given to a part this way")
                    .help(format!("to add parts or code to it, write it as an object: `{class} {name} {{ … }}`"));
            } else {
                self.dotted_setting(of_part, inner, depth + 1);
            }
        }
    }

    fn unknown_field(&mut self, class: Name, node: Node, word: &str, span: Span) {
        let db = self.cx.db;
        let (known, title) = (interface(db, class), named_class(db, class));
        if ["class", "enum", "event", "patch", "steps", "extends", "abstract"]
            .iter()
            .any(|keyword| same_word(word, keyword))
        {
            let home = match word.to_lowercase().as_str() {
                "steps" => "inside a `state`",
                "extends" | "abstract" => "to a `class`",
                _ => "at the top level of a file",
            };
            self.cx.report(Code::Misplaced, span, format!("`{word}` belongs {home}"));
            return;
        }
        let settable = known
            .members
            .iter()
            .filter(|(_, member)| matches!(member, Member::Field(_) | Member::Part(_) | Member::Inner(_)));
        let keywords = IN_CLASS.into_iter().chain(["extends"]).filter(|_| node.name().text() == word);
        let guess =
            lindwurm_base::words::nearest(word, settable.clone().map(|(key, _)| key.bare()).chain(keywords.clone()))
                .map(|guess| guess.word);
        let place =
            settable.clone().find(|(key, _)| Some(key.bare()) == guess).and_then(|(key, member)| match member {
                Member::Field(field) => member_place(db, field.owner, "field", *key),
                _ => None,
            });
        let in_part = known.traits.parts.iter().flatten().take(16).find_map(|part| {
            part.name.filter(|_| part.class.is_some_and(|class| interface(db, class).loosely(word).is_some()))
        });
        let as_class = self
            .cx
            .known_names(word, |kind| kind == crate::files::Kind::Class)
            .into_iter()
            .find(|class| same_word(class, word));
        let mut bases: Vec<_> = lineage(db, title)
            .classes
            .iter()
            .filter(|base| base.bare() != "Object")
            .map(|&base| keys::title(base))
            .collect();
        bases.dedup();
        let follows = known.traits.is_open
            && !guess.is_some_and(|guess| keywords.clone().any(|keyword| keyword == guess))
            || node.is_broken();
        let format = self.cx.anchor.file().and_then(|file| lindwurm_import::Format::of(file.as_str()));
        let is_a_column = format.is_some_and(lindwurm_import::Format::holds_records);
        let error = self.cx.report_unless(
            follows,
            Code::UnknownField,
            span,
            format!("`{title}` has no field `{}`", shortened(word)),
        );
        error.note(format!("not a field of {}", lindwurm_base::words::one_of(bases)));
        match (in_part, as_class) {
            _ if matches!(word, "var" | "let") => {
                _ = error.help("what an object keeps is a field: `field NAME TYPE default=VALUE`");
            }
            _ if matches!(word, "color" | "colour") && known.loosely("tint").is_some() => {
                _ = error.help("did you mean `tint`?");
            }
            _ if known.methods.keys().any(|key| key.bare() == word) => {
                _ = error.help(format!("`{word}` is a method; call it from code, as in `on start \"{word}(…)\"`"));
            }
            _ if matches!(word, "wait" | "until" | "do") => {
                _ = error.help(format!("`{word}` belongs in a state's `steps`"));
            }
            (_, Some(class)) if node.name().text() != word => {
                _ = error.help(format!("it has no `{class}` to reach into; add one"));
            }
            (Some(part), _) => _ = error.help(format!("its part `{part}` has one: write `{part}.{word}`")),
            (_, Some(class)) if node.dialect() == lindwurm_syntax::Dialect::Kdl => {
                _ = error.help(format!("an object's class is capitalised: write `{class}`"));
            }
            (_, Some(class)) => _ = error.help(format!("an object is written `Object(\"{class}\")`")),
            _ if error.suggest(word, settable.map(|(key, _)| key.bare()).chain(keywords)) => {
                if let Some(place) = place {
                    error.label(place, "declared here");
                }
            }
            _ if is_a_column => {
                _ = error.help(format!(
                    "if the column is only for people, call it `_{0}`; or declare `field {0} TYPE`",
                    shortened(word)
                ));
            }
            _ => {
                _ = error.help(format!(
                    "declare it with `field {} TYPE`, or see `lindwurm schema {title}`",
                    shortened(word)
                ));
            }
        }
    }
}
