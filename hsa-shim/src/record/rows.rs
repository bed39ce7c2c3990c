//! A process's file of counter values, with one row for each dispatch and counter.

use super::Files;
use crate::{Counts, Dispatch};
use parking_lot::Mutex;
use std::fs::File;
use std::io::{self, Write};
use wavetap_manifest::{COLUMNS, COUNTERS_SUFFIX, inert};

/// The most that the numbers of one row take.
const NUMBERS: usize = 640;
/// LDS is given out in blocks of this many bytes.
const LDS_BLOCK: u64 = 512;

pub struct Rows {
    process: u32,
    counters: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The file and its length, once there is a row.
    file: Option<(File, u64)>,
    text: Vec<u8>,
}

impl Rows {
    pub fn new(counters: &[String]) -> Self {
        Self { process: std::process::id(), counters: counters.len(), state: Mutex::default() }
    }

    /// A kernel's name as a field. Its rows will need no allocation.
    pub fn field(&self, name: &str) -> String {
        let field = format!("\"{}\"", inert(name).replace('"', "\"\""));
        self.state.lock().text.reserve((field.len() + NUMBERS) * self.counters);
        field
    }

    /// Appends a dispatch's rows, whole or not at all.
    pub fn write(&self, files: &Files, dispatch: &Dispatch, kernel: &str, mut counts: Counts) -> io::Result<()> {
        let State { file, text } = &mut *self.state.lock();
        let (file, length) = match file {
            Some(file) => file,
            None => file.insert((files.start(COUNTERS_SUFFIX)?, 0)),
        };
        if *length == 0 {
            writeln!(text, "\"{}\"", COLUMNS.join("\",\""))?;
        }
        let (Dispatch { id, agent, queue, origin, .. }, launch, needs) =
            (dispatch, dispatch.packet.launch(), dispatch.kernel.resources);
        let grid = launch.grid.into_iter().map(u128::from).product::<u128>();
        let workgroup = launch.workgroup.into_iter().map(u64::from).product::<u64>();
        let (lds, [start, end]) =
            (u64::from(launch.group_size.max(needs.lds)).next_multiple_of(LDS_BLOCK), counts.times);
        for (index, counter) in counts.counters.iter().enumerate() {
            write!(
                text,
                "{id},{id},\"Agent {}\",{queue},{},{},{grid},{},",
                agent.node, self.process, origin.thread, dispatch.kernel.id
            )?;
            write!(
                text,
                "{kernel},{workgroup},{lds},{},{},{},{},",
                launch.private_size, needs.vgprs, needs.accumulators, needs.sgprs
            )?;
            writeln!(text, "\"{}\",{},{start},{end}", counter.name, counts.sum(index))?;
        }
        let written =
            std::os::unix::fs::FileExt::write_all_at(file, text, *length).inspect_err(|_| _ = file.set_len(*length));
        *length += if written.is_ok() { text.len() as u64 } else { 0 };
        text.clear();
        written
    }
}
