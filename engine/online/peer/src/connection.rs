//! One machine's part in a room: entering, getting the state, following the messages, and coming back after a drop.

use std::collections::BTreeSet;

use lindwurm_rooms::{Entry, Link, Member, News, Request, VERSION, decode, encode};

use crate::Simulation;
use crate::ledger::{Ledger, Message, Terms};
use crate::play::Play;
use crate::transfer::{self, Answer, Answers, Piece};

/// These count turns, of which there are sixty in a second.
const TURNS_A_PING: u64 = 60;
const LONGEST_SILENCE: u64 = 360;
const TURNS_BETWEEN_TRIES: u64 = 60;
const MOST_TRIES: u32 = 30;

/// Past this the picture has stood for long enough to say why.
const NOTICEABLE_STALL: u64 = 45;
/// A player sits down when it has no more ticks than this to catch up.
const CAUGHT_UP: u64 = 20;
const MOST_MISMATCHES: u32 = 3;
const MOST_NEWS_IN_A_TURN: usize = 2000;

pub type Connector = Box<dyn FnMut() -> Box<dyn Link>>;

pub struct Invitation {
    pub room: String,
    pub entry: Entry,
    /// They count if this machine is the first in the room.
    pub terms: Terms,
    pub watches: bool,
    pub takes_edits: bool,
    /// The seat to ask for.
    pub seat: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Connecting,
    /// For enough players to begin.
    Gathering,
    Playing,
    /// For another player's input.
    Stalled,
    Reconnecting,
    Ended,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub phase: Phase,
    pub seat: Option<u8>,
    pub seats: Vec<u8>,
    pub leads: bool,
    /// Whether the game is from this machine's terms.
    pub is_founder: bool,
    pub confirmed: u64,
    pub shown: u64,
    /// Why the connection has ended.
    pub failure: Option<String>,
}

/// A `Hello` whose answer has not come yet.
#[derive(Default)]
struct Joining {
    /// From the `Hello`'s echo on: what the room has said since, and how many bytes that is.
    since: Option<(Vec<News>, usize)>,
    answer: Vec<u8>,
    heard: u64,
    was_wrong: bool,
}

pub struct Peer {
    connector: Connector,
    invitation: Invitation,
    link: Option<Box<dyn Link>>,
    /// Once it has entered: who it is, and who was there before.
    place: Option<(Member, BTreeSet<Member>)>,
    joining: Option<Joining>,
    ledger: Option<Ledger>,
    play: Play,
    answers: Answers,
    asks_to_sit: bool,
    is_founder: bool,
    turn: u64,
    heard: u64,
    tries: u32,
    mismatches: u32,
    failure: Option<String>,
    /// No later tick is run.
    pub last_tick: u64,
}

/// Why a connection ends, and whether another may do better.
enum Trouble {
    Lost(String),
    /// While this machine waited for its answer. The room may well go on.
    HostLeft,
    Final(String),
}

impl From<String> for Trouble {
    fn from(why: String) -> Self {
        Self::Final(why)
    }
}

impl Peer {
    pub fn new(connector: Connector, invitation: Invitation) -> Self {
        let (link, place, joining, ledger, play, answers, failure) = Default::default();
        let mut peer = Self {
            connector,
            invitation,
            link,
            place,
            joining,
            ledger,
            play,
            answers,
            asks_to_sit: false,
            is_founder: false,
            turn: 0,
            heard: 0,
            tries: 0,
            mismatches: 0,
            failure,
            last_tick: u64::MAX,
        };
        peer.connect();
        peer
    }

    pub fn status(&self) -> Status {
        let (ledger, me) =
            (self.ledger.as_ref(), self.place.as_ref().map(|(me, _)| *me).filter(|_| self.joining.is_none()));
        let phase = match (ledger, me) {
            _ if self.failure.is_some() => Phase::Ended,
            (None, _) => Phase::Connecting,
            (Some(_), None) => Phase::Reconnecting,
            (Some(ledger), _) if !ledger.has_begun => Phase::Gathering,
            _ if self.play.stalled > NOTICEABLE_STALL => Phase::Stalled,
            _ => Phase::Playing,
        };
        Status {
            phase,
            seat: ledger.zip(me).and_then(|(ledger, me)| ledger.seat_of(me)),
            seats: ledger.iter().flat_map(|ledger| ledger.seats.keys().copied()).collect(),
            leads: me.is_some() && ledger.and_then(Ledger::leader) == me,
            is_founder: self.is_founder,
            confirmed: ledger.map_or(0, |ledger| ledger.confirmed),
            shown: self.play.shown,
            failure: self.failure.clone(),
        }
    }

