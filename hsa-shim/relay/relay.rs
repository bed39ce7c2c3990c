//! The HSA runtime gives its function table to libraries alone. This one passes it on to the program.

#![no_std]

use core::ffi::c_void;

/// Makes the runtime call `OnLoad`, with no variable set.
#[unsafe(no_mangle)]
static HSA_AMD_TOOL_PRIORITY: u32 = 50;

#[unsafe(no_mangle)]
static mut WAVETAP_RECEIVER: Option<unsafe extern "C" fn(*mut c_void)> = None;

#[unsafe(no_mangle)]
unsafe extern "C" fn OnLoad(table: *mut c_void) -> bool {
    // SAFETY: the receiver is set before the runtime starts.
    unsafe { WAVETAP_RECEIVER.map(|receive| receive(table)).is_some() }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
