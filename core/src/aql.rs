//! The 64-byte packets of an HSA queue.

use crate::bits::{Field, bit, bits};
use crate::pm4::IndirectBuffer;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// The handle of an HSA signal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Signal(pub u64);

impl Signal {
    /// No signal: nothing is waited for, or told.
    pub const NONE: Self = Self(0);
}

const TYPE: Field = bits(0, 7);
const IN_ORDER: Field = bit(8);
const ACQUIRE: Field = bits(9, 10);
const RELEASE: Field = bits(11, 12);
/// A vendor packet's format, or a dispatch's number of dimensions.
const SETUP: Field = bits(16, 23);

const VENDOR: u64 = 0;
const DISPATCH: u64 = 2;
const BARRIER_AND: u64 = 3;
const BARRIER_OR: u64 = 5;

const PM4_FORMAT: u64 = 1;
const VALUE_BARRIER_FORMAT: u64 = 2;
/// The runtime consumes this one itself.
const CALLBACK_FORMAT: u64 = 0xfe;

const SYSTEM_SCOPE: u64 = 2;
/// The words of a vendor packet that follow its jump.
const WORDS_AFTER_JUMP: u64 = 10;

/// Any packet, as it lies in the queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(transparent)]
pub struct Packet(pub [u64; 8]);

/// What a packet is, as far as a profiler cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It launches one kernel.
    Dispatch,
    /// It only waits or tells, and launches nothing.
    Barrier,
    /// It may launch kernels that cannot be seen, as a graph that was compiled to PM4 does.
    Opaque,
}

/// What a dispatch packet launches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    /// The address of the kernel's descriptor.
    pub kernel_object: u64,
    /// The address of its arguments.
    pub arguments: u64,
    /// The threads of the whole grid, in each dimension.
    pub grid: [u32; 3],
    /// The threads of one workgroup, in each dimension.
    pub workgroup: [u16; 3],
    /// The bytes of scratch memory for each thread.
    pub private_size: u32,
    /// The bytes of LDS for each workgroup.
    pub group_size: u32,
}

fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

impl Packet {
    /// A three-dimensional dispatch.
    pub fn dispatch(launch: &Launch) -> Self {
        let ([x, y, z], grid) = (launch.workgroup.map(u32::from), launch.grid);
        let sizes = pair(launch.private_size, launch.group_size);
        let first = DISPATCH | SETUP.put(3) | pair(0, x | y << 16);
        Self([first, pair(z, grid[0]), pair(grid[1], grid[2]), sizes, launch.kernel_object, launch.arguments, 0, 0])
    }

    /// Holds the queue until the packets before it are done and `signal` is zero.
    pub fn barrier(signal: Signal) -> Self {
        Self([BARRIER_AND, signal.0, 0, 0, 0, 0, 0, 0]).in_order()
    }

    /// Runs a buffer of PM4 commands.
    pub fn pm4(buffer: IndirectBuffer) -> Self {
        let [jump, low, high, control] = buffer.jump();
        let first = VENDOR | SETUP.put(PM4_FORMAT) | pair(0, jump);
        Self([first, pair(low, high), u64::from(control) | WORDS_AFTER_JUMP << 32, 0, 0, 0, 0, 0])
    }

    /// The same packet, which starts only when those before it are done.
    pub fn in_order(mut self) -> Self {
        self.0[0] |= IN_ORDER.put(1);
        self
    }

    /// The same packet, which sees the host's writes and makes all earlier ones visible to the host.
    pub fn fenced(mut self) -> Self {
        self.0[0] &= !(ACQUIRE.put(u64::MAX) | RELEASE.put(u64::MAX));
        self.0[0] |= ACQUIRE.put(SYSTEM_SCOPE) | RELEASE.put(SYSTEM_SCOPE);
        self
    }

    /// The same packet, which lowers `signal` by one when it is done.
    pub fn completing(mut self, signal: Signal) -> Self {
        self.0[7] = signal.0;
        self
    }

    /// The signal that it lowers when it is done.
    pub fn completion(&self) -> Signal {
        Signal(self.0[7])
    }

    /// What it is.
    #[inline]
    pub fn kind(&self) -> Kind {
        match (TYPE.get(self.0[0]), SETUP.get(self.0[0])) {
            (DISPATCH, _) => Kind::Dispatch,
            (BARRIER_AND | BARRIER_OR, _) | (VENDOR, VALUE_BARRIER_FORMAT | CALLBACK_FORMAT) => Kind::Barrier,
            _ => Kind::Opaque,
        }
    }

    /// What it launches, if it is a dispatch.
    #[inline]
    pub fn launch(&self) -> Launch {
        let [first, second, third, sizes, kernel_object, arguments, ..] = self.0;
        Launch {
            kernel_object,
            arguments,
            grid: [(second >> 32) as u32, third as u32, (third >> 32) as u32],
            workgroup: [(first >> 32) as u16, (first >> 48) as u16, second as u16],
            private_size: sizes as u32,
            group_size: (sizes >> 32) as u32,
        }
    }
}
