//! A cell's sockets lead to its own processes alone: to no network, and to no service of the host.

use std::ffi::OsStr;
use std::io;
use std::mem::{offset_of, size_of};
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use libc::{mmsghdr, msghdr, sockaddr_storage};
use nix::errno::Errno;
use nix::unistd::Pid;
use procfs::net::{self, TcpState};

use super::files::followed;
use super::{DENIED, Guard};
use crate::cell::bound::named_sockets;
use crate::cell::process::open_files;
use crate::evidence::facts::Hindered;
use crate::syscall::filter::{Argument, Rule};
use crate::syscall::{Answer, Caller};

pub(super) enum Address {
    Internet(SocketAddr),
    File(PathBuf),
    /// As the kernel lists it, with `@` for each zero byte.
    Abstract(PathBuf),
    /// None is given, or it is the kernel's own.
    Other,
}

pub(super) fn rules() -> Vec<Rule> {
    [rules_for_destinations(), vec![Rule::hold(libc::SYS_bind)]].concat()
}

pub(super) fn rules_for_destinations() -> Vec<Rule> {
    let always = [libc::SYS_connect, libc::SYS_sendmsg, libc::SYS_sendmmsg];
    let with_an_address = Rule::hold(libc::SYS_sendto).when(Argument::IsNot(5, 0));
    always.map(Rule::hold).into_iter().chain([with_an_address]).collect()
}

fn address_at(caller: &Caller, place: u64, length: u32) -> io::Result<Address> {
    if place == 0 || length < 2 {
        return Ok(Address::Other);
    }
    let bytes: [u8; size_of::<sockaddr_storage>()] = caller.memory(place)?;
    let port = u16::from_be_bytes([bytes[2], bytes[3]]);
    let name = &bytes[2..bytes.len().min(length as usize)];
    let path = |bytes: &[u8]| PathBuf::from(OsStr::from_bytes(bytes));
    let four: [u8; 4] = std::array::from_fn(|index| bytes[4 + index]);
    let sixteen: [u8; 16] = std::array::from_fn(|index| bytes[8 + index]);
    Ok(match (u16::from_ne_bytes([bytes[0], bytes[1]]).into(), name) {
        (libc::AF_INET, _) => Address::Internet((four, port).into()),
        (libc::AF_INET6, _) => {
            Address::Internet((IpAddr::from(sixteen).to_canonical(), port).into())
        }
        (libc::AF_UNIX, [0, ..]) => {
            let listed = name.iter().map(|byte| if *byte == 0 { b'@' } else { *byte });
            Address::Abstract(path(&listed.collect::<Vec<_>>()))
        }
        (libc::AF_UNIX, [_, ..]) => {
            let name = path(name.split(|byte| *byte == 0).next().unwrap_or_default());
            Address::File(followed(&caller.path_from(libc::AT_FDCWD, &name)?))
        }
        _ => Address::Other,
    })
}

fn addressee(caller: &Caller, message: u64) -> io::Result<Address> {
    let field = |offset: usize| message + offset as u64;
    let place = u64::from_ne_bytes(caller.memory(field(offset_of!(msghdr, msg_name)))?);
    let length = u32::from_ne_bytes(caller.memory(field(offset_of!(msghdr, msg_namelen)))?);
    address_at(caller, place, length)
}

fn given(caller: &Caller, index: usize) -> io::Result<Address> {
    address_at(caller, caller.arguments[index], caller.arguments[index + 1] as u32)
}

/// Where the call connects or sends to.
pub(super) fn destinations(caller: &Caller) -> impl Iterator<Item = io::Result<Address>> {
    let (position, messages) = match caller.call {
        libc::SYS_connect => (Some(1), 0),
        libc::SYS_sendto => (Some(4), 0),
        libc::SYS_sendmsg => (None, 1),
        libc::SYS_sendmmsg => (None, (caller.arguments[2] as u32).min(libc::UIO_MAXIOV as u32)),
        _ => (None, 0),
    };
    let message = |index| caller.arguments[1] + u64::from(index) * size_of::<mmsghdr>() as u64;
    let addressees = (0..messages).map(move |index: u32| addressee(caller, message(index)));
    position.map(|index| given(caller, index)).into_iter().chain(addressees)
}

/// The processes of the cell, init among them, that hold one of these sockets.
fn holders(inodes: &[u64]) -> io::Result<Vec<i32>> {
    if inodes.is_empty() {
        return Ok(Vec::new());
    }
    let names: Vec<PathBuf> =
        inodes.iter().map(|inode| format!("socket:[{inode}]").into()).collect();
    let held = open_files()?.into_iter().filter(|file| names.contains(&file.target));
    Ok(held.map(|file| file.pid).collect())
}

impl Guard {
    pub(super) fn about_sockets(&self, caller: &Caller) -> io::Result<Option<Answer>> {
        if caller.call == libc::SYS_bind {
            return Ok(self.about_binding(given(caller, 1)?));
        }
        for address in destinations(caller) {
            if let denial @ Some(_) = self.about_reaching(address?)? {
                return Ok(denial);
            }
        }
        Ok(None)
    }

    fn about_binding(&self, address: Address) -> Option<Answer> {
        match address {
            // Port 0 is how a client prepares to send; no one outside knows the port that it gets.
            Address::Internet(own) if !own.ip().is_loopback() && own.port() != 0 => {
                Some(self.hinder(Hindered::Listening(own)))
            }
            Address::File(real) => self.about_scratch(&real),
            _ => None,
        }
    }

    fn about_reaching(&self, address: Address) -> io::Result<Option<Answer>> {
        // Each denial reads as it would in namespaces.
        let refused = Answer::Fail(Errno::ECONNREFUSED);
        Ok(match address {
            Address::Internet(to) if !to.ip().is_loopback() && !to.ip().is_unspecified() => {
                Some(Answer::Fail(Errno::ENETUNREACH))
            }
            Address::Internet(to) => (!self.is_own_port(to.port())?).then_some(refused),
            Address::File(real) if real.starts_with(&self.root) || self.view.names(&real) => None,
            Address::File(real) => {
                Some(if real.exists() { DENIED } else { Answer::Fail(Errno::ENOENT) })
            }
            Address::Abstract(name) => (!is_own_name(&name)?).then_some(refused),
            Address::Other => None,
        })
    }

    fn is_own_port(&self, port: u16) -> io::Result<bool> {
        let mut known = self.own_ports.lock().unwrap_or_else(PoisonError::into_inner);
        if known.contains(&port) {
            return Ok(true);
        }
        // Reading a table takes milliseconds, so the next is read only if need be.
        let streams = [net::tcp, net::tcp6].into_iter().map(|read| {
            let listening = read().into_iter().flatten().filter(|it| it.state == TcpState::Listen);
            listening.map(|socket| (socket.local_address, socket.inode)).collect::<Vec<_>>()
        });
        let datagrams = [net::udp, net::udp6].into_iter().map(|read| {
            read()
                .into_iter()
                .flatten()
                .map(|socket| (socket.local_address, socket.inode))
                .collect()
        });
        for table in streams.chain(datagrams) {
            let at_port = table.into_iter().filter(|(address, _)| address.port() == port);
            let holders = holders(&at_port.map(|(_, inode)| inode).collect::<Vec<_>>())?;
            if holders.contains(&Pid::this().as_raw()) {
                known.insert(port);
            }
            if !holders.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn is_own_name(name: &Path) -> io::Result<bool> {
    let named = named_sockets()?.into_iter().filter(|(path, _)| path == name);
    Ok(!holders(&named.map(|(_, inode)| inode).collect::<Vec<_>>())?.is_empty())
}