    /// Begins with fewer than all players, if this machine leads.
    pub fn begin(&mut self) {
        self.say(&Message::Begin);
    }

    /// # Errors
    /// Why this machine may not.
    pub fn may_share_edits(&self) -> Result<(), &'static str> {
        let Some((ledger, (me, _))) = self.ledger.as_ref().zip(self.place.as_ref()).filter(|_| self.status().leads)
        else {
            return Err("only the host shares edits");
        };
        ledger.takes_edits_from(*me).then_some(()).ok_or("not every player has agreed with `--accept-edits`")
    }

    /// Has all machines take in an edit at one tick.
    ///
    /// # Errors
    /// Why they cannot.
    pub fn share_edit(&mut self, content: u64, files: Vec<u8>) -> Result<(), &'static str> {
        self.may_share_edits()?;
        if files.len() > lindwurm_rooms::MOST_MESSAGE_BYTES - 64 {
            return Err("the changed files are larger than 64 kB when packed");
        }
        self.say(&Message::Edit { content, files: files.into() });
        Ok(())
    }

    /// A sixtieth of a second.
    pub fn turn(&mut self, game: &mut dyn Simulation) {
        self.turn += 1;
        if self.failure.is_some() {
            return;
        } else if self.link.is_none() {
            if self.turn.is_multiple_of(TURNS_BETWEEN_TRIES) {
                self.connect();
            }
            return;
        }
        let Err(trouble) = self.work(game) else { return };
        (self.link, self.place, self.joining) = (None, None, None);
        self.tries += 1;
        let (has_played, may_retry) = (self.ledger.is_some(), self.tries <= MOST_TRIES);
        match trouble {
            Trouble::Lost(_) | Trouble::HostLeft if has_played && may_retry => {
                self.invitation.entry = Entry::OpenOrJoin;
            }
            // A room's founder keeps the game's saves, which another's edits must not reach.
            Trouble::HostLeft if may_retry && game.content() != self.invitation.terms.content => {
                self.invitation.entry = Entry::Join;
            }
            Trouble::HostLeft if may_retry => {}
            Trouble::HostLeft => self.failure = Some("the host has left".to_owned()),
            Trouble::Lost(why) | Trouble::Final(why) => self.failure = Some(why),
        }
    }

    fn connect(&mut self) {
        self.link = Some((self.connector)());
        (self.heard, self.asks_to_sit) = (self.turn, false);
        self.answers = Answers::default();
        self.request(&Request::Enter {
            version: VERSION,
            room: self.invitation.room.clone(),
            entry: self.invitation.entry,
        });
    }

    fn request(&mut self, request: &Request) {
        if let Some(link) = &mut self.link {
            link.send(encode(request));
        }
    }

    fn say(&mut self, message: &Message) {
        if self.place.is_some() {
            self.request(&Request::Say(encode(message).into()));
        }
    }

    fn ask_for_the_state(&mut self, game: &dyn Simulation, was_wrong: bool) {
        self.joining = Some(Joining { heard: self.turn, was_wrong, ..Joining::default() });
        self.say(&Message::Hello { content: game.content(), takes_edits: self.invitation.takes_edits });
    }

    fn work(&mut self, game: &mut dyn Simulation) -> Result<(), Trouble> {
        for _ in 0..MOST_NEWS_IN_A_TURN {
            let Some(bytes) = self.link.as_mut().map_or(Ok(None), |link| link.receive()).map_err(Trouble::Lost)? else {
                break;
            };
            self.heard = self.turn;
            self.take(decode(&bytes).ok_or("that is no Lindwurm relay".to_owned())?, game)?;
        }
        if self.turn - self.heard > LONGEST_SILENCE {
            return Err(Trouble::Lost("the relay does not answer".to_owned()));
        } else if self.joining.as_ref().is_some_and(|joining| self.turn - joining.heard > 2 * LONGEST_SILENCE) {
            return Err(Trouble::Lost("the host does not answer".to_owned()));
        }
        let Some(&(me, _)) = self.place.as_ref() else { return Ok(()) };
        if self.turn.is_multiple_of(TURNS_A_PING) {
            self.request(&Request::Ping);
        }
        if let Some((to, piece)) = self.answers.next_piece(self.turn) {
            self.request(&Request::Whisper(to, encode(&piece).into()));
        }
        let Some(ledger) = self.ledger.as_mut().filter(|_| self.joining.is_none()) else { return Ok(()) };
        if ledger.complete().saturating_sub(ledger.confirmed) > crate::ledger::FARTHEST_BEHIND {
            return Err("this machine cannot keep up with the others".to_owned().into());
        }
        if ledger.has_begun {
            self.play.turn(self.last_tick, (ledger, me), game)?;
        }
        let has_room =
            ledger.seats.len() < ledger.terms.most.into() && ledger.complete() <= self.play.shown + CAUGHT_UP;
        if has_room
            && !self.invitation.watches
            && ledger.seat_of(me).is_none()
            && !std::mem::replace(&mut self.asks_to_sit, true)
        {
            self.play.outbox.push(Message::Sit(self.invitation.seat));
        }
        for message in std::mem::take(&mut self.play.outbox) {
            self.say(&message);
        }
        if self.play.differs_from_the_leader() {
            self.mismatches += 1;
            if self.mismatches > MOST_MISMATCHES {
                return Err("the game goes otherwise here than on the host, again and again".to_owned().into());
            }
            self.ask_for_the_state(game, true);
        }
        Ok(())
    }

    fn take(&mut self, news: News, game: &mut dyn Simulation) -> Result<(), Trouble> {
        match (news, &mut self.place) {
            (News::Refused(why), _) => {
                return Err(if self.ledger.is_some() { Trouble::Lost(why) } else { Trouble::Final(why) });
            }
            (News::Entered { you, before }, place @ None) => {
                if place.insert((you, before.into_iter().collect())).1.is_empty() {
                    self.lead(you, game.content());
                } else {
                    self.ask_for_the_state(game, false);
                }
            }
            (News::Whispered(from, bytes), Some((_, before))) if before.first() == Some(&from) => {
                self.take_piece(&bytes, game)?;
            }
            (news @ (News::Left(_) | News::Said(..)), Some((me, before))) => {
                let me = *me;
                if let News::Left(member) = news
                    && before.first().copied().is_some_and(|leader| before.remove(&member) && leader == member)
                    && self.joining.is_some()
                {
                    return Err(Trouble::HostLeft);
                }
                self.follow_or_keep(news, me, game)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Alone in the room: with its own terms, or with the game that it had.
    fn lead(&mut self, me: Member, content: u64) {
        self.is_founder |= self.ledger.is_none();
        let ledger = self
            .ledger
            .get_or_insert_with(|| Ledger::new(self.invitation.terms.clone(), me, self.invitation.takes_edits));
        for member in std::mem::take(&mut ledger.members).into_keys() {
            ledger.unseat(member);
        }
        ledger.members.insert(me, self.invitation.takes_edits);
        // It may have caught up with edits since it last had a ledger.
        if !ledger.has_pending_edit() {
            ledger.terms.content = content;
        }
        self.play = Play::from_tick(ledger.confirmed);
        self.tries = 0;
    }

    fn follow_or_keep(&mut self, news: News, me: Member, game: &mut dyn Simulation) -> Result<(), Trouble> {
        let Some(joining) = &mut self.joining else { return self.follow(news, me, game) };
        let is_the_hello = matches!(&news, News::Said(from, bytes) if *from == me && matches!(decode(bytes), Some(Message::Hello { .. })));
        match &mut joining.since {
            Some((kept, bytes)) => {
                *bytes += size_of::<News>() + if let News::Said(_, said) = &news { said.len() } else { 0 };
                kept.push(news);
                if *bytes > transfer::MOST_BYTES {
                    return Err(Trouble::Lost("the game's state takes too long to come".to_owned()));
                }
            }
            None => {
                joining.since = is_the_hello.then(Default::default);
                // Its own game is brought to the same tick as the answer's, so that the two can be compared.
                if joining.was_wrong {
                    self.follow(news, me, game)?;
                    if let Some(ledger) = self.ledger.as_mut().filter(|_| is_the_hello) {
                        self.play.confirm_up_to(u64::MAX, (ledger, me), game)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn take_piece(&mut self, bytes: &[u8], game: &mut dyn Simulation) -> Result<(), Trouble> {
        let (Some(joining), Some(Piece { is_last, bytes }), Some(&(me, _))) =
            (&mut self.joining, decode(bytes), self.place.as_ref())
        else {
            return Ok(());
        };
        joining.heard = self.turn;
        joining.answer.extend_from_slice(&bytes);
        let Some(Joining { since, answer, was_wrong, .. }) =
            self.joining.take_if(|joining| is_last || joining.answer.len() > transfer::MOST_BYTES)
        else {
            return Ok(());
        };
        let (ledger, snapshot) = match decode(&answer) {
            Some(Answer::State(ledger, snapshot)) if ledger.is_sound() => (ledger, snapshot),
            Some(Answer::OtherContent(list)) => {
                game.reconcile_content(&list)?;
                self.ask_for_the_state(game, false);
                return Ok(());
            }
            Some(Answer::NotYet) => {
                // One who has a game of its own to compare keeps that in step.
                for news in since.filter(|_| was_wrong).unwrap_or_default().0 {
                    self.follow(news, me, game)?;
                }
                self.ask_for_the_state(game, was_wrong);
                return Ok(());
            }
            Some(Answer::TooLarge) => {
                return Err(format!("the game's state is larger than {} MB", transfer::MOST_BYTES >> 20).into());
            }
            _ => return Err("the host has sent something that is no game's state".to_owned().into()),
        };
        self.is_founder &= ledger.terms.origin == self.invitation.terms.origin;
        // What a game asks for as it starts is in no snapshot.
        if ledger.has_begun && ledger.confirmed == 0 {
            game.begin(&ledger.terms.origin, &ledger.seated)?;
        } else if ledger.has_begun {
            game.adopt(&snapshot, ledger.confirmed, &ledger.seated, was_wrong)?;
        }
        (self.play, self.tries) = (Play::from_tick(ledger.confirmed), 0);
        self.ledger = Some(*ledger);
        since.unwrap_or_default().0.into_iter().try_for_each(|news| self.follow(news, me, game))
    }

    fn follow(&mut self, news: News, me: Member, game: &mut dyn Simulation) -> Result<(), Trouble> {
        let Some(ledger) = &mut self.ledger else { return Ok(()) };
        let (had_begun, seat) = (ledger.has_begun, ledger.seat_of(me));
        match news {
            News::Left(member) => {
                ledger.members.remove(&member);
                self.answers.forget(member);
                ledger.unseat(member).into_iter().for_each(|tick| self.play.note_news(tick));
            }
            News::Said(from, bytes) if let Some(message) = decode::<Message>(&bytes) => {
                let (is_input, asks) = (
                    matches!(message, Message::Input { .. }),
                    if let Message::Hello { content, .. } = message { Some(content) } else { None },
                );
                match message {
                    Message::Hash { tick, hash } if ledger.leader() == Some(from) => {
                        self.play.note_leaders_hash(tick, hash);
                    }
                    Message::Sit(_) if from == me => self.asks_to_sit = false,
                    Message::Edit { ref files, .. } if !had_begun && ledger.takes_edits_from(from) => {
                        game.take_edit(files)?;
                    }
                    _ => {}
                }
                let is_new = ledger.hear(from, message);
                if is_input && from == me {
                    self.play.note_echo();
                } else if let Some(tick) = is_new {
                    self.play.note_news(tick);
                }
                if let Some(content) = asks.filter(|_| ledger.leader() == Some(me)) {
                    self.answers.give(from, self.turn, || {
                        self.play.confirm_up_to(self.last_tick, (ledger, me), game)?;
                        Ok(Answer::to(content, ledger, game))
                    })?;
                }
            }
            _ => {}
        }
        match ledger.seat_of(me) {
            Some(seat) => self.invitation.seat = seat,
            None if seat.is_some() => self.play.note_unseated(),
            None => {}
        }
        if ledger.has_begun && !had_begun {
            game.begin(&ledger.terms.origin, &ledger.seated)?;
            self.play = Play::from_tick(0);
        }
        Ok(())
    }
}
