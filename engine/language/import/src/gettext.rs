//! Reads PO files, with the place of whatever is wrong, and writes their template.

use std::collections::BTreeMap;

use lindwurm_base::words::shortened;
use lindwurm_base::{Code, Span};

use crate::{Reader, Translation, plurals};

const ESCAPES: [(char, char); 9] = [
    ('n', '\n'),
    ('t', '\t'),
    ('r', '\r'),
    ('"', '"'),
    ('\\', '\\'),
    ('a', '\u{7}'),
    ('b', '\u{8}'),
    ('f', '\u{c}'),
    ('v', '\u{b}'),
];

#[derive(Default)]
struct Message {
    context: Option<String>,
    id: Option<(String, Span)>,
    plural_id: Option<String>,
    forms: Vec<String>,
    /// A guess of the translator's tools, which nobody has confirmed.
    is_fuzzy: bool,
}

impl Message {
    /// The string that a line without a keyword goes on with.
    fn last(&mut self) -> Option<&mut String> {
        self.forms
            .last_mut()
            .or(self.plural_id.as_mut())
            .or(self.id.as_mut().map(|id| &mut id.0))
            .or(self.context.as_mut())
    }

    fn take(&mut self, keyword: &str, text: String, span: Span) -> Result<(), String> {
        let next_form =
            if self.plural_id.is_some() { format!("msgstr[{}]", self.forms.len()) } else { "msgstr".to_owned() };
        match keyword {
            "" => self.last().ok_or("this string follows no `msgid` or `msgstr`")?.push_str(&text),
            "msgctxt" if self.last().is_none() => self.context = Some(text),
            "msgid" if self.id.is_none() => self.id = Some((text, span)),
            _ if self.id.is_none() => return Err(format!("expected `msgid`, not `{}`", shortened(keyword))),
            "msgid_plural" if self.plural_id.is_none() && self.forms.is_empty() => self.plural_id = Some(text),
            _ if keyword == next_form && (self.plural_id.is_some() || self.forms.is_empty()) => self.forms.push(text),
            _ => return Err(format!("expected `{next_form}` or a new message, not `{}`", shortened(keyword))),
        }
        Ok(())
    }
}

/// An ASCII character in octal or after an `x`, and the rest.
fn numbered_byte(text: &str) -> Option<(char, &str)> {
    let (digits, radix, most) = text.strip_prefix('x').map_or((text, 8, 3), |digits| (digits, 16, 2));
    let (number, rest) = digits.split_at(digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count());
    Some((u8::from_str_radix(number, radix).ok().filter(u8::is_ascii)?.into(), rest))
}

fn unquoted(written: &str) -> Result<String, String> {
    let (mut letters, mut text) =
        (written.strip_prefix('"').ok_or("expected a string in double quotes")?.chars(), String::new());
    loop {
        match letters.next().ok_or("this string is not closed on its line")? {
            '"' if letters.as_str().is_empty() => return Ok(text),
            '"' => return Err("a quote inside a string is written `\\\"`".to_owned()),
            '\\' if let Some((byte, rest)) = numbered_byte(letters.as_str()) => {
                text.push(byte);
                letters = rest.chars();
            }
            '\\' => {
                let escaped = letters.next().unwrap_or(' ');
                let known = ESCAPES.iter().find(|(letter, _)| *letter == escaped);
                text.push(
                    known.ok_or_else(|| format!("`\\{escaped}` means nothing; a backslash is written `\\\\`"))?.1,
                );
            }
            letter => text.push(letter),
        }
    }
}

