use crate::noisy::*;

pub fn unsafe_extern() {
    unsafe extern "C" {
        pub unsafe fn strlen(text: *const std::ffi::c_char) -> usize;
        fn memcmp(a: *const u8, b: *const u8, size: usize) -> i32;
    }
    print!("{:?}", unsafe { (strlen(c"four".as_ptr()), memcmp(&1, &1, 1)) });
}

pub fn unsafe_attributes_and_safe_functions() {
    #[unsafe(no_mangle)]
    extern "C" fn edition_double(n: i32) -> i32 {
        n * 2
    }
    #[cfg_attr(unix, unsafe(export_name = "edition_triple"))]
    extern "C" fn anything(n: i32, _: u8) -> i32 {
        n * 3
    }
    mod imported {
        unsafe extern "C" {
            pub safe fn edition_double(n: i32) -> i32;
            #[link_name = "edition_triple"]
            pub safe fn triple(
                n: i32, // The number.
                _: u8,
            ) -> i32;
        }
    }
    print!("{} {}", imported::edition_double(2), imported::triple(2, 0));
}

pub fn a_boxed_slice_gives_up_its_items() {
    let boxed: Box<[Noisy]> = Box::new([Noisy("a"), Noisy("b")]);
    print!("{} ", (&boxed).into_iter().count());
    boxed.into_iter().for_each(|item| print!("{} ", std::any::type_name_of_val(&item)));
    say("after");
}

pub fn loops_over_a_boxed_slice() {
    let mut boxed = vec![Noisy("a"), Noisy("b")].into_boxed_slice();
    for item in &mut boxed {
        item.0 = "changed";
    }
    for item in &boxed {
        say(item.0);
    }
    for item in boxed {
        say(item.0);
    }
    for letter in Noisy("xy").0.chars() {
        print!("{letter} ");
    }
}

pub fn impl_trait_captures_lifetimes() {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars()
    }
    fn first<'a, T>(items: &'a [T]) -> impl Iterator<Item = &'a T> + use<'a, T> {
        items.iter().take(1)
    }
    print!("{} {}", letters("abc").count(), first(&[1, 2]).count());
}

pub fn the_prelude() {
    fn r#gen() -> impl IntoFuture<Output = usize> {
        async { size_of::<u32>() + align_of_val(&1u16) }
    }
    print!("{}", block_on(r#gen().into_future()));
}

pub fn never_falls_back_to_never() {
    fn returned<T>(_: impl FnOnce() -> T) -> &'static str {
        std::any::type_name::<T>()
    }
    say(returned(|| panic!()));
}
