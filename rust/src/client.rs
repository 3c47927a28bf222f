use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde::Serialize;
use serde_json::{json, Value};

use crate::bridge::{Bridge, PROTOCOL};
use crate::node::node_command;
use crate::{ClientBuilder, Result};

/// The longest that one call can be asked to wait.
pub const MAX_WAIT: Duration = Duration::from_secs(25);

/// Rounds up, so that a short wait is still a wait.
pub(crate) fn milliseconds(wait: Duration) -> u32 {
    wait.as_micros().div_ceil(1000).try_into().unwrap_or(u32::MAX)
}

/// A call's options, with one more argument.
pub(crate) fn with(options: impl Serialize, name: &str, value: impl Serialize) -> Value {
    let mut input = json!(options);
    input[name] = json!(value);
    input
}

/// A participant in one room at a time.
///
/// Calls block their own thread and no other: share a client by reference or in an [`Arc`]. Dropping it leaves the
/// room, which lives on, and ends its child process.
pub struct Client {
    pub(crate) bridge: Arc<Bridge>,
}

impl Client {
    /// Starts a client with the default settings. It is in no room yet.
    pub fn new() -> Result<Self> {
        Self::builder().spawn()
    }

    /// Settings for a new client.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::new()
    }

    /// Does what dropping does, from any thread, and returns once the child process has gone. Calls in progress and
    /// later ones fail with [`BridgeClosed`](crate::ErrorCode::BridgeClosed).
    pub fn close(&self) {
        self.bridge.close();
    }

    /// A call whose result says nothing beyond its success.
    pub(crate) fn tell(&self, name: &str, input: impl Serialize) -> Result<()> {
        self.bridge.call(name, input).map(|IgnoredAny| ())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.close();
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}

impl ClientBuilder {
    /// Starts the client, which is in no room yet.
    ///
    /// # Errors
    ///
    /// [`BridgeClosed`](crate::ErrorCode::BridgeClosed) when Node.js is missing or too old, or the cache cannot be
    /// written.
    pub fn spawn(self) -> Result<Client> {
        let client = Client { bridge: Bridge::start(node_command("bridge.js")?)? };
        client.tell("open", with(self, "protocol", PROTOCOL))?;
        Ok(client)
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Leaves out the token, which is a secret.
        f.debug_struct("ClientBuilder").field("name", &self.name).field("relay", &self.relay).finish_non_exhaustive()
    }
}
