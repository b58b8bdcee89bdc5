//! The relay's sockets. One thread serves them all, which gives each room's messages one order.

use std::collections::HashMap;
use std::error::Error;
use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lindwurm_rooms::{Client, Hall, Order};
use mio::net::TcpListener;
use mio::{Events, Interest, Poll, Token};
use rustc_hash::{FxHashMap, FxHashSet};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tungstenite::handshake::MidHandshake;
use tungstenite::handshake::server::{NoCallback, ServerHandshake};
use tungstenite::{HandshakeError, Message};

use crate::stream::{self, Socket, Stream, unless_busy};

const LISTENER: Token = Token(usize::MAX);
const MOST_CLIENTS: usize = 8000;
/// A proxy on the same machine is not held to this.
const MOST_FROM_ONE_ADDRESS: usize = 64;
/// What comes within this time goes out in one packet for each client.
const GATHERING: Duration = Duration::from_millis(2);
/// One client has so many messages read before the others have their turn.
const MOST_AT_ONCE: usize = 64;

type Greeting = MidHandshake<ServerHandshake<stream::Metered, NoCallback>>;

enum Stage {
    Greeting(Greeting),
    Open(Socket),
}

struct Connection {
    stage: Option<Stage>,
    from: IpAddr,
}

/// PEM files.
pub struct Certificate<'a> {
    pub chain: &'a Path,
    pub key: &'a Path,
}

pub struct Relay {
    listener: TcpListener,
    poll: Poll,
    tls: Option<Arc<rustls::ServerConfig>>,
    hall: Hall,
    connections: FxHashMap<Client, Connection>,
    counts: HashMap<IpAddr, usize>,
    next: Client,
    began: Instant,
}

fn tls_config(Certificate { chain, key }: &Certificate) -> Result<Arc<rustls::ServerConfig>, Box<dyn Error>> {
    let unreadable = |path: &Path, why| format!("`{}` cannot be read as PEM: {why}", path.display());
    let certificates =
        CertificateDer::pem_file_iter(chain).and_then(Iterator::collect).map_err(|why| unreadable(chain, why))?;
    let key = PrivateKeyDer::from_pem_file(key).map_err(|why| unreadable(key, why))?;
    Ok(rustls::ServerConfig::builder_with_provider(stream::ciphers())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(certificates, key)?
        .into())
}

/// One line has a whole /64 of IPv6 addresses.
fn household(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) if !address.is_loopback() => IpAddr::V6((address.to_bits() >> 64 << 64).into()),
        address => address,
    }
}

fn greeted(outcome: Result<Socket, HandshakeError<ServerHandshake<stream::Metered, NoCallback>>>) -> Option<Stage> {
    match outcome {
        Ok(socket) => Some(Stage::Open(socket)),
        Err(HandshakeError::Interrupted(greeting)) => Some(Stage::Greeting(greeting)),
        Err(HandshakeError::Failure(_)) => None,
    }
}

