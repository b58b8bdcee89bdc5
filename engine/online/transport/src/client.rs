//! A desktop's connection to a relay.

use std::error::Error;
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::Duration;

use lindwurm_rooms::Link;
use tungstenite::Message;

use crate::Address;
use crate::stream::{self, Socket, Stream, unless_busy};

const PATIENCE: Duration = Duration::from_secs(5);

struct Connection {
    opening: Receiver<Result<Socket, String>>,
    socket: Option<Socket>,
    unsent: Vec<Vec<u8>>,
}

pub fn connect(address: &Address) -> Box<dyn Link> {
    let ((opened, opening), address) = (channel(), address.clone());
    std::thread::spawn(move || {
        _ = opened.send(open(&address).map_err(|why| format!("the relay at {address} cannot be reached: {why}")));
    });
    Box::new(Connection { opening, socket: None, unsent: Vec::new() })
}

fn open(address: &Address) -> Result<Socket, Box<dyn Error>> {
    let mut tries =
        (address.host.as_str(), address.port).to_socket_addrs()?.map(|at| TcpStream::connect_timeout(&at, PATIENCE));
    let first = tries.next().ok_or("its name stands for no address")?;
    let tcp = first.or_else(|why| tries.flatten().next().ok_or(why))?;
    tcp.set_nodelay(true)?;
    tcp.set_read_timeout(Some(PATIENCE))?;
    let stream: Box<dyn Stream> = if address.is_encrypted {
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        let config = rustls::ClientConfig::builder_with_provider(stream::ciphers())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        Box::new(rustls::StreamOwned::new(
            rustls::ClientConnection::new(Arc::new(config), address.host.clone().try_into()?)?,
            tcp.try_clone()?,
        ))
    } else {
        Box::new(tcp.try_clone()?)
    };
    let (socket, _) = tungstenite::client::client_with_config(
        address.to_string(),
        stream::Metered::new(stream),
        Some(stream::limits()),
    )
    .map_err(|why| why.to_string())?;
    tcp.set_nonblocking(true)?;
    Ok(socket)
}

impl Connection {
    fn flush(&mut self) -> Result<(), tungstenite::Error> {
        let Some(socket) = &mut self.socket else { return Ok(()) };
        self.unsent.drain(..).try_for_each(|message| unless_busy(socket.write(Message::binary(message))))?;
        unless_busy(socket.flush())
    }
}

impl Link for Connection {
    fn send(&mut self, message: Vec<u8>) {
        self.unsent.push(message);
        // The next `receive` tells of a failure.
        let _ = self.flush();
    }

    fn receive(&mut self) -> Result<Option<Vec<u8>>, String> {
        let socket = match &mut self.socket {
            Some(socket) => socket,
            none => match self.opening.try_recv() {
                Ok(opened) => none.insert(opened?),
                Err(TryRecvError::Empty) => return Ok(None),
                Err(why) => return Err(why.to_string()),
            },
        };
        let read = stream::read(socket)
            .and_then(|message| if message.is_none() { self.flush().map(|()| None) } else { Ok(message) });
        match read {
            Ok(Some(message)) if message.is_empty() => Ok(None),
            read => read.map_err(|why| format!("the connection to the relay has ended: {why}")),
        }
    }
}
