//! Finds the tools, starts them, and finalises them at exit.

use crate::tool::Tool;
use crate::{Abi, Opaque, Status, export, lasting, put};
use parking_lot::Mutex;
use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU32};
use wavetap_hsa::{Table, contain, tell};

pub type Configure = unsafe extern "C" fn(u32, *const c_char, u32, *mut c_void) -> *const Configured;
type ThreadCallback = Option<unsafe extern "C" fn(u32, Opaque)>;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Configured {
    size: usize,
    initialize: Option<unsafe extern "C" fn(*const c_void, Opaque) -> c_int>,
    finalize: Option<unsafe extern "C" fn(Opaque)>,
    data: Opaque,
}

#[repr(C)]
struct ClientV0 {
    name: *const c_char,
    handle: u32,
}

#[repr(C)]
struct ClientV1 {
    size: usize,
    rest: ClientV0,
}

/// The values of both stages: 0 before, -1 during and 1 after.
const DURING: i32 = -1;
static INITIALIZED: AtomicI32 = AtomicI32::new(0);
static FINALIZED: AtomicI32 = AtomicI32::new(0);
/// The process that started the tools. A forked child leaves them alone.
static PROCESS: AtomicU32 = AtomicU32::new(0);
static TOOLS: Mutex<Vec<&'static Tool>> = Mutex::new(Vec::new());
static THREAD_CALLBACKS: Mutex<Vec<([ThreadCallback; 2], Opaque)>> = Mutex::new(Vec::new());

thread_local! {
    static INITIALIZING: Cell<Option<&'static Tool>> = const { Cell::new(None) };
}

// A program's own `rocprofiler_configure` is only visible if some library refers to it.
std::arch::global_asm!(
    ".weak rocprofiler_configure",
    ".pushsection .data.rel.ro.wavetap_linked_tool, \"aw\"",
    ".balign 8",
    ".globl WAVETAP_LINKED_TOOL",
    ".hidden WAVETAP_LINKED_TOOL",
    "WAVETAP_LINKED_TOOL: .quad rocprofiler_configure",
    ".popsection",
);

unsafe extern "C" {
    safe static WAVETAP_LINKED_TOOL: Option<Configure>;
}

/// The tool whose `initialize` this thread is in. Only there can anything be configured.
pub(crate) fn initializing() -> Result<&'static Tool, Status> {
    INITIALIZING.get().ok_or(Status::CONFIGURATION_LOCKED)
}

pub fn runtime_starts(abi: Abi, table: Table) {
    // SAFETY: no function is given, and the user vouches for the libraries.
    _ = unsafe { start(abi, None) };
    if INITIALIZED.load(SeqCst) == DURING || !TOOLS.lock().is_empty() {
        table.install().unwrap_or_else(tell);
    }
}

/// Starts `forced`, the tools in `ROCP_TOOL_LIBRARIES` and those that are loaded, in this order.
pub unsafe fn start(abi: Abi, forced: Option<Configure>) -> Result<(), Status> {
    INITIALIZED.compare_exchange(0, DURING, SeqCst, SeqCst).map_err(|_| Status::CONFIGURATION_LOCKED)?;
    PROCESS.store(std::process::id(), SeqCst);
    let ([major, minor, _], mut seen, mut accepted) = (abi.version(), Vec::new(), Vec::new());
    for configure in forced.into_iter().chain(listed_tools()).chain(WAVETAP_LINKED_TOOL).chain(loaded_tools()) {
        if seen.contains(&(configure as usize)) {
            continue;
        }
        let (priority, handle) = (seen.len() as u32, seen.len() as u32 + 1);
        seen.push(configure as usize);
        // Tools keep this pointer.
        let client = Box::leak(Box::new(ClientV1 {
            size: size_of::<ClientV1>(),
            rest: ClientV0 { name: std::ptr::null(), handle },
        }));
        let client = if abi == Abi::V0 { (&raw mut client.rest).cast() } else { (&raw mut *client).cast() };
        // SAFETY: the function has this type, and gives null or its own structure.
        let configured = unsafe {
            configure(major * 10_000 + minor * 100, lasting(&format!("{major}.{minor}.0")), priority, client).as_ref()
        };
        accepted
            .extend(configured.map(|it| (&*Box::leak(Box::new(Tool::new(abi, handle, it.finalize, it.data))), *it)));
    }
    *TOOLS.lock() = accepted.iter().map(|&(tool, _)| tool).collect();
    let finalize = if abi == Abi::V0 { finalize_v0 as *const c_void } else { finalize_v1 as _ };
    for (tool, configured) in accepted {
        INITIALIZING.set(Some(tool));
        // SAFETY: as above.
        configured.initialize.map(|initialize| unsafe { initialize(finalize, configured.data) });
        INITIALIZING.set(None);
    }
    INITIALIZED.store(1, SeqCst);
    // SAFETY: it takes nothing and does not unwind. Coming last, it runs before the tools' own destructors.
    unsafe { libc::atexit(finalize_all) };
    Ok(())
}

