use crate::noisy::*;
use std::cell::RefCell;

pub fn in_the_arguments_of_standard_macros() {
    let cell = RefCell::new(1);
    print!("{} {named} ", { *cell.borrow() }, named = { cell.replace(2) + Noisy("tail").size() });
    let list = vec![if let Some(n) = Noisy("scrutinee").none() { n } else { say("else") }; 2];
    assert_eq!(format!("{}", { let inner = RefCell::new(4); *inner.borrow() }), list[1].to_string());
}

pub fn a_macro_as_the_tail() {
    let cell = RefCell::new(1);
    let _local = Noisy("local");
    assert_eq!(*cell.borrow(), Noisy("x").size())
}

pub fn in_a_definition() {
    macro_rules! total {
        ($($item:expr),*) => {{
            let _local = Noisy("local");
            let sum = RefCell::new(0);
            $( *sum.borrow_mut() += $item; )*
            *sum.borrow() $(+ $item)*
        }};
    }
    print!("{}", total!(Noisy("a").size(), 2));
}

pub fn if_let_in_a_definition() {
    macro_rules! either {
        ($pattern:pat = $value:expr, $then:block, $otherwise:block) => {
            if let $pattern = $value $then else $otherwise
        };
    }
    either!(Some(_) = Noisy("scrutinee").none(), { say("then") }, { say("else") });
}

pub fn functions_that_a_macro_defines() {
    macro_rules! define {
        ($($visibility:vis $name:ident => $value:expr;)*) => {
            $($visibility fn $name() -> usize { let _local = Noisy(stringify!($name)); $value })*
        };
    }
    define! { pub one => Noisy("first").size(); two => { let cell = RefCell::new(2); *cell.borrow() }; }
    print!("{}", one() + two());
}

pub fn a_macro_with_braces_of_its_own() {
    macro_rules! sizes {
        ({ $name:ident ( $word:literal ) . $method:ident () }) => {
            $name($word).$method()
        };
    }
    print!("{} {}", sizes!({ Noisy("own").size() }), stringify!({ a.b().c() }));
}

pub fn a_failed_assertion_quotes_what_was_written() {
    let failure = std::panic::catch_unwind(|| assert!([1].iter().all(|n| { let cell = RefCell::new(*n); *cell.borrow() > 1 })));
    let message = failure.unwrap_err().downcast::<&str>().unwrap();
    print!("{}", message.split_whitespace().collect::<Vec<_>>().join(" "));
}

pub fn thread_locals() {
    thread_local! {
        static SIZE: usize = { let cell = RefCell::new(3); *cell.borrow() };
        static ZERO: usize = const { 0 };
    }
    print!("{}", SIZE.with(|size| *size) + ZERO.with(|zero| *zero));
}

pub fn expression_fragments() {
    macro_rules! kind {
        ($value:expr) => { "expression" };
        (const $value:block) => { "constant" };
    }
    macro_rules! old_kind {
        ($value:expr_2021) => { "expression" };
        (const $value:block) => { "constant" };
    }
    print!("{} {} {:?}", kind!(const { 1 }), old_kind!(const { 1 }), vec![const { 1 + 1 }; 2]);
}

pub fn statements_that_a_macro_puts_in_a_block() {
    macro_rules! scoped {
        ($($statement:tt)*) => {{ $($statement)* }};
    }
    print!("{}", scoped! { let _local = Noisy("local"); Noisy("tail").size() });
}
