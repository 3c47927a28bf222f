use std::io::{self, Write};

const TAIL_BYTES: usize = 2048;

/// The end of a process's stderr.
#[derive(Default)]
pub(crate) struct Tail(Vec<u8>);

impl Tail {
    pub(crate) fn of(mut stderr: impl io::Read) -> Self {
        let mut tail = Self::default();
        // What came before a read error is still worth showing.
        let _ = io::copy(&mut stderr, &mut tail);
        tail
    }

    /// The message, followed by what was kept.
    pub(crate) fn after(&self, message: String) -> String {
        match String::from_utf8_lossy(&self.0).trim() {
            "" => message,
            text => format!("{message} Its stderr ended with:\n{text}"),
        }
    }
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.extend_from_slice(bytes);
        self.0.drain(..self.0.len().saturating_sub(TAIL_BYTES));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
