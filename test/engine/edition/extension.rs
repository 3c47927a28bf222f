use crate::noisy::*;

pub fn through_if() {
    for long in [true, false] {
        let name = if long { &format!("{} and more", say("a")) } else { "b" };
        say(name);
    }
}

pub fn through_match() {
    let _before = Noisy("before");
    let chosen = match say("ab") {
        1 => &Noisy("one"),
        2 => {
            let _local = Noisy("local");
            &Noisy(["two", "2"][Noisy("").size()]).child(true).unwrap()
        }
        _ => &Noisy("many").child(true).unwrap(),
    };
    let _after = Noisy("after");
    say(chosen.0);
}

pub fn through_a_block() {
    let pair = {
        let _local = Noisy("local");
        (&Noisy("x").child(true), &mut vec![1])
    };
    pair.1.push(2);
    print!("{pair:?} ");
}

pub fn through_a_constructor() {
    let name = "kept";
    let some = Some(&Noisy(name));
    let both = (&Noisy(name).child(true), if say("asked") > 0 { &[Noisy(name)][..] } else { &[] });
    print!("{some:?} {both:?} ");
}

pub fn writers_chosen_at_run_time() {
    use std::io::Write;
    let out: &mut dyn Write = if say("which") > 0 { &mut std::io::stdout() } else { &mut std::io::sink() };
    write!(out, "written").unwrap();
}

pub fn promoted_constants_stay_static() {
    fn pick(first: bool) -> &'static [Option<u8>] {
        let picked: &'static [Option<u8>] = if first { &[Some(1 + 1), None] } else { &[] };
        picked
    }
    print!("{:?}", pick(true));
}
