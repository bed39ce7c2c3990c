//! What is known of one run of the HSA runtime, from its start to its shutdown.

use crate::code::{self, Loader};
use crate::device::Device;
use crate::hsa::{Api, Handle, Pools, QueueHead, gather, info};
use crate::queue::Queue;
use crate::{Agent, Error, switchboard};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

/// Whom queues are intercepted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Profilers,
    Switchboard,
}

pub struct Runtime {
    purpose: Purpose,
    pub api: Arc<Api>,
    pub loader: Loader,
    /// How often the program has started it, less how often it has shut it down.
    pub references: AtomicU32,
    agents: Vec<(Handle, &'static Agent)>,
    /// The GPUs that wavetap has commands for.
    pub devices: Vec<Arc<Device>>,
    /// By the address of the runtime's own.
    queues: Mutex<HashMap<usize, Arc<Queue>>>,
}

impl Runtime {
    pub fn new(api: Arc<Api>, purpose: Purpose) -> Result<Self, Error> {
        const DEVICE_KIND: u32 = 17;
        const DRIVER_ID: u32 = 0xa112;
        let mut handles = Vec::new();
        // SAFETY: the callback takes this list.
        api.checked("hsa_iterate_agents", |it| unsafe { (it.iterate_agents)(gather, &mut handles) })?;
        // SAFETY: the agents are the runtime's, and both attributes have 32 bits.
        let attribute = |agent, attribute| unsafe { info::<u32>(api.next.agent_info, agent, attribute) };
        let (cpus, gpus): (Vec<_>, _) =
            handles.into_iter().partition(|&agent| attribute(agent, DEVICE_KIND) == Some(0));
        let agent = |handle| Some((handle, Agent::gpus().find(|it| Some(it.gpu_id) == attribute(handle, DRIVER_ID))?));
        let agents: Vec<_> = gpus.into_iter().filter_map(agent).collect();
        let device = |&(handle, agent): &_| Device::new(agent, handle, Pools::new(&api, &cpus, handle)?).map(Arc::new);
        let devices = agents.iter().filter_map(device).collect();
        Ok(Self {
            purpose,
            loader: Loader::new(&api)?,
            api,
            references: AtomicU32::new(1),
            agents,
            devices,
            queues: Mutex::default(),
        })
    }

    pub fn agent(&self, handle: Handle) -> Option<&'static Agent> {
        self.agents.iter().find(|(known, _)| *known == handle).map(|&(_, agent)| agent)
    }

    pub fn intercepts(&self, agent: Handle) -> bool {
        self.device(agent).is_some() || (self.purpose == Purpose::Switchboard && self.agent(agent).is_some())
    }

    fn device(&self, handle: Handle) -> Option<&Arc<Device>> {
        self.devices.iter().find(|device| device.handle == handle)
    }

    /// Intercepts a new queue, unless that has been done.
    ///
    /// # Safety
    ///
    /// `head` must be a queue of this agent that the program has not been given yet.
    pub unsafe fn adopt(&self, agent: Handle, head: *mut QueueHead) -> Result<(), Error> {
        if self.purpose == Purpose::Switchboard {
            // SAFETY: the caller vouches for the queue.
            return unsafe { switchboard::adopt(&self.api, agent, head) };
        }
        let Some(device) = self.device(agent).filter(|_| self.queue(head).is_none()) else { return Ok(()) };
        // SAFETY: the caller vouches for the queue, and ours is kept until that one has been destroyed.
        let queue = Queue::new(device, unsafe { &*head })?;
        // SAFETY: as above.
        unsafe { queue.intercept(head) }.inspect_err(|_| queue.close())?;
        self.queues.lock().insert(head.addr(), queue);
        Ok(())
    }

    fn queue(&self, head: *mut QueueHead) -> Option<Arc<Queue>> {
        self.queues.lock().get(&head.addr()).cloned()
    }

    /// Closes a queue that is about to be destroyed. What it returns must be kept until then.
    pub fn disown(&self, head: *mut QueueHead) -> Option<Arc<Queue>> {
        let queue = self.queues.lock().remove(&head.addr());
        queue.inspect(|queue| queue.close())
    }

    /// Takes the last results, and makes no further call into the runtime.
    pub fn end(&self) {
        let queues = std::mem::take(&mut *self.queues.lock());
        for queue in queues.into_values() {
            queue.drain();
            queue.close();
            queue.drain();
            // The program has not destroyed it, so the runtime may still call its interceptor.
            std::mem::forget(queue);
        }
        switchboard::end();
        code::remove_all();
        self.devices.iter().for_each(|device| device.release());
        self.api.end();
    }
}
