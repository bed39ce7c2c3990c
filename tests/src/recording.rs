//! A sink that keeps everything.

use crate::ENTRY;
use wavetap_core::sqtt::{
    Amendment, Category, Cause, Code, Decoder, Instruction, Pc, Record, RecordSink, Sink, Site, Span, State, Tables,
    Wave,
};
use wavetap_core::storage::Heap;

#[derive(Debug, Default, PartialEq)]
pub struct Recording {
    pub records: Vec<Record>,
    /// In the order in which they began.
    pub waves: Vec<WaveRecording>,
    pub amendments: Vec<Amendment>,
}

#[derive(Debug, PartialEq)]
pub struct WaveRecording {
    pub wave: Wave,
    /// With amendments applied.
    pub instructions: Vec<(Pc, Instruction)>,
    pub states: Vec<Span>,
}

impl Recording {
    /// Decodes a whole trace.
    pub fn of(trace: &[u8], mut code: impl Code) -> Self {
        let mut recording = Self::default();
        Decoder::boxed().unwrap().decode(&trace, &mut Tables::<Heap>::default(), &mut code, &mut recording).unwrap();
        recording
    }

    /// Streams a trace in these pieces. A bad header leaves the recording empty.
    pub fn of_pieces<'a>(pieces: impl IntoIterator<Item = &'a [u8]>, mut code: impl Code) -> Self {
        let (mut decoder, mut tables, mut recording) =
            (Decoder::boxed().unwrap(), Tables::<Heap>::default(), Self::default());
        let fed = pieces.into_iter().try_for_each(|piece| decoder.feed(piece, &mut tables, &mut code, &mut recording));
        let finished = decoder.finish(&mut tables, &mut code, &mut recording);
        assert!(fed.is_ok() || fed == finished, "feed said {fed:?}, but finish {finished:?}");
        recording
    }

    /// The records that `pick` picks.
    pub fn pick<T>(&self, pick: impl Fn(Record) -> Option<T>) -> Vec<T> {
        self.records.iter().copied().filter_map(pick).collect()
    }

    pub fn losses(&self) -> Vec<Cause> {
        self.pick(|record| if let Record::Loss(loss) = record { Some(loss.cause) } else { None })
    }

    fn running(&mut self, wave: &Wave) -> &mut WaveRecording {
        self.waves.iter_mut().rfind(|it| it.wave.index == wave.index).expect("a wave that never began")
    }
}

impl WaveRecording {
    /// The line of each instruction in an [`Assembly::new`](crate::Assembly::new) kernel, or -1 if it has no address.
    pub fn lines(&self) -> Vec<i64> {
        let line = |pc: Pc| if pc == Pc::NONE { -1 } else { (pc.address - ENTRY) as i64 / 4 };
        self.instructions.iter().map(|(pc, _)| line(*pc)).collect()
    }

    /// Each instruction's category, time, duration and stall.
    pub fn timings(&self) -> Vec<(Category, i64, i64, i64)> {
        self.instructions.iter().map(|(_, it)| (it.category, it.time.0, it.duration.0, it.stall.0)).collect()
    }

    /// The states, without empty ones and with equal neighbours joined.
    pub fn timeline(&self) -> Vec<(State, i64)> {
        fold(self.states.iter().map(|span| (span.state, span.duration.0)))
    }
}

pub(crate) fn fold<S: PartialEq + Copy>(spans: impl Iterator<Item = (S, i64)>) -> Vec<(S, i64)> {
    let spans: Vec<_> = spans.filter(|span| span.1 != 0).collect();
    spans.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run.iter().map(|span| span.1).sum())).collect()
}

impl RecordSink for Recording {
    fn record(&mut self, record: Record) {
        self.records.push(record);
    }
}

impl Sink for Recording {
    fn begin(&mut self, wave: &Wave) {
        self.waves.push(WaveRecording { wave: *wave, instructions: Vec::new(), states: Vec::new() });
    }

    fn instructions(&mut self, wave: &Wave, instructions: &[Instruction], sites: &[Site]) {
        let placed = instructions.iter().map(|it| (sites.get(it.site.index()).map_or(Pc::NONE, |site| site.pc), *it));
        self.running(wave).instructions.extend(placed);
    }

    fn states(&mut self, wave: &Wave, states: &[Span]) {
        self.running(wave).states.extend(states);
    }

    fn amend(&mut self, wave: &Wave, amendment: Amendment) {
        self.running(wave).instructions[amendment.index as usize].1 = amendment.instruction;
        self.amendments.push(amendment);
    }

    fn end(&mut self, wave: &Wave, _: &[Site]) {
        self.running(wave).wave = *wave;
    }
}
