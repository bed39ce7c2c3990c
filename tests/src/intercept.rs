//! A GPU and a host that move one step at a time, and check what the interceptor promises at each.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use wavetap_core::aql::{Kind, Launch, Packet, Signal};
use wavetap_core::intercept::{Action, Batch, MAX_EXPANSION, Miss, Pool, Queue, Serialiser, Session, Signals, Wrap};
use wavetap_core::pm4::IndirectBuffer;

/// A job is its dispatch's number. The application's signal for that dispatch is this much higher.
const THEIR_SIGNALS: u64 = 100;

fn buffer(address: u64) -> IndirectBuffer {
    IndirectBuffer::new(wavetap_core::Generation::Gfx9, address, 1).unwrap()
}

pub fn dispatch(number: u64) -> Packet {
    Packet::dispatch(&Launch { kernel_object: number, ..Launch::default() }).completing(Signal(THEIR_SIGNALS + number))
}

#[derive(Clone, Hash)]
pub struct Jobs(VecDeque<u64>, usize);

impl Pool for Jobs {
    type Job = u64;

    fn push(&mut self, job: u64) -> Result<(), u64> {
        (self.0.len() < self.1).then(|| self.0.push_back(job)).ok_or(job)
    }

    fn first(&self) -> Option<&u64> {
        self.0.front()
    }

    fn pop(&mut self) -> Option<u64> {
        self.0.pop_front()
    }
}

/// What one GPU's queues share.
#[derive(Clone, Debug, Default)]
pub struct Shared {
    pub session: Session,
    pub serialiser: Serialiser,
    /// The queue whose trace is in the buffer, from its start until it is collected.
    pub tracing: Option<u64>,
}

#[derive(Clone, Default, Hash)]
pub struct Observed {
    /// The packets that were written and have not run.
    pub ring: VecDeque<Packet>,
    /// The dispatches and the application's other packets, in the order in which they ran.
    pub ran: Vec<Packet>,
    /// The numbers of the application's signals that were lowered, in their order.
    pub completed: Vec<u64>,
    pub collected: Vec<u64>,
    pub missed: Vec<(u64, u8)>,
    pub is_done: bool,
    /// The dispatch that ran between a start and a stop, and whether the stop has run.
    traced: Option<(u64, bool)>,
    armed: Option<u64>,
    signals: [i64; 4],
    stores: VecDeque<(Signal, i64)>,
}

#[derive(Clone, Hash)]
pub struct Lane {
    pub machine: Queue<Jobs>,
    pub seen: Observed,
    id: u64,
    holds_completion: bool,
}

impl Hash for Shared {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.session.is_started(), self.session.is_closed(), self.session.under_way(), self.tracing).hash(state);
        self.serialiser.line().for_each(|queue| queue.hash(state));
    }
}

impl Lane {
    pub fn new(id: u64, pool: usize, holds_completion: bool) -> Self {
        let [progress, entry, exit, kernel] = [0, 1, 2, 3].map(|index| Signal(4 * (id + 1) + index));
        let (signals, mut seen) = (Signals { progress, entry, exit, kernel }, Observed::default());
        signals.initial().into_iter().for_each(|(signal, value)| seen.signals[signal.0 as usize % 4] = value);
        Self { machine: Queue::new(signals, Jobs(VecDeque::new(), pool)), seen, id, holds_completion }
    }

    /// One call of the interceptor, which chooses every dispatch while the session is started.
    pub fn submit(&mut self, packets: &[Packet], shared: &Shared) {
        let [start, markers, stop] = [4, 8, 12].map(buffer);
        let wrap = Wrap {
            trace: Some([start, stop]),
            markers: Some(markers),
            counters: None,
            holds_completion: self.holds_completion,
        };
        let mut scratch = vec![Packet::default(); packets.len() * MAX_EXPANSION];
        let mut batch = Batch::new(packets, &mut scratch);
        for (index, packet) in packets.iter().enumerate().filter(|(_, it)| it.kind() == Kind::Dispatch) {
            if shared.session.is_started()
                && shared.session.admit()
                && let Err((job, miss)) = self.machine.admit(&mut batch, index, &wrap, packet.launch().kernel_object)
            {
                self.miss(job, miss, shared);
            }
        }
        self.seen.ring.extend(batch.finish());
    }

