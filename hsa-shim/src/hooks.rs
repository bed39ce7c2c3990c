//! The functions that take the place of the runtime's own. Each does the program's work whatever becomes of ours.

use crate::hsa::{Api, CreateQueue, FAILURE, Handle, Header, QueueHead, SUCCESS, Slot, Status};
use crate::runtime::{Purpose, Runtime};
use crate::{Context, Error, contain, submitters, switchboard};
use parking_lot::RwLock;
use std::ffi::{c_char, c_void};
use std::sync::Arc;
use std::sync::atomic::Ordering::AcqRel;

static RUNTIME: RwLock<Option<Arc<Runtime>>> = RwLock::new(None);

/// The function table of an HSA runtime that is starting.
pub struct Table(*mut Header);

impl Table {
    /// # Safety
    ///
    /// `root` must be what the runtime gave to a tool, and the value must not outlive that call.
    pub unsafe fn new(root: *mut c_void) -> Self {
        Self(root.cast())
    }

    /// Intercepts the queues and the code that the program makes from now on. A refused runtime is left untouched.
    pub fn install(self) -> Result<(), Error> {
        self.install_for(Purpose::Profilers)
    }

    /// Instead, only puts the queues that the program makes on the [switchboard](crate::switchboard).
    pub fn install_switchboard(self) -> Result<(), Error> {
        self.install_for(Purpose::Switchboard)
    }

    fn install_for(self, purpose: Purpose) -> Result<(), Error> {
        let mut current = RUNTIME.write();
        // A runtime may offer its table by two routes.
        if current.as_ref().is_some_and(|runtime| runtime.api.call(|_| ()).is_some()) {
            return Ok(());
        }
        // SAFETY: `new`'s caller vouches for the table.
        *current = Some(Arc::new(Runtime::new(Arc::new(unsafe { Api::new(self.0) }?), purpose)?));
        let for_queues = [
            (Slot::init, init as *const c_void),
            (Slot::shut_down, shut_down as _),
            (Slot::create_queue, create_queue as _),
            (Slot::create_intercepted_queue, create_intercepted_queue as _),
            (Slot::destroy_queue, destroy_queue as _),
        ];
        let for_code = [
            (Slot::load_code, load_code as *const c_void),
            (Slot::freeze_executable, freeze_executable as _),
            (Slot::destroy_executable, destroy_executable as _),
        ];
        for (slot, hook) in for_queues.into_iter().chain(for_code.into_iter().filter(|_| purpose == Purpose::Profilers))
        {
            // SAFETY: as above. Each hook has its slot's type, and the former functions are saved.
            unsafe { slot.locate(self.0)?.write(hook) };
        }
        // SAFETY: as above. The runtime's tables are static.
        unsafe { submitters::set_table(Some(self.0)) };
        Ok(())
    }
}

pub(crate) fn is_installed() -> bool {
    RUNTIME.read().is_some()
}

/// No trace may be under way.
pub(crate) fn free_trace_buffers() {
    let runtime = RUNTIME.read().clone();
    runtime.iter().flat_map(|it| &it.devices).for_each(|device| *device.trace_memory.lock() = None);
}

fn with_runtime(work: impl FnOnce(&Runtime) -> Status) -> Status {
    let runtime = RUNTIME.read().clone();
    runtime.and_then(|runtime| contain(|| work(&runtime))).unwrap_or(FAILURE)
}

/// Declares a hook. It passes the program's arguments on, so it is as safe as the program's call.
macro_rules! hook {
    ($(fn $name:ident($runtime:ident $(, $argument:ident: $type:ty)*) $body:block)+) => {$(
        unsafe extern "C" fn $name($($argument: $type),*) -> Status {
            // SAFETY: see above.
            with_runtime(|$runtime| unsafe { $body })
        }
    )+};
}

