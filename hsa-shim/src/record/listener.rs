//! The program's end of an attachment. `docs/attach.md` describes the exchange.
//!
//! The socket's name is removed as soon as it is bound. It is then reached only through `/proc/PID/fd`, which the
//! kernel opens to the process's own user alone, and nothing is left behind when the process is killed.

use super::deck::Deck;
use super::{Files, Plan};
use crate::regions::{self, Log};
use crate::{contain, patience, threads};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg, sockopt};
use std::error::Error;
use std::io::{self, BufRead, BufReader, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::time::Duration;

pub const SOCKET: &str = "wavetap-attach";
/// The version of the exchange.
pub const VERSION: u32 = 1;
const MAX_SETTINGS: u64 = 1 << 20;

/// Each line that the program sends.
pub type Reply = Result<u32, String>;

pub fn listen() -> Result<(), Box<dyn Error>> {
    let private =
        |place| tempfile::Builder::new().permissions(std::fs::Permissions::from_mode(0o700)).tempdir_in(place);
    let folder = private(std::env::temp_dir()).or_else(|_| private("/dev/shm".into()))?;
    // A socket's address is short, and the folder's path may not be.
    let handle = std::fs::File::open(&folder)?;
    let path = format!("/proc/self/fd/{}/{SOCKET}", handle.as_raw_fd());
    let (listener, deck) = (UnixListener::bind(&path)?, Deck::get()?);
    let name = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    listener.set_nonblocking(true)?;
    threads::spawn(move || {
        threads::allow_waiting();
        contain(|| serve(&listener, deck));
        // It only gets here if the program has closed them, and their numbers may be the program's again.
        std::mem::forget((listener, name));
    })?;
    Ok(())
}

fn serve(listener: &UnixListener, deck: Deck) {
    let mut attached: Option<UnixStream> = None;
    loop {
        let sockets = [Some(listener.as_fd()), attached.as_ref().map(AsFd::as_fd)];
        let mut sockets =
            Vec::from_iter(sockets.into_iter().flatten().map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN)));
        _ = poll(&mut sockets, None);
        // Whatever comes now means the end: the command has closed its side, or was killed.
        let has_ended = sockets.get(1).is_some_and(|it| !it.revents().is_empty());
        if let Some(stream) = attached.take_if(|_| has_ended) {
            end(deck);
            reply(&stream, Ok(VERSION));
        }
        match listener.accept() {
            Ok((stream, _)) => {
                let result = admit(&stream, attached.is_some()).and_then(|()| begin(&stream, deck));
                reply(&stream, result.as_ref().map(|()| VERSION).map_err(ToString::to_string));
                attached = attached.or(result.ok().map(|()| stream));
            }
            Err(error) => match error.raw_os_error() {
                Some(libc::EAGAIN) => {}
                Some(libc::EBADF | libc::ENOTSOCK | libc::EINVAL) => return end(deck),
                _ => std::thread::sleep(Duration::from_millis(100)),
            },
        }
    }
}

fn reply(mut stream: &UnixStream, reply: Reply) {
    _ = serde_json::to_string(&reply).map(|line| stream.write_all((line + "\n").as_bytes()));
}

fn admit(stream: &UnixStream, is_busy: bool) -> Result<(), Box<dyn Error>> {
    stream.set_read_timeout(Some(patience())).and(stream.set_write_timeout(Some(patience())))?;
    let own = rustix::process::geteuid();
    if sockopt::socket_peercred(stream)?.uid != own {
        return Err(format!("it belongs to another user; attach as the user with id {}", own.as_raw()).into());
    }
    if is_busy {
        return Err("another `wavetap attach` is recording it; end that one first".into());
    }
    reply(stream, Ok(VERSION));
    Ok(())
}

fn receive_folder(stream: &UnixStream) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(stream, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let folder = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    folder.ok_or_else(|| io::Error::other("the message has no folder; use `wavetap attach`"))
}

fn begin(stream: &UnixStream, deck: Deck) -> Result<(), Box<dyn Error>> {
    let (folder, mut line) = (receive_folder(stream)?, Vec::new());
    BufReader::new(stream.take(MAX_SETTINGS + 1)).read_until(b'\n', &mut line)?;
    if line.len() as u64 > MAX_SETTINGS {
        return Err("the settings take more than 1 MiB; ask for fewer counters, or a shorter --kernel".into());
    }
    let malformed = |error| format!("the settings are malformed ({error}); attach with the wavetap that started it");
    let plan = Plan::new(serde_json::from_slice(&line).map_err(malformed)?)?;
    let files = Files::create(folder).map_err(|error| format!("it cannot write into the folder: {error}"))?;
    let files = Arc::new(files);
    regions::replace_log(Some(Log::new(files.clone(), plan.settings.region.clone())));
    Ok(deck.begin(plan, files).inspect_err(|_| end(deck))?)
}

fn end(deck: Deck) {
    deck.end();
    regions::replace_log(None);
}
