//! Keeps from the parser what would overflow its stack.
//!
//! Any token may nest, as in `!!a` and `a ? b : c ? d : e`. So the depth at a token is taken to be the tokens of its
//! statement or list item so far, and those of each one around it.

use std::borrow::Cow;

use super::tokens::{Token, Tokens};

const MAX_DEPTH: usize = 100_000;
/// What a bracket adds to the depth, and so does a `<`. It takes the parser through its whole grammar again.
const BRACKET: usize = 50;

/// What is inside one pair of brackets.
#[derive(Default)]
struct Level {
    /// The depth of its opening bracket.
    base: usize,
    /// The tokens of the statement or item at hand.
    chain: usize,
    /// The longest chain so far. What is around an item goes on after its comma, as in `if (a) b, (c)`.
    longest: usize,
    /// The chain at the latest `if`, which an `else` takes up again.
    at_if: usize,
    /// The `<` that are open.
    angles: usize,
    /// After `extends` or `implements`, a comma need not end an item.
    has_heritage: bool,
    /// After a decorator, a new line need not end a statement.
    awaits_class: bool,
}

/// The text to parse, or the offset at which it nests too deeply.
pub fn checked(text: &str) -> Result<Cow<'_, str>, usize> {
    let openers =
        || b"([{<".iter().map(|&it| memchr::memchr_iter(it, text.as_bytes()).count()).sum::<usize>();
    if text.len() * (1 + BRACKET) <= MAX_DEPTH || text.len() + BRACKET * openers() <= MAX_DEPTH {
        return Ok(text.into());
    }
    let (mut tokens, mut level, mut outer) = (Tokens::new(text), Level::default(), Vec::new());
    // An escape can spell any keyword, so after one nothing is known to end a chain.
    let mut has_escape = false;
    for (offset, token, follows_line) in &mut tokens {
        has_escape |= token == Token::Mark('\\');
        if !has_escape {
            level.end_chain_at(token, follows_line);
        }
        level.add(token);
        let depth = level.base + level.longest;
        match token {
            _ if depth > MAX_DEPTH => return Err(offset),
            Token::Open => {
                outer.push(std::mem::replace(&mut level, Level { base: depth + BRACKET, ..Level::default() }))
            }
            Token::Close if let Some(around) = outer.pop() => {
                // What follows wraps all of it, as in `(a + b) + c`.
                level = Level { chain: around.chain.max(level.longest), ..around };
            }
            _ => {}
        }
    }
    String::from_utf8(tokens.plain).map(Cow::Owned).map_err(|error| error.utf8_error().valid_up_to())
}

impl Level {
    fn end_chain_at(&mut self, token: Token, follows_line: bool) {
        let ends_statement = match token {
            Token::Word("as" | "extends" | "implements" | "in" | "instanceof" | "is" | "satisfies") => false,
            Token::Word(_) | Token::Mark('@') => follows_line && !self.awaits_class,
            _ => token == Token::Mark(';'),
        };
        if ends_statement {
            *self = Self { base: self.base, longest: self.longest, at_if: self.at_if, ..Self::default() };
        } else if token == Token::Mark(',') && self.angles == 0 && !self.has_heritage {
            self.chain = 0;
        }
    }

    fn add(&mut self, token: Token) {
        match token {
            Token::Word("if") => self.at_if = self.chain,
            Token::Word("else") => self.chain = self.chain.max(self.at_if),
            Token::Word("extends" | "implements") => self.has_heritage = true,
            Token::Word("class") => self.awaits_class = false,
            Token::Mark('@') => self.awaits_class = true,
            Token::Mark('<') => self.angles += 1,
            Token::Mark('>') => self.angles = self.angles.saturating_sub(1),
            _ => {}
        }
        self.chain += 1;
        self.longest = self.longest.max(self.chain + BRACKET * self.angles);
    }
}
