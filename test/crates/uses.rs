//! A test for each dependency, under its name.
#![cfg(test)]

macro_rules! tests {
    ($($name:ident $body:block)*) => { $(#[test] fn $name() $body)* };
}

macro_rules! itertools_works {
    ($version:ident) => {{
        use $version::Itertools;
        assert_eq!([3, 1, 2].iter().sorted().tuple_windows().map(|(a, b)| a + b).join("-"), "3-5");
        assert_eq!((0..4).permutations(2).unique().count(), 12);
    }};
}

macro_rules! base64_works {
    ($version:ident) => {{
        use $version::prelude::*;
        assert_eq!(BASE64_STANDARD.encode("crab"), "Y3JhYg==");
        assert_eq!(BASE64_STANDARD.decode("AAAA".repeat(40)).unwrap(), [0; 120]);
    }};
}

tests! {
    anyhow {
        use anyhow::Context;
        let error = "x".parse::<u8>().context("age").unwrap_err();
        assert_eq!(format!("{error:#}"), "age: invalid digit found in string");
        assert!(format!("{error:?}").contains("Caused by"));
        assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
    }
    approx { approx::assert_relative_eq!(0.1 + 0.2, 0.3) }
    arrayvec { assert!(arrayvec::ArrayVec::from([1, 2]).try_push(3).is_err()) }
    assert_matches { assert_matches::assert_matches!("7".parse(), Ok(7u8)) }
    base64 { base64_works!(base64) }
    base64_22 { base64_works!(base64_22) }
    bitflags {
        bitflags::bitflags! { struct Mode: u8 { const READ = 1; const WRITE = 4; } }
        assert_eq!(Mode::all().bits(), 5);
    }
    byteorder { assert_eq!(<byteorder::BE as byteorder::ByteOrder>::read_u16(&[1, 2]), 258) }
    bytes { assert_eq!(bytes::BytesMut::from("a crab").freeze().slice(2..), "crab") }
    either { assert_eq!(either::Left::<u8, u8>(1).flip().right(), Some(1)) }
    fastrand { assert_ne!(fastrand::u64(..), fastrand::u64(..)) }
    fnv { assert_eq!(fnv::FnvHashSet::from_iter([1, 1, 2]).len(), 2) }
    heck { assert_eq!(heck::AsSnakeCase("HermitCrab").to_string(), "hermit_crab") }
    hex { assert_eq!(hex::encode([1, 255]), "01ff") }
    indexmap { assert_eq!(indexmap::indexmap! { 'z' => 1, 'a' => 2 }.get_index_of(&'a'), Some(1)) }
    itertools { itertools_works!(itertools) }
    itertools_10 { itertools_works!(itertools_10) }
    itertools_12 { itertools_works!(itertools_12) }
    itertools_13 { itertools_works!(itertools_13) }
    itertools_14 { itertools_works!(itertools_14) }
    lazy_static {
        lazy_static::lazy_static! { static ref SUM: u8 = (1..4).sum(); }
        assert_eq!(*SUM, 6);
    }
    log {
        log::set_max_level(log::LevelFilter::Info);
        log::info!("unheard");
        assert!(log::max_level() < log::Level::Debug);
    }
    maplit { assert_eq!(maplit::hashmap! { 1 => "one" }[&1], "one") }
    nom {
        use nom::{Parser, bytes::complete::tag, character::complete::u32, multi::separated_list1};
        assert_eq!(separated_list1(tag::<_, _, ()>(","), u32).parse("1,22!"), Ok(("!", vec![1, 22])));
    }
    nom_7 {
        use nom_7::{bytes::complete::take_until, number::complete::double, sequence::preceded};
        assert_eq!(preceded(take_until::<_, _, ()>("1"), double)("x = 1.5"), Ok(("", 1.5)));
    }
    num {
        assert_eq!(num::BigUint::from(2u8).pow(100).to_string(), "1267650600228229401496703205376");
        assert_eq!((num::BigInt::from(7).pow(99) / num::BigInt::from(7).pow(97)).to_string(), "49");
        assert_eq!(num::rational::Ratio::new(2, 4) * 2, num::one());
        assert_eq!(num::Complex::new(3.0, 4.0).norm_sqr(), 25.0);
        assert_eq!(num::range_inclusive(1, 6).fold(1, num::integer::lcm), 60);
    }
    once_cell { assert_eq!(*once_cell::sync::Lazy::new(|| 4), 4) }
    ppv_lite86 { assert_eq!(<[u32; 4]>::from(ppv_lite86::vec128_storage::from([7u32; 4])), [7; 4]) }
    pretty_assertions {
        let failure = std::panic::catch_unwind(|| pretty_assertions::assert_eq!([1, 2], [1, 3])).unwrap_err();
        assert!(failure.downcast_ref::<String>().unwrap().contains("Diff"));
    }
    rand {
        use rand::prelude::*;
        assert_ne!(rand::rng().random::<u64>(), StdRng::from_os_rng().random::<u64>());
        assert_eq!(StdRng::seed_from_u64(1).random::<u32>(), 3543144545);
        assert!(SmallRng::seed_from_u64(1).random_range(1..=6) <= 6);
    }
    rand_8 {
        use rand_8::prelude::*;
        assert_ne!(thread_rng().gen::<u64>(), StdRng::from_entropy().gen::<u64>());
        assert_eq!(StdRng::seed_from_u64(1).gen::<u32>(), 3543144545);
    }
    rand_10 {
        use rand_10::prelude::*;
        assert_ne!(rand_10::random::<u64>(), rand_10::rng().random::<u64>());
        assert_eq!(StdRng::seed_from_u64(1).random::<u32>(), 3543144545);
    }
    regex {
        let pattern = regex::Regex::new(r"(?:mul|add)\((\d+),(\d+)\)").unwrap();
        assert_eq!(pattern.replace_all("some noise of a fair length, mul(2,4) add(1,3)", "$2$1"), "some noise of a fair length, 42 31");
    }
    rustc_hash { assert_eq!(rustc_hash::FxHashSet::from_iter(["a", "a"]).len(), 1) }
    serde {
        use serde::de::{Deserialize, IntoDeserializer, value::Error};
        assert_eq!(u8::deserialize(IntoDeserializer::<Error>::into_deserializer(7u32)), Ok(7));
    }
    serde_json {
        let value: serde_json::Value = serde_json::from_str(r#"{"z": [1, 2.5e3], "a": "\u00e9"}"#).unwrap();
        assert_eq!(serde_json::json!([value]).to_string(), r#"[{"z":[1,2500.0],"a":"é"}]"#);
    }
    smallvec { assert!(smallvec::SmallVec::<[u8; 2]>::from_iter(0..3).spilled()) }
    static_assertions { static_assertions::assert_impl_all!(String: Send); }
    time {
        let moment = time::OffsetDateTime::UNIX_EPOCH + time::Duration::seconds(1_000_000_000);
        assert_eq!(moment.date().to_string(), "2001-09-09");
    }
    unicode_segmentation { assert_eq!(unicode_segmentation::UnicodeSegmentation::graphemes("e\u{301}a", true).count(), 2) }
}

macro_rules! chacha_works {
    ($version:ident, $core:ident, $next:ident) => {{
        use $core::{$next, SeedableRng};
        assert_eq!($version::ChaCha20Rng::from_seed([0; 32]).next_u32(), 0xade0b876);
    }};
}

macro_rules! fills_at_random {
    ($fill:path) => {{
        let (mut a, mut b) = ([0; 16], [0; 16]);
        $fill(&mut a).and($fill(&mut b)).unwrap();
        assert_ne!(a, b);
    }};
}

macro_rules! seeds_spread {
    ($version:ident) => {{
        struct Seed([u8; 4]);
        impl $version::SeedableRng for Seed {
            type Seed = [u8; 4];
            fn from_seed(seed: [u8; 4]) -> Self { Seed(seed) }
        }
        assert_eq!(u32::from_le_bytes(<Seed as $version::SeedableRng>::seed_from_u64(0).0), 4185125612);
    }};
}

// What those are built on.
tests! {
    aho_corasick { assert_eq!(aho_corasick::AhoCorasick::new(["rab", "her"]).unwrap().find_iter("hermit crab").count(), 2) }
    allocator_api2 { assert_eq!(allocator_api2::vec![1, 2].pop(), Some(2)) }
    // All else that it does starts rustc.
    autocfg { assert!(autocfg::AutoCfg::new().unwrap_err().to_string().contains("OUT_DIR")) }
    cfg_if {
        cfg_if::cfg_if! { if #[cfg(test)] { let mode = "test"; } else { let mode = "plain"; } }
        assert_eq!(mode, "test");
    }
    chacha20 { chacha_works!(chacha20, rand_core, Rng) }
    cpufeatures {
        cpufeatures::new!(sse2, "sse2");
        cpufeatures::new!(avx2, "avx2");
        assert_eq!((sse2::get(), avx2::get()), (true, false));
    }
    deranged { assert_eq!(deranged::RangedU8::<1, 6>::new_saturating(9).get(), 6) }
    diff { assert_eq!(diff::chars("a", "ab"), [diff::Result::Both('a', 'a'), diff::Result::Right('b')]) }
    equivalent { assert!(equivalent::Equivalent::equivalent("a", &String::from("a"))) }
    foldhash { assert_eq!(foldhash::HashSet::from_iter([1, 1, 2]).len(), 2) }
    getrandom { fills_at_random!(getrandom::fill) }
    getrandom_2 { fills_at_random!(getrandom_2::getrandom) }
    getrandom_3 { fills_at_random!(getrandom_3::fill) }
    hashbrown { assert_eq!(hashbrown::HashMap::<_, _>::from([(1, "one"), (2, "two")])[&2], "two") }
    itoa { assert_eq!(itoa::Buffer::new().format(-1234), "-1234") }
    memchr { assert_eq!(memchr::memmem::find("a shore, with a hermit crab on it".repeat(3).as_bytes(), b"crab"), Some(23)) }
    minimal_lexical { assert_eq!(minimal_lexical::parse_float::<f64, _, _>(b"1".iter(), b"25".iter(), 1), 12.5) }
    num_bigint { assert_eq!((num_bigint::BigInt::from(-1) << 70u8).to_string(), "-1180591620717411303424") }
    num_complex { assert_eq!(num_complex::Complex::<i32>::i().powu(2).re, -1) }
    num_conv { assert_eq!(num_conv::Truncate::truncate::<u8>(258u16), 2) }
    num_integer { assert_eq!(num_integer::binomial(5, 2), 10) }
    num_iter { assert_eq!(num_iter::range_step(0, 7, 3).sum::<i32>(), 9) }
    num_rational { assert_eq!(num_rational::Ratio::new(6, 4).to_string(), "3/2") }
    num_traits { assert_eq!(num_traits::cast::<i32, u8>(256), None) }
    powerfmt {
        let mut buffer = powerfmt::buf::WriteBuffer::<4>::new();
        std::fmt::Write::write_str(&mut buffer, "crab").unwrap();
        assert_eq!((buffer.as_str(), buffer.remaining_capacity()), ("crab", 0));
    }
    rand_chacha { chacha_works!(rand_chacha, rand_core_9, RngCore) }
    rand_chacha_3 { chacha_works!(rand_chacha_3, rand_core_6, RngCore) }
    rand_core { seeds_spread!(rand_core) }
    rand_core_6 { seeds_spread!(rand_core_6) }
    rand_core_9 { seeds_spread!(rand_core_9) }
    regex_automata { assert!(regex_automata::util::look::LookMatcher::new().is_word_ascii(b"a b", 1)) }
    regex_syntax { assert_eq!(regex_syntax::parse("ab|cde").unwrap().properties().maximum_len(), Some(3)) }
    serde_core { assert_eq!(serde_core::de::Unexpected::Bool(true).to_string(), "boolean `true`") }
    time_core { assert!(time_core::util::is_leap_year(2000) && !time_core::util::is_leap_year(1900)) }
    yansi { assert_eq!(yansi::Paint::red("crab").to_string(), "\x1b[31mcrab\x1b[0m") }
    zmij { assert_eq!(zmij::Buffer::new().format(0.1 + 0.2), "0.30000000000000004") }
}
