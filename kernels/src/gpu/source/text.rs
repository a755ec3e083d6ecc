//! C as a tree of lines, and its layout on a page.

/// Columns of a page.
const WIDTH: usize = 120;
/// Deeper lines are indented no further, so that the text grows no faster than the tree.
const DEEPEST: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListId(usize);

#[derive(Default)]
pub struct Text {
    lists: Vec<Vec<Line>>,
}

#[derive(Clone)]
pub struct Line {
    /// A whole statement, or what comes before its body.
    pub head: String,
    pub body: Option<ListId>,
    pub braces: Braces,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Braces {
    /// Around its body, unless that is one statement.
    AsNeeded,
    AroundBody,
    /// It may be several statements, so a body that holds it needs them.
    AroundItself,
}

impl Line {
    pub fn simple(head: String) -> Line {
        Line { head, body: None, braces: Braces::AsNeeded }
    }
}

impl Text {
    pub fn add(&mut self, lines: Vec<Line>) -> ListId {
        self.lists.push(lines);
        ListId(self.lists.len() - 1)
    }

    pub fn around(&mut self, head: String, body: Vec<Line>, braces: Braces) -> Line {
        Line { head, body: Some(self.add(body)), braces }
    }

    pub fn line_count(&self) -> usize {
        self.lists.iter().map(Vec::len).sum()
    }

    pub fn lines(&self, list: ListId) -> &[Line] {
        &self.lists[list.0]
    }

    pub fn lines_mut(&mut self, list: ListId) -> &mut Vec<Line> {
        &mut self.lists[list.0]
    }

    /// Statements share a row of the page as long as they fit, except at the top level.
    pub fn layout(&self, list: ListId, depth: usize) -> String {
        let mut page = Page::default();
        self.put_list(list, depth, &mut page);
        page.text.trim_start().to_owned() + "\n"
    }

    pub fn as_macro(&self, heading: &str, body: ListId) -> String {
        format!("#define {heading} {}\n", self.layout(body, 1).trim_end().replace('\n', "\\\n"))
    }

    fn put_list(&self, list: ListId, depth: usize, page: &mut Page) {
        for line in self.lines(list) {
            let whole = self.flat(line, WIDTH);
            let fits = whole.as_ref().is_some_and(|whole| page.column + whole.len() <= WIDTH);
            if depth == 0 || !fits {
                page.new_row(depth);
            }
            match whole {
                Some(whole) => page.put(&whole),
                None => self.put_broken(line, depth, page),
            }
        }
    }

    fn put_broken(&self, line: &Line, depth: usize, page: &mut Page) {
        page.put(&line.head);
        let Some(body) = line.body else { return };
        let [open, close] = self.braces(line, body);
        page.put(open);
        self.put_list(body, depth + 1, page);
        page.put(close);
        // What follows a broken statement starts a row of its own.
        page.column = WIDTH;
    }

    /// A statement in one row, if it fits in `room`.
    fn flat(&self, line: &Line, room: usize) -> Option<String> {
        room.checked_sub(line.head.len())?;
        let mut row = line.head.clone();
        if let Some(body) = line.body {
            let [open, close] = self.braces(line, body);
            row += open;
            for inner in self.lines(body) {
                row += &self.flat(inner, room.checked_sub(row.len())?)?;
            }
            row += close;
        }
        Some(row)
    }

    fn braces(&self, line: &Line, body: ListId) -> [&'static str; 2] {
        let is_one_statement = matches!(self.lines(body), [only] if only.braces != Braces::AroundItself);
        if is_one_statement && line.braces == Braces::AsNeeded { ["", ""] } else { ["{", "}"] }
    }
}

#[derive(Default)]
struct Page {
    text: String,
    column: usize,
}

impl Page {
    fn put(&mut self, text: &str) {
        self.text += text;
        self.column += text.len();
    }

    fn new_row(&mut self, depth: usize) {
        self.text.push('\n');
        self.column = 0;
        self.put(&" ".repeat(depth.min(DEEPEST)));
    }
}

/// Items between commas, in as many rows as they need.
pub fn wrapped(before: &str, items: &[String], after: &str) -> String {
    let mut page = Page::default();
    page.put(before);
    for (at, item) in items.iter().enumerate() {
        if at > 0 {
            page.put(",");
        }
        if page.column + item.len() >= WIDTH {
            page.new_row(1);
        }
        page.put(item);
    }
    page.text + after + "\n"
}

/// Cuts code into names, numbers, and the single characters between those.
pub fn tokens(mut code: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let bytes = code.as_bytes();
        let is_number = bytes.first()?.is_ascii_digit();
        let goes_on = |at: usize| match bytes[at] {
            b'.' => is_number,
            b'-' => is_number && bytes[at - 1] == b'e',
            letter => letter.is_ascii_alphanumeric() || letter == b'_',
        };
        let length = (0..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len());
        let (token, rest) = code.split_at(length.max(1));
        code = rest;
        Some(token)
    })
}

/// Whether a token is a name or a number.
pub fn is_word(token: &str) -> bool {
    token.starts_with(|letter: char| letter.is_ascii_alphanumeric() || letter == '_')
}

pub fn words(code: &str) -> impl Iterator<Item = &str> {
    tokens(code).filter(|token| is_word(token))
}
