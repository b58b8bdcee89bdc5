//! Values in markup. Each is read as the type that its field has.

use glam::Vec3;
use lindwurm_base::words::{all_of, counted, same_word, shortened};
use lindwurm_base::{Code, Name, Span, native};
use lindwurm_program::StructKind;
use lindwurm_program::{EnumType, StructType, Type, Value, Vector, rotation_from_degrees};
use lindwurm_syntax::{Form, Node, Reading, Scalar};
use rustc_hash::FxHashSet;

use super::scalars::{hex_color, mismatch, read_bool, read_float, read_int, read_text};
use crate::context::Context;
use crate::editor::{Sort, Wanted};
use crate::interface::{FieldSignature, member_place};
use crate::keyword::Given;

pub(crate) struct Values<'c, 'db> {
    pub(super) cx: &'c mut Context<'db>,
    /// The classes of the objects around the value, outermost first.
    pub(super) scope: &'c [Name],
    /// How many parts below the innermost of those the value's object is.
    pub(super) depth: u16,
    pub(super) field: Option<FieldSignature>,
}

impl<'c, 'db> Values<'c, 'db> {
    pub fn top_level(cx: &'c mut Context<'db>) -> Self {
        Self::within(cx, &[], 0)
    }

    pub fn within(cx: &'c mut Context<'db>, scope: &'c [Name], depth: u16) -> Self {
        Self { cx, scope, depth, field: None }
    }

    /// A field's value, within its range.
    pub fn read_field(&mut self, given: &Given, field: &FieldSignature) -> Option<Value> {
        self.field = Some(field.clone());
        self.read(given, &field.ty, field.key.bare())
    }

    /// `subject` is what messages call the value.
    pub fn read(&mut self, given: &Given, ty: &Type, subject: &str) -> Option<Value> {
        self.cx.move_to(given.span());
        if given.node.is_some_and(Node::is_broken) || *ty == Type::Error {
            self.cx.tainted = true;
            return None;
        }
        let pieces = if let [only] = given.arguments[..] { super::cells::pieces(only, ty) } else { None };
        let taken_apart = pieces.map(|arguments| Given { arguments, node: given.node });
        let given = taken_apart.as_ref().unwrap_or(given);
        let child = given.children().next();
        match ty {
            Type::Optional(_) => {
                for word in &given.arguments {
                    self.cx.want(word.text(), || Wanted::Null);
                }
            }
            Type::Struct(_) => {
                for child in given.children() {
                    self.cx.want(child.name().text(), || Wanted::Members(ty.clone(), child.is_property()));
                }
            }
            // Nothing is offered for a number, and the cursor is known not to be a property.
            Type::Vector(_) => {
                for &word in &given.arguments {
                    self.want(word, ty);
                }
            }
            _ => {}
        }
        match ty {
            Type::Optional(_) if matches!(given.arguments[..], [only] if only.is_null()) => Some(Value::None),
            Type::Optional(inner) => self.read(given, inner, subject),
            Type::List(item) => self.list(given, item, subject),
            Type::Map(pair) => self.map(given, &pair.0, &pair.1, subject),
            Type::Struct(shape) => match shape.kind {
                StructKind::Named => self.record(given, shape, subject),
                _ => super::compounds::read(self, given, shape, subject),
            },
            &Type::Object(class) if let Some(record) = super::records::only(self, given, class, subject) => record,
            _ if let Some(child) = child => {
                let help = if child.is_property() {
                    "put a `;` between two fields"
                } else {
                    "give the value on the same line"
                };
                self.cx
                    .report(
                        Code::BadValue,
                        child.name().span(),
                        format!("`{subject}` is a `{ty}`, which has no members"),
                    )
                    .help(help);
                None
            }
            Type::Bool => read_bool(self.cx, given, subject).map(Value::Bool),
            Type::Vector(vector) => self.vector(given, *vector, subject).inspect(|value| {
                if let (Value::Vector(color), Vector::Color) = (value, vector) {
                    self.cx.note_color(given.span(), *color);
                }
            }),
            _ => match given.arguments[..] {
                [only] => self.single(only, ty, subject),
                _ => self.not_one(given, ty, subject),
            },
        }
    }

