//! `bind` and `link`.

use std::sync::Arc;

use lindwurm_base::words::shortened;
use lindwurm_base::{Code, Name, native};
use lindwurm_program::{Binding, Class, Handler, Type};
use lindwurm_syntax::script::ast::Ident;
use lindwurm_syntax::{Node, Scalar, Text};

use super::Lowering;
use crate::check::Checker;
use crate::context::Context;
use crate::editor::{Position, Wanted};
use crate::interface::{Access, FieldSignature, Member, interface};
use crate::keyword::Keyword;
use crate::outline::{is_a, named_class, real_class};

/// What a binding sets.
pub(crate) struct Target {
    /// The slot and the class of each part on the way to the field.
    pub parts: Vec<(u32, Name)>,
    pub field: Arc<FieldSignature>,
    /// The way on into a struct or vector.
    pub members: Vec<Ident>,
    name: Name,
}

impl Lowering<'_, '_> {
    pub fn binding(&mut self, class: &mut Class, node: Node) -> Option<()> {
        const EXAMPLE: &str = "bind text \"'Score {game.score}'\"";
        let keyword = Keyword::read(self.cx, node, &["field", "to"], &[])?;
        let written = keyword.need_one(self.cx, "field", EXAMPLE)?;
        let (target, code) = (self.bound_target(class.key, written)?, keyword.code(self.cx, "to", EXAMPLE)?);
        self.add_binding(class, written, &target, &code, false)
    }

    /// A binding that scripts may assign, and a handler that writes the field back when the player changes it.
    pub fn link(&mut self, class: &mut Class, node: Node) -> Option<()> {
        const EXAMPLE: &str = "link value \"game.volume\"";
        let keyword = Keyword::read(self.cx, node, &["field", "to"], &[])?;
        let (written, place) = (keyword.need_one(self.cx, "field", EXAMPLE)?, keyword.code(self.cx, "to", EXAMPLE)?);
        if !is_a(self.cx.db, class.key, native!("View")) {
            self.cx.report(Code::Misplaced, node.name().span(), "only a view can `link`").help("write `bind`");
            return None;
        }
        let target = self.bound_target(class.key, written)?;
        if !target.parts.is_empty() || !target.members.is_empty() {
            self.cx.report(Code::NotAssignable, written.span(), "`link` takes one of the view's own fields, whole");
            return None;
        }
        let mut scratch = Context::new(self.cx.db, self.cx.anchor);
        let held = Checker::new(&mut scratch, &self.scope).type_of(&place);
        let own = format!("{}.{}", if target.field.key.is_native() { "builtin" } else { "self" }, target.field.key);
        let (read, written_back) = match (&target.field.ty, &held) {
            (Type::Float, Type::Int) => (place.clone(), format!("builtin.round({own})")),
            (Type::Int, Type::Enum(shape)) if !shape.name.as_str().ends_with(".state") => {
                (place.between("builtin.index(", ")"), format!("{}.values()[{own}]", shape.name.as_str()))
            }
            _ => (place.clone(), own),
        };
        let errors = self.cx.error_count();
        self.add_binding(class, written, &target, &read, true).filter(|()| self.cx.error_count() == errors)?;
        let title = self.title(class, None, &format!("link {}", target.name));
        let function = self.statements(title, &place.between("", &format!(" = {written_back}")));
        class
            .behaviour
            .handlers
            .insert(0, Handler { event: native!("change"), state: None, name: None, narrows_to: None, function });
        Some(())
    }

    fn bound_target(&mut self, class: Name, written: Scalar) -> Option<Target> {
        let (db, text, mut parts, mut names) = (self.cx.db, written.code(), Vec::new(), Vec::new());
        let mut words = written.text().split('.').scan(0, |at, word| {
            let span = text.span(*at..*at + word.len());
            *at += word.len() + 1;
            Some(Ident { name: Name::new(word), span })
        });
        let field = loop {
            let holder = parts.last().map_or(class, |&(_, class)| class);
            let word = words.next();
            let found = word.map(|word| (word, self.cx.markup_member(holder, word.name.as_str())));
            if let Some((word, member)) = found {
                self.cx.want(word.name.as_str(), || Wanted::Setting(holder, Position::Bound));
                if let Some(member) = member {
                    self.cx.mention_member(word.span, holder, word.name.as_str(), member);
                }
            }
            match found {
                Some((_, Some(Member::Part(part)))) => {
                    self.cx.tainted |= part.class.is_none();
                    names.push(part.name?.as_str());
                    parts.push((part.index, part.class?));
                }
                Some((_, Some(Member::Inner(path)))) => {
                    for part in self.cx.parts_along(holder, path)? {
                        names.push(part.name?.as_str());
                        parts.push((part.index, part.class?));
                    }
                }
                Some((_, Some(Member::Field(field))))
                    if matches!(field.access, Access::Free | Access::Bound(_) | Access::PartlyBound(_))
                        && !field.computed =>
                {
                    break field.clone();
                }
                Some((word, None)) => {
                    let (known, shown) = (interface(db, holder), shortened(word.name.as_str()));
                    let message = format!("`{}` has no field `{shown}` to bind", named_class(db, holder));
                    self.cx
                        .report_unless(known.traits.is_open, Code::UnknownField, word.span, message)
                        .suggest(word.name.as_str(), known.members.keys().map(|key| key.bare()));
                    return None;
                }
                other => {
                    let follows = matches!(other, Some((_, Some(Member::Broken))));
                    self.cx
                        .report_unless(
                            follows,
                            Code::NotAssignable,
                            written.span(),
                            format!("`{}` cannot be bound", written.text()),
                        )
                        .help("only a field that scripts may assign can be; `state` changes by `goto`");
                    return None;
                }
            }
        };
        let members: Vec<_> = words.collect();
        names.extend(std::iter::once(field.key.bare()).chain(members.iter().map(|member| member.name.as_str())));
        Some(Target { parts, field, members, name: Name::new(&names.join(".")) })
    }

    fn add_binding(
        &mut self,
        class: &mut Class,
        written: Scalar,
        target: &Target,
        code: &Text,
        two_way: bool,
    ) -> Option<()> {
        let (span, name) = (written.span(), target.name);
        let clashes = |other: &mut Binding| Binding::covers(name, other.target) || Binding::covers(other.target, name);
        for first in class.behaviour.bindings.extract_if(.., clashes).collect::<Vec<_>>() {
            if !self.cx.one_overrides(first.span, span) {
                let place = self.cx.anchor.at(first.span);
                self.cx
                    .report(Code::DuplicateValue, span, format!("`{name}` is bound twice"))
                    .label(place, "first bound here");
                class.behaviour.bindings.push(first);
                return None;
            }
            self.cx.note_rivals(first.span, span, &format!("bind `{name}`"));
        }
        let title = self.title(class, None, &format!("bind {name}"));
        let function = if target.field.ty == Type::String
            && let Some(kind) = crate::check::named_by(target.field.key)
        {
            let parts = target.parts.iter().map(|&(index, _)| index).collect();
            Checker::new(self.cx, &self.scope).rig_binding(title, code, kind, parts)
        } else if target.members.is_empty() {
            self.expression(title, code, &target.field.ty)
        } else {
            Checker::new(self.cx, &self.scope).member_binding(title, code, target)
        };
        class.behaviour.bindings.push(Binding {
            target: name,
            parts: target.parts.iter().map(|&(index, _)| index).collect(),
            holder: real_class(self.cx.db, target.parts.last().map_or(class.key, |&(_, class)| class)),
            field: target.field.key,
            function,
            span,
            two_way,
        });
        Some(())
    }
}
