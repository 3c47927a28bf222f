use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde::Serialize;

use crate::bridge::{Bridge, PROTOCOL};
use crate::node::node_command;
use crate::Result;

/// The longest that one call can be asked to wait.
pub const MAX_WAIT: Duration = Duration::from_secs(25);

/// Rounds up, so that a short wait is still a wait.
pub(crate) fn milliseconds(wait: Duration) -> u32 {
    wait.as_micros().div_ceil(1000).try_into().unwrap_or(u32::MAX)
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
        ClientBuilder { protocol: PROTOCOL, name: None, relay: None, create_token: None, allow_run: false }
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

/// Settings for a [`Client`], from [`Client::builder`].
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct ClientBuilder {
    protocol: u32,
    name: Option<String>,
    relay: Option<String>,
    create_token: Option<String>,
    allow_run: bool,
}

impl ClientBuilder {
    /// What others see you as.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Where [`Client::create`] makes rooms. Falls back to `CRABRIX_RELAY`, then to a relay on this machine that
    /// starts by itself.
    pub fn relay(self, url: impl Into<String>) -> Self {
        Self { relay: Some(url.into()), ..self }
    }

    /// For a relay that asks for one. Falls back to `CRABRIX_CREATE_TOKEN`.
    pub fn create_token(self, token: impl Into<String>) -> Self {
        Self { create_token: Some(token.into()), ..self }
    }

    /// Standing approval to run the room's code on this machine, as the target [`SELF`](crate::SELF).
    pub fn allow_run(self, allow_run: bool) -> Self {
        Self { allow_run, ..self }
    }

    /// Starts the client, which is in no room yet.
    ///
    /// # Errors
    ///
    /// [`BridgeClosed`](crate::ErrorCode::BridgeClosed) when Node.js is missing or too old, or the cache cannot be
    /// written.
    pub fn spawn(self) -> Result<Client> {
        let client = Client { bridge: Bridge::start(node_command("bridge.js")?)? };
        client.tell("open", self)?;
        Ok(client)
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Leaves out the token, which is a secret.
        f.debug_struct("ClientBuilder").field("name", &self.name).field("relay", &self.relay).finish_non_exhaustive()
    }
}
