use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{json, Value};

use crate::node::spawn_piped;
use crate::tail::Tail;
use crate::{Error, ErrorCode, Notice, Result};

pub(crate) const PROTOCOL: u32 = 1;
const MAX_LINE_BYTES: usize = 32 << 20;
const NOTICE_BUFFER: usize = 1024;
/// How long the process gets to finish by itself.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    id: u64,
    #[serde(default)]
    result: Value,
    error: Option<Error>,
    notice: Option<Notice>,
}

/// Dropping this ends the process's input, every pending call and every subscription.
struct Open {
    lines: Sender<String>,
    last_id: u64,
    pending: HashMap<u64, Sender<Result<Value>>>,
    subscribers: Vec<SyncSender<Notice>>,
}

/// The child process, and the calls that await its replies.
pub(crate) struct Bridge {
    /// The error is why no more replies can come.
    state: Mutex<Result<Open>>,
    child: Mutex<Child>,
    output_ended: Condvar,
}

/// No update under these locks can be left half done, so a panic elsewhere is no reason to refuse them.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Bridge {
    pub(crate) fn start(mut command: Command) -> Result<Arc<Self>> {
        let mut child = spawn_piped(&mut command)
            .map_err(|cause| Error::closed(format!("The bridge could not start: {cause}.")))?;
        let mut stdin = child.stdin.take().expect("stdin is piped");
        let stdout = child.stdout.take().expect("stdout is piped");
        let stderr = child.stderr.take().expect("stderr is piped");

        // Writing has a thread to itself, so that a full pipe never holds up `close`.
        let (lines, outgoing) = mpsc::channel::<String>();
        thread::spawn(move || outgoing.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        let (kept, tail) = mpsc::channel();
        thread::spawn(move || kept.send(Tail::of(stderr)));

        let open = Open { lines, last_id: 0, pending: HashMap::new(), subscribers: Vec::new() };
        let bridge =
            Arc::new(Self { state: Mutex::new(Ok(open)), child: Mutex::new(child), output_ended: Condvar::new() });
        let supervised = Arc::clone(&bridge);
        thread::spawn(move || supervised.supervise(stdout, &tail));
        Ok(bridge)
    }

    pub(crate) fn call<T: DeserializeOwned>(&self, name: &str, input: impl Serialize) -> Result<T> {
        let (sender, reply) = mpsc::channel();
        let id = self.while_open(|open| {
            open.last_id += 1;
            open.last_id
        })?;
        let line = json!({ "id": id, "call": name, "input": input }).to_string();
        if line.len() > MAX_LINE_BYTES {
            let message = format!("The request is over {MAX_LINE_BYTES} bytes.");
            return Err(Error::new(ErrorCode::LimitExceeded, message, "Send less at a time."));
        }
        self.while_open(|open| {
            open.pending.insert(id, sender);
            // A writer that has stopped means that the process is going, which `supervise` reports.
            let _ = open.lines.send(line + "\n");
        })?;
        let result = reply.recv().expect("every pending call is answered or failed")?;
        serde_json::from_value(result).map_err(|cause| {
            let message = format!("The bridge's reply has an unexpected shape: {cause}.");
            Error::new(ErrorCode::OperationFailed, message, "Check the status, then try again.")
        })
    }

    pub(crate) fn add_subscriber(&self) -> Result<Receiver<Notice>> {
        let (sender, notices) = mpsc::sync_channel(NOTICE_BUFFER);
        self.while_open(|open| open.subscribers.push(sender))?;
        Ok(notices)
    }

    pub(crate) fn close(&self) {
        // The end of its input tells the process to leave the room and exit.
        self.end(Error::closed("This client is closed."));
        let is_running = |child: &mut Child| matches!(child.try_wait(), Ok(None));
        drop(self.output_ended.wait_timeout_while(lock(&self.child), GRACE, is_running));
        self.reap();
    }

    fn while_open<T>(&self, action: impl FnOnce(&mut Open) -> T) -> Result<T> {
        lock(&self.state).as_mut().map(action).map_err(|error| error.clone())
    }

    fn end(&self, error: Error) {
        let mut state = lock(&self.state);
        if let Ok(open) = &*state {
            for waiting in open.pending.values() {
                let _ = waiting.send(Err(error.clone()));
            }
            *state = Err(error);
        }
    }

    /// Makes sure that the process is gone, and says how it ended.
    fn reap(&self) -> String {
        let mut child = lock(&self.child);
        let _ = child.kill();
        child.wait().map_or_else(|cause| cause.to_string(), |status| status.to_string())
    }

    fn supervise(&self, stdout: impl Read, tail: &Receiver<Tail>) {
        let outcome = self.read(BufReader::new(stdout));
        let status = self.reap();
        self.output_ended.notify_all();
        let message = match outcome {
            Ok(()) => format!("The bridge process ended ({status})."),
            Err(cause) => format!("The bridge process sent something unreadable ({cause})."),
        };
        self.end(Error::closed(tail.recv_timeout(GRACE).unwrap_or_default().after(message)));
    }

    fn read(&self, mut stdout: impl BufRead) -> io::Result<()> {
        loop {
            let mut line = Vec::new();
            stdout.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
            match line.last() {
                Some(b'\n') => self.deliver(serde_json::from_slice(&line)?),
                _ if line.len() > MAX_LINE_BYTES => return Err(io::Error::other("a line is too long")),
                // Half a line from a dying process is no reply.
                _ => return Ok(()),
            }
        }
    }

    fn deliver(&self, reply: Reply) {
        // After `close`, nobody is left to tell.
        let _ = self.while_open(|open| {
            if let Some(notice) = reply.notice {
                open.subscribers.retain(|subscriber| subscriber.try_send(notice.clone()).is_ok());
            } else if let Some(waiting) = open.pending.remove(&reply.id) {
                let _ = waiting.send(reply.error.map_or(Ok(reply.result), Err));
            }
        });
    }
}

#[cfg(test)]
mod tests;
