//! XLSX and ODS. A workbook's text has a line for each row, with tabs between its cells. After each sheet comes a line
//! with its name, so the first sheet's rows have their own numbers.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use calamine::{Data, DataRef, Ods, Reader as _, Sheet as Tab, SheetType, SheetVisible, Xlsx};
use lindwurm_base::words::{fold, shortened};
use lindwurm_base::{Code, Span};

use crate::Reader;
use crate::table::{Cell, MOST_CELLS, Row};

const END_OF_SHEET: char = '\u{c}';
/// Follows the name of a sheet that is hidden.
const HIDDEN: &str = "\t(hidden)";
/// What stands in the text for the characters that give it its shape.
const STAND_INS: [(char, &str); 3] = [('\n', "␤"), ('\t', "␉"), (END_OF_SHEET, "␌")];
/// Stands in the text for a formula that no spreadsheet has worked out.
pub(crate) const NO_RESULT: &str = "=?";
const MOST_UNPACKED_BYTES: u64 = 256 << 20;

/// The cells that are not empty, by row and column.
type Sheet = BTreeMap<(u32, u32), String>;

fn shown(value: &Data) -> String {
    let text = match value {
        // A formula's result has digits that the spreadsheet does not show.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        Data::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}").replace("T00:00:00", "")
        }
        other => other.to_string(),
    };
    STAND_INS.iter().fold(text.replace('\r', ""), |text, &(own, stand_in)| text.replace(own, stand_in))
}

fn too_many() -> String {
    format!("a workbook may have {MOST_CELLS} cells at most")
}

/// The hidden ones come last, so that the first is the first that its author sees.
fn tabs(sheets: &[Tab]) -> Vec<Tab> {
    let mut grids: Vec<_> = sheets.iter().filter(|tab| tab.typ == SheetType::WorkSheet).cloned().collect();
    grids.sort_by_key(|tab| tab.visible != SheetVisible::Visible);
    grids
}

fn xlsx_sheets(bytes: &[u8]) -> Result<Vec<(Tab, Sheet)>, String> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|why| why.to_string())?;
    let (mut sheets, mut bytes_left) = (Vec::new(), MOST_UNPACKED_BYTES as usize);
    for tab in tabs(workbook.sheets_metadata()) {
        let (mut cells, mut sheet) =
            (workbook.worksheet_cells_reader(&tab.name).map_err(|why| why.to_string())?, Sheet::new());
        while let Some(cell) = cells.next_cell().map_err(|why| why.to_string())? {
            let text = shown(&cell.get_value().clone().into());
            // Every cell may share one long string.
            bytes_left = bytes_left.checked_sub(text.len()).ok_or_else(too_many)?;
            if *cell.get_value() != DataRef::Empty {
                sheet.insert(cell.get_position(), text);
            }
            if sheet.len() > MOST_CELLS {
                return Err(too_many());
            }
        }
        drop(cells);
        let mut formulas = workbook.worksheet_cells_reader(&tab.name).map_err(|why| why.to_string())?;
        while let Some(cell) = formulas.next_formula().ok().flatten().filter(|_| sheet.len() <= MOST_CELLS) {
            if !cell.get_value().is_empty() {
                sheet.entry(cell.get_position()).or_insert_with(|| NO_RESULT.to_owned());
            }
        }
        sheet.retain(|_, text| !text.is_empty());
        sheets.push((tab, sheet));
    }
    Ok(sheets)
}

/// The reader spells out repeated rows, cells and spaces before anything could count them.
fn is_ods_too_large(content: &str) -> bool {
    let count = |tag: &str, name: &str| {
        let value = tag
            .split_once(name)
            .map(|(_, rest)| rest.trim_start_matches(|letter: char| "=\"' \t\r\n".contains(letter)));
        value.and_then(|value| value.split(['"', '\'']).next()?.parse::<u32>().ok()).map_or(1.0, f64::from)
    };
    // Floats do not overflow.
    let [mut rows, mut repeats, mut columns, mut copies, mut width, mut cells, mut bytes, mut earlier] = [0.0_f64; 8];
    for tag in content.split('<') {
        match tag.split([' ', '>', '/', '\n', '\r', '\t']).next().unwrap_or("") {
            "table:table" => [earlier, rows, width] = [cells, 0.0, 0.0],
            "table:table-row" => {
                repeats = count(tag, "table:number-rows-repeated");
                [rows, columns] = [rows + repeats, 0.0];
            }
            "table:table-cell" | "table:covered-table-cell" => {
                let own = count(tag, "table:number-columns-repeated");
                let is_filled = tag.contains("office:") || tag.contains("table:formula");
                [columns, copies] = [columns + own, if is_filled { own * repeats } else { 0.0 }];
                if is_filled {
                    width = width.max(columns);
                    cells = earlier + width * rows;
                }
                bytes += copies * tag.len() as f64;
            }
            "text:s" => bytes += copies.max(1.0) * count(tag, "text:c"),
            name if name.starts_with("text:") || tag.starts_with("/text:") => bytes += copies * tag.len() as f64,
            _ => {}
        }
    }
    cells > MOST_CELLS as f64 || bytes > 2.0 * MOST_UNPACKED_BYTES as f64
}

