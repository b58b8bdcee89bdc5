//! The rows of a table, or the objects of a JSON file, as records.

use lindwurm_base::words::{same_word, shortened};
use lindwurm_base::{Code, Span};
use lindwurm_syntax::{Notation, Sketch, Word};

use crate::names::field_name;
use crate::{Reader, record_name};

const TOTALS: [&str; 7] = ["total", "totals", "sum", "average", "summe", "gesamt", "totaal"];

impl Reader<'_> {
    /// The name of the node for a heading, unless it is left out.
    fn heading(&mut self, written: &str, span: Span) -> Option<Word> {
        let name = field_name(written).filter(|name| !same_word(name, "id"))?;
        let is_attribute = ["was", "doc"].iter().any(|attribute| same_word(&name, attribute));
        (is_attribute || self.may_be_a_field(&name, span)).then(|| Word::typed(name, span, Notation::Exact))
    }

    fn record(&mut self, class: &str, id: &str, span: Span) -> Option<Sketch> {
        let name = record_name(class, id);
        if name.is_empty() {
            self.report(Code::BadName, span, "this row has no name").help("give it an `id` with a letter or a digit");
            return None;
        }
        Some(Sketch::object(Word::made(class, span), Some(Word::typed(name, span, Notation::Exact))))
    }

    pub(crate) fn table_records(&mut self, class: &str, sheet: Option<&str>) -> Option<Vec<Sketch>> {
        let table = self.table(sheet, class.rsplit([':', '.']).next().unwrap_or(class))?;
        let headings: Vec<_> = table.header.iter().map(|cell| self.heading(&cell.text, cell.span)).collect();
        let id = table.header.iter().position(|cell| same_word(&cell.text, "id"));
        let id = id.or_else(|| headings.iter().position(Option::is_some)).unwrap_or(0);
        let mut unheaded = table.rows.iter().flat_map(|row| row.iter().enumerate()).filter(|(column, cell)| {
            !cell.text.is_empty() && table.header.get(*column).is_none_or(|heading| heading.text.is_empty())
        });
        if let Some((_, cell)) = unheaded.next() {
            self.report(Code::NoEffect, cell.span, "this column has no heading, so it is left out")
                .help("head it with a field's name, or with `_notes` if it is only for people");
        }
        let mut records = Vec::new();
        for row in &table.rows {
            let values = headings.iter().zip(row).filter(|(_, cell)| !cell.text.is_empty());
            let values: Vec<_> = values
                .filter_map(|(heading, cell)| {
                    Some(Sketch::new(heading.clone()?, [Word::typed(&cell.text, cell.span, table.notation)]))
                })
                .collect();
            let (name, span) = row.get(id).map_or(("", row[0].span), |cell| (&*cell.text, cell.span));
            let is_a_note = crate::table::is_a_note(name) || name.is_empty() && values.is_empty();
            let is_last = table.rows.last().is_some_and(|last| std::ptr::eq(last, row));
            if is_last && TOTALS.iter().any(|total| name.trim_end_matches(':').eq_ignore_ascii_case(total)) {
                self.report(Code::NoEffect, span, "this row looks like the table's total, so it is left out")
                    .help("start its name with `#` to say so, or move it up if it is a record");
            } else if !is_a_note {
                records.extend(self.record(class, name, span).map(|record| record.with(values)));
            }
        }
        Some(records)
    }

    pub(crate) fn json_records(&mut self, class: &str) -> Option<Vec<Sketch>> {
        let root = self.json()?;
        let mut all = root.root();
        if let [(.., only)] =
            all.members().filter(|(name, ..)| !name.starts_with(['$', '_'])).take(2).collect::<Vec<_>>()[..]
            && only.is_array()
        {
            all = only;
        }
        if !all.is_array() && !all.is_object() {
            self.report(Code::BadValue, all.span(), "records are a list of objects, or an object of objects");
            return None;
        }
        let listed = all.items().map(|item| {
            let id = item.members().find(|(name, ..)| same_word(name, "id")).or_else(|| item.members().next());
            (id.and_then(|(.., id)| id.word()).unwrap_or(Word::made("", item.span().at_start())), item)
        });
        let keyed = all.members().filter(|(name, ..)| !name.starts_with(['$', '_']));
        let mut records = Vec::new();
        for (id, values) in listed.chain(keyed.map(|(name, span, values)| (Word::made(name, span), values))) {
            if !values.is_object() {
                let shown = shortened(&self.text[values.span().range()]);
                self.report(Code::BadValue, values.span(), format!("a record is an object in braces, not `{shown}`"));
                continue;
            }
            let settings: Vec<_> =
                values.members().filter_map(|(name, span, value)| value.setting(self.heading(name, span)?)).collect();
            records.extend(self.record(class, &id.text, id.span).map(|record| record.with(settings)));
        }
        Some(records)
    }
}
