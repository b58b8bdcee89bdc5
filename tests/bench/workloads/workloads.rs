//! The five classic programs in plain Rust, as a peer.

use std::collections::HashMap;
use std::hint::black_box;

fn fib(n: i64) -> i64 {
    if n < 2 { n } else { fib(n - 1) + fib(n - 2) }
}

fn floats(size: i32) -> i64 {
    let mut total = 0;
    for row in 0..size {
        for column in 0..size {
            let (cx, cy) = (f64::from(column) / 200.0 - 2.0, f64::from(row) / 200.0 - 1.5);
            let (mut x, mut y, mut n) = (0.0, 0.0, 0);
            while n < 200 && x * x + y * y <= 4.0 {
                (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
                n += 1;
            }
            total += n;
        }
    }
    total
}

fn lists(limit: usize) -> i64 {
    let (mut crossed, mut primes) = (vec![false; limit], 0);
    for i in 2..limit {
        if !crossed[i] {
            primes += 1;
            for j in (i * i..limit).step_by(i) {
                crossed[j] = true;
            }
        }
    }
    primes
}

fn structs(steps: i32) -> i64 {
    let mut balls: Vec<_> = (0..1000).map(|i| (1.0 + f64::from(i) / 64.0, 0.0)).collect();
    let mut bounces = 0;
    for _ in 0..steps {
        for (height, speed) in &mut balls {
            *speed -= 0.125;
            *height += *speed / 64.0;
            if *height < 0.0 {
                (*height, *speed) = (-*height, -*speed);
                bounces += 1;
            }
        }
    }
    bounces
}

fn maps(count: i64) -> i64 {
    let mut counts = HashMap::new();
    for i in 0..count {
        *counts.entry(format!("item{}", i * 7 % 5003)).or_insert(0) += i % 3;
    }
    counts.len() as i64 + counts["item42"]
}

fn main() {
    let answer = match std::env::args().nth(1).as_deref() {
        Some("calls") => fib(black_box(35)),
        Some("floats") => floats(black_box(600)),
        Some("lists") => lists(black_box(10_000_000)),
        Some("structs") => structs(black_box(8000)),
        Some("maps") => maps(black_box(2_000_000)),
        _ => 0,
    };
    println!("{answer}");
}
