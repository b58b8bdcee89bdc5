//! One language's texts, and tables that have a column for each language.

use std::collections::BTreeMap;

use lindwurm_base::Code;
use lindwurm_base::words::{one_of, plain_name, shortened};

use crate::Reader;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Translation {
    /// By key, or by `context|key`.
    pub texts: BTreeMap<String, String>,
    /// The forms of the texts that depend on a count.
    pub plurals: BTreeMap<String, Vec<String>>,
    /// Which form each count from 0 takes; empty if the file does not say.
    pub plural_forms: Vec<u8>,
}

impl Reader<'_> {
    pub(crate) fn table_translation(&mut self, columns: &[&str], sheet: Option<&str>) -> Option<Translation> {
        let table = self.table(sheet, "text")?;
        let is_used = |at: &usize| {
            table.rows.iter().chain([&table.header]).any(|row| row.get(*at).is_some_and(|cell| !cell.text.is_empty()))
        };
        let keys = (0..table.header.len()).find(is_used).unwrap_or(0);
        let find = |wanted: &&str| {
            let wanted = Some(plain_name(wanted)).filter(|name| !name.is_empty())?;
            let (mut all, heading) = (keys + 1..table.header.len(), |at: usize| &*table.header[at].text);
            let whole = all.clone().find(|&at| plain_name(heading(at)) == wanted);
            // A heading such as `German (de)` goes by either word.
            whole.or_else(|| all.find(|&at| heading(at).split(['(', ')']).any(|word| plain_name(word) == wanted)))
        };
        let Some(column) = columns.iter().find_map(find) else {
            let known = table.header[keys + 1..].iter().map(|cell| &*cell.text).filter(|text| !text.is_empty());
            let message = format!("this table has no column {}", one_of(columns));
            self.report(Code::UnknownName, table.header[keys].span, message)
                .help(format!("give the Language a `column`: {}", one_of(known)));
            return None;
        };
        let (mut translation, mut seen) = (Translation::default(), BTreeMap::new());
        for row in &table.rows {
            let Some(key) = row.get(keys).filter(|key| !key.text.is_empty() && !key.text.starts_with('#')) else {
                continue;
            };
            if let Some(first) = seen.insert(&*key.text, key.span).map(|span| self.anchor.at(span)) {
                self.report(
                    Code::DuplicateValue,
                    key.span,
                    format!("the key `{}` is given twice", shortened(&key.text)),
                )
                .label(first, "first given here");
            }
            let text = row.get(column).filter(|cell| !cell.text.is_empty());
            translation.texts.extend(text.map(|cell| (key.text.to_string(), cell.text.to_string())));
        }
        Some(translation)
    }
}
