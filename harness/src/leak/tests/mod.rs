mod bytes;
mod trees;

use super::*;

const SECRET: &str = "rk-4fT9zQ2mXw7LbN0c-Vd8sYh3JpK6uGa1eR5oi";

fn scanner() -> Scanner {
    Scanner::new(&[Needle::secret("key", SECRET)])
}

fn hit(needle: &str, encoding: Encoding, count: u64) -> Hit {
    Hit { needle: needle.into(), encoding, count }
}
