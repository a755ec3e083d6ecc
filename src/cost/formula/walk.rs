//! Walks a traced program with every call inlined, and every static value as a form in the size.

use super::case::Demand;
use super::facts::{Facts, unsupported};
use super::form::{Atom, Form, Operator};
use super::ports::{self, Stretch};
use super::totals::{Event, Ledger, Nest, Totals};
use crate::machine::access::Access;
use rung_lang::affine::{Derived, Index, Test};
use rung_lang::limits::deeper;
use rung_lang::mesh::Mesh;
use rung_lang::program::*;
use rung_lang::traced::{Expression, Role, Symbol};
use rung_lang::{Diagnostic, Op, Result};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The cost of visiting one node.
pub const NODE_STEPS: u64 = 5;

pub struct Walk<'a> {
    /// For a tiled program, its overlay.
    pub program: &'a Program,
    pub mesh: Option<&'a Mesh>,
    pub facts: Facts,
    /// The recorded conditions, by the innermost owner of a symbol in them.
    guards: FxHashMap<u32, Vec<Arc<Expression>>>,
    pub nest: Nest,
    pub ledger: Ledger,
    /// What the innermost loop or arm has done to the input so far, if skips decide at which ports words arrive.
    pub intake: Option<Stretch>,
    /// Loops around the modes being walked, which are not in `nest`.
    outer_loops: usize,
    in_mode: bool,
}

/// What the variables and views of the procedure being walked stand for.
pub struct Scope {
    pub values: Vec<Form>,
    /// The address of each view, or `None` if accesses to it are not being counted.
    pub views: Vec<Option<Form>>,
    /// Whether instructions, and accesses to the procedure's own storage, are being counted.
    pub counts_own: bool,
    /// Inside a level of a recursion, the procedure whose further calls are counted elsewhere.
    pub recursive: Option<rung_lang::source::Span>,
}

impl Scope {
    pub fn new(proc: &Proc, views: Vec<Option<Form>>, counts_own: bool) -> Scope {
        Scope { values: vec![Form::default(); proc.ranges.len()], views, counts_own, recursive: None }
    }
}

fn innermost_owner(expression: &Arc<Expression>, known: &mut FxHashMap<*const Expression, u32>) -> u32 {
    match &**expression {
        Expression::Symbol(symbol) => symbol.owner,
        Expression::Apply(_, arguments) => known.get(&Arc::as_ptr(expression)).copied().unwrap_or_else(|| {
            let owner = deeper(|| arguments.iter().map(|argument| innermost_owner(argument, known)).max().unwrap_or(0));
            known.insert(Arc::as_ptr(expression), owner);
            owner
        }),
        _ => 0,
    }
}