/// The sizes that an archive states may be missing or false.
fn check_size(archive: &mut zip::ZipArchive<Cursor<&[u8]>>) -> Result<(), String> {
    let mut left = MOST_UNPACKED_BYTES;
    for number in 0..archive.len() {
        let (member, mut bytes) = (archive.by_index(number).map_err(|why| why.to_string())?, Vec::new());
        let is_ods = member.name_raw() == b"content.xml";
        member.take(left + 1).read_to_end(&mut bytes).map_err(|why| format!("it is damaged: {why}"))?;
        let too_large = || format!("a workbook may take {} MB when it is unpacked", MOST_UNPACKED_BYTES >> 20);
        left = left.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        if is_ods && is_ods_too_large(&String::from_utf8_lossy(&bytes)) {
            return Err(too_many());
        }
    }
    Ok(())
}

fn ods_sheets(bytes: &[u8]) -> Result<Vec<(Tab, Sheet)>, String> {
    let mut workbook = Ods::new(Cursor::new(bytes)).map_err(|why| why.to_string())?;
    let tabs = tabs(workbook.sheets_metadata());
    let sheet = |tab: Tab| {
        let range = workbook.worksheet_range(&tab.name).map_err(|why| why.to_string())?;
        let (top, left) = range.start().unwrap_or_default();
        let cells =
            range.used_cells().map(|(row, column, value)| ((top + row as u32, left + column as u32), shown(value)));
        Ok((tab, cells.take(MOST_CELLS + 1).collect()))
    };
    tabs.into_iter().map(sheet).collect()
}

pub(crate) fn text_of(bytes: &[u8]) -> Result<String, String> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else {
        return Err("it is not a whole XLSX or ODS file, or it has a password".to_owned());
    };
    check_size(&mut archive)?;
    let is_ods = archive.index_for_name("content.xml").is_some();
    let sheets = std::panic::catch_unwind(|| if is_ods { ods_sheets(bytes) } else { xlsx_sheets(bytes) });
    let (mut text, mut cells) = (String::new(), 0);
    for (tab, sheet) in sheets.unwrap_or_else(|_| Err("it is damaged".to_owned()))? {
        let mut at = (0, 0);
        for ((row, column), content) in sheet {
            let (lines, tabs) = ((row - at.0) as usize, (column - if row > at.0 { 0 } else { at.1 }) as usize);
            cells += lines + tabs;
            if cells > MOST_CELLS {
                return Err(too_many());
            }
            text.extend(std::iter::repeat_n('\n', lines).chain(std::iter::repeat_n('\t', tabs)));
            text += &content;
            at = (row, column);
        }
        let mark = if tab.visible == SheetVisible::Visible { "" } else { HIDDEN };
        text += &format!("\n{END_OF_SHEET}{}{mark}\n", shown(&Data::String(tab.name)));
    }
    Ok(text)
}

/// A sheet within a workbook's text.
struct SheetText<'t> {
    name: &'t str,
    is_hidden: bool,
    /// Where `rows` begins.
    start: usize,
    rows: &'t str,
}

fn sheets(text: &str) -> impl Iterator<Item = SheetText<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (rows, after) = text[start..].split_once(END_OF_SHEET)?;
        let (title, rest) = after.split_once('\n')?;
        let start = std::mem::replace(&mut start, text.len() - rest.len());
        Some(SheetText { name: title.trim_end_matches(HIDDEN), is_hidden: title.ends_with(HIDDEN), start, rows })
    })
}

pub(crate) fn cell_at(text: &str, offset: usize) -> Option<String> {
    let SheetText { name, start, rows, .. } = sheets(text).take_while(|sheet| sheet.start <= offset).last()?;
    let before = rows.get(..offset - start)?;
    let column = before.rsplit('\n').next()?.matches('\t').count();
    let letters = std::iter::successors(Some(column), |column| (column / 26).checked_sub(1));
    let letters: Vec<_> = letters.map(|column| char::from(b'A' + (column % 26) as u8)).collect();
    let row = before.matches('\n').count() + 1;
    Some(format!("cell {}{row} of the sheet `{name}`", letters.iter().rev().collect::<String>()))
}

/// The rows of one sheet that are not empty.
pub(crate) fn rows<'t>(reader: &mut Reader<'t>, asked: Option<&str>, likely: &str) -> Option<Vec<Row<'t>>> {
    let text = reader.text;
    let plain = |name: &str| fold(&name.replace(' ', ""));
    let called = |wanted: &str| sheets(text).find(|sheet| plain(sheet.name) == plain(wanted));
    // A hidden sheet is often an old draft, so it is read only when it is asked for.
    let visible = |wanted: &str| called(wanted).filter(|sheet| !sheet.is_hidden);
    let unasked = || visible(likely).or_else(|| visible(&format!("{likely}s"))).or_else(|| sheets(text).next());
    let Some(SheetText { start: mut at, rows: lines, .. }) = asked.map_or_else(unasked, called) else {
        let asked = asked.unwrap_or(likely);
        reader
            .report(Code::UnknownName, Span::default(), format!("this workbook has no sheet `{}`", shortened(asked)))
            .suggest_or_list(asked, sheets(text).map(|sheet| sheet.name));
        return None;
    };
    let mut cell = |written: &'t str| {
        let span = Span::new(at, at + written.len());
        at += written.len() + 1;
        let text = STAND_INS
            .iter()
            .fold(written.to_owned(), |text, &(own, stand_in)| text.replace(stand_in, &own.to_string()));
        Cell { text: text.trim().to_owned().into(), span }
    };
    let rows = lines.split('\n').map(|line| line.split('\t').map(&mut cell).collect::<Row>());
    Some(rows.filter(|row| row.iter().any(|cell| !cell.text.is_empty())).collect())
}
