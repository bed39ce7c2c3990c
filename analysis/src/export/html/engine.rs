//! One shader engine's timeline, at two levels of detail. `page/data.js` reads it.
//!
//! Each wave slot has an overview of its states, and its instructions in chunks that are compressed apart. A record
//! is four numbers of seven bits to a byte: the step from the last record's row, times 16, plus the category; the
//! step from its time; the stall; and the rest of the duration. Signed ones have the sign in their lowest bit.

use crate::export::code::Finder;
use crate::export::replay::Writer;
use crate::verdict::loss_name;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use serde::Serialize;
use std::io::{self, Write};
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::{Instruction, Record, Site, Span, State, Wave};

/// The categories that no instruction has stand for a wave's ends.
const WAVE_BEGINS: i64 = 15;
const WAVE_ENDS: i64 = 13;
/// The records in a chunk.
const CHUNK: u32 = 1 << 14;
/// The steps of an overview.
const BINS: usize = 1024;
const MAX_LOSSES: usize = 1000;

/// Where some compressed bytes lie among the engine's.
type Packed = [usize; 2];

#[derive(Clone, Copy, Default, Serialize)]
struct Chunk {
    from: i64,
    until: i64,
    records: u32,
    /// The waves that began in its slot before it, and whether the last of them runs on.
    waves: u64,
    is_running: bool,
    /// It is left out if there was no room.
    packed: Option<Packed>,
}

#[derive(Default, Serialize)]
struct Slot {
    simd: u8,
    slot: u8,
    chunks: Vec<Chunk>,
    /// For each bin, the 255ths of it that were spent executing, waiting and stalled.
    overview: Option<Packed>,
    #[serde(skip)]
    open: Open,
}

#[derive(Default)]
struct Open {
    chunk: Chunk,
    bytes: Vec<u8>,
    /// The last record's row, plus one, and its time.
    last: [i64; 2],
    waves: u64,
    is_running: bool,
    bins: Vec<[f32; 3]>,
    /// When the wave's next state begins.
    now: i64,
}

/// What the page is told of an engine.
#[derive(Default, Serialize)]
pub struct Summary {
    from: i64,
    until: i64,
    slots: Vec<Slot>,
    losses: Vec<(i64, &'static str)>,
    /// The time from which instructions are left out, if any are.
    pub left_out: Option<i64>,
}

pub struct Engine<'a> {
    finder: Finder<'a>,
    summary: Summary,
    packed: Vec<u8>,
    /// The most bytes that chunks may take.
    budget: usize,
    has_overview: bool,
}

pub fn deflate(bytes: &[u8], out: &mut Vec<u8>) -> io::Result<Packed> {
    let start = out.len();
    let mut encoder = DeflateEncoder::new(out, Compression::new(2));
    encoder.write_all(bytes)?;
    Ok([start, encoder.finish()?.len()])
}

#[inline(always)]
fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 128 {
        bytes.push(number as u8 | 128);
        number >>= 7;
    }
    bytes.push(number as u8);
}

impl<'a> Engine<'a> {
    pub fn new(finder: Finder<'a>, [from, until]: [i64; 2], budget: usize, has_overview: bool) -> Self {
        let slots = (0..SLOTS).map(|_| Slot::default()).collect();
        Self {
            finder,
            summary: Summary { from, until: until.max(from + 1), slots, ..Summary::default() },
            packed: Vec::new(),
            budget,
            has_overview,
        }
    }

    /// `row` is -1 for none.
    #[inline(always)]
    fn add(&mut self, slot: usize, category: i64, row: i64, [time, stall, duration]: [i64; 3]) -> io::Result<()> {
        let Open { chunk, bytes, last, .. } = &mut self.summary.slots[slot].open;
        let signed = |it: i64| (it << 1 ^ it >> 63) as u64;
        let [time, stall, duration] = [time, stall, duration].map(|it| it.clamp(0, 1 << 48));
        if self.summary.left_out.is_none() {
            put(bytes, signed(row - last[0]) << 4 | category as u64);
            put(bytes, signed(time - last[1]));
            put(bytes, stall as u64);
            put(bytes, (duration - stall).max(0) as u64);
        }
        (*last, chunk.until, chunk.records) = ([row + 1, time], chunk.until.max(time + duration), chunk.records + 1);
        if chunk.records == CHUNK { self.close(slot) } else { Ok(()) }
    }