    fn miss(&mut self, job: u64, miss: Miss, shared: &Shared) {
        self.seen.missed.push((job, miss as u8));
        shared.session.retire();
    }

    /// Runs the first packet. Returns false if there is none, or if it is a closed barrier.
    pub fn run(&mut self, shared: &mut Shared) -> bool {
        let seen = &mut self.seen;
        let Some(&packet) = seen.ring.front() else { return false };
        let is = |address| packet == Packet::pm4(buffer(address)).in_order();
        let gate = packet.0[1];
        match packet.kind() {
            Kind::Barrier if packet.0[6] == 0 && gate != 0 && seen.signals[gate as usize % 4] != 0 => return false,
            Kind::Barrier if packet.0[6] == 0 => {}
            _ if (is(4) || is(12)) && seen.armed.is_none() || is(8) => {}
            _ if is(4) => assert_eq!(shared.tracing.replace(self.id), None, "traces overlap"),
            _ if is(12) => seen.traced = Some((seen.traced.expect("a stop with no dispatch").0, true)),
            kind => {
                if kind == Kind::Dispatch && shared.tracing == Some(self.id) && !matches!(seen.traced, Some((_, true)))
                {
                    assert_eq!(seen.traced.replace((packet.launch().kernel_object, false)), None, "two in one trace");
                }
                seen.ran.push(packet);
            }
        }
        match packet.completion().0 {
            0 => {}
            ours @ ..THEIR_SIGNALS => seen.signals[ours as usize % 4] -= 1,
            theirs => {
                let number = theirs - THEIR_SIGNALS;
                assert!(seen.ran.iter().any(|it| it.launch().kernel_object == number), "completed before it ran");
                assert!(!self.holds_completion || seen.traced.is_none(), "completed before its trace was taken");
                seen.completed.push(number);
            }
        }
        // The kernel's signal only carries times.
        seen.signals[3] = 1;
        seen.ring.pop_front().is_some()
    }

    /// Does one thing that the machine asks for. Returns false if it has to wait.
    pub fn serve(&mut self, shared: &mut Shared) -> bool {
        let seen = &mut self.seen;
        if let Some((signal, value)) = seen.stores.pop_front() {
            seen.signals[signal.0 as usize % 4] = value;
            return true;
        }
        if seen.is_done {
            return false;
        }
        let (holder, waiting) = (shared.serialiser.holder(), shared.serialiser.line().len());
        match self.machine.poll(&mut shared.serialiser) {
            Action::AwaitProgress if seen.signals[0] < 1 => self.machine.progress(),
            Action::AwaitDispatch | Action::AwaitProgress => return false,
            Action::AwaitTurn => return waiting != shared.serialiser.line().len(),
            Action::Arm(job) => seen.armed = Some(job),
            Action::Disarm => seen.armed = None,
            Action::Store(stores) => seen.stores.extend(stores),
            Action::Collect(job) => {
                assert_eq!(
                    (seen.traced.take(), seen.armed),
                    (Some((job, true)), Some(job)),
                    "collected the wrong trace"
                );
                assert_eq!((shared.tracing.take(), holder), (Some(self.id), Some(Signal(4 * (self.id + 1)))));
                seen.collected.push(job);
                shared.session.retire();
            }
            Action::Missed(job, miss) => self.miss(job, miss, shared),
            Action::Done => seen.is_done = true,
        }
        true
    }

    /// Asserts that each of these packets ran once and in order, unchanged but for a dispatch's order and signal.
    #[track_caller]
    pub fn assert_ran(&self, packets: &[Packet]) {
        let plain = |packet: &Packet| match packet.kind() {
            Kind::Dispatch => packet.in_order().completing(Signal::NONE),
            _ => *packet,
        };
        assert!(self.seen.ring.is_empty(), "a barrier was never released");
        assert!(self.seen.ran.iter().map(plain).eq(packets.iter().map(plain)), "packets were lost or reordered");
        let signals = packets.iter().filter_map(|packet| packet.completion().0.checked_sub(THEIR_SIGNALS));
        assert_eq!(self.seen.completed, Vec::from_iter(signals));
    }
}