fn tool_in(library: &CStr, flags: c_int) -> Option<Configure> {
    // SAFETY: the symbol has this type. A library with a tool stays loaded.
    unsafe {
        let handle = Some(libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | flags)).filter(|it| !it.is_null())?;
        let configure = std::mem::transmute::<*mut c_void, Option<Configure>>(libc::dlsym(
            handle,
            c"rocprofiler_configure".as_ptr(),
        ));
        configure.or_else(|| (libc::dlclose(handle), None).1)
    }
}

fn listed_tools() -> Vec<Configure> {
    let list = std::env::var_os("ROCP_TOOL_LIBRARIES").unwrap_or_default();
    let open = |name: &[u8]| {
        let tool = tool_in(&CString::new(name).ok()?, libc::RTLD_GLOBAL);
        let name = String::from_utf8_lossy(name);
        tool.or_else(|| {
            (
                tell(format_args!("{name} does not load or has no rocprofiler_configure; check ROCP_TOOL_LIBRARIES")),
                None,
            )
                .1
        })
    };
    list.as_bytes().split(|&byte| byte == b':').filter(|name| !name.is_empty()).filter_map(open).collect()
}

fn loaded_tools() -> Vec<Configure> {
    unsafe extern "C" fn add(library: *mut libc::dl_phdr_info, _: usize, names: *mut c_void) -> c_int {
        // SAFETY: the loader gives a library with its name, and our list.
        unsafe { (*names.cast::<Vec<CString>>()).push(CStr::from_ptr((*library).dlpi_name).into()) };
        0
    }
    let mut names = Vec::<CString>::new();
    // SAFETY: the callback takes this list.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut names).cast()) };
    names.iter().filter_map(|name| tool_in(name, libc::RTLD_NOLOAD)).collect()
}

pub(crate) fn is_own_process() -> bool {
    PROCESS.load(SeqCst) == std::process::id()
}

fn finalize_where(is_meant: impl Fn(&Tool) -> bool) {
    if is_own_process() {
        let tools = TOOLS.lock().clone();
        tools.into_iter().filter(|tool| is_meant(tool)).for_each(|tool| _ = contain(|| tool.finalize()));
    }
}

extern "C" fn finalize_v0(client: ClientV0) {
    finalize_where(|tool| tool.handle == client.handle);
}

extern "C" fn finalize_v1(client: ClientV1) {
    finalize_v0(client.rest);
}

extern "C" fn finalize_all() {
    FINALIZED.store(DURING, SeqCst);
    finalize_where(|_| true);
    FINALIZED.store(1, SeqCst);
}

/// The SDK's bit for itself, among the libraries that start threads.
const THIS_LIBRARY: u32 = 1;

fn announce_thread(stage: usize) {
    let callbacks = THREAD_CALLBACKS.lock().clone();
    for (callbacks, data) in callbacks {
        // SAFETY: the tool gave the function together with its data.
        callbacks[stage].into_iter().for_each(|callback| unsafe { callback(THIS_LIBRARY, data) });
    }
}

export! {
    fn rocprofiler_is_initialized(out: Option<&mut i32>) {
        put(out, INITIALIZED.load(SeqCst))
    }

    fn rocprofiler_is_finalized(out: Option<&mut i32>) {
        put(out, FINALIZED.load(SeqCst))
    }

    fn rocprofiler_at_internal_thread_create(
        before: ThreadCallback,
        after: ThreadCallback,
        libraries: u32,
        data: Opaque,
    ) {
        THREAD_CALLBACKS.lock().extend((libraries & THIS_LIBRARY != 0).then_some(([before, after], data)));
        wavetap_hsa::around_new_threads(|| announce_thread(0), || announce_thread(1));
        Ok(())
    }
}
