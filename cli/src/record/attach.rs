//! `wavetap attach`.

use super::folder::{self, Folder};
use super::{Attach, passes, summary};
use crate::failure::Failure;
use crate::tell;
use crate::text::counted;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, Instant};
use wavetap_hsa::patience;
use wavetap_hsa::record::{Attachment, Family};

pub fn attach(Attach { process, duration, options }: Attach) -> Result<u8, Failure> {
    let mut attachments = connect(process)?;
    let (plans, place) = (passes::plan(&options, false)?, folder::place(&options.output));
    if options.dry_run {
        return summary::dry_run(&plans, &place, options.force);
    }
    let alarm = alarm().map_err(|error| format!("cannot catch Ctrl-C: {error}"))?;
    let folder = Folder::claim(&place, options.force, plans[0].settings.clone())?;
    let begun = attachments.iter_mut().try_for_each(|it| it.begin(&folder.path, &plans[0].settings));
    if begun.is_ok() {
        tell(&format!("attached to {}; Ctrl-C ends the capture", counted(attachments.len() as u64, "process")));
    }
    Attachment::end_all(attachments, alarm.as_fd(), if begun.is_ok() { duration } else { Some(Duration::ZERO) });
    let manifest = folder.finish()?;
    begun?;
    Ok(summary::outcome(&manifest, &folder.path, &options.output)?)
}

/// A program that has just been started gets some time to start the runtime.
fn connect(process: u32) -> Result<Vec<Attachment>, String> {
    let start = Instant::now();
    loop {
        let family = Family::of(process)?;
        match (family.connect()?, start.elapsed()) {
            (ready, _) if !ready.is_empty() => return Ok(ready),
            // A shell's child takes a moment to become `wavetap run`.
            (_, waited) if waited > Duration::from_millis(100) && !family.is_prepared() => {
                return Err(format!(
                    "process {process} is not ready to be attached to, and was left as it is; \
                     start the program with `wavetap run -- COMMAND`"
                ));
            }
            (_, waited) if waited > patience() => {
                return Err(format!("process {process} has not started the HSA runtime; attach once it uses the GPU"));
            }
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    }
}

/// A pipe that can be read after the first signal. The second ends this command at once.
fn alarm() -> io::Result<io::PipeReader> {
    let ((alarm, bell), has_rung) = (io::pipe()?, Arc::default());
    for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&it| it != SIGHUP || !super::program::is_ignored(it)) {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&has_rung))?;
        signal_hook::flag::register(signal, Arc::clone(&has_rung))?;
        signal_hook::low_level::pipe::register(signal, bell.try_clone()?)?;
    }
    Ok(alarm)
}
