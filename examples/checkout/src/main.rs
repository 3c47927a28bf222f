mod cart;
mod money;

use cart::Cart;
use money::Cents;

fn main() {
    let mut cart = Cart::new("Ferris");
    cart.add("Seaweed crisps", Cents(349), 2);
    cart.add("Shell polish", Cents(1250), 1);

    println!("Receipt for {}", cart.owner);
    for item in &cart.items {
        println!("{:>2} x {:<16} {}", item.count, item.name, item.total());
    }
    println!("Total: {}", cart.total());
}