impl Relay {
    /// # Errors
    /// If it cannot listen there, or would do so unencrypted for other machines.
    pub fn listen(address: SocketAddr, certificate: Option<&Certificate>) -> Result<Self, Box<dyn Error>> {
        if certificate.is_none() && !address.ip().is_loopback() {
            return Err("players' games reach another machine only under TLS; give `--certificate` and `--key`, or listen on 127.0.0.1 behind a proxy that has them".into());
        }
        let (tls, mut listener, poll) =
            (certificate.map(tls_config).transpose()?, TcpListener::bind(address)?, Poll::new()?);
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
        Ok(Self {
            listener,
            poll,
            tls,
            hall: Hall::default(),
            connections: FxHashMap::default(),
            counts: HashMap::new(),
            next: 0,
            began: Instant::now(),
        })
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Returns only if the system fails it.
    pub fn serve(&mut self) -> std::io::Error {
        let (mut events, mut ready, mut swept) = (Events::with_capacity(1024), FxHashSet::default(), 0);
        loop {
            match self
                .poll
                .poll(&mut events, Some(if ready.is_empty() { Duration::from_secs(1) } else { Duration::ZERO }))
            {
                Err(why) if why.kind() != ErrorKind::Interrupted => return why,
                _ => {}
            }
            let now = self.began.elapsed();
            ready.extend(events.iter().filter(|event| event.token() != LISTENER).map(|event| event.token().0));
            self.accept(now);
            let mut written: FxHashSet<_> = ready.clone();
            ready.retain(|&client| self.read(client, now));
            if std::mem::replace(&mut swept, now.as_secs()) != now.as_secs() {
                self.hall.drop_the_idle(now);
            }
            while !(self.hall.orders.is_empty() && written.is_empty()) {
                self.write(&mut written);
            }
            std::thread::sleep(GATHERING.saturating_sub(self.began.elapsed() - now));
        }
    }

    fn accept(&mut self, now: Duration) {
        while let Ok((mut tcp, from)) = self.listener.accept() {
            let (from, client) = (household(from.ip()), self.next);
            let is_crowded = self.connections.len() >= MOST_CLIENTS
                || !from.is_loopback() && self.counts.get(&from) >= Some(&MOST_FROM_ONE_ADDRESS);
            if is_crowded
                || tcp
                    .set_nodelay(true)
                    .and_then(|()| {
                        self.poll.registry().register(&mut tcp, Token(client), Interest::READABLE | Interest::WRITABLE)
                    })
                    .is_err()
            {
                continue;
            }
            let stream: Box<dyn Stream> = match self.tls.clone().map(rustls::ServerConnection::new) {
                Some(Ok(tls)) => Box::new(rustls::StreamOwned::new(tls, tcp)),
                Some(Err(_)) => continue,
                None => Box::new(tcp),
            };
            self.next += 1;
            if let stage @ Some(_) =
                greeted(tungstenite::accept_with_config(stream::Metered::new(stream), Some(stream::limits())))
            {
                *self.counts.entry(from).or_default() += 1;
                self.connections.insert(client, Connection { stage, from });
                self.hall.connect(client, now);
            }
        }
    }

    /// Says whether there may be more to read.
    fn read(&mut self, client: Client, now: Duration) -> bool {
        let Some(Connection { stage, .. }) = self.connections.get_mut(&client) else { return false };
        *stage = match stage.take() {
            Some(Stage::Greeting(greeting)) => greeted(greeting.handshake()),
            open => open,
        };
        for _ in 0..MOST_AT_ONCE {
            match stage {
                Some(Stage::Greeting(_)) => return false,
                Some(Stage::Open(socket)) => match stream::read(socket) {
                    Ok(Some(message)) => self.hall.take(client, &message, now),
                    Ok(None) => return false,
                    Err(_) => *stage = None,
                },
                None => {
                    self.close(client);
                    return false;
                }
            }
        }
        true
    }

    /// Carries out the hall's orders, and sends all that waits for these clients and those.
    fn write(&mut self, written: &mut FxHashSet<Client>) {
        for order in std::mem::take(&mut self.hall.orders) {
            match order {
                Order::Send(client, message) => {
                    written.insert(client);
                    self.with_socket(client, |socket| socket.write(Message::binary(message)));
                }
                Order::Close(client) => {
                    self.with_socket(client, |socket| socket.close(None));
                    self.close(client);
                }
            }
        }
        for client in written.drain() {
            self.with_socket(client, Socket::flush);
        }
    }

    fn with_socket(&mut self, client: Client, work: impl FnOnce(&mut Socket) -> Result<(), tungstenite::Error>) {
        if let Some(Connection { stage: Some(Stage::Open(socket)), .. }) = self.connections.get_mut(&client)
            && unless_busy(work(socket)).is_err()
        {
            self.close(client);
        }
    }

    fn close(&mut self, client: Client) {
        self.hall.disconnect(client);
        if let Some(Connection { from, .. }) = self.connections.remove(&client)
            && self.counts.get_mut(&from).is_some_and(|count| {
                *count -= 1;
                *count == 0
            })
        {
            self.counts.remove(&from);
        }
    }
}
