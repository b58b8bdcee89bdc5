//! The rooms of a relay, and its limits.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::{Entry, MOST_MEMBERS, MOST_MESSAGE_BYTES, Member, News, Request, VERSION, decode, encode};

pub const IDLE_LIMIT: Duration = Duration::from_secs(10);
const MOST_ROOMS: usize = 2000;
const LONGEST_NAME: usize = 128;
/// In bytes: what a client may send in a second, and all at once. What goes to a whole room counts several times over.
const RATE: f64 = 2_500_000.0;
const BURST: f64 = 2.0 * RATE;
const COST_OF_A_MESSAGE: usize = 4000;
const COST_OF_A_SAID_BYTE: usize = 32;

/// A connection, as its server counts them.
pub type Client = usize;

#[derive(Debug, PartialEq)]
pub enum Order {
    Send(Client, Vec<u8>),
    Close(Client),
}

struct Visitor {
    place: Option<(String, Member)>,
    heard: Duration,
    allowance: f64,
}

#[derive(Default)]
struct Room {
    members: Vec<(Member, Client)>,
    next: Member,
}

#[derive(Default)]
pub struct Hall {
    visitors: FxHashMap<Client, Visitor>,
    /// Clients choose the names, so these are hashed with a secret.
    rooms: std::collections::HashMap<String, Room>,
    /// For the server to carry out.
    pub orders: Vec<Order>,
}

impl Hall {
    pub fn connect(&mut self, client: Client, now: Duration) {
        self.visitors.insert(client, Visitor { place: None, heard: now, allowance: BURST });
    }

    pub fn disconnect(&mut self, client: Client) {
        let Some((name, member)) = self.visitors.remove(&client).and_then(|visitor| visitor.place) else { return };
        let Some(room) = self.rooms.get_mut(&name) else { return };
        room.members.retain(|&(other, _)| other != member);
        self.orders.extend(room.members.iter().map(|&(_, other)| Order::Send(other, encode(&News::Left(member)))));
        if room.members.is_empty() {
            self.rooms.remove(&name);
        }
    }

    pub fn take(&mut self, client: Client, message: &[u8], now: Duration) {
        if let Err(why) = self.obey(client, message, now) {
            self.refuse(client, why);
        }
    }

    pub fn drop_the_idle(&mut self, now: Duration) {
        let idle = self.visitors.iter().filter(|(_, visitor)| now.saturating_sub(visitor.heard) > IDLE_LIMIT);
        let mut idle: Vec<_> = idle.map(|(&client, _)| client).collect();
        idle.sort_unstable();
        for client in idle {
            self.orders.push(Order::Close(client));
            self.disconnect(client);
        }
    }

    fn refuse(&mut self, client: Client, why: String) {
        self.orders.extend([Order::Send(client, encode(&News::Refused(why))), Order::Close(client)]);
        self.disconnect(client);
    }

    fn obey(&mut self, client: Client, message: &[u8], now: Duration) -> Result<(), String> {
        let Some(visitor) = self.visitors.get_mut(&client) else { return Ok(()) };
        let request = Some(message)
            .filter(|message| message.len() <= MOST_MESSAGE_BYTES)
            .and_then(decode)
            .ok_or("that is no message for a Lindwurm relay")?;
        let cost = COST_OF_A_MESSAGE
            + message.len() * if matches!(request, Request::Say(_)) { COST_OF_A_SAID_BYTE } else { 1 };
        let earned = now.saturating_sub(std::mem::replace(&mut visitor.heard, now)).as_secs_f64() * RATE;
        visitor.allowance = (visitor.allowance + earned).min(BURST) - cost as f64;
        if visitor.allowance < 0.0 {
            return Err("too much was sent too quickly".to_owned());
        }
        let members = visitor.place.as_ref().and_then(|(name, member)| Some((&self.rooms.get(name)?.members, *member)));
        match (request, members) {
            (Request::Enter { version: VERSION, room, entry }, None) => return self.enter(client, room, entry),
            (Request::Enter { version, .. }, None) => {
                return Err(format!("the relay speaks version {VERSION}, and the game version {version}"));
            }
            (Request::Say(bytes), Some((members, from))) => {
                let news = encode(&News::Said(from, bytes));
                self.orders.extend(members.iter().map(|&(_, to)| Order::Send(to, news.clone())));
            }
            (Request::Whisper(to, bytes), Some((members, from))) => {
                // Only the oldest member sends the state, so no other can fill a slow line.
                let found = members.iter().find(|&&(member, _)| member == to && members[0].0 == from);
                self.orders.extend(found.map(|&(_, to)| Order::Send(to, encode(&News::Whispered(from, bytes)))));
            }
            (Request::Ping, Some(_)) => self.orders.push(Order::Send(client, encode(&News::Pong))),
            _ => return Err("a client enters one room, before all else".to_owned()),
        }
        Ok(())
    }