    fn not_one(&mut self, given: &Given, ty: &Type, subject: &str) -> Option<Value> {
        let words: Vec<_> = given.arguments.iter().map(|word| word.text()).collect();
        let whole = words.join(" ");
        if words.is_empty() {
            self.cx.report(Code::BadValue, given.span(), format!("`{subject}` lacks its value, a `{ty}`"));
            return None;
        }
        let error = self.cx.report(
            Code::BadValue,
            given.span(),
            format!("`{subject}` takes one `{ty}`, and here are {} values", words.len()),
        );
        let all_bare = given.arguments.iter().all(|word| word.form() != Form::Quoted);
        match curly_quoted(&whole) {
            Some(inner) => error.note("curly quotes do not make a string").rewrite(format!("\"{inner}\"")),
            None if all_bare && matches!(ty, Type::String | Type::Path) => {
                error.help(format!("text with spaces needs quotes: `\"{}\"`", shortened(&whole)))
            }
            None if matches!(words[0], "=" | ":") => {
                error.help(format!("a value follows its name, with no `{}`", words[0]))
            }
            None if given.arguments.iter().all(|word| word.as_number().is_some()) => error.help("keep one of them"),
            None => error.help("put a line break between two fields, or in KDL a `;`"),
        };
        None
    }

    fn want(&mut self, written: Scalar, ty: &Type) {
        let reader = self.field.as_ref().map(|field| field.owner);
        self.cx.want(written.text(), || Wanted::Value { ty: ty.clone(), scope: self.scope.to_vec(), reader });
    }

    fn single(&mut self, found: Scalar, ty: &Type, subject: &str) -> Option<Value> {
        self.want(found, ty);
        if let Some(inner) = curly_quoted(found.text()).filter(|_| found.form() == Form::Bare) {
            self.cx
                .report(Code::Syntax, found.span(), "strings need straight double quotes")
                .rewrite(format!("\"{inner}\""));
            return None;
        }
        match ty {
            Type::Int => read_int(self.cx, found, subject)
                .filter(|&value| self.in_range(value as f64, found.span()))
                .map(Value::Int),
            Type::Float => read_float(self.cx, found, subject)
                .filter(|&value| self.in_range(value, found.span()))
                .map(Value::Float),
            Type::String => read_text(self.cx, found, subject).map(|text| Value::String(text.into())),
            Type::Path => {
                let reader = self.field.as_ref().map_or(native!("Object"), |field| field.owner);
                read_text(self.cx, found, subject)?;
                self.file(found, reader, false).map(|file| Value::String(file.path.as_str().into()))
            }
            Type::Enum(shape) => self.word(found, shape, subject),
            Type::Object(class) => self.object(found, *class, subject),
            Type::Class(base) => self.class(found, *base, subject),
            Type::Function(_) => super::compounds::function(self, found, ty, subject),
            _ => self.read(&Given::single(found), ty, subject),
        }
    }

    fn in_range(&mut self, value: f64, span: Span) -> bool {
        let Some(field) = &self.field else { return true };
        let limit = match field.range {
            (Some(min), _) if value < min => format!("at least {min}"),
            (_, Some(max)) if value > max => format!("at most {max}"),
            _ => return true,
        };
        let place = member_place(self.cx.db, field.owner, "field", field.key);
        let error = self.cx.report(Code::OutOfRange, span, format!("`{}` must be {limit}, not {value}", field.key));
        if let Some(place) = place {
            error.label(place, "its range is declared here");
        }
        false
    }

    pub(super) fn word(&mut self, found: Scalar, shape: &EnumType, subject: &str) -> Option<Value> {
        let spelt = found.is_typed().then(|| found.text().replace(' ', "_"));
        let written = spelt.as_deref().unwrap_or(found.text());
        self.cx.read_as(found, Reading::Text);
        if let Some(&word) = shape.words.iter().find(|word| same_word(word.as_str(), written)) {
            self.cx.mention_within(found.span(), Sort::Word, shape.name, word, None);
            return Some(Value::Word(word));
        }
        let error = mismatch(self.cx, found, subject, &format!("a `{}`", shape.name));
        match written.rsplit_once('.').filter(|(_, last)| shape.words.iter().any(|word| word.as_str() == *last)) {
            Some((_, bare)) => error.rewrite(bare),
            None => error.suggest_or_list(written, shape.words.iter().map(|word| word.as_str())),
        };
        None
    }

