//! A run's data file: CSV as spreadsheets save it, or a JSON list of objects. No error quotes a value.

use std::iter::repeat;
use std::path::Path;

use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use encoding_rs::WINDOWS_1252;
use serde_json::{Map, Value};

use crate::Root;
use crate::root::decode;

const SEPARATORS: [u8; 3] = *b",;\t";

#[derive(Default)]
pub struct Data {
    /// The variables of each iteration.
    pub rows: Vec<Vec<Pair>>,
    /// The same with their types, for scripts.
    pub values: Vec<Map<String, Value>>,
    pub warnings: Vec<String>,
}

/// Each variable with its value for scripts.
type Row = Vec<(Pair, Value)>;
/// What is wrong, and what to do.
type Fault = (String, &'static str);

impl Data {
    pub fn read(file: &Path) -> Result<Self> {
        let name = file.display();
        let bytes = Root::remembered("/".into())
            .read(&file.to_string_lossy())
            .map_err(|cause| Error::unreadable(format_args!("the data file {name}"), &cause))?;
        let mut warnings = Vec::new();
        // Excel's plain "CSV" is in the system's code page.
        let text = decode(&bytes).unwrap_or_else(|_| {
            warnings
                .push(format!("{name} is not UTF-8, and was read as Windows-1252. Save it as CSV UTF-8 to be sure."));
            WINDOWS_1252.decode(&bytes).0.into_owned()
        });
        let is_json = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
        let rows = parse(&text, is_json).map_err(|(what, remedy)| {
            Error::new(Code::InvalidFile, format!("The data file {name} cannot be used: {what}.")).hint(remedy)
        })?;
        let split = |(pair, value): (Pair, Value)| (pair.clone(), (pair.name, value));
        let (rows, values) = rows.into_iter().map(|row| row.into_iter().map(split).unzip()).unzip();
        Ok(Self { rows, values, warnings })
    }
}

/// As in Postman, a number without quotes is a number. Not `007` or a long id, which would lose digits.
fn typed(cell: &str, is_quoted: bool) -> Value {
    let bare = if cell.contains('.') { cell.trim_end_matches('0').trim_end_matches('.') } else { cell };
    let is_exact = bare.parse::<f64>().is_ok_and(|it| it.abs() < 1e15 && it.to_string() == bare);
    let number = (is_exact && !is_quoted && cell.parse::<f64>().is_ok()).then(|| bare.parse().ok());
    number.flatten().unwrap_or_else(|| cell.into())
}

/// For each cell of the record with which `text` starts. The reader does not tell.
fn quoted_cells(text: &[u8], separator: u8) -> impl Iterator<Item = bool> {
    let mut is_inside = false;
    let cells = text.split(move |byte| {
        is_inside ^= *byte == b'"';
        *byte == separator && !is_inside
    });
    cells.map(|cell| cell.trim_ascii_start().starts_with(b"\""))
}

fn parse(text: &str, is_json: bool) -> Result<Vec<Row>, Fault> {
    if text.contains('\0') {
        return Err(("it is not text".into(), "Save the sheet as CSV UTF-8."));
    }
    let rows = if is_json || text.trim_start().starts_with(['[', '{']) { json_rows(text)? } else { csv_rows(text)? };
    if rows.is_empty() {
        return Err(("it has no rows".into(), "Give a line of names and then one for each iteration, or a JSON list."));
    }
    Ok(rows)
}

fn json_rows(text: &str) -> Result<Vec<Row>, Fault> {
    let remedy = r#"Write it as in [{"id": 1}, {"id": 2}]."#;
    let list = serde_json::from_str(text).map_err(|cause| (format!("it is not valid JSON: {cause}"), remedy))?;
    let Value::Array(items) = list else { return Err(("it is not a list".into(), remedy)) };
    let pair = |(name, value): (&String, &Value)| {
        (Pair::new(name.trim(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)), value.clone())
    };
    let row = |(item, number): (&Value, usize)| match item.as_object() {
        Some(members) => Ok(members.iter().map(pair).collect()),
        None => Err((format!("item {number} is not an object"), remedy)),
    };
    items.iter().zip(1..).map(row).collect()
}

fn csv_rows(text: &str) -> Result<Vec<Row>, Fault> {
    let declared = text.strip_prefix("sep=").and_then(|rest| rest.bytes().next());
    let records = |separator| records(text, separator).skip(usize::from(declared.is_some()));
    // The one that splits the header most. Of equals, the last wins.
    let width = |separator: &u8| records(*separator).next().map_or(0, |(_, cells)| cells.len());
    let separator = declared.or(SEPARATORS.into_iter().rev().max_by_key(width)).unwrap_or(b',');
    let mut records = records(separator);
    let Some((first, header)) = records.next() else { return Ok(Vec::new()) };
    let names: Vec<_> = header.iter().map(str::trim).collect();
    if let Some(at) = (0..names.len()).find(|at| !names[*at].is_empty() && names[..*at].contains(&names[*at])) {
        return Err((format!("column {} repeats the name of another", at + 1), "Give each column its own name."));
    }
    // Typed as `id, name`, the space belongs to the separator.
    let is_spaced = header.len() > 1 && header.iter().skip(1).all(|name| name.starts_with(' '));
    let row = |(line, mut cells): (u64, csv::StringRecord)| {
        let start = cells.position().map_or(0, |at| at.byte() as usize);
        let quoted = quoted_cells(text.as_bytes().get(start..).unwrap_or_default(), separator).chain(repeat(false));
        if is_spaced {
            cells = cells.iter().map(|cell| cell.strip_prefix(' ').unwrap_or(cell)).collect();
        }
        let is_nameless = |at: usize| names.get(at).is_none_or(|name| name.is_empty());
        let is_short = (cells.len()..names.len()).any(|at| !is_nameless(at));
        let has_stray = cells.iter().enumerate().any(|(at, cell)| is_nameless(at) && !cell.trim().is_empty());
        // A title above the names has no separator by which to tell the file's own.
        let is_unsplit = names.len() == 1 && cells[0].contains([';', '\t']) && declared.is_none();
        if is_short || has_stray || is_unsplit {
            let remedy = "The first line names every column, with no title above it, and a value with a separator or a \
                          quote in it goes in quotes. A first line such as sep=, fixes the separator.";
            return Err((format!("line {line} does not fit the column names in line {first}"), remedy));
        }
        let named = names.iter().zip(&cells).zip(quoted).filter(|((name, _), _)| !name.is_empty());
        Ok(named.map(|((name, cell), is_quoted)| (Pair::new(*name, cell), typed(cell, is_quoted))).collect())
    };
    records.map(row).collect()
}

/// Those that are not blank, each with its line.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (u64, csv::StringRecord)> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Such a reader fails only on bytes that are not UTF-8.
    let filled = reader.into_records().flatten().filter(|cells| cells.iter().any(|cell| !cell.trim().is_empty()));
    filled.map(move |cells| {
        // A record starts before the line ends that lead up to it.
        let (line, start) = cells.position().map_or((1, 0), |at| (at.line(), at.byte() as usize));
        let before = text.bytes().skip(start).take_while(|byte| b"\r\n".contains(byte)).filter(|byte| *byte == b'\n');
        (line + before.count() as u64, cells)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn what_could_be_misread_names_its_place() {
        for (text, cause) in [
            ("Orders,,\nid,name\n1,a", "line 2 does not fit"),
            ("Orders\nid;name\n1;a", "line 2 does not fit"),
            ("id,name\r\n1,a\r\n\r\n2", "line 4 does not fit"),
            ("id,id\n1,2", "column 2 repeats"),
            ("id,name\n,\n", "no rows"),
            ("[{}, 1]", "item 2"),
        ] {
            let (what, _) = parse(text, false).unwrap_err();
            assert!(what.contains(cause), "{text}: {what}");
        }
    }

    #[test]
    fn a_space_after_each_separator_is_part_of_no_value() {
        assert_eq!(parse("id, name\n1, a b", false), parse("id,name\n1,a b", false));
    }

    #[test]
    fn scripts_get_numbers_where_no_digit_is_lost_and_no_quote_says_otherwise() {
        let rows = parse("a,b,c,d,e,f,g\r\n\"x,\"\"y\",19.90,\"12\",007,100,12345678901234567890,-3.0", false).unwrap();
        let values: Value = rows[0].iter().map(|(_, value)| value.clone()).collect();
        assert_eq!(values.to_string(), r#"["x,\"y",19.9,"12","007",100,"12345678901234567890",-3]"#);
        assert_eq!(rows[0][1].0.value, "19.90");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_value_survives_any_way_of_saving(value in "[a-z0é ,;\t\"\n]{0,12}", kind in 0..3_usize, end in "\r\n|\n|\r", declares: bool) {
            let lines = ["id| name |".to_owned(), "||".into(), format!("007|\"{}\"|", value.replace('"', "\"\"")), String::new()];
            let start = if declares { format!("sep=|{end}") } else { String::new() };
            let text = (start + &lines.join(&end)).replace('|', &char::from(SEPARATORS[kind]).to_string());
            prop_assert_eq!(parse(&text, false), Ok(vec![vec![(Pair::new("id", "007"), "007".into()), (Pair::new("name", &value), value.into())]]));
        }
    }
}
