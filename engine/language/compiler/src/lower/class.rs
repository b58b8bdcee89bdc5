//! Named classes, and the unnamed subclasses of objects that declare fields or code.

use std::sync::Arc;

use lindwurm_base::{Code, MAX_NESTING, Name, name, native};
use lindwurm_program::migration::FormerNames;
use lindwurm_program::{Behaviour, Class, Field, Method, Relation, Storage, Template, Type, Value, keys};
use lindwurm_syntax::Node;

use super::{Lowering, Values, doc_of};
use crate::definitions::report_cycle;
use crate::files::Kind;
use crate::former::{former_names, former_words};
use crate::interface::{Access, FieldDeclaration, FieldSignature, Member, build_again};
use crate::keyword::{self, Keyword};
use crate::outline::{
    Flaw, Nature, declaration, is_a, is_in_scene, lineage, named_class, outlives_its_object, real_class,
};

impl Lowering<'_, '_> {
    pub fn named_class(&mut self, node: Node) -> Option<()> {
        let keyword = Keyword::read_open(self.cx, node, &["name"], &["extends", "abstract", "was", "doc"])?;
        let name = keyword::name_of(node)?;
        let file = crate::imports::scene_file(node);
        if let Some(file) = file {
            self.scene_from(file, crate::imports::value_of(node, "extends"));
        }
        if let Some((second, last)) = node.arguments().nth(1).zip(node.arguments().last()) {
            let error = self.cx.report(
                Code::BadKeyword,
                second.span().to(last.span()),
                "a class takes only its name by position",
            );
            error.help(format!("write `extends={}`", last.text()));
        }
        if !name.text().starts_with(char::is_uppercase) && self.cx.error_count() == 0 {
            self.cx
                .report(Code::BadName, name.span(), "a class's name starts with a capital letter")
                .help("that is how KDL tells an object from a field");
        }
        let written = match keyword.get("extends") {
            None if self.item == native!("Object") || file.is_some() => None,
            None => {
                let misspelt = keyword
                    .others
                    .iter()
                    .any(|other| lindwurm_base::words::nearest(other.name().text(), ["extends"]).is_some());
                let error = self.cx.report_unless(
                    misspelt || self.cx.error_count() > 0,
                    Code::BadKeyword,
                    name.span(),
                    format!("`{}` does not say what it extends", self.item),
                );
                error.help("add `extends=Entity` for a thing in the world, `extends=Component` for a part of one, or `extends=Record` for data");
                None
            }
            Some(_) => keyword.one(self.cx, "extends"),
        };
        let base = written.and_then(|base| match base.form() {
            // The class that names the file has the error.
            lindwurm_syntax::Form::Made => lineage(self.cx.db, self.item).base(),
            _ => self.cx.resolve_as(Kind::Class, Code::UnknownClass, Name::new(base.text()), base.span()),
        });
        if let Some((base, span)) = base.zip(written.map(|written| written.span())) {
            match &lineage(self.cx.db, self.item).flaw {
                Some(Flaw::Cycle(cycle)) => _ = report_cycle(self.cx, Code::InheritanceCycle, span, cycle, "extends"),
                Some(Flaw::TooDeep) => {
                    _ = self.cx.report(
                        Code::TooLarge,
                        span,
                        format!("`{}` has more than {MAX_NESTING} bases", self.item),
                    );
                }
                _ if base == native!("Test") => _ = self.cx.report(Code::Misplaced, span, "no class can extend `Test`"),
                _ => self.cx.depend(base, Relation::Extends, span),
            }
        }
        self.scope.push(self.item);
        let members =
            keyword.others.into_iter().filter(|member| file.is_none() || member.is_object() || !member.is("from"));
        let template = self.template(members, node, self.item, lineage(self.cx.db, self.item).base());
        let template = template.finish();
        self.class(self.item, template)
    }

