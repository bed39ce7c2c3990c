//! The memory that GPUs can reach. All devices are one sparse file, which the runtime maps as it would theirs.

use rustix::fs::{self, FallocateFlags, MemfdFlags, Mode, OFlags, SeekFrom};
use rustix::mm::{self, MapFlags, ProtFlags};
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::os::fd::{AsRawFd, BorrowedFd, IntoRawFd, OwnedFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// Below this offset lie the doorbells.
const FIRST_OFFSET: u64 = 1 << 40;
const VRAM: u32 = 1;
const USER_POINTER: u32 = 4;

static FILE: OnceLock<OwnedFd> = OnceLock::new();

fn file() -> &'static OwnedFd {
    let create =
        || fs::memfd_create("wavetap-sim", MemfdFlags::CLOEXEC).and_then(|it| fs::ftruncate(&it, 1 << 60).map(|()| it));
    FILE.get_or_init(|| create().unwrap_or_else(|error| invalid!("cannot make the GPUs' memory: {error}")))
}

/// Opens a device: 0 for KFD, or a render node's minor number. The descriptor's position remembers which.
pub fn open(device: usize) -> c_int {
    let opened =
        fs::open(format!("/proc/self/fd/{}", file().as_raw_fd()), OFlags::RDWR | OFlags::CLOEXEC, Mode::empty());
    let marked = opened.and_then(|it| fs::seek(&it, SeekFrom::Start(device as u64)).map(|_| it));
    marked.map_or(-1, IntoRawFd::into_raw_fd)
}

pub fn device_of(descriptor: c_int) -> Option<usize> {
    // SAFETY: a closed descriptor only makes the calls fail.
    let descriptor = (descriptor >= 0).then(|| unsafe { BorrowedFd::borrow_raw(descriptor) })?;
    let identity = |file| fs::fstat(file).map(|it| (it.st_dev, it.st_ino)).ok();
    let is_ours = identity(descriptor)? == identity(std::os::fd::AsFd::as_fd(FILE.get()?))?;
    is_ours.then(|| fs::tell(descriptor).ok()).flatten().map(|position| position as usize)
}

/// Maps part of the file, and returns its address.
pub fn map(offset: u64, size: u64) -> usize {
    let access = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: it is a new mapping.
    let mapped = unsafe { mm::mmap(std::ptr::null_mut(), size as usize, access, MapFlags::SHARED, file(), offset) };
    mapped.unwrap_or_else(|error| invalid!("cannot map {size} bytes: {error}")) as usize
}

struct Allocation {
    size: u64,
    /// Where the simulator sees it. VRAM may be out of the CPU's reach at its GPU address.
    host: usize,
    /// Its place in the file, unless it is the program's own memory.
    offset: Option<u64>,
    is_vram: bool,
    /// A bit for each GPU that has it mapped.
    gpus: u64,
}

/// The allocations, by GPU address. That address is also their handle.
#[derive(Default)]
pub struct Memory {
    allocations: BTreeMap<u64, Allocation>,
    used: u64,
}

impl Memory {
    /// Returns the offset to map. For the program's own memory, `offset` is its address.
    pub fn allocate(&mut self, address: u64, size: u64, offset: u64, flags: u32) -> Result<u64, c_int> {
        let is_vram = flags & VRAM != 0;
        if is_vram && crate::MACHINE.largest_allocation.is_some_and(|largest| size > largest) {
            return Err(libc::ENOMEM);
        }
        if size == 0 || self.allocations.contains_key(&address) {
            return Err(libc::EINVAL);
        }
        let place = (flags & USER_POINTER == 0).then_some(FIRST_OFFSET + self.used);
        self.used += size.next_multiple_of(4096);
        let host = place.map_or(offset as usize, |place| map(place, size));
        self.allocations.insert(address, Allocation { size, host, offset: place, is_vram, gpus: 0 });
        Ok(place.unwrap_or(offset))
    }

    pub fn free(&mut self, handle: u64) -> Result<(), c_int> {
        let Allocation { size, host, offset, .. } = self.allocations.remove(&handle).ok_or(libc::EINVAL)?;
        if let Some(offset) = offset {
            // SAFETY: the mapping is this allocation's, and views of it borrow `self`.
            _ = unsafe { mm::munmap(host as _, size as usize) };
            _ = fs::fallocate(file(), FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, offset, size);
        }
        Ok(())
    }

