//! The lines that name files of other programs, and what is judged more mildly within those files.

use lindwurm_base::words::{nearest, same_word, shortened};
use lindwurm_base::{Code, Name, native};
use lindwurm_import::Format;
use lindwurm_program::{Relation, Value, keys};
use lindwurm_syntax::{Node, Reading, Scalar};

use super::settings::Draft;
use super::{Lowering, Values};
use crate::context::Context;
use crate::files::Kind;
use crate::imports::{class_in_file, translations, value_of};
use crate::interface::interface;
use crate::keyword::{Keyword, children_called};
use crate::outline::{is_a, is_in_scene, named_class, typed_class};
use crate::paths::{FileLookup, find_file};

/// Reports a file that is not of these `kinds`.
fn check_format(cx: &mut Context, file: Scalar, fits: fn(Format) -> bool, kinds: &str) -> Option<()> {
    cx.read_as(file, Reading::Text);
    if Format::of(file.text()).is_some_and(fits) {
        return Some(());
    }
    cx.report(Code::BadValue, file.span(), format!("`{}` is not {kinds} file", shortened(file.text())));
    None
}

pub(super) fn check_records(cx: &mut Context, node: Node) -> Option<()> {
    const EXAMPLE: &str = "records Card from=\"cards.csv\"";
    let keyword = Keyword::read(cx, node, &["class"], &["from", "sheet"])?;
    let (class, file) = (keyword.need_one(cx, "class", EXAMPLE)?, keyword.need_one(cx, "from", EXAMPLE)?);
    let found = cx.resolve_as(Kind::Class, Code::UnknownClass, Name::new(class.text()), class.span());
    if let Some(found) = found.filter(|&found| is_in_scene(cx.db, found)) {
        cx.report(Code::Misplaced, class.span(), format!("a `{found}` belongs in a scene, so no row can be one"))
            .help("name a class that extends `Record`");
    }
    check_format(cx, file, Format::holds_records, "a .csv, .tsv, .xlsx, .ods or .json")?;
    if keyword.text(cx, "sheet").is_some() && Format::of(file.text()) != Some(Format::Workbook) {
        cx.report(Code::NoEffect, keyword.get("sheet")?.span(), "only an .xlsx or .ods file has sheets");
    }
    Values::top_level(cx).existing_file(file).map(drop)
}

impl Lowering<'_, '_> {
    /// Checks a class's `from`, and the `base` that it has besides.
    pub fn scene_from(&mut self, file: Scalar, base: Option<Scalar>) {
        if check_format(self.cx, file, Format::holds_a_scene, "a .glb, .gltf, .tmx, .tmj, .ldtk or .aseprite").is_some()
        {
            Values::top_level(self.cx).existing_file(file);
        }
        self.cx.depend_unmentioned(class_in_file(self.item), Relation::Extends, file.span());
        let found =
            base.and_then(|base| self.cx.peek(Name::new(base.text()))).filter(|found| found.kind == Kind::Class);
        if let Some((found, base)) =
            found.zip(base).filter(|(found, _)| !is_a(self.cx.db, found.name(), native!("Entity")))
        {
            self.cx.report(
                Code::Misplaced,
                base.span(),
                format!("a class from a file is an Entity, and a `{}` is not", found.name()),
            );
        }
    }

    pub fn check_typed_class(&mut self, written: Scalar) {
        if !written.is_typed() || typed_class(self.cx.db, written, self.cx.anchor).is_some() {
            return;
        }
        let (text, wanted) =
            (written.text(), lindwurm_base::words::camel_case(&lindwurm_base::words::plain_name(written.text())));
        let mut known = self.cx.known_names(text, |kind| kind == Kind::Class);
        known.retain(|&class| self.cx.peek(Name::new(class)).is_some_and(|found| !found.name().is_native()));
        let follows = crate::index::may_be_lost(self.cx.db, Name::new(text));
        let message = format!("the project has no class `{}`, so this is a plain Entity", shortened(text));
        let warning = self.cx.report_unless(follows, Code::MissingClass, written.span(), message);
        if !warning.suggest(text, known) {
            warning.help(format!("declare it with `class {} extends=Entity`", shortened(&wanted)));
        }
    }

