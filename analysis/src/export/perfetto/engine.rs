//! One shader engine's tracks.

use super::sequence::{Sequence, Track};
use crate::TraceProfile;
use crate::export::code::Finder;
use crate::export::replay::Writer;
use crate::insight::Clock;
use crate::report::CATEGORIES;
use crate::totals::Taken;
use serde_json::json;
use std::collections::BTreeMap;
use std::io;
use wavetap_core::Cycles;
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::{Instruction, Place, Record, Site, Span, Wave};

const STATES: [&str; 5] = ["empty", "idle", "executing", "waiting", "stalled"];

/// Turns a trace's cycles into the file's nanoseconds.
#[derive(Clone, Copy)]
pub struct Timing<'a> {
    /// Without it, a cycle counts as a nanosecond.
    pub clock: Option<&'a Clock>,
    pub shift: i64,
}

impl Timing<'_> {
    #[inline]
    pub fn at(self, time: i64) -> u64 {
        self.clock.and_then(|it| it.nanoseconds(time)).unwrap_or(time).saturating_add(self.shift).max(0) as u64
    }
}

/// A wave slot. Slices of one track must not overlap, so each has the time up to which it is drawn.
#[derive(Clone, Copy, Default)]
struct Slot {
    waves: (Track, u64),
    states: (Track, u64),
    instructions: (Track, u64),
    /// The state that is not written yet, and when it began.
    state: Option<Span>,
    since: Cycles,
    /// The same for an instruction, which ends where the next begins if they overlap. It has its name's number.
    instruction: Option<(Instruction, u64)>,
}

pub struct Engine<'a> {
    pub out: Sequence,
    timing: Timing<'a>,
    finder: Finder<'a>,
    streamed: &'a [String],
    root: Track,
    /// The tracks of occupancy, launches, losses and shader data, and then of each CU's counters.
    others: BTreeMap<(u8, u8), Track>,
    taken: Taken,
    slots: [Slot; SLOTS],
    /// The numbers of the names of states, categories and rows. 0 is none yet.
    names: Vec<u64>,
}

fn fit(track: &mut (Track, u64), span: [u64; 2]) -> [u64; 2] {
    let begin = span[0].max(track.1);
    track.1 = span[1].max(begin);
    [begin, track.1]
}

impl<'a> Engine<'a> {
    pub fn new(
        mut out: Sequence,
        parent: Track,
        trace: &TraceProfile,
        timing: Timing<'a>,
        finder: Finder<'a>,
        streamed: &'a [String],
    ) -> io::Result<Self> {
        let root = out.track(parent, trace.file.engine as usize, format!("Engine {}", trace.file.engine), None)?;
        if let Some(rates) = timing.clock.and_then(|it| it.megahertz(256)) {
            let track = out.track(root, 1, "Clock".into(), Some("MHz"))?;
            (0..)
                .zip(&rates.values)
                .try_for_each(|(at, &rate)| out.count(track, timing.at(rates.start + at * rates.step), rate))?;
        }
        let (names, slots) = (vec![0; 24 + finder.rows.len()], [Slot::default(); SLOTS]);
        Ok(Self { out, timing, finder, streamed, root, others: BTreeMap::new(), taken: Taken::default(), slots, names })
    }

    fn other(&mut self, key: (u8, u8), name: impl FnOnce() -> String, unit: Option<&str>) -> io::Result<Track> {
        if let Some(&track) = self.others.get(&key) {
            return Ok(track);
        }
        let rank = usize::from(key.0) << 8 | usize::from(key.1);
        self.out.track(self.root, rank, name(), unit).inspect(|&track| _ = self.others.insert(key, track))
    }

    #[inline]
    fn name(&mut self, at: usize, name: impl FnOnce() -> String) -> io::Result<u64> {
        if self.names[at] == 0 {
            self.names[at] = self.out.intern(name())?;
        }
        Ok(self.names[at])
    }

    /// Writes a slot's waiting instruction, cut short at `next`.
    #[inline]
    fn close_instruction(&mut self, slot: usize, next: Option<(Instruction, u64)>) -> io::Result<()> {
        let Slot { instructions: track, instruction, .. } = &mut self.slots[slot];
        let Some((it, name)) = std::mem::replace(instruction, next) else { return Ok(()) };
        let span = [it.time, next.map_or(it.end(), |next| next.0.time.min(it.end()))].map(|it| self.timing.at(it.0));
        self.out.slice(track.0, fit(track, span), name, [it.duration.0, it.stall.0])
    }

