//! Small edits that often break a valid schedule.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

pub fn mutate(text: &str, seed: u64) -> String {
    let mut rng = Pcg64::seed_from_u64(seed);
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    loop {
        let at = rng.random_range(2..lines.len() - 1);
        let is_simple =
            |line: &str| line.matches('{').count() == line.matches('}').count() && !line.starts_with("else");
        match rng.random_range(0..10) {
            0 if is_simple(&lines[at]) && !lines[at].starts_with(['m', 'p', 'l']) => drop(lines.remove(at)),
            1 if is_simple(&lines[at]) && is_simple(&lines[at + 1]) => lines.swap(at, at + 1),
            2 | 3 => {
                let edits = [
                    (" = ", " += "),
                    (" < ", " <= "),
                    (" >= ", " > "),
                    (" or ", " and "),
                    ("min(", "max("),
                    (" - ", " + "),
                ];
                let (old, new) = edits.choose(&mut rng).unwrap();
                let Some(&(start, _)) = lines[at].match_indices(old).collect::<Vec<_>>().choose(&mut rng) else {
                    continue;
                };
                lines[at].replace_range(start..start + old.len(), new);
            }
            4.. => {
                let line = &lines[at];
                let starts_number = |(start, digit): &(usize, char)| {
                    digit.is_ascii_digit() && !line[..*start].ends_with(char::is_alphanumeric)
                };
                let Some(&(start, _)) = line.char_indices().filter(starts_number).collect::<Vec<_>>().choose(&mut rng)
                else {
                    continue;
                };
                let end =
                    line[start..].find(|next: char| !next.is_ascii_digit()).map_or(line.len(), |length| start + length);
                let changed = line[start..end].parse::<i64>().unwrap() + [-1, 1].choose(&mut rng).unwrap();
                lines[at].replace_range(start..end, &changed.to_string());
            }
            _ => continue,
        }
        return lines.join("\n");
    }
}
