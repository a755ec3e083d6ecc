//! The spellings that rung reads in a trace, and the published judges do not.

/// A trace is read in blocks of about so many bytes, and line by line only where a block may hold such a spelling.
const BLOCK_BYTES: usize = 1 << 14;

/// Each spelling, and whether a valid trace uses it.
pub fn of_trace(text: &str) -> [(&'static str, bool); 5] {
    let mut upper_case = false;
    let mut hexadecimal = false;
    let mut assignments = false;
    let mut tabs = false;
    for line in blocks(text).filter(|block| may_be_unusual(block)).flat_map(|block| block.split(['\n', '\r'])) {
        let code = line.split('#').next().unwrap_or_default();
        for statement in code.split(';').map(str::trim) {
            upper_case |= statement.bytes().any(|byte| byte.is_ascii_uppercase());
            hexadecimal |= statement.contains("0x") || statement.contains("0X");
            assignments |= statement.contains('%');
            // The judges take all before the first space for the opcode.
            let opcode = statement.split(' ').next().unwrap_or_default();
            tabs |= opcode.starts_with(|first: char| first.is_ascii_alphabetic()) && opcode.contains('\t');
        }
    }
    [
        ("comments", text.contains('#')),
        ("upper-case letters", upper_case),
        ("hexadecimal constants", hexadecimal),
        ("the `%1 = …` spelling", assignments),
        ("a tab after an opcode", tabs),
    ]
}

/// Each is whole lines.
fn blocks(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let tail = text.as_bytes().get(BLOCK_BYTES..).unwrap_or_default();
        let end = memchr::memchr2(b'\n', b'\r', tail).map_or(text.len(), |at| BLOCK_BYTES + at);
        let (block, rest) = text.split_at(end);
        text = rest;
        (!block.is_empty()).then_some(block)
    })
}

fn may_be_unusual(block: &str) -> bool {
    let bytes = block.as_bytes();
    // Unlike `any`, a fold is vectorised.
    let has_upper_case = bytes.iter().fold(false, |found, byte| found | byte.is_ascii_uppercase());
    has_upper_case || memchr::memchr2(b'%', b'\t', bytes).is_some() || block.contains("0x")
}

#[test]
fn a_spelling_is_found_in_any_block_and_never_in_a_comment() {
    let plain = "add 1,1,1\n".repeat(BLOCK_BYTES / 4);
    for (position, line) in ["add 1,1 # 0X1\t%", "ADD 1,1", "set 1,0x1", "%1 = not %1", "add\t1,1"].iter().enumerate() {
        for cut in [0, BLOCK_BYTES / 10 * 10, plain.len()] {
            let found = of_trace(&format!("{}{line}\n{}", &plain[..cut], &plain[cut..])).map(|(_, is_used)| is_used);
            assert_eq!(found, std::array::from_fn(|at| at == position), "{line} at {cut}");
        }
    }
}
