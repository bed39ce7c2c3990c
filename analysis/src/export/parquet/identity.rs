//! The number that tells one process's capture from all others in a shared tree.

use crate::capture::TraceFile;
use crate::{Capture, Error};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::path::Path;
use twox_hash::XxHash3_64;
use wavetap_core::sqtt::Trace;

fn hash(file: &TraceFile) -> Result<u64, Error> {
    let (mut hasher, reader) = (XxHash3_64::new(), file.reader(&|_| {}));
    reader.read(&mut |piece| (hasher.write(piece), true).1);
    reader.close().map(|()| hasher.finish())
}

/// For each process, a hash of its prefix and of its files' bytes. Moving or exporting it again does not change it.
pub fn of_processes(capture: &Capture) -> Result<BTreeMap<String, i64>, Error> {
    let open = |process: String, path: &Path| Ok((process, TraceFile::open(path.to_owned(), 0)?));
    let counters = capture.counters.iter().map(|it| open(capture.process_of_counters(it), it));
    let others = counters
        .chain(capture.marks.iter().map(|it| open(it.process.clone(), &it.path)))
        .collect::<Result<Vec<_>, Error>>()?;
    let traces = capture
        .dispatches
        .iter()
        .chain(&capture.others)
        .flat_map(|it| it.traces.iter().map(|trace| (&it.process, trace)));
    let files = Vec::from_iter(traces.chain(others.iter().map(|(process, file)| (process, file))));
    let mut hashers = BTreeMap::from_iter(capture.dispatches.iter().map(|it| (&it.process, XxHash3_64::new())));
    // A trace that cannot be read is in the verdict.
    let mut hashes: Vec<_> = files.into_par_iter().map(|(process, file)| (process, hash(file).unwrap_or(0))).collect();
    hashes.sort();
    for (process, hash) in hashes {
        hashers.entry(process).or_default().write(&hash.to_le_bytes());
    }
    let finish = |(process, mut hasher): (&String, XxHash3_64)| {
        hasher.write(process.rsplit('/').next().unwrap_or_default().as_bytes());
        // JSON and spreadsheets keep 53 bits.
        (process.clone(), (hasher.finish() >> 11) as i64)
    };
    Ok(hashers.into_iter().map(finish).collect())
}