    /// Whether a property of something in a level is left out. Programs and their add-ons put properties of their own on
    /// things, so one that is unknown is an error only where the author has named a class.
    pub fn passes_over(&mut self, holder: Node, class: Name, property: Node) -> bool {
        let (db, written) = (self.cx.db, holder.object_class().filter(|_| holder.is_object()));
        let word = property.name().text().split('.').next().unwrap_or("");
        let is_a_row = written.is_some() && self.scope.len() == 1;
        let has_a_class = written
            .filter(|written| written.is_typed())
            .map(|written| typed_class(db, written, self.cx.anchor).is_some());
        if is_a_row || has_a_class == Some(true) || self.cx.markup_member(class, word).is_some() {
            return false;
        }
        if has_a_class.is_none() && !interface(db, class).traits.is_open {
            let message = format!(
                "`{}` has no field `{}`, so this is left out",
                keys::title(named_class(db, class)),
                shortened(word)
            );
            let known = interface(db, class).members.keys().map(|key| key.bare()).chain(["class", "collider"]);
            let guess = nearest(word, known).map(|guess| guess.word).or(same_word(word, "type").then_some("class"));
            self.cx.report(Code::NoEffect, property.name().span(), message).help(match guess {
                Some(guess) => format!("did you mean `{guess}`?"),
                None if written.is_none() => {
                    "to set a field here, declare it in a class that this one `extends`".to_owned()
                }
                None => "give it a property `class` that names a class with this field, or start the name with `_`"
                    .to_owned(),
            });
        }
        true
    }

    /// Gives a node whose class is a light or a camera what its file says of that, as far as the class has those fields.
    pub fn device_settings(&mut self, node: Node, class: Name, draft: &mut Draft) {
        for setting in crate::outline::own_device(self.cx.db, node, class).into_iter().flat_map(Node::children) {
            let field = Name::native(setting.name().text().trim_start_matches("builtin."));
            if !draft.sets(field) && self.cx.markup_member(class, setting.name().text()).is_some() {
                self.setting(draft, setting, 0);
            }
        }
    }

    /// Gives a Language the texts of its `file`.
    pub fn translations(&mut self, node: Node, class: Name, draft: &mut Draft) {
        let db = self.cx.db;
        if !crate::outline::lineage(db, class).classes.contains(&native!("Language")) {
            return;
        }
        let language = if keys::is_tagged(self.item) { "" } else { keys::unqualified(self.item) };
        let files: Vec<_> =
            children_called(node, "file").flat_map(Node::arguments).filter(|file| !file.is_null()).collect();
        // A patch's file comes later, and wins.
        for &file in files.iter().rev() {
            let lookup = check_format(self.cx, file, Format::holds_texts, "a .po, .csv, .tsv, .xlsx or .ods")
                .and_then(|()| Some(find_file(db, self.cx.file_at(file.span())?, file.text())));
            let Some(&(FileLookup::Found(path) | FileLookup::WrongCase(path))) = lookup else { continue };
            if let Some(column) = value_of(node, "column").filter(|_| Format::of(file.text()) == Some(Format::Gettext))
            {
                self.cx.report(Code::NoEffect, column.span(), "a .po file has one language, and no columns");
            }
            let Some((_, found)) = translations(db, path).iter().find(|(own, _)| own == language) else { continue };
            let text = |text: &String| Value::String(text.as_str().into());
            let plurals =
                found.plurals.iter().map(|(key, forms)| (text(key), Value::List(forms.iter().map(text).collect())));
            let values = [
                (native!("texts"), Value::Map(found.texts.iter().map(|(key, own)| (text(key), text(own))).collect())),
                (native!("plurals"), Value::Map(plurals.collect())),
                (
                    native!("plural_forms"),
                    Value::List(found.plural_forms.iter().map(|&form| Value::Int(form.into())).collect()),
                ),
            ];
            for (field, value) in values {
                self.sets.insert(field);
                draft.lay_under(field, value, file.span());
            }
        }
    }
}