    fn close(&mut self, slot: usize) -> io::Result<()> {
        let Slot { chunks, open, .. } = &mut self.summary.slots[slot];
        if self.summary.left_out.is_none() && self.packed.len() < self.budget {
            open.chunk.packed = Some(deflate(&open.bytes, &mut self.packed)?);
        } else {
            self.summary.left_out = Some(self.summary.left_out.map_or(open.chunk.from, |it| it.min(open.chunk.from)));
        }
        match chunks.last_mut().filter(|it| it.packed.is_none()) {
            Some(left_out) => left_out.until = open.chunk.until,
            None => chunks.push(open.chunk),
        }
        let from = open.last[1];
        (open.chunk, open.last) =
            (Chunk { from, until: from, waves: open.waves, is_running: open.is_running, ..Chunk::default() }, [0; 2]);
        open.bytes.clear();
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<(Summary, Vec<u8>)> {
        for at in 0..SLOTS {
            if self.summary.slots[at].open.chunk.records > 0 {
                self.close(at)?;
            }
        }
        self.summary.slots.retain(|it| !it.chunks.is_empty());
        for slot in &mut self.summary.slots {
            let shares = Vec::from_iter(
                std::mem::take(&mut slot.open).bins.iter().flatten().map(|it| (it * 255.0).round() as u8),
            );
            slot.overview = self.has_overview.then(|| deflate(&shares, &mut self.packed)).transpose()?;
        }
        Ok((self.summary, self.packed))
    }
}

impl Writer for Engine<'_> {
    fn record(&mut self, record: Record) -> io::Result<()> {
        if let (Record::Loss(loss), ..MAX_LOSSES) = (record, self.summary.losses.len()) {
            self.summary.losses.push((loss.time.0, loss_name(loss.cause)));
        }
        Ok(())
    }

    fn begin(&mut self, wave: &Wave) -> io::Result<()> {
        let Slot { simd, slot, open, .. } = &mut self.summary.slots[wave.index];
        (*simd, *slot, open.now, open.waves, open.is_running) =
            (wave.place.simd, wave.place.slot, wave.begin.0, open.waves + 1, true);
        open.bins.resize(if self.has_overview { BINS } else { 0 }, [0.0; 3]);
        self.add(wave.index, WAVE_BEGINS, -1, [wave.begin.0, 0, 0])
    }

    fn instructions(&mut self, wave: &Wave, _: u64, instructions: &[Instruction], sites: &[Site]) -> io::Result<()> {
        instructions.iter().try_for_each(|it| {
            let row = self.finder.row(it.site, sites).map_or(-1, |row| row as i64);
            self.add(wave.index, it.category as i64, row, [it.time.0, it.stall.0, it.duration.0])
        })
    }

    fn states(&mut self, wave: &Wave, states: &[Span]) -> io::Result<()> {
        let Summary { from, until, slots, .. } = &mut self.summary;
        let (Open { bins, now, .. }, scale) = (&mut slots[wave.index].open, BINS as f64 / (*until - *from) as f64);
        for span in states.iter().filter(|_| self.has_overview) {
            let ends = [*now, now.wrapping_add(span.duration.0)];
            let ([start, end], kind) = (
                ends.map(|it| it.wrapping_sub(*from) as f64 * scale),
                (span.state as usize).wrapping_sub(State::Executing as usize),
            );
            *now = ends[1];
            for at in (start as usize..(end as usize).saturating_add(1).min(BINS)).filter(|_| kind < 3) {
                bins[at][kind] += (end.min(at as f64 + 1.0) - start.max(at as f64)) as f32;
            }
        }
        Ok(())
    }

    fn end(&mut self, wave: &Wave, _: u64) -> io::Result<()> {
        self.summary.slots[wave.index].open.is_running = false;
        self.add(wave.index, WAVE_ENDS, -1, [wave.end.0, 0, 0])
    }
}
