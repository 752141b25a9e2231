//! Servers on free loopback ports, each of which stops when it is dropped.
//!
//! A test program that includes this module must include `support` too.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod argocd;
pub mod charts;
pub mod daemon;
pub mod git;
pub mod http;
pub mod kubernetes;
pub mod ssh;
pub mod vault;

use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

/// Serves each connection on a thread of its own.
pub struct Listener {
    pub port: u16,
    accepted: Arc<Mutex<Vec<TcpStream>>>,
    is_stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Listener {
    pub fn start(serve: impl Fn(&TcpStream) + Send + Sync + 'static) -> Listener {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = socket.local_addr().unwrap().port();
        let mut listener = Listener { port, accepted: Arc::default(), is_stopping: Arc::default(), thread: None };
        let (accepted, is_stopping) = (listener.accepted.clone(), listener.is_stopping.clone());
        listener.thread = Some(thread::spawn(move || {
            thread::scope(|scope| {
                for stream in socket.incoming().flatten().take_while(|_| !is_stopping.load(Ordering::SeqCst)) {
                    stream.set_nodelay(true).ok();
                    accepted.lock().unwrap().push(stream.try_clone().unwrap());
                    let serve = &serve;
                    scope.spawn(move || {
                        serve(&stream);
                        stream.shutdown(Shutdown::Both).ok();
                    });
                }
                accepted.lock().unwrap().iter().for_each(|stream| _ = stream.shutdown(Shutdown::Both));
            });
        }));
        listener
    }

    /// Accepts connections and never answers.
    pub fn silent() -> Listener {
        Listener::start(|mut stream| _ = std::io::copy(&mut stream, &mut std::io::sink()))
    }

    pub fn connections(&self) -> usize {
        self.accepted.lock().unwrap().len()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_stopping.store(true, Ordering::SeqCst);
        TcpStream::connect(("127.0.0.1", self.port)).ok();
        self.thread.take().map(JoinHandle::join);
    }
}
