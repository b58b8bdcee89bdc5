//! A web page's connection to a relay.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use lindwurm_rooms::Link;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{BinaryType, MessageEvent, WebSocket};

use crate::Address;

/// A hidden page takes nothing in, so past this many its connection is ended.
const MOST_WAITING: usize = 4000;

struct Connection {
    address: Address,
    /// None if the browser forbids it.
    socket: Option<WebSocket>,
    unsent: Vec<Vec<u8>>,
    received: Rc<RefCell<VecDeque<Vec<u8>>>>,
    _listener: Closure<dyn FnMut(MessageEvent)>,
}

pub fn connect(address: &Address) -> Box<dyn Link> {
    let (socket, received) = (WebSocket::new(&address.to_string()).ok(), Rc::<RefCell<VecDeque<_>>>::default());
    let (own, queue) = (socket.clone(), received.clone());
    let listener = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        queue.borrow_mut().push_back(js_sys::Uint8Array::new(&event.data()).to_vec());
        if let Some(socket) = own.as_ref().filter(|_| queue.borrow().len() > MOST_WAITING) {
            let _ = socket.close();
        }
    });
    if let Some(socket) = &socket {
        socket.set_binary_type(BinaryType::Arraybuffer);
        socket.set_onmessage(Some(listener.as_ref().unchecked_ref()));
    }
    Box::new(Connection { address: address.clone(), socket, unsent: Vec::new(), received, _listener: listener })
}

impl Connection {
    fn flush(&mut self) {
        if let Some(socket) = self.socket.as_ref().filter(|socket| socket.ready_state() == WebSocket::OPEN) {
            self.unsent.drain(..).for_each(|message| _ = socket.send_with_u8_array(&message));
        }
    }
}

impl Link for Connection {
    fn send(&mut self, message: Vec<u8>) {
        self.unsent.push(message);
        self.flush();
    }

    fn receive(&mut self) -> Result<Option<Vec<u8>>, String> {
        self.flush();
        let (next, is_open) = (
            self.received.borrow_mut().pop_front(),
            self.socket.as_ref().is_some_and(|socket| socket.ready_state() <= WebSocket::OPEN),
        );
        if next.is_some() || is_open {
            Ok(next)
        } else {
            Err(format!("the relay at {} cannot be reached", self.address))
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if let Some(socket) = &self.socket {
            socket.set_onmessage(None);
            let _ = socket.close();
        }
    }
}
