//! The packets that one call of the interceptor gives to the GPU.

use crate::aql::{Packet, Signal};
use crate::pm4::IndirectBuffer;

/// The most packets that one dispatch becomes.
pub const MAX_EXPANSION: usize = 10;

/// A queue's own signals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signals {
    /// The GPU lowers it below one, and the host waits for that.
    pub progress: Signal,
    /// The host sets it to zero when the dispatch may run.
    pub entry: Signal,
    /// The host sets it to zero when it has taken the results.
    pub exit: Signal,
    /// The dispatch's completion signal, in place of the application's.
    pub kernel: Signal,
}

impl Signals {
    /// Each signal, with the value that it must be created with.
    pub fn initial(&self) -> [(Signal, i64); 4] {
        [(self.progress, 1), (self.kernel, 1), (self.entry, 1), (self.exit, 0)]
    }
}

/// What goes around a dispatch. With no commands, it only gets the GPU to itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wrap {
    /// The start and the stop of a trace. They belong to its queue, and are written when
    /// [`Action::Arm`](super::Action) says.
    pub trace: Option<[IndirectBuffer; 2]>,
    /// The trace's markers. They do no harm when nothing was started, and so can be shared.
    pub markers: Option<IndirectBuffer>,
    /// The start of counters, and their read and stop. They are written like the trace's.
    pub counters: Option<[IndirectBuffer; 2]>,
    /// Whether the application sees it complete only after its results were taken.
    pub holds_completion: bool,
}

/// The application's packets, with some replaced. Until one is, nothing is copied.
pub struct Batch<'a> {
    input: &'a [Packet],
    output: &'a mut [Packet],
    /// How much of the input the output stands for, and the output's length.
    consumed: usize,
    length: usize,
}

impl<'a> Batch<'a> {
    /// `output` is scratch space. With [`MAX_EXPANSION`] packets for each of the input, it never runs out.
    #[inline]
    pub fn new(input: &'a [Packet], output: &'a mut [Packet]) -> Self {
        Self { input, output, consumed: 0, length: 0 }
    }

    /// What to give to the writer, in one call.
    #[inline]
    pub fn finish(mut self) -> &'a [Packet] {
        if self.consumed == 0 {
            return self.input;
        }
        self.pass(self.input.len());
        self.output.get(..self.length).unwrap_or_default()
    }

    /// Whether the packet at `index` can be wrapped, with room left for all the others.
    pub(super) fn can_wrap(&self, index: usize) -> bool {
        let others = self.input.len().saturating_sub(self.consumed).saturating_sub(1);
        (self.consumed..self.input.len()).contains(&index)
            && self.length.saturating_add(others).saturating_add(MAX_EXPANSION) <= self.output.len()
    }

    pub(super) fn wrap(&mut self, index: usize, signals: &Signals, wrap: &Wrap) {
        let Some(&dispatch) = self.input.get(index) else { return };
        self.pass(index);
        self.consumed = index.wrapping_add(1);
        let (theirs, commands) = (dispatch.completion(), |buffer| Packet::pm4(buffer).in_order());
        let last_gate = if wrap.holds_completion { signals.exit } else { Signal::NONE };
        let packets: [_; MAX_EXPANSION] = [
            Some(Packet::barrier(signals.exit).fenced().completing(signals.progress)),
            Some(Packet::barrier(signals.entry).fenced()),
            wrap.trace.map(|[start, _]| commands(start)),
            wrap.markers.map(commands),
            wrap.counters.map(|[start, _]| commands(start)),
            Some(dispatch.in_order().completing(signals.kernel)),
            wrap.counters.map(|[_, stop]| commands(stop)),
            wrap.trace.map(|[_, stop]| commands(stop)),
            Some(Packet::barrier(Signal::NONE).fenced().completing(signals.progress)),
            ((last_gate, theirs) != (Signal::NONE, Signal::NONE))
                .then(|| Packet::barrier(last_gate).fenced().completing(theirs)),
        ];
        packets.iter().flatten().for_each(|packet| self.push(*packet));
    }

    /// Copies the input up to `end`.
    fn pass(&mut self, end: usize) {
        self.input.get(self.consumed..end).unwrap_or_default().iter().for_each(|packet| self.push(*packet));
        self.consumed = end;
    }

    fn push(&mut self, packet: Packet) {
        self.output.get_mut(self.length).into_iter().for_each(|slot| *slot = packet);
        self.length = self.length.wrapping_add(1);
    }
}
