use crate::noisy::*;
use std::{cell::RefCell, sync::Mutex};

pub fn a_lock_on_a_local() {
    fn total() -> u32 {
        let m = Mutex::new(4);
        *m.lock().unwrap()
    }
    print!("{}", total());
}

pub fn before_locals_and_parameters() {
    fn size(_parameter: Noisy) -> usize {
        let _local = Noisy("local");
        Noisy("first").size() + Noisy("second").size()
    }
    size(Noisy("parameter"));
}

pub fn a_block_as_an_operand() {
    let sum = { Noisy("left").size() } + say("between") + unsafe { *std::ptr::from_ref(&Noisy("right").size()) } + say("after");
    print!("{sum}");
}

pub fn a_scrutinee() {
    fn describe() -> &'static str {
        let cell = RefCell::new(vec![1]);
        let _local = Noisy("local");
        match (cell.borrow().len(), Noisy("scrutinee").size()) {
            (0, _) => "empty",
            _ => "full",
        }
    }
    say(describe());
}

pub fn branches_arms_and_loop_bodies() {
    for round in 0..3 {
        let size = if round == 0 {
            let _local = Noisy("then");
            Noisy("tail").size()
        } else {
            match round {
                1 => {
                    let _local = Noisy("arm");
                    Noisy("tail").size()
                }
                _ => 0,
            }
        };
        let _local = Noisy("body");
        print!("{} ", size + Noisy("printed").size())
    }
}

pub fn closures() {
    let lengths: Vec<usize> = ["a", "bc"]
        .iter()
        .map(|word| {
            let cell = RefCell::new(word.to_string());
            let _local = Noisy("local");
            cell.borrow().len() + Noisy("tail").size()
        })
        .collect();
    print!("{lengths:?}");
}

pub fn async_bodies() {
    async fn size(_parameter: Noisy) -> usize {
        let _local = Noisy("local");
        Noisy("tail").size()
            + async {
                let _inner = Noisy("inner");
                Noisy("inner tail").size()
            }
            .await
    }
    block_on(size(Noisy("parameter")));
}

pub fn break_continue_and_return() {
    fn search() -> Option<usize> {
        'rounds: for round in 0.. {
            let found = 'check: {
                let _local = Noisy("local");
                match Noisy("tail").size() + round {
                    4 => continue 'rounds,
                    5 => break 'check 0,
                    6 => break 'rounds,
                    _ => return None,
                }
            };
            print!("{found} ");
        }
        let _last = Noisy("last");
        Some(Noisy("asked").none()?)
    }
    print!("{:?}", search());
}

pub fn unwinding() {
    let caught = std::panic::catch_unwind(|| {
        let _local = Noisy("local");
        Noisy("tail").none().unwrap()
    });
    print!("{}", caught.is_err());
}

pub fn coercions() {
    fn shape(round: bool) -> Box<dyn Fn(usize) -> usize> {
        let _local = Noisy("local");
        match Noisy("tail").child(round) {
            Some(_) => Box::new(|n| n.pow(2)),
            None => Box::new(|n| n + 1),
        }
    }
    fn primes() -> &'static [u8] {
        let _local = Noisy("local");
        &[2, 3, 5]
    }
    print!("{} {:?}", shape(true)(3), primes());
}

pub fn a_unit_struct_and_a_constant() {
    struct Unit;
    impl Drop for Unit {
        fn drop(&mut self) {
            say("unit");
        }
    }
    impl Unit {
        fn touch(&self) {}
    }
    const SHARED: Noisy = Noisy("constant");
    {
        let _local = Noisy("local");
        Unit.touch()
    }
    let _local = Noisy("outer");
    drop({ SHARED.size() } + say("after"))
}

pub fn conditional_tails() {
    fn size() -> usize {
        let _local = Noisy("local");
        #[cfg(unix)]
        {
            Noisy("unix").size()
        }
        #[cfg(not(unix))]
        {
            0
        }
    }
    size();
}

pub fn constants_keep_their_temporaries() {
    const EMPTY: &Vec<u8> = { &Vec::new() };
    static SIZE: usize = {
        let word = "four";
        word.as_bytes().len()
    };
    const fn double(text: &str) -> usize {
        let bytes = text.as_bytes();
        bytes.split_at(0).1.len() * 2
    }
    print!("{EMPTY:?} {SIZE} {}", [0; double("ab")].len());
}

pub fn comments_and_wide_characters() {
    let größe = {
        let _local = Noisy("ü{"); // } 🦀
        /* } */ Noisy("🦀}").size() // }
    };
    print!("{größe}");
}

pub fn a_block_that_a_loop_goes_over() {
    for round in { 0..Noisy("ab").size() } {
        print!("{round} ");
    }
}

pub fn open_ranges_and_destructuring_assignments() {
    let _local = Noisy("local");
    let size;
    match Noisy("scrutinee").size() {
        0 => (size, _) = (0, 0),
        1.. => (size, _) = (1, 0),
    }
    match Noisy("tail").size() + size {
        0 => {}
        1.. => _ = say("some"),
    }
}
