use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::client::milliseconds;
use crate::{Client, Result};

/// The target that means this machine. It needs [`allow_run`](crate::ClientBuilder::allow_run).
pub const SELF: &str = "self";

/// Something that a host can do with the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuntimeOperation {
    /// Reports diagnostics only.
    Check,
    /// Compiles without running.
    Build,
    /// Runs `main`.
    Run,
    /// Runs the `#[test]` functions.
    Test,
    /// Runs `main`, pausing at breakpoints.
    Debug,
}

/// The hosts that offer to run the room's code.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RuntimeClients {
    /// Your own fingerprint, which a person sees when you ask.
    pub controller: String,
    /// What a job would run.
    pub source: RuntimeSource,
    /// The hosts.
    pub clients: Vec<RuntimeClient>,
    /// How to get a host, when there is none.
    pub action: Option<String>,
}

/// What a job would run.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RuntimeSource {
    /// The room's revision.
    pub revision: String,
    /// Its files.
    pub paths: Vec<String>,
}

/// A host: a browser tab, a runner or this machine.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RuntimeClient {
    /// The target of other calls.
    pub fingerprint: String,
    /// A label, not an identity.
    pub name: String,
    /// `wasm` or `native`.
    pub engine: String,
    /// The version of its rustc.
    pub version: String,
    /// What it can do.
    pub operations: Vec<RuntimeOperation>,
    /// Whether the engine is loaded. If it is not, the first job loads it.
    pub ready: bool,
    /// Whether it has a job now.
    pub busy: bool,
    /// What it lets you do.
    pub grant: Option<Grant>,
    /// Whether a request of yours is waiting for its person.
    pub pending: bool,
    /// While the engine loads.
    pub download: Option<Download>,
}

/// What a host lets you do.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Grant {
    /// What was approved.
    pub operations: Vec<RuntimeOperation>,
    /// An RFC 3339 time, or `None` for standing approval.
    pub expires_at: Option<String>,
}

/// How far an engine has loaded.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Download {
    /// `fetching`, `downloading` or `starting`. The first two count bytes.
    pub step: String,
    /// How much is done.
    pub loaded: u64,
    /// How much there is.
    pub total: u64,
}

/// The answer so far to a [`RuntimeRequest`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RequestState {
    /// The host's person has not answered.
    Pending,
    /// You may start jobs.
    Granted,
    /// They refused, or the request lapsed.
    Denied,
}

/// A request to use a host.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RuntimeRequest {
    /// The answer so far.
    pub state: RequestState,
    /// The host's fingerprint.
    pub target: String,
    /// Your own fingerprint.
    pub controller: String,
    /// What the host lets you do.
    pub grant: Option<Grant>,
    /// The next step, unless granted.
    pub action: Option<String>,
}

/// Finding somewhere to run the code.
impl Client {
    /// Lists where the room's code can run.
    pub fn runtime_clients(&self) -> Result<RuntimeClients> {
        self.bridge.call("runtime_clients", ())
    }

    /// Asks the person at a host to allow the operations, and waits at most [`MAX_WAIT`](crate::MAX_WAIT) for the
    /// answer. While that is pending, the same call goes on waiting and does not ask again.
    pub fn request_runtime(
        &self,
        target: &str,
        operations: &[RuntimeOperation],
        wait: Duration,
    ) -> Result<RuntimeRequest> {
        let input = json!({ "target": target, "operations": operations, "waitMs": milliseconds(wait) });
        self.bridge.call("runtime_request", input)
    }
}
