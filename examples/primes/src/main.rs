use std::sync::mpsc;
use std::thread;

const WORKERS: u32 = 4;
const SPAN: u32 = 500;

fn is_prime(n: u32) -> bool {
    n > 1 && (2..).take_while(|d| d * d <= n).all(|d| n % d != 0)
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    for worker in 0..WORKERS {
        let sender = sender.clone();
        thread::spawn(move || {
            let start = worker * SPAN;
            let found = (start..start + SPAN).filter(|&n| is_prime(n)).count();
            sender.send((start, found)).unwrap();
        });
    }
    drop(sender);

    let mut results: Vec<_> = receiver.iter().collect();
    results.sort();
    for (start, found) in results {
        println!("{found} primes from {start} to {}", start + SPAN - 1);
    }
}

#[test]
fn the_first_primes_are_found() {
    let primes: Vec<_> = (0..12).filter(|&n| is_prime(n)).collect();
    assert_eq!(primes, [2, 3, 5, 7, 11]);
}
