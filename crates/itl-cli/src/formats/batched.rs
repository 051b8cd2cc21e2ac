//! Small writes gathered into large ones, which a second thread makes while the first goes on computing.

use crate::Draft;
use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{Receiver, Sender, channel};

/// From this size on, a write costs little more than its copy. Two batches fit in the second cache.
const BATCH_BYTES: usize = 1 << 18;

/// A draft with a buffer. What goes to a pipe or a device is not held back.
pub struct Batched {
    draft: Draft,
    batch: Vec<u8>,
    background: Option<Background>,
}

/// A thread that writes each batch that it is sent, and hands it back. It starts by handing back an empty one.
struct Background {
    batches: Sender<Vec<u8>>,
    written: Receiver<io::Result<Vec<u8>>>,
}

impl Batched {
    pub fn new(draft: Draft) -> Self {
        Self { draft, batch: Vec::new(), background: None }
    }

    /// The draft, once all is in it.
    pub fn finish(mut self) -> io::Result<Draft> {
        self.flush().map(|()| self.draft)
    }

    fn write_batch(&mut self) -> io::Result<()> {
        if self.background.is_none() && self.draft.may_use_thread {
            self.background = self.draft.file.try_clone().and_then(Background::start).ok();
        }
        match &self.background {
            Some(background) => {
                let full = std::mem::replace(&mut self.batch, background.wait()?);
                background.batches.send(full).map_err(io::Error::other)?;
            }
            None => self.draft.write_all(&self.batch)?,
        }
        self.batch.clear();
        Ok(())
    }
}

impl Write for Batched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.draft.is_sent {
            return self.draft.write(bytes);
        }
        if self.batch.len() == BATCH_BYTES {
            self.write_batch()?;
        }
        let count = bytes.len().min(BATCH_BYTES - self.batch.len());
        self.batch.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.background.take().map(|background| background.wait()).transpose()?;
        self.draft.write_all(&std::mem::take(&mut self.batch))
    }
}

impl Background {
    fn start(mut file: File) -> io::Result<Self> {
        let ((batches, to_write), (done, written)) = (channel::<Vec<u8>>(), channel());
        done.send(Ok(Vec::new())).map_err(io::Error::other)?;
        let write = move || to_write.iter().try_for_each(|batch| done.send(file.write_all(&batch).map(|()| batch)));
        std::thread::Builder::new().spawn(write).map(|_| Self { batches, written })
    }

    /// The last batch, once it is written.
    fn wait(&self) -> io::Result<Vec<u8>> {
        self.written.recv().map_err(io::Error::other)?
    }
}
