//! The first layer: bytes become timed tokens. `docs/trace-format.md` has the layouts.

pub mod gfx9;
mod gfx9_block;
mod gfx9_scan;
pub mod rdna;
mod rdna_formats;
mod rdna_recent;
mod rdna_scan;
mod rdna_steps;

pub(crate) use gfx9_block::each_register as each_gfx9_register;

use super::{Cause, Error, Header, Loss, Record, RecordSink, WINDOW};
use crate::bits::word_at;
use crate::window::Window;
use crate::{Cycles, Generation};
use zerocopy::FromZeros;

/// One token. [`gfx9::Kind::of`] or [`rdna::Format::kind`] says what it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
pub struct Token {
    /// When it happened.
    pub time: Cycles,
    /// Its first 64 bits. Bits past its length are arbitrary.
    pub bits: u64,
    /// The position of its first byte in the trace.
    pub offset: u64,
}

impl Token {
    pub(crate) fn loss(&self, cause: Cause) -> Record {
        Record::Loss(Loss { cause, time: self.time, offset: Some(self.offset) })
    }
}

/// Receives a trace's [`Record::Header`], then its tokens and any [`Record::Loss`].
pub trait TokenSink: RecordSink {
    /// Takes the next tokens.
    fn tokens(&mut self, tokens: &[Token]);

    /// The trace has ended.
    fn finish(&mut self) {}
}

/// How many bytes a scanner may read past the start of a token: a window of the longest tokens, and two more.
const REACH: usize = (WINDOW + 2) * 8;

/// Tokens wait here until there are enough to be worth a call.
type Batch = Window<Token, 768>;

fn flush(batch: &mut Batch, sink: &mut impl TokenSink) {
    sink.tokens(batch);
    batch.clear();
}

/// A piece of the trace that a scanner works on.
#[derive(Clone, Copy)]
struct Piece<'a> {
    bytes: &'a [u8],
    /// The position of `bytes` in the trace.
    offset: u64,
    /// Tokens that start here or later are left for the next piece. In the last piece it is the length.
    stop: usize,
    /// Whether tokens that only carry time are wanted too.
    every_token: bool,
}

#[derive(Clone, Copy, PartialEq, FromZeros)]
#[repr(u8)]
enum Phase {
    Header,
    Gfx9,
    Rdna,
}

/// Splits a trace into tokens, and gives each its time.
#[derive(FromZeros)]
pub struct Tokenizer {
    /// Set this to get the tokens that only carry time as well. Padding is never delivered.
    pub every_token: bool,
    /// The end of the input so far, which cannot be scanned until more follows.
    carry: Window<u8, { 2 * REACH }>,
    scanner: Scanner,
}

#[derive(FromZeros)]
struct Scanner {
    phase: Phase,
    offset: u64,
    gfx9: gfx9_scan::Scanner,
    rdna: rdna_scan::Scanner,
    batch: Batch,
}

impl Tokenizer {
    /// Takes the next piece of a trace. About a kilobyte is held back until more comes, or the trace ends.
    pub fn feed(&mut self, mut bytes: &[u8], sink: &mut impl TokenSink) -> Result<(), Error> {
        while !bytes.is_empty() {
            if self.carry.is_empty() && bytes.len() > 2 * REACH {
                // A bad header is met again in the carry, where it stays until `finish`.
                let used = self.scanner.scan(bytes, REACH, self.every_token, sink).unwrap_or(0);
                bytes = bytes.get(used..).unwrap_or_default();
            }
            let rest = self.carry.fill_from(bytes);
            if rest.is_empty() {
                break;
            }
            let used = self.scanner.scan(&self.carry, REACH, self.every_token, sink)?;
            // If all that is left in the carry came from `bytes`, go on there without copying.
            match bytes.len().checked_sub(rest.len().wrapping_add(self.carry.len().wrapping_sub(used))) {
                Some(resume) => {
                    self.carry.clear();
                    bytes = bytes.get(resume..).unwrap_or_default();
                }
                None => {
                    self.carry.drop_front(used);
                    bytes = rest;
                }
            }
        }
        Ok(())
    }

    /// Ends the trace, and makes the tokenizer ready for another.
    pub fn finish(&mut self, sink: &mut impl TokenSink) -> Result<(), Error> {
        let scanned = self.scanner.scan(&self.carry, 0, self.every_token, sink);
        if scanned.is_ok() {
            sink.tokens(&self.scanner.batch);
            sink.finish();
        }
        self.carry.clear();
        self.scanner.batch.clear();
        self.scanner.phase = Phase::Header;
        self.scanner.offset = 0;
        scanned.map(drop)
    }
}

impl Scanner {
    /// Scans the tokens that start before the last `margin` bytes, and returns how many bytes are done with.
    #[inline(never)]
    fn scan(
        &mut self,
        bytes: &[u8],
        margin: usize,
        every_token: bool,
        sink: &mut impl TokenSink,
    ) -> Result<usize, Error> {
        let start = if self.phase == Phase::Header { self.header(bytes, sink)? } else { 0 };
        let piece = Piece { bytes, offset: self.offset, stop: bytes.len().saturating_sub(margin), every_token };
        let used = match self.phase {
            Phase::Gfx9 => self.gfx9.scan(piece, start, &mut self.batch, sink),
            _ => self.rdna.scan(piece, start, &mut self.batch, sink),
        };
        self.offset = self.offset.wrapping_add(used as u64);
        Ok(used)
    }

    fn header(&mut self, bytes: &[u8], sink: &mut impl TokenSink) -> Result<usize, Error> {
        let parsed = Header::parse(word_at(bytes, 0));
        let header = match (bytes.len(), parsed) {
            (0, _) => Err(Error::Empty),
            (1, _) | (2..8, Ok(_)) => Err(Error::CutHeader),
            _ => parsed,
        }?;
        self.phase = if header.generation == Generation::Gfx9 { Phase::Gfx9 } else { Phase::Rdna };
        self.gfx9.zero();
        self.rdna = rdna_scan::Scanner::new(header.generation);
        sink.record(Record::Header(header));
        Ok(8)
    }
}

/// How many zero bytes `bytes` begins with, rounded down to a multiple of eight.
fn padding(bytes: &[u8]) -> usize {
    fn run<const N: usize>(bytes: &[u8]) -> usize {
        let is_zero = |chunk: &&[u8; N]| chunk.iter().fold(0, |all, byte| all | byte) == 0;
        bytes.as_chunks().0.iter().take_while(is_zero).count().wrapping_mul(N)
    }
    // Most runs are short, and a few fill a whole buffer.
    let short = run::<8>(bytes.get(..64).unwrap_or(bytes));
    if short < 64 {
        return short;
    }
    let long = run::<256>(bytes);
    long.wrapping_add(run::<8>(bytes.get(long..).unwrap_or_default()))
}
