use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Client, Result, Status};

/// What a link allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Reading, editing and asking to run.
    Edit,
    /// Reading only.
    View,
}

/// Where a link works.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// Only here, since its relay listens on loopback.
    ThisMachine,
    /// Wherever its relay can be reached.
    Network,
}

/// A Rust edition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Edition {
    /// The default.
    #[serde(rename = "2021")]
    E2021,
    /// Edition 2024.
    #[serde(rename = "2024")]
    E2024,
}

/// A room to [create](Client::create).
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct NewRoom {
    name: String,
    files: BTreeMap<String, String>,
    entry_file: Option<String>,
    lifetime_minutes: Option<f64>,
    edition: Option<Edition>,
}

impl NewRoom {
    /// A room with this name, which lasts an hour.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), files: BTreeMap::new(), entry_file: None, lifetime_minutes: None, edition: None }
    }

    /// Adds a file.
    pub fn file(self, path: impl Into<String>, text: impl Into<String>) -> Self {
        self.files([(path, text)])
    }

    /// Adds pairs of path and text.
    pub fn files(mut self, files: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        self.files.extend(files.into_iter().map(|(path, text)| (path.into(), text.into())));
        self
    }

    /// The file that is compiled. The default is `main.rs`, else `src/main.rs`.
    pub fn entry_file(self, path: impl Into<String>) -> Self {
        Self { entry_file: Some(path.into()), ..self }
    }

    /// How long the room lasts. It cannot be extended.
    pub fn lifetime(self, lifetime: Duration) -> Self {
        Self { lifetime_minutes: Some(lifetime.as_secs_f64() / 60.0), ..self }
    }

    /// The project's edition.
    pub fn edition(self, edition: Edition) -> Self {
        Self { edition: Some(edition), ..self }
    }
}

/// A new room.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Created {
    /// The edit link. It is a secret: whoever has it gets in.
    pub link: String,
    /// Where the link works.
    pub reach: Reach,
    /// What to do about a link that works on this machine only.
    pub reach_note: Option<String>,
    /// In no link. Keep it for [`Client::connect_as_creator`].
    pub creator_key: String,
    /// The paths whose line ends or byte order mark were normalised.
    pub normalized: Vec<String>,
    /// The room as it starts.
    #[serde(flatten)]
    pub status: Status,
}

/// A link to pass on.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Handoff {
    /// A secret: whoever has it gets in.
    pub link: String,
    /// What it allows.
    pub mode: Mode,
    /// An RFC 3339 time.
    pub expires_at: String,
    /// Where it works.
    pub reach: Reach,
    /// What to do about a link that works on this machine only.
    pub reach_note: Option<String>,
}

/// Entering, sharing and leaving rooms.
impl Client {
    /// Makes a room and enters it. If that fails, the current room stays connected.
    pub fn create(&self, room: NewRoom) -> Result<Created> {
        self.bridge.call("create", room)
    }

    /// Enters the room of a link. If that fails, the current room stays connected.
    pub fn connect(&self, link: &str) -> Result<Status> {
        self.bridge.call("connect", json!({ "link": link }))
    }

    /// Connects, and gives a restarted creator back the rights to end the room and to make view links.
    pub fn connect_as_creator(&self, link: &str, creator_key: &str) -> Result<Status> {
        self.bridge.call("connect", json!({ "link": link, "creatorKey": creator_key }))
    }

    /// A link to the room; `None` means your own mode. Of the editors, only the creator can make a view link.
    pub fn share(&self, mode: impl Into<Option<Mode>>) -> Result<Handoff> {
        self.bridge.call("handoff", json!({ "mode": mode.into() }))
    }

    /// Leaves the room, which lives on. The client can enter another.
    pub fn disconnect(&self) -> Result<()> {
        self.tell("disconnect", ())
    }

    /// Ends the room for everyone. Only its creator can.
    pub fn end_room(&self) -> Result<()> {
        self.tell("end_room", ())
    }
}
