//! A relay within the process, behind links that delay, lose and reorder packets.
//!
//! Games talk over TCP, which sends a lost packet again and holds back those that came early. So does this.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use crate::{Client, Hall, Link, Order};

/// Of IP, TCP, TLS and WebSocket, for all that one end sends at one moment.
const PACKET_OVERHEAD: usize = 52 + 22;
const FRAME_OVERHEAD: usize = 6;

#[derive(Clone, Copy)]
pub struct Conditions {
    /// From one client to another, which is also there and back between a client and the relay.
    pub delay: Duration,
    /// The share of packets that is lost on each way.
    pub loss: f64,
}

#[derive(Default)]
struct Way {
    on_the_way: VecDeque<(Duration, Vec<u8>)>,
    /// When the last packet left, and when it will be handed over.
    last: Option<(Duration, Duration)>,
    bytes: usize,
}

#[derive(Default)]
struct Connection {
    up: Way,
    down: Way,
    is_closed: bool,
}

struct Net {
    hall: Hall,
    connections: Vec<Connection>,
    conditions: Conditions,
    random: fastrand::Rng,
    now: Duration,
}

#[derive(Clone)]
pub struct SimulatedRelay(Rc<RefCell<Net>>);

struct SimulatedLink(SimulatedRelay, Client);

impl Way {
    fn put(
        &mut self,
        (message, is_whispered): (Vec<u8>, bool),
        now: Duration,
        Conditions { delay, loss }: Conditions,
        random: &mut fastrand::Rng,
    ) {
        let due = self.last.filter(|&(left, _)| left == now).map_or_else(
            || {
                self.bytes += PACKET_OVERHEAD;
                // A loss is noticed when the packets after it have been acknowledged.
                let losses =
                    std::iter::repeat_with(|| random.f64()).take_while(|&chance| chance < loss).take(8).count() as u32;
                let arrives =
                    now + delay.mul_f64(0.4 + 0.2 * random.f64()) + (delay + Duration::from_millis(50)) * losses;
                arrives.max(self.last.map_or(now, |(_, before)| before))
            },
            |(_, due)| due,
        );
        self.last = Some((now, due));
        self.bytes += FRAME_OVERHEAD + if is_whispered { 0 } else { message.len() };
        self.on_the_way.push_back((due, message));
    }

    fn take(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.on_the_way.pop_front_if(|(due, _)| *due <= now).map(|(_, message)| message)
    }
}

impl SimulatedRelay {
    pub fn new(conditions: Conditions, seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        Self(Rc::new(RefCell::new(Net {
            hall: Hall::default(),
            connections: Vec::new(),
            conditions,
            random,
            now: Duration::ZERO,
        })))
    }

    pub fn connect(&self) -> Box<dyn Link> {
        let net = &mut *self.0.borrow_mut();
        net.hall.connect(net.connections.len(), net.now);
        net.connections.push(Connection::default());
        Box::new(SimulatedLink(self.clone(), net.connections.len() - 1))
    }

    /// Ends the connection that was made as the one of this number.
    pub fn cut(&self, client: Client) {
        let net = &mut *self.0.borrow_mut();
        net.connections[client].is_closed = true;
        net.hall.disconnect(client);
    }

    /// The most bytes that one client has sent, and the most that one has been sent, without the state that a newcomer gets.
    pub fn traffic(&self) -> [usize; 2] {
        self.0.borrow().connections.iter().fold([0; 2], |[up, down], it| [up.max(it.up.bytes), down.max(it.down.bytes)])
    }

    pub fn pass(&self, time: Duration) {
        let Net { hall, connections, conditions, random, now } = &mut *self.0.borrow_mut();
        *now += time;
        for (client, connection) in connections.iter_mut().enumerate() {
            while let Some(message) = connection.up.take(*now) {
                hall.take(client, &message, *now);
            }
        }
        hall.drop_the_idle(*now);
        for order in hall.orders.drain(..) {
            match order {
                Order::Send(client, message) => {
                    let is_whispered = matches!(crate::decode(&message), Some(crate::News::Whispered(..)));
                    connections[client].down.put((message, is_whispered), *now, *conditions, random);
                }
                Order::Close(client) => connections[client].is_closed = true,
            }
        }
    }
}

impl Link for SimulatedLink {
    fn send(&mut self, message: Vec<u8>) {
        let net = &mut *self.0.0.borrow_mut();
        let is_whispered = matches!(crate::decode(&message), Some(crate::Request::Whisper(..)));
        net.connections[self.1].up.put((message, is_whispered), net.now, net.conditions, &mut net.random);
    }

    fn receive(&mut self) -> Result<Option<Vec<u8>>, String> {
        let net = &mut *self.0.0.borrow_mut();
        let Connection { down, is_closed, .. } = &mut net.connections[self.1];
        if *is_closed && down.on_the_way.is_empty() {
            Err("the connection has ended".to_owned())
        } else {
            Ok(down.take(net.now))
        }
    }
}

impl Drop for SimulatedLink {
    fn drop(&mut self) {
        self.0.cut(self.1);
    }
}
