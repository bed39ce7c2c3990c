//! The command's end of an attachment.

use super::listener::{Reply, SOCKET, VERSION};
use crate::patience;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg, sockopt};
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, IoSlice, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;
use wavetap_manifest::Settings;

/// A connection to one process. Once it is dropped, or this process is killed, that one goes on untraced.
pub struct Attachment {
    /// The process's id.
    pub process: u32,
    stream: BufReader<UnixStream>,
    /// It shows when the process has ended, which the socket does not while a forked child has a copy.
    handle: Option<OwnedFd>,
}

/// A process and its descendants.
pub struct Family(Vec<u32>);

fn entries(folder: String) -> io::Result<impl Iterator<Item = PathBuf>> {
    Ok(fs::read_dir(folder)?.flatten().map(|entry| entry.path()))
}

impl Family {
    /// Those that are there now.
    pub fn of(process: u32) -> Result<Self, String> {
        entries(format!("/proc/{process}/fd"))
            .map_err(|error| match error.kind() {
                ErrorKind::NotFound => format!("there is no process {process}"),
                _ => format!("cannot attach to process {process}: {error}; attach as the user who runs it"),
            })?
            .next()
            .ok_or(format!("process {process} has ended"))?;
        let mut children = BTreeMap::<u32, Vec<u32>>::new();
        let link = |path: PathBuf| {
            let status = String::from_utf8_lossy(&fs::read(path.join("stat")).ok()?).into_owned();
            let parent = status.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
            Some((parent, path.file_name()?.to_str()?.parse().ok()?))
        };
        for (parent, child) in entries("/proc".into()).into_iter().flatten().filter_map(link) {
            children.entry(parent).or_default().push(child);
        }
        let (mut family, mut next) = (vec![process], 0);
        while let Some(member) = family.get(next) {
            family.extend(children.remove(member).unwrap_or_default());
            next += 1;
        }
        Ok(Self(family))
    }

    /// Whether `wavetap run` started any of them, or is about to.
    pub fn is_prepared(&self) -> bool {
        let prepared = |process: &u32| {
            let read = |name| fs::read(format!("/proc/{process}/{name}")).unwrap_or_default();
            let variables = read("environ");
            let has =
                |name: &[u8]| variables.split(|&it| it == 0).any(|it| it.split(|&it| it == b'=').next() == Some(name));
            let is_run = read("comm") == b"wavetap\n" && read("cmdline").split(|&it| it == 0).nth(1) == Some(b"run");
            is_run || (has(wavetap_regions::backend::VARIABLE.to_bytes()) && !has(super::FOLDER.as_bytes()))
        };
        self.0.iter().any(prepared)
    }

    /// Connects to those that are ready.
    pub fn connect(&self) -> Result<Vec<Attachment>, String> {
        self.0.iter().filter_map(|&process| Attachment::connect(process).transpose()).collect()
    }
}

impl Attachment {
    /// The path at which a process listens, if it does or a parent that it was forked from.
    pub fn socket(process: u32) -> Option<PathBuf> {
        let is_ours = |link: &PathBuf| fs::read_link(link).is_ok_and(|it| it.ends_with(format!("{SOCKET} (deleted)")));
        entries(format!("/proc/{process}/fd")).ok()?.find(is_ours)
    }

    fn connect(process: u32) -> Result<Option<Self>, String> {
        let Some(stream) = Self::socket(process).and_then(|path| UnixStream::connect(path).ok()) else {
            return Ok(None);
        };
        let id = Pid::from_raw(process as i32);
        let Some(id) = id.filter(|&id| sockopt::socket_peercred(&stream).is_ok_and(|peer| peer.pid == id)) else {
            return Ok(None);
        };
        let mut this =
            Self { process, stream: BufReader::new(stream), handle: pidfd_open(id, PidfdFlags::empty()).ok() };
        this.answer(Some(patience())).map(|()| Some(this))
    }

    /// Waits for a line, or for the process's end.
    fn answer(&mut self, limit: Option<Duration>) -> Result<(), String> {
        let mut line = String::new();
        let is_ready = !self.stream.buffer().is_empty() || wait(self.signs(), limit);
        if is_ready && (!self.stream.buffer().is_empty() || wait([self.stream.get_ref().as_fd()], Some(Duration::ZERO)))
        {
            _ = self.stream.read_line(&mut line);
        }
        let reason = match serde_json::from_str::<Reply>(&line) {
            Ok(Ok(VERSION)) => return Ok(()),
            Ok(Err(reason)) => reason,
            Ok(Ok(_)) => "another release of wavetap started it; attach with that one".into(),
            Err(_) if is_ready => "it has ended".into(),
            Err(_) => "it does not answer; let it go on if it is stopped, or raise WAVETAP_WATCHDOG".into(),
        };
        Err(format!("cannot attach to process {}: {reason}", self.process))
    }

    fn signs(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.handle.iter().map(AsFd::as_fd).chain([self.stream.get_ref().as_fd()])
    }

    /// Makes it record into a folder. It has begun when this returns.
    pub fn begin(&mut self, folder: &Path, settings: &Settings) -> Result<(), String> {
        let folder = File::open(folder).map_err(|error| format!("cannot open {}: {error}", folder.display()))?;
        let (mut space, descriptors) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [folder.as_fd()]);
        let (mut control, mut stream) = (SendAncillaryBuffer::new(&mut space), self.stream.get_ref());
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        // If sending fails, the answer says why.
        _ = sendmsg(stream, &[IoSlice::new(b"\n")], &mut control, SendFlags::NOSIGNAL);
        _ = serde_json::to_string(settings).map(|line| stream.write_all((line + "\n").as_bytes()));
        // It first writes out all its code, which may be much.
        self.answer(None)
    }

    /// Waits until all have ended, `alarm` can be read, or the time is up. Then ends them, and waits for their files.
    pub fn end_all(mut all: Vec<Self>, alarm: BorrowedFd, limit: Option<Duration>) {
        let (start, now) = (std::time::Instant::now(), Some(Duration::ZERO));
        let left = || limit.map(|limit| limit.saturating_sub(start.elapsed()));
        while !all.is_empty() && left() != now && !wait([alarm], now) {
            wait(all.iter().flat_map(Self::signs).chain([alarm]), left());
            all.retain(|it| !wait(it.signs(), now));
        }
        all.iter().for_each(|it| _ = it.stream.get_ref().shutdown(Shutdown::Write));
        all.iter_mut().for_each(|it| _ = it.answer(None));
    }
}

/// Whether any can be read in time.
fn wait<'a>(descriptors: impl IntoIterator<Item = BorrowedFd<'a>>, limit: Option<Duration>) -> bool {
    let mut descriptors = Vec::from_iter(descriptors.into_iter().map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN)));
    let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
    rustix::io::retry_on_intr(|| poll(&mut descriptors, limit.as_ref())).is_ok_and(|ready| ready > 0)
}
