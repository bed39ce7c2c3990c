//! LLVM 22's disassembler. Many invalid operands crash it, so it runs in a child process that is replaced as needed.

#![allow(unsafe_code)]

use libloading::Library;
use std::cell::RefCell;
use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use wavetap_core::isa::MAX_SIZE;
use wavetap_core::{Processor, Target};

type Create = unsafe extern "C" fn(
    *const c_char,
    *const c_char,
    *const c_void,
    c_int,
    *const c_void,
    *const c_void,
) -> *mut c_void;
type Disassemble = unsafe extern "C" fn(*mut c_void, *const u8, u64, u64, *mut c_char, usize) -> usize;

/// One instruction, as LLVM reads it.
#[derive(Debug, PartialEq, Eq)]
pub struct Reading {
    /// Its length in bytes.
    pub size: u32,
    /// Its text.
    pub text: String,
}

impl Reading {
    /// The mnemonic, in the form of `wavetap_core::isa::Decoded::mnemonic`.
    pub fn mnemonic(&self) -> String {
        let bare = |half: &str| {
            let name = half.split_whitespace().next().unwrap_or_default();
            ["_dpp", "_sdwa", "_e32", "_e64"].iter().fold(name, |name, end| name.trim_end_matches(end)).to_owned()
        };
        self.text.split(" :: ").map(bare).collect::<Vec<_>>().join(" :: ")
    }
}

/// Held while loading or forking, so that no child inherits a half-made library or another child's socket.
static FORK: Mutex<()> = Mutex::new(());

struct Child {
    pid: libc::pid_t,
    socket: BufReader<UnixStream>,
}

impl Drop for Child {
    fn drop(&mut self) {
        // SAFETY: the process is our child, and has not been waited for.
        unsafe {
            libc::kill(self.pid, libc::SIGKILL);
            libc::waitpid(self.pid, null_mut(), 0);
        }
    }
}

/// A disassembler for one target.
pub struct Llvm {
    child: RefCell<Option<Child>>,
    context: *mut c_void,
    disassemble: Disassemble,
}

impl Llvm {
    /// Loads the library that `WAVETAP_LIBLLVM` names, or else the system's `libLLVM-22.so`.
    pub fn new(target: Target) -> Result<Self, Box<dyn Error>> {
        let _alone = FORK.lock();
        let path = std::env::var_os("WAVETAP_LIBLLVM").unwrap_or("libLLVM-22.so".into());
        // gfx1012 has every opcode of gfx1010, and the dot products too.
        let name = match target {
            Target::Gfx1010 => "gfx1012",
            _ => Processor::ALL.iter().find(|it| it.target == target).ok_or("a target has no processor")?.name,
        };
        // SAFETY: the signatures are those of llvm-c/Core.h, Target.h and Disassembler.h, and the library is never
        // unloaded.
        unsafe {
            let library = Library::new(&path)
                .map_err(|error| format!("cannot load {path:?} ({error}): install LLVM 22, or set WAVETAP_LIBLLVM"))?;
            let library = &*Box::leak(Box::new(library));
            let (mut major, mut unused) = (0, 0);
            let version =
                library.get::<unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint)>("LLVMGetVersion")?;
            version(&raw mut major, &raw mut unused, &raw mut unused);
            if major != 22 {
                return Err(format!("{path:?} is LLVM {major}: set WAVETAP_LIBLLVM to LLVM 22").into());
            }
            for part in ["TargetInfo", "TargetMC", "Disassembler"] {
                library.get::<unsafe extern "C" fn()>(format!("LLVMInitializeAMDGPU{part}"))?();
            }
            let (create, cpu) = (library.get::<Create>("LLVMCreateDisasmCPU")?, CString::new(name)?);
            let context = create(c"amdgcn-amd-amdhsa".as_ptr(), cpu.as_ptr(), null(), 0, null(), null());
            if context.is_null() {
                return Err(format!("{path:?} cannot disassemble {name}").into());
            }
            Ok(Self { child: None.into(), context, disassemble: *library.get("LLVMDisasmInstruction")? })
        }
    }

    /// The instruction at the start of `bytes`, or `None` if LLVM rejects it or crashes on it.
    pub fn read(&self, bytes: &[u8; MAX_SIZE]) -> Option<Reading> {
        let mut child = self.child.take().unwrap_or_else(|| self.fork());
        let mut answer = String::new();
        child.socket.get_ref().write_all(bytes).ok()?;
        child.socket.read_line(&mut answer).ok()?;
        let (size, text) = answer.split_once(' ')?;
        self.child.replace(Some(child));
        Some(Reading { size: size.parse().ok().filter(|&size| size > 0)?, text: text.trim().to_owned() })
    }

    fn fork(&self) -> Child {
        let _alone = FORK.lock();
        let (ours, theirs) = UnixStream::pair().expect("cannot make a socket");
        // SAFETY: the set is plain data, and comes with its size.
        unsafe {
            // The two processes take turns, which is many times faster on one core.
            let mut cores = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu().max(0) as usize, &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &raw const cores);
        }
        // SAFETY: the child uses only its socket, LLVM and the allocator, which the C library keeps usable.
        let pid = unsafe { libc::fork() };
        assert!(pid >= 0, "cannot fork");
        if pid == 0 {
            drop(ours);
            self.serve(theirs);
        }
        Child { pid, socket: BufReader::new(ours) }
    }

    fn serve(&self, mut socket: UnixStream) -> ! {
        let mut bytes = [0; MAX_SIZE];
        while socket.read_exact(&mut bytes).is_ok() {
            let mut text = [0u8; 512];
            let (input, output) = (bytes.as_ptr(), text.as_mut_ptr().cast());
            // SAFETY: both buffers come with their lengths, and the context is live.
            let size = unsafe { (self.disassemble)(self.context, input, MAX_SIZE as u64, 0, output, text.len()) };
            let text = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().replace('\n', " ");
            _ = socket.write_all(format!("{size} {text}\n").as_bytes());
        }
        // SAFETY: `_exit` runs none of the parent's handlers.
        unsafe { libc::_exit(0) }
    }
}