    fn vector(&mut self, given: &Given, vector: Vector, subject: &str) -> Option<Value> {
        let (words, lanes) = (&given.arguments[..], vector.lanes().len());
        if let ([only], Vector::Color) = (words, vector)
            && only.as_number().is_none()
        {
            let color = hex_color(only.text()).map(Value::Vector);
            if color.is_none() {
                mismatch(self.cx, *only, subject, "a color").help("write it as `1 0.5 0` or as `\"#ff8800\"`");
            }
            return color;
        }
        let read = |values: &mut Self, word: &Scalar| {
            if vector.is_integer() {
                read_int(values.cx, *word, subject).map(|value| value as f64)
            } else {
                read_float(values.cx, *word, subject)
            }
        };
        let numbers: Vec<f64> = words
            .iter()
            .map(|word| read(self, word).filter(|&value| self.in_range(value, word.span())))
            .collect::<Option<_>>()?;
        let limit = if vector.is_integer() { f64::from(i32::MAX) } else { f64::from(f32::MAX) };
        if numbers.iter().any(|number| number.abs() > limit) {
            self.cx.report(
                Code::OutOfRange,
                given.span(),
                format!("this is too large for a `{}`, whose parts have 32 bits", vector.word()),
            );
            return None;
        }
        let all = match (vector, &numbers[..]) {
            (Vector::Quat, &[x, y, z, w]) if words[0].form() == Form::Made => [x, y, z, w],
            (Vector::Quat, &[pitch, yaw, roll]) => {
                return Some(Value::Vector(
                    rotation_from_degrees(Vec3::new(pitch as f32, yaw as f32, roll as f32)).to_array(),
                ));
            }
            (Vector::Color, [_, _, _] | [_, _, _, _])
                if numbers.iter().all(|number| number.fract() == 0.0)
                    && numbers.iter().any(|&number| (32.0..=255.0).contains(&number)) =>
            {
                let shares: Vec<_> =
                    numbers.iter().map(|number| ((number / 2.55).round() / 100.0).to_string()).collect();
                self.cx
                    .report(Code::OutOfRange, given.span(), "a colour's parts go from 0 to 1, not to 255")
                    .help(format!("write `{}`", shares.join(" ")));
                return None;
            }
            (Vector::Color, &[grey]) => [grey, grey, grey, 1.0],
            (Vector::Color, &[red, green, blue]) => [red, green, blue, 1.0],
            (_, given) if vector != Vector::Quat && (given.len() == lanes || given.len() == 1) => {
                [0, 1, 2, 3].map(|lane| if lane < lanes { given[lane % given.len()] } else { 0.0 })
            }
            _ => {
                let wanted = match vector {
                    Vector::Quat => "3 numbers, the degrees of pitch, yaw and roll".to_owned(),
                    Vector::Color => "3 numbers, or 4 with alpha".to_owned(),
                    _ => format!("{lanes} numbers"),
                };
                let message = format!("`{subject}` is a `{}` and takes {wanted}, not {}", vector.word(), numbers.len());
                self.cx.report(Code::BadValue, given.span(), message);
                return None;
            }
        };
        Some(if vector.is_integer() {
            Value::IVector(all.map(|lane| lane as i32))
        } else {
            Value::Vector(all.map(|lane| lane as f32))
        })
    }

    /// Reads every one, so that all their errors are found, and gives them only if all are good.
    fn all<T, U>(
        &mut self,
        things: impl Iterator<Item = T>,
        mut read: impl FnMut(&mut Self, T) -> Option<U>,
    ) -> Option<Vec<U>> {
        things.map(|thing| read(self, thing)).collect::<Vec<_>>().into_iter().collect()
    }

    pub(super) fn list(&mut self, given: &Given, item: &Type, subject: &str) -> Option<Value> {
        let is_compound =
            matches!(item.without_optional(), Type::Vector(_) | Type::List(_) | Type::Map(_) | Type::Struct(_));
        if let Some(records) = super::records::list(self, given, item, subject) {
            return records;
        }
        let has_words = !given.arguments.is_empty();
        let items = if has_words
            && (given.children().next().is_some()
                || is_compound && given.arguments.iter().any(|word| word.as_number().is_some() || item.size().refs > 0))
        {
            let message = format!("the items of a `list<{item}>` are either words on its line, or children named `-`");
            self.cx.report(Code::BadValue, given.span(), message).help(format!("write `{subject} {{ - …; - … }}`"));
            None
        } else if let (Type::Struct(_), Some(child)) = (item, given.children().find(|child| child.name().text() != "-"))
        {
            self.cx.report(Code::BadValue, child.name().span(), "a list's children are named `-`").help(format!(
                "put the members of each item in a block: `{subject} {{ - {{ {} … }} }}`",
                shortened(child.name().text())
            ));
            None
        } else if has_words {
            given.arguments.iter().map(|&word| self.read(&Given::single(word), item, subject)).collect()
        } else {
            self.all(given.children(), |values, child| {
                // Linderdaum lists words as `FOG` or `Define FOG`.
                let is_legacy = child.dialect() == lindwurm_syntax::Dialect::Xlml && *item == Type::String;
                if is_legacy && child.arguments().len() == 0 && child.name().text() != "-" {
                    return values.read(&Given::single(child.name()), item, subject);
                } else if child.name().text() != "-" && !is_legacy {
                    values
                        .cx
                        .report(Code::BadValue, child.name().span(), "a list's children are named `-`")
                        .help("write `- ` before each item");
                    return None;
                }
                values.read(&Given::of(child), item, subject)
            })
        };
        items.map(|items: Vec<_>| Value::List(items.into()))
    }

