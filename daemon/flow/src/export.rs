//! A value as the text of a file.

use echolot_proto::{Code, Error, Result};
use serde_json::Value;

use crate::text_of;

const MAX_CELLS: usize = 5_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Json,
    Text,
    Csv,
}

impl Format {
    pub const WORDS: &[(&str, Self)] = &[("json", Self::Json), ("text", Self::Text), ("csv", Self::Csv)];

    pub fn of_path(path: &str) -> Self {
        let ending = path.rsplit('.').next().unwrap_or_default();
        Self::WORDS.iter().find(|(word, _)| ending.eq_ignore_ascii_case(word)).map_or(Self::Text, |(_, format)| *format)
    }

    /// A spreadsheet goes by the file's ending, so text under such a name is made harmless too.
    pub fn write_as(self, path: &str, value: &Value) -> Result<String> {
        let delimiter = [(".csv", b','), (".tsv", b'\t')]
            .into_iter()
            .find(|(ending, _)| path.trim().to_lowercase().ends_with(ending));
        match (delimiter, value) {
            (Some((_, delimiter)), Value::String(text)) => table(&rows_in(text, delimiter)?, delimiter),
            (Some((_, delimiter)), _) => table(rows_of(value), delimiter),
            (None, _) => self.write(value),
        }
    }

    fn write(self, value: &Value) -> Result<String> {
        match self {
            Self::Json => Ok(format!("{value:#}\n")),
            Self::Text => Ok(text_of(value)),
            Self::Csv => table(rows_of(value), b','),
        }
    }
}

fn rows_of(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn rows_in(text: &str, delimiter: u8) -> Result<Vec<Value>> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let typed = |cell: &str| cell.parse().map_or_else(|_| cell.into(), Value::Number);
    reader.records().map(|row| row.map(|row| row.iter().map(typed).collect()).map_err(Error::internal)).collect()
}

/// Objects give a header of all their keys. A list is a row as it stands.
fn table(rows: &[Value], delimiter: u8) -> Result<String> {
    let mut seen = std::collections::HashSet::new();
    let keys = rows.iter().filter_map(Value::as_object).flat_map(|row| row.keys());
    let columns: Vec<_> = keys.filter(|key| seen.insert(*key)).collect();
    if columns.len().saturating_mul(rows.len()) > MAX_CELLS {
        return Err(Error::new(Code::Limit, format!("The table would have more than {MAX_CELLS} cells."))
            .hint("Give every row the same keys."));
    }
    let header = (!columns.is_empty()).then(|| columns.iter().map(|name| inert(name)).collect());
    let cells = |row: &Value| -> Vec<String> {
        match row {
            Value::Object(members) => {
                columns.iter().map(|name| members.get(*name).map(cell).unwrap_or_default()).collect()
            }
            Value::Array(items) => items.iter().map(cell).collect(),
            other => vec![cell(other)],
        }
    };
    let mut writer = csv::WriterBuilder::new().flexible(true).delimiter(delimiter).from_writer(vec![]);
    for record in header.into_iter().chain(rows.iter().map(cells)) {
        writer.write_record(record).map_err(Error::internal)?;
    }
    String::from_utf8(writer.into_inner().map_err(Error::internal)?).map_err(Error::internal)
}

fn cell(value: &Value) -> String {
    if value.is_number() { value.to_string() } else { inert(&text_of(value)) }
}

/// A spreadsheet runs a cell that starts like a formula. Where it splits at semicolons or tabs, a cell starts there too.
fn inert(text: &str) -> String {
    let guard = |(index, part): (usize, &str)| {
        let start = part.trim_start_matches([' ', '"']);
        let is_live = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        let is_hidden = index == 0 && part.starts_with(['\t', '\r', '\n']);
        format!("{}{part}", if is_live || is_hidden { "'" } else { "" })
    };
    text.split_inclusive([';', '\t']).enumerate().map(guard).collect()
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
            let written = Format::Csv.write(&json!([{&key: text, "n": -5}])).unwrap();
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
