//! The cells of a table, and which row is its header. Other readers of CSV do not say where a cell is.

use std::borrow::Cow;

use lindwurm_base::words::same_word;
use lindwurm_base::{Code, Span};
use lindwurm_syntax::Notation;

use crate::{Format, Reader, workbook};

const SEPARATORS: [char; 4] = ['\t', ';', ',', '|'];
/// The header is among so many rows that are not empty.
const MOST_TITLE_ROWS: usize = 20;
pub(crate) const MOST_CELLS: usize = 5_000_000;
/// The separator is guessed from so much of the start.
const SAMPLE_BYTES: usize = 1 << 20;

/// As spreadsheets show one in any language: `#DIV/0!`, `#NAME?`, `#WERT!`, `#N/A`, `Err:502`.
fn is_a_formula_error(text: &str) -> bool {
    let word = text.strip_prefix('#').and_then(|rest| rest.strip_suffix(['!', '?']));
    word.is_some_and(|word| {
        word.len() > 2 && word.chars().all(|letter| letter.is_uppercase() || "/0¡¿".contains(letter))
    }) || ["#N/A", "#NV"].contains(&text)
        || text.strip_prefix("Err:").is_some_and(|number| number.parse::<u16>().is_ok())
}

pub(crate) struct Cell<'t> {
    pub text: Cow<'t, str>,
    pub span: Span,
}

pub(crate) type Row<'t> = Vec<Cell<'t>>;

pub(crate) struct Table<'t> {
    pub header: Row<'t>,
    /// Without the empty ones.
    pub rows: Vec<Row<'t>>,
    pub notation: Notation,
}

/// Rows of separated values, as RFC 4180 has them. An error is where a quote opens that is never closed.
struct Rows<'t> {
    text: &'t str,
    at: usize,
    separator: char,
}

impl<'t> Rows<'t> {
    fn cell(&mut self) -> Result<Cell<'t>, usize> {
        let ends = [self.separator, '\n', '\r'];
        let start = self.text.len() - self.text[self.at..].trim_start_matches(' ').len();
        let rest = &self.text[start..];
        let plain = &rest[..rest.find(ends).unwrap_or(rest.len())];
        if let Some(inside) = rest.strip_prefix('"') {
            let mut length = 0;
            loop {
                length += inside[length..].find('"').ok_or(start)?;
                if !inside[length..].starts_with("\"\"") {
                    break;
                }
                length += 2;
            }
            let after = inside[length + 1..].trim_start_matches(' ');
            if after.is_empty() || after.starts_with(ends) {
                self.at = self.text.len() - after.len();
                let text = inside[..length].replace("\"\"", "\"").replace("\r\n", "\n");
                return Ok(Cell { text: text.into(), span: Span::new(start, start + length + 2) });
            } else if length > plain.len() {
                return Err(start);
            }
            // A text that only begins with a quotation.
        }
        self.at = start + plain.len();
        Ok(Cell { text: plain.trim_end().into(), span: Span::new(start, start + plain.trim_end().len()) })
    }
}

impl<'t> Iterator for Rows<'t> {
    type Item = Result<Row<'t>, usize>;

    fn next(&mut self) -> Option<Self::Item> {
        self.text.get(self.at..).filter(|rest| !rest.is_empty())?;
        let mut row = Vec::new();
        loop {
            match self.cell() {
                Ok(cell) => row.push(cell),
                Err(quote) => {
                    self.at = self.text.len();
                    return Some(Err(quote));
                }
            }
            self.at += 1;
            if !self.text[self.at - 1..].starts_with(self.separator) {
                return Some(Ok(row));
            }
        }
    }
}

fn filled(row: &Row) -> usize {
    row.iter().filter(|cell| !cell.text.trim().is_empty()).count()
}

/// The first row that has an `id` or a `key`, or else the first that fills half of the width or more.
fn header_of(rows: &[Row]) -> Option<(bool, usize)> {
    let rows = &rows[..rows.len().min(MOST_TITLE_ROWS)];
    let has_id = |row: &Row| row.iter().any(|cell| same_word(&cell.text, "id")) || same_word(&row[0].text, "key");
    let width = rows.iter().map(filled).max()?;
    let is_wide = |row: &Row| filled(row) >= width.div_ceil(2).max(width.min(2));
    // Below a row that fills the whole width, `ID` is a value.
    let titles = rows.iter().position(|row| filled(row) == width && width > 1).map_or(rows.len(), |full| full + 1);
    rows[..titles]
        .iter()
        .position(has_id)
        .map(|at| (true, at))
        .or_else(|| Some((false, rows.iter().position(is_wide)?)))
}

/// The one that gives the likeliest header, and rows as long as that.
fn separator_of(text: &str) -> char {
    let score = |&separator: &char| {
        let rows = Rows { text, at: 0, separator }.flatten().filter(|row| filled(row) > 0);
        let rows: Vec<_> = rows.take(2 * MOST_TITLE_ROWS).collect();
        let (has_id, at) = header_of(&rows)?;
        let alike = rows.iter().filter(|row| row.len() == rows[at].len()).count();
        Some((filled(&rows[at]) > 1, has_id, alike, filled(&rows[at])))
    };
    SEPARATORS.into_iter().rev().max_by_key(score).unwrap_or(',')
}