    fn map(&mut self, given: &Given, key_type: &Type, value_type: &Type, subject: &str) -> Option<Value> {
        if !given.arguments.is_empty() {
            self.cx
                .report(Code::BadValue, given.span(), format!("`{subject}` is a map, whose entries are its children"))
                .help(format!("write `{subject} {{ KEY VALUE }}`"));
            return None;
        }
        let field = self.field.take();
        let mut seen = FxHashSet::default();
        let entries = self.all(given.children(), |values, child| {
            let (mut value, name) = (Given::of(child), child.name());
            let key_words = match key_type {
                Type::Vector(vector) => vector.lanes().len(),
                Type::Struct(shape) => shape.fields().len(),
                _ => 1,
            };
            let by_position = name.text() == "-" && *key_type != Type::String
                || !matches!(key_type, Type::String | Type::Enum(_) | Type::Object(_) | Type::Class(_))
                    && name.text().parse::<i64>().is_err();
            values.field = None;
            let key = if by_position && value.arguments.len() >= key_words {
                values.read(
                    &Given { arguments: value.arguments.drain(..key_words).collect(), node: None },
                    key_type,
                    "this key",
                )?
            } else if let (Type::Int, Ok(number)) = (key_type, name.text().parse()) {
                Value::Int(number)
            } else {
                values.single(name, key_type, "this key")?
            };
            values.cx.read_as(name, Reading::Exact);
            if !seen.insert(key.shown(key_type)) {
                values.cx.report(
                    Code::DuplicateValue,
                    name.span(),
                    format!("the key {} is given twice", key.shown(key_type)),
                );
                return None;
            }
            values.field.clone_from(&field);
            Some((key, values.read(&value, value_type, subject)?))
        });
        self.field = field;
        entries.map(|entries| Value::Map(entries.into()))
    }

    /// A struct, whose members come in order on its line, or by name as children.
    pub(super) fn record(&mut self, given: &Given, shape: &StructType, subject: &str) -> Option<Value> {
        if given.arguments.len() > shape.fields().len() {
            let message = format!(
                "a `{}` has {}, and here are {}",
                shape.name,
                counted(shape.fields().len(), "member"),
                given.arguments.len()
            );
            self.cx.report(Code::BadValue, given.span(), message).help("give the members by name, as children");
            return None;
        }
        let mut written: Vec<Option<Given>> =
            (0..shape.fields().len()).map(|at| given.arguments.get(at).map(|&word| Given::single(word))).collect();
        self.all(given.children(), |values, child| {
            let (word, span) = (child.name().text(), child.name().span());
            match shape.fields().iter().position(|field| same_word(field.name.as_str(), word)) {
                Some(at) if written[at].replace(Given::of(child)).is_none() => {
                    values.cx.mention_within(
                        span,
                        Sort::Member,
                        shape.name,
                        shape.fields()[at].name,
                        Some(&shape.fields()[at].ty),
                    );
                    return Some(());
                }
                Some(_) => values.cx.report(Code::DuplicateValue, span, format!("`{word}` is set twice")),
                None => values
                    .cx
                    .report(Code::UnknownField, span, format!("`{}` has no field `{}`", shape.name, shortened(word)))
                    .suggest_or_list(word, shape.fields().iter().map(|field| field.name.as_str())),
            };
            None
        })?;
        let fallback = |field: &lindwurm_program::StructField| field.default.clone().or_else(|| field.ty.zero());
        let missing: Vec<_> = shape
            .fields()
            .iter()
            .zip(&written)
            .filter(|(field, given)| given.is_none() && fallback(field).is_none())
            .collect();
        if !missing.is_empty() {
            self.cx.report(
                Code::MissingValue,
                given.span(),
                format!("`{subject}` needs a value for {}", all_of(missing.iter().map(|(field, _)| field.name))),
            );
            return None;
        }
        let members = self.all(shape.fields().iter().zip(&written), |values, (field, given)| {
            let value = given.as_ref().map_or_else(
                || fallback(field),
                |given| values.read(given, &field.seen_type(), field.name.as_str()).map(|seen| field.stored(seen)),
            );
            Some((field.name, value?))
        });
        members.map(|members| Value::Struct(members.into()))
    }
}

/// The text between a word processor's quotes, or single ones.
fn curly_quoted(text: &str) -> Option<&str> {
    text.strip_prefix(['“', '„', '‘', '\''])?.strip_suffix(['”', '“', '’', '\''])
}