    fn enter(&mut self, client: Client, name: String, entry: Entry) -> Result<(), String> {
        let refusal = match (self.rooms.get(&name), entry) {
            _ if name.len() > LONGEST_NAME => Some("the room's name is too long"),
            (Some(_), Entry::Open) => Some("that room is taken"),
            (Some(room), _) if room.members.len() >= MOST_MEMBERS || room.next == Member::MAX => {
                Some("the room is full")
            }
            (None, Entry::Join) => Some("there is no such room"),
            (None, _) if self.rooms.len() >= MOST_ROOMS => Some("the relay is full"),
            _ => None,
        };
        refusal.map_or(Ok(()), Err)?;
        let room = self.rooms.entry(name.clone()).or_default();
        let (you, before) = (room.next, room.members.iter().map(|&(member, _)| member).collect());
        room.next += 1;
        room.members.push((you, client));
        self.orders.push(Order::Send(client, encode(&News::Entered { you, before })));
        self.visitors.entry(client).and_modify(|visitor| visitor.place = Some((name, you)));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hall() -> Hall {
        let mut hall = Hall::default();
        for (client, room) in ["a", "a", "b"].into_iter().enumerate() {
            hall.connect(client, Duration::ZERO);
            hall.take(
                client,
                &encode(&Request::Enter { version: VERSION, room: room.to_owned(), entry: Entry::OpenOrJoin }),
                Duration::ZERO,
            );
        }
        hall.orders.clear();
        hall
    }

    fn told(hall: &Hall) -> Vec<Client> {
        hall.orders.iter().map(|(Order::Send(client, _) | Order::Close(client))| *client).collect()
    }

    #[test]
    fn what_is_said_reaches_the_whole_room_and_no_other() {
        let mut hall = hall();
        hall.take(1, &encode(&Request::Say(vec![7].into())), Duration::ZERO);
        let said = encode(&News::Said(1, vec![7].into()));
        assert_eq!(hall.orders, [Order::Send(0, said.clone()), Order::Send(1, said)]);
    }

    #[test]
    fn junk_and_floods_end_one_connection_and_reach_no_other_room() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (mut hall, junk) = (hall(), std::iter::repeat_with(|| random.u8(..6)).take(8).collect::<Vec<_>>());
            for length in 0..1500 {
                hall.take(0, &junk[..length % 8], Duration::ZERO);
            }
            assert!(hall.orders.contains(&Order::Close(0)) && !told(&hall).contains(&2));
        }
        let mut hall = hall();
        (0..2000).for_each(|_| hall.take(0, &encode(&Request::Ping), Duration::ZERO));
        assert_eq!(hall.orders.last(), Some(&Order::Send(1, encode(&News::Left(0)))));
    }

    #[test]
    fn the_idle_are_dropped_with_their_rooms() {
        let mut hall = hall();
        hall.take(0, &encode(&Request::Ping), IDLE_LIMIT);
        hall.drop_the_idle(IDLE_LIMIT * 2);
        assert_eq!((hall.visitors.len(), hall.rooms.len()), (1, 1));
    }
}
