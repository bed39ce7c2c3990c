//! Reads a file of marks, and pairs each region's beginning with its end.

use crate::Error;
use encoding_rs_io::DecodeReaderBytesBuilder;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use wavetap_manifest::{Mark, MarkKind, Moment};

/// A region, or an instant.
pub struct Span<Annotations> {
    /// [`MarkKind::Begin`] for a region.
    pub kind: MarkKind,
    /// Its name.
    pub name: String,
    /// Its thread, and when it began.
    pub begin: Moment,
    /// When it ended, or else when the recording did.
    pub end: u64,
    /// Whether it ended.
    pub is_closed: bool,
    /// The values that the program gave.
    pub annotations: Option<Annotations>,
}

/// Gives each span once it is whole, and at last those that never ended. It holds only the regions that are open.
///
/// A line that is no mark is passed over, and the first is the error.
pub fn each_span<A: DeserializeOwned>(path: &Path, mut take: impl FnMut(Span<A>)) -> Result<(), Error> {
    // Another thread's end can come first in the file.
    let (mut begun, mut ended, mut last) = (FxHashMap::default(), FxHashMap::default(), 0);
    let read = read(path, |Mark { kind, thread, time, id, name, annotations }| {
        let (id, name, begin) = (id.unwrap_or(0), name.unwrap_or_default(), Moment { thread, time });
        let span = Span { kind, name, begin, end: time, is_closed: true, annotations };
        last = last.max(time);
        match kind {
            MarkKind::Begin => _ = begun.insert(id, span),
            MarkKind::End => _ = ended.insert(id, time),
            MarkKind::Progress | MarkKind::Mark => take(span),
            MarkKind::Last => {}
        }
        if ended.contains_key(&id)
            && let Some((span, end)) = begun.remove(&id).and_then(|it| Some((it, ended.remove(&id)?)))
        {
            take(Span { end: end.max(span.begin.time), ..span });
        }
    });
    let mut open = Vec::from_iter(begun);
    open.sort_by_key(|(id, _)| *id);
    open.into_iter().for_each(|(_, span)| take(Span { end: last, is_closed: false, ..span }));
    read
}

fn read<A: DeserializeOwned>(path: &Path, mut take: impl FnMut(Mark<String, A>)) -> Result<(), Error> {
    let mut result = Ok(());
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path).map_err(Error::reading(path))?);
    let (mut text, mut line) = (BufReader::with_capacity(1 << 16, text), Vec::new());
    for number in 1.. {
        line.clear();
        if text.read_until(b'\n', &mut line).map_err(Error::reading(path))? == 0 {
            break;
        }
        match serde_json::from_slice(&line) {
            Ok(mark) => take(mark),
            // A process that is killed, or a disk that fills, can cut the last line.
            Err(error) if line.trim_ascii().is_empty() || (error.is_eof() && !line.ends_with(b"\n")) => {}
            Err(_) => result = result.and_then(|()| Err(Error::Marks { path: path.to_owned(), line: number })),
        }
    }
    result
}
