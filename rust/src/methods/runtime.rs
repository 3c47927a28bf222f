use std::time::Duration;

use serde_json::json;

use crate::client::milliseconds;
use crate::{Client, Result, RuntimeClients, RuntimeOperation, RuntimeRequest};

/// The target that means this machine. It needs [`allow_run`](crate::ClientBuilder::allow_run).
pub const SELF: &str = "self";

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
