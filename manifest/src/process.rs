//! What one process recorded.

use crate::{Cause, Loss, Moment};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// What one process recorded. Its ids mean nothing in another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    /// The start of its files' names: its process id, with a number added if that was taken.
    pub prefix: String,
    /// When its recording began, in nanoseconds since its machine booted.
    pub started: u64,
    /// The GPUs that were watched.
    pub gpus: Vec<Gpu>,
    /// The code objects that were loaded on them.
    pub code_objects: Vec<CodeObject>,
    /// The kernels that ran on them, chosen or not.
    pub kernels: Vec<Kernel>,
    /// The dispatches that were chosen, by rising id.
    pub dispatches: Vec<Dispatch>,
    /// What is missing of those.
    pub losses: Vec<Loss>,
    /// The packets that may have launched kernels unseen. If the process was killed, there were up to twice as many.
    pub packets_not_inspected: u64,
    /// What went wrong, in words.
    pub errors: Vec<String>,
}

/// A GPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gpu {
    /// Its handle, as in the names of its traces.
    pub agent: u64,
    /// Its number on its machine.
    pub number: u32,
    /// Its processor, such as `gfx942`.
    pub target: String,
    /// Its PCI device id.
    pub device_id: u32,
    /// Its shader engines.
    pub engines: u32,
    /// Its working CUs.
    pub cus: u32,
    /// The CU that is traced, or on RDNA the WGP.
    pub traced_cu: Option<u8>,
    /// Whether it is simulated.
    pub simulated: bool,
}

/// A loaded code object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CodeObject {
    /// Its id, as in its file's name and in the traces' markers.
    pub id: u64,
    /// Its GPU.
    pub agent: u64,
    /// Where it came from.
    pub uri: String,
    /// Where its ELF address 0 lay.
    pub address: u64,
    /// The bytes that it covered from there.
    pub size: u64,
}

/// A kernel that ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// Its id, or 0 if the runtime's loader did not load it.
    pub id: u64,
    /// Its code object.
    pub code_object: u64,
    /// Its demangled name.
    pub name: Arc<str>,
}

/// A chosen dispatch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dispatch {
    /// Its number among all dispatches of its process, from 1.
    pub id: u64,
    /// Its GPU.
    pub agent: u64,
    /// Its queue.
    pub queue: u64,
    /// Its kernel.
    pub kernel: u64,
    /// The threads of its grid.
    pub grid: [u32; 3],
    /// The threads of each workgroup.
    pub workgroup: [u16; 3],
    /// Whether it was chosen for a trace, and not only for counters.
    pub traced: bool,
    /// Whether all that could be had of it was written.
    pub finished: bool,
    /// Its regions are those that were open then, if any were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regions: Option<Moment>,
}

/// A line of the journal that a process keeps while it runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Entry {
    Started(u64),
    Gpu(Gpu),
    CodeObject(CodeObject),
    Kernel(Kernel),
    Dispatch(Dispatch),
    Loss(Loss),
    Finished(u64),
    PacketsNotInspected(u64),
    Error(String),
}

impl Process {
    /// What a journal's entries add up to.
    pub fn new(prefix: String, entries: impl IntoIterator<Item = Entry>) -> Self {
        let (mut process, mut dispatches) = (Self { prefix, ..Self::default() }, BTreeMap::new());
        for entry in entries {
            match entry {
                Entry::Started(time) => process.started = time,
                Entry::Gpu(gpu) => process.gpus.push(gpu),
                Entry::CodeObject(object) => process.code_objects.push(object),
                Entry::Kernel(kernel) => process.kernels.push(kernel),
                Entry::Dispatch(dispatch) => _ = dispatches.insert(dispatch.id, dispatch),
                Entry::Loss(loss) => process.losses.push(loss),
                Entry::Finished(id) => _ = dispatches.entry(id).and_modify(|it: &mut Dispatch| it.finished = true),
                Entry::PacketsNotInspected(count) => {
                    process.packets_not_inspected = count.max(process.packets_not_inspected)
                }
                Entry::Error(message) => process.errors.push(message),
            }
        }
        Self { dispatches: dispatches.into_values().collect(), ..process }
    }

    /// Its losses, and one for each dispatch that did not finish.
    pub fn all_losses(&self) -> impl Iterator<Item = Loss> {
        let unfinished = self.dispatches.iter().filter(|dispatch| !dispatch.finished);
        self.losses.iter().copied().chain(unfinished.map(|it| Loss {
            dispatch: it.id,
            engine: None,
            cause: Cause::Unfinished,
        }))
    }
}