    /// Compiles the fields and code of the class at the top of the scope.
    pub fn class(&mut self, key: Name, template: Template) -> Option<()> {
        let db = self.cx.db;
        let (declared, lineage) = (declaration(db, key)?, lineage(db, key));
        let (node, built) = (declared.node(), build_again(self.cx, key, declared));
        if declared.nature == Nature::View {
            return Some(());
        }
        self.cx.tainted |= lineage.flaw.is_some();
        let mut class = Class {
            key,
            base: lineage.base().map(|base| real_class(db, base)),
            named: named_class(db, key),
            item: self.item,
            fields: built.fields.iter().map(|(signature, declared)| self.field(key, signature, declared)).collect(),
            template,
            states: built.interface.states.clone(),
            marks: Vec::new(),
            outline: None,
            was: if declared.nature == Nature::Named {
                let was = former_names(self.cx, node);
                super::with_plain_name(self.cx, key, &was)
            } else {
                FormerNames::default()
            },
            former_states: built.interface.former_states.clone(),
            is_abstract: built.interface.traits.is_abstract,
            doc: doc_of(self.cx, node),
            span: keyword::name_of(node).unwrap_or(node.name()).span(),
            behaviour: Behaviour::default(),
        };
        if let Some(Member::Field(state)) = built.interface.members.get(&name!("state"))
            && state.owner == key
            && state.access == Access::State
        {
            let doc = "The state it is in; assigning it is a `goto`.".to_owned();
            class.fields.push(Field { doc, ..hidden_field(state.key, state.ty.clone(), Storage::Column) });
        }
        for (method, signature, item) in built.methods {
            let name = Name::new(&format!("{}.{}", keys::title(key), item.name.name));
            let callee = self.callee((name, method), name, &signature, &item);
            class.behaviour.methods.extend(callee.map(|callee| Method {
                key: method,
                was: crate::former::of_function(&item),
                signature,
                callee,
                doc: item.doc,
            }));
        }
        self.behaviour(&mut class, node, &built.interface);
        class.marks = class.behaviour.functions().iter().map(|function| function.fingerprint).collect();
        class.outline = Some(class.behaviour.outline());
        self.classes.push(Arc::new(class));
        Some(())
    }

    /// A number with no default starts as 0, which its range may not allow.
    fn check_zero(&mut self, field: &FieldSignature, span: lindwurm_base::Span) {
        let (bound, nearest) = match field.range {
            _ if !matches!(field.ty, Type::Int | Type::Float | Type::Vector(_)) => return,
            (Some(min), _) if min > 0.0 => ("at least", min),
            (_, Some(max)) if max < 0.0 => ("at most", max),
            _ => return,
        };
        let nearest = if field.ty == Type::Int { nearest.abs().ceil().copysign(nearest) } else { nearest };
        self.cx
            .report(
                Code::MayFail,
                span,
                format!("`{}` must be {bound} {nearest}, and with no default it starts as 0", field.key),
            )
            .help(format!("add `default={nearest}`, or `required=#true` so that each object must give it a value"));
    }

    fn field(&mut self, class: Name, signature: &FieldSignature, declared: &FieldDeclaration) -> Field {
        let (keyword, ty, db) = (&declared.keyword, &signature.ty, self.cx.db);
        let given = keyword
            .get("default")
            .and_then(|given| Values::within(self.cx, &self.scope, 0).read_field(given, signature));
        let required = keyword.flag(self.cx, "required") || signature.needs_a_value() && given.is_none();
        let persist = keyword.flag(self.cx, "persist");

        if keyword.get("default").is_none() && !required && !self.cx.in_schema {
            self.check_zero(signature, declared.span);
        }
        let in_scene = |class| is_in_scene(db, class);
        if persist && !is_a(db, class, native!("Game")) {
            self.cx.report(Code::Misplaced, declared.span, "only a field of the Game can `persist`");
        } else if persist && ty.holds_code() {
            self.cx
                .report(
                    Code::Misplaced,
                    declared.span,
                    format!("a `{ty}` cannot `persist`: it belongs to one playthrough"),
                )
                .help("a save keeps it; for a setting, persist an enum and choose the function by that");
        } else if persist && ty.any(&mut |ty| matches!(ty, Type::Object(class) if in_scene(*class))) {
            self.cx.report(
                Code::Misplaced,
                declared.span,
                format!("a `{ty}` cannot `persist`: it ends with its scene"),
            );
        } else if given.is_none() && outlives_its_object(db, class, ty) {
            let error =
                self.cx.report(Code::TypeMismatch, declared.span, "a Game field that holds an entity must be optional");
            error.help(format!("the Game outlives every scene; write `{ty}?`"));
        }
        Field {
            key: signature.key,
            ty: ty.clone(),
            default: given.or_else(|| ty.zero()).unwrap_or(Value::None),
            storage: if signature.computed { Storage::Computed } else { Storage::Column },
            was: former_words(self.cx, keyword.node).into_iter().map(|(former, _)| former).collect(),
            read_only: signature.access != Access::Free,
            persist,
            required: required && !signature.computed && signature.access != Access::ReadOnly,
            min: signature.range.0,
            max: signature.range.1,
            doc: keyword.text(self.cx, "doc").unwrap_or("").to_owned(),
            span: declared.span,
        }
    }
}

/// A field that no `field` keyword declares.
pub(super) fn hidden_field(key: Name, ty: Type, storage: Storage) -> Field {
    Field {
        key,
        default: ty.zero().unwrap_or(Value::None),
        ty,
        storage,
        was: FormerNames::default(),
        read_only: false,
        persist: false,
        required: false,
        min: None,
        max: None,
        doc: String::new(),
        span: Default::default(),
    }
}
