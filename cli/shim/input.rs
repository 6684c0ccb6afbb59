//! Standard input without a thread in between, where it is a pipe or a socket.

use std::io;
use std::os::fd::AsFd;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::{read, retry_on_intr};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::unix::pipe::Receiver;

pub type Input = Box<dyn AsyncRead + Unpin>;

pub fn open() -> Input {
    let kind = fstat(io::stdin()).map(|file| FileType::from_raw_mode(file.st_mode));
    if matches!(kind, Ok(FileType::Fifo | FileType::Socket))
        && let Ok(watched) = io::stdin().as_fd().try_clone_to_owned().and_then(Receiver::from_owned_fd_unchecked)
    {
        return Box::new(Watched(watched));
    }
    Box::new(tokio::io::stdin())
}

/// It stays in blocking mode, which it shares with whoever else has it open. So each read asks first.
struct Watched(Receiver);

impl Watched {
    fn read_what_is_there(&self, buffer: &mut [u8]) -> io::Result<usize> {
        match retry_on_intr(|| poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&Timespec::default())))? {
            0 => Err(io::ErrorKind::WouldBlock.into()),
            _ => Ok(retry_on_intr(|| read(&self.0, &mut *buffer))?),
        }
    }
}

impl AsyncRead for Watched {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        loop {
            ready!(self.0.poll_read_ready(context))?;
            match self.0.try_io(|| self.read_what_is_there(buffer.initialize_unfilled())) {
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return Poll::Ready(outcome.map(|length| buffer.advance(length))),
            }
        }
    }
}
