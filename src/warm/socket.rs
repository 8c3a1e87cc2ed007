//! The runner's end of the packet socket to a template or a server.

use std::fs::File;
use std::io::IoSlice;
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::io::{Result, retry_on_intr};
use rustix::net::{
    AddressFamily, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};
use rustix::process::Pid;

use crate::os::{Environment, Process};

pub const LARGEST_MESSAGE: usize = 96 << 10;

pub struct Socket(OwnedFd);

impl Socket {
    /// Also gives the other end.
    pub fn pair() -> Result<(Self, File)> {
        let ends = rustix::net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None);
        ends.map(|(ours, theirs)| (Self(ours), theirs.into()))
    }

    pub fn send(&self, message: &[u8], descriptors: &[BorrowedFd]) -> Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(descriptors));
        let send = || rustix::net::sendmsg(&self.0, &[IoSlice::new(message)], &mut control, SendFlags::NOSIGNAL);
        retry_on_intr(send).map(drop)
    }

    pub fn receive<'b>(&self, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        let (length, _) = retry_on_intr(|| rustix::net::recv(&self.0, &mut *buffer, RecvFlags::empty())).ok()?;
        Some(&buffer[..length])
    }

    pub fn receive_process(&self) -> Option<Process> {
        let number = i32::from_ne_bytes(self.receive(&mut [0; 4])?.try_into().ok()?);
        Pid::from_raw(number.max(0)).map(Process)
    }
}

/// An environment as a message holds it.
pub fn variable_bytes(environment: &Environment) -> Vec<u8> {
    let parts = environment.iter().flat_map(|(name, value)| [name, &b"="[..], value, b"\0"]);
    bstr::concat(parts)
}
