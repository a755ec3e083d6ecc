//! Random tiled schedules that are valid by construction, and their mutants that are not.
//!
//! Each `par` writes one buffer, in which every iteration has a part of its own, and reads the others anywhere. All
//! tiles lie in a small patch, so that accesses contend.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variant {
    Tiled,
    /// The same computation without `on` and `par`.
    Serial,
    Race,
    WrongPort,
    SharedProcessor,
}

/// Workers in a `par`, and shares of each buffer.
const WORKERS: i64 = 8;
const SHARE: i64 = 4;
const BUFFERS: [&str; 3] = ["a", "b", "c"];

const PROCEDURES: &str = "\
proc mix(x[n], y[n]) { mem t = 3; for k in 0..n { t += y[k]; x[k] = x[k] * 5 + t } }
proc ramp(x[n], const top) { for k in 0..top { for m in 0..k { x[k % n] += m } } }
proc total(all[w, n], x, const first) { for k in first..w { x += all[k, k % n] } }
proc halves(x[n], y[n]) {
  if n == 1 { x[0] ^= y[0] } else { halves(x[..n / 2], y[n / 2..]); halves(x[n / 2..], y[..n / 2]) }
}
";

/// The text, and the words of its input.
pub fn schedule(seed: u64, variant: Variant) -> (String, usize) {
    let mut random = Pcg64::seed_from_u64(seed);
    let origin = [*[0, 3, 120, 234].choose(&mut random).unwrap(), *[0, 0, 1, 101].choose(&mut random).unwrap()];
    let words = *[2, 5, 17, 40, 257].choose(&mut random).unwrap();
    let mut writer =
        Writer { random, variant, origin, text: format!("word i32\nparam n = 1\n{PROCEDURES}"), indices: Vec::new() };
    writer.program(words);
    (writer.text, words)
}

struct Writer {
    random: Pcg64,
    variant: Variant,
    origin: [i64; 2],
    text: String,
    /// The loop indices in scope. None is negative.
    indices: Vec<String>,
}

impl Writer {
    fn line(&mut self, text: &str) {
        self.text += text;
        self.text += "\n";
    }

    /// What a serial schedule leaves out.
    fn on(&self, tile: &str) -> String {
        if self.variant == Variant::Serial { String::new() } else { format!("on ({tile})") }
    }

