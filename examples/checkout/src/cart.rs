use crate::money::Cents;

#[derive(Debug)]
pub struct Item {
    pub name: String,
    pub price: Cents,
    pub count: u32,
}

impl Item {
    pub fn total(&self) -> Cents {
        Cents(self.price.0 * self.count)
    }
}

#[derive(Debug)]
pub struct Cart {
    pub owner: String,
    pub items: Vec<Item>,
}

impl Cart {
    pub fn new(owner: &str) -> Self {
        Cart { owner: owner.to_string(), items: Vec::new() }
    }

    /// Adding a name twice raises its count.
    pub fn add(&mut self, name: &str, price: Cents, count: u32) {
        match self.items.iter_mut().find(|item| item.name == name) {
            Some(item) => item.count += count,
            None => self.items.push(Item { name: name.to_string(), price, count }),
        }
    }

    pub fn total(&self) -> Cents {
        Cents(self.items.iter().map(|item| item.total().0).sum())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_item_is_counted_together() {
        let mut cart = Cart::new("Ferris");
        cart.add("Pebble", Cents(5), 1);
        cart.add("Pebble", Cents(5), 2);
        assert_eq!(cart.items.len(), 1);
        assert_eq!(cart.total(), Cents(15));
    }
}
