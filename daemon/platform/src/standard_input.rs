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

/// This process's standard input, as [`open`] returns it.
pub type StandardInput = Box<dyn AsyncRead + Unpin>;

/// Opens standard input. A pipe or a socket is polled, and anything else is read by tokio's thread.
pub fn open() -> StandardInput {
    let file_type = fstat(io::stdin()).map(|file| FileType::from_raw_mode(file.st_mode));
    if matches!(file_type, Ok(FileType::Fifo | FileType::Socket))
        && let Ok(descriptor) = io::stdin().as_fd().try_clone_to_owned()
        && let Ok(pipe) = Receiver::from_owned_fd_unchecked(descriptor)
    {
        return Box::new(PolledPipe { pipe });
    }
    Box::new(tokio::io::stdin())
}

/// A pipe that is polled before each read.
///
/// The pipe stays in blocking mode, since it shares its mode with whoever else has it open.
struct PolledPipe {
    pipe: Receiver,
}

impl PolledPipe {
    fn read_without_blocking(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let no_wait = Timespec::default();
        let ready_count = retry_on_intr(|| poll(&mut [PollFd::new(&self.pipe, PollFlags::IN)], Some(&no_wait)))?;
        if ready_count == 0 {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        Ok(retry_on_intr(|| read(&self.pipe, &mut *buffer))?)
    }
}

impl AsyncRead for PolledPipe {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        loop {
            ready!(self.pipe.poll_read_ready(context))?;
            match self.pipe.try_io(|| self.read_without_blocking(buffer.initialize_unfilled())) {
                Ok(length) => {
                    buffer.advance(length);
                    return Poll::Ready(Ok(()));
                }
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {}
                Err(cause) => return Poll::Ready(Err(cause)),
            }
        }
    }
}