fn quoted(text: &str) -> String {
    let escaped = |own: char| {
        ESCAPES.iter().find(|(_, meant)| *meant == own).map_or(own.to_string(), |(letter, _)| format!("\\{letter}"))
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

impl Reader<'_> {
    fn messages(&mut self) -> Option<Vec<Message>> {
        let (mut messages, mut message, mut at) = (Vec::new(), Message::default(), 0);
        for whole in self.text.split_inclusive(['\n', '\r']) {
            let (line, start) = (whole.trim(), at + whole.len() - whole.trim_start().len());
            at += whole.len();
            let (keyword, string) = line.split_at(line.find(['"', ' ', '\t']).unwrap_or(line.len()));
            if !message.forms.is_empty() && (line.starts_with('#') || matches!(keyword, "msgid" | "msgctxt")) {
                messages.push(std::mem::take(&mut message));
            }
            // The flags of an obsolete message are not those of the next.
            message.is_fuzzy =
                !line.starts_with("#~") && (message.is_fuzzy || line.starts_with("#,") && line.contains("fuzzy"));
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let span = Span::new(start, start + line.len());
            if let Err(why) = unquoted(string.trim_start()).and_then(|text| message.take(keyword, text, span)) {
                self.report(Code::Syntax, span, why);
                return None;
            }
        }
        if let Some((_, span)) = message.id.as_ref().filter(|_| message.forms.is_empty()) {
            self.report(Code::Syntax, *span, "this message has no `msgstr`");
            return None;
        }
        messages.push(message);
        Some(messages)
    }

    pub(crate) fn gettext(&mut self) -> Option<Translation> {
        let (mut translation, mut seen) = (Translation::default(), BTreeMap::new());
        for Message { context, id, plural_id, forms, is_fuzzy } in self.messages()? {
            let Some((id, span)) = id else { continue };
            let key = context.map_or(id.clone(), |context| format!("{context}|{id}"));
            if let Some(first) = seen.insert(key.clone(), span).map(|span| self.anchor.at(span)) {
                self.report(Code::DuplicateValue, span, format!("the key `{}` is given twice", shortened(&key)))
                    .label(first, "first given here");
            } else if key.is_empty() {
                translation.plural_forms = self.plural_forms(&forms[0], span);
            } else if !is_fuzzy && forms.iter().all(|form| !form.is_empty()) {
                let needed = translation.plural_forms.iter().max().map_or(1, |&most| usize::from(most) + 1);
                if plural_id.is_some() && forms.len() < needed {
                    let message =
                        format!("this has {} forms, and the file's `Plural-Forms` needs {needed}", forms.len());
                    self.report(Code::BadValue, span, message);
                }
                translation.texts.insert(key.clone(), forms[0].clone());
                translation.plurals.extend(plural_id.map(|_| (key, forms)));
            }
        }
        Some(translation)
    }

    fn plural_forms(&mut self, header: &str, span: Span) -> Vec<u8> {
        let rule = header
            .lines()
            .filter_map(|line| {
                line.split_once(':').filter(|(name, _)| name.trim().eq_ignore_ascii_case("Plural-Forms"))
            })
            .flat_map(|(_, settings)| settings.split(';'))
            .find_map(|setting| Some(setting.trim().strip_prefix("plural")?.trim_start().strip_prefix('=')?.trim()));
        // A template has this word where the rule is to go.
        let Some(rule) = rule.filter(|&rule| rule != "EXPRESSION") else { return Vec::new() };
        plurals::forms(rule).unwrap_or_else(|| {
            self.report(
                Code::BadValue,
                span,
                format!("the `Plural-Forms` rule `{}` cannot be worked out", shortened(rule)),
            )
            .help("write it as in `nplurals=2; plural=n != 1;`");
            Vec::new()
        })
    }
}

/// A POT file. Each message is its key, whether it depends on a count, and its text in the game's own language.
pub fn template<'a>(messages: impl Iterator<Item = (&'a str, bool, &'a str)>) -> String {
    let mut out = "msgid \"\"\nmsgstr \"\"\n\"MIME-Version: 1.0\\n\"\n\"Content-Type: text/plain; charset=UTF-8\\n\"\n\
                   \"Content-Transfer-Encoding: 8bit\\n\"\n\"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n\"\n"
        .to_owned();
    for (key, is_plural, text) in messages.filter(|(key, ..)| !key.is_empty()) {
        out.push('\n');
        out.extend(text.split(['\n', '\r']).filter(|line| !line.is_empty()).map(|line| format!("#. {line}\n")));
        let (context, id) = key.split_once('|').map_or((None, key), |(context, id)| (Some(context), id));
        out.extend(context.map(|context| format!("msgctxt {}\n", quoted(context))));
        out += &format!("msgid {}\n", quoted(id));
        if is_plural {
            out += &format!("msgid_plural {}\nmsgstr[0] \"\"\nmsgstr[1] \"\"\n", quoted(id));
        } else {
            out += "msgstr \"\"\n";
        }
    }
    out
}
