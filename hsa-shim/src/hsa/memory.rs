//! Memory of our own that a GPU can reach.

use super::{Api, Handle, INVALID_ARGUMENT, OUT_OF_RESOURCES, gather, info};
use crate::Error;
use std::sync::Arc;
use zerocopy::{FromBytes, IntoBytes};

/// Where the memory for one GPU comes from.
pub struct Pools {
    pub api: Arc<Api>,
    gpu: Handle,
    host: Handle,
    local: Handle,
}

/// An agent's first pool that can be allocated from, and that has these flags.
fn pool_of(api: &Api, agent: Handle, flags: u32) -> Option<Handle> {
    const SEGMENT: u32 = 0;
    const FLAGS: u32 = 1;
    const CAN_ALLOCATE: u32 = 5;
    let mut pools = Vec::new();
    // SAFETY: the agent and its pools are the runtime's, and no attribute here has more than 32 bits.
    let attribute = |pool, attribute| unsafe { info::<u32>(api.next.pool_info, pool, attribute) };
    // SAFETY: as above.
    unsafe { (api.next.iterate_pools)(agent, gather, &mut pools) };
    let is_global = |pool| attribute(pool, SEGMENT) == Some(0) && attribute(pool, CAN_ALLOCATE) == Some(1);
    pools.into_iter().find(|&pool| is_global(pool) && attribute(pool, FLAGS).is_some_and(|it| it & flags == flags))
}

impl Pools {
    pub fn new(api: &Arc<Api>, cpus: &[Handle], gpu: Handle) -> Option<Self> {
        const FINE_GRAINED: u32 = 2;
        let host = cpus.iter().find_map(|&cpu| pool_of(api, cpu, FINE_GRAINED))?;
        Some(Self { api: api.clone(), gpu, host, local: pool_of(api, gpu, 0).unwrap_or(host) })
    }

    /// Memory that both the host and the GPU can use, for commands too.
    pub fn shared(&self, size: usize) -> Result<Memory, Error> {
        self.allocate(self.host, size)
    }

    /// The GPU's own memory. The host can only copy from it.
    pub fn local(&self, size: usize) -> Result<Memory, Error> {
        self.allocate(self.local, size)
    }

    fn allocate(&self, pool: Handle, size: usize) -> Result<Memory, Error> {
        const EXECUTABLE: u32 = 4;
        let mut address = 0;
        let allocated = self.api.checked("hsa_amd_memory_pool_allocate", |it| {
            // SAFETY: the pool is the runtime's.
            let mut allocate = |flags| unsafe { (it.allocate)(pool, size, flags, &mut address) };
            // Runtimes that do not know the flag make all memory executable.
            Some(allocate(EXECUTABLE)).filter(|&status| status != INVALID_ARGUMENT).unwrap_or_else(|| allocate(0))
        });
        match allocated {
            Err(Error::Call { status: OUT_OF_RESOURCES | INVALID_ALLOCATION, .. }) => Err(Error::NoMemory(size as u64)),
            other => other,
        }?;
        let memory = Memory { address, size, is_shared: pool == self.host, api: self.api.clone() };
        // SAFETY: the memory is ours.
        self.api.checked("hsa_amd_agents_allow_access", |it| unsafe {
            (it.allow_access)(1, &self.gpu, std::ptr::null(), address)
        })?;
        Ok(memory)
    }
}

/// The status for a size that the pool can never give.
const INVALID_ALLOCATION: u32 = 0x1003;

/// An allocation. It starts a page.
pub struct Memory {
    pub address: u64,
    pub size: usize,
    is_shared: bool,
    api: Arc<Api>,
}

impl Memory {
    /// Lends shared memory to `work`. The GPU must not be using it.
    pub fn with<T: FromBytes + IntoBytes, R>(&mut self, work: impl FnOnce(&mut [T]) -> R) -> Option<R> {
        // SAFETY: it is the host's memory, ours, aligned, and alive during the call.
        let items = || unsafe { std::slice::from_raw_parts_mut(self.address as *mut T, self.size / size_of::<T>()) };
        self.api.call(|_| self.is_shared.then(|| work(items())))?
    }

    /// Copies the bytes at `offset` out, and leaves zeros in their place. Both numbers are multiples of four.
    pub fn take(&mut self, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        let (address, length) = (self.address + offset as u64, out.len().min(self.size.saturating_sub(offset)));
        if length == 0 {
            return Ok(());
        }
        // SAFETY: both ranges are ours.
        self.api.checked("hsa_memory_copy", |it| unsafe { (it.copy)(out.as_mut_ptr(), address, length) })?;
        // SAFETY: as above.
        self.api.checked("hsa_amd_memory_fill", |it| unsafe { (it.fill)(address, 0, length / 4) })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the memory is ours.
        self.api.call(|it| unsafe { (it.free)(self.address) });
    }
}
