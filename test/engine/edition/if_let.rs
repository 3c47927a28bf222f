use crate::noisy::*;
use std::{cell::RefCell, collections::HashMap, sync::RwLock};

pub fn a_cache_that_is_filled_in_else() {
    let cache: RefCell<HashMap<u8, u8>> = RefCell::default();
    for _ in 0..2 {
        if let Some(v) = cache.borrow().get(&1) {
            print!("hit {v}");
        } else {
            cache.borrow_mut().insert(1, 2);
        }
    }
}

pub fn a_read_lock_before_a_write_lock() {
    let value = RwLock::new(None::<u8>);
    if let Some(x) = *value.read().unwrap() {
        print!("{x}");
    } else {
        print!("{}", value.try_write().is_ok());
    }
}

pub fn kept_through_then() {
    if let Some(_child) = Noisy("scrutinee").child(true) {
        let _local = Noisy("local");
        say("then");
    } else {
        say("else");
    }
    say("after");
}

pub fn else_if_chains() {
    if let Some(_) = Noisy("first").none() {
        say("one");
    } else if Noisy("plain").size() == 0 {
        say("two");
    } else if let Some(_) = Noisy("second").none() {
        say("three");
    } else if let Some(_) = Noisy("third").some() {
        say("four");
    }
}

pub fn as_an_operand() {
    let sum = if let Some(n) = Noisy("left").some() { n } else { 0 } + say("between");
    let pair = (if let Some(_) = Noisy("bare").some() {}, say("after"));
    print!("{sum} {pair:?}");
}

pub fn as_a_tail_without_else() {
    let cell = RefCell::new(Some(1));
    let _local = Noisy("local");
    if let (Some(n), _) = (*cell.borrow(), Noisy("scrutinee").size()) {
        print!("{n} ");
    }
}

pub fn last_of_a_chain_in_a_tail() {
    let cell = RefCell::new(Some(1));
    let _local = Noisy("local");
    if say("asked") == 0 {
    } else if let (Some(n), _) = (*cell.borrow(), Noisy("scrutinee").size()) {
        print!("{n} ");
    }
}

pub fn let_chains() {
    for (first, second) in [(true, true), (true, false), (false, false)] {
        if let Some(_a) = Noisy("a").child(first)
            && Noisy("test").size() > 0
            && let Some(_b) = Noisy("b").child(second)
        {
            say("then");
        } else {
            say("else");
        }
    }
}

pub fn leaving_loops() {
    let mut round = 0;
    let last = loop {
        round += 1;
        if let Some(_) = Noisy("scrutinee").child(round < 2) {
            continue;
        } else if let 3 = Noisy("abc").size() {
            break round;
        } else {
            unreachable!()
        }
    };
    print!("{last}");
}

pub fn moves_and_mutable_borrows() {
    let mut stack = vec![Noisy("bottom"), Noisy("top")];
    let owned = Some(Noisy("owned"));
    if let Some(mut top) = stack.pop() {
        top.0 = "renamed";
        stack.insert(0, top);
    } else {
        drop(stack);
        return;
    }
    if let Some(last) = stack.last_mut() {
        last.0 = "changed";
    } else {
        stack.push(Noisy("new"));
    }
    if let Some(ref inner) = owned.filter(|_| true) {
        say(inner.0);
    } else {
        say("none");
    }
}

pub fn unbound_parts_of_the_scrutinee() {
    if let (Some(_), 0) = (Some(Noisy("value")), 1) {
        say("then");
    } else {
        say("else");
    }
}

pub fn question_marks_and_awaits() {
    async fn first() -> Option<usize> {
        if let 0 = async { Noisy("awaited") }.await.some()? { None } else { Some(say("else")) }
    }
    print!("{:?}", block_on(first()));
}

pub fn while_let_and_let_else_stay_as_they_are() {
    let mut left = 2;
    while let Some(_) = Noisy("condition").child(left > 0) {
        left -= say("x");
    }
    let Some(_) = Noisy("scrutinee").none() else {
        let _local = Noisy("local");
        return drop(Noisy("tail").size());
    };
}

pub fn a_let_late_in_a_chain() {
    let (known, ready) = (Some(1), true);
    if let Some(n) = known && ready && n > 0 && let Some(0..=3) = Noisy("late").some() {
        say("then");
    } else if ready && is_small(1) && let None = Noisy("last").some() {
        say("second");
    } else {
        say("else");
    }
    fn is_small(n: u8) -> bool {
        n < 9
    }
}
