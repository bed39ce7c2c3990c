//! The built-in sample: a small kernel, and a simulated trace of it. No GPU made it, and its timings are invented.

mod simulation;

use crate::capture::{Capture, Dispatch, TraceFile};
use crate::code::{CodeFile, Listing, Program};
use wavetap_core::sqtt::Pc;

/// The kernel, for gfx942. Each instruction has its encoding in a comment.
pub const SOURCE: &str = include_str!("row_sums.s");

const ENTRY: Pc = Pc { code_object: 1, address: 0x1000 };

/// An instruction of the kernel.
pub struct Statement {
    /// Its line in [`SOURCE`].
    pub line: usize,
    /// Its address.
    pub address: u64,
    /// Its text.
    pub text: &'static str,
    /// Its encoding.
    pub bytes: Vec<u8>,
}

/// The kernel's instructions.
pub fn kernel() -> Vec<Statement> {
    let mut next = ENTRY.address;
    let statement = |(line, source): (usize, &'static str)| {
        let (text, words) = source.strip_prefix("    ")?.split_once(';')?;
        let bytes: Vec<_> =
            words.split_whitespace().flat_map(|it| u32::from_str_radix(it, 16)).flat_map(u32::to_le_bytes).collect();
        let address = next;
        next += bytes.len() as u64;
        Some(Statement { line, address, text: text.trim(), bytes })
    };
    (1..).zip(SOURCE.lines()).filter_map(statement).collect()
}

/// The kernel's machine code.
pub fn code() -> Vec<u8> {
    kernel().into_iter().flat_map(|statement| statement.bytes).collect()
}

/// A simulated trace of the kernel, with this many waves on the traced CU.
pub fn trace(waves: usize) -> Vec<u8> {
    simulation::run(&kernel(), ENTRY, waves)
}

/// The sample, as a capture.
pub fn capture() -> Capture {
    let mut listing = Listing::default();
    listing.push(ENTRY, "; row_sums", "");
    for Statement { line, address, text, .. } in kernel() {
        listing.push(Pc { address, ..ENTRY }, text, &format!("row_sums.s:{line}"));
    }
    let mut program = Program::new(
        Default::default(),
        Some(CodeFile::from_listing("row_sums.s".into(), listing)),
        Default::default(),
    );
    program.sources = &[("row_sums.s", SOURCE)];
    let traces = vec![TraceFile::in_memory("the sample".into(), 0, trace(32))];
    Capture {
        dispatches: vec![Dispatch {
            id: 1,
            agent: 0,
            process: String::new(),
            traces,
            program,
            kernel: None,
            losses: Vec::new(),
            streamed: Vec::new(),
        }],
        counters: Vec::new(),
        marks: Vec::new(),
        is_simulated: true,
        recorded: Default::default(),
        root: Default::default(),
        others: Vec::new(),
    }
}
