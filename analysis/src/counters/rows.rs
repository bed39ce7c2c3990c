//! The rows of one file of counter values.

use crate::Error;
use csv::{ReaderBuilder, StringRecord};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::fs::File;
use std::path::Path;

const NEEDED: [&str; 4] = ["Dispatch_Id", "Kernel_Name", "Counter_Name", "Counter_Value"];

pub struct Row<'a> {
    pub fields: &'a StringRecord,
    /// Where each of [`NEEDED`] is.
    pub columns: [usize; 4],
    pub dispatch: u64,
    pub value: f64,
}

impl Row<'_> {
    pub fn kernel(&self) -> &str {
        &self.fields[self.columns[1]]
    }

    pub fn counter(&self) -> &str {
        self.fields[self.columns[2]].trim()
    }
}

pub fn read(path: &Path, mut take: impl FnMut(Row) -> Result<(), Error>) -> Result<(), Error> {
    let fault = |reason: String| Error::Counters { path: path.to_owned(), reason };
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path).map_err(Error::reading(path))?);
    let mut reader = ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text);
    let (mut fields, mut heading) = (StringRecord::new(), None);
    while reader.read_record(&mut fields).map_err(|error| fault(format!("{error}; save it as UTF-8")))? {
        if fields.iter().all(|field| field.trim().is_empty()) {
            continue;
        }
        let Some((columns, width)) = heading else {
            let column = |name| fields.iter().position(|field| field.trim().eq_ignore_ascii_case(name));
            let lacks = |name| {
                fault(format!("it has no column {name}; save it with commas between the fields, and its first row"))
            };
            let [a, b, c, d] = NEEDED.map(|name| column(name).ok_or_else(|| lacks(name)));
            heading = Some(([a?, b?, c?, d?], fields.iter().filter(|field| !field.is_empty()).count()));
            continue;
        };
        let (line, field) =
            (fields.position().map_or(0, csv::Position::line), |at: usize| fields.get(columns[at]).map(str::trim));
        let numbers = field(0).and_then(|it| it.parse().ok()).zip(field(3).and_then(|it| it.parse().ok()));
        let whole = numbers.filter(|(_, value): &(_, f64)| {
            value.is_finite() && fields.len() >= width && field(1).and(field(2)).is_some()
        });
        let broken = || {
            fault(format!("line {line} is cut off, or its id or value is no plain number; mend or remove that line"))
        };
        let (dispatch, value) = whole.ok_or_else(broken)?;
        take(Row { fields: &fields, columns, dispatch, value })?;
    }
    Ok(())
}