    fn close_state(&mut self, slot: usize, next: Option<Span>) -> io::Result<()> {
        let Some(Span { state, duration }) = std::mem::replace(&mut self.slots[slot].state, next) else {
            return Ok(());
        };
        let name = self.name(state as usize, || STATES[state as usize].into())?;
        let Slot { states: track, since, .. } = &mut self.slots[slot];
        let span = [std::mem::replace(since, *since + duration), *since].map(|it| self.timing.at(it.0));
        self.out.slice(track.0, fit(track, span), name, [0; 2])
    }
}

impl Writer for Engine<'_> {
    fn record(&mut self, record: Record) -> io::Result<()> {
        let (timing, streamed) = (self.timing, self.streamed);
        let mut instant = |kind, track: &str, time: Cycles, name: &str, annotations| {
            let track = self.other((0, kind), || track.into(), None)?;
            self.out.note(track, timing.at(time.0), None, name.into(), annotations)
        };
        match record {
            Record::Loss(it) => instant(
                2,
                "Losses",
                it.time,
                crate::verdict::loss_name(it.cause),
                json!({ "cycle": it.time.0, "byte": it.offset }),
            ),
            Record::Dispatch(it) => instant(
                3,
                "Launches",
                it.time,
                "launch",
                json!({ "vgprs": it.vgprs, "sgprs": it.sgprs, "lds": it.lds, "workgroup": it.workgroup }),
            ),
            Record::ShaderData(it) => {
                let Place { cu, simd, slot } = it.place;
                instant(
                    4,
                    "Shader data",
                    it.time,
                    "s_ttracedata",
                    json!({ "value": it.value, "cu": cu, "simd": simd, "slot": slot }),
                )
            }
            Record::Occupancy(it) => {
                self.taken.take(&it);
                let track = self.other((0, 0), || "Occupancy".into(), Some("waves"))?;
                self.out.count(track, timing.at(it.time.0), self.taken.count() as f64)
            }
            Record::Counters(it) => (4 * it.bank..).zip(it.values).try_for_each(|(at, value)| {
                let name = || {
                    format!(
                        "CU {} {}",
                        it.cu,
                        streamed.get(usize::from(at)).cloned().unwrap_or(format!("counter {at}"))
                    )
                };
                if value == 0 && !self.others.contains_key(&(128 | it.cu, at)) {
                    return Ok(());
                }
                let track = self.other((128 | it.cu, at), name, Some("counts"))?;
                self.out.count(track, timing.at(it.time.0), value.into())
            }),
            _ => Ok(()),
        }
    }

    fn begin(&mut self, wave: &Wave) -> io::Result<()> {
        let (slot, Place { simd, slot: number, .. }) = (&mut self.slots[wave.index], wave.place);
        if slot.waves.0 == 0 {
            let rank = 256 + 3 * wave.index;
            for (at, (track, name)) in
                [(&mut slot.waves, "waves"), (&mut slot.states, "states"), (&mut slot.instructions, "instructions")]
                    .into_iter()
                    .enumerate()
            {
                track.0 = self.out.track(self.root, rank + at, format!("SIMD {simd} slot {number} {name}"), None)?;
            }
        }
        slot.since = wave.begin;
        Ok(())
    }

    fn instructions(&mut self, wave: &Wave, _: u64, instructions: &[Instruction], sites: &[Site]) -> io::Result<()> {
        let rows = self.finder.rows;
        instructions.iter().try_for_each(|it| {
            let name = match self.finder.row(it.site, sites) {
                Some(at) => self.name(24 + at, || format!("{} @{:#x}", rows[at].line.text, rows[at].pc.address))?,
                None => self.name(8 + it.category as usize, || {
                    CATEGORIES.iter().find(|(category, _)| *category == it.category).map_or("", |it| it.1).into()
                })?,
            };
            self.close_instruction(wave.index, Some((*it, name)))
        })
    }

    fn states(&mut self, wave: &Wave, states: &[Span]) -> io::Result<()> {
        for span in states.iter().filter(|it| it.duration.0 != 0) {
            match &mut self.slots[wave.index].state {
                Some(last) if last.state == span.state => last.duration += span.duration,
                _ => self.close_state(wave.index, Some(*span))?,
            }
        }
        Ok(())
    }

    fn end(&mut self, wave: &Wave, number: u64) -> io::Result<()> {
        self.close_instruction(wave.index, None)?;
        self.close_state(wave.index, None)?;
        let track = &mut self.slots[wave.index].waves;
        let [begin, end] = fit(track, [wave.begin, wave.end].map(|it| self.timing.at(it.0)));
        let annotations = json!({ "wave": number, "cycles": (wave.end - wave.begin).0, "cut": wave.is_cut() });
        self.out.note(track.0, begin, Some(end), "wave".into(), annotations)
    }
}