impl<'a> Walk<'a> {
    pub fn new(program: &'a Program, mesh: Option<&'a Mesh>, facts: Facts) -> Walk<'a> {
        let mut guards = FxHashMap::<_, Vec<_>>::default();
        let mut owners = FxHashMap::default();
        for condition in program.conditions.all() {
            guards.entry(innermost_owner(&condition, &mut owners)).or_default().push(condition);
        }
        let nest = Nest { ranges: Vec::new(), weight: 1.into() };
        let intake = (facts.model.charges_tape() && ports::has_skips(program)).then(Stretch::default);
        Walk { program, mesh, facts, guards, nest, intake, ledger: Ledger::default(), outer_loops: 0, in_mode: false }
    }

    /// The totals and the top address.
    pub fn main(&mut self) -> Result<(Totals, Form)> {
        let main = self.program.main();
        self.bind_ends(main)?;
        self.impose(0)?;
        let mut totals = self.apart(|walk| {
            walk.block(&main.body, &mut Scope::new(main, Vec::new(), true))?;
            let Some(mesh) = walk.mesh else { return Ok(()) };
            walk.ledger.done.storage.clear();
            walk.links(mesh)
        })?;
        if self.facts.model.charges_tape() && self.mesh.is_none() {
            totals.energy += ports::energy(&totals, self.intake.as_ref());
        }
        // Buffers on levels lie below the end of the top level's stack, and the others are in `storage`.
        let stacks = main
            .template
            .iter()
            .flat_map(|template| &template.ends)
            .map(|end| self.facts.of(end))
            .collect::<Result<Vec<_>>>()?;
        let mut end = Form::from(1);
        for (first, length) in
            totals.storage.iter().cloned().chain(stacks.into_iter().map(|end| (1.into(), end - &1.into())))
        {
            if !self.facts.is_zero(&length)? {
                end = self.facts.apply(Operator::Max, vec![end, first + &length])?;
            }
        }
        Ok((totals, end - &1.into()))
    }

    pub fn impose(&mut self, owner: u32) -> Result<()> {
        self.guards.get(&owner).into_iter().flatten().try_for_each(|condition| self.facts.impose(condition))
    }

    /// The totals of what `inside` walks, kept out of the current ledger.
    pub fn apart(&mut self, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<Totals> {
        let outer = std::mem::take(&mut self.ledger);
        deeper(|| inside(self))?;
        std::mem::replace(&mut self.ledger, outer).finish(self.in_mode, &mut self.facts)
    }

    pub fn value(&mut self, index: &Index, scope: &Scope) -> Result<Form> {
        let term = |sum: Form, (var, factor): &(rung_lang::affine::Var, _)| {
            Ok(sum + &(self.facts.of(factor)? * &scope.values[var.index()]))
        };
        let sum: Result<Form> = index.terms().iter().try_fold(Form::default(), term);
        Ok(sum? + &self.facts.of(&index.constant)?)
    }

    /// `None` if accesses to it are not being counted.
    pub fn address(&mut self, place: &Place, scope: &Scope) -> Result<Option<Form>> {
        let start = match place.root {
            Root::Argument(index) => scope.views[index as usize].clone(),
            _ if !scope.counts_own => None,
            Root::Buffer(id) => Some(self.facts.of(&self.program.buffer(id).address)?),
            Root::Temporary(index) => Some(self.facts.of(&self.program.temporaries[index as usize])?),
        };
        start.map(|start| Ok(start + &self.value(&place.offset, scope)?)).transpose()
    }

    fn touch(&mut self, access: Access, place: &Place, scope: &Scope) -> Result<()> {
        if !self.facts.model.charges(access) {
            return Ok(());
        }
        if let Some(address) = self.address(place, scope)? {
            if matches!(place.root, Root::Temporary(_)) {
                self.ledger.done.storage.insert((address.clone(), 1.into()));
            }
            if self.mesh.is_some() {
                return self.touch_in_tile(address);
            }
            self.ledger.record(&self.nest, Event::Access(address));
        }
        Ok(())
    }

    fn count(&mut self, event: Event, scope: &Scope) {
        if scope.counts_own && (event == Event::Instruction || self.facts.model.charges_tape()) {
            self.ledger.record(&self.nest, event);
        }
    }

    fn instruction(&mut self, instruction: &Instruction, scope: &Scope) -> Result<()> {
        let op = instruction.op;
        if op.is_instruction() {
            self.count(Event::Instruction, scope);
        }
        match op {
            Op::Recv | Op::Input => {
                self.count(Event::InputWord, scope);
                if let Some(intake) = &mut self.intake {
                    intake.fetch();
                }
            }
            Op::Send | Op::Output => self.count(Event::OutputWord, scope),
            _ => {}
        }
        for place in instruction.sources() {
            self.touch(Access::of_source(op), place, scope)?;
        }
        instruction.target().map_or(Ok(()), |place| self.touch(Access::of_target(op), place, scope))
    }

    /// Walks on inside one more loop, whose counter `inside` is given.
    pub fn repeat(&mut self, trips: Form, inside: impl FnOnce(&mut Self, Form) -> Result<()>) -> Result<()> {
        let trips = if trips.has_counter() { trips } else { self.facts.apply(Operator::Max, vec![0.into(), trips])? };
        let counter = Atom::Counter((self.outer_loops + self.nest.ranges.len()) as u32);
        self.nest.ranges.push((counter.clone(), trips));
        let body = self.intake_of(|walk| inside(walk, counter.into()))?;
        let (counter, trips) = self.nest.ranges.pop().expect("it was pushed");
        self.repeat_intake(body, &counter, trips)
    }

    /// Walks on with each iteration counted `factor` times.
    pub fn weighted(&mut self, factor: &Form, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let weight = self.facts.both(&self.nest.weight, factor)?;
        let outer = std::mem::replace(&mut self.nest.weight, weight);
        let arm = self.intake_of(inside)?;
        self.nest.weight = outer;
        self.weigh_intake(arm, factor)
    }

    pub fn block(&mut self, mut nodes: &[Node], scope: &mut Scope) -> Result<()> {
        while let Some(node) = nodes.first() {
            let at_node = |error: Diagnostic| error.at(node.span().unwrap_or_default());
            if let Node::Loop(Loop { kind: LoopKind::Copy { copies: count, .. }, .. }) = node {
                let (copies, rest) = nodes.split_at(count.value() as usize);
                self.off_the_input(|walk| walk.copies(count, copies, scope)).map_err(at_node)?;
                nodes = rest;
            } else {
                self.node(node, scope).map_err(at_node)?;
                nodes = &nodes[1..];
            }
        }
        Ok(())
    }

    fn node(&mut self, node: &Node, scope: &mut Scope) -> Result<()> {
        self.facts.budget.spend(NODE_STEPS)?;
        match node {
            Node::Instruction(instruction) => self.instruction(instruction, scope),
            Node::Skip { words, .. } => {
                let words = self.value(words, scope)?;
                self.repeat(words, |walk, _| {
                    walk.count(Event::Instruction, scope);
                    walk.count(Event::InputWord, scope);
                    if let Some(intake) = &mut walk.intake {
                        intake.skip();
                    }
                    Ok(())
                })
            }
            Node::Loop(repeat) => {
                let trips = self.value(&repeat.trips, scope)?;
                self.repeat(trips, |walk, counter| {
                    scope.values[repeat.counter.index()] = counter;
                    walk.block(&repeat.body, scope)
                })
            }
            Node::If { test, then, otherwise, .. } => {
                let holds = self.test(test, scope)?;
                self.weighted(&holds, |walk| walk.block(then, scope))?;
                self.weighted(&(Form::from(1) - &holds), |walk| walk.block(otherwise, scope))
            }
            Node::Mode { selector, arms, .. } => {
                self.count(Event::Instruction, scope);
                self.touch(Access::Read, selector, scope)?;
                self.dearest(arms, scope)
            }
            Node::Call(call) => self.call(call, scope),
            Node::Block(body) => self.block(body, scope),
            Node::Let { var, value, .. } => {
                scope.values[var.index()] = self.derive(value, scope)?;
                Ok(())
            }
            Node::Declare(id) => {
                let buffer = self.program.buffer(*id);
                self.ledger.done.storage.insert((self.facts.of(&buffer.address)?, self.facts.of(&buffer.words)?));
                Ok(())
            }
            Node::On(_) | Node::Claim(_) => Ok(()),
        }
    }

    pub fn derive(&mut self, derived: &Derived<rung_lang::traced::Int>, scope: &Scope) -> Result<Form> {
        let mut arguments = derived.operands().map(|operand| self.value(operand, scope)).collect::<Result<Vec<_>>>()?;
        let (operator, last) = match derived {
            Derived::Min(..) => (Operator::Min, None),
            Derived::Max(..) => (Operator::Max, None),
            Derived::Quotient(_, divisor) => (Operator::Quotient, Some(divisor)),
            Derived::Map { map, size, .. } => (Operator::of(*map), Some(size)),
        };
        arguments.extend(last.map(|last| self.facts.of(last)).transpose()?);
        self.facts.apply(operator, arguments)
    }

    /// 1 where it holds, and else 0.
    pub fn test(&mut self, test: &Test, scope: &Scope) -> Result<Form> {
        let mut inner = |test| deeper(|| self.test(test, scope));
        let not = |holds: Form| Form::from(1) - &holds;
        Ok(match test {
            Test::Not(test) => not(inner(test)?),
            Test::And(a, b) => {
                let a = inner(a)?;
                let b = inner(b)?;
                self.facts.both(&a, &b)?
            }
            Test::Or(a, b) => {
                let a = not(inner(a)?);
                let b = not(inner(b)?);
                not(self.facts.both(&a, &b)?)
            }
            Test::NotNegative(value) => {
                self.value(value, scope).and_then(|value| self.facts.apply(Operator::Holds, vec![value]))?
            }
            Test::Zero(value) => {
                let value = self.value(value, scope)?;
                self.facts.apply(Operator::Holds, vec![value.clone()])?
                    - &self.facts.apply(Operator::Holds, vec![value - &1.into()])?
            }
        })
    }

    /// The copies of an `unroll` are one sum over a level, if they all have the same totals in terms of it.
    fn copies(&mut self, count: &rung_lang::traced::Int, copies: &[Node], scope: &mut Scope) -> Result<()> {
        let count = self.facts.of(count)?;
        let mut cases = Vec::new();
        let mut common = None;
        for copy in copies {
            let Node::Loop(Loop { kind: LoopKind::Copy { owner, position, .. }, body, .. }) = copy else {
                unreachable!("copies are adjacent")
            };
            let level = self.facts.open_level(*position);
            self.facts.bind(Symbol { owner: *owner, role: Role::Position }, level.clone().into());
            // A copy whose conditions are those of an earlier one took the same path, and adds nothing new.
            if !cases.iter().any(|case| self.facts.meets(case)) {
                self.impose(*owner)?;
                let totals = self.apart(|walk| walk.block(body, scope))?;
                let moves =
                    totals.storage.iter().any(|(first, length)| first.mentions(&level) || length.mentions(&level));
                if moves || !common.get_or_insert_with(|| (level, totals.clone())).1.agrees_with(&totals) {
                    return Err(unsupported("the copies of this `unroll` differ"));
                }
                cases.push(self.facts.close_level());
            } else {
                self.facts.close_level();
            }
            self.facts.unbind(*owner);
        }
        self.facts.demand(Demand::NotNegative, &count - &1.into())?;
        let (level, totals) = common.expect("there is a copy");
        self.ledger.done.add(totals.over_levels(&level, &count));
        self.facts.demand_levels(count, cases)
    }

    /// At each encounter, the first of the dearest arms.
    fn dearest(&mut self, arms: &[Vec<Node>], scope: &mut Scope) -> Result<()> {
        if !scope.counts_own || scope.views.contains(&None) {
            return Err(unsupported("a mode inside a recursion"));
        }
        let nest = std::mem::replace(&mut self.nest, Nest { ranges: Vec::new(), weight: 1.into() });
        let was_in_mode = std::mem::replace(&mut self.in_mode, true);
        self.outer_loops += nest.ranges.len();
        let mut best: Option<Totals> = None;
        let mut intakes = Vec::new();
        for arm in arms {
            let mut totals = Totals::default();
            intakes.push(self.intake_of(|walk| {
                totals = walk.apart(|walk| walk.block(arm, scope))?;
                Ok(())
            })?);
            self.ledger.done.storage.extend(totals.storage.iter().cloned());
            best = Some(best.map_or(totals.clone(), |best| {
                let wins = Form::apply(Operator::Holds, vec![&totals.energy - &best.energy - &1.into()]);
                let instructions = &best.instructions + &(wins * &(&totals.instructions - &best.instructions));
                // All arms use as many words of each tape.
                Totals { energy: Form::apply(Operator::Max, vec![best.energy, totals.energy]), instructions, ..best }
            }));
        }
        self.outer_loops -= nest.ranges.len();
        self.in_mode = was_in_mode;
        let best = best.expect("a mode has an arm");
        let totals = Totals {
            approximation: best.energy.clone(),
            is_irregular: false,
            storage: Default::default(),
            parts: Vec::new(),
            has_modes: true,
            ..best
        };
        self.ledger.done.add(totals.map(|form| nest.explicit(form)));
        self.nest = nest;
        self.choose_intake(intakes)
    }
}
