//! Decodes a trace a second time. What the first time amended is put right before it is delivered.

use crate::code::Program;
use crate::{Error, TraceProfile};
use std::collections::BTreeMap;
use std::io;
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::{Cause, Instruction, Loss, Record, RecordSink, Sink, Site, Span, Wave};

/// A sink that can fail. `number` counts a trace's waves from 0, in the order in which they begin.
#[allow(unused_variables)]
pub trait Writer {
    fn record(&mut self, record: Record) -> io::Result<()> {
        Ok(())
    }

    fn begin(&mut self, wave: &Wave) -> io::Result<()> {
        Ok(())
    }

    fn instructions(
        &mut self,
        wave: &Wave,
        number: u64,
        instructions: &[Instruction],
        sites: &[Site],
    ) -> io::Result<()>;

    fn states(&mut self, wave: &Wave, states: &[Span]) -> io::Result<()> {
        Ok(())
    }

    fn end(&mut self, wave: &Wave, number: u64) -> io::Result<()>;
}

struct Replay<'a, W> {
    writer: &'a mut W,
    written: io::Result<()>,
    amended: &'a BTreeMap<(u64, u64), Instruction>,
    /// A GPU may stop in mid-token after its last wave, which is no loss.
    is_cut: bool,
    begun: u64,
    /// Each slot's wave, and how many of its instructions have come.
    places: [(u64, u64); SLOTS],
}

pub fn replay(trace: &TraceProfile, program: &Program, writer: &mut impl Writer) -> io::Result<()> {
    let mut sink = Replay {
        writer,
        written: Ok(()),
        amended: &trace.totals.amended,
        is_cut: crate::verdict::cut_evidence(trace).is_some(),
        begun: 0,
        places: [(0, 0); SLOTS],
    };
    match trace.file.decode(program, &mut sink, &|_| {}) {
        // An error that the first time had too is in the verdict.
        Err(error @ (Error::Read { .. } | Error::Memory)) if trace.error.is_none() => Err(io::Error::other(error)),
        _ => sink.written,
    }
}

impl<W: Writer> Replay<'_, W> {
    #[inline(always)]
    fn write(&mut self, write: impl FnOnce(&mut W) -> io::Result<()>) {
        if self.written.is_ok() {
            self.written = write(self.writer);
        }
    }
}

impl<W: Writer> RecordSink for Replay<'_, W> {
    fn record(&mut self, record: Record) {
        if self.is_cut || !matches!(record, Record::Loss(Loss { cause: Cause::CutToken, .. })) {
            self.write(|it| it.record(record));
        }
    }
}

impl<W: Writer> Sink for Replay<'_, W> {
    fn begin(&mut self, wave: &Wave) {
        (self.places[wave.index], self.begun) = ((self.begun, 0), self.begun + 1);
        self.write(|it| it.begin(wave));
    }

    fn instructions(&mut self, wave: &Wave, instructions: &[Instruction], sites: &[Site]) {
        let ((number, first), mut instructions) = (self.places[wave.index], std::borrow::Cow::from(instructions));
        self.places[wave.index].1 += instructions.len() as u64;
        for ((_, index), amended) in self.amended.range((number, first)..self.places[wave.index]) {
            instructions.to_mut()[(index - first) as usize] = *amended;
        }
        self.write(|it| it.instructions(wave, number, &instructions, sites));
    }

    fn states(&mut self, wave: &Wave, states: &[Span]) {
        self.write(|it| it.states(wave, states));
    }

    fn end(&mut self, wave: &Wave, _: &[Site]) {
        let number = self.places[wave.index].0;
        self.write(|it| it.end(wave, number));
    }

    fn is_done(&self) -> bool {
        self.written.is_err()
    }
}
