//! Two sinks as one.

use wavetap_core::sqtt::{Amendment, Instruction, Record, RecordSink, Sink, Site, Span, Wave};

/// Gives everything to both sinks.
pub struct Both<A, B>(pub A, pub B);

impl<A: RecordSink, B: RecordSink> RecordSink for Both<A, B> {
    #[inline(always)]
    fn record(&mut self, record: Record) {
        self.0.record(record);
        self.1.record(record);
    }
}

impl<A: Sink, B: Sink> Sink for Both<A, B> {
    fn begin(&mut self, wave: &Wave) {
        self.0.begin(wave);
        self.1.begin(wave);
    }

    fn instructions(&mut self, wave: &Wave, instructions: &[Instruction], sites: &[Site]) {
        self.0.instructions(wave, instructions, sites);
        self.1.instructions(wave, instructions, sites);
    }

    fn states(&mut self, wave: &Wave, states: &[Span]) {
        self.0.states(wave, states);
        self.1.states(wave, states);
    }

    fn amend(&mut self, wave: &Wave, amendment: Amendment) {
        self.0.amend(wave, amendment);
        self.1.amend(wave, amendment);
    }

    fn end(&mut self, wave: &Wave, sites: &[Site]) {
        self.0.end(wave, sites);
        self.1.end(wave, sites);
    }
}
