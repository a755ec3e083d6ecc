//! Counts the fetch of a program's text a second time, straight from the table in `rfc/machines.md`.

use rung_lang::Program;
use rung_lang::affine::{Index, Test};
use rung_lang::limits::deeper;
use rung_lang::program::{Constant, Node, Ramp};

/// The fetch of the text alone. An expansion counts the loop iterations.
pub fn text_fetch(program: &Program) -> u64 {
    let mut bill = Bill(0);
    for table in &program.tables {
        for _ in &table.entries {
            bill.piece();
        }
    }
    for (id, proc) in program.each_proc() {
        if proc.original == id {
            bill.nodes(&proc.body);
        }
    }
    bill.0
}

struct Bill(u64);

impl Bill {
    fn piece(&mut self) {
        self.0 += 4;
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            self.node(node);
            for place in node.places() {
                self.long_sum(&place.offset);
            }
            for body in node.bodies() {
                self.nodes(body);
            }
        }
    }

    fn node(&mut self, node: &Node) {
        match node {
            Node::Instruction(instruction) => match instruction.constant.as_deref() {
                Some(Constant::Raw(value) | Constant::Integer(value)) => self.integer(value),
                Some(Constant::Real(ramp)) => self.real(ramp),
                _ => self.piece(),
            },
            Node::Skip { words, .. } => self.holder(words),
            Node::Loop(repeat) => self.long_sum(&repeat.trips),
            Node::If { test, .. } => self.test(test),
            Node::Mode { .. } => self.piece(),
            Node::Call(call) => {
                self.piece();
                for _ in &call.views {
                    self.piece();
                }
                for scalar in &call.scalars {
                    self.holder(scalar);
                }
            }
            Node::Let { value, .. } => {
                self.piece();
                for operand in value.operands() {
                    self.long_sum(operand);
                }
            }
            Node::On(on) => {
                self.holder(&on.tile[0]);
                self.long_sum(&on.tile[1]);
            }
            Node::Block(_) | Node::Declare(_) | Node::Claim(_) => {}
        }
    }

    fn test(&mut self, test: &Test) {
        deeper(|| match test {
            Test::NotNegative(value) | Test::Zero(value) => self.holder(value),
            Test::Not(inner) => self.test(inner),
            Test::And(a, b) | Test::Or(a, b) => {
                self.test(a);
                self.test(b);
            }
        });
    }

    fn real(&mut self, ramp: &Ramp) {
        deeper(|| match ramp {
            Ramp::Literal(_) => self.piece(),
            Ramp::Integer(value) => self.integer(value),
            Ramp::Binary(_, a, b) => {
                self.real(a);
                self.real(b);
            }
        });
    }

    fn integer(&mut self, value: &Index) {
        self.piece();
        for _ in value.terms().iter().skip(1) {
            self.piece();
        }
    }

    /// A piece that holds one sum.
    fn holder(&mut self, value: &Index) {
        self.piece();
        self.long_sum(value);
    }

    fn long_sum(&mut self, value: &Index) {
        for _ in value.terms().iter().skip(4) {
            self.piece();
        }
    }
}