fn notation_of(rows: &[Row], separator: char) -> Notation {
    let texts = || rows.iter().flatten().map(|cell| &*cell.text).filter(|text| text.contains(['.', ',']));
    let shows = |notation| texts().any(|text| Notation::shown_by(text) == Some(notation));
    match (shows(Notation::Point), shows(Notation::Comma)) {
        (true, false) => Notation::Point,
        // Where commas part the cells, `"1,2"` is as likely a list.
        (false, true) if separator != ',' => Notation::Comma,
        (false, false) if separator != ';' && !texts().any(|text| text.contains(',') && Notation::decides(text)) => {
            Notation::Point
        }
        _ => Notation::Unknown,
    }
}

/// Whether a row with this name is only for people.
pub(crate) fn is_a_note(name: &str) -> bool {
    name.starts_with('#') && !name[1..].starts_with(char::is_numeric)
}

/// What is left out must not be refused, nor tell how the table's numbers are written.
fn clear_notes(header: &Row, rows: &mut [Row]) {
    let names = header.iter().position(|cell| same_word(&cell.text, "id")).unwrap_or(0);
    let is_left_out =
        |column: usize| column != names && header.get(column).is_some_and(|it| it.text.starts_with(['_', '#']));
    for row in rows {
        let is_note = row.get(names).is_some_and(|name| is_a_note(&name.text) && !is_a_formula_error(&name.text));
        for (_, cell) in row.iter_mut().enumerate().filter(|&(at, _)| is_left_out(at) || is_note && at != names) {
            cell.text = "".into();
        }
    }
}

impl<'t> Reader<'t> {
    /// Of a workbook it takes the sheet that is `asked` for, or else the `likely` one, or else the first.
    pub(crate) fn table(&mut self, asked: Option<&str>, likely: &str) -> Option<Table<'t>> {
        let (mut rows, separator) = match self.format {
            Format::Workbook => (workbook::rows(self, asked, likely)?, None),
            _ => self.separated().map(|(rows, separator)| (rows, Some(separator)))?,
        };
        let Some((_, at)) = header_of(&rows) else {
            self.report(Code::BadValue, Span::default(), "this table is empty").help("its first row names its columns");
            return None;
        };
        let mut rest = rows.split_off(at + 1);
        let header = rows.pop()?;
        clear_notes(&header, &mut rest);
        for cell in rest.iter_mut().flatten() {
            if cell.text == workbook::NO_RESULT {
                self.report(Code::BadValue, cell.span, "this cell's formula has no saved result")
                    .help("open the workbook in a spreadsheet program, and save it");
                cell.text = "".into();
            } else if is_a_formula_error(&cell.text) {
                self.report(Code::BadValue, cell.span, format!("this cell's formula gives the error `{}`", cell.text));
            }
        }
        for row in rest.iter().filter(|_| separator.is_some()) {
            if let Some(extra) = row.iter().skip(header.len()).find(|cell| !cell.text.is_empty()) {
                let message = format!("this row has {} cells, and the header has {}", row.len(), header.len());
                self.report(Code::Syntax, extra.span, message).help(format!(
                    "a cell that holds `{}` needs double quotes",
                    separator.unwrap_or(',').escape_debug()
                ));
                return None;
            }
        }
        // A workbook's numbers have been written with a point. Those that were typed as text may not be.
        let notation = separator.map_or(Notation::Point, |separator| notation_of(&rest, separator));
        Some(Table { header, rows: rest, notation })
    }

    fn separated(&mut self) -> Option<(Vec<Row<'t>>, char)> {
        let stated = self.text.strip_prefix("sep=").and_then(|rest| rest.chars().next()).filter(char::is_ascii);
        let separator =
            stated.unwrap_or_else(|| separator_of(&self.text[..self.text.floor_char_boundary(SAMPLE_BYTES)]));
        let (mut rows, mut cells) = (Vec::new(), 0);
        if self.text.matches(separator).nth(MOST_CELLS).is_none() {
            for row in (Rows { text: self.text, at: if stated.is_some() { "sep=;".len() } else { 0 }, separator }) {
                let Ok(row) = row.map_err(|quote| self.report_open_quote(quote)) else { return None };
                cells += row.len();
                rows.extend((filled(&row) > 0).then_some(row));
                if cells > MOST_CELLS {
                    break;
                }
            }
            if cells <= MOST_CELLS {
                return Some((rows, separator));
            }
        }
        self.report(Code::TooLarge, Span::default(), format!("a table may have {MOST_CELLS} cells at most"));
        None
    }

    fn report_open_quote(&mut self, at: usize) {
        self.report(Code::Syntax, Span::new(at, at + 1), "this quote is not closed at the end of a cell")
            .help("put the whole cell in double quotes, and double each quote inside it");
    }
}
