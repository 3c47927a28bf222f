use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cents(pub u32);

impl fmt::Display for Cents {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "${}.{:02}", self.0 / 100, self.0 % 100)
    }
}

#[test]
fn cents_keep_their_leading_zero() {
    assert_eq!(Cents(105).to_string(), "$1.05");
}