hook! {
    fn init(runtime) {
        let status = (runtime.api.next.init)();
        runtime.references.fetch_add((status == SUCCESS).into(), AcqRel);
        status
    }

    fn shut_down(runtime) {
        if runtime.references.fetch_sub(1, AcqRel) == 1 {
            contain(|| runtime.end());
            submitters::set_table(None);
        }
        (runtime.api.next.shut_down)()
    }

    fn create_queue(
        runtime, agent: Handle, size: u32, kind: u32, callback: *const c_void, data: *mut c_void, private: u32,
        group: u32, out: *mut *mut QueueHead
    ) {
        let create = |function: CreateQueue| function(agent, size, kind, callback, data, private, group, out);
        create_ours(runtime, agent, kind, create, out)
    }

    // Tools that were loaded after us make their queues with this.
    fn create_intercepted_queue(
        runtime, agent: Handle, size: u32, kind: u32, callback: *const c_void, data: *mut c_void, private: u32,
        group: u32, out: *mut *mut QueueHead
    ) {
        let create = runtime.api.next.create_intercepted_queue;
        let status = create(agent, size, kind, callback, data, private, group, out);
        if status == SUCCESS && runtime.intercepts(agent) {
            contain(|| runtime.adopt(agent, *out).map_err(not_intercepted));
        }
        status
    }

    fn destroy_queue(runtime, queue: *mut QueueHead) {
        let _kept = contain(|| (runtime.disown(queue), switchboard::disown(queue.addr())));
        (runtime.api.next.destroy_queue)(queue)
    }

    fn load_code(runtime, executable: Handle, agent: Handle, reader: Handle, options: *const c_char, out: *mut Handle) {
        let mut loaded = Handle::default();
        let status = (runtime.api.next.load_code)(executable, agent, reader, options, &raw mut loaded);
        if status == SUCCESS {
            out.as_mut().into_iter().for_each(|out| *out = loaded);
            contain(|| runtime.loader.keep_image(executable, loaded));
        }
        status
    }

    fn freeze_executable(runtime, executable: Handle, options: *const c_char) {
        let status = (runtime.api.next.freeze_executable)(executable, options);
        if status == SUCCESS {
            contain(|| runtime.loader.frozen(executable, |agent| runtime.agent(agent)));
        }
        status
    }

    fn destroy_executable(runtime, executable: Handle) {
        contain(|| runtime.loader.destroying(executable));
        (runtime.api.next.destroy_executable)(executable)
    }
}

fn not_intercepted(reason: impl std::fmt::Display) {
    Context::warn_all(&format!("a queue's dispatches are not inspected: {reason}"));
}

/// Whether two functions are in one library.
fn are_neighbours(functions: [CreateQueue; 2]) -> bool {
    let [first, second] = functions.map(|function| {
        // SAFETY: zeros are a valid `Dl_info`, and any address may be asked about.
        unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(function as *const c_void, &raw mut found);
            found.dli_fbase
        }
    });
    first == second
}

/// Makes the program's queue, and intercepts it if that can be done.
unsafe fn create_ours(
    runtime: &Runtime,
    agent: Handle,
    kind: u32,
    create: impl Fn(CreateQueue) -> Status,
    out: *mut *mut QueueHead,
) -> Status {
    const COOPERATIVE: u32 = 2;
    let next = &runtime.api.next;
    if !runtime.intercepts(agent) {
        return create(next.create_queue);
    }
    if kind == COOPERATIVE {
        not_intercepted(
            "it is the cooperative queue, which the runtime shares and cannot wrap; launch the kernel normally",
        );
        return create(next.create_queue);
    }
    // If an earlier tool makes the queues, its interceptor must stay on them.
    let is_alone = are_neighbours([next.create_queue, next.create_intercepted_queue]);
    let mut failure = None;
    for function in [next.create_queue, next.create_intercepted_queue].into_iter().skip(is_alone.into()) {
        if create(function) == SUCCESS {
            // SAFETY: the runtime has just put the queue there.
            match contain(|| unsafe { runtime.adopt(agent, *out) }) {
                Some(Ok(())) => return SUCCESS,
                result => failure = result.and_then(Result::err),
            }
            // SAFETY: as above.
            unsafe { (next.destroy_queue)(*out) };
        }
    }
    let status = create(next.create_queue);
    if status == SUCCESS {
        not_intercepted(
            failure.map_or("the runtime cannot intercept it; give it more slots".into(), |it| it.to_string()),
        );
    }
    status
}
