//! The compiled back ends against the reference interpreter.

use crate::common;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rung::backend::Backend;
use rung::lang::source::Span;
use rung::oracle::{self, Observer, Step};
use rung::{Result, Settings, Source, Subject, Word};

fn example(name: &str, parameters: &[(&str, i64)]) -> Subject {
    let settings = parameters.iter().fold(Settings::default(), |settings, (name, value)| settings.with(name, value));
    let source = Source::open(&common::repository(&format!("schedules/examples/{name}.rung"))).unwrap();
    source.load(&settings, None).unwrap()
}

fn input_words(subject: &Subject) -> usize {
    struct Count(usize);
    impl Observer for Count {
        fn step(&mut self, step: &Step) -> Result<()> {
            self.0 += usize::from(matches!(step.op, rung::lang::Op::Recv | rung::lang::Op::Input));
            Ok(())
        }
        fn skip(&mut self, words: u64, _: Span) -> Result<()> {
            self.0 += words as usize;
            Ok(())
        }
    }
    let mut count = Count(0);
    subject.expand(&mut count).unwrap();
    count.0
}

#[test]
fn examples_equal_the_reference() {
    let cases: &[(&str, &[(&str, i64)])] = &[
        ("bitonic", &[("n", 256)]),
        ("blur", &[("images", 37), ("side", 28)]),
        ("fft", &[("n", 1024)]),
        ("halving", &[("n", 64)]),
        ("ldl", &[("n", 70)]),
        ("naive", &[("n", 67)]),
        ("panel", &[("n", 64)]),
        ("panel", &[("n", 53), ("cols", 20)]),
        ("partial_maps", &[]),
        ("placement", &[]),
        ("strassen", &[("n", 32)]),
        ("strassen", &[("n", 128), ("leaf", 16)]),
    ];
    for (name, parameters) in cases {
        let (subject, mut random) = (example(name, parameters), Pcg64::seed_from_u64(1));
        let word = subject.word().unwrap();
        let mut cell = || if word == Word::F32 { random.random_range(-2f32..2.0).to_bits() } else { random.random() };
        let input: Vec<u32> = (0..input_words(&subject)).map(|_| cell()).collect();
        let output = Backend::Cpu.prepare(&subject, word).unwrap().run(&input, &0.into()).unwrap();
        assert!(output == oracle::interpret(&subject, word, &input).unwrap(), "{name} {parameters:?}");
    }
}