    pub fn set_mapped(&mut self, handle: u64, gpus: u64, is_mapped: bool) -> Result<(), c_int> {
        let allocation = self.allocations.get_mut(&handle).ok_or(libc::EINVAL)?;
        allocation.gpus = if is_mapped { allocation.gpus | gpus } else { allocation.gpus & !gpus };
        Ok(())
    }

    pub fn view(&self, gpu: usize) -> View<'_> {
        View { memory: self, gpu }
    }
}

/// The memory as one GPU sees it. Any access to what it has not mapped is invalid.
#[derive(Clone, Copy)]
pub struct View<'a> {
    memory: &'a Memory,
    gpu: usize,
}

impl<'a> View<'a> {
    fn find(self, address: u64) -> Option<(u64, &'a Allocation)> {
        let (start, allocation) = self.memory.allocations.range(..=address).next_back()?;
        (address - start < allocation.size && allocation.gpus >> self.gpu & 1 != 0)
            .then_some((address - start, allocation))
    }

    /// The bytes from `address` to the end of its allocation.
    pub fn rest(self, address: u64) -> &'a [u8] {
        // SAFETY: the allocation is mapped while the memory is borrowed.
        let bytes = |(offset, it): (u64, &Allocation)| unsafe {
            std::slice::from_raw_parts((it.host + offset as usize) as *const u8, (it.size - offset) as usize)
        };
        self.find(address).map(bytes).unwrap_or_default()
    }

    pub fn is_vram(self, address: u64) -> bool {
        self.find(address).is_some_and(|(_, allocation)| allocation.is_vram)
    }

    /// The host's address of `size` bytes. `what` names them if they are not there.
    pub fn pointer(self, address: u64, size: u64, what: &str) -> *mut u8 {
        match self.find(address) {
            Some((offset, allocation)) if size <= allocation.size - offset => (allocation.host + offset as usize) as _,
            _ => invalid!("GPU {} has no {size} bytes at {address:#x} for {what}", self.gpu),
        }
    }

    pub fn read<T: Copy>(self, address: u64, what: &str) -> T {
        // SAFETY: the bytes are mapped, and only arrays of integers are read.
        unsafe { self.pointer(address, size_of::<T>() as u64, what).cast::<T>().read_unaligned() }
    }

    pub fn write(self, address: u64, bytes: &[u8], what: &str) {
        // SAFETY: the bytes are mapped.
        unsafe { self.pointer(address, bytes.len() as u64, what).copy_from(bytes.as_ptr(), bytes.len()) }
    }

    /// Copies, across the ends of allocations too.
    pub fn copy(self, mut from: u64, mut to: u64, mut size: u64) {
        while size > 0 {
            let piece = size.min(self.rest(from).len().min(self.rest(to).len()).max(1) as u64);
            // SAFETY: both ends are mapped.
            unsafe { self.pointer(to, piece, "a copy").copy_from(self.pointer(from, piece, "a copy"), piece as usize) };
            (from, to, size) = (from + piece, to + piece, size - piece);
        }
    }

    pub fn fill(self, address: u64, size: u64, value: u32) {
        // SAFETY: the bytes are mapped.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.pointer(address, size, "a fill"), size as usize) };
        bytes.as_chunks_mut().0.fill(value.to_le_bytes());
    }

    fn aligned<T>(self, address: u64, what: &str) -> &'a T {
        if !address.is_multiple_of(size_of::<T>() as u64) {
            invalid!("{what} at {address:#x} is misaligned");
        }
        // SAFETY: it is mapped and aligned, and only atomic integers are asked for.
        unsafe { &*self.pointer(address, size_of::<T>() as u64, what).cast() }
    }

    pub fn word(self, address: u64, what: &str) -> &'a AtomicU32 {
        self.aligned(address, what)
    }

    pub fn long(self, address: u64, what: &str) -> &'a AtomicU64 {
        self.aligned(address, what)
    }
}
