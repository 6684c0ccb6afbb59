//! Turns a value into the text of a file, for the `write-file` block.

use std::collections::HashSet;

use echolot_proto::{Code, Error, Result};
use serde_json::Value;

use crate::text_of;

const MAX_CELLS: usize = 5_000_000;

/// The format in which a value is written to a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ExportFormat {
    Json,
    Text,
    Csv,
}

impl ExportFormat {
    /// Each format with its name in a block's settings, which is also its files' extension.
    pub const NAMES: &[(&str, Self)] = &[("json", Self::Json), ("text", Self::Text), ("csv", Self::Csv)];

    /// Returns the format that a path's extension names, or else plain text.
    pub fn of_path(path: &str) -> Self {
        let extension = path.rsplit('.').next().unwrap_or_default();
        let named = Self::NAMES.iter().find(|(name, _)| extension.eq_ignore_ascii_case(name));
        named.map_or(Self::Text, |(_, format)| *format)
    }

    /// Returns the text for the file at `path`. A spreadsheet goes by a file's extension, so whatever is written to a
    /// `.csv` or `.tsv` file becomes a table without formulas, whichever format was asked for.
    pub fn write_as(self, path: &str, value: &Value) -> Result<String> {
        let Some(delimiter) = delimiter_of(path) else { return self.write(value) };
        match value {
            Value::String(text) => write_table(&parse_rows(text, delimiter)?, delimiter),
            _ => write_table(rows_of(value), delimiter),
        }
    }

    fn write(self, value: &Value) -> Result<String> {
        match self {
            Self::Json => Ok(format!("{value:#}\n")),
            Self::Text => Ok(text_of(value)),
            Self::Csv => write_table(rows_of(value), b','),
        }
    }
}

/// Returns the delimiter of a file that a spreadsheet would open, and `None` for any other file.
fn delimiter_of(path: &str) -> Option<u8> {
    let path = path.trim().to_lowercase();
    if path.ends_with(".csv") {
        Some(b',')
    } else if path.ends_with(".tsv") {
        Some(b'\t')
    } else {
        None
    }
}

/// Returns a list's items, or any other value as the only row.
fn rows_of(value: &Value) -> &[Value] {
    match value {
        Value::Array(rows) => rows,
        row => std::slice::from_ref(row),
    }
}

/// Reads a table's text. Numbers become numbers, so that a negative one is not taken for a formula.
fn parse_rows(text: &str, delimiter: u8) -> Result<Vec<Value>> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(Error::internal)?;
        rows.push(record.iter().map(parse_cell).collect());
    }
    Ok(rows)
}

fn parse_cell(cell: &str) -> Value {
    match cell.parse() {
        Ok(number) => Value::Number(number),
        Err(_) => cell.into(),
    }
}

/// Writes rows as a table. Rows that are objects give a header of all their keys, and a list is a row as it stands.
fn write_table(rows: &[Value], delimiter: u8) -> Result<String> {
    let mut seen = HashSet::new();
    let keys = rows.iter().filter_map(Value::as_object).flat_map(|row| row.keys());
    let columns: Vec<_> = keys.filter(|key| seen.insert(*key)).collect();
    if columns.len().saturating_mul(rows.len()) > MAX_CELLS {
        return Err(Error::new(Code::Limit, format!("The table would have more than {MAX_CELLS} cells."))
            .hint("Give every row the same keys."));
    }

    let mut writer = csv::WriterBuilder::new().flexible(true).delimiter(delimiter).from_writer(vec![]);
    if !columns.is_empty() {
        writer.write_record(columns.iter().map(|name| escape_formulas(name))).map_err(Error::internal)?;
    }
    for row in rows {
        writer.write_record(cells_of(row, &columns)).map_err(Error::internal)?;
    }
    let written = writer.into_inner().map_err(Error::internal)?;
    String::from_utf8(written).map_err(Error::internal)
}

fn cells_of(row: &Value, columns: &[&String]) -> Vec<String> {
    match row {
        Value::Object(members) => {
            columns.iter().map(|name| members.get(*name).map(cell_text).unwrap_or_default()).collect()
        }
        Value::Array(items) => items.iter().map(cell_text).collect(),
        other => vec![cell_text(other)],
    }
}

fn cell_text(value: &Value) -> String {
    if value.is_number() { value.to_string() } else { escape_formulas(&text_of(value)) }
}

/// Puts a quote before whatever a spreadsheet would run as a formula. Some spreadsheets split at semicolons or tabs,
/// so a cell may start after each of those too.
fn escape_formulas(text: &str) -> String {
    let mut escaped = String::new();
    for (index, part) in text.split_inclusive([';', '\t']).enumerate() {
        let start = part.trim_start_matches([' ', '"']);
        let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        let may_hide_formula = index == 0 && part.starts_with(['\t', '\r', '\n']);
        if is_formula || may_hide_formula {
            escaped.push('\'');
        }
        escaped.push_str(part);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_cell_is_a_formula(key in "[=+@a ,\"-]{1,4}", text in "[=+@a ,;\"\t\r\n-]{0,8}") {
            let written = ExportFormat::Csv.write(&json!([{&key: text, "n": -5}])).unwrap();
            let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(written.as_bytes());
            let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
            prop_assert_eq!(&rows[1][1], "-5");
            prop_assert_eq!(rows[1][0].replace('\'', ""), text);
            for cell in [&rows[0][0], &rows[1][0]].into_iter().flat_map(|cell| cell.split(';')) {
                prop_assert!(!cell.trim_start_matches(' ').starts_with(['=', '+', '-', '@']), "{cell:?}");
            }
        }
    }
}
