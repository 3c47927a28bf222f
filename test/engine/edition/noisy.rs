/// Says when it is dropped.
#[derive(Debug)]
pub struct Noisy(pub &'static str);

impl Drop for Noisy {
    fn drop(&mut self) {
        print!("drop({}) ", self.0);
    }
}

impl Noisy {
    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn some(&self) -> Option<usize> {
        Some(self.0.len())
    }

    pub fn none(&self) -> Option<usize> {
        None
    }

    pub fn child(&self, present: bool) -> Option<Noisy> {
        present.then(|| Noisy("child"))
    }
}

pub fn say(word: &str) -> usize {
    print!("{word} ");
    word.len()
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Idle;
    impl std::task::Wake for Idle {
        fn wake(self: std::sync::Arc<Self>) {}
    }
    let waker = std::sync::Arc::new(Idle).into();
    let mut future = { std::pin::pin!(future) };
    loop {
        if let std::task::Poll::Ready(value) = future.as_mut().poll(&mut std::task::Context::from_waker(&waker)) {
            return value;
        }
    }
}
