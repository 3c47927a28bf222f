use serde_json::json;

use crate::client::with;
use crate::{Client, ConnectOptions, Created, Handoff, Mode, NewRoom, Result, Status};

impl NewRoom {
    /// Adds a file.
    pub fn file(self, path: impl Into<String>, text: impl Into<String>) -> Self {
        self.files([(path, text)])
    }

    /// Adds pairs of path and text.
    pub fn files(mut self, files: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        let added = files.into_iter().map(|(path, text)| (path.into(), text.into()));
        self.files.get_or_insert_with(Default::default).extend(added);
        self
    }
}

/// Entering, sharing and leaving rooms.
impl Client {
    /// Makes a room and enters it. If that fails, the current room stays connected.
    pub fn create(&self, room: NewRoom) -> Result<Created> {
        self.bridge.call("create", room)
    }

    /// Enters the room of a link. If that fails, the current room stays connected.
    pub fn connect(&self, link: &str) -> Result<Status> {
        self.connect_with(link, ConnectOptions::new())
    }

    /// Connects, and gives a restarted creator back the rights to end the room and to make view links.
    pub fn connect_as_creator(&self, link: &str, creator_key: &str) -> Result<Status> {
        self.connect_with(link, ConnectOptions::new().creator_key(creator_key))
    }

    /// Connects with options.
    pub fn connect_with(&self, link: &str, options: ConnectOptions) -> Result<Status> {
        self.bridge.call("connect", with(options, "link", link))
    }

    /// A link to the room; `None` means your own mode. Of the editors, only the creator can make a view link.
    pub fn share(&self, mode: impl Into<Option<Mode>>) -> Result<Handoff> {
        self.bridge.call("handoff", json!({ "mode": mode.into() }))
    }

    /// Keeps anyone new out, while those present can still reconnect, or lets them in again. Only the creator can.
    pub fn lock(&self, locked: bool) -> Result<()> {
        self.tell("lock", json!({ "locked": locked }))
    }

    /// Puts a participant out and locks the room. What they have seen stays with them. Only the creator can.
    pub fn remove(&self, participant_id: &str) -> Result<()> {
        self.tell("remove", json!({ "participantId": participant_id }))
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
