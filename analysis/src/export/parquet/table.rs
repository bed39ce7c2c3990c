//! One Parquet file, written a row group at a time.

use parquet::basic::{Compression, Encoding};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use std::fs::File;
use std::io;
use std::path::Path;

/// As many rows as DuckDB puts in a group.
const GROUP: usize = 122_880;

/// A table's name and its columns. A column is whole numbers, unless it ends in `:text`, `:real` or `:flag`.
pub type Schema = (&'static str, &'static str);

pub enum Cell {
    Whole(i64),
    Real(f64),
    Flag(bool),
    Text(ByteArray),
}

macro_rules! cells {
    ($($from:ty => |$it:ident| $cell:expr;)+) => {
        $(impl From<$from> for Cell {
            #[inline(always)]
            fn from($it: $from) -> Self {
                $cell
            }
        })+
    };
}

cells! {
    i64 => |it| Self::Whole(it);
    u64 => |it| Self::Whole(it as i64);
    u8 => |it| Self::Whole(it.into());
    f64 => |it| Self::Real(it);
    bool => |it| Self::Flag(it);
    &str => |it| Self::Text(it.into());
    &ByteArray => |it| Self::Text(it.clone());
}

/// Adds a row to a [`Table`].
macro_rules! row {
    ($table:expr, $($cell:expr),+ $(,)?) => { $table.row([$($crate::export::parquet::table::Cell::from($cell)),+]) };
}
pub(super) use row;

enum Column {
    Whole(Vec<i64>),
    Real(Vec<f64>),
    Flag(Vec<bool>),
    Text(Vec<ByteArray>),
}

pub struct Table {
    writer: SerializedFileWriter<File>,
    columns: Vec<Column>,
    rows: usize,
}

/// Keeps the system's own words for a full disk.
fn plain(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(error) => error.downcast().map_or_else(io::Error::other, |error| *error),
        error => io::Error::other(error),
    }
}

impl Table {
    pub fn create(path: &Path, (name, columns): Schema) -> io::Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_write_batch_size(8192);
        let (mut fields, mut all) = (String::new(), Vec::new());
        for (name, kind) in columns.split_whitespace().map(|it| it.split_once(':').unwrap_or((it, ""))) {
            let (field, column) = match kind {
                "text" => (format!("binary {name} (STRING)"), Column::Text(Vec::new())),
                "real" => (format!("double {name}"), Column::Real(Vec::new())),
                "flag" => (format!("boolean {name}"), Column::Flag(Vec::new())),
                _ => {
                    properties = properties.set_column_dictionary_enabled(name.into(), false);
                    properties = properties.set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
                    (format!("int64 {name}"), Column::Whole(Vec::new()))
                }
            };
            fields += &format!("required {field};");
            all.push(column);
        }
        let schema = parse_message_type(&format!("message {name} {{{fields}}}")).map_err(plain)?;
        let writer =
            SerializedFileWriter::new(File::create(path)?, schema.into(), properties.build().into()).map_err(plain)?;
        Ok(Self { writer, columns: all, rows: 0 })
    }

    #[inline(always)]
    pub fn row<const N: usize>(&mut self, cells: [Cell; N]) -> io::Result<()> {
        for pair in self.columns[..N].iter_mut().zip(cells) {
            match pair {
                (Column::Whole(all), Cell::Whole(it)) => all.push(it),
                (Column::Real(all), Cell::Real(it)) => all.push(it),
                (Column::Flag(all), Cell::Flag(it)) => all.push(it),
                (Column::Text(all), Cell::Text(it)) => all.push(it),
                _ => unreachable!("a cell does not fit its schema"),
            }
        }
        self.rows += 1;
        if self.rows == GROUP { self.flush().map_err(plain) } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), ParquetError> {
        let mut group = self.writer.next_row_group()?;
        for column in &mut self.columns {
            let Some(mut out) = group.next_column()? else { break };
            match column {
                Column::Whole(all) => out.typed::<Int64Type>().write_batch(all, None, None).map(|_| all.clear()),
                Column::Real(all) => out.typed::<DoubleType>().write_batch(all, None, None).map(|_| all.clear()),
                Column::Flag(all) => out.typed::<BoolType>().write_batch(all, None, None).map(|_| all.clear()),
                Column::Text(all) => out.typed::<ByteArrayType>().write_batch(all, None, None).map(|_| all.clear()),
            }?;
            out.close()?;
        }
        self.rows = 0;
        group.close().map(drop)
    }

    pub fn close(mut self) -> io::Result<()> {
        if self.rows > 0 {
            self.flush().map_err(plain)?;
        }
        self.writer.close().map(drop).map_err(plain)
    }
}
