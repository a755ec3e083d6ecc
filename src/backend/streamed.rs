//! Executes a program as it is expanded, which suits a trace that is too long to keep as instructions.

use super::Executable;
use crate::Subject;
use rung_lang::{Result, Word};
use std::sync::atomic::AtomicU64;

pub struct Streamed<'a> {
    pub subject: &'a Subject,
    pub word: Word,
}

impl Executable for Streamed<'_> {
    fn run(&self, input: &[u32], _: &AtomicU64) -> Result<Vec<u32>> {
        crate::oracle::interpret(self.subject, self.word, input)
    }
}