    fn par(&self) -> &'static str {
        if self.variant == Variant::Serial { "for" } else { "par" }
    }

    fn axis(&self, name: &str, length: i64) -> String {
        if self.variant == Variant::Serial { length.to_string() } else { format!("{name} in 0..{length}") }
    }

    fn below(&mut self, end: i64) -> i64 {
        self.random.random_range(0..end)
    }

    fn program(&mut self, words: usize) {
        let port_row = self.below(3);
        let rounds = words.div_ceil(250);
        self.line(&format!("mem tape[{}, {rounds}] {}", self.axis("p", 250), self.on(&format!("p, {port_row}"))));
        for name in BUFFERS {
            self.declare(name);
        }
        let tile = self.tile("0");
        self.line(&format!("mem single[3] {} = 7", self.on(&tile)));
        let column = if self.variant == Variant::WrongPort { "min(p + p % 2, 249)" } else { "p" };
        let ports = self.on(&format!("{column}, {port_row}"));
        let par = self.par();
        self.line(&format!("for first in 0..{words} by 250 {{"));
        self.line(&format!("for p in 0..min(250, {words} - first) {{ {ports} {{ mem word; recv word; tape[p, first // 250] = word }} }}\n}}"));
        for name in BUFFERS {
            let workers = self.workers("w");
            let step = 1 + self.below(40);
            let word = format!("let k = ({step} * w + m) % {words}");
            self.line(&format!(
                "{workers} {{ for m in 0..{SHARE} {{ {word}; {name}[w, m] = tape[k % 250, k // 250] }} }}"
            ));
        }
        self.mutation();
        for _ in 0..1 + self.below(3) {
            self.rounds();
        }
        let row = self.below(3);
        let ports = self.on(&format!("p, {row}"));
        self.line(&format!("{par} p in 0..{WORKERS} {ports} {{ mem word = single[p % 3]"));
        self.line(&format!(
            "for m in 0..{SHARE} {{ word = word * 31 + a[p, m] + 3 * b[p, m] + 7 * c[p, m] }}\nsend word }}"
        ));
    }

    /// A buffer that is used as `name[WORKERS, SHARE]`.
    fn declare(&mut self, name: &str) {
        let tile = self.tile("w");
        let home = self.on(&tile);
        let named = self.axis("w", WORKERS);
        // Pins do not lift what shares no tile with them, and these never overlap.
        let pin = match self.below(4) {
            0 if self.variant != Variant::Serial => format!("at {}", 1 + SHARE * i64::from(name.as_bytes()[0] - b'a')),
            _ => String::new(),
        };
        match self.below(3) {
            0 => self.line(&format!(
                "mem {name}_stored[{SHARE}, {named}] {home} {pin}\nlet {name} = transpose({name}_stored)"
            )),
            1 => self.line(&format!(
                "mem {name}_stored[{named}, 2, 2] {home}\nlet {name} = reshape({name}_stored, {WORKERS}, {SHARE})"
            )),
            _ => self.line(&format!("mem {name}[{named}, {SHARE}] {home} {pin}")),
        }
    }

    /// A different tile for each value of an index below `WORKERS`, in the first 8 rows of the patch.
    fn tile(&mut self, index: &str) -> String {
        let [x, y] = self.origin.map(|start| start + self.random.random_range(0..2));
        let spot = self.shuffled(index);
        match self.below(5) {
            0 => format!("{x} + {spot}, {y}"),
            1 => format!("{x} + 2 * {spot}, {y} + {spot} % 2"),
            2 => format!("{x} + {spot} % 3, {y} + {spot} // 3"),
            3 => format!("{x} + {spot} // 4, {y} + {spot} % 4"),
            _ => format!("{x} + 7 - {spot}, {y} + min({spot}, 2)"),
        }
    }

    /// A bijection of an index below `WORKERS`.
    fn shuffled(&mut self, index: &str) -> String {
        match self.below(7) {
            0 => format!("bitrev({index}, {WORKERS})"),
            1 => format!("gray({index}, {WORKERS})"),
            2 => format!("((3 * {index} + {}) % {WORKERS})", self.outer_value()),
            3 => format!("({} - {index})", WORKERS - 1),
            _ => format!("({index})"),
        }
    }

    /// Of the rounds' index, or a constant.
    fn outer_value(&mut self) -> String {
        match self.below(3) {
            _ if self.indices.first().is_none_or(|index| index != "t") => self.below(9).to_string(),
            0 => "t".to_owned(),
            1 => "t // 5".to_owned(),
            _ => "min(t, 37)".to_owned(),
        }
    }

    fn subscript(&mut self, length: i64) -> String {
        let mut sum = self.below(length).to_string();
        for index in self.indices.clone() {
            if self.below(3) == 0 {
                sum += &format!(" + {} * {index}", 1 + self.below(3));
            }
        }
        match self.below(5) {
            0 => format!("min({sum}, {})", length - 1),
            1 => format!("({sum}) // 3 % {length}"),
            _ => format!("({sum}) % {length}"),
        }
    }

    fn workers(&mut self, index: &str) -> String {
        let tile = self.tile(index);
        format!("{} {index} in 0..{WORKERS} {}", self.par(), self.on(&tile))
    }

    fn mutation(&mut self) {
        let tile = self.tile("w");
        let halved = self.tile("(w // 2)");
        let other = 1 + self.below(WORKERS - 1);
        let fault = match self.below(3) {
            0 => format!("a[w, 1] = a[(w + {other}) % {WORKERS}, 1]"),
            1 => "single[w // 3] = w".to_owned(),
            _ => format!("mix(a[w], a[(w + {other}) % {WORKERS}])"),
        };
        match self.variant {
            Variant::Race => self.line(&format!("par w in 0..{WORKERS} on ({tile}) {{ {fault} }}")),
            Variant::SharedProcessor => self.line(&format!("par w in 0..{WORKERS} on ({halved}) {{ a[w, 0] = 1 }}")),
            _ => {}
        }
    }

    fn rounds(&mut self) {
        let count = *[1, 2, 3, 45, 70].choose(&mut self.random).unwrap();
        self.line(&format!("for t in 0..{count} * n {{"));
        self.indices.push("t".to_owned());
        for _ in 0..1 + self.below(2) {
            self.phase(if count > 3 { 3 } else { 90 });
        }
        self.indices.pop();
        self.line("}");
    }

    /// `longest` bounds the trips of one loop inside.
    fn phase(&mut self, longest: i64) {
        let target = self.below(3) as usize;
        let part = self.shuffled("w");
        let own = format!("{}[{part}]", BUFFERS[target]);
        let heading = match self.below(6) {
            0 => {
                let tile = self.tile("w");
                format!("for w in 0..{WORKERS} {{ {}", self.on(&tile))
            }
            1 => {
                let tile = self.tile("w");
                format!("{} w in {}..{WORKERS} {{ {}", self.par(), self.subscript(WORKERS), self.on(&tile))
            }
            _ => format!("{{ {}", self.workers("w")),
        };
        self.line(&format!("{heading} {{"));
        self.indices.push("w".to_owned());
        self.statements(&own, target, longest, true);
        self.indices.pop();
        self.line("} }");
    }

    /// They write only `own`, a view of one axis in the target.
    fn statements(&mut self, own: &str, target: usize, longest: i64, may_fork: bool) {
        for _ in 0..1 + self.below(3) {
            self.statement(own, target, longest, may_fork);
        }
    }

    fn statement(&mut self, own: &str, target: usize, longest: i64, may_fork: bool) {
        let other = BUFFERS[(target + 1 + self.below(2) as usize) % 3];
        let row = format!("{other}[{}]", self.subscript(WORKERS));
        let source = format!("{row}[{}]", self.subscript(SHARE));
        let cell = format!("{own}[{}]", self.subscript(if may_fork { SHARE } else { 2 }));
        let is_shallow = self.indices.len() < 4;
        let index = format!("k{}", self.indices.len());
        let width = if may_fork { SHARE } else { 2 };
        match self.below(12) {
            0 => self.line(&format!("mix({own}, {row}[..{width}])")),
            1 => self.line(&format!("{{ mem near[{SHARE}] = {row}; halves(near, {row}); {cell} += near[1] }}")),
            2 => {
                let top = self.subscript(7);
                self.line(&format!("{{ mem near[2] = {source}; ramp(near, {top}); {cell} -= near[1] }}"));
            }
            3 => {
                let first = self.subscript(WORKERS);
                self.line(&format!("total({other}, {cell}, {first})"));
            }
            4 | 5 if is_shallow => {
                let trips = if self.below(3) == 0 { self.subscript(4) } else { (1 + self.below(longest)).to_string() };
                self.line(&format!("for {index} in 0..{trips} {{"));
                // Iterations that ignore their index are all alike, and may fall into a steady round.
                let is_used = self.below(2) == 0;
                self.indices.push(if is_used { index } else { "0".to_owned() });
                self.statements(own, target, 2, may_fork);
                self.indices.pop();
                self.line("}");
            }
            6 => {
                let test = format!("{} < 2 or {} > 40", self.subscript(5), self.outer_value());
                self.line(&format!("if {test} {{ {cell} ^= {source} }} else {{ {cell} = {cell} * 3 }}"));
            }
            7 | 8 if may_fork && is_shallow => self.fork(own, target, longest),
            9 => {
                let shared = self.subscript(3);
                self.line(&format!("{cell} = select({source} < {cell}, single[{shared}], {source})"));
            }
            _ => self.line(&format!("{cell} += {source}")),
        }
    }

    /// Two helpers, which take half of `own` each, on tiles that only this worker has.
    fn fork(&mut self, own: &str, target: usize, longest: i64) {
        let [x, y] = self.origin;
        let helpers = self.on(&format!("{x} + w, {y} + 9 + h"));
        self.line(&format!("{} h in 0..2 {helpers} {{", self.par()));
        if self.below(2) == 0 {
            let store = self.on(&format!("{x} + w, {y} + 11 + h"));
            self.line(&format!("mem stored {store} = h; {own}[2 * h] += stored"));
        }
        self.indices.push("h".to_owned());
        self.statements(&format!("{own}[2 * h..2 * h + 2]"), target, longest.min(20), false);
        self.indices.pop();
        self.line("}");
    }
}
