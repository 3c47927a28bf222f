use std::collections::BTreeMap;
use std::io::{self, Read};

const SAMPLE: &str = "The tide comes in, the tide goes out, and the crab walks sideways.";

/// Each word with its count, the most frequent first.
fn count(text: &str) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::new();
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        *counts.entry(word.to_lowercase()).or_insert(0) += 1;
    }
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(&a.1));
    ranked
}

fn main() -> io::Result<()> {
    let mut input = String::new();
    io::stdin().read_to_string(&mut input)?;
    let text = if input.trim().is_empty() { SAMPLE } else { &input };

    for (word, times) in count(text).iter().take(5) {
        println!("{times:>3} {word}");
    }
    Ok(())
}

#[test]
fn case_and_punctuation_do_not_matter() {
    assert_eq!(count("Crab, crab!"), [("crab".to_string(), 2)]);
}
